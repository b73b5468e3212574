import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from reference import bootstrap, intervals, likelihood, linear_density, quadratic

RANGE = (-0.95, 0.95)
MODEL = linear_density.polynomial((1, 2), *RANGE)


def simulate(n, alpha, beta, *, rng):
    return quadratic.sample(n, alpha, beta, *RANGE, rng=rng)


def fitted(n):
    data = simulate(n, 0.5, 0.5, rng=np.random.default_rng(0))
    return (lambda a, b: quadratic.log_likelihood(data, a, b, *RANGE)), quadratic.fit(data, *RANGE)


def gaussian(covariance):
    weights = np.linalg.inv(covariance)
    fit = likelihood.Fit(np.zeros(len(weights)), np.array(covariance), 0.0)
    return (lambda *point: -0.5 * np.array(point) @ weights @ np.array(point)), fit


def test_the_published_thresholds():
    levels = [intervals.confidence_level(n) for n in (1, 2, 3)]
    assert [intervals.threshold(cl) for cl in levels] == pytest.approx([1, 4, 9])
    assert [round(intervals.threshold(cl, 2), 2) for cl in levels] == [2.30, 6.18, 11.83]
    assert intervals.threshold(0.9, 5) == pytest.approx(stats.chi2.ppf(0.9, 5))


def test_curvature_agrees_with_hesse():
    log_l, fit = fitted(2000)
    ours = intervals.curvature(log_l, fit.values, fit.errors / 100)
    assert ours.covariance == pytest.approx(fit.covariance, rel=0.005)


@pytest.mark.parametrize("cl", [intervals.ONE_SIGMA, 0.99])
def test_skewed_intervals_agree_with_minos_and_with_a_scan(cl):
    log_l, fit = fitted(150)
    minuit = likelihood.minimiser(log_l, fit.values).migrad().minos(cl=cl)
    for index, found in enumerate(minuit.merrors.values()):
        minos = minuit.values[index] + np.array([found.lower, found.upper])
        tolerance = 0.01 * fit.errors[index]
        assert intervals.profile_interval(log_l, fit, index, cl=cl) == pytest.approx(
            minos, abs=tolerance
        )
        grid = np.linspace(minos[0] - 0.02, minos[1] + 0.02, 60)
        curve = intervals.profile(log_l, fit, index, grid)
        assert intervals.scan_interval(grid, curve, cl=cl) == pytest.approx(minos, abs=tolerance)
    assert found.upper > -1.2 * found.lower


@settings(max_examples=25)
@given(st.floats(-0.99, 0.99), st.integers(-9, 9), st.integers(-9, 9))
def test_a_gaussians_intervals_are_its_errors_in_any_units(rho, first, second):
    sigmas = 10.0 ** np.array([first, second])
    log_l, fit = gaussian(np.outer(sigmas, sigmas) * [[1, rho], [rho, 1]])
    assert intervals.curvature(log_l, [0, 0], sigmas / 10).errors / sigmas == pytest.approx([1, 1])
    for index, sigma in enumerate(sigmas):
        ends = intervals.profile_interval(log_l, fit, index)
        assert np.divide(ends, sigma) == pytest.approx([-1, 1], abs=0.002)


def test_a_contour_profiles_the_other_parameters():
    covariance = np.array([[1, 0.8, 1.2], [0.8, 1, 1], [1.2, 1, 4]])
    points = intervals.contour(*gaussian(covariance), (2, 0), cl=0.9545, n_points=12)
    marginal = np.linalg.inv(covariance[np.ix_([2, 0], [2, 0])])
    assert np.sum(points @ marginal * points, axis=1) == pytest.approx([6.18] * 12, abs=0.01)
    assert points.mean(axis=0) == pytest.approx([0, 0], abs=0.01)


def test_a_skewed_contour_lies_on_its_level():
    log_l, fit = fitted(150)
    drops = [2 * (fit.log_l - log_l(*point)) for point in intervals.contour(log_l, fit)]
    assert drops == pytest.approx([2.296] * 40, abs=0.005)


def test_one_poisson_count_has_the_closed_form_interval():
    def log_l(mean):
        return math.log(mean) - mean if mean > 0 else -math.inf

    ends = [optimize.brentq(lambda x: log_l(x) + 1 + 4.5, *pair) for pair in ((1e-9, 1), (1, 20))]
    fit, cl = likelihood.maximise(log_l, [2]), intervals.confidence_level(3)
    assert intervals.profile_interval(log_l, fit, 0, cl=cl) == pytest.approx(ends, rel=0.005)


