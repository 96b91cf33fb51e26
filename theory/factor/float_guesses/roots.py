"""Starting points for Aberth's iteration on G, where x^n G(x + 1/x) is a palindromic polynomial of degree 2n."""

import math
from itertools import pairwise

import numpy as np
from flint import acb
from numpy.typing import NDArray

from theory.factor.budget import Budget

Points = NDArray[np.complex128]

_FLOAT_SWEEPS = 150
_FLOAT_NOISE = 2.0**-50  # a few roundings in float64
_FLOAT_SETTLED = 2.0**-46  # a relative step that is too near the noise to be worth another
_FLOAT_RANGE = 300  # the natural logarithm of the largest ratio of coefficients that float64 is used for


def starting_points(coefficients: list[int], budget: Budget) -> list[acb]:
    """Guesses on the circles of the Newton polygon, improved in float64 if the coefficients fit it."""
    n = len(coefficients) // 2
    hull = _newton_polygon(coefficients)
    logarithms = []
    for left, right in pairwise(hull):
        count = min(right[0], n) - left[0]
        for j in range(count):
            logarithms.append(complex(max(_slope(left, right), 1 / n), 2 * math.pi * (j + 0.3) / count + left[0]))
    if max(height for _, height in hull) - hull[0][1] > _FLOAT_RANGE:
        return [(2 * acb(logarithm).cosh()).mid() for logarithm in logarithms]
    largest = max(map(abs, coefficients))
    y = _float_aberth(np.array([c / largest for c in coefficients]), 2 * np.cosh(logarithms), budget)
    # Rounding can put guesses on the real axis, or on each other, where the iteration would keep them.
    y += _FLOAT_NOISE * np.maximum(1, np.abs(y)) * np.exp(1j * np.arange(1, n + 1))
    return [acb(point) for point in y.tolist()]


def _newton_polygon(coefficients: list[int]) -> list[tuple[int, float]]:
    """The upper convex hull of the points (k, log |coefficient k|). Its slopes give the sizes of the roots."""
    points = [(k, math.log(abs(coefficient))) for k, coefficient in enumerate(coefficients) if coefficient]
    hull: list[tuple[int, float]] = []
    for point in points:
        while len(hull) > 1 and _slope(hull[-2], hull[-1]) <= _slope(hull[-1], point):
            hull.pop()
        hull.append(point)
    return hull


def _slope(left: tuple[int, float], right: tuple[int, float]) -> float:
    return (right[1] - left[1]) / (right[0] - left[0])


def _float_aberth(coefficients: NDArray[np.float64], y: Points, budget: Budget) -> Points:
    """Aberth's iteration in float64. A guess stops when the value there is rounding noise."""
    n = len(y)
    block = math.isqrt(2 * n) + 1
    table = np.zeros((2, block * block))
    table[:, : 2 * n + 1] = coefficients, coefficients * np.arange(-n, n + 1)
    blocks = table.reshape(2, block, block)
    active = np.arange(n)
    with np.errstate(all="ignore"):
        for _ in range(_FLOAT_SWEEPS):
            budget.spend(n * len(active) / 4, 53)
            unfinished = []
            for part in np.array_split(active, 1 + len(active) // 64):
                x = 2 / (y[part] + np.sqrt(y[part] - 2) * np.sqrt(y[part] + 2))
                low = np.vander(x, block, increasing=True).T
                high = np.vander(low[-1] * x, block, increasing=True).T
                value, slope = ((blocks @ low) * high).sum(axis=1)
                noise = _FLOAT_NOISE * ((np.abs(blocks[0]) @ np.abs(low)) * np.abs(high)).sum(axis=0)
                differences = y[part, None] - y
                differences[np.arange(len(part)), part] = np.inf
                step = 1 / (slope / (value * (x - 1 / x)) - (1 / differences).sum(axis=1))
                moving = np.isfinite(step) & (np.abs(value) > noise)
                y[part[moving]] -= step[moving]
                unfinished.append(part[moving & (np.abs(step) > _FLOAT_SETTLED * np.maximum(1, np.abs(y[part])))])
            active = np.concatenate(unfinished)
            if not len(active):
                break
    return y
