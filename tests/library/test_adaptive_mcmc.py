import numpy as np
import pytest
from scipy import stats

from reference import adaptive_mcmc, convergence, mixture


def run(log_prob, starts, n_steps=200, **options):
    return adaptive_mcmc.sample(log_prob, starts, n_steps, rng=np.random.default_rng(0), **options)


def gaussian(points):
    return -0.5 * (points**2).sum(axis=1)


def assert_standard_gaussian(z):
    """The chains are independent, so their last states allow exact tests."""
    assert stats.kstest(z.ravel(), "norm").pvalue > 1e-4
    assert 1e-4 < stats.chi2(z.size).cdf(np.sum(z**2)) < 1 - 1e-4


def test_finds_scales_and_correlations_from_one_distant_start():
    root = np.array([[1e-5], [1], [1e3]]) * np.linalg.cholesky(0.95 + 0.05 * np.eye(3))
    whiten = np.linalg.inv(root).T
    result = run(lambda x: gaussian(x @ whiten), np.tile(root @ [20, 0, -20], (400, 1)), 300)
    assert result.chains.shape == (400, 300, 3)
    assert_standard_gaussian(result.chains[:, -1] @ whiten)
    assert convergence.autocorrelation_time(result.chains[..., 0]) < 3
    assert result.walk_acceptance == pytest.approx(0.25, abs=0.08)
    assert result.jump_acceptance > 0.5


def test_follows_a_banana():
    def straightened(x):
        return np.column_stack([x[:, 0] / 10, x[:, 1] + 0.03 * (x[:, 0] ** 2 - 100)])

    result = run(lambda x: gaussian(straightened(x)), np.zeros((2000, 2)), 50)
    assert_standard_gaussian(straightened(result.chains[:, -1]))


def test_a_target_that_piles_up_at_a_bound():
    result = run(lambda x: np.where(x[:, 0] > 0, -x[:, 0], -np.inf), np.ones((3000, 1)), 30)
    assert stats.kstest(result.chains[:, -1, 0], "expon").pvalue > 1e-4


def test_distant_peaks_get_their_own_weights_whatever_the_starts():
    def log_prob(x):
        return np.logaddexp(gaussian(x - 20), np.log(4) + gaussian(x + 20))

    result = run(log_prob, np.repeat([[20.0, 20], [-20, -20]], 100, axis=0), components=2)
    assert np.mean(result.chains[..., 0] > 0) == pytest.approx(0.2, abs=0.02)


def test_the_mixtures_draws_follow_its_density():
    shares, centres = np.array([0.3, 0.7]), np.array([[0.0, 1], [4, -2]])
    roots = np.array([[[1.0, 0], [2, 1]], [[0.5, 0], [-1, 3]]])
    ours, nu = mixture.Mixture(shares, centres, roots), mixture.DEGREES_OF_FREEDOM
    points = ours.draw(20_000, rng=np.random.default_rng(0))
    peers = [stats.multivariate_t(c, r @ r.T, nu) for c, r in zip(centres, roots, strict=True)]
    assert ours.log_density(points) == pytest.approx(
        np.log(shares @ [p.pdf(points) for p in peers])
    )
    marginal = stats.t(nu, centres[:, 1:], np.linalg.norm(roots[:, 1], axis=1)[:, None])
    assert stats.kstest(points[:, 1], lambda y: shares @ marginal.cdf(y)).pvalue > 1e-4
    fitted = mixture.fit(points, 2, rng=np.random.default_rng(0))
    assert np.sort(fitted.shares) == pytest.approx(shares, abs=0.03)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: run(gaussian, np.zeros(50)), "2 dimension"),
        (lambda: run(gaussian, np.zeros((3, 2))), "number of chains"),
        (lambda: run(gaussian, np.zeros((9, 2)), warm_up=5), "warm_up"),
        (lambda: run(lambda x: gaussian(x) - np.inf, np.zeros((9, 2))), "starts where"),
        (lambda: run(lambda x: np.where(x[:, 0], -np.inf, 0), np.zeros((9, 2))), "no chain moved"),
        (lambda: run(lambda x: gaussian(x) + np.nan, np.zeros((9, 2))), "NaN"),
    ],
)
def test_bad_input_names_its_cause(call, words):
    with pytest.raises(ValueError, match=words):
        call()
