import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from reference import finite_templates
from reference.finite_templates import log_likelihood, log_likelihood_grid

seeds = st.integers(0, 2**32)


def log_pmf(k, simulated, strength, prior_count=1):
    return stats.nbinom.logpmf(k, simulated + prior_count, 1 / (1 + strength))


def test_published_value():
    assert np.exp(log_likelihood([9], [[3], [7]], [0.6, 1.4])) == pytest.approx(0.0639653, abs=5e-8)
    on_grid = log_likelihood_grid([9], [[3], [7]], [[0.6], [1.4]])
    assert np.exp(on_grid.item()) == pytest.approx(0.0639653, abs=5e-8)


@given(seeds, st.integers(1, 4))
def test_is_the_sum_over_all_ways_to_share_the_events(seed, n_sources):
    rng = np.random.default_rng(seed)
    counts, templates = rng.integers(0, 6, 3), rng.integers(0, 9, (n_sources, 3))
    strengths = rng.uniform(0.05, 3, n_sources)

    def term(column, shares):
        sources = zip(column, shares, strengths, strict=True)
        return math.prod(math.comb(a + k, k) * p**k / (1 + p) ** (a + k + 1) for a, k, p in sources)

    def one_bin(count, column):
        ways = itertools.product(range(count + 1), repeat=n_sources)
        return sum(term(column, shares) for shares in ways if sum(shares) == count)

    expected = np.log(list(map(one_bin, counts, templates.T))).sum()
    assert log_likelihood(counts, templates, strengths) == pytest.approx(expected, rel=1e-12)


def test_is_the_poisson_integrated_over_the_gamma_priors():
    a, b = np.linspace(0, 45, 601)[:, None], np.linspace(0, 50, 601)
    integrand = (
        stats.poisson.pmf(9, 0.6 * a + 1.4 * b) * stats.gamma.pdf(a, 4) * stats.gamma.pdf(b, 8)
    )
    integral = integrate.simpson(integrate.simpson(integrand, x=b), x=a[:, 0])
    assert np.exp(log_likelihood([9], [[3], [7]], [0.6, 1.4])) == pytest.approx(integral, rel=1e-6)


@pytest.mark.parametrize("prior_count", [1, 0.5, 1e-3])
def test_sources_of_equal_strength_merge_into_one_negative_binomial(prior_count):
    counts, templates = [0, 3000, 17], np.array([[0, 9000, 0], [2.5, 20_000, 0], [7, 0, 0]])
    p = np.array([1e-6, 0.1, 40])
    expected = log_pmf(counts, templates.sum(axis=0), p[:, None], 3 * prior_count).sum(axis=1)
    observed = log_likelihood(counts, templates, np.c_[p, p, p], prior_count=prior_count)
    assert observed == pytest.approx(expected, rel=1e-9)


def test_large_counts_stay_exact_far_from_the_maximum():
    counts, templates = [2500, 0, 800], np.array([[20_000, 5, 0], [3000, 0, 9000]])
    first, second = np.geomspace(1e-5, 30, 13), np.geomspace(2, 1e-4, 9)
    expected = 0
    for count, (a, b) in zip(counts, templates.T, strict=True):
        k = np.arange(count + 1)
        terms = log_pmf(k, a, first[:, None])[:, None] + log_pmf(count - k, b, second[:, None])
        expected += special.logsumexp(terms, axis=2)
    assert expected.min() < -20_000
    points = np.stack(np.meshgrid(first, second, indexing="ij"), axis=-1)
    assert log_likelihood(counts, templates, points) == pytest.approx(expected, rel=1e-9)
    on_grid = log_likelihood_grid(counts, templates, [first, second])
    assert on_grid == pytest.approx(expected, rel=1e-9)


@given(seeds, st.integers(1, 3))
def test_the_grid_agrees_with_single_points_at_ties_and_zeros(seed, n_sources):
    rng = np.random.default_rng(seed)
    counts, templates = rng.poisson(rng.choice([0, 2, 90]), 4), rng.poisson(3, (n_sources, 4))
    axes = [rng.choice([0, 1e-9, 0.01, 0.3, 50], rng.integers(1, 6)) for _ in range(n_sources)]
    expected = log_likelihood(counts, templates, list(itertools.product(*axes)))
    on_grid = log_likelihood_grid(counts, templates, axes)
    assert on_grid.shape == tuple(map(len, axes))
    assert on_grid.ravel() == pytest.approx(expected, rel=1e-10)


