"""Confidence intervals and regions from the shape of ln L.

`Fit.errors` and `curvature` suit a peak that is a parabola. `profile_interval` and `contour` also
follow a skewed one, and refit all other parameters at every point. `scan_interval` reads a curve
that you already have. All rest on Wilks' theorem: with few events or near a limit, measure their
coverage with `reference.bootstrap`.
"""

import itertools
import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from reference import inputs, likelihood
from reference.inputs import Array
from reference.likelihood import Fit, FitError, LogLikelihood

ONE_SIGMA = math.erf(1 / math.sqrt(2))
# The search for an end stops this close to it, in standard deviations.
PRECISION = 1e-3
MAX_STEPS = 60


class Interval(NamedTuple):
    low: float
    high: float


def confidence_level(n_sigma: float) -> float:
    """The share of a Gaussian within ±n_sigma standard deviations."""
    return math.erf(float(inputs.positive("n_sigma", n_sigma, ndim=0)) / math.sqrt(2))


def threshold(cl: float = ONE_SIGMA, n_parameters: int = 1) -> float:
    """The Δ(−2 ln L) that covers so many parameters at once: at 1σ, 1 for one and 2.30 for two."""
    if not 0 < cl < 1:
        raise ValueError(f"cl must lie between 0 and 1, not {cl}")
    if inputs.count("n_parameters", n_parameters, at_least=1) == 1:
        return NormalDist().inv_cdf((1 - cl) / 2) ** 2
    if n_parameters == 2:
        return -2 * math.log1p(-cl)
    return float(scipy.special.chdtri(n_parameters, 1 - cl))


def curvature(log_l: LogLikelihood, best: ArrayLike, steps: ArrayLike) -> Fit:
    """The covariance at a known maximum, by central differences with `steps` well below 1σ."""
    point = inputs.finite("best", best, ndim=1, at_least=1)
    sizes = inputs.positive("steps", steps, ndim=1)
    inputs.same_length(best=point, steps=sizes)
    bend = np.empty((len(point), len(point)))  # in units of the steps, so that no scale dominates
    for (i, a), (j, b) in itertools.combinations_with_replacement(enumerate(np.diag(sizes / 2)), 2):
        corners = [log_l(*(point + shift)) for shift in (a - b, b - a, a + b, -a - b)]
        bend[i, j] = bend[j, i] = inputs.finite("ln L near the maximum", corners) @ [1, 1, -1, -1]
    if np.linalg.eigvalsh(bend)[0] <= 0:
        raise FitError(f"ln L is not peaked at {point}, or the steps are too small to tell")
    return Fit(point, np.linalg.inv(bend) * np.outer(sizes, sizes), float(log_l(*point)))


def scan_interval(values: ArrayLike, log_l: ArrayLike, *, cl: float = ONE_SIGMA) -> Interval:
    """The outermost crossings of a scanned profile, with straight lines between its points.

    From a landscape, the profile of the first parameter is `landscape.max(axis=1)`.
    """
    x, curve = inputs.finite("values", values, ndim=1, at_least=3), np.asarray(log_l, dtype=float)
    inputs.positive("the spacing of the values", np.diff(x))
    if curve.shape != x.shape or not np.isfinite(curve.max()):
        raise ValueError("log_l needs one number or −inf for each value, and a finite maximum")
    excess = 2 * (curve.max() - curve) - threshold(cl)
    first, last = np.flatnonzero(excess <= 0)[[0, -1]]
    if first == 0 or last == len(x) - 1:
        raise ValueError("the interval reaches the end of the scan: widen it")

    def crossing(inner: int, outer: int) -> float:
        share = excess[inner] / (excess[inner] - excess[outer])
        return float(x[inner] + share * (x[outer] - x[inner]))

    return Interval(crossing(first, first - 1), crossing(last, last + 1))


def profile(log_l: LogLikelihood, fit: Fit, index: int, values: ArrayLike) -> Array:
    """The highest ln L with parameter `index` held at each of the `values`.

    Each fit starts from its inner neighbour. It gives −inf if that start is not allowed.
    """
    held, grid = _held(fit, index), inputs.finite("values", values, ndim=1)
    slope = fit.covariance[index] / fit.covariance[index, index]
    curve, order = np.empty(len(grid)), np.argsort(np.abs(grid - fit.values[index]))
    is_above = grid[order] >= fit.values[index]
    for side in (order[is_above], order[~is_above]):
        point = fit.values
        for i in side:
            if fit.limits is None or fit.limits[index, 0] <= grid[i] <= fit.limits[index, 1]:
                point, curve[i] = _refit(log_l, fit, held, point, (grid[i] - point[index]) * slope)
            else:
                curve[i] = -np.inf
    return curve


