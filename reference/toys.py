"""p-values from pseudo-experiments, or toys: for any statistic that has no formula."""

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import Array

TIE = 1e-10  # values this close, relatively, differ only by rounding


def p_values(observed: ArrayLike, toys: ArrayLike) -> Array:
    """(k + 1)/(n + 1) for each observed statistic, where k of n toys reach it.

    The data count as one more toy, so p is never zero, and never too small on average. Ties count:
    statistics of whole numbers have many, and rounding must not break them.
    """
    values, null = np.asarray(observed, dtype=float), np.asarray(toys, dtype=float)
    if null.ndim != 1 or null.size == 0:
        raise ValueError(f"toys must be a list of one or more values, not of shape {null.shape}")
    if np.isnan(null).any() or np.isnan(values).any():
        raise ValueError("the statistic is NaN for the data or for a toy")
    smaller = np.sort(null).searchsorted(values * (1 - np.copysign(TIE, values)))
    return np.asarray((len(null) - smaller + 1) / (len(null) + 1))


def p_value(observed: float, toys: ArrayLike) -> float:
    return float(p_values(observed, toys))
