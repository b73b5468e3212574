"""Checks for the top quark's mass from unbinned templates."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from grader.checks import (
    Array,
    Comparisons,
    Drawing,
    Exercise,
    Figure,
    Plot,
    Rng,
    Student,
    alike,
    any_of,
    close,
    described,
    drawn,
    follows,
    holds,
    labelled,
    numbers,
    parts,
    shows,
    when,
)
from grader.checks.pictures import band, beside, dots, line, vertical
from reference import kde, top_mass

exercise = Exercise(forbid=["scipy.stats.gaussian_kde", "sklearn.neighbors.KernelDensity"])

simulate_events = exercise.task(
    "simulate_events",
    hints=[
        "Draw a histogram. The peak should lean towards low masses, on a wide tail from 80 GeV.",
        "Draw n values of each kind, and let a uniform number choose one of them for each event.",
    ],
    mistakes={
        "wrong-share": "The peak and the tail have the right shapes, but not the right shares.",
        "skewed-upwards": "Your peak leans towards high masses. Lost energy lowers the mass.",
        "wrong-tail-scale": "Your tail has the wrong scale. It is 0.2 times the `mass` given.",
        "blends-peak-and-tail": "You average the peak and the tail. An event is in only one.",
    },
)


def toy_cdf(
    x: Array, mass: float, peak_share: float = 0.7, tail_scale: float = 0.2, skew: int = -1
) -> Array:
    """The share of the toy's events below x. With skew = +1 the peak leans the wrong way."""
    gumbel_cdf = np.exp(-np.exp(np.minimum(-skew * (x - mass) / (0.07 * mass), 50)))
    peak = gumbel_cdf if skew > 0 else 1 - gumbel_cdf
    t = np.clip((x - 80) / (tail_scale * mass), 0, 700)
    tail = 1 - np.exp(-t) * (1 + t + t**2 / 2)
    return np.asarray(peak_share * peak + (1 - peak_share) * tail)


def apparent_peak_share(events: Array, mass: float) -> float:
    """Read off just above the peak, where the two parts differ most."""
    x = np.array(1.15 * mass)
    tail, peak = (toy_cdf(x, mass, peak_share=share) for share in (0, 1))
    return float(np.clip((np.mean(events < x) - tail) / (peak - tail), 0, 1))


def apparent_tail_scale(events: Array, mass: float) -> float:
    """In units of the mass. Far above the peak, every event is one of the tail."""
    start = max(80, 1.3 * mass)
    scales = np.geomspace(0.01, 100, 2000)
    t = (start - 80) / (scales * mass)
    mean_excess = scales * mass * (3 + 2 * t + t**2 / 2) / (1 + t + t**2 / 2)
    excess = events[events > start] - start
    return float(np.interp(excess.sum() / max(len(excess), 1), mean_excess, scales))


def is_blended(events: Array, mass: float) -> bool:
    """Whether the events have the mean and the spread of 0.7 peak + 0.3 tail."""
    mean = 0.7 * mass * (1 - 0.07 * np.euler_gamma) + 0.3 * (80 + 0.6 * mass)
    spread = mass * np.hypot(0.7 * 0.07 * np.pi / np.sqrt(6), 0.3 * 0.2 * np.sqrt(3))
    return bool(np.allclose([events.mean(), events.std()], [mean, spread], rtol=0.05))


@simulate_events.random_check(points=2, size=24_000)
def follows_the_toy(student: Student, rng: Rng, n: int) -> Comparisons:
    """The events are a skewed peak and a tail, in the right shares."""
    # At a low mass the two parts are narrow and far apart, so a small shift of either shows.
    for mass in (rng.uniform(140, 160), rng.uniform(6, 10)):
        events, cdf = numbers(student(n, mass, student.rng), (n,)), partial(toy_cdf, mass=mass)
        mistakes = {
            "wrong-share": partial(cdf, peak_share=apparent_peak_share(events, mass)),
            "wrong-tail-scale": partial(cdf, tail_scale=apparent_tail_scale(events, mass)),
            "skewed-upwards": partial(cdf, skew=+1),
            "blends-peak-and-tail": when(is_blended(events, mass)),
        }
        yield follows(events, cdf, "the events", mistakes=mistakes)


neg_log_likelihood = exercise.task(
    "neg_log_likelihood",
    hints=[
        "With one event on top of one template point, l should be ln(h √(2π)).",
        "Put the exponents in a table with a row for each event. A is each row's own maximum.",
    ],
    mistakes={
        "no-1/N": "Your density is N times too large: is 1/N missing?",
        "no-1/h": "Your density lacks its factor 1/h.",
        "swapped-samples": "You build the density from the events. It comes from the template.",
        "mean-not-sum": "You average over the events. l is their sum.",
        "twice-l": "You return −2 ln L. Here l is −ln L.",
        "underflow": (
            "The far event's density underflows to zero. Take the largest exponent out before you "
            "exponentiate, for each event by itself."
        ),
        "floor": "You put a floor under the density, so all far events count the same. Be exact.",
    },
)


