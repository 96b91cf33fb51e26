"""Each step of the paper's construction on its own, and the exact taps."""

import pickle
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import example, given, settings
from hypothesis import strategies as st

import theory
from theory.arithmetic.balls import to_fraction

# x (1 - x) (1 + x)^2 (5 - 6x + 5x^2) (1 - 2x)^2 (2 + 2x + x^2), which has roots of every kind.
X = sympy.Symbol("x")
EVERY_KIND = sympy.Poly(
    X * (1 - X) * (1 + X) ** 2 * (5 - 6 * X + 5 * X**2) * (1 - 2 * X) ** 2 * (2 + 2 * X + X**2)
).all_coeffs()[::-1]
Q = theory.q_polynomial(theory.summed_autocorrelation(EVERY_KIND))


def listed(roots):
    return {(complex(root.value), root.multiplicity) for root in roots}


def test_autocorrelation_and_q():
    lags = theory.summed_autocorrelation([1, 2, 3], ["1/2", -1], [0])
    assert lags == (Fraction(61, 4), Fraction(15, 2), 3)
    assert theory.q_polynomial(lags) == (3, Fraction(15, 2), Fraction(61, 4), Fraction(15, 2), 3)


def test_zero_roots():
    assert [theory.count_zero_roots(q) for q in ([4], [0, 1, 0], [0, 0, 1, 2, 1, 0, 0], Q)] == [0, 1, 2, 1]


def test_roots_have_exact_multiplicities_and_places():
    assert {(complex(root.value), root.multiplicity, root.place) for root in theory.q_roots(Q)} == {
        (0, 1, "zero"),
        (1, 2, "circle"),
        (-1, 4, "circle"),
        (0.6 + 0.8j, 2, "circle"),
        (0.6 - 0.8j, 2, "circle"),
        (2, 2, "outside"),
        (0.5, 2, "inside"),
        (-1 + 1j, 1, "outside"),
        (-1 - 1j, 1, "outside"),
        (-0.5 + 0.5j, 1, "inside"),
        (-0.5 - 0.5j, 1, "inside"),
    }


@pytest.mark.parametrize("power", [0, 30, 400])
def test_near_the_circle_is_told_from_on_it_at_any_digits(power):
    rho = 1 + Fraction(1, 10**power)
    q = theory.q_polynomial(theory.summed_autocorrelation([rho * rho, -rho * Fraction(6, 5), 1]))
    roots = theory.q_roots(q, digits=5)
    assert sorted(root.place for root in roots) == ["inside", "inside", "outside", "outside"]
    for root in roots:
        modulus = rho if root.place == "outside" else 1 / rho
        x, y, radius = (to_fraction(part) for part in (root.value.real, root.value.imag, root.radius))
        assert (x - modulus * 3 / 5) ** 2 + (abs(y) - modulus * 4 / 5) ** 2 <= radius**2 <= modulus**2 / 10**10


def test_pairs_and_quadruples():
    groups = {group.kind: group for group in theory.pair_roots(theory.q_roots(Q))}
    assert set(groups) == {"real pair", "quadruple"}
    assert (listed(groups["real pair"].kept), listed(groups["real pair"].dropped)) == ({(2, 2)}, {(0.5, 2)})
    assert listed(groups["quadruple"].kept) == {(-1 + 1j, 1), (-1 - 1j, 1)}
    assert listed(groups["quadruple"].dropped) == {(-0.5 + 0.5j, 1), (-0.5 - 0.5j, 1)}


def test_circle_roots_are_halved():
    groups = theory.halve_circle_roots(theory.q_roots(Q))
    assert {group.kind: (group.multiplicity, listed(group.kept)) for group in groups} == {
        "plus one": (2, {(1, 1)}),
        "minus one": (4, {(-1, 2)}),
        "circle pair": (2, {(0.6 + 0.8j, 1), (0.6 - 0.8j, 1)}),
    }


def test_example_1_has_roots_but_no_pairing():
    roots = theory.q_roots([1, 0, 1])
    assert listed(roots) == {(1j, 1), (-1j, 1)}
    with pytest.raises(theory.NegativeSpectrum, match="odd multiplicity 1"):
        theory.halve_circle_roots(roots)


