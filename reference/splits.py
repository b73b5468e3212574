"""The best cut on one feature, by the weighted Gini index: the step that a tree repeats.

A node with signal weight S and background weight B has the index S B / (S + B). The gain of a
split is the node's index less those of its two parts.

`exact` sorts the events and tries every cut. `Bins` sorts them once for all nodes and all trees,
and tries the bins' edges only. `reference.trees` checks the input, and chooses between the two.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reference.inputs import Array
from reference.labelled import Mask

Index = NDArray[np.intp]

# Shares of a node's weight that are this close count as equal, so that rounding decides nothing.
TIE = 1e-12


class Split(NamedTuple):
    """Events with x[feature] < threshold go left."""

    feature: int
    threshold: float
    gain: float


def exact(columns: Array, is_signal: Mask, weights: Array, min_weight: float) -> Split | None:
    """The best cut midway between two values in a row of `columns`, which has shape (d, N)."""
    order = columns.argsort(axis=1)
    values = np.sort(columns, axis=1)
    below = np.array([weights * ~is_signal, weights * is_signal]).take(order, axis=1).cumsum(axis=2)
    return _best(below, _between(values[:, :-1], values[:, 1:]), min_weight)


@dataclass(frozen=True)
class Bins:
    """Each feature's values, as bins with about equally many events."""

    edges: Array
    """Shape (d, bins − 1). NaN pads a feature with few distinct values."""
    cells: Index
    """Shape (N, d): where in a flattened histogram each value of each event belongs."""

    @classmethod
    def of(cls, columns: Array, is_signal: Mask, bins: int) -> "Bins":
        d, n = columns.shape
        edges, cells = np.full((d, bins - 1), np.nan), np.empty((n, d), np.intp)
        for j, column in enumerate(columns):
            values, place, counts = np.unique(column, return_inverse=True, return_counts=True)
            first = np.arange(1, len(values))  # the first value of each bin but the lowest
            if len(values) > bins:
                quantile = (counts.cumsum() - counts) * bins // n
                first = first[np.diff(quantile) > 0]
            edges[j, : len(first)] = _between(values[first - 1], values[first])
            bin_of_value = np.searchsorted(first, np.arange(len(values)), "right")
            cells[:, j] = (is_signal * d + j) * bins + bin_of_value[place]
        return cls(edges, cells)

    def histogram(self, rows: Index, weights: Array) -> Array:
        """The weight of these events by class, feature and bin."""
        d, bins = len(self.edges), self.edges.shape[1] + 1
        cells = self.cells if len(rows) == len(self.cells) else self.cells.take(rows, axis=0)
        sums = np.bincount(cells.ravel(), weights.take(rows).repeat(d), 2 * d * bins)
        return np.asarray(sums, dtype=float).reshape(2, d, bins)

    def split(self, histogram: Array, features: Index, min_weight: float) -> Split | None:
        """The best edge of these features. The split's feature is an index into them."""
        return _best(histogram[:, features].cumsum(axis=2), self.edges[features], min_weight)


def _between(low: Array, high: Array) -> Array:
    """A threshold with low < threshold ≤ high, even for neighbouring floats. NaN for a tie."""
    middle = low / 2 + high / 2
    return np.where(low == high, np.nan, np.where(middle > low, middle, high))


def _best(below: Array, thresholds: Array, min_weight: float) -> Split | None:
    """The first of the best cuts, given the running sums of weight by class, feature and place."""
    total = below[:, 0, -1].sum()
    if not total > 0:  # too light to survive the subtraction of two histograms
        return None
    shares = below / total
    left, whole = shares[..., :-1], shares[..., -1:]
    right = whole - left
    left_weight, right_weight = left[0] + left[1], right[0] + right[1]
    with np.errstate(divide="ignore", invalid="ignore"):
        gains = whole[0] * whole[1] - left[0] * left[1] / left_weight
        gains -= right[0] * right[1] / right_weight
    too_light = np.minimum(left_weight, right_weight) < max(min_weight / total - TIE, TIE)
    gains[too_light | np.isnan(thresholds)] = -1
    top = gains.max(initial=-1)
    if top < -TIE:
        return None
    feature, place = divmod(int(np.argmax(gains >= top - TIE)), gains.shape[1])
    return Split(feature, float(thresholds[feature, place]), float(max(top, 0) * total))
