"""Checks for boosted decision trees."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.checks import (
    Array,
    Comparison,
    Comparisons,
    Exercise,
    Figure,
    Plot,
    Rng,
    Student,
    any_of,
    close,
    described,
    draw_until,
    happens_at_rate,
    holds,
    numbers,
    parts,
    separates,
    when,
)
from grader.checks.pictures import bars, beside, line
from reference import boosting, ensembles, roc, trees

exercise = Exercise(
    forbid=[
        "sklearn.tree.DecisionTreeClassifier",
        "sklearn.ensemble.AdaBoostClassifier",
        "sklearn.ensemble.RandomForestClassifier",
    ]
)


class Toy:
    """A narrow Gaussian signal inside a standard Gaussian background, in d features."""

    def __init__(self, rng: Rng, d: int) -> None:
        self.rng, self.widths = rng, rng.uniform(0.5, 0.6, d)
        self.means = rng.uniform(0.4, 0.6, d) * rng.choice([-1, 1], d)

    def events(self, n: int) -> tuple[Array, Array]:
        labels = self.rng.permutation(np.where(np.arange(n) < 0.45 * n, 1, -1))
        noise = self.rng.normal(size=(n, len(self.means)))
        return np.where(labels[:, None] > 0, self.means + self.widths * noise, noise), labels

    def weighted_events(self, n: int) -> tuple[Array, Array, Array]:
        return *self.events(n), self.rng.lognormal(size=n)

    def bayes(self, x: Array) -> Array:
        return np.asarray(np.sum(x**2 - ((x - self.means) / self.widths) ** 2, axis=1))


# The cuts that a working tree may make. The toy's features have a spread of about 1.
RUNGS = np.linspace(-1.6, 1.6, 9)
# Shares of the weight that are this close count as equal, so that rounding decides nothing.
TIE = 1e-9


def working_tree(depth: int) -> Callable[..., Any]:
    """A `grow` for decision tables: trees that ask every event the same `depth` questions.

    The answers spell the number of a cell in binary. Each question is the one from a fixed list
    that leaves the least weight outvoted in its cell.
    """

    def answers(points: Any) -> Any:
        return np.hstack([np.asarray(points, dtype=float) > rung for rung in RUNGS])

    def grow(x: Any, labels: Any, weights: Any) -> Callable[[Any], Array]:
        if np.ndim(x) != 2 or not np.shape(labels) == np.shape(weights) == (len(x),):
            raise ValueError("grow needs x of shape (N, d), and labels and weights of shape (N,)")
        pulls = np.multiply(labels, weights) / np.sum(weights)
        table, cells, asked = answers(x), np.zeros(len(x), int), list[int]()
        for level in range(depth):
            by_cell = pulls * (cells == np.arange(2**level)[:, None])
            majorities = np.sum(np.abs(by_cell @ table) + np.abs(by_cell @ ~table), axis=0)
            asked.append(int(np.argmax(majorities > majorities.max() - TIE)))
            cells += 2**level * table[:, asked[-1]]
        votes = np.where(np.bincount(cells, pulls, 2**depth) > TIE, 1.0, -1.0)
        d = np.shape(x)[1]

        def tree(points: Any) -> Array:
            if np.shape(points)[1:] != (d,):
                raise ValueError(
                    f"this tree needs points of shape (M, {d}), not {np.shape(points)}"
                )
            return np.asarray(votes[answers(points)[:, asked] @ 2 ** np.arange(depth)])

        return tree

    return described(f"a function that grows a tree of depth {depth}", grow)


best_split = exercise.task(
    "best_split",
    hints=[
        "Write G for a set of events first. Then find the gain of one threshold on one feature.",
        "`np.unique` gives a feature's distinct values, sorted. Loop over features and midpoints.",
    ],
    mistakes={
        "ignores-weights": "You count events. S and B are sums of weights.",
        "not-midway": "You split the right events, but the threshold belongs midway between them.",
        "gain-per-weight": "Your gain is divided by the total weight. Use the weights as they are.",
        "doubled-gini": "Your G is twice as large: 1 − p² − (1 − p)² is 2 p (1 − p).",
        "splits-ties": "Your threshold lies on a repeated value. Equal values cannot be parted.",
    },
)


def has_a_clear_split(case: tuple[Array, ...]) -> bool:
    """One feature is best, and its threshold can be told from the values beside it."""
    x, *rest = case
    gains = sorted(trees.grow(column, *rest, depth=1).gain[0] for column in x.T)
    best = trees.best_split(x, *rest)
    return bool(gains[-2] < 0.999 * gains[-1] and np.abs(x - best.threshold).min() > 1e-3)


def compare_splits(student: Student, x: Array, labels: Array, weights: Array) -> Comparison:
    best = trees.best_split(x, labels, weights)
    column = x[:, best.feature]
    ends = column[column < best.threshold].max(), column[column > best.threshold].min()
    _, threshold, gain = observed = numbers(student(x, labels, weights), (3,))
    is_repeated = np.count_nonzero(x == threshold) > 1
    mistakes = {
        "ignores-weights": when(np.isclose(gain, trees.best_split(x, labels).gain)),
        "not-midway": any_of((best.feature, end, best.gain) for end in ends),
        "gain-per-weight": (*best[:2], best.gain / weights.sum()),
        "doubled-gini": (*best[:2], 2 * best.gain),
        "splits-ties": when(is_repeated and gain > 1.001 * best.gain),
    }
    names = ("feature", "threshold", "gain")
    return close(observed, best, "the split", names=names, mistakes=mistakes)


@best_split.check(points=2)
def gains_most(student: Student, rng: Rng) -> Comparisons:
    """The split has the largest gain in the weighted Gini index, also where values repeat."""
    toy = Toy(rng, 3)
    yield compare_splits(student, *draw_until(has_a_clear_split, lambda: toy.weighted_events(60)))

    def rounded() -> tuple[Array, ...]:
        x, labels, weights = toy.weighted_events(60)
        return np.round(x), labels, weights

    def tempts(case: tuple[Array, ...]) -> bool:
        """A cut between equal values would seem to gain more."""
        x, *rest = case
        parted = trees.best_split(x + 1e-6 * np.arange(60)[:, None], *rest)
        return has_a_clear_split(case) and parted.gain > 1.05 * trees.best_split(x, *rest).gain

    yield compare_splits(student, *draw_until(tempts, rounded))
    # A constant feature, then one with only two values; and weights that make every gain tiny.
    _, labels, weights = toy.weighted_events(20)
    flag = np.where(np.arange(20) == weights.argmin(), -labels, labels)
    x = np.c_[np.ones(20), flag + rng.uniform(2, 3)]
    yield compare_splits(student, x, labels, weights / 1000)


tree_votes = exercise.task(
    "tree_votes",
    hints=[
        "Start with depth 0: one leaf, whose vote goes to every point.",
        "Let the function call itself for each side, with that side's events and points.",
    ],
    mistakes={
        "too-deep": "Your tree has one level too many. Depth 1 means a single split.",
        "too-shallow": "Your tree has one level too few. Depth 1 means a single split.",
        "unweighted-tree": "Your tree ignores the weights. Pass each part's weights on.",
        "leaves-count-events": "Your splits are right, but a leaf must vote by weight.",
    },
)


@tree_votes.check(points=3)
def follows_the_splits(student: Student, rng: Rng) -> Comparisons:
    """Each point gets the vote of its leaf."""
    toy = Toy(rng, 3)
    points = toy.events(200)[0]

    def forms(x: Array, labels: Array, weights: Array) -> dict[str, Array]:
        tree = trees.grow(x, labels, weights, depth=3)
        counts = np.bincount(tree.leaves(x), labels, len(tree.left))
        return {
            "right": tree.votes(points),
            "too-deep": trees.grow(x, labels, weights, depth=4).votes(points),
            "too-shallow": trees.grow(x, labels, weights, depth=2).votes(points),
            "unweighted-tree": trees.grow(x, labels, depth=3).votes(points),
            "leaves-count-events": np.where(counts > 0, 1.0, -1.0)[tree.leaves(points)],
        }

    def is_fair(case: tuple[Array, Array, Array]) -> bool:
        """No mistake looks like another, and ties may be broken in favour of any feature."""
        votes = forms(*case)
        return len({each.tobytes() for each in votes.values()}) == len(votes) and all(
            np.array_equal(
                trees.grow(case[0][:, order], *case[1:], depth=3).votes(points[:, order]),
                votes["right"],
            )
            for order in ([1, 2, 0], [2, 0, 1])
        )

    x, labels, weights = draw_until(is_fair, lambda: toy.weighted_events(120))
    mistakes = forms(x, labels, weights)
    votes = mistakes.pop("right")
    yield close(student(x, labels, weights, 3, points), votes, "the vote", mistakes=mistakes)
    # One point lies on the threshold, so it goes right. The left leaf's classes weigh the same.
    x, points = np.c_[[1.0, 3.0, 5.0]], np.c_[[0.0, 4.0, 6.0]]
    labels, weights = np.array([1, -1, 1]), np.array([1.0, 1.0, 6.0]) / 8
    yield close(student(x, labels, weights, 1, points), [-1, 1, 1], "the vote")
    # Every part is down to one event before the depth is reached.
    yield close(student(x, labels, weights, 4, x + 0.5), labels, "the vote")


adaboost_step = exercise.task(
    "adaboost_step",
    hints=[
        "Test your result: the wrongly classified events should hold half of the new weight.",
        "label × vote is +1 where the tree is right, and −1 where it is wrong.",
    ],
    mistakes={
        "no-half": "Your α is twice as large as it should be. Is the ½ missing?",
        "counts-errors": "Your ε is the fraction of events that are wrong. Use that of the weight.",
        "not-normalised": "The ratios of your weights are right, but they must add up to 1.",
        "boosts-the-right": "You raise the weights where the tree is right. Raise the others.",
        "half-step": "You raise the wrong events by exp(α), but do not lower the right ones.",
    },
)


@adaboost_step.check(points=2)
def stresses_the_errors(student: Student, rng: Rng) -> Comparisons:
    """α follows from the weighted error, and the errors then hold half of the weight."""
    _, labels, weights = Toy(rng, 1).weighted_events(30)
    is_wrong = rng.permutation(30) < 10
    weights[is_wrong] *= rng.uniform(0.15, 0.4) * weights[~is_wrong].sum() / weights[is_wrong].sum()
    votes = np.where(is_wrong, -labels, labels)
    alpha, boosted = boosting.step(labels, votes, weights)
    observed = parts(student(labels, votes, weights), "alpha", "weights")
    counted = boosting.step(labels, votes, np.ones(30))[0]
    yield close(observed[0], alpha, "α", mistakes={"no-half": 2 * alpha, "counts-errors": counted})
    new, backwards = numbers(observed[1], (30,)), weights**2 / boosted
    mistakes = {
        "not-normalised": when(np.allclose(new / new.sum(), boosted)),
        "boosts-the-right": backwards / backwards.sum(),
        "half-step": boosting.step(labels, votes, weights, rate=0.5)[1],
    }
    yield close(new, boosted, "the new weight", mistakes=mistakes)


boosted_score = exercise.task(
    "boosted_score",
    hints=[
        "With one tree, the score is that tree's vote.",
        "Ask each tree twice: about `x`, for the next weights, and about `points`, for the score.",
    ],
    mistakes={
        "same-tree": "All your trees are the first one. Grow each on the newest weights.",
        "equal-votes": "Your trees all count alike. Weight each vote by its α.",
        "sum-of-votes": "Your score is not divided by Σα, so it does not end at ±1.",
        "verdict-only": "You return only the sign. A cut needs the score itself.",
        "zero-to-one": "Your score runs from 0 to 1. It should be negative for background.",
    },
)


@boosted_score.check(points=2)
def is_the_weighted_vote(student: Student, rng: Rng) -> Comparisons:
    """The score is the mean of the boosted trees' votes, weighted by α."""
    toy, n_trees = Toy(rng, 3), int(rng.integers(6, 10))
    grow, points = working_tree(2), toy.events(200)[0]

    def draw() -> tuple[Array, ...]:
        x, labels = toy.events(150)
        first = grow(x, labels, np.ones(len(x)))(points)
        return x, labels, first, ensembles.boosted(grow, x, labels, n_trees, points)

    def is_fair(case: tuple[Array, ...]) -> bool:
        """The trees differ and can outvote the first, so that no mistake looks like another."""
        *_, first, score = case
        return len(np.unique(score)) > n_trees + 1 and bool(np.any(first * score < 0))

    x, labels, first, score = draw_until(is_fair, draw)
    observed = numbers(student(grow, x, labels, n_trees, points), score.shape)
    ayes, factor = n_trees * (1 + observed) / 2, observed @ score / (score @ score)
    is_graded = np.any(np.abs(observed) < 0.99)
    mistakes = {
        "same-tree": first,
        "equal-votes": when(is_graded and factor > 0 and np.allclose(ayes, np.round(ayes))),
        "sum-of-votes": when(factor > 0 and np.allclose(observed, factor * score)),
        "verdict-only": np.sign(score),
        "zero-to-one": (1 + score) / 2,
    }
    yield close(observed, score, "the score", mistakes=mistakes)


