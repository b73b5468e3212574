"""A mixture of Student's t densities, fitted to a cloud of points.

`reference.adaptive_mcmc` proposes from one. Several components can follow a curved posterior, or
one with several peaks, and their heavy tails reach what the points have not yet shown.
"""

import math

import numpy as np

from reference.inputs import Array

DEGREES_OF_FREEDOM = 8
EM_STEPS = 15


class Mixture:
    """k components in d dimensions. Each is `centre + root @ t`, for a standard Student's t."""

    def __init__(self, shares: Array, centres: Array, roots: Array) -> None:
        self.shares, self.centres, self.roots = shares, centres, roots
        self._inverses = np.linalg.inv(roots)
        d, nu = centres.shape[1], DEGREES_OF_FREEDOM
        log_norm = math.lgamma((nu + d) / 2) - math.lgamma(nu / 2) - d / 2 * math.log(nu * math.pi)
        self._log_heights = np.log(shares) - np.linalg.slogdet(roots).logabsdet + log_norm

    def draw(self, n: int, *, rng: np.random.Generator) -> Array:
        """Independent points, of shape (n, d)."""
        chosen = np.searchsorted(np.cumsum(self.shares)[:-1], rng.random(n))
        t = rng.standard_normal((n, self.centres.shape[1]))
        t *= np.sqrt(DEGREES_OF_FREEDOM / rng.chisquare(DEGREES_OF_FREEDOM, (n, 1)))
        return np.asarray(self.centres[chosen] + np.einsum("nij,nj->ni", self.roots[chosen], t))

    def log_density(self, points: Array) -> Array:
        terms, _ = self.by_component(points)
        largest = terms.max(axis=0)
        return np.asarray(largest + np.log(np.exp(terms - largest).sum(axis=0)))

    def by_component(self, points: Array) -> tuple[Array, Array]:
        """Of shape (k, n): the log of each term of the density, and 1 + distance² / ν."""
        z = self._inverses @ (points.T.copy() - self.centres[:, :, None])
        stretch = 1 + np.einsum("kdn,kdn->kn", z, z) / DEGREES_OF_FREEDOM
        power = (DEGREES_OF_FREEDOM + points.shape[1]) / 2
        return self._log_heights[:, None] - power * np.log(stretch), stretch


def fit(points: Array, k: int, *, rng: np.random.Generator) -> Mixture:
    """Up to k components for points of shape (n, d), by expectation-maximisation."""
    d, columns = points.shape[1], points.T.copy()
    members = _first_guess(points, k, rng)
    weights = members
    for _ in range(EM_STEPS):
        # The share of a component that has next to no points could only be noise.
        kept = members.sum(axis=1) >= min(d + 1, members.sum(axis=1).max())
        counts, weights = members[kept].sum(axis=1), weights[kept]
        centres = weights @ points / weights.sum(axis=1, keepdims=True)
        offsets = columns - centres[:, :, None]
        scatters = (offsets * weights[:, None]) @ offsets.swapaxes(1, 2)
        # One point's worth of the mean scatter keeps a component from collapsing on repeats.
        scatters += scatters.sum(axis=0) / counts.sum()
        roots = root_of(scatters / (counts + 1)[:, None, None])
        mixture = Mixture(counts / counts.sum(), centres, roots)

        terms, stretch = mixture.by_component(points)
        members = np.exp(terms - terms.max(axis=0))
        members /= members.sum(axis=0)
        weights = members * (1 + d / DEGREES_OF_FREEDOM) / stretch  # far points count for less
    return mixture


def root_of(covariances: Array) -> Array:
    """Cholesky factors, also of matrices that are singular to within rounding."""
    padded = covariances * (1 + 1e-10 * np.eye(covariances.shape[-1]))
    return np.asarray(np.linalg.cholesky(padded), dtype=float)


def _first_guess(points: Array, k: int, rng: np.random.Generator) -> Array:
    """Memberships (k, n): each point joins the nearest of k seeds, drawn far from each other."""
    scaled = (points - points.mean(axis=0)) / points.std(axis=0)
    squares = [((scaled - rng.choice(scaled)) ** 2).sum(axis=1)]
    while len(squares) < k and (nearest := np.min(squares, axis=0)).any():
        squares.append(((scaled - rng.choice(scaled, p=nearest / nearest.sum())) ** 2).sum(axis=1))
    return np.asarray(np.argmin(squares, axis=0) == np.arange(len(squares))[:, None], dtype=float)
