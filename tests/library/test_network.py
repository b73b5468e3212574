import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.neural_network import MLPRegressor

from reference import network
from reference.likelihood import FitError


@given(st.integers(0, 2**32), st.integers(1, 4))
def test_the_formula_and_its_symmetries(seed, n_units):
    rng = np.random.default_rng(seed)
    x, y, weights = rng.normal(size=9), rng.normal(size=9), rng.normal(size=3 * n_units + 1)
    v, a, u = layers = weights[1:].reshape(3, -1)
    curve = weights[0] + np.tanh(a + u * x[:, None]) @ v
    mirrored = np.append(weights[0], -layers[:, ::-1])
    np.testing.assert_allclose(network.predict(x, [weights, mirrored]), [curve, curve], atol=1e-12)
    pulls = np.append((y - curve) / 0.3, weights / 2)
    assert network.Posterior(x, y, 0.3, 2).log_prob(weights) == pytest.approx(-pulls @ pulls / 2)


def test_the_most_probable_function_agrees_with_scikit_learn_in_two_dimensions():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100, 2))
    y = rng.normal(np.tanh(2 * x[:, 0]) - np.tanh(x.sum(axis=1)), 0.05)
    # scikit-learn has no prior on the offsets, so make both priors too wide to matter.
    options = {"solver": "lbfgs", "alpha": 0, "tol": 1e-10, "random_state": 0}
    peer = MLPRegressor(hidden_layer_sizes=2, activation="tanh", **options).fit(x, y)
    layers = [peer.intercepts_[1], peer.coefs_[1], peer.intercepts_[0], peer.coefs_[0]]
    weights = np.concatenate([layer.ravel() for layer in layers])
    assert network.predict(x, weights) == pytest.approx(peer.predict(x))
    best = network.Posterior(x, y, 0.05, 100).most_probable(rng.normal(size=(8, 9)))
    assert network.predict(x, best) == pytest.approx(peer.predict(x), abs=1e-3)


def test_the_average_agrees_with_weighted_draws_from_the_prior():
    rng = np.random.default_rng(0)
    x, y, new_x = [-0.6, -0.3, 0.3, 0.6], [-1, -1, 1, 1], [-0.8, 0, 0.2]
    prior = rng.normal(0, 2, (300_000, 4))
    likelihood = stats.norm.pdf(y, network.predict(x, prior), 0.5).prod(axis=1)
    curves = network.predict(new_x, prior)
    mean = np.average(curves, axis=0, weights=likelihood)
    sigma = np.average((curves - mean) ** 2, axis=0, weights=likelihood) ** 0.5

    posterior = network.Posterior(x, y, 0.5, 2)
    best = posterior.most_probable(prior[:10])
    chains = posterior.sample(np.tile(best, (100, 1)), 150, rng=rng, warm_up=60, n_leaps=10)
    # Each side is worth some 3,000 independent draws, and so is good to about 0.007.
    np.testing.assert_allclose(network.average(new_x, chains), [mean, sigma], atol=0.04)
    assert network.r_hat(new_x, chains) < 1.05
    assert np.abs(network.predict(new_x, best) - mean).max() > 0.04


def test_r_hat_sees_different_functions_but_not_mirrored_weights():
    chains = np.random.default_rng(0).normal(1, 0.05, (2, 500, 4))
    chains[1, :, 1:] *= -1
    assert network.r_hat([0, 1], chains) < 1.01
    chains[1, :, 0] += 1
    assert network.r_hat([0, 1], chains) > 2


def test_blocks_change_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=30), rng.normal(size=(3, 4))
    posterior = network.Posterior(x, np.tanh(x), 0.1, 1)

    def results():
        best = network.predict(x, posterior.most_probable(weights))
        return np.concatenate([*network.average(x, weights), best])

    whole = results()
    monkeypatch.setattr(network, "BLOCK", 100)
    assert results() == pytest.approx(whole)
    assert network.predict([], weights).shape == (3, 0)


def test_an_unfinished_climb_says_so():
    with pytest.raises(FitError, match="after 2 steps"):
        network.Posterior([-1, 0, 1], [0, 1, 3], 0.1, 1).most_probable(np.ones(4), max_steps=2)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: network.predict([0], np.ones(5)), r"3H \+ 1"),
        (lambda: network.predict([[0, 1]], np.ones(4)), r"4H \+ 1"),
        (lambda: network.predict([np.nan], np.ones(4)), "x holds"),
        (lambda: network.predict(0, np.ones(4)), "x must have shape"),
        (lambda: network.average([0], np.ones(4)), "at least 2 draws"),
        (lambda: network.Posterior([], [], 1, 1), "at least 1"),
        (lambda: network.Posterior([0, 1], [0], 1, 1), "lengths"),
        (lambda: network.Posterior([0], [0], 0, 1), "noise must be positive"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
