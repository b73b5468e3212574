"""Checks for function approximation."""

from typing import NamedTuple

import numpy as np

from grader.checks import (
    SIGMAS,
    Array,
    Comparisons,
    Exercise,
    Figure,
    Plot,
    Rng,
    Student,
    any_of,
    close,
    draw_until,
    near_optimum,
    numbers,
    parts,
    pictures,
    when,
)
from reference import network, regression
from reference.likelihood import FitError
from reference.regression import empirical_risk as risk

READY_MADE = ["Ridge", "RidgeCV", "ridge_regression", "BayesianRidge"]
exercise = Exercise(forbid=[f"sklearn.linear_model.{name}" for name in READY_MADE])


def calibrations(rng: Rng, *sizes: int) -> list[tuple[Array, Array]]:
    """Samples (design, y) of one noisy wave, each spread over all five bumps in no order."""
    offset, phase = rng.uniform(1.5, 3), rng.uniform(0, 2 * np.pi)
    points = [6 * (rng.permutation(n) + rng.random(n)) / n - 3 for n in sizes]
    designs = [regression.gaussian_basis(x, np.linspace(-2.4, 2.4, 5), 0.7) for x in points]
    values = [rng.normal(offset + np.sin(1.5 * x + phase), 0.3) for x in points]
    return list(zip(designs, values, strict=True))


design_matrix = exercise.task(
    "design_matrix",
    hints=[
        "Plot each column against x. You should see one level line, and bumps of height 1.",
        "`x[:, None] - centres` holds every difference. np.column_stack can put the ones in front.",
    ],
    mistakes={
        "constant-last": "Your column of ones comes last. It belongs to w₀, so it comes first.",
        "bump-width": "Your bumps have the wrong width. The exponent's denominator is 2 width².",
        "unit-area": "Your bumps have area 1. They are no densities: give them height 1.",
    },
)


@design_matrix.check(points=2)
def holds_the_basis(student: Student, rng: Rng) -> Comparisons:
    """The first column is a constant, and each other is a bump of height 1."""
    for n, k, width in ((12, 5, rng.uniform(0.6, 0.8)), (4, 7, rng.uniform(2.5, 3.5))):
        x, centres = rng.uniform(-3, 3, n), np.linspace(-2.5, 2.5, k) + rng.uniform(-0.3, 0.3, k)
        design = regression.gaussian_basis(x, centres, width)
        widths = (width / 2**0.5, width * 2**0.5, width**0.5, width**2, 1 / width, 1)
        mistakes = {
            "constant-last": np.roll(design, -1, axis=1),
            "bump-width": any_of(regression.gaussian_basis(x, centres, each) for each in widths),
            "unit-area": np.c_[np.ones(n), design[:, 1:] / (width * np.sqrt(2 * np.pi))],
        }
        observed, at = student(x, centres, width), {"x": x[:, None]}
        yield close(observed, design, "the design matrix", at=at, mistakes=mistakes)


empirical_risk = exercise.task(
    "empirical_risk",
    hints=[
        "Work through the example by hand: its predictions are 1 and 3.",
        "Make the N residuals, turn each into a loss, and only then average.",
    ],
    mistakes={
        "total-loss": "You add the losses up. The risk is their mean.",
        "other-loss": "You use the other loss. Let the argument `loss` decide.",
        "misses-cancel": "Your residuals cancel each other. Take the loss of each, then average.",
    },
)


@empirical_risk.check(points=2)
def is_the_mean_loss(student: Student, rng: Rng) -> Comparisons:
    """The risk is the mean of the squared or the absolute loss."""
    ((design, y),) = calibrations(rng, 15)
    # The best of these fits surely has residuals of both signs.
    weights = rng.normal(regression.fit(design, y), np.c_[[1, 0.5, 0.2, 0.02]])
    predictions = weights @ design.T
    risks = {loss: risk(predictions, y, loss=loss) for loss in regression.LOSSES}
    bias = np.mean(y - predictions, axis=1)
    for loss, other in (regression.LOSSES, regression.LOSSES[::-1]):
        mistakes = {
            "total-loss": 15 * risks[loss],
            "other-loss": risks[other],
            "misses-cancel": any_of([bias, -bias, np.abs(bias), bias**2]),
        }
        observed = student.many((row, design, y, loss) for row in weights)
        yield close(observed, risks[loss], "the risk", mistakes=mistakes)


