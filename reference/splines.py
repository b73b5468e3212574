"""Curves through tabulated points, in time and memory linear in their number.

Each spline takes the knots `x`, which increase, and the values `y`, and returns a `Spline`.

| you have                              | use             | continuous         |
|---------------------------------------|-----------------|--------------------|
| a fine table                          | `linear`        | S                  |
| a table and its first slope           | `quadratic`     | S, S′              |
| a table with all its slopes           | `hermite`       | S, S′              |
| a table with steps, as an efficiency  | `monotone`      | S, S′              |
| a table of a smooth function          | `natural_cubic` | S, S′, S″          |
| a few knots that crowd at the ends    | `polynomial`    | every derivative   |

For noisy or tied data, use `reference.smoothing_spline`.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from reference import inputs
from reference.inputs import Array

# Points in one block. Small blocks stay in the processor's cache, and bound the memory.
BLOCK = 2**14
# Up to this many unknowns, a dense solver is done long before scipy.linalg has been imported.
DENSE_LIMIT = 100


@dataclass(frozen=True)
class Spline:
    """S(x) = Σₖ coefficients[k, i] (x − knots[i])ᵏ between the knots i and i + 1.

    A knot belongs to the piece on its right. Beyond the knots, the end pieces go on.
    """

    knots: Array
    coefficients: Array

    def __call__(self, x: ArrayLike) -> Array:
        points = inputs.finite("x", x)
        flat, values = points.ravel(), np.empty(points.size)
        for start in range(0, len(flat), BLOCK):
            block = flat[start : start + BLOCK]
            piece = self.knots[1:-1].searchsorted(block, side="right")
            offsets = block - self.knots.take(piece)
            values[start : start + BLOCK] = _horner(self.coefficients.take(piece, axis=1), offsets)
        return values.reshape(points.shape)

    def derivative(self, order: int = 1) -> "Spline":
        rows = self.coefficients
        for _ in range(inputs.count("order", order)):
            rows = rows[1:] * np.arange(1, len(rows))[:, None] if len(rows) > 1 else 0 * rows
        return Spline(self.knots, rows)

    def antiderivative(self) -> "Spline":
        """The integral from the first knot to x."""
        rows = np.zeros((len(self.coefficients) + 1, len(self.knots) - 1))
        rows[1:] = self.coefficients / np.arange(1, len(rows))[:, None]
        rows[0, 1:] = np.cumsum(_horner(rows, np.diff(self.knots))[:-1])
        return Spline(self.knots, rows)

    def integral(self, lo: ArrayLike, hi: ArrayLike) -> Array:
        """The exact integral from lo to hi. They may be arrays, such as the edges of bins."""
        limits = np.array(np.broadcast_arrays(inputs.finite("lo", lo), inputs.finite("hi", hi)))
        if not limits.size:
            return np.zeros(limits.shape[1:])
        # Leaving out the pieces beyond the limits saves time, and the digits of a small tail.
        first, last = self.knots[1:-1].searchsorted([limits.min(), limits.max()], side="right")
        part = Spline(self.knots[first : last + 2], self.coefficients[:, first : last + 1])
        below, above = part.antiderivative()(limits)
        return np.asarray(above - below)

    def jumps(self, order: int = 0) -> Array:
        """The derivative of this order just right of each inner knot, minus that just left."""
        rows = self.derivative(order).coefficients
        return np.asarray(rows[0, 1:] - _horner(rows, np.diff(self.knots))[:-1])


def linear(x: ArrayLike, y: ArrayLike) -> Spline:
    """Straight lines from point to point."""
    knots, values, _, chords = _table(x, y)
    return Spline(knots, np.array([values[:-1], chords]))


def quadratic(x: ArrayLike, y: ArrayLike, start_slope: float | None = None) -> Spline:
    """Parabolas that pass their slope on. By default the first is a straight line.

    An error in `start_slope` never dies out: it makes the whole spline zigzag.
    """
    knots, values, widths, chords = _table(x, y)
    first = chords[0] if start_slope is None else inputs.finite("start_slope", start_slope, ndim=0)
    # With alternating signs, the recurrence sᵢ₊₁ = 2 chordᵢ − sᵢ becomes a running sum.
    signs = np.ones(len(chords))
    signs[1::2] = -1
    slopes = signs * np.cumsum(np.append(first, -2 * (signs * chords)[:-1]))
    return Spline(knots, np.array([values[:-1], slopes, (chords - slopes) / widths]))


def hermite(x: ArrayLike, y: ArrayLike, slopes: ArrayLike) -> Spline:
    """Cubics with the given value and slope at every knot."""
    knots, values, widths, chords = _table(x, y)
    tangents = inputs.finite("slopes", slopes, ndim=1)
    inputs.same_length(x=knots, slopes=tangents)
    left, right = tangents[:-1], tangents[1:]
    bend = (left + right - 2 * chords) / widths
    rows = [values[:-1], left, (chords - left) / widths - bend, bend / widths]
    return Spline(knots, np.array(rows))


def monotone(x: ArrayLike, y: ArrayLike) -> Spline:
    """The Hermite spline whose slopes are so gentle that no piece overshoots its two points.

    A slope is a harmonic mean of the chords beside it, and zero where they differ in sign.
    """
    knots, values, widths, chords = _table(x, y)
    before, after = chords[:-1], chords[1:]
    share = (2 * widths[1:] + widths[:-1]) / (3 * (widths[1:] + widths[:-1]))
    slopes = np.concatenate([chords[:1], np.zeros(len(before)), chords[-1:]])
    mean = share * after + (1 - share) * before
    np.divide(before * after, mean, out=slopes[1:-1], where=before * after > 0)
    return hermite(knots, values, slopes)


def natural_cubic(x: ArrayLike, y: ArrayLike) -> Spline:
    """Of all curves through the points, the one of least ∫ S″² dx. At both ends, S″ = 0."""
    knots, values, widths, chords = _table(x, y)
    # The slope is continuous at an inner knot if the second derivatives there and beside it obey
    # hᵢ₋₁ Mᵢ₋₁ + 2 (hᵢ₋₁ + hᵢ) Mᵢ + hᵢ Mᵢ₊₁ = 6 (chordᵢ − chordᵢ₋₁).
    bands = np.array([widths[:-1], 2 * (widths[:-1] + widths[1:]), widths[1:]])
    second = np.zeros(len(knots))
    second[1:-1] = solve_banded(bands, 6 * np.diff(chords))
    left, right = second[:-1], second[1:]
    slopes = chords - widths * (2 * left + right) / 6
    return Spline(knots, np.array([values[:-1], slopes, left / 2, (right - left) / (6 * widths)]))


def polynomial(at: ArrayLike, x: ArrayLike, y: ArrayLike) -> Array:
    """The one polynomial through all n points, evaluated `at`. It takes time n², and may ring.

    This is the barycentric form of Lagrange's formula, which needs no ill-conditioned matrix.
    """
    points, (knots, values, _, _) = inputs.finite("at", at), _table(x, y)
    log_products = np.array([np.log(np.abs(knot - knots[knots != knot])).sum() for knot in knots])
    weights = (-1.0) ** np.arange(len(knots)) * np.exp(log_products.min() - log_products)
    numerator, denominator = np.zeros(points.shape), np.zeros(points.shape)
    with np.errstate(all="ignore"):  # at a knot the formula is ∞/∞, and the table has the answer
        for knot, value, weight in zip(knots, values, weights, strict=True):
            term = weight / (points - knot)
            numerator += term * value
            denominator += term
        curve = numerator / denominator
    return np.where(np.isfinite(denominator), curve, np.interp(points, knots, values))


def solve_banded(bands: Array, right_side: Array) -> Array:
    """Solve A z = right_side, where A is regular and has r diagonals either side of the main one.

    Entry A[i, j] is bands[r + i − j, j], as in LAPACK.
    """
    n, reach = len(right_side), len(bands) // 2
    if n > DENSE_LIMIT and reach == 1:
        return np.asarray(scipy.linalg.solve_banded((1, 1), bands, right_side), float)
    if n > DENSE_LIMIT:  # here solve_banded would hold two copies of the bands
        packed = np.zeros((3 * reach + 1, n), order="F")
        packed[reach:] = bands
        solved = scipy.linalg.lapack.dgbsv(reach, reach, packed, right_side, overwrite_ab=True)
        return np.asarray(solved[2])
    columns, padded = np.arange(n), np.zeros((n + 2 * reach, n))
    padded[columns + np.arange(len(bands))[:, None], columns] = bands
    return np.asarray(np.linalg.solve(padded[reach : reach + n], right_side), float)


def _horner(rows: Array, offsets: Array) -> Array:
    values: Array = rows[-1].copy()
    for row in rows[-2::-1]:
        values *= offsets
        values += row
    return values


def _table(x: ArrayLike, y: ArrayLike) -> tuple[Array, Array, Array, Array]:
    """The knots and values, and each piece's width and chord slope."""
    knots, values = inputs.finite("x", x, ndim=1, at_least=2), inputs.finite("y", y, ndim=1)
    inputs.same_length(x=knots, y=values)
    widths = np.diff(knots)
    if widths.min() <= 0:
        i = int(np.argmax(widths <= 0))
        remedy = "sort the points" if widths[i] else "use smoothing_spline.fit for tied data"
        raise ValueError(f"x must increase, but {knots[i + 1]:g} follows {knots[i]:g}: {remedy}")
    return knots.copy(), values, widths, np.diff(values) / widths
