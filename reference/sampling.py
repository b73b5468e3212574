"""Random draws from a density of your own, and integrals from random points.

| you want                                           | use                 |
|----------------------------------------------------|---------------------|
| draws from a density whose maximum you know        | `accept_reject`     |
| many draws, or the density is steep or peaked      | `inverse_transform` |
| to map uniform numbers of your own onto a density  | `quantiles`         |
| the integral of a function over a box              | `integrate`         |
| the volume of a region inside a box                | `hit_or_miss`       |

A Monte Carlo error falls as 1/√n in any number of dimensions. For a smooth function of one or two
variables, quadrature is far more accurate.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from reference import inputs
from reference.inputs import Array

Function = Callable[[Array], ArrayLike]

MAX_BATCH = 2**20
BLOCK = 2**14  # so many numbers stay in the processor's cache

TOLERANCE = 1e-8  # the share of the whole area by which a quantile may be off
FIRST_POINTS = 2049
MAX_POINTS = 2**20
MAX_HALVINGS = 200
PARABOLAS = 2048


class Estimate(NamedTuple):
    value: float
    error: float


def accept_reject(
    density: Callable[[Array], Array],
    n: int,
    lo: float,
    hi: float,
    *,
    ceiling: float,
    rng: np.random.Generator,
) -> Array:
    """Exactly `n` draws on [lo, hi]. `density` may have any area, but stays under `ceiling`."""
    inputs.interval(lo, hi)
    inputs.positive("ceiling", ceiling)
    inputs.count("n", n)
    batches, kept, tried = [np.empty(0)], 0, 0
    while kept < n:
        efficiency = (kept + 1) / (tried + 2)
        x = rng.uniform(lo, hi, min(int(1.1 * (n - kept) / efficiency) + 16, MAX_BATCH))
        heights = inputs.finite("the density", density(x))
        if heights.min() < 0 or heights.max() > ceiling * (1 + 1e-12):
            raise ValueError(
                f"the density must lie between 0 and the ceiling {ceiling:g}, "
                f"but runs from {heights.min():g} to {heights.max():g}"
            )
        batches.append(x[rng.uniform(0, ceiling, len(x)) < heights])
        kept, tried = kept + len(batches[-1]), tried + len(x)
        if kept == 0 and tried > 10 * MAX_BATCH:
            raise ValueError("no point was accepted: the density is zero or far below the ceiling")
    return np.concatenate(batches)[:n]


def inverse_transform(
    density: Function, n: int, lo: float, hi: float, *, rng: np.random.Generator
) -> Array:
    """Exactly `n` draws on [lo, hi], one from each uniform number. See `quantiles`."""
    return _invert_in_place(density, rng.random(inputs.count("n", n)), lo, hi)


def quantiles(density: Function, shares: ArrayLike, lo: float, hi: float) -> Array:
    """The x below which each of `shares` of the area on [lo, hi] lies: x = F⁻¹(share).

    `density` takes an array, and may have any area. It is tabulated so finely that F(x) is right to
    about 1e-8. But a spike that falls between the first 2,049 evenly spaced points is not seen.
    """
    u = inputs.finite("shares", shares)
    if u.size and not 0 <= u.min() <= u.max() <= 1:
        raise ValueError(f"shares must lie in [0, 1], but run from {u.min():g} to {u.max():g}")
    return _invert_in_place(density, u.flatten(), lo, hi).reshape(u.shape)


def _invert_in_place(density: Function, u: Array, lo: float, hi: float) -> Array:
    invert = _inverse(*_tabulate(density, lo, hi))
    if len(u) > 4 * PARABOLAS:  # enough to repay the making of a second table
        invert = _without_search(invert)
    for first in range(0, len(u), BLOCK):
        block = u[first : first + BLOCK]
        invert(block).clip(lo, hi, out=block)
    return u


def _tabulate(density: Function, lo: float, hi: float) -> tuple[Array, Array, Array]:
    """Cells in which the density is nearly straight: their edges, its heights there, and areas."""
    inputs.interval(*inputs.finite("the range", [lo, hi]))
    x = np.linspace(lo, hi, FIRST_POINTS)
    heights = density_at(density, x)
    for _ in range(MAX_HALVINGS):
        ends, middles, widths = (heights[:-2:2] + heights[2::2]) / 2, heights[1::2], np.diff(x[::2])
        areas = widths * (ends + 2 * middles) / 3  # Simpson's rule
        if not areas.any():
            raise ValueError("the density is zero wherever it was tried: narrow the range")
        bent = np.flatnonzero(widths * np.abs(middles - ends) > TOLERANCE * areas.sum())
        if bent.size == 0:
            return x[::2], heights[::2], areas
        if len(x) > MAX_POINTS:
            break
        gaps = np.add.outer(2 * bent, [1, 2]).ravel()
        new = (x[gaps - 1] + x[gaps]) / 2
        x, heights = np.insert(x, gaps, new), np.insert(heights, gaps, density_at(density, new))
    raise ValueError("the density is too rough to tabulate: use accept_reject")


def _inverse(edges: Array, heights: Array, areas: Array) -> Callable[[Array], Array]:
    """F⁻¹: find the cell that holds a share, and solve a quadratic equation inside it."""
    cdf = np.append(0, areas.cumsum())
    cdf /= cdf[-1]
    inner = cdf[1 : np.searchsorted(cdf, 1)]  # the share 1 belongs to the last cell with any area
    widths, masses, sums = np.diff(edges), np.diff(cdf), heights[:-1] + heights[1:]
    starts = np.divide(2 * heights[:-1], sums, out=np.ones_like(sums), where=sums > 0)

    def invert(u: Array) -> Array:
        cell = np.searchsorted(inner, u, "right")
        share, a = (u - cdf[cell]) / masses[cell], starts[cell]
        # The root of at + (1 − a)t² = share, in the form that also holds for a flat cell, a = 1.
        root = np.sqrt(np.abs(a**2 + 4 * (1 - a) * share))
        return np.asarray(edges[cell] + widths[cell] * 2 * share / np.maximum(a + root, 1e-300))

    return invert


def _without_search(exact: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """F⁻¹ as parabolas over equal steps of u. Where one fits badly, as in a tail, use `exact`."""
    x = exact(np.linspace(0, 1, 4 * PARABOLAS + 1))
    start, rise = x[:-1:4], np.diff(x[::4])
    curve = 2 * rise - 4 * (x[2::4] - start)
    slope = rise - curve
    misses = [np.abs(start + k / 4 * (slope + k / 4 * curve) - x[k::4]) for k in (1, 3)]
    marked = np.where(np.maximum(*misses) < TOLERANCE * PARABOLAS * rise, start, np.nan)
    marked = np.append(marked, np.nan)  # for the share 1

    def invert(u: Array) -> Array:
        t = u * PARABOLAS
        step = t.astype(np.intp)
        t -= step
        values = curve.take(step, mode="clip")
        for coefficient in (slope, marked):
            values *= t
            values += coefficient.take(step, mode="clip")
        hard = np.flatnonzero(np.isnan(values))
        values[hard] = exact(u[hard])
        return np.asarray(values)

    return invert


def density_at(density: Function, x: Array) -> Array:
    """The heights of a density at `x`, checked to be finite and not negative."""
    heights = _values("the density", density, x)
    if heights.min() < 0:
        raise ValueError(f"the density is negative at {x[heights.argmin()]:g}")
    return heights


def _values(name: str, function: Function, points: Array) -> Array:
    values = inputs.finite(name, function(points))
    if values.shape != (len(points),):
        raise ValueError(
            f"{name} must give one value for each point, "
            f"but gives shape {values.shape} for {len(points)} points"
        )
    return values


def mean(values: ArrayLike) -> Estimate:
    """The mean of independent values, and its standard error s/√n."""
    sample = inputs.finite("values", values, ndim=1, at_least=2)
    return Estimate(float(sample.mean()), float(sample.std(ddof=1)) / math.sqrt(len(sample)))


def integrate(
    function: Function, n: int, lo: ArrayLike, hi: ArrayLike, *, rng: np.random.Generator
) -> Estimate:
    """The integral over a box: its volume times the function's mean at `n` uniform points.

    `lo` and `hi` are two numbers, or the box's corners in d dimensions. `function` then gets points
    of shape (m,) or (m, d). The error cannot know of a peak that no point has hit.
    """
    corner, sides = _box(lo, hi)
    inputs.count("n", n, at_least=2)
    done, average, squares = 0, 0.0, 0.0
    while done < n:
        size = min(n - done, BLOCK)
        # With a row for each coordinate, arithmetic runs along the long axis.
        unit = rng.random((*sides.shape, size))
        points = (corner[..., None] + sides[..., None] * unit).T
        values = _values("the function", function, points)
        # Pool squared deviations, since Σf² − (Σf)²/n would cancel for a nearly constant f.
        shift = float(values.mean()) - average
        squares += size * float(values.var()) + shift**2 * done * size / (done + size)
        done += size
        average += shift * size / done
    volume = float(sides.prod())
    return Estimate(volume * average, volume * math.sqrt(squares / (n - 1) / n))


def hit_or_miss(
    is_inside: Function, n: int, lo: ArrayLike, hi: ArrayLike, *, rng: np.random.Generator
) -> Estimate:
    """The volume of a region, from the share of `n` uniform points in a box that hit it.

    The box and the points are as in `integrate`. `is_inside` gives True or False for each point.
    """

    def hits(points: Array) -> ArrayLike:
        answers = np.asarray(is_inside(points))
        if answers.dtype != bool:
            raise ValueError(f"is_inside must give True or False, not values of {answers.dtype}")
        return answers

    volume, error = integrate(hits, n, lo, hi, rng=rng)
    if volume == 0:
        raise ValueError(f"none of {n} points hit the region: use more, or a smaller box")
    return Estimate(volume, error * math.sqrt(1 - 1 / n))  # the binomial √(p(1 − p)/n)


def _box(lo: ArrayLike, hi: ArrayLike) -> tuple[Array, Array]:
    """The lowest corner and the sides."""
    low, high = inputs.finite("lo", lo), inputs.finite("hi", hi)
    if low.shape != high.shape or low.ndim > 1 or low.size == 0:
        raise ValueError(
            f"lo and hi must be two numbers or two corners, not of shapes {low.shape}, {high.shape}"
        )
    for ends in zip(low.flat, high.flat, strict=True):
        inputs.interval(*ends)
    return low, np.asarray(high - low)
