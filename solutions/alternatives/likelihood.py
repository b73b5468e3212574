"""Other right answers for likelihood landscapes."""

import itertools
import math
import random
from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from iminuit import Minuit
from iminuit.cost import UnbinnedNLL
from numpy.polynomial import Polynomial
from scipy import integrate, ndimage, optimize

LogL = Callable[[float, float], float]


def density_at(x: float, alpha: float, beta: float, lo: float, hi: float) -> float:
    def antiderivative(t: float) -> float:
        return t + alpha * t * t / 2 + beta * t * t * t / 3

    if x < lo or x > hi:
        return 0
    return (1 + alpha * x + beta * x * x) / (antiderivative(hi) - antiderivative(lo))


def quadratic_pdf__loops(x: Any, alpha: float, beta: float, lo: float, hi: float) -> list[float]:
    return [density_at(point, alpha, beta, lo, hi) for point in x]


def quadratic_pdf__quadrature(x: Any, alpha: float, beta: float, lo: float, hi: float) -> Any:
    shape = Polynomial([1, alpha, beta])
    return shape(x) / integrate.quad(shape, lo, hi)[0] * (np.clip(x, lo, hi) == x)


def sample_quadratic__loops(n: int, a: float, b: float, lo: float, hi: float, rng: Any) -> Any:
    ceiling = 1.1 * max(density_at(x, a, b, lo, hi) for x in np.linspace(lo, hi, 50))
    events: list[float] = []
    while len(events) < n:
        x = random.uniform(lo, hi)
        if random.uniform(0, ceiling) < density_at(x, a, b, lo, hi):
            events.append(x)
    return events


def sample_quadratic__global(n: int, a: float, b: float, lo: float, hi: float, rng: Any) -> Any:
    reach = max(abs(lo), abs(hi))
    ceiling = 1 + abs(a) * reach + abs(b) * reach**2
    events = np.full(n, np.nan)
    while (missing := np.flatnonzero(np.isnan(events))).size:
        x = np.random.uniform(lo, hi, missing.size)
        kept = ceiling * np.random.rand(missing.size) <= np.polyval([b, a, 1], x)
        events[missing[kept]] = x[kept]
    return events


def sample_quadratic__inverse(n: int, a: float, b: float, lo: float, hi: float, rng: Any) -> Any:
    grid = np.linspace(lo, hi, 2000)
    areas = Polynomial([1, a, b]).integ(lbnd=lo)(grid)
    return np.interp(np.random.default_rng().random((n, 1)), areas / areas[-1], grid)


def log_likelihood__loops(data: Any, alpha: float, beta: float, lo: float, hi: float) -> float:
    total = 0.0
    for x in data:
        density = density_at(x, alpha, beta, lo, hi)
        if density <= 0:
            return float("-inf")
        total += math.log(density)
    return total


def log_likelihood__clipped(data: Any, alpha: float, beta: float, lo: float, hi: float) -> Any:
    return np.log(quadratic_pdf__quadrature(data, alpha, beta, lo, hi).clip(0)).sum(keepdims=True)


def raster_scan__loops(log_l: LogL, alphas: Any, betas: Any) -> Any:
    table = np.zeros((len(alphas), len(betas)))
    for i in range(len(alphas)):
        for j in range(len(betas)):
            table[i][j] = log_l(alphas[i], betas[j])
    return table


def raster_scan__vectorize(log_l: LogL, alphas: Any, betas: Any) -> Any:
    return np.vectorize(log_l)(*np.meshgrid(alphas, betas, indexing="ij"))


def fit_quadratic__simplex(data: Any, lo: float, hi: float) -> Any:
    def cost(parameters: Any) -> float:
        return -log_likelihood__loops(data, parameters[0], parameters[1], lo, hi)

    return optimize.minimize(cost, [0.5, 0.5], method="Nelder-Mead").x


def fit_quadratic__unbinned_nll(data: Any, lo: float, hi: float) -> Any:
    def pdf(x: Any, alpha: float, beta: float) -> Any:
        return quadratic_pdf__quadrature(x, alpha, beta, lo, hi)

    return Minuit(UnbinnedNLL(data, pdf), alpha=0.5, beta=0.5).migrad().values


