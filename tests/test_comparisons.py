"""The comparisons of numbers, and the mistakes that they recognise."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from grader.checks import (
    any_of,
    close,
    near_optimum,
    numbers,
    parts,
    reaches_maximum,
    when,
    within_noise,
)
from grader.results import NotPassed
from grader.worker.plain import Flattener
from grader.worker.wire import pack_reply, unpack_reply

TABLE = np.array([[0.3, 1.7, 2.9], [0.8, 4.1, 2.2], [3.3, 0.5, 1.1]])


def mistake(comparison):
    assert comparison.p < 1e-6
    return comparison.failure(1e-6).mistake


@pytest.mark.parametrize(
    ("observed", "name"),
    [
        (-TABLE, "sign"),
        (TABLE * 2.5, "constant-factor"),
        (TABLE * -2, "constant-factor"),
        (TABLE + 7, "constant-offset"),
        (TABLE.T, "transposed"),
        (TABLE[:, ::-1], "reversed-order"),
        (np.log(TABLE), "log-for-linear"),
        (np.exp(TABLE), "linear-for-log"),
        (TABLE**2, "squared"),
        (np.sqrt(TABLE), "square-root"),
        (np.where(TABLE > 4, np.nan, TABLE), "nan"),
        (TABLE * 2 + 1, None),
        (TABLE * 0, None),
        (TABLE + np.inf, None),
    ],
)
def test_general_mistakes(observed, name):
    assert mistake(close(observed, TABLE)) == name


def test_nothing_is_guessed():
    assert mistake(close(6.0, 2.5)) is None  # any one number is a multiple of any other
    assert mistake(close(0.0, -2000.0)) is None  # exp(−2000) is 0 too
    assert mistake(close(6.0, 2.5, mistakes={"a": 6.0, "b": lambda: 6.0})) is None
    assert mistake(close(6.0, 2.5, mistakes={"a": any_of([1, 6]), "b": when(False)})) == "a"


@given(arrays.arrays(float, st.integers(1, 200), elements=st.floats(0, 1e6)), st.randoms())
def test_any_order_of_summation_passes_and_a_part_in_10000_does_not(terms, random):
    expected = terms.sum() + 1
    shuffled = random.sample(terms.tolist(), len(terms))
    assert close(sum(shuffled) + 1, expected).p == 1
    assert close(expected * 1.0001, expected).p == 0


def test_infinities_must_match_exactly():
    assert close([-np.inf, 1], [-np.inf, 1]).p == 1
    assert close([-1e300, 1], [-np.inf, 1]).p == close([np.inf, 1], [-np.inf, 1]).p == 0


def test_an_optimum_is_judged_in_units_of_its_uncertainty():
    assert near_optimum([1.02, 52], [1, 50], [0.1, 10]).p == 1
    failure = near_optimum([1.04, 52], [1, 50], [0.1, 10], names=("a", "b")).failure(0)
    assert (failure.where[0], failure.allowed) == ("a", "1 ± 0.03")
    assert reaches_maximum(1.02, 1, lambda x: -0.5 * ((x - 1) / 0.1) ** 2).p == 1
    assert reaches_maximum(1.04, 1, lambda x: -0.5 * ((x - 1) / 0.1) ** 2).p == 0


def test_an_allowance_widens_the_band_of_a_noisy_estimate():
    assert within_noise(10.9, 10, 0.1, allowance=1, why="").p == 1
    assert within_noise(11.196, 10, 0.1, allowance=1, why="").p == pytest.approx(0.05, rel=1e-3)


def test_shapes():
    assert numbers(np.ones(1), ()).shape == ()
    for shape, name in (((3, 5), "transposed"), ((4, 3), "few"), ((1, 3), "few"), ((6, 3), None)):
        with pytest.raises(NotPassed) as caught:
            numbers(np.ones(shape), (5, 3), shorter="few")
        assert caught.value.failure.mistake == name
    with pytest.raises(NotPassed, match="2 things"):
        parts(1.0, "value", "error")


def sent(value):
    return unpack_reply(bytearray(pack_reply({"value": Flattener().plain(value)})))["value"]


@given(
    arrays.arrays(
        arrays.floating_dtypes() | arrays.integer_dtypes() | arrays.boolean_dtypes(),
        arrays.array_shapes(min_dims=0, min_side=0),
    )
)
def test_arrays_reach_the_grader_unchanged(array):
    with np.errstate(invalid="ignore"):  # signalling NaNs
        np.testing.assert_array_equal(sent(array.T), array.T)


anything = st.recursive(
    st.none()
    | st.floats()
    | st.integers()
    | st.text()
    | arrays.arrays(float, arrays.array_shapes(min_side=0, max_side=3)),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=2),
)


@given(anything)
def test_any_return_value_gives_a_verdict_not_a_crash(value):
    with np.errstate(all="ignore"):
        try:
            message = close(parts(sent(value), "first", "second")[0], [1.5, 2.5]).failure(0).message
        except NotPassed as early:
            message = early.failure.message
    assert "expected: " in message
