"""Nested sampling: the evidence Z = ∫ L dπ of a model, and its posterior with it.

Use `sample` for up to about 15 parameters, also with several peaks, and `log_bayes_factor` to
compare two runs. Use `weigh` for a run made elsewhere. For a posterior alone, or for more
parameters, `reference.adaptive_mcmc` is faster. Skilling, Bayesian Analysis 1, 833 (2006).
"""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from reference import ellipsoids, inputs
from reference.inputs import Array
from reference.mcmc import log_values

Vectorised = Callable[[Array], Array]

# The ellipsoids are fitted anew each time that ln X has fallen by this much.
REFIT_AFTER = 0.6
MAX_TRIES = 20_000


class OutOfCallsError(RuntimeError):
    """The run used up its likelihood calls before the evidence had converged."""


@dataclass(frozen=True)
class Evidence:
    log_z: float
    error: float
    """The standard deviation of ln Z from the unknown volumes, about √(H / n_live)."""
    information: float
    """H, in nats: the posterior fills about exp(−H) of the prior."""
    weights: Array
    """Each point's share of the posterior: the dead ones in order, then the live ones."""


@dataclass(frozen=True)
class Run(Evidence):
    points: Array
    log_l: Array
    n_calls: int

    def resample(self, n: int, *, rng: np.random.Generator) -> Array:
        """`n` points of equal weight, of shape (n, ndim). Some of them repeat."""
        return self.points[rng.choice(len(self.points), inputs.count("n", n), p=self.weights)]


def sample(
    log_likelihood: Vectorised,
    prior_transform: Vectorised,
    ndim: int,
    *,
    rng: np.random.Generator,
    n_live: int = 500,
    tolerance: float = 0.1,
    max_calls: int = 20_000_000,
) -> Run:
    """Run until L_max X < `tolerance` Z, and then add the live points.

    `prior_transform` maps n points of the unit cube, of shape (n, ndim), to the parameters.
    `log_likelihood` maps those to n numbers, which may be −inf. A peak that no live point finds
    is missed without a sign, so repeat an important run with more of them.
    """
    ndim, max_calls = inputs.count("ndim", ndim, at_least=1), inputs.count("max_calls", max_calls)
    inputs.count("n_live", n_live, at_least=ellipsoids.fewest_points(ndim))
    log_tolerance = math.log(inputs.positive("tolerance", tolerance, ndim=0))

    def evaluate(units: Array) -> Array:
        points = _transformed(prior_transform, units)
        return log_values("log_likelihood", log_likelihood(points), len(units))

    units = rng.random((n_live, ndim))
    live = _LivePoints(units, evaluate(units))
    n_calls, tries, n_tried, next_fit = n_live, n_live, 0, math.inf
    while not live.has_converged(log_tolerance):
        # Draws that miss the cube cost no call, but they must not go on for ever either.
        if n_calls >= max_calls or n_tried >= 100 * max_calls:
            raise OutOfCallsError(
                f"no convergence after {n_calls:,} likelihood calls, at ln X = {live.log_x:.1f}: "
                "raise max_calls, or choose parameters in which the posterior is less curved"
            )
        if live.log_x < next_fit:
            bound, next_fit = ellipsoids.cover(live.units, live.log_x), live.log_x - REFIT_AFTER
        # Contours only shrink, so draws from one bound serve for many steps in a row.
        units = ellipsoids.draw(bound, tries, rng=rng)[: max_calls - n_calls]
        n_taken = live.offer(units, evaluate(units)) if len(units) else 0
        n_calls, n_tried = n_calls + len(units), n_tried + tries
        wanted = n_live * REFIT_AFTER / 3  # so that the next fit is not long overdue
        tries = min(math.ceil(tries * min(wanted / (n_taken + 1), 4)), MAX_TRIES)

    units, log_l, counts = live.history()
    evidence = _integrate(log_l, counts)
    points = _transformed(prior_transform, units)
    return Run(**vars(evidence), points=points, log_l=log_l, n_calls=n_calls)


def weigh(dead_log_l: ArrayLike, live_log_l: ArrayLike) -> Evidence:
    """The evidence of a run that replaced one point a step, from ln L of all its points."""
    dead = log_values("dead_log_l", dead_log_l, np.size(dead_log_l))
    live = log_values("live_log_l", live_log_l, np.size(live_log_l))
    inputs.count("the number of live points", len(live), at_least=1)
    in_order = np.r_[dead, live.min()]
    if (in_order[1:] < in_order[:-1]).any():
        raise ValueError("ln L must rise along the dead points, and on to the live ones")
    return _integrate(np.r_[dead, live], np.full(len(dead), float(len(live))))


