"""Other right answers for function approximation."""

import math
import statistics
from typing import Any

import numpy as np
from iminuit import Minuit
from scipy import linalg, optimize, stats


def design_matrix__loops(x: Any, centres: Any, width: float) -> list[list[float]]:
    return [[1] + [math.exp(-((p - c) ** 2) / (2 * width**2)) for c in centres] for p in x]


def design_matrix__scipy(x: Any, centres: Any, width: float) -> Any:
    bump = stats.norm(0, width)
    return np.insert(bump.pdf(np.subtract.outer(x, centres)) / bump.pdf(0), 0, 1, axis=1)


def empirical_risk__loops(weights: Any, design: Any, y: Any, loss: str) -> float:
    total = 0.0
    for row, value in zip(design, y, strict=True):
        miss = value - sum(w * phi for w, phi in zip(weights, row, strict=True))
        total += miss * miss if loss == "squared" else abs(miss)
    return total / len(y)


def empirical_risk__norm(weights: Any, design: Any, y: Any, loss: str) -> Any:
    order = {"absolute": 1, "squared": 2}[loss]
    return np.linalg.norm(design.dot(weights) - y, order, axis=0, keepdims=True) ** order / y.size


def fit_weights__loops(design: Any, y: Any, penalty: float) -> Any:
    n, p = len(design), len(design[0])
    matrix, vector = penalty * np.eye(p), np.zeros((p, 1))
    for i in range(n):
        for j in range(p):
            vector[j] += design[i][j] * y[i] / n
            for k in range(p):
                matrix[j, k] += design[i][j] * design[i][k] / n
    return np.linalg.inv(matrix) @ vector


def fit_weights__extra_points(design: Any, y: Any, penalty: float) -> Any:
    n, p = design.shape
    return np.linalg.lstsq(np.r_[design, np.sqrt(n * penalty) * np.eye(p)], np.pad(y, (0, p)))[0]


def risk_curves__loops(
    design: Any, y: Any, new_design: Any, new_y: Any, penalties: Any, n_folds: int
) -> list[list[float]]:
    training, new, validated = [], [], []
    for penalty in penalties:
        weights = fit_weights__loops(design, y, penalty)[:, 0]
        training.append(empirical_risk__loops(weights, design, y, "squared"))
        new.append(empirical_risk__loops(weights, new_design, new_y, "squared"))
        total = 0.0
        for k in range(n_folds):
            rest = [i for i in range(len(y)) if i % n_folds != k]
            weights = fit_weights__loops(design[rest], y[rest], penalty)[:, 0]
            total += empirical_risk__loops(weights, design[k::n_folds], y[k::n_folds], "squared")
        validated.append(total / n_folds)
    return [training, new, validated]


def risk_curves__without_refitting(
    design: Any, y: Any, new_design: Any, new_y: Any, penalties: Any, n_folds: int
) -> Any:
    n, gram = len(y), design @ design.T
    folds = np.arange(n).reshape(-1, n_folds).T
    rows = []
    for penalty in penalties:
        weights = design.T @ np.linalg.solve(gram + n * penalty * np.eye(n), y)
        inverse = np.linalg.inv(gram + (n - n / n_folds) * penalty * np.eye(n))
        held_out = [np.linalg.solve(inverse[np.ix_(k, k)], (inverse @ y)[k]) for k in folds]
        misses = (y - design @ weights, new_y - new_design @ weights, held_out)
        rows.append([np.mean(np.square(each)) for each in misses])
    return np.transpose(rows)


def weight_posterior__point_by_point(
    design: Any, y: Any, noise: float, prior_width: float, new_design: Any
) -> tuple[Any, Any, list[float]]:
    mean, covariance = np.zeros(len(design[0])), prior_width**2 * np.eye(len(design[0]))
    for row, value in zip(design, y, strict=True):
        gain = covariance @ row / (row @ covariance @ row + noise**2)
        mean = mean + gain * (value - row @ mean)
        covariance = covariance - np.outer(gain, row @ covariance)
    return mean, covariance, [math.sqrt(row @ covariance @ row) for row in new_design]


def weight_posterior__cholesky(
    design: Any, y: Any, noise: float, prior_width: float, new_design: Any
) -> list[Any]:
    identity = np.eye(design.shape[1])
    factor = np.linalg.cholesky(design.T @ design + (noise / prior_width) ** 2 * identity)
    root = noise * linalg.solve_triangular(factor, identity, lower=True)
    mean = linalg.cho_solve((factor, True), design.T @ y)
    return [mean, root.T @ root, np.linalg.norm(root @ new_design.T, axis=0)]


def network(x: float, w: Any) -> Any:
    n = len(w) // 3
    return w[0] + sum(w[h] * math.tanh(w[n + h] + w[2 * n + h] * x) for h in range(1, n + 1))


def networks(x: Any, w: Any) -> Any:
    v, a, u = np.split(w[..., 1:, None], 3, axis=-2)
    return w[..., :1] + np.sum(v * np.tanh(a + u * x), axis=-2)


def network_log_posterior__loops(
    weights: Any, x: Any, y: Any, noise: float, prior_width: float
) -> float:
    total = 0.0
    for point, value in zip(x, y, strict=True):
        total -= (value - network(point, weights)) ** 2 / (2 * noise**2)
    for weight in weights:
        total -= weight**2 / (2 * prior_width**2)
    return total


def pulls(weights: Any, x: Any, y: Any, noise: float, prior_width: float) -> Any:
    return np.r_[(y - networks(x, weights)) / noise, weights / prior_width]


def network_log_posterior__scipy(
    weights: Any, x: Any, y: Any, noise: float, prior_width: float
) -> Any:
    return np.sum(
        stats.norm.logpdf(pulls(weights, x, y, noise, prior_width)) - stats.norm.logpdf(0)
    )


def network_prediction__loops(new_x: Any, draws: Any, *data: Any) -> list[list[float]]:
    def cost(weights: Any) -> float:
        return -network_log_posterior__loops(weights, *data)

    best = optimize.minimize(cost, min(draws, key=cost)).x
    columns = [[float(network(point, weights)) for weights in draws] for point in new_x]
    return [
        [network(point, best) for point in new_x],
        [statistics.mean(column) for column in columns],
        [statistics.stdev(column) for column in columns],
    ]


def network_prediction__default_migrad(new_x: Any, draws: Any, *data: Any) -> Any:
    def cost(weights: Any) -> Any:
        return np.sum(pulls(weights, *data) ** 2) / 2

    best = np.array(Minuit(cost, min(draws, key=cost)).migrad().values)
    curves = networks(new_x, draws)
    return networks(new_x, best), curves.mean(axis=0), curves.std(axis=0, ddof=1)


def network_prediction__least_squares(new_x: Any, draws: Any, *data: Any) -> Any:
    start = draws[np.argmin([np.linalg.norm(pulls(weights, *data)) for weights in draws])]
    best, curves = optimize.least_squares(pulls, start, args=data).x, networks(new_x, draws)
    return np.array([networks(new_x, best), curves.mean(axis=0), stats.tstd(curves)])
