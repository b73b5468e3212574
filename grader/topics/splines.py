"""Checks for splines."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from grader.checks import (
    Array,
    Comparisons,
    Exercise,
    Figure,
    Plot,
    Rng,
    Student,
    any_of,
    close,
    described,
    numbers,
    parts,
    when,
)
from grader.checks.pictures import beside, dots, line
from reference import smoothing_spline as smoothing
from reference import splines
from reference.splines import Spline

READY_MADE = [
    *("CubicSpline", "CubicHermiteSpline", "interp1d", "make_interp_spline", "PPoly"),
    *("make_smoothing_spline", "splrep", "make_splrep"),
    *("UnivariateSpline", "InterpolatedUnivariateSpline"),
]
exercise = Exercise(forbid=["numpy.interp", *(f"scipy.interpolate.{name}" for name in READY_MADE)])

SHOWN_KNOTS = np.array([-1, -0.6, -0.25, 0.03, 0.35, 0.55, 1])


def table(rng: Rng, n: int, *, even: bool = False) -> tuple[Array, Array]:
    """Knots whose gaps are narrow or wide but never near 1, and values that zigzag above zero."""
    gaps = rng.permutation(np.resize([0.5, 2.0], n - 1)) * rng.uniform(0.8, 1.3, n - 1)
    knots = rng.uniform(-5, -1) + np.cumsum([0, *(np.full(n - 1, gaps[0]) if even else gaps)])
    return knots, rng.uniform(2, 4, n) + 3 * (np.arange(n) % 2)


def within(knots: Array, rng: Rng) -> Array:
    """Every knot, and five points in every piece, in no order."""
    shares = (np.arange(5)[:, None] + rng.uniform(0.2, 0.8, (5, len(knots) - 1))) / 5
    return rng.permutation(np.append(knots, knots[:-1] + shares * np.diff(knots)))


def slips(curve: Spline, x: Array) -> dict[str, object]:
    """What can go wrong in finding the pieces, for any kind of spline."""
    ends = (curve.knots[:1], curve.knots[-1:], curve.knots[[0, -1]], curve.knots)
    return {
        "sorts-x": curve(np.sort(x)),
        "misses-a-knot": any_of(np.where(np.isin(x, lost), 0, curve(x)) for lost in ends),
    }


def runge(x: Array) -> Array:
    return 1 / (1 + 25 * np.asarray(x) ** 2)


def through_the_points(student: Student, build: Callable[..., Spline], *slopes: object) -> Figure:
    """One kind of spline through Runge's function."""
    x, y = np.union1d(np.linspace(-1, 1, 160), SHOWN_KNOTS), runge(SHOWN_KNOTS)

    def draw(values: Array) -> Plot:
        curves = [line(x, runge(x), "truth", faint=True), line(x, values, "spline")]
        return Plot("x", "y", [*curves, dots(SHOWN_KNOTS, y, "knots", faint=True)])

    return beside(
        draw,
        lambda: numbers(student(x, SHOWN_KNOTS, y, *slopes), x.shape),
        build(SHOWN_KNOTS, y, *slopes)(x),
    )


linear_spline = exercise.task(
    "linear_spline",
    hints=[
        "Start with one x. Which i has xᵢ ≤ x ≤ xᵢ₊₁? Then try the first knot and the last.",
        "The number of inner knots below x is its piece's i. np.searchsorted counts for all x.",
    ],
    mistakes={
        "sorts-x": "Your values belong to the sorted x. Keep the order in which x is given.",
        "misses-a-knot": "Between the knots all is right, but an x on a knot falls in no piece.",
        "rise-as-slope": "You use yᵢ₊₁ − yᵢ as the slope. The pieces do not have width 1.",
        "even-knots": "You give every piece the same width. The knots are not evenly spaced.",
        "next-piece": "You use the line of the next piece. Your index is one too high.",
    },
)


