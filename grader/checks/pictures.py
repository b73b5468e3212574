"""A topic's figure: what the student's function gives, beside what the reference gives."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grader.results import Figure, Mark, NotPassed, Plot

MAX_POINTS = 3000
LAYERS = 8


def beside(
    draw: Callable[[Any], Plot | Sequence[Plot]], yours: Callable[[], Any], reference: Any
) -> Figure:
    """Draw both results in the same way. `yours` calls the student's function, and may fail."""

    def panels(result: Any) -> tuple[Plot, ...]:
        plots = draw(result)
        return (plots,) if isinstance(plots, Plot) else tuple(plots)

    expected = panels(reference)
    try:
        result = yours()
    except NotPassed as early:
        is_todo = early.failure.status == "todo"
        return Figure((), expected, "Not written yet." if is_todo else early.failure.problem)
    try:
        return Figure(panels(result), expected)
    except Exception:  # a wrong result can break a drawing in any number of ways
        return Figure((), expected, "Your result cannot be drawn.")


def line(x: ArrayLike, y: ArrayLike, label: str = "", *, faint: bool = False) -> Mark:
    """A NaN breaks the line. A `faint` mark is grey: use it for data and for the truth."""
    return Mark("line", *_columns(x, y), label, faint)


def dots(x: ArrayLike, y: ArrayLike, label: str = "", *, faint: bool = False) -> Mark:
    return Mark("dots", *_columns(x, y), label, faint)


def band(
    x: ArrayLike, low: ArrayLike, high: ArrayLike, label: str = "", *, faint: bool = False
) -> Mark:
    at, bottom, top = np.broadcast_arrays(x, low, high)
    return Mark("area", *_columns(np.r_[at, at[::-1]], np.r_[bottom, top[::-1]]), label, faint)


def bars(edges: ArrayLike, heights: ArrayLike, label: str = "", *, faint: bool = False) -> Mark:
    """A histogram, with one more edge than it has heights."""
    outline = np.repeat(edges, 2), np.r_[0, np.repeat(heights, 2), 0]
    return Mark("area", *_columns(*outline), label, faint)


def contour(
    x: ArrayLike, y: ArrayLike, z: ArrayLike, level: float, label: str = "", *, faint: bool = False
) -> Mark:
    """Where z, whose entry [i, j] belongs to x[i] and y[j], equals `level`."""
    import contourpy

    tracer = contourpy.contour_generator(x, y, np.transpose(z), line_type="ChunkCombinedNan")
    points: Any = tracer.lines(level)[0][0]
    across, up = np.empty((2, 0)) if points is None else points.T
    return line(across, up, label, faint=faint)


def shades(x_edges: ArrayLike, y_edges: ArrayLike, z: ArrayLike, label: str = "") -> list[Mark]:
    """A map whose cell [i, j] is darker the larger z is. It is made of translucent layers."""
    x, y, values = np.asarray(x_edges), np.asarray(y_edges), np.asarray(z)
    layers: list[Mark] = []
    for level in np.linspace(values.min(), values.max(), 2 * LAYERS + 1)[1::2]:
        i, j = np.nonzero(values > level)
        gap = np.full(len(i), np.nan)
        across = np.c_[x[i], x[i + 1], x[i + 1], x[i], gap].ravel().tolist()
        up = np.c_[y[j], y[j], y[j + 1], y[j + 1], gap].ravel().tolist()
        layers.append(Mark("shade", across, up, "" if layers else label))
    return layers


def vertical(x: float, label: str = "", *, faint: bool = False) -> Mark:
    return Mark("vertical", *_columns(x, np.nan), label, faint)


def horizontal(y: float, label: str = "", *, faint: bool = False) -> Mark:
    return Mark("horizontal", *_columns(np.nan, y), label, faint)


def _columns(x: ArrayLike, y: ArrayLike) -> tuple[list[float], list[float]]:
    pairs = np.reshape(np.broadcast_arrays(x, y), (2, -1)).astype(float)
    shown = pairs[:, :: 1 + pairs.shape[1] // MAX_POINTS].tolist()
    first, second = ([float(f"{value:.6g}") for value in column] for column in shown)
    return first, second
