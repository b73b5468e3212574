"""Wilks' theorem: do the data need another term?

Your events should follow f(x) ∝ 1 + αx + βx². A new interaction would add a term:

    f(x) ∝ 1 + αx + βx² − γx⁵

The larger model always fits at least as well, as it can set γ = 0. Is it better by more than luck
allows? Maximise the likelihood twice: L₀ under the null hypothesis γ = 0, and L̂ with γ free. Then

    Λ = −2 ln(L₀ / L̂) = 2 (ln L̂ − ln L₀)

Wilks' theorem says that, if the null is true, Λ follows a χ² distribution with one degree of
freedom for each added parameter. The p-value is the chance, under the null, of a Λ at least as
large as yours. It is not the chance that the null is true. The theorem has conditions:

- the models are nested: the null is the alternative with some parameters held fixed,
- there are many events,
- the null is not on a bound of the added parameter,
- the data constrain that parameter to a small part of its allowed range.

You will use the theorem, and then break it. Where it fails, pseudo-experiments still work.

Fill in the functions in order, and run `grade wilks` as you go. `python wilks.py` draws your
results.

Rules
- `data` is a 1-D numpy array of events in [lo, hi]. The range need not be symmetric.
- Do not change an argument in place. Formulas are checked to five digits, in far tails too.
- Draw random numbers from `rng`, a numpy Generator, and set no seed inside a function.
- You may use any minimiser, and the distribution functions of scipy.
"""

import math
from statistics import NormalDist

import numpy as np
from iminuit import Minuit
from numpy.typing import NDArray

Array = NDArray[np.float64]


def chi2_tail(x: float, dof: int) -> float:
    """P(χ² ≥ x), ready for you to use. It is `scipy.stats.chi2.sf`, but loads much faster."""
    if x <= 0:
        return 1.0
    tail = math.erfc(math.sqrt(x / 2)) if dof % 2 else 0.0
    for half in np.arange(dof % 2 / 2, dof / 2):  # each term adds two degrees of freedom
        tail += math.exp(half * math.log(x / 2) - x / 2 - math.lgamma(half + 1))
    return tail


def degrees_of_freedom(null: list[int], alternative: list[int]) -> int:
    """The degrees of freedom of Λ, or 0 if the theorem does not apply.

    Each model is 1 plus some powers of x with free coefficients, and is given as the list of those
    powers, in any order. So the quadratic is [1, 2]. The theorem applies only if the alternative
    has every term of the null, and at least one more.

    >>> degrees_of_freedom([1, 2], [1, 2, 5]), degrees_of_freedom([1, 2], [1, 3, 5])
    (1, 0)
    """
    # YOUR CODE HERE
    raise NotImplementedError


def wilks_test(log_l_null: float, log_l_alternative: float, dof: int) -> tuple[float, float]:
    """(Λ, p) from the maxima of ln L in two nested models, by Wilks' theorem.

    Take p from the χ² tail itself. One minus the distribution function rounds to 0 below 1e-16.

    >>> np.round(wilks_test(-1302.734, -1302.0, 1), 4)
    array([1.468 , 0.2257])
    """
    # YOUR CODE HERE
    raise NotImplementedError


def significance(p: float) -> tuple[float, float]:
    """A p-value in standard deviations Z of a Gaussian, as (one-sided, two-sided).

        one-sided:  P(z ≥ Z) = p        two-sided:  P(|z| ≥ Z) = p

    Always say which you quote. The 5σ of a discovery is one-sided: p = 2.87e-7. For a χ² with one
    degree of freedom, the two-sided Z is √Λ. A p above ½ has a negative one-sided Z.

    `NormalDist().inv_cdf(q)` is the z with the probability q below it. Use the Gaussian's symmetry
    rather than 1 − p, which rounds to 1 for a tiny p.

    >>> np.round(significance(0.05), 3)
    array([1.645, 1.96 ])
    """
    # YOUR CODE HERE
    raise NotImplementedError


def quintic_statistic(data: Array, lo: float, hi: float) -> tuple[float, float]:
    """(Λ, γ̂) for the quadratic against the model with −γx⁵, where γ may have either sign.

    Make two unbinned maximum-likelihood fits. α and β are free in both, and come out differently
    in each. Normalise f on [lo, hi] for every α, β and γ. Parameters are impossible if its area,
    or f at any event, is zero or negative: give them an infinite cost.

    At the graded maxima, f is well above zero on the whole range, and all parameters lie between
    −3 and 3. Find Λ to within 0.3, and γ̂ to 0.3 of its error: Minuit's defaults do far better. As
    in life, the events may follow neither model.

    >>> events = np.array([-0.95, -0.9, -0.6, -0.3, -0.1, 0.1, 0.3, 0.4, 0.6, 0.7, 0.8, 0.95])
    >>> np.round(quintic_statistic(events, -1.0, 1.0), 1)
    array([0.7, 1.7])
    """
    # YOUR CODE HERE
    raise NotImplementedError


def counting_test(n: int, expected: float) -> tuple[float, float, float]:
    """Few events: (Λ, p by Wilks' theorem, the exact p) for one Poisson count `n`.

    The null says that the mean is μ = `expected`. The alternative leaves it free, and fits n. So

        Λ(n) = 2 (μ − n + n ln(n/μ))        with 0 ln 0 = 0

    A count takes few values, and so does Λ: it cannot follow a smooth χ². The exact p-value is the
    sum of the Poisson probabilities e^(−μ) μᵏ/k! of all counts k with Λ(k) ≥ Λ(n). They can lie on
    both sides of μ, and include n itself. The graded μ are below 30, so you can stop at k = 100.

    >>> np.round(counting_test(0, 2.0), 4)
    array([4.    , 0.0455, 0.1519])
    """

    # YOUR CODE HERE
    raise NotImplementedError


