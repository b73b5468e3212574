"""Feldman-Cousins intervals: limits near a physical bound.

You expect 3 background events and see none. What can you say about the signal μ, which cannot be
negative? The textbook interval is empty. Choosing between a limit and a measurement after looking
at the data gives intervals that miss the truth more often than they claim.

Neyman's construction makes an honest interval in two steps. Before looking, give each possible μ
a range of results that it accepts, which holds a probability of at least `cl`. These ranges form
the belt. Afterwards, quote every μ that accepts the result you got. Whatever the true μ is, it is
then quoted with a probability, the coverage, of at least `cl`. You are free to choose which results
go into a range. Feldman and Cousins (Phys. Rev. D 57, 3873) rank them by a likelihood ratio, and
get a unified interval that turns from a limit into a measurement by itself.

A count n is Poisson distributed, with a background b that is known exactly:

    P(n | μ) = λⁿ exp(−λ) / n!        λ = μ + b        0⁰ = 1

Fill in the functions in order, and run `grade feldman-cousins` as you go.
`python feldman_cousins.py` draws your results.

Rules
- μ is always the signal alone, without the background. Both may be zero.
- `cl` is the confidence level as a probability, such as 0.9. It is above 0.5.
- `mus` is a 1-D numpy array, in any order.
- `COUNTS` holds every count that matters for means up to 60. The checks stay below 30.
- Do not change an argument in place. Formulas are checked to five digits, and intervals to 0.02.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Counts = NDArray[np.intp]

COUNTS = np.arange(101)
FACTORIALS = np.array([float(math.factorial(n)) for n in COUNTS])


def poisson(n: Counts | int, mean: ArrayLike) -> Array:
    """Given: the probability of a count n ≤ 100 at this mean. The two arguments broadcast."""
    lam = np.asarray(mean, dtype=float)
    return np.asarray(lam**n * np.exp(-lam) / FACTORIALS[n])


def normal_cdf(z: ArrayLike) -> Array:
    """Given: Φ(z), the probability that a standard Gaussian lies below z."""
    return np.asarray(0.5 * np.vectorize(math.erfc, otypes=[float])(np.divide(z, -math.sqrt(2))))


def central_belt(mus: Array, background: float, cl: float) -> tuple[Counts, Counts]:
    """Neyman's belt with equal tails: each μ accepts the counts from n_low to n_high, inclusive.

    Counts are whole, so a tail cannot hold exactly (1 − cl)/2. Cut off as much as you can without
    exceeding that: n_low is the largest count, and n_high the smallest, for which

        P(n < n_low | μ) ≤ (1 − cl)/2        P(n > n_high | μ) ≤ (1 − cl)/2

    Return (n_low, n_high), two arrays as long as `mus`. In the example, not even μ = 0 accepts
    n = 0, so the interval for that count is empty.

    >>> central_belt(np.array([0.0, 4.0]), 3.0, 0.9)
    (array([1, 3]), array([ 6, 12]))
    """
    # YOUR CODE HERE
    raise NotImplementedError


def likelihood_ratio(counts: Counts, mu: float, background: float) -> Array:
    """For each count, how well does this μ explain it, beside the best that any signal can do?

        R(n) = P(n | μ) / P(n | μ_best)        μ_best = max(0, n − b)

    A count far below the background is unlikely at small μ, but no allowed signal does better. So
    its R is high, and it is not thrown out of the belt.

    >>> likelihood_ratio(np.array([0, 4, 7]), 0.5, 3.0).round(3)
    array([0.607, 0.966, 0.259])
    """
    # YOUR CODE HERE
    raise NotImplementedError


def unified_belt(mus: Array, background: float, cl: float) -> tuple[Counts, Counts]:
    """The belt of Feldman and Cousins.

    For each μ, take counts in order of falling R, and add up their probabilities P(n | μ). Stop
    once the sum has reached `cl`, and keep the count that took it there. The counts taken have no
    gaps, so return (n_low, n_high) as before. At exactly μ = 0, all counts up to b tie at R = 1.
    Take them in any order: this task's checks have μ > 0.

    >>> unified_belt(np.array([0.5, 4.0]), 3.0, 0.9)
    (array([0, 3]), array([ 6, 11]))
    """
    # YOUR CODE HERE
    raise NotImplementedError


def poisson_interval(n: int, background: float, cl: float) -> tuple[float, float]:
    """(low, high): the smallest and the largest μ whose row of the unified belt holds the count n.

    Each end must be good to 0.02, so a grid of μ in steps of 0.01 will do. It may start just above
    0, which avoids the ties. The graded intervals end below μ = 20. The accepted μ can have a gap
    (n = 0, b = 2.5) or an island too thin for any grid (n = 2, b = 5.9), but not in graded cases.

    The paper's tables also raise some upper limits, so that none grows with the background. For
    n = 0 and b = 3 they give 1.08 where the plain belt gives 0.95. Either passes, as does a limit
    between the two.

    >>> np.round(poisson_interval(10, 3.0, 0.9), 1)
    array([ 2.6, 13.5])
    """
    # YOUR CODE HERE
    raise NotImplementedError


def gaussian_interval(x: float, cl: float) -> tuple[float, float]:
    """The unified interval (low, high) for μ ≥ 0, from one measurement x ~ N(μ, 1).

    Think of a squared neutrino mass, in units of the resolution: x may well be negative. Now
    μ_best = max(0, x), so

        −2 ln R = (x − μ)²   for x ≥ 0        −2 ln R = μ² − 2xμ   for x < 0

    Each μ accepts the range of x that has the same R at both ends and holds the probability `cl`.
    Put another way, μ accepts your x if the results of higher R hold less than `cl`. Let t² be your
    −2 ln R. Those results reach up to μ + t. They reach down to μ − t if that is positive, and
    otherwise to the negative x at which μ² − 2xμ = t², which is −∞ for μ = 0.

    At μ = 0, all x ≤ 0 tie at R = 1, and all are accepted. Each end must be good to 0.02, by any
    method: a grid of μ in steps of 0.01 will do. The graded intervals end below μ = 10.

    >>> np.round(gaussian_interval(-1.0, 0.9), 1), np.round(gaussian_interval(2.0, 0.9), 1)
    (array([0. , 0.8]), array([0.6, 3.6]))
    """
    # YOUR CODE HERE
    raise NotImplementedError


def coverage(mus: Array, background: float, lows: Array, highs: Array) -> Array:
    """For each true μ, how often does a recipe for intervals contain it?

    The recipe is a table: on seeing the count n, it quotes lows[n] ≤ μ ≤ highs[n], ends included.
    Counts beyond the table are too rare to matter. No simulation is needed, as you can add up
    P(n | μ) over the counts whose interval contains μ. The example is n ± √n, which claims 68%.

    >>> coverage(np.array([0.5, 3.0]), 0.0, COUNTS - COUNTS**0.5, COUNTS + COUNTS**0.5).round(3)
    array([0.303, 0.717])
    """
    # YOUR CODE HERE
    raise NotImplementedError


def flip_flop_study(
    mus: Array, background: float, p_discovery: float, cl: float
) -> tuple[Array, Array]:
    """What does it cost to choose the kind of interval after seeing the data?

    A flip-flopper calls a count n a discovery if P(count ≥ n | μ = 0) ≤ `p_discovery`, and then
    quotes the central interval. For any other count, they quote an upper limit. Its belt has no
    upper edge, and the whole 1 − cl in the lower tail: n_low is the largest count with
    P(n < n_low | μ) ≤ 1 − cl. Each belt covers on its own. The mixture does not.

    Return (flip_flop, unified): at each true μ, the coverage of that policy and of the unified
    belt. A count covers μ if μ accepts it in the belt that is used for that count. So you need no
    intervals, only belts.

    >>> np.round(flip_flop_study(np.array([2.5]), 3.0, 0.00135, 0.9), 3)
    array([[0.886],
           [0.92 ]])
    """

    # YOUR CODE HERE
    raise NotImplementedError


if __name__ == "__main__":
    import matplotlib.pyplot as plt

    signals, xs = np.arange(0.005, 12, 0.01), np.linspace(-3, 4, 36)
    figure, (left, middle, right) = plt.subplots(1, 3, figsize=(13, 4.2), layout="constrained")
    left.set(xlabel="count n", ylabel="signal μ", title="90% belts, background 3")
    left.set(xlim=(-0.5, 24), ylim=(0, 12), xticks=range(0, 25, 4))
    middle.set(xlabel="measured x", ylabel="μ", title="90% intervals, Gaussian with μ ≥ 0")
    middle.set(xlim=(-3, 4), ylim=(0, 6))
    right.set(xlabel="true signal μ", ylabel="coverage", title="Coverage, background 3")
    right.set(xlim=(0, 12), ylim=(0.8, 1))
    right.axhline(0.9, color="k", lw=0.8)
    try:
        first, last = central_belt(signals, 3.0, 0.9)
        left.plot(first - 0.5, signals, "C1", last + 0.5, signals, "C1", lw=1)
        left.lines[0].set_label("central")
        first, last = unified_belt(signals, 3.0, 0.9)
        left.fill_betweenx(signals, first - 0.5, last + 0.5, alpha=0.3, label="unified")
        left.plot([8, 8], poisson_interval(8, 3.0, 0.9), "k", lw=3, label="interval for n = 8")
        left.legend(loc="lower right")
        middle.fill_between(xs, *np.transpose([gaussian_interval(x, 0.9) for x in xs]), alpha=0.3)
        middle.plot(xs, xs - 1.645, "C1", xs, xs + 1.645, "C1", lw=1)
        middle.legend(["unified", "central"], loc="upper left")
        excess, error = COUNTS - 3.0, 1.645 * np.sqrt(COUNTS)
        naive = coverage(signals, 3.0, excess - error, excess + error)
        right.plot(signals, naive, color="0.75", lw=0.8, label="n − b ± 1.645 √n")
        flipping, ranking = flip_flop_study(signals, 3.0, 0.00135, 0.9)
        right.plot(signals, flipping, "C3", label="flip-flop at 3σ")
        right.plot(signals, ranking, "C0", label="unified")
        right.legend(loc="lower right")
    except NotImplementedError:
        print("The picture grows as you fill in more functions.")
    plt.show()
