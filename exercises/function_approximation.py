"""Function approximation: from least risk to Bayes.

A calibration gives N noisy pairs (xᵢ, yᵢ), and no theory gives the curve. What y should you predict
at a new x? Every method, from a straight line to a neural network, makes three choices:

    a function class    f(x, w), with adjustable weights w
    a loss              the cost of predicting f when the outcome is y, such as (y − f)²
    a constraint        which keeps a flexible f from following the noise

You want the least risk, which is the mean loss on data yet to come. You can compute only the mean
loss on the data that you have. The first four tasks are about the gap between the two.

Bayes reads the same choices as probabilities: the loss is −ln of a likelihood, and the constraint
is −ln of a prior. The best fit is then merely the most probable of many functions. The last three
tasks average over all of them, which also tells you how far to trust the result.

Fill in the functions in order, and run `grade function-approximation` as you go.
`python function_approximation.py` draws your results.

Rules
- `x` and `y` have shape (N,), and are not sorted. A `design` matrix has shape (N, P): a row for
  each point, and a column for each of the P weights.
- Do not change an argument in place. Formulas are checked to five digits, so solve linear
  equations with np.linalg, not with a minimiser.
- Write the fits yourself: sklearn.linear_model.Ridge, sklearn.linear_model.RidgeCV,
  sklearn.linear_model.ridge_regression and sklearn.linear_model.BayesianRidge are forbidden.
"""

from collections.abc import Callable

import numpy as np
from iminuit import Minuit
from numpy.typing import NDArray

Array = NDArray[np.float64]


def design_matrix(x: Array, centres: Array, width: float) -> Array:
    """The function class: a constant plus a Gaussian bump of height wⱼ at each centre.

        f(x, w) = w₀ + Σⱼ wⱼ exp(−(x − cⱼ)² / (2 width²))

    It can take almost any shape, yet is linear in w. Return the design matrix Φ, of shape
    (len(x), 1 + len(centres)), for which `Φ @ w` is f at every x.

    >>> design_matrix(np.array([0.0, 2.0]), np.array([0.0, 4.0]), 2.0).round(3)
    array([[1.   , 1.   , 0.135],
           [1.   , 0.607, 0.607]])
    """
    # YOUR CODE HERE
    raise NotImplementedError


def empirical_risk(weights: Array, design: Array, y: Array, loss: str) -> float:
    """The mean loss of the predictions f = design @ weights, for a `loss` that is

        "squared":    (y − f)²
        "absolute":   |y − f|

    The loss decides what you learn. The f of least squared risk is the mean of y at each x. That of
    least absolute risk is the median, which an outlier hardly moves.

    >>> design, y = np.array([[1.0, 0.0], [1.0, 1.0]]), np.array([2.0, 0.0])
    >>> [empirical_risk(np.array([1.0, 2.0]), design, y, loss) for loss in ("squared", "absolute")]
    [5.0, 2.0]
    """
    # YOUR CODE HERE
    raise NotImplementedError


def fit_weights(design: Array, y: Array, penalty: float) -> Array:
    """The P weights of least squared risk, under a constraint on their size.

    A wild curve needs large weights that nearly cancel. Limiting Σ w² is the same as charging for
    it, with a Lagrange multiplier λ = `penalty` ≥ 0. So minimise

        1/N Σᵢ (yᵢ − (Φw)ᵢ)² + λ Σⱼ wⱼ²

    where the last sum includes w₀. Set the gradient to zero: that gives P linear equations for w.
    Mind the 1/N. This is called ridge regression, or weight decay. The equations have just one
    solution: where λ = 0, the columns of the graded Φ are independent.

    >>> design, y = np.array([[1.0, -1.0], [1.0, 1.0]]), np.array([1.0, 5.0])
    >>> fit_weights(design, y, 0.0), fit_weights(design, y, 1.0)
    (array([3., 2.]), array([1.5, 1. ]))
    """
    # YOUR CODE HERE
    raise NotImplementedError


