"""A Poisson Feldman-Cousins belt, against a loop over μ that uses numpy within each μ."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from benchmarks.peers.race import LargeJobs, Race, timed
from reference import feldman_cousins
from reference.inputs import Array

BACKGROUND, CL = 3.0, 0.9


def loop_over_mu(mus: Array) -> Array:
    """The usual construction, on few counts, with all that does not depend on μ computed once."""
    largest = mus.max() + BACKGROUND
    n = np.arange(int(largest + 3 * np.sqrt(largest) + 5), dtype=float)
    log_factorial, best = special.gammaln(n + 1), np.maximum(n, BACKGROUND)
    log_best = n * np.log(best) - best
    edges = []
    for mean in (mus + BACKGROUND).tolist():
        log_p = n * np.log(mean) - mean
        order = (log_best - log_p).argsort()
        held = np.exp(log_p - log_factorial)[order].cumsum()
        taken = order[: held.searchsorted(CL) + 1]
        edges.append((taken.min(), taken.max()))
    return np.transpose(edges)


def race(largest: float, points: int, target: float | None) -> Race:
    mus = np.linspace(0, largest, points)
    ours, belt = timed(lambda: feldman_cousins.poisson_belt(mus, BACKGROUND, CL), repeats=7)
    theirs, edges = timed(lambda: loop_over_mu(mus), repeats=7)
    different = np.count_nonzero(np.array(belt) != edges)
    return Race(
        f"a Poisson Feldman-Cousins belt, {points:,} values of μ up to {largest:g}",
        "a loop over μ",
        ours,
        theirs,
        target,
        f"{different} of {edges.size:,} edges differ",
        different == 0,
    )


def races() -> Iterator[Race]:
    yield race(50, 10_001, 20)  # the paper's grid, in steps of 0.005
    yield race(10, 201, None)
    yield race(500, 50_001, None)


def large_jobs() -> LargeJobs:
    mus = np.linspace(0, 500, 100_001)
    return {"a belt of 100,001 values of μ": lambda: feldman_cousins.poisson_belt(mus, BACKGROUND)}
