"""The reference's analysis of one student's data, and how an answer is judged against it.

`mistakes` gives, by name, the answer that each known mistake leads to. A lambda puts off the work.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Protocol

import numpy as np
import scipy
from numpy.typing import ArrayLike

from grader.checks import Array, Comparison, holds, near_optimum, pvalues, within_noise
from grader.checks.comparison import Mistakes, evaluated, how_rare
from grader.checks.draws import RECOGNITION_P
from grader.exam.columns import read_labels, read_samples
from grader.exam.typed import typed_numbers
from grader.results import Failure

# Sound estimates of an error, such as HESSE's and MINOS's, differ by less than this share.
ERROR_TOLERANCE = 0.1
# In σ. One degree of freedom more or less in a χ² test of a dozen bins is twice this.
SIGNIFICANCE_TOLERANCE = 0.1
MIN_SAMPLES = 1000
_PERCENTILES = np.array([2.5, 16, 50, 84, 97.5])


class Reply(Protocol):
    """One question's answer on a sheet."""

    @property
    def text(self) -> str: ...

    def file(self) -> tuple[str, bytes]:
        """The name and the contents of the file that it names."""


@dataclass(frozen=True)
class Key:
    mistakes: Mistakes = field(default_factory=dict, kw_only=True)

    asks_for: ClassVar[str]
    parts: ClassVar[Sequence[str]]
    """The labels of its checks, which share the points evenly."""
    is_file: ClassVar[bool] = False

    def compare(self, reply: Reply, part: int, level: float) -> Comparison:
        """`level` is how often a right answer may fail. An unreadable one raises InputError."""
        raise NotImplementedError

    def example(self, mistake: str | None, rng: np.random.Generator) -> ArrayLike:
        """The right answer, or the one that a mistake gives."""
        return np.atleast_1d(evaluated(self.mistakes[mistake]) if mistake else self._right())

    def _right(self) -> Any:
        raise NotImplementedError


@dataclass(frozen=True)
class Value(Key):
    """A number, which must be within 0.3 `sigma` of the `best` one."""

    best: float
    sigma: float

    asks_for = "one number"
    parts = ("The value agrees with the analysis of your data.",)

    def compare(self, reply: Reply, part: int, level: float) -> Comparison:
        (value,) = typed_numbers(reply.text, 1, size=abs(self.best) + self.sigma)
        return near_optimum(value, self.best, self.sigma, "the value", mistakes=self.mistakes)

    def _right(self) -> Any:
        return self.best


@dataclass(frozen=True)
class Measurement(Key):
    """A value ± error. A mistake is given as its (value, error)."""

    value: float
    error: float

    asks_for = "a value ± its error, with two significant digits in the error"
    parts = (Value.parts[0], "The error agrees with the analysis of your data.")

    def compare(self, reply: Reply, part: int, level: float) -> Comparison:
        answer = typed_numbers(reply.text, 2, size=abs(self.value) + self.error)
        forms = {name: evaluated(form)[part] for name, form in self.mistakes.items()}
        if part == 0:
            return near_optimum(answer[0], self.value, self.error, "the value", mistakes=forms)

        def band(error: float) -> tuple[float, float]:
            return error * (1 - ERROR_TOLERANCE), error * (1 + ERROR_TOLERANCE)

        reason = f"sound estimates of an error agree to {ERROR_TOLERANCE:.0%}"
        return _in_band(answer[1], self.error, band, "The error", reason, forms)

    def _right(self) -> Any:
        return self.value, self.error


@dataclass(frozen=True)
class Interval(Key):
    """Both ends must be within 0.3 `sigma`. A mistake is given as its (low, high)."""

    low: float
    high: float
    sigma: float

    asks_for = "an interval, as low to high"
    parts = ("Both ends agree with the analysis of your data.",)

    def compare(self, reply: Reply, part: int, level: float) -> Comparison:
        ends = sorted(typed_numbers(reply.text, 2, size=max(abs(self.low), abs(self.high))))
        names = ("the low end", "the high end")
        return near_optimum(
            ends, self._right(), self.sigma, "the interval", names=names, mistakes=self.mistakes
        )

    def _right(self) -> Any:
        return self.low, self.high


@dataclass(frozen=True)
class PValue(Key):
    """Judged as a significance. `toys` is the least that you and the students simulate, if any."""

    p: float
    toys: int | None = None

    asks_for = "a p-value, with two significant digits"
    parts = ("The p-value agrees with the analysis of your data.",)

    def compare(self, reply: Reply, part: int, level: float) -> Comparison:
        def band(p: float) -> tuple[float, float]:
            z = scipy.special.ndtri(p) + SIGNIFICANCE_TOLERANCE * np.array([-1, 1])
            # Near 1, the second digit of a p-value is coarser than the tolerance.
            ends = scipy.special.ndtr(z) + (p > 0.5) * np.array([-0.005, 0.005])
            if self.toys:  # arcsin √p has the noise 1 / √(4 toys), and both results have it
                noise = pvalues.normal_limit(level) / math.sqrt(2 * self.toys) * np.array([-1, 1])
                angles = np.arcsin(np.sqrt(ends.clip(0, 1))) + noise
                ends = np.sin(angles.clip(0, np.pi / 2)) ** 2
            return float(ends[0]), min(float(ends[1]), 1.0)

        reason = f"the significance must agree to {SIGNIFICANCE_TOLERANCE}σ"
        reason += f", beyond the noise of {self.toys:,} toys" if self.toys else ""
        (p,) = typed_numbers(reply.text, 1, size=1, is_probability=True)
        return _in_band(p, self.p, band, "The p-value", reason, self.mistakes)

    def _right(self) -> Any:
        return self.p


