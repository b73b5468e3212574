"""Scores that tell signal from background. A high score means signal.

| you have                                       | use                                      |
|------------------------------------------------|------------------------------------------|
| both densities                                 | `bayes`, which nothing can beat          |
| few events, or classes that differ in the mean | `fisher`                                 |
| the same, with long tails                      | `reference.svm`                          |
| many events, few features, a curved boundary   | `nearest_neighbours`                     |
| many events and many features                  | `reference.boosting`, `reference.forest` |

`reference.roc` judges a score and places the cut. See `reference.labelled` for shapes and labels.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from reference import inputs, labelled
from reference.inputs import Array

# Pairs in one block. Small blocks stay in the processor's cache, and bound the memory.
BLOCK_PAIRS = 2**15


class Bayes(NamedTuple):
    ratio: Array
    """r = p(x|S) p(S) / (p(x|B) p(B)), which is +inf where there is no background."""
    probability: Array
    """p(S|x) = r / (1 + r)."""


@dataclass(frozen=True)
class Linear:
    """The score w·x + b."""

    w: Array
    b: float

    def score(self, points: ArrayLike) -> Array:
        return labelled.features("points", points, len(self.w)) @ self.w + self.b


def bayes(
    signal_density: ArrayLike, background_density: ArrayLike, signal_fraction: float = 0.5
) -> Bayes:
    """The Bayes discriminant, from each event's p(x|S) and p(x|B), and the prior p(S)."""
    signal = inputs.finite("signal_density", signal_density)
    background = inputs.finite("background_density", background_density)
    if signal.shape != background.shape:
        raise ValueError(f"the densities differ in shape: {signal.shape} and {background.shape}")
    if not 0 < signal_fraction < 1:
        raise ValueError(f"signal_fraction must lie between 0 and 1, not {signal_fraction}")
    signal, background = signal_fraction * signal, (1 - signal_fraction) * background
    if np.any((signal < 0) | (background < 0) | (signal + background == 0)):
        raise ValueError("the densities must not be negative, nor both zero at an event")
    with np.errstate(divide="ignore", over="ignore"):
        return Bayes(signal / background, signal / (signal + background))


def fisher(x: ArrayLike, labels: ArrayLike) -> Linear:
    """Fisher's discriminant, w = (V_S + V_B)⁻¹ (μ_S − μ_B), with 0 midway between the means.

    For Gaussian classes of equal covariance, the score is half the log of their density ratio.
    """
    events = labelled.features("x", x)
    is_signal, _ = labelled.classes(events, labels)
    signal, background = events[is_signal], events[~is_signal]
    if min(len(signal), len(background)) < 2:
        raise ValueError("a covariance needs at least two events of each class")
    if not np.all(np.ptp(signal, axis=0) + np.ptp(background, axis=0)):
        raise ValueError("a feature is constant within both classes")
    spread = np.atleast_2d(np.cov(signal.T) + np.cov(background.T))
    # As a correlation matrix, its rank does not depend on the features' units.
    scale = np.sqrt(spread.diagonal())
    correlation = spread / np.outer(scale, scale)
    if np.linalg.eigvalsh(correlation)[0] < 1e-12:
        raise ValueError("a feature is a linear combination of the others, or events are too few")
    means = signal.mean(axis=0), background.mean(axis=0)
    w = np.linalg.solve(correlation, (means[0] - means[1]) / scale) / scale
    return Linear(w, float(-w @ (means[0] + means[1]) / 2))


def nearest_neighbours(
    x: ArrayLike, labels: ArrayLike, points: ArrayLike, k: int, *, standardise: bool = True
) -> Array:
    """The signal's share of the `k` events nearest to each point: an estimate of p(S|x).

    Distances are in units of each feature's standard deviation, unless `standardise` is off.
    Events that tie for the last places share them, so the order of the events does not matter.
    """
    events = labelled.features("x", x)
    is_signal, _ = labelled.classes(events, labels)
    targets = labelled.features("points", points, events.shape[1])
    if inputs.count("k", k, at_least=1) > len(events):
        raise ValueError(f"k is {k}, but there are only {len(events)} events")
    varying = np.flatnonzero(np.ptp(events, axis=0))  # the rest is equally far from every event
    scale = events.std(axis=0) if standardise else np.ones(events.shape[1])
    columns = np.ascontiguousarray(events.T)
    shares, rows = np.empty(len(targets)), max(1, BLOCK_PAIRS // len(events))
    for start in range(0, len(targets), rows):
        block = targets[start : start + rows]
        squares = np.zeros((len(block), len(events)))
        for j in varying:
            squares += np.square((block[:, j, None] - columns[j]) * (1 / scale[j]))
        last = np.partition(squares, k - 1, axis=1)[:, k - 1, None]
        nearer, tied = squares < last, squares == last
        from_ties = (k - nearer.sum(axis=1)) * (tied & is_signal).sum(axis=1) / tied.sum(axis=1)
        shares[start : start + rows] = ((nearer & is_signal).sum(axis=1) + from_ties) / k
    return shares
