"""Other right answers for nested sampling."""

import heapq
import math
import random
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special, stats

Function = Callable[..., Any]


def unit_to_prior__loops(u: Any, priors: Any) -> list[float]:
    theta = []
    for j in range(len(u)):
        kind, a, b = priors[j]
        if kind == "gaussian":
            theta.append(a + b * math.sqrt(2) * special.erfinv(2 * u[j] - 1))
        if kind == "log-uniform":
            theta.append(10 ** (math.log10(a) + u[j] * (math.log10(b) - math.log10(a))))
        if kind == "uniform":
            theta.append(a * (1 - u[j]) + b * u[j])
    return theta


def unit_to_prior__scipy(u: Any, priors: Any) -> Any:
    families: dict[str, Function] = {
        "uniform": lambda low, high: stats.uniform(low, high - low),
        "log-uniform": stats.loguniform,
        "gaussian": stats.norm,
    }
    return [families[kind](a, b).ppf(x) for x, (kind, a, b) in zip(u, priors, strict=True)]


def rings_log_likelihood__loops(theta: Any, rings: Any, sigma: float) -> float:
    total = -math.inf
    for amplitude, x0, y0, radius in rings:
        d = math.sqrt((theta[0] - x0) ** 2 + (theta[1] - y0) ** 2) - radius
        height = amplitude / (sigma * math.sqrt(2 * math.pi))
        total = np.logaddexp(total, math.log(height) - 0.5 * (d / sigma) ** 2)
    return total


def rings_log_likelihood__scipy(theta: Any, rings: Any, sigma: float) -> Any:
    table = np.array(rings)
    distances = np.linalg.norm(theta - table[:, 1:3], axis=1)
    return special.logsumexp(stats.norm.logpdf(distances, table[:, 3], sigma), b=table[:, 0])


def weigh_run__loops(dead: Any, live: Any) -> tuple[float, list[float], float]:
    n, top, x, masses = len(live), max(live), 1.0, []
    for log_l in dead:
        masses.append(math.exp(log_l - top) * (x - x * math.exp(-1 / n)))
        x *= math.exp(-1 / n)
    for log_l in live:
        masses.append(math.exp(log_l - top) * x / n)
    log_z = top + math.log(sum(masses))
    weights = [mass / sum(masses) for mass in masses]
    mean_log_l = sum(w * log_l for w, log_l in zip(weights, [*dead, *live], strict=True))
    return log_z, weights, mean_log_l - log_z


def weigh_run__scipy(dead: Any, live: Any) -> Any:
    m, n = len(dead), len(live)
    volumes = np.r_[-np.diff(stats.expon(scale=n).sf(np.arange(m + 1))), [np.exp(-m / n) / n] * n]
    log_masses = np.r_[dead, live] + np.log(volumes)
    weights = special.softmax(log_masses)
    return [special.logsumexp(log_masses), weights, stats.entropy(weights, volumes)]


def draw_above__stdlib(log_l: Function, prior: Function, ndim: int, floor: float, rng: Any) -> Any:
    while True:
        theta = list(prior([random.random() for _ in range(ndim)]))
        if log_l(theta) > floor:
            return theta, log_l(theta)


def draw_above__blocks(log_l: Function, prior: Function, ndim: int, floor: float, rng: Any) -> Any:
    while True:
        thetas = np.apply_along_axis(prior, 1, rng.uniform(size=(10, ndim)))
        values = np.apply_along_axis(log_l, 1, thetas)
        if np.any(values >= floor):
            chosen = rng.choice(np.flatnonzero(values >= floor))
            return thetas[chosen], values[chosen]


def log_evidence__linear(log_l: Function, prior: Function, ndim: int, n: int, rng: Any) -> float:
    """No logarithms, the mean shrinkage n / (n + 1), and numpy's global generator."""
    live = [np.exp(log_l(prior(np.random.rand(ndim)))) for _ in range(n)]
    z, x = 0.0, 1.0
    while max(live) * x >= 0.01 * z:
        lowest = min(live)
        z, x = z + lowest * x / (n + 1), x * n / (n + 1)
        new = 0.0
        while new <= lowest:
            new = np.exp(log_l(prior(np.random.rand(ndim))))
        live[live.index(lowest)] = new
    return math.log(z + x * sum(live) / n)


