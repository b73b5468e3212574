"""Other right answers for goodness of fit."""

import bisect
import itertools
import math
import random
from typing import Any

import numpy as np
from scipy import integrate, special, stats


def expected_counts__midpoints(pdf: Any, edges: Any, total: float) -> list[float]:
    counts = []
    for left, right in itertools.pairwise(edges):
        step = (right - left) / 500
        counts.append(total * step * sum(pdf(left + (j + 0.5) * step) for j in range(500)))
    return counts


def expected_counts__quadrature(pdf: Any, edges: Any, total: float) -> Any:
    return total * np.array([integrate.quad(pdf, *ends)[0] for ends in itertools.pairwise(edges)])


def expected_counts__simpson(pdf: Any, edges: Any, total: float) -> Any:
    x = np.linspace(edges[:-1], edges[1:], 21)
    return total * integrate.simpson(pdf(x), x=x, axis=0)


def count(data: Any, edges: Any) -> list[int]:
    counts = [0] * (len(edges) - 1)
    for x in data:
        counts[bisect.bisect(edges, x) - 1] += 1
    return counts


def pearson_chi2__loops(data: Any, edges: Any, expected: Any) -> Any:
    return sum((n - nu) ** 2 / nu for n, nu in zip(count(data, edges), expected, strict=True))


def pearson_chi2__expanded(data: Any, edges: Any, expected: Any) -> Any:
    counts = np.diff(np.searchsorted(np.sort(data), edges))
    return counts**2 @ (1 / expected) - 2 * len(data) + expected.sum()


def poisson_deviance__loops(counts: Any, expected: Any) -> float:
    total = 0.0
    for n, nu in zip(counts, expected, strict=True):
        total += 2 * (nu - n)
        if n > 0:
            total += 2 * n * math.log(n / nu)
    return total


def poisson_deviance__likelihood_ratio(counts: Any, expected: Any) -> Any:
    return (
        -2 * (stats.poisson.logpmf(counts, expected) - stats.poisson.logpmf(counts, counts)).sum()
    )


def chi2_p_value__scipy(statistic: float, n_bins: int, n_fitted: int, fixed_total: bool) -> Any:
    degrees = n_bins - n_fitted
    if fixed_total:
        degrees -= 1
    return [degrees, 1 - stats.chi2.cdf(statistic, degrees)]


def chi2_p_value__gamma(statistic: float, n_bins: int, n_fitted: int, fixed_total: bool) -> Any:
    degrees = n_bins - n_fitted - fixed_total
    return np.array([degrees, special.gammaincc(degrees / 2, statistic / 2)])


def ks_test__loops(data: Any, cdf: Any) -> tuple[float, float]:
    n, distance = len(data), 0.0
    for i, x in enumerate(sorted(data)):
        distance = max(distance, abs(cdf(x) - i / n), abs(cdf(x) - (i + 1) / n))
    terms = [(-1) ** (k - 1) * math.exp(-2 * k * k * n * distance**2) for k in range(1, 101)]
    return distance, 2 * sum(terms)


def ks_test__ranks(data: Any, cdf: Any) -> Any:
    n = len(data)
    distance = np.abs((stats.rankdata(data) - 0.5) / n - cdf(data)).max() + 0.5 / n
    return distance, stats.kstwobign.sf(distance * np.sqrt(n))


def exponential_test__loops(data: Any, n_toys: int, rng: Any) -> tuple[float, list[float]]:
    def distance(times: Any) -> float:
        tau = sum(times) / len(times)
        return ks_test__loops(times, lambda t: 1 - math.exp(-t / tau))[0]

    rate, observed = len(data) / sum(data), distance(data)
    distances = [distance([random.expovariate(rate) for _ in data]) for _ in range(n_toys)]
    return (1 + sum(d > observed for d in distances)) / (1 + n_toys), distances


def exponential_test__one_table(data: Any, n_toys: int, rng: Any) -> Any:
    # D does not depend on the unit of time, so toys of lifetime 1 will do.
    n = len(data)
    rows = np.sort(np.vstack([data, np.random.exponential(size=(n_toys, n))]))
    model = stats.expon.cdf(rows / rows.mean(axis=1, keepdims=True))
    distances = np.abs(model - (np.arange(n) + 0.5) / n).max(axis=1) + 0.5 / n
    return np.mean(distances >= distances[0]), distances[1:]


def bump_hunt__loops(data: Any, edges: Any, expected: Any) -> Any:
    best, index = 2.0, 0
    for i, (n, nu) in enumerate(zip(count(data, edges), expected, strict=True)):
        p, term = 1.0, math.exp(-nu)
        for k in range(n):
            p, term = p - term, term * nu / (k + 1)
        if p < best:
            best, index = p, i
    overall = stats.chi2.sf(pearson_chi2__loops(data, edges, expected), len(expected))
    return overall, index, best, 1 - (1 - best) ** len(expected)


def bump_hunt__scipy(data: Any, edges: Any, expected: Any) -> Any:
    counts = np.bincount(np.digitize(data, edges) - 1, minlength=expected.size)
    local = stats.poisson.sf(counts - 1, expected)
    overall = special.chdtrc(expected.size, pearson_chi2__expanded(data, edges, expected))
    return np.array(
        [overall, local.argmin(), local.min(), stats.binom.sf(0, local.size, min(local))]
    )
