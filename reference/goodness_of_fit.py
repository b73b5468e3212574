"""Does a model describe the data?

| you have                                              | use                  |
|-------------------------------------------------------|----------------------|
| a histogram that expects five or more in most bins    | `chi_square_test`    |
| unbinned data, and a model that was not fitted to it  | `ks_test`            |
| thinly filled bins, or KS with fitted parameters      | `pseudo_experiments` |
| one bin that stands out                               | `largest_excess`     |

`pearson`, `deviance` and `ks_distance` work along the last axis, so that one call serves a whole
batch of pseudo-experiments.
"""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from reference import inputs, kolmogorov
from reference.inputs import Array
from reference.sampling import BLOCK, Function, density_at
from reference.toys import TIE, p_value

NODES, WEIGHTS = np.polynomial.legendre.leggauss(8)
BIN_TOLERANCE = 1e-11  # the share of its bin's area by which one piece of the bin may be off
MAX_PIECES = 2**18
MAX_HALVINGS = 200
TOY_BLOCK = 2**16  # numbers in one batch of pseudo-experiments


class ChiSquare(NamedTuple):
    statistic: float
    degrees: int
    p: float


class KolmogorovSmirnov(NamedTuple):
    distance: float
    p: float


class ToyTest(NamedTuple):
    statistic: float
    p: float
    toys: Array


class Excess(NamedTuple):
    bin: int
    local_p: float
    global_p: float


def expected_counts(density: Function, edges: ArrayLike, total: float | None = None) -> Array:
    """The integral of `density` over each bin. With `total`, they are scaled to add up to it.

    `density` takes an array. Each bin is halved until Gauss's rule agrees with itself, which gives
    about ten digits. A narrow spike or a step can hide between its points: put an edge there.
    """
    bounds = inputs.finite("edges", edges, ndim=1, at_least=2)
    if (np.diff(bounds) <= 0).any():
        raise ValueError("edges must increase")
    areas = _integrals(density, bounds)
    if total is None:
        return areas
    if not areas.any():
        raise ValueError("the density is zero in every bin, so it cannot be scaled to a total")
    return np.asarray(areas / areas.sum() * inputs.positive("total", total, ndim=0))


def _integrals(density: Function, edges: Array) -> Array:
    def rule(starts: Array, widths: Array) -> Array:
        x = starts[:, None] + widths[:, None] * (1 + NODES) / 2
        return widths / 2 * (density_at(density, x.ravel()).reshape(x.shape) @ WEIGHTS)

    starts, widths, n_bins = edges[:-1], np.diff(edges), len(edges) - 1
    bins, areas, coarse = np.arange(n_bins), np.zeros(n_bins), rule(starts, widths)
    for _ in range(MAX_HALVINGS):
        starts, widths = np.column_stack([starts, starts + widths / 2]), widths / 2
        halves = rule(starts.ravel(), widths.repeat(2)).reshape(-1, 2)
        fine = halves.sum(axis=1)
        best = areas + np.bincount(bins, fine, n_bins)
        rough = np.abs(fine - coarse) > BIN_TOLERANCE * best[bins] + np.finfo(float).tiny
        if not rough.any():
            return best
        if rough.sum() > MAX_PIECES:
            break
        areas += np.bincount(bins, fine * ~rough, n_bins)
        starts, coarse = starts[rough].ravel(), halves[rough].ravel()
        bins, widths = bins[rough].repeat(2), widths[rough].repeat(2)
    raise ValueError(f"the integral does not settle near {starts.flat[0]:g}: the density is rough")


def pearson(counts: ArrayLike, expected: ArrayLike) -> Array:
    """χ² = Σ (n − ν)² / ν. A bin that expects nothing adds 0 if it is empty, and ∞ if not."""
    return _pearson(*_histograms(counts, expected))


def deviance(counts: ArrayLike, expected: ArrayLike) -> Array:
    """D = 2 Σ (ν − n + n ln(n/ν)): −2 ln of the Poisson likelihood over the best one possible."""
    return _deviance(*_histograms(counts, expected))