@boosted_score.random_check(points=1, size=1000)
def boosting_nears_the_limit(student: Student, rng: Rng, n: int) -> Comparisons:
    """On unseen events, it separates as well as the reference, within the Bayes limit."""
    toy, grow = Toy(rng, 4), working_tree(1)
    (x, labels), (points, truth) = toy.events(300), toy.events(n)
    yield separates(
        student(grow, x, labels, 30, points),
        truth,
        ensembles.boosted(grow, x, labels, 30, points),
        toy.bayes(points),
        allowance=0.02,
        why="a variant of AdaBoost, such as one with half steps, may lose 0.02",
    )


@boosted_score.figure
def overtraining(student: Student, rng: Rng) -> Figure:
    """60 boosted trees part their 400 training events better than 1,500 unseen test events."""
    toy, grow = Toy(rng, 4), working_tree(2)
    (x, labels), (test_x, truth) = toy.events(400), toy.events(1500)
    points, shares = np.r_[x, test_x], np.linspace(0, 1, 101) ** 2

    def efficiencies(scores: Array, kinds: Array) -> Array:
        cuts = np.quantile(scores[kinds < 0], 1 - shares)
        return np.asarray(np.mean(scores[kinds > 0] > cuts[:, None], axis=1))

    def draw(scores: Array) -> list[Plot]:
        train, test = scores[:400], scores[400:]
        curves = [
            line(shares, efficiencies(test, truth), "test"),
            line(shares, efficiencies(train, labels), "training"),
            line(shares, efficiencies(toy.bayes(test_x), truth), "Bayes limit", faint=True),
        ]
        plots = [Plot("background efficiency", "signal efficiency", curves)]
        edges = np.histogram_bin_edges(scores, 20)
        for kind, name in ((1, "signal"), (-1, "background")):
            samples = {"test": test[truth == kind], "training": train[labels == kind]}
            marks = [
                bars(edges, np.histogram(sample, edges, density=True)[0], label)
                for label, sample in samples.items()
            ]
            plots.append(Plot(f"score of {name} events", "density", marks))
        return plots

    return beside(
        draw,
        lambda: numbers(student(grow, x, labels, 60, points), (len(points),)),
        ensembles.boosted(grow, x, labels, 60, points),
    )


