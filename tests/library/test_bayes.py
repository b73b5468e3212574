import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from reference import bayes
from reference.bayes import Beta

UNIT = np.linspace(0, 1, 4001)
shapes = st.floats(2, 80)


def test_published_values():
    coin = Beta(5, 17).updated(66, 100)
    assert coin == Beta(71, 51)
    assert (coin.mean, coin.mode) == pytest.approx((0.58197, 0.58333), abs=5e-6)
    assert coin.central_interval(0.6827) == pytest.approx((0.537, 0.627), abs=5e-4)
    on_grid = bayes.grid_posterior(
        UNIT, stats.binom.logpmf(66, 100, UNIT), stats.beta.pdf(UNIT, 5, 17)
    )
    assert on_grid.density == pytest.approx(stats.beta.pdf(UNIT, 71, 51))
    assert on_grid.central_interval(0.6827) == pytest.approx((0.537, 0.627), abs=5e-4)


def test_hypotheses():
    assert bayes.posterior_probabilities([98, 2, 0], [0.05, 0.95, 1]) == pytest.approx(
        [49 / 68, 19 / 68, 0]
    )
    many = np.tile([[1e-5, 2e-5], [2e-5, 1e-5]], (500, 1))
    assert bayes.posterior_probabilities([1, 3], many) == pytest.approx([0.25, 0.75])
    assert bayes.posterior_probabilities([1, 3], many[:0]) == pytest.approx([0.25, 0.75])


@settings(max_examples=30)
@given(shapes, shapes, st.floats(0.3, 0.99))
def test_beta_and_its_grid_agree_with_scipy(a, b, level):
    beta, peer = Beta(a, b), stats.beta(a, b)
    grid = bayes.grid_posterior(UNIT, beta.log_density(UNIT) - 5000)
    assert beta.log_density([-1, 0, 0.3, 2]) == pytest.approx(peer.logpdf([-1, 0, 0.3, 2]))
    for each in (beta, grid):
        assert (each.mean, each.std) == pytest.approx((peer.mean(), peer.std()), abs=1e-5)
        assert each.central_interval(level) == pytest.approx(peer.interval(level), abs=1e-4)
    assert grid.mode == pytest.approx(beta.mode, abs=UNIT[1])
    again = Beta.from_measurement(beta.mean, beta.std)
    assert (again.a, again.b) == pytest.approx((a, b))


@pytest.mark.parametrize(("a", "b", "mode"), [(1, 4, 0), (4, 0.5, 1), (0.5, 1, 0), (1, 0.5, 1)])
def test_a_mode_at_an_end(a, b, mode):
    assert Beta(a, b).mode == mode


def test_the_shortest_interval_on_an_uneven_grid():
    x, peer = np.geomspace(1e-3, 40, 4000), stats.gamma(3)
    tail = optimize.fminbound(lambda p: peer.ppf(p + 0.9) - peer.ppf(p), 0, 0.1, xtol=1e-9)
    ends = bayes.grid_posterior(x, peer.logpdf(x)).shortest_interval(0.9)
    assert ends == pytest.approx(peer.ppf([tail, tail + 0.9]), abs=2e-3)


def test_the_shortest_interval_at_a_bound_is_a_limit():
    x, limit = 20 * UNIT, np.log(10)
    assert bayes.grid_posterior(x, -x).shortest_interval(0.9) == pytest.approx((0, limit), abs=1e-4)
    assert bayes.grid_posterior(x, x).shortest_interval(0.9) == pytest.approx(
        (20 - limit, 20), 1e-5
    )


def test_stretches_of_zero_density():
    boxes = (np.abs(UNIT - 0.2) < 0.1) + 3 * (np.abs(UNIT - 0.7) < 0.1)
    posterior = bayes.grid_posterior(UNIT, 0 * UNIT, boxes)
    assert posterior.quantile([0, 0.125, 0.625, 1]) == pytest.approx([0, 0.2, 0.7, 0.8], abs=1e-3)
    assert np.ptp(posterior.shortest_interval(0.6)) == pytest.approx(0.16, abs=1e-3)
    assert posterior.shortest_interval(0.875) == pytest.approx((0.2, 0.8), abs=1e-3)


@pytest.mark.parametrize("keep", [0, 1, 2])
def test_the_marginal_of_a_gaussian(keep):
    peer = stats.multivariate_normal([0, 1, -1], [[1, 0.6, 0.2], [0.6, 2, -0.5], [0.2, -0.5, 1]])
    grids = [np.linspace(-10, 11, n) for n in (41, 50, 45)]  # several blocks
    posterior = bayes.marginal_posterior(
        lambda *x: peer.logpdf(np.transpose(x)) - 3000, grids, keep=keep
    )
    expected = stats.norm.pdf(grids[keep], peer.mean[keep], peer.cov[keep, keep] ** 0.5)
    assert posterior.density == pytest.approx(expected, abs=1e-8)


def test_a_marginal_with_whole_blocks_ruled_out():
    x, y = np.linspace(-1, 1, 401), np.linspace(0, 1, 300) ** 2
    posterior = bayes.marginal_posterior(
        lambda x, y: np.where(x >= 0, np.log1p(np.abs(x) * y), -np.inf), [x, y]
    )
    heights = (x >= 0) * (1 + x / 2)
    assert posterior.density == pytest.approx(heights / np.trapezoid(heights, x))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: bayes.posterior_probabilities([], []), "at least 1"),
        (lambda: bayes.posterior_probabilities([1, 1], [1, 1, 1]), "a column for each prior"),
        (lambda: bayes.posterior_probabilities([1, -1], [1, 1]), "priors must not be negative"),
        (lambda: bayes.posterior_probabilities([1, 0], [0, 1]), "zero everywhere"),
        (lambda: Beta(0, 1), "must be positive"),
        (lambda: Beta(1, 1).mode, "no single mode"),
        (lambda: Beta(0.4, 0.5).mode, "no single mode"),
        (lambda: Beta(1, 1).updated(5, 3), "trials must be at least 5"),
        (lambda: Beta(2, 2).central_interval(90), "level must be a probability"),
        (lambda: Beta.from_measurement(0.1, 0.4), "no Beta density"),
        (lambda: Beta.from_measurement(np.nan, 0.1), "no Beta density"),
        (lambda: bayes.grid_posterior([0, 0, 1], [0, 0, 0]), "rise strictly"),
        (lambda: bayes.grid_posterior([0, 1], [0, np.nan]), "NaN"),
        (lambda: bayes.grid_posterior([0, 1], [0, 0], [1, 1, 1]), "prior must have shape"),
        (lambda: bayes.grid_posterior([0, 1], [0, 0]).quantile(2), "between 0 and 1"),
        (lambda: bayes.marginal_posterior(lambda x, y: 0, [UNIT, UNIT]), "a value for each point"),
        (lambda: bayes.marginal_posterior(lambda x: x, [UNIT], keep=1), "1 grid"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
