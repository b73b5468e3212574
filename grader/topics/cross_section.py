"""Checks for a cross-section from counts and from marks."""

import math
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
    numbers,
    parts,
    when,
)
from grader.checks.pictures import beside, line, vertical
from reference import bayes, cross_section, finite_templates, kde

exercise = Exercise(forbid=["scipy.stats.gaussian_kde", "sklearn.neighbors.KernelDensity"])

SUMMARY = ("mean", "sd")


def grid(rng: Rng) -> Array:
    return np.linspace(0, rng.uniform(7, 9), 25)


def density(sigmas: Array, log_l: Array) -> Array:
    return bayes.grid_posterior(sigmas, log_l).density


def summary(sigmas: Array, log_l: Array) -> tuple[float, float]:
    posterior = bayes.grid_posterior(sigmas, log_l)
    return posterior.mean, posterior.std


binned_log_likelihood = exercise.task(
    "binned_log_likelihood",
    hints=[
        "Try one bin: exp of your result should be a Poisson probability that you can look up.",
        "`sigmas[:, None] * a + b` holds every μ, with a row for each σ. Sum along each row.",
    ],
    mistakes={
        "no-factorial": "You leave out ln D!. It does not change the posterior, but keep it here.",
        "drops-empty-bins": "You skip the empty bins. They are evidence against a large σ.",
        "pools-the-bins": "You use the total count only, which loses what the marks say.",
    },
)


@binned_log_likelihood.check(points=2)
def sums_poisson_terms(student: Student, rng: Rng) -> Comparisons:
    """ln L is the sum of the Poisson log probabilities of all bins, empty ones too."""
    sigmas, a, b = grid(rng), rng.uniform(0.2, 2, 8), rng.uniform(0.5, 4, 8)
    counts = rng.permutation([0, 0, *(2 + rng.poisson(4, 6))])
    log_l = cross_section.binned_log_likelihood
    expected, filled = log_l(sigmas, counts, a, b), counts > 0
    mistakes = {
        "no-factorial": expected + sum(map(math.lgamma, counts + 1)),
        "drops-empty-bins": lambda: log_l(sigmas, counts[filled], a[filled], b[filled]),
        "pools-the-bins": lambda: log_l(sigmas, counts.sum(), a.sum(), b.sum()),
    }
    yield close(
        student(sigmas, counts, a, b), expected, "ln L", at={"σ": sigmas}, mistakes=mistakes
    )


flat_posterior = exercise.task(
    "flat_posterior",
    hints=[
        "`np.trapezoid(density, sigmas)` should be 1, whatever constant you add to `log_l`.",
        "Subtract the largest ln L before you exponentiate. All three integrals are trapezoidal.",
    ],
    mistakes={
        "sums-to-one": "Your values add up to 1. A density has area 1, so the grid's step counts.",
        "rectangles": "You integrate by a plain sum. The trapezoidal rule halves the two ends.",
        "variance": "You return the variance. The sd is its square root.",
        "mode": "You return the most probable σ. For a skewed posterior, that is not the mean.",
        "underflow": "L underflows to 0, and you divide 0 by 0. Stay in logs until it is near 1.",
    },
)


def normalises(student: Student, sigmas: Array, log_l: Array) -> Comparisons:
    returned, *moments = parts(student(sigmas, log_l), "density", "mean", "sd")
    heights, expected = numbers(returned, sigmas.shape, finite=False), density(sigmas, log_l)
    mistakes = {
        "sums-to-one": expected / expected.sum(),
        "rectangles": expected / expected.sum() / sigmas[1],
        "underflow": when(log_l.max() < -745 and np.isnan(heights).all()),
    }
    yield close(heights, expected, "the density", at={"σ": sigmas}, mistakes=mistakes)
    mean, sd = summary(sigmas, log_l)
    mode, weights = sigmas[log_l.argmax()], expected / expected.sum()
    around_mode = np.sqrt(sd**2 + (mean - mode) ** 2)
    mistakes = {
        "variance": (mean, sd**2),
        "mode": any_of([(mode, sd), (mode, around_mode)]),
        "rectangles": (weights @ sigmas, np.sqrt(np.cov(sigmas, aweights=weights, ddof=0))),
    }
    yield close(moments, (mean, sd), "the summary", names=SUMMARY, mistakes=mistakes)