def _pearson(n: Array, nu: Array) -> Array:
    terms = n - nu
    terms *= terms
    with np.errstate(divide="ignore"):
        terms /= nu if nu.min() > 0 else np.where(n == nu, 1, nu)
    return np.asarray(terms.sum(axis=-1))[()]


def _deviance(n: Array, nu: Array) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        terms = n / nu
    np.log(np.fmax(terms, np.finfo(float).tiny, out=terms), out=terms)  # so that 0 ln 0 = 0
    terms *= n
    terms += nu - n
    return np.asarray(np.maximum(2 * terms.sum(axis=-1), 0))[()]


def _histograms(
    counts: ArrayLike, expected: ArrayLike, ndim: int | None = None
) -> tuple[Array, Array]:
    n = inputs.finite("counts", counts, ndim=ndim, at_least=1)
    nu = inputs.finite("expected", expected, ndim=ndim, at_least=1)
    if n.shape[-1] != nu.shape[-1] or n.size == 0:
        raise ValueError(f"counts and expected need the same bins, not {n.shape} and {nu.shape}")
    if min(n.min(), nu.min()) < 0:
        raise ValueError("counts and expected must not be negative")
    if np.asarray(counts).dtype.kind not in "iu" and (n != np.rint(n)).any():
        raise ValueError("counts must be whole numbers: is the histogram normalised or weighted?")
    return n, nu


def chi_square_test(
    counts: ArrayLike,
    expected: ArrayLike,
    *,
    fitted: int = 0,
    fixed_total: bool = False,
    statistic: Literal["pearson", "deviance"] = "pearson",
) -> ChiSquare:
    """Compare `pearson` or `deviance` with the χ² distribution.

    Each parameter `fitted` to these counts costs a degree of freedom. So does a `fixed_total`,
    which means that `expected` was scaled to the number of events; do not count that twice. Bins
    that expect nothing give no degree of freedom.
    """
    n, nu = _histograms(counts, expected, ndim=1)
    formulas = {"pearson": _pearson, "deviance": _deviance}
    if statistic not in formulas:
        raise ValueError(f'statistic must be "pearson" or "deviance", not {statistic!r}')
    if fixed_total and not math.isclose(n.sum(), nu.sum(), rel_tol=1e-6):
        raise ValueError(f"the total is not fixed: {n.sum():g} counted, {nu.sum():.8g} expected")
    degrees = int(np.count_nonzero(nu > 0)) - inputs.count("fitted", fitted) - bool(fixed_total)
    if degrees < 1:
        raise ValueError(f"{degrees} degrees of freedom leave nothing to test: use more bins")
    blocks = (slice(first, first + BLOCK) for first in range(0, len(n), BLOCK))
    value = float(sum(formulas[statistic](n[block], nu[block]) for block in blocks))
    return ChiSquare(value, degrees, float(scipy.special.chdtrc(degrees, value)))


def ks_distance(shares: ArrayLike) -> Array:
    """The largest gap between the data's distribution function and the model's, F.

    `shares` holds F(x) for each data point x, in any order.
    """
    u = np.sort(inputs.finite("F(x)", shares, at_least=1))
    if u.size == 0 or u[..., 0].min() < -TIE or u[..., -1].max() > 1 + TIE:
        raise ValueError("F(x) must hold values between 0 and 1: is F a distribution function?")
    n = u.shape[-1]
    u -= np.arange(n) / n  # the gap just below each step; just above, it is 1/n minus this
    return np.asarray(np.maximum(u.max(axis=-1), 1 / n - u.min(axis=-1)))[()]


