"""Drawing a check's data."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from grader.checks.values import Array
from grader.errors import GraderError

Rng = np.random.Generator
T = TypeVar("T")


def described(description: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """Say what a function handed to the student is. A failure shows this in the call."""
    function.__doc__ = description
    return function


def draw_until(is_fair: Callable[[T], Any], draw: Callable[[], T]) -> T:
    """Draw data again until they are clear of the ties and edges that a task leaves open."""
    for _ in range(200):
        if is_fair(case := draw()):
            return case
    raise GraderError("200 draws in a row gave no fair case.")


def tabulated(
    function: Callable[[Array], Any], low: float, high: float, points: int = 501
) -> Callable[[Any], Any]:
    """`function`, interpolated linearly from a table, and constant beyond its ends.

    A student edition stores the reference's values, so it cannot apply the reference to what a
    student returned. It can apply a table.
    """
    grid = np.linspace(low, high, points)
    return partial(np.interp, xp=grid, fp=function(grid))
