"""Exact complex numbers with rational parts, which the standard library lacks."""

import numbers
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias


@dataclass(frozen=True)
class ComplexFraction:
    """real + i imag, with imag != 0. It adds to, subtracts from and multiplies ints, Fractions and its own kind."""

    real: Fraction
    imag: Fraction

    def conjugate(self) -> "ComplexFraction":
        """real - i imag."""
        return ComplexFraction(self.real, -self.imag)

    def __complex__(self) -> complex:
        return complex(self.real, self.imag)

    def __neg__(self) -> "ComplexFraction":
        return ComplexFraction(-self.real, -self.imag)

    def __add__(self, other: "Exact | int") -> "Exact":
        if not isinstance(other, numbers.Rational | ComplexFraction):
            return NotImplemented
        return exact_complex(self.real + other.real, self.imag + other.imag)

    def __mul__(self, other: "Exact | int") -> "Exact":
        if not isinstance(other, numbers.Rational | ComplexFraction):
            return NotImplemented
        a, b, c, d = self.real, self.imag, other.real, other.imag
        return exact_complex(a * c - b * d, a * d + b * c)

    def __sub__(self, other: "Exact | int") -> "Exact":
        return self + -other

    def __rsub__(self, other: "Exact | int") -> "Exact":
        return -self + other

    __radd__ = __add__
    __rmul__ = __mul__


Exact: TypeAlias = Fraction | ComplexFraction


def exact_complex(real: Fraction, imag: Fraction) -> Exact:
    """Return real + i imag, as a plain Fraction if it is real."""
    return ComplexFraction(real, imag) if imag else real
