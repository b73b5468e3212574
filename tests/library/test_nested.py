import math

import nestle
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from reference import ellipsoids, nested


def ring(points, centre, radius):
    distance = np.linalg.norm(points - centre, axis=-1) - radius
    return -50 * distance**2 - math.log(0.1 * math.sqrt(2 * math.pi))


def two_rings(points):
    return np.logaddexp(ring(points, (2.5, 3.1), 2), math.log(1.5) + ring(points, (2.7, 2.7), 1))


def shells(points):
    centre = 3.5 * np.eye(points.shape[1])[0]
    return np.logaddexp(ring(points, centre, 2), ring(points, -centre, 2))


def peak(points):
    return -50 * ((points - 0.5) ** 2).sum(axis=-1)


def run(log_likelihood, prior_transform=lambda u: u, ndim=2, seed=0, **options):
    rng = np.random.default_rng(seed)
    return nested.sample(log_likelihood, prior_transform, ndim, rng=rng, **options)


def test_the_rings_have_their_evidence_and_masses():
    result = run(two_rings, lambda u: 6 * u, n_live=3000)
    assert result.log_z == pytest.approx(-0.4929, abs=4 * result.error)
    assert result.error == pytest.approx(math.sqrt(result.information / 3000), rel=0.1)
    samples = result.resample(20_000, rng=np.random.default_rng(0))
    assert np.mean(np.linalg.norm(samples - 2.7, axis=1) < 1.3) == pytest.approx(3 / 7, abs=0.03)


@pytest.mark.parametrize(("ndim", "log_z"), [(2, -1.75), (5, -5.67), (10, -14.59)])
def test_two_shells(ndim, log_z):
    runs = [run(shells, lambda u: 12 * u - 6, ndim, seed, n_live=200) for seed in range(4)]
    assert np.mean([each.log_z for each in runs]) == pytest.approx(log_z, abs=2 * runs[0].error)
    assert runs[0].error < 0.3
    assert np.mean([each.weights @ (each.points[:, 0] > 0) for each in runs]) == pytest.approx(
        0.5, abs=0.1
    )


def test_the_eggbox():
    result = run(lambda x: (2 + np.cos(x / 2).prod(axis=1)) ** 5, lambda u: 10 * np.pi * u)
    assert result.log_z == pytest.approx(235.856, abs=4 * result.error)
    assert result.error < 0.12


def test_agrees_with_nestle():
    ours = run(peak, n_live=300)
    peer = nestle.sample(peak, lambda u: u, 2, npoints=300, rstate=np.random.RandomState(0))
    assert ours.log_z == pytest.approx(peer.logz, abs=4 * math.hypot(ours.error, peer.logzerr))
    weighed = nested.weigh(peer.logl[:-300], peer.logl[-300:])
    assert weighed.log_z == pytest.approx(peer.logz, abs=0.01)
    assert weighed.information == pytest.approx(peer.h, abs=0.01)


def test_the_error_is_the_scatter_of_repeated_runs():
    runs = [run(peak, ndim=1, seed=seed, n_live=40) for seed in range(150)]
    pulls = [(each.log_z - math.log(0.1 * math.sqrt(2 * math.pi))) / each.error for each in runs]
    assert abs(np.mean(pulls)) < 0.35
    assert np.std(pulls) == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize("ndim", [1, 2, 6])
def test_volumes_shrink_as_if_every_draw_were_exact(ndim):
    """Boxes are the hardest contours for ellipsoids, which tend to cut off their corners."""
    result = run(lambda u: -30 * np.log(np.abs(2 * u - 1).max(axis=1) + 0.1), ndim=ndim, n_live=200)
    volumes = np.abs(2 * result.points[:-200] - 1).max(axis=1) ** ndim
    assert stats.kstest((volumes[1:] / volumes[:-1]) ** 200, "uniform").pvalue > 1e-4


@pytest.mark.parametrize(
    ("log_likelihood", "z"),
    [
        (lambda u: np.full(len(u), math.log(3)), 3),
        (lambda u: np.where(u[:, 0] < 0.1, 0, -np.inf), 0.1),
        (lambda u: np.log(np.maximum(1 - 5 * u[:, 0], 0.02)), 0.1 + 0.016 + 0.00004),
        (lambda u: np.floor(4 * u[:, 0]), np.exp([0, 1, 2, 3]).mean()),
    ],
    ids=["constant", "mostly forbidden", "on a floor", "stairs"],
)
def test_plateaus(log_likelihood, z):
    result = run(log_likelihood, n_live=2000)
    assert result.log_z == pytest.approx(math.log(z), abs=4 * result.error + 1e-9)
    assert result.error < 0.08


def test_widths_that_differ_by_a_factor_of_a_billion():
    widths = np.array([0.1, 1e-10])
    result = run(lambda u: -0.5 * (((u - 0.5) / widths) ** 2).sum(axis=1), n_live=100)
    assert result.log_z == pytest.approx(math.log(2 * math.pi * 1e-11), abs=4 * result.error)


def test_the_bayes_factor_of_a_wider_prior_is_occams_factor():
    narrow, wide = run(peak), run(peak, lambda u: 3 * u - 1, seed=1)
    log_b, error = nested.log_bayes_factor(narrow, wide)
    assert log_b == pytest.approx(math.log(9), abs=4 * error)


@given(st.lists(st.floats(-50, 50), min_size=1, max_size=30), st.floats(-1e4, 1e4), st.data())
def test_a_factor_in_l_scales_z_and_leaves_the_weights(log_l, shift, data):
    dead, live = np.split(np.sort(log_l), [data.draw(st.integers(0, len(log_l) - 1))])
    plain, shifted = nested.weigh(dead, live), nested.weigh(dead + shift, live + shift)
    assert min(log_l) - 1e-9 <= plain.log_z <= max(log_l) + 1e-9
    assert shifted.log_z == pytest.approx(plain.log_z + shift, abs=1e-8)
    assert shifted.weights == pytest.approx(plain.weights)


def test_draws_are_uniform_where_ellipsoids_overlap_and_leave_the_cube():
    segments = [
        ellipsoids.Ellipsoid(np.array([centre]), np.array([[half]]), math.log(2 * half))
        for centre, half in ((0.1, 0.3), (0.35, 0.15))
    ]
    points = ellipsoids.draw(segments, 20_000, rng=np.random.default_rng(0))
    assert stats.kstest(points[:5000, 0], stats.uniform(0, 0.5).cdf).pvalue > 1e-4


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: run(lambda u: peak(u) + np.nan), "NaN"),
        (lambda: run(lambda u: peak(u) - np.inf), "every point"),
        (lambda: run(np.sum), "shape"),
        (lambda: run(peak, lambda u: u[:, 0]), "prior_transform gave shape"),
        (lambda: run(peak, n_live=5), "n_live must be at least 9"),
        (lambda: run(peak, tolerance=0), "tolerance"),
        (lambda: nested.weigh([2, 1], [3]), "must rise"),
        (lambda: nested.weigh([1, 2], []), "live points"),
    ],
)
def test_bad_input_names_its_cause(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_a_run_that_is_out_of_calls_says_so():
    with pytest.raises(nested.OutOfCallsError, match="after 1,000 likelihood calls"):
        run(peak, max_calls=1000)
