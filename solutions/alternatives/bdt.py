"""Other right answers for boosted decision trees."""

import math
import random
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special, stats

Grow = Callable[[Any, Any, Any], Any]
Events = list[tuple[list[float], int, float]]


def as_events(x: Any, labels: Any, weights: Any) -> Events:
    return list(zip(x.tolist(), labels.tolist(), weights.tolist(), strict=True))


def gini(events: Events) -> float:
    total = sum(weight for _, _, weight in events)
    purity = sum(weight for _, label, weight in events if label == 1) / total
    return total * purity * (1 - purity)


def divide(events: Events, feature: int, threshold: float) -> tuple[Events, Events]:
    left = [event for event in events if event[0][feature] < threshold]
    return left, [event for event in events if event[0][feature] >= threshold]


def try_every_split(events: Events) -> tuple[int, float, float]:
    best, whole = (0, 0.0, -1.0), gini(events)
    for feature in range(len(events[0][0])):
        values = sorted({event[0][feature] for event in events})
        for i in range(len(values) - 1):
            threshold = (values[i] + values[i + 1]) / 2
            left, right = divide(events, feature, threshold)
            gain = whole - gini(left) - gini(right)
            if gain >= best[2]:
                best = feature, threshold, gain
    return best


def best_split__loops(x: Any, labels: Any, weights: Any) -> tuple[int, float, float]:
    return try_every_split(as_events(x, labels, weights))


def best_split__regression(x: Any, labels: Any, weights: Any) -> Any:
    """The gain is a quarter of the variance of the labels that the split explains."""
    order, values = x.argsort(axis=0), np.sort(x, axis=0)
    residuals = weights * (labels - np.average(labels, weights=weights))
    left, moment = (each[order].cumsum(axis=0)[:-1] for each in (weights, residuals))
    gains = moment**2 * (1 / left + 1 / (weights.sum() - left)) / 4 * (np.diff(values, axis=0) > 0)
    row, feature = np.unravel_index(gains.argmax(), gains.shape)
    return [feature, values[row : row + 2, feature].mean(), gains.max()]


def tree_votes__nested_tuples(x: Any, labels: Any, weights: Any, depth: int, points: Any) -> Any:
    def build(events: Events, level: int) -> Any:
        if level == depth or len({label for _, label, _ in events}) == 1:
            return 1 if sum(label * weight for _, label, weight in events) > 0 else -1
        feature, threshold, _ = try_every_split(events)
        left, right = divide(events, feature, threshold)
        return feature, threshold, build(left, level + 1), build(right, level + 1)

    root, votes = build(as_events(x, labels, weights), 0), []
    for point in points:
        node = root
        while isinstance(node, tuple):
            node = node[2] if point[node[0]] < node[1] else node[3]
        votes.append(node)
    return votes


def tree_votes__level_by_level(x: Any, labels: Any, weights: Any, depth: int, points: Any) -> Any:
    both = np.vstack([x, points])
    nodes = np.zeros(len(both), int)
    for _ in range(depth):
        goes_right = np.zeros(len(both), bool)
        for node in np.unique(nodes):
            part = nodes[: len(x)] == node
            if np.ptp(labels[part]):
                feature, threshold, _ = best_split__regression(x[part], labels[part], weights[part])
                goes_right |= (nodes == node) & (both[:, feature] >= threshold)
        nodes = 2 * nodes + goes_right
    return np.where(np.bincount(nodes[: len(x)], weights * labels) > 0, 1, -1)[nodes[len(x) :]]


def adaboost_step__loops(labels: Any, votes: Any, weights: Any) -> tuple[float, list[float]]:
    events = list(zip(labels, votes, weights, strict=True))
    error = sum(weight for label, vote, weight in events if label != vote) / sum(weights)
    odds = (1 - error) / error
    new = [weight if label == vote else weight * odds for label, vote, weight in events]
    total = sum(new)
    return math.log(math.sqrt(odds)), [weight / total for weight in new]


def adaboost_step__edge(labels: Any, votes: Any, weights: Any) -> Any:
    alpha = np.arctanh(np.average(labels * votes, weights=weights))
    return [alpha, special.softmax(np.log(weights) - alpha * labels * votes)]


