"""Batched fits and raster scans of 1 + αx + βx², against loops over iminuit."""

from collections.abc import Iterator

import numpy as np
from iminuit import Minuit
from iminuit.cost import UnbinnedNLL

from benchmarks.peers.race import LargeJobs, Race, timed
from reference import linear_density, quadratic
from reference.inputs import Array

LO, HI, TRUTH = -0.95, 0.95, (0.5, 0.5)
MODEL = linear_density.polynomial((1, 2), LO, HI)
AREAS = np.asarray(MODEL.areas)


def experiments(n_experiments: int, n_events: int) -> Array:
    rng = np.random.default_rng(1)
    samples = np.empty((n_experiments, n_events))
    for row in samples:
        row[:] = quadratic.sample(n_events, *TRUTH, LO, HI, rng=rng)
    return samples


def minuit_fit(events: Array) -> Array:
    """Values and errors. Minuit gets the gradient, the truth as its start, and its fastest mode."""
    terms, n = np.array([events, events**2]), len(events)

    def cost(theta: Array) -> float:
        return float(n * np.log(AREAS[0] + AREAS[1:] @ theta) - np.log(1 + theta @ terms).sum())

    def gradient(theta: Array) -> Array:
        area = AREAS[0] + AREAS[1:] @ theta
        return np.asarray(n * AREAS[1:] / area - terms @ (1 / (1 + theta @ terms)))

    minuit = Minuit(cost, TRUTH, grad=gradient)
    minuit.errordef, minuit.strategy = Minuit.LIKELIHOOD, 0
    minuit.errors = np.array([2.5, 5.4]) / np.sqrt(n)
    minuit.migrad().hesse()
    return np.array([minuit.values, minuit.errors])


def fits(n_experiments: int, n_events: int, target: float | None) -> Race:
    samples = experiments(n_experiments, n_events)
    ours, found = timed(lambda: linear_density.fit_many(MODEL, samples))
    with np.errstate(invalid="ignore"):  # Minuit may try a negative density
        theirs, peer = timed(lambda: np.array([minuit_fit(events) for events in samples]))
    shift = np.max(np.abs(found.values - peer[:, 0]) / found.errors)
    stretch = np.max(np.abs(found.errors / peer[:, 1] - 1))
    return Race(
        f"{n_experiments:,} pseudo-experiment fits with errors, {n_events:,} events each",
        "an iminuit loop with gradients",
        ours,
        theirs,
        target,
        f"values agree within {shift:.2g}σ and errors within {stretch:.2%}",
        # MIGRAD stops about 0.01σ from the top, and its errors belong to that point.
        is_accurate=bool(found.valid.all() and shift < 0.05 and stretch < 0.02),
    )


def axes(size: int) -> tuple[Array, Array]:
    return np.linspace(0.2, 0.8, size), np.linspace(0, 1, size)


def raster(size: int, n_events: int, target: float | None) -> Race:
    (events,), (alphas, betas) = experiments(1, n_events), axes(size)

    def pdf(x: Array, alpha: float, beta: float) -> Array:
        scale = 1 / quadratic.area(alpha, beta, LO, HI)
        return np.asarray(scale + x * (alpha * scale + beta * scale * x))

    def loop() -> Array:
        cost = UnbinnedNLL(events, pdf)  # −2 ln L
        return np.array([[cost(a, b) / -2 for b in betas.tolist()] for a in alphas.tolist()])

    ours, landscape = timed(lambda: linear_density.raster_scan(MODEL, events, alphas, betas))
    theirs, peer = timed(loop)
    gap = np.abs(landscape - peer).max()
    return Race(
        f"{size} × {size} raster, {n_events:,} events",
        "an iminuit UnbinnedNLL loop",
        ours,
        theirs,
        target,
        f"ln L agrees within {gap:.1g}",
        is_accurate=bool(gap < 1e-8),
    )


def races() -> Iterator[Race]:
    yield fits(1000, 2000, target=4)
    yield fits(30, 300, target=None)
    yield fits(100, 100_000, target=None)
    yield raster(200, 2000, target=2.5)
    yield raster(20, 200, target=None)
    yield raster(60, 100_000, target=None)


def large_jobs() -> LargeJobs:
    return {
        "10,000 fits of 2,000 events": lambda: linear_density.fit_many(
            MODEL, experiments(10_000, 2000)
        ),
        "200 × 200 raster, 20,000 events": lambda: linear_density.raster_scan(
            MODEL, experiments(1, 20_000)[0], *axes(200)
        ),
    }
