"""The top quark's mass, from binned templates.

A collider gives you fewer than a hundred top-quark candidates, and most of them are background.
Histogram their reconstructed masses. Bin i then holds a Poisson count Dᵢ of mean

    dᵢ = Σⱼ pⱼ aⱼᵢ

Source j, a signal or a background, has an unknown strength pⱼ and a shape aⱼᵢ. The shape is known
only through a template, a histogram Aⱼᵢ of simulated events, and the signal has one for each mass
hypothesis m. Templates are finite, so the shapes are uncertain: under a flat prior, a count A gives
a ~ Gamma(A + 1), whose mean and variance are both A + 1.

Bhat, Prosper & Snyder (Phys. Lett. B 407, 73) integrated every a out exactly. You will code their
likelihood, and then sum over the strengths to find P(m | D). The `cross-section` exercise derives
the formula for two sources. The toy here is sized like a result from Run I of the Tevatron
(173.5 ± 4.5 GeV, from 33 ± 8 signal and 50.8 ± 8.3 background events), but does not reproduce it.

Fill in the functions in order, and run `grade top-mass-binned` as you go.
`python top_mass_binned.py` draws your results.

Rules
- `counts` has shape (M,), for M bins. `templates` has shape (N, M), with a row for each source.
  Both are integer arrays, and may hold zeros.
- Strengths and yields are positive. Masses are in GeV.
- Do not change an argument in place. Formulas are checked to five digits.
"""

import math

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Counts = NDArray[np.int64]


def count_moments(templates: Counts, strengths: Array) -> tuple[Array, Array]:
    """What counts should you expect? Return the (mean, variance) of each Dᵢ, each of shape (M,).

    The mean of Dᵢ is that of dᵢ. Its variance has two parts, the Poisson noise of the data and the
    variance of dᵢ itself, to which the sources contribute independently:

        mean = Σⱼ pⱼ (Aⱼᵢ + 1)        variance = mean + Σⱼ pⱼ² (Aⱼᵢ + 1)

    So a template's noise is negligible only if p ≪ 1: you simulated far more than you observed.

    >>> count_moments(np.array([[3, 0], [7, 9]]), np.array([0.5, 1.0]))
    (array([10. , 10.5]), array([19.  , 20.75]))
    """
    ### BEGIN SOLUTION
    shapes = templates + 1
    mean = strengths @ shapes
    return mean, mean + strengths**2 @ shapes
    ### END SOLUTION


def well_filled_edges(templates: Counts, edges: Array, minimum: int) -> Array:
    """Merge bins until every template has at least `minimum` events in each. Return the new edges.

    The prior's extra count is harmless beside A = 50. In a sea of empty bins it becomes a flat
    source that nobody simulated. So begin with fine bins, whose M + 1 `edges` are given. Go from
    left to right, and close a merged bin as soon as every template has `minimum` or more in it. If
    bins are left over at the right, join them to the last merged bin. At least one always closes.

    The data play no part, so the choice of bins cannot be tuned to a result.

    >>> templates = np.array([[1, 4, 9, 6, 2], [8, 7, 5, 5, 1]])
    >>> well_filled_edges(templates, np.array([100.0, 120, 140, 160, 180, 200]), 5)
    array([100., 140., 160., 200.])
    """
    ### BEGIN SOLUTION
    kept, start = [0], 0
    for end in range(1, len(edges)):
        filled = templates[:, start:end].sum(axis=1)
        if filled.min() >= minimum:
            kept.append(end)
            start = end
    kept[-1] = len(edges) - 1
    return edges[kept]
    ### END SOLUTION


def source_probabilities(count: int, simulated: int, strength: float) -> Array:
    """P(k) for k = 0, 1, …, `count`: the probability that one source gives k events in one bin.

    This is Poisson(k | pa), averaged over a ~ Gamma(A + 1), with A = `simulated`, p = `strength`:

        P(k) = C(A + k, k) p^k / (1 + p)^(A + k + 1)        C(n, k) = n! / (k! (n − k)!)

    It is the negative binomial of `cross-section`, but now for all k at once and for one p.
    A can be thousands and k hundreds, where the pieces overflow although P(k) does not. Work in
    logs, with ln n! = `math.lgamma(n + 1)`, or find each P(k) from the one before.

    >>> source_probabilities(2, 3, 1.0)
    array([0.0625 , 0.125  , 0.15625])
    """
    ### BEGIN SOLUTION
    k = np.arange(count + 1)
    log_ratios = [math.lgamma(simulated + n + 1) - math.lgamma(n + 1) for n in range(count + 1)]
    log_binomials = np.array(log_ratios) - math.lgamma(simulated + 1)
    log_powers = k * math.log(strength) - (simulated + k + 1) * math.log1p(strength)
    return np.asarray(np.exp(log_binomials + log_powers))
    ### END SOLUTION


