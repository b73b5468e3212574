"""Results for which the task itself states how precise they must be."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grader.checks import sketches
from grader.checks.bands import Labels, excess, outside_band, worst_index, worst_row
from grader.checks.comparison import Comparison, Mistakes, evaluated
from grader.checks.symptoms import with_general_mistake
from grader.checks.values import numbers, show
from grader.results import Failure


def good_to(
    observed: Any,
    expected: ArrayLike,
    precision: ArrayLike,
    what: str = "the result",
    *,
    also_right: Sequence[ArrayLike] = (),
    or_between: bool = False,
    at: Mapping[str, ArrayLike] = {},
    names: Sequence[str] = (),
    mistakes: Mistakes = {},
) -> Comparison:
    """Each value is within the absolute `precision`, which the stub must state, of a right one.

    `also_right` holds the results of other conventions that the task allows. Each value is
    compared with the nearest of its right ones. With `or_between`, all that lies between them
    is right too.
    """
    right = np.array([expected, *also_right], dtype=float)
    values = numbers(observed, right.shape[1:], finite=False)
    choice = excess(values, right, 1.0).argmin(axis=0, keepdims=True)
    nearest = np.take_along_axis(right, choice, axis=0)[0]
    if or_between:
        nearest = np.fmin(np.fmax(values, right.min(axis=0)), right.max(axis=0))

    def agrees_with(alternative: Any) -> bool:
        other = np.asarray(evaluated(alternative), dtype=float)
        return bool(np.all(excess(values, other, precision) <= 1))

    def describe(_: float) -> Failure:
        index = worst_index(values, nearest, precision)
        width = np.broadcast_to(precision, values.shape)[index]
        reason = f"the task asks for a result that is good to {width:.2g}"
        failure = outside_band(values, nearest, precision, Labels(what, at, names), reason)
        choices = list(dict.fromkeys(map(show, sorted(each[index] for each in right))))
        if len(choices) > 1:
            word = " to " if or_between else " or "
            allowed = word.join(f"{each} ± {width:.2g}" for each in choices)
            failure = replace(failure, expected=word.join(choices), allowed=allowed)
        return with_general_mistake(failure, values, nearest, agrees_with, precise=False)

    def row(_: float) -> tuple[int, int] | None:
        return worst_row(values, nearest, precision)

    sketch = partial(sketches.of_values, values, right[0], Labels(what, at, names))
    p = float(agrees_with(nearest))
    return Comparison(p, describe, "certain", mistakes, agrees_with, row, sketch)
