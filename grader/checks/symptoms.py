"""Mistakes that look the same in every topic."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from grader.checks.values import NAN_ADVICE, Array
from grader.results import Failure

Agrees = Callable[[Array], bool]


def with_general_mistake(
    failure: Failure, observed: Array, expected: Array, agrees: Agrees, *, precise: bool
) -> Failure:
    """Name the mistake if exactly one explains every value.

    Only a `precise` comparison can tell a factor, an offset or a power from a coincidence.
    """
    if np.isnan(observed).any():
        return replace(failure, mistake="nan", advice=NAN_ADVICE)
    with np.errstate(all="ignore"):
        forms = [*_rearranged(expected), *(_transformed(observed, expected) if precise else ())]
        found = [(name, advice) for name, form, advice in forms if agrees(form)]
    return replace(failure, mistake=found[0][0], advice=found[0][1]) if len(found) == 1 else failure


def _rearranged(expected: Array) -> Iterator[tuple[str, Array, str]]:
    yield "sign", -expected, "Your result has the wrong sign."
    if expected.ndim == 2 and expected.shape[0] == expected.shape[1]:
        yield "transposed", expected.T, "The axes of your result are swapped."
    if expected.ndim:
        yield "reversed-order", expected[..., ::-1], "Your values are right, but in reverse order."


def _transformed(observed: Array, expected: Array) -> Iterator[tuple[str, Array, str]]:
    if np.ptp(observed) == 0 and observed.size > 1 or not observed.any():  # noqa: RUF021
        return  # a constant, which an underflow could imitate
    yield "log-for-linear", np.log(expected), "You return the logarithm of what is asked for."
    yield "linear-for-log", np.exp(expected), "A logarithm is asked for, but you have not taken it."
    yield "squared", expected**2, "You return the square. Is a square root missing?"
    yield "square-root", np.sqrt(expected), "You return the square root of what is asked for."

    # Any one number is a multiple of any other, so these need several different ones.
    usable = np.isfinite(expected) & np.isfinite(observed) & (expected != 0)
    if np.unique(expected[usable]).size < 3:
        return
    largest = np.argmax(np.abs(expected[usable]))
    factor = observed[usable][largest] / expected[usable][largest]
    offset = np.median(observed[usable] - expected[usable])
    if not np.isclose(factor, -1):
        advice = f"Every value is {factor:.5g} times what it should be. Check the constant factors."
        yield "constant-factor", factor * expected, advice
    advice = f"Every value is off by {offset:+.5g}. Check the constant terms."
    yield "constant-offset", expected + offset, advice
