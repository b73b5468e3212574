import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from reference import top_mass
from reference.likelihood import FitError


def test_the_toy_is_the_stated_mixture():
    x = np.linspace(0, 500, 60)
    mixture = 0.7 * stats.gumbel_l.cdf(x, 170, 11.9) + 0.3 * stats.gamma.cdf(x, 3, 80, 34)
    assert top_mass.cdf(x, 170) == pytest.approx(mixture)
    events = top_mass.simulate(50_000, 170, np.random.default_rng(0))
    assert stats.kstest(events, top_mass.cdf, args=(170,)).pvalue > 1e-4


@given(st.floats(160, 185), st.floats(0.1, 10))
def test_a_parabola_is_read_exactly(mass, error):
    masses = np.linspace(160, 185, 9)
    curve = 9000 + 0.5 * ((masses - mass) / error) ** 2
    assert top_mass.fit_parabola(masses, curve) == pytest.approx((mass, error))


def test_the_full_size_analysis_finds_the_mass():
    rng, masses = np.random.default_rng(0), np.arange(166, 180, 1.5)

    def in_window(n, mass):
        events = top_mass.simulate(n, mass, rng)
        return events[np.abs(events - 170) < 60]

    templates = [in_window(5000, mass) for mass in masses]
    curve = top_mass.likelihood_curve(in_window(2000, 172.5), templates, 3)
    mass, error = top_mass.fit_parabola(masses, curve)
    assert 0.3 < error < 0.7  # the peak alone would give 12 / √1400 = 0.32
    assert mass == pytest.approx(172.5, abs=5 * error)


def test_pulls_of_a_gaussian_toy_have_the_closed_form_width():
    """Blurring widens the errors by √(σ² + h²) / σ, but not the scatter of the estimates."""
    sizes = {"n_template": 3000, "n_events": 10, "n_experiments": 400}
    fits = top_mass.pseudo_experiments(
        lambda n, mass, rng: rng.normal(mass, 10, n),
        np.linspace(160, 180, 5),
        171,
        bandwidth=10,
        rng=np.random.default_rng(0),
        **sizes,
    )
    bias, mean, width = top_mass.pulls(*fits, 171)
    assert (bias, mean) == pytest.approx((0, 0), abs=0.6)
    assert width == pytest.approx(0.5**0.5, rel=0.12)


def test_a_curve_with_no_minimum_says_so():
    with pytest.raises(FitError, match="no minimum"):
        top_mass.fit_parabola(np.arange(5), -(np.arange(5) ** 2))
    with pytest.raises(ValueError, match="lengths must agree"):
        top_mass.fit_parabola(np.arange(5), np.arange(6))