def test_blocks_do_not_change_the_result(monkeypatch):
    case = [30, 4], [[50, 2], [9, 20]], [np.linspace(0, 2, 7), np.linspace(0, 1, 5)]
    expected = log_likelihood_grid(*case)
    monkeypatch.setattr(finite_templates, "TABLE_BLOCK", 70)
    monkeypatch.setattr(finite_templates, "RECURRENCE_BLOCK", 1)
    assert log_likelihood_grid(*case) == pytest.approx(expected)


def test_a_source_of_strength_zero_is_absent():
    assert log_likelihood([4], [[3], [7]], [0, 0.5]) == pytest.approx(log_pmf(4, 7, 0.5))
    assert log_likelihood([4], [[3], [7]], [0, 0]) == -np.inf
    assert log_likelihood([0], [[3], [7]], [0, 0]) == 0


def test_huge_templates_give_the_poisson_likelihood():
    counts, means = [3, 0, 40], np.array([[1, 2, 30], [4, 0.5, 5]])
    expected = stats.poisson.logpmf(counts, means.sum(axis=0)).sum()
    assert log_likelihood(counts, 1e12 * means, [1e-12, 1e-12]) == pytest.approx(expected, rel=1e-9)


def test_source_probabilities_against_scipy():
    p, k = np.array([0, 0.05, 3]), np.arange(301)
    for simulated in (0, 2.5, 4000):
        expected = stats.nbinom.pmf(k, simulated + 1, 1 / (1 + p[:, None]))
        observed = finite_templates.source_probabilities(300, simulated, p)
        assert observed == pytest.approx(expected, rel=1e-9, abs=1e-250)


def test_count_moments_are_those_of_the_likelihood():
    templates, strengths, counts = [[3], [0], [7]], [0.6, 0.2, 0.4], np.arange(60)
    pmf = np.exp([log_likelihood([count], templates, strengths) for count in counts])
    mean, variance = finite_templates.count_moments(templates, strengths)
    assert pmf.sum() == pytest.approx(1)
    assert mean == pytest.approx([pmf @ counts])
    assert variance == pytest.approx([pmf @ (counts - mean) ** 2])


@given(seeds, st.integers(1, 20))
def test_merged_bins_are_well_filled_and_no_wider_than_needed(seed, minimum):
    templates = np.random.default_rng(seed).poisson(3, (3, 30))
    ends = finite_templates.well_filled_edges(templates, np.arange(31), minimum).astype(int)
    assert (ends[0], ends[-1]) == (0, 30)
    assert np.add.reduceat(templates, ends[:-1], axis=1).min() >= minimum
    for start, end in itertools.pairwise(ends[:-1]):
        assert templates[:, start : end - 1].sum(axis=1).min() < minimum


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: log_likelihood([], [[]], [1]), "counts is empty"),
        (lambda: log_likelihood([1.5], [[1]], [1]), "whole numbers"),
        (lambda: log_likelihood([np.nan], [[1]], [1]), "NaN"),
        (lambda: log_likelihood([1], [[-1]], [1]), "templates must not be negative"),
        (lambda: log_likelihood([1], [[1]], [-0.1]), "strengths must not be negative"),
        (lambda: log_likelihood([1, 2], [[1], [2]], [1, 1]), r"shape \(N, 2\)"),
        (lambda: log_likelihood([1], [[1], [2]], [1]), r"shape \(..., 2\)"),
        (lambda: log_likelihood([1], [[1]], [1], prior_count=0), "prior_count must be positive"),
        (lambda: log_likelihood_grid([1], [[1], [2]], [[1]]), "as many axes"),
        (lambda: finite_templates.source_probabilities(2.5, 1, 1), "whole number"),
        (lambda: finite_templates.well_filled_edges([[1, 2]], [0, 1], 1), "3 increasing edges"),
        (lambda: finite_templates.well_filled_edges([[1, 2]], [0, 1, 2], 5), "only 3 events"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
