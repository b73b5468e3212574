"""Metropolis-Hastings samplers that advance many chains at once.

`log_prob` takes the states of all chains, of shape (chains,) or (chains, d), and returns one number
for each: the log of the target up to a constant, and −inf outside its support. Judge the result
with `reference.convergence`. Use these samplers when you have a proposal in mind, and
`reference.adaptive_mcmc` to have one found for you.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reference import inputs
from reference.inputs import Array

LogProb = Callable[[Array], Array]
Propose = Callable[[Array, np.random.Generator], Array]


class Walkers:
    """The current `states` of many chains, their `log_p`, and the rule by which they move."""

    def __init__(self, log_prob: LogProb, starts: ArrayLike) -> None:
        self.states = inputs.finite("starts", starts, at_least=1).copy()
        self._log_prob = log_prob
        self.log_p = log_values("log_prob", log_prob(self.states), len(self.states)).copy()
        if np.isinf(self.log_p).any():
            raise ValueError("a chain starts where log_prob is infinite")

    def step(
        self, proposals: Array, correction: Array | float = 0.0, *, rng: np.random.Generator
    ) -> NDArray[np.bool_]:
        """Accept or reject each proposal, in place. Return which were accepted.

        `correction` is Hastings' term: the log density of the way back, less that of the way there.
        """
        proposed = log_values("log_prob", self._log_prob(proposals), len(self.states))
        log_ratio = proposed - self.log_p + correction
        # The log of a uniform number is minus an exponential one.
        accepted = log_ratio > -rng.standard_exponential(len(proposed))
        moved = np.flatnonzero(accepted)
        self.states[moved], self.log_p[moved] = proposals[moved], proposed[moved]
        return accepted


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
    walkers = Walkers(log_prob, starts)
    states = walkers.states
    chains = np.empty((inputs.count("n_steps", n_steps, at_least=1), *states.shape))
    chains[0] = states
    for step in range(1, n_steps):
        proposals = propose(states, rng)
        correction: Array | float = 0.0
        if log_proposal:
            correction = log_proposal(states, proposals) - log_proposal(proposals, states)
        walkers.step(proposals, correction, rng=rng)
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


def log_values(name: str, values: ArrayLike, n: int) -> Array:
    """The logs of a density at n points, checked. −inf is allowed: the density is zero there."""
    array = np.asarray(values, dtype=float)
    if array.shape != (n,):
        raise ValueError(f"{name} gave shape {array.shape}, not one number for each of {n} points")
    if not (array < np.inf).all():
        raise ValueError(f"{name} gave NaN or +inf. Return −inf outside the support")
    return array
