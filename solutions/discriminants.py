"""Discriminants: telling signal from background.

Each event has d measured features x, and is either signal (S) or background (B). Which should you
keep? A discriminant turns x into one number, the score, and a cut keeps the events that score
high. Every cut loses some signal and keeps some background. If these errors cost C_S and C_B an
event, the expected cost is least when you keep exactly the events with

    r(x) = p(x|S) p(S) / (p(x|B) p(B))  ≥  C_B / C_S

So one function r, the Bayes discriminant, is best whatever the costs are, and so is any rising
function of it. Nothing can beat this Bayes limit. But the densities are rarely known, and a score
must be learnt from labelled events. You will learn three, and see how close they come.

Fill in the functions in order, and run `grade discriminants` as you go. `python discriminants.py`
draws your results.

Rules
- `x` has shape (N, d), and `points` (M, d). `scores` and `labels` have shape (N,). None is sorted.
- A label is +1 for signal and −1 for background. A cut keeps the events with score ≥ cut.
- Do not change an argument in place. Formulas are checked to five digits.
- Write the methods yourself. These are forbidden: sklearn.svm.SVC, sklearn.svm.LinearSVC,
  sklearn.discriminant_analysis.LinearDiscriminantAnalysis, sklearn.neighbors.KNeighborsClassifier,
  sklearn.metrics.roc_curve and sklearn.metrics.roc_auc_score.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Pdf = Callable[[Array], Array]


def cheapest_cut(
    scores: Array, labels: Array, signal_cost: float, background_cost: float
) -> tuple[float, float]:
    """The cut that costs least, and its cost. Count events, not fractions:

        cost = signal_cost × (signal events lost) + background_cost × (background events kept)

    The cost changes only where the cut passes a score, so any cut that keeps the right events
    will do. If several selections cost least, take any. In the graded data, the best cut neither
    keeps all events nor drops them all.

    >>> scores, labels = np.array([0.1, 0.4, 0.6, 0.9]), np.array([-1, 1, -1, 1])
    >>> cut, cost = cheapest_cut(scores, labels, 3.0, 2.0)
    >>> scores[scores >= cut], float(cost)
    (array([0.4, 0.6, 0.9]), 2.0)
    >>> cut, cost = cheapest_cut(scores, labels, 1.0, 2.0)
    >>> scores[scores >= cut], float(cost)
    (array([0.9]), 1.0)
    """
    ### BEGIN SOLUTION
    cuts = np.unique(scores)
    kept = scores >= cuts[:, None]  # a row for each cut, a column for each event
    signal_lost = np.sum(~kept[:, labels == 1], axis=1)
    background_kept = np.sum(kept[:, labels == -1], axis=1)
    costs = signal_cost * signal_lost + background_cost * background_kept
    best = np.argmin(costs)
    return float(cuts[best]), float(costs[best])
    ### END SOLUTION


def bayes_discriminant(
    points: Array, signal_pdf: Pdf, background_pdf: Pdf, signal_fraction: float
) -> tuple[Array, Array]:
    """The Bayes discriminant r at each point, and the probability that an event there is signal.

    `signal_pdf(points)` gives the M values of p(x|S), and `background_pdf(points)` those of p(x|B).
    `signal_fraction` is the prior p(S), and p(B) = 1 − p(S). By Bayes' theorem,

        p(S|x) = r / (1 + r)

    Return (r, p(S|x)), both of shape (M,). The graded densities are nowhere zero.

    >>> rising, flat = lambda x: 2 * x[:, 0], lambda x: np.ones(len(x))
    >>> bayes_discriminant(np.array([[0.5], [0.875]]), rising, flat, 0.2)
    (array([0.25  , 0.4375]), array([0.2       , 0.30434783]))
    """
    ### BEGIN SOLUTION
    prior_odds = signal_fraction / (1 - signal_fraction)
    r = prior_odds * signal_pdf(points) / background_pdf(points)
    return r, r / (1 + r)
    ### END SOLUTION


def roc_curve(scores: Array, labels: Array) -> tuple[Array, Array, float]:
    """The receiver operating characteristic (ROC): what every possible cut keeps.

    An efficiency is the fraction of one class that a cut keeps. Start with a cut that keeps
    nothing, and then put one at each distinct score, from the highest to the lowest. So the curve
    runs from (0, 0) to (1, 1), and events with equal scores enter together.

    The area under the curve (AUC) is the integral of the signal efficiency over the background
    efficiency, with straight lines between the points. It is the chance that a signal event
    outscores a background event, a tie counting half: ½ for guessing, and 1 for perfection.

    Return (background efficiencies, signal efficiencies, AUC).

    >>> roc_curve(np.array([0.1, 0.5, 0.5, 0.9]), np.array([-1, 1, -1, 1]))
    (array([0. , 0. , 0.5, 1. ]), array([0. , 0.5, 1. , 1. ]), 0.875)
    """
    ### BEGIN SOLUTION
    cuts = np.append(np.inf, np.unique(scores)[::-1])
    kept = scores >= cuts[:, None]
    background = kept[:, labels == -1].mean(axis=1)
    signal = kept[:, labels == 1].mean(axis=1)
    return background, signal, float(np.trapezoid(signal, background))
    ### END SOLUTION


def fisher_weights(x: Array, labels: Array) -> Array:
    """The d weights w of Fisher's discriminant, whose score is w·x.

    Fisher chose the direction in which the two means lie furthest apart, compared with the spread
    within the classes. With each class's mean μ and covariance matrix V, it is

        w = (V_S + V_B)⁻¹ (μ_S − μ_B)

    Each V has its own class's N − 1 in the denominator, as in `np.cov`. Do not rescale w. For two
    Gaussians with the same V, ln r is linear in x, and this score reaches the Bayes limit.

    >>> x = np.array([[2.0, 0.0], [4.0, 0.0], [0.0, 0.0], [0.0, 4.0]])
    >>> fisher_weights(x, np.array([1, 1, -1, -1]))
    array([ 1.5 , -0.25])
    """
    ### BEGIN SOLUTION
    signal, background = x[labels == 1], x[labels == -1]
    spread = np.cov(signal.T) + np.cov(background.T)
    difference = signal.mean(axis=0) - background.mean(axis=0)
    weights: Array = np.linalg.solve(spread, difference)
    return weights
    ### END SOLUTION


def knn_probability(x: Array, labels: Array, points: Array, k: int) -> Array:
    """At each point, the fraction of signal among the `k` nearest events of `x`.

    This estimates p(S|x) with no model, so its boundary can curve. A small k is noisy, and a large
    one blurs. Features come in different units, so measure each in its own standard deviation σⱼ,
    taken over all of `x`, signal and background together:

        distance² = Σⱼ ((pointⱼ − xⱼ) / σⱼ)²

    The graded distances have no ties.

    >>> x = np.array([[0.0, 0.0], [1.0, 100.0], [3.0, 0.0], [4.0, 100.0]])
    >>> knn_probability(x, np.array([1, 1, -1, -1]), np.array([[0.0, 40.0], [2.2, 0.0]]), 2)
    array([1. , 0.5])
    """
    ### BEGIN SOLUTION
    steps = (points[:, None, :] - x) / x.std(axis=0)  # shape (M, N, d)
    squares = np.sum(steps**2, axis=2)
    nearest = np.argsort(squares, axis=1)[:, :k]
    probability: Array = np.mean(labels[nearest] == 1, axis=1)
    return probability
    ### END SOLUTION


def linear_svm(x: Array, labels: Array, penalty: float) -> tuple[Array, float]:
    """The weights w and the offset b of a linear support vector machine, whose score is w·x + b.

    It seeks a wide empty strip between the classes. The strip's edges are at the scores ±1, so its
    width is 2/|w|. An event with label yᵢ pays for how far it lies past its own edge. Minimise

        L(w, b) = ½ |w|² + penalty × Σᵢ max(0, 1 − yᵢ (w·xᵢ + b))

    Events that pay nothing do not move the line at all, unlike in Fisher's method. L has a single
    valley, but with kinks, which can stall a minimiser that expects a smooth function. Steps of
    shrinking length against the gradient get there: start at zero, scale each gradient in (w, b) to
    length 1, and step by the lengths `np.geomspace(0.5, 1e-4, 600)`. The graded features, w and b
    are of order 1: do not rescale them. By any method, your L must be within 0.1 of the minimum.

    Return (w, b).

    >>> x = np.array([[2.0, 0.0], [3.0, 1.0], [0.0, 0.0], [-1.0, 1.0]])
    >>> w, b = linear_svm(x, np.array([1, 1, -1, -1]), 5.0)
    >>> round(float(w[0]), 1), round(b, 1)
    (1.0, -1.0)
    """
    ### BEGIN SOLUTION
    w, b = np.zeros(x.shape[1]), 0.0
    for length in np.geomspace(0.5, 1e-4, 600):
        pulls = penalty * labels * (labels * (x @ w + b) < 1)  # zero for events that pay nothing
        slope_w, slope_b = w - pulls @ x, -pulls.sum()
        step = length / (np.sqrt(slope_w @ slope_w + slope_b**2) or 1)
        w, b = w - step * slope_w, float(b - step * slope_b)
    return w, b
    ### END SOLUTION


def distance_from_bayes(
    x: Array,
    labels: Array,
    test_x: Array,
    test_labels: Array,
    signal_pdf: Pdf,
    background_pdf: Pdf,
    sizes: list[int],
) -> tuple[float, Array]:
    """How much is lost by not knowing the densities, and do more events make up for it?

    The limit is the AUC of the Bayes discriminant on the test events. The prior does not change
    it. For each n in `sizes`, train on the first n events of `x`, and find the AUC on the test
    events of Fisher's discriminant, and of the nearest neighbours with k = int(√n).

    Return (limit, gaps). `gaps` has shape (len(sizes), 2), and holds limit − AUC: Fisher's in
    column 0, and the neighbours' in column 1. By chance, a gap can be slightly negative.

    Where the best boundary curves, a line soon stops improving. The neighbours go on to the limit.

    >>> x, labels = np.array([[2.0, 0], [4, 0], [0, 0], [0, 4]]), np.array([1, 1, -1, -1])
    >>> test_x, test_labels = np.array([[1.0, 0], [3, 0], [2, 1]]), np.array([1, 1, -1])
    >>> falling, flat = lambda x: np.exp(-x[:, 1]), lambda x: np.ones(len(x))
    >>> distance_from_bayes(x, labels, test_x, test_labels, falling, flat, [4])
    (1.0, array([[0.5 , 0.75]]))
    """

    ### BEGIN SOLUTION
    def auc(scores: Array) -> float:
        return roc_curve(scores, test_labels)[2]

    limit = auc(bayes_discriminant(test_x, signal_pdf, background_pdf, 0.5)[0])
    areas = []
    for n in sizes:
        train = x[:n], labels[:n]
        fisher = test_x @ fisher_weights(*train)
        neighbours = knn_probability(*train, test_x, int(np.sqrt(n)))
        areas.append([auc(fisher), auc(neighbours)])
    return limit, limit - np.array(areas)
    ### END SOLUTION


if __name__ == "__main__":
    import matplotlib.pyplot as plt

    def gaussian(centre: float, width: float) -> Pdf:
        return lambda x: (
            np.exp(-0.5 * np.sum(((x - centre) / width) ** 2, axis=1)) / (2 * np.pi * width**2)
        )

    rng = np.random.default_rng(1)
    y = rng.choice([-1.0, 1.0], 4000).astype(float)
    events = np.where(
        y[:, None] > 0, rng.normal(0.7, 0.7, (4000, 2)), rng.normal(0, 1.6, (4000, 2))
    )
    pdfs = gaussian(0.7, 0.7), gaussian(0, 1.6)
    few, few_y, test, test_y = events[:400], y[:400], events[2800:], y[2800:]
    axis = np.linspace(-4, 4, 70)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)

    figure, (left, middle, right) = plt.subplots(1, 3, figsize=(13, 4.4), layout="constrained")
    left.plot(*few[few_y < 0].T, ".", color="0.7", ms=4, label="background")
    left.plot(*few[few_y > 0].T, ".", color="C3", ms=4, label="signal")
    left.set(xlabel="x₁", ylabel="x₂", xlim=(-4, 4), ylim=(-4, 4), title="The cheapest cuts")
    left.legend(loc="lower left")
    middle.set(xlabel="background efficiency", ylabel="signal efficiency", title="ROC")
    right.set(xlabel="training events", ylabel="AUC below the limit", title="Distance from Bayes")

    def draw(name: str, colour: str, score: Pdf) -> None:
        cut, _ = cheapest_cut(score(few), few_y, 1.0, 1.0)
        left.contour(
            axis, axis, np.reshape(score(grid), (70, 70)), [cut], colors=colour, linestyles="-"
        )
        background, signal, area = roc_curve(score(test), test_y)
        middle.plot(background, signal, colour, label=f"{name}, AUC {area:.3f}")
        middle.legend(loc="lower right")

    try:
        draw("Bayes", "k", lambda at: bayes_discriminant(at, *pdfs, 0.5)[1])
        draw("Fisher", "C0", lambda at: np.dot(at, fisher_weights(few, few_y)))
        draw("20 neighbours", "C1", lambda at: knn_probability(few, few_y, at, 20))
        w, b = linear_svm(few, few_y, 0.5)
        draw("SVM", "C2", lambda at: at @ w + b)
        sizes = [20, 50, 120, 300, 800, 2000]
        _, gaps = distance_from_bayes(events, y, test, test_y, *pdfs, sizes)
        right.semilogx(sizes, gaps, "o-", label=["Fisher", "√n neighbours"])
        right.axhline(0, color="k")
        right.legend()
    except NotImplementedError:
        print("The picture grows as you fill in more functions.")
    plt.show()
