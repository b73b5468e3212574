import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from reference import goodness_of_fit as gof
from reference import kolmogorov

seeds = st.integers(0, 2**32)


@pytest.mark.parametrize(
    ("model", "edges"),
    [
        (stats.norm(), [-12, -9, -1, 0.3, 5]),
        (stats.cauchy(91.19, 1e-3), [60, 80, 100, 120]),
        (stats.laplace(0.37), [-2, 0, 1, 4]),
        (stats.uniform(0.3, 1), [-1, 0, 1, 2]),
        (stats.gamma(0.5), [0, 1, 3]),
    ],
    ids=["far tail", "narrow peak", "kink", "steps", "pole at an edge"],
)
def test_expected_counts_are_integrals(model, edges):
    areas = np.diff(model.cdf(edges))
    assert gof.expected_counts(model.pdf, edges) == pytest.approx(areas, rel=1e-8, abs=0)
    assert gof.expected_counts(model.pdf, edges, 50) == pytest.approx(50 * areas / areas.sum())


@given(seeds, st.integers(4, 60), st.integers(0, 2))
def test_chi_square_agrees_with_scipy(seed, n_bins, fitted):
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet(np.full(n_bins, 3))
    counts = rng.multinomial(100, shares)
    for name, power in (("pearson", 1), ("deviance", 0)):
        peer = stats.power_divergence(counts, 100 * shares, ddof=fitted, lambda_=power)
        test = gof.chi_square_test(
            counts, 100 * shares, fitted=fitted, fixed_total=True, statistic=name
        )
        assert test == pytest.approx((peer.statistic, n_bins - 1 - fitted, peer.pvalue))


def test_a_histogram_of_several_blocks():
    counts = np.random.default_rng(0).poisson(20, 40_000)
    test = gof.chi_square_test(counts, np.full(40_000, counts.mean()), fixed_total=True)
    assert (test.statistic, test.p) == pytest.approx(tuple(stats.chisquare(counts)))


@given(seeds)
def test_deviance_is_a_likelihood_ratio_for_each_row(seed):
    rng = np.random.default_rng(seed)
    expected = rng.uniform(0.1, 5, 8)
    counts = rng.poisson(expected, (3, 8))
    log_ratio = stats.poisson.logpmf(counts, expected) - stats.poisson.logpmf(counts, counts)
    assert gof.deviance(counts, expected) == pytest.approx(-2 * log_ratio.sum(axis=1))


@pytest.mark.parametrize("name", ["pearson", "deviance"])
def test_a_bin_that_expects_nothing_is_ignored_or_decisive(name):
    plain = gof.chi_square_test([4, 0], [2, 1.5], statistic=name)
    assert plain.degrees == 2
    assert gof.chi_square_test([4, 0, 0], [2, 1.5, 0], statistic=name) == plain
    assert gof.chi_square_test([4, 0, 1], [2, 1.5, 0], statistic=name) == (np.inf, 2, 0)


@given(seeds, st.integers(1, 140), st.floats(0, 1))
def test_ks_agrees_with_scipy(seed, n, shift):
    data = np.random.default_rng(seed).normal(shift, 1, n).round(2)
    peer = stats.kstest(data, "norm")
    assert gof.ks_test(data, stats.norm.cdf) == pytest.approx((peer.statistic, peer.pvalue))


@pytest.mark.parametrize("n", [141, 2000])
def test_ks_p_values_of_large_samples(n):
    for distance in np.linspace(0.1, 3, 25) / np.sqrt(n):
        p, peer = kolmogorov.p_value(distance, n), stats.kstwo.sf(distance, n)
        assert abs(p - peer) < (2e-4 if peer > 0.01 else 1e-3 * peer)
    assert (kolmogorov.p_value(0, n), kolmogorov.p_value(1, n)) == (1, 0)


def fitted_distance(times):
    return gof.ks_distance(stats.expon.cdf(times / times.mean(axis=1, keepdims=True)))


