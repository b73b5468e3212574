"""Kernel density estimates against scipy's exact one and KDEpy's binned one."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from benchmarks.peers.race import LargeJobs, Race, timed
from reference import binned_kde, kde
from reference.inputs import Array


def two_peaks(n: int, d: int, seed: int) -> Array:
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, d)) + 4 * (rng.random((n, 1)) < 0.4)


def in_turns(ours: Callable[[], object], peer: Callable[[], object], turns: int) -> list[float]:
    """The least time of each. Taking turns lets a busy spell slow both alike."""
    times = [[timed(job, 2)[0] for job in (ours, peer)] for _ in range(turns)]
    return [min(column) for column in zip(*times, strict=True)]


def exact(n_data: int, n_points: int, d: int, target: float | None) -> Race:
    from scipy.stats import gaussian_kde

    data, points = two_peaks(n_data, d, 1), two_peaks(n_points, d, 2)
    peer = gaussian_kde(data.T, "silverman")

    def estimate() -> Array:
        # scipy's kernel has the data's covariance, so the same job starts with a change of axes.
        whiten = np.linalg.inv(np.linalg.cholesky(peer.covariance)).T
        return np.asarray(kde.density(points @ whiten, data @ whiten, 1) * np.linalg.det(whiten))

    our_seconds, peer_seconds = in_turns(estimate, lambda: peer(points.T), 10 if target else 2)
    gap = np.abs(estimate() / peer(points.T) - 1).max()
    return Race(
        f"exact KDE, {n_data:,} × {n_points:,} points, {d}-D",
        "scipy gaussian_kde",
        our_seconds,
        peer_seconds,
        target,
        f"the densities differ by at most {gap:.0e} of their value",
        gap < 1e-10,
    )


def binned(n: int, d: int, size: int, target: float | None) -> Race:
    from KDEpy import FFTKDE

    data, h = two_peaks(n, d, 1), 0.15
    estimate = partial(binned_kde.on_grid, data, h, points=size)
    axes, ours = estimate()
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, d)

    def peer() -> Array:
        return np.asarray(FFTKDE(bw=h).fit(data).evaluate(grid))

    our_seconds, peer_seconds = in_turns(estimate, peer, 30 if target else 5)
    some = np.random.default_rng(3).choice(
        len(grid), 100, replace=False, p=ours.ravel() / ours.sum()
    )
    truth = kde.density(grid[some], data, h)
    our_error, peer_error = (np.abs(f.ravel()[some] - truth).max() for f in (ours, peer()))
    return Race(
        f"binned KDE, {n:,} points, {d}-D",
        "KDEpy FFTKDE",
        our_seconds,
        peer_seconds,
        target,
        f"off the exact sum by {our_error:.0e} and {peer_error:.0e}, on a grid of {len(grid):,}",
        our_error <= peer_error,
    )


def races() -> Iterator[Race]:
    for d in (1, 3):
        yield exact(5000, 2000, d, target=3)
    yield exact(100, 50, 1, target=None)
    yield exact(50_000, 3000, 2, target=None)
    yield binned(10**6, 1, 1024, target=1)
    yield binned(1000, 1, 1024, target=None)
    yield binned(5 * 10**6, 1, 4096, target=None)
    yield binned(10**6, 2, 256, target=None)


def large_jobs() -> LargeJobs:
    return {
        "exact KDE, 50,000 × 20,000 points, 3-D": lambda: kde.density(
            two_peaks(20_000, 3, 2), two_peaks(50_000, 3, 1), 0.3
        ),
        "binned KDE, 1e7 points": lambda: binned_kde.on_grid(two_peaks(10**7, 1, 1), 0.1),
    }
