"""Exact tests of a Markov chain's transition rule.

A right rule leaves its target unchanged. So short chains that start from exact draws of the
target end on independent draws of it, however slowly they mix.
"""

import math
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import scipy

from grader.checks import pvalues
from grader.checks.comparison import Comparison, Mistakes, Several, evaluated, how_rare
from grader.checks.draws import RECOGNITION_P, Cdf, follows, happens_at_rate
from grader.checks.values import Array
from grader.results import Failure


def stationary(
    chains: Array, starts: Array, cdf: Cdf, move_rate: float, *, mistakes: Mistakes = {}
) -> Several:
    """Chains from exact draws of the target still follow it, and move as often as they should.

    chains:    shape (n, steps) or (n, steps, d). The first state may be the start.
    cdf:       the target's distribution function. In d dimensions, any map of (n, d) states to
               numbers that are independent and uniform under the target.
    move_rate: the probability that one step from the target is accepted.
    mistakes:  the chains that each would give from these starts: the start, then `steps` states.
    """
    ends, n = chains[:, -1], len(chains)
    uniforms = cdf(ends).ravel()
    # One transition a chain: the acceptances within a chain are not independent.
    moved = np.count_nonzero((ends != chains[:, -2]).reshape(n, -1).any(axis=1))
    includes_start = np.allclose(chains[:, 0], starts, rtol=1e-6, atol=0)

    def agrees_with(alternative: Any) -> bool:
        other = evaluated(alternative)
        other = other[:, :-1] if includes_start else other[:, 1:]
        pairs = zip(_features(chains), _features(other), strict=True)
        p_values = [pvalues.smirnov_p(pvalues.smirnov_gap(*pair)[0], n) for pair in pairs]
        return len(p_values) * min(p_values) > RECOGNITION_P

    simulated_once = {
        name: cache(form) if callable(form) else form for name, form in mistakes.items()
    }
    tests = (
        follows(ends, cdf, "the chains' last states")
        if ends.ndim == 1
        else follows(uniforms, lambda u: u, "the target's quantiles at the chains' last states"),
        _right_spread(scipy.special.ndtri(uniforms)),
        happens_at_rate(
            int(moved), n, move_rate, "the share of chains that moved in the last step"
        ),
    )
    return Several(
        replace(each, mistakes=simulated_once, agrees_with=agrees_with) for each in tests
    )


def _features(chains: Array) -> list[Array]:
    """Per coordinate, where the chains ended and how they last jumped."""
    ends = chains[:, -1].reshape(len(chains), -1)
    jumps = ends - chains[:, -2].reshape(ends.shape)
    return [*ends.T, *np.abs(jumps).T]


def _right_spread(z: Array) -> Comparison:
    """Σz² is exactly χ², and sees a wrong width far sooner than Kolmogorov's test does."""
    total, degrees = float(np.sum(z**2)), len(z)

    def describe(level: float) -> Failure:
        if np.isinf(total):
            return Failure(
                problem="Some chains end where the target has no probability.",
                observed=f"{np.count_nonzero(np.isinf(z)):,} such states",
                expected="none",
            )
        low, high = np.sqrt(np.array(pvalues.chi_square_limits(level, degrees)) / degrees)
        return Failure(
            problem=f"The chains spread too {'widely' if total > degrees else 'narrowly'}.",
            where="the width of the last states, in units of the target's",
            observed=f"{np.sqrt(total / degrees):.3f}",
            expected="1",
            allowed=f"{low:.3f} to {high:.3f}",
            reason=f"by a χ² test on {degrees:,} values, {how_rare(level)}",
        )

    def detects(level: float) -> tuple[str, float]:
        high = pvalues.chi_square_limits(level, degrees)[1]
        return "relative width", math.sqrt(high / pvalues.chi_square_limits(0.02, degrees)[0]) - 1

    return Comparison(pvalues.chi_square_p(total, degrees), describe, "exact", detects=detects)
