"""Newton's equation M dz = b for the constraint T(z) <= I, in the pixels of any architecture.

M = S + ridge + J^T J, where J takes dz to the change in T(z), scaled by the pair's frame F and divided by sqrt(2). The
equation can be reduced to the entries of that change, whose number does not grow with D; formed in the R D pixels; or
factored there through its square root, which is the most accurate.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy import linalg
from scipy.linalg import blas

from numerics.arrays import Array
from numerics.banded.band import Band, BandFactor
from numerics.patches import Grid, Patches
from numerics.solver.cholesky import positive_solver
from numerics.solver.cones import SemidefinitePair
from theory.architecture import Architecture

# b -> (dz, the scaled change in T). Recomputing the change from dz would amplify the rounding in dz.
Solver: TypeAlias = Callable[[Array], tuple[Array, Array]]

_BLOCK_ENTRIES = 2**19  # J is built in blocks that stay in the cache
_REFINEMENTS = 3
_CONJUGATE_STEPS = 30
_SOLVED = 1e-3  # a residual this far below the complementarity mu no longer moves the step


class NewtonSystem:
    """The equation at one point, given the factor of S + ridge. Each `by_` method returns a solver for it."""

    def __init__(self, patches: Patches, factor: BandFactor, pair: SemidefinitePair, z: Array, ridge: float) -> None:
        self._patches, self._factor, self._pair, self._ridge = patches, factor, pair, ridge
        self._band: Band = factor.band
        self._hidden = pair.frame.T @ patches.matrix(z)
        self._upper = np.triu_indices(patches.side)
        self._weight = np.where(self._upper[0] == self._upper[1], math.sqrt(0.5), 1.0)
        self._enough = _SOLVED * float(pair.eigenvalues.min()) ** 2 / float(np.linalg.norm(z))

    def by_entries(self) -> Solver:
        """Eliminate dz = S^-1 (b - J^T x), which leaves (I + J S^-1 J^T) x = J S^-1 b for x = J dz."""
        band, factor, whitened = self._band, self._factor, self._jacobian()
        factor.forward_all(whitened)
        inverse = positive_solver(whitened.T @ whitened + np.eye(whitened.shape[1]))

        def once(right: Array, mismatch: Array | float) -> tuple[Array, Array]:
            free = factor.forward(band.unknowns(right))
            x = inverse(free @ whitened + mismatch)
            return band.signal(factor.backward(free - whitened @ x)), self._symmetric(x)

        def solve(right: Array) -> tuple[Array, Array]:
            dz, change = once(right, 0.0)
            for _ in range(_REFINEMENTS):
                patches = self._pair.frame.T @ self._patches.matrix(dz)
                mismatch = (self._change(patches) - change)[self._upper] * self._weight
                more = once(right - self._image(dz, patches, change), mismatch)
                dz, change = dz + more[0], change + more[1]
                if np.abs(more[1]).max() <= _SOLVED * self._pair.eigenvalues.min():
                    break
            return dz, change

        return solve

    def by_pixels(self) -> Solver:
        """Form M by FFT and factor it. Conjugate gradients then take out the rounding of that."""
        band, matrix = self._band, self._dense_matrix()
        matrix.flat[:: len(matrix) + 1] += self._ridge
        inverse = positive_solver(matrix)

        def solve(right: Array) -> tuple[Array, Array]:
            dz, change = np.zeros_like(right), np.zeros((self._patches.side,) * 2)
            direction, before, best = dz, 1.0, (math.inf, dz, change)
            for _ in range(_CONJUGATE_STEPS):
                guess = band.signal(inverse(band.unknowns(right)))
                size = float(np.vdot(guess, right))
                if not size > 0:
                    break
                direction, before = guess + direction * (size / before), size
                patches = self._pair.frame.T @ self._patches.matrix(direction)
                moved = self._change(patches)
                image = self._image(direction, patches, moved)
                length = size / float(np.vdot(direction, image))
                dz, change, right = dz + length * direction, change + length * moved, right - length * image
                best = min(best, (float(np.linalg.norm(right)), dz, change), key=lambda step: step[0])
                if best[0] <= self._enough:
                    break
            return best[1:]

        return solve

    def by_square_root(self) -> Solver:
        """Take the QR factorisation of J over L^T, whose condition number is the square root of M's."""
        band = self._band
        q, r = linalg.qr(np.hstack([self._jacobian(), band.dense(self._factor.root.T)]).T, mode="economic")

        def solve(right: Array) -> tuple[Array, Array]:
            image = blas.dtrsv(r, band.unknowns(right), trans=1)
            return band.signal(blas.dtrsv(r, image)), self._symmetric(q[: len(self._weight)] @ image)

        return solve

    def _change(self, patches: Array) -> Array:
        """Return the scaled change in T, given F^T B(dz)."""
        cross = patches @ self._hidden.T
        return cross + cross.T

    def _image(self, dz: Array, patches: Array, change: Array) -> Array:
        """Return M dz, given F^T B(dz) and the scaled change in T."""
        scaled = self._pair.eigenvalues[:, None] * patches + change @ self._hidden
        return self._patches.adjoint(self._pair.frame @ scaled) + self._ridge * dz

    def _symmetric(self, x: Array) -> Array:
        change = np.empty((self._patches.side,) * 2)
        change[self._upper] = change.T[self._upper] = x / self._weight
        return change

    def _jacobian(self) -> Array:
        """Return J^T, with a row for each unknown and a column for each entry of the upper triangle."""
        a, readers, side = self._patches.architecture, self._band.readers, self._patches.side
        frames = self._pair.frame.reshape(a.inputs, -1, side).mT / math.sqrt(a.pixels)
        hidden = np.vstack([self._hidden.T, np.zeros(side)])
        jacobian = np.empty((len(readers), a.inputs, len(self._weight)))
        above, below = (np.ravel_multi_index(places, (side, side)) for places in (self._upper, self._upper[::-1]))
        step = max(1, _BLOCK_ENTRIES // (a.inputs * side * side))
        for start in range(0, len(readers), step):
            halves = (frames @ hidden[readers[start : start + step]][:, None]).reshape(-1, a.inputs, side * side)
            jacobian[start : start + step] = (halves.take(above, -1) + halves.take(below, -1)) * self._weight
        return jacobian.reshape(-1, len(self._weight))

    def _dense_matrix(self) -> Array:
        """Return M without its ridge.

        With W = F F^T and C = W B(z), its entry for pixels p and q sums G[k, j] I[m, l] + W[k, j] (B^T C)[m, l]
        + C[k, l] C[j, m] over the taps and positions with p = k + m and q = j + l. The last two are convolutions in
        twice as many axes.
        """
        a, frame, band = self._patches.architecture, self._pair.frame, self._band
        grid, inputs, taps = doubled_grid(a), a.inputs, self._patches.side // a.inputs
        half = len(a.spatial)
        scaling = (frame @ frame.T).reshape(inputs, taps, inputs, taps)
        moved = (frame @ self._hidden).reshape(inputs, taps, -1)
        shared = grid.from_linear((self._hidden.T @ self._hidden).reshape(a.positions * 2))
        mixed = grid.taps[:half] + grid.positions[:half]
        firsts = [grid.transform(each.reshape(a.kernel_size + a.positions), mixed) for each in moved]
        pixels = band.order[::inputs]
        matrix = np.empty((len(pixels), inputs, len(pixels), inputs))
        for s in range(inputs):
            second = grid.transform(moved[s].T.reshape(a.positions + a.kernel_size), mixed[half:] + mixed[:half])
            for r in range(s + 1):
                spectrum = grid.from_conv(scaling[r, :, s].reshape(a.kernel_size * 2))
                spectrum *= shared
                spectrum += firsts[r] * second
                block = grid.to_input(spectrum).reshape(a.pixels, a.pixels)[np.ix_(pixels, pixels)]
                matrix[:, s, :, r], matrix[:, r, :, s] = block.T, block
        square = matrix.reshape(len(band.order), -1)
        # Only the upper triangle is factored.
        square += band.dense(band.matrix(self._pair.primal)).T
        return square


def doubled_grid(a: Architecture) -> Grid:
    """Return the grid of the convolution that acts on both indices of a matrix in the pixels."""
    padding = a.padding if a.padding == "circular" else a.padding * 2
    return Grid(Architecture((1, *a.spatial * 2), a.kernel_size * 2, padding, a.stride * 2, a.dilation * 2))
