"""Checks for confidence intervals."""

import math
from functools import partial
from typing import Any, NamedTuple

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
    near_optimum,
    numbers,
    parts,
    when,
)
from grader.checks.pictures import beside, contour, dots, horizontal, line
from reference import intervals, likelihood
from reference.bootstrap import Coverage, central_interval, coverage, covers

exercise = Exercise()

# At 1σ from the maximum, the slope of √Δ has changed by about this share.
SKEW = 0.7
PARAMETERS = ("α", "β")
ENDS = {"parameter": np.c_[list(PARAMETERS)]}


class Peak(NamedTuple):
    log_l: likelihood.LogLikelihood
    best: Array
    sigmas: Array
    rho: float


def skewed_peak(rng: Rng) -> Peak:
    """A correlated peak that is no parabola, of a precise parameter and a loose one."""
    best, sigmas = rng.uniform([1, 800], [3, 1200]), rng.uniform([0.02, 30], [0.05, 60])
    (a0, b0), (sigma_a, sigma_b) = best.tolist(), sigmas.tolist()
    skew_a, skew_b, rho = (rng.choice([-1, 1], 3) * [SKEW, SKEW, rng.uniform(0.7, 0.85)]).tolist()
    top = rng.uniform(-120, -60)

    def log_l(alpha: Any, beta: Any) -> Any:
        """ln L with a skewed, correlated peak"""
        x, y = (alpha - a0) / sigma_a, (beta - b0) / sigma_b
        u, v = x + skew_a * ((1 + x * x) ** 0.5 - 1), y + skew_b * ((1 + y * y) ** 0.5 - 1)
        return top - (u * u - 2 * rho * u * v + v * v) / (2 * (1 - rho**2))

    return Peak(log_l, best, sigmas, rho)


def scanned_peak(rng: Rng) -> tuple[Array, Array, Array]:
    """(alphas, betas, landscape), with one corner that is impossible."""
    log_l, best, sigmas, _ = skewed_peak(rng)
    alphas = best[0] + sigmas[0] * (np.linspace(-10, 10, 161) + rng.uniform(-0.5, 0.5))
    betas = best[1] + sigmas[1] * (np.linspace(-10, 10, 151) + rng.uniform(-0.5, 0.5))
    landscape = np.array(log_l(alphas[:, None], betas))
    landscape[:3, :3] = -np.inf
    return alphas, betas, landscape


curvature_errors = exercise.task(
    "curvature_errors",
    hints=[
        "Work through the example by hand: its H is [[2, −1], [−1, 1]].",
        "Fill in H, invert the whole matrix with `np.linalg.inv`, and only then take roots.",
    ],
    mistakes={
        "inverts-the-diagonal": (
            "You take 1/√H for each parameter alone, as if the other were known. "
            "Invert the whole matrix."
        ),
        "curvature-factor-2": "Your errors are off by √2. H belongs to −ln L, with no factor 2.",
        "covariance-for-correlation": "You return V₀₁. Divide it by both errors.",
    },
    forbid=["iminuit.Minuit"],
)


def curvature_of(student: Student, rng: Rng) -> tuple[Array, likelihood.Fit]:
    log_l, best, sigmas, _ = skewed_peak(rng)
    steps = sigmas * rng.uniform(0.0008, 0.0012, 2)
    observed = numbers(student(log_l, best, steps), (3,))
    return observed, intervals.curvature(log_l, best, steps)


@curvature_errors.check(points=2)
def inverts_the_curvature(student: Student, rng: Rng) -> Comparisons:
    """The errors come from the inverse of the matrix of second derivatives."""
    observed, fit = curvature_of(student, rng)
    mistakes = {
        "inverts-the-diagonal": np.diag(np.linalg.inv(fit.covariance)) ** -0.5,
        "curvature-factor-2": any_of([fit.errors / math.sqrt(2), fit.errors * math.sqrt(2)]),
    }
    yield close(observed[:2], fit.errors, "the error", names=PARAMETERS, mistakes=mistakes)