fit_weights = exercise.task(
    "fit_weights",
    hints=[
        "Test your result: a small change of any weight must raise the penalised risk.",
        "The gradient is −2 Φᵀ(y − Φw) / N + 2λw. Collect the terms in w into one P × P matrix.",
    ],
    mistakes={
        "penalty-without-N": "Your penalty is N times too weak. The risk is a mean, not a sum.",
        "no-penalty": "These are the weights of plain least squares. The penalty has no effect.",
        "free-constant": "You leave w₀ unpenalised. That is common, but here the sum includes it.",
        "penalty-everywhere": "You add the penalty to every entry. It belongs on the diagonal.",
    },
)


@fit_weights.check(points=2)
def minimises_the_penalised_risk(student: Student, rng: Rng) -> Comparisons:
    """The weights minimise the risk plus the penalty, even if they outnumber the points."""
    (design, y), few = calibrations(rng, 20, 4)
    penalty = rng.uniform(0.02, 0.1)

    def with_rows(rows: Array) -> Array:  # a penalty acts as made-up points with y = 0
        return regression.fit(np.r_[design, np.sqrt(20 * penalty) * rows], np.r_[y, 0 * rows[:, 0]])

    mistakes = {
        "penalty-without-N": regression.fit(design, y, penalty / 20),
        "no-penalty": regression.fit(design, y),
        "free-constant": with_rows(np.eye(6)[1:]),
        "penalty-everywhere": with_rows(np.ones((1, 6))),
    }
    expected = regression.fit(design, y, penalty)
    yield close(student(design, y, penalty), expected, "the weight", mistakes=mistakes)
    yield close(student(design, y, 0.0), regression.fit(design, y), "the weight")
    yield close(student(*few, penalty), regression.fit(*few, penalty), "the weight")


risk_curves = exercise.task(
    "risk_curves",
    hints=[
        "Plot the curves. Training risk only rises with λ; the other two usually have a valley.",
        "`np.arange(N) % n_folds == k` marks fold k, and `~` turns that into all other points.",
    ],
    mistakes={
        "includes-penalty": "Your risk includes the penalty term, which only serves the fit.",
        "fits-new-data": "You fit the new data. They may only judge the fit to the old data.",
        "sees-the-fold": "Your fits have seen the fold that judges them. Leave it out.",
        "fits-the-fold": "You fit one fold and judge on the others. It is the other way round.",
        "consecutive-folds": "Your folds are runs of points. Point i is in fold i % n_folds.",
        "sums-the-folds": "You add the folds' risks up. Take their mean.",
    },
)
CURVES = ("training", "new", "cross-validated")


@risk_curves.check(points=1)
def on_old_and_new_data(student: Student, rng: Rng) -> Comparisons:
    """One fit for each penalty is judged on its own data, and on new data."""
    (design, y), (new_design, new_y) = calibrations(rng, 20, 30)
    penalties = np.geomspace(1e-3, 1, 5) * rng.uniform(0.5, 2)
    training, new, _ = parts(student(design, y, new_design, new_y, penalties, 4), *CURVES)
    fits, at = regression.fit(design, y, penalties), {"penalty": penalties}
    expected = risk(fits @ design.T, y)
    mistakes = {"includes-penalty": expected + penalties * np.sum(fits**2, axis=1)}
    yield close(training, expected, "the training risk", at=at, mistakes=mistakes)
    refits = regression.fit(new_design, new_y, penalties)
    mistakes = {"fits-new-data": risk(refits @ new_design.T, new_y)}
    yield close(new, risk(fits @ new_design.T, new_y), "the new risk", at=at, mistakes=mistakes)


@risk_curves.check(points=2)
def by_cross_validation(student: Student, rng: Rng) -> Comparisons:
    """Each fold is judged by a fit to all the other points."""
    for n, n_folds in ((20, 4), (18, 6)):
        yield from cross_validates(student, rng, n, n_folds)


