"""Checks for Neyman belts and the intervals of Feldman and Cousins."""

import math
from dataclasses import replace
from functools import partial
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
    draw_until,
    good_to,
    numbers,
    parts,
)
from grader.checks.pictures import band, beside, horizontal, line
from reference import feldman_cousins as fc

exercise = Exercise()

PRECISION = 0.02
COUNTS = np.arange(61)
FACTORIALS = np.array([float(math.factorial(n)) for n in COUNTS])


def poisson(mean: Any) -> Array:
    """P(n) for each of COUNTS, along a new last axis."""
    column = np.asarray(mean, dtype=float)[..., None]
    return np.asarray(column**COUNTS * np.exp(-column) / FACTORIALS)


def scan(rng: Rng) -> tuple[Array, float]:
    """Signals from the bound to well above it, and a background."""
    mus: Array = np.r_[rng.uniform(0.05, 1, 10), np.linspace(1, 12, 50) + rng.uniform(0, 0.2, 50)]
    return rng.permutation(mus), round(rng.uniform(2.5, 4.5), 2)


def same_belt(result: Any, belt: fc.Belt, mus: Array, mistakes: dict[str, Any]) -> Comparison:
    edges = numbers(result, (2, len(mus)), finite=False).T
    names, at = ("n_low", "n_high"), {"μ": mus[:, None]}
    return close(edges, np.transpose(belt), "the belt", at=at, names=names, mistakes=mistakes)


central_belt = exercise.task(
    "central_belt",
    hints=[
        "Take one μ, print P(count ≤ n) for every n, and find the two edges by eye.",
        "n_low is the first count where that sum exceeds (1 − cl)/2. n_high is the first count "
        "that leaves at most (1 − cl)/2 above it.",
    ],
    mistakes={
        "no-background": "You leave out the background. The mean count is μ + b.",
        "whole-tails": "Each of your tails holds up to 1 − cl. The two must share it.",
        "edge-off-by-one": "One edge is off by a count. Both n_low and n_high are accepted.",
    },
)


@central_belt.check(points=2)
def has_equal_tails(student: Student, rng: Rng) -> Comparisons:
    """Each μ leaves out at most (1 − cl)/2 on either side."""
    for cl in (0.9, 0.68):
        mus, b = scan(rng)
        low, high = belt = fc.central_belt(mus, b, cl)
        observed = student(mus, b, cl)
        mistakes = {
            "no-background": np.transpose(fc.central_belt(mus, 0, cl)),
            "whole-tails": np.transpose(fc.central_belt(mus, b, 2 * cl - 1)),
            "edge-off-by-one": any_of(
                np.c_[low + i, high + j] for i, j in ((-1, 0), (1, 0), (0, -1), (0, 1))
            ),
        }
        yield same_belt(observed, belt, mus, mistakes)


likelihood_ratio = exercise.task(
    "likelihood_ratio",
    hints=[
        "R is at most 1. For n = 0 it is exp(−μ), whatever the background.",
        "The denominator has its own mean for each count: n itself, but never less than b.",
    ],
    mistakes={
        "negative-signal": "Your best fit lets the signal go negative. It must stop at μ = 0.",
        "best-without-background": "Your denominator has the mean μ_best. It should be μ_best + b.",
        "inverted-ratio": "Your ratio is upside down. The best fit belongs in the denominator.",
    },
)


@likelihood_ratio.check(points=2)
def compares_with_the_best_signal(student: Student, rng: Rng) -> Comparisons:
    """R compares μ with the best signal that is not negative."""
    counts = COUNTS[:13]
    for b in (round(rng.uniform(2.5, 4.5), 2), 0.0):
        mu = rng.uniform(1, 4)
        ratio, p = fc.likelihood_ratio(counts, mu, b), poisson(mu + b)[counts]
        mistakes = {
            "negative-signal": fc.likelihood_ratio(counts, mu + b, 0),
            "best-without-background": p / poisson(np.maximum(counts - b, 0)).diagonal(),
            "inverted-ratio": 1 / ratio,
        }
        yield close(student(counts, mu, b), ratio, "R", at={"n": counts}, mistakes=mistakes)


unified_belt = exercise.task(
    "unified_belt",
    hints=[
        "For μ = 0.5 and b = 3, print n, P and R side by side. The order is 4, 3, 2, 5, 1, 0, 6.",
        "`np.argsort` gives the order. Sort by R, but add up P.",
    ],
    mistakes={
        "ranks-by-probability": "You take the most probable counts first. Rank them by R.",
        "stops-short": "Your ranges hold less than cl. Keep the count that takes the sum past it.",
        "central": "This is the central construction, with equal tails. Rank the results by R.",
    },
)


