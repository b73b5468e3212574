"""The light assignment's checks, as an instructor would write them for pytest or nbgrader."""

import math
from typing import Any

import numpy as np
from scipy import stats


def check_density(gaussian_kde: Any) -> None:
    rng = np.random.default_rng(0)
    x, data, h = rng.normal(size=40), rng.normal(size=60), rng.uniform(0.3, 0.8)
    expected = stats.norm.pdf(x[:, None], data, h).mean(axis=1)
    np.testing.assert_allclose(gaussian_kde(x, data, h), expected, rtol=1e-5)


def check_chains(metropolis: Any) -> None:
    def log_prob(x: float) -> float:
        return -x if x >= 0 else -math.inf

    rng, beta = np.random.default_rng(1), 1e-6 / 4
    gamma = beta**0.25
    for n in (1500, 6000, 6000, 6000):
        starts = rng.exponential(size=n).tolist()
        chains = np.array([metropolis(log_prob, start, 2.0, 6, rng) for start in starts])
        uniforms = stats.expon.cdf(chains[:, -1])
        spread = stats.chi2.cdf(np.sum(stats.norm.ppf(uniforms) ** 2), n)
        moved = int(np.sum(chains[:, -1] != chains[:, -2]))
        p = 3 * min(
            float(stats.kstest(uniforms, "uniform", method="asymp").pvalue),
            float(2 * min(spread, 1 - spread)),
            stats.binomtest(moved, n, math.exp(2) * math.erfc(math.sqrt(2))).pvalue,
        )
        assert p > beta
        if p > gamma + beta:
            return
        beta /= gamma
