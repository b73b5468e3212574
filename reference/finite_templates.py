"""The likelihood of a histogram whose templates come from finite simulations.

Bin i expects Σⱼ pⱼ aⱼᵢ events. Source j has the strength pⱼ, and its true template aⱼᵢ is known
only through Aⱼᵢ simulated events, so aⱼᵢ ~ Gamma(Aⱼᵢ + 1). With every a integrated out (Bhat,
Prosper & Snyder, Phys. Lett. B 407, 73), the probability of the counts Dᵢ is

    L = Πᵢ Σ_{k₁+…+k_N = Dᵢ} Πⱼ C(Aⱼᵢ + kⱼ, kⱼ) pⱼ^kⱼ / (1 + pⱼ)^(Aⱼᵢ + kⱼ + 1)

`counts` has shape (M,) and `templates` (N, M). The results are exact, however small L is.

| you want                                        | use                    |
|-------------------------------------------------|------------------------|
| ln L at some points, for a fit or a chain       | `log_likelihood`       |
| ln L for every combination of strengths         | `log_likelihood_grid`  |
| one source's count in one bin                   | `source_probabilities` |
| the counts to expect, with their variance       | `count_moments`        |
| bins in which the prior's extra count is slight | `well_filled_edges`    |

The flat prior behind Gamma(A + 1) adds one count to every bin of every template, which flattens
thin templates. `prior_count` replaces that 1: Jeffreys' prior has ½.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reference import inputs
from reference.inputs import Array, non_negative

# Numbers in one block. The recurrence's stay in the processor's cache; tables only bound memory.
RECURRENCE_BLOCK = 2**15
TABLE_BLOCK = 2**21

# Factors are raised to exp(FLOOR), since products near underflow are slow. A sum of them is
# trusted only if it is so much larger that this cannot show.
FLOOR = -345.0
TRUSTED_SUM = 1e-120


class Moments(NamedTuple):
    mean: Array
    variance: Array


def log_likelihood(
    counts: ArrayLike, templates: ArrayLike, strengths: ArrayLike, *, prior_count: float = 1.0
) -> Array:
    """ln L for `strengths` of shape (..., N). A point costs N steps for each observed event."""
    observed, shapes = _histograms(counts, templates, prior_count)
    p = _strengths(strengths, len(shapes))
    points = p.reshape(-1, len(shapes))
    log_l = -np.log1p(points) @ shapes.sum(axis=1)
    fullest_first = np.argsort(-observed)[: np.count_nonzero(observed)]
    observed, shapes = observed[fullest_first], shapes[:, fullest_first]
    if observed.size:
        is_on = points.any(axis=1)
        log_l[~is_on] = -np.inf
        for rows in _blocks(np.flatnonzero(is_on), RECURRENCE_BLOCK // shapes.size):
            log_l[rows] += _log_coefficients(observed, shapes, points[rows] / (1 + points[rows]))
    return np.reshape(log_l, p.shape[:-1])


def log_likelihood_grid(
    counts: ArrayLike, templates: ArrayLike, axes: Sequence[ArrayLike], *, prior_count: float = 1.0
) -> Array:
    """ln L on a grid: entry [i, j, …] belongs to the strengths (axes[0][i], axes[1][j], …).

    For two sources, each bin's sum is a matrix product, which is far faster than point by point.
    """
    observed, shapes = _histograms(counts, templates, prior_count)
    if len(axes) != len(shapes):
        raise ValueError(f"{len(shapes)} templates need as many axes of strengths, not {len(axes)}")
    grids = [non_negative("strengths", axis, ndim=1) for axis in axes]
    points = np.stack(np.meshgrid(*grids, indexing="ij"), axis=-1)
    log_l, is_left = np.empty(points.shape[:-1]), np.ones(points.shape[:-1], dtype=bool)
    if len(grids) == 2:
        size = TABLE_BLOCK // (int(observed.max()) + 1)
        for rows, columns in product(*(_blocks(np.flatnonzero(grid), size) for grid in grids)):
            block = np.ix_(rows, columns)
            log_l[block] = _two_sources(observed, shapes, grids[0][rows], grids[1][columns])
            is_left[block] = False
    if is_left.any():
        log_l[is_left] = log_likelihood(counts, templates, points[is_left], prior_count=prior_count)
    return log_l


def source_probabilities(
    count: int, simulated: float, strength: ArrayLike, *, prior_count: float = 1.0
) -> Array:
    """The negative binomial P(k) for k = 0 … `count`, in shape (..., count + 1)."""
    k = np.arange(inputs.count("count", count) + 1)
    shape = _gamma_shapes([[simulated]], prior_count).item()
    p = non_negative("strength", strength)[..., None]
    log_powers = k * np.log(np.where(p > 0, p, 1)) - (shape + k) * np.log1p(p)
    return np.exp(np.where((p > 0) | (k == 0), _log_binomials(shape, count) + log_powers, -np.inf))


def count_moments(
    templates: ArrayLike, strengths: ArrayLike, *, prior_count: float = 1.0
) -> Moments:
    """The mean and variance of each bin's count: Poisson noise, plus that of the templates."""
    shapes = _gamma_shapes(templates, prior_count)
    p = _strengths(strengths, len(shapes))
    return Moments(p @ shapes, (p + p**2) @ shapes)


