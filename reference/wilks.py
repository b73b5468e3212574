"""Likelihood-ratio tests, with Λ = −2 ln(L₀/L̂).

| the case                                              | its p-value         |
|-------------------------------------------------------|---------------------|
| nested models, many events, no limits nearby          | `p_value`           |
| one added parameter, with limits that the fit can hit | `bounded_p_value`   |
| one Poisson count, however small                      | `counting_p_value`  |
| anything else, such as models that are not nested     | `toys.p_value`      |
"""

import math
from collections.abc import Hashable, Iterable

import numpy as np
import scipy
from numpy.typing import ArrayLike

from reference import inputs, linear_density
from reference.inputs import Array
from reference.likelihood import FitError
from reference.linear_density import LinearDensity

# Two fits that end at the same point can differ by this much in Λ: fifty times MIGRAD's tolerance.
FIT_NOISE = 0.01


def degrees_of_freedom(null: Iterable[Hashable], alternative: Iterable[Hashable]) -> int:
    """How many free parameters the alternative adds. Each model is given by their names."""
    small, large = set(null), set(alternative)
    if not small < large:
        raise ValueError(f"the models are not nested: {large} must add to all of {small}")
    return len(large - small)


def statistic(log_l_null: ArrayLike, log_l_alternative: ArrayLike) -> Array:
    """Λ from the maxima of ln L in two nested models."""
    null = inputs.finite("log_l_null", log_l_null)
    ratio = 2 * (inputs.finite("log_l_alternative", log_l_alternative) - null)
    if np.any(ratio < -FIT_NOISE):
        raise ValueError("the null fits better: the models are swapped, not nested or badly fitted")
    return np.asarray(np.maximum(ratio, 0.0))


def fitted_statistics(
    null: LinearDensity,
    alternative: LinearDensity,
    samples: ArrayLike,
    *,
    non_negative: bool = False,
) -> Array:
    """Λ for each row of `samples`. With `non_negative`, one added parameter, the last, is ≥ 0."""
    if non_negative and np.size(alternative.areas) != np.size(null.areas) + 1:
        raise ValueError("non_negative needs an alternative with exactly one more parameter")
    small, large = (linear_density.fit_many(model, samples) for model in (null, alternative))
    if failed := np.count_nonzero(~(small.valid & large.valid)):
        raise FitError(f"{failed} of {len(small.log_l)} samples have no maximum: too few events?")
    ratios = statistic(small.log_l, large.log_l)
    # ln L has one peak. If that is out of bounds, the best allowed fit is on the bound: the null.
    return np.where(non_negative & (large.values[:, -1] < 0), 0.0, ratios)


def p_value(ratio: ArrayLike, dof: int) -> Array:
    """The chance of Λ ≥ `ratio` by Wilks' theorem: the tail of χ²."""
    degrees = inputs.count("dof", dof, at_least=1)
    return np.asarray(scipy.special.chdtrc(degrees, inputs.non_negative("Λ", ratio)))


def bounded_p_value(ratio: ArrayLike, below: float = 0.0, above: float = math.inf) -> Array:
    """The chance of Λ ≥ `ratio` if the added parameter has limits.

    They lie `below` and `above` its null value, in units of its error without limits. The default
    is a null on the bound, with Λ ~ ½δ + ½χ². If both are small, the data barely constrain the
    parameter within its range, and Λ stays far below a χ².
    """
    values = inputs.non_negative("Λ", ratio)
    if not (below >= 0 and above >= 0):
        raise ValueError(f"below and above are distances, so not {below} and {above}")
    p = np.zeros_like(values)
    for room in filter(None, (below, above)):
        # A free estimate at zσ gives Λ = z², or z² − (z − room)² once it is past the limit.
        reached = np.minimum(np.sqrt(values), room)
        p += scipy.special.ndtr(-reached - (values - reached**2) / (2 * room))
    return np.where(values > 0, p, 1.0)


def counting_statistic(n: ArrayLike, expected: float) -> Array:
    """Λ for a Poisson count, of the mean `expected` against a free one."""
    counts, mean = inputs.non_negative("n", n), inputs.positive("expected", expected, ndim=0)
    return np.asarray(2 * np.maximum(scipy.special.kl_div(counts, mean), 0.0))


def counting_p_value(n: int, expected: float) -> float:
    """The exact chance of a count whose Λ is at least that of `n`, on either side."""
    observed = counting_statistic(inputs.count("n", n), expected)

    def nearest_as_extreme(inner: int, outer: int) -> int:
        """Λ grows away from the mean, so bisection finds where each tail begins."""
        while abs(outer - inner) > 1:
            middle = (inner + outer) // 2
            is_extreme = counting_statistic(middle, expected) >= observed
            inner, outer = (inner, middle) if is_extreme else (middle, outer)
        return outer

    centre = math.floor(expected)
    low = nearest_as_extreme(centre + 1, -1)
    high = nearest_as_extreme(centre, max(n, 3 * centre + 3))  # Λ(0) = 2μ is passed at eμ
    deficit = scipy.special.pdtr(low, expected) if low >= 0 else 0.0
    return min(1.0, float(deficit + scipy.special.pdtrc(high - 1, expected)))


def significance(p: ArrayLike, *, two_sided: bool = False) -> Array:
    """The Z beyond which a standard Gaussian has probability p, in one tail or in both together."""
    chance = inputs.non_negative("p", p)
    if np.any(chance > 1):
        raise ValueError(f"p must be at most 1, not {chance.max():g}")
    return np.asarray(0.0 - scipy.special.ndtri(chance / 2 if two_sided else chance))
