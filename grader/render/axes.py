"""An axis of a plot: its range, its ticks, and where a value lies on it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    is_log: bool
    """If so, `low` and `high` are powers of ten."""

    @classmethod
    def around(
        cls,
        expected: Iterable[float],
        observed: Iterable[float],
        fixed: Sequence[float] | None,
        is_log: bool,
    ) -> "Axis":
        """Show the observed values too, unless they would flatten the expected ones."""

        def usable(values: Iterable[float]) -> list[float]:
            scaled = (_scaled(value, is_log) for value in values)
            return [value for value in scaled if abs(value) < (100 if is_log else 1e100)]

        if fixed:
            return cls(_scaled(fixed[0], is_log), _scaled(fixed[1], is_log), is_log)
        shown, others = usable(expected), usable(observed)
        shown = shown or others or [0.0]
        low, high = min(shown), max(shown)
        reach = 2 * (high - low) or abs(high) or 1
        shown += (value for value in others if low - reach <= value <= high + reach)
        low, high = min(shown), max(shown)
        margin = 0.04 * (high - low) if high - low > 1e-9 * abs(high) else 0.5 * abs(high) or 1
        return cls(low - margin, high + margin, is_log)

    def widened(self, span: float) -> "Axis":
        centre = (self.low + self.high) / 2
        return Axis(centre - span / 2, centre + span / 2, self.is_log)

    def share(self, value: float) -> float:
        """0 at the low end, and 1 at the high one. NaN stays NaN."""
        return (_scaled(value, self.is_log) - self.low) / (self.high - self.low)

    def ticks(self) -> list[tuple[float, str]]:
        if not self.is_log:
            return [(value, _written(value)) for value in _round_numbers(self.low, self.high, 0)]
        if self.high - self.low > 2.5:
            powers = map(round, _round_numbers(self.low, self.high, 1))
            return [(10.0**power, "10" + str(power).translate(_SUPERSCRIPTS)) for power in powers]
        decades = range(math.floor(self.low), math.ceil(self.high))
        values = (factor * 10.0**power for power in decades for factor in (1, 2, 5))
        return [(value, _written(value)) for value in values if 0 <= self.share(value) <= 1]


def _scaled(value: float, is_log: bool) -> float:
    if not is_log or math.isnan(value):
        return value
    return math.log10(value) if value > 0 else -math.inf


def _round_numbers(low: float, high: float, least_step: float) -> list[float]:
    if not high - low > 1e-300:
        return []
    power = 10.0 ** math.floor(math.log10((high - low) / 6))
    steps = (power * factor for factor in (1, 2, 5, 10, 20))
    step = max(next(step for step in steps if (high - low) / step <= 6.5), least_step)
    return [step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _written(value: float) -> str:
    return f"{value:.6g}".replace("e-0", "e-").replace("e+0", "e").replace("-", "−")
