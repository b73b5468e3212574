import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import interpolate

from reference import smoothing_spline, splines

GRID = np.linspace(1, 9, 41)


def wave(n, seed=0):
    rng = np.random.default_rng(seed)
    x, errors = (np.arange(n) + rng.uniform(0.1, 0.9, n)) * 10 / n, rng.uniform(0.1, 0.4, n)
    return x, rng.normal(np.sin(x), errors), errors


@given(st.integers(0, 2**32), st.integers(8, 60), st.floats(-5, 3))
def test_agrees_with_scipy(seed, n, log_stiffness):
    x, y, errors = wave(n, seed)
    peer = interpolate.make_smoothing_spline(x, y, errors**-2, 10**log_stiffness)
    ours = smoothing_spline.fit(x, y, 10**log_stiffness, errors=errors)
    np.testing.assert_allclose(ours(x[1:] - 0.01), peer(x[1:] - 0.01), atol=1e-8)


def test_runs_from_interpolation_to_a_straight_line():
    x, y, errors = wave(50)
    assert smoothing_spline.fit(x, y, 0)(GRID) == pytest.approx(splines.natural_cubic(x, y)(GRID))
    line = np.polyval(np.polyfit(x, y, 1, w=1 / errors), GRID)
    assert smoothing_spline.fit(x, y, 1e30, errors=errors)(GRID) == pytest.approx(line)
    used = [smoothing_spline.effective_parameters(x, stiffness) for stiffness in (0, 1e30)]
    assert used == pytest.approx([50, 2])
    assert smoothing_spline.fit([1, 3], [0, 4], 5.0)(2) == pytest.approx(2)


def test_ties_are_the_limit_of_near_ties_in_any_order():
    x, y, errors = wave(200)
    rng = np.random.default_rng(1)
    tied = smoothing_spline.fit(x.round(), y, 2.0, errors=errors)
    near, order = x.round() + rng.uniform(0, 1e-11, 200), rng.permutation(200)
    apart = smoothing_spline.fit(near[order], y[order], 2.0, errors=errors[order])
    assert len(tied.knots) == 11 < len(apart.knots)
    assert apart(GRID) == pytest.approx(tied(GRID), abs=1e-8)


def test_many_random_knots_keep_their_digits():
    x = np.random.default_rng(0).uniform(0, 10, 50_000)
    np.testing.assert_allclose(smoothing_spline.fit(x, 2 * x + 1, 1e4)(GRID), 2 * GRID + 1)
    np.testing.assert_allclose(smoothing_spline.fit(x, np.sin(x), 0.1)(GRID), np.sin(GRID), 0, 1e-4)


def smoother_matrix(x, stiffness, errors):
    units = np.eye(len(x))
    return np.array([smoothing_spline.fit(x, y, stiffness, errors=errors)(x) for y in units]).T


def test_the_best_stiffness_minimises_the_score_on_tied_data():
    x, y, errors = wave(30)
    x = x.round()

    def score(stiffness):
        matrix = smoother_matrix(x, stiffness, errors)
        used = smoothing_spline.effective_parameters(x, stiffness, errors=errors)
        assert used == pytest.approx(np.trace(matrix))
        return np.sum(((y - matrix @ y) / errors) ** 2) / (30 - used) ** 2

    best = smoothing_spline.best_stiffness(x, y, errors=errors)
    assert score(best) < min(score(best * factor) for factor in (0.01, 0.85, 1.15, 100))


def test_the_default_curve_agrees_with_scipy_and_ignores_the_units():
    x, y, _ = wave(80)
    curve = smoothing_spline.fit(x, y)(GRID)
    assert curve == pytest.approx(interpolate.make_smoothing_spline(x, y)(GRID), abs=5e-3)
    for unit in (1e-9, 1e12):
        rescaled = smoothing_spline.fit(unit * x, y / unit, errors=unit)
        assert rescaled(unit * GRID) * unit == pytest.approx(curve)


def test_constant_data_give_a_constant():
    assert smoothing_spline.fit(np.arange(10), np.full(10, 3))(GRID) == pytest.approx(3)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"x": [], "y": []}, "at least 2"),
        ({"x": [1, 1, 1]}, "constant"),
        ({"y": [1, np.inf, 1]}, "y holds"),
        ({"y": [1, 2]}, "lengths"),
        ({"errors": [1, 0, 1]}, "errors must be positive"),
        ({"errors": [1, 1]}, "one number or 3"),
        ({"stiffness": -1}, "negative"),
        ({"stiffness": None}, "at least 4 points"),
    ],
)
def test_bad_input_is_named(change, cause):
    with pytest.raises(ValueError, match=cause):
        smoothing_spline.fit(**{"x": [0, 1, 2], "y": [1, 0, 1], "stiffness": 1} | change)
