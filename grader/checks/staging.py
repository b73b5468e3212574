"""The staged test of Gandy & Scott (2020, arXiv:2001.06465).

A clear case is settled on a small sample. A doubtful one is tested again on fresh, larger samples.
Over all stages, a right answer fails with a probability of at most the budget.
"""

from collections.abc import Iterator
from dataclasses import dataclass

STAGES = 4
RETEST_SCALE = 4


@dataclass(frozen=True)
class Stage:
    number: int
    scale: int
    fail_at: float
    """A p-value up to this fails."""
    pass_above: float
    """A p-value above this passes. One in between goes on to the next stage."""


def stages(budget: float) -> Iterator[Stage]:
    beta = budget / STAGES
    gamma = beta ** (1 / STAGES)
    for number in range(STAGES):
        is_last = number == STAGES - 1
        yield Stage(number, RETEST_SCALE if number else 1, beta, beta if is_last else gamma + beta)
        beta /= gamma


CERTAIN = Stage(number=0, scale=1, fail_at=0.0, pass_above=0.0)
