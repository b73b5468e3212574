"""Other right answers for kernel density estimation."""

import math
import statistics
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import integrate, optimize, spatial, special, stats

Pdf = Callable[[Any], Any]


def bump(x: float, centre: float, width: float) -> float:
    return math.exp(-((x - centre) ** 2) / (2 * width**2)) / (width * math.sqrt(2 * math.pi))


def gaussian_kde__loops(x: Any, data: Any, bandwidth: float) -> list[float]:
    return [sum(bump(point, centre, bandwidth) for centre in data) / len(data) for point in x]


def gaussian_kde__scipy_column(x: Any, data: Any, bandwidth: float) -> Any:
    return stats.norm.pdf(x.reshape(-1, 1), data, bandwidth).mean(axis=1, keepdims=True)


def compact_kde__loops(x: Any, data: Any, bandwidth: float, kernel: str) -> list[float]:
    density = []
    for point in x:
        total = 0.0
        for centre in data:
            if abs(point - centre) < bandwidth:
                total += (
                    0.5 if kernel == "box" else 0.75 - 0.75 * ((point - centre) / bandwidth) ** 2
                )
        density.append(total / len(data) / bandwidth)
    return density


def compact_kde__beta(x: Any, data: Any, bandwidth: float, kernel: str) -> Any:
    order = {"box": 1, "epanechnikov": 2}[kernel]
    return stats.beta.pdf(x[:, None], order, order, data - bandwidth, 2 * bandwidth).mean(axis=1)


def kde_nd__loops(points: Any, data: Any) -> tuple[list[float], list[float]]:
    n, d = len(data), len(data[0])
    factor = math.pow(4 / (d + 2) / n, 1 / (d + 4))
    widths = [factor * statistics.stdev(column) for column in data.T.tolist()]
    density = [
        sum(math.prod(map(bump, point, row, widths)) for row in data) / n for point in points
    ]
    return density, widths


def kde_nd__distances(points: Any, data: Any) -> list[Any]:
    n, d = data.shape
    variances = np.diag(np.cov(data.T)) * (n * (d + 2) / 4) ** (-2 / (d + 4))
    squares = spatial.distance.cdist(points, data, "seuclidean", V=variances) ** 2
    norm = n * np.sqrt(np.prod(2 * np.pi * variances))
    return [np.exp(-squares / 2).sum(axis=1) / norm, np.sqrt(variances)]


def loo_bandwidth__loops(data: Any) -> Any:
    values, spread = list(data), statistics.pstdev(data)

    def score(h: float) -> float:
        return sum(
            math.log(sum(bump(x, other, h) for other in values[:i] + values[i + 1 :]))
            for i, x in enumerate(values)
        )

    return max((0.02 * spread * 1.05**k for k in range(81)), key=score)


def loo_cost(h: Any, data: Any) -> Any:
    log_kernels = stats.norm.logpdf(data[:, None], data, h)
    return -special.logsumexp(log_kernels, b=1 - np.eye(len(data)), axis=1).mean()


def loo_bandwidth__brent(data: Any) -> Any:
    bounds = 0.02 * data.std(), data.std()
    return optimize.minimize_scalar(loo_cost, bounds=bounds, args=(data,)).x


def loo_bandwidth__simplex(data: Any) -> Any:
    def cost(log_h: Any) -> float:
        return float(loo_cost(np.exp(log_h[0]), data))

    return np.exp(optimize.minimize(cost, [math.log(data.std() / 2)], method="Nelder-Mead").x)


def reflected_kde__loops(x: Any, data: Any, bandwidth: float, lo: float, hi: float) -> list[float]:
    centres = [image for point in data for image in (point, 2 * lo - point, 2 * hi - point)]
    return [
        sum(bump(point, centre, bandwidth) for centre in centres) / len(data)
        if lo <= point <= hi
        else 0
        for point in x
    ]


def reflected_kde__mirrors_x(x: Any, data: Any, bandwidth: float, lo: float, hi: float) -> Any:
    folded = np.stack([x, lo - (x - lo), hi + (hi - x)])
    density = stats.norm.pdf(folded[..., None], data, bandwidth).mean(axis=2).sum(axis=0)
    density[(x < lo) | (x > hi)] = 0
    return density


def adaptive_kde__loops(x: Any, data: Any, bandwidth: float) -> tuple[float, ...]:
    pilot = gaussian_kde__loops(data, data, bandwidth)
    typical = statistics.geometric_mean(pilot)
    widths = [bandwidth * (p / typical) ** -0.5 for p in pilot]
    return tuple(statistics.fmean(map(bump, [point] * len(data), data, widths)) for point in x)


def adaptive_kde__scipy(x: Any, data: Any, bandwidth: float) -> Any:
    pilot = stats.norm.pdf(data[:, None], data, bandwidth).sum(axis=0)
    return stats.norm.pdf(x[:, None], data, bandwidth / np.sqrt(pilot / stats.gmean(pilot))).mean(1)


def smoothing_study__loops(true_pdf: Pdf, data: Any, sizes: Any, bandwidths: Any, grid: Any) -> Any:
    def error(n: int, h: float) -> Any:
        estimate = gaussian_kde__loops(grid, data[:n], h)
        squares = [(f - true_pdf(x)) ** 2 for f, x in zip(estimate, grid, strict=True)]
        return sum(squares) * (grid[1] - grid[0])

    return [[error(n, h) for h in bandwidths] for n in sizes]


def smoothing_study__cumsum(
    true_pdf: Pdf, data: Any, sizes: Any, bandwidths: Any, grid: Any
) -> Any:
    bumps = stats.norm.pdf(grid, data[:, None, None], bandwidths[:, None])
    counts = np.array(sizes)
    estimates = bumps.cumsum(axis=0)[counts - 1] / counts[:, None, None]
    return integrate.trapezoid((estimates - true_pdf(grid)) ** 2, grid)