def boosted_score__loops(grow: Grow, x: Any, labels: Any, n_trees: int, points: Any) -> list[float]:
    weights, alphas, votes = [1.0] * len(x), [], []
    for _ in range(n_trees):
        tree = grow(x.tolist(), list(labels), weights)
        alpha, weights = adaboost_step__loops(labels, tree(x), weights)
        alphas.append(alpha)
        votes.append(tree(points))
    return [
        sum(alpha * vote[i] for alpha, vote in zip(alphas, votes, strict=True)) / sum(alphas)
        for i in range(len(points))
    ]


def boosted_score__margins(grow: Grow, x: Any, labels: Any, n_trees: int, points: Any) -> Any:
    margins, alphas, grown = np.zeros(len(x)), [], []
    for _ in range(n_trees):
        grown.append(grow(x, labels, np.exp(-margins)))
        agreement = labels * grown[-1](x)
        alphas.append(np.arctanh(special.softmax(-margins) @ agreement))
        margins += alphas[-1] * agreement
    return np.column_stack([tree(points) for tree in grown]) @ (alphas / np.sum(alphas))


def forest_score__loops(
    grow: Grow, x: Any, labels: Any, n_trees: int, n_features: int, points: Any, rng: Any
) -> list[float]:
    totals = [0.0] * len(points)
    for _ in range(n_trees):
        rows = [random.randrange(len(x)) for _ in x]
        columns = sorted(random.sample(range(len(x[0])), n_features))
        sample = [[x[i][j] for j in columns] for i in rows]
        tree = grow(sample, [labels[i] for i in rows], [1 / len(x)] * len(x))
        for i, vote in enumerate(tree([[point[j] for j in columns] for point in points])):
            totals[i] += vote / n_trees
    return totals


def forest_score__counts_as_weights(
    grow: Grow, x: Any, labels: Any, n_trees: int, n_features: int, points: Any, rng: Any
) -> Any:
    copies = np.random.multinomial(len(x), np.full(len(x), 1 / len(x)), n_trees)
    views = np.random.rand(n_trees, x.shape[1]).argsort(axis=1) < n_features
    pairs = zip(copies, views, strict=True)
    return sum(grow(x[:, view], labels, w)(points[:, view]) for w, view in pairs) / n_trees


def choose_cut__loops(scores: Any, labels: Any, goal: str, value: float) -> tuple[float, ...]:
    events = list(zip(scores, labels, strict=True))
    signal = [score for score, label in events if label == 1]
    for cut in sorted(signal, reverse=goal == "efficiency"):
        kept = [label for score, label in events if score >= cut]
        found = {"efficiency": kept.count(1) / len(signal), "purity": kept.count(1) / len(kept)}
        if found[goal] >= value:
            break
    return cut, found["efficiency"], found["purity"]


def choose_cut__ranks(scores: Any, labels: Any, goal: str, value: float) -> Any:
    signal = scores[labels > 0]
    found, kept = stats.rankdata(-signal, "max"), stats.rankdata(-scores, "max")[labels > 0]
    table = np.c_[signal, found / len(signal), found / kept][signal.argsort()]
    return (
        table[table[:, 1] >= value][-1] if goal == "efficiency" else table[table[:, 2] >= value][0]
    )


def analyse__loops(
    grow: Grow, x: Any, labels: Any, test_x: Any, test_labels: Any, n_trees: int, purity: float
) -> list[float]:
    train = boosted_score__loops(grow, x, labels, n_trees, x)
    test = boosted_score__loops(grow, x, labels, n_trees, test_x)
    distances = []
    for kind in (1, -1):
        seen = [score for score, label in zip(train, labels, strict=True) if label == kind]
        unseen = [score for score, label in zip(test, test_labels, strict=True) if label == kind]
        gaps = [
            sum(s <= c for s in seen) / len(seen) - sum(s <= c for s in unseen) / len(unseen)
            for c in seen + unseen
        ]
        distances.append(max(max(gaps), -min(gaps)))
    return [*distances, *choose_cut__loops(test, test_labels, "purity", purity)[:2]]


def analyse__scipy(
    grow: Grow, x: Any, labels: Any, test_x: Any, test_labels: Any, n_trees: int, purity: float
) -> Any:
    train, test = (boosted_score__margins(grow, x, labels, n_trees, each) for each in (x, test_x))
    tests = [stats.ks_2samp(train[labels == y], test[test_labels == y]) for y in (1, -1)]
    cut = choose_cut__ranks(test, test_labels, "purity", purity)
    return np.r_[tests[0].statistic, tests[1].statistic, cut[:2]]
