"""Single trees, boosting and forests."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from reference import boosting, ensembles, forest, roc, trees

seeds = st.integers(0, 2**32)


def events(seed, n=200):
    """Three telling features and one of noise, in the single precision of scikit-learn's trees."""
    rng = np.random.default_rng(seed)
    labels, x = np.resize([1, -1], n), rng.normal(size=(n, 4))
    x[labels > 0, :3] = 0.5 + 0.6 * x[labels > 0, :3]
    return x.astype(np.float32).astype(float), labels, rng.lognormal(size=n)


def bayes(x):
    return np.sum(x[:, :3] ** 2 - ((x[:, :3] - 0.5) / 0.6) ** 2, axis=1)


@settings(max_examples=40)
@given(seeds, st.integers(1, 6), st.sampled_from([0, 0.05]))
def test_a_tree_agrees_with_scikit_learn(seed, depth, min_leaf):
    x, labels, weights = events(seed)
    x = x.round(2)
    tree = trees.grow(x, labels, weights, depth=depth, min_leaf=min_leaf)
    peer = DecisionTreeClassifier(max_depth=depth, min_weight_fraction_leaf=min_leaf)
    expected = peer.fit(x, labels, weights).predict_proba(x)[:, 1]
    assert tree.purity[tree.leaves(x)] == pytest.approx(expected)


def test_the_best_split_of_a_small_case():
    split = trees.best_split([[5, 1], [5, 2], [7, 4], [5, 6]], [0, 0, 1, 1], [1, 1, 2, 4])
    assert split == pytest.approx((1, 3, 1.5))


@settings(max_examples=20)
@given(seeds)
def test_bins_lose_nothing_if_each_value_has_its_own(seed):
    x, labels, weights = events(seed, 3000)
    x = x.round(1)
    binned, exact = (trees.grow(x, labels, weights, depth=5, bins=bins) for bins in (256, None))
    assert binned.purity[binned.leaves(x)] == pytest.approx(exact.purity[exact.leaves(x)])


@settings(max_examples=20)
@given(seeds)
def test_whole_weights_are_copies(seed):
    x, labels, weights = events(seed)
    copies = weights.astype(int)
    weighted = trees.grow(x, labels, copies * 1e-200)
    copied = trees.grow(x.repeat(copies, axis=0), labels.repeat(copies))
    assert weighted.threshold.tolist() == copied.threshold.tolist()


@pytest.mark.parametrize("bins", [None, 2, 256])
def test_a_tree_of_any_depth_learns_small_samples_by_heart(bins):
    x, labels, _ = events(0, 250)
    assert trees.grow(x, labels, depth=None, bins=bins).votes(x).tolist() == labels.tolist()


def test_odd_samples():
    assert trees.grow([1, 1, 1], [1, 1, 0]).votes([0, 9]).tolist() == [1, 1]
    assert trees.grow(np.ones(900), np.resize([1, 0, 0], 900), bins=8).votes([1]) == -1
    assert trees.grow([1, 2], [0, 0]).votes([]).size == 0
    for pair in ([1, np.nextafter(1, 2)], [1e308, 1.7e308]):
        assert trees.grow(pair, [0, 1]).votes(pair).tolist() == [-1, 1]
    corners = [[0, 0], [0, 1], [1, 0], [1, 1]]  # no single cut gains anything
    assert trees.grow(corners, [1, 0, 0, 1]).votes(corners).tolist() == [1, -1, -1, 1]


@given(seeds)
def test_after_a_step_the_errors_hold_half_the_weight(seed):
    x, labels, weights = events(seed)
    votes = np.sign(x[:, 0])
    alpha, boosted = boosting.step(labels, votes, weights)
    assert np.tanh(alpha) == pytest.approx(np.average(labels * votes, weights=weights))
    assert (boosted.sum(), boosted[votes != labels].sum()) == pytest.approx((1, 0.5))


@pytest.mark.parametrize("rate", [1, 0.5])
def test_adaboost_agrees_with_scikit_learn(rate):
    x, labels, weights = events(0, 500)
    model = boosting.adaboost(x, labels, weights, n_trees=25, depth=2, rate=rate, bins=None)
    peer = AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=25)
    peer.set_params(learning_rate=rate, random_state=0).fit(x, labels, weights)
    assert 2 * model.weights == pytest.approx(peer.estimator_weights_)
    assert 2 * model.score(x) == pytest.approx(peer.decision_function(x))


