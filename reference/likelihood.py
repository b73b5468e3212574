"""Maximum likelihood for any model.

Use `maximise` when you have a good start, and `maximise_globally` when ln L has several peaks.
`log_l` takes the parameters as separate numbers, and gives −inf where they are not allowed.
For a density that is linear in its parameters, `reference.linear_density` is much faster.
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
    limits: Array | None = None
    """A row (low, high) for each parameter, if the fit had any."""

    @property
    def errors(self) -> Array:
        return np.sqrt(np.diag(self.covariance))

    @property
    def correlation(self) -> Array:
        return self.covariance / np.outer(self.errors, self.errors)


def maximise(
    log_l: LogLikelihood,
    start: ArrayLike,
    *,
    steps: ArrayLike | None = None,
    limits: ArrayLike | None = None,
) -> Fit:
    """Climb from `start` with MIGRAD, and take the covariance from the curvature with HESSE.

    `steps` are rough guesses of the errors. Without them Minuit takes 1% of each start value, or
    0.1 for a start at zero, which can be far off. `limits` has a row (low, high) for each
    parameter, with ±inf for none. At a limit the curvature says little: use a profile interval.
    """
    first = inputs.finite("start", start, ndim=1, at_least=1)
    guesses = None if steps is None else inputs.positive("steps", steps, ndim=1)
    if guesses is not None:
        inputs.same_length(start=first, steps=guesses)
    bounds = None if limits is None else _limits(limits, first)
    if not np.isfinite(log_l(*first)):
        raise ValueError(f"ln L is {log_l(*first)} at the start {first}: choose another")
    minuit = minimiser(log_l, first, guesses, bounds)
    minuit.migrad().hesse()
    values = np.array(minuit.values)
    if not minuit.valid:
        raise FitError(f"MIGRAD did not converge. It stopped at {values}")
    if not minuit.accurate:
        raise FitError(f"ln L is not peaked at {values}: the data do not fix every parameter")
    # With very unequal scales, the steps that MIGRAD leaves behind put HESSE off by a few per cent.
    afresh = minimiser(log_l, values, np.array(minuit.errors), bounds).hesse()
    covariance = (afresh if afresh.accurate else minuit).covariance
    return Fit(values, np.array(covariance), -minuit.fval, bounds)


def minimiser(
    log_l: LogLikelihood, start: Array, steps: Array | None = None, limits: Array | None = None
) -> Minuit:
    """Minuit, set up for −ln L but not yet run."""
    minuit = Minuit(lambda parameters: -log_l(*parameters), start)
    minuit.errordef = Minuit.LIKELIHOOD
    if steps is not None:
        minuit.errors = steps
    if limits is not None:
        minuit.limits = limits.tolist()
    return minuit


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
    return np.argwhere(is_peak).take(np.argsort(-landscape[is_peak]), axis=0)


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


def _limits(limits: ArrayLike, start: Array) -> Array:
    bounds = np.asarray(limits, dtype=float)
    if bounds.shape != (len(start), 2):
        raise ValueError(f"limits needs a row (low, high) for each of {len(start)} parameter(s)")
    for value, (low, high) in zip(start, bounds, strict=True):
        inputs.interval(low, high)
        if not low <= value <= high:
            raise ValueError(f"the start {value:g} lies outside its limits [{low:g}, {high:g}]")
    return bounds
