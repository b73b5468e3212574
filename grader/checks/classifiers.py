"""A whole classifier, judged by how it ranks events that it has not seen.

The measure is the area under the ROC curve (AUC), so any rising function of a score is as good as
the score. Two classifiers are compared on the same events, and the noise of the difference is that
of DeLong, DeLong & Clarke-Pearson (Biometrics 44, 837).
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grader.checks import pvalues
from grader.checks.comparison import Comparison, Mistakes, how_rare
from grader.checks.draws import RECOGNITION_P
from grader.checks.values import Array, numbers
from grader.errors import GraderError
from grader.results import Failure


class Ranking(NamedTuple):
    """For each event, the share of the other class that it is rightly ordered with."""

    signal: Array
    background: Array

    @classmethod
    def of(cls, scores: ArrayLike, is_signal: NDArray[np.bool_]) -> "Ranking":
        values = np.asarray(scores, dtype=float)
        signal, background = values[is_signal], values[~is_signal]
        return cls(
            pvalues.share_below(signal, background), 1 - pvalues.share_below(background, signal)
        )

    @property
    def auc(self) -> float:
        return float(self.signal.mean())

    def noise_against(self, other: "Ranking") -> float:
        """The standard error of the difference of the two areas.

        One event's worth is added, since a sample can show no difference where there is a rare one.
        """
        changes = self.signal - other.signal, self.background - other.background
        return math.sqrt(sum(each.var(ddof=1) / len(each) + len(each) ** -2 for each in changes))


def separates(
    observed: Any,
    labels: ArrayLike,
    reference: ArrayLike,
    bayes: ArrayLike,
    *,
    allowance: float,
    why: str,
    mistakes: Mistakes = {},
) -> Comparison:
    """The student's scores separate as well as the `reference` scores, and no better than `bayes`.

    All three are for the same unseen events, whose `labels` are positive for signal. `allowance` is
    the AUC that a legitimate variant may lose, which includes the luck of a random training, and
    `why` tells the student so. The false-fail rate is only as good as this model. A mistake is
    given with `when`.
    """
    is_signal = np.asarray(labels, dtype=float) > 0
    if min(is_signal.sum(), (~is_signal).sum()) < 2:
        raise GraderError("A classifier can be judged only on two or more events of each class.")
    scores = numbers(observed, is_signal.shape)
    mine, peer, limit = (Ranking.of(each, is_signal) for each in (scores, reference, bayes))

    def p_value(ranking: Ranking) -> float:
        short = (peer.auc - allowance - ranking.auc) / ranking.noise_against(peer)
        beyond = (ranking.auc - limit.auc) / ranking.noise_against(limit)
        return pvalues.normal_p(max(short, beyond, 0))

    def describe(level: float) -> Failure:
        z = pvalues.normal_limit(level)
        low = peer.auc - allowance - z * mine.noise_against(peer)
        high = min(1.0, limit.auc + z * mine.noise_against(limit))
        failure = Failure(
            problem="Your score separates unseen events "
            + ("better than is possible." if mine.auc > high else "too poorly."),
            observed=f"an AUC of {mine.auc:.3f}",
            expected=f"about {peer.auc:.3f}, where the Bayes limit is {limit.auc:.3f}",
            allowed=f"{low:.3f} to {high:.3f}",
            reason=f"{why}, and the test events add noise; by this model, {how_rare(level)}",
        )
        if mine.auc < 0.5 and p_value(Ranking.of(-scores, is_signal)) > RECOGNITION_P:
            advice = "Your score is high for background. It should be high for signal."
            return replace(failure, mistake="sign", advice=advice)
        return failure

    def detects(level: float) -> tuple[str, float]:
        # A worse score is noisier against the reference's than this one is: take them as unrelated.
        noise = math.sqrt(2 * sum(each.var(ddof=1) / len(each) for each in peer))
        return "AUC", allowance + noise * pvalues.sure_distance(level)

    return Comparison(p_value(mine), describe, "modelled", mistakes, detects=detects)
