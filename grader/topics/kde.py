"""Checks for kernel density estimation."""

from collections.abc import Callable
from typing import Any

import numpy as np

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
    draw_until,
    numbers,
    parts,
    reaches_maximum,
    tabulated,
    when,
)
from grader.checks.pictures import band, beside, dots, horizontal, line
from reference import kde

exercise = Exercise(forbid=["scipy.stats.gaussian_kde", "sklearn.neighbors.KernelDensity"])


def two_peaks(rng: Rng, n: int) -> Array:
    """Unsorted data with two peaks, at a place and a scale that vary."""
    standard = rng.normal(rng.uniform(5, 7) * (rng.random(n) < 0.4))
    return rng.uniform(-5, 5) + rng.uniform(2, 4) * standard


def around(data: Array, rng: Rng) -> Array:
    return rng.uniform(data.min() - 3, data.max() + 3, 40)


gaussian_kde = exercise.task(
    "gaussian_kde",
    hints=[
        "Try one data point at 0 with bandwidth 2: the result is a Gaussian of width 2 and area 1.",
        "`x[:, None] - data` holds every difference. Divide by h, apply K, and average each row.",
    ],
    mistakes={
        "no-1/N": "Your density is N times too large: is 1/N missing?",
        "no-1/h": "Your density is h times too large. A bump that is h times wider must be lower.",
        "ignores-bandwidth": "Your bumps have width 1, whatever the bandwidth is.",
        "bandwidth-as-variance": "You use the bandwidth as a variance. It is a standard deviation.",
        "scaled-bandwidth": "You multiply the bandwidth by the data's spread. Use it as it is.",
    },
)


@gaussian_kde.check(points=3)
def is_a_mean_of_gaussians(student: Student, rng: Rng) -> Comparisons:
    """The estimate is the mean of one Gaussian on each data point."""
    for n, h in ((60, rng.uniform(0.3, 0.8)), (7, rng.uniform(1.5, 3))):
        data = two_peaks(rng, n)
        x = around(data, rng)
        density = kde.density(x, data, h)
        mistakes = {
            "no-1/N": n * density,
            "no-1/h": h * density,
            "ignores-bandwidth": kde.density(x, data, 1),
            "bandwidth-as-variance": kde.density(x, data, np.sqrt(h)),
            "scaled-bandwidth": kde.density(x, data, h * data.std(ddof=1)),
        }
        yield close(student(x, data, h), density, "the density", at={"x": x}, mistakes=mistakes)


@gaussian_kde.figure
def density_with_residuals(student: Student, rng: Rng) -> Figure:
    """The estimate from 200 points with h = 0.3, and below it its residuals from the truth."""
    means, widths, shares = np.array([-2, 2]), np.array([0.5, 1]), np.array([0.4, 0.6])
    peaks = rng.choice(2, 200, p=shares)
    data, x = rng.normal(means[peaks], widths[peaks]), np.linspace(-5, 6, 150)
    bumps = np.exp(-0.5 * ((x[:, None] - means) / widths) ** 2) / (np.sqrt(2 * np.pi) * widths)
    truth = bumps @ shares
    # The estimate's variance is about f ∫ K² du / (N h).
    noise = np.sqrt(truth / (2 * np.sqrt(np.pi) * len(data) * 0.3))

    def draw(density: Array) -> list[Plot]:
        curves = [line(x, truth, "truth", faint=True), line(x, density, "estimate")]
        residuals = [
            band(x, -noise, noise, "±1σ of sampling noise", faint=True),
            horizontal(0, faint=True),
            line(x, density - truth),
        ]
        return [
            Plot("x", "density", [*curves, dots(data, 0, "data", faint=True)]),
            Plot("x", "estimate − truth", residuals),
        ]

    return beside(draw, lambda: numbers(student(x, data, 0.3), x.shape), kde.density(x, data, 0.3))


compact_kde = exercise.task(
    "compact_kde",
    hints=[
        "Try one data point: the bump should reach one bandwidth to each side, and have area 1.",
        "Only K changes from the Gaussian estimate. `np.where` can set it to 0 where |u| > 1.",
    ],
    mistakes={
        "full-width": "Your bumps are half as wide as they should be: h is the half-width.",
        "no-cut-off": "Your kernel goes negative. It must be zero beyond one bandwidth.",
    },
)


@compact_kde.check(points=1)
def box(student: Student, rng: Rng) -> Comparisons:
    """The box kernel counts the points within one bandwidth."""
    data, h = two_peaks(rng, 50), rng.uniform(1.5, 3)
    x = around(data, rng)
    density = kde.density(x, data, h, kernel="box")
    mistakes = {
        "no-1/N": 50 * density,
        "no-1/h": h * density,
        "full-width": kde.density(x, data, h / 2, kernel="box"),
    }
    yield close(student(x, data, h, "box"), density, "the density", at={"x": x}, mistakes=mistakes)


