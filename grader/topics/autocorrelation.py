"""Checks for the two-point correlation of arrival directions."""

from collections.abc import Callable
from functools import partial

import numpy as np

from grader.checks import (
    Array,
    Comparison,
    Comparisons,
    Exercise,
    Figure,
    Plot,
    Rng,
    Student,
    alike,
    any_of,
    close,
    described,
    draw_until,
    follows,
    holds,
    numbers,
    parts,
    when,
)
from grader.checks.pictures import beside, dots, line, shades
from reference import isotropy, sky, toys
from reference.two_point import correlation, distance, isotropic_correlation

exercise = Exercise()

Cdf = Callable[[Array], Array]


def uniform(x: Array) -> Array:
    """The distribution function on [−1, 1], which an isotropic direction has along any axis."""
    return np.clip((x + 1) / 2, 0, 1)


def any_axis(rng: Rng) -> Array:
    return np.asarray(sky.isotropic(1, rng=rng)[0])


def on_the_sphere(events: Array) -> Comparison:
    lengths = np.linalg.norm(events, axis=1)
    return holds(
        np.allclose(lengths, 1),
        "The directions are not unit vectors.",
        observed=f"lengths from {lengths.min():.6g} to {lengths.max():.6g}",
        expected="lengths of 1",
        mistakes={"not-unit": when(np.isfinite(lengths).all() and lengths.any())},
    )


def all_around(events: Array) -> Comparison:
    turns = np.arctan2(events[:, 1], events[:, 0]) / np.pi
    mistakes = {"half-turn": any_of([lambda t: t.clip(0, 1), lambda t: uniform(2 * t)])}
    return follows(turns, uniform, "the values of arctan2(y, x) / π", mistakes=mistakes)


def correlated(events: Array) -> dict[str, object]:
    """The mistake of an α that depends on δ. Chance alone gives a covariance below 0.02."""
    x, y, z = events.T
    covariance = np.mean((z - z.mean()) * np.exp(1j * np.arctan2(y, x)))
    return {"shared-random-number": when(abs(covariance) > 0.1)}


isotropic_sky = exercise.task(
    "isotropic_sky",
    hints=[
        "Draw histograms of x, y and z. On an isotropic sky, all three are flat.",
        "Draw z = sin δ and α uniformly. Then x and y lie on a circle of radius cos δ.",
    ],
    mistakes={
        "not-unit": "Each row must be (x, y, z) with x² + y² + z² = 1. Check the factor cos δ.",
        "uniform-angle": "Your events crowd at the poles. It is sin δ that is uniform, not δ.",
        "one-hemisphere": "All your events are in the north. sin δ runs from −1 to 1.",
        "half-turn": "Your right ascensions cover half a turn. They run from 0 to 2π.",
        "shared-random-number": "Your α depends on δ. Draw α from a random number of its own.",
        "cube": "You scale points from a cube to length 1, which favours the corners.",
    },
)


def height_from_a_cube(z: Array) -> Array:
    """The distribution function of z, for a direction to a uniform point in a cube."""
    middles, delta = (np.arange(40) + 0.5) / 40, np.linspace(-1.57, 1.57, 301)
    radii = np.hypot(middles, middles[:, None]).ravel()  # of (x, y), in a quarter of the square
    shares = uniform(np.outer(np.tan(delta), radii)).mean(axis=1)
    return np.asarray(np.interp(z, np.sin(delta), shares))


@isotropic_sky.random_check(points=2, size=24_000)
def prefers_no_direction(student: Student, rng: Rng, n: int) -> Comparisons:
    """The events are independent unit vectors, with no preferred direction."""
    events = numbers(student(n, student.rng), (n, 3))
    yield on_the_sphere(events)
    mistakes = {
        "uniform-angle": lambda z: 0.5 + np.arcsin(z.clip(-1, 1)) / np.pi,
        "one-hemisphere": lambda z: z.clip(0, 1),
        "cube": height_from_a_cube,
    }
    yield follows(events[:, 2], uniform, "the values of z", mistakes=mistakes)
    yield all_around(events)
    along, shared = events @ any_axis(rng), correlated(events)
    yield follows(along, uniform, "the components along a random axis", mistakes=shared)
    # Each cosine is uniform wherever the earlier event lies, so they are independent.
    cosines = np.sum(events[:-1] * events[1:], axis=1)
    yield follows(cosines, uniform, "the cosines between successive events", mistakes=shared)


