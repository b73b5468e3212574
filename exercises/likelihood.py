"""Likelihood landscapes: fitting an angular distribution.

In a scattering, x = cos θ often follows f(x) ∝ 1 + αx + βx². The forward-backward asymmetry α tells
of parity violation, and β of the spins involved. A detector sees only part of the range, [lo, hi].
Given a list of events, which α and β made them?

The likelihood L(α, β) = Πᵢ f(xᵢ; α, β) is the probability density of the events you have, read as a
function of the parameters. Its maximum is the estimate. The method uses every event's exact value,
with no bins, and for large samples no other has smaller errors. It works only if f has area 1 for
every α and β: otherwise the fit raises L by inflating f.

Fill in the functions in order, and run `grade likelihood` as you go. `python likelihood.py` draws
the classic case from your results: α = 0.6 and β = 0.5 on [−1, 1], with 2,000 events.

Rules
- `x` and `data` are 1-D numpy arrays. The range [lo, hi] need not be symmetric.
- Do not change an argument in place. Formulas are checked to five digits.
- Draw random numbers from `rng`, a numpy Generator, and set no seed inside a function.
"""

from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np
from iminuit import Minuit
from matplotlib.figure import Figure
from numpy.typing import NDArray

Array = NDArray[np.float64]


def quadratic_pdf(x: Array, alpha: float, beta: float, lo: float, hi: float) -> Array:
    """The density (1 + αx + βx²) / Z at each x in [lo, hi], and 0 outside.

    Z is the integral of the numerator from lo to hi. Work it out by hand.

    >>> quadratic_pdf(np.array([0.0, 1.0, 1.5]), 0.6, 0.5, -1.0, 1.0).round(4)
    array([0.4286, 0.9   , 0.    ])
    """
    # YOUR CODE HERE
    raise NotImplementedError


def sample_quadratic(
    n: int, alpha: float, beta: float, lo: float, hi: float, rng: np.random.Generator
) -> Array:
    """Exactly `n` independent events from the density, by accept-reject.

    Throw a point uniformly into a box: x in [lo, hi], and y between 0 and a ceiling. Keep x if y is
    below f(x). The kept points are uniform under the curve, so their x follows f, provided that the
    ceiling is nowhere below f. Either parameter may be negative, but f is positive on the range.

    >>> events = sample_quadratic(10_000, 0.6, 0.5, -1.0, 1.0, np.random.default_rng(1))
    >>> len(events), bool(abs(events.mean() - 0.171) < 0.03)
    (10000, True)
    """
    # YOUR CODE HERE
    raise NotImplementedError


def log_likelihood(data: Array, alpha: float, beta: float, lo: float, hi: float) -> float:
    """ln L = Σᵢ ln f(xᵢ), with the natural logarithm, for thousands of events in [lo, hi].

    A minimiser will try parameters that make f zero or negative at some event. They are impossible:
    return −inf for them. Z is positive in every graded call.

    >>> round(log_likelihood(np.array([0.0, 1.0]), 0.6, 0.5, -1.0, 1.0), 4)
    -0.9527
    >>> log_likelihood(np.array([-0.9, 0.5]), 2.0, 0.0, -1.0, 1.0)
    -inf
    """
    # YOUR CODE HERE
    raise NotImplementedError


def raster_scan(log_l: Callable[[float, float], float], alphas: Array, betas: Array) -> Array:
    """The landscape: entry [i, j] is log_l(alphas[i], betas[j]).

    `log_l` takes two numbers, not arrays. A scan is slow, but it shows what a minimiser hides:
    correlations, flat valleys and second peaks.

    >>> raster_scan(lambda a, b: a - b / 10, np.array([1.0, 2.0]), np.array([1.0, 2.0, 3.0]))
    array([[0.9, 0.8, 0.7],
           [1.9, 1.8, 1.7]])
    """
    # YOUR CODE HERE
    raise NotImplementedError


def plot_landscape(alphas: Array, betas: Array, landscape: Array) -> Figure:
    """Draw a scan from `raster_scan`, and return the figure.

    Use one panel. Put α along x and β along y, and label the axes with those letters, or "alpha"
    and "beta". Mark the highest point of the scan, with `plot` or `scatter`. Draw three contours,
    as lines or filled, where

        2 (max ln L − ln L) = 2.30, 6.18 and 11.83

    For two parameters, these enclose the 1σ, 2σ and 3σ regions. matplotlib's `contour` wants a row
    for each y. Only the data and the labels are graded: the style is yours.

    >>> alphas, betas = np.linspace(-4, 4, 9), np.linspace(-5, 5, 11)
    >>> figure = plot_landscape(alphas, betas, -(alphas[:, None] ** 2 + betas**2) / 2)
    >>> bool(figure.axes[0].get_xlabel())
    True
    """
    # YOUR CODE HERE
    raise NotImplementedError


