"""Monte Carlo: a warm-up with random numbers.

When a calculation is too hard, simulate it many times and take the mean. That is the Monte Carlo
method. In this half hour you will measure π with darts, simulate muon decays, and see why errors
are so often Gaussian. You will also meet the grader.

How to work:
In each function, put your code in place of `raise NotImplementedError`. The lines after >>> are an
example of what it should do. Save the file, and run these in a terminal:

    grade monte-carlo                      grade every task, as often as you like
    grade monte-carlo --task throw_darts   grade one task
    grade monte-carlo --hints              show hints for the tasks that do not pass
    grade monte-carlo --seed 7             grade on other data: right code passes on any seed
    python monte_carlo.py                  draw your results

How to read a report:
A task is marked ✓ if it passes, ✗ if it fails, and · if it is not written yet. Fail on purpose
once: make the first function `return 0, 0`, and grade it. Under the ✗ you will find

    call       how the grader called your function
    worst      which of several values is furthest off
    observed   what your function gave
    expected   what a right answer gives
    allowed    how far off you may be
    why        the reason for that limit
    repeat     the command that shows this failure again

If the grader recognises your mistake, it says so in bold. Your random numbers need not match
anyone's: it tests their distribution, and fails right code less than once in a million runs.

Rules
- Return your result. Printing does no harm, but the grader reads only what you return.
- Do not change an argument in place. Formulas are checked to five digits, so do not round.
- Draw random numbers from `rng`, a numpy Generator, and set no seed inside a function. A seed fixes
  the whole sequence that follows it. Set once at the top of a program, it makes a run repeatable.
  Set inside a function, it makes every call give the same numbers: a thousand experiments are then
  one experiment copied, and seem to have no error at all. The grader fails that.
"""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def mean_and_error(values: Array) -> tuple[float, float]:
    """The mean m of N independent values, and its error s/√N.

        m = Σᵢ xᵢ / N        s² = Σᵢ (xᵢ − m)² / (N − 1)

    `values` is a numpy array. Arithmetic on an array acts on every element, so you need no loop:
    try `values - 1`, `values**2`, `values.sum()`, `len(values)` and `np.sqrt(values)`.

    >>> mean, error = mean_and_error(np.array([1.0, 2.0, 6.0]))
    >>> print(f"{mean:.3f} ± {error:.3f}")
    3.000 ± 1.528
    """
    ### BEGIN SOLUTION
    n = len(values)
    mean = values.sum() / n
    variance = ((values - mean) ** 2).sum() / (n - 1)
    return mean, np.sqrt(variance / n)
    ### END SOLUTION


def throw_darts(n: int, rng: np.random.Generator) -> Array:
    """`n` independent points, uniform in the square with −1 ≤ x ≤ 1 and −1 ≤ y ≤ 1.

    Return an array of shape (n, 2): a row for each dart, holding its x and y.
    `rng.uniform(low, high, size)` gives uniform numbers, and `size` may be a shape such as (5, 3).

    >>> rng = np.random.default_rng(1)  # the seed is set once, outside the function
    >>> first, second = throw_darts(3, rng), throw_darts(3, rng)
    >>> first.shape, np.array_equal(first, second)
    ((3, 2), False)
    """
    ### BEGIN SOLUTION
    return rng.uniform(-1, 1, (n, 2))
    ### END SOLUTION


def estimate_pi(darts: Array) -> tuple[float, float]:
    """π and its error by hit-or-miss, from N darts in that square.

    A dart hits the unit circle if x² + y² < 1. The circle has area π and the square has area 4, so
    the share p of darts that hit is about π/4. The number of hits is binomial, which gives

        estimate = 4p        error = 4 √(p (1 − p) / N)

    So one more digit of π costs a hundred times the darts. `darts[:, 0]` is the column of all x.
    A comparison such as `x < 1` gives an array of True and False, which count as 1 and 0.

    >>> estimate, error = estimate_pi(np.array([[0.1, 0.2], [-0.5, 0.5], [0.9, -0.9], [0.0, 0.7]]))
    >>> print(f"{estimate:.3f} ± {error:.3f}")
    3.000 ± 0.866
    """
    ### BEGIN SOLUTION
    x, y = darts[:, 0], darts[:, 1]
    p = np.mean(x**2 + y**2 < 1)
    return 4 * p, 4 * np.sqrt(p * (1 - p) / len(darts))
    ### END SOLUTION


