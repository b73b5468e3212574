from functools import partial

import numpy as np
import pytest
from scipy import special, stats

from reference import isotropy, sky

SPOT = sky.hot_spot(sky.unit_vectors(1, -0.5), 0.3, 30)
ANGLES = np.radians([5, 10, 20, 40])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("test", "sample"),
    [(isotropy.simulation_test, sky.isotropic), (isotropy.scrambling_test, sky.AUGER.sample)],
)
def test_p_values_are_uniform_under_isotropy(test, sample, rng):
    found = [test(sample(15, rng=rng), n_skies=4, p=2, rng=rng).p_value for _ in range(400)]
    assert stats.chisquare(np.histogram(found, 5, (0.1, 1.1))[0]).pvalue > 1e-4


def test_an_exposure_looks_like_a_source_unless_it_is_allowed_for(rng):
    events = sky.TELESCOPE_ARRAY.sample(100, rng=rng)
    test = partial(isotropy.simulation_test, events, n_skies=999, rng=rng)
    assert test().p_value == 0.001
    assert test(observatory=sky.TELESCOPE_ARRAY).p_value > 0.001


@pytest.mark.parametrize("angles", [None, ANGLES])
def test_both_tests_find_a_hot_spot(angles, rng):
    events = sky.with_flux(SPOT, sky.AUGER.sample)(100, rng=rng)
    for test in (
        partial(isotropy.simulation_test, observatory=sky.AUGER),
        isotropy.scrambling_test,
    ):
        result = test(events, n_skies=199, angles=angles, rng=rng)
        assert (result.p_value, len(result.null_distances)) == (0.005, 199)


def test_ks_tables_give_too_many_discoveries_in_the_classic_case(rng):
    distances = isotropy.simulated_distances(100, 10_000, rng=rng)
    beyond = np.count_nonzero(distances > special.kolmogi(0.001) / np.sqrt(4950))
    assert stats.binomtest(beyond, len(distances), 0.001, "greater").pvalue < 1e-6


def test_the_mean_squared_l2_distance_against_a_closed_form(rng):
    # Isotropic pairs are uncorrelated, though not independent, so Var C = C (1 − C) / pairs.
    squares = isotropy.simulated_distances(20, 10_000, p=2, rng=rng) ** 2
    assert squares.mean() == pytest.approx(1 / (3 * 190), abs=4 * stats.sem(squares))


def test_power_rises_from_the_level_with_the_source(rng):
    none, weak, strong = (
        isotropy.power(sky.dipole([1, 0, 0], amplitude), 60, rng=rng) for amplitude in (0, 0.5, 1)
    )
    assert none.value == pytest.approx(0.05, abs=4 * np.sqrt(2) * none.error)
    assert none.value + 0.1 < weak.value < strong.value - 0.1
    assert isotropy.power(SPOT, 60, observatory=sky.AUGER, n_skies=199, rng=rng).value > 0.9


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (partial(isotropy.simulation_test, [[0, 0, 1]]), "at least 2 events"),
        (partial(isotropy.simulation_test, np.eye(3), n_skies=0), "at least 1"),
        (partial(isotropy.scrambling_test, [np.eye(3)]), "dimension"),
        (partial(isotropy.scrambling_test, np.eye(3), angles=[]), "at least 1"),
        (partial(isotropy.power, SPOT, 10, alpha=1e-6), "n_skies"),
    ],
)
def test_bad_input_names_its_cause(call, words, rng):
    with pytest.raises(ValueError, match=words):
        call(rng=rng)
