"""Markov chain Monte Carlo: sampling a posterior.

A coin shows 66 heads in 100 tosses. How biased is it? Bayes' theorem gives the posterior up to a
constant, but a mean or an interval is an integral, and in many dimensions no grid can do it. A
Markov chain can: it is a random walk, built so that it visits each region as often as the posterior
says. Integrals then become averages over its states.

There is a price. The chain remembers where it began, so its first part, the burn-in, must go. And
each state is close to the last, so N states are worth far fewer than N independent draws.

Fill in the functions in order, and run `grade mcmc` as you go. `python mcmc.py` draws your results.

Rules
- A chain has exactly `n_steps` states, one a step: no burn-in is dropped and nothing is thinned.
  Its first state is the start or the state after one step, as you prefer.
- `log_prob` takes one state. It returns the log of the target density up to a constant, which may
  be as low as −1000, and −inf outside the support. Every start lies inside the support.
- Draw random numbers from `rng`, a numpy Generator, and set no seed inside a function.
- Do not change an argument in place. Formulas are checked to five digits.
- Write the samplers yourself: emcee.EnsembleSampler is forbidden.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def autoregressive_chain(start: float, n_steps: int, rng: np.random.Generator) -> Array:
    """The simplest chain: after X comes X′, a Gaussian of mean X/2 and standard deviation 1.

    Each step halves the memory of the start. Chains from 100 and from −27 look alike after ten
    steps, and from then on follow the same stationary distribution, a Gaussian of variance 4/3.

    >>> chain = autoregressive_chain(100.0, 5000, np.random.default_rng(1))
    >>> len(chain), bool(abs(chain[20:].var() - 4 / 3) < 0.2)
    (5000, True)
    """
    # YOUR CODE HERE
    raise NotImplementedError


def metropolis(
    log_prob: Callable[[float], float],
    start: float,
    step_size: float,
    n_steps: int,
    rng: np.random.Generator,
) -> Array:
    """A chain of one parameter whose stationary distribution is the target p. In each step:

    1. Propose y from a Gaussian around the current x, with standard deviation `step_size`.
    2. Accept it with probability min(1, p(y) / p(x)). Work with logarithms, or p will underflow.
    3. Record the state: y if it was accepted, else x once more.

    Then the flow from x to y equals the flow back, so p does not change. A step of about 2.4
    standard deviations of the target mixes best, and is accepted 44% of the time.

    >>> chain = metropolis(lambda x: -0.5 * x**2, 0.0, 2.4, 20_000, np.random.default_rng(1))
    >>> len(chain), round(float(chain.std()), 1), round(float(np.mean(np.diff(chain) != 0)), 1)
    (20000, 1.0, 0.4)
    """
    # YOUR CODE HERE
    raise NotImplementedError


def metropolis_hastings(
    log_prob: Callable[[float], float],
    start: float,
    propose: Callable[[float, np.random.Generator], float],
    log_q: Callable[[float, float], float],
    n_steps: int,
    rng: np.random.Generator,
) -> Array:
    """A chain with any proposal, even a skewed one.

    `propose(x, rng)` draws a proposal y from x, and `log_q(y, x)` is the log of its density
    q(y | x): the destination comes first. If going from x to y is easier than coming back, the
    chain would drift. Hastings' correction restores the balance. Accept with probability

        min(1, p(y) q(x | y) / (p(x) q(y | x)))

    Here `propose` never leaves the support, so you may call `log_q` for every proposal.

    >>> propose = lambda x, rng: x * np.exp(rng.normal())  # suits a positive parameter
    >>> log_q = lambda y, x: -0.5 * np.log(y / x) ** 2 - np.log(y)
    >>> rng = np.random.default_rng(1)
    >>> round(float(metropolis_hastings(lambda x: -x, 1.0, propose, log_q, 50_000, rng).mean()), 1)
    1.0
    """
    # YOUR CODE HERE
    raise NotImplementedError


def metropolis_nd(
    log_prob: Callable[[Array], float],
    start: Array,
    step_sizes: Array,
    n_steps: int,
    rng: np.random.Generator,
) -> Array:
    """Metropolis for d parameters: a chain of shape (n_steps, d).

    `start` and `step_sizes` have shape (d,). A proposal moves every parameter at once, each by an
    independent Gaussian of its own standard deviation, and is accepted or rejected as a whole.
    One column of the chain follows that parameter's marginal posterior: the integral over all the
    others comes for free.

    >>> rng = np.random.default_rng(1)
    >>> chain = metropolis_nd(lambda p: -0.5 * p @ p, np.zeros(2), np.full(2, 1.7), 20_000, rng)
    >>> chain.shape, chain.std(axis=0).round(1)
    ((20000, 2), array([1., 1.]))
    """
    # YOUR CODE HERE
    raise NotImplementedError


def chain_quality(chain: Array, n_sigma: float) -> tuple[float, float, float]:
    """What is a chain of N states worth? Return (tau, n_effective, n_needed).

    With dᵢ = xᵢ − mean(x), the autocorrelation at lag t, and its running sum, are

        ρ(t) = Σᵢ dᵢ dᵢ₊ₜ / Σᵢ dᵢ²        τ(M) = 1 + 2 (ρ(1) + … + ρ(M))

    The numerator sums the N − t pairs that exist, and the denominator all N states. Far lags
    add only noise, so stop at the smallest M ≥ 1 for which M ≥ 5 τ(M) (Sokal's window). There
    always is one, since τ(N − 1) = 0.

    - tau = τ(M), the autocorrelation time: the number of steps per independent draw.
    - n_effective = N / tau.
    - n_needed = tau / P(|z| > n_sigma), for a standard Gaussian z: the length at which you expect
      one independent draw beyond n_sigma, on either side. 5σ takes 1.7 million independent draws,
      which is why a chain says little about far tails. Do not round.

    >>> chain = np.repeat(np.sin(np.arange(100) ** 2), 4)  # every value is repeated four times
    >>> tau, n_effective, n_needed = chain_quality(chain, 5)
    >>> round(tau, 3), round(n_effective, 1), round(n_needed / tau)
    (3.405, 117.5, 1744278)
    """
    # YOUR CODE HERE
    raise NotImplementedError


def r_hat(chains: Array, burn_in: int) -> float:
    """Gelman and Rubin's R̂: have chains from different starts forgotten them?

    `chains` has a row for each chain. Drop the first `burn_in` states of each, which leaves n. If
    W is the mean of the chains' variances, and V the variance of their means, both with ddof=1,

        R̂ = √(((n − 1) / n · W + V) / W)

    It falls to 1 as the chains come to agree. Above about 1.01, run longer or drop more.

    >>> round(r_hat(np.array([[90.0, 1, 2, 3], [-70.0, 3, 4, 5]]), 1), 4)
    1.633
    """
    # YOUR CODE HERE
    raise NotImplementedError


def coin_posterior(
    heads: int, tosses: int, prior_a: float, prior_b: float, n_steps: int, rng: np.random.Generator
) -> tuple[float, float, float]:
    """Sample the coin's probability θ of heads with `metropolis`. Return (mean, low, high).

    For 0 < θ < 1, with a Beta(a, b) prior, the posterior is

        p(θ) ∝ θ^heads (1 − θ)^(tosses − heads) · θ^(a − 1) (1 − θ)^(b − 1)

    Run `n_steps` steps from θ = 0.5, with a step size of 1 / √(tosses + a + b), and drop the first
    tenth as burn-in. [low, high] is the central 68.27% interval: 15.865% of the states lie on each
    side of it. This posterior is Beta(a + heads, b + tosses − heads), so you can check your chain.

    >>> summary = coin_posterior(66, 100, 5, 17, 50_000, np.random.default_rng(1))
    >>> np.allclose(summary, [0.582, 0.537, 0.627], atol=0.005)
    True
    """

    # YOUR CODE HERE
    raise NotImplementedError


if __name__ == "__main__":
    import matplotlib.pyplot as plt

    def coin(theta: float) -> float:
        return 70 * math.log(theta) + 50 * math.log(1 - theta) if 0 < theta < 1 else -math.inf

    rng = np.random.default_rng(1)
    figure, (left, middle, right) = plt.subplots(1, 3, figsize=(14, 4.2), layout="constrained")
    left.set(xlabel="step", ylabel="X", title="Burn-in: chains forget their start")
    middle.set(xlabel="step", ylabel="θ", title="The coin, with three step sizes")
    right.set(xlabel="θ", ylabel="posterior density", title="66 heads in 100, prior Beta(5, 17)")
    try:
        for start in (100, 30, -27):
            left.plot(autoregressive_chain(start, 25, rng), ".-")
        chains = {size: metropolis(coin, 0.2, size, 20_000, rng) for size in (0.01, 0.1, 2)}
        for size, chain in chains.items():
            middle.plot(chain[:400], lw=1, label=f"step size {size}")
        middle.legend()
        right.hist(chains[0.1][2000:], 50, density=True, color="0.8", label="chain")
        for size, chain in chains.items():
            tau, _, n_needed = chain_quality(chain[2000:], 5)
            print(f"step size {size}: tau = {tau:.0f}, and 5 sigma needs {n_needed:.0e} steps")
        mean, low, high = coin_posterior(66, 100, 5, 17, 20_000, rng)
        right.axvspan(low, high, ymax=0.78, alpha=0.25, label=f"68%: {low:.3f} to {high:.3f}")
        right.axvline(mean, ymax=0.78, color="k", label=f"mean: {mean:.3f}")
        right.margins(y=0.3)
        right.legend(loc="upper left", framealpha=1)
    except NotImplementedError:
        print("The picture grows as you fill in more functions.")
    plt.show()
