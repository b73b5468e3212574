import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from reference import discriminants, roc, svm
from reference.likelihood import FitError

seeds = st.integers(0, 2**32)


def events(seed, n=120, d=3):
    rng = np.random.default_rng(seed)
    labels = np.resize([1, -1], n)
    return rng.normal(0.5 * labels[:, None], size=(n, d)) @ np.tri(d) + 2, labels


def test_bayes_gives_the_logistic_curve_for_two_gaussians():
    x = np.linspace(-4, 4, 9)
    ratio, probability = discriminants.bayes(stats.norm.pdf(x, 1), stats.norm.pdf(x, -1), 0.2)
    assert ratio == pytest.approx(np.exp(2 * x) / 4)
    assert probability == pytest.approx(special.expit(2 * x - np.log(4)))


def test_without_background_signal_is_certain():
    assert np.ravel(discriminants.bayes([1, 0], [0, 1])).tolist() == [np.inf, 0, 1, 0]


@given(seeds)
def test_fisher_agrees_with_scikit_learn_in_any_units(seed):
    x, labels = events(seed)
    peer = LinearDiscriminantAnalysis().fit(x, labels).decision_function(x)
    scaled = x * [1e-9, 1, 1e9]
    scores = discriminants.fisher(scaled, labels).score(scaled)
    assert scores / scores.std() == pytest.approx(peer / peer.std(), abs=1e-9)


def test_both_lines_reach_the_bayes_limit_for_equal_covariances():
    (x, labels), (points, truth) = events(0, 4000), events(1, 20_000)
    for line in (discriminants.fisher(x, labels), svm.fit(x, labels)):
        limit = stats.norm.cdf(np.sqrt(3 / 2))
        assert roc.auc(line.score(points), truth) == pytest.approx(limit, abs=0.008)


@settings(max_examples=30)
@given(seeds, st.floats(0.01, 30), st.integers(1, 5))
def test_the_svm_is_at_least_as_low_as_scikit_learns(seed, penalty, d):
    x, labels = events(seed, d=d)
    peer = SVC(kernel="linear", C=penalty, tol=1e-6).fit(x, labels)
    line, other = svm.fit(x, labels, penalty), discriminants.Linear(*peer.coef_, *peer.intercept_)
    ours, theirs = (svm.objective(each, x, labels, penalty) for each in (line, other))
    assert theirs * (1 - 1e-3) < ours < theirs * (1 + 1e-8)


@pytest.mark.parametrize("penalty", [5, 1e6])
def test_the_svm_finds_the_widest_strip_despite_a_constant_feature(penalty):
    line = svm.fit([[1003, 7], [1002, 7], [1000, 7], [990, 7]], [1, 1, 0, 0], penalty)
    assert line.score([[1002, 7], [1000, 0]]) == pytest.approx([1, -1], abs=1e-6)


def test_an_svm_that_does_not_converge_says_so(monkeypatch):
    monkeypatch.setattr(svm, "MAX_STEPS", 3)
    with pytest.raises(FitError, match="converge"):
        svm.fit(*events(0))


@settings(max_examples=30)
@given(seeds, st.integers(1, 120))
def test_neighbours_agree_with_scikit_learn(seed, k):
    (x, labels), (points, _) = events(seed), events(seed + 1, 400)
    peer = KNeighborsClassifier(k).fit(x / x.std(axis=0), labels)
    expected = peer.predict_proba(points / x.std(axis=0))[:, 1]
    assert discriminants.nearest_neighbours(x, labels, points, k) == pytest.approx(expected)


def test_tied_neighbours_share_the_last_place():
    x = [[0, 5], [1, 5], [1, 5], [-1, 5]]
    assert discriminants.nearest_neighbours(x, [1, 1, 0, 0], [[0, 9]], 2) == pytest.approx(2 / 3)


X, LABELS = events(0)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: discriminants.bayes([0], [0]), "both zero"),
        (lambda: discriminants.bayes([1], [1, 2]), "shape"),
        (lambda: discriminants.bayes([1], [1], 1), "signal_fraction"),
        (lambda: discriminants.fisher(X[:3], LABELS[:3]), "two events"),
        (lambda: discriminants.fisher(X * [1, 0, 1], LABELS), "constant"),
        (lambda: discriminants.fisher(np.c_[X, X.sum(axis=1)], LABELS), "linear combination"),
        (lambda: discriminants.fisher(X, LABELS).score(X.T), r"shape \(N, 3\)"),
        (lambda: discriminants.nearest_neighbours(X, LABELS, X, 121), "only 120"),
        (lambda: svm.fit(X + np.nan, LABELS), "NaN"),
        (lambda: svm.fit(X, LABELS, 0), "penalty"),
        (lambda: svm.fit(X, LABELS**2), "both signal and background"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
