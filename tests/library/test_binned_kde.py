import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reference import binned_kde, kde


def exact_on(axes, data, h):
    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    return kde.density(points, np.reshape(data, (len(data), -1)), h)


@given(st.integers(0, 2**32), st.integers(1, 200), st.floats(0.05, 3))
def test_is_within_its_stated_error_of_the_exact_sum(seed, n, h):
    data = np.random.default_rng(seed).normal(size=n)
    (x,), density = binned_kde.on_grid(data, h)
    height, step = 1 / (h * np.sqrt(2 * np.pi)), x[1] - x[0]
    assert density == pytest.approx(kde.density(x, data, h), abs=height * (step / h) ** 2 / 12)
    assert density.sum() * step == pytest.approx(1, abs=1e-4)
    assert density.min() >= 0


@pytest.mark.parametrize("place", [0, 0.25, 0.5])
def test_the_coarsest_grid_is_good_to_about_two_per_cent(place):
    (x,), density = binned_kde.on_grid([place], 2, points=21, lo=-10, hi=10)
    exact = kde.density(x, [place], 2)
    assert density == pytest.approx(exact, abs=0.025 * exact.max())


@pytest.mark.parametrize(("widths", "points"), [([0.4, 9], 100), ([1, 9, 0.2], 32)])
def test_several_dimensions_keep_their_axes_apart(widths, points):
    d, rng = len(widths), np.random.default_rng(0)
    data = (rng.normal(size=(60, 1)) + rng.normal(size=(60, d))) * [0.5, 5, 0.1][:d]
    axes, density = binned_kde.on_grid(data, widths, points=points)
    exact = exact_on(axes, data, widths)
    assert density == pytest.approx(exact, abs=0.005 * exact.max())


def test_a_window_counts_the_data_beyond_it_across_blocks():
    data = 1e9 + np.random.default_rng(0).standard_cauchy(70_000)
    (x,), density = binned_kde.on_grid(data, 0.3, points=201, lo=1e9 - 1, hi=1e9 + 2)
    assert density == pytest.approx(kde.density(x, data, 0.3), rel=1e-4)


def test_whole_weights_are_repeated_points():
    data, weights = np.array([0.0, 1.3, 2.0, 0.7]), [3, 1, 2, 0]
    weighted = binned_kde.on_grid(data, 0.5, weights=weights).density
    assert weighted == pytest.approx(binned_kde.on_grid(data.repeat(weights), 0.5).density)


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        ([], {}, "at least 1"),
        ([0, np.nan], {}, "NaN"),
        ([0, 1e6], {}, "far outliers"),
        ([0, 1], {"lo": 2, "hi": 1}, "lo < hi"),
        ([0, 1], {"lo": [0, 0]}, "one number"),
        ([0, 1], {"points": 1}, "at least 2"),
        ([0, 1], {"lo": 0, "hi": 1e-9}, "fewer points"),
        ([0, 1], {"weights": [1]}, "lengths must agree"),
        ([0, 1], {"weights": [1, -1]}, "negative"),
        ([0, 1], {"weights": [0, 0]}, "all zero"),
    ],
)
def test_bad_input_names_its_cause(data, options, words):
    with pytest.raises(ValueError, match=words):
        binned_kde.on_grid(data, 1, **options)
