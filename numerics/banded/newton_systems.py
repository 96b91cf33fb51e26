"""Newton's equation M dz = b for the constraint T(z) <= I, in the pixels of any architecture.

M = S + ridge + J^T J, where J takes dz to the change in T(z), scaled by the pair's frame F and divided by sqrt(2). The
equation can be reduced to the entries of that change, whose number does not grow with D; formed in the R D pixels; or
factored there through its square root, which is the most accurate.
"""

import math
from functools import cached_property
from itertools import islice

import numpy as np
from scipy import linalg
from scipy.linalg import blas

from numerics.arrays import Array
from numerics.banded.band import Band
from numerics.banded.elimination import network_bound
from numerics.convolution import Convolution, NewtonSolver, Realisation, RouteName
from numerics.grid import Grid
from numerics.machine import CACHE_ENTRIES
from numerics.solver import conjugate_gradients
from numerics.solver.cholesky import positive_solver
from numerics.solver.cones import SemidefinitePair
from numerics.solver.symmetric import UpperTriangle
from theory.architecture import Architecture

_REFINEMENTS = 3
_CONJUGATE_STEPS = 30
_SOLVED = 1e-3  # a residual this far below the complementarity mu no longer moves the step


class PixelNewtonSystem:
    """The `NewtonSystem` at a dual point z whose multiplier and slack are `pair`."""

    def __init__(self, convolution: Convolution, band: Band, pair: SemidefinitePair, z: Array, ridge: float) -> None:
        self._convolution = convolution
        self._band = band
        self._pair = pair
        self._z = z
        self._ridge = ridge
        self._factor = band.factor(pair.primal, ridge)
        self._triangle = UpperTriangle(convolution.side)

    def upper_bound(self, w: Array) -> float:
        return self._bound(w)[0]

    def realisation(self, w: Array) -> Realisation:
        return self._bound(w)[1]

    def solver(self, route: RouteName) -> NewtonSolver:
        solve = {"reduced": self._reduced, "dense": self._dense, "square root": self._square_root}[route]()
        if self._convolution.architecture.pool is None:
            return solve

        def solve_on_range(right: Array) -> tuple[Array, Array]:
            # M is singular off the range of B*, and would magnify any rounding there.
            dz, change = solve(self._convolution.nearest_realisable(right))
            return self._convolution.nearest_realisable(dz), change

        return solve_on_range

    def _bound(self, w: Array) -> tuple[float, Realisation]:
        a = self._convolution.architecture
        conv = self._pair.root.T.reshape(-1, a.inputs, *a.kernel_size)
        return network_bound(self._convolution, conv, self._factor.solve(w), w, self._ridge)

    def _reduced(self) -> NewtonSolver:
        """Eliminate dz = S^-1 (b - J^T x), which leaves (I + J S^-1 J^T) x = J S^-1 b for x = J dz."""
        band, factor = self._band, self._factor
        whitened = self._jacobian()
        factor.forward_all(whitened)
        inverse = positive_solver(whitened.T @ whitened + np.eye(whitened.shape[1]))

        def solve_once(right: Array, mismatch: Array | float) -> tuple[Array, Array]:
            whitened_right = factor.forward(band.unknowns(right))
            x = inverse(whitened_right @ whitened + mismatch)
            dz = band.signal(factor.backward(whitened_right - whitened @ x))
            return dz, self._triangle.matrix(x)

        def solve(right: Array) -> tuple[Array, Array]:
            # Iterative refinement, of the equation and of the mismatch between x and J dz.
            dz, change = solve_once(right, 0.0)
            for _ in range(_REFINEMENTS):
                patches = self._scaled_patches(dz)
                mismatch = self._triangle.vector(self._change(patches) - change)
                more_dz, more_change = solve_once(right - self._times(dz, patches, change), mismatch)
                dz, change = dz + more_dz, change + more_change
                if np.abs(more_change).max() <= _SOLVED * self._pair.eigenvalues.min():
                    break
            return dz, change

        return solve

    def _dense(self) -> NewtonSolver:
        """Form M by FFT and factor it. Conjugate gradients, preconditioned by that, take out its rounding."""
        band, matrix = self._band, self._dense_matrix()
        matrix.flat[:: len(matrix) + 1] += self._ridge
        inverse = positive_solver(matrix)
        enough = _SOLVED * float(self._pair.eigenvalues.min()) ** 2 / float(np.linalg.norm(self._z))

        def precondition(residual: Array) -> Array:
            return band.signal(inverse(band.unknowns(residual)))

        def solve(right: Array) -> tuple[Array, Array]:
            dz = np.zeros_like(right)
            change = direction_change = np.zeros((self._convolution.side,) * 2)

            def times(direction: Array) -> Array:
                nonlocal direction_change
                patches = self._scaled_patches(direction)
                direction_change = self._change(patches)
                return self._times(direction, patches, direction_change)

            best, least = (dz, change), math.inf
            for step in islice(conjugate_gradients.steps(times, right, precondition), _CONJUGATE_STEPS):
                if step.length == math.inf:
                    break
                dz = dz + step.length * step.direction
                change = change + step.length * direction_change
                error = float(np.linalg.norm(step.residual))
                if error < least:
                    best, least = (dz, change), error
                if least <= enough:
                    break
            return best

        return solve

    def _square_root(self) -> NewtonSolver:
        """Take the QR factorisation of J over L^T, for S + ridge = L L^T. Its condition number is the root of M's."""
        band = self._band
        q, r = linalg.qr(np.hstack([self._jacobian(), band.dense(self._factor.root.T)]).T, mode="economic")

        def solve(right: Array) -> tuple[Array, Array]:
            image = blas.dtrsv(r, band.unknowns(right), trans=1)
            return band.signal(blas.dtrsv(r, image)), self._triangle.matrix(q[: self._triangle.size] @ image)

        return solve

    def _scaled_patches(self, z: Array) -> Array:
        """Return F^T B(z)."""
        return self._pair.frame.T @ self._convolution.matrix(z)

    @cached_property
    def _hidden(self) -> Array:
        """F^T B(z) at this point's own z."""
        return self._scaled_patches(self._z)

    def _change(self, patches: Array) -> Array:
        """Return the scaled change in T, given F^T B(dz)."""
        cross = patches @ self._hidden.T
        return cross + cross.T

    def _times(self, dz: Array, patches: Array, change: Array) -> Array:
        """Return M dz, given F^T B(dz) and the scaled change in T."""
        scaled = self._pair.eigenvalues[:, None] * patches + change @ self._hidden
        return self._convolution.adjoint(self._pair.frame @ scaled) + self._ridge * dz

    def _jacobian(self) -> Array:
        """Return J^T, with a row for each unknown and a column for each entry of the upper triangle."""
        a, readers, triangle = self._convolution.architecture, self._band.readers, self._triangle
        frames = self._pair.frame.reshape(a.inputs, -1, a.side).mT / math.sqrt(a.pixels)
        hidden = np.vstack([self._convolution.unpooled(self._hidden).T, np.zeros(a.side)])  # the last row stands for -1
        above = triangle.rows * a.side + triangle.columns
        below = triangle.columns * a.side + triangle.rows
        jacobian = np.empty((len(readers), a.inputs, triangle.size))
        step = max(1, CACHE_ENTRIES // (a.inputs * a.side**2))
        for start in range(0, len(readers), step):
            block = slice(start, start + step)
            cross = (frames @ hidden[readers[block]][:, None]).reshape(-1, a.inputs, a.side**2)
            jacobian[block] = (cross.take(above, -1) + cross.take(below, -1)) * triangle.weights
        return jacobian.reshape(-1, triangle.size)

    def _dense_matrix(self) -> Array:
        """Return M without its ridge.

        With W = F F^T and C = W B(z), its entry for pixels p and q sums G[k, j] I[m, l] + W[k, j] (B^T C)[m, l]
        + C[k, l] C[j, m] over the taps and positions with p = k + m and q = j + l. The first term is S, and the other
        two are convolutions in twice as many axes. Under a pool, B P^T stands for B.
        """
        a, frame, band = self._convolution.architecture, self._pair.frame, self._band
        grid, axes, taps = doubled_grid(a), len(a.spatial), math.prod(a.kernel_size)
        scaling = (frame @ frame.T).reshape(a.inputs, taps, a.inputs, taps)  # W
        hidden = self._convolution.unpooled(self._hidden)
        weighted = (frame @ hidden).reshape(a.inputs, taps, -1)  # C
        overlaps = grid.from_linear((hidden.T @ hidden).reshape(a.conv_positions * 2))  # B^T C
        taps_first = grid.taps[:axes] + grid.positions[:axes]
        positions_first = grid.positions[:axes] + grid.taps[:axes]
        lefts = [grid.transform(each.reshape(a.kernel_size + a.conv_positions), taps_first) for each in weighted]

        pixels = band.order[:: a.inputs]
        matrix = np.empty((len(pixels), a.inputs, len(pixels), a.inputs))
        for s in range(a.inputs):
            right = grid.transform(weighted[s].T.reshape(a.conv_positions + a.kernel_size), positions_first)
            for r in range(s + 1):
                spectrum = grid.from_conv(scaling[r, :, s].reshape(a.kernel_size * 2))
                spectrum *= overlaps
                spectrum += lefts[r] * right
                block = grid.to_input(spectrum).reshape(a.pixels, a.pixels)[np.ix_(pixels, pixels)]
                matrix[:, s, :, r] = block.T
                matrix[:, r, :, s] = block
        square = matrix.reshape(len(band.order), -1)
        # S is added to the upper triangle alone, since only that is factored.
        square += band.dense(band.matrix(self._pair.primal)).T
        return square


def doubled_grid(a: Architecture) -> Grid:
    """Return the grid of the convolution that acts on both indices of a matrix in the pixels."""
    padding = a.padding if a.padding == "circular" else a.padding * 2
    return Grid(Architecture((1, *a.spatial * 2), a.kernel_size * 2, padding, a.stride * 2, a.dilation * 2))