def fit_quadratic(data: Array, lo: float, hi: float) -> tuple[float, float]:
    """The (α, β) that maximise ln L for these events.

    iminuit is the field's minimiser. For a function cost(a, b):

        minuit = Minuit(cost, a=0.0, b=0.0)    # the start
        minuit.errordef = Minuit.LIKELIHOOD    # the cost is −ln L, not a χ²
        minuit.migrad()                        # the result is now in minuit.values

    Any other minimiser will do, if it ends within 0.3 of each parameter's uncertainty. The graded
    maxima have |α| and |β| below 1.5. As in life, the events may not follow the model exactly.

    >>> events = np.array([-0.9, -0.7, -0.2, 0.1, 0.3, 0.5, 0.8, 0.9])
    >>> np.round(fit_quadratic(events, -1.0, 1.0), 1)
    array([0.5, 0.9])
    """

    # YOUR CODE HERE
    raise NotImplementedError


def global_maximum(
    log_l: Callable[[float, float], float], alphas: Array, betas: Array
) -> tuple[float, float]:
    """The (α, β) of the highest peak in a landscape that has several.

    A minimiser climbs the nearest hill and reports success. A scan sees all hills, but not their
    tops: a narrow peak between grid points can look lower than a broad one. Combine them:

    1. Scan `log_l` on the grid.
    2. Find every grid point that is higher than its eight neighbours.
    3. Start a minimiser from each, and return the best result.

    The graded peaks lie well inside the grid, and each one shows in the scan.

    >>> log_l = lambda a, b: max(-((a - 1) ** 2), 2 - 50 * (a - 4.4) ** 2) - b**2
    >>> np.round(global_maximum(log_l, np.arange(0, 8, 0.25), np.arange(-2.0, 3.0)), 1) + 0
    array([4.4, 0. ])
    """
    # YOUR CODE HERE
    raise NotImplementedError


if __name__ == "__main__":
    rng = np.random.default_rng(1)
    figure, (left, middle, right) = plt.subplots(1, 3, figsize=(14, 4.2), layout="constrained")
    left.set(xlabel="x = cos θ", ylabel="density", title="2,000 events")
    middle.set(xlabel="α", ylabel="β", title="The landscape, with 1σ, 2σ and 3σ regions")
    right.set(xlabel="frequency ω", ylabel="amplitude A", title="Many peaks: f(t) ∝ 1 + A cos ωt")
    try:
        x = np.linspace(-1, 1, 200)
        left.plot(x, quadratic_pdf(x, 0.6, 0.5, -1, 1), "k--", label="truth")
        events = sample_quadratic(2000, 0.6, 0.5, -1, 1, rng)
        left.hist(events, 25, density=True, color="0.85", label="events")

        alphas, betas = np.linspace(0.3, 0.9, 60), np.linspace(0, 1.1, 60)
        scan = raster_scan(lambda a, b: log_likelihood(events, a, b, -1, 1), alphas, betas)
        drop = 2 * (scan.max() - scan.T)  # matplotlib wants a row for each y
        middle.contourf(alphas, betas, drop, [0, 2.30, 6.18, 11.83], cmap="Blues_r")
        middle.plot(0.6, 0.5, "k*", ms=12, label="truth")
        alpha, beta = fit_quadratic(events, -1, 1)
        left.plot(x, quadratic_pdf(x, alpha, beta, -1, 1), "C1", label="fit")
        middle.plot(alpha, beta, "C1o", label=f"fit: α = {alpha:.2f}, β = {beta:.2f}")
        left.legend()
        middle.legend()

        times = rng.uniform(0, 10, 600)
        times = times[rng.uniform(0, 1.5, 600) < 1 + 0.5 * np.cos(3.2 * times)]

        def oscillation(omega: float, amplitude: float) -> float:
            area = 10 + amplitude * np.sin(10 * omega) / omega
            density = (1 + amplitude * np.cos(omega * times)) / area
            return float(np.log(density).sum()) if abs(amplitude) < 1 else -np.inf

        omegas, amplitudes = np.linspace(1, 6, 100), np.linspace(-0.7, 0.8, 40)
        scan = raster_scan(oscillation, omegas, amplitudes)
        shades = right.pcolormesh(omegas, amplitudes, scan.T - scan.max(), vmin=-50)
        plt.colorbar(shades, label="ln L − max")
        right.plot(*global_maximum(oscillation, omegas, amplitudes), "r+", ms=14)
    except NotImplementedError:
        print("The picture grows as you fill in more functions.")
    plt.show()
