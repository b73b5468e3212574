"""Bayes' theorem: from a prior to a credible interval.

A coin shows 66 heads in 100 tosses. Last year's test said that it favours tails. What should you
believe now about its chance of heads, θ? Bayes' theorem weighs what you knew, the prior, with the
likelihood of what you saw:

    p(θ | data) = L(data | θ) p(θ) / Z        Z = ∫ L(data | θ) p(θ) dθ

The result, the posterior, is a probability density for θ itself. Its peak is the maximum a
posteriori (MAP) estimate, and a range that holds 90% of it is a 90% credible interval. A parameter
that you do not care about is simply integrated out. The coin stands for any fraction that you
measure by counting: an efficiency, a purity or a branching ratio.

Fill in the functions in order, and run `grade bayes` as you go. `python bayes.py` draws your
results.

Rules
- A grid is a rising 1-D numpy array. Integrate over it with the trapezoidal rule, `np.trapezoid`.
- `level` is a probability, such as 0.9.
- Do not change an argument in place. Formulas are checked to five digits.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Pair = tuple[float, float]


def posterior_probabilities(priors: Array, likelihoods: Array) -> Array:
    """The probability of each of K hypotheses, after several independent observations.

    Is this track a pion, a kaon or a proton? `priors`, of shape (K,), holds their shares in the
    beam. `likelihoods` has a row for each detector: entry [i, k] is the likelihood of what
    detector i saw, if hypothesis k is true.

        P(k | data) ∝ priors[k] Πᵢ likelihoods[i, k]        and the K results add up to 1

    In the example, a detector fires for 95% of kaons and 5% of pions. It has fired, but kaons are
    so rare that the track is still more likely to be a pion.

    >>> posterior_probabilities(np.array([0.98, 0.02]), np.array([[0.05, 0.95]])).round(3)
    array([0.721, 0.279])
    """
    ### BEGIN SOLUTION
    joint = priors * likelihoods.prod(axis=0)
    posterior: Array = joint / joint.sum()
    return posterior
    ### END SOLUTION


def grid_posterior(grid: Array, prior: Array, log_likelihood: Array) -> Array:
    """The posterior density at each point of `grid`, with area 1.

    `prior` holds the prior density at those points. It need not have area 1, and may be zero in
    places. `log_likelihood` holds ln L. With thousands of events, ln L is below −1000 everywhere,
    and exp gives zero. But a constant factor in L cancels, so first subtract the largest ln L.

    >>> grid = np.array([0.0, 0.5, 1.0])
    >>> grid_posterior(grid, np.array([0.0, 1.0, 1.0]), np.log([1.0, 1.0, 3.0]) - 5000).round(3)
    array([0. , 0.8, 2.4])
    """
    ### BEGIN SOLUTION
    heights = prior * np.exp(log_likelihood - log_likelihood.max())
    density: Array = heights / np.trapezoid(heights, grid)
    return density
    ### END SOLUTION


def beta_prior(mean: float, sigma: float) -> tuple[float, float]:
    """Turn an earlier measurement of a fraction, `mean` ± `sigma`, into a prior.

    A Gaussian would spill out of [0, 1]. The density Beta(a, b) ∝ θ^(a − 1) (1 − θ)^(b − 1) does
    not. It has

        mean = a / (a + b)        variance = mean (1 − mean) / (a + b + 1)

    Return the (a, b) that give this mean and the standard deviation `sigma`, without rounding.
    The prior then counts for about as much as a + b tosses.

    >>> np.round(beta_prior(0.2273, 0.0874), 1)
    array([ 5., 17.])
    """
    ### BEGIN SOLUTION
    total = mean * (1 - mean) / sigma**2 - 1
    return mean * total, (1 - mean) * total
    ### END SOLUTION


def coin_estimates(heads: int, tosses: int, a: float, b: float) -> tuple[float, float, float]:
    """Three estimates of the chance of heads: (posterior mean, MAP, maximum likelihood).

    The prior is Beta(a, b), with a and b above 1, and L ∝ θ^heads (1 − θ)^tails. Multiply the two,
    and you will find another Beta density, so no grid is needed. Beta(a, b) peaks at
    (a − 1) / (a + b − 2). The maximum-likelihood estimate (MLE) is the peak of L alone.

    With ten times the data, the prior loses its grip and the MAP moves towards the MLE.

    >>> np.round(coin_estimates(66, 100, 5.0, 17.0), 5)
    array([0.58197, 0.58333, 0.66   ])
    >>> np.round(coin_estimates(660, 1000, 5.0, 17.0), 5)
    array([0.65068, 0.65098, 0.66   ])
    """
    ### BEGIN SOLUTION
    tails = tosses - heads
    a, b = a + heads, b + tails
    return a / (a + b), (a - 1) / (a + b - 2), heads / tosses
    ### END SOLUTION


def credible_intervals(grid: Array, density: Array, level: float) -> tuple[Pair, Pair]:
    """(central, shortest): two intervals (low, high) that each hold the probability `level`.

    The central one leaves out (1 − level)/2 on either side. The shortest one takes the points of
    highest density first, so it always holds the MAP. For a skewed posterior the two differ, and
    if the peak is at a bound, the shortest interval becomes a limit.

    `grid` is even and fine, and `density` has area 1 and one peak. Your ends may be grid points,
    and here plain sums do as well as trapezoids. The central ends and the shortest interval's
    width must be good to four grid steps. The probability inside the shortest may be off by as
    much as four steps at its denser end contain.

    >>> t = np.linspace(0, 20, 4001)
    >>> np.round(credible_intervals(t, np.exp(-t), 0.9), 1)
    array([[0.1, 3. ],
           [0. , 2.3]])
    """
    ### BEGIN SOLUTION
    cells = np.diff(grid) * (density[1:] + density[:-1]) / 2
    below = np.r_[0, cells.cumsum()]
    tail = (1 - level) / 2
    low, high = np.interp([tail, 1 - tail], below, grid)

    densest_first = np.argsort(-density)
    held = density[densest_first].cumsum() / density.sum()
    taken = grid[densest_first[: np.searchsorted(held, level) + 1]]
    return (low, high), (taken.min(), taken.max())
    ### END SOLUTION


def marginal_posterior(
    log_posterior: Callable[..., Array], grids: list[Array]
) -> tuple[Array, int]:
    """The posterior of the first of d parameters, with the others, the nuisances, integrated out.

        p(θ₁ | data) ∝ ∫ … ∫ exp(log_posterior(θ₁, θ₂, …)) dθ₂ … dθ_d

    `grids` has a grid for each parameter, and d is 2 or 3. `log_posterior` is ln (L × prior) plus
    an unknown constant, which may be large. It takes d numbers, or d arrays that broadcast.

    Return (density, cost): the density on grids[0], with area 1, and the number of points at which
    the method needs `log_posterior`. That is every combination of grid points, so n points for
    each parameter cost nᵈ. At a microsecond each, 100 points in 8 dimensions take 300 years. This
    is why the next exercise samples the posterior instead.

    >>> grids = [np.array([0.0, 1.0]), np.linspace(-9, 9, 50)]
    >>> density, cost = marginal_posterior(lambda x, y: -0.5 * (y / (1 + x)) ** 2, grids)
    >>> density.round(3), int(cost)
    (array([0.667, 1.333]), 100)
    """
    ### BEGIN SOLUTION
    table = log_posterior(*np.meshgrid(*grids, indexing="ij"))
    heights = np.exp(table - table.max())
    for grid in reversed(grids[1:]):
        heights = np.trapezoid(heights, grid, axis=-1)
    return heights / np.trapezoid(heights, grids[0]), table.size
    ### END SOLUTION


def branching_ratio(
    seen: int, decays: int, earlier: Pair, efficiency: Pair, level: float
) -> tuple[float, float, float]:
    """Measure the share θ of decays that give a muon, with a detector that misses some muons.

    Of `decays` decays, `seen` show a muon. Each does so with the probability θε, so

        L ∝ (θε)^seen (1 − θε)^(decays − seen)

    `earlier` is an earlier measurement of θ, and `efficiency` a calibration of ε. Each is a pair
    (mean, sigma), and gives a Beta prior. Integrate ε out, and return (mean, low, high): the
    posterior mean of θ and its central interval.

    Each must be good to 0.003. The logarithms are infinite at 0 and 1, so stop short of them. For
    the graded cases, 1,000 points from 0.0005 to 0.9995 will do for θ, and 100 from 0.005 to 0.995
    for ε. The data fix only the product θε, so ten times as much barely helps. What is left is the
    systematic uncertainty.

    >>> np.round(branching_ratio(120, 400, (0.4, 0.1), (0.6, 0.06), 0.9), 2)
    array([0.48, 0.4 , 0.57])
    >>> np.round(branching_ratio(1200, 4000, (0.4, 0.1), (0.6, 0.06), 0.9), 2)
    array([0.49, 0.42, 0.56])
    """

    ### BEGIN SOLUTION
    def log_prior(x: Array, mean: float, sigma: float) -> Array:
        a, b = beta_prior(mean, sigma)
        return (a - 1) * np.log(x) + (b - 1) * np.log1p(-x)

    def log_posterior(theta: Array, epsilon: Array) -> Array:
        rate = theta * epsilon
        log_l: Array = seen * np.log(rate) + (decays - seen) * np.log1p(-rate)
        return log_l + log_prior(theta, *earlier) + log_prior(epsilon, *efficiency)

    thetas, epsilons = np.linspace(0.0005, 0.9995, 1000), np.linspace(0.005, 0.995, 100)
    density, _ = marginal_posterior(log_posterior, [thetas, epsilons])
    (low, high), _ = credible_intervals(thetas, density, level)
    return float(np.trapezoid(thetas * density, thetas)), low, high
    ### END SOLUTION


if __name__ == "__main__":
    import matplotlib.pyplot as plt

    figure, (left, middle, right) = plt.subplots(1, 3, figsize=(13, 4.2), layout="constrained")
    left.set(xlabel="chance of heads θ", ylabel="density", xlim=(0, 0.8), title="66% heads")
    middle.set(xlabel="signal", ylabel="density", xlim=(0, 10), title="2 events seen, flat prior")
    right.set(xlabel="decays", ylabel="branching ratio θ", xscale="log")
    right.set(title="90% intervals, with a muon seen in 30%")
    try:
        chance = np.linspace(0.001, 0.999, 999)
        per_toss = 0.66 * np.log(chance) + 0.34 * np.log(1 - chance)
        belief = grid_posterior(chance, chance**4 * (1 - chance) ** 16, 0 * chance)
        left.fill_between(chance, belief, color="0.85", label="prior Beta(5, 17)")
        for n in (100, 1000):
            (line,) = left.plot(chance, grid_posterior(chance, belief, n * per_toss))
            _, peak, mle = coin_estimates(66 * n // 100, n, 5.0, 17.0)
            line.set_label(f"{n} tosses: MAP {peak:.3f}")
        left.axvline(mle, color="k", ls=":", label=f"MLE {mle:.3f}")
        left.legend(loc="upper left")

        signal = np.linspace(0.001, 20, 2000)
        curve = grid_posterior(signal, np.ones(2000), 2 * np.log(signal) - signal)
        middle.plot(signal, curve, "k")
        central, shortest = credible_intervals(signal, curve, 0.68)
        is_inside = (shortest[0] <= signal) & (signal <= shortest[1])
        middle.fill_between(
            signal, curve, where=is_inside.tolist(), alpha=0.3, label="shortest 68%"
        )
        middle.vlines(central, 0, np.interp(central, signal, curve), "C1", label="central 68%")
        middle.legend()

        sizes = np.array([10, 30, 100, 300, 1000, 3000])
        for error in (0.06, 0.01):
            rows = [branching_ratio(3 * n // 10, n, (0.4, 0.1), (0.6, error), 0.9) for n in sizes]
            means, lows, highs = np.transpose(rows)
            right.fill_between(sizes, lows, highs, alpha=0.3, label=f"ε = 0.60 ± {error}")
            right.plot(sizes, means)
        right.legend(loc="lower right")
    except NotImplementedError:
        print("The picture grows as you fill in more functions.")
    plt.show()
