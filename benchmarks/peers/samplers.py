"""The adaptive sampler against emcee, and nested sampling against nestle and dynesty."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from benchmarks.peers.race import LargeJobs, Race, timed
from reference import adaptive_mcmc, convergence, nested
from reference.inputs import Array

# Every sampler's estimates must lie within this many of its own standard errors of the truth.
MAX_PULL = 4.5
# The moves and numbers of walkers that did best in a wider scan, each with the steps to run and to
# drop. WalkMove and DESnookerMove loop over the walkers, and were over ten times slower.
EMCEE_SETTINGS = [
    ("StretchMove", 512, 2500, 200),
    ("DEMove", 512, 1500, 100),
    ("DEMove", 1024, 1000, 100),
    ("KDEMove", 128, 1000, 50),
    ("KDEMove", 256, 600, 50),
]


@dataclass(frozen=True)
class Target:
    name: str
    ndim: int
    straighten: Callable[[Array], Array]
    """Maps the target to a standard Gaussian, with a constant Jacobian."""
    slowness: int = 1
    """How many times longer than on the Gaussian the chains must run."""

    def log_prob(self, points: Array) -> Array:
        z = self.straighten(points)
        return np.asarray(-0.5 * np.einsum("ij,ij->i", z, z))


def correlated_gaussian(ndim: int, slowness: int = 1) -> Target:
    correlation = 0.9 ** np.abs(np.subtract.outer(np.arange(ndim), np.arange(ndim)))
    root = np.geomspace(0.3, 3, ndim)[:, None] * np.linalg.cholesky(correlation)
    whiten = np.linalg.inv(root).T
    return Target(f"a correlated Gaussian in {ndim}-D", ndim, lambda x: x @ whiten, slowness)


BANANA = Target(
    "a banana",
    2,
    lambda x: np.column_stack([x[:, 0] / 10, x[:, 1] + 0.03 * (x[:, 0] ** 2 - 100)]),
    slowness=3,
)


def our_chains(target: Target, n_steps: int) -> Array:
    rng = np.random.default_rng(1)
    starts = rng.normal(size=(500, target.ndim))
    return adaptive_mcmc.sample(target.log_prob, starts, n_steps, rng=rng).chains


def emcee_chains(target: Target, move: str, walkers: int, n_steps: int, burn_in: int) -> Array:
    import emcee

    moves = getattr(emcee.moves, move)()
    sampler = emcee.EnsembleSampler(
        walkers, target.ndim, target.log_prob, moves=moves, vectorize=True
    )
    sampler.random_state = np.random.RandomState(1).get_state()
    np.random.seed(1)  # KDEMove draws from the global generator
    starts = np.random.default_rng(1).normal(size=(walkers, target.ndim))
    sampler.run_mcmc(starts, n_steps * target.slowness)
    return np.asarray(sampler.get_chain(discard=burn_in * target.slowness).swapaxes(0, 1))


def score(target: Target, job: Callable[[], Array], repeats: int) -> tuple[float, float]:
    """Seconds for 100,000 effective samples, warm-up included, and the moments' worst pull."""
    seconds, chains = timed(job, repeats)
    effective_size = min(
        convergence.effective_size(chains[..., j], min_lengths=0) for j in range(target.ndim)
    )
    z = target.straighten(chains.reshape(-1, target.ndim)).reshape(chains.shape)
    errors = np.hstack([z.mean(axis=1), (z**2).mean(axis=1) - 1])  # a row for each chain
    pulls = errors.mean(axis=0) / errors.std(axis=0, ddof=1) * math.sqrt(len(chains))
    return 1e5 * seconds / effective_size, float(np.abs(pulls).max())


def race_emcee(target: Target, goal: float | None, settings: list[Any]) -> Race:
    ours, our_pull = score(target, partial(our_chains, target, 1500 * target.slowness), 2)
    (theirs, their_pull), (move, walkers, *_) = min(
        (score(target, partial(emcee_chains, target, *each), 1), each) for each in settings
    )
    return Race(
        f"100,000 effective samples of {target.name}",
        f"emcee ({move}, {walkers} walkers)",
        ours,
        theirs,
        goal,
        f"means and variances within {our_pull:.1f}σ of the truth, against {their_pull:.1f}σ",
        our_pull < MAX_PULL,
    )


SHELLS_LOG_Z = {2: -1.75, 5: -5.67, 10: -14.59}
LOG_HEIGHT = -math.log(0.1 * math.sqrt(2 * math.pi))
# All three stop at L_max X < 0.1 Z, which the peers state as the most that ln Z can still gain.
TOLERANCE = 0.1
DLOGZ = math.log1p(TOLERANCE)


