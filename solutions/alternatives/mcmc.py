"""Other right answers for Markov chain Monte Carlo."""

import math
import random
import statistics
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import signal, stats

Function = Callable[..., Any]


def autoregressive_chain__loops(start: float, n_steps: int, rng: Any) -> list[float]:
    chain = [start]
    while len(chain) < n_steps:
        chain.append(random.gauss(chain[-1] / 2, 1))
    return chain


def autoregressive_chain__filter(start: float, n_steps: int, rng: Any) -> Any:
    return signal.lfilter([1], [1, -0.5], np.r_[start, rng.normal(size=n_steps - 1)])


def metropolis__global(log_prob: Function, start: float, step: float, n: int, rng: Any) -> Any:
    chain = np.zeros(n)
    chain[0] = start
    for i in range(1, n):
        proposal = np.random.normal(chain[i - 1], step)
        ratio = np.exp(log_prob(proposal) - log_prob(chain[i - 1]))
        chain[i] = proposal if np.random.rand() < min(1, ratio) else chain[i - 1]
    return chain


def metropolis__stdlib(log_prob: Function, start: float, step: float, n: int, rng: Any) -> Any:
    chain, x = [], start
    for _ in range(n):
        y = random.gauss(x, step)
        change = log_prob(y) - log_prob(x)
        if change > 0 or random.random() < math.exp(change):
            x = y
        chain.append(x)
    return tuple(chain)


def metropolis__length_one(log_prob: Function, start: float, step: float, n: int, rng: Any) -> Any:
    chain = [start]
    for _ in range(n - 1):
        y = chain[-1] + step * rng.standard_normal(1)
        chain.append(y if log_prob(chain[-1]) - log_prob(y) < rng.exponential() else chain[-1])
    return chain


def metropolis_hastings__ratio(
    log_prob: Function, start: float, propose: Function, log_q: Function, n: int, rng: Any
) -> Any:
    chain = [start]
    for _ in range(1, n):
        x = chain[-1]
        y = propose(x, np.random)
        ratio = np.exp(log_prob(y) - log_prob(x)) * np.exp(log_q(x, y)) / np.exp(log_q(y, x))
        chain.append(y if np.random.uniform() <= ratio else x)
    return chain


def metropolis_hastings__flows(
    log_prob: Function, start: float, propose: Function, log_q: Function, n: int, rng: Any
) -> Any:
    def flow(origin: float, destination: float) -> Any:
        return log_prob(origin) + log_q(destination, origin)

    chain, x = np.empty((n, 1)), start
    for row in chain:
        y = propose(x, rng)
        x = y if rng.exponential() > flow(x, y) - flow(y, x) else x
        row[0] = x
    return chain


def metropolis_nd__loops(log_prob: Function, start: Any, sizes: Any, n: int, rng: Any) -> Any:
    chain = [list(start)]
    while len(chain) < n:
        x = chain[-1]
        y = [random.gauss(value, size) for value, size in zip(x, sizes, strict=True)]
        chain.append(y if math.log(1 - random.random()) < log_prob(y) - log_prob(x) else x)
    return chain


def metropolis_nd__covariance(log_prob: Function, start: Any, sizes: Any, n: int, rng: Any) -> Any:
    x, chain = start.copy(), []
    for jump in rng.multivariate_normal(np.zeros(len(x)), np.diag(sizes**2), n):
        if rng.random() < np.exp(log_prob(x + jump) - log_prob(x)):
            x += jump
        chain.append(x.copy())
    return chain


def chain_quality__loops(chain: Any, n_sigma: float) -> list[float]:
    n, mean = len(chain), statistics.fmean(chain)
    d = [x - mean for x in chain]
    rho = [sum(d[i] * d[i + t] for i in range(n - t)) / sum(x * x for x in d) for t in range(n)]
    window = 1
    while window < 5 * (1 + 2 * sum(rho[1 : window + 1])):
        window += 1
    tau = 1 + 2 * sum(rho[1 : window + 1])
    return [tau, n / tau, tau / (1 - math.erf(n_sigma / 2**0.5))]


def chain_quality__correlate(chain: Any, n_sigma: float) -> Any:
    z = stats.zscore(chain)
    taus = 2 * np.cumsum(signal.correlate(z, z)[len(z) - 1 :]) / len(z) - 1
    tau = taus[np.flatnonzero(np.arange(len(z)) >= 5 * taus)[0]]
    return np.array([tau, len(z) / tau, np.ceil(tau / stats.chi2.sf(n_sigma**2, 1))])


def r_hat__statistics(chains: Any, burn_in: int) -> Any:
    kept = [row[burn_in:].tolist() for row in chains]
    n = len(kept[0])
    within = statistics.fmean(map(statistics.variance, kept))
    between = n * statistics.variance(map(statistics.fmean, kept))
    return ((within * (n - 1) + between) / n / within) ** 0.5


def r_hat__anova(chains: Any, burn_in: int) -> Any:
    n = chains.shape[1] - burn_in
    return np.sqrt((n - 1 + stats.f_oneway(*chains[:, burn_in:]).statistic) / n)


def coin_posterior__small_steps(
    heads: int, tosses: int, a: float, b: float, n: int, rng: Any
) -> Any:
    def log_prob(theta: float) -> Any:
        if theta <= 0 or theta >= 1:
            return -np.inf
        return np.log(theta ** (heads + a - 1) * (1 - theta) ** (tosses - heads + b - 1))

    chain = sorted(
        metropolis__stdlib(log_prob, 0.5, 0.5 / (tosses + a + b) ** 0.5, n, rng)[n // 10 :]
    )
    return [sum(chain) / len(chain), chain[int(0.16 * len(chain))], chain[int(0.84 * len(chain))]]


def coin_posterior__xlogy(heads: int, tosses: int, a: float, b: float, n: int, rng: Any) -> Any:
    exponents = np.array([heads + a - 1, tosses - heads + b - 1])

    def log_prob(theta: float) -> Any:
        return exponents @ np.log([theta, 1 - theta]) if 0 < theta < 1 else -np.inf

    chain = metropolis__global(log_prob, 0.5, (tosses + a + b) ** -0.5, n, rng)[n // 10 :]
    return chain.mean(), *np.percentile(chain, 100 * stats.norm.cdf([-1, 1]))