@flat_posterior.check(points=1)
def near_zero(student: Student, rng: Rng) -> Comparisons:
    """The density has area 1, and the right mean and sd, for a signal too weak to be sure of."""
    sigmas, a, b = grid(rng), rng.uniform(2.5, 3), rng.uniform(3, 4)
    for points in (sigmas, sigmas**2 / sigmas[-1]):  # in even and in uneven steps
        yield from normalises(student, points, cross_section.binned_log_likelihood(points, 5, a, b))


@flat_posterior.check(points=1)
def far_below_underflow(student: Student, rng: Rng) -> Comparisons:
    """They are also right if ln L is minus several thousand, and −inf at σ = 0."""
    sigmas = grid(rng)
    log_l = cross_section.binned_log_likelihood(sigmas, 6, rng.uniform(3, 4), 0)
    yield from normalises(student, sigmas, log_l - rng.uniform(2000, 9000))


averaged_poisson = exercise.task(
    "averaged_poisson",
    hints=[
        "Summed over k, your probabilities should give 1, and their mean should be p (A + 1).",
        "In step 4, collect tᴬ⁺ᵏ exp(−(1 + p) t): that is the integral with n = A + k, c = 1 + p.",
        "ln C(A + k, k) is three calls of `math.lgamma`. Treat k = 0 apart: 0 × ln 0 is NaN.",
    ],
    mistakes={
        "no-prior-count": "Your prior is Gamma(A). A flat prior and A events give Gamma(A + 1).",
        "plain-poisson": "This is a Poisson at one value of t. Average over t instead.",
        "short-exponent": "Your result is 1 + p times too large. Check the power of 1 + p.",
        "zero-strength": "At p = 0 and k = 0 you get NaN, from 0 × ln 0. There, p^k is 1.",
        "overflow": "For large counts your factors overflow. Add logs, and exponentiate last.",
    },
)


def averaged(k: int, simulated: int, strength: Array) -> Array:
    return finite_templates.source_probabilities(k, simulated, strength)[:, k]


@averaged_poisson.check(points=1)
def is_a_negative_binomial(student: Student, rng: Rng) -> Comparisons:
    """The probability is a Poisson averaged over Gamma(A + 1)."""
    k, simulated, p = int(rng.integers(2, 7)), int(rng.integers(2, 9)), rng.uniform(0.1, 2, 6)
    expected, means = averaged(k, simulated, p), (p * simulated, p * (simulated + 1))
    mistakes = {
        "no-prior-count": averaged(k, simulated - 1, p),
        "plain-poisson": any_of(mu**k * np.exp(-mu) / math.factorial(k) for mu in means),
        "short-exponent": expected * (1 + p),
    }
    yield close(student(k, simulated, p), expected, "P", at={"p": p}, mistakes=mistakes)


@averaged_poisson.check(points=1)
def at_the_extremes(student: Student, rng: Rng) -> Comparisons:
    """It is also right for k = 0, A = 0 and p = 0, and for large counts."""
    p = np.r_[0, rng.uniform(0.04, 0.06, 5)]
    for k, simulated in ((0, 4), (2, 0), (int(rng.integers(190, 210)), 4000)):
        observed = numbers(student(k, simulated, p), p.shape, finite=False)
        expected = averaged(k, simulated, p)
        only_at_zero = k == 0 and np.isnan(observed[0]) and np.allclose(observed[1:], expected[1:])
        overflows = k > 100 and not np.isfinite(observed).all()
        mistakes = {"zero-strength": when(only_at_zero), "overflow": when(overflows)}
        yield close(observed, expected, "P", at={"p": p}, mistakes=mistakes)


template_posterior = exercise.task(
    "template_posterior",
    hints=[
        "Multiply A and B by 1,000 and divide α and β by 1,000. You should get nearly the "
        "posterior of `binned_log_likelihood` with a = αA and b = βB.",
        "In step 5, the D! of the Poisson cancels that of C(D, k), and leaves k! (D − k)!.",
        "For each bin, sum D + 1 products of two `averaged_poisson`, and add the log to ln L.",
    ],
    mistakes={
        "exact-templates": "You treat the templates as exact, so your posterior is too narrow.",
        "misses-a-term": "Your sum stops at k = D − 1. All D events could be signal.",
        "largest-term": "You keep only the most probable k. Add up all of them.",
        "no-alpha": "Your signal strength is σ. It should be ασ.",
    },
)