@linear_spline.check(points=2)
def joins_the_points(student: Student, rng: Rng) -> Comparisons:
    """The spline is the straight line between the two knots around each x."""
    knots, y = table(rng, 8)
    x, curve, h = within(knots, rng), splines.linear(knots, y), np.diff(knots)
    observed = numbers(student(x, knots, y), x.shape, finite=False)
    inside = ~np.isin(x, knots)  # wrong pieces disagree at a knot, so there it could be either
    i = knots.searchsorted(x[inside]) - 1
    following = np.minimum(i + 1, len(h) - 1)

    def is_line(start: NDArray[np.intp], slope: Array) -> bool:
        return np.allclose(observed[inside], y[start] + slope * (x[inside] - knots[start]))

    mistakes = slips(curve, x) | {
        "rise-as-slope": when(is_line(i, np.diff(y)[i])),
        "even-knots": when(any(is_line(i, np.diff(y)[i] / width) for width in (h[0], h.mean()))),
        "next-piece": when(is_line(following, (np.diff(y) / h)[following])),
    }
    yield close(observed, curve(x), "the spline", at={"x": x}, mistakes=mistakes)


@linear_spline.figure
def lines_through_the_points(student: Student, rng: Rng) -> Figure:
    """Straight lines through seven points of a resonance have a corner at every knot."""
    return through_the_points(student, splines.linear)


quadratic_spline = exercise.task(
    "quadratic_spline",
    hints=[
        "Plot your spline on a fine grid. It should hit every point, and have no corner.",
        "S′ at x = xᵢ₊₁ depends on sᵢ and dᵢ alone. Find all the sᵢ in one loop, then evaluate.",
    ],
    mistakes={
        "ignores-start-slope": "Your spline is smooth, but does not start with `start_slope`.",
        "slope-not-passed-on": (
            "Your parabolas hit the points, but meet at an angle. Each must start with the slope "
            "at the end of the one before."
        ),
    },
)


def jumps_only_in(orders: Sequence[int], values: Array, x: Array, knots: Array) -> bool:
    """Are these the values of a spline whose derivatives of all other orders are continuous?"""
    beyond = np.maximum(x[:, None] - knots[1:-1], 0)
    basis = np.hstack([np.vander(x, max(orders) + 1), *(beyond**order for order in orders)])
    return np.allclose(basis @ (np.linalg.pinv(basis) @ values), values, rtol=0, atol=1e-6)


def hits_the_points(values: Array, curve: Spline, x: Array) -> bool:
    return np.allclose(values[np.isin(x, curve.knots)], curve(x[np.isin(x, curve.knots)]))


@quadratic_spline.check(points=2)
def passes_its_slope_on(student: Student, rng: Rng) -> Comparisons:
    """The parabolas hit the points, start with the given slope, and meet without a kink."""
    (knots, y), slope = table(rng, 7), rng.uniform(-2, -0.5)
    x, curve = within(knots, rng), splines.quadratic(knots, y, slope)
    observed = numbers(student(x, knots, y, slope), x.shape, finite=False)
    hits, is_smooth = hits_the_points(observed, curve, x), jumps_only_in([2], observed, x, knots)
    is_kinked = not is_smooth and jumps_only_in([1, 2], observed, x, knots)
    mistakes = slips(curve, x) | {
        "ignores-start-slope": when(hits and is_smooth),
        "slope-not-passed-on": when(hits and is_kinked),
    }
    yield close(observed, curve(x), "the spline", at={"x": x}, mistakes=mistakes)


@quadratic_spline.figure
def parabolas_through_the_points(student: Student, rng: Rng) -> Figure:
    """Parabolas through seven points of a resonance have no corners, but zigzag after the peak."""
    return through_the_points(student, splines.quadratic, 0.1)


hermite_spline = exercise.task(
    "hermite_spline",
    hints=[
        "Give it the values and slopes of any cubic. It should return that cubic exactly.",
        "Make arrays of i, hᵢ and t with one entry for each x. The formula is then one line.",
    ],
    mistakes={
        "slopes-per-t": "Your slopes are dS/dt, not dS/dx. Is the factor hᵢ missing?",
        "wrong-slopes": (
            "Your cubics hit the points, but not with the given slopes. Check which slope belongs "
            "to which end of a piece, and their signs."
        ),
    },
)


