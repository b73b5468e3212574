"""Confidence intervals: how well do you know α and β?

You have fitted f(x) ∝ 1 + αx + βx² to 2,000 events. Another 2,000 would give other numbers. How far
from the truth might yours be? The answer lies in how fast ln L falls away from its maximum:

    Δ(α, β) = 2 (ln L_max − ln L(α, β))

For a Gaussian likelihood, Δ is the squared distance from the maximum in standard deviations. So
Δ = 1 marks 1σ and Δ = 4 marks 2σ. Mind the factor 2: at 1σ, ln L itself has fallen by only ½.

A 68.27% confidence interval is a promise about the recipe: in 68.27% of repeated experiments, the
interval that it gives holds the true value. That share is its coverage. You will write four
recipes, and then test the promise. With α = β = 0.5 on [−0.95, 0.95], they should all find that α
scatters by about 0.05 and β by about 0.11.

Fill in the functions in order, and run `grade intervals` as you go. `python intervals.py` draws
your results for that case.

Rules
- `log_l(alpha, beta)` takes two numbers and gives ln L, not −ln L. The graded ones are skewed and
  correlated, and their two parameters differ greatly in size.
- `landscape[i, j]` is ln L at (alphas[i], betas[j]), and −inf where that is impossible. Both axes
  rise. ln L_max is the landscape's highest entry.
- `intervals` is always [[α_low, α_high], [β_low, β_high]]: the ends, not distances from the fit.
- Do not change an argument in place. Formulas are checked to five digits.
- Draw random numbers from `rng`, a numpy Generator, and set no seed inside a function.
- iminuit.Minuit is forbidden in `curvature_errors`. Its turn comes in `hesse_and_minos`.
"""

import math
from collections.abc import Callable

import numpy as np
from iminuit import Minuit
from numpy.typing import NDArray

Array = NDArray[np.float64]
LogL = Callable[[float, float], float]


def curvature_errors(log_l: LogL, best: Array, steps: Array) -> tuple[float, float, float]:
    """(σ_α, σ_β, ρ) from the curvature of ln L at its maximum `best` = (α, β).

    Let H be the 2 × 2 matrix of the second derivatives of −ln L. The covariance is its inverse:

        V = H⁻¹        σ_α = √V₀₀        σ_β = √V₁₁        ρ = V₀₁ / (σ_α σ_β)

    Take the derivatives of F = −ln L by central differences, with `steps` = (h, k):

        H₀₀ = (F(α + h, β) − 2 F(α, β) + F(α − h, β)) / h²        and likewise H₁₁ with k
        H₀₁ = (F(α + h, β + k) − F(α + h, β − k) − F(α − h, β + k) + F(α − h, β − k)) / (4hk)

    No one step suits all parameters: too long a step feels the skew, and too short a one rounding.

    >>> log_l = lambda a, b: -(a**2) + a * b - b**2 / 2
    >>> np.round(curvature_errors(log_l, np.zeros(2), np.array([0.001, 0.002])), 3)
    array([1.   , 1.414, 0.707])
    """
    ### BEGIN SOLUTION
    h, k = steps

    def cost(i: int, j: int) -> float:
        return -log_l(best[0] + i * h, best[1] + j * k)

    along_alpha = (cost(1, 0) - 2 * cost(0, 0) + cost(-1, 0)) / h**2
    along_beta = (cost(0, 1) - 2 * cost(0, 0) + cost(0, -1)) / k**2
    mixed = (cost(1, 1) - cost(1, -1) - cost(-1, 1) + cost(-1, -1)) / (4 * h * k)
    hessian = np.array([[along_alpha, mixed], [mixed, along_beta]])
    covariance = np.linalg.inv(hessian)
    sigma_alpha, sigma_beta = np.sqrt(np.diag(covariance))
    return sigma_alpha, sigma_beta, covariance[0, 1] / (sigma_alpha * sigma_beta)
    ### END SOLUTION


