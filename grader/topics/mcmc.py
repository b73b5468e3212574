"""Checks for Markov chain Monte Carlo."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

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
    described,
    follows,
    holds,
    numbers,
    stationary,
    when,
    within_noise,
)
from grader.checks.pictures import bars, beside, line, vertical
from reference import convergence, mcmc

exercise = Exercise(forbid=["emcee.EnsembleSampler"])

STEPS = 6
flat = described("a flat target", lambda x: -1.5)


def normal_cdf(x: Array, width: float = 1.0) -> Array:
    return np.asarray(scipy.special.ndtr(x / width))


def states(returned: Any, *shape: int) -> Array:
    return numbers(returned, shape, shorter="too-few-states", longer="too-many-states")


def gaussian(mean: float, width: float, offset: float = -3.0) -> Callable[[Any], Any]:
    return described(
        f"a Gaussian of mean {mean:.4g} and width {width:.4g}, times exp({offset:g})",
        lambda x: offset - 0.5 * ((x - mean) / width) ** 2,
    )


def moves_as_if(chains: Array, trials: Array, log_ratios: Array, group: Any = None) -> bool:
    """Whether chains go up and down as often as a suspected rule would have them.

    `trials` holds a proposal of that rule from each state but the last, and `log_ratios` the log
    of its chance to be accepted. The states that `group` marks are counted apart from the others.
    By default these are the lower half, which shows a drift.
    """
    origins, chances = chains[:, :-1], np.exp(np.minimum(log_ratios, 0))
    marked = origins < np.median(origins) if group is None else group
    for side in (np.less, np.greater):
        surplus = side(chains[:, 1:], origins) - chances * side(trials, origins)
        for half in (marked, ~marked):
            totals = np.sum(surplus * half, axis=1)  # one for each chain, so they are independent
            if not abs(totals.mean()) < 4.5 * totals.std() / math.sqrt(len(totals)):
                return False
    return True


def never_rejecting(steps: Array) -> dict[str, Any]:
    """The ways never to repeat a state, told apart by the steps in units of the proposal's."""
    spread = steps.std() if steps.all() else math.nan
    return {
        "accepted-only": when(spread < 0.9),
        "accepts-everything": when(0.95 < spread < 1.05),
        "records-proposals": when(spread > 1.1),
    }


autoregressive_chain = exercise.task(
    "autoregressive_chain",
    hints=[
        "Plot a chain from 100. It should halve with each step, and then wander around 0.",
        "Keep the current state in a variable. `rng.normal(mean, 1)` draws the next one.",
    ],
    mistakes={
        "too-few-states": "Record a state in every step, even when it repeats the last one.",
        "too-many-states": "Return exactly n_steps states. If you include the start, it counts.",
        "random-walk": "Your steps are centred on X, not on X/2.",
        "never-updates": "Every state is drawn around the start. Each should follow from the last.",
        "halved-noise": "You halve the noise along with X. Its standard deviation stays 1.",
        "ignores-start": "Your chain begins near 0, whatever the start is.",
    },
)


@autoregressive_chain.random_check(points=1, size=24_000)
def halves_its_memory(student: Student, rng: Rng, n: int) -> Comparisons:
    """The chain leaves from the start, and each state is half the last plus a standard Gaussian."""
    start = rng.uniform(50, 100)
    chain = states(student(start, n, student.rng), n)
    noise = chain[1:] - chain[:-1] / 2
    mistakes = {
        "random-walk": when(abs(np.diff(chain).std() - 1) < 0.05),
        "never-updates": when(abs(chain.mean() - start / 2) < 1 and chain.std() < 2),
        "halved-noise": lambda x: normal_cdf(x, 0.5),
    }
    yield follows(noise, normal_cdf, "the values X′ − X/2", mistakes=mistakes)
    # A factor other than 1/2 hardly widens the noise, but makes it lean towards X or away from it.
    outwards = np.where(chain[:-1] < 0, -noise, noise)
    yield follows(outwards, normal_cdf, "the values (X′ − X/2) sign(X)", mistakes=mistakes)
    yield holds(
        np.isclose(chain[0], start) or abs(chain[0] - start / 2) < 8,
        "The chain does not leave from the start.",
        observed=f"a first state of {chain[0]:.4g}",
        expected=f"{start:.4g}, or about {start / 2:.4g}",
        mistakes={"random-walk": mistakes["random-walk"], "ignores-start": when(abs(chain[0]) < 8)},
    )


