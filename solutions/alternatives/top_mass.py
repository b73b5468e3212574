"""Other right answers for the top quark's mass."""

import math
import random
import statistics
from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from numpy.polynomial import Polynomial
from scipy import optimize, special, stats

Simulate = Callable[[int, float, Any], Any]


def simulate_events__loops(n: int, mass: float, rng: Any) -> list[float]:
    events = []
    for _ in range(n):
        if random.random() < 0.3:
            events.append(80 + random.gammavariate(3, mass / 5))
        else:
            events.append(mass + 0.07 * mass * math.log(random.expovariate(1)))
    return events


def simulate_events__binomial(n: int, mass: float, rng: Any) -> Any:
    in_peak = np.random.binomial(n, 0.7)
    peak = stats.gumbel_l.rvs(mass, 0.07 * mass, in_peak)
    return np.concatenate([peak, stats.gamma.rvs(3, 80, 0.2 * mass, n - in_peak)])


def neg_log_likelihood__loops(events: Any, template: Any, bandwidth: float) -> float:
    total = 0.0
    for x in events:
        exponents = [-((x - t) ** 2) / (2 * bandwidth**2) for t in template]
        top = max(exponents)
        mean = sum(math.exp(a - top) for a in exponents) / len(template)
        total -= top + math.log(mean / math.sqrt(2 * math.pi * bandwidth**2))
    return total


def neg_log_likelihood__scipy(events: Any, template: Any, bandwidth: float) -> Any:
    log_kernels = stats.norm.logpdf(events, template[:, None], bandwidth)
    return -special.logsumexp(log_kernels, axis=0, b=1 / len(template)).sum()


def likelihood_curve__loops(events: Any, templates: Any, bandwidth: float) -> list[float]:
    return [neg_log_likelihood__loops(events, template, bandwidth) for template in templates]


def likelihood_curve__logaddexp(events: Any, templates: Any, bandwidth: float) -> Any:
    def cost(template: Any) -> Any:
        sums = np.logaddexp.reduce(-(np.subtract.outer(template, events) ** 2) / 2 / bandwidth**2)
        return np.sum(np.log(template.size * bandwidth * (2 * np.pi) ** 0.5) - sums)

    return np.fromiter(map(cost, templates), float)


def nearest_five(curve: Any) -> list[int]:
    lowest = list(curve).index(min(curve))
    return sorted(sorted(range(len(curve)), key=lambda index: abs(index - lowest))[:5])


def fit_parabola__polynomial(masses: Any, curve: Any) -> Any:
    near = nearest_five(curve)
    parabola = Polynomial.fit(masses[near], np.asarray(curve)[near], 2)
    return parabola.deriv().roots(), parabola.deriv(2)(0) ** -0.5


def fit_parabola__curve_fit(masses: Any, curve: Any) -> Any:
    def model(m: Any, mass: float, error: float, bottom: float) -> Any:
        return bottom + 0.5 * ((m - mass) / error) ** 2

    near = nearest_five(curve)
    start = [masses[np.argmin(curve)], 1, min(curve)]
    (mass, error, _), _ = optimize.curve_fit(model, masses[near], curve[near], start)
    return [mass, abs(error)]


def pull_summary__statistics(estimates: Any, errors: Any, true_mass: float) -> list[float]:
    pulls = [(m - true_mass) / error for m, error in zip(estimates, errors, strict=True)]
    return [
        statistics.fmean(estimates) - true_mass,
        statistics.fmean(pulls),
        statistics.stdev(pulls),
    ]


def pull_summary__describe(estimates: Any, errors: Any, true_mass: float) -> Any:
    pulls = stats.describe((estimates - true_mass) / errors)
    return np.array([[np.average(estimates) - true_mass], [pulls.mean], [pulls.variance**0.5]])


def pseudo_experiments__loops(
    simulate: Simulate, masses: Any, truth: float, size: int, n: int, h: float, runs: int, rng: Any
) -> Any:
    estimates, errors = [], []
    for _ in range(runs):
        events = simulate(n, truth, np.random)
        curve = [neg_log_likelihood__loops(events, simulate(size, m, np.random), h) for m in masses]
        mass, error = fit_parabola__polynomial(masses, curve)
        estimates.append(mass)
        errors.append(error)
    return estimates, errors


def pseudo_experiments__batched(
    simulate: Simulate, masses: Any, truth: float, size: int, n: int, h: float, runs: int, rng: Any
) -> Any:
    events = simulate(runs * n, truth, rng).reshape(runs, n)
    templates = np.stack([simulate(runs * size, m, rng).reshape(runs, size) for m in masses], 1)
    curves = (likelihood_curve__logaddexp(x, t, h) for x, t in zip(events, templates, strict=True))
    return np.array([np.hstack(fit_parabola__polynomial(masses, curve)) for curve in curves]).T


def plot_curve__pyplot(masses: Any, curve: Any, mass: float, error: float) -> Any:
    plt.scatter(list(masses), [value - min(curve) for value in curve])
    near = [mass + error * k / 10 for k in range(-10, 11)]
    plt.plot(near, [0.5 * ((m - mass) / error) ** 2 for m in near], label="fit")
    plt.axhline(0.5)
    plt.xlabel(r"$m_t$ [GeV]")
    plt.ylabel(r"$\Delta l$")
    plt.legend()
    return plt.gcf()


def plot_curve__axes(masses: Any, curve: Any, mass: float, error: float) -> Any:
    axes = plt.figure().add_subplot(xlabel="mass / GeV", ylabel="rise of −ln L")
    axes.axvspan(mass - error, mass + error, alpha=0.2)
    axes.errorbar(masses, curve - np.min(curve), 0.1, fmt="s")
    z = np.arange(-4, 4, 0.05)
    axes.plot(mass + error * z, z * z / 2)
    return axes


def plot_curve__dot_by_dot(masses: Any, curve: Any, mass: float, error: float) -> Any:
    for m, value in zip(masses, curve, strict=True):
        plt.plot(m, value - min(curve), "ko")
    for m in np.arange(mass - error, mass + error, error / 10):
        plt.plot(m, (m - mass) ** 2 / (2 * error**2), "r.")
    plt.xlabel("mass in GeV")
    plt.ylabel("l")
    return plt.gcf()
