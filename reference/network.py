"""A small Bayesian neural network: f(x) = b + Σₕ vₕ tanh(aₕ + uₕ·x), with H hidden units.

`x` has shape (N,) or (N, d). The weights lie along the last axis, in the order b, v (H of them),
a (H), and u (H for each of the d inputs). One prior width serves all weights, so scale x and y to a
spread near 1. The methods suit tens of weights, not thousands.

| you want                                    | use                                |
|---------------------------------------------|------------------------------------|
| the function for given weights              | `predict`                          |
| the most probable weights                   | `Posterior.most_probable`          |
| the posterior average and its band          | `Posterior.sample`, then `average` |
| to know whether the chains have converged   | `r_hat`                            |
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from reference import convergence, inputs
from reference.inputs import Array
from reference.likelihood import FitError
from reference.regression import Band

# Weights times points in one block. It bounds the memory.
BLOCK = 2**18
# A climb ends when a Newton step promises less than this rise of the log posterior.
CONVERGED = 1e-6
TARGET_ACCEPTANCE = 0.75


def predict(x: ArrayLike, weights: ArrayLike) -> Array:
    """f at each of the N points. Weights of shape (..., P) give shape (..., N)."""
    features = _features(x)
    rows = _rows("weights", weights, features)
    curves = [_forward(features[:, points], rows)[0] for points in _blocks(features, rows)]
    return np.concatenate(curves, axis=1).reshape(*np.shape(weights)[:-1], features.shape[1])


def average(x: ArrayLike, draws: ArrayLike) -> Band:
    """The mean and standard deviation of the functions. The mean of the weights is no use."""
    features = _features(x)
    rows = _rows("draws", draws, features)
    if len(rows) < 2:
        raise ValueError("a band needs at least 2 draws")
    curves = (_forward(features[:, points], rows)[0] for points in _blocks(features, rows))
    return Band(*np.hstack([[each.mean(axis=0), each.std(axis=0, ddof=1)] for each in curves]))


def r_hat(x: ArrayLike, chains: ArrayLike) -> float:
    """The largest R̂ of f over the points `x`. Above about 1.05, the chains do not yet agree.

    R̂ of the weights would mislead: swapping two units or a unit's signs leaves f as it is.
    """
    points, weights = inputs.finite("x", x, at_least=1), inputs.finite("chains", chains, ndim=3)
    return max(convergence.r_hat(predict([point], weights)[..., 0]) for point in points)


class Posterior:
    """For Gaussian noise on y, and a Gaussian prior about zero on each weight.

    Both are given as standard deviations. `starts` has shape (P,) or (S, P), and so sets H.
    """

    def __init__(self, x: ArrayLike, y: ArrayLike, noise: float, prior_width: float) -> None:
        self._features, self._y = _features(x), inputs.finite("y", y, ndim=1, at_least=1)
        inputs.same_length(x=self._features.T, y=self._y)
        self._noise = float(inputs.positive("noise", noise, ndim=0))
        self._precision = float(inputs.positive("prior_width", prior_width, ndim=0)) ** -2

    def log_prob(self, weights: ArrayLike) -> Array:
        """−χ²/2 − Σ w² / (2 prior_width²), for weights of shape (..., P)."""
        rows = _rows("weights", weights, self._features)
        return self._evaluate(rows)[0].reshape(np.shape(weights)[:-1])

    def most_probable(self, starts: ArrayLike, *, max_steps: int = 2000) -> Array:
        """Climb from every start at once by Levenberg and Marquardt's method, and keep the best.

        There are usually several peaks, so give some tens of random starts.
        """
        weights = _rows("starts", starts, self._features).copy()
        damping = np.ones(len(weights))
        for _ in range(inputs.count("max_steps", max_steps, at_least=1)):
            log_p, gradient = self._evaluate(weights)
            curvature = self._curvature(weights)
            is_done = np.sum(gradient * _solve(curvature, gradient), axis=1) < 2 * CONVERGED
            if is_done.all():
                break
            brake = (damping * self._precision)[:, None, None] * np.eye(weights.shape[1])
            steps = _solve(curvature + brake, gradient)
            rise = self._evaluate(weights + steps)[0] - log_p
            weights[rise > 0] += steps[rise > 0]
            # A step that rises far less than its slope promised has overshot: brake harder.
            is_good = rise > np.sum(gradient * steps, axis=1) / 4
            damping = np.clip(damping * np.where(is_good, 1 / 3, 4), 1e-6, 1e12)
        if not is_done[log_p.argmax()]:
            raise FitError(f"the best climb has not settled after {max_steps} steps")
        return np.asarray(weights[log_p.argmax()])

    def sample(
        self,
        starts: ArrayLike,
        n_draws: int,
        *,
        rng: np.random.Generator,
        warm_up: int = 200,
        n_leaps: int = 20,
    ) -> Array:
        """A chain from each start, of shape (S, n_draws, P), by Hamiltonian Monte Carlo.

        The `warm_up` moves are dropped. They tune each chain's step, and its masses to the mean
        curvature. A chain seldom leaves its peak: judge the result with `r_hat`.
        """
        weights = _rows("starts", starts, self._features)
        chains = np.empty((len(weights), inputs.count("n_draws", n_draws), weights.shape[1]))
        inputs.count("n_leaps", n_leaps, at_least=1)
        steps, masses = np.full(len(weights), 0.1), self._curvature(weights)
        for move in range(-inputs.count("warm_up", warm_up), n_draws):
            weights, chance = self._move(weights, steps, masses, n_leaps, rng)
            if move >= 0:
                chains[:, move] = weights
            else:
                rate = (warm_up + move + 2) ** -0.6
                steps *= np.exp(2 * rate * (chance - TARGET_ACCEPTANCE))
                masses += rate / 2 * (self._curvature(weights) - masses)
        return chains

    def _move(
        self, start: Array, steps: Array, masses: Array, n_leaps: int, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """Kick each chain, let it slide, and accept its end if the energy is kept well enough."""
        # In units where the masses are 1. A random step length avoids orbits that close.
        stride = np.linalg.inv(np.linalg.cholesky(masses))
        stride *= (steps * rng.uniform(0.3, 1.7, len(steps)))[:, None, None]
        weights, momenta = start, rng.standard_normal(start.shape)
        log_p, gradient = self._evaluate(weights)
        energy = np.sum(momenta**2, axis=1) / 2 - log_p
        with np.errstate(over="ignore", invalid="ignore"):  # a path that diverges is rejected
            for leap in range(n_leaps):
                momenta += (1 if leap else 0.5) * _times(stride, gradient)
                weights = weights + _times(stride.mT, momenta)
                log_p, gradient = self._evaluate(weights)
            momenta += 0.5 * _times(stride, gradient)
            log_ratio = energy - (np.sum(momenta**2, axis=1) / 2 - log_p)
        chance = np.nan_to_num(np.exp(np.minimum(log_ratio, 0)))
        return np.where((rng.random(len(start)) < chance)[:, None], weights, start), chance

    def _evaluate(self, weights: Array) -> tuple[Array, Array]:
        """The log posterior and its gradient for each row."""
        log_p, gradient = -self._precision / 2 * np.sum(weights**2, 1), -self._precision * weights
        for points in _blocks(self._features, weights):
            curves, slopes = _with_slopes(self._features[:, points], weights)
            pulls = (self._y[points] - curves) / self._noise
            log_p -= np.sum(pulls**2, axis=1) / 2
            gradient += _times(slopes, pulls / self._noise)
        return log_p, gradient

    def _curvature(self, weights: Array) -> Array:
        """Gauss and Newton's form of the Hessian of −ln p, which is always positive."""
        curvature = np.tile(self._precision * np.eye(weights.shape[1]), (len(weights), 1, 1))
        for points in _blocks(self._features, weights):
            slopes = _with_slopes(self._features[:, points], weights)[1]
            curvature += slopes @ slopes.mT / self._noise**2
        return curvature


