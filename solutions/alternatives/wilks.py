"""Other right answers for Wilks' theorem."""

import math
import random
from typing import Any

import numpy as np
from iminuit import Minuit
from iminuit.cost import UnbinnedNLL
from numpy.polynomial import Polynomial
from scipy import integrate, optimize, special, stats


def degrees_of_freedom__loops(null: list[int], alternative: list[int]) -> int:
    for power in null:
        if power not in alternative:
            return 0
    return len([power for power in alternative if power not in null])


def degrees_of_freedom__numpy(null: list[int], alternative: list[int]) -> Any:
    return np.isin(null, alternative).all() * np.setdiff1d(alternative, null).size


def wilks_test__scipy(null: float, alternative: float, dof: int) -> Any:
    return -2 * (null - alternative), stats.chi2(dof).sf(-2 * (null - alternative))


def wilks_test__integral(null: float, alternative: float, dof: int) -> Any:
    def density(x: float) -> Any:
        return x ** (dof / 2 - 1) * math.exp(-x / 2) / (2 ** (dof / 2) * math.gamma(dof / 2))

    statistic = -2 * math.log(math.exp(null - alternative))
    return [statistic, integrate.quad(density, statistic, statistic + 100, epsabs=0)[0]]


def significance__scipy(p: float) -> Any:
    return stats.norm.isf([p, p / 2])


def significance__bisection(p: float) -> Any:
    def solve(tails: int) -> float:
        low, high = -40.0, 40.0
        for _ in range(60):
            z = (low + high) / 2
            low, high = (z, high) if tails * math.erfc(z / math.sqrt(2)) / 2 > p else (low, z)
        return z

    return solve(1), solve(2)


def cost_in_loops(parameters: Any, data: list[float], lo: float, hi: float) -> float:
    a, b, c = [*map(float, parameters), 0.0][:3]
    area = hi - lo + a * (hi**2 - lo**2) / 2 + b * (hi**3 - lo**3) / 3 - c * (hi**6 - lo**6) / 6
    total = 0.0
    for x in data:
        height = 1 + a * x + b * x * x - c * x**5
        if height <= 0 or area <= 0:
            return math.inf
        total -= math.log(height / area)
    return total


def quintic_statistic__simplex(data: Any, lo: float, hi: float) -> Any:
    null, best = (
        optimize.minimize(cost_in_loops, start, (data.tolist(), lo, hi), method="Nelder-Mead")
        for start in ([0.5, 0.5], [0.5, 0.5, 0.5])
    )
    return 2 * (null.fun - best.fun), best.x[2]


def unbinned_fits(data: Any, lo: float, hi: float, least_gamma: float) -> Any:
    def pdf(x: Any, alpha: float, beta: float, gamma: float) -> Any:
        shape = Polynomial([1, alpha, beta, 0, 0, -gamma])
        return np.clip(shape(x) / shape.integ(lbnd=lo)(hi), 1e-300, None)

    null, best = (Minuit(UnbinnedNLL(data, pdf), 0.3, 0.3, gamma) for gamma in (0.0, 0.3))
    null.fixed["gamma"], best.limits["gamma"] = True, (least_gamma, math.inf)
    return null.migrad().fval - best.migrad().fval, best.values["gamma"]


def quintic_statistic__unbinned_nll(data: Any, lo: float, hi: float) -> Any:
    return unbinned_fits(data, lo, hi, -math.inf)


def counting_test__loops(n: int, expected: float) -> Any:
    chances, statistics = [math.exp(-expected)], [2 * expected]
    for k in range(1, 200):
        chances.append(chances[-1] * expected / k)
        statistics.append(2 * (k * math.log(k) - k * math.log(expected) - k + expected))
    exact = 1.0
    for k in range(200):
        if statistics[k] < statistics[n]:
            exact -= chances[k]
    return statistics[n], math.erfc(math.sqrt(statistics[n] / 2)), exact


def counting_test__scipy(n: int, expected: float) -> Any:
    k = np.arange(100)
    statistics = 2 * (stats.poisson.logpmf(k, k) - stats.poisson.logpmf(k, expected))
    exact = stats.poisson.pmf(k, expected) @ (statistics >= statistics[n])
    return np.array([statistics[n], special.chdtrc(1, statistics[n]), exact])


def null_statistics__loops(sigma: float, low: float, high: float, n: int, rng: Any) -> Any:
    statistics = []
    for _ in range(n):
        g = random.gauss(0, sigma)
        gamma = min(max(g, low), high)
        statistics.append((g / sigma) ** 2 - ((gamma - g) / sigma) ** 2)
    return statistics


def null_statistics__global(sigma: float, low: float, high: float, n: int, rng: Any) -> Any:
    z = np.random.randn(n)
    best = np.median([z, np.full(n, low / sigma), np.full(n, high / sigma)], axis=0)
    return best * (2 * z - best)


def quintic_search__loops(data: Any, experiments: Any, lo: float, hi: float) -> Any:
    observed, _ = quintic_statistic__simplex(data, lo, hi)
    count = 1
    for events in experiments:
        statistic, gamma = quintic_statistic__simplex(events, lo, hi)
        if gamma >= 0 and statistic > observed:
            count += 1
    z = math.sqrt(observed)
    return observed, math.erfc(z / math.sqrt(2)) / 2, z, count / (len(experiments) + 1)


def quintic_search__limits(data: Any, experiments: Any, lo: float, hi: float) -> Any:
    statistics = np.array([unbinned_fits(row, lo, hi, 0)[0] for row in (data, *experiments)])
    p = stats.chi2.sf(statistics[0], 1) / 2
    return statistics[0], p, stats.norm.isf(p), np.mean(statistics >= statistics[0])
