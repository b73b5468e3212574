"""How much Markov chains are worth, and whether they agree.

Each function takes one parameter's states: one chain of shape (n,), or several of shape (m, n).
Use `r_hat` first: τ is measured within each chain, and misses chains stuck in different peaks.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from reference import inputs
from reference.inputs import Array

WINDOW_FACTOR = 5
# The number of states that are transformed at a time, which bounds the memory.
BLOCK_SIZE = 2**18


class ChainTooShortError(ValueError):
    """The chain does not span enough autocorrelation times to measure one."""


def autocorrelation(chains: ArrayLike) -> Array:
    """ρ(t) for the lags t = 0 to n − 1, pooled over the chains."""
    states = _chains(chains)
    n = states.shape[1]
    power, rows = np.zeros(n + 1), max(BLOCK_SIZE // n, 1)
    for start in range(0, len(states), rows):
        block = states[start : start + rows]
        # Padding to 2n keeps the FFT from wrapping the end of a chain around to its start.
        spectrum = np.fft.rfft(block - block.mean(axis=1, keepdims=True), 2 * n)
        power += (np.abs(spectrum) ** 2).sum(axis=0)
    covariance = np.fft.irfft(power)[:n]
    return np.asarray(covariance / covariance[0])


def autocorrelation_time(chains: ArrayLike, *, min_lengths: float = 50) -> float:
    """τ = 1 + 2 Σ ρ(t), summed to the first lag M with M ≥ 5τ (Sokal's window).

    Later lags add only noise. The estimate runs low in a chain of under `min_lengths` times τ.
    """
    rho = autocorrelation(chains)
    running = 2 * np.cumsum(rho) - 1
    tau = float(running[np.argmax(np.arange(len(rho)) >= WINDOW_FACTOR * running)])
    if len(rho) < min_lengths * max(tau, 1):
        raise ChainTooShortError(
            f"{len(rho)} states are too few to judge: τ is about {max(tau, 1):.1f} or more, "
            f"so run at least {min_lengths * max(tau, 1):.0f}"
        )
    if tau <= 0:
        raise ValueError("the states alternate so strongly that Sokal's window gives no τ")
    return tau


def effective_size(chains: ArrayLike, *, min_lengths: float = 50) -> float:
    """The number of independent draws that would fix the mean equally well."""
    return np.size(chains) / autocorrelation_time(chains, min_lengths=min_lengths)


def steps_to_see(n_sigma: float, tau: float = 1.0) -> float:
    """The chain length at which one independent point is expected beyond ±`n_sigma`."""
    inputs.positive("(n_sigma, tau)", [n_sigma, tau])
    return tau / math.erfc(n_sigma / math.sqrt(2))


def r_hat(chains: ArrayLike) -> float:
    """Gelman and Rubin's ratio of the spread over all chains to that within one. It tends to 1."""
    states = _chains(chains)
    if len(states) < 2:
        raise ValueError("R̂ compares chains: pass at least two, with shape (m, n)")
    n = states.shape[1]
    within = states.var(axis=1, ddof=1).mean()
    between = states.mean(axis=1).var(ddof=1)
    return math.sqrt((n - 1) / n + between / within)


def _chains(chains: ArrayLike) -> Array:
    states = np.atleast_2d(inputs.finite("chains", chains))
    if states.ndim != 2 or states.shape[1] < 2 or not len(states):
        raise ValueError(f"chains must have shape (n,) or (m, n) with n ≥ 2, not {states.shape}")
    if not np.ptp(states, axis=1).all():
        raise ValueError("a chain never moved: is the step size far too large?")
    return states
