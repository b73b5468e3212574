"""Checks for the Monte Carlo warm-up."""

from functools import partial

import numpy as np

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
    draw_until,
    follows,
    holds,
    numbers,
    parts,
    when,
)
from grader.checks.pictures import bars, beside, dots, line
from reference import sampling

exercise = Exercise()

mean_and_error = exercise.task(
    "mean_and_error",
    hints=[
        "Work through the example by hand: m = 3, s² = 7, and the error is √(7/3).",
        "Find m first. Then square `values - m`, add up, and go on from s² to the error.",
    ],
    mistakes={
        "ddof-0": "Your s² has N in the denominator, as `np.std` has by default. Use N − 1.",
        "spread-not-error": "You return s, the spread of single values. Their mean is √N better.",
        "divides-by-N": "You divide s by N. The error falls only as the square root of N.",
        "no-square-root": "You return the square of the error. Is a square root missing?",
    },
)


@mean_and_error.check(points=2)
def follows_the_formulas(student: Student, rng: Rng) -> Comparisons:
    """The result is the mean and its error."""
    for n in (4, 50):
        values = rng.normal(rng.uniform(5, 10), rng.uniform(0.5, 1), n)
        mean, error = sampling.mean(values)
        mistakes = {
            "ddof-0": (mean, error * np.sqrt(1 - 1 / n)),
            "spread-not-error": (mean, error * np.sqrt(n)),
            "divides-by-N": (mean, error / np.sqrt(n)),
            "no-square-root": (mean, error**2),
        }
        yield close(student(values), (mean, error), names=("mean", "error"), mistakes=mistakes)


throw_darts = exercise.task(
    "throw_darts",
    hints=[
        "Plot your darts, or print a few. They should fill the whole square evenly.",
        "One call of `rng.uniform` is enough, if its size is the shape that you want.",
    ],
    mistakes={
        "one-quadrant": "Your numbers run from 0 to 1. The square reaches from −1 to 1.",
        "on-the-diagonal": "Each dart's y equals its x. Draw a new number for each of them.",
        "whole-numbers": "You draw whole numbers. A dart can land anywhere in between.",
    },
)


@throw_darts.random_check(points=2, size=24_000)
def fills_the_square(student: Student, rng: Rng, n: int) -> Comparisons:
    """The darts fill the square evenly, and x tells nothing about y."""
    darts = numbers(student(n, student.rng), (n, 2))
    yield holds(
        np.abs(darts).max() <= 1,
        "Some darts miss the square.",
        observed=f"coordinates from {darts.min():.4g} to {darts.max():.4g}",
        expected="coordinates from −1 to 1",
    )
    x, y = darts.T
    mistakes = {
        "one-quadrant": when(0 <= darts.min() < 0.1 and 0.4 < darts.mean() < 0.6),
        "on-the-diagonal": when(np.ptp(x) > 0 and np.array_equal(x, y)),
        "whole-numbers": when(np.ptp(x) > 0 and np.array_equal(darts, darts.round())),
    }
    for values, cdf, what in (
        (x, lambda x: (x + 1) / 2, "the x values"),
        (y, lambda y: (y + 1) / 2, "the y values"),
        (np.abs(x - y), lambda gap: 1 - (1 - gap / 2) ** 2, "the gaps |x − y|"),
    ):
        yield follows(values, cdf, what, mistakes=mistakes)


@throw_darts.figure
def darts_on_the_board(student: Student, rng: Rng) -> Figure:
    """1,000 darts, of which a share of about π/4 should hit the circle."""
    n, angles = 1000, np.linspace(0, 2 * np.pi, 100)

    def draw(darts: Array) -> Plot:
        hits = np.hypot(*darts.T) < 1
        marks = [
            line(np.cos(angles), np.sin(angles), faint=True),
            dots(darts[hits, 0], darts[hits, 1], f"{hits.sum()} hits"),
            dots(darts[~hits, 0], darts[~hits, 1], f"{n - hits.sum()} misses"),
        ]
        return Plot("x", "y", marks, equal_scales=True)

    return beside(
        draw, lambda: numbers(student(n, student.rng), (n, 2)), rng.uniform(-1, 1, (n, 2))
    )


estimate_pi = exercise.task(
    "estimate_pi",
    hints=[
        "Print your p. In the example, three of the four darts hit, so p = 0.75.",
        "Make an array that is True for each hit. Its mean is p, and N is the number of rows.",
    ],
    mistakes={
        "no-factor-4": "The share of hits and its error must both be scaled by the square's area.",
        "counts-misses": "You count the darts outside the circle.",
        "poisson-error": "Your error is that of a Poisson count. With N fixed, it needs 1 − p too.",
        "counts-coordinates": "Your N is twice the number of darts. `size` counts every x and y.",
    },
)


@estimate_pi.check(points=2)
def counts_the_hits(student: Student, rng: Rng) -> Comparisons:
    """The estimate is four times the share of hits, with its binomial error."""

    def is_fair(darts: Array) -> bool:
        radii = np.hypot(*darts.T)
        return bool(np.abs(radii - 1).min() > 1e-5 and 0.6 < np.mean(radii < 1) < 0.9)

    def throw(n: int) -> Array:
        return draw_until(is_fair, lambda: rng.uniform(-1, 1, (n, 2)))

    for n in (60, 500):
        darts = throw(n)
        p = np.mean(np.hypot(*darts.T) < 1)
        estimate, error = 4 * p, 4 * np.sqrt(p * (1 - p) / n)
        mistakes = {
            "no-factor-4": any_of([(p, error / 4), (estimate, error / 4)]),
            "counts-misses": (4 - estimate, error),
            "poisson-error": (estimate, error / np.sqrt(1 - p)),
            "counts-coordinates": (estimate, error / np.sqrt(2)),
        }
        names = ("estimate", "error")
        yield close(student(darts), (estimate, error), names=names, mistakes=mistakes)


