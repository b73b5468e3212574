"""A light assignment: a Gaussian KDE and a Metropolis sampler. See also `peer_checks`."""

import math

import numpy as np

from grader.checks import Comparisons, Exercise, Rng, Student, close, numbers, stationary
from reference import kde

exercise = Exercise()
gaussian_kde, metropolis = exercise.task("gaussian_kde"), exercise.task("metropolis")


@gaussian_kde.check(points=1)
def density(student: Student, rng: Rng) -> Comparisons:
    """The estimate is a mean of Gaussians."""
    x, data, h = rng.normal(size=40), rng.normal(size=60), rng.uniform(0.3, 0.8)
    yield close(student(x, data, h), kde.density(x, data, h), at={"x": x})


@metropolis.random_check(points=1, size=1500)
def chains(student: Student, rng: Rng, n: int) -> Comparisons:
    """Chains stay in an exponential target."""
    starts = rng.exponential(size=n)

    def log_prob(x: float) -> float:
        return -x if x >= 0 else -math.inf

    returned = student.many((log_prob, start, 2.0, 6, student.rng) for start in starts.tolist())
    move_rate = math.exp(2) * math.erfc(math.sqrt(2))
    yield from stationary(
        numbers(returned, (n, 6)), starts, lambda x: -np.expm1(-x.clip(0)), move_rate
    )
