"""Exact decisions about polynomials, rational functions and algebraic numbers."""

import functools
import operator
from fractions import Fraction
from typing import Any, Literal, TypeAlias

import flint

from theory.arithmetic.balls import precision, real_roots

Verdict: TypeAlias = Literal["holds", "violated", "undecided"]

_OPERATORS = {"Add": operator.add, "Mul": operator.mul, "Pow": operator.pow}  # by the names of sympy's classes
_ENCLOSURE_BITS = 512  # only a sign is wanted, and one that these bits do not show is reported as undecided


@precision()
def decide(left: Any, relation: str, right: Any) -> Verdict:
    """Settle an identity in any free symbols, or an order between two real algebraic numbers."""
    if any(type(side).__module__.startswith("flint") and not _is_rational(side) for side in (left, right)):
        if relation != "=":
            raise ValueError("polynomials have no order")
        left, right = (flint.fmpq(*s.as_integer_ratio()) if isinstance(s, Fraction) else s for s in (left, right))
        return "holds" if left - right == 0 else "violated"

    import sympy

    difference = sympy.expand(_expression(right) - _expression(left))
    if difference.has(sympy.Float):
        raise TypeError(f"{difference} holds a float, so it is not exact; use sympy.Rational or Fraction")
    zero = _is_zero(difference)
    if zero is None:
        return "undecided"
    if zero or relation == "=":
        return "holds" if zero and relation != "<" else "violated"
    if difference.free_symbols:
        return "holds" if difference.is_positive or (relation == "<=" and difference.is_nonnegative) else "undecided"
    value = enclose(difference)
    if value > 0:
        return "holds"
    return "violated" if value < 0 else "undecided"


def enclose(number: Any) -> flint.arb:
    """Return a ball around a real sympy number built from rationals, pi, powers, sines and cosines."""
    with precision(_ENCLOSURE_BITS):
        value = complex_ball(number)
    if not value.imag.contains(0):
        raise ValueError(f"{number} is not real")
    return value.real


def complex_ball(number: Any) -> flint.acb:
    """Return a ball around a sympy number, at the precision of the moment."""
    import sympy

    kind = type(number).__name__
    if isinstance(number, sympy.CRootOf) and number.is_real:
        polynomial = flint.fmpz_poly([int(c) for c in number.poly.all_coeffs()[::-1]])
        return flint.acb(real_roots(polynomial)[number.index])
    if getattr(number, "is_Rational", False):
        return flint.acb(flint.arb(flint.fmpq(int(number.p), int(number.q))))
    if kind in ("Pi", "ImaginaryUnit"):
        return flint.acb.pi() if kind == "Pi" else flint.acb(0, 1)
    if kind not in (*_OPERATORS, "Abs", "cos", "sin", "exp"):
        raise TypeError(f"cannot enclose {number} in a ball")
    value, *others = (complex_ball(argument) for argument in number.args)
    if kind in _OPERATORS:
        return functools.reduce(_OPERATORS[kind], others, value)
    return flint.acb(abs(value)) if kind == "Abs" else getattr(value, kind)()


def _is_rational(value: Any) -> bool:
    return isinstance(value, flint.fmpz | flint.fmpq | Fraction)


def _expression(value: Any) -> Any:
    import sympy

    if _is_rational(value):
        return sympy.Rational(int(value.numerator), int(value.denominator))
    return value.as_expr() if hasattr(value, "as_expr") else sympy.Integer(int(value))


def _is_zero(expression: Any) -> bool | None:
    """Whether an expanded rational function with algebraic coefficients vanishes; None if that cannot be told."""
    import sympy

    if expression.is_Rational:
        return bool(expression == 0)
    numerator = sympy.expand(expression.as_numer_denom()[0])
    symbols = sorted(numerator.free_symbols, key=str)
    if symbols and not numerator.is_polynomial(*symbols):
        return True if sympy.simplify(numerator) == 0 else None
    for coefficient in sympy.Poly(numerator, *symbols, domain="EX").coeffs() if symbols else [numerator]:
        try:
            if not complex_ball(coefficient).contains(0):
                return False
        except TypeError:
            pass  # The minimal polynomial is slower, and knows more kinds of number.
        try:
            if not sympy.minimal_polynomial(coefficient).is_Symbol:
                return False
        except (sympy.polys.polyerrors.NotAlgebraic, NotImplementedError):
            return None
    return True
