"""Checks for goodness of fit."""

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy
from numpy.typing import NDArray

from grader.checks import (
    Array,
    Comparisons,
    Exercise,
    Figure,
    Plot,
    Rng,
    Student,
    alike,
    any_of,
    close,
    described,
    draw_until,
    numbers,
    parts,
)
from grader.checks.pictures import bars, beside, dots, line, vertical
from reference import goodness_of_fit as gof

Counts = NDArray[np.int64]

LIBRARY_TESTS = ("chisquare", "power_divergence", "kstest", "ks_1samp", "goodness_of_fit")
exercise = Exercise(forbid=[f"scipy.stats.{name}" for name in LIBRARY_TESTS])


def uneven_edges(rng: Rng, n_bins: int) -> Array:
    return np.asarray(rng.uniform(1, 2) + rng.uniform(0.3, 0.8, n_bins + 1).cumsum())


def events(rng: Rng, counts: Counts, edges: Array) -> Array:
    """Unsorted events with these counts, clear of the edges."""
    bins = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    return np.asarray(edges[bins] + rng.uniform(0.01, 0.99, len(bins)) * np.diff(edges)[bins])


def thin_histogram(rng: Rng) -> tuple[Counts, Array]:
    """(counts, expected) of a falling spectrum, with empty bins and totals that differ."""
    expected = np.geomspace(rng.uniform(20, 40), rng.uniform(0.5, 0.9), 12)
    counts = draw_until(
        lambda n: not n.all() and n[-1] > 0 and abs(n.sum() - expected.sum()) > 3,
        lambda: rng.poisson(expected),
    )
    return counts, expected


expected_counts = exercise.task(
    "expected_counts",
    hints=[
        "Add up your result. However wide the bins are, the sum should be `total`.",
        "For each bin, lay a fine grid from its left edge to its right, and integrate over that.",
    ],
    mistakes={
        "left-edge": "You take the density at each bin's left edge. Integrate it over the bin.",
        "bin-centre": "You take the density at each bin's centre. It curves, so integrate it.",
        "one-trapezoid": "You use only the density at the edges. Take many steps inside each bin.",
        "no-total": "You return probabilities. Multiply them by the total number of events.",
    },
)


@expected_counts.check(points=2)
def integrates_over_each_bin(student: Student, rng: Rng) -> Comparisons:
    """Each bin expects the total times the density's integral over it."""
    edges, total, tau = uneven_edges(rng, 7), int(rng.integers(200, 900)), rng.uniform(1, 2)
    area = tau * (np.exp(-edges[0] / tau) - np.exp(-edges[-1] / tau))
    pdf = described(
        f"an exponential of lifetime {tau:.4g}", lambda x: np.exp(-np.asarray(x) / tau) / area
    )
    expected, scale = gof.expected_counts(pdf, edges, total), total * np.diff(edges)
    left, right = edges[:-1], edges[1:]
    mistakes = {
        "left-edge": scale * pdf(left),
        "bin-centre": scale * pdf((left + right) / 2),
        "one-trapezoid": scale * (pdf(left) + pdf(right)) / 2,
        "no-total": expected / total,
    }
    at = {"left edge": left}
    yield close(
        student(pdf, edges, total), expected, "the expected count", at=at, mistakes=mistakes
    )


pearson_chi2 = exercise.task(
    "pearson_chi2",
    hints=[
        "In the example the counts are 4, 0 and 1, and the terms are 2, 1.5 and 0.5.",
        "`np.histogram(data, edges)` returns two things, and the first is the counts.",
    ],
    mistakes={
        "normalised-histogram": "You use a normalised histogram. χ² needs numbers of events.",
        "drops-empty-bins": "You leave out the empty bins. They add to the statistic too.",
        "divides-by-counts": "You divide by the observed counts. The variance is the expected one.",
        "even-bins": "You count in equally wide bins. Use the edges that you are given.",
    },
)


