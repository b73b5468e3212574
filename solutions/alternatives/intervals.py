"""Other right answers for confidence intervals."""

import math
import statistics
from collections.abc import Callable
from typing import Any

import numpy as np
from iminuit import Minuit
from scipy import optimize, stats

LogL = Callable[[float, float], float]


def curvature_errors__by_hand(log_l: LogL, best: Any, steps: Any) -> Any:
    (a, b), (h, k) = best, steps
    aa = (2 * log_l(a, b) - log_l(a + h, b) - log_l(a - h, b)) / (h * h)
    bb = (2 * log_l(a, b) - log_l(a, b + k) - log_l(a, b - k)) / (k * k)
    ab = log_l(a + h, b - k) + log_l(a - h, b + k) - log_l(a + h, b + k) - log_l(a - h, b - k)
    ab /= 4 * h * k
    determinant = aa * bb - ab * ab
    return [math.sqrt(bb / determinant), math.sqrt(aa / determinant), -ab / math.sqrt(aa * bb)]


def curvature_errors__gradient_twice(log_l: LogL, best: Any, steps: Any) -> Any:
    axes = best[:, None] + steps[:, None] * np.arange(-2, 3)
    table = np.vectorize(log_l)(*np.meshgrid(*axes, indexing="ij"))
    second = np.array([np.gradient(slope, *steps) for slope in np.gradient(table, *steps)])
    covariance = np.linalg.inv(-second[:, :, 2, 2])
    errors = covariance.diagonal() ** 0.5
    return np.append(errors, covariance[0, 1] / errors.prod())


def profile_intervals__loops(alphas: Any, betas: Any, landscape: Any, threshold: float) -> Any:
    level = max(max(row) for row in landscape) - threshold / 2
    intervals = []
    for values, table in ((alphas, landscape), (betas, landscape.T)):
        best = [max(row) for row in table]
        crossings = []
        for i in range(len(values) - 1):
            if (best[i] < level) != (best[i + 1] < level):
                slope = (best[i + 1] - best[i]) / (values[i + 1] - values[i])
                crossings.append(values[i] + (level - best[i]) / slope)
        intervals.append(crossings)
    return intervals


def profile_intervals__brent(alphas: Any, betas: Any, landscape: Any, threshold: float) -> Any:
    def interval(values: Any, curve: Any) -> Any:
        def excess(x: float) -> Any:
            return np.interp(x, values, 2 * (curve.max() - curve)) - threshold

        return tuple(optimize.brentq(excess, values[curve.argmax()], values[i]) for i in (0, -1))

    return interval(alphas, landscape.max(1)), interval(betas, landscape.max(0))


def confidence_region__loops(landscape: Any, n_sigma: float) -> Any:
    threshold = 2 * math.log(1 / math.erfc(n_sigma / 2**0.5))
    top = max(map(max, landscape))
    return threshold, [[int(top - value < threshold / 2) for value in row] for row in landscape]


def confidence_region__scipy(landscape: Any, n_sigma: float) -> Any:
    threshold = stats.chi2.isf(stats.chi2.sf(n_sigma**2, 1), 2)
    return threshold, landscape >= landscape.max() - threshold / 2


def hesse_and_minos__deviance(log_l: LogL, start: Any) -> Any:
    minuit = Minuit(lambda alpha, beta: -2 * log_l(alpha, beta), alpha=start[0], beta=start[1])
    minuit.migrad()
    minuit.hesse()
    minuit.minos()
    intervals = []
    for name in ("alpha", "beta"):
        value, found = minuit.values[name], minuit.merrors[name]
        intervals.append((value + found.lower, value + found.upper))
    return minuit.errors, intervals


def hesse_and_minos__scanned_profile(log_l: LogL, start: Any) -> Any:
    minuit = Minuit(lambda point: -log_l(*point), start)
    minuit.errordef, minuit.strategy = 0.5, 2
    minuit.simplex().migrad()
    intervals = []
    for name in minuit.parameters:
        values, rise, _ = minuit.mnprofile(name, size=61, bound=2.5, subtract_min=True)
        intervals.append(values[rise < 0.5][[0, -1]])
    return np.sqrt(np.diag(minuit.covariance)), intervals


def bootstrap__global(simulate: Any, fit: Any, data: Any, n_experiments: int, rng: Any) -> Any:
    estimates = np.zeros((n_experiments, 2))
    for i in range(n_experiments):
        events = list(simulate(data.size, fit(data)[0], fit(data)[1], np.random))
        estimates[i, 0], estimates[i, 1] = fit(events)
    return estimates


def bootstrap__one_draw(simulate: Any, fit: Any, data: Any, n_experiments: int, rng: Any) -> Any:
    events = simulate(n_experiments * len(data), *fit(data), rng)
    return [fit(sample) for sample in np.split(events, n_experiments)]


def bootstrap_summary__loops(estimates: Any, cl: float) -> Any:
    def quantile(ordered: list[float], share: float) -> float:
        index, rest = divmod(share * (len(ordered) - 1), 1)
        return (1 - rest) * ordered[int(index)] + rest * ordered[int(index) + 1]

    columns = [sorted(row[k] for row in estimates) for k in range(2)]
    intervals = [[quantile(c, 0.5 - cl / 2), quantile(c, 0.5 + cl / 2)] for c in columns]
    return [statistics.stdev(column) for column in columns], intervals


def bootstrap_summary__percentiles(estimates: Any, cl: float) -> Any:
    intervals = [np.percentile(column, [50 - 50 * cl, 50 + 50 * cl]) for column in estimates.T]
    return np.sqrt(np.cov(estimates.T).diagonal()), intervals


def coverage_study__loops(alphas: Any, betas: Any, landscapes: Any, truth: Any) -> Any:
    counts, n = [0, 0, 0, 0], len(landscapes)
    for landscape in landscapes:
        (a_low, a_high), (b_low, b_high) = profile_intervals__loops(alphas, betas, landscape, 1)
        inside = confidence_region__loops(landscape, 1)[1]
        counts[0] += a_low < truth[0] < a_high
        counts[1] += b_low < truth[1] < b_high
        counts[2] += a_low < truth[0] < a_high and b_low < truth[1] < b_high
        counts[3] += inside[list(alphas).index(truth[0])][list(betas).index(truth[1])]
    return [k / n for k in counts], [math.sqrt(k * (n - k) / n**3) for k in counts]


def coverage_study__at_the_truth(alphas: Any, betas: Any, landscapes: Any, truth: Any) -> Any:
    i, j = np.searchsorted(alphas, truth[0]), np.searchsorted(betas, truth[1])
    delta = 2 * (landscapes.max(axis=(1, 2), keepdims=True) - landscapes)
    a, b = delta[:, i].min(axis=1) < 1, delta[:, :, j].min(axis=1) < 1
    hits = np.array([a, b, a & b, stats.chi2.cdf(delta[:, i, j], 2) < stats.chi2.cdf(1, 1)])
    return np.array([hits.mean(axis=1), hits.std(axis=1) / np.sqrt(len(delta))])