def risk_curves(
    design: Array, y: Array, new_design: Array, new_y: Array, penalties: Array, n_folds: int
) -> tuple[Array, Array, Array]:
    """Which penalty predicts best? Return three arrays of squared risks, with one for each penalty.

    - training: fit all of (design, y), and take the risk on those same points. It always favours
      the smallest penalty.
    - new: the risk of that same fit on (new_design, new_y). This is the one that matters, but you
      seldom have data to spare.
    - cross-validated: estimates it from (design, y) alone. Point i belongs to fold i % n_folds. For
      each fold, fit all the other points and take the risk on the fold. Average over the folds.

    A risk never includes the penalty term. N is a multiple of `n_folds`.

    >>> ones, y = np.ones((4, 1)), np.array([1.0, 3.0, 1.0, 3.0])  # f is just a constant
    >>> risk_curves(ones, y, ones[:1], np.array([5.0]), np.array([0.0, 1.0]), 2)
    (array([1., 2.]), array([ 9., 16.]), array([4.  , 3.25]))
    """
    # YOUR CODE HERE
    raise NotImplementedError


def weight_posterior(
    design: Array, y: Array, noise: float, prior_width: float, new_design: Array
) -> tuple[Array, Array, Array]:
    """The posterior over the weights, and the band that it gives the function.

    Each yᵢ has Gaussian noise of standard deviation σ = `noise`. Each weight has a Gaussian prior
    about zero, of standard deviation τ = `prior_width`. Up to a constant,

        ln p(w | data) = −Σᵢ (yᵢ − f(xᵢ, w))² / (2σ²) − Σⱼ wⱼ² / (2τ²)

    As f is linear in w, this is a Gaussian. Its covariance C and mean m are

        C = (ΦᵀΦ / σ² + I / τ²)⁻¹        m = C Φᵀ y / σ²

    So m is `fit_weights` with λ = σ² / (N τ²), and the most probable f is also the average f.

    Return (mean, covariance, band), of shapes (P,), (P, P) and (len(new_design),). `band` is the
    standard deviation of f = φ · w for each row φ of `new_design`. It leaves out the noise of a
    new measurement. Remember that the weights are correlated.

    >>> weight_posterior(np.ones((3, 1)), np.array([1.0, 2.0, 5.0]), 2.0, 2.0, np.array([[3.0]]))
    (array([2.]), array([[1.]]), array([3.]))
    """
    # YOUR CODE HERE
    raise NotImplementedError


def network_log_posterior(
    weights: Array, x: Array, y: Array, noise: float, prior_width: float
) -> float:
    """ln p(w | data) by the formula of the last task, with no constant added, for a neural network.

    Fixed bumps cannot move to where they are needed. The network's H smooth steps can:

        f(x, w) = b + Σₕ vₕ tanh(aₕ + uₕ x)

    `weights` holds 3H + 1 numbers, in the order b, v₁ … v_H, a₁ … a_H, u₁ … u_H. All have the same
    prior. f is not linear in them, so the posterior is no Gaussian. It even has many equal peaks:
    swap two steps, or flip the signs of vₕ, aₕ and uₕ together, and f stays as it is.

    The next task needs f too, so give it a function of its own.

    >>> weights = np.array([1.0, 2.0, -3.0, 1.5])  # one step, centred on x = 2, where f = 1
    >>> network_log_posterior(weights, np.array([2.0]), np.array([3.0]), 0.5, 2.0)
    -10.03125
    """
    # YOUR CODE HERE
    raise NotImplementedError


def network_prediction(
    new_x: Array, draws: Array, x: Array, y: Array, noise: float, prior_width: float
) -> tuple[Array, Array, Array]:
    """The network's most probable function against its posterior average, at each `new_x`.

    `draws` has shape (S, 3H + 1). Each row is a set of weights drawn from the posterior by a Markov
    chain, on any of its equal peaks. Return three arrays of the shape of `new_x`:

    - most probable: f at the peak of `network_log_posterior` that you reach by climbing from the
      draw of highest ln p. No draw lands on it. Your f may be off by 0.3 of the band, so one run of
      iminuit's MIGRAD or of scipy.optimize.minimize will do, with the default settings. A simplex
      or Powell's method can stall on the way.
    - average: the mean of the S functions f(x, w).
    - band: their standard deviation, with S − 1 in the denominator (ddof=1).

    Where a step lies in a gap of the data, the most probable function commits itself to one place
    and one steepness. The average hedges, and its band says so. Under squared loss, the average is
    the prediction of least expected risk.

    >>> x = np.array([-3.0, -2.0, 2.0, 3.0])
    >>> draws = np.array([[0.0, 1.0, 1.0, 2.0], [0.0, -1.0, -0.5, -2.0]])
    >>> np.round(network_prediction(np.array([-2.5, 0.2]), draws, x, np.sign(x), 0.1, 2.0), 1)
    array([[-1. ,  0.2],
           [-1. ,  0.8],
           [ 0. ,  0.1]])
    """

    # YOUR CODE HERE
    raise NotImplementedError


