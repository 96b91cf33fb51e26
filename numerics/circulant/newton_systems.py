"""Three ways to solve Newton's equation M dz = b for the constraint T(z) <= I.

M = S + bend is the derivative of the predictor S z along the central path, with

    bend(dz) = S(W dT W) z,    dT = the change in T(z) along dz,

for the Nesterov-Todd scaling W. From the cheapest to the most accurate: M can be reduced to the m lags, whose
number does not grow with D; formed in the R D Fourier coordinates; or factored there through its square root.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.linalg import blas

from numerics.arrays import Array, ComplexArray
from numerics.circulant.lags import Lags, apply_spectrum, whiten
from numerics.solver.cholesky import pivoted_cholesky, positive_solver
from numerics.solver.cones import SemidefinitePair

# b -> (dz, the scaled dT). Recomputing dT from dz would amplify the rounding in dz.
Solver: TypeAlias = Callable[[ComplexArray], tuple[ComplexArray, Array]]

_REFINE_BELOW = 1e-4  # the lag system is accurate as it stands until min(lambda)^2 / tr G falls this low
_REFINEMENTS = 3
_SOLVED = 1e-2  # a residual this far below the complementarity mu no longer moves the step
_CACHED_ENTRIES = 1 << 14  # the dense matrix is worked through in slabs that stay in the cache


def rows(coordinates: ComplexArray) -> Array:
    """View (..., R, F) complex coordinates as real vectors of length 2 R F."""
    return np.ascontiguousarray(coordinates).view(np.float64).reshape(*coordinates.shape[:-2], -1)


def dense_bend(lags: Lags, pair: SemidefinitePair, z: ComplexArray) -> Array:
    """Return bend as a real array of shape (R, F, 2, R, F, 2).

    With A_d the DFT of a kernel at d, put P = A_d W A_e^* and N = A_d W A_e^T. Twice bend(dz)_d is the sum over e of
    P (dz_e z_e^* + z_e dz_e^*) P^* z_d, and of the same with N and the conjugates of dz_e and z_e.
    """
    inputs, count = z.shape
    half = (lags.waves @ pair.frame.reshape(inputs, -1, lags.side)).reshape(2 * z.size, -1)
    parts = (half @ half.T).view(np.complex128).reshape(inputs, count, 2, inputs, count)
    step = max(1, _CACHED_ENTRIES // (inputs * z.size))
    for start in range(0, count, step):
        part, here = parts[:, start : start + step], z[:, start : start + step].conj()
        imaginary = 1j * part[:, :, 1]
        terms = []
        for block, point in (((part[:, :, 0] - imaginary).conj(), z), (part[:, :, 0] + imaginary, z.conj())):
            right = np.einsum("rdse,se->rde", block, point)
            left = np.einsum("rdse,rd->dse", block, here).conj()
            block *= np.einsum("rde,rd->de", right, here).conj()[:, None, :]
            terms.append((block, right[:, :, None, :] * left))
        # bend(dz) = A dz + B conj(dz): its real part has the row conj(A) + B, its imaginary part i (conj(A) - B).
        a, b = (terms[0][0] + terms[1][1]).conj(), terms[0][1] + terms[1][0]
        part[:, :, 0], part[:, :, 1] = (a + b) * 0.5, (a - b) * 0.5j
    return parts.view(np.float64).reshape(inputs, count, 2, inputs, count, 2)


def solver_in_frequencies(lags: Lags, pair: SemidefinitePair, spectrum: ComplexArray, z: ComplexArray) -> Solver:
    """Form M and factor it."""
    matrix, d = dense_bend(lags, pair, z), np.arange(z.shape[1])
    blocks = spectrum.transpose(2, 0, 1)
    for row, column, block in ((0, 0, blocks.real), (0, 1, -blocks.imag), (1, 0, blocks.imag), (1, 1, blocks.real)):
        matrix[:, d, row, :, d, column] += block
    inverse = positive_solver(matrix.reshape(2 * z.size, -1))

    def solve(right: ComplexArray) -> tuple[ComplexArray, Array]:
        dz = inverse(rows(right)).view(np.complex128).reshape(z.shape)
        cross = lags.toeplitz(lags.cross(dz, z))
        return dz, pair.scale(cross + cross.T)

    return solve


def solver_by_square_root(lags: Lags, pair: SemidefinitePair, spectrum: ComplexArray, z: ComplexArray) -> Solver:
    """Take the QR factorisation of a B with M = B^T B, whose condition number is the square root of M's."""
    units = np.eye(2 * z.size).view(np.complex128).reshape(-1, *z.shape)
    half = pair.frame.T @ lags.toeplitz(lags.cross(units, z)) @ pair.frame
    upper = np.triu_indices(lags.side)
    weight = np.where(upper[0] == upper[1], math.sqrt(0.5), 1.0)
    inverse_root = whiten(spectrum)[0].transpose(2, 0, 1)
    root = np.asarray(np.linalg.inv(inverse_root), dtype=np.complex128).conj().transpose(2, 1, 0)
    changes = (half + half.mT)[:, upper[0], upper[1]] * weight
    stacked: Array = np.hstack([changes, rows(apply_spectrum(root, units))]).T
    q, r = np.linalg.qr(stacked)

    def solve(right: ComplexArray) -> tuple[ComplexArray, Array]:
        image = blas.dtrsv(r.T, rows(right), lower=1)
        change = np.empty((lags.side, lags.side))
        change[upper] = change.T[upper] = q[: len(weight)] @ image / weight
        return blas.dtrsv(r.T, image, lower=1, trans=1).view(np.complex128).reshape(z.shape), change

    return solve