def wrong_belt(mistake: str, mus: Array, b: float, cl: float) -> Array:
    """The rows (n_low, n_high) of a belt that is built with this mistake."""
    if mistake == "central":
        return np.transpose(fc.central_belt(mus, b, cl))
    if mistake in ("negative-signal", "no-background"):
        return np.transpose(fc.poisson_belt(mus + b * (mistake == "negative-signal"), 0, cl))
    p = poisson(mus + b)
    if mistake == "stops-short":  # the count that was taken last is the edge of lower R
        low, high = np.array(fc.poisson_belt(mus, b, cl), dtype=int)
        best, rows = poisson(np.maximum(COUNTS, b)).diagonal(), np.arange(len(mus))
        low_is_last = p[rows, low] / best[low] < p[rows, high] / best[high]
        return np.transpose([low + low_is_last, high - ~low_is_last])
    order = np.argsort(-p)
    ranked = np.take_along_axis(p, order, axis=1)
    taken = ranked.cumsum(axis=1) - ranked < cl
    return np.transpose([np.where(taken, order, np.inf).min(axis=1), (taken * order).max(axis=1)])


WRONG_BELTS = ("central", "negative-signal", "no-background", "stops-short", "ranks-by-probability")


@unified_belt.check(points=3)
def ranks_by_the_ratio(student: Student, rng: Rng) -> Comparisons:
    """Each μ accepts the counts of highest R, until they hold cl."""
    for cl in (0.9, 0.68, 0.95):
        mus, b = scan(rng)
        mistakes = {name: partial(wrong_belt, name, mus, b, cl) for name in WRONG_BELTS}
        yield same_belt(student(mus, b, cl), fc.poisson_belt(mus, b, cl), mus, mistakes)
    # With no background, the smallest signals accept the count 0 alone.
    mus = rng.uniform([0.01, 0.2, 1], [0.08, 0.5, 3])
    yield same_belt(student(mus, 0.0, 0.9), fc.poisson_belt(mus, 0.0, 0.9), mus, {})


@unified_belt.figure
def belt_with_an_interval(student: Student, rng: Rng) -> Figure:
    """The 90% belt for a background of 3 is built in rows, and an interval is read in a column."""
    mus, seen = np.arange(0.02, 12, 0.04), 8
    central = fc.central_belt(mus, 3.0, 0.9)
    outline = np.r_[central[0] - 0.5, np.nan, central[1] + 0.5], np.r_[mus, np.nan, mus]

    def draw(belt: Array) -> Plot:
        low, high = belt
        rows = band(mus, low - 0.5, high + 0.5, "unified belt")
        accepting = np.where((low <= seen) & (seen <= high), mus, np.nan)
        marks = [
            replace(rows, x=rows.y, y=rows.x),  # μ runs upwards, as in the paper
            line(*outline, "central belt", faint=True),
            line(seen, accepting, f"interval for n = {seen}"),
        ]
        return Plot("count n", "signal μ", marks, y_range=(0, 12))

    return beside(
        draw,
        lambda: numbers(student(mus, 3.0, 0.9), (2, len(mus))),
        np.array(fc.poisson_belt(mus, 3.0, 0.9)),
    )


poisson_interval = exercise.task(
    "poisson_interval",
    hints=[
        "The belt is built row by row, one for each μ. The interval is read along a column.",
        "Build the belt on a fine grid of μ, and keep each μ with n_low ≤ n ≤ n_high.",
    ],
    mistakes={
        "includes-background": "Your interval is for μ + b. Quote the signal alone.",
        "fixed-level": "Your interval is the one for 90%, whatever cl is.",
    },
    seconds=120,
)


Case = tuple[int, float, float]


def gapless(rng: Rng, n: tuple[int, int], b: tuple[float, float], cl: float) -> Case:
    """A count and a background from these ranges, whose accepted μ form one stretch."""
    return draw_until(
        lambda case: len(fc.poisson_accepted(*case)) == 1,
        lambda: (int(rng.integers(*n, endpoint=True)), round(rng.uniform(*b), 2), cl),
    )


