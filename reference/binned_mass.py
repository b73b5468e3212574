"""A mass and two yields from a histogram, with a finite signal template for each mass hypothesis.

The likelihood is that of `finite_templates`. A source's yield is the number of events that it is
expected to give, pⱼ Σᵢ (Aⱼᵢ + 1). The prior is flat in the yields, not in the strengths pⱼ, which
would favour whichever hypothesis has the smallest template.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from reference import finite_templates, inputs
from reference.inputs import Array, non_negative


class Estimate(NamedTuple):
    mean: float
    sd: float


@dataclass(frozen=True)
class Marginal:
    """The posterior probability of each value of one parameter. They add up to 1."""

    values: Array
    probabilities: Array

    @property
    def estimate(self) -> Estimate:
        mean = self.probabilities @ self.values
        return Estimate(float(mean), float(np.sqrt(self.probabilities @ (self.values - mean) ** 2)))


class Measurement(NamedTuple):
    mass: Marginal
    signal: Marginal
    background: Marginal


def yield_scan(
    counts: ArrayLike,
    signal: ArrayLike,
    background: ArrayLike,
    s_grid: ArrayLike,
    b_grid: ArrayLike,
    *,
    prior_count: float = 1.0,
) -> Array:
    """ln L for one hypothesis: entry [i, j] belongs to the yields (s_grid[i], b_grid[j])."""
    first = non_negative("signal", signal, ndim=1)
    second = non_negative("background", background, ndim=1)
    inputs.same_length(signal=first, background=second)
    extra = inputs.positive("prior_count", prior_count, ndim=0)
    axes = [
        non_negative("s_grid", s_grid, ndim=1) / np.sum(first + extra),
        non_negative("b_grid", b_grid, ndim=1) / np.sum(second + extra),
    ]
    templates = [first, second]
    return finite_templates.log_likelihood_grid(counts, templates, axes, prior_count=prior_count)


def measure(
    counts: ArrayLike,
    signals: ArrayLike,
    background: ArrayLike,
    masses: ArrayLike,
    s_grid: ArrayLike,
    b_grid: ArrayLike,
    *,
    prior_count: float = 1.0,
) -> Measurement:
    """The posterior of each parameter, with the others summed out. Row h of `signals` is masses[h].

    Every point of the three grids has the same prior probability. So space each one evenly, more
    finely than its error, and so widely that the posterior has died away at its ends.
    """
    templates = non_negative("signals", signals, ndim=2)
    hypotheses = inputs.finite("masses", masses, ndim=1)
    inputs.same_length(signals=templates, masses=hypotheses)
    scans = [
        yield_scan(counts, signal, background, s_grid, b_grid, prior_count=prior_count)
        for signal in templates
    ]
    return marginals(scans, hypotheses, s_grid, b_grid)


def marginals(
    log_l: ArrayLike, masses: ArrayLike, s_grid: ArrayLike, b_grid: ArrayLike
) -> Measurement:
    """As `measure`, from a table of ln L, or of ln L plus a log prior, over (mass, s, b)."""
    grids = [inputs.finite("a grid", grid, ndim=1, at_least=1) for grid in (masses, s_grid, b_grid)]
    logs, shape = np.asarray(log_l, dtype=float), tuple(map(len, grids))
    if logs.shape != shape:
        raise ValueError(f"log_l must have shape {shape} like the grids, not {logs.shape}")
    if not np.isfinite(logs.max()):
        raise ValueError(f"the largest ln L must be finite, but is {logs.max()}")
    joint = np.exp(logs - logs.max())
    sums = (joint.sum(axis=others) / joint.sum() for others in ((1, 2), (0, 2), (0, 1)))
    return Measurement(*map(Marginal, grids, sums))
