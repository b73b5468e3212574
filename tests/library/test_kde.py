import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, special, stats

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


def test_the_rule_of_thumb_for_old_faithful():
    # The 272 eruption times of Azzalini & Bowman, Appl. Stat. 39, 357 (1990), as shipped with R,
    # have this standard deviation in minutes. The rule needs nothing else of them.
    spread = 1.1413713
    sample = spread * stats.zscore(np.random.default_rng(0).normal(size=272), ddof=1)
    assert kde.rule_of_thumb(sample) == pytest.approx(0.394004, abs=5e-7)


def test_rounded_data_get_no_bandwidth_that_resolves_their_rounding():
    rng = np.random.default_rng(0)
    data = np.r_[np.round(rng.normal(0, 3, 300)), 12]  # the lone value keeps h from reaching zero
    with pytest.raises(ValueError, match="tied"):
        kde.loo_bandwidth(data)
    assert kde.loo_bandwidth(data + rng.uniform(-0.5, 0.5, 301)) > 0.5


def plain_log_kernels(x, data, h):
    return stats.norm.logpdf(x[:, None] - data, scale=h).sum(axis=2)


@pytest.mark.parametrize("n_points", [5, 150], ids=["by differences", "by products"])
@pytest.mark.parametrize("d", [1, 3])
@pytest.mark.parametrize(
    ("offset", "outlier", "h"),
    [(0, 0, 0.3), (0, 0, 0.003), (1e12, 0, 0.3), (0, 80, 0.3), (0, 1e13, 0.3)],
)
def test_keeps_its_digits_with_offsets_and_outliers(n_points, d, offset, outlier, h):
    rng = np.random.default_rng(0)
    data, x = offset + rng.normal(size=(1100, d)), offset + rng.normal(0, 3, (n_points, d))
    data[:3] += outlier
    x[:2] += outlier
    x[2] -= outlier
    expected = special.logsumexp(plain_log_kernels(x, data, h), axis=1) - np.log(1100)
    assert kde.log_density(x, data, h) == pytest.approx(expected, rel=1e-12, abs=1e-10)


def test_distances_too_large_to_square_add_nothing():
    data, x = np.random.default_rng(0).normal(size=999), np.linspace(-3, 3, 50)
    density = kde.density(np.r_[x, -1e200], np.r_[data, 1e200], 0.3)
    assert density == pytest.approx(np.r_[0.999 * kde.density(x, data, 0.3), 0])


def test_every_point_may_be_far_from_the_data():
    x = np.linspace(1000, 2000, 200)
    assert kde.log_density(x, np.zeros(200), 1) == pytest.approx(stats.norm.logpdf(x))


@pytest.mark.parametrize("h", [0.3, 0.001])
def test_a_large_sample_leaves_each_point_out(h):
    data = np.random.default_rng(0).standard_cauchy((1100, 1))
    log_kernels = plain_log_kernels(data, data, h)
    np.fill_diagonal(log_kernels, -np.inf)
    expected = np.sum(special.logsumexp(log_kernels, axis=1) - np.log(1099))
    assert kde.loo_log_likelihood(data, h) == pytest.approx(expected, rel=1e-13)
