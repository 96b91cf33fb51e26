"""The cost of realising a predictor as a function of the kernels alone, and descent on it.

With A_d the kernels' R x C spectrum at frequency d, the least |U|^2 + |V|^2 + |w(U, V) - w|^2 / ridge over V is

    |U|^2 + sum_d w^_d* (A_d A_d* + ridge)^-1 w^_d.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from numerics.arrays import Array, ComplexArray
from numerics.fourier import from_half_spectrum, half_spectrum, half_spectrum_weights
from numerics.grid import Grid
from numerics.solver.gauss_newton import Linearisation, gauss_newton
from theory.architecture import Architecture, Shape

ROUGH, FINE = 1e-9, 1e-13  # the relative fall in cost that ends a descent: while searching, and at the end
_FEWEST_STEPS = 3
_FLAT = 1e-10  # a gradient this small is rounding
_SINGULAR = 1e-12  # of the kernels' spectrum at one frequency, relative


class Descent(ABC):
    """Descent on a stack of kernel banks, (N, C, R, *kernel). Only the share `effort` of its steps is taken."""

    effort: float

    @abstractmethod
    def costs(self, starts: Array, ridge: float) -> tuple[Array, Array]:
        """Return each start's objective, and its gradient."""

    def descend(self, starts: Array, ridge: float, steps: int, tolerance: float = ROUGH) -> Array:
        """Run L-BFGS on all starts at once, and return them with the cheapest first."""
        from scipy.optimize import minimize  # slow to load

        def total(flat: Array) -> tuple[float, Array]:
            values, gradient = self.costs(flat.reshape(starts.shape), ridge)
            return float(values.sum()), gradient.ravel()

        result = minimize(
            total,
            starts.ravel(),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": max(_FEWEST_STEPS, round(self.effort * steps)), "ftol": tolerance, "gtol": _FLAT},
        )
        return self.ranked(result.x.reshape(starts.shape), ridge)

    def ranked(self, starts: Array, ridge: float) -> Array:
        """Return the starts with the cheapest first."""
        return starts[np.argsort(self.costs(starts, ridge)[0], kind="stable")]