@template_posterior.check(points=2)
def integrates_the_templates_out(student: Student, rng: Rng) -> Comparisons:
    """The posterior sums over how many of each bin's events are signal."""
    sigmas, alpha, beta = grid(rng), rng.uniform(0.08, 0.12), rng.uniform(0.15, 0.25)
    counts = 1 + rng.poisson([5, 4, 4, 6])
    signal, background = 1 + rng.poisson([[2, 5, 10, 20], [25, 12, 5, 2]])
    model, source = (signal, background, alpha, beta), finite_templates.source_probabilities

    def combining(terms: Callable[[Array], Array]) -> Array:
        bins = zip(counts, signal, background, strict=True)
        tables = (source(d, a, alpha * sigmas) * source(d, b, beta)[::-1] for d, a, b in bins)
        return density(sigmas, np.log([terms(table) for table in tables]).sum(axis=0))

    def exact(extra: int) -> Array:
        a, b = alpha * (signal + extra), beta * (background + extra)
        return density(sigmas, cross_section.binned_log_likelihood(sigmas, counts, a, b))

    def posterior(*model: Any) -> Array:
        return density(sigmas, cross_section.template_log_likelihood(sigmas, counts, *model))

    mistakes = {
        "exact-templates": any_of(map(exact, (0, 1))),
        "misses-a-term": lambda: combining(lambda table: table[:, :-1].sum(axis=1)),
        "largest-term": lambda: combining(lambda table: table.max(axis=1)),
        "no-alpha": lambda: posterior(signal, background, 1, beta),
    }
    observed = student(sigmas, counts, *model)
    yield close(observed, posterior(*model), "the density", at={"σ": sigmas}, mistakes=mistakes)


@template_posterior.check(points=1)
def with_many_bins(student: Student, rng: Rng) -> Comparisons:
    """It is also right with empty bins, and with so many that L underflows."""
    sigmas, scales = np.linspace(0, 2, 9), (rng.uniform(0.2, 0.3), rng.uniform(0.8, 1))
    templates = rng.poisson([[1], [2]], (2, 450))
    histograms = np.vstack([rng.poisson(scales @ rng.gamma(templates + 1)), templates])
    histograms[0, :3] = 0, 0, 2

    def posterior(table: Any) -> Array:
        d, a, b = table
        return density(sigmas, cross_section.template_log_likelihood(sigmas, d, a, b, *scales))

    for table in (histograms[:, :12], histograms):
        observed = numbers(student(sigmas, *table, *scales), sigmas.shape, finite=False)
        mistakes = {
            "drops-empty-bins": posterior(table[:, table[0] > 0]),
            "underflow": when(table is histograms and np.isnan(observed).all()),
        }
        yield close(observed, posterior(table), "the density", at={"σ": sigmas}, mistakes=mistakes)


@template_posterior.figure
def posterior_of_the_cross_section(student: Student, rng: Rng) -> Figure:
    """The posterior from four bins, which is wider than if the small templates were exact."""
    sigmas, truth, alpha, beta = np.linspace(0, 9, 91), 3, 0.4, 1.0
    shapes = np.array([[1, 3, 7, 13], [18, 11, 5, 2]])
    counts = rng.poisson(np.array([alpha * truth, beta]) @ (shapes + 1))
    case = sigmas, counts, shapes[0], shapes[1], alpha, beta
    a, b = alpha * (shapes[0] + 1), beta * (shapes[1] + 1)
    exact = density(sigmas, cross_section.binned_log_likelihood(sigmas, counts, a, b))

    def draw(posterior: Array) -> Plot:
        marks = [
            line(sigmas, posterior, "finite templates"),
            line(sigmas, exact, "if they were exact", faint=True),
            vertical(truth, "truth"),
        ]
        return Plot("σ (pb)", "p(σ | D)", marks)

    right = density(sigmas, cross_section.template_log_likelihood(*case))
    return beside(draw, lambda: numbers(student(*case), sigmas.shape), right)


