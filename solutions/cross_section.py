"""A cross-section, from counts and from marks.

A detector records a few dozen events. Some are a signal, whose number grows with its cross-section
σ, and the rest are background. Each event has a mark x, such as a classifier's output, that tends
to differ between the two. Histogram the marks, and the count in bin i is

    Dᵢ ~ Poisson(aᵢσ + bᵢ)

where aᵢ is luminosity times acceptance, and bᵢ the background. How large is σ? If a and b were
known, Bayes' theorem would answer at once. But they come from a finite simulation, with Aᵢ signal
and Bᵢ background events in bin i, and that uncertainty belongs in the answer.

You will derive p(σ | D) in six steps. Keep pen and paper at hand: each step ends with its result,
so that you can check yours. Then you will shrink the bins, and finally do without them.

Fill in the functions in order, and run `grade cross-section` as you go. `python cross_section.py`
draws your results. Do the `bayes` and `kde` exercises first.

Rules
- σ is in pb, and a in events per pb. `sigmas` is an increasing 1-D grid that may start at 0.
- Counts are integer arrays, and may hold zeros.
- Integrate over `sigmas` by the trapezoidal rule, `np.trapezoid(y, sigmas)`.
- Do not change an argument in place. Formulas are checked to five digits.
- Write the density estimate yourself: scipy.stats.gaussian_kde and sklearn.neighbors.KernelDensity
  are forbidden.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Counts = NDArray[np.int64]


def binned_log_likelihood(sigmas: Array, counts: Counts, a: Array, b: Array) -> Array:
    """ln p(D | σ, a, b) at each of `sigmas`, when a and b are known. Every bᵢ is positive.

    Step 1. The bins are independent, so their Poisson probabilities multiply. Take the log:

        ln L = Σᵢ [Dᵢ ln μᵢ − μᵢ − ln Dᵢ!]        μᵢ = aᵢσ + bᵢ

    Keep the last term, which is `math.lgamma(D + 1)`. An empty bin is a measurement too.

    >>> a, b = np.array([1.0, 3.0]), np.array([2.0, 0.5])
    >>> binned_log_likelihood(np.array([0.0, 1.0]), np.array([0, 4]), a, b).round(3)
    array([-8.451, -4.667])
    """
    ### BEGIN SOLUTION
    means = sigmas[:, None] * a + b  # a row for each σ, a column for each bin
    log_factorials = np.array([math.lgamma(count + 1) for count in counts])
    terms = counts * np.log(means) - means - log_factorials
    return np.asarray(terms.sum(axis=1))
    ### END SOLUTION


def flat_posterior(sigmas: Array, log_l: Array) -> tuple[Array, float, float]:
    """Turn ln L at `sigmas` into (density, mean, sd): the posterior, and its mean and width.

    Step 2. Write down Bayes' theorem with a prior π(σ) that is constant over the grid. It cancels:

        p(σ | D) = L(σ) π(σ) / ∫ L π dσ = L(σ) / ∫ L dσ

    So does any factor of L that does not depend on σ. Use that: ln L can be far below −745, where
    exp gives 0. It can also be −inf at some σ. The mean is ∫ σ p dσ, and sd² = ∫ (σ − mean)² p dσ.

    >>> density, mean, sd = flat_posterior(np.array([0.0, 1, 2]), np.log([1, 2, 3]) - 5000)
    >>> density.round(2), round(mean, 2), round(sd, 3)
    (array([0.25, 0.5 , 0.75]), 1.25, 0.661)
    """
    ### BEGIN SOLUTION
    heights = np.exp(log_l - log_l.max())
    density = heights / np.trapezoid(heights, sigmas)
    mean = np.trapezoid(sigmas * density, sigmas)
    variance = np.trapezoid((sigmas - mean) ** 2 * density, sigmas)
    return density, float(mean), float(np.sqrt(variance))
    ### END SOLUTION


def averaged_poisson(k: int, simulated: int, strength: Array) -> Array:
    """The probability of k events from one source in one bin, for each value p of `strength`.

    Step 3. The simulation put A = `simulated` events in this bin, a Poisson count of unknown mean
    t. Apply step 2 to t, using ∫₀^∞ tⁿ exp(−ct) dt = n! / cⁿ⁺¹. You should find Gamma(A + 1):

        p(t | A) = t^A exp(−t) / A!

    Its mean is A + 1, not A. Remember that extra count. This posterior is now the prior for t.

    Step 4. The real data expect p·t events, where the strength p converts simulated events into
    real ones. Average Poisson(k | pt) over p(t | A), with the same integral. You should find

        P(k | A, p) = C(A + k, k) p^k / (1 + p)^(A + k + 1)        C(n, k) = n! / (k! (n − k)!)

    This negative binomial is wider than a Poisson, and tends to one as A → ∞ at a fixed pA. A can
    be thousands and k hundreds, so add up logs and exponentiate last. At p = 0, k = 0 is certain.

    >>> averaged_poisson(2, 3, np.array([0.0, 0.5, 1.0])).round(5)
    array([0.     , 0.21948, 0.15625])
    >>> averaged_poisson(0, 3, np.array([0.0, 1.0]))
    array([1.    , 0.0625])
    """
    ### BEGIN SOLUTION
    log_binomial = math.lgamma(simulated + k + 1) - math.lgamma(simulated + 1) - math.lgamma(k + 1)
    with np.errstate(divide="ignore"):  # ln 0 = −inf rightly makes k > 0 impossible
        log_power = k * np.log(strength) if k else 0.0
    return np.asarray(np.exp(log_binomial + log_power - (simulated + k + 1) * np.log1p(strength)))
    ### END SOLUTION


def template_posterior(
    sigmas: Array, counts: Counts, signal: Counts, background: Counts, alpha: float, beta: float
) -> Array:
    """The density p(σ | D), with a and b integrated out. `signal` holds A, and `background` B.

    A simulated signal event stands for α real events per pb, and a background one for β. By step 3,
    aᵢ/α ~ Gamma(Aᵢ + 1) and bᵢ/β ~ Gamma(Bᵢ + 1), all independent. So the integral over every a and
    b is a product of double integrals, one for each bin.

    Step 5. Expand (aσ + b)^D by the binomial theorem, and show that

        Poisson(D | aσ + b) = Σₖ Poisson(k | aσ) Poisson(D − k | b)        k = 0, 1, …, D

    In words: k of the D events are signal, and you add up the possibilities.

    Step 6. Each term now has a in one factor and b in the other, so step 4 integrates both. What
    are the two strengths? Multiply the bins, and you should find

        L(σ) = Πᵢ Σₖ P(k | Aᵢ, ασ) P(Dᵢ − k | Bᵢ, β)

    Step 2 makes this the posterior. With hundreds of bins the product underflows, so sum its logs.

    >>> counts, signal, background = np.array([1, 4]), np.array([2, 20]), np.array([15, 3])
    >>> template_posterior(np.array([0.0, 2, 4]), counts, signal, background, 0.1, 0.1).round(3)
    array([0.005, 0.449, 0.098])
    """
    ### BEGIN SOLUTION
    signal_strength, background_strength = alpha * sigmas, np.array([beta])
    log_l = np.zeros(len(sigmas))
    for count, n_signal, n_background in zip(counts, signal, background, strict=True):
        terms = [
            averaged_poisson(k, n_signal, signal_strength)
            * averaged_poisson(count - k, n_background, background_strength)
            for k in range(count + 1)
        ]
        log_l += np.log(sum(terms))
    return flat_posterior(sigmas, log_l)[0]
    ### END SOLUTION


def marked_log_likelihood(
    sigmas: Array, a_marks: Array, b_marks: Array, a_total: float, b_total: float
) -> Array:
    """ln L at each of `sigmas` without any bins, when the functions a(x) and b(x) are known.

    Return to step 1, and let the bins shrink to a width Δx, so that aᵢ = a(xᵢ) Δx and bᵢ likewise.
    In the end a bin holds one event or none. Every bin gives exp(−μᵢ), and one with an event also
    gives μᵢ. Drop the factors Δx (why may you?), and the marked Poisson likelihood remains:

        L(σ) = exp(−aσ − b) Πᵢ (a(xᵢ)σ + b(xᵢ))        a = ∫ a(x) dx        b = ∫ b(x) dx

    The product runs over the events. `a_marks` and `b_marks` hold a(xᵢ) and b(xᵢ) > 0 for each, and
    `a_total` and `b_total` the integrals. There may be a thousand events, or none.

    >>> a_marks, b_marks = np.array([6.0, 1.0]), np.array([1.0, 4.0])
    >>> marked_log_likelihood(np.array([0.0, 1.0]), a_marks, b_marks, 2.0, 3.0).round(3)
    array([-1.614, -1.445])
    """
    ### BEGIN SOLUTION
    rates = sigmas[:, None] * a_marks + b_marks
    expected_events = a_total * sigmas + b_total
    return np.asarray(np.log(rates).sum(axis=1) - expected_events)
    ### END SOLUTION


def shrinking_bins(
    sigmas: Array,
    events: Array,
    a_below: Callable[[Array], Array],
    b_below: Callable[[Array], Array],
    signal_events: Array,
    background_events: Array,
    alpha: float,
    beta: float,
    bin_numbers: list[int],
) -> tuple[Array, Array]:
    """Are more bins better? Return (known, simulated), each of shape (len(bin_numbers), 2).

    All marks lie between 0 and 1. For each of `bin_numbers`, cut that range into so many equal bins
    and count `events`. A row of a table is the posterior's (mean, sd), found in one of two ways:

    - known: a_below(x) = ∫₀ˣ a(x′) dx′ and b_below(x) give the exact aᵢ and bᵢ.
    - simulated: A and B are histograms of the marks `signal_events` and `background_events`.

    `template_posterior` gives only a density. Hand its log to `flat_posterior` for the mean and sd.

    `known` approaches the marked likelihood's answer. `simulated` collapses towards σ = 0, with
    an ever smaller sd. The cause is step 3's extra count: M bins add βM events to the background
    and αM to a, until no signal is needed. So keep the bins of a template well filled.

    >>> sigmas, events = np.linspace(0, 12, 121), np.array([0.11, 0.61, 0.71, 0.83, 0.91, 0.95])
    >>> u = (np.arange(20) + 0.5) / 20
    >>> model = lambda x: 2 * x**2, lambda x: 2 * x, np.sqrt(u), u, 0.1, 0.1
    >>> known, simulated = shrinking_bins(sigmas, events, *model, [2, 50])
    >>> known.round(2).tolist(), simulated.round(2).tolist()
    ([[2.68, 1.31], [2.59, 1.29]], [[2.6, 1.47], [0.43, 0.34]])
    """
    ### BEGIN SOLUTION
    known, simulated = [], []
    for n_bins in bin_numbers:
        edges = np.linspace(0, 1, n_bins + 1)
        counts, signal, background = (
            np.histogram(marks, edges)[0] for marks in (events, signal_events, background_events)
        )
        a, b = np.diff(a_below(edges)), np.diff(b_below(edges))
        known.append(flat_posterior(sigmas, binned_log_likelihood(sigmas, counts, a, b))[1:])
        density = template_posterior(sigmas, counts, signal, background, alpha, beta)
        with np.errstate(divide="ignore"):  # far out, the density is 0
            simulated.append(flat_posterior(sigmas, np.log(density))[1:])
    return np.array(known), np.array(simulated)
    ### END SOLUTION


def two_mark_analysis(
    sigmas: Array,
    events: Array,
    signal_events: Array,
    background_events: Array,
    alpha: float,
    beta: float,
    edges: Array,
    bandwidths: Array,
) -> tuple[Array, Array]:
    """Measure σ from events with two marks (x, y), with bins and without. Samples are (N, 2).

    In two dimensions, well-filled bins are coarse. The way out is to smooth the simulated events
    (xⱼ, yⱼ) with a kernel density estimate, and to use the marked likelihood with

        a(x, y) = α Σⱼ exp(−((x − xⱼ)² + (y − yⱼ)²) / (2h²)) / (2πh²)

    summed over `signal_events`. Each bump has area α, so you know the integral a. b(x, y) is made
    likewise, from β and `background_events`.

    Return (binned, smoothed). `binned` is the posterior's (mean, sd) from `template_posterior`, on
    the square grid of bins that has `edges` along both axes. No point lies outside. `smoothed` has
    shape (len(bandwidths), 2), with the (mean, sd) from the marked likelihood for each h.
    No graded h is so small that a(x, y) or b(x, y) underflows to 0.

    Coarse bins mix signal with background, which costs precision. A bad density costs more: it
    moves the mean, and the posterior, which takes a(x, y) and b(x, y) as exact, gives no warning.

    >>> sigmas, events = np.linspace(0, 12, 121), np.array([[1.0, 1], [1, 0.5], [-1, -1]])
    >>> signal, background = np.ones((10, 2)), -np.ones((20, 2))
    >>> edges, bandwidths = np.array([-2.0, 0, 2]), np.array([0.5, 5.0])
    >>> binned, smoothed = two_mark_analysis(
    ...     sigmas, events, signal, background, 0.1, 0.1, edges, bandwidths
    ... )
    >>> binned.round(1).tolist(), smoothed.round(1).tolist()
    ([2.5, 1.7], [[3.0, 1.7], [2.5, 1.8]])
    """
    ### BEGIN SOLUTION
    counts, signal, background = (
        np.histogramdd(marks, [edges, edges])[0].ravel().astype(int)
        for marks in (events, signal_events, background_events)
    )
    density = template_posterior(sigmas, counts, signal, background, alpha, beta)
    with np.errstate(divide="ignore"):  # far out, the density is 0
        binned = flat_posterior(sigmas, np.log(density))[1:]

    def bumps(sample: Array, h: float) -> Array:
        squares = ((events[:, None] - sample) ** 2).sum(axis=2)
        return np.asarray(np.exp(-squares / (2 * h**2)).sum(axis=1) / (2 * np.pi * h**2))

    smoothed = []
    a_total, b_total = alpha * len(signal_events), beta * len(background_events)
    for h in bandwidths:
        a_marks, b_marks = alpha * bumps(signal_events, h), beta * bumps(background_events, h)
        log_l = marked_log_likelihood(sigmas, a_marks, b_marks, a_total, b_total)
        smoothed.append(flat_posterior(sigmas, log_l)[1:])
    return np.array(binned), np.array(smoothed)
    ### END SOLUTION


if __name__ == "__main__":
    import matplotlib.pyplot as plt

    def a_below(x: Array) -> Array:
        return 10 * x**4  # a(x) = 40x³ rises towards 1

    def b_below(x: Array) -> Array:
        return 60 * x * (2 - x)  # b(x) = 120 (1 − x) falls

    # A toy with σ = 3 pb, a = 10 events per pb and b = 60. Each template has 600 events.
    rng = np.random.default_rng(1)
    sigmas, truth, alpha, beta = np.linspace(0, 9, 181), 3.0, 10 / 600, 60 / 600
    figure, (left, middle, right) = plt.subplots(1, 3, figsize=(14, 4.2), layout="constrained")
    left.set(xlabel="σ (pb)", ylabel="posterior density", xlim=(0, 7), title="One mark")
    middle.set(xlabel="bins", ylabel="σ (pb), mean ± sd", xscale="log", title="Shrinking bins")
    right.set(xlabel="bandwidth", ylabel="σ (pb), mean ± sd", xscale="log", title="Two marks")
    left.axvline(truth, color="k", ls="--", lw=1)
    for axes in (middle, right):
        axes.axhline(truth, color="k", ls="--", lw=1, label="truth")
    try:
        events = np.r_[rng.beta(4, 1, 30), rng.beta(1, 2, 60)]
        samples = rng.beta(4, 1, 600), rng.beta(1, 2, 600)
        edges = np.linspace(0, 1, 6)
        counts = np.histogram(events, edges)[0]
        log_l = binned_log_likelihood(
            sigmas, counts, *(np.diff(f(edges)) for f in (a_below, b_below))
        )
        left.plot(sigmas, flat_posterior(sigmas, log_l)[0], label="5 bins, known a and b")
        for n_bins, style in ((5, "-"), (600, ":")):
            counts, signal, background = (
                np.histogram(marks, n_bins, (0, 1))[0] for marks in (events, *samples)
            )
            density = template_posterior(sigmas, counts, signal, background, alpha, beta)
            left.plot(sigmas, density, "C1", ls=style, label=f"{n_bins} bins, simulated")
        left.legend()

        log_l = marked_log_likelihood(sigmas, 40 * events**3, 120 * (1 - events), 10, 60)
        _, mean, sd = flat_posterior(sigmas, log_l)
        middle.axhspan(mean - sd, mean + sd, color="0.88", label="marked likelihood")
        numbers = [1, 3, 10, 30, 100, 300, 1000, 3000]
        tables = shrinking_bins(sigmas, events, a_below, b_below, *samples, alpha, beta, numbers)
        for table, shift, label in zip(tables, (0.92, 1.08), ("known", "simulated"), strict=True):
            middle.errorbar(shift * np.array(numbers), *table.T, fmt="o", label=f"{label} a and b")
        middle.legend(loc="lower left")

        # The signal is a narrow spot on a wide background.
        events = np.r_[rng.normal(0.3, 0.35, (30, 2)), rng.normal(0, 1.2, (60, 2))]
        samples = rng.normal(0.3, 0.35, (600, 2)), rng.normal(0, 1.2, (600, 2))
        edges, widths = np.linspace(-6, 6, 4), np.geomspace(0.03, 3, 9)
        (mean, sd), table = two_mark_analysis(sigmas, events, *samples, alpha, beta, edges, widths)
        right.axhspan(mean - sd, mean + sd, color="C1", alpha=0.2, lw=0, label="3 × 3 bins")
        right.errorbar(widths, *table.T, fmt="o", label="kernel estimates")
        right.legend(loc="upper left")
    except NotImplementedError:
        print("The picture grows as you fill in more functions.")
    plt.show()
