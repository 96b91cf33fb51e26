"""Rules of inference for inequalities between rational functions over the reals.

An `Inequality` says: at every real point where its hypotheses hold, `value` (in lowest terms) is defined and is at
least zero, or above zero if `strict`. Each rule below keeps that true, or raises `InvalidProof`. So a proof written
with these rules alone is checked by running it, and this file is all that a reader has to trust besides the polynomial
arithmetic of FLINT and sympy. Only a value proved to be above zero can divide, which rules out vanishing denominators.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import flint
import sympy

Expr: TypeAlias = Any
Hypothesis: TypeAlias = tuple[Expr, bool]


class InvalidProof(ValueError):
    """A step of a proof does not follow."""


def require(condition: object, step: str, *values: object) -> None:
    """Stop a proof at a step that does not hold. `values` fill the braces in `step`, and are printed only then."""
    if not condition:
        raise InvalidProof(f"this step does not hold: {step.format(*values)}")


def _fraction(value: Expr, variables: Mapping[Expr, Any], one: Any) -> tuple[Any, Any]:
    """Evaluate an expression as a quotient of polynomials over the rationals, in lowest terms."""
    if value.is_Symbol:
        return variables[value], one
    if value.is_Rational:
        return one * flint.fmpq(value.p, value.q), one
    if value.is_Pow and value.exp.is_Integer:
        top, bottom = _fraction(value.base, variables, one)
        if value.exp <= 0:
            top, bottom = bottom, top
        require(bottom != 0, "{} is not zero", value.base)
        return top ** abs(value.exp.p), bottom ** abs(value.exp.p)
    require(value.is_Add or value.is_Mul, "{} is a rational function with rational coefficients", value)
    (top, bottom), *others = (_fraction(argument, variables, one) for argument in value.args)
    for above, below in others:
        top = top * below + above * bottom if value.is_Add else top * above
        bottom = bottom * below
        common = top.gcd(bottom)
        top, bottom = top / common, bottom / common
    return top, bottom


def _fractions(*values: Expr) -> list[tuple[Any, Any]]:
    expressions = [sympy.sympify(value, strict=True) for value in values]
    symbols = set().union(*(expression.free_symbols for expression in expressions))
    ring = flint.fmpq_mpoly_ctx.get(("x", len(symbols) + 1))
    variables = dict(zip(symbols, ring.gens(), strict=False))
    return [_fraction(expression, variables, ring.constant(1)) for expression in expressions]


def identical(left: Expr, right: Expr) -> bool:
    """Decide whether two rational functions with rational coefficients are the same."""
    (a, b), (c, d) = _fractions(left, right)
    return bool(a * d == c * b)


def _polynomial(value: Expr) -> Expr:
    require(_fractions(value)[0][1].is_constant(), "{} is a polynomial", value)
    return sympy.sympify(value, strict=True)


@dataclass(frozen=True)
class Inequality:
    """`value` >= 0, or > 0 if `strict`, wherever the hypotheses in `given` hold. Build one only through the rules."""

    value: Expr
    strict: bool
    given: frozenset[Hypothesis] = frozenset()

    def __add__(self, other: "Inequality") -> "Inequality":
        return Inequality(self.value + other.value, self.strict or other.strict, self.given | other.given)

    def __mul__(self, other: "Inequality | int") -> "Inequality":
        other = other if isinstance(other, Inequality) else constant(other)
        return Inequality(self.value * other.value, self.strict and other.strict, self.given | other.given)

    __rmul__ = __mul__

    def __truediv__(self, other: "Inequality | int") -> "Inequality":
        other = other if isinstance(other, Inequality) else constant(other)
        require(other.strict, "the denominator {} is above zero", other.value)
        return Inequality(self.value / other.value, self.strict, self.given | other.given)

    def rewritten(self, value: Expr) -> "Inequality":
        """The same inequality with `value` for its left side, which must be the same rational function."""
        require(identical(self.value, value), "the terms add up to {}", value)
        return Inequality(value, self.strict, self.given)

    def at(self, numerators: Mapping[Expr, Expr], over: "Inequality", premises: Iterable["Inequality"]) -> "Inequality":
        """Use a lemma: put numerators[x] / over for each variable x, and meet each hypothesis with a premise."""
        require(over.strict, "the denominator {} is above zero", over.value)
        point = {variable: _polynomial(top) / over.value for variable, top in numerators.items()}
        premises, given = list(premises), over.given
        for hypothesis, strict in self.given:
            wanted = hypothesis.xreplace(point)
            met = next((p for p in premises if p.strict >= strict and identical(p.value, wanted)), None)
            if met is None:
                raise InvalidProof(f"no premise gives the hypothesis {hypothesis} {'>' if strict else '>='} 0")
            given |= met.given
        return Inequality(self.value.xreplace(point), self.strict, given)


def assume(polynomial: Expr, *, strict: bool = False) -> Inequality:
    """Take polynomial >= 0 (or > 0) as a hypothesis, which everything derived from it carries."""
    value = _polynomial(polynomial)
    return Inequality(value, strict, frozenset({(value, strict)}))


def constant(number: Expr) -> Inequality:
    """A rational number that is not negative."""
    value = sympy.sympify(number, strict=True)
    require(value.is_Rational and value >= 0, "{} is a rational number >= 0", number)
    return Inequality(value, bool(value > 0))


def square(polynomial: Expr) -> Inequality:
    """The square of a polynomial."""
    return Inequality(_polynomial(polynomial) ** 2, False)


def positive_factor(polynomial: Expr, cofactor: Inequality, product: Inequality) -> Inequality:
    """From x y > 0 and y >= 0, conclude x > 0."""
    value = _polynomial(polynomial)
    require(product.strict and identical(value * cofactor.value, product.value), "{} divides a positive product", value)
    return Inequality(value, True, cofactor.given | product.given)


def positive_between(polynomial: Expr, x: Expr, above: Inequality, below: Inequality) -> Inequality:
    """From x - low >= 0 and high - x >= 0, conclude p(x) > 0 by counting the roots of p in [low, high] exactly."""
    low, high = sympy.expand(x - above.value), sympy.expand(x + below.value)
    require(low.is_Rational and high.is_Rational and low <= high, "{} lies between two rational numbers", x)
    p = sympy.Poly(_polynomial(polynomial), x, domain=sympy.QQ)
    require(p.eval(low) > 0 and p.count_roots(low, high) == 0, "{} > 0 on [{}, {}]", polynomial, low, high)
    return Inequality(p.as_expr(), True, above.given | below.given)


def by_sign(
    polynomial: Expr, if_above: Callable[[Inequality], Inequality], if_below: Callable[[Inequality], Inequality]
) -> Inequality:
    """Prove one inequality twice, from x >= 0 and from -x >= 0, and so without either."""
    above, below = assume(polynomial), assume(-polynomial)
    first = if_above(above)
    second = if_below(below).rewritten(first.value)
    given = (first.given - above.given) | (second.given - below.given)
    return Inequality(first.value, first.strict and second.strict, given)
