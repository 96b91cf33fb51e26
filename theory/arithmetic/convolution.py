"""The one exact convolution, for arrays of dtype object over any commutative ring, with any number of axes.

Entries may be ints, rationals, balls, polynomials or sympy expressions. Nothing here divides by the paper's sqrt(D) or
conjugates. Products are circular, modulo the spatial shape of the second array; pad it with zeros for a linear one.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from flint import fmpz_poly
from numpy.typing import NDArray

Elements: TypeAlias = NDArray[Any]


def convolutions(a: Elements, b: Elements) -> Elements:
    """Return out[i, j, x] = sum_{c,k} a[c, i, k] b[c, j, x - k], for a (C, I, *kernel) and b (C, J, *spatial)."""
    a, b = a.astype(object), b.astype(object)
    are_integers = all(type(entry) is int for array in (a, b) for entry in array.flat)
    return _by_polynomials(a, b) if are_integers else _by_shifts(a, b)


def correlations(z: Elements) -> Elements:
    """Return out[r, s, l] = sum_x z[r, x + l] z[s, x], for z of shape (R, *spatial)."""
    axes = tuple(range(1, z.ndim))
    return convolutions(z[None], np.roll(np.flip(z, axes), 1, axes)[None])


def convolve(u: Elements, v: Elements) -> Elements:
    """Return out[x] = sum_k u[k] v[x - k], with the shape of v."""
    out: Elements = convolutions(u[None, None], v[None, None])[0, 0]
    return out


def correlate(u: Elements, x: Elements) -> Elements:
    """Return out[d] = sum_k u[k] x[d + k], with the shape of x: Definition 1, times sqrt(D)."""
    return np.flip(convolve(u, np.flip(x)))


def linear_correlations(a: Elements, b: Elements) -> Elements:
    """Return out[j, r, s] = sum_{c,k} a[c, r, k] b[c, s, k + j] for j < K, with no wrapping. Both are (C, R, K)."""
    taps = a.shape[2]
    padded = np.concatenate([b.astype(object), np.zeros(b.shape, dtype=object)], axis=2)
    return convolutions(a[:, :, ::-1], padded)[:, :, taps - 1 : 2 * taps - 1].transpose(2, 0, 1)


def _by_shifts(a: Elements, b: Elements) -> Elements:
    axes = tuple(range(2, b.ndim))
    delayed = np.stack([np.roll(b, tap, axes) for tap in np.ndindex(a.shape[2:])], axis=1)
    return np.tensordot(a.reshape(*a.shape[:2], -1), delayed, ((0, 2), (0, 1)))


def _by_polynomials(a: Elements, b: Elements) -> Elements:
    """Kronecker substitution: each array becomes one polynomial, on a grid so wide that no row runs into the next."""
    spatial = b.shape[2:]
    grid = [taps + size - 1 for taps, size in zip(a.shape[2:], spatial, strict=True)]

    def polynomial(array: Elements) -> fmpz_poly:
        padded = np.zeros((len(array), *grid[1:]), dtype=object)
        padded[tuple(slice(size) for size in array.shape)] = array
        return fmpz_poly(padded.ravel().tolist())

    left = [list(map(polynomial, row)) for row in a.swapaxes(0, 1)]
    right = [list(map(polynomial, row)) for row in b.swapaxes(0, 1)]
    out = np.zeros((len(left), len(right), *spatial), dtype=object)
    for i, j in np.ndindex(len(left), len(right)):
        terms = sum((p * q for p, q in zip(left[i], right[j], strict=True)), fmpz_poly()).coeffs()
        full = np.array([int(term) for term in terms] + [0] * (math.prod(grid) - len(terms)), dtype=object)
        out[i, j] = _wrapped(full.reshape(grid), spatial)
    return out


def _wrapped(full: Elements, spatial: tuple[int, ...]) -> Elements:
    """Add up the entries whose indices agree modulo `spatial`. This overwrites `full`."""
    for axis, size in enumerate(spatial):
        rows = full.swapaxes(0, axis)
        for start in range(size, len(rows), size):
            overhang = rows[start : start + size]
            rows[: len(overhang)] += overhang
        full = rows[:size].swapaxes(0, axis)
    return full
