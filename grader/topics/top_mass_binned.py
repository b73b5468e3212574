"""Checks for the top quark's mass from binned templates."""

import math
from typing import Any

import numpy as np

from grader.checks import (
    Array,
    Comparisons,
    Exercise,
    Figure,
    Plot,
    Rng,
    Student,
    any_of,
    close,
    draw_until,
    holds,
    numbers,
    parts,
    when,
)
from grader.checks.pictures import bars, beside, dots, line, vertical
from reference import binned_mass, cross_section, finite_templates, top_mass

exercise = Exercise()

count_moments = exercise.task(
    "count_moments",
    hints=[
        "In the example's first bin, the mean is 0.5 × 4 + 1 × 8. Now find the variance of 19.",
        "`strengths @ table` sums over the sources, and leaves one value for each bin.",
    ],
    mistakes={
        "no-prior-count": "You use A where A + 1 belongs. The prior adds a count to every bin.",
        "poisson-only": "Your variance equals the mean. The templates' own noise adds to it.",
        "templates-only": "This is the variance of dᵢ. The data's Poisson noise adds to it.",
    },
)


@count_moments.check(points=2)
def has_both_kinds_of_noise(student: Student, rng: Rng) -> Comparisons:
    """The mean sums the sources, and the variance holds the noise of both data and templates."""
    templates, strengths = rng.poisson(rng.uniform(1, 30, (3, 7))), rng.uniform(0.2, 0.9, 3)
    observed = parts(student(templates, strengths), "mean", "variance")
    mean, variance = finite_templates.count_moments(templates, strengths)
    mistakes = {"no-prior-count": strengths @ templates}
    yield close(observed[0], mean, "the mean", mistakes=mistakes)
    mistakes = {
        "no-prior-count": mean + strengths**2 @ templates,
        "poisson-only": mean,
        "templates-only": variance - mean,
    }
    yield close(observed[1], variance, "the variance", mistakes=mistakes)


well_filled_edges = exercise.task(
    "well_filled_edges",
    hints=[
        "Your result should start and end with the same edges as the fine bins.",
        "Keep a running count for each template. When the smallest is enough, keep that bin's "
        "right edge and start again. At the end, move the last edge you kept to the far right.",
    ],
    mistakes={
        "pools-templates": "You count all templates together. Each one needs the minimum.",
        "more-than-minimum": "A bin with exactly the minimum is full enough.",
        "drops-the-rest": "You lose the bins left over at the right. Join them to the last bin.",
        "keeps-the-rest": "Your last bin is too thin. Join it to the one before.",
    },
)


def merges(student: Student, case: tuple[Any, Array, int], mistakes: dict[str, Any]) -> Comparisons:
    returned, expected = student(*case), finite_templates.well_filled_edges(*case)
    edges = numbers(returned, (len(returned) if isinstance(returned, list) else np.size(returned),))

    def equals(other: Array) -> bool:
        return len(edges) == len(other) and np.allclose(edges, other)

    yield holds(
        equals(expected),
        "These are not the edges of the merged bins.",
        observed=", ".join(f"{edge:g}" for edge in edges[:20]),
        expected=", ".join(f"{edge:g}" for edge in expected),
        mistakes={name: when(equals(other)) for name, other in mistakes.items()},
    )


def wrong_merges(templates: Any, edges: Array, minimum: int) -> dict[str, Array]:
    merged = finite_templates.well_filled_edges
    # A full bin added at the right takes in the rest, and so shows where the last bin closed.
    padded = np.c_[templates, np.full(len(templates), minimum)]
    closed = merged(padded, np.r_[edges, edges[-1] + 1], minimum)[:-1]
    return {
        "pools-templates": merged([templates.sum(axis=0)], edges, minimum),
        "more-than-minimum": merged(templates, edges, minimum + 1),
        "drops-the-rest": closed,
        "keeps-the-rest": np.r_[closed, edges[-1]],
    }


@well_filled_edges.check(points=2)
def closes_a_bin_when_all_are_filled(student: Student, rng: Rng) -> Comparisons:
    """A bin closes once every template has the minimum, and the rest joins the last bin."""

    def tells_all_apart(case: Any) -> bool:
        answers = [finite_templates.well_filled_edges(*case), *wrong_merges(*case).values()]
        return len(set(map(tuple, answers))) == len(answers)

    def draw() -> tuple[Any, Array, int]:
        edges = 10.0 * (rng.integers(7, 11) + np.arange(17))
        return rng.poisson(rng.uniform(1, 9, (3, 16))), edges, int(rng.integers(7, 11))

    templates, edges, minimum = case = draw_until(tells_all_apart, draw)
    yield from merges(student, case, wrong_merges(*case))
    with_no_rest = templates + minimum * (np.arange(16) == 15)
    yield from merges(student, (with_no_rest, edges, minimum), {})
    with_all_filled = templates + minimum
    yield from merges(student, (with_all_filled, edges, minimum), {})


