"""Checks for likelihood landscapes."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from grader.checks import (
    Array,
    Comparisons,
    Drawing,
    Exercise,
    Figure,
    Plot,
    Rng,
    Student,
    any_of,
    close,
    described,
    draw_until,
    drawn,
    follows,
    holds,
    labelled,
    near_optimum,
    numbers,
    shows,
    tabulated,
    when,
)
from grader.checks.pictures import bars, beside, contour, dots, line
from reference import likelihood, quadratic

exercise = Exercise()

Model = tuple[float, float, float, float]  # alpha, beta, lo, hi


def lopsided(rng: Rng) -> Model:
    """A rising density on a range that is not symmetric."""
    return (
        rng.uniform(0.4, 0.8),
        rng.uniform(0.3, 0.8),
        rng.uniform(-0.7, -0.5),
        rng.uniform(0.9, 1),
    )


quadratic_pdf = exercise.task(
    "quadratic_pdf",
    hints=[
        "Check your area numerically on a range such as [−0.5, 1]: it should be 1.",
        "Integrate term by term. The term in α cancels only if the range is symmetric.",
    ],
    mistakes={
        "not-normalised": "You use 1 + αx + βx² as it is. Divide by its area on [lo, hi].",
        "symmetric-range": "Your normalisation is right only for a symmetric range.",
        "array-range": "You normalise over the points in `x`. Only lo and hi may set the area.",
        "not-zero-outside": "Your density is right inside the range, but must be zero outside it.",
        "zero-at-the-ends": "Your density is zero at lo or at hi. Both ends belong to the range.",
    },
)


def symmetric_areas(alpha: float, beta: float, lo: float, hi: float) -> list[float]:
    """What a formula made for [−1, 1] or [−hi, hi] gives on another range."""
    ranges = [(alpha, beta, -1, 1), (alpha, beta, -hi, hi), (0, beta, lo, hi)]
    return [float(quadratic.area(*arguments)) for arguments in ranges]


@quadratic_pdf.check(points=2)
def is_normalised(student: Student, rng: Rng) -> Comparisons:
    """The density has area 1 on [lo, hi], and is zero outside."""
    alpha, beta, lo, hi = model = lopsided(rng)
    x = np.sort(rng.uniform(lo + 0.1, hi - 0.1, 30))
    shape = quadratic.shape(x, alpha, beta)
    own_areas = quadratic.area(alpha, beta, x[0], x[-1]), np.trapezoid(shape, x), shape.sum()
    mistakes = {
        "not-normalised": shape,
        "symmetric-range": any_of(shape / area for area in symmetric_areas(*model)),
        "array-range": any_of(shape / area for area in own_areas),
    }
    density = quadratic.pdf(x, *model)
    yield close(student(x, *model), density, "the density", at={"x": x}, mistakes=mistakes)

    alpha, beta, lo, hi = model = -alpha / 2, -beta / 3, lo / 2, hi * 1.1
    x = np.array([hi + 0.2, lo + 0.2, lo - 0.2, hi - 0.2]) + rng.uniform(-0.1, 0.1)
    mistakes = {"not-zero-outside": quadratic.shape(x, alpha, beta) / quadratic.area(*model)}
    density = quadratic.pdf(x, *model)
    yield close(student(x, *model), density, "the density", at={"x": x}, mistakes=mistakes)

    x = np.array([lo, (lo + hi) / 2, hi])
    density = quadratic.pdf(x, *model)
    mistakes = {"zero-at-the-ends": any_of(density * [[0, 1, 1], [1, 1, 0], [0, 1, 0]])}
    yield close(student(x, *model), density, "the density", at={"x": x}, mistakes=mistakes)


@quadratic_pdf.figure
def density_over_the_events(student: Student, rng: Rng) -> Figure:
    """The density for α = 0.6 and β = 0.5 on [−0.6, 1], over 2,000 events drawn from it."""
    model = 0.6, 0.5, -0.6, 1.0
    events = quadratic.sample(2000, *model, rng=rng)
    heights, edges = np.histogram(events, 20, model[2:], density=True)
    x = np.linspace(-0.8, 1.2, 300)

    def draw(density: Array) -> Plot:
        marks = [bars(edges, heights, "events", faint=True), line(x, density, "density")]
        return Plot("x = cos θ", "density", marks)

    return beside(draw, lambda: numbers(student(x, *model), x.shape), quadratic.pdf(x, *model))


sample_quadratic = exercise.task(
    "sample_quadratic",
    hints=[
        "Draw a histogram of your events over the density, also for a negative α or β.",
        "The density can be highest at lo, at hi or in between. Keep drawing until you have n.",
    ],
    mistakes={
        "attempts-not-events": "You make n attempts, but n events must be accepted.",
        "too-many-events": "You return all the accepted events. Return exactly n.",
        "keeps-rejected": "Your events are rare where f is high. Keep the points below the curve.",
        "low-ceiling": (
            "Your events are flat where the density should be highest, so none is rejected there. "
            "Is your ceiling below the density's maximum?"
        ),
    },
    seconds=20,
)

Cdf = Callable[[Array], Any]
TABLE_POINTS = 201  # interpolating so smooth a distribution function errs by about 1e-5


def clipped_cdfs(cdf: Cdf, lo: float, hi: float) -> Iterator[Cdf]:
    """The distributions that accept-reject gives under ever lower ceilings."""
    grid = np.linspace(lo, hi, TABLE_POINTS)
    density = np.diff(cdf(grid))
    for ceiling in np.linspace(density.min(), density.max(), 60):
        areas = np.r_[0, np.minimum(density, ceiling).cumsum()]
        yield partial(np.interp, xp=grid, fp=areas / areas[-1])


def rejected_cdfs(cdf: Cdf, lo: float, hi: float) -> Iterator[Cdf]:
    """The distributions of the points above the curve, under the usual ceilings."""
    grid = np.linspace(lo, hi, TABLE_POINTS)
    density = np.diff(cdf(grid))
    for margin in (1, 1.05, 1.1, 1.2, 1.5):
        areas = np.r_[0, (margin * density.max() - density).cumsum()]
        yield partial(np.interp, xp=grid, fp=areas / areas[-1])


def follows_the_density(student: Student, n: int, model: Model) -> Comparisons:
    returned = student(n, *model, student.rng)
    events = numbers(returned, (n,), shorter="attempts-not-events", longer="too-many-events")
    yield holds(
        model[2] <= events.min() and events.max() <= model[3],
        "Some events lie outside the range.",
        observed=f"events from {events.min():.4g} to {events.max():.4g}",
        expected=f"events from {model[2]:.4g} to {model[3]:.4g}",
    )
    cdf = tabulated(lambda x: quadratic.cdf(x, *model), *model[2:], TABLE_POINTS)
    mistakes = {
        "low-ceiling": any_of(clipped_cdfs(cdf, *model[2:])),
        "keeps-rejected": any_of(rejected_cdfs(cdf, *model[2:])),
    }
    yield follows(events, cdf, "the events", mistakes=mistakes)


@sample_quadratic.random_check(points=2, size=22_000)
def rising(student: Student, rng: Rng, n: int) -> Comparisons:
    """There are exactly n events, and they follow a rising density."""
    yield from follows_the_density(student, n, lopsided(rng))


@sample_quadratic.random_check(points=1, size=24_000)
def falling_or_peaked(student: Student, rng: Rng, n: int) -> Comparisons:
    """The events also follow a density that is highest at lo, or between the ends."""
    falling = rng.uniform(-1.3, -1.1), rng.uniform(0, 0.2), rng.uniform(-0.3, -0.2), 0.6
    peaked = rng.uniform(1.5, 1.6), rng.uniform(-2.3, -2.2), rng.uniform(-0.3, -0.25), 0.95
    steepness = rng.uniform(150, 200)  # a hump far from 0, where a misplaced top costs the most
    for model in (falling, peaked, (steepness, -steepness, 0.33, 1.0)):
        yield from follows_the_density(student, n, model)


log_likelihood = exercise.task(
    "log_likelihood",
    hints=[
        "For a flat density on [−1, 1], every event should add ln ½.",
        "Test whether any density is ≤ 0 first. Then take the logarithms, and only then add up.",
    ],
    mistakes={
        "underflow": "A product of many densities underflows to 0. Add up their logarithms.",
        "log10": "You use the logarithm to base 10. Use the natural one.",
        "mean-not-sum": "You average over the events. ln L is their sum.",
        "hides-negative-density": (
            "The density is zero or negative at some events, and you skip or patch them. "
            "Such parameters are impossible."
        ),
    },
)


@log_likelihood.check(points=2)
def sums_log_densities(student: Student, rng: Rng) -> Comparisons:
    """ln L is the sum of the log densities, for few events and for thousands."""
    for n in (20, 5000):
        alpha, beta, lo, hi = model = lopsided(rng)
        data = rng.uniform(lo, hi, n)
        log_l = quadratic.log_likelihood(data, *model)
        mistakes = {
            # Factors above ½ never round the least float down to 0, so a product can stick there.
            "underflow": any_of([-np.inf, math.log(math.ulp(0))]),
            "log10": log_l / np.log(10),
            "mean-not-sum": log_l / n,
            "not-normalised": np.log(quadratic.shape(data, alpha, beta)).sum(),
        }
        yield close(student(data, *model), log_l, "ln L", mistakes=mistakes)

    negative = data, 2 / -lo, 0.1, lo, hi
    zero = np.array([0.25, -0.5, 0.75]), 2.0, 0.0, -0.75, 1.0
    for arguments in (negative, zero):
        impossible = numbers(student(*arguments), (), finite=False)
        mistakes = {"hides-negative-density": when(np.isfinite(impossible))}
        yield close(impossible, -np.inf, "ln L", mistakes=mistakes)


raster_scan = exercise.task(
    "raster_scan",
    hints=[
        "Try grids of different lengths. You need a row for each α, and a column for each β.",
        "Two nested loops fill a table from `np.zeros((len(alphas), len(betas)))`.",
    ],
    mistakes={
        "swapped-arguments": "You call log_l(β, α).",
        "integer-table": "Your table holds integers, which cut off the decimals.",
    },
)


@raster_scan.check(points=2)
def fills_the_grid(student: Student, rng: Rng) -> Comparisons:
    """Entry [i, j] is ln L at the i-th α and the j-th β."""
    a0, b0, offset = rng.uniform(0.2, 0.4), rng.uniform(0.6, 0.8), rng.uniform(-900, -100)
    log_l = described(
        f"a tilted peak at ({a0:.3g}, {b0:.3g})",
        lambda a, b: offset - 90 * (a - a0) ** 2 - 40 * (a - a0 + b - b0) ** 2,
    )
    for rows, columns in ((7, 5), (4, 4)):
        alphas, betas = np.sort(rng.uniform(0, 1, rows)), np.sort(rng.uniform(0, 1, columns))
        landscape = likelihood.raster_scan(log_l, alphas, betas)
        yield close(
            student(log_l, alphas, betas),
            landscape,
            "the landscape",
            at={"α": alphas[:, None], "β": betas},
            mistakes={
                "swapped-arguments": likelihood.raster_scan(log_l, betas, alphas).T,
                "integer-table": np.trunc(landscape),
            },
        )


@raster_scan.figure
def landscape_with_contours(student: Student, rng: Rng) -> Figure:
    """The landscape of 2,000 events, made with α = 0.6 and β = 0.5."""
    x = quadratic.sample(2000, 0.6, 0.5, -1, 1, rng=rng)
    alphas, betas = np.linspace(0.3, 0.9, 30), np.linspace(0, 1.1, 32)

    def log_l(alpha: float, beta: float) -> float:
        return float(np.log((1 + alpha * x + beta * x**2) / (2 + 2 * beta / 3)).sum())

    def draw(scan: Array) -> Plot:
        drop = 2 * (scan.max() - scan)
        rings = [contour(alphas, betas, drop, level, f"{n}σ") for n, level in enumerate(LEVELS, 1)]
        return Plot("α", "β", [*rings, dots(0.6, 0.5, "truth", faint=True)])

    return beside(
        draw,
        lambda: numbers(student(log_l, alphas, betas), (30, 32)),
        likelihood.raster_scan(log_l, alphas, betas),
    )


plot_landscape = exercise.task(
    "plot_landscape",
    hints=[
        "Look at your figure for the example: it should show three circles around a mark at 0.",
        "`axes.contour(x, y, table, levels=…)` wants table[j, i] at (x[i], y[j]): transpose it.",
    ],
    mistakes={
        "landscape-not-transposed": "Your contours have α and β swapped. Transpose the table.",
        "no-factor-2": "Your contours are those of max ln L − ln L. The levels are for twice that.",
        "one-parameter-levels": "1, 4 and 9 are the levels for one parameter. Here there are two.",
        "swapped-labels": "Your labels are swapped: α runs along x.",
    },
)

LEVELS = np.array([2.30, 6.18, 11.83])


def has_contours(drawing: Drawing, drop: Callable[[Array], Array], levels: Array) -> bool:
    """Whether a contour runs along each of these levels. Other levels are left aside."""
    # √drop counts standard deviations, and a cell of the grid is about 0.13 of them.
    distances = [np.sqrt(drop(points)) for points in drawing.contours + drawing.series]

    def runs_along(misses: Array, radius: float) -> bool:
        # A line that only crosses the level has points near it that are not on it. One placed by
        # an image's `extent` is off by up to half a cell, and is 1% too small.
        near = misses[np.abs(misses) < 0.25]
        return bool(
            len(near) >= 20 and np.abs(near).max() < 0.07 and abs(np.median(near)) < 0.014 * radius
        )

    return all(
        any(runs_along(each - radius, radius) for each in distances) for radius in np.sqrt(levels)
    )


def with_crosshairs(drawing: Drawing) -> Drawing:
    """Count the crossing of a vertical and a horizontal line as a point that is marked."""
    lines = [points for points in drawing.series if len(points) > 1]
    xs, ys = ([each[0, k] for each in lines if not np.ptp(each[:, k])] for k in (0, 1))
    crossings = np.reshape([(x, y) for x in xs for y in ys], (-1, 2))
    return replace(drawing, series=[*drawing.series, crossings])


@plot_landscape.check(points=2)
def draws_the_regions(student: Student, rng: Rng) -> Comparisons:
    """The figure has the three contours, the highest point, and labelled axes."""
    low, span = rng.uniform([0.1, -0.5], [0.3, -0.3]), rng.uniform([0.5, 1.2], [0.7, 1.6])
    alphas, betas = np.linspace(low, low + span, 121).T
    top = np.array([alphas[rng.integers(50, 55)], betas[rng.integers(66, 71)]])
    tilt = rng.uniform(0.3, 0.6)

    def drop(points: Array) -> Array:
        u, v = np.moveaxis((points - top) / span * [15, 17], -1, 0)
        return np.asarray((u**2 - 2 * tilt * u * v + v**2) / (1 - tilt**2))

    def swapped(points: Array) -> Array:
        return drop(low + ((points - low) / span)[:, ::-1] * span)

    grid = np.stack(np.meshgrid(alphas, betas, indexing="ij"), axis=-1)
    drawing = drawn(student(alphas, betas, rng.uniform(-900, -100) - drop(grid) / 2))
    heights = drop(np.concatenate([np.empty((0, 2)), *drawing.contours]))
    yield holds(
        has_contours(drawing, drop, LEVELS),
        "The figure does not have the three contours.",
        observed=f"contours where 2 Δln L is {heights.min():.3g} to {heights.max():.3g}"
        if heights.size
        else "no contours",
        expected="contours where it is 2.30, 6.18 and 11.83",
        mistakes={
            "landscape-not-transposed": when(has_contours(drawing, swapped, LEVELS)),
            "no-factor-2": when(has_contours(drawing, drop, 2 * LEVELS)),
            "one-parameter-levels": when(has_contours(drawing, drop, np.array([1, 4, 9]))),
        },
    )
    yield shows(with_crosshairs(drawing), top[0], top[1], "the highest point")
    alpha, beta = ("α", "alpha"), ("β", "beta")
    mistakes = {"swapped-labels": when(labelled(drawing, beta, alpha))}
    yield labelled(drawing, alpha, beta, mistakes=mistakes)


fit_quadratic = exercise.task(
    "fit_quadratic",
    hints=[
        "Scan the landscape for the same events. Does your fit end on its top?",
        "A minimiser looks for the lowest value, so hand it −ln L. Run it, then read its values.",
    ],
    mistakes={
        "returns-start": (
            "You return the same numbers for any data. Are they your start values? "
            "The minimiser may not have run, or its cost may be infinite everywhere."
        ),
        "runs-away": (
            "Your fit runs to parameters that are huge or impossible. Are you "
            "minimising ln L instead of −ln L, or using a density that is not normalised?"
        ),
        "least-squares": "This is a least-squares fit to a histogram. Maximise ln L of the events.",
    },
    seconds=20,
)

Fitted = tuple[Array, float, float, likelihood.Fit]


def fitted(draw: Callable[[Model], Array], rng: Rng) -> Fitted:
    """Events, their range and their fit, which is well clear of impossible parameters."""

    def attempt() -> Fitted:
        _, _, lo, hi = model = lopsided(rng)
        data = draw(model)
        return data, lo, hi, quadratic.fit(data, lo, hi)

    def is_moderate(case: Fitted) -> bool:
        _, lo, hi, fit = case
        alpha, beta = fit.values.tolist()
        return bool(
            max(abs(alpha), abs(beta)) < 1.4 and quadratic.extremes(alpha, beta, lo, hi)[0] > 0.3
        )

    return draw_until(is_moderate, attempt)


def has_run_away(fit: Array, case: Fitted) -> bool:
    (alpha, beta), data = fit, case[0]
    return bool(np.abs(fit).max() > 20 or np.min(1 + alpha * data + beta * data**2) <= 0)


@fit_quadratic.check(points=2)
def finds_the_maximum(student: Student, rng: Rng) -> Comparisons:
    """The fit ends at the maximum of ln L."""
    cases = [fitted(lambda model: quadratic.sample(1000, *model, rng=rng), rng) for _ in range(3)]
    fits = numbers(student.many(case[:3] for case in cases), (3, 2))
    yield near_optimum(
        fits,
        [case[3].values for case in cases],
        [case[3].errors for case in cases],
        "the fit",
        names=("α", "β"),
        mistakes={
            "returns-start": when(not np.ptp(fits, axis=0).any()),
            "runs-away": when(all(map(has_run_away, fits, cases))),
        },
    )


def histogram_fits(data: Array, lo: float, hi: float) -> Iterator[Array]:
    """Least-squares parabolas, for the usual numbers of bins, with and without Poisson weights."""
    for bins in (10, 15, 20, 25, 30, 40, 50, 100):
        counts, edges = np.histogram(data, bins, (lo, hi))
        for weights in (None, np.maximum(counts, 1) ** -0.5):
            c2, c1, c0 = np.polyfit((edges[1:] + edges[:-1]) / 2, counts, 2, w=weights)
            yield np.array([c1, c2]) / c0


@fit_quadratic.check(points=1)
def is_not_least_squares(student: Student, rng: Rng) -> Comparisons:
    """It does so too for events with a bump that the model lacks."""

    def with_a_bump(model: Model) -> Array:
        bump = rng.uniform(model[2], model[2] + 0.06, 150)
        smooth = quadratic.sample(2350, 1.3, 0.0, *model[2:], rng=rng)
        return rng.permutation(np.concatenate([smooth, bump]))

    data, lo, hi, fit = fitted(with_a_bump, rng)
    yield near_optimum(
        student(data, lo, hi),
        fit.values,
        fit.errors,
        "the fit",
        names=("α", "β"),
        mistakes={"least-squares": any_of(histogram_fits(data, lo, hi))},
    )


global_maximum = exercise.task(
    "global_maximum",
    hints=[
        "Print your starting points, and the ln L that the minimiser reaches from each.",
        "A grid point is a peak if it equals the maximum of the 3 × 3 block around it.",
    ],
    mistakes={
        "grid-point": "You return a point of the grid. Climb from it to the top of its peak.",
        "lower-peak": (
            "You end on top of a lower peak. Start from every peak of the scan, "
            "and choose by the ln L that each fit reaches."
        ),
    },
)


def hills(centres: Array, widths: list[float], heights: Array) -> Callable[[float, float], float]:
    peaks = [*zip(*centres.T.tolist(), widths, heights.tolist(), strict=True)]

    def log_l(a: float, b: float) -> float:
        """ln L with four peaks"""
        terms = [h - ((a - x) ** 2 + (b - y) ** 2) / (2 * w**2) for x, y, w, h in peaks]
        top = max(terms)
        return float(top + math.log(sum(math.exp(term - top) for term in terms)))

    return log_l


@global_maximum.check(points=3)
def finds_the_narrow_peak(student: Student, rng: Rng) -> Comparisons:
    """The result is the top of the highest peak, even if the scan shows another as higher."""
    alphas, betas = np.linspace(-4, 4, 33), np.linspace(-3.5, 3.5, 29)
    corners = rng.permutation([[-2.0, -2.0], [-2.0, 2.0], [2.0, -2.0], [2.0, 2.0]])
    for turn in range(3):
        # The first peak is the highest, but so narrow that the nearest grid point misses its top.
        cells = np.roll(corners, turn, axis=0) + 0.25 * rng.integers(-1, 2, (4, 2))
        centres = cells + rng.uniform(0.09, 0.11, (4, 2)) * rng.choice([-1, 1], (4, 2))
        widths, heights = [0.06, 0.35, 0.3, 0.25], rng.uniform(-50, -5) - np.array([0, 1, 1.5, 6])
        if turn == 2:  # two cells from a rival, so that only its eight neighbours may be compared
            centres[:2] = cells[0] - 0.1, cells[0] + rng.uniform(0.49, 0.51, 2)
            widths[1] = 0.155
        point = numbers(student(hills(centres, widths, heights), alphas, betas), (2,))
        on_the_grid = np.isin(point[0], alphas) and np.isin(point[1], betas)
        on_a_lower_top = np.abs(centres[1:] - point).max(axis=1).min() < 0.05
        yield near_optimum(
            point,
            centres[0],
            widths[0],
            "the maximum",
            names=("α", "β"),
            mistakes={"grid-point": when(on_the_grid), "lower-peak": when(on_a_lower_top)},
        )
