"""Other right answers for the two-point correlation of arrival directions."""

import bisect
import itertools
import math
import random
from typing import Any

import numpy as np
from scipy import integrate, spatial, stats


def vector(alpha: float, delta: float) -> list[float]:
    return [math.cos(delta) * math.cos(alpha), math.cos(delta) * math.sin(alpha), math.sin(delta)]


def isotropic_sky__loops(n: int, rng: Any) -> list[list[float]]:
    return [
        vector(2 * math.pi * random.random(), math.asin(2 * random.random() - 1)) for _ in range(n)
    ]


def isotropic_sky__gaussians(n: int, rng: Any) -> Any:
    points = np.random.normal(size=(n, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def isotropic_sky__scipy(n: int, rng: Any) -> Any:
    return stats.uniform_direction(3).rvs(n, random_state=rng)


def sky_map__loops(directions: Any, n_rows: int, n_columns: int) -> list[list[float]]:
    cells = [[0.0] * n_columns for _ in range(n_rows)]
    for x, y, z in directions:
        alpha = math.atan2(y, x)
        if alpha < 0:
            alpha += 2 * math.pi
        row, column = int((z + 1) / 2 * n_rows), int(alpha / (2 * math.pi) * n_columns)
        cells[row][column] += n_rows * n_columns / len(directions)
    return cells


def sky_map__density(directions: Any, n_rows: int, n_columns: int) -> Any:
    alpha = np.pi + np.angle(-directions[:, 0] - 1j * directions[:, 1])
    edges = [np.linspace(-1, 1, n_rows + 1), np.linspace(0, 2 * np.pi, n_columns + 1)]
    return 4 * np.pi * np.histogramdd(np.c_[directions[:, 2], alpha], edges, density=True)[0]


def two_point__loops(directions: Any, angles: Any) -> list[float]:
    n, curve = len(directions), []
    for phi in angles:
        total = 0
        for i in range(n):
            for j in range(i):
                if np.dot(directions[i], directions[j]) - math.cos(phi) >= 0:
                    total += 1
        curve.append(2 * total / (n * (n - 1)))
    return curve


def two_point__histogram(directions: Any, angles: Any) -> Any:
    separations = np.arccos(1 - spatial.distance.pdist(directions, "cosine"))
    return np.histogram(separations, np.r_[0, angles])[0].cumsum() / len(separations)


def two_point__tree(directions: Any, angles: Any) -> Any:
    tree, n = spatial.KDTree(directions), len(directions)
    return (tree.count_neighbors(tree, 2 * np.sin(angles / 2)) - n) / (n * (n - 1))


def distances__loops(curve: Any, expected: Any, angles: Any, p: float) -> list[float]:
    gaps, total = [abs(a - b) for a, b in zip(curve, expected, strict=True)], 0.0
    for i in range(1, len(angles)):
        width = math.cos(angles[i - 1]) - math.cos(angles[i])
        total += width * (gaps[i - 1] ** p + gaps[i] ** p) / 2
    return [total ** (1 / p), max(gaps)]


def distances__scipy(curve: Any, expected: Any, angles: Any, p: float) -> Any:
    weights = integrate.trapezoid(np.eye(len(angles)), 1 - np.cos(angles))
    lp = spatial.distance.minkowski(curve, expected, p, weights)
    return np.array([lp, spatial.distance.chebyshev(curve, expected)])


def isotropy_test__loops(directions: Any, angles: Any, n_skies: int, rng: Any) -> Any:
    def ks_of(sky: Any) -> float:
        pairs = zip(two_point__loops(sky, angles), angles, strict=True)
        return max(abs(share - math.sin(phi / 2) ** 2) for share, phi in pairs)

    ks = ks_of(directions)
    null = [ks_of(np.array(isotropic_sky__loops(len(directions), rng))) for _ in range(n_skies)]
    return ks, (1 + sum(value >= ks for value in null)) / (1 + n_skies), null


def all_curves(skies: Any, angles: Any) -> Any:
    i, j = np.triu_indices(skies.shape[1], 1)
    cosines = np.einsum("spk,spk->sp", skies[:, i], skies[:, j])
    return (cosines[..., None] > np.cos(angles)).mean(axis=1)


def isotropy_test__all_at_once(directions: Any, angles: Any, n_skies: int, rng: Any) -> Any:
    null_skies = stats.uniform_direction(3).rvs((n_skies, len(directions)), random_state=rng)
    curves = all_curves(np.concatenate([[directions], null_skies]), angles)
    ks = np.abs(curves - 0.5 + 0.5 * np.cos(angles)).max(axis=1)
    return ks[0], np.mean(ks >= ks[0]), ks[1:]


def observed_sky__loops(n: int, flux: Any, latitude: float, max_zenith: float, rng: Any) -> Any:
    events: list[list[float]] = []
    while len(events) < n:
        theta = np.random.uniform(0, max_zenith)
        if np.random.random() > math.sin(2 * theta):
            continue
        north = math.sin(theta) * math.cos(np.random.uniform(-math.pi, math.pi))
        delta = math.asin(math.sin(latitude) * math.cos(theta) + math.cos(latitude) * north)
        event = vector(np.random.uniform(0, 2 * math.pi), delta)
        if np.random.random() < flux(event):
            events.append(event)
    return events


def observed_sky__turning_earth(
    n: int, flux: Any, latitude: float, max_zenith: float, rng: Any
) -> Any:
    batches: list[Any] = []
    while sum(map(len, batches)) < n:
        events, hours = isotropic_sky__scipy(4 * n, rng), rng.uniform(0, 2 * np.pi, 4 * n)
        sideways = events[:, 0] * np.cos(hours) + events[:, 1] * np.sin(hours)
        cos_zenith = np.cos(latitude) * sideways + np.sin(latitude) * events[:, 2]
        chances = (cos_zenith > np.cos(max_zenith)) * cos_zenith * flux(events)
        batches.append(events[rng.random(4 * n) < chances])
    return np.concatenate(batches)[:n]


def source_search__loops(skies: Any, null_skies: Any, angles: Any, level: float) -> Any:
    curves = [two_point__loops(sky, angles) for sky in itertools.chain(skies, null_skies)]
    mean = [sum(column) / len(column) for column in zip(*curves[len(skies) :], strict=True)]
    lp = [distances__loops(curve, mean, angles, 2)[0] for curve in curves]
    null = sorted(lp[len(skies) :])
    p_values = [1 - bisect.bisect_left(null, each) / (len(null) + 1) for each in lp[: len(skies)]]
    return p_values, len([p for p in p_values if p <= level]) / len(skies)


def source_search__all_at_once(skies: Any, null_skies: Any, angles: Any, level: float) -> Any:
    curves, null_curves = all_curves(skies, angles), all_curves(null_skies, angles)
    signal, null = (
        integrate.trapezoid((each - null_curves.mean(axis=0)) ** 2, -np.cos(angles))
        for each in (curves, null_curves)
    )
    p_values = (1 + (null >= signal[:, None]).sum(axis=1)) / (1 + len(null))
    return p_values, (p_values <= level).mean()
