"""A matplotlib figure that a student returned, judged by its data and labels, not by its pixels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grader.checks.comparison import Comparison, Mistakes, capitalised, evaluated, holds
from grader.checks.values import Array, show
from grader.results import Failure, NotPassed

# No eye sees a thousandth of an axis.
INVISIBLE = 1e-3


@dataclass(frozen=True)
class Drawing:
    x_label: str
    y_label: str
    series: list[Array]
    """The (x, y) rows of each `plot`, `errorbar` and `scatter`."""
    contours: list[Array]
    """The (x, y) rows of each `contour` and `contourf`, with all its levels together."""


def drawn(value: Any) -> Drawing:
    """The first panel with anything in it, of a returned Figure, Axes or (figure, axes)."""
    try:
        figure = value[0] if isinstance(value, list) else value
        panels = [
            Drawing(
                str(panel["x_label"]),
                str(panel["y_label"]),
                *([_rows(each) for each in panel[kind]] for kind in ("series", "contours")),
            )
            for panel in figure["axes"]
        ]
    except (KeyError, IndexError, TypeError, ValueError):
        problem = "The result is not a figure."
        failure = Failure(problem=problem, observed=show(value), expected="a matplotlib Figure")
        raise NotPassed(failure) from None
    for panel in panels:
        if panel.series or panel.contours:
            return panel
    advice = "Return the figure that you drew in. After `plt.close()`, `plt.gcf()` is a new one."
    raise NotPassed(
        Failure(problem="The figure holds no lines, points or contours.", advice=advice)
    )


def _rows(points: Any) -> Array:
    rows = np.asarray(points, dtype=float).reshape(-1, 2)
    return np.asarray(rows[np.isfinite(rows).all(axis=1)])


def labelled(
    drawing: Drawing, x: Sequence[str] = (), y: Sequence[str] = (), *, mistakes: Mistakes = {}
) -> Comparison:
    """Both axes have a label. If words are given for an axis, its label holds one of them."""

    def fits(label: str, words: Sequence[str]) -> bool:
        return bool(label.strip()) and bool(re.search("|".join(map(re.escape, words)), label, re.I))

    def wanted(words: Sequence[str]) -> str:
        return f"a label with {' or '.join(map(repr, words))}" if words else "any label"

    return holds(
        fits(drawing.x_label, x) and fits(drawing.y_label, y),
        "The axes are not labelled as the task asks.",
        observed=f"x: {drawing.x_label!r}; y: {drawing.y_label!r}",
        expected=f"x: {wanted(x)}; y: {wanted(y)}",
        mistakes=mistakes,
    )


def shows(
    drawing: Drawing, x: ArrayLike, y: ArrayLike, what: str, *, mistakes: Mistakes = {}
) -> Comparison:
    """Every point (x, y) is among those drawn. A mistake is given as its own (x, y)."""
    points = np.concatenate([np.empty((0, 2)), *drawing.series])

    def missing(form: Any) -> Array:
        wanted = np.reshape(np.broadcast_arrays(*evaluated(form)), (2, -1)).T.astype(float)
        scale = np.ptp(wanted, axis=0) if len(wanted) > 1 else np.abs(wanted[0])
        is_near = (np.abs(points - each) <= INVISIBLE * scale for each in wanted)
        return np.asarray(wanted[[not each.all(axis=1).any() for each in is_near]])

    def describe(_: float) -> Failure:
        absent = missing((x, y))[0]
        nearest = points[np.hypot(*(points - absent).T).argsort()[:1]]
        return Failure(
            problem=f"{capitalised(what)} cannot be found in the figure.",
            observed=f"the nearest point is {show(nearest[0])}" if len(nearest) else "no points",
            expected=f"a point at {show(absent)}",
        )

    def agrees_with(form: Any) -> bool:
        return not missing(form).size

    return Comparison(float(agrees_with((x, y))), describe, "certain", mistakes, agrees_with)
