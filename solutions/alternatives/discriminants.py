"""Other right answers for discriminants."""

import math
import statistics
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg, optimize, spatial, special, stats

Pdf = Callable[[Any], Any]


def cheapest_cut__loops(
    scores: Any, labels: Any, signal_cost: float, background_cost: float
) -> tuple[float, float]:
    best_cut, least = 0.0, math.inf
    for cut in scores:
        cost = 0.0
        for score, label in zip(scores, labels, strict=True):
            if label == 1 and score < cut:
                cost += signal_cost
            if label == -1 and score >= cut:
                cost += background_cost
        if cost < least:
            best_cut, least = cut, cost
    return best_cut, least


def cheapest_cut__midway(
    scores: Any, labels: Any, signal_cost: float, background_cost: float
) -> Any:
    order = scores.argsort()
    changes = np.where(labels[order] > 0, signal_cost, -background_cost)
    costs = background_cost * np.count_nonzero(labels < 0) + changes.cumsum()[:-1]
    last_dropped = costs.argmin()
    return np.array([scores[order][last_dropped : last_dropped + 2].mean(), costs.min()])


def bayes_discriminant__loops(
    points: Any, signal_pdf: Pdf, background_pdf: Pdf, signal_fraction: float
) -> tuple[list[float], list[float]]:
    ratios, probabilities = [], []
    for point in points:
        signal = signal_pdf(list(point)) * signal_fraction
        background = background_pdf(list(point)) * (1 - signal_fraction)
        ratios.append(signal / background)
        probabilities.append(signal / (signal + background))
    return ratios, probabilities


def bayes_discriminant__log_odds(
    points: Any, signal_pdf: Pdf, background_pdf: Pdf, signal_fraction: float
) -> Any:
    log_r = special.logit(signal_fraction) + np.log(signal_pdf(points) / background_pdf(points))
    return np.stack([np.exp(log_r), special.expit(log_r)])


def by_class(values: Any, labels: Any) -> list[list[Any]]:
    pairs = list(zip(values, labels, strict=True))
    return [[value for value, label in pairs if label == kind] for kind in (1, -1)]


def area_by_pairs(scores: Any, labels: Any) -> float:
    signal, background = by_class(scores, labels)
    return statistics.fmean(0.5 if s == b else float(s > b) for s in signal for b in background)


def area_by_ranks(scores: Any, labels: Any) -> Any:
    signal, background = scores[labels > 0], scores[labels < 0]
    return stats.mannwhitneyu(signal, background).statistic / (signal.size * background.size)


def roc_curve__loops(scores: Any, labels: Any) -> tuple[list[float], list[float], float]:
    signal, background = by_class(scores, labels)
    xs, ys = [0.0], [0.0]
    for cut in sorted(set(scores), reverse=True):
        xs.append(sum(score >= cut for score in background) / len(background))
        ys.append(sum(score >= cut for score in signal) / len(signal))
    return xs, ys, area_by_pairs(scores, labels)


def roc_curve__survival(scores: Any, labels: Any) -> list[Any]:
    below = np.r_[-np.inf, np.unique(scores)][::-1]
    axes = [stats.ecdf(scores[labels == kind]).sf.evaluate(below) for kind in (-1, 1)]
    return [*axes, area_by_ranks(scores, labels)]


def fisher_weights__loops(x: Any, labels: Any) -> Any:
    d = len(x[0])
    spread, means = np.zeros((d, d)), []
    for events in by_class(x, labels):
        means.append(sum(events) / len(events))
        for event in events:
            spread += np.outer(event - means[-1], event - means[-1]) / (len(events) - 1)
    return np.linalg.inv(spread).dot(means[0] - means[1])


def fisher_weights__cholesky_column(x: Any, labels: Any) -> Any:
    spread: Any = sum(np.cov(x, rowvar=False, fweights=1 * (labels == kind)) for kind in (1, -1))
    difference = np.average(x, 0, labels > 0) - np.average(x, 0, labels < 0)
    return linalg.cho_solve(linalg.cho_factor(spread), difference[:, None])


