"""Results that a formula determines."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grader.checks import sketches
from grader.checks.bands import Labels, excess, outside_band, worst_row
from grader.checks.comparison import Comparison, Mistakes, evaluated
from grader.checks.symptoms import with_general_mistake
from grader.checks.values import Array, numbers
from grader.results import Failure

# Far above the rounding of any order of operations, even in single precision,
# and far below the 1/N by which the subtlest mistakes, such as ddof, change a result.
RELATIVE_TOLERANCE = 1e-5
# Values this small beside the largest one may have lost their digits by cancellation.
NEGLIGIBLE = 1e-9


def close(
    observed: Any,
    expected: ArrayLike,
    what: str = "the result",
    *,
    at: Mapping[str, ArrayLike] = {},
    names: Sequence[str] = (),
    mistakes: Mistakes = {},
) -> Comparison:
    """The student's values equal the expected ones, up to rounding.

    `at` gives the inputs that each value belongs to, as in `{"x": x}`. `names` labels the last
    axis of a result such as `(mass, error)`.
    """
    truth = np.asarray(expected, dtype=float)
    values = numbers(observed, truth.shape, finite=False)

    def agrees_with(alternative: Any) -> bool:
        other = np.asarray(evaluated(alternative), dtype=float)
        return other.shape in (values.shape, ()) and bool(
            np.all(excess(values, other, _tolerance(other)) <= 1)
        )

    def describe(_: float) -> Failure:
        reason = "a formula may differ only by rounding, so five digits must agree"
        failure = outside_band(values, truth, _tolerance(truth), Labels(what, at, names), reason)
        if np.asarray(expected).dtype.kind in "biu":
            failure = replace(failure, allowed="", reason="a count or a choice has one right value")
        return with_general_mistake(failure, values, truth, agrees_with, precise=True)

    def row(_: float) -> tuple[int, int] | None:
        return worst_row(values, truth, _tolerance(truth))

    sketch = partial(sketches.of_values, values, truth, Labels(what, at, names))
    p = float(agrees_with(truth))
    return Comparison(p, describe, "certain", mistakes, agrees_with, row, sketch)


def _tolerance(expected: Array) -> Array:
    size = np.where(np.isfinite(expected), np.abs(expected), 0.0)
    return np.asarray(RELATIVE_TOLERANCE * size + NEGLIGIBLE * size.max())