@curvature_errors.check(points=1)
def has_the_correlation(student: Student, rng: Rng) -> Comparisons:
    """So does the correlation."""
    observed, fit = curvature_of(student, rng)
    mistakes = {"covariance-for-correlation": fit.covariance[0, 1]}
    yield close(observed[2], fit.correlation[0, 1], "ρ", mistakes=mistakes)


profile_intervals = exercise.task(
    "profile_intervals",
    hints=[
        "Plot Δ(α) against the alphas, with the threshold and your two ends.",
        "Take the minimum of Δ along one axis. Find the first and the last point under the "
        "threshold, and interpolate between each and its outer neighbour.",
    ],
    mistakes={
        "slices": (
            "You hold the other parameter at the fit. That is a slice: "
            "a profile lets it take its best value at every point."
        ),
        "marginalises": "You sum L over the other parameter. A profile takes its maximum.",
        "no-factor-2": "You compare the fall of ln L with the threshold. Δ is twice that fall.",
        "halved-threshold": (
            "Your threshold is half of what it should be. That suits ln L, but Δ is 2 ln L."
        ),
        "grid-ends": "Your ends are points of the grid. Interpolate between them.",
    },
)


def ends(axes: tuple[Array, Array], curves: tuple[Array, Array], threshold: float = 1) -> Array:
    cl = intervals.confidence_level(math.sqrt(threshold))
    pairs = zip(axes, curves, strict=True)
    return np.array([intervals.scan_interval(axis, curve, cl=cl) for axis, curve in pairs])


def profiles(landscape: Array) -> tuple[Array, Array]:
    return landscape.max(axis=1), landscape.max(axis=0)


@profile_intervals.check(points=3)
def follows_the_profile(student: Student, rng: Rng) -> Comparisons:
    """Each interval ends where its profile crosses the threshold."""
    for threshold in (1.0, rng.uniform(2, 3)):
        alphas, betas, landscape = scanned_peak(rng)
        observed = numbers(student(alphas, betas, landscape, threshold), (2, 2))
        axes, curves = (alphas, betas), profiles(landscape)
        i, j = np.unravel_index(landscape.argmax(), landscape.shape)
        sums = np.logaddexp.reduce(landscape, axis=1), np.logaddexp.reduce(landscape, axis=0)
        mistakes = {
            "slices": ends(axes, (landscape[:, j], landscape[i]), threshold),
            "marginalises": ends(axes, sums, threshold),
            "no-factor-2": ends(axes, curves, 2 * threshold),
            "halved-threshold": ends(axes, curves, threshold / 2),
            "grid-ends": when(np.isin(observed, np.r_[axes]).all()),
        }
        expected = ends(axes, curves, threshold)
        yield close(
            observed, expected, "the interval", at=ENDS, names=("low", "high"), mistakes=mistakes
        )


def around(axis: Array, profile: Array, reach: float) -> list[float]:
    """The part of an axis in which the profile's Δ is under `reach`."""
    near = axis[2 * (profile.max() - profile) < reach]
    return [float(near[0]), float(near[-1])]


@profile_intervals.figure
def profiles_with_intervals(student: Student, rng: Rng) -> Figure:
    """Each 1σ interval ends where its profile crosses Δ = 1, which a slice does too soon."""
    alphas, betas, landscape = scanned_peak(rng)
    axes, curves, top = (alphas, betas), profiles(landscape), landscape.max()
    i, j = np.unravel_index(landscape.argmax(), landscape.shape)
    slices = landscape[:, j], landscape[i]

    def panel(k: int, low: float, high: float) -> Plot:
        marks = [
            line(axes[k], 2 * (top - curves[k]), "profile"),
            line(axes[k], 2 * (top - slices[k]), "slice", faint=True),
            horizontal(1, faint=True),
            line([low, low, high, high], [0, 1, 1, 0], "interval"),
        ]
        return Plot(
            PARAMETERS[k], "Δ", marks, x_range=around(axes[k], curves[k], 4), y_range=(0, 4)
        )

    return beside(
        lambda found: [panel(k, *found[k]) for k in range(2)],
        lambda: numbers(student(alphas, betas, landscape, 1.0), (2, 2)),
        ends(axes, curves),
    )