def decay_times(n: int, lifetime: float, window: float, rng: np.random.Generator) -> Array:
    """`n` independent decay times between 0 and `window`, by inverse-transform sampling.

    Let F(t) be the share of a distribution that lies below t. If u is uniform between 0 and 1, then
    the t that solves F(t) = u has just that distribution. For example, F(t) = t² gives t = √u.

    A muon of lifetime τ stops in a detector, which waits a time T, the window, for it to decay.
    All times are in µs. The decays that it sees have

        F(t) = (1 − exp(−t/τ)) / (1 − exp(−T/τ))

    Solve F(t) = u on paper, then apply your formula to n uniform numbers. ln is `np.log`.

    >>> times = decay_times(10_000, 2.2, 5.0, np.random.default_rng(1))
    >>> print(len(times), times.max() < 5, f"{times.mean():.0f}")
    10000 True 2
    """
    ### BEGIN SOLUTION
    u = rng.uniform(0, 1, n)
    seen = 1 - np.exp(-window / lifetime)
    return np.asarray(-lifetime * np.log(1 - u * seen))
    ### END SOLUTION


def repeat_experiment(
    n_experiments: int, n_decays: int, lifetime: float, window: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The results of many experiments, each of which averages `n_decays` new decay times.

    Return (means, errors): two arrays or lists, with one entry for each experiment. You may call
    your `decay_times` and `mean_and_error`, but need not.

    Then look at the picture. Decay times are far from Gaussian, yet their mean becomes Gaussian as
    N grows, with a width that falls as 1/√N. This is the central limit theorem, and it holds for
    any distribution of finite variance. It is why mean ± error covers the true mean in about 68%
    of large experiments.

    >>> means, errors = repeat_experiment(500, 150, 2.2, 5.0, np.random.default_rng(1))
    >>> print(f"{len(means)} means scatter by {np.std(means):.1f}; error {np.mean(errors):.1f}")
    500 means scatter by 0.1; error 0.1
    """
    ### BEGIN SOLUTION
    means, errors = np.zeros(n_experiments), np.zeros(n_experiments)
    for i in range(n_experiments):
        times = decay_times(n_decays, lifetime, window, rng)
        means[i], errors[i] = mean_and_error(times)
    return means, errors
    ### END SOLUTION


if __name__ == "__main__":
    import matplotlib.pyplot as plt

    rng = np.random.default_rng(1)
    figure, (left, middle, right) = plt.subplots(1, 3, figsize=(12.5, 4.2), layout="constrained")
    angles = np.linspace(0, 2 * np.pi, 200)
    left.plot(np.cos(angles), np.sin(angles), "k")
    left.set(xlim=(-1, 1), ylim=(-1, 1), aspect=1, xlabel="x", ylabel="y", title="Hit or miss")
    left.locator_params(nbins=4)
    t = np.linspace(0, 5, 200)
    middle.plot(t, np.exp(-t / 2.2) / (2.2 * (1 - np.exp(-5 / 2.2))), "k", label="truth")
    middle.set(xlabel="decay time (µs)", ylabel="density", title="Inverse transform")
    right.set(xlabel="mean of N decay times (µs)", ylabel="density", xlim=(0, 4))
    right.set_title("The central limit theorem")
    try:
        darts = np.asarray(throw_darts(2000, rng))
        left.scatter(*darts.T, s=4, c=np.where(np.hypot(*darts.T) < 1, "C0", "C1").tolist())
        left.set_title("Hit or miss: π ≈ {:.3f} ± {:.3f}".format(*estimate_pi(darts)))
        middle.hist(decay_times(5000, 2.2, 5.0, rng), 25, density=True, alpha=0.6, label="yours")
        for n in (2, 8, 32):
            means, errors = repeat_experiment(4000, n, 2.2, 5.0, rng)
            right.hist(means, 30, density=True, alpha=0.5, label=f"N = {n}")
            sigma = np.sqrt(np.mean(np.square(errors)))
            bell = np.exp(-0.5 * ((t - np.mean(means)) / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))
            right.plot(t, bell, "k", lw=1, label="Gaussians" if n == 32 else None)
        right.legend(loc="upper right")
    except NotImplementedError:
        print("The picture grows as you fill in more functions.")
    middle.legend()
    plt.show()
