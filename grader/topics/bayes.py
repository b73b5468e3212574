"""Checks for Bayes' theorem, credible intervals and nuisance parameters."""

from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import numpy as np

from grader.checks import (
    Array,
    Comparison,
    Comparisons,
    Exercise,
    Figure,
    Plot,
    Rng,
    Student,
    any_of,
    close,
    described,
    good_to,
    numbers,
    parts,
    tabulated,
    when,
)
from grader.checks.pictures import band, beside, line
from reference import bayes
from reference.bayes import Beta

exercise = Exercise()

posterior_probabilities = exercise.task(
    "posterior_probabilities",
    hints=[
        "Start with one detector: multiply each prior by its likelihood. What is still missing?",
        "Independent observations multiply, so take the product down each column. Then normalise.",
    ],
    mistakes={
        "no-prior": "You leave out the prior. The posterior is the likelihood times the prior.",
        "not-normalised": "This is prior × likelihood. Divide by Z, so that the total is 1.",
        "adds-likelihoods": "You add the likelihoods. Those of independent observations multiply.",
        "prior-every-time": "You apply the prior once for each observation. It enters only once.",
    },
)


@posterior_probabilities.check(points=2)
def weighs_the_prior(student: Student, rng: Rng) -> Comparisons:
    """The posterior is the prior times every likelihood, and adds up to 1."""
    for shape in ((3, 4), (1, 3)):
        priors, table = rng.dirichlet(np.full(shape[1], 3)), rng.uniform(0.05, 0.95, shape)
        mistakes = {
            "no-prior": bayes.posterior_probabilities(np.ones_like(priors), table),
            "not-normalised": priors * table.prod(axis=0),
            "adds-likelihoods": bayes.posterior_probabilities(priors, table.sum(axis=0)),
            "prior-every-time": bayes.posterior_probabilities(priors ** len(table), table),
        }
        posterior = bayes.posterior_probabilities(priors, table)
        yield close(student(priors, table), posterior, "the posterior", mistakes=mistakes)


grid_posterior = exercise.task(
    "grid_posterior",
    hints=[
        "Print `np.exp(log_likelihood)`. Is anything left of it?",
        "Subtract the largest ln L before the exp. Then multiply by the prior, and fix the area.",
    ],
    mistakes={
        "adds-up-to-1": "Your values add up to 1. A density has area 1, which needs the spacing.",
        "plain-sum": "You integrate with a plain sum. The trapezoidal rule halves the end points.",
        "underflow": "exp(ln L) underflows to zero. Subtract the largest ln L first.",
    },
)


def small_fraction(student: Student, rng: Rng, offset: float) -> Comparisons:
    """Bayes' theorem for a fraction that may well be zero, so that the grid's end matters."""
    grid, width = np.linspace(0, 0.5, 101), rng.uniform(0.05, 0.1)
    prior = rng.uniform(2, 3) * np.maximum(1 - grid / rng.uniform(0.3, 0.4), 0)
    log_l = offset - 0.5 * ((grid - rng.uniform(0.02, 0.08)) / width) ** 2
    density = bayes.grid_posterior(grid, log_l, prior).density
    observed = numbers(student(grid, prior, log_l), grid.shape, finite=False)
    mistakes = {
        "no-prior": bayes.grid_posterior(grid, log_l).density,
        "adds-up-to-1": density / density.sum(),
        "plain-sum": density / (density.sum() * grid[1]),
        "underflow": when(offset < -1000 and np.isnan(observed).all()),
    }
    yield close(observed, density, "the density", at={"grid": grid}, mistakes=mistakes)


@grid_posterior.check(points=1)
def has_area_one(student: Student, rng: Rng) -> Comparisons:
    """The density is prior × likelihood, with area 1."""
    yield from small_fraction(student, rng, rng.uniform(-20, -5))


@grid_posterior.check(points=1)
def survives_many_events(student: Student, rng: Rng) -> Comparisons:
    """A very low ln L does not underflow."""
    yield from small_fraction(student, rng, rng.uniform(-5000, -2000))


@grid_posterior.figure
def prior_and_posteriors(student: Student, rng: Rng) -> Figure:
    """A coin shows 66% heads, and the more tosses there are, the less the prior matters."""
    grid, sizes = np.linspace(0.002, 0.9, 300), (50, 200, 1000)
    prior = np.exp(Beta(5, 17).log_density(grid))
    per_toss = 0.66 * np.log(grid) + 0.34 * np.log1p(-grid)

    def draw(densities: list[Array]) -> Plot:
        curves = [
            line(grid, each, f"{n:,} tosses") for n, each in zip(sizes, densities, strict=True)
        ]
        return Plot(
            "chance of heads θ", "density", [band(grid, 0, prior, "prior", faint=True), *curves]
        )

    return beside(
        draw,
        lambda: [numbers(student(grid, prior, n * per_toss), grid.shape) for n in sizes],
        [bayes.grid_posterior(grid, n * per_toss, prior).density for n in sizes],
    )


