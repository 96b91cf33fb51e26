"""Algebraic entries, earlier results as kernels, and formulas in symbols."""

import pickle
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import I, cbrt, cos, pi, sqrt

import numerics
import theory
from reports import strategies
from theory.arithmetic.algebraic_numbers import algebraic_vector

X = sympy.Symbol("x")
# Factors of p with no root inside the circle, and the kind of group that each gives.
REAL = {
    1 + sqrt(2) * X + X**2: "circle pair",
    1 - sqrt(2) * X + X**2: "circle pair",
    sqrt(3) + X: "real pair",
    sqrt(3) - X: "real pair",
    2 + sqrt(2) * X + X**2: "quadruple",
    1 + X: "minus one",
    1 - X: "plus one",
}


def taps_of(polynomial):
    expanded = sympy.expand(polynomial)
    return [expanded.coeff(X, k) for k in range(sympy.degree(expanded, X) + 1)]


def assert_within_bound(factor, truth):
    with mpmath.workdps(90):
        errors = [abs(tap - mpmath.mpmathify(sympy.N(true, 90))) for tap, true in zip(factor.taps, truth, strict=True)]
        assert max(errors) <= factor.error_bound + 1e-80 < 1e-50 * max(map(abs, factor.taps))


def test_db2_merged_with_zero_gives_itself_back():
    db2 = [tap / (4 * sqrt(2)) for tap in (1 + sqrt(3), 3 + sqrt(3), 3 - sqrt(3), 1 - sqrt(3))]
    c = theory.merge_kernels(db2, [0])
    assert c.autocorrelation == (1, Fraction(9, 16), 0, Fraction(-1, 16))
    assert list(map(sympy.expand, c.exact())) == list(map(sympy.expand, db2))
    assert_within_bound(c, db2)


@settings(max_examples=25)
@given(
    st.dictionaries(st.sampled_from(list(REAL)), st.integers(1, 3), min_size=1, max_size=3),
    st.sampled_from(["auto", "roots", "newton"]),
)
def test_known_roots_come_back_with_their_multiplicities(powers, method):
    truth = taps_of(sympy.Mul(*(factor**power for factor, power in powers.items())))
    c = theory.merge_kernels(truth[::-1], method=method)
    assert_within_bound(c, truth)
    wanted = [(REAL[f], power if REAL[f] in ("real pair", "quadruple") else 2 * power) for f, power in powers.items()]
    assert sorted((group.kind, group.multiplicity) for group in c.pairing()) == sorted(wanted)


@pytest.mark.parametrize(
    "polynomial",
    [
        (1 + (1 + I) / sqrt(2) * X) ** 2 * (sqrt(3) + I * X) * (1 - X),
        (1 + 2 * cos(pi / 7) * X + X**2) * (2 + sympy.sin(pi / 7) * X),
        (cbrt(2) + X) ** 2 * (sqrt(5 + 2 * sqrt(10)) + X / (1 + sqrt(10))),
        sympy.CRootOf(sympy.Poly([1, 0, 0, 0, -1, -1], sympy.Symbol("y")), 0) + X,
        (1 + sqrt(2) / 10**40 + X) * (1 + X),
        sqrt(7) + sqrt(11) + sqrt(2) * X + sqrt(3) * X**2 + sqrt(5) * X**3,
    ],
    ids=["complex", "cosines", "nested", "quintic", "near the circle", "degree 32"],
)
def test_each_kind_of_algebraic_number(polynomial):
    truth = taps_of(polynomial)
    c = theory.merge_kernels([sympy.conjugate(tap) for tap in truth[::-1]], method="roots")
    assert_within_bound(pickle.loads(pickle.dumps(c)), truth)


@settings(max_examples=20)
@given(st.integers(1, 5).flatmap(lambda K: st.tuples(strategies.algebraic_kernels(K), strategies.exact_kernels(K + 1))))
def test_a_result_stands_for_its_kernels(kernels):
    a, b = kernels
    at_once = theory.merge_kernels(a, b, [1, 1j])
    chained = theory.merge_kernels(theory.merge_kernels([1, 1j], phase="maximum"), theory.merge_kernels(a, b))
    assert (chained.autocorrelation, chained.taps) == (at_once.autocorrelation, at_once.taps)