metropolis = exercise.task(
    "metropolis",
    hints=[
        "Sample exp(−x) on x > 0, and lay the histogram over the curve. Look closely near 0.",
        "Accept if ln u < log_prob(y) − log_prob(x), with u uniform. That handles −inf by itself.",
    ],
    mistakes={
        "step-as-variance": "You treat step_size as a variance. It is the standard deviation.",
        "squared-step": "Your proposals have the standard deviation step_size², not step_size.",
        "uniform-steps": "Your proposals are uniform. They should be Gaussian.",
        "accepted-only": (
            "Your chain never repeats a state. A rejection must record the current state again: "
            "that is how likely regions get their weight."
        ),
        "accepts-everything": "You accept every proposal, so your chain ignores the target.",
        "records-proposals": "You record each proposal, even a rejected one. Record the state.",
        "stale-log-prob": (
            "You compare every proposal with the start. When the chain moves, update its log_prob."
        ),
        "only-uphill": "You accept only steps uphill. A step down must sometimes be accepted too.",
        "redraws-at-bound": (
            "You draw again when a proposal falls outside the support, which pushes the chain away "
            "from the bound. Such a proposal is a rejection like any other."
        ),
        "underflow": "Your chain is stuck. Does exp(log_prob) underflow? Subtract logarithms.",
    },
)


@metropolis.random_check(points=1, size=8000)
def proposes_gaussian_steps(student: Student, rng: Rng, n: int) -> Comparisons:
    """On a flat target, every step is a Gaussian of standard deviation step_size."""
    step = rng.uniform(0.3, 0.5)
    chain = states(student(flat, rng.uniform(-1, 1), step, n, student.rng), n)
    half_widths = (step / 2, step, step * math.sqrt(3))
    yield follows(
        np.diff(chain),
        lambda x: normal_cdf(x, step),
        "the steps",
        mistakes={
            "step-as-variance": lambda x: normal_cdf(x, math.sqrt(step)),
            "squared-step": lambda x: normal_cdf(x, step**2),
            "uniform-steps": any_of(
                lambda x, w=w: np.clip(x / w + 1, 0, 2) / 2 for w in half_widths
            ),
        },
    )


# This many chains catch a width that is off by 7% on all but about 1 seed in 10,000.
@metropolis.random_check(points=2, size=5000)
def keeps_a_gaussian(student: Student, rng: Rng, n: int) -> Comparisons:
    """Chains that start in a Gaussian target stay in it, and move as often as they should."""
    mean, width = rng.uniform(-3, 3), rng.uniform(0.1, 0.25)
    target, step, starts = gaussian(mean, width), 2.4 * width, rng.normal(mean, width, n)
    calls = ((target, start, step, 10, student.rng) for start in starts.tolist())
    chains = states(student.many(calls), n, 10)

    def compares_with_the_start() -> bool:
        x, at_start = chains[:, :-1], target(starts)[:, None]
        trials = rng.normal(x, step)
        # Such a chain moves too often while it is above its start, and too seldom below.
        return moves_as_if(chains, trials, target(trials) - at_start, target(x) > at_start)

    yield from stationary(
        chains,
        starts,
        lambda x: normal_cdf(x - mean, width),
        mcmc.gaussian_acceptance(width**2, step),
        mistakes={
            **never_rejecting(np.diff(chains) / step),
            "stale-log-prob": when(compares_with_the_start),
            "only-uphill": when(np.all(np.diff(target(chains)) >= 0) and np.diff(chains).any()),
        },
    )


