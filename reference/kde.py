"""Kernel density estimates.

`data` has shape (N,) or (N, d). In one dimension `x` may have any shape; in d it has (..., d).
A bandwidth is one number or one a dimension: the standard deviation of a Gaussian kernel, and the
half-width of a box or Epanechnikov kernel.

| you want                                   | use                              |
|--------------------------------------------|----------------------------------|
| the estimate                               | `density`                        |
| a likelihood, with events in the far tails | `log_density`                    |
| a bandwidth                                | `rule_of_thumb`, `loo_bandwidth` |
| no loss at a boundary                      | `reflected_density`              |
| smooth tails beside a sharp peak           | `adaptive_density`               |
"""

from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from reference import inputs
from reference.inputs import Array

Kernel = Literal["gaussian", "box", "epanechnikov"]

# Pairs in one block. Small blocks stay in the processor's cache, and bound the memory.
BLOCK_PAIRS = 2**15

_COMPACT_KERNELS: dict[str, Callable[[Array], Array]] = {
    "box": lambda u: np.where(np.abs(u) <= 1, 0.5, 0.0),
    "epanechnikov": lambda u: 0.75 * np.maximum(1 - u**2, 0),
}


def density(
    x: ArrayLike, data: ArrayLike, bandwidth: ArrayLike, *, kernel: Kernel = "gaussian"
) -> Array:
    """The mean of one kernel on each data point. In d dimensions, a kernel is a product of d."""
    if kernel == "gaussian":
        return np.exp(log_density(x, data, bandwidth))
    if kernel not in _COMPACT_KERNELS:
        raise ValueError(f"kernel must be gaussian, box or epanechnikov, not {kernel!r}")
    points, sample, widths, shape = _scaled(x, data, bandwidth)
    means = np.empty(len(points))
    for rows in _blocks(len(points), len(sample)):
        factors = _COMPACT_KERNELS[kernel](points[rows, None] - sample)
        means[rows] = factors.prod(axis=2).mean(axis=1)
    return np.reshape(means / widths.prod(), shape)


def log_density(x: ArrayLike, data: ArrayLike, bandwidth: ArrayLike) -> Array:
    """The log of the Gaussian estimate. It stays finite however far x lies from the data."""
    points, sample, widths, shape = _scaled(x, data, bandwidth)
    return np.reshape(_log_kernel_sums(points, sample) - _log_norm(len(sample), widths), shape)


def rule_of_thumb(data: ArrayLike) -> Array:
    """hⱼ = σⱼ (4 / ((d + 2) N))^(1 / (d + 4)), which is best if the data are Gaussian."""
    n, d = _sample(data, at_least=2).shape
    return np.asarray(_spread(data) * (4 / ((d + 2) * n)) ** (1 / (d + 4)))


def loo_log_likelihood(data: ArrayLike, bandwidth: ArrayLike) -> float:
    """Σᵢ ln f₋ᵢ(xᵢ): how well each point is predicted by the Gaussian estimate of all others."""
    n = len(_sample(data, at_least=2))
    _, sample, widths, _ = _scaled(data, data, bandwidth)
    log_sums = _log_kernel_sums(sample, sample, leave_out=True)
    return float(log_sums.sum() - n * _log_norm(n - 1, widths))


def loo_bandwidth(data: ArrayLike) -> Array:
    """The bandwidth of greatest `loo_log_likelihood`, so of least Kullback-Leibler divergence.

    In d dimensions, all bandwidths are the same multiple of their standard deviations.
    """
    _sample(data, at_least=2)
    spread = _spread(data)

    def best_of(scales: Array) -> int:
        return int(np.argmax([loo_log_likelihood(data, scale * spread) for scale in scales]))

    scales = np.geomspace(1e-4, 3, 25)  # the whole range first: there may be several maxima
    best = best_of(scales)
    if best == 0:
        raise ValueError(
            "the best bandwidth tends to zero, since tied values predict each other exactly: "
            "spread rounded data over their rounding step, or use rule_of_thumb"
        )
    for _ in range(4):
        scales = np.geomspace(scales[max(best - 1, 0)], scales[min(best + 1, len(scales) - 1)], 7)
        best = best_of(scales)
    return np.asarray(scales[best] * spread)


