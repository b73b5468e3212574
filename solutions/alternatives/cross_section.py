"""Other right answers for a cross-section from counts and from marks."""

import bisect
import math
from itertools import pairwise
from typing import Any

import numpy as np
import scipy


def binned_log_likelihood__loops(sigmas: Any, counts: Any, a: Any, b: Any) -> list[float]:
    curve = []
    for sigma in sigmas:
        total = 0.0
        for i in range(len(counts)):
            mean = a[i] * sigma + b[i]
            total += counts[i] * math.log(mean) - mean - math.log(math.factorial(counts[i]))
        curve.append(total)
    return curve


def binned_log_likelihood__scipy(sigmas: Any, counts: Any, a: Any, b: Any) -> Any:
    return scipy.stats.poisson.logpmf(counts, np.outer(sigmas, a) + b).sum(axis=1)


def area(heights: Any, sigmas: Any) -> Any:
    steps = range(len(sigmas) - 1)
    return sum((heights[i] + heights[i + 1]) / 2 * (sigmas[i + 1] - sigmas[i]) for i in steps)


def mean_and_sd(sigmas: Any, density: Any) -> tuple[float, float]:
    first, second = (area(sigmas**power * np.array(density), sigmas) for power in (1, 2))
    return first, math.sqrt(second - first**2)


def flat_posterior__loops(sigmas: Any, log_l: Any) -> tuple[list[float], float, float]:
    heights = [math.exp(value - max(log_l)) for value in log_l]
    density = [height / area(heights, sigmas) for height in heights]
    return density, *mean_and_sd(sigmas, density)


def flat_posterior__weights(sigmas: Any, log_l: Any) -> list[Any]:
    widths = np.convolve(np.diff(sigmas), [0.5, 0.5])
    density = np.exp(log_l - scipy.special.logsumexp(log_l, b=widths))
    shares = widths * density
    return [density, shares @ sigmas, np.sqrt(np.cov(sigmas, aweights=shares, ddof=0))]


def one_probability(k: int, simulated: int, p: float) -> float:
    probability = (1 + p) ** -(simulated + 1.0)
    for n in range(1, k + 1):
        probability *= (simulated + n) / n * p / (1 + p)
    return float(probability)


def averaged_poisson__recurrence(k: int, simulated: int, strength: Any) -> list[float]:
    return [one_probability(k, simulated, p) for p in strength]


def averaged_poisson__scipy(k: int, simulated: int, strength: Any) -> Any:
    return scipy.stats.nbinom.pmf(k, simulated + 1, 1 / (1 + strength))


def template_posterior__loops(
    sigmas: Any, counts: Any, signal: Any, background: Any, alpha: float, beta: float
) -> list[float]:
    log_l = []
    for sigma in sigmas:
        total = 0.0
        for d, a, b in zip(counts, signal, background, strict=True):
            total += math.log(
                sum(
                    one_probability(k, a, alpha * sigma) * one_probability(d - k, b, beta)
                    for k in range(d + 1)
                )
            )
        log_l.append(total)
    return flat_posterior__loops(sigmas, log_l)[0]


