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
| a curve or a map from millions of points   | `binned_kde.on_grid`             |
"""

import sys
from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reference import inputs
from reference.inputs import Array

Kernel = Literal["gaussian", "box", "epanechnikov"]
Indices = NDArray[np.intp]

# Pairs in one block, and data points along its side. Small blocks stay in the processor's cache,
# and bound the memory.
BLOCK_PAIRS = 2**15
TILE_COLUMNS = 2**10
# exp is many times slower where it underflows, so exponents are raised to this. It adds nothing
# to a sum of kernels whose log is above LEAST_LOG_SUM.
LEAST_EXPONENT = -700.0
LEAST_LOG_SUM = -600.0
# Up to this many bandwidths from the data's median, the matrix product keeps ten digits.
PRODUCT_RADIUS = 300.0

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
    points, sample, widths, shape = _arguments(x, data, bandwidth)
    means = np.empty(len(points))
    for rows in _blocks(len(points), len(sample)):
        factors = _COMPACT_KERNELS[kernel]((points[rows, None] - sample) / widths)
        means[rows] = factors.prod(axis=2).mean(axis=1)
    return np.reshape(means / widths.prod(), shape)


def log_density(x: ArrayLike, data: ArrayLike, bandwidth: ArrayLike) -> Array:
    """The log of the Gaussian estimate. It stays finite however far x lies from the data."""
    points, sample, widths, shape = _arguments(x, data, bandwidth)
    log_sums = _log_kernel_sums(points, sample, widths)
    return np.reshape(log_sums - _log_norm(len(sample), widths), shape)


def rule_of_thumb(data: ArrayLike) -> Array:
    """hⱼ = σⱼ (4 / ((d + 2) N))^(1 / (d + 4)), which is best if the data are Gaussian."""
    n, d = as_sample(data, at_least=2).shape
    return np.asarray(_spread(data) * (4 / ((d + 2) * n)) ** (1 / (d + 4)))


def loo_log_likelihood(data: ArrayLike, bandwidth: ArrayLike) -> float:
    """Σᵢ ln f₋ᵢ(xᵢ): how well each point is predicted by the Gaussian estimate of all others."""
    n = len(as_sample(data, at_least=2))
    _, sample, widths, _ = _arguments(data, data, bandwidth)
    log_sums = _log_kernel_sums(sample, sample, widths, left_out=np.arange(n))
    return float(log_sums.sum() - n * _log_norm(n - 1, widths))


def loo_bandwidth(data: ArrayLike) -> Array:
    """The bandwidth of greatest `loo_log_likelihood`, so of least Kullback-Leibler divergence.

    In d dimensions, all bandwidths are the same multiple of their standard deviations.
    """
    sample, spread = as_sample(data, at_least=2), _spread(data)

    def best_of(scales: Array) -> int:
        return int(np.argmax([loo_log_likelihood(data, scale * spread) for scale in scales]))

    scales = np.geomspace(1e-4, 3, 25)  # the whole range first: there may be several maxima
    best = best_of(scales)
    # Only ties can pull the bandwidth below the least gap between different values.
    steps = np.array([np.diff(np.unique(column)).min() for column in sample.T])
    if best == 0 or np.all(scales[best] * spread * np.sqrt(len(steps)) < steps / 2):
        raise ValueError(
            "the best bandwidth collapses, since tied values predict each other exactly: "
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


def as_sample(data: ArrayLike, at_least: int = 1) -> Array:
    """The checked data, with shape (N, d) in one dimension too."""
    sample = inputs.finite("data", data, at_least=at_least)
    if sample.ndim > 2 or not sample.size:
        raise ValueError(f"data must have shape (N,) or (N, d), not {sample.shape}")
    return sample.reshape(len(sample), -1)


def per_axis(name: str, value: ArrayLike, d: int) -> Array:
    """A value for each of d dimensions, from one or from d."""
    array = inputs.finite(name, value)
    if array.shape not in ((), (d,)):
        raise ValueError(f"{name} must be one number or {d}, not of shape {array.shape}")
    return array * np.ones(d)


def _log_kernel_sums(
    points: Array, sample: Array, widths: Array, left_out: Indices | None = None
) -> Array:
    """ln Σⱼ exp(−|(pointᵢ − sampleⱼ) / widths|² / 2) for each point, without j = left_outᵢ."""
    with np.errstate(over="ignore"):  # an infinite distance rightly adds nothing
        if len(points) < 16 or len(points) * len(sample) < BLOCK_PAIRS:  # not worth preparing
            return _by_differences(points, sample, widths, left_out)
        centre = np.partition(sample, len(sample) // 2, axis=0)[len(sample) // 2]
        u, v = (points - centre) / widths, (sample - centre) / widths
        near = np.flatnonzero(np.linalg.norm(u, axis=1) < PRODUCT_RADIUS)
        log_sums = np.full(len(points), -np.inf)
        log_sums[near] = _by_products(u[near], v, _at(left_out, near))
        rest = np.flatnonzero(log_sums < LEAST_LOG_SUM)
        log_sums[rest] = _by_differences(points[rest], sample, widths, _at(left_out, rest))
    return log_sums


def _by_products(u: Array, v: Array, left_out: Indices | None) -> Array:
    """The fast way: −|u − v|²/2 = u·v − u²/2 − v²/2 is one matrix product for all pairs.

    Its terms cancel, so u must be small, and its sums can underflow.
    """
    v = v.clip(-2 * PRODUCT_RADIUS, 2 * PRODUCT_RADIUS)  # still out of every u's reach
    u_squared, v_squared = np.sum(u**2, axis=1), np.sum(v**2, axis=1)
    left = np.column_stack([u, -u_squared / 2, np.ones(len(u))]) / np.log(2)  # 2ˣ beats eˣ
    right = np.vstack([v.T, np.ones(len(v)), -v_squared / 2])
    furthest = np.sqrt(u_squared.max(initial=0)) + np.sqrt(v_squared.max())
    may_underflow = -(furthest**2) / 2 < LEAST_EXPONENT
    sums, least = np.zeros(len(u)), LEAST_EXPONENT / np.log(2)
    for start in range(0, len(v), TILE_COLUMNS):
        columns = np.ascontiguousarray(right[:, start : start + TILE_COLUMNS])
        ones = np.ones(columns.shape[1])
        for rows in _blocks(len(u), len(ones)):
            exponents = left[rows] @ columns
            if may_underflow:
                exponents.clip(least, 0, out=exponents)
            if left_out is not None:
                here = np.flatnonzero(left_out[rows] // TILE_COLUMNS == start // TILE_COLUMNS)
                exponents[here, left_out[rows][here] - start] = least
            sums[rows] += np.exp2(exponents, out=exponents) @ ones
    return np.log(sums)


def _by_differences(points: Array, sample: Array, widths: Array, left_out: Indices | None) -> Array:
    """The careful way, which is exact however far a point lies from zero or from the data."""
    log_sums, scales = np.empty(len(points)), np.sqrt(0.5) / widths
    for rows in _blocks(len(points), len(sample)):
        depths = _squared_gaps(points[rows, 0], sample[:, 0], scales[0])
        for axis in range(1, len(widths)):
            depths += _squared_gaps(points[rows, axis], sample[:, axis], scales[axis])
        if left_out is not None:
            depths[np.arange(len(depths)), left_out[rows]] = np.inf
        # With the nearest point taken out in front, the sum is at least 1 and cannot underflow.
        nearest = np.minimum(depths.min(axis=1), sys.float_info.max)
        exponents = np.subtract(nearest[:, None], depths, out=depths)
        exponents.clip(LEAST_EXPONENT, 0, out=exponents)
        log_sums[rows] = np.log(np.exp(exponents, out=exponents).sum(axis=1)) - nearest
    return log_sums


def _squared_gaps(first: Array, second: Array, scale: float) -> Array:
    gaps = first[:, None] - second  # before scaling, so that a large offset cancels exactly
    gaps *= scale
    return np.square(gaps, out=gaps)


def _at(indices: Indices | None, rows: Indices) -> Indices | None:
    return None if indices is None else indices[rows]


def _log_norm(n: int, widths: Array) -> float:
    return float(np.log(n) + np.log(np.sqrt(2 * np.pi) * widths).sum())


def _blocks(n_points: int, n_data: int) -> Iterator[slice]:
    rows = max(1, BLOCK_PAIRS // n_data)
    return (slice(start, start + rows) for start in range(0, n_points, rows))


def _spread(data: ArrayLike) -> Array:
    if not np.all(np.ptp(np.asarray(data), axis=0)):
        raise ValueError("the data are constant along an axis, so they suggest no bandwidth")
    return np.asarray(np.std(np.asarray(data, dtype=float), axis=0, ddof=1))


def _arguments(
    x: ArrayLike, data: ArrayLike, bandwidth: ArrayLike
) -> tuple[Array, Array, Array, tuple[int, ...]]:
    """Points (M, d), data (N, d), bandwidths (d,), and the result's shape."""
    points, sample = inputs.finite("x", x), as_sample(data)
    d, is_flat = sample.shape[1], np.ndim(data) == 1
    if not is_flat and points.shape[-1:] != (d,):
        raise ValueError(f"x must have shape (..., {d}) like the data, not {points.shape}")
    widths = per_axis("bandwidth", inputs.positive("bandwidth", bandwidth), d)
    shape = points.shape if is_flat else points.shape[:-1]
    return points.reshape(-1, d), sample, widths, shape