def profile_intervals(alphas: Array, betas: Array, landscape: Array, threshold: float) -> Array:
    """The `intervals` within which each parameter's profile has Δ ≤ `threshold`.

    You do not know β, so for each α you must let β take its best value. This is the profile:

        Δ(α) = the least Δ(α, β) over all betas        and likewise Δ(β)

    A slice, with β held at the fit, pretends that β is known, and gives too short an interval.
    Unlike the curvature, the profile follows a skewed peak, so its interval can be asymmetric.

    Each profile crosses the threshold once on each side, well inside the grid. Find the crossing on
    the straight line between the two values of Δ that lie around it.

    >>> grid = np.arange(-4.0, 5.0)
    >>> landscape = -0.5 * (grid[:, None] ** 2 + (grid - grid[:, None]) ** 2)
    >>> profile_intervals(grid, grid, landscape, 3.0).round(3)
    array([[-1.667,  1.667],
           [-2.333,  2.333]])
    """
    ### BEGIN SOLUTION
    delta = 2 * (landscape.max() - landscape)
    profiles = delta.min(axis=1), delta.min(axis=0)
    intervals = []
    for values, profile in zip((alphas, betas), profiles, strict=True):
        first, last = np.flatnonzero(profile <= threshold)[[0, -1]]
        pairs = [first, first - 1], [last, last + 1]  # inside first: np.interp needs Δ to rise
        intervals.append([np.interp(threshold, profile[pair], values[pair]) for pair in pairs])
    return np.array(intervals)
    ### END SOLUTION


def confidence_region(landscape: Array, n_sigma: float) -> tuple[float, NDArray[np.bool_]]:
    """The joint region of both parameters, as (threshold, inside).

    "n σ" is only a name for a probability, that of a Gaussian within ±n standard deviations:

        CL = erf(n / √2)        68.27%, 95.45% and 99.73% for n = 1, 2 and 3

    To hold two true values at once is harder than to hold one. Δ at the truth follows a χ² with two
    degrees of freedom, so that P(Δ ≤ t) = 1 − exp(−t/2). Solve for the threshold t that gives CL.
    You should get 2.30, 6.18 and 11.83, but `n_sigma` need not be a whole number.

    `inside` has the shape of the landscape, and is True where Δ ≤ threshold.

    >>> threshold, inside = confidence_region(np.array([[-10.0, -11.0], [-12.0, -np.inf]]), 1.0)
    >>> round(threshold, 2), inside.tolist()
    (2.3, [[True, True], [False, False]])
    """
    ### BEGIN SOLUTION
    cl = math.erf(n_sigma / math.sqrt(2))
    threshold = -2 * math.log(1 - cl)
    return threshold, 2 * (landscape.max() - landscape) <= threshold
    ### END SOLUTION


def hesse_and_minos(log_l: LogL, start: Array) -> tuple[Array, Array]:
    """Minuit's cross-check of your first two tasks, as ((σ_α, σ_β), intervals), both at 1σ.

    HESSE takes the curvature. MINOS follows the profile, with a fit at each point and no grid.

        minuit = Minuit(cost, *start)    # cost(a, b) is minimised
        minuit.errordef = ...            # how much the cost rises at 1σ; the default is 1
        minuit.migrad()                  # the fit is now in minuit.values
        minuit.hesse()                   # the errors are now in minuit.errors
        minuit.minos()                   # minuit.merrors[i].lower and .upper

    `lower` and `upper` are signed distances from the fit. `start` is near the maximum, not on it.

    >>> log_l = lambda a, b: 3 * math.log(abs(a)) - a - (b - 1) ** 2 / 8
    >>> errors, intervals = hesse_and_minos(log_l, np.array([2.5, 0.5]))
    >>> np.round(errors, 1), np.round(intervals, 1).tolist()
    (array([1.7, 2. ]), [[1.6, 5.1], [-1.0, 3.0]])
    """
    ### BEGIN SOLUTION
    minuit = Minuit(lambda a, b: -log_l(a, b), *start)
    minuit.errordef = Minuit.LIKELIHOOD
    minuit.migrad().hesse()
    best, errors = np.array(minuit.values), np.array(minuit.errors)
    minuit.minos()
    distances = np.array([[found.lower, found.upper] for found in minuit.merrors.values()])
    return errors, best[:, None] + distances
    ### END SOLUTION