def minus_log_l(events: Array, template: Array, h: float) -> float:
    return float(top_mass.likelihood_curve(events, [template], h)[0])


def well_covered(rng: Rng, n_events: int, sizes: list[int], h: float) -> tuple[Array, list[Array]]:
    """Events and templates, with no event so far out that a plain sum would lose it."""
    masses = np.linspace(165, 180, len(sizes))
    templates = [top_mass.simulate(n, mass, rng) for n, mass in zip(sizes, masses, strict=True)]
    pool = top_mass.simulate(2 * n_events, rng.uniform(170, 175), rng)
    is_covered = np.all([kde.log_density(pool, sample, h) > -12 for sample in templates], axis=0)
    return pool[is_covered][:n_events], templates


@neg_log_likelihood.check(points=2)
def sums_over_the_events(student: Student, rng: Rng) -> Comparisons:
    """l is minus the sum of the events' log densities under the template."""
    h = rng.uniform(3, 6)
    events, (template,) = well_covered(rng, 200, [500], h)
    n, expected = len(events), minus_log_l(events, template, h)
    mistakes = {
        "no-1/N": expected - n * np.log(500),
        "no-1/h": expected - n * np.log(h),
        "swapped-samples": lambda: minus_log_l(template, events, h),
        "mean-not-sum": expected / n,
        "twice-l": 2 * expected,
    }
    yield close(student(events, template, h), expected, "l", mistakes=mistakes)


@neg_log_likelihood.check(points=1)
def survives_a_far_event(student: Student, rng: Rng) -> Comparisons:
    """l is finite and exact even if an event is far from every template point."""
    h = rng.uniform(3, 6)
    near, (template,) = well_covered(rng, 10, [100], h)
    events = np.insert(near, 1, template.max() + rng.uniform(50, 60) * h)
    observed = numbers(student(events, template, h), (), finite=False)
    far_share = observed - minus_log_l(near, template, h)  # −ln of the least float is 744
    mistakes = {"underflow": np.inf, "floor": when(15 < far_share < 760)}
    yield close(observed, minus_log_l(events, template, h), "l", mistakes=mistakes)


likelihood_curve = exercise.task(
    "likelihood_curve",
    hints=[
        "Plot your curve against the masses. It should be a valley near the events' true mass.",
        "Call `neg_log_likelihood` once for each template, always with the same events.",
    ],
    mistakes={
        "one-template": "Every hypothesis gets the same l. Each has its own template.",
        "running-total": "Your values pile up. Is a sum not reset between the templates?",
        "subtracts-minimum": "You subtract the minimum. That suits a plot, but return l itself.",
    },
)


@likelihood_curve.check(points=2)
def has_one_value_for_each_template(student: Student, rng: Rng) -> Comparisons:
    """The curve holds l for each template, in order."""
    h = rng.uniform(4, 7)
    events, templates = well_covered(rng, 60, [150, 120, 180, 140, 160], h)
    curve = top_mass.likelihood_curve(events, templates, h)
    mistakes = {
        "one-template": any_of(curve),
        "running-total": np.cumsum(curve),
        "subtracts-minimum": curve - curve.min(),
    }
    yield close(student(events, templates, h), curve, "the curve", mistakes=mistakes)


fit_parabola = exercise.task(
    "fit_parabola",
    hints=[
        "Draw your parabola over the points. Then check that it is ½ higher at mass ± error.",
        "`np.polyfit(m, l, 2)` gives a, b and c of am² + bm + c. Match a and b to the formula.",
    ],
    mistakes={
        "lowest-point": "You return the lowest point's mass. The parabola's minimum lies between.",
        "all-points": "You fit all the points. Far ones are not on the parabola: use five.",
        "not-five-points": "You fit too few or too many points. Use five, also near an end.",
        "rises-by-one": "Your error is √2 too large. −ln L rises by ½ at 1σ; −2 ln L rises by 1.",
    },
)


def lopsided_curve(rng: Rng, lowest: int) -> tuple[Array, Array]:
    """A slightly noisy valley that is a parabola only near its minimum."""
    masses = rng.uniform(160, 166) + rng.uniform(1.5, 2.5) * np.arange(9)
    offset = masses - masses[lowest] - rng.choice([-1, 1]) * rng.uniform(0.2, 0.4)
    valley = rng.uniform(0.8, 2) * 64 * (np.exp(offset / 8) - 1 - offset / 8)
    return masses, rng.uniform(8000, 9000) + valley + rng.uniform(-0.1, 0.1, 9)