def log_evidence__walks(log_l: Function, prior: Function, ndim: int, n: int, rng: Any) -> Any:
    """Skilling's way: a short random walk from a copy of another live point."""
    units = rng.random((n, ndim))
    live = np.array([log_l(prior(u)) for u in units])
    log_z, i, step = -np.inf, 0, 0.1
    while live.max() - i / n >= np.log(0.01) + log_z:
        worst = int(live.argmin())
        floor, other = live[worst], (worst + rng.integers(1, n)) % n
        log_z = np.logaddexp(log_z, floor - i / n + np.log(-np.expm1(-1 / n)))
        units[worst], live[worst], i = units[other], live[other], i + 1
        for jump in rng.normal(size=(20, ndim)):
            u = (units[worst] + step * jump) % 1
            if (value := log_l(prior(u))) > floor:
                units[worst], live[worst], step = u, value, min(step * 1.05, 1)
            else:
                step /= 1.05
    return np.logaddexp(log_z, special.logsumexp(live) - np.log(n) - i / n)


def log_evidence__simulated(log_l: Function, prior: Function, ndim: int, n: int, rng: Any) -> Any:
    """Shrinkages drawn at random, which doubles the variance, and the trapezoid rule."""
    live = sorted(log_l(prior(u)) for u in rng.random((n, ndim)))
    z, x, last = 0.0, 1.0, math.exp(live[0])
    while math.exp(max(live)) * x >= 0.01 * z:
        shell, height = x * (1 - rng.beta(n, 1)), math.exp(live[0])
        z, x, last = z + shell * (height + last) / 2, x - shell, height
        while (new := log_l(prior(rng.random(ndim)))) <= live[0]:
            pass
        heapq.heapreplace(live, new)
    return np.log(z + x * np.exp(live).mean())


def posterior_samples__lists(log_l: Function, prior: Function, ndim: int, n: int, rng: Any) -> Any:
    live = [draw_above__stdlib(log_l, prior, ndim, -math.inf, rng) for _ in range(n)]
    dead: list[Any] = []
    z = 0.0
    while math.exp(max(value for _, value in live) - len(dead) / n) >= 0.01 * z:
        live.sort(key=lambda pair: -pair[1])
        z += math.exp(live[-1][1] - len(dead) / n) * (1 - math.exp(-1 / n))
        dead.append(live.pop())
        live.append(draw_above__stdlib(log_l, prior, ndim, dead[-1][1], rng))
    _, weights, _ = weigh_run__loops([value for _, value in dead], [value for _, value in live])
    return [theta for theta, _ in dead + live], weights


def posterior_samples__box(log_l: Function, prior: Function, ndim: int, n: int, rng: Any) -> Any:
    """Draws from a generous box around the live points, and runs on to a tighter tolerance."""
    units = rng.random((n, ndim))
    live = np.array([log_l(prior(u)) for u in units])
    dead_units, dead, log_z = [], list[float](), -np.inf
    while live.max() - len(dead) / n >= np.log(1e-3) + log_z:
        worst, margin = live.argmin(), np.ptp(units, axis=0) / 2
        low, high = np.clip([units.min(axis=0) - margin, units.max(axis=0) + margin], 0, 1)
        dead_units.append(units[worst].copy())
        dead.append(live[worst])
        log_z = np.logaddexp(log_z, dead[-1] - len(dead) / n - np.log(n))
        while live[worst] <= dead[-1]:
            units[worst] = low + (high - low) * rng.random(ndim)
            live[worst] = log_l(prior(units[worst]))
    points = np.array([prior(u) for u in [*dead_units, *units]])
    return points, weigh_run__scipy(dead, live)[1]


def log_bayes_factor__loops(count: int, signal: Any, background: Any, n: int, rng: Any) -> float:
    def log_l(theta: Any) -> Any:
        mean = np.sum(theta)
        return np.log(mean**count * np.exp(-mean) / math.factorial(count))

    both = [signal, background]
    log_z1 = log_evidence__linear(log_l, lambda u: unit_to_prior__loops(u, both), 2, n, rng)
    log_z0 = log_evidence__linear(log_l, lambda u: unit_to_prior__loops(u, both[1:]), 1, n, rng)
    return log_z1 - log_z0


def log_bayes_factor__walks(count: int, signal: Any, background: Any, n: int, rng: Any) -> Any:
    def log_z(*priors: Any) -> Any:
        return log_evidence__walks(
            lambda theta: special.xlogy(count, sum(theta)) - sum(theta),  # ln(count!) cancels
            lambda u: unit_to_prior__loops(u, priors),
            len(priors),
            n,
            rng,
        )

    return log_z(background, signal) - log_z(background)