source_probabilities = exercise.task(
    "source_probabilities",
    hints=[
        "With a large `count`, your values should add up to 1, and their mean should be p (A + 1).",
        "ln P(k) is three `math.lgamma` terms and two logs. Exponentiate only their sum.",
    ],
    mistakes={
        "one-short": "k runs from 0 to `count`, both included.",
        "plain-poisson": "This is a Poisson at one value of a. Average over a instead.",
        "renormalised": "You scale the values to add up to 1. They need not: k can exceed `count`.",
        "overflow": "For large counts your factors overflow. Add logs, and exponentiate last.",
    },
)


@source_probabilities.check(points=1)
def is_a_negative_binomial(student: Student, rng: Rng) -> Comparisons:
    """The probabilities are those of a Poisson averaged over Gamma(A + 1)."""
    count, simulated, p = int(rng.integers(4, 8)), int(rng.integers(4, 9)), rng.uniform(0.4, 0.9)
    expected, k = finite_templates.source_probabilities(count, simulated, p), np.arange(count + 1)
    factorials, means = [math.factorial(n) for n in k], (p * simulated, p * (simulated + 1))
    mistakes = {
        "no-prior-count": finite_templates.source_probabilities(count, simulated - 1, p),
        "plain-poisson": any_of(mu**k * np.exp(-mu) / factorials for mu in means),
        "renormalised": expected / expected.sum(),
    }
    observed = numbers(student(count, simulated, p), k.shape, shorter="one-short")
    yield close(observed, expected, "P(k)", at={"k": k}, mistakes=mistakes)


@source_probabilities.check(points=1)
def at_the_extremes(student: Student, rng: Rng) -> Comparisons:
    """They are also right for an empty bin of the template or of the data, and for large counts."""
    for count, simulated in ((3, 0), (0, 5), (250, int(rng.integers(3500, 4500)))):
        case = count, simulated, rng.uniform(0.04, 0.06)
        observed = numbers(student(*case), (count + 1,), finite=False)
        expected = finite_templates.source_probabilities(*case)
        overflows = count > 100 and not np.isfinite(observed).all()
        yield close(observed, expected, "P(k)", mistakes={"overflow": when(overflows)})


log_likelihood = exercise.task(
    "log_likelihood",
    hints=[
        "With one bin and two sources, L = Σₖ P₁(k) P₂(D − k). Get that right first.",
        "`np.convolve(P₁, P₂)[n]` is the probability that two sources give n events together. "
        "Convolve that with the third source, and so on.",
    ],
    mistakes={
        "exact-templates": "You treat the templates as exact. Sum over the ways to share out D.",
        "misses-a-term": "Your sum stops one short. One source could give all D events.",
        "drops-empty-bins": "You skip the empty bins. Seeing nothing is evidence too.",
        "two-sources-only": "You use only the first two sources. There may be any number.",
        "underflow": "L underflows to zero. Take the log of each bin's factor, and add those up.",
    },
)


def sums_over_shares(student: Student, rng: Rng, n_sources: int, first_count: int) -> Comparisons:
    templates, strengths = 1 + rng.poisson(7, (n_sources, 5)), rng.uniform(0.1, 0.3, n_sources)
    counts = np.r_[first_count, rng.integers(2, 9, 4)]
    log_l, filled = finite_templates.log_likelihood, counts > 0
    means = (strengths @ (templates + extra) for extra in (0, 1))

    def without_last_term() -> float:
        source, bins = finite_templates.source_probabilities, zip(counts, *templates, strict=True)
        p, q = strengths
        return sum(math.log(source(d, a, p)[:-1] @ source(d, b, q)[:0:-1]) for d, a, b in bins)

    mistakes = {
        "exact-templates": any_of(
            cross_section.binned_log_likelihood(1, counts, mean, 0 * mean) for mean in means
        ),
        "misses-a-term": without_last_term if n_sources == 2 and first_count else when(False),
        "drops-empty-bins": lambda: log_l(counts[filled], templates[:, filled], strengths),
        "two-sources-only": lambda: log_l(counts, templates[:2], strengths[:2]),
    }
    case = counts, templates, strengths
    yield close(student(*case), log_l(*case), "ln L", mistakes=mistakes)


@log_likelihood.check(points=2)
def for_two_sources(student: Student, rng: Rng) -> Comparisons:
    """ln L sums over the ways in which two sources can share each bin's events, if it has any."""
    for first_count in (1, 0):
        yield from sums_over_shares(student, rng, 2, first_count)