marked_log_likelihood = exercise.task(
    "marked_log_likelihood",
    hints=[
        "With no events, ln L should be −(aσ + b): the log probability of seeing nothing.",
        "Sum ln(a(xᵢ)σ + b(xᵢ)) over the events. Subtract the total once, outside the sum.",
    ],
    mistakes={
        "no-exponential": "You leave out exp(−aσ − b), so a larger σ always wins.",
        "total-per-event": "You subtract aσ + b for every event. It belongs in ln L only once.",
        "sums-the-marks": "Your a and b are sums over the events. Use the integrals you are given.",
        "product-overflows": "The product over a thousand events overflows. Sum their logs.",
    },
)


@marked_log_likelihood.check(points=2)
def sums_over_the_events(student: Student, rng: Rng) -> Comparisons:
    """ln L has a term for each event, be there few, none or a thousand, and one for the total."""
    for n in (12, 0, 1000):
        sigmas, x, (a, b) = grid(rng), rng.random(n), rng.uniform(0.2, 0.4, 2) * (n + 5)
        marks = 2 * a * x, 2 * b * (1 - x)
        observed = numbers(student(sigmas, *marks, a, b), sigmas.shape, finite=False)
        expected, total = cross_section.marked_log_likelihood(sigmas, *marks, a, b), a * sigmas + b
        mistakes = {
            "no-exponential": expected + total,
            "total-per-event": expected - (n - 1) * total,
            "sums-the-marks": expected + total - marks[0].sum() * sigmas - marks[1].sum(),
            "product-overflows": when(n == 1000 and np.isposinf(observed).all()),
        }
        yield close(observed, expected, "ln L", at={"σ": sigmas}, mistakes=mistakes)


shrinking_bins = exercise.task(
    "shrinking_bins",
    hints=[
        "Your aᵢ should add up to a_below(1), and your three histograms should share their edges.",
        "M bins have M + 1 edges. `np.diff(a_below(edges))` integrates a(x) over each bin.",
        "`flat_posterior` gives a density's mean and sd if you hand it the density's log.",
    ],
    mistakes={
        "one-bin-short": "You use one bin too few: M bins have M + 1 edges.",
        "own-range": "Your histograms span their own samples. All must run from 0 to 1.",
        "not-differenced": "Your aᵢ and bᵢ are integrals from 0. Each should cover one bin only.",
    },
)


def bin_study(student: Student, rng: Rng, which: int) -> Comparisons:
    """Compares the student's table for known (0) or simulated (1) a and b."""
    sigmas, a, b = grid(rng), rng.uniform(4, 6), rng.uniform(18, 22)
    a_below = described(f"{a:.4g} x³", lambda x: a * np.asarray(x) ** 3)
    b_below = described(f"{b:.4g} x (2 − x)", lambda x: b * (1 - (1 - np.asarray(x)) ** 2))
    events = rng.permutation(np.r_[rng.beta(3, 1, 15), rng.beta(1, 2, 20)])
    samples, scales, sizes = (rng.beta(3, 1, 60), rng.beta(1, 2, 80)), (a / 60, b / 80), [3, 10, 90]

    def row(n: int, span: Any = (0, 1), integrate: Any = np.diff) -> tuple[float, float]:
        counts, signal, background = (
            np.histogram(marks, n, span)[0] for marks in (events, *samples)
        )
        if which:
            log_l = cross_section.template_log_likelihood(
                sigmas, counts, signal, background, *scales
            )
        else:
            means = (integrate(below(np.linspace(0, 1, n + 1))) for below in (a_below, b_below))
            log_l = cross_section.binned_log_likelihood(sigmas, counts, *means)
        return summary(sigmas, log_l)

    returned = student(sigmas, events, a_below, b_below, *samples, *scales, sizes)
    yield close(
        parts(returned, "known", "simulated")[which],
        [row(n) for n in sizes],
        f"the table for {('known', 'simulated')[which]} a and b",
        at={"bins": np.c_[sizes]},
        names=SUMMARY,
        mistakes={
            "one-bin-short": lambda: [row(n - 1) for n in sizes],
            "own-range": lambda: [row(n, span=None) for n in sizes],
            "not-differenced": lambda: [row(n, integrate=lambda below: below[1:]) for n in sizes],
        },
    )


@shrinking_bins.check(points=1)
def converges(student: Student, rng: Rng) -> Comparisons:
    """With known a and b, the posterior settles as the bins shrink."""
    yield from bin_study(student, rng, 0)


