"""Numbers against a band around each expected value: the core of several comparisons."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grader.checks.comparison import capitalised
from grader.checks.values import Array, show
from grader.results import Failure


@dataclass(frozen=True)
class Labels:
    """How to speak of the values: as a whole, by their position, and by their last axis."""

    what: str
    at: Mapping[str, ArrayLike]
    names: Sequence[str]


def excess(observed: Array, expected: Array, half_width: ArrayLike) -> Array:
    """Each distance in units of its band. Over 1 is outside; NaN is as far out as can be."""
    with np.errstate(all="ignore"):
        ratio = np.abs(observed - expected) / np.asarray(half_width)
    return np.where(observed == expected, 0.0, np.where(np.isnan(ratio), np.inf, ratio))


def worst_index(observed: Array, expected: Array, half_width: ArrayLike) -> tuple[int, ...]:
    """Among the values outside their bands, the one that is furthest off in absolute terms."""
    outside = excess(observed, expected, half_width) > 1
    distance = np.where(outside, excess(observed, expected, 1.0), -1.0)
    return tuple(map(int, np.unravel_index(np.argmax(distance), expected.shape)))


def worst_row(observed: Array, expected: Array, half_width: ArrayLike) -> tuple[int, int] | None:
    if expected.ndim == 0:
        return None
    return worst_index(observed, expected, half_width)[0], len(expected)


def outside_band(
    observed: Array, expected: Array, half_width: ArrayLike, labels: Labels, reason: str
) -> Failure:
    index = worst_index(observed, expected, half_width)

    def at_worst(values: Any) -> Any:
        return np.broadcast_to(values, expected.shape)[index]

    where = ""
    if expected.size > 1:
        place = labels.names[index[-1]] if labels.names else f"index {list(index)}"
        inputs = "".join(f", {name} = {show(at_worst(x))}" for name, x in labels.at.items())
        count = np.count_nonzero(excess(observed, expected, half_width) > 1)
        where = f"{place}{inputs} ({count:,} of {expected.size:,} values are off)"
    centre, width = at_worst(expected), at_worst(half_width)
    return Failure(
        problem=f"{capitalised(labels.what)} is not what it should be.",
        where=where,
        observed=show(at_worst(observed)),
        expected=show(centre),
        allowed=f"{show(centre)} ± {width:.2g}" if np.isfinite(centre) else f"only {centre}",
        reason=reason,
    )
