"""A cross-section σ from events that are signal, in proportion to σ, or background.

Each function returns ln L at `sigmas`, and `bayes.grid_posterior` turns that into p(σ | data).

| the signal a and the background b are     | use                       |
|-------------------------------------------|---------------------------|
| known in each bin                         | `binned_log_likelihood`   |
| histograms of simulated events            | `template_log_likelihood` |
| known functions of each event's marks     | `marked_log_likelihood`   |
| simulated events, to be smoothed by a KDE | `kde_log_likelihood`      |

Histograms may have any number of axes. A simulated signal event stands for `alpha` real events per
unit of σ, and a simulated background event for `beta` real events.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from reference import finite_templates, inputs, kde
from reference.finite_templates import whole_counts
from reference.inputs import Array, non_negative

# Pairs of a cross-section and a bin or event in one block, which bounds the memory.
BLOCK_PAIRS = 2**16


def binned_log_likelihood(
    sigmas: ArrayLike, counts: ArrayLike, a: ArrayLike, b: ArrayLike
) -> Array:
    """Σᵢ ln Poisson(Dᵢ | aᵢσ + bᵢ), factorials included."""
    observed, signal, background = _flattened(whole_counts(counts), a=a, b=b)
    grid, is_filled = non_negative("sigmas", sigmas), observed > 0
    with np.errstate(divide="ignore"):
        log_a, log_b = np.log(signal[is_filled]), np.log(background[is_filled])
    log_factorials = sum(map(math.lgamma, (observed[is_filled] + 1).tolist()))
    log_rates = _sum_of_log_rates(grid, log_a, log_b, observed[is_filled])
    return np.asarray(log_rates - grid * signal.sum() - background.sum() - log_factorials)


def template_log_likelihood(
    sigmas: ArrayLike,
    counts: ArrayLike,
    signal: ArrayLike,
    background: ArrayLike,
    alpha: float,
    beta: float,
    *,
    prior_count: float = 1.0,
) -> Array:
    """The binned ln L, averaged over aᵢ/α ~ Gamma(Aᵢ + 1) and bᵢ/β ~ Gamma(Bᵢ + 1).

    A and B are the simulated counts `signal` and `background`. Keep the bins well filled: each
    one's prior adds `prior_count` events, and enough of those explain any data without a signal.
    """
    observed, *templates = _flattened(whole_counts(counts), signal=signal, background=background)
    grid, (alpha, beta) = non_negative("sigmas", sigmas), _scales(alpha, beta)
    strengths = np.stack([alpha * grid, np.full(grid.shape, beta)], axis=-1)
    return finite_templates.log_likelihood(observed, templates, strengths, prior_count=prior_count)


def marked_log_likelihood(
    sigmas: ArrayLike, a_marks: ArrayLike, b_marks: ArrayLike, a_total: float, b_total: float
) -> Array:
    """ln of exp(−aσ − b) Πᵢ (a(xᵢ)σ + b(xᵢ)), from a(x) and b(x) at the events and their integrals.

    There may be no events at all.
    """
    a, b = inputs.finite("a_marks", a_marks, ndim=1), inputs.finite("b_marks", b_marks, ndim=1)
    inputs.same_length(a_marks=a, b_marks=b)
    non_negative("a(x), b(x) and their totals", np.r_[a, b, a_total, b_total])
    grid = non_negative("sigmas", sigmas)
    with np.errstate(divide="ignore"):
        log_rates = _sum_of_log_rates(grid, np.log(a), np.log(b), np.ones(len(a)))
    return np.asarray(log_rates - grid * a_total - b_total)


def kde_log_likelihood(
    sigmas: ArrayLike,
    events: ArrayLike,
    signal: ArrayLike,
    background: ArrayLike,
    alpha: float,
    beta: float,
    bandwidth: ArrayLike,
) -> Array:
    """The marked ln L, with Gaussian KDEs of the simulated events as the shapes of a(x) and b(x).

    Samples have shape (N,) or (N, d). The estimates are taken as exact, so the result knows nothing
    of their noise or their blur: measure both with pseudo-experiments.
    """
    grid, (alpha, beta) = non_negative("sigmas", sigmas), _scales(alpha, beta)
    log_a, log_b = (kde.log_density(events, sample, bandwidth) for sample in (signal, background))
    if log_a.ndim != 1 or np.ndim(signal) != np.ndim(background):
        raise ValueError("events, signal and background must all have shape (N,), or all (N, d)")
    a, b = alpha * np.shape(signal)[0], beta * np.shape(background)[0]
    with np.errstate(divide="ignore"):
        log_a, log_b = log_a + np.log(a), log_b + np.log(b)
    return np.asarray(_sum_of_log_rates(grid, log_a, log_b, np.ones(len(log_a))) - grid * a - b)


def _sum_of_log_rates(sigmas: Array, log_a: Array, log_b: Array, weights: Array) -> Array:
    """Σᵢ wᵢ ln(aᵢσ + bᵢ). It takes logs, since far from both templates a and b would underflow."""
    top = np.maximum(log_a, log_b)
    if np.isneginf(top).any():
        return np.full(sigmas.shape, -np.inf)
    a, b, flat = np.exp(log_a - top), np.exp(log_b - top), sigmas.ravel()
    sums, step = np.full(flat.size, weights @ log_b), max(1, BLOCK_PAIRS // max(1, len(a)))
    with_signal = np.flatnonzero(flat)
    for start in range(0, len(with_signal), step):
        rows = with_signal[start : start + step]
        sums[rows] = np.log(flat[rows, None] * a + b) @ weights + weights @ top
    return sums.reshape(sigmas.shape)


def _flattened(counts: Array, **histograms: ArrayLike) -> list[Array]:
    arrays = {name: non_negative(name, values) for name, values in histograms.items()}
    for name, array in arrays.items():
        if array.shape != counts.shape:
            raise ValueError(
                f"{name} must have shape {counts.shape} like counts, not {array.shape}"
            )
    return [array.ravel() for array in (counts, *arrays.values())]


def _scales(alpha: float, beta: float) -> tuple[float, float]:
    return float(inputs.positive("alpha", alpha, ndim=0)), float(non_negative("beta", beta, ndim=0))