@metropolis.random_check(points=1, size=1500)
def keeps_a_pile_at_a_bound(student: Student, rng: Rng, n: int) -> Comparisons:
    """The same holds for a target that piles up against a bound."""
    bound, scale = rng.uniform(-1, 1), rng.uniform(0.2, 0.4)
    target = described(
        f"an exponential of scale {scale:.4g}, for x ≥ {bound:.4g}",
        lambda x: (bound - x) / scale if x >= bound else -math.inf,
    )
    step, starts = 2 * scale, bound + rng.exponential(scale, n)
    calls = ((target, start, step, STEPS, student.rng) for start in starts.tolist())
    chains = states(student.many(calls), n, STEPS)

    def redraws() -> bool:
        x = np.maximum(chains[:, :-1], bound)
        jumps = step * scipy.special.ndtri(rng.uniform(normal_cdf(bound - x, step), 1))
        return moves_as_if(chains, x + jumps, -jumps / scale)

    yield from stationary(
        chains,
        starts,
        lambda x: -np.expm1(np.minimum(bound - x, 0) / scale),
        # An exponential accepts a step δ with probability exp(−|δ| / scale), on average.
        scipy.special.erfcx(step / scale / math.sqrt(2)),
        mistakes={"redraws-at-bound": when(redraws)},
    )


@metropolis.check(points=1)
def converges_from_afar(student: Student, rng: Rng) -> Comparisons:
    """A chain from far away finds the target, however low log_prob is."""
    mean, width = rng.uniform(-3, 3), rng.uniform(0.5, 2)
    start = mean + 25 * width
    chain = states(student(gaussian(mean, width, -1000), start, width, 500, student.rng), 500)
    # No band is needed: a right chain breaks these limits less than once in 1e12 runs.
    yield holds(
        abs(chain[0] - start) < 8 * width and np.abs(chain[-100:] - mean).max() < 8 * width,
        "The chain does not travel from the start to the target.",
        observed=f"from {chain[0]:.4g} to {chain[-1]:.4g}",
        expected=f"from about {start:.4g} to about {mean:.4g}",
        mistakes={"underflow": when(np.all(chain == start))},
    )


@metropolis.figure
def trace_and_posterior(student: Student, rng: Rng) -> Figure:
    """A chain for the coin (66 heads in 100) forgets its start, and then fills the posterior."""
    a, b, start, step, n, burn_in = 71, 51, 0.1, 0.1, 2000, 100
    thetas, edges = np.linspace(0.4, 0.76, 150), np.linspace(0.4, 0.76, 25)

    def log_prob(theta: Any) -> Any:
        inside = np.clip(theta, 0, 1)
        return scipy.special.xlogy(a - 1, inside) + scipy.special.xlog1py(b - 1, -inside)

    def draw(chain: Array) -> list[Plot]:
        trace = [line(np.arange(400), chain[:400]), vertical(burn_in, "end of burn-in", faint=True)]
        heights = np.histogram(chain[burn_in:], edges)[0] / ((n - burn_in) * np.diff(edges))
        exact = np.exp(log_prob(thetas) - scipy.special.betaln(a, b))
        posterior = [
            bars(edges, heights, f"{n - burn_in:,} states"),
            line(thetas, exact, "exact", faint=True),
        ]
        return [Plot("step", "θ", trace), Plot("θ", "posterior density", posterior)]

    target = described(f"a Beta({a}, {b}) density", log_prob)
    return beside(
        draw,
        lambda: states(student(target, start, step, n, student.rng), n),
        mcmc.metropolis(target, [start], step, n, rng=rng)[0],
    )


metropolis_hastings = exercise.task(
    "metropolis_hastings",
    hints=[
        "Run the example. If the mean is not 1, the correction is missing or upside down.",
        "In logarithms, the correction is the way back minus the way there.",
    ],
    mistakes={
        "no-correction": "Your chain drifts, because it lacks Hastings' correction.",
        "inverted-correction": "Your correction is upside down: the way back belongs on top.",
        "half-correction": "Your correction has only the way back. Divide by the way there.",
    },
)