@compact_kde.check(points=1)
def epanechnikov(student: Student, rng: Rng) -> Comparisons:
    """The Epanechnikov kernel is a parabola that ends at one bandwidth."""
    data, h = two_peaks(rng, 50), rng.uniform(1.5, 3)
    x = around(data, rng)
    observed = student(x, data, h, "epanechnikov")
    uncut = 0.75 / h * np.mean(1 - ((x[:, None] - data) / h) ** 2, axis=1)
    density = kde.density(x, data, h, kernel="epanechnikov")
    yield close(observed, density, "the density", at={"x": x}, mistakes={"no-cut-off": uncut})


kde_nd = exercise.task(
    "kde_nd",
    hints=[
        "Get the bandwidths right first: one for each column, from that column's own spread.",
        "`points[:, None, :] - data` has shape (M, N, d). Multiply over d, then average over N.",
    ],
    mistakes={
        "ddof-0": "Your σ has N in the denominator, which is numpy's default. Use N − 1.",
        "one-dimensional-rule": "You use the rule for d = 1. Its exponent and factor depend on d.",
        "product-of-marginals": (
            "You multiply d one-dimensional estimates, which loses the correlations. "
            "Multiply within each bump, and only then average."
        ),
    },
)


def correlated(rng: Rng, n: int, d: int) -> Array:
    return (rng.normal(size=(n, 1)) + 0.5 * rng.normal(size=(n, d))) * rng.uniform(0.5, 5, d)


@kde_nd.check(points=1)
def rule_of_thumb(student: Student, rng: Rng) -> Comparisons:
    """Each dimension's bandwidth follows the rule of thumb."""
    for n, d in ((40, 3), (25, 2)):
        data = correlated(rng, n, d)
        _, bandwidths = parts(student(data[:5] + 0.1, data), "density", "bandwidths")
        mistakes = {
            "ddof-0": kde.rule_of_thumb(data) * np.sqrt(1 - 1 / n),
            "one-dimensional-rule": [kde.rule_of_thumb(column) for column in data.T],
        }
        yield close(bandwidths, kde.rule_of_thumb(data), "the bandwidth", mistakes=mistakes)


@kde_nd.check(points=2)
def product_kernel(student: Student, rng: Rng) -> Comparisons:
    """Each bump is a product of one Gaussian for each dimension."""
    for d in (2, 3):
        points, data = np.split(correlated(rng, 60, d), [20])
        density, _ = parts(student(points, data), "density", "bandwidths")
        h = kde.rule_of_thumb(data)
        marginals = [kde.density(points[:, j], data[:, j], h[j]) for j in range(d)]
        mistakes = {"product-of-marginals": np.prod(marginals, axis=0)}
        yield close(density, kde.density(points, data, h), "the density", mistakes=mistakes)


loo_bandwidth = exercise.task(
    "loo_bandwidth",
    hints=[
        "Plot your ln L against h. It should rise steeply, peak, and then fall slowly.",
        "In the N × N table of kernels, leaving each point out means dropping the diagonal.",
        "Try 150 bandwidths from `np.geomspace`, and keep the one with the largest ln L.",
    ],
    mistakes={
        "collapses": (
            "Your bandwidth collapses to the smallest value. Does each point still see its own "
            "bump, or are you looking for the lowest ln L?"
        ),
        "grows": "Your bandwidth grows to the largest value. Does each bump have its factor 1/h?",
        "rule-of-thumb": "This is the rule of thumb, which blurs two peaks. Maximise ln L instead.",
    },
    seconds=20,
)


def has_a_clear_optimum(data: Array) -> bool:
    """One maximum, well inside the range, and no point so alone that its density underflows."""
    scales = np.geomspace(0.02, 1, 40)
    curve = np.array([kde.loo_log_likelihood(data, h) for h in scales * data.std()])
    turns = np.count_nonzero(np.diff(np.diff(curve) > 0))
    gaps = np.diff(np.sort(data)) / data.std()
    return bool(turns == 1 and 0.12 < scales[curve.argmax()] < 0.3 and gaps.max() < 0.7)


def likelihood_curve(data: Array, best: float) -> Callable[[Any], float]:
    """ln L at any bandwidth, from a table that is good to 0.002 near `best`, and coarse far off."""
    table = tabulated(
        lambda steps: [kde.loo_log_likelihood(data, h) for h in best * np.exp(np.sinh(steps) / 10)],
        low=-5,
        high=5,
        points=101,
    )
    return lambda h: float(table(np.arcsinh(10 * np.log(h / best)))) if h > 0 else -np.inf


@loo_bandwidth.check(points=3)
def maximises_the_likelihood(student: Student, rng: Rng) -> Comparisons:
    """The bandwidth maximises the leave-one-out likelihood."""
    data = draw_until(has_a_clear_optimum, lambda: two_peaks(rng, 70))
    h, best = numbers(student(data), ()), float(kde.loo_bandwidth(data))
    yield reaches_maximum(
        h,
        best,
        likelihood_curve(data, best),
        "the bandwidth",
        mistakes={
            "collapses": when(0 < h < 0.06 * data.std()),
            "grows": when(h > 0.95 * data.std()),
            "rule-of-thumb": kde.rule_of_thumb(data),
        },
    )


