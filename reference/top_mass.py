"""A mass from unbinned templates: a KDE of simulated events is p(x | m) for each hypothesis m.

`simulate` is a toy with the right look, not a detector simulation. Masses are in GeV.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from reference import inputs, kde
from reference.inputs import Array
from reference.likelihood import FitError

Simulate = Callable[[int, float, np.random.Generator], Array]

WRONG_SHARE = 0.3
PEAK_WIDTH = 0.07
TAIL_START = 80.0
TAIL_SCALE = 0.2


class Estimate(NamedTuple):
    mass: float
    error: float


class Pulls(NamedTuple):
    bias: float
    mean: float
    width: float


def simulate(n: int, mass: float, rng: np.random.Generator) -> Array:
    """Reconstructed masses: a peak skewed low by lost energy, and a tail of wrong combinations."""
    inputs.count("n", n)
    inputs.positive("mass", mass, ndim=0)
    peak = mass * (1 - PEAK_WIDTH * rng.gumbel(size=n))
    tail = TAIL_START + rng.gamma(3, TAIL_SCALE * mass, n)
    return np.where(rng.random(n) < WRONG_SHARE, tail, peak)


def peak_cdf(x: ArrayLike, mass: float) -> Array:
    z = (inputs.finite("x", x) - mass) / (PEAK_WIDTH * inputs.positive("mass", mass))
    return np.asarray(-np.expm1(-np.exp(np.minimum(z, 50))))


def tail_cdf(x: ArrayLike, mass: float) -> Array:
    t = (inputs.finite("x", x) - TAIL_START) / (TAIL_SCALE * inputs.positive("mass", mass))
    t = np.clip(t, 0, 700)
    return np.asarray(1 - np.exp(-t) * (1 + t + t**2 / 2))


def cdf(x: ArrayLike, mass: float, wrong_share: float = WRONG_SHARE) -> Array:
    """The distribution function of `simulate`."""
    return (1 - wrong_share) * peak_cdf(x, mass) + wrong_share * tail_cdf(x, mass)


def likelihood_curve(
    events: ArrayLike, templates: Sequence[ArrayLike] | Array, bandwidth: ArrayLike
) -> Array:
    """l(m) = −Σ ln p(xᵢ | m) for each template. Events may have several dimensions.

    Cut events and templates to a window that every template fills: where one is thin, a single
    event can sway l by hundreds.
    """
    points = inputs.finite("events", events, at_least=1)
    return np.array([-kde.log_density(points, sample, bandwidth).sum() for sample in templates])


def fit_parabola(masses: ArrayLike, curve: ArrayLike, *, points: int = 5) -> Estimate:
    """The minimum of a parabola through the `points` around the lowest, and where it rises by ½."""
    inputs.count("points", points, at_least=3)
    grid = inputs.finite("masses", masses, ndim=1, at_least=points)
    values = inputs.finite("curve", curve, ndim=1)
    inputs.same_length(masses=grid, curve=values)
    if (grid[1:] <= grid[:-1]).any():
        raise ValueError("masses must increase")
    lowest = int(values.argmin())
    first = min(max(lowest - points // 2, 0), len(grid) - points)
    near = slice(first, first + points)
    # Measured from the lowest point, the powers of m stay small and the fit well conditioned.
    powers = np.vander(grid[near] - grid[lowest], 3)
    a, b, _ = np.linalg.lstsq(powers, values[near] - values[lowest])[0]
    if a <= 0:
        raise FitError("the curve has no minimum: widen the mass range or enlarge the templates")
    return Estimate(float(grid[lowest] - b / (2 * a)), float((2 * a) ** -0.5))


def pseudo_experiments(
    simulate: Simulate,
    masses: ArrayLike,
    true_mass: float,
    *,
    n_template: int,
    n_events: int,
    bandwidth: float,
    n_experiments: int,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Estimates and errors from repeating the whole analysis, with new templates every time."""
    grid = inputs.finite("masses", masses, ndim=1)
    fits = []
    for _ in range(inputs.count("n_experiments", n_experiments, at_least=1)):
        templates = [simulate(n_template, mass, rng) for mass in grid.tolist()]
        events = simulate(n_events, true_mass, rng)
        fits.append(fit_parabola(grid, likelihood_curve(events, templates, bandwidth)))
    estimates, errors = np.transpose(fits)
    return estimates, errors


def pulls(estimates: ArrayLike, errors: ArrayLike, truth: float) -> Pulls:
    """A method is calibrated if its bias and its pulls' mean are 0, and their width is 1."""
    residuals = inputs.finite("estimates", estimates, ndim=1, at_least=2) - truth
    sigmas = inputs.positive("errors", errors, ndim=1)
    inputs.same_length(estimates=residuals, errors=sigmas)
    scaled = residuals / sigmas
    return Pulls(float(residuals.mean()), float(scaled.mean()), float(scaled.std(ddof=1)))
