import emcee
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

from reference import convergence, mcmc


def autoregressive(memory, shape, seed=0):
    return signal.lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=shape))


def test_chains_from_afar_reach_the_coins_posterior():
    posterior, rng = stats.beta(71, 51), np.random.default_rng(0)
    chains = mcmc.metropolis(posterior.logpdf, np.full(4000, 0.05), 0.1, 150, rng=rng)
    assert chains.shape == (4000, 150)
    assert stats.kstest(chains[:, -1], posterior.cdf).pvalue > 1e-4


def test_hastings_correction_is_needed_and_right():
    def ends(log_proposal):
        return mcmc.metropolis_hastings(
            stats.gamma(3).logpdf,
            np.ones(3000),
            lambda x, rng: x * rng.lognormal(size=x.shape),
            80,
            rng=np.random.default_rng(0),
            log_proposal=log_proposal,
        )[:, -1]

    corrected = ends(lambda to, origin: stats.lognorm.logpdf(to, 1, scale=origin))
    assert stats.kstest(corrected, stats.gamma(3).cdf).pvalue > 1e-4
    assert stats.kstest(ends(None), stats.gamma(3).cdf).pvalue < 1e-20


@given(st.floats(0.1, 20))
def test_acceptance_in_one_dimension_is_the_closed_form(step):
    assert mcmc.gaussian_acceptance(1, step) == pytest.approx(2 / np.pi * np.arctan(2 / step))


def test_acceptance_in_several_dimensions_is_what_chains_do():
    target, rng = stats.multivariate_normal([0, 0], [[1, 1.5], [1.5, 4]]), np.random.default_rng(0)
    chains = mcmc.metropolis(target.logpdf, target.rvs(200_000, rng), [0.5, 3], 2, rng=rng)
    moved = np.mean(chains[:, 0, 0] != chains[:, 1, 0])
    assert mcmc.gaussian_acceptance(target.cov, [0.5, 3]) == pytest.approx(moved, abs=0.005)


@given(st.floats(0, 0.9), st.integers(0, 2**32))
def test_autocorrelation_time_agrees_with_emcee(memory, seed):
    chain = autoregressive(memory, 5000, seed)
    peer = emcee.autocorr.integrated_time(chain, tol=0)[0]
    assert convergence.autocorrelation_time(chain) == pytest.approx(peer)


def test_closed_forms():
    chains = autoregressive(0.5, (20, 20_000))
    assert convergence.autocorrelation_time(chains) == pytest.approx(3, rel=0.05)
    assert convergence.effective_size(chains) == pytest.approx(chains.size / 3, rel=0.05)
    assert convergence.r_hat(chains) == pytest.approx(1, abs=1e-3)
    assert convergence.r_hat([[1, 2, 3], [3, 4, 5]]) == pytest.approx((8 / 3) ** 0.5)
    assert convergence.steps_to_see(5) == pytest.approx(1.744e6, rel=1e-3)


def run(log_prob):
    return mcmc.metropolis(log_prob, [0.0, 1.0], 1, 5, rng=np.random.default_rng(0))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: convergence.autocorrelation_time(autoregressive(0.99, 300)), "too few"),
        (lambda: convergence.autocorrelation_time(np.ones(500)), "never moved"),
        (lambda: convergence.r_hat(np.arange(9)), "at least two"),
        (lambda: run(lambda x: x - np.inf), "starts where"),
        (lambda: run(lambda x: x + np.nan), "NaN"),
        (lambda: run(np.sum), "shape"),
    ],
)
def test_bad_input_names_its_cause(call, words):
    with pytest.raises(ValueError, match=words):
        call()