beta_prior = exercise.task(
    "beta_prior",
    hints=[
        "The formula for the variance has only one unknown, a + b. Solve for that first.",
        "The mean then says which part of a + b belongs to a.",
    ],
    mistakes={
        "sigma-as-variance": "You use sigma as the variance. It is the standard deviation.",
        "total-off-by-one": "Your a + b is too large by 1. The variance divides by a + b + 1.",
    },
)


@beta_prior.check(points=2)
def matches_the_measurement(student: Student, rng: Rng) -> Comparisons:
    """The prior has the mean and the standard deviation of the earlier measurement."""
    for centre in (0.25, 0.8):
        mean, sigma = centre + rng.uniform(-0.1, 0.1), rng.uniform(0.03, 0.08)
        prior, too_wide = (Beta.from_measurement(mean, width) for width in (sigma, sigma**0.5))
        mistakes = {
            "sigma-as-variance": (too_wide.a, too_wide.b),
            "total-off-by-one": (prior.a + mean, prior.b + 1 - mean),
        }
        observed = student(mean, sigma)
        yield close(observed, (prior.a, prior.b), "the prior", names="ab", mistakes=mistakes)


coin_estimates = exercise.task(
    "coin_estimates",
    hints=[
        "Write out prior × L, and collect the powers of θ and of 1 − θ.",
        "Heads add to a, and tails to b. Then use the formulas for a Beta's mean and peak.",
    ],
    mistakes={
        "tosses-for-tails": "You add all the tosses to b. Only the tails belong there.",
        "mean-for-map": "Your MAP is the posterior's mean. The MAP is its peak.",
    },
)


@coin_estimates.check(points=2)
def approaches_the_mle(student: Student, rng: Rng) -> Comparisons:
    """The estimates are right, and with ten times the data the MAP nears the MLE."""
    a, b = rng.uniform(3, 7), rng.uniform(12, 20)
    # Mostly heads, as the mean and the MAP coincide at one half.
    few_heads, few_tosses = int(rng.integers(40, 46)), int(rng.integers(48, 55))
    for heads, tosses in ((few_heads, few_tosses), (10 * few_heads, 10 * few_tosses)):
        mle, posterior = heads / tosses, Beta(a, b).updated(heads, tosses)
        flat, overfed = Beta(1, 1).updated(heads, tosses), Beta(a + heads, b + tosses)
        yield close(
            student(heads, tosses, a, b),
            (posterior.mean, posterior.mode, mle),
            "the estimate",
            names=("mean", "MAP", "MLE"),
            mistakes={
                "no-prior": any_of([(flat.mean, mle, mle), (mle, mle, mle)]),
                "tosses-for-tails": (overfed.mean, overfed.mode, mle),
                "mean-for-map": (posterior.mean, posterior.mean, mle),
            },
        )


credible_intervals = exercise.task(
    "credible_intervals",
    hints=[
        "Plot the probability below each grid point. The central ends can be read off that curve.",
        "For the shortest, take grid points in order of falling density until they hold `level`.",
    ],
    mistakes={
        "whole-tails": "Each of your tails holds 1 − level. The two must share it.",
        "gaussian-interval": "This is the mean ± so many σ, which suits only a Gaussian posterior.",
        "shortest-for-central": "Your first interval is the shortest. The central one comes first.",
        "central-for-shortest": "Your second interval is the central one. A shorter one exists.",
    },
)

STEPS = 4


def skewed(rng: Rng) -> tuple[Array, bayes.GridPosterior]:
    """A grid, and on it the posterior of a rate after about two events."""
    x = np.linspace(0.001, 15, 1501)
    grid = x * rng.uniform(0.5, 3)
    return grid, bayes.grid_posterior(grid, rng.uniform(1.6, 2.4) * np.log(x) - x)


def at_a_bound(rng: Rng) -> tuple[Array, bayes.GridPosterior]:
    """A grid, and on it the posterior of a fraction that was measured to be above 1."""
    grid = np.linspace(0, 1, 1501)
    pull = (grid - rng.uniform(1, 1.05)) / rng.uniform(0.2, 0.3)
    return grid, bayes.grid_posterior(grid, -0.5 * pull**2)


