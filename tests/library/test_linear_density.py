import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from reference import likelihood, linear_density, quadratic
from reference.linear_density import LinearDensity, polynomial

QUADRATIC = polynomial((1, 2), -0.95, 0.95)


def experiments(n_experiments, n_events):
    rng = np.random.default_rng(0)
    events = quadratic.sample(n_experiments * n_events, 0.5, 0.5, -0.95, 0.95, rng=rng)
    return events.reshape(n_experiments, n_events)


def test_the_published_scatter_and_honest_errors():
    fits = linear_density.fit_many(QUADRATIC, experiments(1000, 2000))
    assert fits.valid.all()
    # The published figures are rough: the Fisher information gives 0.052 and 0.111.
    assert fits.values.std(axis=0) == pytest.approx([0.056, 0.12], rel=0.15)
    assert fits.values.std(axis=0) == pytest.approx([0.052, 0.111], rel=0.07)
    assert np.std((fits.values - 0.5) / fits.errors, axis=0) == pytest.approx([1, 1], abs=0.1)


@settings(max_examples=25)
@given(st.floats(-0.5, 0.5), st.floats(0, 1), st.floats(-1, -0.7), st.floats(0.7, 1))
def test_newton_agrees_with_minuit(alpha, beta, lo, hi):
    data = quadratic.sample(1000, alpha, beta, lo, hi, rng=np.random.default_rng(0))
    ours, peer = linear_density.fit(polynomial((1, 2), lo, hi), data), quadratic.fit(data, lo, hi)
    assert np.abs((ours.values - peer.values) / peer.errors).max() < 0.05
    assert ours.errors == pytest.approx(peer.errors, rel=0.02)
    assert ours.correlation == pytest.approx(peer.correlation, abs=0.02)
    assert 0 <= ours.log_l - peer.log_l + 1e-7 < 1e-3


def test_the_quintic_agrees_with_minuit():
    data = quadratic.sample(2000, 0.5, 0.5, -0.7, 1, rng=np.random.default_rng(0))

    def log_l(a, b, c):
        shape = np.polynomial.Polynomial([1, a, b, 0, 0, -c])
        density = shape(data) / shape.integ(lbnd=-0.7)(1)
        return np.log(density).sum() if density.min() > 0 else -np.inf

    ours = linear_density.fit(polynomial((1, 2, 5), -0.7, 1, signs=(1, 1, -1)), data)
    peer = likelihood.maximise(log_l, [0.5, 0.5, 0.0])
    assert np.abs((ours.values - peer.values) / peer.errors).max() < 0.05
    assert ours.errors == pytest.approx(peer.errors, rel=0.02)
    assert ours.log_l == pytest.approx(log_l(*ours.values), abs=1e-9)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_a_mixture_of_disjoint_shapes_has_the_binomial_answer(unit):
    # The density is 1 below ½ and 1 + θ·unit above, so 1 + θ·unit is the ratio of the counts.
    model = LinearDensity(lambda x: [1.0, unit * (x > 0.5)], [1, unit / 2], 0, 1)
    fit = linear_density.fit(model, [0.2] * 10 + [0.7] * 90)
    assert fit.values * unit == pytest.approx([8], rel=1e-4)
    assert fit.errors * unit == pytest.approx([9 * np.sqrt(1 / 10 + 1 / 90)], rel=1e-4)


def test_a_first_term_that_varies():
    rng, shapes = np.random.default_rng(0), (stats.beta(1, 2), stats.beta(30, 30))
    data = np.r_[shapes[0].rvs(900, rng), shapes[1].rvs(300, rng)]
    fit = linear_density.fit(
        LinearDensity(lambda x: [s.pdf(x) for s in shapes], [1, 1], 0, 1), data
    )
    (ratio,) = fit.values
    assert abs(ratio - 1 / 3) < 4 * fit.errors[0]
    density = (shapes[0].pdf(data) + ratio * shapes[1].pdf(data)) / (1 + ratio)
    assert fit.log_l == pytest.approx(np.log(density).sum())


def test_the_raster_is_the_plain_scan_even_where_parameters_are_impossible():
    (data,), axes = experiments(1, 700), (np.linspace(-3, 3, 21), np.linspace(-9, 3, 17))
    plain = likelihood.raster_scan(
        lambda a, b: quadratic.log_likelihood(data, a, b, -0.95, 0.95), *axes
    )
    assert 0 < np.isinf(plain).mean() < 1
    np.testing.assert_allclose(linear_density.raster_scan(QUADRATIC, data, *axes), plain, 1e-12)


def test_samples_without_a_maximum_are_marked_and_spoil_no_other():
    samples = experiments(200, 6)
    samples[0] = 0.3
    fits = linear_density.fit_many(QUADRATIC, samples)
    assert not fits.valid[0]
    assert 0.2 < fits.valid.mean() < 0.95
    assert np.isnan(fits.values[~fits.valid]).all()
    for i in np.flatnonzero(fits.valid):
        nearby = fits.values[i] + 0.01 * fits.errors[i] * np.r_[np.eye(2), -np.eye(2)]
        assert linear_density.log_likelihood(QUADRATIC, samples[i], nearby).max() < fits.log_l[i]


@pytest.mark.parametrize("data", [[0.3], [0.0] * 5, [-0.9, -0.9, 0.9, 0.9, 0.8]])
def test_a_fit_without_a_maximum_says_so(data):
    with pytest.raises(likelihood.FitError, match="no peak"):
        linear_density.fit(QUADRATIC, data)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: polynomial((1, 1), 0, 1), "different"),
        (lambda: polynomial((0, 1), 0, 1), "at least 1"),
        (lambda: polynomial((1, 2), 1, 0), "lo < hi"),
        (lambda: polynomial((1, 2), 0, 1, signs=(1, 1, 1)), "each power"),
        (lambda: linear_density.fit(QUADRATIC, []), "at least 1"),
        (lambda: linear_density.fit(QUADRATIC, [0, np.nan]), "NaN"),
        (lambda: linear_density.fit(QUADRATIC, [0, 1]), "past"),
        (lambda: linear_density.fit_many(QUADRATIC, [0, 0.5]), "2 dimension"),
        (lambda: linear_density.fit_many(QUADRATIC, [[]]), "at least 1 event"),
        (lambda: linear_density.raster_scan(QUADRATIC, [0], [1, 2]), "2 parameter"),
        (lambda: linear_density.fit(LinearDensity(lambda x: [x, 1], [1, 1], 0, 1), [0]), "first"),
        (lambda: linear_density.fit(LinearDensity(lambda x: [1], [1, 1], 0, 1), [0]), "lengths"),
    ],
)
def test_bad_input_names_its_cause(call, words):
    with pytest.raises(ValueError, match=words):
        call()