def fit_quadratic__zooming_grid(data: Any, lo: float, hi: float) -> Any:
    def score(point: Any) -> Any:
        return log_likelihood__clipped(data, point[0], point[1], lo, hi)[0]

    best: Any = np.zeros(2)
    for half_width in (1.5, 0.5, 0.15, 0.05):
        offsets = itertools.product(np.linspace(-half_width, half_width, 11), repeat=2)
        points = [best + offset for offset in offsets]
        best = max(points, key=score)
    return best


def global_maximum__filter(log_l: LogL, alphas: Any, betas: Any) -> Any:
    table = raster_scan__vectorize(log_l, alphas, betas)
    starts = np.argwhere(table == ndimage.maximum_filter(table, 3))

    def cost(point: Any) -> float:
        return -log_l(*point)

    fits = [optimize.minimize(cost, [alphas[i], betas[j]]) for i, j in starts]
    return min(fits, key=lambda fit: fit.fun).x


def global_maximum__compass(log_l: LogL, alphas: Any, betas: Any) -> Any:
    def climb(a: float, b: float) -> tuple[float, float]:
        step = 0.1
        while step > 1e-4:
            moves = [(a, b), (a + step, b), (a - step, b), (a, b + step), (a, b - step)]
            best = max(moves, key=lambda point: log_l(*point))
            step /= 2 if best == (a, b) else 1
            a, b = best
        return a, b

    t = raster_scan__loops(log_l, alphas, betas)
    tops = [
        climb(alphas[i], betas[j])
        for i, j in itertools.product(range(1, len(alphas) - 1), range(1, len(betas) - 1))
        if t[i, j] > max(t[i - 1, j], t[i + 1, j], t[i, j - 1], t[i, j + 1])
    ]
    return max(tops, key=lambda point: log_l(*point))


def plot_landscape__filled(alphas: Any, betas: Any, landscape: Any) -> Any:
    plt.figure()
    a, b = np.meshgrid(alphas, betas, indexing="ij")
    plt.contourf(a, b, -2 * (landscape - landscape.max()), [0, 2.3, 6.18, 11.83], extend="max")
    plt.colorbar(label="2 Δln L")
    plt.scatter(a.flat[landscape.argmax()], b.flat[landscape.argmax()])
    plt.xlabel(r"$\alpha$")
    plt.ylabel(r"$\beta$")
    plt.show()
    return plt.gcf()


def plot_landscape__shaded(alphas: Any, betas: Any, landscape: Any) -> Any:
    figure, axes = plt.subplots()
    axes.contourf(alphas, betas, landscape.T, 8)
    for level in (2.30, 6.18, 11.83):
        axes.clabel(axes.contour(alphas, betas, landscape.T, [landscape.max() - level / 2]))
    ((i, j),) = np.argwhere(landscape == landscape.max())
    axes.errorbar([alphas[i]], [betas[j]], fmt="o")
    axes.set(xlabel="Alpha", ylabel="Beta")
    return figure, axes


def plot_landscape__crosshairs(alphas: Any, betas: Any, landscape: Any) -> Any:
    figure, axes = plt.subplots()
    axes.contourf(alphas, betas, 2 * (landscape.max() - landscape.T), [0, 2.3, 6.18, 11.83, 20])
    axes.axvline(alphas[landscape.max(axis=1).argmax()])
    axes.axhline(betas[landscape.max(axis=0).argmax()])
    axes.set(xlabel="asymmetry α", ylabel="curvature β")
    return figure


def plot_landscape__image(alphas: Any, betas: Any, landscape: Any) -> Any:
    figure, axes = plt.subplots()
    drop, extent = 2 * (landscape.max() - landscape.T), (alphas[0], alphas[-1], betas[0], betas[-1])
    figure.colorbar(axes.imshow(drop, origin="lower", extent=extent, aspect="auto"))
    axes.contour(drop, [2.3, 6.18, 11.83], origin="lower", extent=extent)
    j, i = divmod(drop.argmin(), len(alphas))
    axes.plot(alphas[i], betas[j], "w*")
    axes.set(xlabel="alpha", ylabel="beta")
    return figure


def plot_landscape__likelihood_ratio(alphas: Any, betas: Any, landscape: Any) -> Any:
    figure, axes = plt.subplots()
    ratio = np.exp(landscape - landscape.max())
    axes.contour(alphas, betas, ratio.T, np.exp(-np.array([11.83, 6.18, 2.3]) / 2))
    rows, columns = np.nonzero(ratio == 1)
    axes.scatter(alphas[rows], betas[columns])
    figure.supxlabel("α")
    figure.supylabel("β")
    return figure