def wrong_intervals(mistake: str, cases: list[Case]) -> Array:
    mus, ends = np.arange(0.001, 20, 0.01), []
    for n, b, cl in cases:
        low, high = wrong_belt(mistake, mus, b, cl).T
        accepted = mus[(low <= n) & (n <= high)]
        ends.append(accepted[[0, -1]] if accepted.size else [0, 0])
    return np.array(ends)


def same_intervals(student: Student, cases: list[Case]) -> Comparison:
    """All cases in one comparison, since a single interval can fit several mistakes."""
    plain = np.array([fc.poisson_interval(*case) for case in cases])
    mistakes: dict[str, Any] = {name: partial(wrong_intervals, name, cases) for name in WRONG_BELTS}
    mistakes["includes-background"] = plain + [[b] for _, b, _ in cases]
    mistakes["fixed-level"] = lambda: [fc.poisson_interval(n, b, 0.9) for n, b, _ in cases]
    return good_to(
        student.many(cases),
        plain,
        PRECISION,
        "the interval",
        also_right=[[fc.poisson_interval(*case, adjusted=True) for case in cases]],
        # An adjusted limit sits on an island of no width, so any scan falls a little short of it.
        or_between=True,
        names=("low", "high"),
        mistakes=mistakes,
    )


@poisson_interval.check(points=2)
def measures_an_excess(student: Student, rng: Rng) -> Comparisons:
    """A count well above the background gives a two-sided interval."""
    cases = [((6, 7), (2, 2.8), 0.68), ((8, 10), (2.5, 3.5), 0.95), ((1, 4), (0, 0), 0.9)]
    yield same_intervals(student, [gapless(rng, *case) for case in cases])


@poisson_interval.check(points=1)
def limits_a_deficit(student: Student, rng: Rng) -> Comparisons:
    """A count below the background gives an upper limit, and never an empty interval."""
    cases = [((0, 0), (2.8, 3.2), 0.9), ((1, 2), (2.5, 3.5), 0.95)]
    yield same_intervals(student, [gapless(rng, *case) for case in cases])


gaussian_interval = exercise.task(
    "gaussian_interval",
    hints=[
        "Far from the bound, the 90% interval is x ± 1.645. Get that right first.",
        "For each μ on a grid, find t and the two ends of the results that outrank x. The "
        "probability between them is a difference of two Φ, each of an end minus μ.",
    ],
    mistakes={
        "cut-at-zero": (
            "This is the central interval, cut off at zero. Negative results rank higher than "
            "that, since their best μ is 0 and not x."
        ),
        "wilks": (
            "You cut −2 ln R at a fixed χ² value. That holds only far from the bound. Near it, "
            "work out the probability for each μ."
        ),
    },
    seconds=60,
)


@gaussian_interval.check(points=3)
def respects_the_bound(student: Student, rng: Rng) -> Comparisons:
    """The interval turns from an upper limit into x ± a constant, and is never empty."""
    x = rng.uniform([-1.2, -2.5, 0.2, 1.8, 4], [-0.6, -1.8, 0.8, 2.2, 5]).round(2)
    levels = [0.9, 0.95, 0.68, 0.95, 0.9]
    cases = list(zip(x.tolist(), levels, strict=True))
    z = np.array([NormalDist().inv_cdf((1 + cl) / 2) for cl in levels])
    mistakes = {
        "cut-at-zero": np.maximum(np.c_[x - z, x + z], 0),
        "wilks": np.maximum(np.c_[x - z, x + np.hypot(z, np.minimum(x, 0))], 0),
        "fixed-level": lambda: np.transpose(fc.gaussian_interval(x, 0.9)),
    }
    ends, names = [fc.gaussian_interval(*case) for case in cases], ("low", "high")
    observed = student.many(cases)
    yield good_to(observed, ends, PRECISION, "the interval", names=names, mistakes=mistakes)


coverage = exercise.task(
    "coverage",
    hints=[
        "μ is fixed and the interval is random. Which counts give an interval that contains μ?",
        "Mark the counts with lows[n] ≤ μ ≤ highs[n], and add up their P(n | μ).",
    ],
    mistakes={
        "one-end": "You test only one end of each interval. μ can be missed on either side.",
        "open-ends": "An interval that starts at 0 does contain μ = 0. Include the ends.",
        "unweighted": "You count the intervals that contain μ. Weight each by its P(n | μ).",
    },
)


