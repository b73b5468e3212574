"""Confidence intervals for a signal μ ≥ 0 (Feldman and Cousins, Phys. Rev. D 57, 3873).

A count is Poisson with mean μ + background, and the background is known exactly. A belt gives each
μ the results that it accepts. The interval of a result holds every μ that accepts it.

| you want                                 | use                                  |
|------------------------------------------|--------------------------------------|
| the interval for a count                 | `poisson_interval`                   |
| the same as in the paper's tables        | `poisson_interval(adjusted=True)`    |
| the accepted μ, with their gaps          | `poisson_accepted`                   |
| the interval for a Gaussian measurement  | `gaussian_interval`                  |
| a belt                                   | `poisson_belt`, `gaussian_belt`      |
| the classical belt with equal tails      | `central_belt`                       |
| how often intervals hold the true μ      | `belt_coverage`, `interval_coverage` |
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from reference import inputs
from reference.inputs import Array

# Beyond these, the tables of counts grow large and their sums lose the digits that matter.
MAX_COUNT = 10**6
MAX_CL = 1 - 1e-8
TINY = 1e-300


class Belt(NamedTuple):
    """The lowest and the highest result that each μ accepts."""

    low: Array
    high: Array


def likelihood_ratio(n: ArrayLike, mu: ArrayLike, background: float) -> Array:
    """R = P(n | μ) / P(n | the best μ ≥ 0), by which counts are ranked."""
    counts, mean = inputs.non_negative("n", n, may_be_empty=True), _mean(mu, background)
    return np.asarray(np.exp(scipy.special.xlogy(counts, mean) - mean - _best(counts, background)))


def poisson_belt(mu: ArrayLike, background: float, cl: float = 0.9) -> Belt:
    """For each μ, the counts of highest R that hold a probability of at least `cl`.

    ln R is concave in n, so the next count in rank always adjoins those already taken. All regions
    therefore grow outwards together, a count at a time, and nothing is sorted.
    """
    _check_level(cl)
    means = _mean(mu, background)
    mean = means.ravel()
    log_mean = np.log(np.maximum(mean, TINY))
    counts = np.arange(_beyond(mean.max(initial=0)))
    log_factorial = scipy.special.gammaln(counts + 1)
    best = np.append(_best(counts, background), np.inf)  # so that a count of −1 ranks last
    below = mean.astype(np.intp)
    above, total = below + 1, np.zeros(mean.size)
    while (is_open := total < cl).any():
        upwards = (above - below) * log_mean > best[above] - best[below]
        n = np.where(upwards, above, below)
        total += np.exp(n * log_mean - mean - log_factorial[n])
        above += is_open & upwards
        below -= is_open & ~upwards
    below[mean == background] = -1  # at μ = 0, all counts up to the background tie at R = 1
    return Belt(*np.array([below + 1, above - 1], dtype=float).reshape(2, *means.shape))


def central_belt(mu: ArrayLike, background: float, cl: float = 0.9) -> Belt:
    """For each μ, the counts that leave out at most (1 − cl) / 2 on either side."""
    _check_level(cl)
    mean = _mean(mu, background)

    def quantile(share: float) -> Array:
        edge = _bisect(lambda n: _between(0, np.floor(n), mean) > share, _beyond(mean), -1)
        return np.asarray(np.abs(np.rint(edge)))

    return Belt(quantile((1 - cl) / 2), quantile((1 + cl) / 2))


def poisson_accepted(n: int, background: float, cl: float = 0.9) -> Array:
    """The ranges of μ that accept the count `n`, as rows (low, high), found with no grid.

    As μ grows, the other counts swap ranks with n one after another. Between two swaps, a fixed run
    of counts outranks n, and n is accepted where that run's probability is below `cl`.
    """
    _check_level(cl)
    _mean(0, background)
    if inputs.count("n", n) > MAX_COUNT:
        raise ValueError(f"n must be at most {MAX_COUNT:,}: use gaussian_interval")
    k = np.arange(_beyond(max(n, background)))
    swaps = np.append(background, _swap(n, k[k != n], background))
    first, last = np.where(k < n, k, n + 1)[:-1], np.where(k < n, n - 1, k)[:-1]
    # A run's probability has one peak. Cut there, so that each stretch crosses cl at most once.
    log_ratio = scipy.special.gammaln(last + 1) - scipy.special.gammaln(first)
    peak = np.clip(np.exp(log_ratio / np.maximum(last - first + 1, 1)), swaps[:-1], swaps[1:])
    ends = np.c_[swaps[:-1], peak, peak, swaps[1:]].reshape(-1, 2)
    runs = np.c_[first, last].repeat(2, axis=0)
    accepted = _between(runs[:, :1], runs[:, 1:], ends) < cl
    keep = accepted.any(axis=1) & (ends[:, 0] < ends[:, 1])
    ends, runs, accepted = ends[keep], runs[keep], accepted[keep]
    row, side = np.nonzero(~accepted)
    ends[row, side] = _bisect(
        lambda mean: _between(runs[row, 0], runs[row, 1], mean) < cl,
        ends[row, 1 - side],
        ends[row, side],
    )
    if n <= background:
        ends = np.vstack([[background, background], ends])
    is_gap = ends[1:, 0] > ends[:-1, 1]
    return np.asarray(
        np.c_[ends[np.r_[True, is_gap], 0], ends[np.r_[is_gap, True], 1]] - background
    )


def poisson_interval(
    n: int, background: float, cl: float = 0.9, *, adjusted: bool = False
) -> tuple[float, float]:
    """The smallest and the largest μ that accept the count `n`.

    The upper limit is a sawtooth in the background. `adjusted` raises it to the highest limit that
    any larger background would give, as the paper does.
    """
    ranges = poisson_accepted(n, background, cl)
    low, high = float(ranges[0, 0]), float(ranges[-1, 1])
    return low, max(high, _highest_tooth(n, background, cl)) if adjusted else high


def gaussian_belt(mu: ArrayLike, cl: float = 0.9, *, sigma: float = 1.0) -> Belt:
    """For each μ, the measurements x ~ N(μ, σ) of highest R that hold the probability `cl`."""
    _check_level(cl)
    mean = inputs.non_negative("mu", mu, may_be_empty=True) / inputs.positive("sigma", sigma)
    reach = _bisect(lambda reach: _held(mean, reach) >= cl, np.full_like(mean, 10), 0)
    return Belt(sigma * _lowest(mean, reach), sigma * (mean + reach))


def gaussian_interval(x: ArrayLike, cl: float = 0.9, *, sigma: float = 1.0) -> tuple[Array, Array]:
    """The smallest and the largest μ ≥ 0 that accept each measurement x ~ N(μ, σ)."""
    _check_level(cl)
    z = inputs.finite("x", x) / inputs.positive("sigma", sigma)
    best = np.maximum(z, 0)

    def accepts(mean: Array) -> Any:
        return _held(mean, np.sqrt((mean - best) * (mean + best - 2 * z))) < cl

    low = np.where(scipy.special.ndtr(z) > cl, _bisect(accepts, best, np.maximum(z - 10, 0)), 0)
    return sigma * low, sigma * _bisect(accepts, best, best + 10)


def belt_coverage(mu: ArrayLike, background: float, belt: Belt) -> Array:
    """For each true μ, the probability of a count in its own row of a Poisson belt."""
    low, high = inputs.finite("belt", belt, at_least=2)
    mean = _mean(mu, background)
    if low.shape != mean.shape:
        raise ValueError(f"the belt has shape {low.shape}, but mu has shape {mean.shape}")
    return _between(low, high, mean)


def interval_coverage(mu: ArrayLike, background: float, low: ArrayLike, high: ArrayLike) -> Array:
    """For each true μ, how often it lies in the interval [low[n], high[n]] quoted for the count n.

    Counts beyond the table are taken to miss, so make it long enough.
    """
    signal, mean = inputs.finite("mu", mu), _mean(mu, background)
    lows, highs = (
        inputs.finite(*each, ndim=1, at_least=1) for each in (("low", low), ("high", high))
    )
    inputs.same_length(low=lows, high=highs)
    total = np.zeros_like(mean)
    for n, (start, end) in enumerate(zip(lows, highs, strict=True)):
        log_p = scipy.special.xlogy(n, mean) - mean - scipy.special.gammaln(n + 1)
        total += np.exp(log_p) * ((start <= signal) & (signal <= end))
    return total


def _highest_tooth(n: int, background: float, cl: float) -> float:
    """As the background grows, a tooth rises wherever the swap with a count k turns accepted."""

    def is_accepted(b: Any) -> Any:
        return _between(n + 1, k - 1, _swap(n, k, b)) < cl

    k = np.arange(int(max(n, background)) + 1, _beyond(max(n, background)))
    k = k[~is_accepted(background)]
    births = _bisect(is_accepted, k, background)
    return float(np.max(_swap(n, k, births) - births, initial=0))


def _best(n: Any, background: Any) -> Array:
    """ln (n! P(n)) at the best μ ≥ 0."""
    mean = np.maximum(n, background)
    return np.asarray(scipy.special.xlogy(n, mean) - mean)


def _swap(n: int, k: Any, background: Any) -> Array:
    """The mean at which the counts n and k have the same R."""
    mean = np.exp((_best(k, background) - _best(n, background)) / (k - n))
    is_tied = np.maximum(n, k) <= background  # at μ = 0, exactly
    return np.asarray(np.where(is_tied, background, np.maximum(mean, background)))


def _between(first: Any, last: Any, mean: Array) -> Array:
    """P(first ≤ n ≤ last), which is zero for an empty run."""
    up_to, before = (
        np.where(n < 0, 0, scipy.special.pdtr(np.maximum(n, 0), mean)) for n in (last, first - 1)
    )
    return np.asarray(np.maximum(up_to - before, 0))


def _lowest(mean: Array, reach: Array) -> Array:
    """The x below the mean that has the same R as mean + reach, for σ = 1."""
    with np.errstate(all="ignore"):
        negative = np.where(mean > 0, (mean**2 - reach**2) / (2 * mean), -np.inf)
    return np.where(mean > reach, mean - reach, negative)


def _held(mean: Array, reach: Array) -> Array:
    return np.asarray(scipy.special.ndtr(reach) - scipy.special.ndtr(_lowest(mean, reach) - mean))


def _bisect(holds: Callable[[Array], Any], inside: Any, outside: Any) -> Array:
    """For each pair, the last point at which `holds` is true on the way from inside to outside."""
    for _ in range(45):
        middle = (inside + outside) / 2
        is_inside = holds(middle)
        inside, outside = np.where(is_inside, middle, inside), np.where(is_inside, outside, middle)
    return np.asarray(inside)


def _beyond(mean: Any) -> Any:
    """A count so far above this one that no belt up to MAX_CL holds both."""
    return np.asarray(mean + 15 * np.sqrt(mean) + 80, dtype=np.intp)


def _mean(mu: ArrayLike, background: float) -> Array:
    mean = inputs.non_negative("mu", mu, may_be_empty=True) + inputs.non_negative(
        "background", background, ndim=0
    )
    if (mean > MAX_COUNT).any():
        raise ValueError(f"mu + background must be at most {MAX_COUNT:,}: use the Gaussian form")
    return np.asarray(mean)


def _check_level(cl: float) -> None:
    if not 0 < cl <= MAX_CL:
        raise ValueError(f"cl must be a probability such as 0.9, and at most {MAX_CL}, not {cl}")
