"""Checks of arguments, with errors that name the cause."""

import operator

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def finite(name: str, value: ArrayLike, *, ndim: int | None = None, at_least: int = 0) -> Array:
    """`value` as floats with no NaN or infinity, `ndim` axes and `at_least` this many rows."""
    try:
        array = np.asarray(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a regular array of numbers: {error}") from None
    if ndim is not None and array.ndim != ndim:
        raise ValueError(f"{name} must have {ndim} dimension(s), but has shape {array.shape}")
    if at_least and (array.ndim == 0 or len(array) < at_least):
        raise ValueError(f"{name} needs at least {at_least} value(s), but has shape {array.shape}")
    if not np.isfinite(array).all():
        count = np.count_nonzero(~np.isfinite(array))
        raise ValueError(f"{name} holds {count} NaN or infinite value(s)")
    return array


def positive(name: str, value: ArrayLike, *, ndim: int | None = None) -> Array:
    array = finite(name, value, ndim=ndim)
    if (array <= 0).any():
        raise ValueError(f"{name} must be positive, not {array.min():g}")
    return array


def non_negative(
    name: str, value: ArrayLike, *, ndim: int | None = None, may_be_empty: bool = False
) -> Array:
    array = finite(name, value, ndim=ndim)
    if not array.size and not may_be_empty:
        raise ValueError(f"{name} is empty")
    if (array < 0).any():
        raise ValueError(f"{name} must not be negative, but holds {array.min():g}")
    return array


def count(name: str, value: int, *, at_least: int = 0) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise ValueError(f"{name} must be a whole number, not {value!r}") from None
    if number < at_least:
        raise ValueError(f"{name} must be at least {at_least}, not {number}")
    return number


def interval(lo: float, hi: float) -> None:
    if not lo < hi:
        raise ValueError(f"the range must have lo < hi, not [{lo}, {hi}]")


def same_length(**arrays: Array) -> None:
    if len({len(array) for array in arrays.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(array)}" for name, array in arrays.items())
        raise ValueError(f"the lengths must agree, but {lengths}")