@log_likelihood.check(points=1)
def for_any_number(student: Student, rng: Rng) -> Comparisons:
    """It is also right for one, three and four sources."""
    for n_sources in (3, 4, 1):
        yield from sums_over_shares(student, rng, n_sources, 0)


@log_likelihood.check(points=1)
def with_many_bins(student: Student, rng: Rng) -> Comparisons:
    """It is also right with empty bins in the templates, and with so many that L underflows."""
    templates, strengths = rng.poisson(20, (2, 360)), rng.uniform(0.2, 0.3, 2)
    templates[:, :3] *= [[0, 1, 0], [1, 0, 0]]
    counts = rng.poisson(strengths @ rng.gamma(templates + 1))
    for n, mistakes in ((5, {}), (360, {"underflow": -np.inf})):
        case = counts[:n], templates[:, :n], strengths
        expected = finite_templates.log_likelihood(*case)
        yield close(student(*case), expected, "ln L", mistakes=mistakes)


def toy(rng: Rng, masses: Array) -> tuple[Any, Any, Any]:
    """Counts of 84 events, a signal template of its own size for each mass, and a background."""

    def histogram(*samples: Array) -> Any:
        return np.bincount(np.digitize(np.hstack(samples), [125, 150, 165, 178, 190]), minlength=6)

    def background(n: int) -> Array:
        return 80 + rng.gamma(3, 17, n)

    sizes = rng.permutation(np.linspace(300, 900, len(masses)).astype(int))
    signals = [histogram(top_mass.simulate(n, m, rng)) for n, m in zip(sizes, masses, strict=True)]
    counts = histogram(top_mass.simulate(33, rng.uniform(170, 177), rng), background(51))
    return counts, np.array(signals), histogram(background(1200))


def yield_grids(rng: Rng) -> tuple[Array, Array]:
    return np.linspace(rng.uniform(6, 9), 64, 8), np.linspace(rng.uniform(20, 25), 85, 9)


yield_scan = exercise.task(
    "yield_scan",
    hints=[
        "At your strengths for s and b, the means of `count_moments` should add up to s + b.",
        "Turn each grid of yields into one of strengths. Then fill the table row by row.",
    ],
    mistakes={
        "yields-as-strengths": "You use the yields as strengths. Divide by the templates' sizes.",
        "size-without-prior": "You divide a yield by ΣA. The prior makes that Σ(A + 1).",
        "swapped-sources": "You scale the background template by s, and the signal by b.",
    },
)


def scans(
    student: Student, counts: Any, signal: Any, background: Any, s: Array, b: Array
) -> Comparisons:
    def dividing_by(*sizes: float) -> Array:
        axes = s / sizes[0], b / sizes[1]
        return finite_templates.log_likelihood_grid(counts, [signal, background], axes)

    mistakes = {
        "yields-as-strengths": lambda: dividing_by(1, 1),
        "size-without-prior": lambda: dividing_by(signal.sum(), background.sum()),
        "swapped-sources": lambda: binned_mass.yield_scan(counts, background, signal, s, b),
    }
    observed = student(counts, signal, background, s, b)
    expected = binned_mass.yield_scan(counts, signal, background, s, b)
    yield close(observed, expected, "ln L", at={"s": np.c_[s], "b": b}, mistakes=mistakes)


@yield_scan.check(points=3)
def scans_the_yields(student: Student, rng: Rng) -> Comparisons:
    """The table holds ln L at the strengths that give each pair of yields."""
    counts, signal, background = 1 + rng.poisson([[2, 1, 4], [0, 3, 12], [20, 6, 1]])
    yield from scans(student, counts, signal, background, np.arange(1.0, 4), np.arange(2.0, 6))
    counts, (signal,), background = toy(rng, np.array([172.5]))
    yield from scans(student, counts, signal, background, *yield_grids(rng))


measure_mass = exercise.task(
    "measure_mass",
    hints=[
        "Stack one `yield_scan` for each mass into a table with the three axes m, s and b.",
        "Subtract the whole table's maximum, exponentiate, and normalise once. Each marginal is a "
        "sum over the other two axes.",
    ],
    mistakes={
        "profiles": "You take the best yields for each mass. Sum over the yields instead.",
        "flat-in-strength": "Your prior is flat in the strengths, which favours small templates.",
        "own-maximum": "You scale each mass by its own maximum, which erases how well it fits.",
        "best-mass-only": "Your yields are for the most probable mass. Sum over the masses.",
        "joint-underflows": "L underflows to 0. Subtract the largest ln L before you exponentiate.",
        "variances": "You return variances. The standard deviations are their square roots.",
    },
)


