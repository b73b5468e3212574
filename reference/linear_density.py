"""Fast likelihoods for a density that is linear in its parameters:

    f(x) ∝ t₀(x) + θ₁ t₁(x) + … + θₖ tₖ(x)

Polynomials and mixtures of fixed shapes are of this kind. Use `fit_many` for pseudo-experiments,
`fit` for one sample and `raster_scan` for a landscape. Other models need `reference.likelihood`.

The parameters have no limits. As in any unbinned fit, f must be positive only at the events, so a
fit to a few dozen of them can dip below zero elsewhere.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reference import inputs
from reference.inputs import Array
from reference.likelihood import Fit, FitError

# Numbers in a block of work: few enough to stay in the processor's cache.
BLOCK = 2**16
MAX_STEPS = 100
# A fit ends when the next step is shorter than this, in units of the fit's own errors.
PRECISION = 1e-4


@dataclass(frozen=True)
class LinearDensity:
    terms: Callable[[Array], Sequence[ArrayLike]]
    """t₀(x), …, tₖ(x) for an array x of any shape. t₀ must be positive; a constant will do."""
    areas: ArrayLike
    """The integral of each term from lo to hi."""
    lo: float
    hi: float

    def __post_init__(self) -> None:
        inputs.interval(self.lo, self.hi)
        areas = inputs.finite("areas", self.areas, ndim=1, at_least=2)
        inputs.positive("the first term's area", areas[0])


@dataclass(frozen=True)
class Fits:
    """A row for each sample. Those that are not `valid` hold NaN."""

    values: Array
    covariance: Array
    log_l: Array

    @property
    def valid(self) -> NDArray[np.bool_]:
        return np.isfinite(self.log_l)

    @property
    def errors(self) -> Array:
        return np.sqrt(np.diagonal(self.covariance, axis1=1, axis2=2))


def polynomial(
    powers: Sequence[int], lo: float, hi: float, *, signs: ArrayLike = 1.0
) -> LinearDensity:
    """1 + Σ signⱼ θⱼ x^powerⱼ. For 1 + αx + βx² − γx⁵, pass (1, 2, 5) and signs=(1, 1, −1)."""
    exponents = [inputs.count("each power", power, at_least=1) for power in powers]
    if not exponents or len(set(exponents)) < len(exponents):
        raise ValueError(f"powers must be one or more different numbers, not {powers}")
    factors = inputs.finite("signs", signs)
    if factors.shape not in ((), (len(exponents),)):
        raise ValueError(f"signs needs one value for each power, but has shape {factors.shape}")
    pairs = [*zip(np.broadcast_to(factors, len(exponents)), exponents, strict=True)]

    def terms(x: Array) -> list[ArrayLike]:
        ladder = [x]  # products, as x**5 is many times slower, most of all for a negative x
        while len(ladder) < max(exponents):
            ladder.append(ladder[-1] * x)
        return [1.0, *(sign * ladder[power - 1] for sign, power in pairs)]

    areas = [sign * (hi ** (power + 1) - lo ** (power + 1)) / (power + 1) for sign, power in pairs]
    return LinearDensity(terms, [hi - lo, *areas], lo, hi)


def log_likelihood(model: LinearDensity, data: ArrayLike, parameters: ArrayLike) -> Array:
    """ln L at many points, given along the last axis. It is −inf where f ≤ 0 at some event."""
    terms = _terms(model, _events(model, data, ndim=1))
    points, (n_terms, n_events) = inputs.finite("parameters", parameters), terms.shape
    if points.shape[-1:] != (n_terms - 1,):
        raise ValueError(f"the model has {n_terms - 1} parameter(s), but got shape {points.shape}")
    weights = np.insert(points.reshape(-1, n_terms - 1), 0, 1.0, axis=1)
    log_l, rows = np.empty(len(weights)), max(1, BLOCK // n_events)
    with np.errstate(divide="ignore", invalid="ignore"):
        for start in range(0, len(weights), rows):
            heights = weights[start : start + rows] @ terms
            log_l[start : start + rows] = np.log(heights, out=heights).sum(axis=1)
        log_l -= n_events * np.log(weights @ np.asarray(model.areas))
    return np.where(np.isfinite(log_l), log_l, -np.inf).reshape(points.shape[:-1])


def raster_scan(model: LinearDensity, data: ArrayLike, *axes: ArrayLike) -> Array:
    """ln L on a grid with one axis for each parameter, in their order."""
    grids = [inputs.finite("each axis", axis, ndim=1, at_least=1) for axis in axes]
    return log_likelihood(model, data, np.stack(np.meshgrid(*grids, indexing="ij"), axis=-1))


def fit(model: LinearDensity, data: ArrayLike) -> Fit:
    """The maximum of ln L. It needs no start, as there is never more than one."""
    fits = fit_many(model, _events(model, data, ndim=1)[None])
    if not fits.valid[0]:
        raise FitError("ln L has no peak at finite parameters: too few events, or redundant terms")
    return Fit(fits.values[0], fits.covariance[0], float(fits.log_l[0]))


def fit_many(model: LinearDensity, samples: ArrayLike) -> Fits:
    """One fit for each row of `samples`. Look at `valid`: a small sample may have no maximum."""
    events = _events(model, samples, ndim=2)
    rows = max(1, BLOCK // (2 * events.shape[1]))
    blocks = [_fit_block(model, events[i : i + rows]) for i in range(0, len(events), rows)]
    return Fits(*map(np.concatenate, zip(*blocks, strict=True)))


def _fit_block(model: LinearDensity, events: Array) -> tuple[Array, Array, Array]:
    """With areas A and φ = θ / (A₀ + θ·A), the normalised density is t₀/A₀ (1 + φ·u).

    Here uⱼ = A₀ tⱼ/t₀ − Aⱼ. In φ, ln L is concave, so Newton's method cannot miss the maximum.
    """
    terms, all_areas = _terms(model, events), np.asarray(model.areas, dtype=float)
    base, areas = terms[0] / all_areas[0], all_areas[1:]
    u = (terms[1:] / base - areas[:, None, None]).swapaxes(0, 1)  # sample, parameter, event
    phi, covariance, heights, converged = _climb(u)

    rest = 1 - phi @ areas  # not positive if the maximum lies beyond θ = ∞
    rest[~converged | (rest <= 0)] = np.nan
    scale = all_areas[0] / rest[:, None]
    jacobian = scale[..., None] * (np.eye(len(areas)) + (phi / rest[:, None])[..., None] * areas)
    log_l = np.where(np.isnan(rest), np.nan, np.log(base * heights).sum(axis=1))
    return scale * phi, jacobian @ covariance @ jacobian.mT, log_l


def _climb(u: Array) -> tuple[Array, Array, Array, NDArray[np.bool_]]:
    """Newton's method for Σ ln(1 + φ·u): φ, its covariance, the heights 1 + φ·u, and success."""
    phi, heights = np.zeros(u.shape[:2]), np.ones((len(u), 1, u.shape[2]))
    for _ in range(MAX_STEPS):
        scores = u / heights
        gradient = scores.sum(axis=2)
        covariance, is_peaked = _inverse(np.vecdot(scores[:, :, None], scores[:, None]))
        step = (covariance @ gradient[..., None])[..., 0]
        is_there = np.vecdot(step, gradient) < PRECISION**2
        if (is_there | ~is_peaked).all():
            break
        # A step that at most halves any height stays allowed, and is sure to raise ln L.
        growth = step[:, None] @ scores
        size = is_peaked / np.maximum(1, -2 * growth.min(axis=(1, 2)))
        phi += size[:, None] * step
        growth *= size[:, None, None]
        heights *= 1 + growth
    return phi, covariance, heights[:, 0], is_there & is_peaked


