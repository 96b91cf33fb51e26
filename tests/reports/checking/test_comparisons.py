import json
from fractions import Fraction
from types import SimpleNamespace

import flint
import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from reports import at_most, equal, fact, less_than
from reports.checking.comparisons import ball
from reports.checking.encoding import decode, encode, show

x, y = sympy.symbols("x y")
ROOT2 = sympy.sqrt(2)
TINY = Fraction(1, 10**400)


def between(lower, upper):
    return SimpleNamespace(lower=lower, upper=upper)


@pytest.mark.parametrize(
    ("compare", "left", "right", "verdict", "arithmetic"),
    [
        (equal, 0.1 + 0.2, 0.3, "holds", "float"),
        (equal, 1e-200, 1.01e-200, "violated", "float"),
        (equal, np.zeros(3), 0, "holds", "float"),
        (equal, [1j, 2], np.array([1j, 2 + 1e-6j]), "violated", "float"),
        (at_most, [1.0, 3.0], [2.0, 2.0], "violated", "float"),
        (less_than, 1.0, 1.0 + 1e-12, "violated", "float"),
        (equal, mpmath.mpf(-3) / 4, Fraction(-3, 4), "holds", "float"),
        (at_most, between(1.0, 1.1), 1.05, "undecided", "float"),
        (equal, Fraction(1, 3) + TINY, Fraction(1, 3), "violated", "exact"),
        (at_most, np.array([1, 2]), [1, Fraction(5, 2)], "holds", "exact"),
        (less_than, 2, 2, "violated", "exact"),
        (equal, (x + ROOT2) ** 2, x**2 + 2 * ROOT2 * x + 2, "holds", "exact"),
        (equal, (x**2 - y**2) / (x - y), x + y, "holds", "exact"),
        (equal, sympy.Matrix([[x, y]]), sympy.Matrix([[y, x]]), "violated", "exact"),
        (equal, sympy.sqrt(3 + 2 * ROOT2), 1 + ROOT2, "holds", "exact"),
        (equal, sympy.sqrt(3 + 2 * ROOT2), 1 + ROOT2 + TINY, "violated", "exact"),
        (less_than, Fraction(32, 3), 8 * ROOT2, "holds", "exact"),
        (at_most, 8 * ROOT2, Fraction(32, 3), "violated", "exact"),
        (at_most, x, y, "undecided", "exact"),
        (equal, sympy.Abs(x), x, "undecided", "exact"),
        (equal, flint.fmpq_poly([1, 1]) ** 2, flint.fmpq_poly([1, 2, 1]), "holds", "exact"),
        (equal, flint.fmpq_poly([1, 1]), Fraction(1), "violated", "exact"),
        (equal, ball(2).sqrt(), ROOT2, "holds", "interval"),
        (equal, flint.acb(1, 2), flint.acb(1, -2), "violated", "interval"),
        (at_most, between(Fraction(1), Fraction(2)), Fraction(3, 2), "undecided", "interval"),
        (at_most, between(1 + TINY, 1 + 2 * TINY), 1, "violated", "interval"),
        (less_than, ball(2).sqrt() ** 2, 2, "undecided", "interval"),
        (at_most, ball(-1).sqrt(), 1, "undecided", "interval"),
        (at_most, ball(1), 2.0, "holds", "float"),
    ],
)
def test_verdicts(compare, left, right, verdict, arithmetic):
    comparison = compare(left, right)
    assert (comparison.verdict, comparison.arithmetic) == (verdict, arithmetic)


def test_both_sides_and_the_slack_are_kept():
    comparison = at_most(3.0, 4.0, "a name")
    assert (comparison.name, comparison.left, comparison.right, comparison.slack) == ("a name", "3", "4", 0.25)
    assert equal(1e-17, 0.0).verdict == "violated"
    assert equal(1e-17, 0.0, scale=1).verdict == "holds"
    assert equal(1.0, 1.001, tol=0.01).verdict == "holds"
    assert equal(2 * ROOT2, ROOT2).slack == pytest.approx(-0.5)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (float("nan"), 1.0),
        (np.array([np.inf]), np.array([np.inf])),
        (mpmath.inf, 0),
        (mpmath.nan, 0),
        (np.ones((2, 1)), np.ones(2)),
        (1j, 2),
        ("1", 1),
        (None, 0),
        (x * 0.5, x),
        (flint.arb_poly([1]), flint.arb_poly([1])),
    ],
)
def test_what_cannot_be_compared_is_an_error_and_no_verdict(left, right):
    with pytest.raises((TypeError, ValueError)):
        at_most(left, right)


def test_nothing_is_taken_for_true_by_accident():
    with pytest.raises(TypeError):
        assert at_most(2, 1)
    with pytest.raises(TypeError):
        fact([False])
    assert [fact(truth).verdict for truth in (np.True_, sympy.false)] == ["holds", "violated"]


@given(st.lists(st.fractions(-9, 9, max_denominator=50), min_size=6, max_size=6))
def test_a_verdict_on_enclosures_is_true_of_every_point_in_them(ends):
    (a0, a, a1), (b0, b, b1) = sorted(ends[:3]), sorted(ends[3:])
    for compare, truth in ((at_most, a <= b), (less_than, a < b), (equal, a == b)):
        verdict = compare(between(a0, a1), between(b0, b1), tol=0).verdict
        assert verdict in ("holds" if truth else "violated", "undecided")


VALUES = st.recursive(
    st.one_of(
        st.none(),
        st.booleans(),
        st.integers(),
        st.floats(),
        st.fractions(),
        st.complex_numbers(),
        st.text(max_size=3),
        arrays(
            st.sampled_from([np.float64, np.float32, np.int64, np.complex128]), array_shapes(min_side=0, max_side=2)
        ),
    ),
    lambda inner: st.lists(inner, max_size=2) | st.tuples(inner) | st.dictionaries(st.just("array"), inner),
    max_leaves=4,
)


@given(VALUES)
def test_an_input_comes_back_from_json_exactly(value):
    with np.printoptions(floatmode="unique"):
        assert repr(decode(json.loads(json.dumps(encode(value), allow_nan=False)))) == repr(value)


def test_huge_numbers_are_stored_and_shown():
    huge = Fraction(10**5000 + 1, 3)
    assert decode(json.loads(json.dumps(encode(huge)))) == huge
    assert show(huge) == "≈3.33333333333e+4999"
    assert len(show(np.arange(10**5))) <= 400


@pytest.mark.parametrize("stored", [{"eval": "1"}, {"fraction": [1, 0]}, {"array": [1], "shape": [1], "dtype": "V8"}])
def test_nothing_else_is_decoded(stored):
    with pytest.raises(ValueError, match="not a stored value"):
        decode(stored)
