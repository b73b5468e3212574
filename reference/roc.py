"""Cuts on a classifier's score. A cut keeps the events with score ≥ cut.

| you want                                         | use                                    |
|--------------------------------------------------|----------------------------------------|
| what every possible cut keeps                    | `curve`                                |
| one number to compare classifiers, and its error | `auc`, `auc_error`                     |
| the cut of least cost                            | `cheapest_cut`                         |
| a working point                                  | `cut_for_efficiency`, `cut_for_purity` |
| to know if the training sample flatters          | `overtraining`                         |

Use events that the classifier was not trained on. See `reference.labelled` for labels and weights.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from reference import inputs, labelled
from reference.inputs import Array

# A goal that is met exactly must not be missed by the rounding of a sum of weights.
ROUNDING = 1e-12


class Cut(NamedTuple):
    value: float
    efficiency: float
    background_efficiency: float
    purity: float


@dataclass(frozen=True)
class Curve:
    cuts: Array
    """+inf, and then each distinct score, falling."""
    signal: Array
    """The weight of signal that each cut keeps."""
    background: Array

    @property
    def efficiency(self) -> Array:
        return np.asarray(self.signal / self.signal[-1])

    @property
    def background_efficiency(self) -> Array:
        return np.asarray(self.background / self.background[-1])

    @property
    def purity(self) -> Array:
        """The signal's share of what is kept. NaN where nothing is."""
        with np.errstate(invalid="ignore"):
            return self.signal / (self.signal + self.background)

    def at(self, index: int | np.integer) -> Cut:
        columns = self.cuts, self.efficiency, self.background_efficiency, self.purity
        return Cut(*(float(column[index]) for column in columns))


class Overtraining(NamedTuple):
    """Each array is for signal, then background."""

    distances: Array
    p_values: Array


def curve(scores: ArrayLike, labels: ArrayLike, weights: ArrayLike | None = None) -> Curve:
    """The receiver operating characteristic. Tied events pass a cut together."""
    values = inputs.finite("scores", scores, ndim=1)
    is_signal, w = labelled.classes(values, labels, weights)
    distinct, place = np.unique(values, return_inverse=True)
    signal, background = (
        np.r_[0, np.bincount(place, w * kind)[::-1].cumsum()] for kind in (is_signal, ~is_signal)
    )
    return Curve(np.r_[np.inf, distinct[::-1]], signal, background)


def auc(scores: ArrayLike, labels: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The area under the curve: the chance that signal outscores background, a tie counting ½."""
    roc = curve(scores, labels, weights)
    return float(np.trapezoid(roc.efficiency, roc.background_efficiency))


def auc_error(scores: ArrayLike, labels: ArrayLike) -> float:
    """The standard error of the area (DeLong, DeLong & Clarke-Pearson, Biometrics 44, 837)."""
    roc, variance = curve(scores, labels), 0.0
    for own, other in ((roc.signal, roc.background_efficiency), (roc.background, roc.efficiency)):
        if own[-1] < 2:
            raise ValueError("an error needs at least two events of each class")
        # The area is a mean, over one class, of the share of the other that outscores an event.
        counts, shares = np.diff(own), (other[1:] + other[:-1]) / 2
        variance += counts @ (shares - counts @ shares / own[-1]) ** 2 / (own[-1] * (own[-1] - 1))
    return float(np.sqrt(variance))


def cheapest_cut(
    scores: ArrayLike,
    labels: ArrayLike,
    signal_cost: float,
    background_cost: float,
    weights: ArrayLike | None = None,
) -> tuple[Cut, float]:
    """The cut of least signal_cost·(signal lost) + background_cost·(background kept); that cost."""
    roc = curve(scores, labels, weights)
    costs = inputs.positive("signal_cost", signal_cost, ndim=0) * (roc.signal[-1] - roc.signal)
    costs += inputs.positive("background_cost", background_cost, ndim=0) * roc.background
    return roc.at(costs.argmin()), float(costs.min())


def cut_for_efficiency(
    scores: ArrayLike, labels: ArrayLike, efficiency: float, weights: ArrayLike | None = None
) -> Cut:
    """The highest cut that keeps at least this share of the signal."""
    roc = curve(scores, labels, weights)
    return roc.at(np.argmax(roc.efficiency >= _goal("efficiency", efficiency)))


def cut_for_purity(
    scores: ArrayLike, labels: ArrayLike, purity: float, weights: ArrayLike | None = None
) -> Cut:
    """Of the cuts that reach this purity, the highest of those that keep the most signal."""
    roc = curve(scores, labels, weights)
    is_pure = roc.purity >= _goal("purity", purity)
    if not is_pure.any():
        best = np.nanmax(roc.purity)
        raise ValueError(f"no cut reaches a purity of {purity:g}: the best is {best:.4g}")
    return roc.at(np.argmax(roc.signal * is_pure))


def overtraining(
    train_scores: ArrayLike, train_labels: ArrayLike, test_scores: ArrayLike, test_labels: ArrayLike
) -> Overtraining:
    """Kolmogorov-Smirnov tests of each class's training scores against its test scores.

    The p-values are asymptotic, and err on the high side when many scores are tied.
    """
    train = inputs.finite("train_scores", train_scores, ndim=1)
    test = inputs.finite("test_scores", test_scores, ndim=1)
    in_train, _ = labelled.classes(train, train_labels)
    in_test, _ = labelled.classes(test, test_labels)
    pairs = [(train[in_train == kind], test[in_test == kind]) for kind in (True, False)]
    distances = np.array([ks_distance(seen, unseen) for seen, unseen in pairs])
    noise = np.sqrt([1 / len(seen) + 1 / len(unseen) for seen, unseen in pairs])
    return Overtraining(distances, scipy.special.kolmogorov(distances / noise))


def ks_distance(first: ArrayLike, second: ArrayLike) -> float:
    """The largest difference between the shares of two samples that a cut keeps."""
    one = inputs.finite("first", first, ndim=1, at_least=1)
    other = inputs.finite("second", second, ndim=1, at_least=1)
    roc = curve(np.r_[one, other], np.repeat([1, 0], [len(one), len(other)]))
    return float(np.abs(roc.efficiency - roc.background_efficiency).max())


def _goal(name: str, value: float) -> float:
    if not 0 < value <= 1:
        raise ValueError(f"{name} must be above 0 and at most 1, not {value}")
    return value * (1 - ROUNDING)