def cross_validates(student: Student, rng: Rng, n: int, n_folds: int) -> Comparisons:
    (design, y), new = calibrations(rng, n, 30)
    penalties = np.geomspace(1e-3, 1, 5) * rng.uniform(0.5, 2)
    _, _, observed = parts(student(design, y, *new, penalties, n_folds), *CURVES)
    expected = regression.cross_validation_risk(design, y, penalties, n_folds)
    dealt = np.arange(n).reshape(n_folds, -1).T.ravel()  # in this order, runs become the folds

    def fitted_on(k: int) -> Array:
        fold = np.arange(n) % n_folds == k
        return risk(regression.fit(design[fold], y[fold], penalties) @ design[~fold].T, y[~fold])

    mistakes = {
        "sees-the-fold": lambda: risk(regression.fit(design, y, penalties) @ design.T, y),
        "fits-the-fold": lambda: sum(map(fitted_on, range(n_folds))) / n_folds,
        "consecutive-folds": lambda: regression.cross_validation_risk(
            design[dealt], y[dealt], penalties, n_folds
        ),
        "sums-the-folds": n_folds * expected,
    }
    at = {"penalty": penalties}
    yield close(observed, expected, "the cross-validated risk", at=at, mistakes=mistakes)


def wave(x: Array) -> Array:
    return np.sin(1.5 * x) + 0.5


def many_bumps(x: Array) -> Array:
    """The figures' design matrix, which is flexible enough to follow the noise."""
    return regression.gaussian_basis(x, np.linspace(-3, 3, 15), 0.45)


@risk_curves.figure
def choosing_the_penalty(student: Student, rng: Rng) -> Figure:
    """With 16 weights for 30 points, the training risk favours a penalty that predicts badly."""
    x, new_x = rng.uniform(-3, 3, 30), rng.uniform(-3, 3, 200)
    design, new_design = many_bumps(x), many_bumps(new_x)
    y, new_y = rng.normal(wave(x), 0.3), rng.normal(wave(new_x), 0.3)
    penalties = np.geomspace(1e-6, 10, 22)
    fits = regression.fit(design, y, penalties)

    def draw(curves: list[Array]) -> Plot:
        marks = [pictures.line(penalties, *each) for each in zip(curves, CURVES, strict=True)]
        marks.append(pictures.horizontal(0.3**2, "noise alone", faint=True))
        return Plot("penalty λ", "squared risk", marks, log_x=True, log_y=True)

    def yours() -> list[Array]:
        curves = parts(student(design, y, new_design, new_y, penalties, 5), *CURVES)
        return [numbers(curve, penalties.shape) for curve in curves]

    validated = regression.cross_validation_risk(design, y, penalties, 5)
    expected = [risk(fits @ design.T, y), risk(fits @ new_design.T, new_y), validated]
    return pictures.beside(draw, yours, expected)


weight_posterior = exercise.task(
    "weight_posterior",
    hints=[
        "With a huge noise the data say nothing, and C must be the prior's own τ² I.",
        "This is error propagation: f = φ · w has the variance φᵀ C φ, for each row φ by itself.",
    ],
    mistakes={
        "widths-as-variances": "`noise` and `prior_width` are standard deviations. Square both.",
        "no-prior": "Your result is that of least squares. Is the prior's term missing?",
        "not-inverted": "You return the inverse of the covariance.",
        "ignores-correlations": "Your band uses only C's diagonal, but the weights are correlated.",
        "band-with-noise": "Your band includes a new measurement's noise. Give that of f alone.",
    },
)
SUMMARY = ("mean", "covariance", "band")


@weight_posterior.check(points=2)
def is_the_gaussian(student: Student, rng: Rng) -> Comparisons:
    """The mean and covariance combine the data with the prior."""
    (design, y), (new_design, _) = calibrations(rng, 14, 9)
    noise, width = rng.uniform(0.25, 0.5), rng.uniform(1.5, 2.5)
    mean, covariance, _ = parts(student(design, y, noise, width, new_design), *SUMMARY)
    posterior = regression.posterior(design, y, noise, width)
    unsquared = ((noise**0.5, width), (noise, width**0.5), (noise**0.5, width**0.5))
    mistakes = {
        "widths-as-variances": any_of(
            regression.posterior(design, y, *each).covariance for each in unsquared
        ),
        "no-prior": regression.posterior(design, y, noise, 1e9).covariance,
        "not-inverted": np.linalg.inv(posterior.covariance),
    }
    yield close(covariance, posterior.covariance, "the covariance", mistakes=mistakes)
    yield close(mean, posterior.mean, "the mean")


@weight_posterior.check(points=1)
def gives_a_band(student: Student, rng: Rng) -> Comparisons:
    """The band is the standard deviation of the function at each new point."""
    (design, y), (new_design, _) = calibrations(rng, 14, 9)
    noise, width = rng.uniform(0.25, 0.5), rng.uniform(1.5, 2.5)
    _, _, band = parts(student(design, y, noise, width, new_design), *SUMMARY)
    posterior = regression.posterior(design, y, noise, width)
    sigma = posterior.band(new_design).sigma
    mistakes = {
        "ignores-correlations": np.sqrt(new_design**2 @ np.diag(posterior.covariance)),
        "band-with-noise": np.hypot(sigma, noise),
    }
    yield close(band, sigma, "the band", mistakes=mistakes)


