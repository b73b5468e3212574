"""Fitting a function that is linear in its weights: f(x) = Σⱼ wⱼ φⱼ(x).

A `design` matrix holds φⱼ(xᵢ), with a row for each of N points and a column for each of P basis
functions. So `design @ weights` is the function at those points.

| you want                                   | use                                   |
|--------------------------------------------|---------------------------------------|
| a function class                           | `gaussian_basis`, `polynomial_basis`  |
| how badly a function does on some data     | `empirical_risk`                      |
| the weights of least penalised risk        | `fit`                                 |
| a penalty, from the risk on unseen points  | `cross_validation_risk`               |
| the weights' uncertainty, and a band       | `posterior`                           |

For a function that is not linear in its weights, see `reference.network`.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from reference import inputs
from reference.inputs import Array

Loss = Literal["squared", "absolute"]
LOSSES: tuple[Loss, Loss] = ("squared", "absolute")

# Beyond this condition number, the normal equations would keep fewer than about ten digits.
NORMAL_EQUATIONS_LIMIT = 1e6
BLOCK_ROWS = 2**12


class Band(NamedTuple):
    """A function's posterior mean and standard deviation, without the noise of a measurement."""

    mean: Array
    sigma: Array


@dataclass(frozen=True)
class Posterior:
    """A Gaussian over the weights. Its mean is also its most probable point."""

    mean: Array
    root: Array
    """The covariance is root @ root.T. In this form no variance can be rounded below zero."""

    @property
    def covariance(self) -> Array:
        return self.root @ self.root.T

    def band(self, design: ArrayLike) -> Band:
        matrix = inputs.finite("design", design, ndim=2)
        if matrix.shape[1] != len(self.mean):
            raise ValueError(f"design must have {len(self.mean)} columns, not {matrix.shape[1]}")
        return Band(matrix @ self.mean, np.linalg.norm(matrix @ self.root, axis=1))

    def sample(self, n: int, *, rng: np.random.Generator) -> Array:
        """n independent draws of the weights, in rows."""
        return self.mean + rng.standard_normal((inputs.count("n", n), len(self.mean))) @ self.root.T


def gaussian_basis(x: ArrayLike, centres: ArrayLike, width: float) -> Array:
    """The design matrix of a constant, followed by a bump of height 1 at each centre."""
    points, peaks = inputs.finite("x", x, ndim=1), inputs.finite("centres", centres, ndim=1)
    design = np.zeros((len(points), len(peaks) + 1))
    np.subtract(points[:, None], peaks, out=design[:, 1:])
    design *= design
    design *= -0.5 / inputs.positive("width", width, ndim=0) ** 2
    return np.exp(design, out=design)


def polynomial_basis(x: ArrayLike, degree: int, lo: float, hi: float) -> Array:
    """The design matrix of Legendre's polynomials on [lo, hi]. Unlike powers, they stay apart."""
    inputs.interval(*inputs.finite("(lo, hi)", [lo, hi]))
    scaled = (2 * inputs.finite("x", x, ndim=1) - lo - hi) / (hi - lo)
    return np.asarray(np.polynomial.legendre.legvander(scaled, inputs.count("degree", degree)))


def empirical_risk(predictions: ArrayLike, y: ArrayLike, *, loss: Loss = "squared") -> Array:
    """The mean loss over the N points. Predictions of shape (..., N) give risks of shape (...)."""
    values = inputs.finite("y", y, ndim=1, at_least=1)
    guesses = inputs.finite("predictions", predictions)
    if guesses.shape[-1:] != values.shape:
        raise ValueError(f"predictions must have shape (..., {len(values)}), not {guesses.shape}")
    if loss not in LOSSES:
        raise ValueError(f"loss must be squared or absolute, not {loss!r}")
    misses = guesses - values
    return np.asarray(np.mean(misses**2 if loss == "squared" else np.abs(misses), axis=-1))


def fit(design: ArrayLike, y: ArrayLike, penalty: ArrayLike = 0.0) -> Array:
    """The weights that minimise the mean squared loss + penalty × Σⱼ wⱼ² (ridge regression).

    K penalties give weights of shape (K, P), at little more cost than one. A constant's weight is
    penalised like any other, so subtract a large offset from y first.
    """
    matrix, values = _data(design, y)
    axes, curvatures, pulls = _diagonalised(matrix, values, len(values) * _penalties(penalty))
    return (pulls / curvatures) @ axes.T


