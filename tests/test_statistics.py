"""The random comparisons: p-values against scipy, false-fail rates, and power."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from grader.checks import alike, follows, happens_at_rate, pvalues, stationary, within_noise
from grader.checks.staging import STAGES, stages
from reference import mcmc

seeds = st.integers(0, 2**32)


@given(seeds, st.integers(5, 400), st.floats(0, 0.6))
def test_kolmogorov_p_is_never_below_the_exact_one(seed, n, shift):
    draws = np.random.default_rng(seed).normal(shift, 1, n)
    exact = stats.kstest(draws, stats.norm.cdf, method="exact")
    gap, _ = pvalues.kolmogorov_gap(stats.norm.cdf(np.sort(draws)))
    assert gap == pytest.approx(exact.statistic)
    assert follows(draws, stats.norm.cdf).p >= exact.pvalue


@given(seeds, st.integers(20, 200), st.floats(0.5, 1.5))
def test_smirnov_p_is_exact_in_the_tail(seed, n, shift):
    first, second = np.random.default_rng(seed).normal([[shift], [0]], 1, (2, n))
    exact = stats.ks_2samp(first, second, method="exact").pvalue
    p = pvalues.smirnov_p(pvalues.smirnov_gap(first, second)[0], n)
    assert p >= exact * (1 - 1e-9)
    assert exact > 0.01 or p == pytest.approx(exact, rel=1e-4)


@given(seeds, st.integers(20, 60), st.floats(0.5, 3))
def test_rank_sum_p_errs_on_the_students_side_in_the_tail(seed, n, shift):
    first, second = np.random.default_rng(seed).normal([[shift], [0]], 1, (2, n))
    exact = stats.mannwhitneyu(first, second, method="exact")
    chance, sigma = pvalues.chance_of_exceeding(first, second)
    assert chance == pytest.approx(exact.statistic / n**2)
    assert exact.pvalue > 0.01 or pvalues.normal_p((chance - 0.5) / sigma) >= exact.pvalue


@given(st.integers(1, 5000), st.floats(0, 1), st.floats(0.01, 0.99))
def test_binomial_p_is_twice_the_smaller_tail(trials, share, rate):
    count = round(share * trials)
    tail = min(stats.binom.cdf(count, trials, rate), stats.binom.sf(count - 1, trials, rate))
    p = happens_at_rate(count, trials, rate, "it").p
    assert p == pytest.approx(min(1, 2 * tail), rel=1e-6, abs=1e-250)


@given(st.integers(1, 20_000), st.floats(1e-9, 0.5))
def test_stated_bands_are_where_the_p_value_equals_the_level(n, level):
    for total in pvalues.chi_square_limits(level, n):
        assert pvalues.chi_square_p(total, n) == pytest.approx(level, rel=1e-4)
    assert pvalues.kolmogorov_p(pvalues.kolmogorov_limit(level, n), n) == pytest.approx(level)
    assert pvalues.normal_p(pvalues.normal_limit(level)) == pytest.approx(level)


@given(st.floats(1e-12, 0.2))
def test_the_stages_spend_exactly_their_budget_on_uniform_p_values(budget):
    reached, failed = 1.0, 0.0
    for stage in stages(budget):
        failed += reached * stage.fail_at
        reached *= stage.pass_above - stage.fail_at
    assert failed == pytest.approx(budget)
    assert reached == 0
    assert [stage.scale for stage in stages(budget)] == [1] + [4] * (STAGES - 1)


def metropolis_chains(rng, n, width=1.0):
    starts = rng.normal(size=n)
    chains = mcmc.metropolis(lambda x: -0.5 * (x / width) ** 2, starts, 2.4, 10, rng=rng)
    return [*stationary(chains, starts, stats.norm.cdf, 2 / np.pi * np.arctan(2 / 2.4))]


RIGHT = {
    "follows": lambda rng: [follows(rng.random(200), lambda x: x)],
    "happens_at_rate": lambda rng: [happens_at_rate(rng.binomial(500, 0.3), 500, 0.3, "it")],
    "alike": lambda rng: [*alike(*rng.exponential(size=(2, 100)))],
    "stationary": lambda rng: metropolis_chains(rng, 200),
    "within_noise": lambda rng: [within_noise(rng.normal(0, 2, 3), np.zeros(3), 2, why="")],
}


@pytest.mark.parametrize("name", RIGHT)
def test_right_answers_give_valid_p_values(name):
    rng, runs = np.random.default_rng(0), 1500
    p_values = np.array([[each.p for each in RIGHT[name](rng)] for _ in range(runs)])
    for level in (0.01, 0.05):
        alarms = (p_values <= level).sum(axis=0)
        assert np.all(alarms <= stats.binom.isf(1e-5, runs, level))
    assert np.all((p_values <= 0.05).sum(axis=0) > 20)  # nor so lax that they can never fail


def is_doubted(comparisons):
    first_stage = next(stages(1e-6 / 8))
    return len(comparisons) * min(each.p for each in comparisons) <= first_stage.pass_above


def test_4000_chains_doubt_a_width_that_is_off_by_7_per_cent():
    rng = np.random.default_rng(0)
    for width in (1.07, 1 / 1.07):
        assert sum(is_doubted(metropolis_chains(rng, 4000, width)) for _ in range(100)) >= 99


def test_20000_draws_doubt_a_distribution_function_that_is_off_by_2_per_cent():
    def bent(x):
        return x + 0.02 * np.sin(np.pi * x)

    rng = np.random.default_rng(0)
    assert sum(is_doubted([follows(rng.random(20_000), bent)]) for _ in range(100)) >= 99


def test_a_shared_budget_holds_through_the_whole_engine(toy):
    """1e-6 cannot be counted, so raise the budget until it can."""
    from grader.grading import Grading
    from grader.source import Source

    entry, runs, budget = toy.entry, 300, 0.2
    exercise = entry.load()
    with entry.started(Source.read(entry.solution), toy.launcher, 0) as loaded:
        results = [
            Grading("toy", exercise, loaded, seed, budget=budget).result(["draw"])
            for seed in range(runs)
        ]
    low, high = stats.binom.interval(1 - 1e-5, runs, budget)
    assert 0.7 * low <= sum(not result.passed for result in results) <= high