def bootstrap(
    simulate: Callable[[int, float, float, np.random.Generator], Array],
    fit: Callable[[Array], tuple[float, float]],
    data: Array,
    n_experiments: int,
    rng: np.random.Generator,
) -> Array:
    """The parametric bootstrap: the estimates of pseudo-experiments, of shape (n_experiments, 2).

    You cannot repeat the experiment, but you can simulate it, with your fit standing in for the
    truth. `fit(events)` gives (α, β), and `simulate(n, alpha, beta, rng)` gives n events.

    1. Fit the data.
    2. From that fit, simulate as many events as the data have, and fit them.
    3. Repeat step 2 `n_experiments` times, always from the fit of step 1.

    This needs no parabola and no large sample, only a model that you can simulate.

    >>> simulate = lambda n, mean, width, rng: rng.normal(mean, width, n)
    >>> fit = lambda events: (events.mean(), events.std())
    >>> data = np.array([3.0, 7.0] * 50)
    >>> estimates = bootstrap(simulate, fit, data, 1000, np.random.default_rng(1))
    >>> np.shape(estimates), np.std(estimates, axis=0).round(1)
    ((1000, 2), array([0.2, 0.1]))
    """
    ### BEGIN SOLUTION
    alpha, beta = fit(data)
    estimates = []
    for _ in range(n_experiments):
        events = simulate(len(data), alpha, beta, rng)
        estimates.append(fit(events))
    return np.array(estimates)
    ### END SOLUTION


def bootstrap_summary(estimates: Array, cl: float) -> tuple[Array, Array]:
    """((σ_α, σ_β), intervals) from the bootstrap's estimates, of shape (N, 2).

    Each σ is a standard deviation, with N − 1 in the denominator (ddof=1). Each interval is
    central: it holds the share `cl` of the estimates, and leaves equal shares below and above. Its
    ends are quantiles, interpolated as `np.quantile` does by default.

    >>> estimates = np.array([[1.0, 0.0], [2.0, 0.0], [3.0, 10.0], [4.0, 20.0], [5.0, 70.0]])
    >>> errors, intervals = bootstrap_summary(estimates, 0.5)
    >>> np.round(errors, 2), np.round(intervals, 2).tolist()
    (array([ 1.58, 29.15]), [[2.0, 4.0], [0.0, 20.0]])
    """
    ### BEGIN SOLUTION
    errors = estimates.std(axis=0, ddof=1)
    tail = (1 - cl) / 2
    return errors, np.quantile(estimates, [tail, 1 - tail], axis=0).T
    ### END SOLUTION


def coverage_study(
    alphas: Array, betas: Array, landscapes: Array, truth: Array
) -> tuple[Array, Array]:
    """Do your recipes keep their promise? Return (shares, errors), each of shape (4,).

    `landscapes[k]` comes from pseudo-experiment k of N. All were simulated at `truth` = (α, β),
    which is a point of the grid. `shares` tells in what share of them, from 0 to 1,

    0. the 1σ profile interval of α holds the true α,
    1. that of β holds the true β,
    2. both do so at once,
    3. the joint 1σ region holds the truth.

    `errors` are the binomial errors √(share (1 − share) / N). Three of the shares should come out
    near 68.27%. Which one falls short, and why does it depend on the correlation?

    >>> grid = np.arange(-5.0, 5.5, 0.5)
    >>> peaks = [(0.0, 0.5), (0.5, 0.0), (0.0, 1.5), (2.0, 2.0)]
    >>> landscapes = np.array([-((grid[:, None] - a) ** 2 + (grid - b) ** 2) / 2 for a, b in peaks])
    >>> np.round(coverage_study(grid, grid, landscapes, np.zeros(2)), 3)
    array([[0.75 , 0.5  , 0.5  , 0.75 ],
           [0.217, 0.25 , 0.25 , 0.217]])
    """
    ### BEGIN SOLUTION
    i, j = np.abs(alphas - truth[0]).argmin(), np.abs(betas - truth[1]).argmin()
    hits = []
    for landscape in landscapes:
        lows, highs = np.transpose(profile_intervals(alphas, betas, landscape, 1.0))
        has_alpha, has_beta = (lows <= truth) & (truth <= highs)
        _, inside = confidence_region(landscape, 1.0)
        hits.append([has_alpha, has_beta, has_alpha and has_beta, inside[i][j]])
    shares = np.mean(hits, axis=0)
    return shares, np.sqrt(shares * (1 - shares) / len(landscapes))
    ### END SOLUTION


