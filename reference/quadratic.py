"""The density f(x) ∝ 1 + αx + βx² on [lo, hi], such as that of cos θ in a scattering."""

import numpy as np
from numpy.typing import ArrayLike

from reference import inputs, likelihood, sampling
from reference.inputs import Array


def pdf(x: ArrayLike, alpha: float, beta: float, lo: float, hi: float) -> Array:
    _require_density(alpha, beta, lo, hi)
    points = inputs.finite("x", x)
    inside = (points >= lo) & (points <= hi)
    return np.where(inside, shape(points, alpha, beta) / area(alpha, beta, lo, hi), 0.0)


def cdf(x: ArrayLike, alpha: float, beta: float, lo: float, hi: float) -> Array:
    _require_density(alpha, beta, lo, hi)
    points = np.clip(inputs.finite("x", x), lo, hi)
    return np.asarray(area(alpha, beta, lo, points) / area(alpha, beta, lo, hi))


def sample(
    n: int, alpha: float, beta: float, lo: float, hi: float, *, rng: np.random.Generator
) -> Array:
    _require_density(alpha, beta, lo, hi)
    _, ceiling = extremes(alpha, beta, lo, hi)
    return sampling.accept_reject(
        lambda x: shape(x, alpha, beta), n, lo, hi, ceiling=ceiling, rng=rng
    )


def log_likelihood(data: ArrayLike, alpha: float, beta: float, lo: float, hi: float) -> float:
    """ln L, or −inf if the density is not positive at every event."""
    return _log_likelihood(_events(data, lo, hi), alpha, beta, lo, hi)


def fit(data: ArrayLike, lo: float, hi: float) -> likelihood.Fit:
    """The maximum-likelihood (α, β), starting from a flat density."""
    events = _events(data, lo, hi)
    return likelihood.maximise(lambda a, b: _log_likelihood(events, a, b, lo, hi), [0.0, 0.0])


def shape(x: Array, alpha: float, beta: float) -> Array:
    return 1 + x * (alpha + beta * x)


def area(alpha: float, beta: float, lo: float, hi: float | Array) -> float | Array:
    """The integral of `shape` from lo to hi."""
    return (hi - lo) + alpha * (hi**2 - lo**2) / 2 + beta * (hi**3 - lo**3) / 3


def extremes(alpha: float, beta: float, lo: float, hi: float) -> tuple[float, float]:
    """The least and greatest value of `shape` on the range: at an end, or at the vertex."""
    vertex = np.clip(-alpha / (2 * beta), lo, hi) if beta else lo
    values = shape(np.array([lo, hi, vertex]), alpha, beta)
    return float(values.min()), float(values.max())


def _log_likelihood(events: Array, alpha: float, beta: float, lo: float, hi: float) -> float:
    heights, total = shape(events, alpha, beta), area(alpha, beta, lo, hi)
    if not (total > 0 and heights.min() > 0):
        return -np.inf
    return float(np.log(heights).sum() - len(events) * np.log(total))


def _events(data: ArrayLike, lo: float, hi: float) -> Array:
    inputs.interval(lo, hi)
    events = inputs.finite("data", data, ndim=1, at_least=1)
    if events.min() < lo or events.max() > hi:
        raise ValueError(f"data run from {events.min():g} to {events.max():g}, past [{lo}, {hi}]")
    return events


def _require_density(alpha: float, beta: float, lo: float, hi: float) -> None:
    inputs.finite("(alpha, beta, lo, hi)", [alpha, beta, lo, hi])
    inputs.interval(lo, hi)
    if extremes(alpha, beta, lo, hi)[0] < 0:
        raise ValueError(f"1 + {alpha}x + {beta}x² is negative somewhere on [{lo}, {hi}]")
