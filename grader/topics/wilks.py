"""Checks for Wilks' theorem."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy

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
    draw_until,
    follows,
    happens_at_rate,
    near_optimum,
    numbers,
    tabulated,
    when,
)
from grader.checks.pictures import beside, dots, line
from reference import linear_density, wilks
from reference.toys import p_value as toy_p_value

exercise = Exercise()

# The standard deviation of a χ² with one degree of freedom: the uncertainty of Λ under the null.
SCATTER = math.sqrt(2)

degrees_of_freedom = exercise.task(
    "degrees_of_freedom",
    hints=[
        "Can you get the null from the alternative by setting some coefficients to zero?",
        "Python's sets can tell whether one holds all members of another, in any order.",
    ],
    mistakes={
        "not-nested": (
            "The null has a term that the alternative lacks, so neither holds the other. "
            "The theorem says nothing about such models."
        ),
        "all-parameters": "You count all the alternative's parameters. Count those that it adds.",
        "order-matters": "These models are nested: the order of their terms means nothing.",
    },
)


@degrees_of_freedom.check(points=1)
def counts_added_parameters(student: Student, rng: Rng) -> Comparisons:
    """Nested models have a degree of freedom for each added parameter, and others have none."""
    a, b, c, d, e = rng.permutation(np.arange(1, 9))[:5].tolist()
    for null, alternative in (([a, b], [a, b, c]), ([a], [a, b, c, d]), ([b, a], [c, a, d, b])):
        observed = numbers(student(null, alternative), ())
        mistakes = {
            "all-parameters": len(alternative),
            "order-matters": when(observed == 0 and null[0] != alternative[0]),
        }
        expected = wilks.degrees_of_freedom(null, alternative)
        yield close(observed, expected, "the number", mistakes=mistakes)
    for null, alternative in (([a, b], [a, c, d, e]), ([a, b, c], [a, b]), ([a, b], [b, a])):
        counts = len(alternative) - len(null), len({*alternative} - {*null})
        mistakes = {"not-nested": any_of(counts)}
        yield close(student(null, alternative), 0, "the number", mistakes=mistakes)


wilks_test = exercise.task(
    "wilks_test",
    hints=[
        "Λ is never negative, and a larger Λ must give a smaller p.",
        "The logarithm of a ratio is a difference. `chi2_tail` turns Λ into p.",
    ],
    mistakes={
        "ratio-of-logs": "You divide one ln L by the other. ln(L₀/L̂) is their difference.",
        "no-factor-2": "Your Λ is half of what it should be. Is the factor 2 missing?",
        "lower-tail": "You give the chance of a smaller Λ. p is that of one at least as large.",
        "one-degree": "You always use one degree of freedom. Use `dof`.",
        "tail-rounds-away": "1 − p rounds to 1 for so small a p. Work with the tail itself.",
    },
)


def ratios_of_logs(null: float, alternative: float) -> list[float]:
    return [factor * null / alternative for factor in (1, 2, -2)]


@wilks_test.check(points=2)
def is_a_chi_square_tail(student: Student, rng: Rng) -> Comparisons:
    """Λ is twice the gain in ln L, and p is its χ² tail."""
    for dof, gain in ((1, rng.uniform(1.5, 3)), (3, rng.uniform(2, 5)), (2, rng.uniform(45, 60))):
        null = rng.uniform(-1500, -1200)
        statistic, p = numbers(student(null, null + gain, dof), (2,))
        mistakes = {"ratio-of-logs": any_of(ratios_of_logs(null, null + gain)), "no-factor-2": gain}
        yield close(statistic, wilks.statistic(null, null + gain), "Λ", mistakes=mistakes)
        tail = wilks.p_value(2 * gain, dof)
        slips = {
            "lower-tail": 1 - tail,
            "one-degree": wilks.p_value(2 * gain, 1),
            "tail-rounds-away": when(p == 0 and tail < 1e-16),
        }
        yield close(p, tail, "p", mistakes=slips)


significance = exercise.task(
    "significance",
    hints=[
        "Sketch a Gaussian, and shade an area p in one tail. Then share it between both.",
        "The point with q above it is minus the point with q below it.",
    ],
    mistakes={
        "doubles-p": "You double p for the two-sided Z. Each of the two tails holds half of p.",
        "never-negative": "A p above ½ lies below the Gaussian's mean: its one-sided Z is < 0.",
    },
)


@significance.check(points=2)
def is_a_gaussian_quantile(student: Student, rng: Rng) -> Comparisons:
    """Z leaves p in one tail of a Gaussian, or in both together."""
    for p in (rng.uniform(0.001, 0.1), rng.uniform(0.6, 0.9), 10 ** rng.uniform(-25, -18)):
        one, two = wilks.significance(p), wilks.significance(p, two_sided=True)
        observed = numbers(student(p), (2,), finite=False)
        mistakes = {
            "doubles-p": (one, wilks.significance(min(2 * p, 1))),
            "never-negative": (abs(one), two),
            "tail-rounds-away": when(p < 1e-16 and np.isposinf(observed).any()),
        }
        yield close(observed, (one, two), "Z", names=("one-sided", "two-sided"), mistakes=mistakes)


class Models(NamedTuple):
    lo: float
    hi: float
    null: linear_density.LinearDensity
    alternative: linear_density.LinearDensity

    def simulate(self, n: int, alpha: float, beta: float, gamma: float, rng: Rng) -> Array:
        x = np.linspace(self.lo, self.hi, 1001)
        areas = x + alpha * x**2 / 2 + beta * x**3 / 3 - gamma * x**6 / 6
        return np.asarray(np.interp(rng.uniform(areas[0], areas[-1], n), areas, x))

    def analyse(self, samples: Array) -> tuple[Array, Array]:
        """Λ and γ̂ of each sample. Λ is NaN unless both fits are well clear of the impossible."""
        x = np.linspace(self.lo, self.hi, 50)
        terms = np.array([x, x**2, -(x**5)])
        small, large = (linear_density.fit_many(model, samples) for model in self[2:])
        is_clear = np.ones(len(samples), dtype=bool)
        for values in (small.values, large.values):
            lowest = 1 + np.min(values @ terms[: values.shape[1]], axis=1)
            is_clear &= (lowest > 0.3) & (np.abs(values).max(axis=1) < 2.9)
        return np.where(is_clear, 2 * (large.log_l - small.log_l), np.nan), large.values[:, 2]


def models(lo: float, hi: float) -> Models:
    quintic = linear_density.polynomial((1, 2, 5), lo, hi, signs=(1, 1, -1))
    return Models(lo, hi, linear_density.polynomial((1, 2), lo, hi), quintic)


quintic_statistic = exercise.task(
    "quintic_statistic",
    hints=[
        "Draw both fitted densities over a histogram, and check numerically that each has area 1.",
        "Write one cost −2 ln L of α, β and γ. Minimise it once with γ = 0 and once with γ free.",
    ],
    mistakes={
        "plus-gamma": "Your γ̂ has the wrong sign. The added term is −γx⁵.",
        "swapped-models": "Your Λ has the wrong sign. The larger model has the higher ln L.",
        "null-not-refitted": (
            "You take α and β from the larger model, and set γ to 0. The null needs its own fit."
        ),
        "least-squares": (
            "You evaluate ln L at least-squares fits to a histogram. "
            "The theorem is about the maxima of ln L."
        ),
    },
    seconds=20,
)


def histogram_results(case: Models, data: Array) -> Iterator[tuple[float, float]]:
    """(Λ, γ̂) at least-squares fits, for the usual bins, with and without Poisson weights."""
    for bins in (10, 15, 20, 25, 30, 40, 50, 100):
        counts, edges = np.histogram(data, bins, (case.lo, case.hi))
        terms = ((edges[1:] + edges[:-1]) / 2)[:, None] ** [0, 1, 2, 5] * [1, 1, 1, -1]
        for weights in (np.ones(bins), np.maximum(counts, 1) ** -0.5):
            log_l = []
            for model, k in ((case.null, 3), (case.alternative, 4)):
                found = np.linalg.lstsq(terms[:, :k] * weights[:, None], counts * weights)[0]
                log_l.append(linear_density.log_likelihood(model, data, found[1:] / found[0]))
            yield float(2 * (log_l[1] - log_l[0])), found[3] / found[0]


def compares_two_fits(student: Student, case: Models, data: Array) -> Comparisons:
    null, best = linear_density.fit(case.null, data), linear_density.fit(case.alternative, data)
    statistic, gamma = float(wilks.statistic(null.log_l, best.log_l)), best.values[2]
    unfitted = linear_density.log_likelihood(case.null, data, best.values[:2])
    yield near_optimum(
        student(data, case.lo, case.hi),
        (statistic, gamma),
        (SCATTER, best.errors[2]),
        "the result",
        names=("Λ", "γ̂"),
        mistakes={
            "ratio-of-logs": any_of((x, gamma) for x in ratios_of_logs(null.log_l, best.log_l)),
            "no-factor-2": (statistic / 2, gamma),
            "swapped-models": (-statistic, gamma),
            "plus-gamma": (statistic, -gamma),
            "null-not-refitted": (2 * (best.log_l - unfitted), gamma),
            "least-squares": any_of(histogram_results(case, data)),
        },
    )


def has_a_clear_term(case: Models, data: Array) -> bool:
    (statistic,), _ = case.analyse(data[None])
    return bool(statistic > 6)


@quintic_statistic.check(points=2)
def finds_both_maxima(student: Student, rng: Rng) -> Comparisons:
    """Λ and γ̂ come from the maxima of ln L in both models, for either sign of γ."""
    # The last range is lopsided, and f has an area below 1 on it.
    for lo, n, truth in (
        (-0.8, 1000, (0.6, 0.5, 1.0)),
        (-0.8, 1000, (-0.4, 0.2, -1.0)),
        (-0.25, 2000, (-1.1, 0.1, -0.9)),
    ):
        case = models(lo + rng.uniform(-0.05, 0.05), rng.uniform(0.95, 1))
        draw = partial(case.simulate, n, *truth, rng)
        yield from compares_two_fits(
            student, case, draw_until(partial(has_a_clear_term, case), draw)
        )


@quintic_statistic.check(points=1)
def is_not_least_squares(student: Student, rng: Rng) -> Comparisons:
    """They do so too for events with a bump that both models lack."""
    case = models(rng.uniform(-0.85, -0.75), rng.uniform(0.95, 1))

    def with_a_bump() -> Array:
        bump = rng.uniform(case.lo, case.lo + 0.05, 100)
        return np.asarray(rng.permutation(np.r_[case.simulate(1400, 1.1, 0.0, 0.0, rng), bump]))

    def tells_them_apart(data: Array) -> bool:
        best = linear_density.fit(case.alternative, data)
        gaps = (abs(gamma - best.values[2]) for _, gamma in histogram_results(case, data))
        return has_a_clear_term(case, data) and min(gaps) > 0.4 * best.errors[2]

    yield from compares_two_fits(student, case, draw_until(tells_them_apart, with_a_bump))


counting_test = exercise.task(
    "counting_test",
    hints=[
        "Print a table of k, Λ(k) and the Poisson probability. Mark the rows that count.",
        "Use one function for Λ(k) and Λ(n), so that k = n compares as equal. Treat 0 by itself.",
    ],
    mistakes={
        "pearson": "(n − μ)²/μ is Pearson's χ², which equals Λ only for large counts.",
        "leaves-out-n": "Your sum leaves out the observed count, whose Λ is at least its own.",
        "one-tail": "You add up one side only. Counts on the other side of μ can have a larger Λ.",
    },
)


@counting_test.check(points=3)
def sums_the_extreme_counts(student: Student, rng: Rng) -> Comparisons:
    """The exact p adds up all counts whose Λ is as large: for an excess, a deficit and none."""
    for n, lowest in ((5, 2.3), (16, 20), (0, 1.5)):
        mean = lowest * rng.uniform(1, 1.15)
        observed = numbers(student(n, mean), (3,))
        statistic, exact = wilks.counting_statistic(n, mean), wilks.counting_p_value(n, mean)
        mistakes = {"pearson": (n - mean) ** 2 / mean, "no-factor-2": statistic / 2}
        yield close(observed[0], statistic, "Λ", mistakes=mistakes)
        yield close(observed[1], wilks.p_value(statistic, 1), "the p by Wilks' theorem")
        own, below = math.exp(-mean) * mean**n / math.factorial(n), scipy.special.pdtr(n, mean)
        slips = {"leaves-out-n": exact - own, "one-tail": below if n < mean else 1 - below + own}
        yield close(observed[2], exact, "the exact p", mistakes=slips)


null_statistics = exercise.task(
    "null_statistics",
    hints=[
        "Sketch −2 ln L for one g inside the limits and one outside. Mark γ = 0 and γ̂ on each.",
        "γ̂ is the allowed value nearest to g. Λ is −2 ln L at 0, minus −2 ln L at γ̂.",
    ],
    mistakes={
        "ignores-limits": "Your Λ follows a plain χ². The fit must stay within [low, high].",
        "sigma-as-variance": "You use `sigma` as a variance. It is a standard deviation.",
        "drops-experiments": "An experiment whose g is past a limit still counts. Keep them all.",
        "squared-estimate": (
            "You take Λ = (γ̂/sigma)². That holds only if γ̂ = g. At a limit, −2 ln L(γ̂) is not zero."
        ),
    },
)

# A Λ below this counts as zero, as a minimiser stops only near a bound.
ZERO = 0.01
# Enough draws to see a distribution function that is off by 0.02.
DRAWS = 22_000


def chi2_cdf(x: Array, scale: float = 1) -> Array:
    """The distribution function of scale × χ², with one degree of freedom."""
    return np.asarray(scipy.special.erf(np.sqrt(np.maximum(x, 0) / (2 * scale))))


def draw_statistics(student: Student, sigma: float, below: float, above: float, n: int) -> Array:
    drawn = student(sigma, 0 - below * sigma, above * sigma, n, student.rng)
    return numbers(drawn, (n,), shorter="drops-experiments")


@null_statistics.random_check(points=1, size=DRAWS)
def far_from_the_limits(student: Student, rng: Rng, n: int) -> Comparisons:
    """Without limits, Λ follows a χ²."""
    sigma = rng.uniform(0.1, 0.25)
    mistakes = {
        "no-factor-2": partial(chi2_cdf, scale=0.5),
        "sigma-as-variance": any_of(partial(chi2_cdf, scale=scale) for scale in (sigma, 1 / sigma)),
    }
    statistics = draw_statistics(student, sigma, math.inf, math.inf, n)
    yield follows(statistics, chi2_cdf, "the values of Λ", mistakes=mistakes)


@null_statistics.random_check(points=1, size=DRAWS)
def on_the_bound(student: Student, rng: Rng, n: int) -> Comparisons:
    """With the null on the bound, half of the Λ are zero and the rest follow a χ²."""
    statistics = draw_statistics(student, rng.uniform(0.1, 0.25), 0, math.inf, n)
    count, rate = int(np.sum(statistics >= ZERO)), float(wilks.bounded_p_value(ZERO))
    what = f"the share of Λ above {ZERO}"
    yield happens_at_rate(count, n, rate, what, mistakes={"ignores-limits": 2 * rate})

    def cdf(x: Array, spike: float = 0.5) -> Array:
        share = spike + (1 - spike) * chi2_cdf(np.maximum(x, ZERO))
        return np.asarray(share * np.clip(x / ZERO, 0, 1))

    # Kolmogorov's test needs a continuous distribution, so the spike is spread from 0 to ZERO.
    spread = np.where(np.abs(statistics) < ZERO, rng.uniform(0, ZERO, n), statistics)
    mistakes = {"ignores-limits": partial(cdf, spike=0)}
    yield follows(spread, cdf, "the values of Λ", mistakes=mistakes)


@null_statistics.random_check(points=1, size=DRAWS)
def barely_constrained(student: Student, rng: Rng, n: int) -> Comparisons:
    """With a range narrower than sigma, Λ is only what the fit can gain within it."""
    below, above = rng.uniform(0.25, 0.3), rng.uniform(0.4, 0.5)
    statistics = draw_statistics(student, rng.uniform(3, 5), below, above, n)
    # The tail is steep at Λ = 0 but smooth in √Λ, where this table is good to 1e-5.
    tail = tabulated(lambda root: wilks.bounded_p_value(root**2, below, above), 0, 3)

    def cdf(x: Array) -> Array:
        return np.asarray(1 - tail(np.sqrt(np.maximum(x, 0))))

    mistakes = {
        "ignores-limits": chi2_cdf,
        "squared-estimate": when(np.isclose(statistics.max(), above**2)),
    }
    yield follows(statistics, cdf, "the values of Λ", mistakes=mistakes)


@null_statistics.figure
def tails_against_chi_square(student: Student, rng: Rng) -> Figure:
    """Λ follows χ² only without limits: yours from 2,000 experiments, the reference's exactly."""
    cases = {"no limits": (math.inf, math.inf), "γ ≥ 0": (0, math.inf), "|γ| ≤ 0.3σ": (0.3, 0.3)}
    levels = np.linspace(0.1, 2.5, 80) ** 2

    def yours(below: float, above: float) -> Array:
        statistics = draw_statistics(student, 0.2, below, above, 2000)
        return np.asarray(np.mean(statistics >= levels[:, None], axis=1))

    def draw(tails: list[Array]) -> Plot:
        marks = [dots(levels[::4], 1 - chi2_cdf(levels[::4]), "χ²", faint=True)]
        for name, tail in zip(cases, tails, strict=True):
            marks.append(line(levels, np.where(tail > 0, tail, np.nan), name))
        return Plot("Λ", "chance of this Λ or more", marks, log_y=True, y_range=(0.003, 1))

    return beside(
        draw,
        lambda: [yours(*limits) for limits in cases.values()],
        [wilks.bounded_p_value(levels, *limits) for limits in cases.values()],
    )