def solver_in_lags(lags: Lags, pair: SemidefinitePair, spectrum: ComplexArray, z: ComplexArray) -> Solver:
    """Eliminate dz = S^-1 (b - S(dG) z), which leaves (H^-1 + congruence) dT = H^-1 J S^-1 b in the lags of dT.

    J maps dz to those lags, and H is J S^-1 J^T / 2. Both H and the congruence have condition numbers near 1/mu or
    worse, so H is split by a pivoted Cholesky factor C, whose graded columns keep I + C^T congruence C accurate.
    """
    root = whiten(spectrum)[0]
    adjoint = root.conj().swapaxes(0, 1)

    def divide(values: ComplexArray) -> ComplexArray:
        return apply_spectrum(adjoint, apply_spectrum(root, values))

    def moments(dz: ComplexArray) -> Array:
        return 2 * lags.fold(lags.cross(dz, z))

    factor, order = pivoted_cholesky(2 * lags.sensitivity(np.einsum("rtd,tsd->rsd", adjoint, root), z))
    restore = np.argsort(order)
    congruence = lags.congruence(pair.frame @ pair.frame.T)[order][:, order]
    system = blas.dtrmm(1.0, factor, blas.dtrmm(1.0, factor, congruence.T, side=1, lower=1), lower=1, trans_a=1)
    inverse = positive_solver(system + np.eye(len(system)))

    def once(right: ComplexArray, mismatch: Array | float) -> tuple[ComplexArray, Array]:
        free = blas.dtrsv(factor, (moments(divide(right)) + mismatch)[order], lower=1)
        kept = inverse(free)
        multiplier = blas.dtrsv(factor, free - kept, lower=1, trans=1)[restore]
        return divide(right - apply_spectrum(lags.transform(lags.unfold(multiplier)), z)), (factor @ kept)[restore]

    def residual(right: ComplexArray, dz: ComplexArray, change: Array) -> ComplexArray:
        bent = lags.spectrum(pair.unscale(pair.scale(lags.toeplitz(lags.unfold(change)))))
        return right - apply_spectrum(spectrum, dz) - apply_spectrum(bent, z)

    trace = float(np.square(pair.frame).sum(axis=0) @ pair.eigenvalues)
    mu = float(pair.eigenvalues.min()) ** 2

    def solve(right: ComplexArray) -> tuple[ComplexArray, Array]:
        dz, change = once(right, 0.0)
        for _ in range(_REFINEMENTS if mu < _REFINE_BELOW * trace else 0):
            error, mismatch = residual(right, dz, change), moments(dz) - change
            if np.linalg.norm(error) * math.sqrt(z.size) + np.linalg.norm(mismatch) * trace < _SOLVED * mu:
                break
            more = once(error, mismatch)
            dz, change = dz + more[0], change + more[1]
        return dz, pair.scale(lags.toeplitz(lags.unfold(change)))

    return solve
