"""Boosted decision trees, by AdaBoost (Freund & Schapire, J. Comput. Syst. Sci. 55, 119).

Each small tree is grown on weights that stress what the trees before it got wrong. Start with
`adaboost`'s defaults. If `reference.roc.overtraining` objects, lower `depth` or `rate`, or raise
`min_leaf`. See `reference.labelled` for shapes, labels and weights.
"""

import numpy as np
from numpy.typing import ArrayLike

from reference import inputs, labelled, splits, trees
from reference.inputs import Array
from reference.labelled import Mask


def step(
    labels: ArrayLike, votes: ArrayLike, weights: ArrayLike, *, rate: float = 1.0
) -> tuple[float, Array]:
    """A tree's weight α = rate · ½ ln((1 − ε)/ε), and the next event weights, which add up to 1.

    ε is the share of the weight on which the tree's `votes` are wrong.
    """
    said = inputs.finite("votes", votes, ndim=1)
    is_signal, w = labelled.classes(said, labels, weights, need_both=False)
    is_wrong = is_signal != (said > 0)
    if not (w[is_wrong].any() and w[~is_wrong].any()):
        raise ValueError("the votes are all right or all wrong, so the tree's weight is infinite")
    return _step(is_wrong, w, float(inputs.positive("rate", rate, ndim=0)))


def adaboost(
    x: ArrayLike,
    labels: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    n_trees: int = 200,
    depth: int = 3,
    rate: float = 1.0,
    min_leaf: float = 0.0,
    bins: int | None = trees.BINS,
) -> trees.Committee:
    """Up to `n_trees` boosted trees. See `trees.grow` for `depth`, `min_leaf` and `bins`.

    It stops at a tree that does no better than chance. One that makes no error decides alone.
    """
    sample = trees.Sample(x, labels, weights, bins=bins)
    rate, depth = (
        float(inputs.positive("rate", rate, ndim=0)),
        inputs.count("depth", depth, at_least=1),
    )
    if rate > 2:
        raise ValueError(f"rate must be at most 2, beyond which the weights diverge, not {rate:g}")
    w, grown, alphas = sample.weights, [], []
    for _ in range(inputs.count("n_trees", n_trees, at_least=1)):
        tree = sample.grow(w, depth, min_leaf)
        is_wrong = (tree.node_votes > 0).take(tree.leaves(sample.events)) != sample.is_signal
        if w @ is_wrong == 0:
            return trees.Committee((tree,), np.ones(1))
        alpha, w = _step(is_wrong, w, rate)
        if alpha < rate * splits.TIE:
            break
        grown.append(tree)
        alphas.append(alpha)
    if not grown:
        raise ValueError("no tree does better than chance: the classes look alike at this depth")
    return trees.Committee(tuple(grown), np.array(alphas))


def _step(is_wrong: Mask, weights: Array, rate: float) -> tuple[float, Array]:
    alpha = rate / 2 * float(np.log(weights @ ~is_wrong) - np.log(weights @ is_wrong))
    boosted = weights * np.exp([-alpha, alpha]).take(is_wrong)
    return alpha, boosted / boosted.sum()
