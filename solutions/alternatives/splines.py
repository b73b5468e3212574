"""Other right answers for splines."""

import bisect
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial
from scipy import integrate, interpolate, linalg

Function = Callable[[Any], Any]


def piece(point: float, knots: Any) -> int:
    return min(bisect.bisect_right(knots, point), len(knots) - 1) - 1


def linear_spline__loops(x: Any, x_knots: Any, y_knots: Any) -> list[float]:
    values = []
    for point in x:
        for i in range(len(x_knots) - 1):
            if x_knots[i] <= point <= x_knots[i + 1]:
                t = (point - x_knots[i]) / (x_knots[i + 1] - x_knots[i])
                values.append((1 - t) * y_knots[i] + t * y_knots[i + 1])
                break
    return values


def linear_spline__ramps(x: Any, x_knots: Any, y_knots: Any) -> Any:
    ramps = np.clip((x[:, None] - x_knots[:-1]) / np.diff(x_knots), 0, 1)
    return y_knots[0] + ramps @ np.diff(y_knots)


def quadratic_spline__loops(x: Any, x_knots: Any, y_knots: Any, start_slope: float) -> list[float]:
    parabolas, slope = [], start_slope
    for i in range(len(x_knots) - 1):
        h = x_knots[i + 1] - x_knots[i]
        bend = (y_knots[i + 1] - y_knots[i] - slope * h) / h**2
        parabolas.append(Polynomial([y_knots[i], slope, bend]))
        slope += 2 * bend * h
    return [parabolas[i := piece(point, x_knots)](point - x_knots[i]) for point in x]


def quadratic_spline__truncated_powers(
    x: Any, x_knots: Any, y_knots: Any, start_slope: float
) -> Any:
    def line(points: Any) -> Any:
        return y_knots[0] + start_slope * (points - x_knots[0])

    def basis(points: Any) -> Any:
        return np.maximum(points[:, None] - x_knots[:-1], 0) ** 2

    return line(x) + basis(x) @ np.linalg.solve(basis(x_knots[1:]), (y_knots - line(x_knots))[1:])


def hermite_spline__loops(x: Any, x_knots: Any, y_knots: Any, slopes: Any) -> list[float]:
    values = []
    for point in x:
        i = piece(point, x_knots)
        h = x_knots[i + 1] - x_knots[i]
        t = (point - x_knots[i]) / h
        left = (2 * t**3 - 3 * t**2 + 1) * y_knots[i] + (t**3 - 2 * t**2 + t) * h * slopes[i]
        right = (3 * t**2 - 2 * t**3) * y_knots[i + 1] + (t**3 - t**2) * h * slopes[i + 1]
        values.append(left + right)
    return values


def hermite_spline__bezier(x: Any, x_knots: Any, y_knots: Any, slopes: Any) -> Any:
    i = np.clip(np.digitize(x, x_knots), 1, len(x_knots) - 1)
    h = x_knots[i] - x_knots[i - 1]
    t, left, right = (x - x_knots[i - 1]) / h, y_knots[i - 1], y_knots[i]
    points = np.array([left, left + h * slopes[i - 1] / 3, right - h * slopes[i] / 3, right])
    while len(points) > 1:
        points = (1 - t) * points[:-1] + t * points[1:]
    return points.T


def natural_cubic__elimination(x: Any, x_knots: Any, y_knots: Any) -> list[float]:
    n = len(x_knots)
    h = [x_knots[i + 1] - x_knots[i] for i in range(n - 1)]
    d = [(y_knots[i + 1] - y_knots[i]) / h[i] for i in range(n - 1)]
    upper, m = [0.0] * n, [0.0] * n
    for i in range(1, n - 1):
        pivot = 2 * (h[i - 1] + h[i]) - h[i - 1] * upper[i - 1]
        upper[i], m[i] = h[i] / pivot, (6 * (d[i] - d[i - 1]) - h[i - 1] * m[i - 1]) / pivot
    for i in range(n - 2, 0, -1):
        m[i] -= upper[i] * m[i + 1]
    values = []
    for point in x:
        i = piece(point, x_knots)
        b = (point - x_knots[i]) / h[i]
        a = 1 - b
        bend = ((a**3 - a) * m[i] + (b**3 - b) * m[i + 1]) * h[i] ** 2 / 6
        values.append(a * y_knots[i] + b * y_knots[i + 1] + bend)
    return values


def natural_cubic__slopes(x: Any, x_knots: Any, y_knots: Any) -> Any:
    k = 1 / np.diff(x_knots)
    pulls = 3 * np.diff(y_knots) * k**2
    bands = [np.r_[0, k], 2 * (np.r_[0, k] + np.r_[k, 0])]
    slopes = linalg.solveh_banded(bands, np.r_[0, pulls] + np.r_[pulls, 0])
    return hermite_spline__bezier(x, x_knots, y_knots, slopes)