sky_map = exercise.task(
    "sky_map",
    hints=[
        "Map a large isotropic sky: every cell should be near 1. Then try a single event.",
        "`np.arctan2(y, x)` runs from −π to π. `np.histogram2d` needs its `range` spelled out.",
    ],
    mistakes={
        "raw-counts": "You return the counts. Divide by the number expected in one cell.",
        "rows-in-declination": "Your rows are even in δ, so cells near the poles are smaller.",
        "starts-at-minus-pi": "Your columns start at α = −π. They should run from 0 to 2π.",
        "north-first": "Your map is upside down. Row 0 is in the south.",
    },
)


@sky_map.check(points=2)
def has_cells_of_equal_area(student: Student, rng: Rng) -> Comparisons:
    """Each cell holds its events divided by the number that isotropy expects."""
    for site, shape in ((sky.AUGER, (5, 8)), (sky.TELESCOPE_ARRAY, (7, 4))):
        events = site.sample(int(rng.integers(150, 200)), rng=rng)
        counts, (alpha, delta) = sky.counts_map(events, *shape), sky.coordinates(events)
        in_declination = sky.unit_vectors(alpha, np.arcsin(2 * delta / np.pi))
        relative = counts / counts.mean()
        mistakes = {
            "raw-counts": counts,
            "rows-in-declination": sky.counts_map(in_declination, *shape) / counts.mean(),
            "starts-at-minus-pi": np.roll(relative, shape[1] // 2, axis=1),
            "north-first": relative[::-1],
        }
        yield close(student(events, *shape), relative, "the map", mistakes=mistakes)


def sky_with_a_source(rng: Rng) -> Array:
    """100 events, a quarter of them from one spot."""
    alpha = np.r_[rng.normal(3.5, 0.17, 25), rng.uniform(0, 2 * np.pi, 75)]
    delta = np.r_[rng.normal(-0.4, 0.15, 25), np.arcsin(rng.uniform(-1, 1, 75))]
    return sky.unit_vectors(alpha, delta.clip(-np.pi / 2, np.pi / 2))


@sky_map.figure
def map_of_a_source(student: Student, rng: Rng) -> Figure:
    """100 events, 25 of them from a source, over a map that is darker where its value is larger."""
    events, shape = sky_with_a_source(rng), (5, 9)
    counts, (alpha, delta) = sky.counts_map(events, *shape), sky.coordinates(events)
    relative = counts / counts.mean()
    edges = np.linspace(0, 360, shape[1] + 1), np.linspace(-1, 1, shape[0] + 1)

    def draw(cells: Array) -> Plot:
        marks = [*shades(*edges, cells.T, "map"), dots(np.degrees(alpha), np.sin(delta), "events")]
        return Plot("α (degrees)", "sin δ", marks, x_range=(0, 360), y_range=(-1, 1))

    return beside(draw, lambda: numbers(student(events, *shape), shape), relative)


two_point = exercise.task(
    "two_point",
    hints=[
        "Take three events and count their three pairs by hand. At φ = π, C must be exactly 1.",
        "`directions @ directions.T` holds every nᵢ · nⱼ. Keep the part below the diagonal.",
    ],
    mistakes={
        "cosine-of-cosine": "You take the cosine of a cosine. nᵢ · nⱼ already is one.",
        "accumulates-twice": "You add up values of C. The step function has made it cumulative.",
        "self-pairs": "You pair each event with itself. Count only the pairs with j < i.",
        "counts-twice": "Your C is twice too large. Do you count both (i, j) and (j, i)?",
        "far-pairs": "You count the pairs further apart than φ. A small angle has a large cosine.",
    },
)


def uneven_angles(rng: Rng, n: int) -> Array:
    return (np.arange(n) + rng.uniform(0.2, 0.8, n)) * np.pi / n


def is_clear_of(angles: Array, skies: Array) -> bool:
    """No pair is so nearly φ apart that rounding decides whether it counts."""
    return np.array_equal(correlation(skies, angles - 1e-6), correlation(skies, angles + 1e-6))


def clustered_sky(rng: Rng, n: int, angles: Array, contrast: float = 6) -> Array:
    sample = sky.with_flux(sky.hot_spot(any_axis(rng), 0.5, contrast))
    return draw_until(partial(is_clear_of, angles), lambda: sample(n, rng=rng))


@two_point.check(points=3)
def counts_each_pair_once(student: Student, rng: Rng) -> Comparisons:
    """C is the share of all pairs that are at most φ apart."""
    for n, angles in ((40, uneven_angles(rng, 15)), (7, uneven_angles(rng, 9))):
        events = clustered_sky(rng, n, angles)
        curve = correlation(events, angles)
        cosines, limits = (events @ events.T)[np.tril_indices(n, -1)], np.cos(angles)[:, None]
        twice = np.cos(cosines) >= limits, cosines >= np.cos(limits)
        mistakes = {
            "cosine-of-cosine": any_of(is_close.mean(axis=1) for is_close in twice),
            "accumulates-twice": any_of([curve.cumsum(), curve.cumsum() / curve.sum()]),
            "self-pairs": any_of(
                [curve + 2 / (n - 1), curve + 1 / (n - 1), (curve * (n - 1) + 1) / n]
            ),
            "counts-twice": 2 * curve,
            "far-pairs": 1 - curve,
        }
        yield close(student(events, angles), curve, "C", at={"φ": angles}, mistakes=mistakes)


@two_point.figure
def excess_of_close_pairs(student: Student, rng: Rng) -> Figure:
    """C(φ) of 100 events, 25 of them from a source, and below it the excess over isotropy."""
    events, angles = sky_with_a_source(rng), np.radians(np.linspace(0, 180, 25))
    degrees, isotropic = np.degrees(angles), isotropic_correlation(angles)

    def draw(curve: Array) -> list[Plot]:
        return [
            Plot(
                "φ (degrees)",
                name,
                [
                    line(degrees, isotropic - base, "isotropy", faint=True),
                    line(degrees, curve - base, "this sky"),
                ],
            )
            for name, base in (("C", 0 * isotropic), ("C − C_iso", isotropic))
        ]

    right = correlation(events, angles)
    return beside(draw, lambda: numbers(student(events, angles), angles.shape), right)


distances = exercise.task(
    "distances",
    hints=[
        "Swap the two curves: neither distance may change. Then work the example by hand.",
        "Take the absolute gaps first. `np.trapezoid(y, x)` integrates y over an uneven x.",
    ],
    mistakes={
        "no-root": "Your lp is the integral itself. Take its p-th root.",
        "integrates-over-angle": "You integrate over φ. The variable is −cos φ.",
        "one-sided": "Your ks misses a gap of the other sign. Take the absolute value.",
        "two-sample-test": (
            "You hand the curves to a two-sample KS test, which takes their values for raw data. "
            "They already are distribution functions: compare them angle by angle."
        ),
    },
)


def two_curves(rng: Rng, angles: Array) -> tuple[Array, Array]:
    """Two distribution functions that cross, with the first further above than below."""
    share = isotropic_correlation(angles)
    wave = rng.uniform(0.05, 0.07) * np.sin(2 * np.pi * share)
    return share + wave + rng.uniform(0.015, 0.03) * np.sin(np.pi * share), share


@distances.check(points=1)
def lp_distance(student: Student, rng: Rng) -> Comparisons:
    """The Lᵖ distance integrates the gap over −cos φ."""
    for p in (3, 1, 2):
        angles = uneven_angles(rng, 14)
        curve, expected = two_curves(rng, angles)
        lp, _ = parts(student(curve, expected, angles, p), "lp", "ks")
        right = distance(curve, expected, angles, p)
        over_angle = np.trapezoid(np.abs(curve - expected) ** p, angles) ** (1 / p)
        mistakes = {"no-root": right**p, "integrates-over-angle": over_angle}
        yield close(lp, right, "the distance lp", mistakes=mistakes)


@distances.check(points=1)
def ks_distance(student: Student, rng: Rng) -> Comparisons:
    """The KS distance is the largest gap, of either sign."""
    angles = uneven_angles(rng, 14)
    above, below = two_curves(rng, angles)
    values = np.r_[above, below][:, None]
    as_samples = np.abs(np.mean(above <= values, axis=1) - np.mean(below <= values, axis=1)).max()
    mistakes = {"one-sided": np.max(below - above), "two-sample-test": as_samples}
    for curves in ((above, below), (below, above)):
        _, ks = parts(student(*curves, angles, 2), "lp", "ks")
        yield close(ks, distance(*curves, angles), "the distance ks", mistakes=mistakes)


isotropy_test = exercise.task(
    "isotropy_test",
    hints=[
        "Test many isotropic skies. Their p-values should be spread evenly between 0 and 1.",
        "Write one small function from a sky to its ks. Use it on the data and on each new sky.",
    ],
    mistakes={
        "random-reference": (
            "Your ks changes from call to call on the same data. Compare with the formula for "
            "C_iso: a simulated sky has noise of its own."
        ),
        "no-plus-one": "Your p-value is k / n_skies, which can be 0. Count the data as a sky too.",
        "wrong-tail": "You count the skies closer to isotropy than the data. Count the others.",
        "misses-ties": "You count only the skies that are further out. One that ties counts too.",
        "ks-table": "Your p-value is from a KS table, but pairs are not independent. Use null_ks.",
        "one-null-sky": "All your null distances are equal. Draw a new sky each time.",
        "wrong-size": "Your null skies have 100 events. They need as many as the data.",
    },
)


def skies_of_two(separations: list[float]) -> Array:
    """Skies whose C is 0 or 1 at every angle, so that their distances tie exactly."""
    return np.array([[[1, 0, 0], [np.cos(phi), np.sin(phi), 0]] for phi in separations])


def tested(returned: object, n_skies: int) -> tuple[Array, Array, Array]:
    ks, p_value, null = parts(returned, "ks", "p_value", "null_ks")
    return numbers(ks, ()), numbers(p_value, ()), numbers(null, (n_skies,))


def from_a_table(ks: float, n: int) -> float:
    """Kolmogorov's limiting p-value for n independent values."""
    k = np.arange(1, 100)
    return float(-2 * np.sum((-1.0) ** k * np.exp(-2 * n * (k * ks) ** 2)))


@isotropy_test.check(points=2)
def ranks_the_data(student: Student, rng: Rng) -> Comparisons:
    """ks is measured from C_iso, and the p-value is its rank among the simulated skies."""
    for n, contrast, n_skies in ((20, 40, 30), (16, 4, 24)):
        angles = uneven_angles(rng, 12)
        events = clustered_sky(rng, n, angles, contrast)
        right = float(distance(correlation(events, angles), isotropic_correlation(angles), angles))
        ks, p_value, null = tested(student(events, angles, n_skies, student.rng), n_skies)

        def is_random(call: tuple[object, ...] = (events, angles, 2, student.rng)) -> bool:
            return len({float(tested(each, 2)[0]) for each in student.many([call] * 8)}) > 1

        yield close(ks, right, "the distance ks", mistakes={"random-reference": when(is_random)})
        # Rounding may break a tie either way.
        counts = np.arange(np.sum(null > right + 1e-6), np.sum(null > right - 1e-6) + 1)
        k = counts[np.argmin(np.abs((counts + 1) / (n_skies + 1) - p_value))]
        mistakes = {
            "no-plus-one": any_of(counts / n_skies),
            "wrong-tail": any_of((n_skies - counts + 1) / (n_skies + 1)),
            "ks-table": from_a_table(right, n * (n - 1) // 2),
        }
        yield close(p_value, (k + 1) / (n_skies + 1), "the p-value", mistakes=mistakes)

    # Two events at two angles have only three distances, so a quarter of the skies tie.
    (events,), angles = skies_of_two([0.5]), rng.uniform([1, 2], [1.1, 2.1])
    ks, p_value, null = tested(student(events, angles, 99, student.rng), 99)
    least, most = ((np.sum(null >= ks - nudge) + 1) / 100 for nudge in (0, 1e-6))
    mistakes = {"misses-ties": (np.sum(null > ks) + 1) / 100}
    yield close(p_value, np.clip(p_value, least, most), "the p-value", mistakes=mistakes)


@isotropy_test.random_check(points=1, size=400)
def simulates_isotropy(student: Student, rng: Rng, n: int) -> Comparisons:
    """null_ks holds the distances of independent isotropic skies of the data's size."""
    n_events, angles = int(rng.integers(12, 17)), uneven_angles(rng, 12)
    _, _, null = tested(student(clustered_sky(rng, n_events, angles), angles, n, student.rng), n)

    def simulated(size: int, n_skies: int) -> Array:
        return isotropy.simulated_distances(size, n_skies, angles=angles, rng=rng).round(6)

    rounded = null.clip(-1, 2).round(6)  # so that ties with the reference stay ties
    right = simulated(n_events, n)
    mistakes = {
        "one-null-sky": when(np.ptp(null) == 0 and 0 < null[0] < 1),
        "wrong-size": when(lambda: alike(rounded[:200], simulated(100, 200))),
    }
    yield from alike(rounded, right, "the values of null_ks", mistakes=mistakes)


observed_sky = exercise.task(
    "observed_sky",
    hints=[
        "Put the array at the north pole with a flat flux. Then z = cos θ, with a density ∝ z.",
        "Invert the distribution function of θ, which is sin²θ / sin²(max_zenith). Keep each event "
        "with the probability that the flux gives, and go on until you have n.",
    ],
    mistakes={
        "no-projection": "Your zenith angles have the density sin θ. The factor cos θ is missing.",
        "uniform-zenith": "Your zenith angles are uniform. Their density is ∝ sin θ cos θ.",
        "no-zenith-cut": "You accept events down to the horizon. Stop at max_zenith.",
        "wrong-hemisphere": "Your array is in the wrong hemisphere. Keep the latitude's sign.",
        "ignores-flux": "Your events follow the exposure alone. Weight them by the flux too.",
        "too-few-events": "You try n events and return those accepted. Go on until you have n.",
    },
    seconds=40,
)


def recorded(student: Student, n: int, flux: sky.Flux, site: sky.Observatory) -> Array:
    returned = student(n, flux, site.latitude, site.max_zenith, student.rng)
    return numbers(returned, (n, 3), shorter="too-few-events")


# Rings of declination, so fine that the distribution functions below are good to 0.0001.
RING_EDGES = np.linspace(-np.pi / 2, np.pi / 2, 401)
RINGS = (RING_EDGES[:-1] + RING_EDGES[1:]) / 2
SITES = [(site, site.exposure(RINGS) * np.cos(RINGS)) for site in (sky.AUGER, sky.TELESCOPE_ARRAY)]
COSINES = np.sin(RING_EDGES)


def from_shares(shares: Array) -> Cdf:
    """The distribution function with these weights between successive `COSINES`."""
    below = np.r_[0, shares.cumsum()] / shares.sum()
    return lambda cosines: np.asarray(np.interp(cosines, COSINES, below))


def projected(rings: Array, weights: Array, elevation: float) -> Array:
    """The shares of n · axis between successive `COSINES`, for n spread evenly around rings.

    The rings and the axis are given by their angles above the equator.
    """
    centres, swings = np.sin(rings) * np.sin(elevation), np.cos(rings) * np.cos(elevation)
    below = np.arcsin(np.clip((COSINES[:, None] - centres) / swings, -1, 1))
    return np.asarray(np.diff(below @ weights))


def heights(site: sky.Observatory, zenith: Array, sin_delta: Array) -> Array:
    """The distribution function of sin δ, if these zenith angles are equally likely."""
    shares = projected(np.pi / 2 - zenith, np.ones(len(zenith)), site.latitude)
    return from_shares(shares)(sin_delta)


@observed_sky.random_check(points=2, size=24_000)
def follows_the_exposure(student: Student, rng: Rng, n: int) -> Comparisons:
    """An isotropic flux follows the exposure, at Auger and at the Telescope Array."""
    flat = described("a flux of 1 everywhere", lambda n: np.ones(np.shape(n)[:-1]))
    u = (np.arange(400) + 0.5) / 400
    for site, exposure in SITES:
        events, widest = recorded(student, n, flat, site), site.max_zenith
        yield on_the_sphere(events)
        mistakes = {
            "no-projection": partial(heights, site, np.arccos(1 - u * (1 - np.cos(widest)))),
            "uniform-zenith": partial(heights, site, u * widest),
            "no-zenith-cut": partial(heights, site, np.arcsin(np.sqrt(u))),
            "wrong-hemisphere": from_shares(exposure[::-1]),
        }
        yield follows(events[:, 2], from_shares(exposure), "the values of sin δ", mistakes=mistakes)
        yield all_around(events)
        # A tilted axis shows whether α depends on δ.
        tilted = from_shares(projected(RINGS, exposure, np.pi / 4))
        along = (events[:, 0] + events[:, 2]) / np.sqrt(2)
        yield follows(along, tilted, "the values of (x + z) / √2", mistakes=correlated(events))


@observed_sky.random_check(points=1, size=22_000)
def follows_the_flux(student: Student, rng: Rng, n: int) -> Comparisons:
    """A dipole and a hot spot weight the exposure."""
    declination = rng.uniform(0, 0.4)
    axis = sky.unit_vectors(rng.uniform(0, 2 * np.pi), declination)
    towards, radius = f"[{', '.join(f'{x:.3f}' for x in axis)}]", np.pi / 5  # on a ring's edge
    dipole = described(f"dipole({towards}, 0.8)", lambda n: (1 + 0.8 * (n @ axis)) / 1.8)
    rim = np.cos(radius)
    spot = described(f"hot_spot({towards}, π/5, 2)", lambda n: np.where(n @ axis > rim, 1, 1 / 2))
    # Both fluxes depend only on the cosine to the source.
    cosines = np.sin(RINGS)
    profiles = 1 + 0.8 * cosines, np.where(cosines > rim, 2, 1)
    for flux, profile, (site, exposure) in zip((dipole, spot), profiles, SITES, strict=True):
        shares = projected(RINGS, exposure, declination)
        yield follows(
            recorded(student, n, flux, site) @ axis,
            from_shares(shares * profile),
            "the cosines to the source",
            mistakes={"ignores-flux": from_shares(shares)},
        )


source_search = exercise.task(
    "source_search",
    hints=[
        "Pass more null skies as `skies`. The p-values should be flat, and the power near `level`.",
        "Compute each curve once. Average the null curves, get all distances, and only then count.",
    ],
    mistakes={
        "ignores-exposure": "You measure from C_iso. With an exposure, use the mean null curve.",
        "one-expected-sky": "Your expected curve is that of one null sky. Average all of them.",
        "wrong-distance": "You use the KS or the L¹ distance. This search uses lp with p = 2.",
        "misses": "You return the share of the sources that are missed. The power is the rest.",
        "below-level": "A p-value that equals `level` is a discovery too.",
    },
)


def ranked(curves: Array, null: Array, expected: Array, angles: Array) -> Array:
    return toys.p_values(*(distance(each, expected, angles, 2) for each in (curves, null)))


def searches(student: Student, rng: Rng, flux: sky.Flux, site: sky.Observatory) -> Comparisons:
    n_events, n_skies, n_null = 15, 25, int(rng.integers(35, 45))
    angles, level = uneven_angles(rng, 10), (int(rng.integers(3, 6)) + 0.5) / (n_null + 1)

    def simulate() -> tuple[Array, Array]:
        events = sky.with_flux(flux, site.sample)(n_skies * n_events, rng=rng)
        null_events = site.sample(n_null * n_events, rng=rng)
        return events.reshape(-1, n_events, 3), null_events.reshape(-1, n_events, 3)

    def is_fair(case: tuple[Array, Array]) -> bool:
        """Some sources are found and some missed, and rounding can change no rank."""
        curves, null = (correlation(each, angles) for each in case)
        signal, noise = (distance(each, null.mean(axis=0), angles, 2) for each in (curves, null))
        is_mixed = 0 < np.mean(toys.p_values(signal, noise) <= level) < 1
        is_ranked = np.abs(signal[:, None] - noise).min() > 1e-6
        return bool(is_mixed and is_ranked and is_clear_of(angles, np.concatenate(case)))

    skies, null_skies = draw_until(is_fair, simulate)
    p_values, power = parts(student(skies, null_skies, angles, level), "p_values", "power")
    curves, null = correlation(skies, angles), correlation(null_skies, angles)
    against = partial(ranked, curves, null, angles=angles)
    right, observed = against(null.mean(axis=0)), numbers(p_values, (n_skies,))

    def ranks_by(p: float) -> bool:
        """KS distances tie, and rounding may break a tie either way."""
        signal, noise = (distance(each, null.mean(axis=0), angles, p) for each in (curves, null))
        least, most = (toys.p_values(signal + nudge, noise) for nudge in (1e-9, -1e-9))
        return np.allclose(observed, observed.clip(least, most))

    mistakes = {
        "ignores-exposure": lambda: against(isotropic_correlation(angles)),
        "one-expected-sky": any_of(map(against, null[[0, -1]])),
        "wrong-distance": when(lambda: ranks_by(np.inf) or ranks_by(1)),
        "no-plus-one": (right * (n_null + 1) - 1).round() / n_null,
        "wrong-tail": 1 - right + 1 / (n_null + 1),
    }
    yield close(p_values, right, "the array of p-values", mistakes=mistakes)
    share = np.mean(right <= level)
    yield close(power, share, "the power", mistakes={"misses": 1 - share})


@source_search.check(points=2)
def finds_a_dipole(student: Student, rng: Rng) -> Comparisons:
    """The p-values and the power are right for a dipole seen by Auger."""
    axis = sky.unit_vectors(rng.uniform(0, 2 * np.pi), 0)
    yield from searches(student, rng, sky.dipole(axis, 0.9), sky.AUGER)


@source_search.check(points=1)
def finds_a_hot_spot(student: Student, rng: Rng) -> Comparisons:
    """They are right for a hot spot seen by the Telescope Array, and when there are ties."""
    centre = sky.unit_vectors(rng.uniform(0, 2 * np.pi), 0.7)
    yield from searches(student, rng, sky.hot_spot(centre, 0.35, 5), sky.TELESCOPE_ARRAY)

    # One sky ties with six null skies, and another with one. Eighths are not rounded.
    skies, null_skies = skies_of_two([0.1, 1.3, 1.8]), skies_of_two([1.2] * 6 + [1.7])
    returned = student(skies, null_skies, np.array([0.5, 1.0, 1.5, 2.0]), 2 / 8)
    p_values, power = parts(returned, "p_values", "power")
    mistakes = {"misses-ties": [1 / 8, 2 / 8, 1 / 8]}
    yield close(p_values, [1 / 8, 1, 2 / 8], "the array of p-values", mistakes=mistakes)
    yield close(power, 2 / 3, "the power", mistakes={"below-level": 1 / 3})
