"""Goodness of fit: does the model describe the data?

Are these decay times exponential? Is that spike in a mass spectrum a new particle, or luck? Data
never match a model exactly, so the question is whether they differ by more than chance allows.

Every test here has two steps. First choose a statistic, a number that grows with the disagreement.
Then find its p-value: the probability, if the model is true, of a statistic at least as large as
yours. A small p speaks against the model. But p is not the probability that the model is true, and
a large p proves nothing: another test may see what this one is blind to.

Fill in the functions in order, and run `grade goodness-of-fit` as you go.
`python goodness_of_fit.py` draws your results.

Rules
- `data`, `edges`, `counts` and `expected` are 1-D numpy arrays. `data` is not sorted.
- B bins have B + 1 rising `edges`, and need not be equally wide. Bin i holds nᵢ events and expects
  νᵢ > 0. No event lies on an edge or outside the bins.
- Do not change an argument in place. Formulas are checked to five digits.
- Draw random numbers from `rng`, a numpy Generator, and set no seed inside a function.
- Write the tests yourself: scipy.stats.chisquare, scipy.stats.power_divergence, scipy.stats.kstest,
  scipy.stats.ks_1samp and scipy.stats.goodness_of_fit are forbidden. Distributions such as
  scipy.stats.poisson are allowed.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def chi2_tail(x: float, degrees: int) -> float:
    """Given to you: P(χ² ≥ x) for a whole number of degrees of freedom, as scipy.stats.chi2.sf."""
    if x <= 0:
        return 1.0
    powers = np.arange(degrees % 2, degrees, 2) / 2
    terms = (math.exp(k * math.log(x / 2) - x / 2 - math.lgamma(k + 1)) for k in powers)
    return sum(terms) + degrees % 2 * math.erfc(math.sqrt(x / 2))


def expected_counts(pdf: Callable[[Array], Array], edges: Array, total: float) -> Array:
    """The number of events that each bin expects: νᵢ = total × ∫ pdf(x) dx over bin i.

    `pdf` takes an array or a number, and has area 1 between the first and the last edge. Its height
    at one point times the bin's width is not good enough where it curves. Any sound integration
    will do, such as `np.trapezoid` with 1,000 steps in each bin.

    >>> expected_counts(lambda x: 3 * x**2, np.array([0.0, 0.2, 0.5, 1.0]), 1000).round(1)
    array([  8., 117., 875.])
    """
    # YOUR CODE HERE
    raise NotImplementedError


def pearson_chi2(data: Array, edges: Array, expected: Array) -> float:
    """Count the events in each bin, with `np.histogram`, and return Pearson's statistic

        χ² = Σᵢ (nᵢ − νᵢ)² / νᵢ

    A Poisson count has variance νᵢ, so each term is a squared deviation in units of its σ, and is 1
    on average. That holds for counts only: a normalised histogram has forgotten how many events it
    holds. Every bin takes part. An empty one that expects five events is evidence too.

    >>> data, edges = np.array([0.7, 0.1, 2.5, 0.4, 0.9]), np.array([0.0, 1.0, 2.0, 3.0])
    >>> round(pearson_chi2(data, edges, np.array([2.0, 1.5, 2.0])), 4)
    4.0
    """
    # YOUR CODE HERE
    raise NotImplementedError


def poisson_deviance(counts: Array, expected: Array) -> float:
    """The deviance D = 2 Σᵢ (νᵢ − nᵢ + nᵢ ln(nᵢ/νᵢ)), for counts that are already binned.

    This is −2 ln of a ratio of Poisson probabilities: that of the counts under the model, over that
    under a perfect model with νᵢ = nᵢ. For large counts near νᵢ it approaches Pearson's χ². For
    small ones it respects the Poisson's skew, which makes it the better thing to minimise in a fit.

    n ln n goes to 0 as n does, but the rest of an empty bin's term stays. The νᵢ need not add up to
    the number of events.

    >>> round(poisson_deviance(np.array([4, 0, 1]), np.array([2.0, 1.5, 2.0])), 4)
    5.1589
    """
    # YOUR CODE HERE
    raise NotImplementedError


def chi2_p_value(
    statistic: float, n_bins: int, n_fitted: int, fixed_total: bool
) -> tuple[int, float]:
    """The degrees of freedom, and the p-value of a χ² or a deviance. Return (degrees, p).

    If the model is true and most bins expect five events or more, both statistics follow the χ²
    distribution, whose tail is `chi2_tail` above. Each bin brings one degree of freedom. Whatever
    the model took from these same counts pulls it towards them, and costs one:

    - each of the `n_fitted` parameters of its shape;
    - its total, if `fixed_total` says that the νᵢ were scaled to add up to the number of events.
      A total that was predicted beforehand costs nothing.

    >>> degrees, p = chi2_p_value(14.07, 10, 2, True)
    >>> degrees, round(p, 3)
    (7, 0.05)
    """
    # YOUR CODE HERE
    raise NotImplementedError


def ks_test(data: Array, cdf: Callable[[Array], Array]) -> tuple[float, float]:
    """The Kolmogorov-Smirnov test, which needs no bins. Return (D, p).

    `cdf` is the model's distribution function F, and takes an array or a number. The data's own is
    a staircase: at the i-th smallest of N points, it steps from (i − 1)/N up to i/N. D is the
    largest distance between the two, which may be at the foot of a step or at its top.

    For any continuous F that was chosen without looking at the data, and for large N,

        p = 2 Σₖ (−1)^(k − 1) exp(−2 k² N D²)        k = 1, 2, 3, …

    Use this formula whatever N is. A hundred terms are plenty for √N D > 0.05, as in graded data.

    >>> distance, p = ks_test(np.array([0.9, 0.5, 0.6, 0.8]), lambda x: x)
    >>> round(distance, 4), round(p, 4)
    (0.5, 0.27)
    """
    # YOUR CODE HERE
    raise NotImplementedError


def exponential_test(data: Array, n_toys: int, rng: np.random.Generator) -> tuple[float, Array]:
    """Are these decay times exponential, with a lifetime that you do not know?

    The model is F(t) = 1 − exp(−t/τ), and the fitted τ is the mean of the times. The fit pulls F
    towards the data, so D comes out small, and the p from `ks_test` is far too large. When no
    formula holds, simulate. Pseudo-experiments, or toys, show what D a true model gives:

    1. Fit τ to the data, and find their D.
    2. Draw a toy of as many times from the fitted model, with `rng.exponential(τ, N)`.
    3. Treat it exactly as you did the data: fit its own τ, and find its D.
    4. Make `n_toys` such toys. If k of them have a D at least as large as the data's, then

        p = (k + 1) / (n_toys + 1)

    If the model is true, the data are one more toy, which is why they count too. So p is never 0:
    99 toys cannot show more than p = 0.01. Return (p, distances), with the D of every toy.

    >>> p, distances = exponential_test(np.linspace(2, 3, 30), 99, np.random.default_rng(1))
    >>> round(p, 4), len(distances)
    (0.01, 99)
    """

    # YOUR CODE HERE
    raise NotImplementedError


def bump_hunt(data: Array, edges: Array, expected: Array) -> tuple[float, int, float, float]:
    """Search a mass spectrum of 100 or so bins for an excess in one of them.

    `expected` is the background, of 5 to 70 events a bin in the graded data. Its shape and its
    total were both predicted beforehand. Return (overall_p, index, local_p, global_p):

    - `overall_p` is the p-value of Pearson's χ² for the whole histogram.
    - `index` is the bin, counted from 0, whose local p-value is the smallest.
    - `local_p` is that p-value, which is above 1e-7 in the graded data. It is the Poisson
      probability of nᵢ events or more: 1 − Σₖ exp(−νᵢ) νᵢᵏ / k!  for k = 0 … nᵢ − 1.
    - `global_p` is the chance of so small a local p in any of the B bins: 1 − (1 − local_p)^B.

    You would have been just as excited by an excess in any other bin, so it is the global p that
    counts. This is the look-elsewhere effect: a local 3σ turns up in one such search in eight. The
    formula is exact if all bins expect the same; otherwise whole counts make it a little too large.
    Compare it with overall_p, in which one odd bin drowns among 99 ordinary ones.

    >>> data = np.repeat([0.5, 1.5, 2.5], [22, 12, 4])
    >>> np.round(bump_hunt(data, np.array([0.0, 1, 2, 3]), np.array([18.0, 5, 6])), 4)
    array([0.01  , 1.    , 0.0055, 0.0163])
    """

    # YOUR CODE HERE
    raise NotImplementedError


if __name__ == "__main__":
    import matplotlib.pyplot as plt

    def background(mass: Array) -> Array:
        return np.asarray(np.exp(-(mass - 100) / 50) / (50 * (1 - np.exp(-2))))

    rng = np.random.default_rng(2)
    masses = np.append(100 + rng.exponential(50, rng.poisson(2000)) % 100, np.full(9, 160.5))
    edges, times = np.linspace(100, 200, 101), rng.gamma(1.6, 1.4, 80)
    figure, (left, right) = plt.subplots(1, 2, figsize=(11.5, 4.2), layout="constrained")
    counts, centres = np.histogram(masses, edges)[0], edges[:-1] + 0.5
    left.errorbar(centres, counts, np.sqrt(counts), fmt="k.", ms=4, lw=0.5, label="data")
    left.set(xlabel="mass (GeV)", ylabel="events per GeV", title="A bump hunt")
    right.set(xlabel="KS distance D", ylabel="toys", title="Are 80 decay times exponential?")
    try:
        expected = expected_counts(background, edges, 2000)
        left.stairs(expected, edges, fill=True, alpha=0.4, label="background")
        distance, formula_p = ks_test(times, lambda t: 1 - np.exp(-t / times.mean()))
        right.axvline(distance, ymax=0.75, color="k", label="data")
        toy_p, refitted = exponential_test(times, 1999, rng)
        fresh = rng.exponential(1, (1999, len(times)))
        unfitted = [ks_test(toy, lambda t: 1 - np.exp(-t))[0] for toy in fresh]
        bins = np.linspace(0.02, 0.22, 41).tolist()
        right.hist(refitted, bins, alpha=0.6, label=f"toys, each fitted: p = {toy_p:.3f}")
        label = f"no fit, as the formula assumes: p = {formula_p:.3f}"
        right.hist(unfitted, bins, histtype="step", lw=1.5, label=label)
        right.margins(y=0.35)
        right.legend()
        overall_p, index, local_p, global_p = bump_hunt(masses, edges, expected)
        label = f"local p = {local_p:.5f}, global p = {global_p:.3f}"
        left.plot(centres[index], counts[index], "o", ms=12, mfc="none", color="C3", label=label)
        left.set_title(f"A bump hunt: χ² of all bins gives p = {overall_p:.2f}")
    except NotImplementedError:
        print("The picture grows as you fill in more functions.")
    left.legend()
    plt.show()
