"""Results found by a search: any sound minimiser or fine enough grid passes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grader.checks.bands import Labels, excess, outside_band, worst_row
from grader.checks.comparison import Comparison, Mistakes, capitalised, evaluated
from grader.checks.symptoms import with_general_mistake
from grader.checks.values import numbers, show
from grader.results import Failure

# A search error of 0.3σ adds under 5% to the statistical error, in quadrature.
# Minuit's default stopping rule is some ten times tighter.
SIGMAS = 0.3


def near_optimum(
    observed: Any,
    best: ArrayLike,
    sigma: ArrayLike,
    what: str = "the estimate",
    *,
    at: Mapping[str, ArrayLike] = {},
    names: Sequence[str] = (),
    mistakes: Mistakes = {},
) -> Comparison:
    """Each value is within 0.3 of its own statistical uncertainty `sigma` of the `best` one."""
    truth = np.asarray(best, dtype=float)
    values = numbers(observed, truth.shape, finite=False)
    half_width = SIGMAS * np.asarray(sigma, dtype=float)

    def agrees_with(alternative: Any) -> bool:
        other = np.asarray(evaluated(alternative), dtype=float)
        return bool(np.all(excess(values, other, half_width) <= 1))

    def describe(_: float) -> Failure:
        reason = f"a sound search ends within {SIGMAS} of the estimate's own uncertainty"
        failure = outside_band(values, truth, half_width, Labels(what, at, names), reason)
        return with_general_mistake(failure, values, truth, agrees_with, precise=False)

    def row(_: float) -> tuple[int, int] | None:
        return worst_row(values, truth, half_width)

    return Comparison(float(agrees_with(truth)), describe, "certain", mistakes, agrees_with, row)


def reaches_maximum(
    observed: Any,
    best: ArrayLike,
    log_likelihood: Callable[[Any], float],
    what: str = "the estimate",
    *,
    mistakes: Mistakes = {},
) -> Comparison:
    """The log-likelihood at the student's point is as high as at 0.3σ from the `best` one.

    Use it where the maximum is flat or lopsided. `log_likelihood` must take any finite point, and
    give −inf where it is not allowed. A mistake is given as the point that it would return.
    """
    truth = np.asarray(best, dtype=float)
    point = numbers(observed, truth.shape)
    top, reached = log_likelihood(truth), log_likelihood(point)
    allowed_drop = SIGMAS**2 / 2

    def agrees_with(alternative: Any) -> bool:
        return bool(np.allclose(point, evaluated(alternative), rtol=0.02, atol=0))

    def describe(_: float) -> Failure:
        return Failure(
            problem=f"{capitalised(what)} is not at the maximum.",
            observed=f"{show(point)}, where ln L = {reached:.3f}",
            expected=f"{show(truth)}, where ln L = {top:.3f}",
            allowed=f"ln L of {top - allowed_drop:.3f} or more",
            reason=f"ln L falls by {allowed_drop:.3f} at {SIGMAS}σ, and a sound search gets closer",
        )

    passed = reached >= top - allowed_drop
    return Comparison(float(passed), describe, "certain", mistakes, agrees_with)
