"""Draws a sketch as SVG. A matplotlib figure would cost more than the grading does."""

import math
from collections.abc import Callable, Sequence

from markupsafe import Markup

from grader.results import Sketch

WIDTH, HEIGHT = 360, 190
LEFT, RIGHT, TOP, BOTTOM = 52, 352, 10, 154


def render(sketch: Sketch) -> Markup:
    finite = [y for y in sketch.expected if math.isfinite(y)]
    if not finite:
        return Markup()
    low, high = min(finite), max(finite)
    # Show the student's values too, unless they would flatten the expected ones.
    reach = 4 * (high - low) or abs(high) or 1
    shown = [*finite, *(y for y in sketch.observed if low - reach <= y <= high + reach)]
    x_range = _padded(min(sketch.x), max(sketch.x))
    y_range = _padded(min(shown + [0.0] * (sketch.kind == "histogram")), max(shown))
    to_x, to_y = _scale(*x_range, LEFT, RIGHT), _scale(*y_range, BOTTOM, TOP)

    def points(values: Sequence[float]) -> list[str]:
        pairs = zip(sketch.x, values, strict=True)
        return [f"{to_x(x):.1f} {to_y(y):.1f}" for x, y in pairs if not math.isnan(y)]

    def dots(values: Sequence[float]) -> str:
        return "".join(f"M{point}h0" for point in points(values))

    is_line = sketch.kind != "points"
    expected = "M" + "L".join(points(sketch.expected)) if is_line else dots(sketch.expected)
    ticks = "".join(
        [f'<text x="{to_x(x):.0f}" y="{BOTTOM + 14}">{x:.6g}</text>' for x in _ticks(*x_range)]
        + [
            f'<text class="y" x="{LEFT - 4}" y="{to_y(y) + 4:.0f}">{y:.6g}</text>'
            for y in _ticks(*y_range)
        ]
    )
    return Markup(
        '<svg class="sketch" viewBox="0 0 {} {}" role="img" aria-label="{} against {}">'
        '<path class="frame" d="M{} {}V{}H{}"/>{}<text x="{}" y="{}">{}</text>'
        '<path class="expected {}" d="{}"/><path class="observed" d="{}"/></svg>'
    ).format(
        *(WIDTH, HEIGHT, sketch.y_label, sketch.x_label, LEFT, TOP, BOTTOM, RIGHT, Markup(ticks)),
        *((LEFT + RIGHT) // 2, HEIGHT - 5, sketch.x_label, "line" if is_line else "rings"),
        *(expected, dots(sketch.observed)),
    )


def _padded(low: float, high: float) -> tuple[float, float]:
    margin = 0.04 * (high - low) or 0.5 * abs(high) or 1
    return low - margin, high + margin


def _scale(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    """A value beyond the range is drawn on its edge."""
    return lambda value: start + (end - start) * (min(max(value, low), high) - low) / (high - low)


def _ticks(low: float, high: float) -> list[float]:
    if not 1e-300 < high - low < 1e300:
        return []
    power = 10.0 ** math.floor(math.log10((high - low) / 4))
    step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= 5)
    return [step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1)]