forest_score = exercise.task(
    "forest_score",
    hints=[
        "Draw row numbers, and use the same ones for `x` and `labels`.",
        "`rng.choice(d, n_features, replace=False)` gives columns. Use them for `points` too.",
    ],
    mistakes={
        "no-bootstrap": "Every tree gets every event once. Draw the events with replacement.",
        "one-sample": "All your trees get the same bootstrap sample. Draw one for each.",
        "adds-votes": "You add up the votes. Return their mean.",
        "labels-left-behind": "You draw the events, but leave their labels in the old order.",
        "all-features": "Every tree sees all the columns. Choose some, of both `x` and `points`.",
        "repeated-features": "Some trees get a column twice. Draw columns without replacement.",
        "same-features": "All your trees see the same columns. Draw them anew for each.",
        "other-features": "A tree is asked about other columns than those it was grown on.",
    },
)


def witness(testimony: str, says_yes: Callable[..., Any]) -> Callable[..., Any]:
    """A `grow` whose trees vote on what they were given: `says_yes(x, labels, weights, points)`."""

    def grow(x: Any, labels: Any, weights: Any) -> Callable[[Any], Array]:
        given = np.array(x), np.array(labels), np.array(weights)
        return lambda points: np.where(says_yes(*given, np.array(points)), 1, -np.ones(len(points)))

    return described(f"a function whose trees vote +1 {testimony}", grow)