def wrong_chi2(data: Array, edges: Array, expected: Array) -> dict[str, object]:
    counts, n, widths = np.histogram(data, edges)[0], len(data), np.diff(edges)
    scales = [(n * w, m) for w in (1, widths) for m in (1, n * w, expected.sum() * w)]
    normalised = (np.sum((counts / a - expected / b) ** 2 / (expected / b)) for a, b in scales)
    squares, filled = (counts - expected) ** 2, counts > 0
    neyman = np.sum(squares[filled] / counts[filled])
    even = [np.histogram(data, len(counts), ends)[0] for ends in ((edges[0], edges[-1]), None)]
    return {
        "normalised-histogram": any_of(normalised),
        "drops-empty-bins": gof.pearson(counts[filled], expected[filled]),
        "divides-by-counts": any_of([neyman, neyman + squares[~filled].sum(), np.inf]),
        "even-bins": any_of(gof.pearson(even, expected)),
    }


@pearson_chi2.check(points=2)
def sums_over_every_bin(student: Student, rng: Rng) -> Comparisons:
    """χ² compares counts with expected counts in every bin, the empty ones too."""
    for _ in range(2):
        (counts, expected), edges = thin_histogram(rng), uneven_edges(rng, 12)
        data = events(rng, counts, edges)
        chi2, mistakes = gof.pearson(counts, expected), wrong_chi2(data, edges, expected)
        yield close(student(data, edges, expected), chi2, "χ²", mistakes=mistakes)


poisson_deviance = exercise.task(
    "poisson_deviance",
    hints=[
        "Try one empty bin that expects 1.5 events. Its deviance is 3.",
        "Add up ν − n over all bins, and n ln(n/ν) over those with n > 0.",
    ],
    mistakes={
        "no-linear-terms": "You leave out ν − n. Those terms cancel only if the totals agree.",
        "no-factor-2": "Your result is half the deviance. The 2 makes it follow χ².",
    },
)


@poisson_deviance.check(points=2)
def keeps_the_empty_bins(student: Student, rng: Rng) -> Comparisons:
    """The deviance follows its formula, with empty bins and with totals that differ."""
    counts, expected = thin_histogram(rng)
    deviance = gof.deviance(counts, expected)
    mistakes = {
        "drops-empty-bins": gof.deviance(counts[counts > 0], expected[counts > 0]),
        "no-linear-terms": deviance - 2 * np.sum(expected - counts),
        "no-factor-2": deviance / 2,
    }
    yield close(student(counts, expected), deviance, "the deviance", mistakes=mistakes)


chi2_p_value = exercise.task(
    "chi2_p_value",
    hints=[
        "With a fixed total and two bins, one count settles the other: one degree of freedom.",
        "Start from the number of bins and subtract. A larger statistic must give a smaller p.",
    ],
    mistakes={
        "total-is-free": "A fixed total costs one degree of freedom, and you do not subtract it.",
        "total-is-fixed": "You subtract a degree of freedom for a total that was predicted.",
        "ignores-fit": "Each fitted parameter costs one degree of freedom.",
        "wrong-tail": "You take the chance of a smaller statistic. p is that of a larger one.",
    },
)


@chi2_p_value.check(points=2)
def counts_the_degrees(student: Student, rng: Rng) -> Comparisons:
    """Fitted parameters and a fixed total cost degrees of freedom, and p is the upper tail."""
    bins, fitted = rng.integers(8, 40, 4), rng.integers(2, 5, 4) * [1, 1, 0, 0]
    fixed = np.array([True, False, True, False])
    degrees = bins - fitted - fixed
    statistics = degrees * rng.uniform(1.1, 1.9, 4)
    columns = (column.tolist() for column in (statistics, bins, fitted, fixed))
    observed = numbers(student.many(zip(*columns, strict=True)), (4, 2))
    mistakes = {
        "total-is-free": bins - fitted,
        "total-is-fixed": bins - fitted - 1,
        "ignores-fit": bins - fixed,
    }
    yield close(observed[:, 0], degrees, "the number of degrees of freedom", mistakes=mistakes)
    p = scipy.special.chdtrc(degrees, statistics)
    yield close(observed[:, 1], p, "the p-value", mistakes={"wrong-tail": 1 - p})


