"""Draws a plot as SVG. A matplotlib figure would cost more than the grading does."""

import math
from collections.abc import Iterator
from itertools import cycle

from markupsafe import Markup

from grader.render.axes import Axis
from grader.render.safe import printable
from grader.results import Mark, Plot

WIDTH, HEIGHT = 400, 250
LEFT, TOP, INNER_WIDTH, INNER_HEIGHT = 62, 8, 324, 204
COLOURS = 6  # as many as the style sheet has


def render(plot: Plot, reference: Plot | None = None, yours: Plot | None = None) -> Markup:
    """The plot and its legend. A `reference` and `yours` that stand side by side share axes."""
    if reference is None:  # a sketch, whose first mark is the expected one
        x_axis, y_axis = _axes(plot, [*plot.marks[:1]], [*plot.marks])
    else:
        x_axis, y_axis = _axes(reference, [*reference.marks], [*(yours or reference).marks])
    colours = cycle(range(COLOURS))
    styles = [
        "faint" if mark.faint else f"c{1 if mark.kind == 'shade' else next(colours)}"
        for mark in plot.marks
    ]
    paths = "".join(
        f'<path class="{mark.kind} {style}{" many" * (len(mark.x) > 150)}" '
        f'd="{"".join(_path(mark, x_axis, y_axis))}"/>'
        for mark, style in zip(plot.marks, styles, strict=True)
    )
    legend = Markup().join(
        Markup('<span><i class="{} {}"></i>{}</span> ').format(mark.kind, style, mark.label)
        for mark, style in zip(plot.marks, styles, strict=True)
        if mark.label
    )
    box = f'x="{LEFT}" y="{TOP}" width="{INNER_WIDTH}" height="{INNER_HEIGHT}"'
    return Markup(
        f'<svg class="plot" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" '
        'aria-label="{y} against {x}">'
        f"{''.join(_ticks(x_axis, y_axis))}"
        f'<svg {box}>{paths}</svg><rect class="frame" {box}/>'
        f'<text x="{LEFT + INNER_WIDTH // 2}" y="{HEIGHT - 5}">{{x}}</text>'
        f'<text transform="rotate(-90)" x="{-TOP - INNER_HEIGHT // 2}" y="12">{{y}}</text></svg>'
        '<div class="legend">{legend}</div>'
    ).format(x=printable(plot.x_label), y=printable(plot.y_label), legend=legend)


def _axes(plot: Plot, expected: list[Mark], observed: list[Mark]) -> tuple[Axis, Axis]:
    xs, ys = (
        [
            [value for mark in marks for value in getattr(mark, name)]
            for marks in (expected, observed)
        ]
        for name in "xy"
    )
    x = Axis.around(xs[0], xs[1], plot.x_range, plot.log_x)
    y = Axis.around(ys[0], ys[1], plot.y_range, plot.log_y)
    if not plot.equal_scales or plot.log_x or plot.log_y:
        return x, y
    unit = max((x.high - x.low) / INNER_WIDTH, (y.high - y.low) / INNER_HEIGHT)
    return x.widened(unit * INNER_WIDTH), y.widened(unit * INNER_HEIGHT)


def _path(mark: Mark, x_axis: Axis, y_axis: Axis) -> Iterator[str]:
    # A dot beyond the range sits on the edge. A line leaves the frame.
    reach, command = 0.0 if mark.kind == "dots" else 20.0, "M"
    for x, y in zip(mark.x, mark.y, strict=True):
        across, up = (min(max(s, -reach), 1 + reach) for s in (x_axis.share(x), y_axis.share(y)))
        left, top = INNER_WIDTH * across, INNER_HEIGHT * (1 - up)
        if mark.kind == "vertical" and not math.isnan(left):
            yield f"M{left:.1f} 0V{INNER_HEIGHT}"
        elif mark.kind == "horizontal" and not math.isnan(top):
            yield f"M0 {top:.1f}H{INNER_WIDTH}"
        elif math.isnan(left + top):
            command = "M"
        elif mark.kind == "dots":
            yield f"M{left:.1f} {top:.1f}h0"
        else:
            yield f"{command}{left:.1f} {top:.1f}"
            command = "L"


def _ticks(x_axis: Axis, y_axis: Axis) -> Iterator[str]:
    bottom = TOP + INNER_HEIGHT
    for value, text in x_axis.ticks():
        x = LEFT + INNER_WIDTH * x_axis.share(value)
        yield f'<path class="grid" d="M{x:.1f} {TOP}V{bottom + 3}"/>'
        yield f'<text x="{x:.0f}" y="{bottom + 15}">{text}</text>'
    for value, text in y_axis.ticks():
        y = bottom - INNER_HEIGHT * y_axis.share(value)
        yield f'<path class="grid" d="M{LEFT - 3} {y:.1f}h{INNER_WIDTH + 3}"/>'
        yield f'<text class="y" x="{LEFT - 5}" y="{y + 4:.0f}">{text}</text>'
