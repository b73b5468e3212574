"""Two-sided p-values that are exact or err on the student's side.

They come from `scipy.special`, which loads on first use and far faster than `scipy.stats`.
"""

import math
from typing import Any

import numpy as np
import scipy

from grader.checks.values import Array


def kolmogorov_gap(uniforms: Array) -> tuple[float, int]:
    """The largest gap between the empirical and the uniform distribution function, and where.

    `uniforms` must be sorted.
    """
    n = len(uniforms)
    gaps = np.maximum(np.arange(1, n + 1) / n - uniforms, uniforms - np.arange(n) / n)
    return float(gaps.max()), int(gaps.argmax())


def kolmogorov_p(gap: float, n: int) -> float:
    """The Dvoretzky-Kiefer-Wolfowitz bound with Massart's constant. It holds for every n."""
    return 0.0 if math.isnan(gap) else min(1.0, 2 * math.exp(-2 * n * gap**2))


def kolmogorov_limit(level: float, n: float) -> float:
    return math.sqrt(math.log(2 / level) / (2 * n))


def sure_gap(level: float, n: float) -> float:
    """The gap that gives a p-value below `level` 99 times in 100. It is noisiest at the median."""
    return kolmogorov_limit(level, n) + normal_limit(0.02) * 0.5 / math.sqrt(n)


def smirnov_gap(first: Array, second: Array) -> tuple[int, float]:
    """For two samples of one size, the largest gap in their counts below a value, and where."""
    pooled = np.concatenate([first, second])
    below = [np.searchsorted(np.sort(sample), pooled, "right") for sample in (first, second)]
    gaps = np.abs(below[0] - below[1])
    return int(gaps.max()), float(pooled[gaps.argmax()])


def smirnov_p(gap: int, n: int) -> float:
    """Twice the exact one-sided tail C(2n, n − gap) / C(2n, n), by the reflection principle."""
    log_tail = 2 * math.lgamma(n + 1) - math.lgamma(n - gap + 1) - math.lgamma(n + gap + 1)
    return min(1.0, 2 * math.exp(log_tail))


def share_below(values: Array, others: Array) -> Array:
    """For each value, the share of `others` that lie below it. A tie counts half."""
    ordered = np.sort(others)
    ranks = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    return ranks / (2 * len(others))


def chance_of_exceeding(first: Array, second: Array) -> tuple[float, float]:
    """Mann and Whitney's P(first > second), and its standard deviation when both are alike.

    Its tails are lighter than a Gaussian's, so `normal_p` errs on the student's side.
    """
    n, m = len(first), len(second)
    return float(share_below(first, second).mean()), math.sqrt((n + m + 1) / (12 * n * m))


def normal_p(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))


def normal_limit(level: float) -> float:
    return float(-scipy.special.ndtri(level / 2))


def sure_distance(level: float) -> float:
    """The bias, in σ, that gives a p-value below `level` 99 times in 100."""
    return normal_limit(level) + normal_limit(0.02)


def chi_square_p(total: float, degrees: int) -> float:
    tails = scipy.special.chdtr(degrees, total), scipy.special.chdtrc(degrees, total)
    return min(1.0, 2 * float(min(tails)))


def chi_square_limits(level: float, degrees: int) -> tuple[float, float]:
    low, high = scipy.special.chdtri(degrees, [1 - level / 2, level / 2])
    return float(low), float(high)


def binomial_p(count: Any, trials: int, rate: float) -> Any:
    at_most = scipy.special.bdtr(count, trials, rate)
    at_least = scipy.special.bdtr(trials - count, trials, 1 - rate)
    return np.minimum(1.0, 2 * np.minimum(at_most, at_least))
