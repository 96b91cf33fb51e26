"""Newton's equation M dz = b for the constraint T(z) <= I, in Fourier coordinates.

M = S + ridge + curvature is the derivative of the predictor along the central path, with

    curvature(dz) = S(W dT W) z,    dT = the change in T(z) along dz,

for the Nesterov-Todd scaling W. From the cheapest to the most accurate: M can be reduced to the m lags, whose
number does not grow with D; formed in the R D Fourier coordinates; or factored there through its square root.
"""

import math

import numpy as np
from scipy.linalg import blas

from numerics import pairwise
from numerics.arrays import Array, ComplexArray
from numerics.circulant.elimination import SpectrumFactor, apply_spectrum, least_cost
from numerics.circulant.lags import Lags
from numerics.convolution import NewtonSolver, Realisation, RouteName
from numerics.machine import SMALL_CACHE_ENTRIES
from numerics.solver.cholesky import pivoted_cholesky, positive_solver
from numerics.solver.cones import SemidefinitePair
from numerics.solver.symmetric import UpperTriangle

_REFINE_BELOW = 1e-4  # the lag system is accurate as it stands until min(lambda)^2 / tr G falls this low
_REFINEMENTS = 3
_SOLVED = 1e-2  # a residual this far below the complementarity mu no longer moves the step


class FourierNewtonSystem:
    """The `NewtonSystem` at a dual point z whose multiplier and slack are `pair`. `spectrum` is S(G)."""

    def __init__(
        self, lags: Lags, pair: SemidefinitePair, spectrum: ComplexArray, z: ComplexArray, ridge: float
    ) -> None:
        self._lags = lags
        self._pair = pair
        self._z = z
        self._ridge = ridge
        self._factor = SpectrumFactor(spectrum, ridge)
        self._trace = float(np.square(pair.frame).sum(axis=0) @ pair.eigenvalues)  # of G

    def upper_bound(self, w: ComplexArray) -> float:
        # The factor's excess is the spectrum of one single-tap kernel for each input, whose cost is counted.
        trace = self._trace + self._factor.excess * self._lags.inputs * self._lags.frequencies.pixels
        whitened = self._factor.whiten(w)
        return least_cost(trace, pairwise.inner(whitened, whitened), self._ridge)

    def realisation(self, w: ComplexArray) -> Realisation:
        lags = self._lags
        conv = self._pair.root.T.reshape(-1, lags.inputs, *lags.kernel)
        residual = self._ridge * lags.frequencies.synthesise(self._factor.solve(w)) if self._ridge else 0.0
        return Realisation(conv, None, residual)

    def solver(self, route: RouteName) -> NewtonSolver:
        return {"reduced": self._reduced, "dense": self._dense, "square root": self._square_root}[route]()

    def _reduced(self) -> NewtonSolver:
        """Eliminate dz = S^-1 (b - S(dG) z), which leaves (H^-1 + congruence) dT = H^-1 J S^-1 b in the lags of dT.

        J maps dz to those lags, and H is J S^-1 J^T / 2. Both H and the congruence have condition numbers near 1/mu or
        worse. So H is split by a pivoted Cholesky factor C, whose falling columns keep I + C^T congruence C accurate.
        """
        lags, pair, z, factor = self._lags, self._pair, self._z, self._factor
        root, order = pivoted_cholesky(2 * lags.schur_complement(factor.inverse(), z))
        restore = np.argsort(order)
        congruence = lags.congruence(pair.frame @ pair.frame.T)[order][:, order]
        half = blas.dtrmm(1.0, root, congruence.T, side=1, lower=1)
        system = blas.dtrmm(1.0, root, half, lower=1, trans_a=1)
        inverse = positive_solver(system + np.eye(len(system)))
        mu = float(pair.eigenvalues.min()) ** 2
        refinements = _REFINEMENTS if mu < _REFINE_BELOW * self._trace else 0

        def jacobian(dz: ComplexArray) -> Array:
            return 2 * lags.fold(lags.cross(dz, z))

        def scaled(change: Array) -> Array:
            return pair.scale(lags.toeplitz(lags.unfold(change)))

        def solve_once(right: ComplexArray, mismatch: Array | float) -> tuple[ComplexArray, Array]:
            reduced_right = blas.dtrsv(root, (jacobian(factor.solve(right)) + mismatch)[order], lower=1)
            solved = inverse(reduced_right)
            lags_of_dg = blas.dtrsv(root, reduced_right - solved, lower=1, trans=1)[restore]
            dz = factor.solve(right - apply_spectrum(lags.transform(lags.unfold(lags_of_dg)), z))
            return dz, (root @ solved)[restore]

        def solve(right: ComplexArray) -> tuple[ComplexArray, Array]:
            # Iterative refinement, of the equation and of the mismatch between the lags of dT and J dz.
            dz, change = solve_once(right, 0.0)
            for _ in range(refinements):
                curved = apply_spectrum(lags.spectrum(pair.unscale(scaled(change))), z)
                residual = right - apply_spectrum(factor.matrix, dz) - curved
                mismatch = jacobian(dz) - change
                error = np.linalg.norm(residual) * math.sqrt(z.size) + np.linalg.norm(mismatch) * self._trace
                if error < _SOLVED * mu:
                    break
                more_dz, more_change = solve_once(residual, mismatch)
                dz, change = dz + more_dz, change + more_change
            return dz, scaled(change)

        return solve

    def _dense(self) -> NewtonSolver:
        """Form M and factor it."""
        lags, pair, z = self._lags, self._pair, self._z
        matrix = dense_curvature(lags, pair, z)
        # On real and imaginary parts, S_d acts as the block [[Re, -Im], [Im, Re]].
        blocks, d = self._factor.matrix.transpose(2, 0, 1), np.arange(z.shape[1])
        matrix[:, d, 0, :, d, 0] += blocks.real
        matrix[:, d, 0, :, d, 1] -= blocks.imag
        matrix[:, d, 1, :, d, 0] += blocks.imag
        matrix[:, d, 1, :, d, 1] += blocks.real
        inverse = positive_solver(matrix.reshape(2 * z.size, -1))

        def solve(right: ComplexArray) -> tuple[ComplexArray, Array]:
            dz = inverse(real_rows(right)).view(np.complex128).reshape(z.shape)
            cross = lags.toeplitz(lags.cross(dz, z))
            return dz, pair.scale(cross + cross.T)

        return solve

    def _square_root(self) -> NewtonSolver:
        """Take the QR factorisation of an A with M = A^T A, whose condition number is the square root of M's."""
        lags, pair, z = self._lags, self._pair, self._z
        triangle = UpperTriangle(lags.side)
        units = np.eye(2 * z.size).view(np.complex128).reshape(-1, *z.shape)
        cross = pair.frame.T @ lags.toeplitz(lags.cross(units, z)) @ pair.frame
        curvature_root = triangle.vector(cross + cross.mT)
        spectrum_root = real_rows(apply_spectrum(self._factor.root(), units))
        stacked: Array = np.hstack([curvature_root, spectrum_root]).T
        q, r = np.linalg.qr(stacked)

        def solve(right: ComplexArray) -> tuple[ComplexArray, Array]:
            image = blas.dtrsv(r.T, real_rows(right), lower=1)
            dz = blas.dtrsv(r.T, image, lower=1, trans=1).view(np.complex128).reshape(z.shape)
            return dz, triangle.matrix(q[: triangle.size] @ image)

        return solve


