import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from reference import likelihood, linear_density, quadratic, wilks
from reference.toys import p_value as toy_p_value

NULL = linear_density.polynomial((1, 2), -1, 1)
QUINTIC = linear_density.polynomial((1, 2, 5), -1, 1, signs=(1, 1, -1))


@pytest.fixture(scope="module")
def samples():
    events = quadratic.sample(1000 * 1000, 0.5, 0.5, -1, 1, rng=np.random.default_rng(0))
    return events.reshape(1000, 1000)


def test_the_published_values():
    dof = wilks.degrees_of_freedom(["α", "β"], ["α", "β", "γ"])
    assert wilks.p_value(wilks.statistic(-10.734, -10), dof) == pytest.approx(0.2257, abs=5e-5)
    assert wilks.significance(2.8665e-7) == pytest.approx(5, abs=1e-5)


@given(st.floats(0.01, 1000))
def test_one_degree_of_freedom_is_a_squared_gaussian(ratio):
    p = wilks.p_value(ratio, 1)
    assert wilks.significance(p, two_sided=True) == pytest.approx(ratio**0.5)
    assert wilks.significance(wilks.bounded_p_value(ratio)) == pytest.approx(ratio**0.5)
    assert wilks.bounded_p_value(ratio, np.inf, np.inf) / p == pytest.approx(1)


def test_the_theorem_holds_for_the_quintic(samples):
    ratios = wilks.fitted_statistics(NULL, QUINTIC, samples)
    assert stats.kstest(ratios, stats.chi2(1).cdf).pvalue > 1e-3


def test_on_a_bound_half_of_the_statistics_are_zero(samples):
    ratios = wilks.fitted_statistics(NULL, QUINTIC, samples, non_negative=True)
    assert stats.binomtest(np.count_nonzero(ratios), 1000).pvalue > 1e-3
    assert stats.kstest(ratios[ratios > 0], stats.chi2(1).cdf).pvalue > 1e-3
    assert toy_p_value(1, ratios) == pytest.approx(wilks.bounded_p_value(1), abs=0.04)
    assert toy_p_value(0, ratios) == wilks.bounded_p_value(0) == 1
    assert toy_p_value(99, ratios) == 1 / 1001


def test_bounded_statistics_agree_with_minuits_limits(samples):
    ratios = wilks.fitted_statistics(NULL, QUINTIC, samples[:6], non_negative=True)
    assert 0 < np.count_nonzero(ratios) < 6
    for events, ratio in zip(samples, ratios, strict=False):
        minuit = likelihood.minimiser(
            lambda *point, events=events: linear_density.log_likelihood(QUINTIC, events, point),
            np.array([0.5, 0.5, 0.2]),
            limits=np.array([[-np.inf, np.inf], [-np.inf, np.inf], [0, np.inf]]),
        )
        peer = wilks.statistic(quadratic.fit(events, -1, 1).log_l, -minuit.migrad().fval)
        assert ratio == pytest.approx(peer, abs=0.002)


@pytest.mark.parametrize(("below", "above"), [(0.3, 0.3), (0, 0.5), (1, np.inf)])
def test_a_barely_constrained_parameter_against_pseudo_experiments(below, above):
    free = np.random.default_rng(0).normal(size=200_000)
    ratios = free**2 - (free - free.clip(-below, above)) ** 2
    levels = np.array([0.05, 0.3, 1, 2])
    simulated = np.mean(ratios[:, None] >= levels, axis=0)
    assert wilks.bounded_p_value(levels, below, above) == pytest.approx(simulated, abs=0.005)


@given(st.integers(0, 80), st.floats(0.01, 60))
def test_the_exact_counting_p_value_is_the_plain_sum(n, expected):
    k = np.arange(400)
    ratios = wilks.counting_statistic(k, expected)
    peer = 2 * (stats.poisson.logpmf(n, n) - stats.poisson.logpmf(n, expected))
    assert ratios[n] == pytest.approx(peer, abs=1e-9)
    plain = stats.poisson.pmf(k, expected)[ratios >= ratios[n]].sum()
    assert wilks.counting_p_value(n, expected) / plain == pytest.approx(1)


def test_the_theorem_fails_for_few_counts_and_holds_for_many():
    def overstatement(n, expected):
        by_wilks = wilks.p_value(wilks.counting_statistic(n, expected), 1)
        return wilks.counting_p_value(n, expected) / by_wilks

    assert overstatement(0, 2.0) > 3
    assert overstatement(10**10 + 300_000, 1e10) == pytest.approx(1, abs=1e-3)


def test_too_few_events_to_fit_say_so(samples):
    with pytest.raises(likelihood.FitError, match="no maximum"):
        wilks.fitted_statistics(NULL, QUINTIC, samples[:50, :4])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: wilks.degrees_of_freedom([1, 2], [1, 3, 5]), "not nested"),
        (lambda: wilks.degrees_of_freedom([1, 2], [2, 1]), "not nested"),
        (lambda: wilks.statistic(-1, -2), "null fits better"),
        (lambda: wilks.statistic(-np.inf, -2), "infinite"),
        (lambda: wilks.p_value(-1, 1), "negative"),
        (lambda: wilks.p_value(1, 0), "at least 1"),
        (lambda: wilks.bounded_p_value(1, -1, 1), "distances"),
        (lambda: wilks.counting_p_value(1.5, 1), "whole number"),
        (lambda: wilks.counting_p_value(1, 0), "positive"),
        (lambda: wilks.significance(5), "at most 1"),
        (lambda: wilks.fitted_statistics(NULL, NULL, [[0]], non_negative=True), "exactly one"),
    ],
)
def test_bad_input_names_its_cause(call, words):
    with pytest.raises(ValueError, match=words):
        call()
