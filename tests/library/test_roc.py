import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from reference import roc

seeds = st.integers(0, 2**32)


def tied_scores(seed, n=60):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.resize([1, -1, -1], n))
    return rng.normal(0.5 * labels).round(1), labels, rng.lognormal(size=n)


@given(seeds)
def test_the_weighted_curve_agrees_with_scikit_learn(seed):
    scores, labels, weights = tied_scores(seed)
    curve = roc.curve(scores, labels, weights)
    peer = metrics.roc_curve(labels, scores, sample_weight=weights, drop_intermediate=False)
    np.testing.assert_allclose([curve.background_efficiency, curve.efficiency, curve.cuts], peer)
    area = metrics.roc_auc_score(labels, scores, sample_weight=weights)
    assert roc.auc(scores, labels > 0, weights) == pytest.approx(area)


def test_two_gaussians_have_the_known_area_and_error():
    rng, labels = np.random.default_rng(0), np.resize([1, 0, 0], 300)
    samples = rng.normal(labels, size=(800, 300))
    areas = [roc.auc(scores, labels) for scores in samples]
    assert np.mean(areas) == pytest.approx(stats.norm.cdf(2**-0.5), abs=0.004)
    errors = [roc.auc_error(scores, labels) for scores in samples[:50]]
    assert np.mean(errors) == pytest.approx(np.std(areas), rel=0.1)


def test_the_error_is_that_of_all_pairs():
    scores, labels, _ = tied_scores(1)
    wins = (1 + np.sign(scores[labels > 0, None] - scores[labels < 0])) / 2
    variance = sum(stats.sem(wins.mean(axis=axis)) ** 2 for axis in (0, 1))
    assert roc.auc_error(scores, labels) == pytest.approx(variance**0.5)


@given(seeds, st.floats(0.05, 0.95))
def test_cuts_agree_with_trying_every_one(seed, goal):
    scores, labels, weights = tied_scores(seed)
    cuts = np.r_[np.unique(scores), np.inf]
    signal, background = ((scores >= cuts[:, None]) @ (weights * (labels == y)) for y in (1, -1))
    costs = goal * (signal[0] - signal) + (1 - goal) * background
    assert roc.cheapest_cut(scores, labels, goal, 1 - goal, weights)[1] == pytest.approx(min(costs))
    highest = cuts[signal >= goal * signal[0]].max()
    assert roc.cut_for_efficiency(scores, labels, goal, weights).value == highest
    if (is_pure := signal > goal * (signal + background)).any():
        cut = roc.cut_for_purity(scores, labels, goal, weights)
        assert cut.purity >= goal
        assert cut.efficiency == pytest.approx(signal[is_pure].max() / signal[0])


def test_the_cheapest_cut_is_where_the_density_ratio_is_the_ratio_of_costs():
    labels = np.tile([1, -1], 100_000)
    cut, _ = roc.cheapest_cut(np.random.default_rng(0).normal(labels), labels, 1, 5)
    assert cut.value == pytest.approx(np.log(5) / 2, abs=0.08)


def test_a_goal_that_is_met_exactly_counts():
    labels = [1] * 10 + [0]
    assert roc.cut_for_efficiency(np.arange(11), labels, 0.8, np.full(11, 0.1)).value == 2


def test_constant_scores_are_a_guess():
    assert roc.auc([3, 3, 3], [1, 0, 0]) == 0.5
    assert roc.cheapest_cut([3, 3, 3], [1, 0, 0], 1, 1)[0].value == np.inf


def test_overtraining_agrees_with_scipy():
    (train, labels, _), (test, truth, _) = tied_scores(0, 3000), tied_scores(1, 2000)
    train += 0.2 * (labels > 0)
    result = roc.overtraining(train, labels, test, truth)
    peers = [stats.ks_2samp(train[labels == y], test[truth == y]) for y in (1, -1)]
    assert result.distances == pytest.approx([peer.statistic for peer in peers])
    assert result.p_values == pytest.approx([peer.pvalue for peer in peers], rel=0.15)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: roc.auc([], []), "at least 1"),
        (lambda: roc.auc([1, np.nan], [1, 0]), "NaN"),
        (lambda: roc.auc([1, 2], [1, 1]), "both signal and background"),
        (lambda: roc.auc([1, 2], [1, 0], [1, 0]), "both signal and background"),
        (lambda: roc.auc([1, 2, 3], [1, 0, -1]), "labels must be"),
        (lambda: roc.auc([1, 2, 3], [1, 0]), "lengths"),
        (lambda: roc.auc([1, 2], [1, 0], [1, -1]), "negative"),
        (lambda: roc.auc_error([1, 2, 3], [1, 0, 0]), "two events"),
        (lambda: roc.cheapest_cut([1, 2], [1, 0], 0, 1), "signal_cost"),
        (lambda: roc.cut_for_efficiency([1, 2], [1, 0], 90), "at most 1"),
        (lambda: roc.cut_for_purity([1, 2], [1, 0], 0.9), "the best is 0.5"),
        (lambda: roc.ks_distance([], [1]), "first"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
