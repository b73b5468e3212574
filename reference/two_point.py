"""The cumulative two-point correlation C(φ): the share of all pairs of events at most φ apart.

`skies` holds unit vectors: one sky of shape (N, 3), or many of shape (..., N, 3). Angles are in
radians, and are resolved down to about 1e-6. Pairs are counted in blocks, so a large N costs time
but no memory. `isotropy` turns these curves into p-values.

| you want                                       | use                     |
|------------------------------------------------|-------------------------|
| C at angles of your choice                     | `correlation`           |
| C of many skies, fast, at even steps of cos φ  | `binned_correlation`    |
| what isotropy gives, with or without exposure  | `isotropic_correlation` |
| one number for the gap between two curves      | `distance`              |
"""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reference import inputs, sky
from reference.inputs import Array

# Pairs in one block, and events along its side. Small blocks stay in the processor's cache.
BLOCK_PAIRS = 2**16
TILE = 256
# A pair exactly φ apart counts, whichever way its cosine was rounded.
COSINE_SLACK = 2e-15
# Multipoles of an exposure. They resolve half a degree, far finer than any field of view.
MULTIPOLES = 400


def correlation(skies: ArrayLike, angles: ArrayLike) -> Array:
    """C at each of `angles`, in any order. The result has shape (..., *angles.shape)."""
    stack, shape = _stack(skies)
    phi = _angles(angles)
    limits = np.cos(phi.ravel()) - COSINE_SLACK
    counts = np.zeros((len(stack), phi.size))
    for rows in _groups(stack, stack.shape[1] ** 2):
        for cosines in _pair_products(stack[rows], stack[rows], TILE):
            cosines.sort()
            counts[rows] += [len(row) - row.searchsorted(limits) for row in cosines]
    return np.reshape(counts / _n_pairs(stack), shape + phi.shape)


def bin_angles(bins: int) -> Array:
    """bins + 1 angles from 0 to π, with the same solid angle between any two neighbours."""
    return np.arccos(np.linspace(1, -1, inputs.count("bins", bins, at_least=1) + 1))


def binned_correlation(skies: ArrayLike, bins: int = 200) -> Array:
    """C at `bin_angles(bins)`, with shape (..., bins + 1). The values there are exact."""
    stack, shape = _stack(skies)
    edges = inputs.count("bins", bins, at_least=1) + 1
    counts = np.zeros((len(stack), edges))
    # Only tiles on the diagonal hold pairs twice, so a small sky is worth splitting in two.
    tile = min(TILE, max(32, math.ceil(stack.shape[1] / 2)))
    for rows in _groups(stack, max(min(tile, stack.shape[1]) ** 2, edges)):
        group, totals = stack[rows], counts[rows].reshape(-1)
        # The first edge that holds a pair is ⌈bins (1 − cos φ) / 2⌉. A fourth coordinate makes the
        # matrix product give that at once, moved along so that each sky has counters of its own.
        left, right = np.ones((2, *group.shape[:2], 4))
        left[..., :3], right[..., :3] = -bins / 2 * group, group
        starts = edges * np.arange(len(group))[:, None]
        left[..., 3] = starts + bins / 2 + 1 - COSINE_SLACK * totals.size
        for places in _pair_products(left, right, tile):
            np.add.at(totals, places.astype(np.intp).ravel(), 1.0)
    np.cumsum(counts, axis=1, out=counts)
    counts /= _n_pairs(stack)
    return counts.reshape((*shape, edges))