def jumps_and_integral__loops(x_knots: Any, pieces: Any, lo: float, hi: float) -> list[Any]:
    def derivative(i: int, order: int, u: float) -> Any:
        return sum(math.perm(k, order) * pieces[i][k] * u ** (k - order) for k in range(order, 4))

    jumps = [
        [derivative(i, k, 0) - derivative(i - 1, k, x_knots[i] - x_knots[i - 1]) for k in range(4)]
        for i in range(1, len(pieces))
    ]
    area = 0.0
    for i in range(len(pieces)):
        a, b = max(lo, x_knots[i]) - x_knots[i], min(hi, x_knots[i + 1]) - x_knots[i]
        if a < b:  # Simpson's rule is exact for a cubic
            heights = derivative(i, 0, a) + 4 * derivative(i, 0, (a + b) / 2) + derivative(i, 0, b)
            area += (b - a) * heights / 6
    return [jumps, area]


def jumps_and_integral__quadrature(x_knots: Any, pieces: Any, lo: float, hi: float) -> Any:
    cubics = [
        Polynomial(row)(Polynomial([-knot, 1])) for row, knot in zip(pieces, x_knots, strict=False)
    ]
    jumps = [
        [(cubics[i] - cubics[i - 1]).deriv(k)(x_knots[i]) for k in range(4)]
        for i in range(1, len(cubics))
    ]
    area, _ = integrate.quad(lambda x: cubics[piece(x, x_knots)](x), lo, hi, points=x_knots)
    return np.array(jumps), area


def smoothing_spline__reinsch(
    x: Any, x_knots: Any, y_knots: Any, errors: Any, stiffness: float
) -> list[float]:
    n, h = len(x_knots), np.diff(x_knots)
    r, d = np.zeros((n - 2, n - 2)), np.zeros((n - 2, n))
    for i in range(n - 2):
        d[i, i], d[i, i + 1], d[i, i + 2] = 1 / h[i], -1 / h[i] - 1 / h[i + 1], 1 / h[i + 1]
        r[i, i] = (h[i] + h[i + 1]) / 3
        if i > 0:
            r[i, i - 1] = r[i - 1, i] = h[i] / 6
    spread = stiffness * np.diag(errors**2) @ d.T
    m = np.linalg.inv(r + d @ spread) @ d @ y_knots
    return natural_cubic__elimination(x, x_knots, y_knots - spread @ m)


def smoothing_spline__radial_basis(
    x: Any, x_knots: Any, y_knots: Any, errors: Any, stiffness: float
) -> Any:
    def basis(points: Any) -> Any:
        return np.c_[np.abs(points[:, None] - x_knots) ** 3 / 12, np.vander(points, 2)]

    matrix = np.r_[basis(x_knots), np.c_[np.vander(x_knots, 2).T, np.zeros((2, 2))]]
    matrix += np.diag(np.r_[stiffness * errors**2, 0, 0])
    return basis(x) @ np.linalg.solve(matrix, np.r_[y_knots, 0, 0])


def largest_errors(function: Function, n: int, grid: Any, polynomial: Callable[..., Any]) -> Any:
    knots = np.linspace(grid[0], grid[-1], n)
    y = np.array([function(knot) for knot in knots])
    curves = (polynomial, linear_spline__loops, natural_cubic__elimination)
    return [max(abs(curve(grid, knots, y) - function(grid))) for curve in curves]


def ringing_study__lagrange(function: Function, sizes: list[int], grid: Any) -> list[Any]:
    def term(x: float, knot: float, knots: Any) -> Any:
        return math.prod((x - other) / (knot - other) for other in knots if other != knot)

    def polynomial(points: Any, knots: Any, y: Any) -> list[float]:
        return [sum(y[i] * term(x, knots[i], knots) for i in range(len(y))) for x in points]

    return [largest_errors(function, n, grid, polynomial) for n in sizes]


def ringing_study__polyfit(function: Function, sizes: list[int], grid: Any) -> list[Any]:
    def polynomial(points: Any, knots: Any, y: Any) -> Any:
        return np.polyval(np.polyfit(knots, y, len(y) - 1), points)

    return [largest_errors(function, n, grid, polynomial) for n in sizes]


def ringing_study__barycentric(function: Function, sizes: list[int], grid: Any) -> Any:
    def polynomial(points: Any, knots: Any, y: Any) -> Any:
        return interpolate.barycentric_interpolate(knots, y, points)

    return np.array([largest_errors(function, n, grid, polynomial) for n in sizes])
