"""Decision trees that split by the weighted Gini index.

One tree is easy to read, but noisy. For a classifier, use `reference.boosting` or
`reference.forest`, which grow many trees from one `Sample`. See `reference.labelled` for shapes,
labels and weights.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from reference import inputs, labelled, splits
from reference.inputs import Array
from reference.splits import Index, Split

BINS = 256
# Up to about this many events, sorting a node costs no more than a histogram, and is exact.
SORT_UP_TO = 256


@dataclass(frozen=True)
class Tree:
    """Arrays with an entry for each node. The root is node 0."""

    feature: Index
    threshold: Array
    """Events with x[feature] < threshold go left. +inf in a leaf."""
    left: Index
    """The left child, whose sibling comes next. A leaf is its own left child."""
    purity: Array
    """The signal's share of the training weight in the node."""
    gain: Array
    depth: int
    n_features: int

    def leaves(self, events: Array) -> Index:
        """The node in which each event ends, for a checked array of shape (N, d)."""
        values, starts = events.ravel(), np.arange(len(events)) * self.n_features
        nodes = np.zeros(len(events), np.intp)
        for _ in range(self.depth):
            tested = values.take(starts + self.feature.take(nodes))
            nodes = self.left.take(nodes) + (tested >= self.threshold.take(nodes))
        return nodes

    @property
    def node_votes(self) -> Array:
        """+1 where signal outweighs background, and otherwise −1."""
        return np.where(self.purity > 0.5 + splits.TIE, 1.0, -1.0)

    def votes(self, points: ArrayLike) -> Array:
        return self.node_votes[self.leaves(labelled.features("points", points, self.n_features))]


class _Node(NamedTuple):
    """A node that waits to be split."""

    number: int
    level: int
    rows: Index
    histogram: Array | None


class Sample:
    """Checked training events, binned once for any number of trees.

    A node of over 256 events tries only the edges of `bins` bins. With None, all try every cut.
    """

    def __init__(
        self,
        x: ArrayLike,
        labels: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        bins: int | None = BINS,
        need_both: bool = True,
    ) -> None:
        self.events = np.ascontiguousarray(labelled.features("x", x))
        self.is_signal, self.weights = labelled.classes(
            self.events, labels, weights, need_both=need_both
        )
        self._columns = np.ascontiguousarray(self.events.T)
        self._bins = None
        if bins is not None:
            bins = inputs.count("bins", bins, at_least=2)
            self._bins = splits.Bins.of(self._columns, self.is_signal, bins)

    def grow(
        self,
        weights: Array,
        depth: int | None,
        min_leaf: float = 0.0,
        choose_features: Callable[[], Iterable[Index]] | None = None,
    ) -> Tree:
        """A tree for these weights. See `grow`.

        `choose_features` gives a node's sets of features. It takes the first that allows a split.
        """
        limit = len(weights) if depth is None else inputs.count("depth", depth)
        if not 0 <= min_leaf <= 0.5:
            raise ValueError(f"min_leaf is a share of the weight from 0 to 0.5, not {min_leaf}")
        d, min_weight = len(self._columns), min_leaf * weights.sum()
        signal_weights, deepest = weights * self.is_signal, 0
        table = [(0, np.inf, 0, 0.0, 0.0)]  # a row for each node, in the order of Tree's arrays
        waiting = [_Node(0, 0, np.flatnonzero(weights > 0), None)]
        while waiting:
            node = waiting.pop()
            purity = signal_weights.take(node.rows).sum() / weights.take(node.rows).sum()
            table[node.number] = (0, np.inf, node.number, purity, 0.0)
            if node.level == limit or not 0 < purity < 1:
                continue
            if node.histogram is None and self._bins and len(node.rows) > SORT_UP_TO:
                node = node._replace(histogram=self._bins.histogram(node.rows, weights))
            choices = choose_features() if choose_features else [np.arange(d)]
            tries = (self._split(node, weights, features, min_weight) for features in choices)
            if not (split := next(filter(None, tries), None)):
                continue
            goes_left = self._columns[split.feature].take(node.rows) < split.threshold
            parts = node.rows.compress(goes_left), node.rows.compress(~goes_left)
            if not all(map(len, parts)):  # a cut that only rounding in the histogram suggested
                continue
            level, left = node.level + 1, len(table)
            histograms = self._divide(node.histogram if level < limit else None, parts, weights)
            waiting += [_Node(left + k, level, parts[k], histograms[k]) for k in (0, 1)]
            table += [table[node.number]] * 2
            table[node.number] = (split.feature, split.threshold, left, purity, split.gain)
            deepest = max(deepest, level)
        feature, threshold, lefts, purities, gain = map(np.array, zip(*table, strict=True))
        return Tree(feature, threshold, lefts, purities, gain, deepest, d)

    def _split(
        self, node: _Node, weights: Array, features: Index, min_weight: float
    ) -> Split | None:
        if self._bins and node.histogram is not None:
            split = self._bins.split(node.histogram, features, min_weight)
        else:
            columns = self._columns[features[:, None], node.rows]
            split = splits.exact(columns, self.is_signal[node.rows], weights[node.rows], min_weight)
        return split._replace(feature=int(features[split.feature])) if split else None

    def _divide(
        self, histogram: Array | None, parts: tuple[Index, Index], weights: Array
    ) -> list[Array | None]:
        """Histograms for the large parts. Only the smaller is filled: the other is what is left."""
        if not self._bins or histogram is None:
            return [None, None]
        smaller = self._bins.histogram(min(parts, key=len), weights)
        larger = np.maximum(histogram - smaller, 0)
        pair = (smaller, larger) if len(parts[0]) <= len(parts[1]) else (larger, smaller)
        return [pair[k] if len(parts[k]) > SORT_UP_TO else None for k in (0, 1)]


