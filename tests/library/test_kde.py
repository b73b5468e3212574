import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

from reference import kde

seeds = st.integers(0, 2**32)


def test_published_values():
    data = [1, 2, 5, 6, 12, 15, 16, 16, 22, 22, 22, 23]
    assert kde.density([6, 10.1], data, 3) == pytest.approx([0.030592, 0.022574], abs=5e-7)


@given(seeds, st.integers(2, 300), st.floats(0.05, 5))
def test_agrees_with_scipy(seed, n, h):
    rng = np.random.default_rng(seed)
    data, x = rng.normal(size=n), rng.normal(0, 30, 250)
    peer = stats.gaussian_kde(data, h / data.std(ddof=1))
    assert kde.log_density(x, data, h) == pytest.approx(peer.logpdf(x), rel=1e-9, abs=1e-9)
    assert kde.density(x, data, h) == pytest.approx(peer(x), rel=1e-8, abs=1e-200)
    silverman = stats.gaussian_kde(data, "silverman").covariance[0, 0] ** 0.5
    assert kde.rule_of_thumb(data) == pytest.approx(silverman)


def test_several_dimensions_are_a_mean_of_multivariate_normals():
    rng = np.random.default_rng(0)
    data, x, h = rng.normal(size=(30, 3)), rng.normal(size=(4, 5, 3)), np.array([0.3, 1, 2])
    bumps = [stats.multivariate_normal(centre, np.diag(h**2)).pdf(x) for centre in data]
    assert kde.density(x, data, h) == pytest.approx(np.mean(bumps, axis=0))


@given(seeds, st.floats(0.2, 4))
def test_every_estimate_has_area_one(seed, h):
    data = np.random.default_rng(seed).uniform(1, 3, 12)
    wide, inside, right = (
        np.linspace(-60, 60, 60_001),
        np.linspace(1, 3, 501),
        np.linspace(1, 40, 9001),
    )
    estimates = [(wide, kde.density(wide, data, h, kernel=k)) for k in ("box", "epanechnikov")]
    estimates += [
        (wide, kde.adaptive_density(wide, data, h)),
        (inside, kde.reflected_density(inside, data, h, 1, 3)),
        (right, kde.reflected_density(right, data, h, lo=1)),
    ]
    for x, density in estimates:
        assert integrate.trapezoid(density, x) == pytest.approx(1, abs=5e-3)


def test_leave_one_out_bandwidth_against_scipy():
    data = np.random.default_rng(0).normal([0, 6] * 120)

    def cost(h):
        return -sum(
            np.log(stats.norm.pdf(x, np.delete(data, i), h).mean()) for i, x in enumerate(data)
        )

    best = optimize.minimize_scalar(cost, bounds=(0.1, 2))
    assert kde.loo_bandwidth(data) == pytest.approx(best.x, rel=0.005)
    assert kde.loo_log_likelihood(data, best.x) == pytest.approx(-best.fun)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: kde.density([0], [], 1), "at least 1"),
        (lambda: kde.density([0], [1, np.nan], 1), "NaN"),
        (lambda: kde.density([0], [1], 0), "positive"),
        (lambda: kde.density([0], [1], [1, 2]), "one number"),
        (lambda: kde.density([0, 1, 2], [[1, 2]], 1), "like the data"),
        (lambda: kde.density([0], [1], 1, kernel="cosine"), "kernel must be"),
        (lambda: kde.rule_of_thumb([2, 2, 2]), "constant"),
        (lambda: kde.loo_bandwidth([1, 1, 2, 2, 5, 5]), "tied"),
        (lambda: kde.reflected_density([0], [-1], 1, lo=0), "past"),
    ],
)
def test_bad_input_names_its_cause(call, words):
    with pytest.raises(ValueError, match=words):
        call()
