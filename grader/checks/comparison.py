"""What every comparison gives back, and how a check lists the mistakes that it can recognise."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from grader.errors import NotStoredError
from grader.results import Failure, Plot

BUDGET = 1e-6
"""How often a right answer may fail an exercise, or an assertion."""

Mistakes = Mapping[str, Any]
"""By name, what would be expected if the student had made that mistake.

Each entry is of the same kind as the comparison's own expectation, or `any_of(...)` several such,
or `when(...)`. Wrap a costly value in a lambda: it is then computed only after a failure.
"""


@dataclass(frozen=True)
class AnyOf:
    alternatives: Iterable[Any]


@dataclass(frozen=True)
class When:
    condition: Any


def any_of(alternatives: Iterable[Any]) -> AnyOf:
    """A mistake that comes in several forms. A generator is run only after a failure."""
    return AnyOf(alternatives)


def when(condition: Any) -> When:
    """A mistake that is recognised by a test of its own: a truth value, or a lambda for one."""
    return When(condition)


@dataclass(frozen=True, repr=False)
class Comparison:
    p: float
    """The p-value of the student's result. For a comparison that is certain, 0 or 1."""

    describe: Callable[[float], Failure]
    """The failure, with the band that this false-fail rate allows."""

    rate: Literal["certain", "exact", "modelled"] = "certain"
    mistakes: Mistakes = field(default_factory=dict)
    agrees_with: Callable[[Any], bool] = lambda alternative: False

    row: Callable[[float], tuple[int, int] | None] = lambda level: None
    """(i, n) when the worst disagreement is in row i of n, to find its call in a batch."""

    sketch: Callable[[], Plot | None] = lambda: None

    detects: Callable[[float], tuple[str, float]] | None = None
    """A measure of bias, and the size of it that gives a p-value below this 99 times in 100."""

    def __bool__(self) -> bool:
        return bool(Several([self]))

    def __repr__(self) -> str:
        return repr(Several([self]))

    def failure(self, level: float) -> Failure:
        """The failure, named if exactly one of the topic's mistakes explains it."""
        failure = self.describe(level)
        names = self.fitting_mistakes()
        return replace(failure, mistake=names[0], advice="") if len(names) == 1 else failure

    def fitting_mistakes(self) -> list[str]:
        try:
            return [name for name, form in self.mistakes.items() if self._explains(form)]
        except NotStoredError:  # the verdict stands, though a student edition cannot name it
            return []

    def _explains(self, form: Any) -> bool:
        if isinstance(form, When):
            return bool(evaluated(form.condition))
        if isinstance(form, AnyOf):
            return any(map(self.agrees_with, form.alternatives))
        return self.agrees_with(form)


Comparisons = Iterator[Comparison]


class Several(list[Comparison]):
    """Comparisons that belong together. It is true if all of them pass."""

    def failure(self, budget: float = BUDGET) -> Failure | None:
        level = budget / max(1, sum(each.rate != "certain" for each in self))
        failed = [each for each in self if not each.p > level]  # NaN fails too
        return min(failed, key=lambda each: each.p).failure(level) if failed else None

    def __bool__(self) -> bool:
        return self.failure() is None

    def __repr__(self) -> str:
        failure = self.failure()
        return f"<{failure.message if failure else 'passed'}>".replace("\n", " ")


def holds(
    condition: Any, problem: str, *, observed: str, expected: str, mistakes: Mistakes = {}
) -> Comparison:
    """Something that is true of every right answer, such as "all draws lie in the range"."""
    failure = Failure(problem=problem, observed=observed, expected=expected)
    return Comparison(float(bool(condition)), lambda _: failure, mistakes=mistakes)


def evaluated(alternative: Any) -> Any:
    return alternative() if callable(alternative) else alternative


def capitalised(text: str) -> str:
    """For the start of a sentence. Symbols such as "ln L" or "α" keep their case."""
    return text[0].upper() + text[1:] if text.startswith(("the ", "your ")) else text


def how_rare(level: float) -> str:
    return f"a right answer lands outside this band less than once in {1 / level:,.0f} runs"
