"""Other right answers for the top quark's mass from binned templates."""

import itertools
import math
from typing import Any

import numpy as np
import scipy


def count_moments__loops(templates: Any, strengths: Any) -> tuple[list[float], list[float]]:
    means, variances = [], []
    for i in range(len(templates[0])):
        mean = variance = 0.0
        for j, p in enumerate(strengths):
            mean += p * (templates[j][i] + 1)
            variance += p * (1 + p) * (templates[j][i] + 1)
        means.append(mean)
        variances.append(variance)
    return means, variances


def count_moments__scipy(templates: Any, strengths: Any) -> Any:
    return np.sum(scipy.stats.nbinom.stats(templates + 1, 1 / (1 + strengths[:, None])), axis=1)


def well_filled_edges__loops(templates: Any, edges: Any, minimum: int) -> list[float]:
    merged, running = [edges[0]], [0] * len(templates)
    for i in range(len(edges) - 1):
        running = [total + template[i] for total, template in zip(running, templates, strict=True)]
        if all(total >= minimum for total in running):
            merged.append(edges[i + 1])
            running = [0] * len(templates)
    return [*merged[:-1], edges[-1]]


def well_filled_edges__search(templates: Any, edges: Any, minimum: int) -> Any:
    below, ends = np.pad(templates.cumsum(axis=1), ((0, 0), (1, 0))), [0]
    while ends[-1] < len(edges):
        ends.append(max(np.searchsorted(row, row[ends[-1]] + minimum) for row in below))
    return np.append(edges[ends[:-2]], edges[-1])


def source_probabilities__recurrence(count: int, simulated: int, strength: float) -> list[float]:
    values = [(1 + strength) ** -(simulated + 1.0)]
    for k in range(1, count + 1):
        values.append(values[-1] * (simulated + k) / k * strength / (1 + strength))
    return values


def source_probabilities__scipy(count: int, simulated: int, strength: float) -> Any:
    return scipy.stats.nbinom(simulated + 1, 1 / (1 + strength)).pmf(range(count + 1))


def log_likelihood__lists_the_ways(counts: Any, templates: Any, strengths: Any) -> float:
    total = 0.0
    for i, count in enumerate(counts):
        probability = 0.0
        for shares in itertools.product(range(count + 1), repeat=len(strengths)):
            if sum(shares) == count:
                probability += math.prod(
                    math.comb(a + k, k) * p**k / (1 + p) ** (a + k + 1)
                    for a, k, p in zip(templates[:, i].tolist(), shares, strengths, strict=True)
                )
        total += math.log(probability)
    return total


def log_likelihood__fourier(counts: Any, templates: Any, strengths: Any) -> Any:
    """Inverts the generating function Πⱼ (1 + pⱼ − pⱼ z)^−(Aⱼ + 1) on the unit circle."""
    z = np.exp(2j * np.pi * np.arange(256) / 256)
    generating = np.exp(-(templates.T + 1) @ np.log(1 + np.outer(strengths, 1 - z)))
    return np.log(np.mean(generating / z ** counts[:, None], axis=1).real).sum()


def yield_scan__loops(counts: Any, signal: Any, background: Any, s_grid: Any, b_grid: Any) -> Any:
    templates = np.array([signal, background])
    sizes = sum(signal) + len(signal), sum(background) + len(background)
    return [
        [
            log_likelihood__lists_the_ways(counts, templates, [s / sizes[0], b / sizes[1]])
            for b in b_grid
        ]
        for s in s_grid
    ]


def yield_scan__logs(counts: Any, signal: Any, background: Any, s_grid: Any, b_grid: Any) -> Any:
    def log_pmf(k: Any, template: Any, yields: Any) -> Any:
        size = np.sum(template + 1)
        return scipy.stats.nbinom.logpmf(k, template + 1, size / (size + yields[:, None, None]))

    k = np.arange(counts.max() + 1)[:, None]  # beyond a bin's count, a term is −inf
    terms = log_pmf(k, signal, s_grid)[:, None] + log_pmf(counts - k, background, b_grid)
    return scipy.special.logsumexp(terms, axis=2).sum(axis=2)


def measure_mass__loops(
    counts: Any, signals: Any, background: Any, masses: Any, s_grid: Any, b_grid: Any
) -> tuple[Any, Any]:
    logs = {}
    for mass, signal in zip(masses, signals, strict=True):
        table = yield_scan__loops(counts, signal, background, s_grid, b_grid)
        for (i, s), (j, b) in itertools.product(enumerate(s_grid), enumerate(b_grid)):
            logs[mass, s, b] = table[i][j]
    top = max(logs.values())
    weights = {point: math.exp(log_l - top) for point, log_l in logs.items()}
    total, summary = sum(weights.values()), []
    for axis in range(3):
        mean = sum(w * point[axis] for point, w in weights.items()) / total
        variance = sum(w * (point[axis] - mean) ** 2 for point, w in weights.items()) / total
        summary.append([mean, math.sqrt(variance)])
    shares = [sum(w for point, w in weights.items() if point[0] == m) / total for m in masses]
    return shares, summary


def measure_mass__softmax(
    counts: Any, signals: Any, background: Any, masses: Any, s_grid: Any, b_grid: Any
) -> list[Any]:
    scans = [yield_scan__logs(counts, signal, background, s_grid, b_grid) for signal in signals]
    joint = scipy.special.softmax(scans)
    points = np.reshape(np.meshgrid(masses, s_grid, b_grid, indexing="ij"), (3, -1))
    covariance = np.cov(points, aweights=joint.ravel(), ddof=0)
    return [np.einsum("msb->m", joint), np.c_[points @ joint.ravel(), np.diag(covariance) ** 0.5]]
