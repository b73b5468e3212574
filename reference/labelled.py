"""Checks of labelled events, which every classifier shares.

Events `x` have shape (N, d), or (N,) for one feature. A label is 1 or True for signal, and −1, 0
or False for background. Weights are optional, and may be zero but not negative.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reference import inputs
from reference.inputs import Array

Mask = NDArray[np.bool_]


def features(name: str, x: ArrayLike, d: int | None = None) -> Array:
    """`x` with a row for each event, and `d` columns if that is given."""
    table = inputs.finite(name, x)
    events = table[:, None] if table.ndim == 1 else table
    if events.ndim != 2 or events.shape[1] == 0 or d not in (None, events.shape[1]):
        raise ValueError(f"{name} must have shape (N, {d or 'd'}), not {table.shape}")
    return events


def classes(
    events: Array, labels: ArrayLike, weights: ArrayLike | None = None, *, need_both: bool = True
) -> tuple[Mask, Array]:
    """Which of the events are signal, and their weights."""
    values = inputs.finite("labels", labels, ndim=1, at_least=1)
    w = np.ones(len(values)) if weights is None else inputs.finite("weights", weights, ndim=1)
    inputs.same_length(events=events, labels=values, weights=w)
    is_signal = values == 1
    if not (np.all(is_signal | (values == -1)) or np.all(is_signal | (values == 0))):
        raise ValueError("labels must be 1 for signal, and either −1 or 0 for background")
    if w.min() < 0 or not w.any():
        raise ValueError("weights must not be negative, nor all zero")
    if need_both and not (w[is_signal].any() and w[~is_signal].any()):
        raise ValueError("there must be both signal and background events")
    return is_signal, w
