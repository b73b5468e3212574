"""Checks for nested sampling."""

import math
from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from grader.checks import (
    Array,
    Comparisons,
    Exercise,
    Figure,
    Plot,
    Rng,
    Student,
    any_of,
    close,
    described,
    follows,
    holds,
    numbers,
    parts,
    when,
    within_noise,
)
from grader.checks.pictures import beside, dots, line
from grader.checks.values import Batch
from reference import nested

exercise = Exercise(
    forbid=["nestle.sample", "dynesty.NestedSampler", "dynesty.DynamicNestedSampler"]
)

Prior = tuple[str, float, float]
Function = Callable[[Any], Any]

# For each run. Other rules for X and ΔX move ln Z by only a few times 1/n_live. The rest is room
# for drawing the shrinkages at random, which is sound but widens the scatter by √2.
ALLOWANCE = 0.25
WHY = f"each run scatters by √(H / n_live), and sound variants may differ by {ALLOWANCE} more"


def uniform_cdf(u: Array) -> Array:
    return np.clip(u, 0, 1)


def midpoints(n: int) -> Array:
    return (np.arange(n) + 0.5) / n


def integral(log_l: Array) -> tuple[float, float]:
    """The true ln Z and H, from ln L on cells of equal prior probability."""
    log_z = float(np.logaddexp.reduce(log_l, axis=None) - math.log(log_l.size))
    return log_z, float(np.mean(np.exp(log_l - log_z) * (log_l - log_z)))


class Pyramid:
    """A peak whose contours are boxes in the unit cube, so that X is known at every point.

    The priors are log-uniform, and ln L = top − steepness · X. After Buchner, arXiv:1407.5459.
    """

    def __init__(self, rng: Rng, ndim: int) -> None:
        self.ndim, self.top, self.steepness = ndim, rng.uniform(-9, -6), rng.uniform(2.5, 3)
        self.lows, self.ratios = rng.uniform(2, 5, ndim), rng.uniform(10, 30, ndim)

    def problem(self) -> tuple[Function, Function, int]:
        lows, ratios, top, steepness = self.lows, self.ratios, self.top, self.steepness
        scales = list(zip(lows.tolist(), np.log(ratios).tolist(), strict=True))

        def log_likelihood(theta: Any) -> float:
            side = 0.0
            for value, (low, log_ratio) in zip(np.ravel(theta).tolist(), scales, strict=True):
                side = max(side, abs(2 * math.log(abs(value) / low or 1e-300) / log_ratio - 1))
            return top - steepness * side ** len(scales)

        return (
            described(f"a peak of ln L = {top:.4g}, with boxes for contours", log_likelihood),
            described("a log-uniform prior for each parameter", lambda u: lows * ratios**u),
            self.ndim,
        )

    def units(self, points: Array) -> Array:
        return np.asarray(np.log(points / self.lows) / np.log(self.ratios))

    def volumes(self, points: Array) -> Array:
        return np.asarray(np.abs(2 * self.units(points) - 1).max(axis=1) ** self.ndim)

    def log_l(self, volumes: Any) -> Any:
        return self.top - self.steepness * volumes

    def contains(self, points: Array) -> Comparisons:
        outside = np.count_nonzero(~(self.volumes(points) <= 1 + 1e-5))
        yield holds(
            outside == 0,
            "Some points lie outside the prior.",
            observed=f"{outside:,} of {len(points):,}",
            expected="none",
            mistakes={"unit-cube": when(np.all((points > 0) & (points < 1)))},
        )


unit_to_prior = exercise.task(
    "unit_to_prior",
    hints=[
        "u = 0 should give a prior's lower limit, u = 0.5 its median and u = 1 its upper limit.",
        "Treat one parameter at a time. A log-uniform θ is the exponential of a uniform ln θ.",
    ],
    mistakes={
        "one-range": "You use one range for all parameters. Each has its own.",
        "high-as-width": "A uniform prior is high − low wide, but yours is `high` wide.",
        "variance-as-sigma": "You mix up σ and σ². The width given is the standard deviation σ.",
    },
)


def quantile(u: float, kind: str, a: float, b: float) -> float:
    if kind == "gaussian":
        return NormalDist(a, b).inv_cdf(u)
    return a + u * (b - a) if kind == "uniform" else math.exp(math.log(a) + u * math.log(b / a))


