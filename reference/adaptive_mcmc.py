"""A sampler that tunes itself, by running hundreds of chains side by side.

Use it for a posterior of up to about 30 parameters whose log is cheap for many points at once.
The chains mix two moves. A walk is a Gaussian step shaped like the posterior. A jump
goes to an independent draw from a mixture fitted to the posterior, and forgets the past at once.
Where the mixture fits badly, the walks still get there.

Both moves are tuned in a warm-up and then frozen, so what is returned are plain, independent
Metropolis-Hastings chains. Judge them with `reference.convergence`.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from reference import inputs, mixture
from reference.inputs import Array
from reference.mcmc import LogProb, Walkers

# Near the best for a random walk in any dimension: Roberts, Gelman & Gilks (1997).
WALK_ACCEPTANCE = 0.25
# The warm-up steps between two updates of the moves.
WINDOW = 20
MAX_COMPONENTS = 12
FIT_POINTS = 2000


@dataclass(frozen=True)
class Run:
    chains: Array
    """Shape (chains, n_steps, d), without the warm-up."""
    walk_acceptance: float
    jump_acceptance: float
    """Near 1 if the mixture is close to the posterior, and near 0 if only the walks are at work."""


def sample(
    log_prob: LogProb,
    starts: ArrayLike,
    n_steps: int,
    *,
    rng: np.random.Generator,
    warm_up: int = 300,
    components: int | None = None,
) -> Run:
    """One chain from each row of `starts`, which has shape (chains, d).

    `log_prob` maps such an array to one number for each row, −inf outside the support. The starts
    may all be equal, but peaks that lie far apart are found only if chains start near each.
    Lengthen `warm_up` if R̂ stays above 1.01. The mixture needs a component for each peak; by
    default it has as many as the number of chains can fix well.
    """
    starts = inputs.finite("starts", starts, ndim=2)
    n_chains, d = starts.shape
    inputs.count("the number of parameters", d, at_least=1)
    inputs.count("the number of chains", n_chains, at_least=2 * (d + 1))
    inputs.count("n_steps", n_steps, at_least=2)
    n_windows = math.ceil(inputs.count("warm_up", warm_up, at_least=2 * WINDOW) / WINDOW)
    if components is None:  # each has about d²/2 parameters
        components = min(max(n_chains // (4 * (d + 1) ** 2), 1), MAX_COMPONENTS)
    walkers = Walkers(log_prob, starts)
    moves = _Moves(walkers, inputs.count("components", components, at_least=1), rng)
    for window in range(n_windows):
        # The first half only walks: a mixture would cling to where the chains began.
        windows_left = n_windows - 1 - window
        moves.tune(fit_jumps=windows_left < n_windows / 2 and windows_left % 2 == 0)
    if moves.jumps is None:
        raise ValueError("no chain moved in the warm-up: has the support any volume?")

    chains, accepted = np.empty((n_steps, n_chains, d)), np.empty(n_steps)
    is_walk = np.arange(n_steps) % moves.period == 0
    for step in range(n_steps):
        accepted[step] = moves.walk() if is_walk[step] else moves.jump(moves.jumps)
        chains[step] = walkers.states
    walks, jumps = float(accepted[is_walk].mean()), float(accepted[~is_walk].mean())
    return Run(chains.swapaxes(0, 1), walks, jumps)


class _Moves:
    def __init__(self, walkers: Walkers, components: int, rng: np.random.Generator) -> None:
        self._walkers, self._components, self._rng = walkers, components, rng
        spread = np.ptp(walkers.states, axis=0) / 4
        self._root, self._scale = np.diag(np.where(spread > 0, spread, 1.0)), 1.0
        self.jumps: mixture.Mixture | None = None
        self.period = 2  # one step in this many is a walk
        self._log_q: Array | None = None  # the mixture's density at the states, if it is known

    def walk(self) -> float:
        """Move all chains once. Return the share that was accepted."""
        states, self._log_q = self._walkers.states, None
        steps = self._rng.standard_normal(states.shape) @ (self._scale * self._root.T)
        return float(self._walkers.step(states + steps, rng=self._rng).mean())

    def jump(self, jumps: mixture.Mixture) -> float:
        states = self._walkers.states
        here = jumps.log_density(states) if self._log_q is None else self._log_q
        proposals = jumps.draw(len(states), rng=self._rng)
        there = jumps.log_density(proposals)
        accepted = self._walkers.step(proposals, here - there, rng=self._rng)
        self._log_q = np.where(accepted, there, here)
        return np.count_nonzero(accepted) / len(accepted)

    def tune(self, *, fit_jumps: bool) -> None:
        """Run one window, and fit the moves to the states of its second half."""
        visited, log_p, jumped = [], [], []
        for step in range(WINDOW):
            if self.jumps and step % 2:
                jumped.append(self.jump(self.jumps))
            else:
                self._scale *= math.exp(2 * (self.walk() - WALK_ACCEPTANCE))
            if step >= WINDOW // 2:
                visited.append(self._walkers.states.copy())
                log_p.append(self._walkers.log_p.copy())
        # A jump that succeeds as often as a walk is worth far more.
        self.period = 8 if jumped and np.mean(jumped) > WALK_ACCEPTANCE else 2
        points = np.concatenate(visited)
        if not np.ptp(points, axis=0).all():
            return  # nothing has moved yet, so the steps must shrink further
        root = mixture.root_of(np.atleast_2d(np.cov(points.T)))
        # Take the new shape, but keep the steps' volume, which the acceptance has tuned.
        self._scale *= math.exp(np.log(np.diag(self._root) / np.diag(root)).mean())
        self._root = root
        if fit_jumps:
            self.jumps, self._log_q = self._fit(points[np.argsort(np.concatenate(log_p))]), None

    def _fit(self, points: Array) -> mixture.Mixture:
        """A mixture for points in order of rising probability."""
        # Chains stick where jumps seldom land, so the fit sees more than its share of the tails.
        quantiles = ((np.arange(FIT_POINTS) + 0.5) / FIT_POINTS) ** (1 + 2 / points.shape[1])
        chosen = points[(len(points) * quantiles).astype(int)]
        return mixture.fit(chosen, self._components, rng=self._rng)