def seen_once(x: Array, labels: Array, weights: Array, points: Array) -> Any:
    # Weights that count the copies are a bootstrap sample too.
    return np.isclose((points[:, :1] == x[:, 0]) @ weights, weights[weights > 0].min())


@forest_score.random_check(points=1, size=300)
def draws_bootstrap_samples(student: Student, rng: Rng, n: int) -> Comparisons:
    """Each tree grows on its own bootstrap sample, and the score is the mean vote."""
    labels = rng.permutation(np.tile([1, -1], 20))
    x = (labels * rng.uniform(1, 2, 40))[:, None]
    grow = witness("for an event that they were given exactly once", seen_once)
    score = numbers(student(grow, x, labels, n, 1, x, student.rng), (40,))
    is_sum = np.all((np.abs(score) <= n) & ((score + n) % 2 == 0))
    yield holds(
        np.all(np.abs(score) <= 1),
        "A mean of votes cannot be this large.",
        observed=f"a score of {score[np.abs(score).argmax()]:.4g}",
        expected="scores from −1 to 1",
        mistakes={"adds-votes": when(is_sum)},
    )
    mistakes = {
        "no-bootstrap": when(np.all(score == 1)),
        "one-sample": when(set(score) == {-1, 1}),
    }
    for event, name in ((0, "first"), (-1, "last")):
        what = f"the share of trees that get the {name} event exactly once"
        count = round(n * (1 + score[event]) / 2)
        yield happens_at_rate(count, n, (39 / 40) ** 39, what, mistakes=mistakes)
    grow = witness("if each event has its own label", lambda x, y, *_: np.all(x[:, 0] * y > 0))
    score = student(grow, x, labels, 5, 1, x[:2], student.rng)
    yield close(score, [1, 1], "the score", mistakes={"labels-left-behind": -1})