reflected_kde = exercise.task(
    "reflected_kde",
    hints=[
        "Integrate your result over [lo, hi]: the area should be 1.",
        "Add three ordinary estimates, from the data and from each set of images. Then cut.",
    ],
    mistakes={
        "not-reflected": "The bumps are cut off at the ends, so the area is less than 1.",
        "counts-images": "Your area is 1/3. The images must not count towards N.",
        "one-mirror": "You reflect at one end only.",
        "not-cut": "Your density is right inside the range, but must be zero outside it.",
        "open-ends": "Your density is zero at lo or at hi itself. Both ends belong to the range.",
    },
)


@reflected_kde.check(points=2)
def keeps_its_area(student: Student, rng: Rng) -> Comparisons:
    """What spills over either end is mirrored back in, and nothing is left outside."""
    lo, hi, h = rng.uniform(1, 2), rng.uniform(6, 8), rng.uniform(0.25, 0.45)
    data = lo + (hi - lo) * rng.beta(0.6, 0.8, 60)
    grid = np.linspace(lo - 0.7, hi + 0.7, 50) + rng.uniform(-0.05, 0.05)
    x = rng.permutation(np.r_[grid, lo, hi])
    inside, density = (x >= lo) & (x <= hi), kde.reflected_density(x, data, h, lo, hi)
    ends = ((lo, np.inf), (-np.inf, hi))
    mistakes = {
        "not-reflected": inside * kde.density(x, data, h),
        "counts-images": density / 3,
        "one-mirror": any_of(inside * kde.reflected_density(x, data, h, *end) for end in ends),
        "not-cut": 3 * kde.density(x, np.r_[data, 2 * lo - data, 2 * hi - data], h),
        "open-ends": any_of(density * ~np.isin(x, lost) for lost in ([lo], [hi], [lo, hi])),
    }
    yield close(student(x, data, h, lo, hi), density, "the density", at={"x": x}, mistakes=mistakes)


adaptive_kde = exercise.task(
    "adaptive_kde",
    hints=[
        "Print your hᵢ. They should be largest in the tails, and their geometric mean should be h.",
        "The widths belong to the data, not to x: one for each column of `x[:, None] - data`.",
    ],
    mistakes={
        "inverted-widths": "Your bumps are narrow where the data are thin. They should be wide.",
        "no-square-root": "Your widths go as 1/p. They should go as 1/√p.",
        "arithmetic-mean": "You scale the widths by the ordinary mean, not the geometric one.",
    },
)


@adaptive_kde.check(points=2)
def widens_in_the_tails(student: Student, rng: Rng) -> Comparisons:
    """Each bump's width follows from the pilot estimate at its data point."""
    data, h = rng.uniform(-3, 3) + rng.laplace(size=60), rng.uniform(0.3, 0.7)
    x, pilot = around(data, rng), kde.density(data, data, h)
    density = kde.adaptive_density(x, data, h)
    widths = h * np.sqrt(pilot.mean() / pilot)
    bumps = (kde.density(x, [centre], width) for centre, width in zip(data, widths, strict=True))
    mistakes = {
        "inverted-widths": kde.adaptive_density(x, data, h, sensitivity=-0.5),
        "no-square-root": kde.adaptive_density(x, data, h, sensitivity=1),
        "arithmetic-mean": lambda: sum(bumps) / len(data),
    }
    yield close(student(x, data, h), density, "the density", at={"x": x}, mistakes=mistakes)


smoothing_study = exercise.task(
    "smoothing_study",
    hints=[
        "Compute one entry by hand first: one size, one bandwidth, one integral.",
        "Loop over sizes and bandwidths. `np.trapezoid(y, grid)` integrates y over the grid.",
    ],
    mistakes={
        "no-dx": "You add up the squared errors, but an integral also needs the grid's spacing.",
        "ignores-sizes": "Every row uses all the data. Row i should use only the first sizes[i].",
    },
)


@smoothing_study.check(points=3)
def integrates_the_squared_error(student: Student, rng: Rng) -> Comparisons:
    """The table holds the integrated squared error for each size and bandwidth."""
    mean = rng.uniform(-1, 1)
    true_pdf = described(
        f"a Gaussian of mean {mean:.4g} and width 1",
        lambda x: np.exp(-0.5 * (x - mean) ** 2) / np.sqrt(2 * np.pi),
    )
    data, sizes = rng.normal(mean, 1, 120), [8, 30, 100]
    bandwidths = np.array([0.2, 0.4, 0.7, 1.2]) * rng.uniform(0.9, 1.1)
    grid, dx = np.linspace(-11, 11, 161, retstep=True)

    def errors(n: int) -> Array:
        estimates = np.array([kde.density(grid, data[:n], h) for h in bandwidths])
        return np.asarray(dx * np.sum((estimates - true_pdf(grid)) ** 2, axis=1))

    table = np.array([errors(n) for n in sizes])
    yield close(
        student(true_pdf, data, sizes, bandwidths, grid),
        table,
        "the integrated squared error",
        at={"size": np.c_[sizes], "bandwidth": bandwidths},
        mistakes={"no-dx": table / dx, "ignores-sizes": lambda: [errors(120)] * 3},
    )
