"""What the exact routines accept, and how they refuse the rest."""

import itertools
from decimal import Decimal
from fractions import Fraction

import flint
import mpmath
import numpy as np
import pytest
import sympy

from theory import merge_kernels, spectral_factor, summed_autocorrelation
from theory.arithmetic.algebraic_numbers import algebraic_vector
from theory.arithmetic.complex_fraction import ComplexFraction
from theory.arithmetic.rationals import rational


@pytest.mark.parametrize(
    "value",
    [
        -0.75,
        Fraction(-3, 4),
        Decimal("-0.75"),
        "-.75",
        " -3 / 4 ",
        "\N{MINUS SIGN}75E-2",
        "-1.5/2",
        np.float16(-0.75),
        np.longdouble(-0.75),
        np.array(-0.75),
        mpmath.mpf(-0.75),
        sympy.Rational(-3, 4),
        sympy.Float(-0.75),
        flint.fmpq(-3, 4),
    ],
    ids=repr,
)
def test_every_spelling_of_a_number(value):
    assert rational(value, "x") == Fraction(-3, 4)


def test_numbers_are_read_exactly():
    assert rational(0.1, "x") == Fraction(3602879701896397, 2**55)
    assert rational("0.1", "x") == Fraction(1, 10)
    assert rational("0." + "3" * 5000, "x") == Fraction(10**5000 // 3, 10**5000)
    assert rational("0e999999999", "x") == 0
    with mpmath.workprec(200):
        long = 1 + mpmath.mpf(2) ** -150
    assert rational(long, "x") == 1 + Fraction(1, 2**150)
    assert summed_autocorrelation(np.array([2**62, 2**62])) == (2**125, 2**124)


@pytest.mark.parametrize(
    "values",
    [(1, 2), range(1, 3), np.array([1, 2], np.uint8), iter([1, 2]), mpmath.matrix([1, 2]), sympy.Matrix([1, 2])],
)
def test_every_kind_of_vector(values):
    assert algebraic_vector(values, "a") == (1, 2)


def test_torch_tensors():
    torch = pytest.importorskip("torch", reason="needs the train extra")
    assert algebraic_vector(torch.tensor([0.5, 2], dtype=torch.bfloat16, requires_grad=True), "a") == (0.5, 2)
    assert algebraic_vector(torch.tensor([1j]).conj(), "a") == (ComplexFraction(0, -1),)


@pytest.mark.parametrize(
    "value",
    [
        *(0.5 - 2j, np.complex64(0.5 - 2j), np.array(0.5 - 2j), mpmath.mpc(0.5, -2), sympy.S.Half - 2 * sympy.I),
        *("0.5-2j", "(5e-1-2e+0j)", " 1/2 - 4/2i ", "0.5+-2J", "+.5\N{MINUS SIGN}2*I"),
    ],
    ids=repr,
)
def test_every_kind_of_complex_number(value):
    assert algebraic_vector([value], "a") == (ComplexFraction(Fraction(1, 2), -2),)


def test_complex_fractions_are_exact_and_turn_real_when_they_can():
    z, i, real = algebraic_vector(["0.1+0.2j", "j", 3 + 0j], "a")
    assert (z * z.conjugate(), 1 - z + i * Fraction(1, 5), real) == (Fraction(1, 20), Fraction(9, 10), 3)
    assert complex(-z) == -0.1 - 0.2j


@pytest.mark.parametrize(
    ("b", "message"),
    [
        *[
            ([1, bad], r"b\[1\] = .* is not finite")
            for bad in (np.nan, -np.inf, "NaN", "-inf", Decimal("inf"), mpmath.nan, mpmath.inf, sympy.oo, sympy.nan)
        ],
        *[([bad], "not finite") for bad in (complex(1, np.inf), "1+nanj", mpmath.mpc(1, mpmath.nan))],
        *[([bad], "not a real number") for bad in (None, "", "one", "1/2/3", "1+2", "2j+1", "1 2j", sympy.Symbol("x"))],
        *[([bad], "past the limit") for bad in ("1e999999999", "1e-999999999", "1e" + "9" * 30, "1/1e999999999")],
        *[
            ([bad], "past the limit")
            for bad in (Decimal("1e10001"), mpmath.mpf("1e999999999"), 10**10001, "1" * 200_000)
        ],
        *[(bad, "b must be 1-D") for bad in ([[1, 2], [3, 4]], [1, [2]], np.eye(2), sympy.eye(2), mpmath.eye(2))],
        *[(bad, "must be a 1-D sequence") for bad in (3, "1,2", np.array(1.0), None, {1, 2}, {0: 1})],
        ([sympy.pi], "pi is transcendental"),
        (np.ma.array([1, 2], mask=[0, 1]), "masked"),
        (["1/0"], "divides by zero"),
        ([], "b is empty"),
        (np.zeros(16_385), "limit of 16,384"),
        (itertools.count(), "limit of 16,384"),
        ([Fraction(1, 10**40 + k) for k in range(2000)], "common denominator"),
    ],
    ids=itertools.count(),
)
def test_bad_kernels(b, message):
    with pytest.raises(ValueError, match=message):
        merge_kernels([1], b)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *[({"digits": bad}, "digits = .* whole number") for bad in (0, -1, 10_001, 2.5, "50", True, None)],
        *[({"method": bad}, "method = .* must be") for bad in ("fast", None, ["auto"])],
        ({"digits": 10_000}, "ask for at most 4,882"),
        ({"phase": "linear"}, "'minimum' or 'maximum'"),
        ({"tolerance": 1j}, "complex"),
        ({"tolerance": -1}, "at least 0"),
        ({"tolerance": np.nan}, "not finite"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        spectral_factor([1] + [0] * 4095, **options)


def test_entries_at_the_limits_are_accepted():
    factor = merge_kernels(["1e10000", "1e-10000"], ["0.75e10000"], digits=20)
    assert mpmath.nstr(factor.taps[0], 20) == "1.25e+10000"
