"""Autocorrelation: is the cosmic-ray sky isotropic?

An observatory has recorded the arrival directions of 100 cosmic rays of the highest energies. Do
they point back to sources, or is their pattern chance? You do not know where a source would be, nor
how far magnetic fields smear it. So ask something that needs neither: are there more close pairs of
events than an isotropic sky would give?

The cumulative two-point correlation C(φ) is the share of all pairs that are at most φ apart. You
will measure it, reduce its gap from isotropy to one number, and simulate skies to learn how large
that number gets by chance. Then you will do the same for a detector that sees only part of the sky.

A direction with right ascension α and declination δ, the sky's longitude and latitude, is

    n = (x, y, z) = (cos δ cos α, cos δ sin α, sin δ)

and the angle φ between two directions has cos φ = n₁ · n₂.

Fill in the functions in order, and run `grade autocorrelation` as you go.
`python autocorrelation.py` draws your results.

Rules
- A sky of N events is a numpy array of unit vectors, of shape (N, 3).
- Every angle is in radians. `angles` is a 1-D array that increases, perhaps in uneven steps.
- Draw random numbers from `rng`, a numpy Generator, and set no seed inside a function.
- Do not change an argument in place. Formulas are checked to five digits.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Flux = Callable[[Array], Array]

# (latitude, largest zenith angle) of the two largest observatories
AUGER = np.radians(-35.2), np.radians(80)
TELESCOPE_ARRAY = np.radians(39.3), np.radians(55)


def dipole(axis: Array, amplitude: float) -> Flux:
    """Given: a flux in proportion to 1 + amplitude × (n · axis), with 1 as its largest value."""
    return lambda n: (1 + amplitude * (n @ axis)) / (1 + amplitude)


def hot_spot(centre: Array, radius: float, contrast: float) -> Flux:
    """Given: a flux of 1 within `radius` of `centre`, and of 1 / contrast elsewhere."""
    return lambda n: np.where(n @ centre > np.cos(radius), 1, 1 / contrast)


def isotropic_sky(n: int, rng: np.random.Generator) -> Array:
    """n independent directions, with the same probability in every solid angle.

    The element of solid angle is dΩ = cos δ dδ dα = d(sin δ) dα. That says which two quantities
    are uniform. Return unit vectors, in an array of shape (n, 3).

    >>> sky = isotropic_sky(50_000, np.random.default_rng(1))
    >>> sky.shape, (sky**2).mean(axis=0).round(1)  # no axis is special
    ((50000, 3), array([0.3, 0.3, 0.3]))
    """
    ### BEGIN SOLUTION
    z = rng.uniform(-1, 1, n)
    alpha = rng.uniform(0, 2 * np.pi, n)
    radius = np.sqrt(1 - z**2)
    return np.column_stack([radius * np.cos(alpha), radius * np.sin(alpha), z])
    ### END SOLUTION


def sky_map(directions: Array, n_rows: int, n_columns: int) -> Array:
    """The events in each cell of the sky, divided by the number that isotropy expects there.

    All cells have the same solid angle. The rows are even steps of sin δ from −1 to 1, so row 0 is
    in the south. The columns are even steps of α from 0 to 2π, where α = 0 is the x axis and
    α = π/2 the y axis. Return an array of shape (n_rows, n_columns), whose mean is 1.
    No graded event lies on the edge of a cell, or at a pole.

    >>> sky = np.array([[0.48, 0.64, 0.6], [-0.48, 0.64, 0.6], [0.48, -0.64, -0.6]])
    >>> sky_map(sky, 2, 3)
    array([[0., 0., 2.],
           [2., 2., 0.]])
    """
    ### BEGIN SOLUTION
    x, y, z = directions.T
    alpha = np.arctan2(y, x) % (2 * np.pi)
    counts, _, _ = np.histogram2d(z, alpha, (n_rows, n_columns), [(-1, 1), (0, 2 * np.pi)])
    relative: Array = counts / (len(directions) / counts.size)
    return relative
    ### END SOLUTION


def two_point(directions: Array, angles: Array) -> Array:
    """The cumulative two-point correlation at each of `angles`:

        C(φ) = 2 / (N (N − 1)) Σ_{j<i} Θ(nᵢ · nⱼ − cos φ)

    The step function Θ is 1 for a positive argument and 0 for a negative one. So each pair counts
    once, no event pairs with itself, and C rises from 0 at φ = 0 to 1 at φ = π. In the graded data
    no pair is exactly φ apart. The graded skies are small, so plain loops pass, here and later.

    >>> sky = np.array([[1.0, 0, 0], [0, 1, 0], [-1, 0, 0]])  # 90°, 90° and 180° apart
    >>> two_point(sky, np.radians([60, 100, 170])).round(3)
    array([0.   , 0.667, 0.667])
    """
    ### BEGIN SOLUTION
    n = len(directions)
    cosines = (directions @ directions.T)[np.tri(n, k=-1, dtype=bool)]  # those with j < i
    pairs = (cosines >= np.cos(angles)[:, None]).sum(axis=1)
    curve: Array = 2 * pairs / (n * (n - 1))
    return curve
    ### END SOLUTION


def distances(curve: Array, expected: Array, angles: Array, p: float) -> tuple[float, float]:
    """How far apart are two curves, both given at `angles`? Return (lp, ks), where

        lp = (∫ |curve − expected|ᵖ d(−cos φ))^(1/p)        ks = the largest |curve − expected|

    Integrate by the trapezoidal rule in the variable −cos φ, from the first angle to the last, so
    that equal solid angles have equal weights. A small p favours a broad gap. A large p favours a
    high one, and p → ∞ gives the Kolmogorov-Smirnov (KS) distance.

    >>> angles = np.radians([0, 90, 180])
    >>> lp, ks = distances(np.array([0, 0.25, 1]), np.array([0, 0.5, 0.9]), angles, 2)
    >>> round(lp, 4), round(ks, 4)
    (0.2598, 0.25)
    """
    ### BEGIN SOLUTION
    gaps = np.abs(curve - expected)
    lp = np.trapezoid(gaps**p, -np.cos(angles)) ** (1 / p)
    return float(lp), float(gaps.max())
    ### END SOLUTION


def isotropy_test(
    directions: Array, angles: Array, n_skies: int, rng: np.random.Generator
) -> tuple[float, float, Array]:
    """Could this sky be isotropic? Return (ks, p_value, null_ks).

    Under isotropy, a pair is within φ with the probability that a cap of that radius covers:

        C_iso(φ) = (1 − cos φ) / 2

    - ks is the KS distance at `angles` between the sky's C and C_iso.
    - null_ks holds the same distance for each of `n_skies` isotropic skies of as many events.
    - p_value = (k + 1) / (n_skies + 1), if k of null_ks are at least as large as ks. Under isotropy
      the data are one more such sky, so they count too, and the p-value is never 0.

    C takes discrete values, so ties are common. Compare with `>=`. A tie that rounding breaks may
    go either way.

    Why not look ks up in a KS table? Tables are for independent values, but if A is close to B and
    to C, then B is close to C. In the classic case of 100 events and 10,000 skies, a distance that
    the table gives to one sky in 1,000 turns up several times as often.

    >>> rng, angles = np.random.default_rng(1), np.radians([30, 60, 90])
    >>> ks, p_value, null_ks = isotropy_test(np.tile([0, 0, 1.0], (20, 1)), angles, 99, rng)
    >>> round(ks, 3), p_value, len(null_ks)  # twenty events from one point
    (0.933, 0.01, 99)
    """
    ### BEGIN SOLUTION
    n, isotropic = len(directions), (1 - np.cos(angles)) / 2

    def ks_of(sky: Array) -> float:
        return distances(two_point(sky, angles), isotropic, angles, 1)[1]

    ks = ks_of(directions)
    null_ks = np.array([ks_of(isotropic_sky(n, rng)) for _ in range(n_skies)])
    k = int(np.sum(null_ks >= ks))
    return ks, (k + 1) / (n_skies + 1), null_ks
    ### END SOLUTION


def observed_sky(
    n: int, flux: Flux, latitude: float, max_zenith: float, rng: np.random.Generator
) -> Array:
    """Exactly n independent events, as a flat array of detectors on the ground records them.

    The array accepts zenith angles θ up to `max_zenith`. Seen from θ, its area shrinks by cos θ, so
    an isotropic flux arrives with a density in proportion to sin θ cos θ, and a uniform azimuth A.
    At the latitude λ, such an event comes from the declination given by

        sin δ = sin λ cos θ + cos λ sin θ cos A

    The Earth turns, so α is uniform and independent of δ. This uneven coverage is the exposure.

    The events follow the exposure times the flux. `flux` takes one direction or a whole sky, and
    gives a number from 0 to 1 for each direction. `dipole` and `hot_spot` make such functions.

    >>> flat = dipole(np.array([1.0, 0, 0]), 0)
    >>> sky = observed_sky(50_000, flat, *AUGER, np.random.default_rng(1))
    >>> sky.shape, round(float(sky[:, 2].mean()), 1), bool(sky[:, 2].max() < np.sin(np.radians(45)))
    ((50000, 3), -0.4, True)
    """
    ### BEGIN SOLUTION
    sky = np.empty((0, 3))
    while len(sky) < n:
        theta = np.arcsin(np.sin(max_zenith) * np.sqrt(rng.random(n)))  # sin²θ is uniform
        azimuth, alpha = rng.uniform(0, 2 * np.pi, (2, n))
        z = np.sin(latitude) * np.cos(theta) + np.cos(latitude) * np.sin(theta) * np.cos(azimuth)
        radius = np.sqrt(1 - z**2)
        batch = np.column_stack([radius * np.cos(alpha), radius * np.sin(alpha), z])
        sky = np.vstack([sky, batch[rng.random(n) < flux(batch)]])
    return sky[:n]
    ### END SOLUTION


def source_search(
    skies: Array, null_skies: Array, angles: Array, level: float
) -> tuple[Array, float]:
    """How often would an observatory discover a source? Return (p_values, power).

    `skies`, of shape (M, N, 3), were simulated with a source such as a dipole or a hot spot.
    `null_skies`, of shape (K, N, 3), were simulated with an isotropic flux and the same exposure.

    The exposure alone crowds events together, so C_iso no longer applies. Take the mean of the K
    null skies' curves as the expected one. Measure every sky's distance from it with lp for p = 2.

    - p_values has shape (M,). Each is (k + 1) / (K + 1), if k of the null skies are at least as far
      from the expected curve as that sky is. Ties count, and rounding decides none that is graded.
    - power is the share of the p-values that are at most `level`. With no source it is about
      `level`, the rate of false discoveries.

    Expect a modest power. The test looks for no pattern in particular, and with an uneven exposure
    the chance spread of the declinations moves the whole curve.

    >>> pair = lambda phi: [[1, 0, 0], [np.cos(phi), np.sin(phi), 0]]
    >>> null_skies = np.array([pair(1.2), pair(1.2), pair(1.2), pair(1.7)])
    >>> skies = np.array([pair(0.1), pair(1.3)])
    >>> source_search(skies, null_skies, np.array([0.5, 1.0, 1.5, 2.0]), 0.25)
    (array([0.2, 1. ]), 0.5)
    """
    ### BEGIN SOLUTION
    curves = [two_point(sky, angles) for sky in skies]
    null_curves = [two_point(sky, angles) for sky in null_skies]
    expected = np.mean(null_curves, axis=0)

    def lp_of(curve: Array) -> float:
        return distances(curve, expected, angles, 2)[0]

    null = np.array([lp_of(curve) for curve in null_curves])
    k = np.array([np.sum(null >= lp_of(curve)) for curve in curves])
    p_values = (k + 1) / (len(null) + 1)
    return p_values, float(np.mean(p_values <= level))
    ### END SOLUTION


if __name__ == "__main__":
    import matplotlib.pyplot as plt

    rng, angles = np.random.default_rng(1), np.radians(np.arange(0, 181, 10))
    isotropic = (1 - np.cos(angles)) / 2
    south, north = np.array([-0.8, 0, -0.6]), np.array([-0.8, 0, 0.6])
    figure, axes = plt.subplots(2, 2, figsize=(11, 7.5), layout="constrained")
    map_axes, curve_axes, null_axes, power_axes = axes.flat
    map_axes.set(xlabel="α (degrees)", ylabel="sin δ", title="100 events, 20 of them from a source")
    curve_axes.set(xlabel="φ (degrees)", ylabel="C − C_iso", title="The excess of close pairs")
    null_axes.set(xlabel="KS distance", ylabel="skies", yscale="log", title="Is it chance?")
    power_axes.set(xlabel="events", ylabel="power", ylim=(0, 1.03), title="Power at the 5% level")
    try:
        pool = isotropic_sky(2000, rng)
        sky = np.vstack([pool[pool @ south > np.cos(0.3)][:20], isotropic_sky(80, rng)])
        right_ascensions = np.degrees(np.arctan2(sky[:, 1], sky[:, 0])) % 360
        map_axes.plot(right_ascensions, sky[:, 2], "k.")
        edges = np.linspace(0, 360, 10), np.linspace(-1, 1, 6)
        cells = map_axes.pcolormesh(*edges, sky_map(sky, 5, 9), cmap="Oranges", alpha=0.7)
        figure.colorbar(cells, label="events / expected")

        others = np.array([two_point(isotropic_sky(100, rng), angles) for _ in range(30)])
        grey = curve_axes.plot(np.degrees(angles), (others - isotropic).T, color="0.75", lw=0.7)
        red = curve_axes.plot(np.degrees(angles), two_point(sky, angles) - isotropic, "C3", lw=2)
        curve_axes.legend([red[0], grey[0]], ["this sky", "isotropic skies"])

        ks, p_value, null_ks = isotropy_test(sky, angles, 2000, rng)
        null_axes.hist(null_ks, 40, color="0.75", label="2,000 isotropic skies")
        null_axes.axvline(ks, color="C3", lw=2, label=f"this sky: p = {p_value:.2g}")
        null_axes.legend(framealpha=1)

        def simulate(n: int, flux: Flux, site: tuple[float, float]) -> Array:
            return observed_sky(200 * n, flux, *site, rng).reshape(200, n, 3)

        sizes = [10, 40, 100]
        for name, site, centre, colour in (
            ("Auger", AUGER, south, "C0"),
            ("Telescope Array", TELESCOPE_ARRAY, north, "C1"),
        ):
            nulls = [simulate(n, dipole(centre, 0), site) for n in sizes]
            for source, flux, style in (
                ("dipole", dipole(np.array([1.0, 0, 0]), 1), "o-"),
                ("hot spot", hot_spot(centre, 0.3, 12), "s--"),
            ):
                powers = [
                    source_search(simulate(n, flux, site), null_skies, angles, 0.05)[1]
                    for n, null_skies in zip(sizes, nulls, strict=True)
                ]
                power_axes.plot(sizes, powers, style, color=colour, label=f"{name}, {source}")
        power_axes.legend()
    except NotImplementedError:
        print("The picture grows as you fill in more functions.")
    plt.show()
