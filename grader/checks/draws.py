"""Exact tests of random draws."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grader.checks import pvalues, sketches
from grader.checks.comparison import (
    Comparison,
    Mistakes,
    Several,
    capitalised,
    evaluated,
    how_rare,
)
from grader.checks.values import Array, numbers
from grader.results import Failure

Cdf = Callable[[Array], Array]

# A mistake is named only if the draws that ruled out the right answer fit it at least this well.
RECOGNITION_P = 1e-4


def follows(
    draws: ArrayLike, cdf: Cdf, what: str = "the draws", *, mistakes: Mistakes = {}
) -> Comparison:
    """Independent draws come from this continuous distribution function (Kolmogorov's test).

    A mistake is given as the distribution function that it would follow.
    """
    ordered = np.sort(numbers(draws, np.shape(draws)), axis=None)
    n = len(ordered)

    def agrees_with(other: Cdf) -> bool:
        return pvalues.kolmogorov_p(pvalues.kolmogorov_gap(other(ordered))[0], n) > RECOGNITION_P

    uniforms = cdf(ordered)
    gap, index = pvalues.kolmogorov_gap(uniforms)

    def describe(level: float) -> Failure:
        expected, limit = uniforms[index], pvalues.kolmogorov_limit(level, n)
        below = (index + ((index + 0.5) / n > expected)) / n
        return Failure(
            problem=f"{capitalised(what)} do not follow the right distribution.",
            where=f"the share of {n:,} values that lie below {ordered[index]:.4g}",
            observed=f"{below:.1%}",
            expected=f"{expected:.1%}",
            allowed=_percent_range(expected - limit, expected + limit),
            reason=f"by Kolmogorov's test, {how_rare(level)}",
        )

    p, sketch = pvalues.kolmogorov_p(gap, n), partial(sketches.of_draws, ordered, cdf, what)
    detects = partial(_gap_detected, n=n)
    return Comparison(p, describe, "exact", mistakes, agrees_with, sketch=sketch, detects=detects)


def _gap_detected(level: float, n: float) -> tuple[str, float]:
    return "distribution function", pvalues.sure_gap(level, n)


def happens_at_rate(
    count: int, trials: int, rate: float, what: str, *, mistakes: Mistakes = {}
) -> Comparison:
    """`count` of `trials` independent tries is what this probability gives (the binomial test).

    `what` names the share, as in "the share of darts that hit". A mistake is given as its rate.
    """

    def p_value(probability: Any) -> float:
        possible = 0 <= count <= trials
        return float(pvalues.binomial_p(count, trials, evaluated(probability))) if possible else 0.0

    def describe(level: float) -> Failure:
        allowed = np.flatnonzero(pvalues.binomial_p(np.arange(trials + 1), trials, rate) > level)
        return Failure(
            problem=f"{capitalised(what)} is too {'high' if count > rate * trials else 'low'}.",
            observed=f"{count / trials:.1%} ({count:,} of {trials:,})",
            expected=f"{rate:.1%}",
            allowed=_percent_range(allowed[0] / trials, allowed[-1] / trials),
            reason=f"by the binomial test, {how_rare(level)}",
        )

    def agrees_with(other: Any) -> bool:
        return p_value(other) > RECOGNITION_P

    def detects(level: float) -> tuple[str, float]:
        # arcsin √p has the same noise at every rate. Look on the side where the noise grows.
        nearer = min(rate, 1 - rate)
        angle = np.arcsin(np.sqrt(nearer)) + pvalues.sure_distance(level) / np.sqrt(4 * trials)
        return "rate", float(np.sin(angle) ** 2 - nearer + 1 / trials)

    return Comparison(p_value(rate), describe, "exact", mistakes, agrees_with, detects=detects)


def alike(
    draws: ArrayLike, reference: ArrayLike, what: str = "the draws", *, mistakes: Mistakes = {}
) -> Several:
    """Independent draws have the centre, spread and shape of as many drawn by the reference.

    These are rank tests, so they need no formula for the distribution. A mistake is given as the
    draws that it would make.
    """
    reference = np.asarray(reference, dtype=float)
    draws = numbers(draws, reference.shape)

    def agrees_with(other: Any) -> bool:
        return all(test.p > RECOGNITION_P for test in alike(draws, evaluated(other)))

    centre = np.median(np.concatenate([draws, reference]))
    spreads = np.abs(draws - centre), np.abs(reference - centre)
    tests = [
        _rank_test(draws, reference, what, ("are too low", "are too high"), "is larger"),
        _rank_test(*spreads, what, ("scatter too little", "scatter too much"), "lies further out"),
        _shape_test(draws, reference, what),
    ]
    sketch = partial(
        sketches.of_draws, draws, lambda x: np.mean(reference <= x[:, None], axis=1), what
    )
    detects = partial(_gap_detected, n=len(draws) / 2)  # both samples are noisy
    return Several(
        Comparison(p, describe, "exact", mistakes, agrees_with, sketch=sketch, detects=detects)
        for p, describe in tests
    )


Test = tuple[float, Callable[[float], Failure]]


def _rank_test(
    draws: Array, reference: Array, what: str, verdicts: tuple[str, str], event: str
) -> Test:
    chance, sigma = pvalues.chance_of_exceeding(draws, reference)

    def describe(level: float) -> Failure:
        limit = sigma * pvalues.normal_limit(level)
        return Failure(
            problem=f"{capitalised(what)} {verdicts[chance > 0.5]}.",
            where=f"how often one of your {len(draws):,} values {event} than a right one",
            observed=f"{chance:.1%}",
            expected="50.0%",
            allowed=_percent_range(0.5 - limit, 0.5 + limit),
            reason=f"by the rank-sum test, {how_rare(level)}",
        )

    return pvalues.normal_p((chance - 0.5) / sigma), describe


def _shape_test(draws: Array, reference: Array, what: str) -> Test:
    n = len(draws)
    if len(reference) != n:
        raise ValueError(f"`alike` needs samples of one size, not {n} and {len(reference)}")
    gap, value = pvalues.smirnov_gap(draws, reference)

    def describe(level: float) -> Failure:
        limit = max(size for size in range(gap) if pvalues.smirnov_p(size, n) > level) / n
        expected = float(np.mean(reference <= value))
        return Failure(
            problem=f"{capitalised(what)} do not follow the right distribution.",
            where=f"the share of {n:,} values up to {value:.4g}",
            observed=f"{np.mean(draws <= value):.1%}",
            expected=f"{expected:.1%}",
            allowed=_percent_range(expected - limit, expected + limit),
            reason=f"by Smirnov's two-sample test, {how_rare(level)}",
        )

    return pvalues.smirnov_p(gap, n), describe


def _percent_range(low: float, high: float) -> str:
    return f"{max(low, 0):.1%} to {min(high, 1):.1%}"