def grow(
    x: ArrayLike,
    labels: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    depth: int | None = 3,
    min_leaf: float = 0.0,
    bins: int | None = None,
) -> Tree:
    """Split each node at its best cut until it is pure, or `depth` cuts lead to it.

    A leaf holds at least the share `min_leaf` of all weight. See `Sample` for `bins`.
    """
    sample = Sample(x, labels, weights, bins=bins, need_both=False)
    return sample.grow(sample.weights, depth, min_leaf)


def best_split(x: ArrayLike, labels: ArrayLike, weights: ArrayLike | None = None) -> Split:
    """The cut on one feature that lowers the Gini index most."""
    stump = grow(x, labels, weights, depth=1)
    if stump.depth == 0:
        raise ValueError("there is nothing to split: the events are of one class, or all alike")
    return Split(int(stump.feature[0]), float(stump.threshold[0]), float(stump.gain[0]))


@dataclass(frozen=True)
class Committee:
    """Trees that vote, each with its weight."""

    trees: tuple[Tree, ...]
    weights: Array

    def score(self, points: ArrayLike) -> Array:
        """The weighted mean vote, from −1 for background to +1 for signal."""
        events = np.ascontiguousarray(labelled.features("points", points, self.trees[0].n_features))
        total = np.zeros(len(events))
        for tree, weight in zip(self.trees, self.weights, strict=True):
            total += (weight * tree.node_votes).take(tree.leaves(events))
        # Summed in the same order, so that a unanimous vote is ±1 exactly.
        return np.asarray(total / self.weights.cumsum()[-1])

    @property
    def importances(self) -> Array:
        """Each feature's share of a tree's gain, averaged with the trees' weights."""
        total = np.zeros(self.trees[0].n_features)
        for tree, weight in zip(self.trees, self.weights, strict=True):
            total += (
                weight * np.bincount(tree.feature, tree.gain, len(total)) / (tree.gain.sum() or 1)
            )
        return np.asarray(total / (total.sum() or 1))