def log_bayes_factor(first: Evidence, second: Evidence) -> tuple[float, float]:
    """ln(Z₁ / Z₂) of two independent runs, and its error."""
    return first.log_z - second.log_z, math.hypot(first.error, second.error)


class _LivePoints:
    """The live points in their slots, and the record of the dead.

    Points of equal ln L die together, each with one live point fewer, before any is replaced.
    That measures a plateau's volume: Fowlie, Handley & Su, MNRAS 503, 1199 (2021).
    """

    def __init__(self, units: Array, log_l: Array) -> None:
        self.units, self.log_x = units, 0.0
        self._heap = sorted(zip(log_l.tolist(), range(len(units)), strict=True))
        self._floor, self._highest, self._log_z = -math.inf, float(log_l.max()), -math.inf
        self._vacant: list[int] = []
        self._rows: list[list[float]] = units.tolist()
        self._dead: list[tuple[list[float], float, int]] = []

    def offer(self, units: Array, log_l: Array) -> int:
        """Take in turn each candidate that beats the latest dead point. Return their number."""
        heap, vacant, n_dead, n_taken = self._heap, self._vacant, len(self._dead), 0
        hopeful = log_l > self._floor
        for row, value in zip(units[hopeful].tolist(), log_l[hopeful].tolist(), strict=True):
            if not vacant:
                if self._is_flat():
                    break
                self._floor = heap[0][0]
                while heap[0][0] == self._floor:
                    self._dead.append((self._rows[heap[0][1]], self._floor, len(heap)))
                    vacant.append(heapq.heappop(heap)[1])
            if value > self._floor:
                slot, n_taken = vacant.pop(), n_taken + 1
                heapq.heappush(heap, (value, slot))
                self._rows[slot], self._highest = row, max(value, self._highest)
        self.units = np.array(self._rows)
        if len(self._dead) > n_dead:
            _, values, counts = zip(*self._dead[n_dead:], strict=True)
            log_shells, log_left = _shells(np.array(counts))
            gain = np.logaddexp.reduce(np.array(values) + log_shells) + self.log_x
            self._log_z, self.log_x = np.logaddexp(self._log_z, gain), self.log_x + log_left
        return n_taken

    def has_converged(self, log_tolerance: float) -> bool:
        if self._is_flat():
            return True
        # While a plateau is being replaced, too few points are alive to tell the highest L.
        is_full = len(self._vacant) <= 1
        return is_full and self._highest + self.log_x < log_tolerance + self._log_z

    def history(self) -> tuple[Array, Array, Array]:
        """The position and ln L of all points by rising ln L, and the live count at each death."""
        alive = [(self._rows[slot], value, 0) for value, slot in sorted(self._heap)]
        rows, values, counts = zip(*self._dead, *alive, strict=True)
        return np.array(rows), np.array(values), np.array(counts[: len(self._dead)], dtype=float)

    def _is_flat(self) -> bool:
        return not self._vacant and self._heap[0][0] == self._highest


def _shells(counts: Array) -> tuple[Array, float]:
    """ln(Xᵢ₋₁ − Xᵢ) for deaths among `counts` live points, from X = 1, and the last ln X."""
    log_x = np.r_[0, -np.cumsum(1 / counts)]
    return log_x[:-1] + np.log(-np.expm1(-1 / counts)), float(log_x[-1])


def _integrate(log_l: Array, counts: Array) -> Evidence:
    """The first len(counts) points are dead. The others share the volume that is left."""
    if log_l.max() == -math.inf:
        raise ValueError("ln L is −inf at every point: narrow the prior, or use more live points")
    n_dead, n_live = len(counts), len(log_l) - len(counts)
    log_shells, log_left = _shells(counts)
    log_volumes = np.r_[log_shells, np.full(n_live, log_left - math.log(n_live))]
    log_z = float(np.logaddexp.reduce(log_l + log_volumes))
    weights = np.exp(log_l + log_volumes - log_z)
    weights /= weights.sum()
    information = weights[weights > 0] @ (log_l[weights > 0] - log_z)
    # A step's ln X is uncertain by 1/count. That scales all the mass that lies above its level.
    level = weights[:n_dead] / np.expm1(1 / counts)
    above = 1 - np.cumsum(weights[:n_dead]) - level
    variance = np.sum((above / counts) ** 2) + n_live * weights[n_dead:].var()
    return Evidence(log_z, math.sqrt(variance), max(float(information), 0.0), weights)


def _transformed(prior_transform: Vectorised, units: Array) -> Array:
    points = inputs.finite("prior_transform's result", prior_transform(units.copy()))
    if points.shape != units.shape:
        raise ValueError(f"prior_transform gave shape {points.shape} for shape {units.shape}")
    return points
