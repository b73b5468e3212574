"""A bias of the size that a comparison says it detects is indeed doubted 99 times in 100."""

import numpy as np
import pytest
from scipy import stats

from grader.checks import alike, follows, happens_at_rate, stationary, within_noise

LEVEL, N, RUNS = 0.005, 2000, 1000


def bent(rng, gap):
    """Draws whose distribution function is above the uniform one by `gap`, at the median."""
    return np.interp(rng.random(N), [0, 0.5 + gap, 1], [0, 0.5, 1])


def spread(rng, bias):
    ends = rng.normal(0, 1 + bias, N)
    return stationary(np.c_[ends + 1, ends], ends, stats.norm.cdf, 1)[1]


@pytest.mark.parametrize(
    "compare",
    [
        lambda rng, bias: follows(bent(rng, bias), lambda x: x),
        lambda rng, bias: alike(bent(rng, bias), rng.random(N))[2],
        lambda rng, bias: happens_at_rate(rng.binomial(N, 0.1 + bias), N, 0.1, "the share"),
        lambda rng, bias: within_noise(rng.normal(bias, 1), 0, 1, why="", allowance=0.5),
        spread,
    ],
    ids=["follows", "alike", "rate", "noise", "spread"],
)
def test_the_stated_limit_holds_and_is_not_far_too_cautious(compare):
    rng = np.random.default_rng(0)
    _, size = compare(rng, 0).detects(LEVEL)
    missed = sum(compare(rng, size).p > LEVEL for _ in range(RUNS))
    assert missed <= stats.binom.ppf(1 - 1e-4, RUNS, 0.01)
    assert sum(compare(rng, size / 2).p > LEVEL for _ in range(100)) > 10
