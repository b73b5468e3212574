"""Nested sampling: which model do the data prefer?

A detector counts 52 events where about 20 are expected. Is there a signal? A model with a signal
always fits at least as well as one without, so the best fit cannot decide. The evidence can. It is
the likelihood L averaged over the prior π, so a model pays for every prediction that it wastes:

    Z = ∫ L(θ) π(θ) dθ

A Markov chain does not give Z, and a plain average over prior draws misses a narrow peak. Skilling
(2006) turned the integral into one of a single variable. Let X be the prior probability that the
likelihood exceeds L. Then Z = ∫ L dX, from X = 0 at the peak to X = 1.

Draw n "live" points from the prior. Remove the one of lowest L, which is now "dead", and replace it
with a prior draw of higher L. Each such step shrinks X by a factor of about exp(−1/n), whatever the
shape of L. So the dead points climb the peak, and you know X at each without measuring it.

Fill in the functions in order, and run `grade nested-sampling` as you go.
`python nested_sampling.py` draws your results.

Rules
- `prior_transform(u)` maps one point of the unit cube, of shape (ndim,), to the parameters θ.
  `log_likelihood(theta)` takes one such θ and returns ln L. Neither takes many points at once.
- ln L is finite and has no plateaus, so two draws never tie.
- Logarithms are natural. Stay with them: `np.logaddexp(a, b)` is ln(eᵃ + eᵇ), and cannot underflow.
- Draw random numbers from `rng`, a numpy Generator, and set no seed inside a function.
- Do not change an argument in place. Formulas are checked to five digits.
- Write the sampler yourself: nestle.sample, dynesty.NestedSampler and
  dynesty.DynamicNestedSampler are forbidden.
"""

import math
from collections.abc import Callable, Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Prior = tuple[str, float, float]
LogLikelihood = Callable[[Array], float]
PriorTransform = Callable[[Array], Array]


def unit_to_prior(u: Array, priors: Sequence[Prior]) -> Array:
    """The prior transform: turn a uniform point u of the unit cube into a draw θ of the prior.

    `u` and θ have shape (ndim,). Each parameter has its own prior, and θⱼ is the value below which
    a share uⱼ of that prior lies. A prior is one of:

    - ("uniform", low, high): flat in θ.
    - ("log-uniform", low, high): flat in ln θ, for a scale. The limits are those of θ itself.
    - ("gaussian", mean, sigma): sigma is the standard deviation. See `NormalDist.inv_cdf`.

    >>> priors = [("uniform", 2, 6), ("log-uniform", 1, 100), ("gaussian", 10, 2)]
    >>> unit_to_prior(np.array([0.25, 0.5, 0.975]), priors).round(2).tolist()
    [3.0, 10.0, 13.92]
    """
    # YOUR CODE HERE
    raise NotImplementedError


def rings_log_likelihood(
    theta: Array, rings: Sequence[tuple[float, float, float, float]], sigma: float
) -> float:
    """ln L at one point θ = (x, y), for thin rings: curved, separate peaks that trap a chain.

    Each ring is (amplitude, centre x, centre y, radius). With d = |θ − centre| − radius,

        L = Σ amplitude · exp(−d² / 2σ²) / √(2πσ²)

    The result must be right even far from every ring, where L itself underflows to zero.

    A ring integrates to amplitude · 2π · radius. So the two below, with a flat prior on [0, 6]²,
    have Z = (4π + 3π) / 36 and ln Z = −0.4929, and 3/7 of the posterior lies in the inner one.

    >>> rings = [(1, 2.5, 3.1, 2), (1.5, 2.7, 2.7, 1)]
    >>> [round(rings_log_likelihood(np.array([x, 3.1]), rings, 0.1), 3) for x in (4.5, 9.5)]
    [1.384, -1248.616]
    """
    # YOUR CODE HERE
    raise NotImplementedError


