"""Rules of inference for inequalities between rational functions over the reals.

An `Inequality` says: at every real point where its hypotheses hold, `value` (in lowest terms) is defined and is at
least zero, or above zero if `strict`. Each rule below keeps that true, or raises `InvalidProof`. So a proof written
with these rules alone is checked by running it, and this file is all that a reader has to trust besides sympy's
polynomial arithmetic. Only a value proved to be above zero can divide, which rules out vanishing denominators.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import sympy

Expr: TypeAlias = Any
Hypothesis: TypeAlias = tuple[Expr, bool]


class InvalidProof(ValueError):
    """A step of a proof does not follow."""


def require(condition: object, step: str) -> None:
    """Stop a proof at a step that does not hold."""
    if not condition:
        raise InvalidProof(f"this step does not hold: {step}")


def identical(left: Expr, right: Expr) -> bool:
    """Decide whether two rational functions with rational coefficients are the same."""
    left, right = (sympy.sympify(side, strict=True) for side in (left, right))
    require(not (left.has(sympy.Float) or right.has(sympy.Float)), "every coefficient is exact")
    difference = left - right
    ring = sympy.ring(sorted(difference.free_symbols, key=str), sympy.QQ)[0]
    numerator, denominator = difference.as_numer_denom()
    return not ring.from_expr(numerator) and bool(ring.from_expr(denominator))


def _polynomial(value: Expr) -> Expr:
    value = sympy.sympify(value, strict=True)
    require(all(atom.is_Symbol or atom.is_Rational for atom in value.atoms()), f"{value} has rational coefficients")
    require(all(power.exp.is_Integer and power.exp > 0 for power in value.atoms(sympy.Pow)), f"{value} is a polynomial")
    return value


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
        require(other.strict, f"the denominator {other.value} is above zero")
        return Inequality(self.value / other.value, self.strict, self.given | other.given)

    def rewritten(self, value: Expr) -> "Inequality":
        """The same inequality with `value` for its left side, which must be the same rational function."""
        require(identical(self.value, value), f"the terms add up to {value}")
        return Inequality(value, self.strict, self.given)

    def at(self, numerators: Mapping[Expr, Expr], over: "Inequality", premises: Iterable["Inequality"]) -> "Inequality":
        """Use a lemma: put numerators[x] / over for each variable x, and meet each hypothesis with a premise."""
        require(over.strict, f"the denominator {over.value} is above zero")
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
    require(value.is_Rational and value >= 0, f"{number} is a rational number >= 0")
    return Inequality(value, bool(value > 0))


def square(polynomial: Expr) -> Inequality:
    """The square of a polynomial."""
    return Inequality(_polynomial(polynomial) ** 2, False)


def positive_factor(polynomial: Expr, cofactor: Inequality, product: Inequality) -> Inequality:
    """From x y > 0 and y >= 0, conclude x > 0."""
    value = _polynomial(polynomial)
    require(product.strict and identical(value * cofactor.value, product.value), f"{value} divides a positive product")
    return Inequality(value, True, cofactor.given | product.given)


def positive_between(polynomial: Expr, x: Expr, above: Inequality, below: Inequality) -> Inequality:
    """From x - low >= 0 and high - x >= 0, conclude p(x) > 0 by counting the roots of p in [low, high] exactly."""
    low, high = sympy.expand(x - above.value), sympy.expand(x + below.value)
    require(low.is_Rational and high.is_Rational and low <= high, f"{x} lies between two rational numbers")
    p = sympy.Poly(_polynomial(polynomial), x, domain=sympy.QQ)
    require(p.eval(low) > 0 and p.count_roots(low, high) == 0, f"{polynomial} > 0 on [{low}, {high}]")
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