def _inverse(curvature: Array) -> tuple[Array, NDArray[np.bool_]]:
    """The inverse of each matrix, and whether it has one, whatever the parameters' units are."""
    scales = np.sqrt(np.diagonal(curvature, axis1=1, axis2=2))
    scales = np.where(scales > 0, scales, 1.0)
    units = scales[:, :, None] * scales[:, None]
    scaled = curvature / units
    is_regular = np.linalg.eigvalsh(scaled)[:, 0] > 1e-12
    scaled[~is_regular] = np.eye(scaled.shape[1])
    return np.linalg.inv(scaled) / units, is_regular


def _terms(model: LinearDensity, events: Array) -> Array:
    columns = np.broadcast_arrays(events, *model.terms(events))[1:]
    terms = inputs.finite("the terms", np.stack(columns))
    inputs.same_length(terms=terms, areas=np.asarray(model.areas))
    inputs.positive("the first term", terms[0])
    return terms


def _events(model: LinearDensity, data: ArrayLike, ndim: int) -> Array:
    events = inputs.finite("data", data, ndim=ndim, at_least=1)
    if events.size == 0:
        raise ValueError(f"each sample needs at least 1 event, but the shape is {events.shape}")
    if events.min() < model.lo or events.max() > model.hi:
        raise ValueError(
            f"data run from {events.min():g} to {events.max():g}, past [{model.lo}, {model.hi}]"
        )
    return events
