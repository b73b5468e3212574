import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from reference import sky

POLE = sky.Observatory(np.pi / 2, np.pi / 2)
each_site = pytest.mark.parametrize("site", [sky.AUGER, sky.TELESCOPE_ARRAY, POLE])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@given(st.floats(0.01, 6.28), st.floats(-1.57, 1.57))
def test_coordinates_undo_unit_vectors(alpha, delta):
    assert sky.coordinates(sky.unit_vectors(alpha, delta)) == pytest.approx(
        (alpha, delta), abs=1e-9
    )


def test_an_isotropic_sky_is_flat_along_any_axis(rng):
    events = sky.isotropic(20_000, rng=rng)
    for axis in [*np.eye(3), np.array([2, -2, 1]) / 3]:
        assert stats.kstest(events @ axis, stats.uniform(-1, 2).cdf).pvalue > 1e-4


@each_site
def test_the_exposure_is_a_days_mean_of_the_projected_area(site):
    delta, hours = np.linspace(-1.5, 1.5, 31)[:, None], np.linspace(0, np.pi, 20_001)
    zenith = sky.unit_vectors(hours, site.latitude)
    cosines = sky.unit_vectors(0, delta[:, 0]) @ zenith.T
    mean_area = np.mean(cosines * (cosines > np.cos(site.max_zenith)), axis=1)
    expected = mean_area / (np.sin(site.max_zenith) ** 2 / 4)
    assert site.exposure(delta[:, 0]) == pytest.approx(expected, abs=1e-3)


@each_site
def test_events_follow_the_exposure(site, rng):
    heights = np.linspace(-1, 1, 4001)
    cdf = integrate.cumulative_trapezoid(site.exposure(np.arcsin(heights)) / 2, heights, initial=0)
    assert cdf[-1] == pytest.approx(1, abs=1e-4)
    z = site.sample(50_000, rng=rng)[:, 2]
    assert stats.kstest(z, lambda z: np.interp(z, heights, cdf)).pvalue > 1e-4


def test_the_fields_of_view_end_where_they_should():
    assert (sky.AUGER.exposure(np.radians([44.7, 44.9])) > 0).tolist() == [True, False]
    assert (sky.TELESCOPE_ARRAY.exposure(np.radians([-15.6, -15.8])) > 0).tolist() == [True, False]


def test_a_dipole_and_a_hot_spot_have_their_strengths(rng):
    z = sky.with_flux(sky.dipole([0, 0, 1], 0.6))(20_000, rng=rng)[:, 2]
    assert stats.kstest(z, lambda z: (z + 1) / 2 + 0.6 * (z**2 - 1) / 4).pvalue > 1e-4
    z = sky.with_flux(sky.hot_spot([0, 0, 1], np.pi / 3, 6))(20_000, rng=rng)[:, 2]
    assert stats.binomtest(np.count_nonzero(z > 0.5), 20_000, 6 / (6 + 3)).pvalue > 1e-4


def test_scrambling_keeps_the_declinations_only(rng):
    events = sky.unit_vectors(1.0, np.linspace(-1, 1, 2000))
    alpha, delta = sky.coordinates(sky.scrambled(events, rng=rng))
    assert delta == pytest.approx(np.linspace(-1, 1, 2000))
    assert stats.kstest(alpha, stats.uniform(0, 2 * np.pi).cdf).pvalue > 1e-4


def test_a_map_has_equal_cells_and_loses_no_event(rng):
    counts = sky.counts_map(sky.isotropic(20_000, rng=rng), 6, 8)
    assert stats.chisquare(counts.ravel()).pvalue > 1e-4
    events = [[0, 0, 1], [0, 0, -1], [0.6, -1e-20, -0.8]]
    assert sky.counts_map(events, 2, 2).tolist() == [[1, 1], [1, 0]]


def test_empty_skies_are_allowed(rng):
    assert sky.with_flux(sky.dipole([1, 0, 0], 1))(0, rng=rng).shape == (0, 3)
    assert not sky.counts_map(sky.isotropic(0, rng=rng), 2, 2).any()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda rng: sky.unit_vectors(10, 45), "degrees"),
        (lambda rng: sky.unit_vectors(np.nan, 0), "NaN"),
        (lambda rng: sky.coordinates([1, 0]), "shape"),
        (lambda rng: sky.coordinates([1, 1, 1]), "unit vectors"),
        (lambda rng: sky.isotropic(-1, rng=rng), "at least 0"),
        (lambda rng: sky.Observatory(-35.2, 1), "degrees"),
        (lambda rng: sky.Observatory(0, 80), "radians"),
        (lambda rng: sky.dipole([0, 0, 1], 2), "between 0 and 1"),
        (lambda rng: sky.hot_spot([0, 0, 1], 20, 2), "radians"),
        (lambda rng: sky.with_flux(lambda n: 1 + n[:, 0])(5, rng=rng), "scaled"),
        (lambda rng: sky.with_flux(lambda n: 0 * n[:, 0])(5, rng=rng), "no event"),
    ],
)
def test_bad_input_names_its_cause(call, words, rng):
    with pytest.raises(ValueError, match=words):
        call(rng)