ks_test = exercise.task(
    "ks_test",
    hints=[
        "Draw the example's staircase and the line F(x) = x. The largest gap is at a step's foot.",
        "Sort the data, and compare F at each point with both i/N and (i − 1)/N.",
    ],
    mistakes={
        "one-side-of-step": "You measure to one end of each step. Try both its foot and its top.",
        "not-sorted": "You take the data in the order given. The staircase needs them sorted.",
        "no-N": "Your p ignores N. The same D is less likely in a larger sample.",
        "first-term": "You keep only the first term of the sum. That is enough only for a small p.",
    },
)


def exponential_cdf(t: Array, lifetime: float | Array) -> Array:
    return np.asarray(-np.expm1(-np.asarray(t) / lifetime))


def gaps(shares: Array) -> Array:
    """The largest distance from the steps' tops, and from their feet, along the last axis."""
    n = shares.shape[-1]
    return np.array([np.abs((np.arange(n) + end) / n - shares).max(axis=-1) for end in (1, 0)])


def finds_the_gap(student: Student, rng: Rng, end: int) -> Comparisons:
    n, tau = int(rng.integers(40, 80)), rng.uniform(1, 3)

    def is_telling(data: Array) -> bool:
        both = gaps(np.sort(exponential_cdf(data, tau)))
        return bool(both[end] > both[1 - end] + 0.1 / n and 0.6 < np.sqrt(n) * both[end] < 1.1)

    data = draw_until(is_telling, lambda: rng.exponential(tau, n))
    cdf = described(f"1 − exp(−t/{tau:.4g})", lambda t: 1 - np.exp(-np.asarray(t) / tau))
    observed, shares = numbers(student(data, cdf), (2,)), cdf(data)
    distance, steps = float(gof.ks_distance(shares)), np.arange(n) / n
    one_sided = np.max(steps + 1 / n - np.sort(shares)), np.max(np.sort(shares) - steps)
    mistakes = {
        "one-side-of-step": any_of([*gaps(np.sort(shares)), *one_sided]),
        "not-sorted": max(gaps(shares)),
    }
    yield close(observed[0], distance, "the distance D", mistakes=mistakes)
    yield close(
        observed[1],
        scipy.special.kolmogorov(np.sqrt(n) * distance),
        "the p-value",
        mistakes={
            "no-N": scipy.special.kolmogorov(distance),
            "first-term": 2 * np.exp(-2 * n * distance**2),
        },
    )


@ks_test.check(points=3)
def measures_both_ways(student: Student, rng: Rng) -> Comparisons:
    """D is the largest gap, whether at a step's top or at its foot, and p follows from it."""
    for end in (0, 1):
        yield from finds_the_gap(student, rng, end)


exponential_test = exercise.task(
    "exponential_test",
    hints=[
        "Feed it times that really are exponential. Over many tries, p should be uniform.",
        "Write one function that fits τ and returns D. Call it on the data, and on every toy.",
    ],
    mistakes={
        "no-refit": "You compare each toy with the data's τ. Fit every toy, as you did the data.",
        "resamples-data": "Your toys are drawn from the data. They must come from the model.",
        "k-over-n": "You return k / n_toys, which can be 0. Count the data as one more toy.",
        "formula-p": "You return the p of `ks_test`, which does not hold after a fit. Count toys.",
    },
)


def fitted_shares(times: Array) -> Array:
    return np.sort(exponential_cdf(times, times.mean(axis=-1, keepdims=True)))


def fitted_distance(times: Array) -> Array:
    return gof.ks_distance(fitted_shares(times))


