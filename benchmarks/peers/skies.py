"""The KS distance of many skies from isotropy, against scipy's pair distances and a histogram."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.peers.race import LargeJobs, Race, timed
from reference import isotropy, sky, two_point
from reference.inputs import Array

BINS = 200
AUGER_EVENTS = 32_187
# The squared chord 2 − 2 cos φ is the cheapest distance, and its even bins are even in cos φ.
EDGES = np.linspace(0, 4, BINS + 1)

Histogram = Callable[[Array], ArrayLike]
# numpy bins by arithmetic when it is given a range, and by sorting when it is given edges.
HISTOGRAMS: list[Histogram] = [
    lambda chords: np.histogram(chords, BINS, (0, 4))[0],
    lambda chords: np.histogram(chords, EDGES)[0],
]
BY_HAND: list[Histogram] = [
    lambda chords: np.bincount((chords * (BINS / 4)).astype(np.intp), minlength=BINS)
]


def ours(skies: Array) -> Array:
    angles, curves = two_point.bin_angles(BINS), two_point.binned_correlation(skies, BINS)
    return two_point.distance(curves, two_point.isotropic_correlation(angles), angles)


def theirs(skies: Array, histogram: Histogram) -> Array:
    from scipy.spatial.distance import pdist

    counts = np.array([histogram(pdist(events, "sqeuclidean")) for events in skies])
    curves = counts.cumsum(axis=1) / counts[0].sum()
    return np.asarray(np.abs(curves - EDGES[1:] / 4).max(axis=1))


def race(n_skies: int, n: int, target: float | None, *, by_hand: bool = False) -> Race:
    skies = sky.isotropic(n_skies * n, rng=np.random.default_rng(1)).reshape(n_skies, n, 3)
    our_seconds, distances = timed(partial(ours, skies), 5)
    runs = [timed(partial(theirs, skies, each)) for each in (BY_HAND if by_hand else HISTOGRAMS)]
    peer_seconds, peer_distances = min(runs, key=lambda run: run[0])
    gap = np.abs(distances - peer_distances).max()
    return Race(
        f"KS distance of {n_skies:,} skies of {n:,} events, binned",
        f"scipy pdist and {'bins by hand' if by_hand else 'the faster np.histogram'}",
        our_seconds,
        peer_seconds,
        target,
        f"the distances differ by at most {gap:.0e}",
        gap < 1e-12,
    )


def races() -> Iterator[Race]:
    yield race(10_000, 100, target=3)
    yield race(10_000, 100, target=None, by_hand=True)
    yield race(1000, 15, target=None)
    yield race(10, 3000, target=None)


def large_jobs() -> LargeJobs:
    rng = np.random.default_rng(1)
    return {
        "KS distance of 1e5 skies of 100 events": lambda: isotropy.simulated_distances(
            100, 10**5, rng=rng
        ),
        f"all pairs of {AUGER_EVENTS:,} events, binned": lambda: two_point.binned_correlation(
            sky.AUGER.sample(AUGER_EVENTS, rng=rng)
        ),
        f"all pairs of {AUGER_EVENTS:,} events, at 180 angles": lambda: two_point.correlation(
            sky.AUGER.sample(AUGER_EVENTS, rng=rng), np.radians(np.arange(1, 181))
        ),
    }