def cross_validation_risk(
    design: ArrayLike, y: ArrayLike, penalty: ArrayLike, n_folds: int | None = None
) -> Array:
    """For each penalty, the mean squared loss when each point is predicted without its fold.

    Point i is in fold i mod `n_folds`. By default each point is its own fold, which is the quickest
    choice too: leaving out a point divides its residual by 1 − its leverage.
    """
    (matrix, values), penalties = _data(design, y, at_least=2), _penalties(penalty)
    n = len(values)
    folds = inputs.count("n_folds", n if n_folds is None else n_folds, at_least=2)
    if folds > n:
        raise ValueError(f"{n} points cannot fill {folds} folds")
    total = np.zeros(penalties.shape)
    if folds == n:
        axes, curvatures, pulls = _diagonalised(matrix, values, (n - 1) * penalties)
        for start in range(0, n, BLOCK_ROWS):
            rotated = (matrix[start : start + BLOCK_ROWS] @ axes).T
            residuals = values[start : start + BLOCK_ROWS] - (pulls / curvatures) @ rotated
            freedom = 1 - (1 / curvatures) @ rotated**2
            if freedom.min() < 1e-10:
                raise ValueError("some point alone fixes a weight: raise the smallest penalty")
            total += np.sum((residuals / freedom) ** 2, axis=-1)
    else:
        for fold in range(folds):
            held = np.arange(n) % folds == fold
            weights = fit(matrix[~held], values[~held], penalties)
            total += held.sum() * empirical_risk(weights @ matrix[held].T, values[held])
    return total / n


def posterior(design: ArrayLike, y: ArrayLike, noise: ArrayLike, prior_width: float) -> Posterior:
    """The posterior for Gaussian noise on y, and a Gaussian prior about zero on each weight.

    Both are given as standard deviations, the noise as one number or one for each point.
    """
    matrix, values = _data(design, y)
    sigmas = inputs.positive("noise", noise)
    if sigmas.shape not in ((), values.shape):
        raise ValueError(f"noise must be one number or {len(values)}, not {sigmas.shape}")
    precision = inputs.positive("prior_width", prior_width, ndim=0) ** -2
    axes, curvatures, pulls = _diagonalised(matrix / sigmas[..., None], values / sigmas, precision)
    return Posterior(axes @ (pulls / curvatures), axes / np.sqrt(curvatures))


def _diagonalised(design: Array, y: Array, ridges: Array) -> tuple[Array, Array, Array]:
    """The eigenvectors of ΦᵀΦ, its eigenvalues plus each ridge, and Φᵀy along the eigenvectors."""
    n, p = design.shape
    squares, axes = np.linalg.eigh(design.T @ design)
    if (squares[0] + ridges.min()) * NORMAL_EQUATIONS_LIMIT > squares[-1]:
        return axes, squares + ridges[..., None], (y @ design) @ axes

    # Forming ΦᵀΦ has squared the condition number. Rotating [Φ y] into a triangle does not.
    triangle = np.zeros((p + 1, p + 1))
    for start in range(0, n, BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        stacked = np.vstack([triangle, np.c_[design[rows], y[rows]]])
        triangle = np.asarray(np.linalg.qr(stacked, mode="r"))
    left, singular, right = np.linalg.svd(triangle[:p, :p])
    if singular[-1] ** 2 + ridges.min() <= (1e-12 * singular[0]) ** 2:
        raise ValueError(f"the {n} points do not fix all {p} weights: constrain them more tightly")
    return right.T, singular**2 + ridges[..., None], singular * (triangle[:p, p] @ left)


def _data(design: ArrayLike, y: ArrayLike, at_least: int = 1) -> tuple[Array, Array]:
    matrix = inputs.finite("design", design, ndim=2, at_least=at_least)
    values = inputs.finite("y", y, ndim=1)
    inputs.same_length(design=matrix, y=values)
    if not matrix.shape[1]:
        raise ValueError("design needs at least one column")
    return matrix, values


def _penalties(penalty: ArrayLike) -> Array:
    penalties = inputs.finite("penalty", penalty)
    if not penalties.size or penalties.min() < 0:
        raise ValueError(f"penalty must be one or more numbers of at least 0, not {penalties}")
    return penalties