def log_likelihood(counts: Counts, templates: Counts, strengths: Array) -> float:
    """ln L for any number N of sources, with every a integrated out.

    Nobody knows which source gave which of a bin's Dᵢ events, so add up all ways to share them out:

        L = Πᵢ Σ_{k₁+…+k_N = Dᵢ} Πⱼ P(kⱼ | Aⱼᵢ, pⱼ)

    You need not list the ways. The distribution of a sum of independent counts is the convolution
    of their distributions, so take in one source at a time, and read off the entry for Dᵢ. The
    graded N runs from 1 to 4. With hundreds of bins L underflows, but no single bin's factor does.

    >>> one_bin = log_likelihood(np.array([9]), np.array([[3], [7]]), np.array([0.6, 1.4]))
    >>> round(math.exp(one_bin), 7)
    0.0639653
    """
    ### BEGIN SOLUTION
    probabilities = []
    for count, column in zip(counts, templates.T, strict=True):
        total = np.ones(1)  # with no source yet, a count of 0 is certain
        for simulated, strength in zip(column, strengths, strict=True):
            total = np.convolve(total, source_probabilities(count, simulated, strength))
        probabilities.append(total[count])
    return float(np.log(probabilities).sum())
    ### END SOLUTION


def yield_scan(
    counts: Counts, signal: Counts, background: Counts, s_grid: Array, b_grid: Array
) -> Array:
    """ln L for two sources, in a table whose entry [i, j] is for the yields s_grid[i], b_grid[j].

    A strength depends on how many events you happened to simulate. The physics is in the yield, the
    number of events expected from a source in all bins together. By `count_moments`,

        s = p_signal Σᵢ (signalᵢ + 1)        b = p_background Σᵢ (backgroundᵢ + 1)

    A loop over `log_likelihood` passes, but makes the picture take a while. For a quick one, note
    that a bin's Σₖ P(k | s) P(D − k | b), for all pairs of s and b, is a product of two matrices.

    >>> counts, signal, background = np.array([1, 4]), np.array([0, 8]), np.array([14, 4])
    >>> yield_scan(counts, signal, background, np.array([1.0, 4]), np.array([1.0, 2, 3])).round(2)
    array([[-4.68, -4.3 , -4.26],
           [-2.87, -3.05, -3.41]])
    """
    ### BEGIN SOLUTION
    signal_strengths = s_grid / np.sum(signal + 1)
    background_strengths = b_grid / np.sum(background + 1)
    table = np.zeros((len(s_grid), len(b_grid)))
    for count, n_signal, n_background in zip(counts, signal, background, strict=True):
        first = np.array([source_probabilities(count, n_signal, p) for p in signal_strengths])
        second = np.array(
            [source_probabilities(count, n_background, p) for p in background_strengths]
        )
        table += np.log(first @ second[:, ::-1].T)  # reversed, column k holds P(D − k)
    return table
    ### END SOLUTION


def measure_mass(
    counts: Counts, signals: Counts, background: Counts, masses: Array, s_grid: Array, b_grid: Array
) -> tuple[Array, Array]:
    """The whole measurement. Row h of `signals` is the signal template for masses[h].

    Give every point (m, s, b) of the three grids the same prior probability. Then the joint
    posterior is L divided by its sum over all points, and a plain sum marginalises it:

        P(m | D) = Σₛ Σ_b P(m, s, b | D)        and likewise P(s | D) and P(b | D)

    The templates differ in size, so a yield means another strength for each. A prior that was flat
    in the strengths would favour the masses for which you simulated least.

    Return (probabilities, summary). The first holds P(m | D) for each mass, and adds up to 1. The
    second has shape (3, 2): the posterior's (mean, standard deviation) for m, for s and for b.
    The graded grids are small, so plain loops pass here too. With hundreds of bins L underflows.

    >>> counts, signals = np.array([6, 2, 4]), np.array([[1, 30, 5], [1, 5, 40]])
    >>> background, masses, grid = np.array([30, 8, 2]), np.array([160.0, 180]), np.arange(1.0, 25)
    >>> probabilities, summary = measure_mass(counts, signals, background, masses, grid, grid)
    >>> probabilities.round(2).tolist(), summary.round(1).tolist()
    ([0.07, 0.93], [[178.5, 5.3], [5.3, 2.9], [9.3, 3.7]])
    """
    ### BEGIN SOLUTION
    log_l = np.array([yield_scan(counts, signal, background, s_grid, b_grid) for signal in signals])
    joint = np.exp(log_l - log_l.max())
    joint /= joint.sum()
    marginals = [joint.sum(axis=others) for others in ((1, 2), (0, 2), (0, 1))]
    summary = []
    for values, weights in zip((masses, s_grid, b_grid), marginals, strict=True):
        mean = weights @ values
        summary.append((mean, np.sqrt(weights @ (values - mean) ** 2)))
    return marginals[0], np.array(summary)
    ### END SOLUTION