confidence_region = exercise.task(
    "confidence_region",
    hints=[
        "Print your thresholds for 1, 2 and 3σ, and compare them with those in the task.",
        "`math.erf` gives CL. Set 1 − exp(−t/2) equal to it, and take the logarithm.",
    ],
    mistakes={
        "one-parameter-threshold": "n² is the threshold for one parameter. Two need a higher one.",
        "one-sided-level": "Your CL counts everything below +nσ. It is the share within ±nσ.",
    },
)


@confidence_region.check(points=1)
def has_the_joint_threshold(student: Student, rng: Rng) -> Comparisons:
    """The threshold is that for two parameters at once."""
    for n_sigma in (rng.uniform(1.2, 1.8), 3.0):
        observed, _ = parts(student(-rng.uniform(50, 60, (3, 4)), n_sigma), "threshold", "inside")
        cl = intervals.confidence_level(n_sigma)
        mistakes = {
            "halved-threshold": intervals.threshold(cl, 2) / 2,
            "one-parameter-threshold": n_sigma**2,
            "one-sided-level": intervals.threshold((1 + cl) / 2, 2),
        }
        yield close(observed, intervals.threshold(cl, 2), "the threshold", mistakes=mistakes)


@confidence_region.check(points=1)
def marks_the_region(student: Student, rng: Rng) -> Comparisons:
    """The region holds the points whose Δ is under the threshold."""
    _, _, landscape = scanned_peak(rng)
    _, inside = parts(student(landscape, 2.0), "threshold", "inside")
    delta = 2 * (landscape.max() - landscape)
    threshold = intervals.threshold(intervals.confidence_level(2), 2)
    mistakes = {"no-factor-2": delta <= 2 * threshold, "halved-threshold": delta <= threshold / 2}
    yield close(inside, delta <= threshold, "the region", at={"Δ": delta}, mistakes=mistakes)


@confidence_region.figure
def joint_regions(student: Student, rng: Rng) -> Figure:
    """The joint 1σ and 2σ regions of a skewed peak reach beyond the contour at Δ = 1."""
    alphas, betas, landscape = scanned_peak(rng)
    delta = 2 * (landscape.max() - landscape)
    i, j = np.unravel_index(landscape.argmax(), landscape.shape)
    x_range, y_range = map(around, (alphas, betas), profiles(landscape), (9, 9))

    def yours(n_sigma: float) -> Array:
        _, inside = parts(student(landscape, n_sigma), "threshold", "inside")
        return numbers(inside, landscape.shape)

    def draw(regions: list[Array]) -> Plot:
        marks = [
            *(contour(alphas, betas, each, 0.5, f"{n}σ") for n, each in enumerate(regions, 1)),
            contour(alphas, betas, delta, 1, "Δ = 1", faint=True),
            dots(alphas[i], betas[j], "fit", faint=True),
        ]
        return Plot("α", "β", marks, x_range=x_range, y_range=y_range)

    thresholds = (intervals.threshold(intervals.confidence_level(n), 2) for n in (1, 2))
    return beside(
        draw, lambda: [yours(1.0), yours(2.0)], [1.0 * (delta <= each) for each in thresholds]
    )


hesse_and_minos = exercise.task(
    "hesse_and_minos",
    hints=[
        "Try a Gaussian ln L whose widths you know, and `print(minuit)` after each step.",
        "The cost −ln L rises by ½ at 1σ. Add `lower` and `upper` to the fitted value.",
    ],
    mistakes={
        "errordef": (
            "Your errors are off by √2. `errordef` must be 0.5 for the cost −ln L, "
            "and 1 for −2 ln L."
        ),
        "distances-for-ends": "You return the distances from the fit. Return the interval's ends.",
        "symmetric-interval": "Your intervals are the fit ± HESSE's error. Take them from MINOS.",
    },
)