@unit_to_prior.check(points=2)
def follows_each_prior(student: Student, rng: Rng) -> Comparisons:
    """Each parameter follows its own prior: uniform, log-uniform or Gaussian."""
    for kinds in (["uniform"] * 3, ["log-uniform", "gaussian", "uniform", "gaussian"]):
        u = rng.uniform(0.05, 0.4, len(kinds)) + rng.choice([0, 0.55], len(kinds))
        priors = [(kind, rng.uniform(0.5, 2), rng.uniform(3, 9)) for kind in kinds]

        def theta(priors: Sequence[Prior], u: Array = u) -> list[float]:
            return [quantile(share, *prior) for share, prior in zip(u, priors, strict=True)]

        mistakes = {
            "one-range": any_of([theta([(k, a, b) for k in kinds]) for _, a, b in priors]),
            "high-as-width": theta([(k, a, a + b if k == "uniform" else b) for k, a, b in priors]),
            "variance-as-sigma": any_of(
                [
                    theta([(k, a, b**power if k == "gaussian" else b) for k, a, b in priors])
                    for power in (0.5, 2)
                ]
            ),
        }
        yield close(student(u, priors), theta(priors), "θ", at={"u": u}, mistakes=mistakes)


rings_log_likelihood = exercise.task(
    "rings_log_likelihood",
    hints=[
        "On a lone ring of amplitude 1, with σ = 0.1, L is 3.989 and ln L is 1.384.",
        "Work out the log of each ring's term, without exp. Then combine them with np.logaddexp.",
    ],
    mistakes={
        "adds-logs": "You add the rings' logarithms, which multiplies them. Add the rings.",
        "no-amplitudes": "Every ring has the same height. Multiply each by its amplitude.",
        "underflow": "L underflows to zero before you take its log. Stay with logarithms.",
    },
)


def ring_terms(points: Array, rings: Any, sigma: float) -> Array:
    """The log of each ring's term, of shape (points, rings)."""
    amplitudes, x0, y0, radii = np.transpose(rings)
    d = np.hypot(points[:, :1] - x0, points[:, 1:] - y0) - radii
    return np.asarray(np.log(amplitudes / (sigma * math.sqrt(2 * math.pi))) - (d / sigma) ** 2 / 2)


def rings_log_l(points: Array, rings: Any, sigma: float) -> Array:
    return np.asarray(np.logaddexp.reduce(ring_terms(points, rings, sigma), axis=1))


def some_rings(rng: Rng, n: int) -> list[tuple[float, ...]]:
    return list(map(tuple, rng.uniform([1.2, 2.3, 2.3, 0.8], [2, 3.2, 3.2, 2], (n, 4)).tolist()))


@rings_log_likelihood.check(points=1)
def adds_the_rings(student: Student, rng: Rng) -> Comparisons:
    """ln L is the log of the sum of the rings."""
    points, rings, sigma = rng.uniform(1, 4.5, (12, 2)), some_rings(rng, 3), rng.uniform(0.3, 0.5)
    terms = ring_terms(points, rings, sigma)
    mistakes = {
        "variance-as-sigma": any_of(rings_log_l(points, rings, sigma**k) for k in (0.5, 2)),
        "adds-logs": terms.sum(axis=1),
        "no-amplitudes": rings_log_l(points, [(1, *ring[1:]) for ring in rings], sigma),
    }
    log_l = student.many((theta, rings, sigma) for theta in points)
    yield close(log_l, rings_log_l(points, rings, sigma), "ln L", mistakes=mistakes)


@rings_log_likelihood.check(points=1)
def works_far_away(student: Student, rng: Rng) -> Comparisons:
    """ln L is right far from every ring."""
    theta, rings = rng.uniform(9, 10, 2), some_rings(rng, 2)
    expected = rings_log_l(theta[None], rings, 0.1)[0]
    yield close(student(theta, rings, 0.1), expected, "ln L", mistakes={"underflow": -np.inf})


