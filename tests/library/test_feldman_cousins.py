import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from reference import feldman_cousins as fc

seeds = st.integers(0, 2**32)
backgrounds = st.integers(0, 12).map(float) | st.floats(0.01, 12)
levels = st.sampled_from([0.3, 0.6827, 0.9, 0.99, 1 - 5.7e-7])


@pytest.mark.parametrize(
    ("n", "b", "plain", "adjusted"),
    [
        (0, 0, (0, 2.44), 2.44),
        (1, 0, (0.11, 4.36), 4.36),
        (3, 0.5, (0.60, 6.92), 6.92),
        (6, 3, (0.15, 8.47), 8.47),
        (10, 3, (2.63, 13.50), 13.50),
        (0, 3, (0, 0.95), 1.08),
    ],
)
def test_published_poisson_intervals(n, b, plain, adjusted):
    assert fc.poisson_interval(n, b) == pytest.approx(plain, abs=0.005)
    assert fc.poisson_interval(n, b, adjusted=True) == pytest.approx(
        (plain[0], adjusted), abs=0.005
    )


def test_published_gaussian_intervals():
    ends = np.array([[0, 0.58], [0.81, 3.64]])
    assert np.array(fc.gaussian_interval([-1, 2])) == pytest.approx(ends, abs=0.005)
    assert np.array(fc.gaussian_interval([-3, 6], sigma=3)) == pytest.approx(3 * ends, abs=0.015)


def test_gaps_and_thin_islands_are_found():
    assert len(fc.poisson_accepted(0, 2.5)) == 2
    _, (start, end) = fc.poisson_accepted(2, 5.9)
    assert 0 < end - start < 0.005
    assert fc.poisson_belt([start - 1e-6, start + 1e-6, end + 1e-6], 5.9).low.tolist() == [3, 2, 3]


@settings(max_examples=40)
@given(seeds, backgrounds, levels)
def test_the_belt_is_what_sorting_gives(seed, b, cl):
    mus, n = np.random.default_rng(seed).uniform(0, [1, 5, 40]), np.arange(150)
    for mu, low, high in zip(mus, *fc.poisson_belt(mus, b, cl), strict=True):
        p = stats.poisson.pmf(n, mu + b)
        ratio = p / stats.poisson.pmf(n, np.maximum(n, b))
        assert fc.likelihood_ratio(n, mu, b) == pytest.approx(ratio)
        order = np.argsort(-ratio)
        taken = order[: np.searchsorted(p[order].cumsum(), cl) + 1]
        assert sorted(taken) == list(range(int(low), int(high) + 1))


@settings(max_examples=40)
@given(seeds, st.integers(0, 20), backgrounds, levels)
def test_the_accepted_ranges_are_the_belt_read_upwards(seed, n, b, cl):
    mus = np.r_[0, 60 * np.random.default_rng(seed).random(2000) ** 2]
    belt, ranges = fc.poisson_belt(mus, b, cl), fc.poisson_accepted(n, b, cl)
    inside = ((ranges[:, :1] <= mus) & (mus <= ranges[:, 1:])).any(axis=0)
    assert np.array_equal(inside, (belt.low <= n) & (n <= belt.high))
    assert fc.belt_coverage(mus, b, belt).min() >= cl


@settings(max_examples=30)
@given(backgrounds, levels)
def test_the_central_belt_is_scipys(b, cl):
    mus = np.linspace(0.01, 300, 40)
    assert np.array_equal(fc.central_belt(mus, b, cl), stats.poisson.interval(cl, mus + b))


def test_no_signal_and_no_background_accepts_only_zero():
    assert fc.poisson_belt(0, 0) == fc.central_belt(0, 0) == (0, 0)


@pytest.mark.parametrize(("n", "cl"), [(0, 0.9), (2, 0.95)])
def test_the_adjusted_limit_is_the_envelope_of_the_plain_one(n, cl):
    bs = np.arange(2, 6, 0.04)
    plain = np.array([fc.poisson_interval(n, b, cl)[1] for b in bs])
    adjusted = np.array([fc.poisson_interval(n, b, cl, adjusted=True)[1] for b in bs[:70:5]])
    assert np.diff(plain).max() > 0.05
    assert np.diff(adjusted).max() < 1e-9
    assert adjusted == pytest.approx(np.maximum.accumulate(plain[::-1])[::-1][:70:5], abs=0.02)


def test_many_counts_are_gaussian():
    n, b = 10_100, 10_000
    expected = np.array(fc.gaussian_interval(n - b, sigma=n**0.5))
    assert fc.poisson_interval(n, b) == pytest.approx(expected, abs=2)


@settings(max_examples=30)
@given(st.floats(0.001, 30), levels)
def test_the_gaussian_belt_covers_exactly_and_inverts_to_the_interval(mu, cl):
    low, high = fc.gaussian_belt(2 * mu, cl, sigma=2)
    assert np.diff(stats.norm.cdf([low, high], 2 * mu, 2)) == pytest.approx(cl, abs=1e-9)
    assert fc.gaussian_interval(low, cl, sigma=2)[1] == pytest.approx(2 * mu, rel=1e-4)
    assert fc.gaussian_interval(high, cl, sigma=2)[0] == pytest.approx(2 * mu, rel=1e-4)


def test_coverage_of_intervals_against_pseudo_experiments():
    table = np.transpose([fc.poisson_interval(n, 3, adjusted=True) for n in range(35)])
    assert fc.interval_coverage(np.linspace(0, 10, 500), 3, *table).min() >= 0.9
    low, high = table[:, np.random.default_rng(0).poisson(3 + 2.7, 100_000)]
    share = np.mean((low <= 2.7) & (high >= 2.7))
    assert fc.interval_coverage(2.7, 3, *table) == pytest.approx(share, abs=0.004)


def test_shapes_are_kept():
    for belt in (fc.poisson_belt, fc.central_belt):
        assert belt([], 1).low.shape == (0,)
        assert belt(np.ones((2, 3)), 1).high.shape == (2, 3)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: fc.poisson_interval(-1, 3), "n must be at least 0"),
        (lambda: fc.poisson_interval(2.5, 3), "whole number"),
        (lambda: fc.poisson_interval(10**7, 3), "gaussian_interval"),
        (lambda: fc.poisson_interval(2, -1), "background must not be negative"),
        (lambda: fc.poisson_interval(2, np.nan), "NaN"),
        (lambda: fc.poisson_interval(2, [1, 2]), "dimension"),
        (lambda: fc.poisson_interval(2, 3, 90), "cl must be a probability"),
        (lambda: fc.poisson_belt([-1], 3), "mu must not be negative"),
        (lambda: fc.poisson_belt([1e9], 3), "at most"),
        (lambda: fc.gaussian_interval(1, sigma=0), "sigma must be positive"),
        (lambda: fc.gaussian_interval(np.inf), "infinite"),
        (lambda: fc.belt_coverage([1, 2], 3, fc.poisson_belt([1], 3)), "shape"),
        (lambda: fc.interval_coverage(1, 3, [0, 0], [1]), "lengths must agree"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