def test_leading_coefficient_is_one_over_the_root_of_gamma():
    assert theory.leading_coefficient([4], []) == 2
    groups = theory.pair_roots(theory.q_roots([-18, 45, -18]))
    assert [float(c) for c in theory.monic_factor(groups)] == [-2, 1]
    assert float(theory.leading_coefficient([-18, 45, -18], groups)) == -3


@pytest.mark.parametrize("q", [[1, 2], [1, 2, 3], [0, 0, 0]])
def test_steps_refuse_what_is_not_a_q(q):
    with pytest.raises(ValueError, match=r"^q "):
        theory.q_roots(q)


KERNELS = st.lists(st.integers(-4, 4), min_size=1, max_size=8)


@settings(max_examples=40)
@given(KERNELS.filter(any), KERNELS)
@example(EVERY_KIND, [0])
def test_steps_compose_to_the_newton_factor(a, b):
    q = theory.q_polynomial(theory.summed_autocorrelation(a, b))
    roots = theory.q_roots(q, digits=60)
    groups = theory.pair_roots(roots) + theory.halve_circle_roots(roots)
    leading, monic = theory.leading_coefficient(q, groups), theory.monic_factor(groups)
    factor = theory.merge_kernels(a, b, method="newton")
    pairing = factor.pairing()
    with mpmath.workdps(70):
        taps = [leading * c for c in monic] + [0] * theory.count_zero_roots(q)
        assert max(abs(x - y) for x, y in zip(taps, factor.taps, strict=True)) < 1e-48
        for group in (group for group in pairing if group.kept):
            for kept, dropped in zip(group.kept, group.dropped, strict=True):
                assert abs(kept.value * dropped.value - 1) < 1e-50
                assert abs(mpmath.polyval(factor.taps[::-1], kept.value)) < 1e-45 * abs(kept.value) ** len(taps)
    assert sum(root.multiplicity for group in pairing for root in group.dropped) == len(taps) - 1


def test_zero_kernel_has_nothing_to_pair():
    factor = theory.merge_kernels([0, 0], [0])
    assert (factor.pairing(), factor.exact(), factor.error_bound) == ((), (0, 0), 0)


SHORT = st.lists(st.integers(-3, 3) | st.fractions(-2, 2, max_denominator=5), min_size=1, max_size=4)


@settings(max_examples=10)
@given(SHORT, SHORT)
@example([1, 2, 3, 4], [0, 1, -1, 2])
@example([1, 2, 3, 4], [0])
@example([1, 0, 0, 2], [1])
@example([1, 0, 0, 1], [0])
@example([1, 6, 12, 8], [0])
@example([0.1, 0.2, 0.3, 0.7], [0.5, 1, 2, 0.1])
@example([1, -1, -1, -1, 1], [1, -1, -1, -1, 1])
@example([1, 0, 2, 0, 1], [0])
@example([1, 2, 3, 4, 5], [3, 1, 0, 2, 7])
def test_exact_taps_satisfy_lemma_5_exactly(a, b):
    factor = theory.merge_kernels(a, b)
    c = np.array(factor.exact())
    assert [sympy.expand(c[: len(c) - j] @ c[j:]) for j in range(len(c))] == list(factor.autocorrelation)
    for exact, tap in zip(c, factor.taps, strict=True):
        assert abs(sympy.N(exact, 70) - sympy.Float(tap, 70)) <= factor.error_bound + 1e-65


def test_exact_taps_are_ordinary_sympy_numbers():
    c = theory.merge_kernels([1, 2, 3, 4], [0, 1, -1, 2]).exact()
    assert all(tap.is_algebraic and tap.is_real for tap in c)
    assert pickle.loads(pickle.dumps(c)) == c
    assert sympy.minimal_polynomial(c[0] * c[3], X) == X - 4
    # The index of the root means what it does in sympy itself.
    assert abs(sympy.N(sympy.sympify(str(c[0])), 30) - sympy.N(c[0], 30)) < 1e-28


def test_exact_daubechies_filter():
    c = theory.spectral_factor([1, "9/16", 0, "-1/16"]).exact()
    root = sympy.sqrt(3)
    assert [sympy.expand(tap * 4 * sympy.sqrt(2)) for tap in c] == [1 + root, 3 + root, 3 - root, 1 - root]


def test_exact_states_its_limit():
    with pytest.raises(ValueError, match="K <= 5"):
        theory.merge_kernels([1, 2, 3, 4, 5, 6], [1]).exact()