weigh_run = exercise.task(
    "weigh_run",
    hints=[
        "The m + n volumes ΔX must add up to 1. If every L is 1, then ln Z = 0 and H = 0.",
        "Form ln L + ln ΔX for each point. `np.logaddexp.reduce` sums such logs to ln Z.",
    ],
    mistakes={
        "no-live-points": "The last live points are missing. They hold the volume that is left.",
        "volume-for-shell": "You weight a dead point by the whole volume X, not by its shell ΔX.",
        "live-unshared": "Each live point gets all the volume left. They must share it.",
        "unnormalised": "Your weights add up to Z. Divide by it.",
    },
)


def short_run(rng: Rng, top: float) -> tuple[Array, Array]:
    """ln L of the dead and of the live points, stopped so early that both matter."""
    n = int(rng.integers(8, 13))
    volumes = np.exp(-np.cumsum(rng.uniform(0.5, 1.5, 2 * n + 5)) / n)
    return top - 6 * volumes, top - 6 * volumes[-1] * rng.random(n)


@weigh_run.check(points=2)
def sums_the_shells(student: Student, rng: Rng) -> Comparisons:
    """ln Z, the weights and H follow from the shells of the dead points and from the live ones."""
    dead, live = short_run(rng, rng.uniform(4, 6))
    log_z, weights, information = parts(student(dead, live), "log_z", "weights", "information")
    run, n = nested.weigh(dead, live), len(live)
    of_dead, of_live = run.weights[:-n].sum(), run.weights[-n:].sum()
    shares = math.expm1(1 / n), -math.expm1(-1 / n)  # ΔX over the X after, and before, a death
    mistakes = {
        "no-live-points": run.log_z + math.log(of_dead),
        "volume-for-shell": any_of(run.log_z + math.log(of_dead / s + of_live) for s in shares),
        "live-unshared": run.log_z + math.log(of_dead + n * of_live),
    }
    yield close(log_z, run.log_z, "ln Z", mistakes=mistakes)
    masses = run.weights * math.exp(run.log_z)
    yield close(weights, run.weights, "the list of weights", mistakes={"unnormalised": masses})
    yield close(information, run.information, "the information H")


@weigh_run.check(points=1)
def survives_tiny_likelihoods(student: Student, rng: Rng) -> Comparisons:
    """The sums are right when ln L is near −1000."""
    dead, live = short_run(rng, rng.uniform(-990, -950))
    log_z, weights, _ = parts(student(dead, live), "log_z", "weights", "information")
    run = nested.weigh(dead, live)
    yield close(log_z, run.log_z, "ln Z", mistakes={"underflow": -np.inf})
    yield close(weights, run.weights, "the list of weights")


draw_above = exercise.task(
    "draw_above",
    hints=[
        "Plot 1,000 draws for the example. They should fill a disc evenly, right up to its edge.",
        "Draw u, transform it, and evaluate ln L. Return the first point that passes.",
    ],
    mistakes={
        "unit-cube": "You return points u of the unit cube. Return the parameters θ.",
        "l-for-log-l": "You use L where ln L belongs.",
        "one-number-for-all": "All parameters share one random number. Draw one for each.",
        "prefers-high-l": "Your draws crowd towards the peak. Take the first point that passes.",
        "gives-up": "You fail only at a high threshold. Do not limit the number of tries.",
    },
    seconds=60,
)


def draws(student: Student, peak: Pyramid, volume: float, n: int) -> tuple[Array, Array]:
    results = student.many([(*peak.problem(), peak.log_l(volume), student.rng)] * n)
    points, log_l = zip(*(parts(result, "theta", "log_l") for result in results), strict=True)
    return numbers(Batch(points), (n, peak.ndim)), numbers(Batch(log_l), (n,))


