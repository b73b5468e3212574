"""Metropolis-Hastings samplers that advance many chains at once.

`log_prob` takes the states of all chains, of shape (chains,) or (chains, d), and returns one number
for each: the log of the target up to a constant, and −inf outside its support. Judge the result
with `reference.convergence`.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from reference import inputs
from reference.inputs import Array

LogProb = Callable[[Array], Array]
Propose = Callable[[Array, np.random.Generator], Array]


def metropolis_hastings(
    log_prob: LogProb,
    starts: ArrayLike,
    propose: Propose,
    n_steps: int,
    *,
    rng: np.random.Generator,
    log_proposal: Callable[[Array, Array], Array] | None = None,
) -> Array:
    """Chains of shape (chains, n_steps) or (chains, n_steps, d), each beginning with its start.

    `log_proposal(to, origin)` is the log density of `propose`. A symmetric proposal needs none.
    Hastings, Biometrika 57, 97 (1970).
    """
    states = inputs.finite("starts", starts, at_least=1).copy()
    chains = np.empty((inputs.count("n_steps", n_steps, at_least=1), *states.shape))
    current = _evaluate(log_prob, states).copy()
    if np.isinf(current).any():
        raise ValueError("a chain starts where log_prob is infinite")
    chains[0] = states
    for step in range(1, n_steps):
        proposals = propose(states, rng)
        proposed = _evaluate(log_prob, proposals)
        log_ratio = proposed - current
        if log_proposal:
            log_ratio += log_proposal(states, proposals) - log_proposal(proposals, states)
        # The log of a uniform number is minus an exponential one.
        accepted = log_ratio > -rng.standard_exponential(len(states))
        states[accepted], current[accepted] = proposals[accepted], proposed[accepted]
        chains[step] = states
    return chains.swapaxes(0, 1)


def metropolis(
    log_prob: LogProb,
    starts: ArrayLike,
    step_size: ArrayLike,
    n_steps: int,
    *,
    rng: np.random.Generator,
) -> Array:
    """Gaussian proposals of standard deviation `step_size`: one number, or one a dimension."""
    scale = inputs.positive("step_size", step_size)

    def propose(states: Array, rng: np.random.Generator) -> Array:
        return states + scale * rng.standard_normal(states.shape)

    return metropolis_hastings(log_prob, starts, propose, n_steps, rng=rng)


def gaussian_acceptance(covariance: ArrayLike, step_size: ArrayLike) -> float:
    """The share of steps that `metropolis` accepts on a Gaussian target, for tuning `step_size`.

    A step that is r standard deviations long is accepted with probability 2Φ(−r/2). Craig's
    integral for Φ turns the average over all steps into an integral over one angle.
    """
    target = np.atleast_2d(inputs.finite("covariance", covariance))
    steps = np.broadcast_to(inputs.positive("step_size", step_size), len(target))
    variances = inputs.positive(
        "the covariance's eigenvalues", np.linalg.eigvalsh(target / np.outer(steps, steps))
    )
    angles = (np.arange(2000) + 0.5) * np.pi / 4000
    factors = 1 + 1 / np.outer(4 * np.sin(angles) ** 2, variances)
    return float(np.mean(factors.prod(axis=1) ** -0.5))


def _evaluate(log_prob: LogProb, states: Array) -> Array:
    values = np.asarray(log_prob(states), dtype=float)
    if values.shape != states.shape[:1]:
        raise ValueError(f"log_prob gave shape {values.shape} for {len(states)} chains")
    if np.isnan(values).any():
        raise ValueError("log_prob gave NaN. Return −inf outside the support")
    return values
