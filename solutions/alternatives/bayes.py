"""Other right answers for Bayes' theorem."""

import itertools
import math
from typing import Any

import numpy as np
from scipy import integrate, optimize, special, stats


def area(heights: Any, grid: Any) -> Any:
    steps = range(len(grid) - 1)
    return sum((grid[i + 1] - grid[i]) * (heights[i] + heights[i + 1]) / 2 for i in steps)


def first_past(share: float, grid: Any, density: Any) -> Any:
    """With a plain running sum, the crudest way to a quantile."""
    total = 0.0
    for x, height in zip(grid, density, strict=True):
        total += height * (grid[1] - grid[0])
        if total >= share:
            return x
    return grid[-1]


def posterior_probabilities__one_by_one(priors: Any, likelihoods: Any) -> list[float]:
    belief = list(priors)
    for row in likelihoods:
        joint = [p * likelihood for p, likelihood in zip(belief, row, strict=True)]
        belief = [p / sum(joint) for p in joint]
    return belief


def posterior_probabilities__softmax(priors: Any, likelihoods: Any) -> Any:
    return special.softmax(np.log(priors) + np.log(likelihoods).sum(axis=0))


def grid_posterior__loops(grid: Any, prior: Any, log_likelihood: Any) -> list[float]:
    top = max(log_likelihood)
    heights = [prior[i] * math.exp(log_likelihood[i] - top) for i in range(len(grid))]
    total = area(heights, grid)
    return [height / total for height in heights]


def grid_posterior__logsumexp(grid: Any, prior: Any, log_likelihood: Any) -> Any:
    widths = np.convolve(np.diff(grid), [0.5, 0.5])
    return prior * np.exp(log_likelihood - special.logsumexp(log_likelihood, b=prior * widths))


def beta_prior__textbook(mean: float, sigma: float) -> list[float]:
    a = ((1 - mean) / sigma**2 - 1 / mean) * mean**2
    return [a, a * (1 / mean - 1)]


def beta_prior__root(mean: float, sigma: float) -> tuple[float, float]:
    odds = (1 - mean) / mean
    a = optimize.brentq(lambda a: stats.beta.std(a, a * odds) - sigma, 0.01, 1e4)
    return a, a * odds


def coin_estimates__weighted_means(heads: int, tosses: int, a: float, b: float) -> list[float]:
    mle = heads / tosses
    mean = np.average([a / (a + b), mle], weights=[a + b, tosses])
    peak = np.average([(a - 1) / (a + b - 2), mle], weights=[a + b - 2, tosses])
    return [float(mean), float(peak), mle]


def coin_estimates__scipy(heads: int, tosses: int, a: float, b: float) -> Any:
    posterior = stats.beta(a + heads, b + tosses - heads)
    peak = optimize.fminbound(lambda theta: -posterior.logpdf(theta), 0, 1, xtol=1e-8)
    return np.array([posterior.mean(), peak, heads / tosses])


def credible_intervals__every_pair(grid: Any, density: Any, level: float) -> Any:
    central = [first_past(share, grid, density) for share in ((1 - level) / 2, (1 + level) / 2)]
    cells, best = (density * (grid[1] - grid[0])).tolist(), (0, len(grid) - 1)
    for i in range(len(grid)):
        total = 0.0
        for j in range(i, len(grid)):
            total += cells[j]
            if total >= level:
                best = (i, j) if j - i < best[1] - best[0] else best
                break
    return central, [grid[best[0]], grid[best[1]]]


def credible_intervals__sliding_tail(grid: Any, density: Any, level: float) -> Any:
    below = integrate.cumulative_trapezoid(density, grid, initial=0)

    def interval(tail: float) -> Any:
        return np.interp([tail, tail + level], below, grid)

    best = optimize.fminbound(lambda tail: np.ptp(interval(tail)), 0, 1 - level)
    return np.array([interval((1 - level) / 2), interval(float(best))])


def credible_intervals__water_level(grid: Any, density: Any, level: float) -> Any:
    below, tails = np.cumsum(density) / np.sum(density), [(1 - level) / 2, (1 + level) / 2]
    water = optimize.bisect(
        lambda height: np.trapezoid(density * (density > height), grid) - level, 0, density.max()
    )
    return grid[[np.abs(below - tail).argmin() for tail in tails]], grid[density > water][[0, -1]]


def marginal_posterior__loops(log_posterior: Any, grids: Any) -> tuple[list[float], int]:
    values = {point: float(log_posterior(*point)) for point in itertools.product(*grids)}
    top = max(values.values())

    def integral(*fixed: float) -> Any:
        if len(fixed) == len(grids):
            return math.exp(values[fixed] - top)
        grid = grids[len(fixed)]
        return area([integral(*fixed, x) for x in grid], grid)

    total = integral()
    return [integral(x) / total for x in grids[0]], len(values)


def marginal_posterior__logsumexp(log_posterior: Any, grids: Any) -> tuple[Any, Any]:
    widths = math.prod(np.ix_(*(np.convolve(np.diff(grid), [0.5, 0.5]) for grid in grids[1:])))
    table = log_posterior(*np.ix_(*grids))
    log_marginal = special.logsumexp(table, tuple(range(1, len(grids))), b=widths)
    heights = special.softmax(log_marginal)
    return heights / integrate.trapezoid(heights, grids[0]), np.prod([len(each) for each in grids])


def branching_ratio__loops(
    seen: int, decays: int, earlier: Any, efficiency: Any, level: float
) -> list[float]:
    (a, b), (c, d) = beta_prior__textbook(*earlier), beta_prior__textbook(*efficiency)
    thetas, heights = [i / 1000 for i in range(1, 1000)], []
    for theta in thetas:
        total = 0.0
        for e in (j / 100 for j in range(1, 100)):
            likelihood = (theta * e) ** seen * (1 - theta * e) ** (decays - seen)
            total += likelihood * e ** (c - 1) * (1 - e) ** (d - 1)
        heights.append(total * theta ** (a - 1) * (1 - theta) ** (b - 1))
    density = np.array(heights) / area(heights, thetas)
    ends = [first_past(share, thetas, density) for share in ((1 - level) / 2, (1 + level) / 2)]
    return [area(density * thetas, thetas), *ends]


def branching_ratio__gauss_jacobi(
    seen: int, decays: int, earlier: Any, efficiency: Any, level: float
) -> Any:
    c, d = beta_prior__textbook(*efficiency)
    nodes, weights = special.roots_jacobi(60, d - 1, c - 1)
    thetas = np.linspace(0, 1, 501)
    likelihood = stats.binom.pmf(seen, decays, np.outer(thetas, (nodes + 1) / 2)) @ weights
    a, b = beta_prior__textbook(*earlier)
    heights = likelihood * stats.beta.pdf(thetas, a, b)
    below = integrate.cumulative_trapezoid(heights, thetas, initial=0)
    ends = np.interp([(1 - level) / 2, (1 + level) / 2], below / below[-1], thetas)
    return np.r_[np.average(thetas, weights=heights), ends]
