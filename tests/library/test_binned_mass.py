import itertools

import numpy as np
import pytest
from scipy import stats

from reference import binned_mass, top_mass


def test_against_a_sum_of_negative_binomials_over_every_point():
    counts, signals, background = (
        [6, 0, 4],
        np.array([[1, 30, 5], [0, 9, 80]]),
        np.array([30, 8, 2]),
    )
    grids = np.array([160, 180]), np.array([0, 2, 4, 6]), np.array([3, 7, 11])

    def likelihood(signal, s, b):
        k, sources = np.arange(7)[:, None], ((signal + 1, s), (background + 1, b))
        first, second = (stats.nbinom(r, r.sum() / (r.sum() + n)) for r, n in sources)
        return (first.pmf(k) * second.pmf(counts - k)).sum(axis=0).prod()

    weights = [likelihood(*point) for point in itertools.product(signals, *grids[1:])]
    points = np.array(list(itertools.product(*grids)))
    means = np.average(points, axis=0, weights=weights)
    sds = np.sqrt(np.average((points - means) ** 2, axis=0, weights=weights))
    result = binned_mass.measure(counts, signals, background, *grids)
    assert np.array([marginal.estimate for marginal in result]) == pytest.approx(np.c_[means, sds])
    assert result.mass.probabilities.sum() == pytest.approx(1)


def test_the_size_of_a_template_does_not_favour_its_mass():
    grid, signals = np.arange(1.0, 90, 2), [[10_000, 30_000], [1_000_000, 3_000_000]]
    result = binned_mass.measure([20, 25], signals, [900, 100], [170, 175], grid, grid)
    assert result.mass.probabilities == pytest.approx([0.5, 0.5], abs=1e-3)


def test_a_toy_of_84_events_is_unbiased_with_honest_errors_of_about_4_gev():
    rng, n = np.random.default_rng(0), 100
    masses, s_grid, b_grid = np.arange(143.5, 206, 4), np.arange(3.0, 80, 6), np.arange(15.0, 99, 6)

    def histogram(*samples):
        return np.bincount(np.digitize(np.hstack(samples), np.arange(110, 211, 12.5)), minlength=10)

    signals = [histogram(top_mass.simulate(20_000, mass, rng)) for mass in masses]
    background, results = histogram(80 + rng.gamma(3, 17, 20_000)), []
    for s, b in rng.poisson([33, 51], (n, 2)):
        counts = histogram(top_mass.simulate(s, 173.5, rng), 80 + rng.gamma(3, 17, b))
        result = binned_mass.measure(counts, signals, background, masses, s_grid, b_grid)
        results.append([marginal.estimate for marginal in result])
    estimates, errors = np.transpose(results)
    assert np.median(errors, axis=1) == pytest.approx([4.5, 8, 8.3], rel=0.2)
    for values, sds, truth in zip(estimates, errors, (173.5, 33, 51), strict=True):
        _, mean, width = top_mass.pulls(values, sds, truth)
        assert abs(mean) < 4 / np.sqrt(n)
        assert abs(width - 1) < 4 / np.sqrt(2 * n)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: binned_mass.measure([1], [[1], [2]], [1], [170], [1], [1]), "lengths must agree"),
        (lambda: binned_mass.measure([1], [[1]], [1, 2], [170], [1], [1]), "lengths must agree"),
        (lambda: binned_mass.measure([1], [[1]], [1], [170], [], [1]), "s_grid is empty"),
        (lambda: binned_mass.measure([1], [[1]], [1], [170], [0], [0]), "must be finite"),
        (lambda: binned_mass.marginals([[[np.nan]]], [170], [1], [1]), "must be finite"),
        (lambda: binned_mass.marginals([[0]], [170], [1], [1]), "like the grids"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