@credible_intervals.check(points=1)
def has_equal_tails(student: Student, rng: Rng) -> Comparisons:
    """The central interval leaves out the same probability on either side."""
    for level in (0.68, 0.9):
        (grid, p), z = skewed(rng), NormalDist().inv_cdf((1 + level) / 2)
        ends, _ = parts(student(grid, p.density, level), "central", "shortest")
        yield good_to(
            ends,
            p.central_interval(level),
            STEPS * (grid[1] - grid[0]),
            "the central interval",
            names=("low", "high"),
            mistakes={
                "whole-tails": p.central_interval(2 * level - 1),
                "gaussian-interval": (p.mean - z * p.std, p.mean + z * p.std),
                "shortest-for-central": p.shortest_interval(level),
            },
        )


@credible_intervals.check(points=2)
def is_shortest(student: Student, rng: Rng) -> Comparisons:
    """No shorter interval holds as much, whether the peak is inside or at a bound."""
    # The ends themselves are not compared: the width hardly changes as an interval slides.
    for (grid, p), level in ((skewed(rng), 0.9), (at_a_bound(rng), 0.68)):
        density, cdf = p.density, tabulated(p.cdf, grid[0], grid[-1], len(grid))
        _, ends = parts(student(grid, density, level), "central", "shortest")
        (low, high), best = numbers(ends, (2,)), p.shortest_interval(level)
        reach = STEPS * (grid[1] - grid[0])
        is_central = np.allclose((low, high), p.central_interval(level), rtol=0, atol=reach)
        mistakes = {"central-for-shortest": when(is_central)}
        width, what = best[1] - best[0], "the width of the shortest interval"
        yield good_to(high - low, width, reach, what, mistakes=mistakes)
        slack = reach * np.interp(best, grid, density).max()
        yield good_to(cdf(high) - cdf(low), level, slack, "the probability in the shortest one")


@credible_intervals.figure
def posterior_with_intervals(student: Student, rng: Rng) -> Figure:
    """After 1 head in 12 tosses the posterior is skewed, so its two 68% intervals differ."""
    grid, belief = np.linspace(0, 1, 801), Beta(1.5, 3)
    prior = np.exp(belief.log_density(grid))
    posterior = bayes.grid_posterior(grid, belief.updated(1, 12).log_density(grid))
    density = posterior.density

    def draw(intervals: Any) -> Plot:
        central, (low, high) = intervals
        inside, heights = np.linspace(low, high, 100), np.interp(central, grid, density)
        posts = np.repeat(central, 3), [0, heights[0], np.nan, 0, heights[1], np.nan]
        marks = [
            line(grid, prior, "prior", faint=True),
            line(grid, density, "posterior"),
            band(inside, 0, np.interp(inside, grid, density), "shortest"),
            line(*posts, "central"),
        ]
        return Plot("chance of heads θ", "density", marks, x_range=(0, 0.6))

    return beside(
        draw,
        lambda: numbers(student(grid, density, 0.68), (2, 2)),
        (posterior.central_interval(0.68), posterior.shortest_interval(0.68)),
    )


marginal_posterior = exercise.task(
    "marginal_posterior",
    hints=[
        "Start with d = 2: fill a table, with a row for each θ₁, and integrate along each row.",
        '`np.meshgrid(*grids, indexing="ij")` gives every combination, for any d.',
        "Shift the table, take exp, and integrate over the last axis until only one is left.",
    ],
    mistakes={
        "profiles": "You take the best value of the nuisance parameters. Integrate over them.",
        "slices": "You fix the nuisance parameters at one value, which hides their uncertainty.",
        "adds-sizes": "You add the grids' sizes. Every combination is needed, so they multiply.",
    },
)


def counting_experiment(rng: Rng, d: int) -> tuple[Callable[..., Any], list[Array]]:
    """A signal s, on an uncertain background b. For d = 3 the efficiency e is uncertain too."""
    n, b0, shift = int(rng.integers(12, 20)), rng.uniform(5, 7), rng.uniform(1000, 2000)

    def log_posterior(s: Any, b: Any, e: Any = 1.0) -> Any:
        s, b, e = np.asarray(s), np.asarray(b), np.asarray(e)
        mean = e * s + b
        return n * np.log(mean) - mean - 0.5 * (b - b0) ** 2 - 50 * (e - 1) ** 2 - shift

    grids = [np.linspace(0, 35, 29), np.linspace(b0 - 3, b0 + 3, 21), np.linspace(0.7, 1.3, 15)]
    names = "s, b" if d == 2 else "s, b, e"
    return described(f"ln p({names}) for {n} events", log_posterior), grids[:d]


