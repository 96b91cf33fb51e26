"""Solving (S + ridge) y = w in the frequency domain, where it is one R x R system for each frequency.

A spectrum S has shape (R, R, F), and a signal has shape (..., R, F). Each method runs on all F frequencies at once,
which beats a LAPACK call for each.
"""

import math
from functools import cached_property

import numpy as np

from numerics.arrays import Array, ComplexArray
from numerics.convolution import SOLVE_TOLERANCE
from numerics.fourier import from_half_spectrum, half_spectrum
from theory.architecture import Shape

_ROUNDING = 1e-15  # the error in a computed spectrum, relative to its largest trace
_VANISHING = 1e-14  # a kernel's transform this far below its mean is rounding, and is not divided by


def power_spectrum(kernels: ComplexArray) -> ComplexArray:
    """Return S_d = sum_c U_{c,d} U_{c,d}^*, from the kernels' transforms of shape (C, R, F)."""
    return np.asarray(np.einsum("crd,csd->rsd", kernels, kernels.conj()))


def apply_spectrum(spectrum: ComplexArray, z: ComplexArray) -> ComplexArray:
    """Return S_d z_d at each frequency."""
    image: ComplexArray = spectrum[0] * z if len(spectrum) == 1 else np.einsum("rsd,...sd->...rd", spectrum, z)
    return image


def least_cost(trace: float, energy: float, ridge: float) -> float:
    """Return the bound from kernels with |U|^2 = `trace` and <w, (S + ridge)^-1 w> = `energy`.

    Without a ridge the energy is |V|^2, and the two layers can be balanced.
    """
    return trace + energy if ridge else 2 * math.sqrt(trace * energy)


class SpectrumFactor:
    """The `Elimination` in the frequency domain: Cholesky's factors L_d of `matrix` = S + ridge, held as inverses.

    The ridge is diagonal, and broadcasts to (R, F). A floor as large as the rounding in S is added too, which keeps the
    pivots positive. So L L^* may exceed the true S + ridge, but by no more than `excess` times the identity.
    """

    def __init__(self, spectrum: ComplexArray, ridge: Array | float) -> None:
        inputs = len(spectrum)
        self.matrix: ComplexArray = spectrum + ridge * np.eye(inputs)[..., None]
        floor = _ROUNDING * float(np.trace(self.matrix.real).max())
        self.excess = 2 * floor
        schur, inverse = self.matrix.copy(), np.zeros_like(self.matrix)
        for r in range(inputs):
            pivot = schur[r, r].real + floor
            if not pivot.min() > 0:
                raise np.linalg.LinAlgError("the spectrum is not positive")
            diagonal = np.sqrt(pivot)
            inverse[r, r] = 1
            inverse[r, : r + 1] /= diagonal
            column = schur[r + 1 :, r, None] / diagonal
            schur[r + 1 :, r + 1 :] -= column * column.swapaxes(0, 1).conj()
            inverse[r + 1 :, : r + 1] -= column * inverse[r, : r + 1]
        self._forward = inverse

    @cached_property
    def _backward(self) -> ComplexArray:
        return self._forward.conj().swapaxes(0, 1)

    def whiten(self, w: ComplexArray) -> ComplexArray:
        """Return L^-1 w, whose squared length is <w, (S + ridge)^-1 w>."""
        return apply_spectrum(self._forward, w)

    def solve(
        self, w: ComplexArray, tolerance: float = SOLVE_TOLERANCE, guess: ComplexArray | None = None
    ) -> ComplexArray:
        return apply_spectrum(self._backward, self.whiten(w))

    def inverse(self) -> ComplexArray:
        """Return (S + ridge)^-1."""
        return np.asarray(np.einsum("rtd,tsd->rsd", self._backward, self._forward))

    def root(self) -> ComplexArray:
        """Return L^*."""
        lower = np.linalg.inv(self._forward.transpose(2, 0, 1))
        return np.asarray(lower, dtype=np.complex128).conj().transpose(2, 1, 0)


def least_linear(conv: Array, target: ComplexArray, spatial: Shape) -> Array:
    """Return the least V with which `conv` realises the half spectrum `target`.

    At each frequency this is a system with R equations. Gram-Schmidt solves it without forming S, whose condition
    number is the square of the kernels'. The strongest remaining equation goes first, since a weak one may be mostly
    rounding.
    """
    spectra = half_spectrum(conv, spatial)
    vanishing = _VANISHING * np.linalg.norm(conv) / math.sqrt(math.prod(spatial))
    solution = np.zeros_like(spectra[:, 0])
    rest = spectra.conj()
    directions: list[ComplexArray] = []
    for _ in range(min(conv.shape[:2])):
        pivot = (rest.real**2 + rest.imag**2).sum(axis=0).argmax(axis=0)[None]
        equation = np.take_along_axis(spectra, pivot[None], 1)[:, 0]
        direction = np.take_along_axis(rest, pivot[None], 1)[:, 0]
        for earlier in directions:  # a second pass restores orthogonality
            direction -= earlier * (earlier.conj() * direction).sum(axis=0)
        length = np.linalg.norm(direction, axis=0)
        length[length <= vanishing] = np.inf
        direction /= length
        missing = np.take_along_axis(target, pivot, 0)[0] - (equation * solution).sum(axis=0)
        solution += direction * (missing / length)
        rest -= direction[:, None] * np.einsum("c...,cr...->r...", direction.conj(), rest)
        directions.append(direction)
    return from_half_spectrum(solution, spatial)