@coverage.check(points=2)
def adds_up_the_counts_that_cover(student: Student, rng: Rng) -> Comparisons:
    """The coverage is the probability of the counts whose interval contains μ."""
    mus, b = scan(rng)
    mus[-1], errors = 0, rng.uniform(1, 2) * np.sqrt(COUNTS)
    lows, highs = np.maximum(COUNTS - b - errors, 0), np.maximum(COUNTS - b + errors, 0)
    covered = partial(fc.interval_coverage, mus, b)
    mistakes = {
        "no-background": lambda: fc.interval_coverage(mus, 0, lows, highs),
        "one-end": any_of(covered(*ends) for ends in ((0 * lows, highs), (lows, highs + 99))),
        "open-ends": lambda: covered(lows, highs) * (mus > 0),
        "unweighted": np.mean((lows <= mus[:, None]) & (mus[:, None] <= highs), axis=1),
    }
    observed = student(mus, b, lows, highs)
    yield close(observed, covered(lows, highs), "the coverage", at={"μ": mus}, mistakes=mistakes)


flip_flop_study = exercise.task(
    "flip_flop_study",
    hints=[
        "First find the smallest count that is a discovery. For b = 3 and p = 0.00135 it is 10.",
        "For one μ, go through the counts. Pick the belt for each, and add P(n | μ) if it accepts.",
        "The upper limit's n_low is that of a central belt whose tails each hold 1 − cl.",
    ],
    mistakes={
        "never-flips": "You use one belt for every count. The choice of belt depends on the count.",
        "half-tail-limit": "Your upper limit has (1 − cl)/2 in its tail. It has all of 1 − cl.",
        "p-value-without-n": "Your discoveries start a count early. The p-value includes n itself.",
    },
)


def flipping_coverage(mus: Array, b: float, central: fc.Belt, limit: Array, at: int) -> Array:
    """Counts below `at` are judged by the upper limit's n_low, the others by the central belt."""
    quiet = fc.Belt(limit, np.full_like(mus, at - 1))
    loud = fc.Belt(np.maximum(central.low, at), central.high)
    return fc.belt_coverage(mus, b, quiet) + fc.belt_coverage(mus, b, loud)


@flip_flop_study.check(points=3)
def undercovers_unlike_the_unified_belt(student: Student, rng: Rng) -> Comparisons:
    """Each count is judged in the belt that the policy picks for it."""
    (mus, b), p_discovery, cl = scan(rng), rng.uniform(0.001, 0.003), rng.uniform(0.85, 0.95)
    p_values = poisson(b)[::-1].cumsum()[::-1]
    discovery = int(np.argmax(p_values <= p_discovery))
    central, limit = fc.central_belt(mus, b, cl), fc.central_belt(mus, b, 2 * cl - 1).low

    def flipping(at: int, limit: Array = limit) -> Array:
        return flipping_coverage(mus, b, central, limit, at)

    flip_flop, unified = parts(student(mus, b, p_discovery, cl), "flip_flop", "unified")
    mistakes = {
        "never-flips": any_of(map(flipping, (0, len(COUNTS)))),
        "half-tail-limit": lambda: flipping(discovery, central.low),
        "p-value-without-n": lambda: flipping(discovery - 1),
    }
    at, honest = {"μ": mus}, fc.belt_coverage(mus, b, fc.poisson_belt(mus, b, cl))
    yield close(flip_flop, flipping(discovery), "the flip-flop coverage", at=at, mistakes=mistakes)
    mistakes = {"central": lambda: fc.belt_coverage(mus, b, central)}
    yield close(unified, honest, "the unified coverage", at=at, mistakes=mistakes)


@flip_flop_study.figure
def coverage_of_both(student: Student, rng: Rng) -> Figure:
    """With a background of 3, flip-flopping at 3σ falls short of its claimed 90% for many μ."""
    mus, b, first_discovery = np.arange(0.02, 12, 0.04), 3.0, 10
    central, limit = fc.central_belt(mus, b, 0.9), fc.central_belt(mus, b, 0.8).low

    def draw(coverages: Any) -> Plot:
        flip_flop, unified = coverages
        curves = [line(mus, unified, "unified"), line(mus, flip_flop, "flip-flop")]
        return Plot("true signal μ", "coverage", [*curves, horizontal(0.9, "claimed", faint=True)])

    return beside(
        draw,
        lambda: numbers(student(mus, b, 0.00135, 0.9), (2, len(mus))),
        (
            flipping_coverage(mus, b, central, limit, first_discovery),
            fc.belt_coverage(mus, b, fc.poisson_belt(mus, b, 0.9)),
        ),
    )
