"""A random generator that draws the same data under every version of numpy.

numpy may change how a `Generator` turns bits into draws, but has frozen `RandomState` (NEP 19).
A student edition's stored values, and an exam's data files, rest on drawing the same data again.
"""

from collections.abc import Callable
from typing import Any

import numpy as np


def steady_rng(seed: int) -> np.random.Generator:
    return _Steady(np.random.PCG64(seed))


class _Steady(np.random.Generator):
    @property
    def _frozen(self) -> Any:
        # Made anew, so that all state is the bit generator's: RandomState keeps a spare Gaussian.
        return np.random.RandomState(self.bit_generator)

    def random(self, size: Any = None) -> Any:  # type: ignore[override]
        return self._frozen.random_sample(size)

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = "i8", endpoint: Any = False
    ) -> Any:
        low, high = (0, low) if high is None else (low, high)
        return self._frozen.randint(low, np.add(high, int(endpoint)), size, dtype)

    def choice(  # type: ignore[override]
        self, a: Any, size: Any = None, replace: bool = True, p: Any = None
    ) -> Any:
        items = np.arange(a) if np.ndim(a) == 0 else np.asarray(a)
        return items[self._frozen.choice(len(items), size, replace, p)]

    def permuted(self, x: Any, *, axis: int | None = None) -> Any:  # type: ignore[override]
        items = np.asarray(x)
        order = self.random(items.shape).argsort(axis)
        return np.take_along_axis(
            items.ravel() if axis is None else items, order, axis or 0
        ).reshape(items.shape)

    def multivariate_normal(  # type: ignore[override]
        self, mean: Any, cov: Any, size: Any = ()
    ) -> Any:
        # numpy uses an SVD, whose signs depend on the linear algebra library.
        shape = (*np.atleast_1d(size).astype(int), len(mean))
        return mean + self.standard_normal(shape) @ np.linalg.cholesky(cov).T


def _frozen_method(name: str) -> Callable[..., Any]:
    return lambda self, *args, **kwargs: getattr(self._frozen, name)(*args, **kwargs)


for _name in {*dir(np.random.Generator)} & {*dir(np.random.RandomState)} - {*vars(_Steady)}:
    if not _name.startswith("_"):
        setattr(_Steady, _name, _frozen_method(_name))
