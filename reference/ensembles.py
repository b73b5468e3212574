"""Boosting and bagging of any weak learner. For trees, `boosting` and `forest` are far faster.

A learner is a function `learn(x, labels, weights)`. It returns a function that votes −1 or +1 for
each row of some points. The labels are −1 and +1 too.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from reference import boosting, inputs
from reference.inputs import Array

Learner = Callable[[Array, Array, Array], Callable[[Array], Array]]


def boosted(learn: Learner, x: ArrayLike, labels: ArrayLike, n: int, points: ArrayLike) -> Array:
    """AdaBoost's score at the points: the mean of `n` learners' votes, weighted by their α."""
    events, signs, at = _checked(x, labels, points)
    weights, total, norm = np.full(len(signs), 1 / len(signs)), np.zeros(len(at)), 0.0
    for _ in range(inputs.count("n", n, at_least=1)):
        vote = learn(events, signs, weights)
        alpha, weights = boosting.step(signs, vote(events), weights)
        total, norm = total + alpha * vote(at), norm + alpha
    return total / norm


def bagged(
    learn: Learner,
    x: ArrayLike,
    labels: ArrayLike,
    n: int,
    points: ArrayLike,
    *,
    features: int,
    rng: np.random.Generator,
) -> Array:
    """The mean vote of `n` learners, each given a bootstrap sample and a few of the features."""
    events, signs, at = _checked(x, labels, points)
    total = np.zeros(len(at))
    for _ in range(inputs.count("n", n, at_least=1)):
        # An event that is drawn k times counts as one of weight k.
        copies = rng.multinomial(len(signs), np.full(len(signs), 1 / len(signs))).astype(float)
        drawn = copies > 0
        columns = rng.permutation(events.shape[1])[: inputs.count("features", features, at_least=1)]
        total += learn(events[drawn][:, columns], signs[drawn], copies[drawn])(at[:, columns])
    return total / n


def _checked(x: ArrayLike, labels: ArrayLike, points: ArrayLike) -> tuple[Array, Array, Array]:
    events, at = inputs.finite("x", x, ndim=2), inputs.finite("points", points, ndim=2)
    signs = np.asarray(labels)
    if signs.shape != events.shape[:1] or not np.all(np.abs(signs) == 1):
        raise ValueError("labels must hold −1 or +1 for each row of x")
    return events, signs, at