if __name__ == "__main__":
    import matplotlib.pyplot as plt

    # To keep this picture quick, an event is the number of its bin, out of 100 narrow ones.
    x, rng = np.linspace(-0.9405, 0.9405, 100), np.random.default_rng(3)

    def chances(alpha: float, beta: float) -> Array:
        heights = np.maximum(1 + alpha * x + beta * x**2, 1e-9)
        return np.asarray(heights / heights.sum())

    def simulate(n: int, alpha: float, beta: float, rng: np.random.Generator) -> Array:
        return np.asarray(rng.choice(100, n, p=chances(alpha, beta)))

    def log_likelihood_of(events: Array) -> LogL:
        counts = np.bincount(events.astype(int), minlength=100)
        return lambda alpha, beta: float(counts @ np.log(chances(alpha, beta)))

    def fit(events: Array) -> tuple[float, float]:
        log_l = log_likelihood_of(events)
        alpha, beta = Minuit(lambda a, b: -2 * log_l(a, b), 0.5, 0.5).migrad().values
        return alpha, beta

    figure, (left, middle, right) = plt.subplots(1, 3, figsize=(14, 4.2), layout="constrained")
    left.set(xlabel="α", ylabel="β", title="2,000 events: the 1σ, 2σ and 3σ regions")
    middle.set(xlabel="β", title="Five 1σ intervals of β")
    right.set(ylabel="coverage", ylim=(0.4, 0.8), title="1,000 pseudo-experiments")
    data = simulate(2000, 0.5, 0.5, rng)
    log_l, best = log_likelihood_of(data), np.array(fit(data))
    alphas, betas = np.linspace(0.2, 0.9, 71), np.linspace(-0.1, 1.3, 71)
    log_chances: Array = np.log([[chances(alpha, beta) for beta in betas] for alpha in alphas])
    landscape: Array = log_chances @ np.bincount(data.astype(int), minlength=100).astype(float)

    def draw(name: str, interval: Array) -> None:
        middle.plot(interval, [name, name], "|-", lw=2, ms=12)

    middle.axvline(best[1], color="0.6", lw=1)
    middle.yaxis.set_inverted(True)
    try:
        _, sigma, _ = curvature_errors(log_l, best, np.array([0.001, 0.002]))
        draw("curvature", best[1] + np.array([-sigma, sigma]))
        draw("profile", profile_intervals(alphas, betas, landscape, 1.0)[1])
        levels = [0.0] + [confidence_region(landscape, n)[0] for n in (1, 2, 3)]
        left.contourf(alphas, betas, 2 * (landscape.max() - landscape.T), levels, cmap="Blues_r")
        left.plot(0.5, 0.5, "w*", ms=14, mec="k", zorder=3, label="truth")
        errors, intervals = hesse_and_minos(log_l, np.array([0.5, 0.5]))
        draw("HESSE", best[1] + np.array([-errors[1], errors[1]]))
        draw("MINOS", intervals[1])
        estimates = np.array(bootstrap(simulate, fit, data, 300, rng))
        left.plot(*estimates.T, "C1.", ms=3, label="bootstrap")
        left.legend(loc="upper left")
        draw("bootstrap", bootstrap_summary(estimates, 0.6827)[1][1])

        counts = rng.multinomial(2000, chances(0.5, 0.5), 1000).astype(float)
        landscapes = np.tensordot(counts, log_chances, (1, 2))
        shares, errors = coverage_study(alphas, betas, landscapes, np.array([0.5, 0.5]))
        right.errorbar(["α", "β", "both at once", "joint region"], shares, errors, fmt="o")
        right.axhline(0.6827, color="k", ls="--", label="68.27%")
        right.margins(x=0.15)
        right.legend()
    except NotImplementedError:
        print("The picture grows as you fill in more functions.")
    plt.show()
