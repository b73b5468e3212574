"""Bayes' theorem without sampling.

| the unknown is                            | use                                    |
|-------------------------------------------|----------------------------------------|
| one of a few hypotheses                   | `posterior_probabilities`              |
| the probability of a success              | `Beta`                                 |
| one parameter                             | `grid_posterior`                       |
| one parameter beside a few nuisances      | `marginal_posterior`                   |
| more than about four parameters           | `reference.mcmc`: a grid costs nᵈ      |

Grids may be uneven. Integrals over them use the trapezoidal rule.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from reference import inputs
from reference.inputs import Array

# Grid points in one call of a log-posterior. This bounds the memory.
BLOCK_POINTS = 2**15


def posterior_probabilities(priors: ArrayLike, likelihoods: ArrayLike) -> Array:
    """P(hypothesis | data). `likelihoods` has a row for each independent observation, or is one.

    The priors need not add up to 1.
    """
    prior = inputs.finite("priors", priors, ndim=1, at_least=1)
    table = np.atleast_2d(inputs.finite("likelihoods", likelihoods))
    if table.shape[1:] != prior.shape:
        raise ValueError(f"likelihoods need a column for each prior, but have shape {table.shape}")
    weights = _relative(_log("priors", prior) + _log("likelihoods", table).sum(axis=0))
    return np.asarray(weights / weights.sum())


@dataclass(frozen=True)
class Beta:
    """The density ∝ θ^(a − 1) (1 − θ)^(b − 1), which stays a Beta density as trials come in."""

    a: float
    b: float

    def __post_init__(self) -> None:
        inputs.positive("a and b", [self.a, self.b], ndim=1)

    @classmethod
    def from_measurement(cls, mean: float, sigma: float) -> "Beta":
        """The prior with the mean and the standard deviation of an earlier measurement."""
        trials = mean * (1 - mean) / float(inputs.positive("sigma", sigma, ndim=0)) ** 2 - 1
        if not trials > 0:
            raise ValueError(f"no Beta density has mean {mean} and standard deviation {sigma}")
        return cls(mean * trials, (1 - mean) * trials)

    def updated(self, successes: int, trials: int) -> "Beta":
        inputs.count("trials", trials, at_least=inputs.count("successes", successes))
        return Beta(self.a + successes, self.b + trials - successes)

    @property
    def mean(self) -> float:
        return self.a / (self.a + self.b)

    @property
    def std(self) -> float:
        return math.sqrt(self.mean * (1 - self.mean) / (self.a + self.b + 1))

    @property
    def mode(self) -> float:
        rise, fall = max(self.a - 1, 0), max(self.b - 1, 0)
        if rise + fall > 0:
            return rise / (rise + fall)
        if self.a == self.b or max(self.a, self.b) < 1:
            raise ValueError(f"{self} is flat or peaks at both ends, so it has no single mode")
        return float(self.a > self.b)

    def log_density(self, theta: ArrayLike) -> Array:
        x = inputs.finite("theta", theta)
        inside = np.clip(x, 0, 1)
        shape = scipy.special.xlogy(self.a - 1, inside) + scipy.special.xlog1py(self.b - 1, -inside)
        return np.where(x == inside, shape - scipy.special.betaln(self.a, self.b), -np.inf)

    def central_interval(self, level: float) -> tuple[float, float]:
        low, high = scipy.special.betaincinv(self.a, self.b, _tails(level))
        return float(low), float(high)


@dataclass(frozen=True)
class GridPosterior:
    """A density of area 1 on a rising grid, from `grid_posterior` or `marginal_posterior`."""

    grid: Array
    density: Array

    @property
    def mean(self) -> float:
        return float(np.trapezoid(self.grid * self.density, self.grid))

    @property
    def std(self) -> float:
        return math.sqrt(np.trapezoid((self.grid - self.mean) ** 2 * self.density, self.grid))

    @property
    def mode(self) -> float:
        """The first grid point of highest density."""
        return float(self.grid[self.density.argmax()])

    def cdf(self, x: ArrayLike) -> Array:
        """The probability below x, interpolated linearly between grid points."""
        areas = np.cumsum(np.diff(self.grid) * (self.density[1:] + self.density[:-1]))
        return np.asarray(np.interp(inputs.finite("x", x), self.grid, np.r_[0, areas / areas[-1]]))

    def quantile(self, share: ArrayLike) -> Array:
        """The first point with this much probability below it, such as an upper limit."""
        wanted, below = inputs.finite("share", share), self.cdf(self.grid)
        if ((wanted < 0) | (wanted > 1)).any():
            raise ValueError("share must lie between 0 and 1")
        # np.interp would do, but for the flat stretches where the density is zero.
        cell = np.maximum(np.searchsorted(below, wanted) - 1, 0)
        part = (wanted - below[cell]) / np.maximum(np.diff(below)[cell], np.finfo(float).tiny)
        return np.asarray(self.grid[cell] + part * np.diff(self.grid)[cell])

    def central_interval(self, level: float) -> tuple[float, float]:
        """The interval that leaves out the same probability on either side."""
        low, high = self.quantile(_tails(level))
        return float(low), float(high)

    def shortest_interval(self, level: float) -> tuple[float, float]:
        """The shortest single interval that holds `level`. It may span a gap between two peaks."""
        spare, below = 2 * _tails(level)[0], self.cdf(self.grid)
        # The width is linear between grid points, so the best interval has an end on one.
        starts, ends = below <= spare, below >= level
        lows = np.r_[self.grid[starts], self.quantile(below[ends] - level)]
        highs = np.r_[self.quantile(np.minimum(below[starts] + level, 1)), self.grid[ends]]
        best = np.argmin(highs - lows)
        return float(lows[best]), float(highs[best])


def grid_posterior(
    grid: ArrayLike, log_likelihood: ArrayLike, prior: ArrayLike = 1.0
) -> GridPosterior:
    """The posterior from ln L and the prior density at each grid point. ln L may be −inf."""
    points, log_prior = _rising(grid), _log("prior", inputs.finite("prior", prior))
    log_l = _log_values("log_likelihood", log_likelihood, points.shape)
    if log_prior.shape not in ((), points.shape):
        raise ValueError(f"prior must have shape {points.shape}, not {log_prior.shape}")
    heights = _relative(log_l + log_prior)
    return GridPosterior(points, heights / np.trapezoid(heights, points))


def marginal_posterior(
    log_posterior: Callable[..., ArrayLike], grids: Sequence[ArrayLike], *, keep: int = 0
) -> GridPosterior:
    """The posterior of the parameter `keep`, with all the others integrated out.

    `log_posterior` need not be normalised. It takes an array for each parameter, all of one
    length, and is evaluated at every combination of the grids' points.
    """
    axes = [_rising(grid) for grid in grids]
    if not inputs.count("keep", keep) < len(axes):
        raise ValueError(f"keep is {keep}, but there are {len(axes)} grid(s)")
    shape = [len(axis) for axis in axes]
    log_widths = [np.log(np.convolve(np.diff(axis), [0.5, 0.5])) for axis in axes]
    log_widths[keep][:] = 0
    log_sums, size = np.full(shape[keep], -np.inf), math.prod(shape)
    for start in range(0, size, BLOCK_POINTS):
        index = np.unravel_index(np.arange(start, min(start + BLOCK_POINTS, size)), shape)
        values = log_posterior(*(axis[i] for axis, i in zip(axes, index, strict=True)))
        terms = _log_values("log_posterior", values, index[0].shape)
        terms = terms + sum(width[i] for width, i in zip(log_widths, index, strict=True))
        if (top := terms.max()) > -np.inf:
            sums = np.bincount(index[keep], np.exp(terms - top), shape[keep])
            log_sums = np.logaddexp(log_sums, top + _log("sums", sums))
    return grid_posterior(axes[keep], log_sums)


def _rising(grid: ArrayLike) -> Array:
    points = inputs.finite("grid", grid, ndim=1, at_least=2)
    if (np.diff(points) <= 0).any():
        raise ValueError("a grid must rise strictly")
    return points


def _log(name: str, values: ArrayLike) -> Array:
    if np.less(values, 0).any():
        raise ValueError(f"{name} must not be negative")
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(values))


def _log_values(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Array:
    array = np.asarray(values, dtype=float)
    if array.shape != shape:
        raise ValueError(f"{name} must give a value for each point: {shape}, not {array.shape}")
    if not (array < np.inf).all():
        raise ValueError(f"{name} is NaN or +inf on the grid. Use −inf for what is ruled out")
    return array


def _relative(log_weights: Array) -> Array:
    """The weights over the largest one, which cannot all underflow."""
    if log_weights.max() == -np.inf:
        raise ValueError("prior × likelihood is zero everywhere, so there is no posterior")
    return np.asarray(np.exp(log_weights - log_weights.max()))


def _tails(level: float) -> list[float]:
    if not 0 < level < 1:
        raise ValueError(f"level must be a probability such as 0.9, not {level}")
    return [(1 - level) / 2, (1 + level) / 2]