@hesse_and_minos.check(points=2)
def agrees_with_minuit(student: Student, rng: Rng) -> Comparisons:
    """The errors are HESSE's, and the intervals are those of MINOS."""
    log_l, best, sigmas, _ = skewed_peak(rng)
    returned = student(log_l, best + sigmas * rng.uniform(-1, 1, 2))
    errors, found = parts(returned, "errors", "intervals")
    # An error is uncertain too: by as much as it changes when the estimate moves by 1σ.
    mistakes = {"errordef": any_of([sigmas * math.sqrt(2), sigmas / math.sqrt(2)])}
    yield near_optimum(
        errors, sigmas, SKEW * sigmas, "the error", names=PARAMETERS, mistakes=mistakes
    )

    fit = intervals.curvature(log_l, best, sigmas / 1000)
    expected = np.array([intervals.profile_interval(log_l, fit, index) for index in range(2)])
    distances = expected - best[:, None]
    yield near_optimum(
        found,
        expected,
        sigmas[:, None],
        "the interval",
        at=ENDS,
        names=("low", "high"),
        mistakes={
            "distances-for-ends": any_of([distances, np.abs(distances)]),
            "symmetric-interval": np.c_[best - sigmas, best + sigmas],
        },
    )


bootstrap = exercise.task(
    "bootstrap",
    hints=[
        "In the example, the first column should scatter by width / √n around the data's mean.",
        "Fit the data once, before the loop. Inside it, simulate len(data) events and fit them.",
    ],
    mistakes={
        "resamples-the-data": (
            "You draw from the data themselves. That is the non-parametric bootstrap: "
            "here, simulate new events from the fitted model."
        ),
        "one-experiment": "All your estimates are the same. Simulate and fit new events each time.",
        "drifts": "Each experiment starts from the last one's fit. Start all from the data's fit.",
        "wrong-size": "Each of your experiments has n_experiments events. It needs len(data).",
    },
)


@bootstrap.random_check(points=3, size=400)
def repeats_the_experiment(student: Student, rng: Rng, n: int) -> Comparisons:
    """The estimates scatter as in experiments of the data's size, drawn from the data's fit."""
    simulate = described("events flat in [α, β]", lambda n, a, b, rng: rng.uniform(a, b, n))
    fit = described("the lowest and the highest event", lambda x: (np.min(x), np.max(x)))
    data = rng.uniform(2, 5) + rng.uniform(1, 3) * rng.random(rng.integers(6, 12))
    estimates = numbers(student(simulate, fit, data, n, student.rng), (n, 2))
    alpha, beta = fit(data)

    def highest(x: Array, size: int = data.size) -> Array:
        """The highest event is below x if all are."""
        return np.asarray(np.clip((x - alpha) / (beta - alpha), 0, 1) ** size)

    def lowest(x: Array, size: int = data.size) -> Array:
        return 1 - highest(alpha + beta - x, size)

    varies = np.ptp(estimates[:, 0]) > 0
    mistakes = {
        "resamples-the-data": when(varies and np.isin(estimates, data).all()),
        "one-experiment": when(not varies and alpha <= estimates[0, 0] <= beta),
        "drifts": when(varies and np.all(np.diff(estimates, axis=0) * [1, -1] >= 0)),
    }
    for name, column, cdf in zip(PARAMETERS, estimates.T, (lowest, highest), strict=True):
        too_many = {"wrong-size": partial(cdf, size=n)}
        yield follows(column, cdf, f"the estimates of {name}", mistakes=mistakes | too_many)


bootstrap_summary = exercise.task(
    "bootstrap_summary",
    hints=[
        "Count the estimates below, inside and above your interval.",
        "Each tail holds (1 − cl)/2. `np.quantile` takes shares, and `np.percentile` per cent.",
    ],
    mistakes={
        "ddof-0": "Your σ has N in the denominator, which is numpy's default. Use N − 1.",
        "error-of-the-mean": (
            "You divide by √N. More pseudo-experiments do not make your measurement more precise: "
            "its error is their scatter."
        ),
        "whole-tail-on-each-side": "You leave out 1 − cl on each side. The two sides share it.",
        "per-cent": "You hand shares to `np.percentile`, which expects per cent.",
    },
)


def skewed_estimates(rng: Rng) -> Array:
    return rng.gamma([2, 5], rng.uniform(0.1, 1, 2), (80, 2))


