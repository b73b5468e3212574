"""Other right answers for the intervals of Feldman and Cousins."""

import math
from typing import Any

import numpy as np
from scipy import optimize, special, stats


def pmf(n: int, mean: float) -> float:
    return float(mean) ** n * math.exp(-mean) / math.factorial(n)


def ratio(n: int, mu: float, background: float) -> float:
    return pmf(n, mu + background) / pmf(n, max(n, background))


def accepted_counts(mu: float, background: float, cl: float) -> list[int]:
    taken, total = [], 0.0
    for n in sorted(range(60), key=lambda n: ratio(n, mu, background), reverse=True):
        taken.append(n)
        total += pmf(n, mu + background)
        if total >= cl:
            break
    return taken


def first_count_past(share: float, mean: float) -> int:
    n, total = 0, pmf(0, mean)
    while total <= share:
        n += 1
        total += pmf(n, mean)
    return n


def outranking(n: Any, mus: Any, background: float) -> Any:
    """For each μ and each n, the probability of the counts with a higher R."""
    k, means = np.arange(60), np.reshape(mus, (-1, 1)) + background
    log_p = special.xlogy(k, means) - means - special.gammaln(k + 1)
    log_r = log_p - stats.poisson.logpmf(k, np.maximum(k, background))
    return np.sum(np.exp(log_p)[:, None] * (log_r[:, None] > log_r[:, n, None]), axis=2)


def central_belt__loops(mus: Any, background: float, cl: float) -> tuple[list[int], list[int]]:
    n_low = [first_count_past((1 - cl) / 2, mu + background) for mu in mus]
    n_high = [first_count_past((1 + cl) / 2, mu + background) for mu in mus]
    return n_low, n_high


def central_belt__scipy(mus: Any, background: float, cl: float) -> Any:
    return stats.poisson.interval(cl, mus + background)


def likelihood_ratio__loops(counts: Any, mu: float, background: float) -> list[float]:
    return [ratio(n, mu, background) for n in counts]


def likelihood_ratio__logarithms(counts: Any, mu: float, background: float) -> Any:
    best = stats.poisson.logpmf(counts, np.clip(counts, background, None))
    return np.exp(stats.poisson.logpmf(counts, mu + background) - best)


def unified_belt__loops(mus: Any, background: float, cl: float) -> tuple[list[int], list[int]]:
    rows = [accepted_counts(mu, background, cl) for mu in mus]
    return [min(row) for row in rows], [max(row) for row in rows]


def unified_belt__p_values(mus: Any, background: float, cl: float) -> Any:
    accepted = outranking(np.arange(60), mus, background) < cl
    return np.array([accepted.argmax(axis=1), 59 - accepted[:, ::-1].argmax(axis=1)])


def poisson_interval__loops(n: int, background: float, cl: float) -> list[float]:
    """On the coarsest grid that is good to 0.02."""
    mus = [0.02 * step for step in range(1500)]
    accepted = [mu for mu in mus if n in accepted_counts(mu, background, cl)]
    return [accepted[0], accepted[-1]]


def poisson_interval__bisection(n: int, background: float, cl: float) -> tuple[float, float]:
    def surplus(mu: float) -> float:
        return float(outranking([n], mu, background)[0, 0] - cl)

    best = max(n - background, 1e-6)
    low = optimize.bisect(surplus, 1e-6, best, xtol=1e-3) if surplus(1e-6) > 0 else 0
    return low, optimize.bisect(surplus, best, 25, xtol=1e-3)


def poisson_interval__adjusted(n: int, background: float, cl: float) -> tuple[float, float]:
    """As in the paper: no larger background may give a higher limit."""
    low, high = poisson_interval__bisection(n, background, cl)
    for b in background + np.arange(0, 1, 0.01):
        mus = high + np.arange(0, 0.5, 0.002)
        high = mus[outranking([n], mus, b)[:, 0] < cl].max(initial=high)
    return low, high


def gaussian_interval__sorted_grid(x: float, cl: float) -> tuple[float, float]:
    """The same construction as for counts, on narrow bins of x."""
    bins = x + 0.002 * np.arange(-5000, 5001)
    accepted = []
    for mu in np.arange(0.001, 8, 0.01):
        p = np.exp(-0.5 * (bins - mu) ** 2)
        order = np.argsort((bins - mu) ** 2 - np.minimum(bins, 0) ** 2, kind="stable")
        if 5000 in order[: np.searchsorted(np.cumsum(p[order]), cl * p.sum()) + 1]:
            accepted.append(mu)
    return min(accepted), max(accepted)


def gaussian_interval__belt_edges(x: float, cl: float) -> Any:
    def edges(mu: float) -> tuple[float, float]:
        def lower(t: float) -> float:
            return mu - t if t < mu else (mu**2 - t**2) / (2 * mu)

        t = optimize.brentq(lambda t: special.ndtr(t) - special.ndtr(lower(t) - mu) - cl, 0, 9)
        return lower(t), mu + t

    mus = np.linspace(1e-6, 10, 501)
    lowest, highest = np.transpose([edges(mu) for mu in mus])
    return np.array([np.interp(x, highest, mus), np.interp(x, lowest, mus)])


def coverage__loops(mus: Any, background: float, lows: Any, highs: Any) -> list[float]:
    return [
        sum(pmf(n, mu + background) for n in range(len(lows)) if lows[n] <= mu <= highs[n])
        for mu in mus
    ]


def coverage__misses(mus: Any, background: float, lows: Any, highs: Any) -> Any:
    missed = np.greater.outer(lows, mus) | np.less.outer(highs, mus)
    p = stats.poisson.pmf(np.arange(len(lows))[:, None], mus + background)
    return 1 - np.sum(p, axis=0, where=missed)


def flip_flop_study__loops(mus: Any, background: float, p_discovery: float, cl: float) -> Any:
    flip_flop, unified = [], []
    for mu in mus:
        mean, total, p_value = mu + background, 0.0, 1.0
        shares = (1 - cl) / 2, (1 + cl) / 2, 1 - cl
        n_low, n_high, n_limit = (first_count_past(share, mean) for share in shares)
        for n in range(60):
            if n_low <= n <= n_high if p_value <= p_discovery else n >= n_limit:
                total += pmf(n, mean)
            p_value -= pmf(n, background)
        flip_flop.append(total)
        unified.append(sum(pmf(n, mean) for n in accepted_counts(mu, background, cl)))
    return flip_flop, unified


def flip_flop_study__garwood(mus: Any, background: float, p_discovery: float, cl: float) -> Any:
    """The classical intervals in closed form, from quantiles of the gamma distribution."""
    n, means = np.arange(60), mus[:, None] + background
    found = stats.poisson.sf(n - 1, background) <= p_discovery
    lows = np.where(found, stats.gamma.ppf((1 - cl) / 2, np.maximum(n, 1)), 0)
    highs = stats.gamma.ppf(np.where(found, (1 + cl) / 2, cl), n + 1)
    covers = [(lows <= means) & (means <= highs), outranking(n, mus, background) < cl]
    return np.sum(stats.poisson.pmf(n, means) * covers, axis=2)