@draw_above.random_check(points=2, size=22_000)
def fills_the_contour(student: Student, rng: Rng, n: int) -> Comparisons:
    """The draws lie above the threshold, even a high one, and follow the prior there."""
    for ndim, volume, size in ((2, rng.uniform(0.4, 0.5), n), (3, 1 / 1500, 14)):
        peak = Pyramid(rng, ndim)
        points, log_l = draws(student, peak, volume, size)
        yield from peak.contains(points)
        shares, units = peak.volumes(points) / volume, peak.units(points)
        yield holds(
            shares.max() < 1 + 1e-3,
            "Some draws have an ln L below the threshold.",
            observed=f"ln L = {peak.log_l(volume * shares.max()):.6g}",
            expected=f"above {peak.log_l(volume):.6g}",
            mistakes={"gives-up": when(size != n)},
        )
        expected = peak.log_l(volume * shares)
        yield close(log_l, expected, "ln L", mistakes={"l-for-log-l": np.exp(expected)})
        if size == n:
            is_diagonal = np.allclose(units[:, 0], units[:, 1])
            mistakes = {
                "one-number-for-all": when(is_diagonal),
                "prefers-high-l": when(np.mean(shares) < 0.4 and not is_diagonal),
            }
            across = (units - 0.5) / math.sqrt(volume) + 0.5
            for values, what in (
                (shares, "the volumes X at your draws, over X at the threshold,"),
                (across, "the draws' positions across the allowed box, from 0 to 1,"),
            ):
                yield follows(values, uniform_cdf, what, mistakes=mistakes)


log_evidence = exercise.task(
    "log_evidence",
    hints=[
        "Print X, the lowest ln L and ln Z every 100 steps. ln L must rise, and ln Z level off.",
        "Keep only ln L of the live points, and a list of the dead ones' for `weigh_run`. "
        "In logarithms, the rule to stop is ln L_max + ln X < ln 0.01 + ln Z.",
    ],
    mistakes={
        "z-for-log-z": "You return Z. Return its logarithm.",
        "misses-the-peak": (
            "Your run ends before it has climbed the peak. Does your loop run at all, and until "
            "the rule to stop is met?"
        ),
    },
    seconds=30,
)


RINGS = [(1, 2.5, 3.1, 2), (1.5, 2.7, 2.7, 1)]


def rings_problem(height: float) -> tuple[Function, Function, int]:
    """The lesson's rings, times a constant."""
    top = math.log(height / (0.1 * math.sqrt(2 * math.pi)))

    def log_likelihood(theta: Any) -> float:
        x, y = np.asarray(theta).tolist()
        outer = -50 * (math.hypot(x - 2.5, y - 3.1) - 2) ** 2
        inner = -50 * (math.hypot(x - 2.7, y - 2.7) - 1) ** 2 + math.log(1.5)
        return top + max(outer, inner) + math.log1p(math.exp(-abs(outer - inner)))

    return (
        described(f"the lesson's two rings, times {height:.4g}", log_likelihood),
        described("flat on [0, 6]²", lambda u: np.multiply(u, 6.0)),
        2,
    )


def two_rings(rng: Rng) -> tuple[tuple[Function, Function, int], Array]:
    """The rings as a problem, and as ln L on a grid."""
    height = math.exp(rng.uniform(3.6, 4))  # so that Z, ln Z and L_max are far apart
    grid = 6 * np.stack(np.meshgrid(midpoints(100), midpoints(100)), axis=-1).reshape(-1, 2)
    return rings_problem(height), rings_log_l(grid, RINGS, 0.1) + math.log(height)


@log_evidence.random_check(points=2, size=100)
def finds_the_evidence(student: Student, rng: Rng, n: int) -> Comparisons:
    """ln Z is right within a run's noise: for the rings, and for a peak in three dimensions."""
    (rings, rings_grid), peak = two_rings(rng), Pyramid(rng, 3)
    grids = rings_grid, peak.log_l(midpoints(1000))
    log_z, information = np.transpose([integral(grid) for grid in grids])
    # One comparison for both, so that a mistake is named only if it explains both.
    estimates = student.many((*problem, n, student.rng) for problem in (rings, peak.problem()))
    values, sigma = numbers(estimates, (2,)), np.sqrt(information / n)
    # ln ∫ exp(L) dX falls short of L_max by only the log of a volume.
    shortfall = np.exp([grid.max() for grid in grids]) - values
    mistakes = {
        "z-for-log-z": when(np.all(np.abs(np.log(values) - log_z) < ALLOWANCE + 5 * sigma)),
        "l-for-log-l": when(np.all((shortfall > -1) & (shortfall < 10))),
        "volume-for-shell": log_z + math.log(n),
    }
    names = "the rings", "the peak"
    yield within_noise(
        values, log_z, sigma, "ln Z", why=WHY, allowance=ALLOWANCE, names=names, mistakes=mistakes
    )


