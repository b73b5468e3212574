"""The Gaussian kernel density estimate on a grid, for samples too large for `kde.density`.

The data are shared out among the grid points, and the grid is smoothed by FFT. For G grid points
that costs N + G ln G, where the exact sum costs N G. The error is small beside the peak's height,
but tails below about 1e-10 of it are lost: for a likelihood, use `kde.log_density`.
"""

import itertools
import math
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reference import inputs
from reference.inputs import Array
from reference.kde import as_sample, per_axis

# Data points in one block. Small blocks stay in the processor's cache, and bound the memory.
BLOCK_POINTS = 2**15
MAX_GRID_POINTS = 2**23
# In bandwidths: where a kernel has fallen to 2e-11 of its height, and the default margin.
REACH = 7
MARGIN = 4


class GridDensity(NamedTuple):
    axes: tuple[Array, ...]
    """The grid's coordinates along each dimension."""
    density: Array
    """density[i, j] is the estimate at (axes[0][i], axes[1][j])."""


def on_grid(
    data: ArrayLike,
    bandwidth: ArrayLike,
    *,
    points: int | None = None,
    lo: ArrayLike | None = None,
    hi: ArrayLike | None = None,
    weights: ArrayLike | None = None,
) -> GridDensity:
    """The estimate from `data` of shape (N,) or (N, d), at `points` even steps along each axis.

    `bandwidth`, `lo` and `hi` are one number or one a dimension. By default the grid covers all the
    data, with 1,024 points in one dimension, 256 in two and 64 in more. Data beyond `lo` and `hi`
    still count. The error falls as (step / bandwidth)², and is about 2% of a kernel's height for
    each dimension even at the coarsest step allowed, half a bandwidth.
    """
    sample = as_sample(data)
    columns, d = sample.T, sample.shape[1]
    widths = per_axis("bandwidth", inputs.positive("bandwidth", bandwidth), d)
    first = per_axis("lo", [x.min() for x in columns] - MARGIN * widths if lo is None else lo, d)
    last = per_axis("hi", [x.max() for x in columns] + MARGIN * widths if hi is None else hi, d)
    for ends in zip(first, last, strict=True):
        inputs.interval(*ends)
    size = {1: 1024, 2: 256}.get(d, 64) if points is None else points
    steps = (last - first) / (inputs.count("points", size, at_least=2) - 1)
    pads = _padding(widths / steps, size)

    origin, shape = first - pads * steps, size + 2 * pads
    shares = _shared_out(columns, _weights(weights, sample), origin, steps, shape)
    for width, pad in zip(widths / steps, pads, strict=True):
        # Smooth and trim the first axis, then send it to the back: d turns restore the order.
        shares = _smoothed(np.moveaxis(shares, 0, -1), width)[..., pad : pad + size]
    axes = tuple(np.linspace(*ends, size) for ends in zip(first, last, strict=True))
    return GridDensity(axes, np.maximum(shares, 0) / steps.prod())


def _shared_out(
    columns: Array, weights: Array | None, origin: Array, steps: Array, shape: NDArray[np.intp]
) -> Array:
    """Linear binning: the corners of a point's cell get shares that keep its centre of mass."""
    d, n = columns.shape
    strides = [math.prod(shape[axis + 1 :]) for axis in range(d)]
    grid = np.zeros(math.prod(shape))
    for start in range(0, n, BLOCK_POINTS):
        block = slice(start, start + BLOCK_POINTS)
        cells, sides = [], []
        for axis, column in enumerate(columns):
            position = column[block] - origin[axis]
            position *= 1 / steps[axis]
            # Far points pile up at the ends of the padding, out of the grid's reach.
            position.clip(0, shape[axis] - 2, out=position)
            below = np.floor(position)
            cells.append(below.astype(np.intp))
            position -= below
            sides.append((1 - position, position))
        cell = cells[0]
        for axis in range(1, d):
            cell = cell * shape[axis] + cells[axis]
        own = [] if weights is None else [weights[block]]
        for corner in itertools.product((0, 1), repeat=d):
            share = reduce(np.multiply, [sides[axis][up] for axis, up in enumerate(corner)] + own)
            np.add.at(grid[np.dot(corner, strides) :], cell, share)
    return np.reshape(grid / grid.sum(), shape)


def _smoothed(shares: Array, width: float) -> Array:
    """The convolution along the last axis with a Gaussian of `width` steps."""
    n = shares.shape[-1]
    variance = width**2 - 1 / 6  # linear binning has already spread the data by step²/6
    transform = np.exp(-2 * np.pi**2 * variance * np.fft.rfftfreq(n) ** 2)
    return np.fft.irfft(np.fft.rfft(shares) * transform, n)


def _padding(widths: Array, size: int) -> NDArray[np.intp]:
    """The extra points at each end, for bandwidths given in steps. The FFT wraps around in them."""
    if widths.min() < 2:
        raise ValueError(
            f"a grid step is {1 / widths.min():.3g} bandwidths, but must be at most half of one: "
            "use more points, or leave far outliers off the grid with lo and hi"
        )
    pads = np.ceil(REACH * widths) + 1
    if (total := np.prod(size + 2 * pads)) > MAX_GRID_POINTS:
        raise ValueError(
            f"the grid needs {total:.3g} points with its margins, and the limit is "
            f"{MAX_GRID_POINTS:,}: use fewer points, or kde.density"
        )
    return np.asarray(pads, dtype=np.intp)


def _weights(weights: ArrayLike | None, sample: Array) -> Array | None:
    if weights is None:
        return None
    array = inputs.finite("weights", weights, ndim=1)
    inputs.same_length(data=sample, weights=array)
    if array.min() < 0 or not array.any():
        raise ValueError("weights must not be negative, nor all zero")
    return array
