"""Adaptive quadrature on the unit circle, in float64, for functions of polynomials that nearly vanish there.

A uniform grid needs about 1/d points for a zero at distance d from the circle. This needs about log(1/d).

The circle is cut into cells so short that a polynomial of K coefficients is, on each, one of degree 15 to rounding. A
*panel* is a cell or a part of one, and holds values at its 16 Gauss nodes, on the last axis of an array. Splitting a
panel and projecting a function back from its parts are then products with fixed matrices, and FFTs do the rest.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

Values: TypeAlias = NDArray[Any]  # float64 or complex128
Integrand: TypeAlias = Callable[[Values, float], tuple[Values, NDArray[np.bool_]]]
"""From polynomials on n panels, (..., n, 16), and their width in cells: a function's values, and which to split."""

_NODES = 16
_PARTS = 4  # into which a panel is split
_NARROWEST = 2.0**-50  # in cells: float64 cannot place a zero more finely
_BATCH = 1 << 16  # values refined together, so that they stay in the cache
_MISSED_SHARE = 0.05  # of a panel's range; the nodes miss the bottom of a parabola by at most 0.01 of it
_MINIMUM_ACCURACY = 0.01

_points, _weights = legendre.leggauss(_NODES)
_NODE_POSITIONS, _WEIGHTS = (_points + 1) / 2, _weights / 2
_finer = ((np.arange(_PARTS)[:, None] + _NODE_POSITIONS) / _PARTS).ravel()
_TO_LEGENDRE = np.linalg.inv(legendre.legvander(_points, _NODES - 1)).T
# _SPLIT interpolates a panel's values at the nodes of its parts, and _JOIN projects values there back to the panel.
_SPLIT = _TO_LEGENDRE @ legendre.legvander(2 * _finer - 1, _NODES - 1).T
_JOIN = (_SPLIT * np.tile(_WEIGHTS, _PARTS)).T / (_PARTS * _WEIGHTS)
_TAIL = _TO_LEGENDRE[:, -2:].copy()


class Circle:
    """The cells for polynomials of `length` coefficients. If those are `real`, the upper half circle is enough."""

    def __init__(self, length: int, real: bool) -> None:
        self.length, self.real = length, real
        self.cells = fft_size(2 * length)
        places = _NODE_POSITIONS[: _NODES // 2] if real else _NODE_POSITIONS
        self._twiddles = np.exp(2j * np.pi / self.cells * np.outer(places, np.arange(length)))

    def sample(self, coefficients: Values) -> Values:
        """Return sum_k coefficients[..., k] exp(i k t) on every cell, with shape (..., cells, 16)."""
        rows = np.fft.ifft(coefficients[..., None, :] * self._twiddles, self.cells, norm="forward")
        if self.real:
            half = self.cells // 2
            rows = np.concatenate([rows[..., :half], rows[..., ::-1, : half - 1 : -1].conj()], axis=-2)
        return np.ascontiguousarray(rows.swapaxes(-1, -2))

    def moments(self, integrand: Integrand, samples: Values) -> Values:
        """Return the mean of f(t) exp(-i k t) for k < length, where `integrand` makes f from sampled polynomials."""
        batch = max(1, _BATCH * samples.shape[-2] // samples.size)
        starts = range(0, samples.shape[-2], batch)
        values = np.concatenate([_projected(integrand, samples[..., i : i + batch, :], 1.0) for i in starts], axis=-2)
        rows = (values * _WEIGHTS).swapaxes(-1, -2)
        if self.real:
            rows = np.concatenate(
                [rows[..., : _NODES // 2, :], rows[..., : _NODES // 2 - 1 : -1, ::-1].conj()], axis=-1
            )
        sums: Values = (np.fft.fft(rows, norm="forward")[..., : self.length] * self._twiddles.conj()).sum(axis=-2)
        return 2 * sums.real if self.real else sums

    def minimum(self, function: Callable[[Values], Values], samples: Values, noise: float) -> tuple[float, float]:
        """Return the least value of a real function of sampled polynomials, to 1% or `noise`, and its t."""
        starts, width = np.arange(samples.shape[-2], dtype=float), 1.0
        least, place = math.inf, 0.0
        while len(starts) and width > _NARROWEST:
            values = function(samples)
            panel, node = np.unravel_index(values.argmin(), values.shape)
            if values[panel, node] < least:
                least, place = float(values[panel, node]), starts[panel] + width * _NODE_POSITIONS[node]
            low, high = values.min(axis=-1), values.max(axis=-1)
            may_hold_minimum = low - _MISSED_SHARE * (high - low) < least - _MINIMUM_ACCURACY * abs(least) - noise
            samples, width = _split(samples[..., may_hold_minimum, :]), width / _PARTS
            starts = (starts[may_hold_minimum, None] + width * np.arange(_PARTS)).ravel()
        return least, math.remainder(2 * math.pi * place / self.cells, 2 * math.pi)


def legendre_tail(values: Values) -> Values:
    """Return the size of the last two Legendre coefficients on each panel. Gauss's rule errs by about its square."""
    tail = np.abs(values @ _TAIL)
    sizes: Values = tail[..., 0] + tail[..., 1]
    return sizes


def fft_size(least: int) -> int:
    """Return an even length from `least` on, and under 1.25 times it, that has no prime factor above 7."""
    unit = 1 << max(1, least.bit_length() - 3)
    return -(-least // unit) * unit


def _projected(integrand: Integrand, samples: Values, width: float) -> Values:
    """Return, on each panel, the polynomial of degree 15 with the function's first 16 moments."""
    values, unresolved = integrand(samples, width)
    if width > _NARROWEST and unresolved.any():
        parts = _projected(integrand, _split(samples[..., unresolved, :]), width / _PARTS)
        values[..., unresolved, :] = parts.reshape(*parts.shape[:-2], -1, _PARTS * _NODES) @ _JOIN
    return values


def _split(samples: Values) -> Values:
    *others, panels, _ = samples.shape
    parts: Values = samples.reshape(-1, _NODES) @ _SPLIT
    return parts.reshape(*others, panels * _PARTS, _NODES)
