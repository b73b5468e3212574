"""Checks for discriminants."""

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
    holds,
    numbers,
    parts,
    when,
)
from grader.checks.pictures import beside, contour, dots
from grader.results import Mark
from reference import discriminants, roc, svm

exercise = Exercise(
    forbid=[
        "sklearn.svm.SVC",
        "sklearn.svm.LinearSVC",
        "sklearn.discriminant_analysis.LinearDiscriminantAnalysis",
        "sklearn.neighbors.KNeighborsClassifier",
        "sklearn.metrics.roc_curve",
        "sklearn.metrics.roc_auc_score",
    ]
)


def labels_of(rng: Rng, n: int) -> Array:
    """Two in every five are signal, so that the first few events also hold both classes."""
    return rng.permuted(np.tile([1, 1, -1, -1, -1], (n // 5, 1)), axis=1).ravel()


def gaussian(name: str, mean: Array, mixing: Array) -> Callable[[Any], Any]:
    unmixing = np.linalg.inv(mixing)
    height = abs(np.linalg.det(unmixing)) / (2 * np.pi) ** (len(mean) / 2)
    return described(
        f"the {name} density",
        lambda x: height * np.exp(-0.5 * np.sum(((x - mean) @ unmixing) ** 2, axis=-1)),
    )


class Toy:
    """A narrow Gaussian signal on the flank of a wide background, with features in odd units."""

    def __init__(self, rng: Rng, d: int) -> None:
        units = rng.permutation(np.geomspace(0.3, 30, d)) * rng.uniform(0.8, 1.2, d)
        self.rng, self.means = rng, rng.uniform([[1.3], [0.3]], [[1.8], [0.6]], (2, d)) * units
        shear = np.eye(d) + np.triu(rng.uniform(0.3, 0.9, (2, d, d)), 1)
        self.mixings = np.array([0.7, 1.5])[:, None, None] * shear * units
        self.pdfs = tuple(map(gaussian, ("signal", "background"), self.means, self.mixings))

    def events(self, n: int) -> tuple[Array, Array]:
        labels, noise = labels_of(self.rng, n), self.rng.normal(size=(n, self.means.shape[1]))
        signal, background = self.means[:, None] + noise @ self.mixings
        return np.where(labels[:, None] > 0, signal, background), labels


cheapest_cut = exercise.task(
    "cheapest_cut",
    hints=[
        "Write the cost of one cut first. Which events does it lose, and which does it keep?",
        "Try each score as the cut, and take the cheapest. `np.argmin` gives its place.",
    ],
    mistakes={
        "costs-swapped": "You charge the signal's cost for background, and the other way round.",
        "fractions": "You charge for the fraction of each class. Count the events.",
        "keeps-low-scores": "You keep the events below the cut. Signal scores high.",
        "strict-cut": "Your cut lets one event too many in: an event with score = cut is kept.",
    },
)


@cheapest_cut.check(points=2)
def costs_least(student: Student, rng: Rng) -> Comparisons:
    """No other cut costs less, and the cost is that of the cut."""
    labels, prices = labels_of(rng, 150), (rng.uniform(3, 5), rng.uniform(1.2, 2))

    def is_fair(scores: Array) -> bool:
        (cut, cost), (_, swapped) = (
            roc.cheapest_cut(scores, labels, *p) for p in (prices, prices[::-1])
        )
        return 0 < cut.background_efficiency < 1 and abs(cost - swapped) > 0.01

    scores = draw_until(is_fair, lambda: rng.normal(0.7 * labels) + rng.uniform(-2, 2))
    cut, cost = numbers(student(scores, labels, *prices), (2,))
    best, least = roc.cheapest_cut(scores, labels, *prices)
    mistakes = {
        "costs-swapped": roc.cheapest_cut(scores, labels, *prices[::-1])[1],
        "fractions": roc.cheapest_cut(scores, labels, prices[0] / 60, prices[1] / 90)[1],
        "keeps-low-scores": when(lambda: is_cheapest_below(cost, scores, labels, *prices)),
    }
    yield close(cost, least, "the least cost", mistakes=mistakes)
    next_below = scores[scores < best.value].max()
    yield holds(
        np.isclose(cost_of(scores >= cut, labels, *prices), least),
        "Your cost is right, but your cut does not give it.",
        observed=f"a cut at {cut:.7g}, which costs {cost_of(scores >= cut, labels, *prices):.5g}",
        expected=f"a cut above {next_below:.7g}, and at most {best.value:.7g}",
        mistakes={"strict-cut": when(cut == next_below)},
    )


def cost_of(kept: Any, labels: Array, signal_cost: float, background_cost: float) -> Any:
    return signal_cost * (~kept @ (1 + labels) / 2) + background_cost * (kept @ (1 - labels) / 2)


def is_cheapest_below(cost: float, scores: Array, labels: Array, *prices: float) -> bool:
    """Whether it is the least cost of `score < cut` or of `score <= cut`."""
    cuts = scores[:, None]
    least = [cost_of(kept, labels, *prices).min() for kept in (scores < cuts, scores <= cuts)]
    return bool(np.isclose(cost, least).any())


bayes_discriminant = exercise.task(
    "bayes_discriminant",
    hints=[
        "Where both densities are equal, p(S|x) must be the prior itself.",
        "Call each density once, with all points. Weight each by its own class's prior.",
    ],
    mistakes={
        "no-prior": "This is the ratio of the densities alone. r also holds the priors.",
        "prior-for-odds": "You multiply by p(S). The prior odds are p(S) / p(B).",
        "inverted-ratio": "Your r is background over signal. It should be large for signal.",
        "background-probability": "You return p(B|x), which is 1 − p(S|x).",
    },
)


@bayes_discriminant.check(points=2)
def follows_bayes_theorem(student: Student, rng: Rng) -> Comparisons:
    """r is the odds of signal, and r / (1 + r) its probability."""
    toy, prior = Toy(rng, 2), rng.uniform(0.1, 0.35)
    points = toy.events(30)[0]
    signal, background = (pdf(points) for pdf in toy.pdfs)
    r, probability = discriminants.bayes(signal, background, prior)
    observed = parts(student(points, *toy.pdfs, prior), "r", "probability")
    mistakes = {
        "no-prior": signal / background,
        "prior-for-odds": prior * signal / background,
        "inverted-ratio": 1 / r,
    }
    yield close(observed[0], r, "the discriminant r", mistakes=mistakes)
    yield close(
        observed[1], probability, "p(S|x)", mistakes={"background-probability": 1 - probability}
    )


roc_curve = exercise.task(
    "roc_curve",
    hints=[
        "With m distinct scores there are m + 1 cuts. `np.unique` sorts them, rising.",
        "An efficiency is the mean of `score >= cut` over one class. `np.trapezoid(y, x)` helps.",
    ],
    mistakes={
        "too-few-cuts": "Points are missing. Start at (0, 0), and cut at every distinct score.",
        "too-many-cuts": "You have too many points. Events with equal scores enter together.",
        "axes-swapped": "You return the signal efficiency first. The background's comes first.",
        "rejection": "You return the fraction of background that is dropped, not kept.",
        "share-of-all": "You divide by the number of all events. Divide by that of the one class.",
        "rectangles": "You add up rectangles. Tied scores make slopes, which need trapezoids.",
    },
)


@roc_curve.check(points=2)
def passes_every_cut(student: Student, rng: Rng) -> Comparisons:
    """The curve has a point for each distinct score, and the AUC is the area under it."""
    labels = labels_of(rng, 100)
    scores = np.round(rng.normal(0.6 * labels, np.where(labels > 0, 0.7, 1.2)) * 3) / 4
    curve = roc.curve(scores, labels)
    kept, found = curve.background_efficiency, curve.efficiency
    *axes, area = parts(student(scores, labels), "background", "signal", "AUC")
    background, signal = (
        numbers(axis, kept.shape, shorter="too-few-cuts", longer="too-many-cuts") for axis in axes
    )
    mistakes = {
        "axes-swapped": found,
        "rejection": 1 - kept,
        "share-of-all": curve.background / 100,
    }
    at = {"cut": curve.cuts}
    yield close(background, kept, "the background efficiency", at=at, mistakes=mistakes)
    yield close(signal, found, "the signal efficiency", at=at)
    sums = any_of([np.diff(kept) @ found[1:], np.diff(kept) @ found[:-1]])
    yield close(area, roc.auc(scores, labels), "the AUC", mistakes={"rectangles": sums})


fisher_weights = exercise.task(
    "fisher_weights",
    hints=[
        "Split the events by label first. Each class has d means and a d × d covariance matrix.",
        "`np.cov` wants a row for each feature. `np.linalg.solve(V, v)` gives V⁻¹ v.",
    ],
    mistakes={
        "no-correlations": "You use only the variances. The whole covariance matrix matters.",
        "mixed-classes": "You take the covariance of all events. Add those of the two classes.",
        "no-inverse": "You multiply by the covariance matrix, not by its inverse.",
        "ddof-0": "Your covariances have N in the denominator. Use N − 1.",
        "unit-length": "The direction is right. Leave the length as the formula gives it.",
    },
)


@fisher_weights.check(points=2)
def separates_the_means(student: Student, rng: Rng) -> Comparisons:
    """The weights are the difference of the means, divided by the summed covariances."""
    for n, d in ((60, 3), (25, 2)):
        x, labels = Toy(rng, d).events(n)
        w, classes = discriminants.fisher(x, labels).w, (x[labels > 0], x[labels < 0])
        spread = sum(np.cov(events.T) for events in classes)
        difference = spread @ w
        mistakes = {
            "no-correlations": difference / np.diag(spread),
            "mixed-classes": np.linalg.solve(np.cov(x.T), difference),
            "no-inverse": spread @ difference,
            "ddof-0": np.linalg.solve(sum(np.cov(c.T, ddof=0) for c in classes), difference),
            "unit-length": w / np.linalg.norm(w),
        }
        yield close(student(x, labels), w, "w", mistakes=mistakes)


knn_probability = exercise.task(
    "knn_probability",
    hints=[
        "Take one point first: find its N distances, and look at the labels of the k smallest.",
        "Divide `x` and `points` by the same σ, that of `x`. `np.argsort` ranks the distances.",
    ],
    mistakes={
        "raw-units": "The feature with the largest numbers decides alone. Divide each by its σ.",
        "mean-label": "You return the mean label, from −1 to 1. Return the fraction of signal.",
        "majority": "You return the majority's verdict. A cut needs the fraction itself.",
        "skips-nearest": "You skip the nearest event. The points are new, so it counts too.",
    },
)


@knn_probability.check(points=2)
def counts_the_neighbours(student: Student, rng: Rng) -> Comparisons:
    """The probability is the signal's share of the k nearest events."""
    for d, k in ((3, int(rng.choice([7, 9, 11]))), (2, 4)):
        toy = Toy(rng, d)
        (x, labels), (points, _) = toy.events(80), toy.events(60)
        share, one_more, nearest = (
            discriminants.nearest_neighbours(x, labels, points, count) for count in (k, k + 1, 1)
        )
        mistakes = {
            "raw-units": discriminants.nearest_neighbours(x, labels, points, k, standardise=False),
            "mean-label": 2 * share - 1,
            "majority": share > 0.5,
            "skips-nearest": (np.round((k + 1) * one_more) - nearest) / k,
        }
        yield close(student(x, labels, points, k), share, "the probability", mistakes=mistakes)


def two_classes(rng: Rng, signal_width: float, background_width: float) -> tuple[Array, Array]:
    """150 events for a figure: two round Gaussians, about (1, 1) and (−1, −1)."""
    labels = labels_of(rng, 150)
    widths = np.where(labels > 0, signal_width, background_width)
    return rng.normal(labels[:, None], widths[:, None], (150, 2)), labels


AXIS = np.linspace(-5, 4, 28)
GRID = np.stack(np.meshgrid(AXIS, AXIS, indexing="ij"), axis=-1)


def plane(x: Array, labels: Array, *boundaries: Mark) -> Plot:
    signal, background = x[labels > 0].T, x[labels < 0].T
    events = dots(signal[0], signal[1], "signal")
    others = dots(background[0], background[1], "background", faint=True)
    return Plot("x₁", "x₂", [others, events, *boundaries], x_range=(-5, 4), y_range=(-5, 4))


@knn_probability.figure
def curved_boundary(student: Student, rng: Rng) -> Figure:
    """Where the 11 nearest events give p(S|x) = ½, and where the true densities do."""
    x, labels = two_classes(rng, 0.7, 2.0)
    points = GRID.reshape(-1, 2)
    signal = gaussian("signal", np.ones(2), 0.7 * np.eye(2))(GRID)
    background = gaussian("background", -np.ones(2), 2 * np.eye(2))(GRID)
    bayes = contour(AXIS, AXIS, np.log(0.4 * signal / (0.6 * background)), 0, "Bayes")

    def draw(shares: Array) -> Plot:
        boundary = contour(AXIS, AXIS, shares.reshape(signal.shape), 0.5, "neighbours")
        return plane(x, labels, boundary, bayes)

    return beside(
        draw,
        lambda: numbers(student(x, labels, points, 11), (len(points),)),
        discriminants.nearest_neighbours(x, labels, points, 11),
    )


linear_svm = exercise.task(
    "linear_svm",
    hints=[
        "Write L as a function first, and print it while you search. It should settle.",
        "An event that pays adds −penalty yᵢ (xᵢ, 1) to the gradient in (w, b).",
        "Divide the gradient by its norm, unless that is 0. Then step by each length in turn.",
    ],
    mistakes={
        "no-offset": "Your line passes through the origin. Fit b as well.",
        "mean-hinge": "You minimise the mean of what the events pay. L has their sum.",
        "ignores-penalty": "This is the minimum for a penalty of 1, whatever `penalty` is.",
        "classes-swapped": "Your score is high for background. Check the signs of yᵢ, w and b.",
    },
    seconds=20,
)

# The lesson states it. L plays the part of a negative log-likelihood, which rises by 0.045 at 0.3σ
# from the best value of one parameter, and so by about this much for three.
SVM_SLACK = 0.1


def line_of(result: Any, d: int) -> Array:
    """The student's (w, b), as d + 1 numbers in a row."""
    w, b = parts(result, "w", "b")
    return np.append(numbers(w, (d,)), numbers(b, ()))


def best_line(x: Array, labels: Array, penalty: float) -> Array:
    best = svm.fit(x, labels, penalty)
    return np.append(best.w, best.b)


def excess(line: Array, x: Array, labels: Array, penalty: float) -> float:
    """How far the line's L is above the minimum."""
    yours, least = (
        w @ w / 2 + penalty * np.maximum(0, 1 - labels * (x @ w + b)).sum()
        for w, b in ((each[:-1], each[-1]) for each in (line, best_line(x, labels, penalty)))
    )
    return float(yours - least)


@linear_svm.check(points=3)
def reaches_the_minimum(student: Student, rng: Rng) -> Comparisons:
    """The line minimises L."""
    labels, penalty = labels_of(rng, 100), rng.uniform(0.1, 0.2)

    def draw() -> Array:
        return rng.normal(np.outer(labels, rng.uniform(0.6, 0.9, 2)) + 0.9, [0.7, 1.0])

    def shortcuts_fail(x: Array) -> bool:
        ignoring = excess(best_line(x, labels, 1.0), x, labels, penalty)
        return bool(best_line(x, labels, penalty)[2] < -1 and ignoring > 3 * SVM_SLACK)

    yield minimises(student, draw_until(shortcuts_fail, draw), labels, penalty)
    # Three features, and mostly signal.
    kinds = rng.permutation(np.repeat([1, -1], [24, 6]))
    x = rng.normal(0.4 * kinds[:, None], 0.7, (30, 3))
    yield minimises(student, x, kinds, rng.uniform(0.3, 0.4))


def minimises(student: Student, x: Array, labels: Array, penalty: float) -> Comparison:
    def written(line: Array) -> str:
        return f"w = [{', '.join(f'{w:.4g}' for w in line[:-1])}], b = {line[-1]:.4g}"

    line = line_of(student(x, labels, penalty), x.shape[1])
    above = excess(line, x, labels, penalty)
    return holds(
        above <= SVM_SLACK,
        f"Your L is {above:.3g} above the minimum, and may be only {SVM_SLACK} above it.",
        observed=written(line),
        expected=written(best_line(x, labels, penalty)),
        mistakes={
            "no-offset": when(line[-1] == 0 and line.any()),
            "mean-hinge": when(
                lambda: excess(line, x, labels, penalty / len(x)) < SVM_SLACK / 1000
            ),
            "ignores-penalty": when(lambda: excess(line, x, labels, 1.0) <= SVM_SLACK / 10),
            "classes-swapped": when(lambda: excess(-line, x, labels, penalty) <= SVM_SLACK),
        },
    )


@linear_svm.figure
def strip(student: Student, rng: Rng) -> Figure:
    """The line on which the score is 0, and the edges of its strip, for a penalty of 0.1."""
    x, labels = two_classes(rng, 0.9, 0.9)

    def draw(line: Array) -> Plot:
        scores = GRID @ line[:2] + line[2]
        edges = contour(AXIS, AXIS, np.abs(scores), 1, "score ±1")
        return plane(x, labels, contour(AXIS, AXIS, scores, 0, "score 0"), edges)

    return beside(draw, lambda: line_of(student(x, labels, 0.1), 2), best_line(x, labels, 0.1))


distance_from_bayes = exercise.task(
    "distance_from_bayes",
    hints=[
        "Every AUC here is for the same test events. Only the scores differ.",
        "For each n, cut both `x` and `labels` to their first n rows before you train.",
    ],
    mistakes={
        "limit-on-training": "You find the limit on the training events. Use the test events.",
        "ignores-sizes": "Every row is trained on all events. Use only the first n.",
        "areas": "You return the AUCs themselves, not their distance from the limit.",
        "judged-on-training": "You judge a classifier by its training events, which flatter it.",
    },
    seconds=20,
)


@distance_from_bayes.check(points=3)
def learns_towards_the_limit(student: Student, rng: Rng) -> Comparisons:
    """The table holds each classifier's distance from the Bayes limit, on unseen events."""
    toy, sizes = Toy(rng, 2), [15, 50, 150]
    train, test = toy.events(200), toy.events(150)

    def limit_on(x: Array, labels: Array) -> float:
        return roc.auc(discriminants.bayes(*(pdf(x) for pdf in toy.pdfs)).ratio, labels)

    def areas(n: int, points: Array, truth: Array, used: int = 0) -> list[float]:
        x, labels = (column[: used or n] for column in train)
        fisher = discriminants.fisher(x, labels).score(points)
        neighbours = discriminants.nearest_neighbours(x, labels, points, int(np.sqrt(n)))
        return [roc.auc(fisher, truth), roc.auc(neighbours, truth)]

    limit, table = limit_on(*test), np.array([areas(n, *test) for n in sizes])
    observed = parts(student(*train, *test, *toy.pdfs, sizes), "limit", "gaps")
    yield close(observed[0], limit, "the limit", mistakes={"limit-on-training": limit_on(*train)})
    yield close(
        observed[1],
        limit - table,
        "the gap",
        at={"size": np.c_[sizes]},
        names=("Fisher", "the neighbours"),
        mistakes={
            "areas": table,
            "ignores-sizes": lambda: limit - np.array([areas(n, *test, used=200) for n in sizes]),
            "judged-on-training": lambda: (
                limit - np.array([areas(n, train[0][:n], train[1][:n]) for n in sizes])
            ),
        },
    )
