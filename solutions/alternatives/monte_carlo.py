"""Other right answers for the Monte Carlo warm-up."""

import math
import random
from typing import Any

import numpy as np
from scipy import stats


def mean_and_error__loops(values: Any) -> list[float]:
    mean = sum(values) / len(values)
    squares = 0.0
    for value in values:
        squares += (value - mean) ** 2
    return [mean, math.sqrt(squares / (len(values) - 1)) / math.sqrt(len(values))]


def mean_and_error__scipy(values: Any) -> Any:
    return np.array([np.mean(values), stats.sem(values)])


def throw_darts__loops(n: int, rng: Any) -> list[tuple[float, float]]:
    return [(random.uniform(-1, 1), random.uniform(-1, 1)) for _ in range(n)]


def throw_darts__global(n: int, rng: Any) -> Any:
    return np.column_stack([2 * np.random.rand(n) - 1, 1 - 2 * np.random.rand(n)])


def throw_darts__own_generator(n: int, rng: Any) -> Any:
    return np.random.default_rng().random((2, n), dtype=np.float32).T * 2 - 1


def estimate_pi__loops(darts: Any) -> tuple[float, float]:
    hits = 0
    for x, y in darts:
        if math.sqrt(x * x + y * y) <= 1:
            hits += 1
    n = len(darts)
    return 4 * hits / n, 4 / n * math.sqrt(hits * (n - hits) / n)


def estimate_pi__scores(darts: Any) -> Any:
    scores = 4.0 * (np.linalg.norm(darts, axis=1) < 1)
    return scores.mean(), stats.sem(scores, ddof=0)


def decay_times__loops(n: int, lifetime: float, window: float, rng: Any) -> list[float]:
    return [-lifetime * math.log(random.uniform(math.exp(-window / lifetime), 1)) for _ in range(n)]


def decay_times__scipy(n: int, lifetime: float, window: float, rng: Any) -> Any:
    return stats.truncexpon.ppf(rng.random(n), window / lifetime, scale=lifetime)


def decay_times__table(n: int, lifetime: float, window: float, rng: Any) -> Any:
    t = np.linspace(0, window, 1000)
    shares = 1 - np.exp(-t / lifetime)
    return np.interp(np.random.rand(n), shares / shares[-1], t)


def repeat_experiment__loops(
    n: int, n_decays: int, lifetime: float, window: float, rng: Any
) -> Any:
    means, errors = [], []
    for _ in range(n):
        mean, error = mean_and_error__loops(decay_times__loops(n_decays, lifetime, window, rng))
        means.append(mean)
        errors.append(error)
    return means, errors


def repeat_experiment__table(
    n: int, n_decays: int, lifetime: float, window: float, rng: Any
) -> Any:
    times = rng.exponential(lifetime, (n_decays, n)) % window  # an exponential has no memory
    return np.array([times.mean(axis=0), stats.sem(times)])
