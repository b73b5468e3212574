"""AdaBoost against scikit-learn's: training, and then scoring 20,000 unseen events."""

from collections.abc import Iterator

import numpy as np

from benchmarks.peers.race import LargeJobs, Race, timed
from reference import boosting, roc
from reference.inputs import Array

TEST_EVENTS = 20_000


def events(n: int, d: int, seed: int) -> tuple[Array, Array]:
    """A narrow, correlated signal on the flank of a wide background."""
    rng = np.random.default_rng(seed)
    labels, noise = rng.choice([-1.0, 1.0], n), rng.normal(size=(n, d))
    signal = 0.3 + 0.7 * noise + 0.35 * np.roll(noise, 1, axis=1)
    return np.where(labels[:, None] > 0, signal, noise), labels.astype(float)


def race(n: int, d: int, n_trees: int, depth: int, target: float | None) -> Race:
    from sklearn.ensemble import AdaBoostClassifier
    from sklearn.tree import DecisionTreeClassifier

    (x, labels), (points, truth) = events(n, d, seed=0), events(TEST_EVENTS, d, seed=1)
    peer = AdaBoostClassifier(
        DecisionTreeClassifier(max_depth=depth), n_estimators=n_trees, random_state=0
    )
    # The type and layout that its trees work in, so that it converts nothing.
    peer_x, peer_points = np.asfortranarray(x, np.float32), points.astype(np.float32)

    def our_scores(x: Array, labels: Array) -> Array:
        return boosting.adaboost(x, labels, n_trees=n_trees, depth=depth).score(points)

    our_seconds, ours = timed(lambda: our_scores(x, labels))
    peer_seconds, theirs = timed(
        lambda: peer.fit(peer_x, labels).decision_function(peer_points), repeats=2 if target else 1
    )
    our_auc, peer_auc = roc.auc(ours, truth), roc.auc(theirs, truth)
    # One different cut changes every later tree, so two right programs differ as two trainings do.
    others = [roc.auc(our_scores(*events(n, d, seed)), truth) for seed in range(2, 10)]
    scatter = float(np.std(others, ddof=1))
    return Race(
        f"AdaBoost, {n_trees} trees of depth {depth}, {n:,} × {d}",
        "scikit-learn",
        our_seconds,
        peer_seconds,
        target,
        f"AUC {our_auc:.4f} against {peer_auc:.4f}, and {np.mean(others):.4f} ± {scatter:.4f} "
        "from other training samples",
        bool(our_auc > peer_auc - 2 * np.sqrt(2) * scatter),
    )


def races() -> Iterator[Race]:
    yield race(20_000, 10, n_trees=200, depth=3, target=25)
    yield race(1_000, 5, n_trees=100, depth=2, target=None)
    yield race(100_000, 15, n_trees=20, depth=4, target=None)


def large_jobs() -> LargeJobs:
    def job() -> Array:
        x, labels = events(200_000, 10, seed=0)
        return boosting.adaboost(x, labels, n_trees=200, depth=3).score(x)

    return {"AdaBoost, 200 trees of depth 3, 200,000 × 10": job}