def weigh_run(dead_log_l: Array, live_log_l: Array) -> tuple[float, Array, float]:
    """Sum up a finished run. Return (log_z, weights, information).

    `dead_log_l` is ln L of the m dead points, in the order of their deaths, and `live_log_l` that
    of the n points alive at the end. Both may be as low as −1000. After i deaths, the volume left
    is Xᵢ = exp(−i / n). Dead point i = 1, …, m stands for the shell ΔX = Xᵢ₋₁ − Xᵢ, and the live
    points share what is left: each has ΔX = Xₘ / n. With sums over all m + n points,

        Z = Σ L ΔX        weight = L ΔX / Z        H = Σ weight · ln(L / Z)

    The weights are the points' shares of the posterior: the dead first, then the live, in the order
    given. The information H says that the posterior fills about exp(−H) of the prior. Reaching it
    takes nH ± √(nH) steps, so ln Z has an error of about √(H / n).

    >>> log_z, weights, information = weigh_run(np.log([1.0, 2.0]), np.log([5.0, 3.0]))
    >>> round(log_z, 3), weights.round(3).tolist(), round(information, 3)
    (0.851, [0.168, 0.204, 0.393, 0.236], 0.181)
    """
    # YOUR CODE HERE
    raise NotImplementedError


def draw_above(
    log_likelihood: LogLikelihood,
    prior_transform: PriorTransform,
    ndim: int,
    threshold: float,
    rng: np.random.Generator,
) -> tuple[Array, float]:
    """One draw from the prior, given that ln L > `threshold`. Return (theta, its ln L).

    Every allowed point must keep its prior probability: a higher L earns no preference. The plain
    way is to draw from the whole prior until a point passes. That takes 1/X tries, often thousands,
    and is fine here. Samplers for real problems draw from ellipsoids around the live points.

    >>> rng = np.random.default_rng(1)
    >>> theta, log_l = draw_above(lambda t: -t @ t, lambda u: 20 * u - 10, 2, -1.0, rng)
    >>> theta.shape, bool(log_l == -theta @ theta > -1)
    ((2,), True)
    """
    # YOUR CODE HERE
    raise NotImplementedError


def log_evidence(
    log_likelihood: LogLikelihood,
    prior_transform: PriorTransform,
    ndim: int,
    n_live: int,
    rng: np.random.Generator,
) -> float:
    """The whole sampler: ln Z, from a run with `n_live` live points drawn from the prior.

    1. The live point of lowest L dies. Add its L ΔX to Z.
    2. Replace it with a draw from the prior above that L.
    3. Stop once L_max · X < 0.01 Z, where L_max is the highest live L and X the volume left: the
       rest can then add only about 1%. Otherwise repeat.

    At the end, add the live points, as `weigh_run` does. `n_live` may be as small as 6.

    >>> peak = lambda theta: -0.5 * theta[0] ** 2  # with the prior below, Z = √(2π) / 10
    >>> log_z = log_evidence(peak, lambda u: 10 * u - 5, 1, 200, np.random.default_rng(1))
    >>> bool(abs(log_z - -1.384) < 0.3)
    True
    """
    # YOUR CODE HERE
    raise NotImplementedError