@metropolis_hastings.random_check(points=3, size=2000)
def corrects_a_skewed_proposal(student: Student, rng: Rng, n: int) -> Comparisons:
    """Chains stay in their target although the proposal is skewed."""
    centre, width = rng.uniform(0.5, 1.5), rng.uniform(0.6, 0.9)
    step, starts = 1.5 * width, rng.lognormal(centre, width, n)
    target = described(
        f"a log-normal: ln x has mean {centre:.4g} and width {width:.4g}",
        lambda x: -0.5 * ((np.log(x) - centre) / width) ** 2 - np.log(x),
    )
    propose = described(
        f"x times exp({step:.4g} z), with z a standard Gaussian",
        lambda x, rng: x * math.exp(step * rng.normal()),
    )
    log_q = described(
        "the log density of that proposal",
        lambda y, x: -0.5 * (np.log(y / x) / step) ** 2 - np.log(y),
    )
    calls = ((target, start, propose, log_q, STEPS, student.rng) for start in starts.tolist())
    chains = states(student.many(calls), n, STEPS)

    def accepts_by(log_ratio: Callable[[Array, Array], Array]) -> Any:
        def fits() -> bool:
            x = chains[:, :-1]
            y = x * rng.lognormal(0, step, x.shape)
            return moves_as_if(chains, y, log_ratio(x, y))

        return when(fits)

    def corrected_by(back: int, there: int) -> Any:
        return accepts_by(
            lambda x, y: target(y) - target(x) + back * log_q(x, y) + there * log_q(y, x)
        )

    yield from stationary(
        chains,
        starts,
        lambda x: normal_cdf(np.log(np.maximum(x, 0)) - centre, width),
        mcmc.gaussian_acceptance(width**2, step),  # in ln x, this is plain Metropolis
        mistakes={
            **never_rejecting(np.diff(np.log(chains)) / step),
            "no-correction": corrected_by(0, 0),
            "inverted-correction": corrected_by(-1, 1),
            "half-correction": corrected_by(1, 0),
            "stale-log-prob": accepts_by(
                lambda x, y: target(y) - target(starts)[:, None] + log_q(x, y) - log_q(y, x)
            ),
        },
    )


metropolis_nd = exercise.task(
    "metropolis_nd",
    hints=[
        "Plot one parameter against another on a flat target. The path should fill the plane.",
        "Only the proposal changes: d standard Gaussians, each times its own step size.",
    ],
    mistakes={
        "one-number-for-all": "All parameters jump together. Draw one random number for each.",
        "one-step-size": "All parameters get the same step size. Each has its own.",
        "aliased-state": (
            "All states are equal. Do you store one array many times, and change it in place?"
        ),
    },
)


@metropolis_nd.random_check(points=1, size=4000)
def moves_each_parameter(student: Student, rng: Rng, n: int) -> Comparisons:
    """On a flat target, the parameters take independent steps of their own sizes."""
    sizes, start = np.array([0.2, 0.5, 3]) * rng.uniform(0.9, 1.1, 3), rng.uniform(-1, 1, 3)
    chain = states(student(flat, start, sizes, n, student.rng), n, 3)
    steps = np.diff(chain, axis=0)
    z, widths = steps / sizes, steps.std(axis=0)
    mistakes = {
        "one-number-for-all": when(z.any() and np.allclose(z[:, 0], z[:, 1])),
        "one-step-size": when(widths.max() < 1.2 * widths.min()),
        "aliased-state": when(not z.any() and np.any(chain[0] != start)),
    }
    for values, what in (
        *((z[:, j], f"the steps of parameter {j}, over their step size,") for j in range(3)),
        (z.sum(axis=1) / math.sqrt(3), "the sums of the three scaled steps, over √3,"),
    ):
        yield follows(values, normal_cdf, what, mistakes=mistakes)