def ks_test(data: ArrayLike, cdf: Function) -> KolmogorovSmirnov:
    """The two-sided test of a continuous `cdf` that was chosen without looking at the data.

    After a fit, p is far too large: use `pseudo_experiments`. For rounded data it is too small.
    """
    sample = inputs.finite("data", data, ndim=1, at_least=1)
    shares = inputs.finite("F(x)", cdf(sample), ndim=1)
    inputs.same_length(data=sample, cdf=shares)
    distance = float(ks_distance(shares))
    return KolmogorovSmirnov(distance, kolmogorov.p_value(distance, len(sample)))


def pseudo_experiments(
    data: ArrayLike,
    statistic: Callable[[Array], ArrayLike],
    simulate: Callable[[int, np.random.Generator], ArrayLike],
    n_toys: int,
    *,
    rng: np.random.Generator,
) -> ToyTest:
    """The p-value of any statistic that grows with the disagreement.

    `simulate(m, rng)` gives m data sets from the fitted model, one to a row. `statistic` gives one
    value for each row, and must repeat on it every fit that was made to the data.
    """
    sample = inputs.finite("data", data, at_least=1)
    inputs.count("n_toys", n_toys, at_least=1)

    def evaluate(rows: Array, m: int) -> Array:
        if rows.shape != (m, *sample.shape):
            raise ValueError(f"simulate must give shape {(m, *sample.shape)}, not {rows.shape}")
        values = np.asarray(statistic(rows), dtype=float)
        if values.shape != (m,):
            raise ValueError(f"statistic must give one value a row, not shape {values.shape}")
        return values

    observed, batch = float(evaluate(sample[None], 1)[0]), max(TOY_BLOCK // max(sample.size, 1), 1)
    sizes = [min(batch, n_toys - done) for done in range(0, n_toys, batch)]
    toys = np.concatenate([evaluate(np.asarray(simulate(m, rng), float), m) for m in sizes])
    return ToyTest(observed, p_value(observed, toys), toys)


def local_p_values(counts: ArrayLike, expected: ArrayLike) -> Array:
    """For each bin, the Poisson probability of at least as many events as it holds."""
    return _at_least(*_histograms(counts, expected))


def _at_least(n: Array, nu: Array) -> Array:
    return np.where(n > 0, scipy.special.gammainc(np.maximum(n, 1), nu), 1.0)


def sidak(local_p: float, trials: int) -> float:
    """1 − (1 − p)^trials. For counts this is an upper limit, unless all bins expect the same."""
    if not 0 <= local_p <= 1:
        raise ValueError(f"local_p must lie in [0, 1], not {local_p}")
    return _any_of(np.float64(local_p), inputs.count("trials", trials, at_least=1))


def _any_of(chances: ArrayLike, repeats: int = 1) -> float:
    with np.errstate(divide="ignore"):
        return abs(math.expm1(repeats * np.log1p(np.negative(chances)).sum()))


def largest_excess(counts: ArrayLike, expected: ArrayLike) -> Excess:
    """The bin of least local p, and the exact chance of so small a p in any bin.

    The bins are independent Poisson counts, and `expected` is known. If it was fitted, hand the
    least of `local_p_values`, negated, to `pseudo_experiments`.
    """
    n, nu = _histograms(counts, expected, ndim=1)
    if nu.max() > 2**50:
        raise ValueError(f"an expected count of {nu.max():g} is too large to count exactly")
    local = _at_least(n, nu)
    tied = np.flatnonzero(local == local.min())  # several huge excesses may all underflow to 0
    index = int(tied[deviance(n[tied, None], nu[tied, None]).argmax()])
    # Bisect for the least count at which each bin would be as surprising. No tail above the
    # smallest float reaches beyond the first `enough`.
    too_few, enough = np.full_like(nu, -1), np.ceil(nu + 40 * np.sqrt(nu) + 500)
    while (enough - too_few > 1).any():
        middle = np.ceil((too_few + enough) / 2)
        is_enough = _at_least(middle, nu) <= local[index] * (1 + TIE)
        too_few, enough = np.where(is_enough, too_few, middle), np.where(is_enough, middle, enough)
    return Excess(index, float(local[index]), _any_of(_at_least(enough, nu)))