@log_evidence.check(points=1)
def climbs_to_a_hidden_peak(student: Student, rng: Rng) -> Comparisons:
    """A run finds a steep peak even if all of its first live points miss it."""
    top = rng.uniform(1, 2)

    def log_likelihood(theta: Any) -> float:
        volume = abs(float(theta[0]))
        return top - volume - 600 * max(volume - 0.1, 0)

    problem = (
        described("a peak with steep walls at ±0.1", log_likelihood),
        described("flat on [−1, 1]", lambda u: np.array([2 * u[0] - 1])),
        1,
    )
    log_z, _ = integral(np.array([log_likelihood([x]) for x in midpoints(1000)]))
    # Six prior draws miss the peak every other time, and their mean L is then far too low.
    # A nested run scatters by only 0.6, and falls 12 short less than once in 10¹² runs.
    runs = numbers(student.many([(*problem, 6, student.rng)] * 16), (16,))
    lowest = runs.min()
    yield holds(
        runs.max() > lowest,
        "Every run gives the same ln Z.",
        observed=f"{lowest:.4g} in each of 16 runs",
        expected=f"{log_z:.1f} ± 0.6",
    )
    yield holds(
        lowest > log_z - 12,
        "With 6 live points, some runs give an ln Z that is far too low.",
        observed=f"{lowest:.1f} in the lowest of 16 runs",
        expected=f"{log_z:.1f} ± 0.6",
        mistakes={"misses-the-peak": when(True)},
    )


posterior_samples = exercise.task(
    "posterior_samples",
    hints=[
        "Plot ln L of your points against their index. It should rise until the live ones begin.",
        "Start from `log_evidence`. Keep the live θ beside their ln L, and save each as it dies.",
    ],
    mistakes={
        "prior-average": (
            "Your points are plain draws from the prior. Weighting them by L is not nested "
            "sampling: each new point must lie above the one that died."
        ),
        "overwritten": (
            "Only the last live points are left. A row of an array is a view, which changes when "
            "you replace that row: save a copy."
        ),
        "no-volumes": "Your weights are proportional to L alone. Each needs its volume ΔX too.",
        "stops-early": "Your run stops too soon. Go on until L_max · X < 0.01 Z.",
    },
    seconds=30,
)

# As Z ≤ L_max, no run can stop before X = 0.01, which takes 4.6 deaths for each live point.
SURE_DEATHS = 4


@posterior_samples.random_check(points=3, size=80)
def is_a_nested_run(student: Student, rng: Rng, n: int) -> Comparisons:
    """The points shrink the volume as those of a nested run do, and have its weights."""
    peak = Pyramid(rng, 2)
    points, weights = parts(student(*peak.problem(), n, student.rng), "points", "weights")
    size = max(len(weights) if isinstance(weights, list) else np.size(weights), 1)
    points, weights = numbers(points, (size, 2)), numbers(weights, (size,))
    yield from peak.contains(points)
    volumes = peak.volumes(points)
    order, distinct = np.argsort(-volumes), len(np.unique(points, axis=0))
    # A nested run has a mean X of 0.15 ± 0.02, and prior draws have 0.5.
    yield holds(
        volumes.mean() < 0.4,
        "The points do not close in on the peak.",
        observed=f"contours that hold {volumes.mean():.0%} of the prior, on average",
        expected="about 15%",
        mistakes={"prior-average": when(distinct == size and volumes.mean() < 0.6)},
    )
    yield holds(
        distinct > (SURE_DEATHS + 1) * n,
        "There are too few different points for a run that has met the rule to stop.",
        observed=f"{distinct:,}",
        expected=f"over {(SURE_DEATHS + 1) * n:,}",
        mistakes={"overwritten": when(distinct == n < size)},
    )
    # Each X is the last one times the largest of n uniform numbers, whose nth power is uniform.
    first = np.r_[1, volumes[order[: SURE_DEATHS * n]]]
    what = "the ratios of one dead point's volume X to the last one's, to the power n_live,"
    shrinks = follows((first[1:] / first[:-1]) ** n, uniform_cdf, what)
    yield shrinks

    log_l, ranks, deaths = peak.log_l(volumes), np.argsort(order), size - n
    only_dead, left = np.exp(log_l - ranks / n), math.exp(-deaths / n)
    masses = np.where(ranks < deaths, -math.expm1(-1 / n) * only_dead, np.exp(log_l) * left / n)
    mistakes = {
        "no-volumes": np.exp(log_l) / np.exp(log_l).sum(),
        "no-live-points": only_dead / only_dead.sum(),
    }
    yield close(weights, masses / masses.sum(), "the list of weights", mistakes=mistakes)

    if shrinks:  # otherwise X is not what the rule takes it to be, and that is the fault to report
        rest = math.exp(log_l.max()) * left / masses.sum()
        yield holds(
            rest < 0.013,  # room for testing the rule a step earlier, or with another sum for Z
            "The run ends before the rule to stop is met.",
            observed=f"L_max · X = {rest:.3f} Z",
            expected="under 0.01 Z",
            mistakes={"stops-early": when(True)},
        )