@hermite_spline.check(points=2)
def has_the_given_slopes(student: Student, rng: Rng) -> Comparisons:
    """Each cubic has the given value and slope at both of its ends."""
    (knots, y), slopes = table(rng, 7), rng.normal(0, 2, 7)
    x, curve = within(knots, rng), splines.hermite(knots, y, slopes)
    observed = numbers(student(x, knots, y, slopes), x.shape, finite=False)
    level = splines.hermite(knots, y, np.zeros(7))(x)
    per_t = level + (curve(x) - level) / np.diff(knots)[knots[1:-1].searchsorted(x)]
    is_cubic = hits_the_points(observed, curve, x) and jumps_only_in([1, 2, 3], observed, x, knots)
    mistakes = slips(curve, x) | {
        "slopes-per-t": per_t,
        "wrong-slopes": when(is_cubic and not np.allclose(observed, per_t, rtol=1e-4)),
    }
    yield close(observed, curve(x), "the spline", at={"x": x}, mistakes=mistakes)


@hermite_spline.figure
def cubics_with_the_true_slopes(student: Student, rng: Rng) -> Figure:
    """Cubics through seven points of a resonance, with its true slope at each."""
    return through_the_points(student, splines.hermite, -50 * SHOWN_KNOTS * runge(SHOWN_KNOTS) ** 2)


natural_cubic = exercise.task(
    "natural_cubic",
    hints=[
        "Print your Mᵢ. On a straight line all are zero, and in the example 0, −3.75, 3.75, 0.",
        "Build an n × n matrix with one row for each equation, and let np.linalg.solve find M.",
        "The first and last rows just say M = 0. Row i has entries in columns i − 1, i and i + 1.",
    ],
    mistakes={
        "not-natural": "Yours is a smooth cubic spline, but its S″ is not zero at both ends.",
        "slope-jumps": (
            "Your cubics hit the points, but meet at an angle. Check the equations for M: which "
            "width goes with which neighbour, and the factors 3 and 6."
        ),
        "curvature-jumps": (
            "Your slope is continuous, but S″ is not. Nearby points cannot tell you the slopes: "
            "solve the equations for all knots together."
        ),
    },
)


def is_the_natural_cubic(student: Student, rng: Rng, knots: Array, y: Array) -> Comparisons:
    x, curve = within(knots, rng), splines.natural_cubic(knots, y)
    observed = numbers(student(x, knots, y), x.shape, finite=False)
    hits, is_smooth = hits_the_points(observed, curve, x), jumps_only_in([3], observed, x, knots)
    mistakes = slips(curve, x) | {
        "not-natural": when(hits and is_smooth),
        "slope-jumps": when(hits and not is_smooth and jumps_only_in([1, 3], observed, x, knots)),
        "curvature-jumps": when(
            hits and not is_smooth and jumps_only_in([2, 3], observed, x, knots)
        ),
    }
    yield close(observed, curve(x), "the spline", at={"x": x}, mistakes=mistakes)


@natural_cubic.check(points=1)
def on_even_knots(student: Student, rng: Rng) -> Comparisons:
    """On evenly spaced knots, S, S′ and S″ are continuous, and S″ is zero at the ends."""
    yield from is_the_natural_cubic(student, rng, *table(rng, 7, even=True))


@natural_cubic.check(points=2)
def on_uneven_knots(student: Student, rng: Rng) -> Comparisons:
    """The same holds on uneven knots, whether many or few."""
    for n in (10, 4):
        yield from is_the_natural_cubic(student, rng, *table(rng, n))


@natural_cubic.figure
def spline_against_polynomial(student: Student, rng: Rng) -> Figure:
    """Through eleven points of a resonance, one polynomial rings, but the spline does not."""
    x, knots = np.linspace(-1, 1, 201), np.linspace(-1, 1, 11)
    y = runge(knots)
    polynomial = line(x, splines.polynomial(x, knots, y), "one polynomial", faint=True)

    def draw(values: Array) -> Plot:
        marks = [polynomial, line(x, values, "spline"), dots(knots, y, "knots", faint=True)]
        return Plot("x", "y", marks)

    return beside(
        draw, lambda: numbers(student(x, knots, y), x.shape), splines.natural_cubic(knots, y)(x)
    )


