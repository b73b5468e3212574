"""Random draws from a density of your own."""

from collections.abc import Callable

import numpy as np

from reference import inputs
from reference.inputs import Array

MAX_BATCH = 2**20


def accept_reject(
    density: Callable[[Array], Array],
    n: int,
    lo: float,
    hi: float,
    *,
    ceiling: float,
    rng: np.random.Generator,
) -> Array:
    """Exactly `n` draws on [lo, hi]. `density` may have any area, but stays under `ceiling`."""
    inputs.interval(lo, hi)
    inputs.positive("ceiling", ceiling)
    inputs.count("n", n)
    batches, kept, tried = [np.empty(0)], 0, 0
    while kept < n:
        efficiency = (kept + 1) / (tried + 2)
        x = rng.uniform(lo, hi, min(int(1.1 * (n - kept) / efficiency) + 16, MAX_BATCH))
        heights = inputs.finite("the density", density(x))
        if heights.min() < 0 or heights.max() > ceiling * (1 + 1e-12):
            raise ValueError(
                f"the density must lie between 0 and the ceiling {ceiling:g}, "
                f"but runs from {heights.min():g} to {heights.max():g}"
            )
        batches.append(x[rng.uniform(0, ceiling, len(x)) < heights])
        kept, tried = kept + len(batches[-1]), tried + len(x)
        if kept == 0 and tried > 10 * MAX_BATCH:
            raise ValueError("no point was accepted: the density is zero or far below the ceiling")
    return np.concatenate(batches)[:n]
