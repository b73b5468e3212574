"""Directions on the sky: coordinates, simulated skies, an observatory's exposure, and maps.

A direction is a unit vector (cos δ cos α, cos δ sin α, sin δ), with α the right ascension and δ the
declination. A sky of N events has shape (N, 3). All angles are in radians.

| you want                                       | use                           |
|------------------------------------------------|-------------------------------|
| vectors from a catalogue, and back             | `unit_vectors`, `coordinates` |
| a sky with no preferred direction              | `isotropic`                   |
| the same as an observatory sees it             | `Observatory.sample`          |
| the same with the exposure taken from the data | `scrambled`                   |
| a sky with a source in it                      | `with_flux`                   |
| counts in cells of equal area                  | `counts_map`                  |
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from reference import inputs
from reference.inputs import Array

MAX_BATCH = 2**18

Flux = Callable[[Array], Array]
"""The flux from each of some directions, scaled to lie between 0 and 1."""


class Sampler(Protocol):
    """Draws n independent directions, as `isotropic` and `Observatory.sample` do."""

    def __call__(self, n: int, /, *, rng: np.random.Generator) -> Array: ...


def unit_vectors(right_ascension: ArrayLike, declination: ArrayLike) -> Array:
    """Directions of shape (..., 3)."""
    alpha = inputs.finite("right_ascension", right_ascension)
    return _vectors(alpha, np.sin(_latitudes("declination", declination)))


def coordinates(directions: ArrayLike) -> tuple[Array, Array]:
    """(right ascension from 0 to 2π, declination)."""
    x, y, z = np.moveaxis(as_directions(directions), -1, 0)
    return np.arctan2(y, x) % (2 * np.pi), np.arctan2(z, np.hypot(x, y))


def as_directions(directions: ArrayLike, *, ndim: int | None = None) -> Array:
    """Checked unit vectors, with the rounding of their lengths removed."""
    vectors = inputs.finite("directions", directions, ndim=ndim)
    if vectors.shape[-1:] != (3,):
        raise ValueError(f"directions must have shape (..., 3), not {vectors.shape}")
    squares = np.einsum("...i,...i", vectors, vectors)
    error = max(1 - squares.min(initial=1), squares.max(initial=1) - 1)
    if error > 2e-3:
        raise ValueError(
            f"directions must be unit vectors, but their lengths run from {squares.min() ** 0.5:g} "
            f"to {squares.max() ** 0.5:g}"
        )
    return vectors if error < 1e-15 else np.asarray(vectors / np.sqrt(squares)[..., None])


def isotropic(n: int, *, rng: np.random.Generator) -> Array:
    """n directions with the same probability in every solid angle."""
    inputs.count("n", n)
    return _vectors(rng.uniform(0, 2 * np.pi, n), rng.uniform(-1, 1, n))


def scrambled(directions: ArrayLike, *, rng: np.random.Generator) -> Array:
    """The same declinations at random right ascensions.

    This is a null sky for any exposure that depends on declination alone. It needs no model of the
    detector, but is blind to a pattern that also depends on declination alone.
    """
    heights = as_directions(directions)[..., 2]
    return _vectors(rng.uniform(0, 2 * np.pi, heights.shape), heights)


@dataclass(frozen=True)
class Observatory:
    """A flat ground array that runs all day and is fully efficient up to `max_zenith`."""

    latitude: float
    max_zenith: float

    def __post_init__(self) -> None:
        _latitudes("latitude", self.latitude)
        if not 0 < self.max_zenith <= np.pi / 2:
            raise ValueError(f"max_zenith must be in (0, π/2] radians, not {self.max_zenith:g}")

    def exposure(self, declination: ArrayLike) -> Array:
        """The exposure relative to its mean over the sky (Sommers, Astropart. Phys. 14, 271)."""
        delta = _latitudes("declination", declination)
        steady = np.sin(self.latitude) * np.sin(delta)  # cos θ = steady + swing cos(hour angle)
        swing = np.cos(self.latitude) * np.cos(delta)
        setting = np.arccos(np.clip((np.cos(self.max_zenith) - steady) / swing, -1, 1))
        daily_mean = (swing * np.sin(setting) + steady * setting) / np.pi
        return np.asarray(4 * np.maximum(daily_mean, 0) / np.sin(self.max_zenith) ** 2)

    def sample(self, n: int, *, rng: np.random.Generator) -> Array:
        """n events from an isotropic flux."""
        inputs.count("n", n)
        # The array's projected area goes as cos θ, which makes sin²θ uniform.
        sin_squared = rng.uniform(0, np.sin(self.max_zenith) ** 2, n)
        up, north = (
            np.sqrt(1 - sin_squared),
            np.sqrt(sin_squared) * np.cos(rng.uniform(0, np.pi, n)),
        )
        heights = np.sin(self.latitude) * up + np.cos(self.latitude) * north
        return _vectors(rng.uniform(0, 2 * np.pi, n), heights)


def dipole(axis: ArrayLike, amplitude: float) -> Flux:
    """A flux in proportion to 1 + amplitude × the cosine of the angle to `axis`."""
    pole = as_directions(axis, ndim=1)
    if not 0 <= amplitude <= 1:
        raise ValueError(f"amplitude must be between 0 and 1, not {amplitude:g}")
    return lambda directions: (1 + amplitude * (directions @ pole)) / (1 + amplitude)


def hot_spot(centre: ArrayLike, radius: float, contrast: float) -> Flux:
    """A flux that is `contrast` times as high within `radius` of `centre` as elsewhere."""
    middle = as_directions(centre, ndim=1)
    if not 0 < radius <= np.pi:
        raise ValueError(f"radius must be in (0, π] radians, not {radius:g}")
    top = max(1.0, float(inputs.positive("contrast", contrast)))
    return lambda directions: np.where(directions @ middle > np.cos(radius), contrast, 1) / top


def with_flux(flux: Flux, seen_by: Sampler = isotropic) -> Sampler:
    """A sampler of this flux times the exposure of `seen_by`, by accept-reject."""

    def sample(n: int, /, *, rng: np.random.Generator) -> Array:
        inputs.count("n", n)
        batches, kept, tried = [np.empty((0, 3))], 0, 0
        while kept < n:
            size = min(int(1.1 * (n - kept) * (tried + 2) / (kept + 1)) + 16, MAX_BATCH)
            candidates = seen_by(size, rng=rng)
            chances = inputs.finite("the flux", flux(candidates))
            if chances.min() < -1e-12 or chances.max() > 1 + 1e-12:
                raise ValueError("the flux must be scaled to lie between 0 and 1")
            batches.append(candidates[rng.random(size) < chances])
            kept, tried = kept + len(batches[-1]), tried + size
            if kept == 0 and tried > 10 * MAX_BATCH:
                raise ValueError("no event was accepted: the flux is zero in the field of view")
        return np.concatenate(batches)[:n]

    return sample


def counts_map(directions: ArrayLike, n_rows: int, n_columns: int) -> Array:
    """Events in cells of equal area: rows even in sin δ from the south, columns in α from 0."""
    shape = (
        inputs.count("n_rows", n_rows, at_least=1),
        inputs.count("n_columns", n_columns, at_least=1),
    )
    alpha, delta = coordinates(as_directions(directions, ndim=2))
    return np.histogram2d(np.sin(delta), alpha, shape, [(-1, 1), (0, 2 * np.pi)])[0]


def _vectors(alpha: Array, heights: Array) -> Array:
    radii = np.sqrt(np.maximum((1 - heights) * (1 + heights), 0))
    return np.stack(np.broadcast_arrays(radii * np.cos(alpha), radii * np.sin(alpha), heights), -1)


def _latitudes(name: str, value: ArrayLike) -> Array:
    angles = inputs.finite(name, value)
    if (np.abs(angles) > np.pi / 2 + 1e-6).any():
        raise ValueError(f"{name} must be between −π/2 and π/2: is it in degrees?")
    return angles.clip(-np.pi / 2, np.pi / 2)


AUGER = Observatory(np.radians(-35.2), np.radians(80))
TELESCOPE_ARRAY = Observatory(np.radians(39.3), np.radians(55))