jumps_and_integral = exercise.task(
    "jumps_and_integral",
    hints=[
        "Write out S′, S″, S‴ and the integral of one piece as polynomials in u.",
        "At an inner knot, the right piece has u = 0, and the left piece has u = its width.",
        "Find the area from x₀ up to any limit: whole pieces, then a part of one. Then subtract.",
    ],
    mistakes={
        "no-factorials": "Your last two columns are too small. S″ at u = 0 is not c₂ itself.",
        "compares-starts": "You compare two starts. The left piece meets the knot at its end.",
        "whole-pieces": "You count whole pieces only. A limit can lie inside a piece.",
        "ignores-lo": "Your integral starts at the first knot, not at `lo`.",
        "no-divisors": "The integral of uᵏ is uᵏ⁺¹ / (k + 1). Your divisors are missing.",
    },
)


@jumps_and_integral.check(points=2)
def finds_the_jumps(student: Student, rng: Rng) -> Comparisons:
    """The jumps show which derivatives are continuous, for any pieces and for real splines."""
    knots, y = table(rng, 8)
    broken = Spline(knots, rng.normal(size=(4, 7)))
    for curve in (broken, splines.natural_cubic(knots, y), splines.monotone(knots, y)):
        observed, _ = parts(student(knots, curve.coefficients.T, *knots[:2]), "jumps", "integral")
        jumps = np.transpose([curve.jumps(order) for order in range(4)])
        mistakes = {
            "no-factorials": jumps / [1, 1, 2, 6],
            "compares-starts": any_of(
                [np.diff(curve.coefficients).T * factors for factors in (1, [1, 1, 2, 6])]
            ),
        }
        names = ("S", "S′", "S″", "S‴")
        at = {"knot": knots[1:-1, None]}
        yield close(observed, jumps, "the jump", names=names, at=at, mistakes=mistakes)


@jumps_and_integral.check(points=1)
def integrates_exactly(student: Student, rng: Rng) -> Comparisons:
    """The integral is exact across pieces, inside one piece, and over the whole range."""
    knots, y = table(rng, 8)
    curve = splines.natural_cubic(knots, y + 10)
    early, late = knots[:-1] + np.diff(knots) * rng.uniform([[0.1], [0.6]], [[0.4], [0.9]], (2, 7))
    lo, hi = np.array([(late[1], early[5]), (early[3], late[3]), (knots[0], knots[-1])]).T
    results = student.many(
        (knots, curve.coefficients.T, *ends) for ends in zip(lo, hi, strict=True)
    )
    observed = [numbers(parts(each, "jumps", "integral")[1], (), finite=False) for each in results]

    def rounded(limits: Array) -> list[Array]:
        return [knots[knots.searchsorted(limits, "right") - 1], knots[knots.searchsorted(limits)]]

    undivided = Spline(knots, curve.coefficients * np.c_[1:5])
    mistakes = {
        "whole-pieces": any_of(curve.integral(a, b) for a in rounded(lo) for b in rounded(hi)),
        "ignores-lo": curve.integral(knots[0], hi),
        "no-divisors": undivided.integral(lo, hi),
    }
    at = {"lo": lo, "hi": hi}
    yield close(observed, curve.integral(lo, hi), "the integral", at=at, mistakes=mistakes)


smoothing_spline = exercise.task(
    "smoothing_spline",
    hints=[
        "Test the limits: λ = 0 must give `natural_cubic`, and a huge λ a weighted straight line.",
        "D's row for knot i holds 1/hᵢ₋₁, −1/hᵢ₋₁ − 1/hᵢ and 1/hᵢ. R⁻¹ D y must be your old M.",
        "Solve for g, and hand it to `natural_cubic` in place of y.",
    ],
    mistakes={
        "wrong-weights": "Your weights are not 1/σ². A point's pull falls with its error squared.",
        "wrong-stiffness": "Yours is the smoothing spline for another λ. Use `stiffness` as it is.",
        "not-smoothed": "Your curve still passes through every measurement. Use g in place of y.",
        "straight-pieces": "Your g are right, but you join them by straight lines, not by cubics.",
    },
)


@smoothing_spline.check(points=3)
def trades_fit_for_smoothness(student: Student, rng: Rng) -> Comparisons:
    """The curve minimises χ² plus λ times its roughness."""
    for n, stiffness in ((14, rng.uniform(3, 8)), (6, rng.uniform(0.1, 0.3))):
        yield from smooths(student, rng, *table(rng, n), stiffness)