def well_filled_edges(templates: ArrayLike, edges: ArrayLike, minimum: float) -> Array:
    """The edges that remain when bins are merged until every template has `minimum` in each.

    Bins are merged from the left, and a remainder joins the last bin.
    """
    table = non_negative("templates", templates, ndim=2)
    fine = inputs.finite("edges", edges, ndim=1)
    least = float(inputs.positive("minimum", minimum, ndim=0))
    if len(fine) != table.shape[1] + 1 or (np.diff(fine) <= 0).any():
        raise ValueError(f"{table.shape[1]} bins need {table.shape[1] + 1} increasing edges")
    kept, filled = [0], np.zeros(len(table))
    for end, column in enumerate(table.T, start=1):
        filled += column
        if filled.min() >= least:
            kept.append(end)
            filled[:] = 0
    if len(kept) == 1:
        raise ValueError(f"a template has only {filled.min():g} events, too few for even one bin")
    return fine[[*kept[:-1], -1]]


def whole_counts(counts: ArrayLike, *, ndim: int | None = None) -> Array:
    array = non_negative("counts", counts, ndim=ndim)
    if (array % 1).any():
        raise ValueError("counts must be whole numbers: weighted or scaled data are not Poisson")
    return array


def _log_coefficients(counts: Array, shapes: Array, q: Array) -> Array:
    """Σᵢ ln of the coefficient of z^Dᵢ in G(z) = Πⱼ (1 − qⱼ z)^(−rⱼᵢ), for each row of q.

    That coefficient is the bin's sum over k, with q = p / (1 + p) and r = A + 1. Comparing powers
    in G′ = G Σⱼ rⱼ qⱼ / (1 − qⱼ z) gives a recurrence with only positive terms, so nothing cancels:

        n cₙ = Σⱼ rⱼ sⱼₙ        sⱼₙ = qⱼ (sⱼₙ₋₁ + cₙ₋₁)

    It is run on s / c, and on q relative to the largest, so that nothing overflows either.
    `counts` must be in falling order: the bins that are still running are then the first ones.
    """
    largest = q.max(axis=1)
    relative = np.ascontiguousarray(q.T / largest)[:, None, :]
    sums = np.zeros((*shapes.shape, len(q)))
    logs = np.zeros(sums.shape[1:])
    steps = np.arange(1, counts[0] + 1)
    for n, running in zip(steps, np.searchsorted(-counts, -steps, "right"), strict=True):
        s = sums[:, :running]
        s += 1
        s *= relative
        growth = np.einsum("ji,jip->ip", shapes[:, :running] / n, s)  # cₙ / cₙ₋₁
        s /= growth
        logs[:running] += np.log(growth)
    return np.asarray(logs.sum(axis=0) + counts.sum() * np.log(largest))


def _two_sources(counts: Array, shapes: Array, first: Array, second: Array) -> Array:
    """ln L for every pair of positive strengths."""
    if len(first) > len(second):  # `_log_polynomial` may need a pass for each row
        return _two_sources(counts, shapes[::-1], second, first).T
    u, v = (np.log(p / (1 + p)) for p in (first, second))
    log_l = np.add.outer(-shapes[0].sum() * np.log1p(first), -shapes[1].sum() * np.log1p(second))
    for count, (r, s) in zip(counts[counts > 0], shapes.T[counts > 0], strict=True):
        log_l += _log_polynomial(_log_binomials(r, count) + _log_binomials(s, count)[::-1], u, v)
    return np.asarray(log_l + counts.sum() * v)


def _log_binomials(shape: float, count: float) -> Array:
    """ln C(A + k, k) for k = 0 … count, where shape = A + 1."""
    k = np.arange(count)
    return np.concatenate([[0.0], np.cumsum(np.log((shape + k) / (k + 1)))])


def _log_polynomial(log_weights: Array, u: Array, v: Array) -> Array:
    """ln Σₖ wₖ exp(k (u − v)) for every pair of u and v.

    Split at a pivot, each term is exp(k (u − pivot)) times wₖ exp(k (pivot − v)), so the sums are a
    matrix product. Rows too far from the pivot underflow, and are done again around a nearer one.
    """
    k, log_sums = np.arange(len(log_weights)), np.empty((len(u), len(v)))
    pending = [np.argsort(u)]
    while pending:
        rows = pending.pop()
        pivot = u[rows[len(rows) // 2]]
        left, left_top = _scaled_exp(np.outer(u[rows] - pivot, k))
        right, right_top = _scaled_exp(log_weights + np.outer(pivot - v, k))
        sums = left @ right.T
        log_sums[rows] = np.log(sums) + left_top + right_top.T
        lost = rows[sums.min(axis=1) < TRUSTED_SUM]
        pending += [side for side in (lost[u[lost] < pivot], lost[u[lost] > pivot]) if side.size]
    return log_sums


def _scaled_exp(logs: Array) -> tuple[Array, Array]:
    """exp(logs) with each row's largest value taken out, and a column of those. Spoils `logs`."""
    top = logs.max(axis=1, keepdims=True)
    logs -= top
    return np.exp(np.maximum(logs, FLOOR, out=logs), out=logs), top


def _blocks(indices: NDArray[np.intp], size: int) -> Iterator[NDArray[np.intp]]:
    size = max(size, 1)
    return (indices[start : start + size] for start in range(0, len(indices), size))


def _histograms(counts: ArrayLike, templates: ArrayLike, prior_count: float) -> tuple[Array, Array]:
    observed, shapes = whole_counts(counts, ndim=1), _gamma_shapes(templates, prior_count)
    if shapes.shape[1] != len(observed):
        raise ValueError(f"templates must have shape (N, {len(observed)}), not {shapes.shape}")
    return observed, shapes


def _gamma_shapes(templates: ArrayLike, prior_count: float) -> Array:
    extra = inputs.positive("prior_count", prior_count, ndim=0)
    return non_negative("templates", templates, ndim=2) + extra


def _strengths(strengths: ArrayLike, n_sources: int) -> Array:
    p = non_negative("strengths", strengths)
    if p.shape[-1:] != (n_sources,):
        raise ValueError(f"strengths must have shape (..., {n_sources}), not {p.shape}")
    return p
