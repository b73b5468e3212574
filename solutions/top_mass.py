"""The top quark's mass, from unbinned templates.

A collider gives 2,000 events, and in each a reconstructed mass x. It is not the top's mass mₜ:
jets lose energy, and sometimes the wrong jets are combined. No formula gives the density p(x | mₜ),
but a simulation can draw from it. So, for each mass hypothesis, simulate 5,000 events, a template,
and let their kernel density estimate stand in for p(x | mₜ). The best mass minimises

    l(mₜ) = −Σᵢ ln p(xᵢ | mₜ)

But the estimate is not the true density. A finite template adds noise that the curvature of l knows
nothing of, and the bandwidth blurs the peak. Pseudo-experiments measure what both cost. The
simulation here is a toy with the right look, not a model of any detector.

Fill in the functions in order, and run `grade top-mass` as you go, which uses small samples.
`python top_mass.py` runs the full-size analysis with your functions. Do the `kde` exercise first.

Rules
- Masses are in GeV. Samples are 1-D numpy arrays.
- Do not change an argument in place. Formulas are checked to five digits.
- Draw random numbers from `rng`, a numpy Generator, and set no seed inside a function.
- Write the density estimate yourself: scipy.stats.gaussian_kde and sklearn.neighbors.KernelDensity
  are forbidden.
"""

from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

Array = NDArray[np.float64]


def simulate_events(n: int, mass: float, rng: np.random.Generator) -> Array:
    """`n` independent reconstructed masses from the toy. Each event is, with probability

        0.7, in the peak:   x = mass · (1 − 0.07 G)     G from `rng.gumbel()`, location 0, scale 1
        0.3, in the tail:   x = 80 + T                  T from a gamma of shape 3, scale 0.2 · mass

    G is skewed upwards, so the peak is skewed downwards, as lost energy makes it. The tail is the
    wrong combinations. The toy must work for any positive `mass`.

    >>> events = simulate_events(100_000, 172.5, np.random.default_rng(1))
    >>> events.shape, round(float(events.mean()))
    ((100000,), 171)
    """
    ### BEGIN SOLUTION
    peak = mass * (1 - 0.07 * rng.gumbel(size=n))
    tail = 80 + rng.gamma(3, 0.2 * mass, n)
    return np.where(rng.random(n) < 0.7, peak, tail)
    ### END SOLUTION


def neg_log_likelihood(events: Array, template: Array, bandwidth: float) -> float:
    """l = −Σᵢ ln p(xᵢ), where p is the Gaussian estimate from the N points tⱼ of `template`:

        p(x) = 1 / (N h √(2π)) Σⱼ exp(−(x − tⱼ)² / (2h²))        h = bandwidth

    For an event far from every template point, each term underflows to zero, and l would be
    infinite. It must be finite and exact there too, so do not add a floor. Instead take the largest
    exponent A out in front: ln Σⱼ exp(aⱼ) = A + ln Σⱼ exp(aⱼ − A).

    >>> round(neg_log_likelihood(np.array([170.0]), np.array([165.0, 175.0]), 5.0), 4)
    3.0284
    >>> round(neg_log_likelihood(np.array([675.0]), np.array([165.0, 175.0]), 5.0), 2)
    5003.22
    """
    ### BEGIN SOLUTION
    exponents = -0.5 * ((events[:, None] - template) / bandwidth) ** 2  # a row for each event
    largest = exponents.max(axis=1)
    log_sums = largest + np.log(np.exp(exponents - largest[:, None]).sum(axis=1))
    log_p = log_sums - np.log(len(template) * bandwidth * np.sqrt(2 * np.pi))
    return float(-log_p.sum())
    ### END SOLUTION


def likelihood_curve(events: Array, templates: list[Array], bandwidth: float) -> Array:
    """l for each mass hypothesis, in the order of `templates`. Do not subtract the minimum.

    The templates may differ in size.

    >>> templates = [np.array([160.0]), np.array([165.0, 175.0])]
    >>> likelihood_curve(np.array([170.0]), templates, 5.0).round(2)
    array([4.53, 3.03])
    """
    ### BEGIN SOLUTION
    return np.array([neg_log_likelihood(events, template, bandwidth) for template in templates])
    ### END SOLUTION


def fit_parabola(masses: Array, curve: Array) -> tuple[float, float]:
    """Read (mass, error) off the curve l(mₜ), given at five or more increasing `masses`.

    Near its minimum, l ≈ l₀ + (mₜ − mass)² / (2 error²): it rises by ½ at one standard deviation.
    Further out it is no parabola. So take five neighbouring points: the lowest and two on each
    side, or the first or last five if the lowest is too near an end. Fit a parabola to them by
    unweighted least squares. The graded parabolas all open upwards.

    >>> masses = np.array([168.0, 170, 172, 174, 176, 178])
    >>> np.round(fit_parabola(masses, 900 + (masses - 173) ** 2 / 8), 3)
    array([173.,   2.])
    """
    ### BEGIN SOLUTION
    first = min(max(int(np.argmin(curve)) - 2, 0), len(curve) - 5)
    near = slice(first, first + 5)
    a, b, _ = np.polyfit(masses[near], curve[near], 2)
    return float(-b / (2 * a)), float(1 / np.sqrt(2 * a))
    ### END SOLUTION


