"""Random forests (Breiman, Machine Learning 45, 5).

Deep trees, each on its own bootstrap sample and with a random choice of features, vote with equal
weights. A forest needs less tuning than `reference.boosting`, and more trees never overtrain it,
but it is slower. Its scores for its own training events are always far too good.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from reference import inputs, trees
from reference.splits import Index


def grow(
    x: ArrayLike,
    labels: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    rng: np.random.Generator,
    n_trees: int = 100,
    depth: int | None = None,
    min_leaf: float = 0.0,
    features_per_split: int | None = None,
    features_per_tree: int | None = None,
    bins: int | None = trees.BINS,
) -> trees.Committee:
    """A forest. See `trees.grow` for `depth`, `min_leaf` and `bins`.

    A tree may use `features_per_tree` random features, by default all. Each split tries
    `features_per_split` of those, by default their square root, and more if these allow no cut.
    """
    sample = trees.Sample(x, labels, weights, bins=bins)
    n, d = sample.events.shape
    per_tree = _how_many("features_per_tree", features_per_tree, default=d, most=d)
    per_split = _how_many("features_per_split", features_per_split, math.isqrt(per_tree), per_tree)

    def in_random_sets(features: Index) -> Iterator[Index]:
        shuffled = rng.permutation(features)
        return (shuffled[k : k + per_split] for k in range(0, per_tree, per_split))

    counted, grown = np.flatnonzero(sample.weights), []
    for _ in range(inputs.count("n_trees", n_trees, at_least=1)):
        copies = np.bincount(rng.choice(counted, len(counted)), minlength=n)
        choose = partial(in_random_sets, rng.permutation(d)[:per_tree])
        grown.append(sample.grow(copies * sample.weights, depth, min_leaf, choose))
    return trees.Committee(tuple(grown), np.ones(len(grown)))


def _how_many(name: str, value: int | None, default: int, most: int) -> int:
    number = default if value is None else inputs.count(name, value, at_least=1)
    if number > most:
        raise ValueError(f"{name} is {number}, but there are only {most} features to choose from")
    return number