def isotropic_correlation(angles: ArrayLike, observatory: sky.Observatory | None = None) -> Array:
    """The mean C of an isotropic flux: (1 − cos φ) / 2 if the whole sky is seen evenly.

    An uneven exposure adds multipoles. With aₗ the mean of Pₗ(sin δ) over the events, the addition
    theorem gives cos φ the density Σₗ (l + ½) aₗ² Pₗ(cos φ).
    """
    cosines = np.cos(_angles(angles))
    if observatory is None:
        return np.asarray((1 - cosines) / 2)
    legendre = np.polynomial.legendre
    south = max(observatory.latitude - observatory.max_zenith, -np.pi / 2)
    north = min(observatory.latitude + observatory.max_zenith, np.pi / 2)
    edges = np.linspace(south, north, 4001)
    delta = (edges[1:] + edges[:-1]) / 2
    shares = observatory.exposure(delta) * np.cos(delta)
    moments = shares @ legendre.legvander(np.sin(delta), MULTIPOLES) / shares.sum()
    series = legendre.legint((np.arange(MULTIPOLES + 1) + 0.5) * moments**2, lbnd=1)
    return np.asarray(np.clip(-legendre.legval(cosines, series), 0, 1))


def distance(curves: ArrayLike, expected: ArrayLike, angles: ArrayLike, p: float = np.inf) -> Array:
    """(∫ |C − expected|ᵖ d cos φ)^(1/p) along the last axis, by the trapezoidal rule.

    p = inf gives the largest gap at these angles, which is the Kolmogorov-Smirnov distance.
    """
    phi = _angles(angles)
    ours, theirs = inputs.finite("curves", curves), inputs.finite("expected", expected)
    if not (phi.size and ours.shape[-1:] == theirs.shape[-1:] == phi.shape):
        raise ValueError(
            f"curves {ours.shape} and expected {theirs.shape} need one value on their last axis "
            f"for each of the angles {phi.shape}"
        )
    if not p >= 1:
        raise ValueError(f"p must be at least 1, not {p:g}")
    gaps = ours - theirs
    largest = np.abs(gaps, out=gaps).max(axis=-1)
    if p == np.inf:
        return np.asarray(largest)
    if phi.size < 2 or (np.diff(phi) <= 0).any():
        raise ValueError("an integral needs two or more angles, in increasing order")
    gaps /= np.where(largest > 0, largest, 1)[..., None]  # or a high power would underflow
    return np.asarray(largest * np.trapezoid(gaps**p, -np.cos(phi)) ** (1 / p))


def _pair_products(left: Array, right: Array, side: int) -> Iterator[Array]:
    """leftᵢ · rightⱼ for all j < i, in blocks that have a row for each sky."""
    columns = np.ascontiguousarray(right.transpose(0, 2, 1))
    for i in range(0, left.shape[1], side):
        for j in range(0, i + 1, side):
            tile = left[:, i : i + side] @ columns[:, :, j : j + side]
            flat = tile.reshape(len(tile), -1)
            yield flat if j < i else flat.take(_below_diagonal(tile.shape[1]), axis=1)


@lru_cache(maxsize=4)
def _below_diagonal(n: int) -> NDArray[np.intp]:
    return np.flatnonzero(np.tri(n, k=-1))


def _groups(stack: Array, numbers_a_sky: int) -> Iterator[slice]:
    size = max(1, BLOCK_PAIRS // numbers_a_sky)
    return (slice(start, start + size) for start in range(0, len(stack), size))


def _n_pairs(stack: Array) -> int:
    return math.comb(stack.shape[1], 2)


def _stack(skies: ArrayLike) -> tuple[Array, tuple[int, ...]]:
    """The skies with shape (skies, N, 3), and the shape that they came in before (N, 3)."""
    vectors = sky.as_directions(skies)
    if vectors.ndim < 2 or vectors.shape[-2] < 2:
        raise ValueError(f"a sky needs at least 2 events, but the shape is {vectors.shape}")
    return vectors.reshape(-1, *vectors.shape[-2:]), vectors.shape[:-2]


def _angles(angles: ArrayLike) -> Array:
    phi = inputs.finite("angles", angles)
    if ((phi < 0) | (phi > np.pi + 1e-6)).any():
        raise ValueError("angles must be between 0 and π: are they in degrees?")
    return phi