def other_windows(masses: Array, curve: Array) -> Iterator[tuple[float, float]]:
    """Fits to another number of points, or to five that an end has cut short."""
    for points in (3, 4, 6, 7):
        yield top_mass.fit_parabola(masses, curve, points=points)
    is_near = np.abs(np.arange(len(curve)) - curve.argmin()) <= 2
    yield top_mass.fit_parabola(masses[is_near], curve[is_near], points=int(is_near.sum()))


def reads_the_curve(student: Student, masses: Array, curve: Array) -> Comparisons:
    observed = numbers(student(masses, curve), (2,))
    mass, error = top_mass.fit_parabola(masses, curve)
    mistakes = {
        "lowest-point": when(observed[0] == masses[curve.argmin()]),
        "all-points": top_mass.fit_parabola(masses, curve, points=len(masses)),
        "not-five-points": any_of(other_windows(masses, curve)),
        "rises-by-one": (mass, error * np.sqrt(2)),
    }
    yield close(observed, (mass, error), names=("mass", "error"), mistakes=mistakes)


@fit_parabola.check(points=2)
def uses_five_points(student: Student, rng: Rng) -> Comparisons:
    """The mass and its error come from a parabola through the five points around the lowest."""
    for lowest in (3, 5):
        yield from reads_the_curve(student, *lopsided_curve(rng, lowest))


@fit_parabola.check(points=1)
def near_an_end(student: Student, rng: Rng) -> Comparisons:
    """If the lowest point is near an end, the first or last five points are used."""
    for lowest in (1, 7):
        yield from reads_the_curve(student, *lopsided_curve(rng, lowest))