quintic_search = exercise.task(
    "quintic_search",
    hints=[
        "Print Λ and γ̂ for every pseudo-experiment. About half should end with Λ = 0.",
        "Write one helper for the bounded Λ, and use it on the data and on every row.",
    ],
    mistakes={
        "chi2-at-a-bound": "You use the plain χ². On a bound, only half of all Λ are above zero.",
        "two-sided": "Your Z is two-sided. Only a positive γ counts here, so use the one-sided Z.",
        "unbounded-experiments": "You count pseudo-experiments with γ̂ < 0. Their Λ is 0.",
        "no-plus-one": "You return k/N. The data count as one more experiment.",
    },
    seconds=40,
)


def search(rng: Rng, least: float, most: float, rows: int) -> tuple[Models, Array, Array]:
    """Data with γ̂ > 0 and Λ in this range, and experiments that no sound fit can rank wrongly."""
    case = models(rng.uniform(-1, -0.95), rng.uniform(0.95, 1))

    def with_a_hint() -> Array:
        samples = case.simulate(20 * 400, 0.2, 0.4, 0.55, rng).reshape(20, 400)
        statistics, gammas = case.analyse(samples)
        nulls = linear_density.fit_many(case.null, samples).values
        is_mild = np.abs(nulls - [0, 0.4]).max(axis=1) < 0.4
        is_hint = (least < statistics) & (statistics < most) & (gammas > 0)
        return np.asarray(samples[is_hint & is_mild])

    data = draw_until(len, with_a_hint)[0]
    (observed,), _ = case.analyse(data[None])
    alpha, beta = linear_density.fit(case.null, data).values

    def clear_of_a_tie() -> tuple[Array, Array]:
        pool = case.simulate(60 * 400, alpha, beta, 0.0, rng).reshape(60, 400)
        statistics, gammas = case.analyse(pool)
        is_clear = np.abs(statistics - observed) > 0.6 * SCATTER
        return pool[is_clear], np.copysign(statistics, gammas)[is_clear]

    # Among the rows kept, one reaches the data's Λ with γ̂ > 0, and one with γ̂ < 0.
    pool, signed = draw_until(
        lambda drawn: (drawn[1] > observed).any() and (drawn[1] < -observed).any(), clear_of_a_tie
    )
    ranks = np.linspace(0, len(pool) - 1, rows).astype(int)
    return case, data, pool[rng.permutation(np.argsort(signed)[ranks])]