def test_pseudo_experiments_agree_with_scipy_after_a_fit():
    rng = np.random.default_rng(0)
    data = rng.gamma(1.3, 2, 60)
    test = gof.pseudo_experiments(
        data, fitted_distance, lambda m, rng: rng.exponential(size=(m, 60)), 3999, rng=rng
    )
    peer = stats.goodness_of_fit(
        stats.expon, data, known_params={"loc": 0}, statistic="ks", n_mc_samples=3999, rng=rng
    )
    assert test.statistic == pytest.approx(peer.statistic)
    assert stats.ks_2samp(test.toys, peer.null_distribution).pvalue > 1e-4
    assert test.p == (np.sum(test.toys >= test.statistic) + 1) / 4000
    assert test.p < kolmogorov.p_value(test.statistic, 60)


def test_a_flat_background_follows_sidak():
    counts = np.full(100, 5)
    counts[17] = 14
    local = stats.poisson.sf(13, 5)
    excess = gof.largest_excess(counts, np.full(100, 5))
    assert excess == pytest.approx((17, local, 1 - (1 - local) ** 100))
    assert gof.sidak(local, 100) == pytest.approx(excess.global_p)
    assert gof.sidak(1e-30, 100) == pytest.approx(1e-28, rel=1e-12, abs=0)


def test_the_global_p_value_is_exact_on_an_uneven_background():
    expected, counts = np.array([0.3, 2.0, 4.5]), np.array([1, 6, 7])
    outcomes = np.array(list(itertools.product(range(30), repeat=3)))
    least = stats.poisson.sf(outcomes - 1, expected).min(axis=1)
    chances = stats.poisson.pmf(outcomes, expected).prod(axis=1)
    excess = gof.largest_excess(counts, expected)
    assert excess.bin == 1
    assert excess.global_p == pytest.approx(chances[least <= excess.local_p * 1.000001].sum())
    assert excess.global_p < gof.sidak(excess.local_p, 3)


def test_excesses_at_the_extremes():
    assert gof.largest_excess([0, 0], [0, 3])[1:] == (1, 1)
    assert gof.largest_excess([9, 1], [3, 0]) == (1, 0, 0)
    assert gof.largest_excess([900, 2000, 3], [3, 3, 3]) == (1, 0, 0)


def toys(statistic, simulate):
    return gof.pseudo_experiments([1, 2], statistic, simulate, 5, rng=np.random.default_rng(0))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: gof.expected_counts(np.exp, [0, 1, 1]), "must increase"),
        (lambda: gof.expected_counts(np.exp, [0]), "at least 2"),
        (lambda: gof.expected_counts(np.sin, [0, 4]), "negative"),
        (lambda: gof.expected_counts(np.zeros_like, [0, 1], 5), "zero in every bin"),
        (lambda: gof.expected_counts(lambda x: 1 / x, [0, 1]), "does not settle"),
        (lambda: gof.pearson([], []), "at least 1"),
        (lambda: gof.pearson([1, 2], [1, 2, 3]), "same bins"),
        (lambda: gof.pearson([0.4, 0.6], [0.5, 0.5]), "normalised"),
        (lambda: gof.deviance([1, 2], [1, -2]), "negative"),
        (lambda: gof.deviance([1, np.nan], [1, 2]), "NaN"),
        (lambda: gof.chi_square_test([1, 2], [1, 3], fixed_total=True), "not fixed"),
        (lambda: gof.chi_square_test([1, 2], [1, 3], fitted=2), "nothing to test"),
        (lambda: gof.chi_square_test([1, 2], [1, 3], statistic="neyman"), "must be"),
        (lambda: gof.ks_test([], stats.norm.cdf), "at least 1"),
        (lambda: gof.ks_test([1, 2], np.exp), "between 0 and 1"),
        (lambda: toys(np.sum, lambda m, rng: np.ones((m, 2))), "one value a row"),
        (lambda: toys(fitted_distance, lambda m, rng: np.ones((m, 3))), "simulate must give"),
        (lambda: gof.sidak(1.5, 10), r"lie in \[0, 1\]"),
        (lambda: gof.largest_excess([[1]], [[1]]), "1 dimension"),
        (lambda: gof.largest_excess([1], [1e17]), "too large"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