decay_times = exercise.task(
    "decay_times",
    hints=[
        "Test your formula at both ends: u = 0 must give t = 0, and u = 1 must give t = T.",
        "Multiply by the denominator, get exp(−t/τ) alone on one side, and take the logarithm.",
    ],
    mistakes={
        "no-window": "Your times follow the plain exponential. The window changes F's denominator.",
        "drops-late-decays": "You return too few times. Solve F(t) = u, and none needs dropping.",
        "lifetime-as-rate": "You use τ as a rate. It is a time: the exponent is −t/τ.",
        "not-inverted": "You return F(u). You need the t for which F(t) equals u.",
        "negative-times": "All your times are negative. The logarithm of a number below 1 is too.",
    },
)


def muons(rng: Rng) -> tuple[float, float]:
    """A lifetime, and a window that cuts off a good share of the decays."""
    return rng.uniform(1.8, 2.6), rng.uniform(3, 4)


def seen_decays(rng: Rng, lifetime: float, window: float, *shape: int) -> Array:
    """An exponential has no memory, so folding it into the window keeps its shape."""
    return rng.exponential(lifetime, shape) % window


def share_below(t: Array, lifetime: float, window: float) -> Array:
    return np.asarray(np.expm1(-t.clip(0, window) / lifetime) / np.expm1(-window / lifetime))


@decay_times.random_check(points=2, size=22_000)
def follow_the_cut_exponential(student: Student, rng: Rng, n: int) -> Comparisons:
    """There are n times, and they follow F."""
    lifetime, window = muons(rng)
    times = numbers(student(n, lifetime, window, student.rng), (n,), shorter="drops-late-decays")
    cdf = partial(share_below, lifetime=lifetime, window=window)
    u = np.linspace(0, 1, 200)
    mistakes = {
        "no-window": partial(share_below, lifetime=lifetime, window=np.inf),
        "lifetime-as-rate": partial(share_below, lifetime=1 / lifetime, window=window),
        "not-inverted": partial(np.interp, xp=cdf(u), fp=u),
        "negative-times": lambda t: 1 - cdf(-t),
    }
    yield follows(times, cdf, "the times", mistakes=mistakes)


@decay_times.figure
def times_over_their_density(student: Student, rng: Rng) -> Figure:
    """2,000 decay times over their density, for a lifetime of 2.2 µs and a window of 5 µs."""
    n, lifetime, window = 2000, 2.2, 5.0
    edges = np.linspace(-1, 7, 33)  # wider than the window, to show times that stray from it
    t = np.linspace(0, window, 60)
    density = np.exp(-t / lifetime) / (lifetime * -np.expm1(-window / lifetime))

    def draw(times: Array) -> Plot:
        heights = np.histogram(times, edges)[0] / (n * np.diff(edges))
        marks = [bars(edges, heights, "times"), line(t, density, "true density", faint=True)]
        return Plot("decay time (µs)", "density (1/µs)", marks)

    return beside(
        draw,
        lambda: numbers(student(n, lifetime, window, student.rng), (n,)),
        seen_decays(rng, lifetime, window, n),
    )


repeat_experiment = exercise.task(
    "repeat_experiment",
    hints=[
        "Print a few means. They should all differ, and by about as much as the errors say.",
        "Loop over the experiments. Each pass draws new times, and stores their mean and error.",
    ],
    mistakes={
        "one-sample": "Every experiment gives the same result. Draw new times inside the loop.",
        "one-result": "You return too few results. Is your `return` inside the loop?",
        "wrong-sample-size": (
            "Your errors are far too small. Does each experiment average just its own "
            "`n_decays` times?"
        ),
    },
)


def experiments(student: Student, rng: Rng, n: int, n_decays: int) -> Comparisons:
    lifetime, window = muons(rng)
    returned = parts(student(n, n_decays, lifetime, window, student.rng), "means", "errors")
    means, errors = (numbers(part, (n,), shorter="one-result") for part in returned)
    times = seen_decays(rng, lifetime, window, n, n_decays)
    right_errors = times.std(axis=1, ddof=1) / np.sqrt(n_decays)
    is_repeated = np.ptp(means) == 0 and means[0] > 0
    is_too_precise = 0 < np.median(errors) < np.median(right_errors) / 2
    mistakes = {
        "one-sample": when(is_repeated),
        "wrong-sample-size": when(is_too_precise and not is_repeated),
    }
    yield from alike(means, times.mean(axis=1), "the means", mistakes=mistakes)
    yield from alike(errors, right_errors, "the errors", mistakes=mistakes)


@repeat_experiment.random_check(points=2, size=400)
def scatters_as_it_should(student: Student, rng: Rng, n: int) -> Comparisons:
    """The means and errors scatter as they should, for few decays and for many."""
    for n_decays in (3, 30):
        yield from experiments(student, rng, n, n_decays)