@dataclass(frozen=True)
class KernelFit(Descent):
    """The problem for a half spectrum `target`, scaled so that the optimal kernels have norm about 1.

    A `ridge` is relative to the mean spectrum, 1 / (R D).
    """

    target: ComplexArray
    spatial: Shape
    effort: float = 1.0

    def costs(self, starts: Array, ridge: float) -> tuple[Array, Array]:
        linear, multiplier = self._best_linear(starts, ridge)
        terms = (self.target.conj() * multiplier).real * half_spectrum_weights(self.spatial[-1])
        grid = _grid(self.spatial, starts.shape[3:])
        conv_gradient = grid.to_conv(linear.conj()[:, :, None] * multiplier[:, None]) * math.sqrt(grid.size)
        values = np.square(starts).reshape(len(starts), -1).sum(axis=1) + terms.reshape(len(starts), -1).sum(axis=1)
        return values, 2 * (starts - conv_gradient)

    def enforce(self, kernels: Array, ridges: tuple[float, ...]) -> Array:
        """Descend by the method of multipliers, which reaches w(U, V) = w while the ridge stays positive."""
        start, multiplier = kernels[None], np.zeros_like(self.target)
        for ridge in ridges:
            shifted = KernelFit(self.target + self._absolute(ridge) * multiplier, self.spatial, self.effort)
            start = shifted.descend(start, ridge, 300, FINE)
            multiplier = shifted._best_linear(start, ridge)[1][0]
        return start.reshape(kernels.shape)

    def project(self, kernels: Array) -> tuple[Array, Array, float]:
        """Move to nearby kernels that realise w, by Gauss-Newton steps. Return them, V and the relative error in w."""
        shape, unit = kernels.shape, float(np.linalg.norm(self.target))
        flat, error = gauss_newton(lambda x: self._linearise(x.reshape(shape))[1], kernels.ravel(), unit)
        kernels = flat.reshape(shape)
        return kernels, self._linearise(kernels)[0], error

    def _linearise(self, kernels: Array) -> tuple[Array, Linearisation]:
        """Return the least-squares V, the part of w that it misses, and how a change of the kernels reduces that."""
        spatial, spectra = self.spatial, half_spectrum(kernels, self.spatial)
        inverse = np.moveaxis(np.linalg.pinv(np.moveaxis(spectra, (0, 1), (-1, -2)), rtol=_SINGULAR), (-2, -1), (0, 1))
        linear = (inverse * self.target).sum(axis=1)

        def unreached(spectrum: ComplexArray) -> ComplexArray:
            reached: ComplexArray = (spectra * (inverse * spectrum).sum(axis=1)[:, None]).sum(axis=0)
            return spectrum - reached

        def forward(step: Array) -> Array:
            moved = (half_spectrum(step.reshape(kernels.shape), spatial) * linear[:, None]).sum(axis=0)
            return from_half_spectrum(unreached(moved), spatial).ravel()

        def backward(change: Array) -> Array:
            spectrum = linear.conj()[:, None] * unreached(half_spectrum(change.reshape(-1, *spatial), spatial))
            return from_half_spectrum(spectrum, spatial)[tuple(map(slice, kernels.shape))].ravel()

        residual = from_half_spectrum(unreached(self.target), spatial).ravel()
        return from_half_spectrum(linear, spatial), Linearisation(residual, forward, backward)

    def _absolute(self, ridge: float) -> float:
        return ridge / (len(self.target) * math.prod(self.spatial))

    def _best_linear(self, starts: Array, ridge: float) -> tuple[ComplexArray, ComplexArray]:
        """Return the spectra of the best V and of the multiplier (w - w(U, V)) / ridge, by the smaller Gram matrix."""
        grid = _grid(self.spatial, starts.shape[3:])
        spectra, ridge = grid.from_conv(starts / math.sqrt(grid.size)), self._absolute(ridge)
        if spectra.shape[1] >= spectra.shape[2]:
            multiplier = _solve(np.einsum("ncr...,ncs...->nrs...", spectra, spectra.conj()), ridge, self.target[None])
            return (spectra.conj() * multiplier[:, None]).sum(axis=2), multiplier
        gram = np.einsum("ncr...,ner...->nce...", spectra.conj(), spectra)
        linear = _solve(gram, ridge, (spectra.conj() * self.target).sum(axis=2))
        return linear, (self.target - (spectra * linear[:, :, None]).sum(axis=1)) / ridge


@lru_cache(maxsize=8)
def _grid(spatial: Shape, kernel: Shape) -> Grid:
    """The transforms of a circular layer's kernels, which for a few taps are quicker than FFTs."""
    return Grid(Architecture.of((1, *spatial), kernel))


def _solve(gram: ComplexArray, ridge: float, right: ComplexArray) -> ComplexArray:
    """Solve (gram + ridge) x = right on axes 1 and 2. For many tiny systems this is far quicker than LAPACK's loop."""
    size, solution = gram.shape[1], np.broadcast_to(right, gram[:, 0].shape).copy()
    for i in range(size):
        pivot = np.maximum(gram[:, i, i].real, 0) + ridge
        solution[:, i] /= pivot
        gram[:, i, i + 1 :] /= pivot[:, None]
        solution[:, i + 1 :] -= gram[:, i + 1 :, i] * solution[:, i, None]
        gram[:, i + 1 :, i + 1 :] -= gram[:, i + 1 :, i, None] * gram[:, None, i, i + 1 :]
    for i in reversed(range(size - 1)):
        solution[:, i] -= (gram[:, i, i + 1 :] * solution[:, i + 1 :]).sum(axis=1)
    return solution