@bootstrap_summary.check(points=1)
def has_the_scatter(student: Student, rng: Rng) -> Comparisons:
    """The errors are the standard deviations of the estimates."""
    estimates = skewed_estimates(rng)
    errors, _ = parts(student(estimates, 0.6827), "errors", "intervals")
    scatter = estimates.std(axis=0, ddof=1)
    mistakes = {"ddof-0": estimates.std(axis=0), "error-of-the-mean": scatter / math.sqrt(80)}
    yield close(errors, scatter, "the error", names=PARAMETERS, mistakes=mistakes)


@bootstrap_summary.check(points=1)
def is_central(student: Student, rng: Rng) -> Comparisons:
    """The intervals leave equal shares of the estimates on each side."""
    estimates, cl = skewed_estimates(rng), rng.uniform(0.65, 0.95)
    _, found = parts(student(estimates, cl), "errors", "intervals")
    mistakes = {
        "whole-tail-on-each-side": central_interval(estimates, cl=2 * cl - 1),
        "per-cent": np.percentile(estimates, [(1 - cl) / 2, (1 + cl) / 2], axis=0).T,
    }
    expected = central_interval(estimates, cl=cl)
    yield close(found, expected, "the interval", at=ENDS, names=("low", "high"), mistakes=mistakes)


coverage_study = exercise.task(
    "coverage_study",
    hints=[
        "Start with one landscape, and print its four answers as True or False.",
        "Call `profile_intervals` with threshold 1 and `confidence_region` with 1σ. Look the truth "
        "up in `inside` by its indices on the grid.",
    ],
    mistakes={
        "always-covered": "Every interval holds its own fit. Ask whether it holds the truth.",
        "one-end": "You test only one end of each interval. The truth must lie between both.",
        "multiplies-shares": (
            "You multiply the two shares, as if α and β were independent. "
            "Count the experiments in which both intervals hold the truth."
        ),
        "small-region": "Your region ends at Δ = 1. The joint 1σ region reaches further.",
        "poisson-error": "Your errors are √count / N. A count out of a fixed N is binomial.",
    },
)


@coverage_study.check(points=3)
def counts_the_hits(student: Student, rng: Rng) -> Comparisons:
    """The shares and their errors tell how often each recipe holds the truth."""
    n = 149  # a prime, so that the product of two shares is never a share
    truth, rho = rng.uniform(0.4, 0.6, 2), rng.uniform(0.5, 0.7)
    x, y = np.arange(-16, 18) / 3, np.arange(-17, 15) / 3  # in standard deviations from the truth
    fits = rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], n).clip(-3, 3)
    u, v = x[:, None] - fits[:, :1, None], y - fits[:, 1:, None]
    delta = (u * u - 2 * rho * u * v + v * v) / (1 - rho**2)
    landscapes = rng.uniform(-1300, -1200, (n, 1, 1)) - delta / 2
    axes = truth[0] + 0.056 * x, truth[1] + 0.12 * y
    shares, errors = parts(student(*axes, landscapes, truth), "shares", "errors")

    found = np.array([ends(axes, profiles(landscape)) for landscape in landscapes])
    at_truth = 2 * (landscapes.max(axis=(1, 2)) - landscapes[:, 16, 17])

    def tally(hits: Any, threshold: float) -> Coverage:
        return coverage(np.c_[hits, hits.all(axis=1), at_truth <= threshold])

    hits, joint = covers(found, truth), intervals.threshold(n_parameters=2)
    share, error = tally(hits, joint)
    half_open = found[..., 0] <= truth, truth <= found[..., 1]
    mistakes = {
        "always-covered": when(np.all(numbers(shares, (4,))[:3] == 1)),
        "one-end": any_of(tally(side, joint).share for side in half_open),
        "multiplies-shares": [*share[:2], share[0] * share[1], share[3]],
        "small-region": tally(hits, 1).share,
    }
    names = ("α", "β", "both at once", "the joint region")
    yield close(shares, share, "the coverage", names=names, mistakes=mistakes)
    mistakes = {"poisson-error": np.sqrt(share / n)}
    yield close(errors, error, "the coverage's error", names=names, mistakes=mistakes)
