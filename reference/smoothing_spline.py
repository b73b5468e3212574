"""The cubic smoothing spline: of all curves, the one that minimises χ² + λ ∫ S″² dx.

`x` may be unsorted and tied. `errors` are the standard deviations of `y`: one number, or one for
each point. The stiffness λ runs from 0, which interpolates, to ∞, which fits a straight line. Time
and memory are linear in the number of points.

For a histogram, smooth 2√(n + 3/8), whose error is close to 1 in every bin. Errors of √n would give
the bins that fluctuate low too much weight, and leave the thin tails ragged.

| you want                                  | use                          |
|-------------------------------------------|------------------------------|
| the curve, as a `splines.Spline`          | `fit`                        |
| a stiffness                               | `best_stiffness`             |
| how many parameters a stiffness is worth  | `effective_parameters`       |
"""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from reference import inputs, splines
from reference.inputs import Array

# So small that its square is lost in rounding, which makes a complex-step derivative exact.
COMPLEX_STEP = 1e-30


def fit(
    x: ArrayLike, y: ArrayLike, stiffness: float | None = None, *, errors: ArrayLike = 1.0
) -> splines.Spline:
    """A natural cubic spline with a knot at each distinct x. By default at `best_stiffness`."""
    problem = _Problem.of(x, y, errors)
    return problem.spline(problem.best_stiffness() if stiffness is None else stiffness)


def effective_parameters(x: ArrayLike, stiffness: float, *, errors: ArrayLike = 1.0) -> float:
    """Σᵢ ∂S(xᵢ)/∂yᵢ. It falls from the number of distinct x to 2 as the stiffness grows."""
    return _Problem.of(x, x, errors).residual_and_parameters(stiffness)[1]


def best_stiffness(x: ArrayLike, y: ArrayLike, *, errors: ArrayLike = 1.0) -> float:
    """The minimum of χ² / (N − effective parameters)², by generalised cross-validation.

    Only the ratios of the errors affect the curve. The noise must be independent between points.
    """
    return _Problem.of(x, y, errors).best_stiffness()


@dataclass(frozen=True)
class _Problem:
    """The data with ties merged: their weights add, and their scatter is a constant in χ²."""

    knots: Array
    means: Array
    weights: Array
    scatter: float
    n_points: int

    @classmethod
    def of(cls, x: ArrayLike, y: ArrayLike, errors: ArrayLike) -> "_Problem":
        points, values = inputs.finite("x", x, ndim=1, at_least=2), inputs.finite("y", y, ndim=1)
        inputs.same_length(x=points, y=values)
        sigmas = inputs.positive("errors", errors)
        if sigmas.shape not in ((), points.shape):
            raise ValueError(f"errors must be one number or {len(points)}, not {sigmas.shape}")
        each = np.broadcast_to(sigmas**-2, points.shape)
        knots, group = np.unique(points, return_inverse=True)
        if len(knots) < 2:
            raise ValueError("x is constant: a curve needs at least 2 distinct values")
        weights = np.asarray(np.bincount(group, each), float)
        means = np.bincount(group, each * values) / weights
        return cls(knots, means, weights, float(each @ (values - means[group]) ** 2), len(points))

    def spline(self, stiffness: float) -> splines.Spline:
        bands, right_side, unit = self._equations(stiffness)
        derivatives = splines.solve_banded(bands, right_side).reshape(-1, 4)[:-1]
        taylor = derivatives / [1, unit, 2 * unit**2, 6 * unit**3]
        return splines.Spline(self.knots, np.ascontiguousarray(taylor.T))

    def residual_and_parameters(self, stiffness: float) -> tuple[float, float]:
        """χ² and the effective number of parameters, from one factorisation.

        That number is the derivative of ln det of the equations by ln of a factor on all weights.
        With the factor 1 + iε, it is read off the phases of the pivots.
        """
        bands, right_side, _ = self._equations(stiffness)
        packed = np.zeros((7, len(right_side)), complex, order="F")  # two rows to pivot into
        packed[2:] = bands
        packed[5, ::4] *= 1 + 1j * COMPLEX_STEP
        factors, _, solution, _ = scipy.linalg.lapack.zgbsv(
            2, 2, packed, right_side.astype(complex), overwrite_ab=True, overwrite_b=True
        )
        chi_squared = self.scatter + self.weights @ (self.means - solution[::4].real) ** 2
        return float(chi_squared), float(np.sum(factors[4].imag / factors[4].real) / COMPLEX_STEP)

    def best_stiffness(self) -> float:
        if self.n_points < 4:
            raise ValueError(f"choosing a stiffness needs at least 4 points, not {self.n_points}")

        def best_of(candidates: Array) -> int:
            fits = map(self.residual_and_parameters, candidates)
            return int(np.argmin([chi2 / (self.n_points - used) ** 2 for chi2, used in fits]))

        # The curve averages over a length (λ / weight per unit x)^¼. Try all from a fraction of
        # the mean gap to well over the range first, since there may be several minima.
        span = np.ptp(self.knots)
        n_lengths = int(2 * np.log2(15 * len(self.knots)))
        lengths = np.geomspace(span / (5 * len(self.knots)), 3 * span, n_lengths)
        candidates = lengths**4 * self.weights.sum() / span
        best = best_of(candidates)
        for _ in range(3):
            nearby = candidates[max(best - 1, 0) : best + 2]
            candidates = np.geomspace(nearby[0], nearby[-1], 7)
            best = best_of(candidates)
        return float(candidates[best])

    def _equations(self, stiffness: float) -> tuple[Array, Array, float]:
        """Banded equations for S, S′, S″ and S‴ just right of each knot, and their unit of x.

        S, S′ and S″ are continuous, and S‴ jumps by weight × residual / λ. The textbook equations
        for S″ alone divide by the gaps, and lose every digit if two x nearly tie. These never do.
        """
        if inputs.finite("stiffness", stiffness, ndim=0) < 0:
            raise ValueError(f"stiffness must not be negative, but is {stiffness:g}")
        n, span = len(self.knots), np.ptp(self.knots)
        unit = float(np.clip((stiffness * span / self.weights.sum()) ** 0.25, span / n, span))
        h, rigidity = np.diff(self.knots) / unit, stiffness / unit**3
        pull, give = self.weights / (self.weights + rigidity), rigidity / (self.weights + rigidity)

        # The equations come in fours, one set for each knot: S″ continues from the left; S‴ jumps;
        # and Taylor's formula gives the next knot's S and S′. Each unknown has a column of five.
        columns = np.zeros((n, 4, 5))
        value, slope, second, third = columns.transpose(1, 2, 0)
        value[0], value[3], value[4, :-1] = -1, pull, 1
        slope[0], slope[3, :-1], slope[4, :-1] = -1, h, 1
        second[0], second[2, :-1], second[3, :-1], second[4, :-1] = -1, h**2 / 2, h, 1
        third[0], third[1, :-1], third[2, :-1], third[3, :-1] = give, h**3 / 6, h**2 / 2, h
        third[4, :-1] = -give[1:]
        second[2, -1] = third[2, -1] = 1  # beyond the last knot, S″ = S‴ = 0
        right_side = np.zeros(4 * n)
        right_side[1::4] = pull * self.means
        return columns.reshape(-1, 5).T, right_side, unit
