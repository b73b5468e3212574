"""The comparison of a whole classifier with the reference and the Bayes limit."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from grader.checks import when
from grader.checks.classifiers import Ranking, separates
from grader.errors import GraderError
from grader.results import NotPassed

LABELS = np.tile([1, -1], 500)


def draw(rng):
    """The Bayes score, and two classifiers that blur it equally."""
    bayes = rng.normal(LABELS)
    return bayes, *rng.normal(bayes, 0.7, (2, len(LABELS)))


BAYES, REFERENCE, RIVAL = draw(np.random.default_rng(0))


def judge(scores, allowance=0.0, **options):
    return separates(scores, LABELS, REFERENCE, BAYES, allowance=allowance, why="so", **options)


def test_the_area_counts_ties_half():
    scores = RIVAL.round()
    assert Ranking.of(scores, LABELS > 0).auc == pytest.approx(roc_auc_score(LABELS, scores))


def test_the_noise_is_the_scatter_of_the_difference():
    rng, pulls = np.random.default_rng(1), []
    for _ in range(1000):
        one, other = (Ranking.of(scores, LABELS > 0) for scores in draw(rng)[1:])
        pulls.append((one.auc - other.auc) / one.noise_against(other))
    assert 0.85 < np.std(pulls) < 1.05


def test_an_equal_classifier_fails_no_more_often_than_its_p_value_says():
    rng, p_values = np.random.default_rng(2), []
    for _ in range(1000):
        bayes, reference, rival = draw(rng)
        p_values.append(separates(rival, LABELS, reference, bayes, allowance=0, why="so").p)
    assert 0 < np.mean(np.array(p_values) < 0.05) < 0.05


@pytest.mark.parametrize("scores", [REFERENCE, np.exp(REFERENCE), list(REFERENCE), BAYES])
def test_only_the_order_matters_and_better_is_welcome(scores):
    assert (judge(scores).p, judge(scores).rate) == (1, "modelled")


def test_the_allowance_admits_a_weaker_variant():
    weaker = np.random.default_rng(3).normal(REFERENCE, 1.8)
    assert judge(weaker).p < 1e-6
    assert judge(weaker, allowance=0.15).p == 1


@pytest.mark.parametrize(
    ("scores", "words", "mistake"),
    [
        (0 * RIVAL, "too poorly", None),
        (np.sort(RIVAL), "too poorly", None),
        (-RIVAL, "too poorly", "sign"),
        (LABELS, "better than is possible", None),
    ],
)
def test_a_failure_shows_a_band_that_excludes_the_area(scores, words, mistake):
    comparison = judge(scores)
    failure = comparison.failure(1e-6)
    low, high = map(float, failure.allowed.split(" to "))
    assert comparison.p < 1e-6
    assert (words in failure.problem, failure.mistake) == (True, mistake)
    assert not low <= roc_auc_score(LABELS, scores) <= high


def test_a_topic_can_name_the_mistake():
    assert judge(0 * RIVAL, mistakes={"flat": when(True)}).failure(1e-6).mistake == "flat"


@pytest.mark.parametrize("scores", [RIVAL[1:], RIVAL + np.nan, "high"])
def test_anything_but_a_finite_score_for_each_event_fails(scores):
    with pytest.raises(NotPassed):
        judge(scores)


def test_too_few_events_are_the_graders_fault():
    with pytest.raises(GraderError, match="each class"):
        separates([1, 2, 3], [1, 1, -1], [1, 2, 3], [1, 2, 3], allowance=0, why="so")