@metropolis_nd.random_check(points=2, size=2000)
def keeps_a_correlated_gaussian(student: Student, rng: Rng, n: int) -> Comparisons:
    """Chains stay in a correlated target, and move as often as they should."""
    mean, root = rng.uniform(-2, 2, 3), np.tril(rng.uniform(0.4, 0.8, (3, 3)) + 0.4 * np.eye(3))
    whiten = np.linalg.inv(root).T
    target = described(
        "a correlated Gaussian in three dimensions",
        lambda x: -0.5 * (z := (x - mean) @ whiten) @ z,
    )
    sizes, starts = rng.uniform(0.8, 1.1, 3), mean + rng.normal(size=(n, 3)) @ root.T
    calls = ((target, start, sizes, 10, student.rng) for start in starts)
    yield from stationary(
        states(student.many(calls), n, 10, 3),
        starts,
        lambda x: normal_cdf((x - mean) @ whiten),
        mcmc.gaussian_acceptance(root @ root.T, sizes),
    )


chain_quality = exercise.task(
    "chain_quality",
    hints=[
        "Your autoregressive chain has ρ(t) = 2⁻ᵗ, so a long one should give τ close to 3.",
        "Add one lag at a time, and test the window after each. math.erfc(z / √2) is both tails.",
    ],
    mistakes={
        "no-factor-2": "Each lag counts twice in τ: once forwards and once backwards.",
        "keeps-the-mean": "You multiply the states themselves. Subtract their mean first.",
        "divides-by-pairs": "You rescale each lag by its N − t pairs. All share one denominator.",
        "one-sided": "You use one tail of the Gaussian. Count both.",
        "ignores-tau": "This many independent draws are needed. Each of them takes τ steps.",
    },
)


def sticky_chain(rng: Rng, n: int) -> Array:
    memory = rng.uniform(0.5, 0.7) ** np.arange(60)
    return rng.uniform(3, 9) + np.convolve(rng.normal(size=n + 59), memory, "valid")


def autocorrelation_time(chain: Array) -> float:
    return convergence.autocorrelation_time(chain, min_lengths=0)  # the formula, however short


def windowed(running_tau: Array) -> float:
    return float(running_tau[np.argmax(np.arange(len(running_tau)) >= 5 * running_tau)])


@chain_quality.check(points=2)
def sums_the_autocorrelation(student: Student, rng: Rng) -> Comparisons:
    """τ sums the autocorrelation up to Sokal's window, and sets the effective size."""
    for n in (600, 450):
        chain = sticky_chain(rng, n)
        tau, n_effective, _ = numbers(student(chain, 5.0), (3,))
        rho, expected = convergence.autocorrelation(chain), autocorrelation_time(chain)
        mistakes = {
            "no-factor-2": windowed(np.cumsum(rho)),
            # With the mean left in, ρ(t) never dies out, and τ grows with the chain's length.
            "keeps-the-mean": when(n / 2 < tau < 1.1 * n),
            "divides-by-pairs": windowed(2 * np.cumsum(rho * n / (n - np.arange(n))) - 1),
        }
        yield close(tau, expected, "τ", mistakes=mistakes)
        yield close(n_effective, n / expected, "the effective size")


@chain_quality.check(points=1)
def plans_for_the_tails(student: Student, rng: Rng) -> Comparisons:
    """The length needed is τ over the probability of both tails."""
    chain, n_sigma = sticky_chain(rng, 500), rng.uniform(4.5, 5.5)
    *_, n_needed = numbers(student(chain, n_sigma), (3,))
    expected = convergence.steps_to_see(n_sigma, autocorrelation_time(chain))
    mistakes = {"one-sided": 2 * expected, "ignores-tau": convergence.steps_to_see(n_sigma)}
    yield close(n_needed, expected, "the length needed", mistakes=mistakes)


r_hat = exercise.task(
    "r_hat",
    hints=[
        "Work through the example by hand: n = 3, W = 1 and V = 2.",
        "`chains[:, burn_in:]` drops the burn-in. `axis=1` then gives one value for each chain.",
    ],
    mistakes={
        "keeps-burn-in": "You keep the burn-in. Drop it from every chain.",
        "ddof-0": "A variance has numpy's default, ddof=0. Both need ddof=1.",
    },
)