def is_a_slice(density: Array, table: Array) -> bool:
    """Whether ln density is one column of the table, plus a constant."""
    return bool(np.all(density > 0) and np.ptp(np.log(density) - table.T, axis=1).min() < 1e-4)


def integrated(student: Student, rng: Rng, d: int) -> Comparisons:
    log_posterior, grids = counting_experiment(rng, d)
    density, cost = parts(student(log_posterior, grids), "density", "cost")
    observed, sizes = numbers(density, grids[0].shape, finite=False), [len(grid) for grid in grids]
    right = bayes.marginal_posterior(log_posterior, grids).density
    table = log_posterior(*np.meshgrid(*grids, indexing="ij")).reshape(sizes[0], -1)
    summed = bayes.grid_posterior(grids[0], np.logaddexp.reduce(table, axis=1)).density
    step = grids[0][1]
    mistakes = {
        "plain-sum": any_of([summed, summed / (summed.sum() * step), right / (right.sum() * step)]),
        "profiles": bayes.grid_posterior(grids[0], table.max(axis=1)).density,
        "slices": when(lambda: is_a_slice(observed, table)),
        "adds-up-to-1": right / right.sum(),
        "underflow": when(np.isnan(observed).all()),
    }
    yield close(observed, right, "the density", at={"s": grids[0]}, mistakes=mistakes)
    yield close(cost, table.size, "the cost", mistakes={"adds-sizes": sum(sizes)})


@marginal_posterior.check(points=2)
def one_nuisance(student: Student, rng: Rng) -> Comparisons:
    """An uncertain background is integrated out."""
    yield from integrated(student, rng, 2)


@marginal_posterior.check(points=1)
def two_nuisances(student: Student, rng: Rng) -> Comparisons:
    """A second nuisance parameter is integrated out too, and multiplies the cost."""
    yield from integrated(student, rng, 3)


branching_ratio = exercise.task(
    "branching_ratio",
    hints=[
        "ln p(θ, ε) has three terms: ln L, and the logarithm of each Beta prior.",
        "Hand that function to `marginal_posterior`, and its density to `credible_intervals`.",
    ],
    mistakes={
        "perfect-detector": "You measure θε and call it θ. The detector misses some muons.",
        "flat-prior": "You leave out the earlier measurement of θ, and use a flat prior.",
    },
    seconds=30,
)


def log_beta(x: Array, measurement: tuple[float, float]) -> Array:
    """Without its constant, which would cost the import of scipy.special."""
    prior = Beta.from_measurement(*measurement)
    return (prior.a - 1) * np.log(x) + (prior.b - 1) * np.log1p(-x)


@branching_ratio.check(points=3)
def integrates_out_the_efficiency(student: Student, rng: Rng) -> Comparisons:
    """The result draws on the data, the earlier measurement and the uncertain efficiency."""
    thetas, epsilons = np.linspace(0.0005, 0.9995, 1000), np.linspace(0.005, 0.995, 100)

    def compared(decays: int, level: float) -> Comparison:
        seen = round(decays * rng.uniform(0.28, 0.33))
        earlier = round(rng.uniform(0.3, 0.38), 3), round(rng.uniform(0.08, 0.1), 3)
        efficiency = round(rng.uniform(0.55, 0.65), 3), round(rng.uniform(0.05, 0.07), 3)

        def log_l(rate: Array) -> Any:
            return seen * np.log(rate) + (decays - seen) * np.log1p(-rate)

        def summary(log_likelihood: Array, prior: Any) -> tuple[float, float, float]:
            posterior = bayes.grid_posterior(thetas, log_likelihood + prior)
            return posterior.mean, *posterior.central_interval(level)

        marginal = np.log(
            bayes.marginal_posterior(
                lambda theta, e: log_l(theta * e) + log_beta(e, efficiency), [thetas, epsilons]
            ).density
        )
        prior = log_beta(thetas, earlier)
        return good_to(
            student(seen, decays, earlier, efficiency, level),
            summary(marginal, prior),
            0.003,
            names=("mean", "low", "high"),
            mistakes={
                "perfect-detector": lambda: summary(log_l(thetas), prior),
                "slices": lambda: summary(log_l(thetas * efficiency[0]), prior),
                "flat-prior": lambda: summary(marginal, 0),
            },
        )

    yield compared(int(rng.integers(300, 500)), 0.9)
    yield compared(int(rng.integers(40, 80)), 0.68)
