import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, interpolate

from reference import splines

seeds = st.integers(0, 2**32)
BUILDERS = [splines.linear, splines.quadratic, splines.monotone, splines.natural_cubic]


def table(seed, n):
    rng = np.random.default_rng(seed)
    x = np.cumsum(rng.uniform(0.1, 2, n))
    return x, rng.normal(size=n), np.append(x, rng.uniform(x[0] - 1, x[-1] + 1, 50))


def runge(x):
    return 1 / (1 + 25 * x**2)


@given(seeds, st.sampled_from([2, 3, 4, 17, 102, 103, 500]))
def test_cubics_and_their_calculus_agree_with_scipy(seed, n):
    x, y, at = table(seed, n)
    for ours, peer in [
        (splines.natural_cubic(x, y), interpolate.CubicSpline(x, y, bc_type="natural")),
        (splines.hermite(x, y, y[::-1]), interpolate.CubicHermiteSpline(x, y, y[::-1])),
    ]:
        for order in range(5):
            np.testing.assert_allclose(ours.derivative(order)(at), peer(at, order), atol=1e-8)
        np.testing.assert_allclose(ours.antiderivative()(at), peer.antiderivative()(at), atol=1e-8)
        assert ours.integral(at[-1], at[-2]) == pytest.approx(peer.integrate(at[-1], at[-2]))


@given(seeds, st.integers(4, 30))
def test_linear_and_monotone_agree_with_their_peers(seed, n):
    x, y, at = table(seed, n)
    inner = at.clip(x[1], x[-2])  # scipy picks other slopes at the two ends
    np.testing.assert_allclose(splines.linear(x, y)(inner), np.interp(inner, x, y), atol=1e-12)
    peer = interpolate.PchipInterpolator(x, y)
    np.testing.assert_allclose(splines.monotone(x, y)(inner), peer(inner), atol=1e-12)


@given(seeds, st.integers(2, 30))
def test_a_monotone_spline_never_turns_back(seed, n):
    x, y, _ = table(seed, n)
    steps = np.cumsum(np.maximum(y, 0) ** 4)
    assert np.diff(splines.monotone(x, steps)(np.linspace(x[0], x[-1], 2000))).min() > -1e-12


@given(seeds, st.integers(2, 30))
def test_a_quadratic_spline_is_exact_for_a_parabola(seed, n):
    x, _, at = table(seed, n)
    np.testing.assert_allclose(splines.quadratic(x, x**2, 2 * x[0])(at), at**2, atol=1e-8)


@pytest.mark.parametrize(("build", "first_to_jump"), list(zip(BUILDERS, [1, 2, 2, 3], strict=True)))
def test_which_derivatives_are_continuous(build, first_to_jump):
    x, y, _ = table(0, 12)
    curve = build(x, y)
    assert curve(x) == pytest.approx(y)
    for order in range(first_to_jump):
        assert curve.jumps(order) == pytest.approx(0, abs=1e-10)
    broken = curve.derivative(first_to_jump)
    jumps = broken(x[1:-1]) - broken(x[1:-1] - 1e-10)
    assert np.abs(jumps).max() > 0.1
    assert curve.jumps(first_to_jump) == pytest.approx(jumps, abs=1e-5)


def test_integrals_over_bins_and_of_a_faint_tail():
    x = np.linspace(0, 60, 601)
    curve, edges = splines.hermite(x, np.exp(-x), -np.exp(-x)), np.array([0.05, 1.23, 4])
    bins = [integrate.quad(curve, *edges[i : i + 2])[0] for i in range(2)]
    assert curve.integral(edges[:-1], edges[1:]) == pytest.approx(bins)
    assert curve.integral(50, 55) / (np.exp(-50) - np.exp(-55)) == pytest.approx(1)
    assert curve.integral([], []).shape == (0,)


def test_one_polynomial_rings_on_even_knots_but_not_on_chebyshevs():
    at, even = np.linspace(-1, 1, 2001), np.linspace(-1, 1, 11)
    curve = splines.polynomial(at, even, runge(even))
    assert curve == pytest.approx(interpolate.barycentric_interpolate(even, runge(even), at))
    assert np.abs(curve - runge(at)).max() == pytest.approx(1.9156, abs=1e-4)
    crowded = -np.cos(np.linspace(0, np.pi, 1500))
    assert splines.polynomial(at, crowded, runge(crowded)) == pytest.approx(runge(at), abs=1e-10)


def test_many_knots_and_any_shape_of_x():
    x = np.linspace(0, 10 * np.pi, 200_000)
    curve, at = splines.natural_cubic(x, np.sin(x)), np.linspace(0, 31, 60_000).reshape(3, -1)
    np.testing.assert_allclose(curve(at), np.sin(at), atol=1e-12)
    assert (curve(1).shape, curve([]).shape) == ((), (0,))


def test_a_spline_outlives_changes_to_its_table():
    x, y = np.arange(3.0), np.arange(3.0)
    curve = splines.linear(x, y)
    x += 1
    y *= 2
    assert curve(0.5) == 0.5


@pytest.mark.parametrize("build", BUILDERS)
@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [
        ([], [], "at least 2"),
        ([0, 1, 2], [0, np.nan, 1], "y holds 1 NaN"),
        ([0, 1, 1], [0, 1, 2], "tied"),
        ([0, 2, 1], [0, 1, 2], "1 follows 2: sort"),
        ([0, 1, 2], [0, 1], "lengths"),
        ([[0, 1], [2, 3]], [0, 1], "dimension"),
    ],
)
def test_a_bad_table_is_named(build, x, y, cause):
    with pytest.raises(ValueError, match=cause):
        build(x, y)


def test_other_bad_input_is_named():
    with pytest.raises(ValueError, match="slopes has 1"):
        splines.hermite([0, 1], [0, 1], [1])
    with pytest.raises(ValueError, match="x holds 1 NaN"):
        splines.linear([0, 1], [0, 1])(np.nan)
    with pytest.raises(ValueError, match="order"):
        splines.linear([0, 1], [0, 1]).derivative(-1)
