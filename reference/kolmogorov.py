"""The distribution of the Kolmogorov-Smirnov distance D, for a sample of any size.

To test data, use `goodness_of_fit.ks_test`, which calls this.
"""

import math

import numpy as np
import scipy

from reference import inputs


def p_value(distance: float, n: int) -> float:
    """P(D ≥ distance) for n points: exact up to n = 140 and for p < 0.01, else good to 0.0002."""
    d = float(inputs.finite("distance", distance, ndim=0))
    inputs.count("n", n, at_least=1)
    if not 0.5 / n < d < 1:
        return float(d < 1)
    z = math.sqrt(n) * d
    if d >= 0.5 or z > 1.6:  # then the data hardly ever stray that far on both sides
        return 2 * _one_sided_tail(d, n)
    if n <= 140:
        return 1 - _durbin_cdf(d, n)
    # Kolmogorov's limit, at an argument that is corrected for finite n.
    return float(scipy.special.kolmogorov(z + 1 / (6 * math.sqrt(n)) + (z - 1) / (4 * n)))


def _one_sided_tail(d: float, n: int) -> float:
    """The exact sum of Birnbaum & Tingey (1951)."""
    j = np.arange(n)
    j = j[d + j / n < 1]
    reach, log_factorials = d + j / n, scipy.special.gammaln(np.arange(1, n + 2))
    log_ways = log_factorials[n] - log_factorials[j] - log_factorials[n - j]
    return d * float(np.exp(log_ways + (n - j) * np.log1p(-reach) + (j - 1) * np.log(reach)).sum())


def _durbin_cdf(d: float, n: int) -> float:
    """P(D < d) by Durbin's matrix, as in Marsaglia, Tsang & Wang, J. Stat. Softw. 8(18) (2003)."""
    k = math.ceil(n * d)
    h, size = k - n * d, 2 * k - 1
    steps = np.subtract.outer(np.arange(size), np.arange(size)) + 1
    matrix, powers = (steps >= 0).astype(float), h ** np.arange(1, size + 1)
    matrix[:, 0] -= powers
    matrix[-1] -= powers[::-1]
    matrix[-1, 0] += max(2 * h - 1, 0) ** size
    matrix /= scipy.special.gamma(np.maximum(steps, 0) + 1)
    return float(np.linalg.matrix_power(matrix, n)[k - 1, k - 1] * (math.factorial(n) / n**n))
