import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from reference import bayes
from reference.cross_section import (
    binned_log_likelihood,
    kde_log_likelihood,
    marked_log_likelihood,
    template_log_likelihood,
)

SIGMAS = np.linspace(0, 9, 181)


def one_mark_toy():
    """Events for σ = 3 with a(x) = 40x³ and b(x) = 120 (1 − x), and two simulated samples."""
    rng = np.random.default_rng(0)
    events = np.r_[rng.beta(4, 1, 30), rng.beta(1, 2, 60)]
    return events, rng.beta(4, 1, 600), rng.beta(1, 2, 600)


@given(st.integers(0, 2**32))
def test_binned_likelihood_against_scipy_with_zeros_anywhere(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(0, 5, (2, 2, 3)) * (rng.random((2, 2, 3)) < 0.8)
    counts, sigmas = rng.poisson(1.5, (2, 3)), np.array([0, 0.3, 40])
    expected = stats.poisson.logpmf(counts, sigmas[:, None, None] * a + b).sum(axis=(1, 2))
    assert binned_log_likelihood(sigmas, counts, a, b) == pytest.approx(expected)


def test_a_count_without_background_gives_a_gamma_posterior():
    sigmas = np.linspace(0, 20, 2001)
    posterior = bayes.grid_posterior(sigmas, binned_log_likelihood(sigmas, 5, 2.0, 0))
    assert posterior.density == pytest.approx(stats.gamma.pdf(sigmas, 6, scale=0.5), abs=1e-8)


def test_template_likelihood_is_the_integral_over_the_gamma_priors():
    counts, signal, background, alpha, beta = [6, 0], [4, 3], [9, 5], 0.3, 0.5
    a, b = np.linspace(0, 12, 301)[:, None], np.linspace(0, 22, 301)

    def integral(sigma, d, n_signal, n_background):
        prior = stats.gamma.pdf(a, n_signal + 1, 0, alpha) * stats.gamma.pdf(
            b, n_background + 1, 0, beta
        )
        inner = integrate.simpson(stats.poisson.pmf(d, a * sigma + b) * prior, x=b)
        return integrate.simpson(inner, x=a[:, 0])

    for sigma in (0, 0.7, 2):
        expected = np.prod(list(map(integral, [sigma] * 2, counts, signal, background)))
        observed = template_log_likelihood(sigma, counts, signal, background, alpha, beta)
        assert np.exp(observed) == pytest.approx(expected, rel=1e-4)


def test_shrinking_bins_approach_the_marked_likelihood():
    events, _, _ = one_mark_toy()
    marked = marked_log_likelihood(SIGMAS, 40 * events**3, 120 * (1 - events), 10, 60)

    def gap(n_bins):
        counts, x = np.histogram(events, n_bins, (0, 1))
        log_l = binned_log_likelihood(SIGMAS, counts, np.diff(10 * x**4), np.diff(60 * x * (2 - x)))
        binned, unbinned = (bayes.grid_posterior(SIGMAS, each).density for each in (log_l, marked))
        return np.abs(binned - unbinned).max()

    assert gap(100_000) < 1e-4 < gap(100) < gap(2)


def test_shrinking_bins_collapse_with_finite_templates():
    def mean(n_bins):
        histograms = (np.histogram(marks, n_bins, (0, 1))[0] for marks in one_mark_toy())
        log_l = template_log_likelihood(SIGMAS, *histograms, 10 / 600, 60 / 600)
        return bayes.grid_posterior(SIGMAS, log_l).mean

    assert mean(5) == pytest.approx(3, abs=1)
    assert mean(3000) < 0.1


def test_no_events_leave_the_exponential():
    assert marked_log_likelihood(SIGMAS, [], [], 2, 3) == pytest.approx(-2 * SIGMAS - 3)
    no_events = kde_log_likelihood(SIGMAS, np.empty((0, 2)), [[0, 0]], [[1, 1]], 2, 3, 1)
    assert no_events == pytest.approx(-2 * SIGMAS - 3)


def test_kde_likelihood_against_scipy_in_two_dimensions():
    rng = np.random.default_rng(0)
    events, signal, background = (rng.normal(size=(n, 2)) for n in (500, 30, 50))
    a, b = (
        scale * stats.norm.pdf(events[:, None], sample, [0.5, 0.8]).prod(axis=2).sum(axis=1)
        for scale, sample in ((0.2, signal), (0.7, background))
    )
    expected = np.log(np.outer(SIGMAS, a) + b).sum(axis=1) - 6 * SIGMAS - 35
    observed = kde_log_likelihood(SIGMAS, events, signal, background, 0.2, 0.7, [0.5, 0.8])
    assert observed == pytest.approx(expected)


def test_an_event_far_from_both_samples_keeps_the_likelihood_exact():
    sigmas = np.array([0, 1, 2])
    log_a, log_b = stats.norm.logpdf(100, [10, 0])
    expected = np.r_[log_b, log_a, log_a + np.log(2)] - sigmas - 1
    assert kde_log_likelihood(sigmas, [100], [10], [0], 1, 1, 1) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: binned_log_likelihood([-1], [1], [1], [1]), "sigmas must not be negative"),
        (lambda: binned_log_likelihood([1], [0.5], [1], [1]), "whole numbers"),
        (lambda: binned_log_likelihood([1], [1, 2], [1], [1, 1]), r"a must have shape \(2,\)"),
        (lambda: template_log_likelihood([1], [1], [np.nan], [1], 1, 1), "signal holds 1 NaN"),
        (lambda: template_log_likelihood([1], [1], [1], [1], 0, 1), "alpha must be positive"),
        (lambda: marked_log_likelihood([1], [1, 2], [1], 1, 1), "lengths must agree"),
        (lambda: marked_log_likelihood([1], [1], [1], 1, -1), "must not be negative"),
        (lambda: kde_log_likelihood([1], [[0, 0]], [0, 1], [[0, 0]], 1, 1, 1), "all have shape"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
