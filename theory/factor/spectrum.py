"""The spectrum S(t) = r[0] + 2 sum_j r[j] cos(j t), held as the palindrome x^n S of degree 2n, where x = exp(i t)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from flint import acb, acb_mat, acb_poly, fmpz_poly
from numpy.typing import NDArray


@dataclass(frozen=True)
class SquareFree:
    """A palindrome as a constant times (x - 1)^at_plus_one (x + 1)^at_minus_one prod factor^multiplicity.

    Each factor is a palindrome of even degree with simple roots, none at 0, 1 or -1, and a middle coefficient >= 0.
    """

    at_plus_one: int
    at_minus_one: int
    factors: list[tuple[fmpz_poly, int]]


def palindrome_of(lags: Sequence[int]) -> fmpz_poly:
    """x^n S(x), where n is the last nonzero lag: the paper's Q without its zero roots."""
    trimmed = fmpz_poly(list(lags)).coeffs()
    return fmpz_poly(trimmed[:0:-1] + trimmed)


def square_free(palindrome: fmpz_poly) -> SquareFree:
    """Split the roots by multiplicity, exactly."""
    ends, factors = {1: 0, -1: 0}, []
    for factor, multiplicity in palindrome.factor_squarefree()[1]:
        for end in ends:
            if factor(end) == 0:
                ends[end], factor = multiplicity, factor // fmpz_poly([-end, 1])
        if factor.degree() > 0:
            factors.append((-factor if factor[factor.degree() // 2] < 0 else factor, multiplicity))
    return SquareFree(ends[1], ends[-1], factors)


def float_lags(palindrome: fmpz_poly) -> NDArray[np.float64]:
    """r[0..n] over the largest of them, which is r[0] if S >= 0."""
    lags = [int(lag) for lag in palindrome.coeffs()[palindrome.degree() // 2 :]]
    largest = max(map(abs, lags))
    return np.array([lag / largest for lag in lags])


def grid_size(length: int, oversampling: int) -> int:
    """A power of two that samples a spectrum of `length` lags finely enough."""
    return 1 << max(8, (oversampling * length - 1).bit_length())


def float_spectrum(lags: NDArray[np.float64], oversampling: int) -> NDArray[np.float64]:
    """S at equally spaced t from 0 to pi, both included."""
    spectrum: NDArray[np.float64] = 2 * np.fft.rfft(lags, grid_size(len(lags), oversampling)).real - lags[0]
    return spectrum


class Evaluator:
    """Evaluates a few polynomials at one complex ball, in blocks of sqrt(degree) coefficients.

    Horner's rule widens a complex ball by up to half a bit a step, and here there are only 2 sqrt(degree) steps.
    """

    def __init__(self, *polynomials: fmpz_poly) -> None:
        self.length = max(len(polynomial) for polynomial in polynomials)
        self.block = math.isqrt(self.length - 1) + 1
        self.lost_bits = self.block + self.length.bit_length()
        # One at a time, as converting a whole polynomial would round it to the precision of the moment.
        self._polynomials = [acb_poly([acb(c) for c in polynomial.coeffs()]) for polynomial in polynomials]
        self._blocks = [acb_mat(self.block, self.block, [p[k] for k in range(self.block**2)]) for p in polynomials]

    def __call__(self, x: acb) -> list[acb]:
        if self.length <= 2 * self.lost_bits:
            return [polynomial(x) for polynomial in self._polynomials]
        powers = [acb(1)]
        for _ in range(self.block - 1):
            powers.append(powers[-1] * x)
        column, stride = acb_mat(self.block, 1, powers), x**self.block
        return [acb_poly((blocks * column).entries())(stride) for blocks in self._blocks]
