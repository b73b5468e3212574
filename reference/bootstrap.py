"""Errors and coverage from pseudo-experiments, for any estimator.

Use `parametric` and `central_interval` when ln L is awkward, or the estimate does not come from
one. Use `coverage` to test any recipe for intervals against a known truth.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from reference import inputs
from reference.inputs import Array
from reference.intervals import ONE_SIGMA


class Coverage(NamedTuple):
    share: Array
    error: Array
    """The binomial error √(share (1 − share) / N), which is too small near 0 and 1."""


def parametric(
    simulate: Callable[..., ArrayLike],
    estimate: Callable[[Array], ArrayLike],
    data: ArrayLike,
    n_experiments: int,
    *,
    rng: np.random.Generator,
) -> Array:
    """The estimates, a row each, from samples like `data` that are drawn from its own fit.

    `simulate(n, *parameters, rng=rng)` gives n events, and `estimate(events)` the parameters.
    """
    events = inputs.finite("data", data, at_least=1)
    best = np.atleast_1d(inputs.finite("the estimate", estimate(events)))
    rows = [
        np.asarray(estimate(np.asarray(simulate(len(events), *best, rng=rng))))
        for _ in range(inputs.count("n_experiments", n_experiments, at_least=1))
    ]
    return inputs.finite("the estimates", rows).reshape(n_experiments, len(best))


def central_interval(estimates: ArrayLike, *, cl: float = ONE_SIGMA) -> Array:
    """(low, high) for each column, with equal shares of the estimates below and above.

    It inherits a bias of the estimator, and even doubles it: compare the mean with the fit.
    """
    if not 0 < cl < 1:
        raise ValueError(f"cl must lie between 0 and 1, not {cl}")
    values = inputs.finite("estimates", estimates, at_least=2)
    return np.moveaxis(np.quantile(values, [(1 - cl) / 2, (1 + cl) / 2], axis=0), 0, -1)


def covers(intervals: ArrayLike, truth: ArrayLike) -> Array:
    """1 where an interval holds the truth, else 0. The last axis is (low, high), or ±inf."""
    ends, true = np.asarray(intervals, dtype=float), inputs.finite("truth", truth)
    if ends.ndim < 2 or ends.shape[1:] != (*true.shape, 2):
        raise ValueError(f"intervals needs rows of shape {(*true.shape, 2)}, but is {ends.shape}")
    if not np.all(ends[..., 0] <= ends[..., 1]):
        raise ValueError("each interval needs low ≤ high, and no NaN")
    return np.asarray((ends[..., 0] <= true) & (true <= ends[..., 1]), dtype=float)


def coverage(covered: ArrayLike) -> Coverage:
    """The share of experiments, along the first axis, whose interval or region held the truth."""
    hits = inputs.finite("covered", covered, at_least=1)
    if not np.isin(hits, (0, 1)).all():
        raise ValueError("covered must hold only true and false, as `covers` gives them")
    share = hits.mean(axis=0)
    return Coverage(share, np.sqrt(share * (1 - share) / len(hits)))