@pytest.mark.parametrize("measured", [0.4, -0.5])
def test_an_interval_ends_at_a_limit(measured):
    def log_l(a, b):
        return -((a - measured) ** 2 + (b - a) ** 2) / 2

    fit = likelihood.maximise(log_l, [1, 1], limits=[[0, np.inf], [-np.inf, np.inf]])
    high = measured + math.sqrt(1 + min(measured, 0) ** 2)
    assert intervals.profile_interval(log_l, fit, 0) == pytest.approx((0, high), abs=0.005)
    assert intervals.profile(log_l, fit, 0, [-1, 2]) == pytest.approx(
        [-np.inf, log_l(2, 2)], abs=1e-3
    )


def test_an_interval_ends_where_parameters_become_impossible():
    def log_l(a, b):
        return -((a - 0.4) ** 2 + b**2) / 2 if a > 0 else -np.inf

    fit = likelihood.maximise(log_l, [0.5, 0.1])
    assert intervals.profile_interval(log_l, fit, 0) == pytest.approx((0, 1.4), abs=0.005)


@pytest.mark.parametrize(
    ("log_l", "words"),
    [
        (lambda a: 0.2 * math.exp(-a * a) - 0.2, "no bound"),
        (lambda a: max(-a * a / 2, 3 - (a - 1.5) ** 2), "higher"),
    ],
)
def test_a_search_that_fails_says_so(log_l, words):
    with pytest.raises(likelihood.FitError, match=words):
        intervals.profile_interval(log_l, likelihood.Fit(np.zeros(1), np.eye(1), 0.0), 0)


def test_a_saddle_has_no_errors():
    with pytest.raises(likelihood.FitError, match="not peaked"):
        intervals.curvature(lambda a, b: a * a - b * b, [0, 0], [0.1, 0.1])


def test_the_bootstrap_finds_the_scatter_of_the_fit():
    rng = np.random.default_rng(0)
    data = simulate(2000, 0.5, 0.5, rng=rng)
    fit = linear_density.fit(MODEL, data)
    estimates = bootstrap.parametric(
        simulate, lambda events: linear_density.fit(MODEL, events).values, data, 500, rng=rng
    )
    assert estimates.std(axis=0) == pytest.approx(fit.errors, rel=0.12)
    pulls = (bootstrap.central_interval(estimates) - fit.values[:, None]) / fit.errors[:, None]
    assert pulls == pytest.approx(np.array([[-1, 1], [-1, 1]]), abs=0.3)


def test_curvature_intervals_cover():
    samples = simulate(2000 * 500, 0.5, 0.5, rng=np.random.default_rng(0)).reshape(2000, 500)
    fits = linear_density.fit_many(MODEL, samples)
    ends = np.stack([fits.values - fits.errors, fits.values + fits.errors], axis=-1)
    share, error = bootstrap.coverage(bootstrap.covers(ends, [0.5, 0.5]))
    assert error == pytest.approx([0.0104] * 2, abs=0.0005)
    assert share == pytest.approx([0.6827] * 2, abs=4 * 0.0104)


def test_one_sided_intervals_of_one_parameter():
    assert bootstrap.covers([[-np.inf, 1], [2, np.inf], [1, 1]], 1).tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: intervals.threshold(68), "between 0 and 1"),
        (lambda: intervals.curvature(np.hypot, [0, 0], [1]), "lengths"),
        (lambda: intervals.curvature(lambda a: -np.inf, [0], [1]), "near the maximum"),
        (lambda: intervals.scan_interval([0, 1, 2], [0, -1, -2]), "widen"),
        (lambda: intervals.scan_interval([0, 2, 1], [-2, 0, -2]), "spacing"),
        (lambda: intervals.scan_interval([0, 1, 2], [-2, np.nan, -2]), "finite maximum"),
        (lambda: intervals.profile_interval(*gaussian(np.eye(2)), 2), "below 2"),
        (lambda: intervals.contour(*gaussian(np.eye(2)), (1, 1)), "different"),
        (lambda: intervals.profile(lambda a: np.nan, gaussian([[1]])[1], 0, [1]), "NaN"),
        (lambda: bootstrap.central_interval([1]), "at least 2"),
        (lambda: bootstrap.covers([[2, 1]], 1), "low ≤ high"),
        (lambda: bootstrap.covers([[1, 2]], [1, 2]), "shape"),
        (lambda: bootstrap.coverage([0.5]), "true and false"),
    ],
)
def test_bad_input_names_its_cause(call, words):
    with pytest.raises(ValueError, match=words):
        call()