def poor_fit(rng: Rng, size: int) -> Array:
    """Times that fit an exponential poorly, but not so poorly that no toy fits worse."""
    tau = rng.uniform(1, 3)
    return draw_until(
        lambda times: 1.1 < np.sqrt(size) * gaps(fitted_shares(times)).max() < 1.35,
        lambda: rng.gamma(1.7, tau, size),
    )


def share_reaching(distance: float, toys: Array) -> float:
    """Among the toys and the data together."""
    return float(np.mean(np.append(toys, distance) >= distance))


@exponential_test.random_check(points=3, size=600)
def refits_every_toy(student: Student, rng: Rng, n: int) -> Comparisons:
    """The toys come from the model and are fitted one by one, and p counts them."""
    size = int(rng.integers(25, 35))
    data = poor_fit(rng, size)
    p, returned = parts(student(data, n, student.rng), "p", "distances")
    distances, distance = numbers(returned, (n,)), float(fitted_distance(data))
    toys = rng.exponential(size=(n, size))
    wrong_toys: dict[str, Callable[[], Array]] = {
        "no-refit": lambda: gaps(exponential_cdf(np.sort(toys), 1)).max(axis=0),
        "resamples-data": lambda: gaps(fitted_shares(rng.choice(data, (n, size)))).max(axis=0),
    }
    yield from alike(distances, fitted_distance(toys), "the toys' distances", mistakes=wrong_toys)
    mistakes = {
        "k-over-n": np.mean(distances >= distance),
        "wrong-tail": share_reaching(-distance, -distances),
        "formula-p": scipy.special.kolmogorov(np.sqrt(size) * distance),
    }
    # A toy within rounding of the data may count either way.
    fair = [share_reaching(distance * (1 + shift), distances) for shift in (0, -1e-6, 1e-6)]
    nearest = min(fair, key=lambda value: abs(value - numbers(p, ())))
    yield close(p, nearest, "the p-value from your own toys", mistakes=mistakes)


@exponential_test.figure
def toys_against_the_formula(student: Student, rng: Rng) -> Figure:
    """The D of 400 toys of 30 times: fitting τ makes them smaller than the formula assumes."""
    n, size = 400, 30
    data, edges = poor_fit(rng, size), np.linspace(0.03, 0.33, 26)
    distance, toys = float(fitted_distance(data)), fitted_distance(rng.exponential(size=(n, size)))
    by_formula = -n * np.diff(scipy.special.kolmogorov(np.sqrt(size) * edges))

    def yours() -> tuple[float, Array]:
        p, distances = parts(student(data, n, student.rng), "p", "distances")
        return float(numbers(p, ())), numbers(distances, (n,))

    def draw(result: tuple[float, Array]) -> Plot:
        p, distances = result
        marks = [
            bars(edges, np.histogram(distances, edges)[0], "toys"),
            line((edges[1:] + edges[:-1]) / 2, by_formula, "formula, with no fit", faint=True),
            vertical(distance, f"data: p = {p:.3f}"),
        ]
        return Plot("KS distance D", "toys per bin", marks)

    return beside(draw, yours, (share_reaching(distance, toys), toys))


bump_hunt = exercise.task(
    "bump_hunt",
    hints=[
        "Try one bin that expects 5 events and holds 12. Its local p is 0.00545.",
        "Find every bin's local p, then the smallest. `scipy.stats.poisson.sf(k, ν)` is P(n > k).",
    ],
    mistakes={
        "largest-difference": "You pick the largest n − ν. Pick the smallest local p instead.",
        "excludes-observed": "Your local p is that of more than n events. Include n itself.",
        "exactly-n": "Your local p is that of exactly n events. Add every larger count.",
        "gaussian-tail": "You take the local p from a Gaussian. A Poisson's upper tail is heavier.",
        "no-look-elsewhere": "Your global p is the local one. An excess could turn up in any bin.",
        "times-B": "B × local_p is only the first order of the global p, and can even exceed 1.",
    },
)


