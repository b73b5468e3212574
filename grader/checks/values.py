"""Reads a student's return value as numbers wherever its meaning is plain, and shows values."""

import contextlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.results import Failure, NotPassed

Array = NDArray[np.float64]
Shape = tuple[int, ...]

NAN_ADVICE = "Look for 0/0, inf − inf, 0 × inf, or the log or root of a negative number."


class Batch(list[Any]):
    """The results of `student.many`, one for each call."""


def numbers(
    value: Any,
    shape: Shape,
    *,
    finite: bool = True,
    shorter: str | None = None,
    longer: str | None = None,
) -> Array:
    """`value` as a float array of this shape. Anything else fails the check.

    Lists, tuples, columns and length-1 arrays all count. `shorter` and `longer` name the
    mistake behind a result with too few or too many rows.
    """
    array = _as_array(value)
    if array is None or _squeezed(array.shape) != _squeezed(shape):
        if not isinstance(value, Batch):
            raise NotPassed(_wrong_form(value, array, shape, shorter, longer))
        rows = []
        for index, item in enumerate(value):
            try:
                rows.append(numbers(item, shape[1:], finite=False, shorter=shorter, longer=longer))
            except NotPassed as error:
                raise NotPassed(error.failure, index) from None
        array = np.array(rows)
    array = array.reshape(shape)
    if finite and not np.isfinite(array).all():
        is_batch = isinstance(value, Batch)
        index = int(np.argwhere(~np.isfinite(array))[0, 0]) if is_batch else 0
        raise NotPassed(_not_finite(array[index] if is_batch else array), index)
    return array


def parts(value: Any, *names: str) -> tuple[Any, ...]:
    """The members of a result such as `(density, bandwidths)`, whatever their shapes."""
    if (isinstance(value, list) or np.ndim(value) > 0) and len(value) == len(names):
        return tuple(value)
    raise NotPassed(
        Failure(
            problem=f"Your function should return {len(names)} things.",
            observed=show(value),
            expected=f"({', '.join(names)})",
        )
    )


def show(value: Any) -> str:
    """A short, one-line form of an argument or a result."""
    if isinstance(value, float | np.floating):
        return f"{value:.7g}"
    if isinstance(value, np.ndarray):
        if value.ndim == 0:
            return show(value.item())
        if value.ndim == 1 and value.size <= 4:
            return f"[{', '.join(map(show, value.tolist()))}]"
        start = "".join(f"{item:.4g}, " for item in value.flat[:2])
        return f"<array {value.shape}: {start}…>"
    if isinstance(value, list | tuple):
        if len(value) > 4:
            return f"<list of {len(value):,}: {show(value[0])}, …>"
        return _shortened(f"[{', '.join(map(show, value))}]")
    if isinstance(value, dict):
        return _shortened(f"<dict with the keys {', '.join(map(str, value))}>")
    if callable(value):
        return f"<{(value.__doc__ or 'a function').splitlines()[0].rstrip('.')}>"
    return _shortened(repr(value.item() if isinstance(value, np.generic) else value))


def _shortened(text: str) -> str:
    return text if len(text) <= 160 else text[:159] + "…"


def _squeezed(shape: Shape) -> Shape:
    return tuple(length for length in shape if length != 1)


def _as_array(value: Any) -> Array | None:
    array = None
    with contextlib.suppress(ValueError):
        array = np.asarray(value)
    if array is None:  # uneven: perhaps a mix of numbers and length-1 arrays
        items = [_as_array(item) for item in value]
        with contextlib.suppress(ValueError):
            array = np.array([item if item is None else item.squeeze() for item in items])
    return array.astype(float) if array is not None and array.dtype.kind in "biuf" else None


def _describe_shape(shape: Shape) -> str:
    if len(shape) == 1:
        return f"{shape[0]:,} numbers"
    return f"an array of shape {shape}" if shape else "one number"


def _wrong_form(
    value: Any, array: Array | None, shape: Shape, shorter: str | None, longer: str | None
) -> Failure:
    expected = _describe_shape(shape)
    if array is None:
        problem = "The result is not a number or a regular array of numbers."
        return Failure(problem=problem, observed=show(value), expected=expected)
    got, wanted = _squeezed(array.shape), _squeezed(shape)
    mistake, advice = None, ""
    if len(wanted) > 1 and got == wanted[::-1]:
        mistake, advice = "transposed", "The axes of your result are swapped."
    elif wanted and got[1:] == wanted[1:] and got:
        mistake = shorter if got[0] < wanted[0] else longer
    elif wanted and array.shape[:1] == (1,) and got == wanted[1:]:  # a single row
        mistake = shorter
    return Failure(
        problem="The result has the wrong shape.",
        observed=_describe_shape(got),
        expected=expected,
        mistake=mistake,
        advice=advice,
    )


def _not_finite(array: Array) -> Failure:
    has_nan = bool(np.isnan(array).any())
    return Failure(
        problem=f"The result holds {'NaN' if has_nan else 'an infinity'}.",
        where=f"index {np.argwhere(~np.isfinite(array))[0].tolist()}" if array.ndim else "",
        observed=show(array),
        expected="finite numbers",
        mistake="nan" if has_nan else None,
        advice=NAN_ADVICE if has_nan else "",
    )
