"""The Schur-Cohn form of a polynomial. It proves that there is no zero in the unit disc, and solves Newton's equation.

Write p* for conj(p)(1/x). Any k_1..k_n in the open unit disc give a polynomial A = A_n through A_0 = 1 and
A_j = A_{j-1} + k_j x^j A_{j-1}*. It has no zero in the closed disc, and the mean of 1/|A|^2 over the circle is 1/sigma,
where sigma = prod (1 - |k_j|^2). So the k_j may be found by any inexact means, provided that A is then rebuilt from
them in ball arithmetic.
"""

from dataclasses import dataclass
from functools import cached_property

from flint import arb

from theory.arithmetic.balls import Polynomial, conjugate, l1_norm, midpoints, padded, reverse

_DIRECT_STEPS = 16  # up to this many steps, a plain loop beats divide and conquer


class _NotStable(Exception):
    """A reflection coefficient fell outside the open unit disc."""


@dataclass(frozen=True)
class SchurForm:
    """Balls that hold sigma and the Szego polynomials: A, of the first kind, and B, which is made from -k_j.

    They satisfy A B* + A* B = 2 sigma.
    """

    degree: int
    first_kind: Polynomial
    second_kind: Polynomial
    sigma: arb

    @cached_property
    def least_modulus(self) -> arb:
        """A lower bound on m, the least value of |A| on the unit circle.

        At angle t from the minimum |A| <= m + L|t|, where L = sum j |A_j|. Averaging 1/|A|^2 gives
        1/sigma >= 1/(m (m + pi L)), and m <= A(0) = 1.
        """
        return (self.sigma / (1 + arb.pi() * l1_norm(self.first_kind.derivative().coeffs()))).lower()

    def least_modulus_of(self, p: Polynomial) -> arb:
        """If positive, a lower bound on |p| over the circle, and by Rouche's theorem p has no zero in the disc."""
        first: arb = p[0].real
        return (first * self.least_modulus - l1_norm((p - self.first_kind * first).coeffs())).lower()

    def solve(self, right_side: Polynomial) -> Polynomial:
        """Approximately, the d of degree n with A d* + A* d = E, given x^n E(x) for an E that is real on the circle."""
        n = self.degree
        # E B / (2 sigma) solves it with powers from -n to 2n. A times an antisymmetric term removes the excess.
        particular = right_side * self.second_kind
        quotient = (particular.truncate(n) * self._reciprocal).truncate(n)
        antisymmetric = quotient - reverse(quotient, 2 * n)
        d = (particular - self.first_kind * antisymmetric).right_shift(n).truncate(n + 1) * (0.5 / self.sigma.mid())
        # An imaginary multiple of A solves the equation for E = 0, so d(0) can be made real.
        return d - self.first_kind * (d[0] - d[0].real).mid() if d[0].imag != 0 else d

    @cached_property
    def _reciprocal(self) -> Polynomial:
        """The first n terms of the power series of 1/A."""
        inverse, known = type(self.first_kind)([1]), 1
        while known < self.degree:
            wanted = min(2 * known, self.degree)
            excess = (self.first_kind.truncate(wanted) * inverse).truncate(wanted).right_shift(known)
            inverse = midpoints(inverse - (inverse * excess).truncate(wanted - known).left_shift(known))
            known = wanted
        return inverse


def schur_form(p: Polynomial, degree: int) -> SchurForm | None:
    """A form with A close to p / p(0), in O(n log^2 n) operations. None if p seems to have a zero in the disc."""
    try:
        u, v, sigma = _transfer(p, reverse(p, degree), degree)
    except _NotStable:
        return None
    return SchurForm(degree, u + v, u - v, sigma)


def _transfer(a: Polynomial, b: Polynomial, steps: int) -> tuple[Polynomial, Polynomial, arb]:
    """Run Schur's algorithm on b/a. Give the first row (u, v) of prod [[1, k x], [conj k, x]], and sigma.

    The second row is (v, u) reversed. The first m steps depend only on the first m coefficients of a and b.
    """
    a, b = a.truncate(steps), b.truncate(steps)
    polynomial = type(a)
    if steps <= _DIRECT_STEPS:
        u, v, sigma = polynomial([1]), polynomial([]), arb(1)
        for _ in range(steps):
            k = conjugate((b[0].mid() / a[0].mid()).mid())
            shrinkage = (1 - abs(k)) * (1 + abs(k))
            if not shrinkage > 0:
                raise _NotStable
            sigma *= shrinkage
            scalar, mirrored = polynomial([k]), polynomial([conjugate(k)])
            a, b = a - scalar * b, (b - mirrored * a).right_shift(1)
            u, v = u + mirrored * v, (v + scalar * u).left_shift(1)
        return u, v, sigma
    half, rest = steps // 2, steps - steps // 2
    u, v, sigma = _transfer(a, b, half)
    a, b = reverse(u, half) * a - v * b, u * b - reverse(v, half) * a
    a, b = (polynomial([x.mid() for x in padded(part.right_shift(half), rest)]) for part in (a, b))
    s, t, tau = _transfer(a, b, rest)
    return u * s + v * reverse(t, rest), u * t + v * reverse(s, rest), sigma * tau