def posterior_samples(
    log_likelihood: LogLikelihood,
    prior_transform: PriorTransform,
    ndim: int,
    n_live: int,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """A run gives the posterior for free, if you keep each θ. Return (points, weights).

    Make a new run by the steps of `log_evidence`, and do not stop before its rule is met.
    `points` has shape (m + n_live, ndim): every dead point, then the last live ones. `weights` are
    theirs, from `weigh_run`. Do not resample or thin them. A posterior mean is `weights @ points`,
    and `rng.choice(points, size, p=weights)` gives samples of equal weight.

    The points must be those of a nested run, in which ln X falls by 1 / n_live a step on average.
    Prior draws weighted by L would do here, but in ten dimensions none would hit the peak, while
    a nested run that draws from near its live points still finds it.

    >>> peak, rng = lambda theta: -0.5 * (theta[0] - 1) ** 2, np.random.default_rng(1)
    >>> points, weights = posterior_samples(peak, lambda u: 10 * u - 5, 1, 200, rng)
    >>> points.shape == (len(weights), 1), bool(abs(weights @ points[:, 0] - 1) < 0.2)
    (True, True)
    """
    # YOUR CODE HERE
    raise NotImplementedError


def log_bayes_factor(
    count: int, signal_prior: Prior, background_prior: Prior, n_live: int, rng: np.random.Generator
) -> float:
    """Is there a signal? Return ln B = ln Z₁ − ln Z₀, from two runs with `n_live` live points.

    The detector saw `count` events, a Poisson number of mean μ:

        ln L = count · ln μ − μ − ln(count!)

    Model 1 has a signal and a background, μ = s + b. Model 0 has the background alone, μ = b. The
    priors of s and b are as in `unit_to_prior`, and never give a negative value or μ = 0.

    The data multiply the odds for model 1 by B, and ln B > 5 counts as strong evidence. B is less
    than the ratio of the best fits, by Occam's factor: roughly the share of its prior for s that
    model 1 still finds plausible. So B depends on that prior. Always state it.

    >>> rng = np.random.default_rng(1)
    >>> log_b = log_bayes_factor(52, ("uniform", 0, 100), ("uniform", 19, 21), 100, rng)
    >>> bool(abs(log_b - 15.6) < 0.7)
    True
    """

    # YOUR CODE HERE
    raise NotImplementedError


if __name__ == "__main__":
    import matplotlib.pyplot as plt

    def two_rings(theta: Array) -> float:
        return rings_log_likelihood(theta, [(1, 2.5, 3.1, 2), (1.5, 2.7, 2.7, 1)], 0.1)

    def flat_prior(u: Array) -> Array:
        return unit_to_prior(u, [("uniform", 0, 6), ("uniform", 0, 6)])

    rng, n_live = np.random.default_rng(1), 150
    figure, (left, middle, right) = plt.subplots(1, 3, figsize=(14, 4.4), layout="constrained")
    left.set(xlabel="x", ylabel="y", title="The dead points close in")
    middle.set(xlabel="−ln X", ylabel="relative to the maximum", title="Where the evidence lies")
    right.set(xlabel="x", ylabel="y", title="The posterior")
    for axes in (left, right):
        axes.set(xlim=(0, 6), ylim=(0, 6), aspect="equal")
    try:
        grid = np.linspace(0, 6, 100)
        surface = np.exp([[two_rings(np.array([x, y])) for x in grid] for y in grid])
        right.contourf(grid, grid, surface, 20, cmap="Blues")
        points, weights = posterior_samples(two_rings, flat_prior, 2, n_live, rng)
        dead, live = np.split(np.array([two_rings(theta) for theta in points]), [-n_live])
        depth = np.arange(1, len(dead) + 1) / n_live
        figure.colorbar(left.scatter(*points[:-n_live].T, s=8, c=depth)).ax.set_title("−ln X")

        log_z, _, information = weigh_run(dead, live)
        middle.plot(depth, np.exp(dead - live.max()), label="likelihood")
        middle.plot(depth, np.exp(-depth), label="volume X")
        middle.fill_between(depth, weights[:-n_live] / weights.max(), color="0.85", label="weight")
        error = math.sqrt(information / n_live)
        result = f"ln Z = {log_z:.2f} ± {error:.2f}\n(exact: -0.49)".replace("-", "−")
        middle.legend(title=result, loc="center right")

        inner = weights[np.linalg.norm(points - 2.7, axis=1) < 1.3].sum()
        label = f"samples: {inner:.0%} in the inner ring (exact: 43%)"
        right.plot(*rng.choice(points, 400, p=weights).T, ".", color="C1", ms=4, label=label)
        right.legend(loc="upper right")
        log_b = log_bayes_factor(52, ("uniform", 0, 100), ("uniform", 19, 21), 50, rng)
        print(f"52 events on a background of 20: ln B = {log_b:.1f}")
    except NotImplementedError:
        print("The picture grows as you fill in more functions.")
    plt.show()