@dataclass(frozen=True)
class Samples(Key):
    """Draws from the `density`, given on a fine `grid`. A mistake is given as its density there."""

    grid: Array
    density: Array

    asks_for = f"a file with one column of samples, worth at least {MIN_SAMPLES:,} independent ones"
    parts = ("The samples have the percentiles of the distribution for your data.",)
    is_file = True

    def compare(self, reply: Reply, part: int, level: float) -> Comparison:
        samples = read_samples(*reply.file())
        if len(samples) < MIN_SAMPLES:
            problem, expected = "There are too few samples.", f"{MIN_SAMPLES:,} or more"
            return holds(False, problem, observed=f"{len(samples):,}", expected=expected)
        # Percentiles, since a test of the distribution needs samples that are not correlated.
        shares = _PERCENTILES / 100

        def against(density: Array) -> Comparison:
            right = self._quantiles(density, shares)
            height = np.interp(right, self.grid, density) / np.trapezoid(density, self.grid)
            return within_noise(
                np.quantile(samples, shares),
                right,
                np.sqrt(shares * (1 - shares) / MIN_SAMPLES) / height,
                "the samples' distribution",
                why=f"{MIN_SAMPLES:,} independent samples have this much noise",
                names=[f"the {percent:g}% point" for percent in _PERCENTILES],
            )

        def agrees_with(other: Any) -> bool:
            return against(evaluated(other)).p > RECOGNITION_P

        return replace(against(self.density), mistakes=self.mistakes, agrees_with=agrees_with)

    def example(self, mistake: str | None, rng: np.random.Generator) -> ArrayLike:
        density = evaluated(self.mistakes[mistake]) if mistake else self.density
        return self._quantiles(density, rng.random(4 * MIN_SAMPLES))

    def _quantiles(self, density: Array, shares: Array) -> Array:
        areas = np.r_[0, np.cumsum(np.diff(self.grid) * (density[1:] + density[:-1]))]
        return np.asarray(np.interp(shares, areas / areas[-1], self.grid))


@dataclass(frozen=True)
class Labels(Key):
    """Labels for the events with these `ids`, of which `truth` says which are signal.

    They must be right as often as the `reference` labels are, less the `allowance` that a sound but
    simpler classifier may lose. A mistake is given as its labels.
    """

    ids: Array
    truth: ArrayLike
    reference: ArrayLike
    allowance: float = 0.03

    asks_for = "a file with the columns id and label, where 1 is signal and 0 background"
    parts = ("The labels are right about as often as those of a sound classifier.",)
    is_file = True

    def compare(self, reply: Reply, part: int, level: float) -> Comparison:
        labels = read_labels(*reply.file(), self.ids) > 0
        mine, peer = (each == np.greater(self.truth, 0) for each in (labels, self._right() > 0))
        # Both label the same events, so only those on which they differ add noise.
        noise = math.sqrt((np.mean(mine != peer) + 1 / len(mine)) / len(mine))

        def describe(at: float) -> Failure:
            least = peer.mean() - self.allowance - noise * pvalues.normal_limit(at)
            is_inverted = 1 - mine.mean() >= least
            return Failure(
                problem="Too few events have the right label.",
                observed=f"{mine.mean():.1%}",
                expected=f"about {peer.mean():.1%}",
                allowed=f"{least:.1%} or more",
                reason=f"a sound classifier may lose {self.allowance:.0%}, and {how_rare(at)}",
                mistake="sign" if is_inverted else None,
                advice="Your labels are the wrong way round." if is_inverted else "",
            )

        def agrees_with(other: Any) -> bool:
            return bool(np.mean(labels == np.greater(evaluated(other), 0)) > 0.95)

        p = pvalues.normal_p(max(peer.mean() - self.allowance - mine.mean(), 0) / noise)
        return Comparison(p, describe, "modelled", self.mistakes, agrees_with)

    def example(self, mistake: str | None, rng: np.random.Generator) -> ArrayLike:
        return np.column_stack([self.ids, np.greater(super().example(mistake, rng), 0)])

    def _right(self) -> Any:
        return np.asarray(self.reference)


def _in_band(
    answer: float, right: float, band: Any, what: str, reason: str, mistakes: Mistakes
) -> Comparison:
    def agrees_with(other: Any) -> bool:
        low, high = band(evaluated(other))
        return bool(low <= answer <= high)

    failure = Failure(
        problem=f"{what} is not what it should be.",
        observed=f"{answer:.4g}",
        expected=f"{right:.3g}",
        allowed="{:.3g} to {:.3g}".format(*band(right)),
        reason=reason,
    )
    return Comparison(
        float(agrees_with(right)), lambda _: failure, "certain", mistakes, agrees_with
    )