def plot_curve(masses: Array, curve: Array, mass: float, error: float) -> Figure:
    """Draw the curve l(mₜ) with the fit from `fit_parabola`, and return the figure.

    In one panel, draw the points l − min l against `masses`. Then choose 20 or more masses, which
    reach at least from mass − error to mass + error, and draw there the parabola

        y = (mₜ − mass)² / (2 error²)

    Label both axes, and give the unit GeV on the x axis. Only the data and the labels are graded:
    the style is yours.

    >>> masses = np.array([168.0, 170, 172, 174, 176])
    >>> figure = plot_curve(masses, 900 + (masses - 172) ** 2 / 8, 172.0, 2.0)
    >>> "GeV" in figure.axes[0].get_xlabel()
    True
    """
    ### BEGIN SOLUTION
    figure, axes = plt.subplots()
    axes.plot(masses, curve - curve.min(), "o")
    fine = np.linspace(mass - 3 * error, mass + 3 * error)
    axes.plot(fine, (fine - mass) ** 2 / (2 * error**2))
    axes.set(xlabel="top mass (GeV)", ylabel="l − min l")
    return figure
    ### END SOLUTION


def pull_summary(estimates: Array, errors: Array, true_mass: float) -> tuple[float, float, float]:
    """Judge a method by many pseudo-experiments. Return (bias, pull_mean, pull_width).

    The bias is the mean of estimate − true_mass. An experiment's pull is that difference over its
    own error. The pulls should have mean 0 and width 1 (their standard deviation, with ddof=1).
    A width of 1.3 means that the errors you quote are too small by that factor.

    >>> pull_summary(np.array([171.0, 173.0, 178.0]), np.array([1.0, 1.0, 2.0]), 172.0)
    (2.0, 1.0, 2.0)
    """
    ### BEGIN SOLUTION
    residuals = estimates - true_mass
    pulls = residuals / errors
    return float(residuals.mean()), float(pulls.mean()), float(pulls.std(ddof=1))
    ### END SOLUTION


def pseudo_experiments(
    simulate: Callable[[int, float, np.random.Generator], Array],
    masses: Array,
    true_mass: float,
    n_template: int,
    n_events: int,
    bandwidth: float,
    n_experiments: int,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Repeat the whole analysis `n_experiments` times. Return the arrays (estimates, errors).

    `simulate(n, mass, rng)` works like `simulate_events`, but may be another toy. Each time, draw
    a new template of `n_template` events for each of `masses`, and `n_events` new events at
    `true_mass`. Then compute the curve and fit the parabola. With the same templates throughout,
    their noise would pose as a bias, and the pulls would look too good.

    >>> simulate = lambda n, mass, rng: rng.normal(mass, 10, n)
    >>> masses, rng = np.linspace(160, 180, 5), np.random.default_rng(1)
    >>> estimates, errors = pseudo_experiments(simulate, masses, 170, 500, 100, 5.0, 30, rng)
    >>> estimates.shape, round(float(estimates.mean())), round(float(errors.mean()), 1)
    ((30,), 170, 1.1)
    """
    ### BEGIN SOLUTION
    estimates, errors = np.empty(n_experiments), np.empty(n_experiments)
    for k in range(n_experiments):
        templates = [simulate(n_template, mass, rng) for mass in masses]
        events = simulate(n_events, true_mass, rng)
        curve = likelihood_curve(events, templates, bandwidth)
        estimates[k], errors[k] = fit_parabola(masses, curve)
    return estimates, errors
    ### END SOLUTION


if __name__ == "__main__":

    def selected(n: int, mass: float, rng: np.random.Generator) -> Array:
        """Events in a window. Further out, templates are too thin, and one event can sway l."""
        events = simulate_events(2 * n, mass, rng)
        return events[(events > 110) & (events < 230)][:n]

    rng = np.random.default_rng(1)
    true_mass, masses = 172.5, np.arange(168.5, 177.0, 1.0)
    figure, (left, middle, right) = plt.subplots(1, 3, figsize=(14, 4.2), layout="constrained")
    left.set(xlabel="reconstructed mass (GeV)", ylabel="density", title="The toy, in a mass window")
    middle.set(xlabel="top mass (GeV)", ylabel="l − min", title="2,000 events, templates of 5,000")
    right.set(xlabel="pull", ylabel="pseudo-experiments", title="500 events each")
    try:
        events = selected(2000, true_mass, rng)
        templates = [selected(5000, mass, rng) for mass in masses]
        bins = list(range(110, 231, 4))
        left.hist(events, bins, density=True, color="0.8", label="events")
        for k in (0, -1):
            label = f"template at {masses[k]} GeV"
            left.hist(templates[k], bins, density=True, histtype="step", label=label)
        left.margins(y=0.35)
        left.legend(loc="upper left")

        curve = likelihood_curve(events, templates, 3.0)
        middle.plot(masses, curve - curve.min(), "ko")
        mass, error = fit_parabola(masses, curve)
        middle.axvspan(mass - error, mass + error, alpha=0.3, label=f"{mass:.2f} ± {error:.2f} GeV")
        middle.axvline(true_mass, color="k", ls="--", label="truth")
        middle.legend(loc="upper center", framealpha=1)

        wide = np.linspace(160.5, 184.5, 5)
        for size, h in ((1000, 6.0), (200, 6.0), (1000, 15.0)):
            fits = pseudo_experiments(selected, wide, true_mass, size, 500, h, 60, rng)
            bias, _, width = pull_summary(*fits, true_mass)
            label = f"template {size}, h = {h:g}: bias {bias:+.1f} GeV, width {width:.1f}"
            pulls = (fits[0] - true_mass) / fits[1]
            right.hist(pulls, 24, range=(-6, 6), histtype="step", lw=1.5, label=label)
        right.margins(y=0.35)
        right.legend(loc="upper center")
    except NotImplementedError:
        print("The picture grows as you fill in more functions.")
    plt.show()
