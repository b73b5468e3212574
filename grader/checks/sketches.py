"""The numbers behind a small picture of a student's result over the expected one."""

from collections.abc import Callable

import numpy as np

from grader.checks.bands import Labels
from grader.checks.values import Array
from grader.results import Sketch

MAX_POINTS = 120
BINS = 30


def of_values(observed: Array, expected: Array, labels: Labels) -> Sketch | None:
    """Values against their one input if they have one, else against their position."""
    if expected.size < 4 or labels.names:  # named values have different units
        return None
    is_curve = len(labels.at) == 1 and expected.ndim == 1
    name, inputs = (
        next(iter(labels.at.items())) if is_curve else ("index", np.arange(expected.size))
    )
    x = np.broadcast_to(inputs, expected.size)
    if x.dtype.kind not in "iuf":
        return None
    shown = np.argsort(x)[:: 1 + expected.size // MAX_POINTS]
    columns = (_floats(values.ravel()[shown]) for values in (x, expected, observed))
    return Sketch("curve" if is_curve else "points", name, labels.what, *columns)


def of_draws(draws: Array, cdf: Callable[[Array], Array], what: str) -> Sketch | None:
    """A histogram of the draws over the shares that `cdf` gives the same bins."""
    low, high = np.quantile(draws, [0.002, 0.998])
    if not 1e-9 * abs(high) < high - low < np.inf:
        return None
    edges = np.linspace(low, high, BINS + 1)
    observed = np.histogram(draws, edges)[0] / draws.size
    columns = map(_floats, ((edges[1:] + edges[:-1]) / 2, np.diff(cdf(edges)), observed))
    return Sketch("histogram", what.rstrip(","), "the share in each bin", *columns)


def _floats(values: Array) -> tuple[float, ...]:
    return tuple(float(f"{value:.5g}") for value in values.tolist())