@shrinking_bins.check(points=2)
def collapses(student: Student, rng: Rng) -> Comparisons:
    """With simulated a and b, it collapses."""
    yield from bin_study(student, rng, 1)


two_mark_analysis = exercise.task(
    "two_mark_analysis",
    hints=[
        "`np.histogram2d(x, y, [edges, edges])` counts in floats. Flatten them to one row of ints.",
        "Your a(x, y) should integrate to α times the number of simulated signal events.",
        "Evaluate both estimates at the real events only. `marked_log_likelihood` does the rest.",
    ],
    mistakes={
        "one-mark": "You use only one of the two marks.",
        "unit-area": "You average the bumps. Sum them: each simulated event stands for α or β.",
        "product-of-marginals": "You smooth x and y separately, which loses their correlation.",
        "bandwidth-as-variance": "You use the bandwidth as a variance. It is a standard deviation.",
    },
)


def two_marks(rng: Rng) -> tuple[Array, list[Array], tuple[float, float], Array, Array]:
    """The sigmas, samples, scales, edges and bandwidths for a tilted spot on a wide background."""

    def draw(n_signal: int, n_background: int) -> Array:
        spot = rng.normal(size=(n_signal, 2)) @ [[0.5, 0.4], [0, 0.3]] + [0.7, -0.3]
        points: Array = np.r_[spot, rng.normal(0, 1.3, (n_background, 2))]
        return 4 * np.tanh(points / 4)  # inside the outer edges

    samples = [rng.permutation(draw(15, 20)), draw(60, 0), draw(0, 90)]
    scales = rng.uniform(4, 6) / 60, rng.uniform(18, 22) / 90
    edges = np.array([-4, rng.uniform(-0.8, -0.4), rng.uniform(0.4, 0.8), 4])
    return grid(rng), samples, scales, edges, np.array([0.4, 0.7, 2.0]) * rng.uniform(0.9, 1.1)


@two_mark_analysis.check(points=1)
def with_bins(student: Student, rng: Rng) -> Comparisons:
    """The binned result comes from two-dimensional histograms of the three samples."""
    sigmas, samples, scales, edges, bandwidths = two_marks(rng)
    binned, _ = parts(student(sigmas, *samples, *scales, edges, bandwidths), "binned", "smoothed")

    def using(marks: list[int]) -> tuple[float, float]:
        d, a, b = (np.histogramdd(x[:, marks], [edges] * len(marks))[0] for x in samples)
        return summary(sigmas, cross_section.template_log_likelihood(sigmas, d, a, b, *scales))

    mistakes = {"one-mark": any_of(map(using, ([0], [1])))}
    yield close(binned, using([0, 1]), "the binned result", names=SUMMARY, mistakes=mistakes)


@two_mark_analysis.check(points=3)
def without_bins(student: Student, rng: Rng) -> Comparisons:
    """The smoothed results come from the marked likelihood, with kernel estimates of a and b."""
    sigmas, samples, scales, edges, bandwidths = two_marks(rng)
    _, table = parts(student(sigmas, *samples, *scales, edges, bandwidths), "binned", "smoothed")
    events, signal, background = samples
    totals = np.multiply(scales, [len(signal), len(background)])

    def using(estimate: Callable[[Array, float], Array], areas: Any = totals) -> Any:
        def log_l(h: float) -> Array:
            a, b = areas[0] * estimate(signal, h), areas[1] * estimate(background, h)
            return cross_section.marked_log_likelihood(sigmas, a, b, *totals)

        return [summary(sigmas, log_l(h)) for h in bandwidths]

    def joint(sample: Array, h: float) -> Array:
        return kde.density(events, sample, h)

    def of_mark(j: int) -> Callable[[Array, float], Array]:
        return lambda sample, h: kde.density(events[:, j], sample[:, j], h)

    mistakes = {
        "one-mark": any_of(using(of_mark(j)) for j in (0, 1)),
        "unit-area": any_of(using(joint, areas) for areas in (scales, (1, 1))),
        "product-of-marginals": lambda: using(lambda *x: of_mark(0)(*x) * of_mark(1)(*x)),
        "bandwidth-as-variance": lambda: using(lambda sample, h: joint(sample, np.sqrt(h))),
    }
    at = {"bandwidth": np.c_[bandwidths]}
    yield close(table, using(joint), "the smoothed table", at=at, names=SUMMARY, mistakes=mistakes)
