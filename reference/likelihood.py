"""Maximum likelihood for any model.

Use `maximise` when you have a good start, and `maximise_globally` when ln L has several peaks.
`log_l` takes the parameters as separate numbers, and gives −inf where they are not allowed.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from iminuit import Minuit
from numpy.typing import ArrayLike, NDArray

from reference import inputs
from reference.inputs import Array

LogLikelihood = Callable[..., float]


class FitError(RuntimeError):
    """The fit found no maximum that can be trusted."""


@dataclass(frozen=True)
class Fit:
    values: Array
    covariance: Array
    log_l: float

    @property
    def errors(self) -> Array:
        return np.sqrt(np.diag(self.covariance))


def maximise(log_l: LogLikelihood, start: ArrayLike) -> Fit:
    """Climb from `start` with MIGRAD, and take the covariance from the curvature with HESSE."""
    first = inputs.finite("start", start, ndim=1, at_least=1)
    if not np.isfinite(log_l(*first)):
        raise ValueError(f"ln L is {log_l(*first)} at the start {first}: choose another")
    minuit = Minuit(lambda parameters: -log_l(*parameters), first)
    minuit.errordef = Minuit.LIKELIHOOD
    minuit.migrad().hesse()
    values = np.array(minuit.values)
    if not minuit.valid:
        raise FitError(f"MIGRAD did not converge. It stopped at {values}")
    if not minuit.accurate:
        raise FitError(f"ln L is not peaked at {values}: the data do not fix every parameter")
    return Fit(values, np.array(minuit.covariance), -minuit.fval)


def raster_scan(log_l: LogLikelihood, first: ArrayLike, second: ArrayLike) -> Array:
    """ln L on a grid: entry [i, j] belongs to (first[i], second[j])."""
    rows = inputs.finite("first", first, ndim=1, at_least=1)
    columns = inputs.finite("second", second, ndim=1, at_least=1)
    landscape = np.array([[log_l(a, b) for b in columns.tolist()] for a in rows.tolist()], float)
    if np.isnan(landscape).any():
        raise ValueError("ln L is NaN on the grid. Return −inf where parameters are not allowed")
    return landscape


def peaks(landscape: Array) -> NDArray[np.intp]:
    """The indices of the points that none of their eight neighbours exceeds, highest first."""
    padded = np.pad(landscape, 1, constant_values=-np.inf)
    highest_nearby = np.lib.stride_tricks.sliding_window_view(padded, (3, 3)).max(axis=(2, 3))
    is_peak = (landscape == highest_nearby) & np.isfinite(landscape)
    return np.argwhere(is_peak)[np.argsort(-landscape[is_peak])]


def maximise_globally(log_l: LogLikelihood, first: ArrayLike, second: ArrayLike) -> Fit:
    """Scan two parameters, climb from every peak of the scan, and keep the best fit."""
    rows, columns = np.asarray(first), np.asarray(second)
    landscape = raster_scan(log_l, rows, columns)
    fits = []
    for i, j in peaks(landscape):
        try:
            fits.append(maximise(log_l, [rows[i], columns[j]]))
        except FitError:
            # A ripple on the edge of the grid need not lead anywhere, but the highest point must.
            if not fits:
                raise
    if not fits:
        raise FitError("ln L is −inf on the whole grid")
    return max(fits, key=lambda fit: fit.log_l)
