import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

from reference import intervals, likelihood, quadratic, sampling

models = st.tuples(st.floats(-0.5, 0.5), st.floats(-0.4, 2), st.floats(-1, -0.1), st.floats(0.1, 1))


@given(models)
def test_cdf_is_the_integral_of_the_pdf(model):
    for end in (0.05, model[3]):
        area, _ = integrate.quad(quadratic.pdf, model[2], end, args=model)
        assert quadratic.cdf(end, *model) == pytest.approx(area)
    assert area == pytest.approx(1)


@given(models)
def test_samples_follow_the_cdf(model):
    events = quadratic.sample(5000, *model, rng=np.random.default_rng(0))
    assert len(events) == 5000
    assert stats.kstest(events, quadratic.cdf, args=model).pvalue > 1e-6


def fisher_errors():
    x = np.linspace(-0.95, 0.95, 10_001)
    shape = 1 + 0.5 * x + 0.5 * x**2
    return np.sqrt(np.diag(np.linalg.inv(2000 * np.cov([x, x**2] / shape, aweights=shape))))


def test_fit_against_scipy_and_the_published_scatter():
    rng = np.random.default_rng(0)
    samples = [quadratic.sample(2000, 0.5, 0.5, -0.95, 0.95, rng=rng) for _ in range(300)]
    fits = [quadratic.fit(data, -0.95, 0.95) for data in samples]
    assert np.std([fit.values for fit in fits], axis=0) == pytest.approx([0.056, 0.12], rel=0.15)
    assert np.mean([fit.errors for fit in fits], axis=0) == pytest.approx(fisher_errors(), rel=0.02)
    peer = optimize.minimize(
        lambda p: -np.log(quadratic.pdf(samples[0], *p, -0.95, 0.95)).sum(),
        [0.4, 0.4],
        method="Nelder-Mead",
    )
    assert fits[0].values == pytest.approx(peer.x, abs=0.003)
    assert fits[0].log_l == pytest.approx(-peer.fun, abs=1e-3)


def test_a_gaussians_errors_are_the_closed_form():
    fit = likelihood.maximise(lambda a, b: -0.5 * ((a - 1) / 2) ** 2 - 0.5 * (b / 3) ** 2, [0, 1])
    assert fit.errors == pytest.approx([2, 3], rel=1e-4)


def test_parameters_of_very_different_sizes():
    sigmas = np.array([1e-12, 1e12])

    def log_l(*point):
        return -np.cosh(point / sigmas - 2).sum()

    fit = likelihood.maximise(log_l, [0, 0], steps=3 * sigmas)
    assert fit.values / sigmas == pytest.approx([2, 2], abs=0.02)
    assert fit.errors / sigmas == pytest.approx([1, 1], rel=0.01)


def test_the_errors_of_a_peak_in_electronvolts():
    rng = np.random.default_rng(1)
    masses = 1e9 * np.r_[rng.normal(91, 2, 4000), rng.uniform(70, 110, 1000)]

    def log_l(signal, background, mass, width, slope):
        peak = np.exp(-0.5 * ((masses - mass) / width) ** 2) / (np.sqrt(2 * np.pi) * width)
        rates = 1e9 * signal * peak + background * (1 + slope * (masses - 90e9)) / 40
        return np.log(rates).sum() - signal - background if rates.min() > 0 else -np.inf

    start, steps = [4000, 1000, 91e9, 2.5e9, 0], [100, 100, 1e8, 1e8, 1e-11]
    fit = likelihood.maximise(log_l, start, steps=steps)
    differences = intervals.curvature(log_l, fit.values, fit.errors / 20)
    assert fit.errors / differences.errors == pytest.approx(np.ones(5), abs=1e-3)


def test_a_fit_stays_within_its_limits():
    limits = [[0, np.inf], [-np.inf, np.inf]]
    fit = likelihood.maximise(lambda a, b: -((a + 1) ** 2) - (b - a) ** 2, [1, 1], limits=limits)
    assert fit.values == pytest.approx([0, 0], abs=0.02)


def test_the_global_maximum_need_not_be_the_scans():
    def log_l(a, b):
        return max(-((a - 1) ** 2), 1 - 200 * (a - 4.1) ** 2) - b**2

    grid = np.arange(0, 6, 0.25), np.linspace(-1, 1, 5)
    assert likelihood.peaks(likelihood.raster_scan(log_l, *grid)).tolist() == [[4, 2], [16, 2]]
    assert likelihood.maximise_globally(log_l, *grid).values == pytest.approx([4.1, 0], abs=1e-2)


@pytest.mark.parametrize("log_l", [lambda a, b: a + b, lambda a, b: -(a**2)])
def test_a_fit_that_fails_says_so(log_l):
    with pytest.raises(likelihood.FitError):
        likelihood.maximise(log_l, [1, 1])


def draw(density, ceiling):
    return sampling.accept_reject(density, 9, 0, 1, ceiling=ceiling, rng=np.random.default_rng(0))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: quadratic.pdf(0, 2, 0, -1, 1), "negative"),
        (lambda: quadratic.pdf(0, 0, 0, 1, -1), "lo < hi"),
        (lambda: quadratic.fit([], -1, 1), "at least 1"),
        (lambda: quadratic.fit([0, 2], -1, 1), "past"),
        (lambda: likelihood.raster_scan(lambda a, b: np.nan, [1], [1]), "NaN"),
        (lambda: likelihood.maximise(np.cos, [1], steps=[1, 1]), "lengths"),
        (lambda: likelihood.maximise(np.cos, [1], limits=[0, 2]), "a row"),
        (lambda: likelihood.maximise(np.cos, [3], limits=[[0, 2]]), "outside its limits"),
        (lambda: draw(np.exp, 1.5), "ceiling"),
        (lambda: draw(np.zeros_like, 1), "no point was accepted"),
    ],
)
def test_bad_input_names_its_cause(call, words):
    with pytest.raises(ValueError, match=words):
        call()
