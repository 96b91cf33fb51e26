"""Exact arrays of dyadic rationals, which every float is."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from flint import fmpz_mat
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

    def __add__(self, other: "Dyadic") -> "Dyadic":
        ratio = self.unit / other.unit
        return Dyadic(
            self.integers * ratio.numerator + other.integers * ratio.denominator, other.unit / ratio.denominator
        )

    def __neg__(self) -> "Dyadic":
        return Dyadic(-self.integers, self.unit)

    def length_above(self) -> Fraction:
        """Return a rational at least the Euclidean norm of the entries, and within 2^-64 of it, relative."""
        return self.unit * root_above(Fraction(squared_norm(self.integers)))


def squared_norm(integers: Integers) -> int:
    """Return the sum of the squares of all entries."""
    return int((integers * integers).sum())


def matrix_product(a: Integers, b: Integers) -> Integers:
    """Return a @ b."""
    product = fmpz_mat(a.tolist()) * fmpz_mat(b.tolist())
    return np.array([int(entry) for entry in product.entries()], dtype=object).reshape(len(a), -1)


def float_product(a: NDArray[np.float64], b: Integers) -> Dyadic:
    """Return a @ b exactly, without making a Python int of each float, which for a data set takes too much memory.

    Both matrices are cut into digits so short that the products of digits add up within 64-bit integers.
    """
    bits = (62 - len(b).bit_length()) // 2
    signs, sizes = np.where(b < 0, -1, 1), np.abs(b)
    shifts = range(0, int(sizes.max(initial=1)).bit_length(), bits)
    b_digits = np.hstack([signs * (sizes >> shift & 2**bits - 1).astype(np.int64) for shift in shifts])
    place_values = np.array([1 << shift for shift in shifts], dtype=object)

    total, rest = Dyadic(np.zeros((len(a), b.shape[1]), dtype=object), Fraction(1)), a.copy(order="C")
    while largest := np.abs(rest).max(initial=0):
        exponent = math.frexp(largest)[1] - bits
        digits = np.trunc(np.ldexp(rest, -exponent))
        rest -= np.ldexp(digits, exponent)
        products = np.einsum("ij,kj->ik", digits.astype(np.int64), b_digits.T.copy())
        total += Dyadic(
            place_values @ products.reshape(len(a), len(shifts), -1).astype(object), Fraction(2) ** exponent
        )
    return total


def root_above(value: Fraction) -> Fraction:
    """Return a rational at least sqrt(value), and within 2^-64 of it, relative."""
    square = value.numerator * value.denominator << 128
    root = math.isqrt(square)
    if root * root < square:
        root += 1
    return Fraction(root, value.denominator << 64)
