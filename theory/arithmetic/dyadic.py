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


def squared_norm(integers: Integers) -> int:
    """Return the sum of the squares of all entries."""
    return int((integers * integers).sum())


def matrix_product(a: Integers, b: Integers) -> Integers:
    """Return a @ b."""
    product = fmpz_mat(a.tolist()) * fmpz_mat(b.tolist())
    return np.array([int(entry) for entry in product.entries()], dtype=object).reshape(len(a), -1)


def root_above(value: Fraction) -> Fraction:
    """Return a rational at least sqrt(value), and within 2^-64 of it, relative."""
    square = value.numerator * value.denominator << 128
    root = math.isqrt(square)
    return Fraction(root + (root * root < square), value.denominator << 64)
