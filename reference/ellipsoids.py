"""Ellipsoids around points in the unit cube, and uniform draws from their union.

`reference.nested` uses them to draw from a likelihood contour that it knows only by the points
inside it. The idea is that of MultiNest: Feroz, Hobson & Bridges, MNRAS 398, 1601 (2009).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reference.inputs import Array

# The points never quite reach the contour, so each ellipsoid's volume grows by this factor.
MARGIN = 1.5
# An ellipsoid is left whole if it has at most this many times the volume that its points fill.
TIGHT = 3.0
# Smaller ellipsoids are less certain, so a split must leave no more than this share of the volume.
WORTH_A_SPLIT = 0.7


class Ellipsoid(NamedTuple):
    """The points `centre + axes @ z` with |z| ≤ 1. The axes are the columns, the longest last."""

    centre: Array
    axes: Array
    log_volume: float


def enclose(points: Array) -> Ellipsoid:
    """An ellipsoid around n > d + 1 points of shape (n, d), with room for more like them.

    It has the shape of their covariance. Its radius is the largest distance that a point has from
    the others when it is left out of the fit, so it is the more generous the fewer they are.
    """
    n, d = points.shape
    centre = points.sum(axis=0) / n
    offsets = points - centre
    # Unlike the covariance's eigenvalues, these keep their digits when the widths differ by 1e8.
    scores, widths, directions = np.linalg.svd(offsets, full_matrices=False)
    leverage = float(np.einsum("ij,ij->i", scores, scores).max()) * n / (n - 1)
    left_out = leverage / max(1 - leverage, 1e-12) * n / (n - 1)  # by Sherman and Morrison
    lengths = np.maximum(widths * math.sqrt(left_out) * MARGIN ** (1 / d), np.finfo(float).eps)
    log_unit_ball = d / 2 * math.log(math.pi) - math.lgamma(d / 2 + 1)
    axes = (directions.T * lengths)[:, ::-1]
    return Ellipsoid(centre, axes, log_unit_ball + float(np.log(lengths).sum()))


def cover(points: Array, log_volume: float) -> list[Ellipsoid]:
    """Ellipsoids around points that fill about exp(`log_volume`), split wherever that pays."""
    whole = enclose(points)
    is_tight = whole.log_volume < log_volume + math.log(TIGHT)
    if is_tight or len(points) < 1.5 * fewest_points(points.shape[1]):
        return [whole]
    side = _two_means(points, whole)
    if side.all() or not side.any():  # the points coincide
        return [whole]
    halves = _enough(points, side), _enough(points, ~side)
    # Half a ring needs as much room as the whole, so judge a split only after those below it.
    pieces = [
        piece
        for half in halves
        for piece in cover(half, log_volume + math.log(len(half) / len(points)))
    ]
    return pieces if _log_total(pieces) < whole.log_volume + math.log(WORTH_A_SPLIT) else [whole]


def fewest_points(ndim: int) -> int:
    """The number of points below which an ellipsoid's shape is mostly chance."""
    return 3 * (ndim + 1)


def draw(ellipsoids: list[Ellipsoid], tries: int, *, rng: np.random.Generator) -> Array:
    """Up to `tries` independent points, uniform where the ellipsoids' union meets the unit cube."""
    d, log_total = len(ellipsoids[0].centre), _log_total(ellipsoids)
    if log_total > 0:  # the cube is the smaller of the two
        points = rng.random((tries, d))
        return points[_overlaps(ellipsoids, points) > 0]
    shares = np.exp([each.log_volume - log_total for each in ellipsoids])
    ball = rng.standard_normal((tries, d))
    ball *= (rng.random(tries) ** (1 / d) / np.linalg.norm(ball, axis=1))[:, None]
    groups = np.split(ball, np.cumsum(rng.multinomial(tries, shares / shares.sum()))[:-1])
    points = np.concatenate(
        [each.centre + z @ each.axes.T for each, z in zip(ellipsoids, groups, strict=True)]
    )
    # A place in k ellipsoids is drawn k times too often.
    keep = rng.random(tries) * _overlaps(ellipsoids, points) < 1
    keep &= ((points > 0) & (points < 1)).all(axis=1)
    return rng.permutation(points[keep])


def _overlaps(ellipsoids: list[Ellipsoid], points: Array) -> NDArray[np.int64]:
    counts, columns = np.zeros(len(points), dtype=np.int64), points.T.copy()
    for centre, axes, _ in ellipsoids:
        z = (axes / (axes**2).sum(axis=0)).T @ (columns - centre[:, None])
        counts += np.einsum("ij,ij->j", z, z) <= 1
    return counts


def _two_means(points: Array, whole: Ellipsoid) -> NDArray[np.bool_]:
    """Cut across the longest axis, then move the cut to halfway between the two sides' means."""
    side = (points - whole.centre) @ whole.axes[:, -1] > 0
    for _ in range(5):
        if not 0 < (count := np.count_nonzero(side)) < len(points):
            break
        first, second = side @ points / count, ~side @ points / (len(points) - count)
        side, before = (points - (first + second) / 2) @ (first - second) > 0, side
        if (side == before).all():
            break
    return side


def _enough(points: Array, chosen: NDArray[np.bool_]) -> Array:
    """The chosen points, and their nearest neighbours if they are too few for an ellipsoid."""
    fewest = fewest_points(points.shape[1])
    if np.count_nonzero(chosen) >= fewest:
        return points[chosen]
    distances = np.linalg.norm(points - points[chosen].mean(axis=0), axis=1)
    return points[np.argsort(np.where(chosen, -1, distances))[:fewest]]


def _log_total(ellipsoids: list[Ellipsoid]) -> float:
    return float(np.logaddexp.reduce([each.log_volume for each in ellipsoids]))