def _forward(features: Array, weights: Array) -> tuple[Array, Array, Array]:
    """f (S, N), the hidden units (S, H, N), and their output weights v (S, H)."""
    layers = weights[:, 1:].reshape(len(weights), len(features) + 1, -1)
    hidden, outputs = np.tanh(layers[:, 1:].mT @ features), layers[:, 0]
    return weights[:, :1] + _times(hidden.mT, outputs), hidden, outputs


def _with_slopes(features: Array, weights: Array) -> tuple[Array, Array]:
    """f (S, N), and its derivative by each weight (S, P, N)."""
    curves, hidden, outputs = _forward(features, weights)
    inner = outputs[:, :, None] * (1 - hidden**2)
    slopes = [np.ones_like(curves)[:, None], hidden, inner, *(inner * x for x in features[1:])]
    return curves, np.concatenate(slopes, axis=1)


def _times(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[..., None])[..., 0]


def _solve(matrices: Array, vectors: Array) -> Array:
    return np.asarray(np.linalg.solve(matrices, vectors[..., None])[..., 0], float)


def _blocks(features: Array, weights: Array) -> Iterator[slice]:
    size = max(1, BLOCK // weights.size)
    return (slice(start, start + size) for start in range(0, max(features.shape[1], 1), size))


def _features(x: ArrayLike) -> Array:
    """A row of ones, which carries the offsets a, and then a row for each input."""
    points = inputs.finite("x", x)
    if points.ndim not in (1, 2):
        raise ValueError(f"x must have shape (N,) or (N, d), not {points.shape}")
    return np.vstack([np.ones(len(points)), points.T])


def _rows(name: str, weights: ArrayLike, features: Array) -> Array:
    array, per_unit = inputs.finite(name, weights, at_least=1), len(features) + 1
    if not array.size or array.shape[-1] == 1 or array.shape[-1] % per_unit != 1:
        raise ValueError(f"{name} must have shape (..., {per_unit}H + 1), not {array.shape}")
    return array.reshape(-1, array.shape[-1])
