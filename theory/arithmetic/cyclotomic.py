"""Arrays of polynomials in real unknowns, over a field that holds the DFT matrix, i and sqrt(D).

That field is Q(zeta) for zeta = exp(2 pi i / 4D). A polynomial has one normal form, its remainder by the cyclotomic
polynomial of zeta, so comparing normal forms decides an identity for all values of the unknowns.
"""

import itertools
from typing import Any, TypeAlias

import flint
import numpy as np
from numpy.typing import NDArray

from theory.arithmetic.convolution import correlate

Polynomials: TypeAlias = NDArray[Any]


class Algebra:
    """The paper's operations on signals of length D. Each keyword names an array of unknowns and gives its shape."""

    def __init__(self, D: int, **shapes: tuple[int, ...]) -> None:
        self.D = D
        names = ["_".join([name, *map(str, index)]) for name, shape in shapes.items() for index in np.ndindex(shape)]
        self._zeta, *self._symbols = flint.fmpq_mpoly_ctx.get(("zeta", *names), "lex").gens()
        coefficients = flint.fmpz_poly.cyclotomic(4 * D).coeffs()
        self._modulus = sum(c * self._zeta**power for power, c in enumerate(coefficients))
        symbols = iter(self._symbols)
        self.unknowns = tuple(_array(symbols, shape) for shape in shapes.values())
        self.i = _array([self._zeta**D], (1,))

    def sqrt(self, n: int, *, over: int = 1) -> Polynomials:
        """Return sqrt(n) / over, for n that divides D, from Gauss's sum over k < 4n of exp(2 pi i k^2 / 4n)."""
        gauss = sum(self._zeta ** (k * k % (4 * n) * (self.D // n)) for k in range(4 * n))
        return _array([gauss * (1 - self._zeta**self.D) / (4 * over) % self._modulus], (1,))

    def fourier(self, columns: int, length: int | None = None) -> Polynomials:
        """Return F_K, the first columns of the unitary DFT matrix of size `length`: D, or a divisor of it."""
        n = length or self.D
        powers = (self._zeta ** (-d * k % n * (4 * self.D // n)) for d in range(n) for k in range(columns))
        return self.normal(_array(powers, (n, columns)) * self.sqrt(n, over=n))

    def dft(self, a: Polynomials, length: int | None = None) -> Polynomials:
        """Return F_K a, along the first axis."""
        return self.normal(self.fourier(len(a), length) @ a)

    def star(self, u: Polynomials, v: Polynomials) -> Polynomials:
        """Definition 1: (u star v)[d] = sum_k u[k] v[d + k] / sqrt(n), for v of length n, which divides D."""
        return self.normal(correlate(u, v) * self.sqrt(len(v), over=len(v)))

    def predictor(self, U: Polynomials, V: Polynomials, inner: int = -1, outer: int = -1) -> Polynomials:
        """Eq. 3: the sum over columns of rev(U_c star rev V_c). A step of 1 in place of -1 leaves a reversal out."""
        w: Polynomials = np.sum([self.star(u, v[::inner])[::outer] for u, v in zip(U.T, V.T, strict=True)], axis=0)
        return w

    def conj(self, a: Polynomials) -> Polynomials:
        """Return the complex conjugate, which sends zeta to its inverse and leaves the unknowns alone."""
        inverse = self._zeta ** (4 * self.D - 1) % self._modulus
        return self.normal(_array((p.compose(inverse, *self._symbols) for p in self.normal(a).flat), a.shape))

    def normal(self, a: Polynomials) -> Polynomials:
        """Return the normal form of each entry. Integers count as constant polynomials."""
        return _array(((p + 0 * self._zeta) % self._modulus for p in a.flat), a.shape)


def _array(entries: Any, shape: tuple[int, ...]) -> Polynomials:
    # np.array would unpack each polynomial into its terms.
    return np.fromiter(itertools.islice(entries, int(np.prod(shape))), dtype=object).reshape(shape)