def test_committees_come_close_to_the_bayes_limit():
    (x, labels, _), (points, truth, _) = events(0, 3000), events(1, 5000)
    limit = roc.auc(bayes(points), truth)
    boosted = boosting.adaboost(x, labels, n_trees=60, depth=2, rate=0.5)
    grown = forest.grow(x, labels, rng=np.random.default_rng(0), n_trees=40, depth=7)
    for model in (boosted, grown):
        assert limit - 0.03 < roc.auc(model.score(points), truth) < limit
        assert (model.importances.argmin(), model.importances.sum()) == pytest.approx((3, 1))


def test_a_forest_is_as_good_as_scikit_learns_and_overtrains_like_it():
    (x, labels, _), (points, truth, _) = events(0, 400), events(1, 4000)
    model = forest.grow(x, labels, rng=np.random.default_rng(0), n_trees=60)
    peer = RandomForestClassifier(60, random_state=0).fit(x, labels).predict_proba(points)[:, 1]
    assert roc.auc(model.score(points), truth) == pytest.approx(roc.auc(peer, truth), abs=0.015)
    assert (
        roc.overtraining(model.score(x), labels, model.score(points), truth).p_values.max() < 1e-3
    )


def test_a_tree_keeps_to_its_features_and_looks_past_constant_ones():
    x, labels, _ = events(0)
    rng = np.random.default_rng(0)
    model = forest.grow(x, labels, rng=rng, n_trees=10, features_per_tree=2)
    assert {len(set(tree.feature[np.isfinite(tree.threshold)])) for tree in model.trees} == {2}
    padded = np.c_[np.zeros((200, 8)), labels]
    assert forest.grow(padded, labels, rng=rng, n_trees=5).score(padded).tolist() == labels.tolist()


def test_a_perfect_tree_decides_alone():
    assert boosting.adaboost([1, 2, 3], [0, 1, 1]).score([0, 9]).tolist() == [-1, 1]


def test_long_boosting_survives_weights_that_span_many_orders():
    x, _, _ = events(0, 1500)
    labels = np.sign(x[:, 0] + x[:, 1])
    score = boosting.adaboost(x, labels, n_trees=400).score(x)
    assert np.sign(score).tolist() == labels.tolist()


X, LABELS, _ = events(0)
RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: trees.grow([], []), "at least 1"),
        (lambda: trees.grow(X[None], LABELS), "shape"),
        (lambda: trees.grow(X, LABELS, LABELS), "negative"),
        (lambda: trees.grow(X, LABELS, depth=-1), "depth"),
        (lambda: trees.grow(X, LABELS, min_leaf=20), "min_leaf"),
        (lambda: trees.grow(X, LABELS, bins=1), "bins"),
        (lambda: trees.grow(X, LABELS).votes(X[:, :2]), r"shape \(N, 4\)"),
        (lambda: trees.best_split([1, 1], [1, 0]), "nothing to split"),
        (lambda: boosting.step([1, -1], [1, -1], [1, 1]), "infinite"),
        (lambda: boosting.adaboost(X + np.nan, LABELS), "NaN"),
        (lambda: boosting.adaboost(0 * X, LABELS), "better than chance"),
        (lambda: boosting.adaboost(X, LABELS, rate=3), "rate"),
        (lambda: forest.grow(X, LABELS**2, rng=RNG), "both signal and background"),
        (lambda: forest.grow(X, LABELS, rng=RNG, features_per_split=5), "only 4"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def stump(x, labels, weights):
    return DecisionTreeClassifier(max_depth=1).fit(x, labels, weights).predict


def test_boosting_any_learner_is_scikit_learns_adaboost():
    (x, labels, _), (points, _, _) = events(0), events(1)
    theirs = AdaBoostClassifier(n_estimators=10).fit(x, labels).decision_function(points)
    np.testing.assert_allclose(2 * ensembles.boosted(stump, x, labels, 10, points), theirs)


def test_bagging_stumps_beats_one_stump():
    (x, labels, _), (points, truth, _) = events(0), events(1, 2000)
    rng = np.random.default_rng(0)
    score = ensembles.bagged(stump, x, labels, 50, points, features=1, rng=rng)
    assert roc.auc(score, truth) > roc.auc(stump(x, labels, None)(points), truth) + 0.05
