"""Noisy estimates whose distribution is known only from theory, such as a chain's mean."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grader.checks import pvalues, sketches
from grader.checks.bands import Labels, excess, outside_band, worst_row
from grader.checks.comparison import Comparison, Mistakes, evaluated, how_rare
from grader.checks.draws import RECOGNITION_P
from grader.checks.symptoms import with_general_mistake
from grader.checks.values import Array, numbers
from grader.results import Failure


def within_noise(
    observed: Any,
    expected: ArrayLike,
    sigma: ArrayLike,
    what: str = "the estimate",
    *,
    why: str,
    allowance: ArrayLike = 0.0,
    at: Mapping[str, ArrayLike] = {},
    names: Sequence[str] = (),
    mistakes: Mistakes = {},
) -> Comparison:
    """Each value is the expected one, give or take `allowance`, plus Gaussian noise of `sigma`.

    `allowance` is the bias that legitimate variants of the method may have. `why` tells the
    student where both come from. The false-fail rate is only as good as this model.
    """
    truth = np.asarray(expected, dtype=float)
    values = numbers(observed, truth.shape)
    noise, bias = np.asarray(sigma, dtype=float), np.asarray(allowance, dtype=float)

    def p_value(centre: Any) -> float:
        distance = excess(values, np.asarray(evaluated(centre), dtype=float), 1.0)
        z = np.max(np.maximum(distance - bias, 0) / noise)
        return min(1.0, truth.size * pvalues.normal_p(float(z)))

    def agrees_with(alternative: Any) -> bool:
        return p_value(alternative) > RECOGNITION_P

    def half_width(level: float) -> Array:
        return np.asarray(bias + noise * pvalues.normal_limit(level / truth.size))

    def describe(level: float) -> Failure:
        reason = f"{why}; by this model, {how_rare(level)}"
        failure = outside_band(values, truth, half_width(level), Labels(what, at, names), reason)
        if truth.size == 1:  # one noisy number resembles its negative too easily
            return failure
        return with_general_mistake(failure, values, truth, agrees_with, precise=False)

    def detects(level: float) -> tuple[str, float]:
        return what, float(np.max(bias + noise * pvalues.sure_distance(level / truth.size)))

    return Comparison(
        p_value(truth),
        describe,
        "modelled",
        mistakes,
        agrees_with,
        lambda level: worst_row(values, truth, half_width(level)),
        lambda: sketches.of_values(values, truth, Labels(what, at, names)),
        detects,
    )