def template_posterior__quadrature(
    sigmas: Any, counts: Any, signal: Any, background: Any, alpha: float, beta: float
) -> Any:
    """No expansion: Gauss-Laguerre nodes integrate the polynomial (aσ + b)^D exactly."""
    p = alpha * sigmas[:, None, None]
    log_l = np.zeros(len(sigmas))
    for d, a, b in zip(counts, signal, background, strict=True):
        (s, s_weights), (t, t_weights) = (
            scipy.special.roots_genlaguerre(d // 2 + 1, power) for power in (a, b)
        )
        means = p / (1 + p) * s[:, None] + beta / (1 + beta) * t
        log_l += np.log(means**d @ t_weights @ s_weights) - (a + 1) * np.log1p(p.ravel())
    return flat_posterior__weights(sigmas, log_l)[0]


def marked_log_likelihood__loops(
    sigmas: Any, a_marks: Any, b_marks: Any, a_total: float, b_total: float
) -> list[float]:
    curve = []
    for sigma in sigmas:
        total = -a_total * sigma - b_total
        for a, b in zip(a_marks, b_marks, strict=True):
            total += math.log(a * sigma + b)
        curve.append(total)
    return curve


def marked_log_likelihood__ratios(
    sigmas: Any, a_marks: Any, b_marks: Any, a_total: float, b_total: float
) -> Any:
    no_signal = np.log(b_marks).sum() - b_total
    return no_signal + np.log1p(np.outer(a_marks / b_marks, sigmas)).sum(axis=0) - a_total * sigmas


def shrinking_bins__loops(
    sigmas: Any,
    events: Any,
    a_below: Any,
    b_below: Any,
    signal_events: Any,
    background_events: Any,
    alpha: float,
    beta: float,
    bin_numbers: Any,
) -> tuple[Any, Any]:
    known, simulated = [], []
    for n in bin_numbers:
        bins = list(pairwise(i / n for i in range(n + 1)))
        counts, signal, background = (
            [sum(low <= x < high for x in marks.tolist()) for low, high in bins]
            for marks in (events, signal_events, background_events)
        )
        a, b = ([below(high) - below(low) for low, high in bins] for below in (a_below, b_below))
        log_l = binned_log_likelihood__loops(sigmas, counts, a, b)
        known.append(flat_posterior__loops(sigmas, log_l)[1:])
        density = template_posterior__loops(sigmas, counts, signal, background, alpha, beta)
        simulated.append(mean_and_sd(sigmas, density))
    return known, simulated


def shrinking_bins__bincount(
    sigmas: Any,
    events: Any,
    a_below: Any,
    b_below: Any,
    signal_events: Any,
    background_events: Any,
    alpha: float,
    beta: float,
    bin_numbers: Any,
) -> Any:
    tables = np.empty((2, len(bin_numbers), 2))
    for row, n in enumerate(bin_numbers):
        d, a, b = (
            np.bincount((n * marks).astype(int), minlength=n)
            for marks in (events, signal_events, background_events)
        )
        edges = [i / n for i in range(n + 1)]
        means = np.diff([a_below(edges), b_below(edges)])
        log_l = binned_log_likelihood__scipy(sigmas, d, *means)
        tables[0, row] = flat_posterior__weights(sigmas, log_l)[1:]
        density = template_posterior__quadrature(sigmas, d, a, b, alpha, beta)
        tables[1, row] = mean_and_sd(sigmas, density)
    return tables


def two_mark_analysis__loops(
    sigmas: Any,
    events: Any,
    signal_events: Any,
    background_events: Any,
    alpha: float,
    beta: float,
    edges: Any,
    bandwidths: Any,
) -> tuple[Any, Any]:
    def histogram(sample: Any) -> list[int]:
        n = len(edges) - 1
        counts = [0] * n**2
        for x, y in sample:
            counts[n * (bisect.bisect(edges, y) - 1) + bisect.bisect(edges, x) - 1] += 1
        return counts

    def bumps(point: Any, sample: Any, h: float) -> float:
        heights = (math.exp(-0.5 * (math.dist(point, other) / h) ** 2) for other in sample)
        return sum(heights) / (2 * math.pi * h * h)

    d, a, b = map(histogram, (events, signal_events, background_events))
    binned = mean_and_sd(sigmas, template_posterior__loops(sigmas, d, a, b, alpha, beta))
    smoothed = []
    for h in bandwidths:
        log_l = marked_log_likelihood__loops(
            sigmas,
            [alpha * bumps(event, signal_events, h) for event in events],
            [beta * bumps(event, background_events, h) for event in events],
            alpha * len(signal_events),
            beta * len(background_events),
        )
        smoothed.append(flat_posterior__loops(sigmas, log_l)[1:])
    return binned, smoothed


def two_mark_analysis__odds(
    sigmas: Any,
    events: Any,
    signal_events: Any,
    background_events: Any,
    alpha: float,
    beta: float,
    edges: Any,
    bandwidths: Any,
) -> list[Any]:
    """Only the ratio a(x)/b(x) shapes the posterior, so the kernels need no normalising."""
    samples = events, signal_events, background_events
    d, a, b = (np.histogramdd(x, [edges, edges])[0].astype(int).ravel() for x in samples)
    binned = mean_and_sd(sigmas, template_posterior__quadrature(sigmas, d, a, b, alpha, beta))
    squares = [scipy.spatial.distance.cdist(events, x, "sqeuclidean") for x in samples[1:]]
    smoothed = []
    for h in bandwidths:
        log_a, log_b = (scipy.special.logsumexp(-0.5 * table / h**2, axis=1) for table in squares)
        odds = np.outer(sigmas, alpha / beta * np.exp(log_a - log_b))
        log_l = np.log1p(odds).sum(axis=1) - alpha * len(signal_events) * sigmas
        smoothed.append(flat_posterior__weights(sigmas, log_l)[1:])
    return [binned, smoothed]