def real_rows(coordinates: ComplexArray) -> Array:
    """View (..., R, F) complex coordinates as real vectors of length 2 R F."""
    return np.ascontiguousarray(coordinates).view(np.float64).reshape(*coordinates.shape[:-2], -1)


def dense_curvature(lags: Lags, pair: SemidefinitePair, z: ComplexArray) -> Array:
    """Return the curvature as a real array of shape (R, F, 2, R, F, 2).

    With A_d the DFT of a kernel at d, put P = A_d W A_e^* and N = A_d W A_e^T. Twice curvature(dz)_d is the sum over e
    of P (dz_e z_e^* + z_e dz_e^*) P^* z_d, and of the same with N and the conjugates of dz_e and z_e.
    """
    inputs, count = z.shape
    half = (lags.dft @ pair.frame.reshape(inputs, -1, lags.side)).reshape(2 * z.size, -1)
    # A W A^T in real and imaginary parts. Each slab of frequencies d is overwritten by its rows of the result.
    matrix = (half @ half.T).view(np.complex128).reshape(inputs, count, 2, inputs, count)
    step = max(1, SMALL_CACHE_ENTRIES // (inputs * z.size))
    for start in range(0, count, step):
        slab, z_d = matrix[:, start : start + step], z[:, start : start + step]
        real, imaginary = slab[:, :, 0], 1j * slab[:, :, 1]
        p_plain, p_conjugate = _sandwich((real - imaginary).conj(), z_d, z)
        n_conjugate, n_plain = _sandwich(real + imaginary, z_d, z.conj())
        # curvature(dz) = X dz + Y conj(dz). Its real part has the row conj(X) + Y, its imaginary part i (conj(X) - Y).
        x_conjugate, y = (p_plain + n_plain).conj(), p_conjugate + n_conjugate
        slab[:, :, 0] = (x_conjugate + y) * 0.5
        slab[:, :, 1] = (x_conjugate - y) * 0.5j
    return matrix.view(np.float64).reshape(inputs, count, 2, inputs, count, 2)


def _sandwich(block: ComplexArray, z_d: ComplexArray, z_e: ComplexArray) -> tuple[ComplexArray, ComplexArray]:
    """Return the coefficients of x and of conj(x) in P (x z_e^* + z_e x^*) P^* z_d. P = `block` is overwritten."""
    right = np.einsum("rdse,se->rde", block, z_e)
    left = np.einsum("rdse,rd->dse", block, z_d.conj()).conj()
    block *= np.einsum("rde,rd->de", right, z_d.conj()).conj()[:, None, :]
    return block, right[:, :, None, :] * left
