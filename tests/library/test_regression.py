import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import gaussian_process, linear_model, metrics, model_selection

from reference import regression

PENALTIES = np.array([1e-9, 1e-3, 1.0])


def wave(n, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-3, 3, n)
    return regression.gaussian_basis(x, np.linspace(-3, 3, 9), 0.8), rng.normal(np.sin(x), 0.3)


def ridge(alpha):
    return linear_model.Ridge(alpha, fit_intercept=False, solver="svd")


def test_bases():
    bumps = metrics.pairwise.rbf_kernel([[0], [3]], [[1], [2], [7]], gamma=1 / 8)
    assert regression.gaussian_basis([0, 3], [1, 2, 7], 2) == pytest.approx(np.c_[[1, 1], bumps])
    legendre = np.array([[1, -1, 1], [1, 0, -0.5], [1, 1, 1]])
    assert regression.polynomial_basis([2, 4, 6], 2, 2, 6) == pytest.approx(legendre)


def test_risks():
    predictions = [[1, 3], [2, 0]]
    assert regression.empirical_risk(predictions, [2, 0]).tolist() == [5, 0]
    assert regression.empirical_risk(predictions, [2, 0], loss="absolute").tolist() == [2, 0]


@given(st.integers(0, 2**32), st.integers(1, 60))
def test_fits_agree_with_scikit_learn(seed, n):
    design, y = wave(n, seed)
    peers = [ridge(n * penalty).fit(design, y).coef_ for penalty in PENALTIES]
    np.testing.assert_allclose(regression.fit(design, y, PENALTIES), peers, 1e-6, 1e-8)
    np.testing.assert_allclose(regression.fit(design, y, 1.0), peers[-1], 1e-6, 1e-8)


def test_an_ill_conditioned_fit_keeps_its_digits():
    design = np.vander(np.linspace(0, 1, 10_000), 12)
    assert regression.fit(design, design.sum(axis=1)) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("n_folds", [2, 5, 23, None])
def test_cross_validation_agrees_with_refits_by_scikit_learn(n_folds):
    design, y = wave(23)
    folds = model_selection.PredefinedSplit(np.arange(23) % (n_folds or 23))
    losses = np.zeros((23, len(PENALTIES)))
    for train, test in folds.split():
        fits = ridge(len(train) * PENALTIES).fit(design[train], np.tile(y[train, None], 3))
        losses[test] = (fits.predict(design[test]) - y[test, None]) ** 2
    risks = regression.cross_validation_risk(design, y, PENALTIES, n_folds)
    assert risks == pytest.approx(losses.mean(axis=0))


def test_leaving_one_out_estimates_the_risk_on_new_data():
    (design, y), (new_design, new_y) = wave(10_000), wave(10_000, seed=1)
    new = regression.empirical_risk(regression.fit(design, y, PENALTIES) @ new_design.T, new_y)
    # Each mean of 10,000 squares is good to 1.4%.
    assert regression.cross_validation_risk(design, y, PENALTIES) == pytest.approx(new, rel=0.08)


def test_the_posterior_is_a_gaussian_process_with_a_linear_kernel():
    (design, y), (new_design, _) = wave(15), wave(20, seed=1)
    noise = np.linspace(0.2, 0.5, 15)
    kernel = 2.0**2 * gaussian_process.kernels.DotProduct(0, "fixed")
    peer = gaussian_process.GaussianProcessRegressor(kernel, alpha=noise**2, optimizer=None)
    band = regression.posterior(design, y, noise, 2.0).band(new_design)
    np.testing.assert_allclose(band, peer.fit(design, y).predict(new_design, return_std=True))


def test_the_posterior_peaks_at_the_ridge_fit_and_its_draws_have_its_covariance():
    design, y = wave(15)
    posterior = regression.posterior(design, y, 0.3, 2.0)
    assert posterior.mean == pytest.approx(regression.fit(design, y, 0.3**2 / (15 * 2.0**2)))
    draws = posterior.sample(40_000, rng=np.random.default_rng(0))
    root = np.linalg.cholesky(posterior.covariance)
    pulls = np.linalg.solve(root, (draws - posterior.mean).T)
    assert pulls @ pulls.T / 40_000 == pytest.approx(np.eye(10), abs=0.035)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: regression.fit(np.zeros((0, 2)), []), "at least 1"),
        (lambda: regression.fit(np.zeros((2, 0)), [1, 2]), "one column"),
        (lambda: regression.fit([1, 2], [1, 2]), "2 dimension"),
        (lambda: regression.fit(np.eye(2), [1, np.nan]), "y holds"),
        (lambda: regression.fit(np.eye(2), [1, 2, 3]), "lengths"),
        (lambda: regression.fit(np.eye(2), [1, 2], -1), "penalty"),
        (lambda: regression.fit(np.ones((3, 2)), [1, 2, 3]), "do not fix all 2 weights"),
        (lambda: regression.fit(np.zeros((3, 2)), [1, 2, 3]), "do not fix all 2 weights"),
        (lambda: regression.cross_validation_risk(np.eye(2), [1, 2], 0), "alone fixes"),
        (lambda: regression.cross_validation_risk(np.eye(2), [1, 2], 1, 3), "cannot fill"),
        (lambda: regression.empirical_risk([1], [1, 2]), "shape"),
        (lambda: regression.empirical_risk([1], [1], loss="cubic"), "squared or absolute"),
        (lambda: regression.gaussian_basis([1], [1], 0), "width must be positive"),
        (lambda: regression.polynomial_basis([1], 2, 1, 1), "lo < hi"),
        (lambda: regression.posterior(np.eye(2), [1, 2], [1, 1, 1], 1), "one number or 2"),
        (lambda: regression.posterior(np.eye(2), [1, 2], 1, 1).band(np.eye(3)), "2 columns"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
