"""The comparison for results whose precision the task states."""

import numpy as np
import pytest

from grader.checks import good_to
from grader.results import NotPassed

PLAIN = np.array([[0.0, 0.95], [2.63, 13.5]])
ADJUSTED = np.array([[0.0, 1.08], [2.63, 13.5]])


def compared(observed, **options):
    return good_to(observed, PLAIN, 0.02, "the interval", also_right=[ADJUSTED], **options)


@pytest.mark.parametrize(
    ("limit", "passes"),
    [(0.92, False), (0.94, True), (0.96, True), (1.01, False), (1.07, True), (1.11, False)],
)
def test_either_right_value_passes_but_not_the_range_between(limit, passes):
    assert compared([[0.0, limit], [2.63, 13.5]]).p == passes


@pytest.mark.parametrize(
    ("limit", "passes"), [(0.92, False), (0.94, True), (1.01, True), (1.11, False), (np.nan, False)]
)
def test_the_range_between_passes_on_request(limit, passes):
    comparison = compared([[0.0, limit], [2.63, 13.5]], or_between=True)
    assert comparison.p == passes
    assert passes or comparison.failure(0).expected == "0.95 to 1.08"


def test_the_precision_is_absolute_and_may_differ_from_value_to_value():
    assert good_to([0.01, 1000.4], [0, 1000], [0.02, 0.5]).p == 1
    failure = good_to([0.01, 1000.6], [0, 1000], [0.02, 0.5]).failure(0)
    assert (failure.allowed, failure.reason[-11:]) == ("1000 ± 0.5", "good to 0.5")


def test_one_number():
    assert good_to([1.07], 0.95, 0.02, also_right=[1.08]).p == 1
    assert good_to(1.0, 0.95, 0.02, also_right=[1.08]).failure(0).expected == "0.95 or 1.08"


def test_a_failure_shows_every_right_value_once():
    failure = compared([[0.0, 1.01], [2.63, 13.5]], names=("low", "high")).failure(0)
    assert failure.where.startswith("high")
    assert failure.allowed == "0.95 ± 0.02 or 1.08 ± 0.02"
    assert failure.reason == "the task asks for a result that is good to 0.02"
    comparison = compared([[0.0, 1.08], [2.5, 13.5]])
    assert comparison.failure(0).allowed == "2.63 ± 0.02"
    assert comparison.row(0) == (1, 2)


@pytest.mark.parametrize(
    ("observed", "name"),
    [
        (PLAIN + 3.01, "offset"),
        (PLAIN[:, ::-1], "reversed-order"),
        (PLAIN + np.nan, "nan"),
        (PLAIN - np.inf, None),
    ],
)
def test_mistakes_are_recognised_to_the_same_precision(observed, name):
    comparison = compared(observed, mistakes={"offset": lambda: PLAIN + 3})
    assert (comparison.p, comparison.failure(0).mistake) == (0, name)


def test_the_wrong_shape_fails():
    with pytest.raises(NotPassed):
        compared([0.0, 0.95])