@posterior_samples.figure
def samples_of_the_rings(student: Student, rng: Rng) -> Figure:
    """A run with 50 live points closes in on the lesson's two rings, and samples both."""
    n_live, turn = 50, np.linspace(0, 2 * np.pi, 80)
    circles = [
        line(x + radius * np.cos(turn), y + radius * np.sin(turn), faint=True)
        for _, x, y, radius in RINGS
    ]

    def draw(run: tuple[Any, ...]) -> Plot:
        weights = numbers(run[1], (np.size(run[1]),))
        points = numbers(run[0], (len(weights), 2))
        chosen = np.unique(np.searchsorted(np.cumsum(weights) / weights.sum(), midpoints(300)))
        samples, others = points[chosen], np.delete(points, chosen, axis=0)
        marks = [
            *circles,
            dots(others[:, 0], others[:, 1], "other points", faint=True),
            dots(samples[:, 0], samples[:, 1], "posterior samples"),
        ]
        return Plot("x", "y", marks, x_range=(0, 6), y_range=(0, 6), equal_scales=True)

    run = nested.sample(
        lambda points: rings_log_l(points, RINGS, 0.1),
        lambda u: 6 * u,
        2,
        rng=rng,
        n_live=n_live,
        tolerance=0.01,
    )
    return beside(
        draw,
        lambda: parts(student(*rings_problem(1), n_live, student.rng), "points", "weights"),
        (run.points, run.weights),
    )


log_bayes_factor = exercise.task(
    "log_bayes_factor",
    hints=[
        'With a signal prior of ("uniform", 0, 0.001) the models agree, and ln B is about 0.',
        "Call `log_evidence` twice: with θ = (s, b), and with θ = (b,). `math.lgamma(k + 1)` is "
        "ln(k!).",
    ],
    mistakes={
        "best-fits": "You compare the best fits. Compare the evidences, which average over priors.",
        "swapped-models": "Your ln B has the wrong sign. The model with a signal belongs on top.",
        "b-for-log-b": "You return B. Return its logarithm.",
    },
    seconds=30,
)


@log_bayes_factor.random_check(points=3, size=50)
def weighs_signal_against_background(student: Student, rng: Rng, n: int) -> Comparisons:
    """ln B compares the evidences for a count with and without a signal."""
    count, most, least = int(rng.integers(44, 50)), rng.uniform(160, 180), rng.uniform(18, 20)
    s, b = most * midpoints(400)[:, None], least + midpoints(20)
    (log_z1, h1), (log_z0, h0) = (integral(count * np.log(mean) - mean) for mean in (s + b, b))
    log_b, sigma = log_z1 - log_z0, math.sqrt((h1 + h0) / n)
    priors = ("uniform", 0.0, most), ("uniform", least, least + 1)
    estimate = numbers(student(count, *priors, n, student.rng), ())
    best_ratio = count * math.log(count / (least + 1)) - count + least + 1
    is_best_fit = abs(estimate - best_ratio) < 0.01  # a fit has no noise
    if not is_best_fit:  # a count of zero must give a number too, but would crash a fit
        numbers(student(0, ("uniform", 0.0, 2.0), ("uniform", 1.0, 2.0), 20, student.rng), ())
    mistakes = {
        "best-fits": when(is_best_fit),
        "swapped-models": -log_b,
        "b-for-log-b": when(abs(np.log(estimate) - log_b) < 5 * sigma),
    }
    yield within_noise(
        estimate, log_b, sigma, "ln B", why=WHY, allowance=2 * ALLOWANCE, mistakes=mistakes
    )