def measured(student: Student, rng: Rng) -> tuple[tuple[Any, ...], Array, tuple[Array, ...], Any]:
    """The student's result, and the table of ln L, the grids and the signal templates."""
    masses, yields = rng.uniform(160, 163) + 6.0 * np.arange(5), yield_grids(rng)
    counts, signals, background = toy(rng, masses)
    log_l = [binned_mass.yield_scan(counts, signal, background, *yields) for signal in signals]
    returned = student(counts, signals, background, masses, *yields)
    return parts(returned, "probabilities", "summary"), np.array(log_l), (masses, *yields), signals


@measure_mass.check(points=2)
def sums_over_the_yields(student: Student, rng: Rng) -> Comparisons:
    """P(m | D) is the likelihood summed over both yields and normalised, even if L underflows."""
    (observed, _), log_l, grids, signals = measured(student, rng)

    def posterior(table: Array) -> Array:
        return binned_mass.marginals(table, *grids).mass.probabilities

    best = log_l.max(axis=(1, 2), keepdims=True)
    mistakes = {
        "profiles": posterior(np.broadcast_to(best, log_l.shape)),
        "flat-in-strength": posterior(log_l - np.log((signals + 1).sum(axis=1))[:, None, None]),
        "own-maximum": posterior(log_l - best),
    }
    yield close(observed, posterior(log_l), "P(m | D)", at={"m": grids[0]}, mistakes=mistakes)

    # With 400 bins, ln L is about −900.
    counts, templates = rng.poisson(5, 400), rng.poisson(20, (3, 400))
    masses, s, b = np.array([[170.0, 175], [90, 110], [1880, 1920]])
    case = counts, templates[:2], templates[2], masses, s, b
    returned, _ = parts(student(*case), "probabilities", "summary")
    probabilities = numbers(returned, masses.shape, finite=False)
    underflow = {"joint-underflows": when(np.isnan(probabilities).all())}
    expected = binned_mass.measure(*case).mass.probabilities
    yield close(probabilities, expected, "P(m | D)", at={"m": masses}, mistakes=underflow)


@measure_mass.check(points=2)
def reports_mass_and_yields(student: Student, rng: Rng) -> Comparisons:
    """The mass and both yields are the means of their marginals, with the standard deviations."""
    (_, observed), log_l, grids, _ = measured(student, rng)
    result = binned_mass.marginals(log_l, *grids)
    expected = np.array([marginal.estimate for marginal in result])
    best = [result.mass.probabilities.argmax()]
    _, s, b = binned_mass.marginals(log_l[best], grids[0][best], *grids[1:])
    mistakes = {
        "best-mass-only": [expected[0], s.estimate, b.estimate],
        "variances": expected ** [1, 2],
    }
    at = {"parameter": np.c_[["m", "s", "b"]]}
    yield close(observed, expected, "the summary", at=at, names=("mean", "sd"), mistakes=mistakes)


@measure_mass.figure
def mass_and_fitted_templates(student: Student, rng: Rng) -> Figure:
    """P(m | D) for 84 events, and below it the data over the templates at your mass and yields."""
    truth, masses, edges = 173.5, np.arange(155.0, 196, 5), np.arange(80.0, 241, 20)

    def histogram(*samples: Array) -> Any:
        return np.histogram(np.hstack(samples), edges)[0]

    signals = np.array([histogram(top_mass.simulate(400, mass, rng)) for mass in masses])
    background = histogram(80 + rng.gamma(3, 17, 1200))
    counts = histogram(top_mass.simulate(33, truth, rng), 80 + rng.gamma(3, 17, 51))
    case = counts, signals, background, masses, np.linspace(8, 64, 8), np.linspace(20, 84, 9)

    def draw(result: tuple[Array, Array]) -> list[Plot]:
        probabilities, (_, (s, _), (b, _)) = result
        signal = signals[probabilities.argmax()]
        below = b * (background + 1) / np.sum(background + 1)
        total = below + s * (signal + 1) / np.sum(signal + 1)
        posterior = [
            bars(np.r_[masses - 2.5, masses[-1] + 2.5], probabilities),
            vertical(truth, "truth", faint=True),
        ]
        fit = [
            line(np.repeat(edges, 2)[1:-1], np.repeat(total, 2), "signal + background"),
            bars(edges, below, "background", faint=True),
            dots(edges[:-1] + 10, counts, "data"),
        ]
        return [
            Plot("top mass (GeV)", "P(m | D)", posterior),
            Plot("reconstructed mass (GeV)", "events per 20 GeV", fit),
        ]

    def yours() -> tuple[Array, Array]:
        probabilities, summary = parts(student(*case), "probabilities", "summary")
        return numbers(probabilities, masses.shape), numbers(summary, (3, 2))

    right = binned_mass.measure(*case)
    return beside(draw, yours, (right.mass.probabilities, [each.estimate for each in right]))