def searches(student: Student, case: Models, data: Array, experiments: Array) -> Comparisons:
    observed = numbers(student(data, experiments, case.lo, case.hi), (4,))
    fitted = partial(wilks.fitted_statistics, case.null, case.alternative)
    (statistic,) = fitted(data[None], non_negative=True)
    yield near_optimum(observed[0], statistic, SCATTER, "Λ")

    # Λ's uncertainty, carried over to Z = √Λ and to p.
    p, z = wilks.bounded_p_value(statistic), math.sqrt(statistic)
    sigma_z = SCATTER / (2 * z)
    sigma_p = sigma_z * math.exp(-statistic / 2) / math.sqrt(2 * math.pi)
    yield near_optimum(observed[1], p, sigma_p, "p", mistakes={"chi2-at-a-bound": 2 * p})
    two_sided = wilks.significance(p, two_sided=True)
    yield near_optimum(observed[2], z, sigma_z, "Z", mistakes={"two-sided": two_sided})

    statistics = fitted(experiments, non_negative=True)
    mistakes = {
        "unbounded-experiments": toy_p_value(statistic, fitted(experiments)),
        "no-plus-one": np.mean(statistics >= statistic),
    }
    expected = toy_p_value(statistic, statistics)
    yield close(observed[3], expected, "the simulated p", mistakes=mistakes)


@quintic_search.check(points=3)
def respects_the_bound(student: Student, rng: Rng) -> Comparisons:
    """The formula and the pseudo-experiments both take the bound γ ≥ 0 into account."""
    yield from searches(student, *search(rng, 1, 3, int(rng.integers(9, 13))))
    # So weak a hint is reached by the rows with γ̂ < 0 unless their Λ really is 0.
    yield from searches(student, *search(rng, 0.85, 0.98, 3))
