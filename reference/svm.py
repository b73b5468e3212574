"""The linear support vector machine (Cortes & Vapnik, Machine Learning 20, 273).

Only the events near the boundary or beyond it matter, so far tails on the right side do not pull
as they do on Fisher's discriminant. The result depends on units: scale the features alike first.
"""

import numpy as np
from numpy.typing import ArrayLike

from reference import inputs, labelled
from reference.discriminants import Linear
from reference.likelihood import FitError

MAX_STEPS = 500
TOLERANCE = 1e-9


def objective(line: Linear, x: ArrayLike, labels: ArrayLike, penalty: float) -> float:
    """½ |w|² + penalty · Σᵢ max(0, 1 − yᵢ (w·xᵢ + b)), with yᵢ = ±1."""
    scores = line.score(x)
    is_signal, _ = labelled.classes(scores, labels)
    hinges = np.maximum(0, 1 - np.where(is_signal, scores, -scores))
    return float(line.w @ line.w / 2 + penalty * hinges.sum())


def fit(x: ArrayLike, labels: ArrayLike, penalty: float = 1.0) -> Linear:
    """The line of least `objective`, by a primal-dual interior-point method.

    With θ = (w, b) and a row aᵢ = yᵢ (xᵢ, 1), each event has aᵢ·θ + hingeᵢ − slackᵢ = 1. At the
    minimum, w = Σ αᵢ yᵢ xᵢ with αᵢ + βᵢ = penalty, and αᵢ slackᵢ = βᵢ hingeᵢ = 0. Newton's method
    solves this with the last zero replaced by a τ that shrinks. A step costs N d² operations.
    """
    events = labelled.features("x", x)
    is_signal, _ = labelled.classes(events, labels)
    penalty = float(inputs.positive("penalty", penalty, ndim=0))
    (n, d), centre = events.shape, events.mean(axis=0)
    a = np.where(is_signal, 1.0, -1.0)[:, None] * np.c_[events - centre, np.ones(n)]
    ridge = np.diag(np.r_[np.ones(d), 0])  # b is free
    theta, unsolved = np.zeros(d + 1), 1.0
    positives = np.outer([penalty / 2, penalty / 2, 1, 2], np.ones(n))

    for _ in range(MAX_STEPS):
        alpha, beta, slack, hinge = positives
        gap = alpha @ slack + beta @ hinge  # bounds the distance from the minimum
        value = theta @ ridge @ theta / 2 + penalty * hinge.sum()
        if gap < TOLERANCE * value and unsolved < TOLERANCE:
            return Linear(theta[:d], float(theta[d] - theta[:d] @ centre))
        tau = 0.2 * gap / (2 * n)
        stiffness = 1 / (hinge / beta + slack / alpha)
        shortfall = 1 - a @ theta - tau / beta + tau / alpha
        matrix = ridge + (a.T * stiffness) @ a
        force = a.T @ (alpha + stiffness * shortfall) - ridge @ theta
        scale = np.sqrt(matrix.diagonal())  # features in very different units must all count
        d_theta = np.linalg.lstsq(matrix / np.outer(scale, scale), force / scale)[0] / scale
        d_alpha = stiffness * (shortfall - a @ d_theta)
        d_slack = (tau - slack * d_alpha) / alpha - slack
        d_hinge = (tau + hinge * d_alpha) / beta - hinge
        change = np.array([d_alpha, -d_alpha, d_slack, d_hinge])
        step = 0.99 / max(0.99, np.max(-change / positives))  # stops short of any zero
        theta, positives = theta + step * d_theta, positives + step * change
        unsolved *= 1 - step  # the share of the start's error in the linear equations that is left
    raise FitError(f"the SVM did not converge in {MAX_STEPS} steps: scale the features alike")