@forest_score.random_check(points=1, size=200)
def draws_features(student: Student, rng: Rng, n: int) -> Comparisons:
    """Each tree sees its own random columns, and the same ones of the points."""
    d, labels = int(rng.integers(6, 9)), np.tile([1, -1], 5)
    x = np.arange(d) + rng.random((10, 1))  # the whole part of a value tells its column
    grow = witness("for a point that shows them a 1", lambda x, y, w, points: points.any(axis=1))
    shares = (1 + numbers(student(grow, x, labels, n, 2, np.eye(d), student.rng), (d,))) / 2
    mistakes = {"all-features": d, "repeated-features": when(1.6 < shares.sum() < 2)}
    yield close(shares.sum(), 2, "the mean number of columns that a tree sees", mistakes=mistakes)
    mistakes = {"same-features": when(set(shares) == {0, 1})}
    for column, share in enumerate(np.clip(shares, -1, 2)):
        what = f"the share of trees that see column {column}"
        yield happens_at_rate(round(n * share), n, 2 / d, what, mistakes=mistakes)
    grow = witness(
        "if they are asked about their own columns",
        lambda x, y, w, points: np.array_equal(x[0] // 1, points[0] // 1),
    )
    score = numbers(student(grow, x, labels, 20, 2, x[:2], student.rng), (2,))
    yield close(score, [1, 1], "the score", mistakes={"other-features": when(-1 <= score[0] < 1)})


@forest_score.random_check(points=1, size=1000)
def forest_nears_the_limit(student: Student, rng: Rng, n: int) -> Comparisons:
    """On unseen events, it separates as well as the reference, within the Bayes limit."""
    toy, grow = Toy(rng, 4), working_tree(4)
    (x, labels), (points, truth) = toy.events(200), toy.events(n)
    yield separates(
        student(grow, x, labels, 100, 3, points, student.rng),
        truth,
        ensembles.bagged(grow, x, labels, 100, points, features=3, rng=rng),
        toy.bayes(points),
        allowance=0.03,
        why="one forest of 100 trees may be 0.03 worse than another by luck",
    )


choose_cut = exercise.task(
    "choose_cut",
    hints=[
        "Make a table first: each signal score as a cut, with its efficiency and its purity.",
        "Find all rows that reach the goal, and only then take the highest or the lowest cut.",
    ],
    mistakes={
        "swapped-at-the-cut": (
            "Signal and background are swapped at your cut. Signal has the label +1, and is "
            "selected by score ≥ cut."
        ),
        "drops-the-cut": "You drop the events whose score equals the cut. They are kept.",
        "first-dip": "You stop where the purity first dips. A lower cut reaches it again.",
    },
)


def working_point(kept: Any, is_signal: Any) -> Any:
    return np.sum(kept & is_signal) / np.array([is_signal.sum(), kept.sum()])


def compare_cuts(
    observed: Any, best: roc.Cut, scores: Array, labels: Array, **more: Any
) -> Comparison:
    cut, *point = values = numbers(observed, (3,))

    def selects(kept: Any, kind: int) -> bool:
        return np.allclose(point, working_point(kept, labels == kind))

    wrong_ways = (scores <= cut, 1), (scores < cut, 1), (scores >= cut, -1), (scores <= cut, -1)
    is_consistent = selects(scores >= cut, 1)
    mistakes = {
        "swapped-at-the-cut": when(not is_consistent and any(selects(*way) for way in wrong_ways)),
        "drops-the-cut": when(not is_consistent and selects(scores > cut, 1)),
    }
    expected, names = (best.value, best.efficiency, best.purity), ("cut", "efficiency", "purity")
    return close(values, expected, "the selection", names=names, mistakes=mistakes | more)


def rounded_scores(rng: Rng, labels: Array) -> Array:
    return np.asarray(
        np.tanh(np.round(rng.normal(0.6 * labels) * 12) / 24 + rng.uniform(-0.2, 0.2))
    )


def meets_the_goal_exactly(student: Student, rng: Rng, goal: str) -> Comparison:
    """The fourth highest score is a cut whose efficiency and purity are both just 3/4."""
    labels = np.array([1, -1, 1, 1, -1, -1, 1, -1])
    scores, order = np.linspace(0.7, -0.7, 8) + rng.uniform(-0.05, 0.05, 8), rng.permutation(8)
    observed = student(scores[order], labels[order], goal, 0.75)
    return compare_cuts(observed, roc.Cut(scores[3], 0.75, 0.25, 0.75), scores, labels)


@choose_cut.check(points=1)
def reaches_the_efficiency(student: Student, rng: Rng) -> Comparisons:
    """The cut is the highest that keeps the wanted share of the signal."""
    labels, goal = Toy(rng, 1).events(150)[1], rng.uniform(0.65, 0.9)
    scores = rounded_scores(rng, labels)
    best = roc.cut_for_efficiency(scores, labels, goal)
    yield compare_cuts(student(scores, labels, "efficiency", goal), best, scores, labels)
    yield meets_the_goal_exactly(student, rng, "efficiency")


@choose_cut.check(points=1)
def reaches_the_purity(student: Student, rng: Rng) -> Comparisons:
    """The cut is the lowest that gives the wanted purity."""
    labels = Toy(rng, 1).events(150)[1]

    def draw() -> tuple[Array, float, roc.Cut]:
        """Scores, a goal that their purity dips below on its way down, and the cut before that."""
        scores = rounded_scores(rng, labels)
        curve = roc.curve(scores, labels)
        rows = 1 + np.flatnonzero(np.diff(curve.signal))
        purity = curve.purity[rows]
        dip = int(np.argmax(np.diff(purity) > 0.005))
        goal = rng.uniform(*np.sort(purity[dip : dip + 2]))
        return scores, goal, curve.at(rows[max(int(np.argmax(purity < goal)) - 1, 0)])

    def has_a_dip(case: tuple[Array, float, roc.Cut]) -> bool:
        scores, goal, early = case
        return goal < early.purity and roc.cut_for_purity(scores, labels, goal) != early

    scores, goal, early = draw_until(has_a_dip, draw)
    best = roc.cut_for_purity(scores, labels, goal)
    dip = {"first-dip": (early.value, early.efficiency, early.purity)}
    yield compare_cuts(student(scores, labels, "purity", goal), best, scores, labels, **dip)
    yield meets_the_goal_exactly(student, rng, "purity")


analyse = exercise.task(
    "analyse",
    hints=[
        "You need the scores of both samples, from trees that were grown on `x` alone.",
        "F changes only at a score. So try every score of both samples as c.",
    ],
    mistakes={
        "classes-mixed": "You compare all training with all test events. Take one class at a time.",
        "classes-exchanged": "You return D for background first. That for signal comes first.",
        "cut-from-training": "Your cut comes from the training events, which promise too much.",
    },
)


@analyse.check(points=3)
def trusts_only_the_test_events(student: Student, rng: Rng) -> Comparisons:
    """The distances compare training with test scores, and the cut comes from the test events."""
    n_trees, purity = int(rng.integers(25, 30)), rng.uniform(0.7, 0.78)
    grow = working_tree(2)

    def draw() -> tuple[Array, ...]:
        toy = Toy(rng, 4)
        (x, labels), (test_x, truth) = toy.events(120), toy.events(170)
        scores = ensembles.boosted(grow, x, labels, n_trees, np.r_[x, test_x])
        return x, labels, test_x, truth, scores[:120], scores[120:]

    def result(train: Array, labels: Array, test: Array, truth: Array) -> Array:
        cut = roc.cut_for_purity(test, truth, purity)
        distances = [roc.ks_distance(train[labels == y], test[truth == y]) for y in (1, -1)]
        return np.array([*distances, cut.value, cut.efficiency])

    def is_flattered(train: Array, test: Array) -> bool:
        """Whether D comes from training scores that are too high, not too low."""
        curve = roc.curve(np.r_[train, test], np.repeat([1, -1], [len(train), len(test)]))
        lead = curve.efficiency - curve.background_efficiency
        return bool(lead.max() > 0.01 - lead.min())

    def is_fair(case: tuple[Array, ...]) -> bool:
        """A result exists, and stays if rounding parts equal scores one way or the other."""
        _, labels, _, truth, train, test = case
        # The two classes' gaps then differ in sign, so that neither sign can be overlooked.
        if not all(is_flattered(y * train[labels == y], y * test[truth == y]) for y in (1, -1)):
            return False
        curves = roc.curve(test - 1e-12 * truth, truth), roc.curve(train, labels)
        if not all(np.any(curve.purity >= purity) for curve in curves):
            return False
        one, other = (
            result(train + 2 * e, labels, test + e * truth, truth) for e in (-1e-12, 1e-12)
        )
        plain = result(train, labels, test, truth)
        is_telling = len({*plain[:2], roc.ks_distance(train, test)}) == 3
        return is_telling and np.allclose([one, other], plain, rtol=1e-7)

    x, labels, test_x, truth, train, test = draw_until(is_fair, draw)
    expected = result(train, labels, test, truth)
    observed = numbers(student(grow, x, labels, test_x, truth, n_trees, purity), (4,))
    mistakes = {
        "classes-mixed": roc.ks_distance(train, test),
        "classes-exchanged": expected[1::-1],
    }
    names = ("signal", "background")
    yield close(observed[:2], expected[:2], "the distance D", names=names, mistakes=mistakes)
    mistakes = {"cut-from-training": lambda: roc.cut_for_purity(train, labels, purity)[:2]}
    names = ("cut", "efficiency")
    yield close(observed[2:], expected[2:], "the selection", names=names, mistakes=mistakes)
