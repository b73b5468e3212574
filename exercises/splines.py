"""Splines: a smooth curve through a table.

A cross section is known at a dozen energies, and you need it in between. One polynomial can pass
through all n points, but beside a resonance it swings wildly, and more evenly spaced points make
it worse. A spline instead joins one low polynomial for each gap. The joints are called knots:

    knots x₀ < x₁ < … < xₙ₋₁, with the values y₀, y₁, …, yₙ₋₁

Piece i runs from xᵢ to xᵢ₊₁. All the formulas below use

    its width  hᵢ = xᵢ₊₁ − xᵢ        its chord's slope  dᵢ = (yᵢ₊₁ − yᵢ) / hᵢ

Each degree gives a piece one more free coefficient, which can make one more derivative of the
spline S continuous at the knots, or match one more thing that you know.

Fill in the functions in order, and run `grade splines` as you go. `python splines.py` draws your
results.

Rules
- Arguments are 1-D numpy arrays unless a task says otherwise. There are at least 4 knots. They
  increase, and need not be evenly spaced.
- `x` is not sorted. It lies within the knots, and may equal any of them, the last one too.
- Do not change an argument in place. Formulas are checked to five digits.
- Write the splines yourself. np.linalg is welcome, but these are forbidden: numpy.interp,
  scipy.interpolate.CubicSpline, scipy.interpolate.CubicHermiteSpline, scipy.interpolate.interp1d,
  scipy.interpolate.make_interp_spline, scipy.interpolate.make_smoothing_spline,
  scipy.interpolate.splrep, scipy.interpolate.make_splrep, scipy.interpolate.UnivariateSpline,
  scipy.interpolate.InterpolatedUnivariateSpline and scipy.interpolate.PPoly.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def linear_spline(x: Array, x_knots: Array, y_knots: Array) -> Array:
    """The straight lines from point to point, at each `x`. On piece i,

        S(x) = yᵢ + dᵢ (x − xᵢ)

    Every task needs the piece that each x lies in, so find a good way now: see np.searchsorted.

    >>> x_knots, y_knots = np.array([0.0, 1.0, 3.0, 4.0]), np.array([0.0, 2.0, 1.0, 3.0])
    >>> linear_spline(np.array([2.0, 0.25, 4.0]), x_knots, y_knots)
    array([1.5, 0.5, 3. ])
    """
    # YOUR CODE HERE
    raise NotImplementedError


def quadratic_spline(x: Array, x_knots: Array, y_knots: Array, start_slope: float) -> Array:
    """Parabolas that meet without a kink. If piece i starts with the slope sᵢ, it is

        S(x) = yᵢ + sᵢ (x − xᵢ) + (dᵢ − sᵢ) (x − xᵢ)² / hᵢ

    The first piece starts with s₀ = `start_slope`. Each later one starts with the slope at which
    the one before it ends: differentiate S to find it. A poor s₀ is never forgotten, and makes the
    whole spline zigzag. That is why quadratic splines are rare.

    >>> x_knots, y_knots = np.array([0.0, 1.0, 3.0, 4.0]), np.array([0.0, 2.0, 1.0, 3.0])
    >>> quadratic_spline(np.array([0.5, 2.0]), x_knots, y_knots, 1.0)
    array([0.75, 3.25])
    """
    # YOUR CODE HERE
    raise NotImplementedError


def hermite_spline(x: Array, x_knots: Array, y_knots: Array, slopes: Array) -> Array:
    """The cubics with the value yᵢ and the slope dS/dx = sᵢ = slopes[i] at every knot.

    Use it when you know the slopes, as for a track with measured positions and directions. With
    t = (x − xᵢ) / hᵢ, which runs from 0 to 1 along piece i,

        S(x) = yᵢ + (yᵢ₊₁ − yᵢ) t² (3 − 2t) + hᵢ t (1 − t) (sᵢ (1 − t) − sᵢ₊₁ t)

    >>> knots = np.array([0.0, 1.0, 3.0, 4.0])
    >>> hermite_spline(np.array([0.5, 2.0]), knots, knots**3, 3 * knots**2)  # exact for a cubic
    array([0.125, 8.   ])
    """
    # YOUR CODE HERE
    raise NotImplementedError


def natural_cubic(x: Array, x_knots: Array, y_knots: Array) -> Array:
    """The cubics with continuous S, S′ and S″, and with S″ = 0 at the first and last knot.

    A thin ruler pinned at the points bends like this: no other curve through them has a smaller
    ∫ S″² dx. The unknowns are the second derivatives Mᵢ = S″(xᵢ). With t = (x − xᵢ) / hᵢ,

        S(x) = yᵢ + dᵢ (x − xᵢ) − hᵢ² t (1 − t) (Mᵢ (2 − t) + Mᵢ₊₁ (1 + t)) / 6

    Set M₀ = Mₙ₋₁ = 0. The slopes match at the inner knots i = 1, …, n − 2 if

        hᵢ₋₁ Mᵢ₋₁ / 6 + (hᵢ₋₁ + hᵢ) Mᵢ / 3 + hᵢ Mᵢ₊₁ / 6 = dᵢ − dᵢ₋₁

    >>> x_knots, y_knots = np.array([0.0, 1.0, 3.0, 4.0]), np.array([0.0, 2.0, 1.0, 3.0])
    >>> natural_cubic(np.array([0.5, 1.5]), x_knots, y_knots).round(4)
    array([1.2344, 1.9844])
    """
    # YOUR CODE HERE
    raise NotImplementedError


def pieces_of(spline: Callable[[Array], Array], x_knots: Array) -> Array:
    """Given: the `pieces` of one of your splines, for the next task. Four points fix a cubic."""
    offsets = np.diff(x_knots)[:, None] * np.array([0.2, 0.4, 0.6, 0.8])
    values = np.reshape(spline((x_knots[:-1, None] + offsets).ravel()), (-1, 4, 1))
    return np.asarray(np.linalg.solve(offsets[:, :, None] ** np.arange(4), values)[:, :, 0], float)


def jumps_and_integral(x_knots: Array, pieces: Array, lo: float, hi: float) -> tuple[Array, float]:
    """Which derivatives of a spline are continuous, and what is its area?

    `pieces` has shape (n − 1, 4). Its row i holds (c₀, c₁, c₂, c₃), and on piece i

        S(x) = c₀ + c₁ u + c₂ u² + c₃ u³        u = x − xᵢ

    Return (jumps, integral).
    - `jumps` has shape (n − 2, 4): a row for each inner knot, and a column each for S, S′, S″ and
      S‴. An entry is the value just right of the knot minus that just left. Zero means continuous.
    - `integral` is the exact ∫ S dx from `lo` to `hi`, with x₀ ≤ lo < hi ≤ xₙ₋₁.

    Before you look at the picture, predict which columns are zero for each of your four splines.

    >>> pieces = np.array([[0.0, 0, 1, 0], [1, 2, 0, 0], [5, 0, 0, 0]])  # parabola, line, constant
    >>> jumps, integral = jumps_and_integral(np.array([0.0, 1.0, 3.0, 4.0]), pieces, 0.0, 2.0)
    >>> jumps
    array([[ 0.,  0., -2.,  0.],
           [ 0., -2.,  0.,  0.]])
    >>> round(integral, 4)
    2.3333
    """
    # YOUR CODE HERE
    raise NotImplementedError


def smoothing_spline(
    x: Array, x_knots: Array, y_knots: Array, errors: Array, stiffness: float
) -> Array:
    """The curve that passes near jagged measurements yᵢ ± σᵢ instead of through them.

    With σ = `errors` and λ = `stiffness`, it minimises

        Σᵢ ((yᵢ − S(xᵢ)) / σᵢ)² + λ ∫ S″² dx

    λ = 0 follows every fluctuation, and a huge λ fits a straight line. The minimum is the natural
    cubic spline through some other values gᵢ at the same knots, so you need only find those.

    Write the equations of `natural_cubic` for these values as R M = D g, where M holds the n − 2
    inner second derivatives. The matrix R, (n − 2) × (n − 2), is their left side. The matrix D,
    (n − 2) × n, turns g into the differences dᵢ − dᵢ₋₁ of its chords' slopes. Then
    ∫ S″² dx = Mᵀ R M, and with W = diag(1/σᵢ²) the minimum is the solution of

        (W + λ Dᵀ R⁻¹ D) g = W y

    >>> x_knots, y_knots = np.array([0.0, 1.0, 3.0, 4.0]), np.array([0.0, 2.0, 1.0, 3.0])
    >>> smoothing_spline(np.array([0.0, 1.5]), x_knots, y_knots, np.full(4, 0.5), 2.0).round(4)
    array([0.3947, 1.4046])
    """
    # YOUR CODE HERE
    raise NotImplementedError


def ringing_study(function: Callable[[Array], Array], sizes: list[int], grid: Array) -> Array:
    """Do more knots always help? Compare one polynomial with two splines on a known function.

    For each n in `sizes`, tabulate `function` at n evenly spaced knots from grid[0] to grid[-1].
    Pass three curves through that table, and find the largest |curve − function| on `grid`.

    Return shape (len(sizes), 3), with the columns: the polynomial of degree n − 1, the linear
    spline, and the natural cubic spline. The graded n are at most 15, on a grid around zero, where
    np.polyfit is precise enough for the polynomial. So is Lagrange's formula

        P(x) = Σᵢ yᵢ Πⱼ (x − xⱼ) / (xᵢ − xⱼ)        over all j ≠ i

    Try Runge's function 1 / (1 + 25x²), which has the shape of a resonance. The splines converge.
    The polynomial rings near the ends, ever more strongly.

    >>> runge = lambda x: 1 / (1 + 25 * x**2)
    >>> ringing_study(runge, [5, 11], np.linspace(-1, 1, 201)).round(3)
    array([[0.438, 0.18 , 0.279],
           [1.916, 0.067, 0.022]])
    """
    # YOUR CODE HERE
    raise NotImplementedError


if __name__ == "__main__":
    from functools import partial

    import matplotlib.pyplot as plt

    def runge(x: Array) -> Array:
        return 1 / (1 + 25 * x**2)

    figure, axes = plt.subplots(2, 2, figsize=(11, 7.5), layout="constrained")
    kinds, jagged, ringing, convergence = axes.flat
    grid, even = np.linspace(-1, 1, 401), np.linspace(-1, 1, 11)
    knots, measured = np.array([-1, -0.6, -0.25, 0.03, 0.35, 0.55, 1]), np.linspace(-1, 1, 41)
    counts = np.random.default_rng(2).poisson(20 + 60 * runge(measured)).astype(float)
    for panel in (kinds, ringing):
        panel.plot(grid, runge(grid), color="0.85", lw=5, label="truth")
    kinds.plot(knots, runge(knots), "ko", zorder=3)
    kinds.set(xlabel="x", ylabel="y", ylim=(-0.3, 1.9), title="Four splines, uneven knots")
    jagged.errorbar(measured, counts, np.sqrt(counts), fmt="k.", ecolor="0.8", label="data")
    jagged.set(xlabel="x", ylabel="counts", title="Smoothing")
    ringing.plot(even, runge(even), "ko", zorder=3)
    ringing.plot(grid, np.polyval(np.polyfit(even, runge(even), 10), grid), "C4", label="degree 10")
    ringing.set(xlabel="x", ylabel="y", title="Runge's function, 11 even knots")
    convergence.set(xlabel="knots", ylabel="largest error", title="Do more knots help?")
    table = {"x_knots": knots, "y_knots": runge(knots)}
    splines: dict[str, Callable[[Array], Array]] = {
        "linear": partial(linear_spline, **table),
        "quadratic": partial(quadratic_spline, **table, start_slope=0.1),
        "Hermite": partial(hermite_spline, **table, slopes=-50 * knots * runge(knots) ** 2),
        "natural cubic": partial(natural_cubic, **table),
    }
    try:
        lines = [kinds.plot(grid, spline(grid), label=name)[0] for name, spline in splines.items()]
        ringing.plot(grid, natural_cubic(grid, even, runge(even)), "C3", label="natural cubic")
        for line, (name, spline) in zip(lines, splines.items(), strict=True):
            jumps, area = jumps_and_integral(knots, pieces_of(spline, knots), -1, 1)
            first = ["S", "S′", "S″", "S‴"][np.argmax(np.abs(jumps).max(axis=0) > 1e-6)]
            line.set_label(f"{name}: {first} jumps, area {area:.3f}")
        for stiffness in (1e-8, 1e-5, 1e-2):
            curve = smoothing_spline(grid, measured, counts, np.sqrt(counts), stiffness)
            jagged.plot(grid, curve, label=f"λ = {stiffness:g}")
        sizes = list(range(5, 23, 2))
        convergence.set_prop_cycle(color=["tab:purple", "tab:blue", "tab:red"])
        names = ["one polynomial", "linear", "natural cubic"]
        convergence.semilogy(sizes, ringing_study(runge, sizes, grid), "o-", label=names)
        convergence.set_xticks(sizes)
        convergence.legend()
    except NotImplementedError:
        print("The picture grows as you fill in more functions.")
    kinds.legend(fontsize="small", loc="upper left")
    jagged.legend()
    ringing.legend()
    plt.show()
