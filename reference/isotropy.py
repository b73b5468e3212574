"""Are these arrival directions isotropic? Tests by the two-point correlation.

Each event is in N − 1 pairs, so the pairs are not independent and the Kolmogorov-Smirnov tables do
not apply. The p-values here come from simulated skies.

| you want                                          | use                    |
|---------------------------------------------------|------------------------|
| a p-value, for the whole sky or a known exposure  | `simulation_test`      |
| a p-value that needs no model of the exposure     | `scrambling_test`      |
| the chance of discovering a dipole or a hot spot  | `power`                |
| the statistic's distribution, for your own use    | `simulated_distances`  |

`p` chooses the Lᵖ distance, and is Kolmogorov and Smirnov's by default. `angles` are where the
curves are compared. The default, 200 even steps in cos φ, is the fastest, but its first step is 8°:
give your own to look for tighter clusters. Choose both before you look at the data.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from reference import inputs, sky, toys, two_point
from reference.inputs import Array

BINS = 200
# Events, or values of C, held at once.
BATCH = 2**17


class IsotropyTest(NamedTuple):
    p_value: float
    """Never below 1 / (n_skies + 1)."""
    distance: float
    null_distances: Array


class Power(NamedTuple):
    value: float
    error: float
    """The binomial error of the signal skies. The null skies' noise comes on top."""


def simulation_test(
    directions: ArrayLike,
    *,
    observatory: sky.Observatory | None = None,
    n_skies: int = 9999,
    p: float = np.inf,
    angles: ArrayLike | None = None,
    rng: np.random.Generator,
) -> IsotropyTest:
    """Compare with skies of as many events from an isotropic flux, as `observatory` sees them."""
    events = sky.as_directions(directions, ndim=2)
    expected = two_point.isotropic_correlation(_grid(angles), observatory)
    observed = two_point.distance(_curves(events, angles), expected, _grid(angles), p)
    null = simulated_distances(
        len(events), n_skies, observatory=observatory, p=p, angles=angles, rng=rng
    )
    return IsotropyTest(toys.p_value(float(observed), null), float(observed), null)


def scrambling_test(
    directions: ArrayLike,
    *,
    n_skies: int = 9999,
    p: float = np.inf,
    angles: ArrayLike | None = None,
    rng: np.random.Generator,
) -> IsotropyTest:
    """Compare with the same events at random right ascensions. See `sky.scrambled`."""
    events, grid = sky.as_directions(directions, ndim=2), _grid(angles)
    batches = [_curves(events[None], angles)]
    for size in _batch_sizes(n_skies, len(events), grid):
        batches.append(_curves(sky.scrambled(np.tile(events, (size, 1, 1)), rng=rng), angles))
    # The mean includes the data, so that all skies are treated alike and the p-value is exact.
    mean = np.sum([curves.sum(axis=0) for curves in batches], axis=0) / (n_skies + 1)
    distances = np.concatenate([two_point.distance(curves, mean, grid, p) for curves in batches])
    observed, null = distances[0], distances[1:]
    return IsotropyTest(toys.p_value(float(observed), null), float(observed), null)


def power(
    flux: sky.Flux,
    n_events: int,
    *,
    observatory: sky.Observatory | None = None,
    alpha: float = 0.05,
    n_skies: int = 1999,
    p: float = np.inf,
    angles: ArrayLike | None = None,
    rng: np.random.Generator,
) -> Power:
    """The share of skies with this flux for which `simulation_test` gives at most `alpha`."""
    if not 1 / (inputs.count("n_skies", n_skies, at_least=1) + 1) <= alpha < 1:
        raise ValueError(f"alpha must be below 1 and at least 1 / (n_skies + 1), not {alpha:g}")
    signal, null = (
        simulated_distances(
            n_events, n_skies, flux=source, observatory=observatory, p=p, angles=angles, rng=rng
        )
        for source in (flux, None)
    )
    share = float(np.mean(toys.p_values(signal, null) <= alpha))
    return Power(share, (share * (1 - share) / n_skies) ** 0.5)


def simulated_distances(
    n_events: int,
    n_skies: int,
    *,
    flux: sky.Flux | None = None,
    observatory: sky.Observatory | None = None,
    p: float = np.inf,
    angles: ArrayLike | None = None,
    rng: np.random.Generator,
) -> Array:
    """For each simulated sky, the distance of its curve from the mean curve of isotropy."""
    inputs.count("n_events", n_events, at_least=2)
    sample: sky.Sampler = sky.isotropic if observatory is None else observatory.sample
    if flux is not None:
        sample = sky.with_flux(flux, sample)
    grid, distances = _grid(angles), []
    expected = two_point.isotropic_correlation(grid, observatory)
    for size in _batch_sizes(n_skies, n_events, grid):
        skies = sample(size * n_events, rng=rng).reshape(size, n_events, 3)
        distances.append(two_point.distance(_curves(skies, angles), expected, grid, p))
    return np.concatenate(distances)


def _grid(angles: ArrayLike | None) -> Array:
    if angles is None:
        return two_point.bin_angles(BINS)
    return inputs.finite("angles", angles, ndim=1, at_least=1)


def _curves(skies: Array, angles: ArrayLike | None) -> Array:
    if angles is None:
        return two_point.binned_correlation(skies, BINS)
    return two_point.correlation(skies, angles)


def _batch_sizes(n_skies: int, n_events: int, grid: Array) -> Iterator[int]:
    inputs.count("n_skies", n_skies, at_least=1)
    size = max(1, BATCH // max(n_events, len(grid)))
    return (min(size, n_skies - start) for start in range(0, n_skies, size))