def reflected_density(
    x: ArrayLike, data: ArrayLike, bandwidth: float, lo: float = -np.inf, hi: float = np.inf
) -> Array:
    """The Gaussian estimate on [lo, hi], with what spills over an end mirrored back in."""
    inputs.interval(lo, hi)
    points, sample = inputs.finite("x", x), inputs.finite("data", data, ndim=1, at_least=1)
    if sample.min() < lo or sample.max() > hi:
        raise ValueError(f"data run from {sample.min():g} to {sample.max():g}, past [{lo}, {hi}]")
    width = float(inputs.positive("bandwidth", bandwidth, ndim=0))
    if width > 10 * (hi - lo):
        raise ValueError(f"the bandwidth {width:g} is over ten times the range [{lo}, {hi}]")
    images = [sample, *(2 * end - sample for end in (lo, hi) if np.isfinite(end))]
    if np.isfinite(hi - lo):
        # Two mirrors repeat the data and its image with period 2(hi − lo), as far as kernels reach.
        period = 2 * (hi - lo)
        reach = int(8 * width / period) + 1
        shifts = period * np.arange(-reach, reach + 1)
        images = [image + shift for image in images[:2] for shift in shifts]
    inside = (points >= lo) & (points <= hi)
    return np.where(inside, len(images) * density(points, np.concatenate(images), width), 0.0)


def adaptive_density(
    x: ArrayLike, data: ArrayLike, bandwidth: float, *, sensitivity: float = 0.5
) -> Array:
    """Abramson's estimate in one dimension: a point's kernel is wider where the data are thin.

    hᵢ = h (f(xᵢ) / g)^−sensitivity, with f the fixed-width estimate and g its geometric mean.
    """
    points, sample = inputs.finite("x", x), inputs.finite("data", data, ndim=1, at_least=1)
    log_pilot = log_density(sample, sample, bandwidth)
    widths = bandwidth * np.exp(-sensitivity * (log_pilot - log_pilot.mean()))
    flat, sums = points.ravel(), np.empty(points.size)
    for rows in _blocks(len(flat), len(sample)):
        sums[rows] = np.exp(-0.5 * ((flat[rows, None] - sample) / widths) ** 2) @ (1 / widths)
    return np.reshape(sums / (len(sample) * np.sqrt(2 * np.pi)), points.shape)


def _log_kernel_sums(points: Array, sample: Array, *, leave_out: bool = False) -> Array:
    """ln Σⱼ exp(−|pointᵢ − sampleⱼ|² / 2) for each point."""
    log_sums = np.empty(len(points))
    for rows in _blocks(len(points), len(sample)):
        squares = np.square(points[rows, None, 0] - sample[:, 0])
        for axis in range(1, sample.shape[1]):
            squares += np.square(points[rows, None, axis] - sample[:, axis])
        if leave_out:
            np.fill_diagonal(squares[:, rows], np.inf)
        # With the nearest point taken out in front, the sum is at least 1 and cannot underflow.
        nearest = squares.min(axis=1)
        terms = np.exp(0.5 * np.maximum(nearest[:, None] - squares, -1400))
        log_sums[rows] = np.log(terms.sum(axis=1)) - 0.5 * nearest
    return log_sums


def _log_norm(n: int, widths: Array) -> float:
    return float(np.log(n) + np.log(np.sqrt(2 * np.pi) * widths).sum())


def _blocks(n_points: int, n_data: int) -> Iterator[slice]:
    rows = max(1, BLOCK_PAIRS // n_data)
    return (slice(start, start + rows) for start in range(0, n_points, rows))


def _sample(data: ArrayLike, at_least: int = 1) -> Array:
    sample = inputs.finite("data", data, at_least=at_least)
    if sample.ndim > 2 or not sample.size:
        raise ValueError(f"data must have shape (N,) or (N, d), not {sample.shape}")
    return sample.reshape(len(sample), -1)


def _spread(data: ArrayLike) -> Array:
    if not np.all(np.ptp(data, axis=0)):
        raise ValueError("the data are constant along an axis, so they suggest no bandwidth")
    return np.asarray(np.std(np.asarray(data, dtype=float), axis=0, ddof=1))


def _scaled(
    x: ArrayLike, data: ArrayLike, bandwidth: ArrayLike
) -> tuple[Array, Array, Array, tuple[int, ...]]:
    """Points (M, d) and data (N, d) in units of the bandwidths, those, and the result's shape."""
    points, sample = inputs.finite("x", x), _sample(data)
    d, is_flat = sample.shape[1], np.ndim(data) == 1
    if not is_flat and points.shape[-1:] != (d,):
        raise ValueError(f"x must have shape (..., {d}) like the data, not {points.shape}")
    widths = inputs.positive("bandwidth", bandwidth)
    if widths.shape not in ((), (d,)):
        raise ValueError(f"bandwidth must be one number or {d}, not of shape {widths.shape}")
    shape = points.shape if is_flat else points.shape[:-1]
    return points.reshape(-1, d) / widths, sample / widths, widths * np.ones(d), shape
