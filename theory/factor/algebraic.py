"""A real factor as exact algebraic numbers: a polynomial with integer coefficients, times a short one without."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import sympy
from flint import fmpz_poly

from theory.arithmetic.balls import precision
from theory.errors import InvalidInput
from theory.factor.construction import Root, RootGroup, ball_of
from theory.factor.number_field import in_number_field, require
from theory.factor.spectrum import Evaluator, Palindrome, SquareFree, square_free
from theory.factor.symbolic import MAX_SYMBOLIC_TAPS, three_taps

MAX_PAIRS = 4
"""Each reciprocal pair of roots doubles the degree of the taps over the rationals, which is 32 for four pairs."""
MAX_FACTORED = 1024
"""Distinct roots of Q, other than 0, 1 and -1, up to which Q is factored over the rationals in a few seconds."""

_RADICAL_BITS = 500  # sympy tests whatever is under a square root for primality, which takes seconds at 4,000 bits


def exact_taps(
    palindrome: Palindrome, denominator: int, length: int, pairing: Callable[[int], Sequence[RootGroup]]
) -> tuple[Any, ...]:
    """The factor of palindrome / denominator with the roots that pairing(bits) keeps, and a positive first nonzero tap.

    After the integer polynomial, up to two pairs of roots give nested square roots, and more give polynomials in one
    CRootOf. Either way the autocorrelation is checked exactly before the taps are returned.
    """
    if palindrome.degree < 0:
        return (sympy.S.Zero,) * length
    whole, kept, delay = _integer_part(square_free(palindrome), pairing)
    _check_pairs(len(kept))
    rest, remainder = divmod(palindrome.real, whole * fmpz_poly(whole.coeffs()[::-1]))
    require(not remainder)
    is_outer = all(root.place != "inside" for root in kept)
    if len(kept) <= 2 and is_outer and rest.height_bits() + denominator.bit_length() <= _RADICAL_BITS:
        middle = int(rest.degree()) // 2
        inner = _in_radicals([sympy.Rational(int(rest[middle + j]), denominator) for j in range(3)])
    else:
        inner = in_number_field(Palindrome.of(rest), denominator, None if is_outer else list(map(ball_of, kept)))
    shifted = whole.left_shift(delay)
    taps = []
    for k in range(length):  # the product of the two polynomials
        terms = [int(shifted[k - j]) * tap for j, tap in enumerate(inner[: k + 1])]
        taps.append(sympy.Add(*terms))
    return tuple(taps)


def taps_of_irrational_lags(lags: Sequence[Any], is_mixed: bool) -> tuple[Any, ...]:
    """The minimum-phase factor of real lags, in nested square roots."""
    if is_mixed or any(lags[MAX_SYMBOLIC_TAPS:]):
        raise InvalidInput(
            f"for irrational lags exact() is limited to {MAX_SYMBOLIC_TAPS} taps, in minimum or maximum phase: "
            "use .taps, with as many digits as you need"
        )
    padding = [sympy.S.Zero] * len(lags)
    taps = _in_radicals([*map(sympy.S, lags), 0, 0][:MAX_SYMBOLIC_TAPS])
    return (*taps, *padding)[: len(lags)]


def _check_pairs(pairs: int) -> None:
    if pairs > MAX_PAIRS:
        raise InvalidInput(
            f"exact() is limited to a rational polynomial times one of {MAX_PAIRS + 1} taps, as when "
            f"K <= {MAX_PAIRS + 1}, and this needs {pairs + 1} or more: use .taps, with as many digits as you need"
        )


def _integer_part(
    split: SquareFree, pairing: Callable[[int], Sequence[RootGroup]]
) -> tuple[fmpz_poly, list[Root], int]:
    """The largest integer divisor of p that is positive at 0, its other nonzero roots with repeats, and its delay."""
    distinct = sum(factor.degree for factor, _ in split.factors)
    if distinct > MAX_FACTORED:
        raise InvalidInput(
            f"exact() is limited to {MAX_FACTORED:,} distinct roots of Q, and this Q has {distinct:,}: use .taps"
        )
    irreducible = [(f, power) for factor, power in split.factors for f, _ in factor.real.factor()[1]]
    # A factor that is its own reverse and has an odd power cannot be shared evenly between p(x) and p(1/x).
    unshared = [f for f, power in irreducible if power % 2 and f.coeffs() == f.coeffs()[::-1]]
    _check_pairs(sum(f.degree() // 2 for f in unshared))
    polynomials, bits = [f for f, _ in irreducible], 64
    while True:
        groups = pairing(bits)
        kept_roots = _roots_by_factor(polynomials, groups)
        if kept_roots is not None:
            break
        bits *= 2
    whole = fmpz_poly([1, -1]) ** (split.at_plus_one // 2) * fmpz_poly([1, 1]) ** (split.at_minus_one // 2)
    others = []
    for f, roots in zip(polynomials, kept_roots, strict=True):
        shared = min(root.multiplicity for root in roots) if len(roots) == f.degree() else 0
        whole *= f**shared
        others += [root for root in roots for _ in range(root.multiplicity - shared)]
    delay = sum(root.multiplicity for group in groups if group.kind == "zero" for root in group.kept)
    return -whole if whole[0] < 0 else whole, others, delay


def _roots_by_factor(polynomials: list[fmpz_poly], groups: Sequence[RootGroup]) -> list[list[Root]] | None:
    """For each of Q's irreducible factors, those of its roots that are kept. None if they are too coarse to say."""
    evaluators = [Evaluator(polynomial) for polynomial in polynomials]
    owned: list[list[Root]] = [[] for _ in polynomials]
    others = [group for group in groups if group.kind not in ("zero", "plus one", "minus one")]
    for root in chain.from_iterable(group.kept for group in others):
        ball = ball_of(root)
        with precision(2 * ball.bits() + 128):
            owners = [i for i, evaluate in enumerate(evaluators) if evaluate(ball)[0].contains(0)]
        if len(owners) != 1:
            return None
        owned[owners[0]].append(root)
    return owned


def _in_radicals(r: Sequence[Any]) -> list[Any]:
    """The minimum-phase factor of three lags."""
    taps = three_taps(r[0] + 2 * r[1] + 2 * r[2], r[0] - 2 * r[1] + 2 * r[2], r[2])
    require(all(sympy.expand(sum(taps[k] * taps[k + j] for k in range(3 - j)) - r[j]) == 0 for j in range(3)))
    return taps
