"""The rules of inference accept a sound step and refuse each kind of unsound one."""

import pytest
import sympy

from theory.counterexamples.inequalities import (
    InvalidProof,
    assume,
    by_sign,
    constant,
    identical,
    positive_between,
    positive_factor,
    square,
)

x, y = sympy.symbols("x y")
ONE = constant(1)


def test_a_derivation_carries_its_hypotheses():
    fact = (square(x - 1) / assume(x, strict=True)).rewritten(x + 1 / x - 2)
    assert (fact.strict, fact.given) == (False, {(x, True)})


def test_strictness_follows_the_arithmetic():
    assert (square(x) + ONE).strict
    assert not (square(x) * ONE).strict
    assert not (0 * ONE).strict


def test_cases_discharge_their_own_hypotheses_only():
    assert not by_sign(x, lambda above: above * above, lambda below: below * below).given
    assert by_sign(x, lambda above: above, lambda below: assume(x)).given == {(x, False)}
    assert not by_sign(x, lambda above: assume(y, strict=True), lambda below: assume(y)).strict


def test_a_lemma_trades_its_hypotheses_for_those_of_the_premises():
    lemma = (square(x - 1) / assume(x, strict=True)).rewritten(x + 1 / x - 2)
    used = lemma.at({x: y**2 + 1}, constant(2), [(square(y) + ONE) / 2])
    assert not used.given
    assert identical(used.value, (y**2 + 1) / 2 + 2 / (y**2 + 1) - 2)


def test_root_counting_proves_a_polynomial_positive_on_a_closed_interval():
    fact = positive_between(2 - x**2, x, assume(x + 1), assume(sympy.Rational(141, 100) - x))
    assert fact.strict
    assert len(fact.given) == 2


UNSOUND = {
    "a wrong identity": lambda: square(x + y).rewritten(x**2 + y**2),
    "an identity off by 1e-40": lambda: square(x).rewritten(x**2 - sympy.Rational(1, 10**40)),
    "zero over zero": lambda: square(x).rewritten(x**2 + ((x + 1) ** 2 - x**2 - 2 * x - 1) / (x * (x + 1) - x**2 - x)),
    "a negative multiple": lambda: -1 * square(x),
    "a denominator that may vanish": lambda: ONE / square(x),
    "division by zero": lambda: ONE / 0,
    "a square with a pole": lambda: square(1 / x),
    "an imaginary square": lambda: square(sympy.I * x),
    "the square of a root": lambda: square(sympy.sqrt(x)),
    "a float": lambda: square(x).rewritten(1.0 * x**2),
    "a float constant": lambda: constant(0.5),
    "a factor of a product that may vanish": lambda: positive_factor(x, assume(y), assume(x * y)),
    "a factor of something else": lambda: positive_factor(x, assume(y), assume(x + y, strict=True)),
    "a root inside": lambda: positive_between(2 - x**2, x, assume(x), assume(sympy.Rational(142, 100) - x)),
    "a double root inside": lambda: positive_between((3 * x - 1) ** 2, x, assume(x), assume(1 - x)),
    "a root at the end": lambda: positive_between(1 - x, x, assume(x), assume(1 - x)),
    "negative throughout": lambda: positive_between(-1 - x, x, assume(x), assume(1 - x)),
    "an interval that moves": lambda: positive_between(1 + x, x, assume(x - y), assume(1 - x)),
    "cases that end differently": lambda: by_sign(x, lambda above: above, lambda below: below),
    "a lemma without its premise": lambda: assume(x).at({x: y}, ONE, [square(y)]),
    "a weak premise for a strict one": lambda: assume(x, strict=True).at({x: y**2}, ONE, [square(y)]),
    "a lemma over what may vanish": lambda: square(x).at({x: y}, square(y), []),
}


@pytest.mark.parametrize("step", UNSOUND)
def test_an_unsound_step_is_refused(step):
    with pytest.raises(InvalidProof):
        UNSOUND[step]()