@r_hat.check(points=2)
def compares_the_chains(student: Student, rng: Rng) -> Comparisons:
    """R̂ compares the spread between the chains with that within them, after the burn-in."""
    for m, length, burn_in in ((4, 40, 12), (3, 25, 0)):
        memory = np.outer(rng.uniform(-20, 20, m), 0.7 ** np.arange(length))
        chains = memory + rng.normal(np.arange(m)[:, None], 1, (m, length))
        n, expected = length - burn_in, convergence.r_hat(chains[:, burn_in:])
        ratio = expected**2 - (n - 1) / n  # V / W
        factors = (m - 1) / m, n / (n - 1), (m - 1) / m * n / (n - 1)
        mistakes = {
            "keeps-burn-in": convergence.r_hat(chains),
            "ddof-0": any_of(np.sqrt((n - 1) / n + ratio * factor) for factor in factors),
        }
        yield close(student(chains, burn_in), expected, "R̂", mistakes=mistakes)


coin_posterior = exercise.task(
    "coin_posterior",
    hints=[
        "Compare with the exact mean, (a + heads) / (a + b + tosses), also for very few tosses.",
        "Write ln p(θ) as a function that gives −inf outside (0, 1). `np.quantile` finds the ends.",
    ],
    mistakes={
        "ignores-prior": "You sample the likelihood alone. Multiply it by the prior.",
        "prior-exponents": "The exponents of a Beta(a, b) prior are a − 1 and b − 1.",
        "wrong-level": "Your interval holds 90% or 95%. It should hold 68.27%.",
        "tosses-for-tails": "You raise 1 − θ to the number of tosses. Only the tails belong there.",
    },
)

TAIL = 0.15865
# The stated step size gives τ of 4 to 7. This leaves room for steps from half to three times that.
SLOWEST_TAU = 15


def beta_summary(a: float, b: float, tail: float = TAIL) -> Array:
    return np.array([a / (a + b), *scipy.special.betaincinv(a, b, [tail, 1 - tail])])


@coin_posterior.random_check(points=3, size=10_000)
def summarises_the_posterior(student: Student, rng: Rng, n: int) -> Comparisons:
    """The mean and the interval are those of the posterior, for many tosses and for few."""
    many = (int(rng.integers(60, 72)), 100, rng.uniform(4, 6), rng.uniform(15, 19))
    # A small exponent is the one whose errors show, so each side has a case with one.
    few_heads = (1, int(rng.integers(3, 5)), rng.uniform(1.5, 2), rng.uniform(8, 10))
    few_tails = (2, 3, rng.uniform(6, 8), rng.uniform(1.5, 2))
    for heads, tosses, prior_a, prior_b in (many, few_heads, few_tails):
        a, b = prior_a + heads, prior_b + tosses - heads
        expected, width = beta_summary(a, b), math.sqrt(a * b / (a + b + 1)) / (a + b)
        ends = expected[1:]
        density = ends ** (a - 1) * (1 - ends) ** (b - 1) / scipy.special.beta(a, b)
        noise_of_one_draw = np.r_[width, math.sqrt(TAIL * (1 - TAIL)) / density]
        yield within_noise(
            student(heads, tosses, prior_a, prior_b, n, student.rng),
            expected,
            noise_of_one_draw * math.sqrt(SLOWEST_TAU / (0.9 * n)),
            "the summary",
            why=f"a chain with τ up to {SLOWEST_TAU} has this much noise",
            names=("mean", "low", "high"),
            mistakes={
                "ignores-prior": beta_summary(heads + 1, tosses - heads + 1),
                "prior-exponents": beta_summary(a + 1, b + 1),
                "tosses-for-tails": beta_summary(a, b + heads),
                "wrong-level": any_of(beta_summary(a, b, tail) for tail in (0.05, 0.025)),
            },
        )