if __name__ == "__main__":
    import matplotlib.pyplot as plt

    def toy_signal(n: int, mass: float) -> Array:
        """The toy of `top-mass`: a skewed peak, and a tail of wrong combinations."""
        peak, tail = mass * (1 - 0.07 * rng.gumbel(size=n)), 80 + rng.gamma(3, 0.2 * mass, n)
        return np.where(rng.random(n) < 0.7, peak, tail)

    def toy_background(n: int) -> Array:
        return 80 + rng.gamma(3, 17, n)

    def histograms(samples: list[Array], edges: Array) -> Counts:
        """The first and last bins also take what lies beyond them."""
        return np.array([np.histogram(np.clip(x, edges[0], edges[-1]), edges)[0] for x in samples])

    rng = np.random.default_rng(1)
    true_mass, masses = 173.5, np.arange(150.0, 198.0, 2.5)
    s_grid, b_grid = np.arange(1.0, 76.0, 2.0), np.arange(15.0, 95.0, 2.0)
    events = np.r_[toy_signal(33, true_mass), toy_background(51)]
    samples = [toy_background(5000), *(toy_signal(5000, mass) for mass in masses)]
    figure, (left, middle, right) = plt.subplots(1, 3, figsize=(14, 4.2), layout="constrained")
    left.set(xlabel="reconstructed mass (GeV)", ylabel="events per 10 GeV", title="84 toy events")
    middle.set(xlabel="top mass (GeV)", ylabel="P(m | D)", title="The mass")
    right.set(xlabel="signal yield s", ylabel="background yield b", title="The yields")
    try:
        fine = np.arange(80.0, 261.0, 10.0)
        edges = well_filled_edges(histograms(samples, fine), fine, 20)
        counts, table = histograms([events], edges)[0], histograms(samples, edges)
        centres, tens = (edges[:-1] + edges[1:]) / 2, np.diff(edges) / 10
        left.plot(centres, counts / tens, "ko", label="data", zorder=3)

        probabilities, summary = measure_mass(counts, table[1:], table[0], masses, s_grid, b_grid)
        (mass, error), (s, s_error), (b, b_error) = summary
        middle.bar(masses, probabilities, 2.2, label=f"{mass:.1f} ± {error:.1f} GeV")
        middle.axvline(true_mass, color="k", ls="--", label="truth")
        middle.legend()

        best = table[[1 + int(np.argmax(probabilities)), 0]]
        strengths = np.array([s, b]) / (best + 1).sum(axis=1)
        mean, variance = count_moments(best, strengths)
        low, high = (mean - np.sqrt(variance)) / tens, (mean + np.sqrt(variance)) / tens
        left.stairs(high, edges, baseline=low, fill=True, alpha=0.2, label="expected scatter")
        left.stairs(mean / tens, edges, color="C0", lw=2, label="signal + background")
        left.stairs(strengths[1] * (best[1] + 1) / tens, edges, color="C1", label="background")
        left.set_ylim(0, 1.35 * max(high.max(), (counts / tens).max()))
        left.legend(ncols=2, loc="upper center")

        scan = yield_scan(counts, best[0], best[1], s_grid, b_grid)
        lines = right.contour(s_grid, b_grid, 2 * (scan.max() - scan.T), [2.3, 6.18], colors="0.5")
        right.clabel(lines, fmt={2.3: "68%", 6.18: "95%"})
        label = f"s = {s:.1f} ± {s_error:.1f}, b = {b:.1f} ± {b_error:.1f}"
        right.errorbar(s, b, b_error, s_error, "o", label=label)
        right.plot(33, 51, "k*", ms=10, label="truth")
        right.legend(title="contours at the most probable mass")
    except NotImplementedError:
        print("The picture grows as you fill in more functions.")
    plt.show()