@weight_posterior.figure
def fit_with_band(student: Student, rng: Rng) -> Figure:
    """The posterior's mean function and its band, which widens where there are no data."""
    x, grid = rng.choice([-1, 1], 30) * rng.uniform(0.8, 2.6, 30), np.linspace(-3, 3, 100)
    design, on_grid, y = many_bumps(x), many_bumps(grid), rng.normal(wave(x), 0.2)

    def draw(fit: tuple[Array, Array]) -> Plot:
        curve, band = on_grid @ fit[0], fit[1]
        marks = [
            pictures.band(grid, curve - band, curve + band, "± 1σ"),
            pictures.line(grid, curve, "mean"),
            pictures.line(grid, wave(grid), "truth", faint=True),
            pictures.dots(x, y, "data", faint=True),
        ]
        return Plot("x", "y", marks)

    def yours() -> tuple[Array, Array]:
        mean, _, band = parts(student(design, y, 0.2, 0.7, on_grid), *SUMMARY)
        return numbers(mean, (design.shape[1],)), numbers(band, grid.shape)

    posterior = regression.posterior(design, y, 0.2, 0.7)
    return pictures.beside(draw, yours, (posterior.mean, posterior.band(on_grid).sigma))


network_log_posterior = exercise.task(
    "network_log_posterior",
    hints=[
        "Plot your f for the example's weights: a step from −1 to 3, centred on x = 2.",
        "`weights[1:].reshape(3, -1)` has the rows v, a and u, whatever H is.",
    ],
    mistakes={
        "likelihood-only": "This is the log likelihood. Add the log of the prior.",
        "weight-order": "You read the weights in another order. It is b, all v, all a, then all u.",
        "mean-misfit": "You average over the points. Each adds its own term to ln p.",
    },
)


@network_log_posterior.check(points=2)
def adds_likelihood_and_prior(student: Student, rng: Rng) -> Comparisons:
    """ln p is minus half of χ² plus the weights' own term, for any number of steps."""
    for n_steps in (2, 3):
        yield from is_the_log_posterior(student, rng, rng.normal(size=(5, 3 * n_steps + 1)))


def is_the_log_posterior(student: Student, rng: Rng, weights: Array) -> Comparisons:
    x, noise, width = rng.uniform(-2, 2, 12), rng.uniform(0.5, 0.8), rng.uniform(1.3, 2)
    y = rng.normal(network.predict(x, weights[0]), noise)
    posterior = network.Posterior(x, y, noise, width)
    log_p = posterior.log_prob(weights)
    log_l = network.Posterior(x, y, noise, 1e9).log_prob(weights)
    rows = np.arange(1, weights.shape[1])
    orders = (rows.reshape(-1, 3).T, rows.reshape(3, -1)[[0, 2, 1]])
    unsquared = ((noise**0.5, width), (noise, width**0.5), (noise**0.5, width**0.5))
    mistakes = {
        "likelihood-only": log_l,
        "mean-misfit": log_p - log_l + log_l / len(x),
        "weight-order": any_of(posterior.log_prob(weights[:, [0, *each.flat]]) for each in orders),
        "widths-as-variances": any_of(
            network.Posterior(x, y, *each).log_prob(weights) for each in unsquared
        ),
    }
    observed = student.many((row, x, y, noise, width) for row in weights)
    yield close(observed, log_p, "ln p", mistakes=mistakes)


network_prediction = exercise.task(
    "network_prediction",
    hints=[
        "Plot the function of every draw. They agree at the data, though their weights do not.",
        "Make a table of f with a row for each draw. The average and band summarise its columns.",
        "If your minimiser stops short, start it again from its result until ln p stops rising.",
        "A minimiser needs −ln p. `Minuit(cost, start)` hands `cost` all the weights as one array.",
    ],
    mistakes={
        "averages-weights": (
            "This is the function of the mean weights, which lie between the peaks. "
            "Average the functions instead."
        ),
        "best-draw": "This is the best draw's function. The maximum lies higher: climb from there.",
        "average-as-best": "This is the average. A network's most probable function differs.",
        "ddof-0": "Your band has S in the denominator, which is numpy's default. Use S − 1.",
        "error-of-the-mean": "Your band shrinks with more draws. Give the spread of the functions.",
    },
    seconds=20,
)
PREDICTION = ("most_probable", "average", "band")
NOISE, PRIOR_WIDTH, N_DRAWS = 0.2, 2.0, 40
# A longer climb can cross a nearly level shoulder, where a sound minimiser may stop.
CLIMBING_STEPS = 12