def shells(points: Array) -> Array:
    across = (points[:, 1:] ** 2).sum(axis=1)
    left, right = (np.sqrt((points[:, 0] - x) ** 2 + across) - 2 for x in (-3.5, 3.5))
    return np.asarray(LOG_HEIGHT + np.logaddexp(-50 * left**2, -50 * right**2))


def shells_at(point: Array) -> float:
    """The peers ask for one point at a time, and for that `math` is far faster than numpy."""
    x, *rest = point.tolist()
    left, right = (-50 * (math.hypot(x - centre, *rest) - 2) ** 2 for centre in (-3.5, 3.5))
    return LOG_HEIGHT + max(left, right) + math.log1p(math.exp(-abs(left - right)))


def box(u: Array) -> Array:
    return 12 * u - 6


Estimate = tuple[float, float, int]
"""ln Z, its error, and the number of likelihood calls."""


def our_evidence(ndim: int, n_live: int, seed: int, log_l: nested.Vectorised = shells) -> Estimate:
    rng = np.random.default_rng(seed)
    run = nested.sample(log_l, box, ndim, rng=rng, n_live=n_live, tolerance=TOLERANCE)
    return run.log_z, run.error, run.n_calls


def nestle_evidence(ndim: int, n_live: int, seed: int) -> Estimate:
    import nestle

    state = np.random.RandomState(seed)
    run = nestle.sample(shells_at, box, ndim, n_live, "multi", n_live, dlogz=DLOGZ, rstate=state)
    return run.logz, run.logzerr, run.ncall


def dynesty_evidence(ndim: int, n_live: int, seed: int) -> Estimate:
    import dynesty

    options = {"sample": "unif", "bootstrap": 0, "rstate": np.random.default_rng(seed)}
    sampler = dynesty.NestedSampler(shells_at, box, ndim, n_live, **options)
    sampler.run_nested(dlogz=DLOGZ, print_progress=False)
    return sampler.results.logz[-1], sampler.results.logzerr[-1], sampler.ncall


def race_nested(
    ndim: int,
    n_live: int,
    goal: float | None = None,
    log_l: nested.Vectorised = shells,
    n_runs: int = 5,
) -> Race:
    def measure(evidence: Callable[[int, int, int], Estimate]) -> tuple[float, float, float, int]:
        runs = [timed(partial(evidence, ndim, n_live, seed), 1) for seed in range(n_runs)]
        log_z, errors, calls = np.transpose([estimate for _, estimate in runs])
        seconds = float(np.median([seconds for seconds, _ in runs]))
        return seconds, log_z.mean(), errors.mean() / math.sqrt(n_runs), int(calls.max())

    ours, log_z, error, calls = measure(partial(our_evidence, log_l=log_l))
    (theirs, their_log_z, their_error, their_calls), peer = min(
        (measure(nestle_evidence), "nestle"), (measure(dynesty_evidence), "dynesty")
    )
    truth, how = SHELLS_LOG_Z[ndim], "" if log_l is shells else ", L not vectorised"
    return Race(
        f"ln Z of {ndim}-D shells, {n_live} live points{how}",
        peer,
        ours,
        theirs,
        goal,
        f"{log_z:.2f} ± {error:.2f} against {their_log_z:.2f} ± {their_error:.2f} in {n_runs} runs "
        f"(true: {truth}); at most {calls:,} calls against {their_calls:,}",
        abs(log_z - truth) < MAX_PULL * error and (goal is None or calls <= 20_000),
    )


def races() -> Iterator[Race]:
    yield race_emcee(correlated_gaussian(5), 10, EMCEE_SETTINGS)
    yield race_emcee(BANANA, 10, EMCEE_SETTINGS)
    yield race_emcee(correlated_gaussian(2), None, EMCEE_SETTINGS[2:])
    yield race_emcee(correlated_gaussian(15, slowness=2), None, EMCEE_SETTINGS[1::3])
    yield race_nested(2, 500, goal=4)
    yield race_nested(2, 500, log_l=lambda points: np.array([*map(shells_at, points)]), n_runs=3)
    yield race_nested(2, 100)
    yield race_nested(10, 500, n_runs=2)


def large_jobs() -> LargeJobs:
    def long_chains() -> float:
        return convergence.effective_size(our_chains(correlated_gaussian(5), 15_000)[..., 0])

    return {
        "500 chains of 15,000 steps in 5-D (300 MB of states)": long_chains,
        "ln Z of 2-D shells, 5,000 live points": partial(our_evidence, 2, 5000, 0),
    }
