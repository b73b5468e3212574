"""Kernel density estimation: a smooth density from a sample.

You have N measurements and no model. What density did they come from? A histogram answers with
steps that depend on where you put the bin edges. A kernel density estimate (KDE) instead puts a
small bump of area 1/N on every data point, and adds the bumps up:

    f(x) = 1/(N h) Σᵢ K((x − xᵢ) / h)

The kernel K is a density of area 1. The bandwidth h sets the width of a bump, and matters far more
than its shape. Too small an h shows every fluctuation of the sample. Too large an h blurs real
structure away. The best h shrinks as N grows, but only as N^(−1/5).

Fill in the functions in order, and run `grade kde` as you go. `python kde.py` draws your results.

Rules
- `x` and `data` are 1-D numpy arrays unless a task says otherwise. Neither is sorted.
- Do not change an argument in place. Formulas are checked to five digits.
- Write the estimators yourself: scipy.stats.gaussian_kde and sklearn.neighbors.KernelDensity are
  forbidden.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def gaussian_kde(x: Array, data: Array, bandwidth: float) -> Array:
    """The estimate at each point of `x`, with the Gaussian kernel K(u) = exp(−u²/2) / √(2π).

    So `bandwidth` is the standard deviation of a bump, in the units of the data.

    >>> data = np.array([1, 2, 5, 6, 12, 15, 16, 16, 22, 22, 22, 23.0])
    >>> gaussian_kde(np.array([6, 10.1]), data, 3.0).round(6)
    array([0.030592, 0.022574])
    """
    # YOUR CODE HERE
    raise NotImplementedError


def compact_kde(x: Array, data: Array, bandwidth: float, kernel: str) -> Array:
    """The estimate with a kernel that is zero for |u| > 1. Inside, it is

        "box":            K(u) = 1/2
        "epanechnikov":   K(u) = 3/4 (1 − u²)

    So here `bandwidth` is the half-width of a bump. Its very edge may count as inside or outside.
    Of all kernels, Epanechnikov's gives the least squared error, but the others are within a few
    per cent.

    >>> compact_kde(np.array([0.5, 4.0]), np.array([0.0, 1.5]), 2.0, "box")
    array([0.25, 0.  ])
    >>> compact_kde(np.array([1.0]), np.array([0.0]), 2.0, "epanechnikov")
    array([0.28125])
    """
    # YOUR CODE HERE
    raise NotImplementedError


def kde_nd(points: Array, data: Array) -> tuple[Array, Array]:
    """The Gaussian estimate in d dimensions, with a bandwidth for each from a rule of thumb.

    `points` has shape (M, d) and `data` (N, d). Each bump is a product of d Gaussians:

        f(x) = 1/N Σᵢ Πⱼ K((xⱼ − xᵢⱼ) / hⱼ) / hⱼ        hⱼ = σⱼ (4 / ((d + 2) N))^(1 / (d + 4))

    σⱼ is the standard deviation of column j, with N − 1 in the denominator (ddof=1). The rule is
    the best choice for Gaussian data, and smooths too much for anything with several peaks.

    Return (density, bandwidths), of shapes (M,) and (d,).

    >>> data = np.array([[0.0, 0.0], [1.0, 30.0], [2.0, 0.0]])
    >>> density, bandwidths = kde_nd(np.array([[1.0, 10.0]]), data)
    >>> density.round(5), bandwidths.round(3)
    (array([0.00507]), array([ 0.833, 14.422]))
    """
    # YOUR CODE HERE
    raise NotImplementedError


def loo_bandwidth(data: Array) -> float:
    """The Gaussian bandwidth that the data themselves prefer.

    The Kullback-Leibler divergence from the true density p to the estimate f is
    ∫ p ln p dx − ∫ p ln f dx. Only the second term depends on h, and the mean of ln f over the
    data estimates it. But a point must not be judged by its own bump, whose height grows without
    limit as h → 0. So leave each point out, and maximise

        ln L(h) = Σᵢ ln f₋ᵢ(xᵢ)        f₋ᵢ = the estimate from the N − 1 points other than xᵢ

    The graded data have no ties, and one maximum between 0.05 and 1 standard deviations of the
    data (with either ddof). No density underflows in that range, but far below it ln L may come out
    as −inf. Get within 0.045 of the highest ln L: any minimiser of −ln L will do, or a grid whose
    neighbours differ by at most 5%.

    >>> round(loo_bandwidth(np.array([0.0, 0.3, 1.0, 5.0, 5.6, 6.1])), 1)
    0.7
    """
    # YOUR CODE HERE
    raise NotImplementedError


def reflected_kde(x: Array, data: Array, bandwidth: float, lo: float, hi: float) -> Array:
    """The Gaussian estimate of a density that lives on [lo, hi] and is zero outside.

    A lifetime cannot be negative, but the bumps near zero spill over. Cutting them off loses area,
    and halves the density at the edge. Mirror the spill back in: give each data point xᵢ two
    images, at 2 lo − xᵢ and 2 hi − xᵢ, whose bumps have the same area 1/N as its own. The bandwidth
    is small beside the range, so images of images do not matter.

    The data lie in the range, but `x` need not: return 0 where x < lo or x > hi.

    >>> reflected_kde(np.array([-0.1, 0.01]), np.array([0.0]), 1.0, 0.0, 10.0).round(3)
    array([0.   , 0.798])
    """
    # YOUR CODE HERE
    raise NotImplementedError


def adaptive_kde(x: Array, data: Array, bandwidth: float) -> Array:
    """The Gaussian estimate with wider bumps where the data are thin (Abramson's rule).

    One bandwidth cannot both resolve a peak and smooth a tail. So first take a pilot estimate
    pᵢ = gaussian_kde at each data point xᵢ, with `bandwidth` h and all N points. Let g be the
    geometric mean of the pᵢ. Then

        hᵢ = h √(g / pᵢ)        f(x) = 1/N Σᵢ K((x − xᵢ) / hᵢ) / hᵢ

    >>> adaptive_kde(np.array([0.0, 5.0]), np.array([0.0, 0.1, 5.0]), 1.0).round(4)
    array([0.2975, 0.1056])
    """
    # YOUR CODE HERE
    raise NotImplementedError


def smoothing_study(
    true_pdf: Callable[[Array], Array],
    data: Array,
    sizes: list[int],
    bandwidths: Array,
    grid: Array,
) -> Array:
    """How far is the estimate from the truth, for each sample size and bandwidth?

    Return the integrated squared error ∫ (f(x) − true_pdf(x))² dx in a table of shape
    (len(sizes), len(bandwidths)). Entry [i, j] is for the Gaussian estimate from the first
    sizes[i] points of `data`, with bandwidths[j]. Integrate over `grid`, which is evenly spaced and
    so wide that the trapezoidal rule and a plain sum agree.

    Along a row you will see too little smoothing, then too much. Down the table, the least error
    falls and moves to smaller bandwidths: the estimate converges to the truth.

    >>> normal = lambda x: np.exp(-0.5 * x**2) / np.sqrt(2 * np.pi)
    >>> grid = np.linspace(-12, 12, 241)
    >>> smoothing_study(normal, np.array([0.0, 1.0]), [1, 2], np.array([1.0, 2.0]), grid).round(4)
    array([[0.    , 0.0663],
           [0.0312, 0.079 ]])
    """
    # YOUR CODE HERE
    raise NotImplementedError


if __name__ == "__main__":
    import matplotlib.pyplot as plt

    def two_peaks(x: Array) -> Array:
        narrow, wide = np.exp(-0.5 * ((x + 2) / 0.5) ** 2) / 0.5, np.exp(-0.5 * (x - 2) ** 2)
        return np.asarray((0.4 * narrow + 0.6 * wide) / np.sqrt(2 * np.pi))

    rng = np.random.default_rng(1)
    sample = np.where(rng.random(3000) < 0.4, rng.normal(-2, 0.5, 3000), rng.normal(2, 1, 3000))
    few, grid = sample[:200], np.linspace(-8, 9, 600)
    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
    left.fill_between(grid, two_peaks(grid), color="0.85", label="truth")
    left.set(xlabel="x", ylabel="density", xlim=(-5, 6), title="200 points")
    right.set(xlabel="bandwidth", ylabel="integrated squared error", title="Convergence")
    try:
        left.plot(grid, gaussian_kde(grid, few, 0.05), lw=0.8, label="h = 0.05, too small")
        left.plot(grid, gaussian_kde(grid, few, 1.5), label="h = 1.5, too large")
        best = loo_bandwidth(few)
        left.plot(grid, gaussian_kde(grid, few, best), "k", label=f"h = {best:.2f}, leave-one-out")
        sizes, widths = [30, 300, 3000], np.geomspace(0.03, 2, 25)
        table = smoothing_study(two_peaks, sample, sizes, widths, grid)
        right.loglog(widths, table.T, label=[f"N = {size}" for size in sizes])
        right.legend()
    except NotImplementedError:
        print("The picture grows as you fill in more functions.")
    left.legend()
    plt.show()