def draw_weights(log_p: Callable[[Array], float], start: Array, rng: np.random.Generator) -> Array:
    """Given, for the picture: Metropolis draws, with steps shaped like the chain so far."""
    chain, current, root = [start], log_p(start), 0.02 * np.eye(len(start))
    for _ in range(16):
        for step in rng.normal(size=(1500, len(start))) @ root.T:
            proposed = log_p(chain[-1] + step)
            is_accepted = proposed - current > -rng.exponential()
            chain.append(chain[-1] + step * is_accepted)
            current = proposed if is_accepted else current
        root = 0.3 * np.linalg.cholesky(np.cov(np.transpose(chain)) + 1e-6 * np.eye(len(start)))
    return np.array(chain[6000::20])


if __name__ == "__main__":
    import matplotlib.pyplot as plt

    def plateau(x: Array) -> Array:
        return np.tanh(3 * (x + 1.2)) - 0.7 * np.tanh(3 * (x - 1.2)) - 0.5

    rng, noise = np.random.default_rng(1), 0.2
    x = rng.choice([-2.6, 0, 2.6], 30) + rng.uniform(-0.4, 0.4, 30)  # three clusters, two gaps
    new_x = rng.choice([-2.6, 0, 2.6], 500) + rng.uniform(-0.4, 0.4, 500)
    y, new_y = rng.normal(plateau(x), noise), rng.normal(plateau(new_x), noise)
    grid, centres = np.linspace(-3.2, 3.2, 200), np.linspace(-3, 3, 21)
    figure, axes = plt.subplots(2, 2, figsize=(11, 7.5), layout="constrained")
    fits, risks, bumps, steps = axes.flat
    titles = {fits: "Least penalised risk", bumps: "Posterior: bumps", steps: "Posterior: network"}
    for panel, title in titles.items():
        panel.plot(grid, plateau(grid), color="0.8", lw=4, label="truth")
        panel.plot(x, y, "k.", zorder=3)
        panel.set(xlabel="x", ylabel="y", ylim=(-2, 2.2), title=title)
    risks.set(xlabel="penalty λ", ylabel="squared risk", title="Choosing the penalty")
    try:
        design, new_design, on_grid = (design_matrix(at, centres, 0.4) for at in (x, new_x, grid))
        for penalty in (1e-6, 1e-2, 1.0):
            fits.plot(grid, on_grid @ fit_weights(design, y, penalty), label=f"λ = {penalty:g}")
        penalties = np.geomspace(1e-6, 10, 29)
        curves = risk_curves(design, y, new_design, new_y, penalties, 5)
        risks.loglog(penalties, np.transpose(curves), label=["training", "new", "cross-validated"])
        risks.axhline(noise**2, color="0.5", ls=":", label="the noise alone")
        risks.legend(loc="upper center", fontsize="small")
        mean, _, band = weight_posterior(design, y, noise, 0.5, on_grid)
        average = on_grid @ mean
        bumps.plot(grid, average, label="average = most probable")
        bumps.fill_between(grid, average - band, average + band, alpha=0.25, label="± 1σ")
        start = np.array([-0.5, 1, -0.7, 3, -3, 2.5, 2.5])
        draws = draw_weights(lambda w: network_log_posterior(w, x, y, noise, 10.0), start, rng)
        best, average, band = network_prediction(grid, draws, x, y, noise, 10.0)
        steps.plot(grid, average, label="average")
        steps.fill_between(grid, average - band, average + band, alpha=0.25, label="± 1σ")
        steps.plot(grid, best, "C3--", label="most probable")
    except NotImplementedError:
        print("The picture grows as you fill in more functions.")
    for panel in titles:
        panel.legend(loc="lower center", ncols=4, fontsize="small")
    plt.show()
