"""Arb's balls: exact conversions to and from mpmath, and the few polynomial operations that python-flint lacks.

A comparison of balls is True only when it is proved, so `not x < y` never means `x >= y`.
"""

import math
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import Any, TypeAlias

import mpmath
from flint import acb, acb_poly, arb, arb_poly, ctx, fmpz_poly

Real: TypeAlias = Any
"""An `mpmath.mpf`. mpmath ships no types."""
Complex: TypeAlias = Any
"""An `mpmath.mpc`."""
Ball: TypeAlias = Any
"""An `arb` or an `acb`."""
Polynomial: TypeAlias = Any
"""An `arb_poly` or an `acb_poly`. Real ones are several times quicker, so the functions here keep the kind."""

BASE_BITS = 64
"""The precision of a public call outside its inner blocks: enough for sizes, angles and the numbers in messages."""

_precision_lock = threading.RLock()


@contextmanager
def precision(bits: int = BASE_BITS) -> Iterator[None]:
    """Work at `bits` bits in a `with` block or a decorated function, and restore the caller's precision after it.

    python-flint has one precision for the whole process, so this holds a lock. Any use of sympy's evaluation
    must hold it too, since that changes mpmath's precision. Never yield inside the block: that would keep the lock.
    """
    with _precision_lock, ctx.workprec(bits):
        yield


def _reset_lock() -> None:
    """A forked child has none of its parent's other threads, so none of them would release the lock."""
    global _precision_lock
    _precision_lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_lock)


def to_mpf(ball: arb) -> Real:
    """The midpoint, exactly, whatever mpmath's precision."""
    mantissa, exponent = ball.mid().man_exp()
    return mpmath.mp.make_mpf(mpmath.libmp.from_man_exp(int(mantissa), int(exponent)))


def to_mpc(ball: acb) -> Complex:
    """The midpoint, exactly."""
    return mpmath.mp.make_mpc((to_mpf(ball.real)._mpf_, to_mpf(ball.imag)._mpf_))


def to_mpmath(ball: Ball) -> Real | Complex:
    """The midpoint, exactly, as a number of the ball's own kind."""
    return to_mpc(ball) if isinstance(ball, acb) else to_mpf(ball)


def conjugate(ball: Ball) -> Ball:
    """The complex conjugate, exactly."""
    return ball.conjugate(exact=True) if isinstance(ball, acb) else ball


def from_mpf(value: Real, radius: Real = 0) -> arb:
    """The ball of that radius around a finite mpmath number."""
    negative, mantissa, exponent, _ = value._mpf_
    middle = (-int(mantissa) if negative else int(mantissa), int(exponent))
    return arb(middle, from_mpf(radius)) if radius else arb(middle)


def to_fraction(value: Real) -> Fraction:
    """A finite mpmath number, exactly."""
    negative, mantissa, exponent, _ = value._mpf_
    return (-1 if negative else 1) * int(mantissa) * Fraction(2) ** int(exponent)


def exact_value(point: arb) -> Fraction:
    """A finite ball of radius 0, such as the end of another, exactly."""
    mantissa, exponent = point.man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def log2_size(ball: arb | acb) -> float:
    """A whole number e with |x| < 2^e throughout the ball, at most one too large; infinite for 0 and for NaN."""
    if not ball.is_finite():
        return math.inf
    mantissa, exponent = ball.abs_upper().man_exp()
    return int(exponent) + mantissa.bit_length() if mantissa else -math.inf


def l1_norm(coefficients: Iterable[Ball]) -> arb:
    """An upper bound on the sum of absolute values, and so on the polynomial's size on the unit circle."""
    total: arb = sum((coefficient.abs_upper() for coefficient in coefficients), arb(0))
    return total.upper()


def padded(polynomial: Polynomial, length: int) -> list[Ball]:
    """The first `length` coefficients."""
    coefficients: list[Ball] = polynomial.coeffs()[:length]
    return coefficients + [polynomial[length]] * (length - len(coefficients))


def reverse(polynomial: Polynomial, degree: int) -> Polynomial:
    """x^degree conj(p)(1/x), which has the modulus of p on the unit circle."""
    coefficients = padded(polynomial, degree + 1)[::-1]
    return arb_poly(coefficients) if isinstance(polynomial, arb_poly) else acb_poly(list(map(conjugate, coefficients)))


def midpoints(polynomial: Polynomial) -> Polynomial:
    """Drop the radii, where a polynomial is only a guess that is checked later."""
    return type(polynomial)([coefficient.mid() for coefficient in polynomial.coeffs()])


def product(factors: Sequence[Polynomial]) -> Polynomial:
    """Multiply factors that are listed in order of angle.

    Taking every other one keeps the roots of each partial product spread round the circle. Neighbours multiplied
    together have exponentially large coefficients, which then cancel.
    """
    if len(factors) < 2:
        return factors[0] if factors else arb_poly([1])
    left, right = product(factors[0::2]), product(factors[1::2])
    return left * right if type(left) is type(right) else acb_poly(left) * acb_poly(right)


def real_roots(polynomial: fmpz_poly) -> list[arb]:
    """The distinct real roots, in rising order."""
    roots: Any = polynomial.complex_roots()
    return sorted((root.real for root, _ in roots if root.imag.is_zero()), key=to_mpf)