def null_statistics(
    sigma: float, low: float, high: float, n_experiments: int, rng: np.random.Generator
) -> Array:
    """Λ in each of `n_experiments` pseudo-experiments, when physics limits γ to [low, high].

    With many events, an experiment boils down to the γ that a fit without limits would find. Call
    it g. Under the null, g is Gaussian with mean 0 and standard deviation `sigma`, and

        −2 ln L(γ) = (γ − g)² / sigma²

    For each g, find the best allowed γ̂, and from it Λ. The limits may be infinite, and always
    allow the null: low ≤ 0 ≤ high. Three cases:

    - Both limits are many `sigma` from 0. Λ follows a χ² with one degree of freedom.
    - low = 0, so the null is on the bound. Half of all fits stop there, with Λ = 0. So Λ follows
      ½δ + ½χ², where δ is a spike at zero, and the χ² overstates each p-value by a factor 2.
    - The whole range is narrower than `sigma`, so the data barely constrain γ. The fit cannot gain
      much, and Λ stays far below a χ².

    >>> statistics = null_statistics(0.3, 0.0, np.inf, 100_000, np.random.default_rng(1))
    >>> len(statistics), round(float(np.mean(statistics)), 1)
    (100000, 0.5)
    """
    # YOUR CODE HERE
    raise NotImplementedError


def quintic_search(
    data: Array, experiments: Array, lo: float, hi: float
) -> tuple[float, float, float, float]:
    """The search for a new interaction that allows only γ ≥ 0: (Λ, p, Z, simulated p).

    ln L has one peak. If that lies at γ̂ < 0, the best allowed fit is the null's, and Λ = 0.

    p comes from ½δ + ½χ², as in `null_statistics`, and Z is its one-sided significance. The graded
    `data` have γ̂ > 0. All fits, of the rows below too, are as tame as in `quintic_statistic` and
    need only its precision.

    Do not take the formula on trust. Each of the N rows of `experiments` holds the events of a
    pseudo-experiment, drawn from the quadratic that fits the data best. Analyse each just as you do
    the data. If k of them reach the data's Λ, the simulated p is (k + 1) / (N + 1). The data count
    as one more experiment, so this is never 0: to confirm 5σ, you would need millions of rows.

    >>> events = np.array([-0.95, -0.9, -0.6, -0.3, -0.1, 0.1, 0.3, 0.4, 0.6, 0.7, 0.8, 0.95])
    >>> experiments = np.array([-events, -0.9 * events, 0.9 * events, 1.05 * events])
    >>> np.round(quintic_search(events, experiments, -1.0, 1.0), 1)
    array([0.7, 0.2, 0.8, 0.4])
    """

    # YOUR CODE HERE
    raise NotImplementedError


if __name__ == "__main__":
    import matplotlib.pyplot as plt
    from matplotlib.axes import Axes

    rng, x = np.random.default_rng(1), np.linspace(-1, 1, 2001)

    def simulate(size: int | tuple[int, int], alpha: float, beta: float, gamma: float) -> Array:
        areas = np.cumsum(1 + alpha * x + beta * x**2 - gamma * x**5)
        return np.asarray(np.interp(rng.uniform(areas[0], areas[-1], size), areas, x))

    def draw_tail(axes: Axes, statistics: Array | list[float], label: str) -> None:
        axes.ecdf(np.maximum(statistics, 0), complementary=True, label=label)

    figure, (left, middle, right) = plt.subplots(1, 3, figsize=(14, 4.2), layout="constrained")
    levels = np.linspace(0, 8, 200)
    tail = np.array([chi2_tail(level, 1) for level in levels])
    noise = 2 * np.sqrt(tail * (1 - tail) / 200)
    left.fill_between(levels, tail - noise, tail + noise, color="0.9", label="±2σ of noise")
    for axes in (left, right):
        axes.semilogy(levels, tail, "k--", label="χ², 1 dof")
        axes.set(xlabel="Λ", ylabel="chance of this Λ or more", xlim=(-0.2, 8), ylim=(4e-3, 1.2))
    left.set(title="The theorem at work")
    middle.set(xlabel="expected count μ", ylabel="p-value", title="Few events: a count of 0")
    right.set(title="Limits on γ")
    try:
        experiments = simulate((200, 500), 0.5, 0.5, 0.0)
        statistics = [quintic_statistic(events, -1, 1)[0] for events in experiments]
        draw_tail(left, statistics, "200 experiments of 500 events")

        means = np.linspace(0.05, 4, 200)
        _, by_wilks, exact = np.transpose([counting_test(0, mean) for mean in means])
        middle.semilogy(means, by_wilks, "k--", label="χ², 1 dof")
        middle.semilogy(means, exact, label="exact")
        middle.legend()

        cases = {"no limits": (-np.inf, np.inf), "γ ≥ 0": (0, np.inf), "|γ| ≤ 0.3σ": (-0.3, 0.3)}
        for name, limits in cases.items():
            draw_tail(right, null_statistics(1.0, *limits, 20_000, rng), name)
        observed, p, z, simulated = quintic_search(simulate(500, 0.5, 0.5, 0.4), experiments, -1, 1)
        right.plot(observed, p, "r*", ms=12, label=f"a search: Z = {z:.1f}")
        right.plot(observed, simulated, "ro", mfc="none", ms=9, label="its simulated p")
    except NotImplementedError:
        print("The picture grows as you fill in more functions.")
    left.legend(loc="upper right")
    right.legend(loc="upper right")
    plt.show()
