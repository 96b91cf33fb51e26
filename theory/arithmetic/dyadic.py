"""Exact arrays of dyadic rationals, which every float is, with the two products that a certificate needs."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from flint import fmpz_mat, fmpz_poly
from numpy.typing import NDArray

Integers: TypeAlias = NDArray[Any]  # of dtype object, holding Python ints


@dataclass(frozen=True, eq=False)
class Dyadic:
    """The array integers * unit."""

    integers: Integers
    unit: Fraction

    @classmethod
    def of(cls, floats: NDArray[np.float64]) -> "Dyadic":
        """Read finite floats exactly."""
        mantissas, exponents = np.frexp(floats)
        least = int(exponents[floats != 0].min(initial=exponents.max()))
        integers = np.ldexp(mantissas, 53).astype(np.int64).astype(object)
        return cls(integers << np.maximum(exponents - least, 0).astype(object), Fraction(2) ** (least - 53))


def squared_norm(integers: Integers) -> int:
    """Return the sum of the squares of all entries."""
    return int((integers * integers).sum())


def matrix_product(a: Integers, b: Integers) -> Integers:
    """Return a @ b."""
    product = fmpz_mat(a.tolist()) * fmpz_mat(b.tolist())
    return np.array([int(entry) for entry in product.entries()], dtype=object).reshape(len(a), -1)


def convolutions(a: Integers, b: Integers) -> Integers:
    """Return out[i, j, x] = sum_{c,k} a[c, i, k] b[c, j, x - k], with x - k taken modulo b's spatial shape.

    Each array becomes one polynomial, on a grid wide enough that products do not run from one row into the next.
    """
    spatial = b.shape[2:]
    grid = [2 * size for size in spatial]

    def polynomial(array: Integers) -> fmpz_poly:
        padded = np.zeros((len(array), *grid[1:]), dtype=object)
        padded[tuple(slice(size) for size in array.shape)] = array
        return fmpz_poly(padded.ravel().tolist())

    left, right = ([[polynomial(array) for array in row] for row in factor.swapaxes(0, 1)] for factor in (a, b))
    out = np.zeros((len(left), len(right), *spatial), dtype=object)
    for i, j in np.ndindex(len(left), len(right)):
        terms = sum((p * q for p, q in zip(left[i], right[j], strict=True)), fmpz_poly()).coeffs()
        full = np.array([int(term) for term in terms] + [0] * (math.prod(grid) - len(terms)), dtype=object)
        out[i, j] = full.reshape([n for size in spatial for n in (2, size)]).sum(axis=tuple(range(0, 2 * len(grid), 2)))
    return out


def correlations(z: Integers) -> Integers:
    """Return out[r, s, l] = sum_x z[r, x + l] z[s, x], for z of shape (R, *spatial)."""
    axes = tuple(range(1, z.ndim))
    return convolutions(z[None], np.roll(np.flip(z, axes), 1, axes)[None])


def root_above(value: Fraction) -> Fraction:
    """Return a rational at least sqrt(value), and within 2^-64 of it, relative."""
    square = value.numerator * value.denominator << 128
    root = math.isqrt(square)
    return Fraction(root + (root * root < square), value.denominator << 64)