def profile_interval(
    log_l: LogLikelihood, fit: Fit, index: int, *, cl: float = ONE_SIGMA
) -> Interval:
    """The interval that MINOS gives for parameter `index`. It ends early at a limit."""
    held, level = _held(fit, index), threshold(cl)
    one_sigma = fit.covariance[index] / fit.errors[index]
    ends = (_edge(log_l, fit, held, sign * one_sigma, level)[index] for sign in (-1, 1))
    return Interval(*map(float, ends))


def contour(
    log_l: LogLikelihood,
    fit: Fit,
    pair: tuple[int, int] = (0, 1),
    *,
    cl: float = ONE_SIGMA,
    n_points: int = 40,
) -> Array:
    """Points around the joint region of two parameters, of shape (n_points, 2).

    They are found along rays from the maximum, so a region that curls round is cut short.
    """
    held, level = _held(fit, *pair), threshold(cl, 2)
    # Rays that are evenly spread once the error ellipse is stretched into a circle.
    axes = np.linalg.solve(np.linalg.cholesky(fit.covariance[held][:, held]), fit.covariance[held])
    angles = np.linspace(0, 2 * np.pi, inputs.count("n_points", n_points, at_least=3), False)
    rays = np.c_[np.cos(angles), np.sin(angles)] @ axes
    return np.array([_edge(log_l, fit, held, ray, level)[held] for ray in rays])


def _edge(log_l: LogLikelihood, fit: Fit, held: list[int], ray: Array, level: float) -> Array:
    """Walk along `ray`, whose length is 1σ, until Δ(−2 ln L) reaches `level`.

    The search is for the height √Δ, which rises in a straight line if ln L is a parabola.
    """
    point, goal = fit.values, math.sqrt(level)
    near, near_height, far, far_height, step = 0.0, 0.0, math.inf, math.inf, goal
    for _ in range(MAX_STEPS):
        trial, top = _refit(log_l, fit, held, point, step * ray)
        while top == -np.inf and step > PRECISION:
            step /= 2
            trial, top = _refit(log_l, fit, held, point, step * ray)
        if top == -np.inf or np.array_equal(trial[held], point[held]):
            return point  # the edge of what is allowed
        height = math.sqrt(max(2 * (fit.log_l - top), 0.0))
        if height > goal:
            far, far_height = near + step, height
        else:
            near, near_height, point = near + step, height, trial
        if abs(height - goal) < PRECISION or far - near < 1e-6 * near:
            return trial
        if far < math.inf:
            share = (goal - near_height) / (far_height - near_height)
            step = (far - near) * min(max(share, 0.05), 0.95)
        else:
            step = near * (goal / max(near_height, goal / 3) - 1)
            step = max(step, 0.05 * near)  # overshoot a little rather than creep
    raise FitError(f"Δ(−2 ln L) never reaches {level:.3g}: the data give no bound towards {point}")


def _refit(
    log_l: LogLikelihood, fit: Fit, held: list[int], origin: Array, move: Array
) -> tuple[Array, float]:
    """Move from `origin`, and maximise over all but the `held` parameters: the point and ln L."""
    start = origin + move if fit.limits is None else np.clip(origin + move, *fit.limits.T)
    free = np.setdiff1d(np.arange(len(start)), held)
    top = float(log_l(*start))
    if top == -np.inf:  # the others may have been carried too far
        start[free] = origin[free]
        top = float(log_l(*start))
    if math.isnan(top):
        raise ValueError(f"ln L is NaN at {start}. Return −inf where parameters are not allowed")
    if top == -np.inf:
        return origin, top
    if free.size:
        minuit = likelihood.minimiser(log_l, start, fit.errors, fit.limits)
        for index in held:
            minuit.fixed[index] = True
        if not minuit.migrad().valid:
            raise FitError(f"the fit of the other parameters did not converge from {start}")
        start, top = np.array(minuit.values), -minuit.fval
    if top > fit.log_l + 0.01:  # a hundred times MIGRAD's tolerance
        raise FitError(f"ln L is higher at {start} than at the fit: start again from there")
    return start, top


def _held(fit: Fit, *indices: int) -> list[int]:
    held = [inputs.count("a parameter's index", index) for index in indices]
    if max(held) >= len(fit.values) or len(set(held)) < len(held):
        raise ValueError(f"expected different indices below {len(fit.values)}, not {held}")
    return held