@fit_parabola.figure
def curve_with_its_parabola(student: Student, rng: Rng) -> Figure:
    """The curve l(mₜ) of 100 events made at 172.5 GeV, with the parabola that the fit describes."""

    def selected(n: int, mass: float) -> Array:
        events = top_mass.simulate(n * 3 // 2, mass, rng)
        return events[(events > 110) & (events < 230)][:n]  # further out, templates are too thin

    masses = np.linspace(160, 184, 7)
    templates = [selected(800, mass) for mass in masses]
    curve = top_mass.likelihood_curve(selected(100, 172.5), templates, 6.0)
    rise, fine = curve - curve.min(), np.linspace(masses[0], masses[-1], 100)

    def draw(fit: Array) -> Plot:
        mass, error = fit
        top = 1.1 * rise.max()
        marks = [
            band([mass - error, mass + error], 0, top, f"{mass:.1f} ± {error:.1f} GeV"),
            vertical(172.5, "truth", faint=True),
            dots(masses, rise, "templates", faint=True),
            line(fine, (fine - mass) ** 2 / (2 * error**2), "parabola"),
        ]
        return Plot("top mass (GeV)", "l − min l", marks, y_range=(-0.05 * top, top))

    return beside(
        draw,
        lambda: numbers(student(masses, curve), (2,)),
        np.array(top_mass.fit_parabola(masses, curve)),
    )


plot_curve = exercise.task(
    "plot_curve",
    hints=[
        "Look at your figure for the example: the parabola should pass through all five points.",
        "Make the figure with `plt.subplots()`, and call `axes.plot` twice. Return the figure.",
    ],
    mistakes={
        "keeps-minimum": "You draw l itself. Subtract its minimum, so that the rise can be read.",
        "swapped-axes": "The masses belong on the x axis.",
        "parabola-rises-by-one": "Your parabola rises by 1 at mass ± error. It should rise by ½.",
        "no-unit": "Your x axis has a label, but not the unit GeV.",
    },
)


def has_parabola(drawing: Drawing, mass: float, error: float, rise: float) -> bool:
    """Whether 20 points lie on the parabola that is `rise` high at mass ± error, and span that."""
    # A loop may have drawn it one dot or one segment at a time.
    pieces = np.concatenate([np.empty((0, 2)), *(each for each in drawing.series if len(each) < 3)])
    for points in (*drawing.series, pieces):
        z = (points[:, 0] - mass) / error
        on_it = np.unique(z[np.isclose(points[:, 1], rise * z**2, rtol=1e-3, atol=1e-3)])
        if len(on_it) >= 20 and min(-on_it[0], on_it[-1]) > 0.85:  # `np.arange` stops a step short
            return True
    return False


@plot_curve.check(points=2)
def draws_the_curve(student: Student, rng: Rng) -> Comparisons:
    """The figure has the points, the parabola, and labelled axes."""
    masses, curve = lopsided_curve(rng, 4)
    curve /= 12  # an error near 1 GeV would look like its own square
    mass, error = top_mass.fit_parabola(masses, curve)
    drawing, rise = drawn(student(masses, curve, mass, error)), curve - curve.min()
    mistakes = {"keeps-minimum": (masses, curve), "swapped-axes": (rise, masses)}
    yield shows(drawing, masses, rise, "the curve l − min l", mistakes=mistakes)

    yield holds(
        has_parabola(drawing, mass, error, 0.5),
        "The parabola cannot be found in the figure.",
        observed=f"lines of {', '.join(str(len(each)) for each in drawing.series[:9])} points",
        expected=f"20 points or more on a line that is 0 at {mass:.2f}, and ½ at ± {error:.2f}",
        mistakes={"parabola-rises-by-one": when(has_parabola(drawing, mass, error, 1))},
    )
    yield labelled(drawing, x=["GeV"], mistakes={"no-unit": when(labelled(drawing))})


pull_summary = exercise.task(
    "pull_summary",
    hints=[
        "Work through the example by hand: its pulls are −1, 1 and 3.",
        "Compute the array of pulls first. Then take its mean and standard deviation.",
    ],
    mistakes={
        "truth-minus-estimate": "Your signs are reversed. Subtract the truth from the estimate.",
        "mean-error": "You divide by the mean error. Each experiment has its own.",
        "ddof-0": "Your width has N in the denominator, which is numpy's default. Use N − 1.",
    },
)


@pull_summary.check(points=2)
def summarises_the_pulls(student: Student, rng: Rng) -> Comparisons:
    """The bias, and the mean and width of the pulls, follow their definitions."""
    truth, errors = rng.uniform(170, 175), rng.uniform(0.5, 2, 25)
    estimates = truth + 1 + 1.3 * errors * rng.normal(size=25)
    bias, mean, width = summary = top_mass.pulls(estimates, errors, truth)
    yield close(
        student(estimates, errors, truth),
        summary,
        "the summary",
        names=("bias", "pull_mean", "pull_width"),
        mistakes={
            "truth-minus-estimate": any_of([(-bias, -mean, width), (bias, -mean, width)]),
            "mean-error": top_mass.pulls(estimates, np.full(25, errors.mean()), truth),
            "ddof-0": (bias, mean, width * np.sqrt(24 / 25)),
        },
    )


pseudo_experiments = exercise.task(
    "pseudo_experiments",
    hints=[
        "Shrink the templates to ten events. Your estimates should scatter much more.",
        "Everything belongs inside the loop: the templates, the events, the curve and the fit.",
    ],
    mistakes={
        "reuses-templates": "Your errors hardly vary. Do all experiments share their templates?",
        "reuses-events": "Your estimates hardly vary. Do all experiments share their events?",
    },
)


def experiments(
    student: Student, rng: Rng, n: int, n_template: int, n_events: int
) -> tuple[Array, Array]:
    """The student's and the reference's (estimates, errors) for a toy that is quick to analyse."""
    simulate = described("a Gaussian of width 10", lambda n, mass, rng: rng.normal(mass, 10, n))
    # So wide a range and bandwidth that every curve has a minimum, even from a tiny template.
    masses, truth, h = np.linspace(110, 230, 5), rng.uniform(176, 182), rng.uniform(22, 26)
    returned = student(simulate, masses, truth, n_template, n_events, h, n, student.rng)
    observed = [numbers(part, (n,)) for part in parts(returned, "estimates", "errors")]
    sizes = {"n_template": n_template, "n_events": n_events, "n_experiments": n}
    expected = top_mass.pseudo_experiments(simulate, masses, truth, bandwidth=h, rng=rng, **sizes)
    return np.array(observed), np.array(expected)


def scatters_less(values: Array, reference: Array) -> bool:
    """The same size of value, but under half the spread."""
    return bool(values.std() < reference.std() / 2 and 0.7 < values.mean() / reference.mean() < 1.4)


@pseudo_experiments.random_check(points=2, size=100)
def with_few_events(student: Student, rng: Rng, n: int) -> Comparisons:
    """With few events, the results scatter as the events' own noise makes them."""
    (estimates, errors), expected = experiments(student, rng, n, n_template=60, n_events=3)
    mistakes = {"reuses-events": when(scatters_less(estimates, expected[0]))}
    yield from alike(estimates, expected[0], "the estimates", mistakes=mistakes)
    yield from alike(errors, expected[1], "the errors")


@pseudo_experiments.random_check(points=1, size=100)
def with_small_templates(student: Student, rng: Rng, n: int) -> Comparisons:
    """With small templates, they scatter as the templates' noise makes them."""
    (estimates, errors), expected = experiments(student, rng, n, n_template=6, n_events=60)
    mistakes = {"reuses-templates": when(scatters_less(errors, expected[1]))}
    yield from alike(estimates, expected[0], "the estimates", mistakes=mistakes)
    yield from alike(errors, expected[1], "the errors", mistakes=mistakes)
