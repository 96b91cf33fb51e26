"""Arrays of Arb balls: the DFT, norms and singular values, each enclosed rigorously. Floats are read exactly."""

import functools
from typing import Any, TypeAlias

import numpy as np
from flint import acb, acb_mat, arb
from numpy.typing import NDArray

from theory.arithmetic.balls import precision
from theory.arithmetic.convolution import convolutions

Balls: TypeAlias = NDArray[Any]

PRECISION = 128
"""Bits, for steps that take a square root of, or divide by, something that may be rounding noise in float64."""


def balls(values: Any) -> Balls:
    """Return an array of floats, complex numbers or balls as complex balls."""
    array = np.asarray(values)
    return np.fromiter(map(acb, array.ravel().tolist()), dtype=object).reshape(array.shape)


def conj(a: Balls) -> Balls:
    """Return the complex conjugate."""
    return np.fromiter((x.conjugate() for x in a.flat), dtype=object).reshape(a.shape)


def product(*factors: Any) -> Balls:
    """Return the product of several matrices."""
    matrix = functools.reduce(acb_mat.__mul__, map(_matrix, factors))
    return np.fromiter(matrix.entries(), dtype=object).reshape(matrix.nrows(), matrix.ncols())


@functools.cache
def fourier(D: int) -> Balls:
    """Return the unitary DFT matrix F, whose first K columns are F_K."""
    with precision(PRECISION):
        matrix = product(acb_mat.dft(D).tolist())
    matrix.setflags(write=False)
    return matrix


def dft(a: Any, D: int | None = None) -> Balls:
    """Return the unitary DFT along the last axis, after padding it with zeros to length D."""
    *others, length = np.shape(a)
    return product(np.reshape(a, (-1, length)), fourier(D or length)[:length]).reshape(*others, -1)


def shifts(z: Balls, K: int) -> Balls:
    """Return B(z)[(r, k), d] = z[r, d + k] / sqrt(D) for z of shape (R, D). A dual point is feasible if |B|_2 <= 1."""
    D = z.shape[1]
    scaled: Balls = z / arb(D).sqrt()
    return scaled[:, np.add.outer(range(K), range(D)) % D].reshape(-1, D)


def predictor(conv: Balls, linear: Balls) -> Balls:
    """Return w[r, d] = sum_{c,k} conv[c, r, k] linear[c, d - k] / sqrt(D), computed in the signal domain."""
    w: Balls = convolutions(conv, linear[:, None])[:, 0] / arb(linear.shape[1]).sqrt()
    return w


def energy(a: Any) -> arb:
    """Return the sum of the squared moduli of the entries."""
    return sum(((x * x.conjugate()).real for x in balls(a).flat), arb(0))


def root(square: arb) -> arb:
    """Return the square root of a quantity that is known not to be negative, even if its ball reaches below zero."""
    return square.sqrt() if square > 0 else arb(0).union(square.abs_upper().sqrt())


def l2(a: Any) -> arb:
    """Return the Euclidean norm of the entries."""
    return root(energy(a))


def l1(a: Balls) -> arb:
    """Return the sum of the moduli of the entries."""
    return sum(map(abs, a.flat), arb(0))


def singular_values(a: Any) -> list[arb]:
    """Enclose the singular values of a matrix, largest first, from an SVD in floating point, a ~ L S M.

    Those of L S M are S up to the factors 1 +- |L*L - I| and 1 +- |M M* - I|, and by Weyl's inequality those of `a`
    are within |a - L S M| of them. Repeated values are no obstacle.
    """
    matrix = balls(a)
    left, values, right = np.linalg.svd(matrix.astype(complex), full_matrices=False)
    L, M, identity = _matrix(left), _matrix(right), _matrix(np.eye(len(values)))
    residuals = (
        L.conjugate().transpose() * L - identity,
        M * M.conjugate().transpose() - identity,
        L * _matrix(np.diag(values)) * M - _matrix(matrix),
    )
    left_error, right_error, distance = map(_plus_or_minus_norm, residuals)
    return [value * (1 + left_error) * (1 + right_error) + distance for value in values.tolist()]


def _plus_or_minus_norm(matrix: acb_mat) -> arb:
    """A ball around 0 whose radius, the sum of the entries' moduli, is at least the spectral norm."""
    return arb(0, sum(map(abs, matrix.entries()), arb(0)).upper())


def _matrix(a: Any) -> acb_mat:
    return acb_mat(a.tolist() if isinstance(a, np.ndarray) else a)