def knn_probability__loops(x: Any, labels: Any, points: Any, k: int) -> list[float]:
    sigmas = [statistics.stdev(column) for column in x.T.tolist()]
    shares = []
    for point in points:
        distances = [math.dist(point / sigmas, event / sigmas) for event in x]
        ranked = sorted(zip(distances, labels, strict=True))
        shares.append(sum(label == 1 for _, label in ranked[:k]) / k)
    return shares


def knn_probability__kd_tree(x: Any, labels: Any, points: Any, k: int) -> Any:
    mean, sigma = x.mean(axis=0), x.std(axis=0)
    _, nearest = spatial.KDTree((x - mean) / sigma).query((points - mean) / sigma, k)
    return (1 + labels[nearest].mean(axis=1)) / 2


def linear_svm__loops(x: Any, labels: Any, penalty: float) -> tuple[list[float], float]:
    rows = [
        [label * value for value in (*event, 1)]
        for event, label in zip(x.tolist(), labels.tolist(), strict=True)
    ]
    theta, length = [0.0] * len(rows[0]), 0.5
    while length > 1e-4:
        slope = [*theta[:-1], 0.0]
        for row in rows:
            if sum(t * value for t, value in zip(theta, row, strict=True)) < 1:
                slope = [s - penalty * value for s, value in zip(slope, row, strict=True)]
        theta = [t - length * s / math.hypot(*slope) for t, s in zip(theta, slope, strict=True)]
        length *= 0.99
    return theta[:-1], theta[-1]


def svm_loss(theta: Any, x: Any, labels: Any, penalty: float, rounding: float = 1e-9) -> Any:
    shortfall = 1 - labels * (x @ theta[:-1] + theta[-1])
    hinges = rounding * np.logaddexp(0, shortfall / rounding)
    return theta[:-1] @ theta[:-1] / 2 + penalty * hinges.sum()


def linear_svm__rounded_kinks(x: Any, labels: Any, penalty: float) -> tuple[Any, Any]:
    theta = optimize.minimize(svm_loss, np.zeros(x.shape[1] + 1), (x, labels, penalty, 0.02)).x
    return theta[:-1], theta[-1]


def linear_svm__restarted_simplex(x: Any, labels: Any, penalty: float) -> tuple[Any, Any]:
    theta = np.ones(x.shape[1] + 1)
    for _ in range(3):
        corners = theta + np.eye(len(theta) + 1, len(theta))
        theta = optimize.fmin(svm_loss, theta, (x, labels, penalty), initial_simplex=corners)
    return theta[:-1], theta[-1:]


def distance_from_bayes__loops(
    x: Any,
    labels: Any,
    test_x: Any,
    test_labels: Any,
    signal_pdf: Pdf,
    background_pdf: Pdf,
    sizes: Any,
) -> tuple[float, list[list[float]]]:
    _, probabilities = bayes_discriminant__loops(test_x, signal_pdf, background_pdf, 0.4)
    limit, gaps = area_by_pairs(probabilities, test_labels), []
    for n in sizes:
        w = fisher_weights__loops(x[:n], labels[:n])
        fisher = [w.dot(event) for event in test_x]
        neighbours = knn_probability__loops(x[:n], labels[:n], test_x, math.isqrt(n))
        gaps.append([limit - area_by_pairs(each, test_labels) for each in (fisher, neighbours)])
    return limit, gaps


def distance_from_bayes__ranks(
    x: Any,
    labels: Any,
    test_x: Any,
    test_labels: Any,
    signal_pdf: Pdf,
    background_pdf: Pdf,
    sizes: Any,
) -> Any:
    limit = area_by_ranks(np.log(signal_pdf(test_x)) - np.log(background_pdf(test_x)), test_labels)
    fisher = [test_x @ fisher_weights__cholesky_column(x[:n], labels[:n])[:, 0] for n in sizes]
    neighbours = [knn_probability__kd_tree(x[:n], labels[:n], test_x, int(n**0.5)) for n in sizes]
    areas = [
        [area_by_ranks(each, test_labels) for each in column] for column in (fisher, neighbours)
    ]
    return limit, limit - np.transpose(areas)