def spectrum(rng: Rng, n_bins: int) -> tuple[Counts, Array, int]:
    """(counts, expected, index), with an excess in the tail that is not the largest n − ν."""
    expected = np.geomspace(rng.uniform(50, 70), rng.uniform(5, 7), n_bins)
    index = int(rng.integers(n_bins - 15, n_bins))
    counts = rng.poisson(expected)
    counts[index] = round(expected[index] + rng.uniform(4, 5) * np.sqrt(expected[index]))
    return counts, expected, index


def has_one_clear_excess(case: tuple[Counts, Array, int]) -> bool:
    counts, expected, index = case
    local = gof.local_p_values(counts, expected)
    is_alone = np.count_nonzero(local < 5 * local[index]) == 1
    return bool(is_alone and local[index] > 1e-5 and np.argmax(counts - expected) != index)


def hunted(student: Student, rng: Rng, n_bins: int) -> tuple[Array, Counts, Array]:
    """The student's four results for a spectrum, and its counts and expected counts."""
    counts, expected, _ = draw_until(has_one_clear_excess, partial(spectrum, rng, n_bins))
    edges = rng.uniform(90, 110) + np.arange(n_bins + 1, dtype=np.float64)
    return numbers(student(events(rng, counts, edges), edges, expected), (4,)), counts, expected


@bump_hunt.check(points=1)
def tests_the_whole_spectrum(student: Student, rng: Rng) -> Comparisons:
    """overall_p is that of Pearson's χ², with nothing taken from the data."""
    observed, counts, expected = hunted(student, rng, 100)
    test = gof.chi_square_test(counts, expected)
    mistakes = {"total-is-fixed": gof.chi_square_test(counts, expected, fitted=1).p}
    yield close(observed[0], test.p, "overall_p", mistakes=mistakes)


@bump_hunt.check(points=3)
def finds_the_excess(student: Student, rng: Rng) -> Comparisons:
    """The most surprising bin is found, with its local and its global p-value."""
    for n_bins in (100, 80):
        observed, counts, expected = hunted(student, rng, n_bins)
        local = gof.local_p_values(counts, expected)
        index, p = local.argmin(), local.min()
        mistakes = {"largest-difference": float(np.argmax(counts - expected))}
        yield close(observed[1], index, "the index", mistakes=mistakes)
        beyond = gof.local_p_values(counts + 1, expected)[index]
        z = (counts[index] - expected[index]) / np.sqrt(expected[index])
        mistakes = {
            "excludes-observed": beyond,
            "exactly-n": p - beyond,
            "gaussian-tail": scipy.special.ndtr(-z),
        }
        yield close(observed[2], p, "local_p", mistakes=mistakes)
        mistakes = {"no-look-elsewhere": p, "times-B": n_bins * p}
        yield close(observed[3], gof.sidak(p, n_bins), "global_p", mistakes=mistakes)


@bump_hunt.figure
def excess_in_the_spectrum(student: Student, rng: Rng) -> Figure:
    """The most surprising of 100 bins, and what is left of the surprise after looking elsewhere."""
    counts, expected, _ = draw_until(has_one_clear_excess, partial(spectrum, rng, 100))
    edges = np.linspace(100, 200, 101)
    data, centres = events(rng, counts, edges), edges[:-1] + 0.5
    local = gof.local_p_values(counts, expected)
    overall_p = gof.chi_square_test(counts, expected).p

    def draw(result: Array) -> Plot:
        overall_p, index, local_p, global_p = result
        marks = [
            dots(centres, counts, "data", faint=True),
            line(centres, expected, f"background: overall p = {overall_p:.2g}"),
            vertical(centres[int(index)], f"local p = {local_p:.2g}, global p = {global_p:.2g}"),
        ]
        return Plot("mass (GeV)", "events per GeV", marks)

    return beside(
        draw,
        lambda: numbers(student(data, edges, expected), (4,)),
        np.array([overall_p, local.argmin(), local.min(), gof.sidak(local.min(), 100)]),
    )