def smooths(student: Student, rng: Rng, knots: Array, y: Array, stiffness: float) -> Comparisons:
    x, errors = within(knots, rng), rng.uniform(0.2, 0.7, len(knots))
    curve = smoothing.fit(knots, y, stiffness, errors=errors)
    others = (1 / stiffness, stiffness**2, stiffness / 6, 6 * stiffness, len(y) * stiffness)
    mistakes = {
        "wrong-weights": any_of(
            smoothing.fit(knots, y, stiffness, errors=errors**k)(x) for k in (0, 0.5, -0.5, -1)
        ),
        "wrong-stiffness": any_of(smoothing.fit(knots, y, s, errors=errors)(x) for s in others),
        "not-smoothed": splines.natural_cubic(knots, y)(x),
        "straight-pieces": splines.linear(knots, curve(knots))(x),
    }
    observed = student(x, knots, y, errors, stiffness)
    yield close(observed, curve(x), "the spline", at={"x": x}, mistakes=mistakes)


ringing_study = exercise.task(
    "ringing_study",
    hints=[
        "Plot the three curves for n = 11 first. All must pass through every point of the table.",
        "For each n: np.linspace for the knots, three curves on `grid`, and three largest errors.",
    ],
    mistakes={
        "signed-error": "You miss the places where a curve is too low or too high. Take |error|.",
        "typical-error": "You average the error over the grid. Ringing shows in the largest one.",
        "n-pieces": "You use n + 1 knots. n counts the knots, not the pieces between them.",
        "column-order": "Your columns are out of order: polynomial, linear, natural cubic.",
    },
)


def misses_of(function: Callable[[Array], Array], n: int, grid: Array) -> Array:
    knots = np.linspace(grid[0], grid[-1], n)
    y = function(knots)
    curves = (build(knots, y)(grid) for build in (splines.linear, splines.natural_cubic))
    return np.asarray([splines.polynomial(grid, knots, y), *curves] - function(grid))


@ringing_study.check(points=3)
def finds_the_largest_errors(student: Student, rng: Rng) -> Comparisons:
    """The table holds the largest error of the polynomial and of both splines for each size."""
    centre, width = rng.uniform(0.05, 0.15), rng.uniform(0.17, 0.25)
    resonance = described(
        f"a resonance at {centre:.4g} of half-width {width:.4g}",
        lambda x: 1 / (1 + ((np.asarray(x) - centre) / width) ** 2),
    )
    sizes, grid = [5, 8, 11, 13], np.linspace(-rng.uniform(1.1, 1.3), rng.uniform(1.1, 1.3), 151)
    misses = np.array([misses_of(resonance, n, grid) for n in sizes])
    largest = np.abs(misses).max(axis=2)
    mistakes = {
        "signed-error": any_of([misses.max(axis=2), -misses.min(axis=2)]),
        "typical-error": any_of([np.abs(misses).mean(axis=2), np.mean(misses**2, axis=2) ** 0.5]),
        "n-pieces": lambda: [np.abs(misses_of(resonance, n + 1, grid)).max(axis=1) for n in sizes],
        "column-order": any_of([largest[:, [1, 2, 0]], largest[:, [0, 2, 1]], largest[:, ::-1]]),
    }
    yield close(
        student(resonance, sizes, grid),
        largest,
        "the largest error",
        names=("polynomial", "linear", "natural cubic"),
        at={"n": np.c_[sizes]},
        mistakes=mistakes,
    )


@ringing_study.figure
def ringing_grows_with_the_knots(student: Student, rng: Rng) -> Figure:
    """On Runge's function, more knots help the splines, but make one polynomial ring ever more."""
    sizes, grid = [5, 7, 9, 11, 13, 15], np.linspace(-1, 1, 101)
    function = described("Runge's function", lambda x: 1 / (1 + 25 * np.asarray(x) ** 2))

    def draw(largest: Array) -> Plot:
        names = ("polynomial", "linear", "natural cubic")
        curves = [line(sizes, column, name) for column, name in zip(largest.T, names, strict=True)]
        return Plot("number of knots", "largest error", curves, log_y=True)

    return beside(
        draw,
        lambda: numbers(student(function, sizes, grid), (len(sizes), 3)),
        np.array([np.abs(misses_of(runge, n, grid)).max(axis=1) for n in sizes]),
    )
