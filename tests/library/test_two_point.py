import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import pdist

from reference import sky, two_point

OCTAHEDRON = np.vstack([np.eye(3), -np.eye(3)])


def by_scipy(events, angles):
    chords = np.sort(pdist(events))
    return chords.searchsorted(2 * np.sin(angles / 2)) / len(chords)


@given(st.integers(0, 2**32), st.sampled_from([2, 3, 40, 256, 257, 600]), st.integers(1, 300))
def test_both_counts_agree_with_scipy(seed, n, bins):
    rng = np.random.default_rng(seed)
    events, angles = sky.AUGER.sample(n, rng=rng), rng.uniform(0, np.pi, 20)
    assert np.array_equal(two_point.correlation(events, angles), by_scipy(events, angles))
    expected = by_scipy(events, two_point.bin_angles(bins))
    assert np.array_equal(two_point.binned_correlation(events, bins), expected)


def test_many_skies_keep_their_shape_and_their_own_counts():
    skies = sky.isotropic(6000, rng=np.random.default_rng(0)).reshape(4, 25, 60, 3)
    angles = two_point.bin_angles(30)
    expected = np.array([[by_scipy(events, angles) for events in row] for row in skies])
    assert np.array_equal(two_point.correlation(skies, angles), expected)
    assert np.array_equal(two_point.binned_correlation(skies, 30), expected)


@pytest.mark.parametrize("seed", range(10))
def test_a_pair_exactly_at_an_angle_counts_however_it_is_rounded(seed):
    turned = OCTAHEDRON @ stats.special_ortho_group.rvs(3, random_state=seed)
    skies = np.tile(turned, (50, 2, 1))  # each corner twice: 6 pairs at 0°, 48 at 90°, 12 at 180°
    expected = np.tile([6 / 66, 54 / 66, 1], (50, 1))
    assert np.array_equal(two_point.correlation(skies, [0, np.pi / 2, np.pi]), expected)
    assert np.array_equal(two_point.binned_correlation(skies, 2), expected)


@pytest.mark.parametrize("site", [None, sky.AUGER, sky.TELESCOPE_ARRAY, sky.Observatory(1.5, 0.2)])
def test_the_isotropic_curve_is_the_distribution_of_independent_pairs(site):
    sample = sky.isotropic if site is None else site.sample
    first, second = sample(200_000, rng=np.random.default_rng(0)).reshape(2, -1, 3)
    separations, grid = np.arccos(np.sum(first * second, axis=1)), np.linspace(0, np.pi, 2000)
    curve = two_point.isotropic_correlation(grid, site)
    assert stats.kstest(separations, lambda phi: np.interp(phi, grid, curve)).pvalue > 1e-4


def test_a_polar_observatory_against_a_closed_form():
    # The density is 2z on the northern half, so the mean of cos φ = 1 − ∫ (1 − C) is (2/3)².
    angles = two_point.bin_angles(2000)
    curve = two_point.isotropic_correlation(angles, sky.Observatory(np.pi / 2, np.pi / 2))
    assert np.trapezoid(curve, -np.cos(angles)) - 1 == pytest.approx(4 / 9, abs=1e-6)


@pytest.mark.parametrize("p", [1, 2, 3.5, 500])
def test_distances_against_a_closed_form(p):
    angles = two_point.bin_angles(20_000)
    isotropic = two_point.isotropic_correlation(angles)
    found = two_point.distance([0.99 * isotropic, isotropic], isotropic, angles, p)
    assert found == pytest.approx([0.01 * (2 / (p + 1)) ** (1 / p), 0])


def test_the_binned_ks_distance_is_within_a_bin_of_scipys():
    events, angles = sky.isotropic(100, rng=np.random.default_rng(0)), two_point.bin_angles(10_000)
    curve = two_point.binned_correlation(events, 10_000)
    found = two_point.distance(curve, two_point.isotropic_correlation(angles), angles)
    exact = stats.kstest(pdist(events, "sqeuclidean") / 4, "uniform").statistic
    assert exact - 1e-4 <= found <= exact


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: two_point.correlation([[0, 0, 1]], 1), "at least 2 events"),
        (lambda: two_point.correlation(np.empty((0, 3)), 1), "at least 2 events"),
        (lambda: two_point.correlation(OCTAHEDRON.T, 1), "shape"),
        (lambda: two_point.correlation(OCTAHEDRON * np.nan, 1), "NaN"),
        (lambda: two_point.correlation(OCTAHEDRON, [10, 20]), "degrees"),
        (lambda: two_point.binned_correlation(2 * OCTAHEDRON), "unit vectors"),
        (lambda: two_point.binned_correlation(OCTAHEDRON, 0), "at least 1"),
        (lambda: two_point.distance([0, 1], [0, 1], [1]), "for each of the angles"),
        (lambda: two_point.distance([0, 1], [0, 1], [2, 1], 2), "increasing"),
        (lambda: two_point.distance([0, 1], [0, 1], [1, 2], 0), "at least 1"),
    ],
)
def test_bad_input_names_its_cause(call, words):
    with pytest.raises(ValueError, match=words):
        call()
