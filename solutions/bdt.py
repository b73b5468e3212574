"""Boosted decision trees.

Signal and background differ a little in each of many features, and you have simulated events of
both. How do you select signal? A decision tree cuts on one feature, then cuts each part again, and
lets each final part, a leaf, vote for the class that dominates it. A small tree is crude, and a
large one learns the sample's noise. Many trees together do far better than either:

- AdaBoost grows small trees in turn, each on weights that stress the errors made so far.
- A random forest grows large trees independently, each on a random view of the data.

No classifier can beat the Bayes limit, which the ratio of the true densities reaches. Yours will be
compared with it on unseen events, by the AUC: the chance that signal outscores background.

Fill in the functions in order, and run `grade bdt` as you go. `python bdt.py` draws your results.

Rules
- `x` has shape (N, d), and `points` (M, d). `labels`, `weights` and `scores` have shape (N,).
- A label or a vote is +1 for signal and −1 for background. A cut keeps events with score ≥ cut.
- Weights are positive, and need not add up to 1.
- The later tasks are handed a working tree. `tree = grow(x, labels, weights)` trains one, and
  `tree(points)` gives its M votes. Use it, and not your own: it chooses its cuts in another way.
  Only the ratios of the weights matter to it, and events may repeat.
- Do not change an argument in place. Formulas are checked to five digits.
- Write the methods yourself. These are forbidden: sklearn.tree.DecisionTreeClassifier,
  sklearn.ensemble.AdaBoostClassifier and sklearn.ensemble.RandomForestClassifier.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Tree = Callable[[Array], Array]
Grow = Callable[[Array, Array, Array], Tree]


def own_trees(depth: int) -> Grow:
    """Given: a `grow` made of your own `tree_votes`, for the examples and the picture."""
    return lambda x, labels, weights: lambda points: tree_votes(x, labels, weights, depth, points)


def best_split(x: Array, labels: Array, weights: Array) -> tuple[int, float, float]:
    """The one cut that best separates the classes.

    Events whose signal weights add up to S, and background weights to B, have the Gini index

        G = S B / (S + B)

    This is their weight times p (1 − p), with the purity p = S / (S + B), so it is 0 for one class
    alone. A split sends the events with x[feature] < threshold left, and the others right. Try
    every feature, and every threshold midway between two neighbouring distinct values of it, for
    the largest

        gain = G(all) − G(left) − G(right)

    Values may repeat, and a feature may be constant, but some split is always possible. If several
    splits share the largest gain, take any.

    Return (feature, threshold, gain), where `feature` is a column's index.

    >>> x = np.array([[5.0, 1.0], [5.0, 2.0], [7.0, 4.0], [5.0, 6.0]])
    >>> best_split(x, np.array([-1, -1, 1, 1]), np.array([1.0, 1.0, 2.0, 4.0]))
    (1, 3.0, 1.5)
    """

    ### BEGIN SOLUTION
    def gini(s: Array, b: Array) -> Array:
        return s * b / (s + b)

    signal, background = weights * (labels == 1), weights * (labels == -1)
    whole = gini(signal.sum(), background.sum())
    best = (0, np.inf, -np.inf)
    for feature, column in enumerate(x.T):
        values, place = np.unique(column, return_inverse=True)
        if len(values) == 1:
            continue
        # The weight of each class at each value.
        s, b = np.bincount(place, signal), np.bincount(place, background)
        left = gini(s.cumsum(), b.cumsum())[:-1]
        right = gini(s[::-1].cumsum(), b[::-1].cumsum())[::-1][1:]
        gains = whole - left - right
        k = np.argmax(gains)
        if gains[k] > best[2]:
            best = (feature, float((values[k] + values[k + 1]) / 2), float(gains[k]))
    return best
    ### END SOLUTION


def tree_votes(x: Array, labels: Array, weights: Array, depth: int, points: Array) -> Array:
    """Grow a tree on the events, and return its vote for each of the points.

    Split the events at their best split, and then treat each part in the same way. A part is a
    leaf once `depth` splits lead to it, or its events are all of one class. So a tree of depth 1
    has two leaves. A leaf votes +1 if its signal outweighs its background, and otherwise −1. A
    point follows the same cuts down to a leaf. No two graded events share a feature's value.

    >>> x, labels = np.array([[1.0], [2.0], [3.0], [4.0]]), np.array([-1, 1, 1, -1])
    >>> weights, points = np.array([3.0, 2.0, 2.0, 1.0]), np.array([[0.0], [2.2], [9.0]])
    >>> tree_votes(x, labels, weights, 1, points), tree_votes(x, labels, weights, 2, points)
    (array([-1.,  1.,  1.]), array([-1.,  1., -1.]))
    """
    ### BEGIN SOLUTION
    votes = np.full(len(points), 1.0 if weights @ labels > 0 else -1.0)
    if depth == 0 or np.all(labels == labels[0]):
        return votes
    feature, threshold, _ = best_split(x, labels, weights)
    events_left, points_left = x[:, feature] < threshold, points[:, feature] < threshold
    for part, asked in ((events_left, points_left), (~events_left, ~points_left)):
        votes[asked] = tree_votes(x[part], labels[part], weights[part], depth - 1, points[asked])
    return votes
    ### END SOLUTION


def adaboost_step(labels: Array, votes: Array, weights: Array) -> tuple[float, Array]:
    """How much a tree's vote counts, and the event weights for the next tree.

    The tree was grown on `weights`, and gave `votes` for the same events. Its error ε is the
    fraction of the total weight on which it is wrong, and lies between 0 and ½. Then

        α = ½ ln((1 − ε) / ε)        new weightᵢ ∝ weightᵢ exp(−α labelᵢ voteᵢ)

    The errors then hold exactly half of the weight, so the next tree must learn something new.

    Return (α, new weights), with new weights that add up to 1.

    >>> labels, votes = np.array([1, 1, -1]), np.array([1, -1, -1])
    >>> alpha, weights = adaboost_step(labels, votes, np.array([6.0, 2.0, 2.0]))
    >>> round(alpha, 4), weights
    (0.6931, array([0.375, 0.5  , 0.125]))
    """
    ### BEGIN SOLUTION
    error = weights[votes != labels].sum() / weights.sum()
    alpha = 0.5 * np.log((1 - error) / error)
    boosted = weights * np.exp(-alpha * labels * votes)
    return float(alpha), boosted / boosted.sum()
    ### END SOLUTION


def boosted_score(grow: Grow, x: Array, labels: Array, n_trees: int, points: Array) -> Array:
    """Boost `n_trees` trees, and return the score of each point.

    Start with equal weights, such as 1/N. Grow a tree on all events, take an AdaBoost step, and
    repeat with the new weights. No graded tree is perfect. The score is the votes' weighted mean,

        score = Σₜ αₜ voteₜ / Σₜ αₜ

    It runs from −1 to +1, and is negative for a point that looks like background.

    >>> x, labels = np.arange(6.0)[:, None], np.array([-1, -1, -1, 1, 1, -1])
    >>> boosted_score(own_trees(1), x, labels, 3, np.array([[0.0], [3.0], [5.0]])).round(3)
    array([-0.343,  0.379, -0.279])
    """
    ### BEGIN SOLUTION
    weights = np.full(len(x), 1 / len(x))
    total, norm = np.zeros(len(points)), 0.0
    for _ in range(n_trees):
        tree = grow(x, labels, weights)
        alpha, weights = adaboost_step(labels, tree(x), weights)
        total += alpha * tree(points)
        norm += alpha
    return total / norm
    ### END SOLUTION


def forest_score(
    grow: Grow,
    x: Array,
    labels: Array,
    n_trees: int,
    n_features: int,
    points: Array,
    rng: np.random.Generator,
) -> Array:
    """Grow a random forest of `n_trees` trees, and return the mean vote for each point.

    A mean removes noise only if the trees differ. So draw anew for each tree

    - a bootstrap sample: N of the N events, with replacement. Give each the weight 1, and hand over
      an event that is drawn twice as two rows;
    - `n_features` different columns. The tree is shown only these, of `x` and of `points`.

    Many forests draw the columns at every split instead, to the same end. The grader also hands
    you trees that only report what they were given.

    >>> x, labels = np.arange(80.0).reshape(40, 2), np.repeat([-1, 1], 20)
    >>> forest_score(own_trees(3), x, labels, 10, 1, x[[0, -1]], np.random.default_rng(1))
    array([-1.,  1.])
    """
    ### BEGIN SOLUTION
    n, d = x.shape
    votes = []
    for _ in range(n_trees):
        rows = rng.integers(n, size=n)
        columns = rng.choice(d, n_features, replace=False)
        tree = grow(x[rows][:, columns], labels[rows], np.ones(n))
        votes.append(tree(points[:, columns]))
    score: Array = np.mean(votes, axis=0)
    return score
    ### END SOLUTION


def choose_cut(scores: Array, labels: Array, goal: str, value: float) -> tuple[float, float, float]:
    """The cut for a wanted efficiency or purity.

        efficiency = signal kept / all signal        purity = signal kept / all events kept

    Consider only cuts that lie at the score of a signal event. Scores may repeat. If `goal` is

    - "efficiency", take the highest cut whose efficiency is at least `value`;
    - "purity", take the lowest cut whose purity is at least `value`. There is one.

    The purity can fall and rise again as the cut moves. It holds only for data with the same
    share of signal as this sample.

    Return (cut, efficiency, purity).

    >>> scores, labels = np.array([-0.6, -0.2, 0.1, 0.3, 0.8]), np.array([-1, 1, 1, -1, 1])
    >>> choose_cut(scores, labels, "purity", 0.7)
    (-0.2, 1.0, 0.75)
    >>> np.round(choose_cut(scores, labels, "efficiency", 0.5), 3)
    array([0.1  , 0.667, 0.667])
    """
    ### BEGIN SOLUTION
    is_signal = labels == 1
    cuts = np.unique(scores[is_signal])
    kept = scores >= cuts[:, None]  # a row for each cut, from the lowest
    signal_kept = kept[:, is_signal].sum(axis=1)
    efficiency, purity = signal_kept / is_signal.sum(), signal_kept / kept.sum(axis=1)
    if goal == "efficiency":
        k = np.flatnonzero(efficiency >= value)[-1]
    else:
        k = np.argmax(purity >= value)
    return float(cuts[k]), float(efficiency[k]), float(purity[k])
    ### END SOLUTION


def analyse(
    grow: Grow,
    x: Array,
    labels: Array,
    test_x: Array,
    test_labels: Array,
    n_trees: int,
    purity: float,
) -> tuple[float, float, float, float]:
    """Boost trees on `x`, measure their overtraining, and choose the cut for a wanted purity.

    Trees learn some of the noise of their training events, which then score better than new ones.
    To see it, compare the scores of the n training and the m test events of one class by the
    Kolmogorov-Smirnov distance

        D = max over c of |F_train(c) − F_test(c)|        F(c) = the fraction with score ≤ c

    Without overtraining, D exceeds 1.36 √(1/n + 1/m) at most 5% of the time. Some overtraining
    does no harm, so long as you take the cut and its efficiency from the test events. Do so here.

    Return (D for signal, D for background, cut, efficiency).

    >>> x, labels = np.arange(6.0)[:, None], np.array([-1, -1, -1, 1, 1, -1])
    >>> test_x, test_labels = np.array([[0.2], [1.2], [3.2], [4.9]]), np.array([-1, 1, 1, -1])
    >>> np.round(analyse(own_trees(1), x, labels, test_x, test_labels, 3, 0.9), 3)
    array([0.5  , 0.25 , 0.379, 0.5  ])
    """

    ### BEGIN SOLUTION
    def distance(first: Array, second: Array) -> float:
        places = np.append(first, second)[:, None]
        gaps = np.mean(first <= places, axis=1) - np.mean(second <= places, axis=1)
        return float(np.max(np.abs(gaps)))

    scores = boosted_score(grow, x, labels, n_trees, np.vstack([x, test_x]))
    train, test = scores[: len(x)], scores[len(x) :]
    signal = distance(train[labels == 1], test[test_labels == 1])
    background = distance(train[labels == -1], test[test_labels == -1])
    cut, efficiency, _ = choose_cut(test, test_labels, "purity", purity)
    return signal, background, cut, efficiency
    ### END SOLUTION


if __name__ == "__main__":
    import matplotlib.pyplot as plt

    rng = np.random.default_rng(1)
    y = rng.choice([-1.0, 1.0], 3000).astype(float)
    events = np.where(
        y[:, None] > 0, rng.normal(0.5, 0.8, (3000, 4)), rng.normal(0, 1.4, (3000, 4))
    )
    train, train_y, test, test_y = events[:600], y[:600], events[600:], y[600:]

    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.4), layout="constrained")
    left.set(xlabel="background efficiency", ylabel="signal efficiency", title="Unseen events")
    right.set(xlabel="boosted score", ylabel="density", title="Overtraining")

    def draw_roc(name: str, scores: Array, style: str) -> None:
        kept = scores >= np.append(np.inf, np.unique(scores)[::-1])[:, None]
        background, signal = kept[:, test_y < 0].mean(axis=1), kept[:, test_y > 0].mean(axis=1)
        area = np.trapezoid(signal, background)
        left.plot(background, signal, style, label=f"{name}, AUC {area:.3f}")
        left.legend(loc="lower right")

    draw_roc("Bayes limit", np.sum((test / 1.4) ** 2 - ((test - 0.5) / 0.8) ** 2, axis=1), "k")
    try:
        draw_roc("one tree", tree_votes(train, train_y, np.ones(600), 4, test), "C7")
        boosted = boosted_score(own_trees(2), train, train_y, 40, events)
        draw_roc("AdaBoost", boosted[600:], "C1")
        edges = np.linspace(boosted.min(), boosted.max(), 25).tolist()
        for kind, name, colour in ((1, "signal", "C3"), (-1, "background", "C0")):
            seen, unseen = boosted[:600][train_y == kind], boosted[600:][test_y == kind]
            right.hist(unseen, edges, density=True, color=colour, alpha=0.3, label=f"{name}, test")
            right.hist(
                seen, edges, density=True, color=colour, histtype="step", label=f"{name}, training"
            )
        right.legend(loc="upper left")
        draw_roc("forest", forest_score(own_trees(5), train, train_y, 40, 3, test, rng), "C2")
        *distances, cut, efficiency = analyse(own_trees(2), train, train_y, test, test_y, 40, 0.85)
        right.axvline(cut, color="k", ls="--", label=f"85% pure, {efficiency:.0%} efficient")
        right.set_title(
            "Overtraining: D = {:.2f} for signal, {:.2f} for background".format(*distances)
        )
        right.legend(loc="upper left")
    except NotImplementedError:
        print("The picture grows as you fill in more functions.")
    plt.show()