class Plateau(NamedTuple):
    """Data in three clusters, with a step hidden in each gap, and draws from their posterior."""

    new_x: Array
    draws: Array
    x: Array
    y: Array

    @classmethod
    def drawn(cls, rng: Rng) -> "Plateau":
        x = rng.permutation(np.repeat([-2.3, 0, 2.3], 8)) + rng.uniform(-0.7, 0.7, 24)
        heights = rng.choice([-1, 1]) * rng.uniform(0.8, 1.2, 2) * [1, -1]
        truth = np.r_[rng.uniform(-1, 1), heights, 2.3, -2.3, 2, 2]
        y = rng.normal(network.predict(x, truth), NOISE)
        starts = np.tile(truth, (N_DRAWS, 1))
        chains = network.Posterior(x, y, NOISE, PRIOR_WIDTH).sample(
            starts, 1, rng=rng, warm_up=8, n_leaps=8
        )
        # Spread the draws over the equal peaks, by flipping the signs of whole steps.
        signs = np.c_[np.ones(N_DRAWS), np.tile(rng.choice([-1, 1], (N_DRAWS, 2)), 3)]
        return cls(rng.permutation(np.linspace(-3, 3, 25)), chains[:, 0] * signs, x, y)

    def candidates(self) -> Array:
        """The functions of the maximum, the best draw and the mean weights; and the average."""
        posterior = network.Posterior(self.x, self.y, NOISE, PRIOR_WIDTH)
        start = self.draws[posterior.log_prob(self.draws).argmax()]
        top = posterior.most_probable(start, max_steps=CLIMBING_STEPS)
        average = network.average(self.new_x, self.draws).mean
        curves = network.predict(self.new_x, [top, start, self.draws.mean(axis=0)])
        return np.vstack([curves, average])

    def is_fair(self) -> bool:
        """The climb is short, and every shortcut lands well outside the tolerance."""
        try:
            curves = self.candidates() / network.average(self.new_x, self.draws).sigma
        except FitError:
            return False
        return bool(np.abs(curves[1:] - curves[0]).max(axis=1).min() > 2 * SIGMAS)


@network_prediction.check(points=2)
def averages_the_functions(student: Student, rng: Rng) -> Comparisons:
    """The average and its band are the mean and the spread of the draws' functions."""
    case = Plateau.drawn(rng)
    _, average, band = parts(student(*case, NOISE, PRIOR_WIDTH), *PREDICTION)
    (mean, sigma), at = network.average(case.new_x, case.draws), {"x": case.new_x}
    mistakes = {"averages-weights": network.predict(case.new_x, case.draws.mean(axis=0))}
    yield close(average, mean, "the average", at=at, mistakes=mistakes)
    mistakes = {
        "ddof-0": sigma * np.sqrt(1 - 1 / N_DRAWS),
        "error-of-the-mean": sigma / np.sqrt(N_DRAWS),
        "band-with-noise": np.hypot(sigma, NOISE),
    }
    yield close(band, sigma, "the band", at=at, mistakes=mistakes)


@network_prediction.check(points=2)
def climbs_to_the_maximum(student: Student, rng: Rng) -> Comparisons:
    """The most probable function belongs to the maximum of the posterior."""
    case = draw_until(Plateau.is_fair, lambda: Plateau.drawn(rng))
    observed, _, _ = parts(student(*case, NOISE, PRIOR_WIDTH), *PREDICTION)
    best, best_draw, of_mean_weights, average = case.candidates()
    curve = numbers(observed, best.shape, finite=False)
    mistakes = {
        "best-draw": when(np.allclose(curve, best_draw)),
        "average-as-best": when(np.allclose(curve, average)),
        "averages-weights": when(np.allclose(curve, of_mean_weights)),
    }
    band, at = network.average(case.new_x, case.draws).sigma, {"x": case.new_x}
    yield near_optimum(curve, best, band, "the most probable function", at=at, mistakes=mistakes)
