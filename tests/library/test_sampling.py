import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from reference import sampling

seeds = st.integers(0, 2**32)

# Each is (density, distribution function, lo, hi).
SHAPES = {
    "gaussian": (stats.norm.pdf, stats.norm.cdf, -9, 9),
    "steep spectrum": (lambda x: x**-2.7, lambda x: -(x**-1.7), 1, 1e6),
    "narrow resonance": (lambda x: 1 / (x**2 + 1e-6), lambda x: np.arctan(x / 1e-3), -30, 50),
    "zero at an end": (lambda x: x, lambda x: x**2, 0, 3),
    "gap": (lambda x: np.abs(x) > 1, lambda x: x - x.clip(-1, 1), -1.7, 3),
    "tiny units": (lambda x: np.exp(-x * 1e30), lambda x: -np.exp(-x * 1e30), 0, 2e-29),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [301, 100_001], ids=["by search", "by parabolas"])
def test_quantiles_invert_the_distribution_function(shape, n):
    density, cdf, lo, hi = SHAPES[shape]
    u = np.linspace(0, 1, n)
    x = sampling.quantiles(density, u, lo, hi)
    bottom, top = cdf(np.array([lo, hi], dtype=float))
    assert np.abs((cdf(x) - bottom) / (top - bottom) - u).max() < 3e-8
    assert lo <= x[0]
    assert x[-1] <= hi
    assert (np.diff(x) > 0).all()


def test_quantiles_skip_where_the_density_is_zero_and_keep_their_argument():
    shares = np.array([[0, 0.5], [0.25, 1]])
    x = sampling.quantiles(lambda x: np.abs(x) < 1, shares, -5, 7)
    assert x == pytest.approx(np.array([[-1, 0], [-0.5, 1]]), abs=1e-6)
    assert shares.tolist() == [[0, 0.5], [0.25, 1]]


def test_both_samplers_follow_the_density():
    rng, beta = np.random.default_rng(0), stats.beta(2, 5)
    by_inversion = sampling.inverse_transform(beta.pdf, 50_000, 0, 1, rng=rng)
    by_rejection = sampling.accept_reject(beta.pdf, 50_000, 0, 1, ceiling=2.5, rng=rng)
    for draws in (by_inversion, by_rejection):
        assert draws.shape == (50_000,)
        assert stats.kstest(draws, beta.cdf).pvalue > 1e-4
    assert sampling.inverse_transform(beta.pdf, 0, 0, 1, rng=rng).shape == (0,)


@given(seeds, st.integers(2, 200))
def test_mean_agrees_with_scipy(seed, n):
    values = np.random.default_rng(seed).normal(3, 2, n)
    assert sampling.mean(values) == pytest.approx((values.mean(), stats.sem(values)))


def test_integrate_pools_its_blocks_without_losing_digits():
    seen = []

    def nearly_constant(x):
        seen.append(1e8 + x)
        return seen[-1]

    estimate = sampling.integrate(nearly_constant, 40_000, 1, 4, rng=np.random.default_rng(0))
    values = np.concatenate(seen)
    assert (len(seen), len(values)) == (3, 40_000)
    assert estimate == pytest.approx((3 * values.mean(), 3 * stats.sem(values)), rel=1e-8)


def test_the_errors_of_integrals_are_honest():
    rng = np.random.default_rng(0)
    estimates = [
        sampling.integrate(lambda p: p.prod(axis=1), 2000, [0, 1, -1], [2, 2, 3], rng=rng)
        for _ in range(400)
    ]
    values, errors = np.transpose(estimates)
    assert stats.kstest((values - 2 * 1.5 * 4) / errors, "norm").pvalue > 1e-4


@pytest.mark.parametrize(("d", "volume"), [(2, np.pi), (5, 8 * np.pi**2 / 15)])
def test_hit_or_miss_finds_a_ball_with_a_binomial_error(d, volume):
    n, rng = 100_000, np.random.default_rng(0)
    value, error = sampling.hit_or_miss(
        lambda p: (p**2).sum(axis=1) < 1, n, [-1] * d, [1] * d, rng=rng
    )
    share = value / 2**d
    assert abs(value - volume) < 4 * error
    assert error == pytest.approx(2**d * np.sqrt(share * (1 - share) / n), rel=1e-9)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda rng: sampling.quantiles(np.exp, [1.1], 0, 1), r"lie in \[0, 1\]"),
        (lambda rng: sampling.quantiles(np.exp, [np.nan], 0, 1), "NaN"),
        (lambda rng: sampling.quantiles(np.exp, [0.5], 0, np.inf), "infinite"),
        (lambda rng: sampling.quantiles(np.exp, [0.5], 1, 1), "lo < hi"),
        (lambda rng: sampling.quantiles(np.sin, [0.5], 0, 4), "negative"),
        (lambda rng: sampling.quantiles(np.zeros_like, [0.5], 0, 1), "zero wherever"),
        (lambda rng: sampling.quantiles(lambda x: rng.random(len(x)), [0.5], 0, 1), "too rough"),
        (lambda rng: sampling.inverse_transform(np.exp, 2.5, 0, 1, rng=rng), "whole number"),
        (lambda rng: sampling.mean([1.0]), "at least 2"),
        (lambda rng: sampling.integrate(np.exp, 1, 0, 1, rng=rng), "at least 2"),
        (lambda rng: sampling.integrate(np.exp, 9, [0, 0], [1, 1], rng=rng), "each point"),
        (lambda rng: sampling.integrate(np.exp, 9, [0, 0], 1, rng=rng), "two corners"),
        (lambda rng: sampling.integrate(np.exp, 9, [0, 2], [1, 1], rng=rng), "lo < hi"),
        (lambda rng: sampling.hit_or_miss(np.exp, 9, 0, 1, rng=rng), "True or False"),
        (lambda rng: sampling.hit_or_miss(lambda x: x > 2, 9, 0, 1, rng=rng), "none of 9"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(np.random.default_rng(0))
