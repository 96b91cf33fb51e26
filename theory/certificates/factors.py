"""The norm of a signal with one channel and "valid" padding, from the roots of its polynomial.

There w(x) = u(x) v(x) / sqrt(D), so the kernel u is one of the finitely many real factors of w that have K
coefficients. The norm is the least 2 sqrt(D) |u| |v| over u v = w. FLINT encloses the roots, and proves which are real.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, arb_poly, fmpz_poly

from theory.architecture import Architecture
from theory.arithmetic.balls import exact_value, padded, precision
from theory.arithmetic.dyadic import Dyadic
from theory.certificates.problem import Floats, InvalidCertificate, Problem

MAX_LENGTH = 256
MAX_STEPS = 200_000  # in listing the factors


@dataclass(frozen=True, eq=False)
class Factor:
    """lower <= the norm <= upper, and the two factors that attain it, each scaled to length 1 and rounded."""

    lower: Fraction
    upper: Fraction
    kernel: Floats
    cofactor: Floats


@dataclass(frozen=True)
class _Irreducible:
    polynomial: arb_poly
    degree: int
    multiplicity: int


def is_polynomial_product(net: Architecture) -> bool:
    """Say whether one channel's predictor is the product of two polynomials, and short enough to factor."""
    plain = net.padding == ((0, 0),) and net.stride == net.dilation == (1,)
    return plain and net.pool is None and net.outputs is None and net.inputs == 1 and net.pixels <= MAX_LENGTH


def cheapest_factor(problem: Problem) -> Factor | None:
    """Return the norm with its factors, or None if w has no real factor of the kernel's size."""
    net = problem.architecture
    exact_norm = problem.labels is None and problem.channels == 1 and not problem.tolerance
    if not (exact_norm and is_polynomial_product(net) and problem.data.any()):
        raise InvalidCertificate(
            f"factors give only the norm of a nonzero signal of up to {MAX_LENGTH} entries, with one channel and "
            '"valid" padding'
        )
    w, taps = Dyadic.of(problem.data[0]), net.side
    # The terms of a product of factors can be 2^D times as large as its coefficients.
    with precision(128 + 2 * net.pixels):
        polynomial = fmpz_poly(w.integers.tolist())
        scale = 2 * arb(net.pixels).sqrt() * abs(polynomial[polynomial.degree()])
        lowers, best = [], None
        for u, v in _factorisations(_irreducibles(polynomial, net.pixels - 1), taps - 1):
            cost = scale * _length(u) * _length(v)
            lowers.append(cost.lower())
            if best is None or cost.upper() < best[0]:
                best = cost.upper(), u, v
        if best is None:
            return None
        upper, u, v = best
        lower = min(map(exact_value, lowers))
        return Factor(lower * w.unit, exact_value(upper) * w.unit, _unit(u, taps), _unit(v, net.positions[0]))


def _irreducibles(polynomial: fmpz_poly, degree: int) -> list[_Irreducible]:
    """Return the monic real factors. Each vanishing top coefficient is a root at infinity, whose factor is 1 + 0 x."""
    found = [_Irreducible(arb_poly([1]), 1, degree - polynomial.degree())]
    roots: Any = polynomial.complex_roots()
    for root, multiplicity in roots:
        if root.imag == 0:
            found.append(_Irreducible(arb_poly([-root.real, 1]), 1, multiplicity))
        elif root.imag > 0:
            modulus = root.real * root.real + root.imag * root.imag
            found.append(_Irreducible(arb_poly([modulus, -2 * root.real, 1]), 2, multiplicity))
    if sum(factor.degree * factor.multiplicity for factor in found) != degree:
        raise InvalidCertificate("a root of the predictor could not be told from its conjugate")
    return found


def _factorisations(factors: list[_Irreducible], degree: int) -> Iterator[tuple[arb_poly, arb_poly]]:
    """Yield every way to share the factors between u, which has this degree, and v."""
    tails = [arb_poly([1])]  # tails[i] is the product of factors[:i]
    for factor in factors:
        tails.append(tails[-1] * factor.polynomial**factor.multiplicity)
    stack = [(len(factors), degree, arb_poly([1]), arb_poly([1]))]
    for _ in range(MAX_STEPS):
        if not stack:
            return
        left, missing, u, v = stack.pop()
        if missing == 0:
            yield u, v * tails[left]
        elif left:
            factor = factors[left - 1]
            for taken in range(min(factor.multiplicity, missing // factor.degree) + 1):
                to_u, to_v = factor.polynomial**taken, factor.polynomial ** (factor.multiplicity - taken)
                stack.append((left - 1, missing - taken * factor.degree, u * to_u, v * to_v))
    raise InvalidCertificate(f"the predictor has too many factors to list in {MAX_STEPS:,} steps")


def _length(polynomial: arb_poly) -> arb:
    return sum((coefficient * coefficient for coefficient in polynomial.coeffs()), arb(0)).sqrt()


def _unit(polynomial: arb_poly, size: int) -> Floats:
    length = _length(polynomial)
    return np.array([float(coefficient / length) for coefficient in padded(polynomial, size)])