def test_zeros_and_rationals_in_disguise():
    disguised = sqrt(3 + 2 * sqrt(2)) - sqrt(2)
    assert algebraic_vector([disguised, disguised - 1, "0.1*sqrt(4)", 0.5 * sqrt(2)], "a") == (
        1,
        0,
        Fraction(1, 5),
        sqrt(2) / 2,
    )


def test_irrational_lags():
    assert_within_bound(c := theory.spectral_factor([3, sqrt(2), 0]), [sqrt(2), 1, 0])
    assert_within_bound(c, c.exact())
    assert [round(float(other.taps[0]), 3) for other in c.factors()] == [1.414, 0, 1, 0]
    with pytest.raises(theory.NegativeSpectrum) as refusal:
        theory.spectral_factor([sqrt(3), 1])
    assert float(refusal.value.value) == pytest.approx(3**0.5 - 2)
    assert float(theory.spectral_factor([sqrt(3), 1], tolerance=1).lift) == pytest.approx((2 - 3**0.5) * 17 / 16)
    with pytest.raises(theory.InvalidInput, match="limited to 3 taps"):
        theory.spectral_factor([9, sqrt(2), 1, 1]).exact()


def test_float64_rounds_a_formula():
    assert np.allclose(numerics.merge_kernels([1, "sqrt(2)"]), [2**0.5, 1])


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ([pi], "pi is transcendental"),
        (["1 + π/2"], "pi is transcendental"),
        ([sympy.log(2)], "transcendental"),
        ([sqrt(p) for p in (2, 3, 5, 7, 11, 13)], "limit of degree 32"),
        ([2 ** sympy.Rational(1, 10**9)], "limit of degree 32"),
        (["cos(pi/1e99)"], "limit of degree 32"),
        ([sqrt(2), sqrt(3), *[1] * 4095], "limit of 4,096"),
        ([(1 + sqrt(2)) ** 10**9], "too large"),
        (["((9^64)^64)^64"], "too large"),
        (["9^9^9"], "exponent"),
        (["sqrt(1e999)"], "limit of 300 digits"),
        (["cbrt(-2)"], "negative"),
        (["1/(sqrt(3+2*sqrt(2))-sqrt(2)-1)"], "divides by zero|not finite"),
        (["cos(1)"], "fraction of pi"),
        *(([text], "not a formula") for text in ("exit(1)", "sqrt(2).real", "2sqrt(2)", "sqrt(2)#1", "sqrt('2')")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_refused(kernel, message):
    with pytest.raises(theory.InvalidInput, match=message):
        theory.merge_kernels(kernel)


@given(st.integers(1, 3).flatmap(lambda K: st.tuples(strategies.exact_kernels(K), strategies.exact_kernels(K))))
@settings(max_examples=25)
def test_the_formulas_give_the_proved_taps(kernels):
    symbols = [sympy.symbols(f"{name}:{len(kernels[0])}") for name in "ab"]
    values = dict(zip([*symbols[0], *symbols[1]], map(sympy.Rational, [*kernels[0], *kernels[1]]), strict=True))
    taps = [complex(sympy.expand(tap)) for tap in theory.symbolic_factor(*symbols).xreplace(values)]
    assert np.allclose(taps, np.array(theory.merge_kernels(*kernels).taps, dtype=float))


def test_formulas_of_a_result_and_their_limits():
    assert theory.symbolic_factor(theory.merge_kernels([3, 6]), [8, 4]) == (10, 5)
    for kernel, message in (([X] * 4, "limited to 3"), ([I * X], "not real"), ([1j], "not real"), (X, "1-D")):
        with pytest.raises(theory.InvalidInput, match=message):
            theory.symbolic_factor(kernel)


def test_results_display_as_mathematics():
    c = theory.merge_kernels(["1e-20", "2e-20"])
    assert r"c_{0} &\approx 2.0 \cdot 10^{-20}" in c._repr_latex_()
    assert "the first 8 of 20 taps" in theory.merge_kernels([1] * 20)._repr_latex_()
    assert r"\sqrt{2}" in theory.merge_kernels([1], [1]).exact()._repr_latex_()
    assert r"\sqrt{x^{2} + 1}" in theory.symbolic_factor([X], [1])._repr_latex_()
