"""A small picture of a student's result over the expected one, made by a comparison itself."""

from collections.abc import Callable

import numpy as np

from grader.checks.bands import Labels
from grader.checks.pictures import bars, dots, line
from grader.checks.values import Array
from grader.results import Plot

MAX_POINTS = 120
BINS = 30


def of_values(observed: Array, expected: Array, labels: Labels) -> Plot | None:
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
    right = (line if is_curve else dots)(x[shown], expected.flat[shown], "expected", faint=True)
    return Plot(name, labels.what, [right, dots(x[shown], observed.flat[shown], "yours")])


def of_draws(draws: Array, cdf: Callable[[Array], Array], what: str) -> Plot | None:
    """A histogram of the draws over the shares that `cdf` gives the same bins."""
    low, high = np.quantile(draws, [0.002, 0.998])
    if not 1e-9 * abs(high) < high - low < np.inf:
        return None
    edges = np.linspace(low, high, BINS + 1)
    right = bars(edges, np.diff(cdf(edges)), "expected", faint=True)
    yours = dots((edges[1:] + edges[:-1]) / 2, np.histogram(draws, edges)[0] / draws.size, "yours")
    return Plot(what.rstrip(","), "share in each bin", [right, yours])
