"""K(G) as a stored linear map, which makes a step of the interior-point method a few matrix products.

The C kernels are stacked into one vector, which lies in the span of n orthonormal rows: u = v @ basis. From here on G
is the n x n matrix that stands for v v^T, and T(a) is the matrix with <G, T(a)> = a^T K(G) a.

Every array has one axis in front for the cells that are solved together. Vectors over the samples are rows.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy import linalg

from numerics.arrays import Array
from numerics.narrow.programs import Program
from numerics.solver.symmetric import UpperTriangle

Solver: TypeAlias = Callable[[Array], Array]  # rows -> rows @ matrix^-1

_SHIFT = 1e-14  # of K's diagonal is added to it, since samples that depend on each other make K singular
_SPARE_PROBES = 8  # more random matrices than the dimension that they must span, which keeps them well conditioned
_NEGLIGIBLE = 1e-11  # a singular value of theirs below this share of the largest is rounding


def restricted(gram: Array, basis: Array) -> Array:
    """Return the quadratic form kron(I_C, gram) in the coordinates of `basis`, of shape (n, C, R K)."""
    return np.asarray((basis @ gram).reshape(len(basis), -1) @ basis.reshape(len(basis), -1).T)


class KernelMatrix:
    """The map G -> K(G) of a program, on the span of `basis`, of shape (n, C, R K).

    K depends on G only through its `moments`. Those are its coordinates, or with `in_lags` the fewer combinations of
    them that any T can see: for a circular convolution, the kernels' autocorrelation.
    """

    def __init__(self, program: Program, basis: Array, *, in_lags: bool) -> None:
        self.program = program
        self.side = len(basis)
        self.triangle = UpperTriangle(self.side)
        self._terms = _terms(program, basis, self.triangle)  # (moments, blocks, block_size, block_size)
        self._lags = _span_of_grams(program, basis, self.triangle) if in_lags else None
        if self._lags is not None:
            self._terms = np.tensordot(self._lags, self._terms, 1)
        self.count = len(self._terms)

    def moments(self, gram: Array) -> Array:
        """Map G, (cells, n, n), to a row of moments for each cell."""
        coordinates = self.triangle.vector(gram)
        if self._lags is not None:
            coordinates = coordinates @ self._lags.T
        return coordinates[:, None]

    def matrices(self, moments: Array) -> Array:
        """Apply the adjoint of `moments`, from (..., count) to (..., n, n)."""
        if self._lags is not None:
            moments = np.tensordot(moments, self._lags, 1)
        return self.triangle.matrix(moments / 2)

    def jacobian(self, a: Array) -> Array:
        """Return J, (cells, count, N), with a K(G) = moments(G) @ J. So T(a) has the moments a @ J^T."""
        return self._joined(self._one_output_jacobian(self._by_output(a)))

    def solver(self, moments: Array, diagonal: Array) -> Solver:
        """Factor K(G) + diag(`diagonal`)."""
        solve = self._one_output_solver(np.repeat(moments, self.program.outputs, axis=0), self._by_output(diagonal))
        return lambda rows: self._joined(solve(self._by_output(rows)))

    def _by_output(self, rows: Array) -> Array:
        """Treat each of M outputs as a cell of its own: (cells, k, M N) becomes (cells M, k, N)."""
        cells, count, _ = rows.shape
        outputs = self.program.outputs
        return rows.reshape(cells, count, outputs, -1).swapaxes(1, 2).reshape(cells * outputs, count, -1)

    def _joined(self, rows: Array) -> Array:
        """Undo `_by_output`."""
        _, count, samples = rows.shape
        outputs = self.program.outputs
        return rows.reshape(-1, outputs, count, samples).swapaxes(1, 2).reshape(-1, count, outputs * samples)

    def _one_output_jacobian(self, a: Array) -> Array:
        program = self.program
        c = a[:, 0] if program.coefficients is None else a[:, 0] @ program.coefficients
        if program.block_size == 1:
            jacobian = self._terms[:, :, 0, 0] * c[:, None]
        elif program.blocks == 1:
            jacobian = c @ self._terms.reshape(-1, program.block_size).T
        else:
            jacobian = np.einsum("lbst,cbt->clbs", self._terms, c.reshape(len(c), program.blocks, -1), optimize=True)
        jacobian = jacobian.reshape(len(a), self.count, -1)
        return jacobian if program.coefficients is None else jacobian @ program.coefficients.T

    def _one_output_solver(self, moments: Array, diagonal: Array) -> Solver:
        blocks = np.tensordot(moments[:, 0], self._terms, 1)
        if self.program.coefficients is not None:
            return _low_rank_solver(self.program.coefficients, blocks[:, 0], diagonal)
        if self.program.block_size == 1:
            entries = np.abs(blocks.reshape(diagonal.shape)) + diagonal
            entries += _SHIFT**2 * entries.max(axis=-1, keepdims=True)
            return lambda rows: rows / entries
        return _block_solver(blocks, diagonal)


def _terms(program: Program, basis: Array, triangle: UpperTriangle) -> Array:
    """Return K(G) for each coordinate of G."""
    side, channels, _ = basis.shape
    hidden = program.hidden(basis.reshape(side * channels, -1))
    hidden = hidden.reshape(program.blocks, program.block_size * side, -1)
    products = (hidden @ hidden.mT).reshape(program.blocks, program.block_size, side, program.block_size, side)
    terms = products[:, :, triangle.rows, :, triangle.columns]
    return np.asarray((terms + terms.mT) * triangle.weights.reshape(-1, 1, 1, 1))


def _span_of_grams(program: Program, basis: Array, triangle: UpperTriangle) -> Array | None:
    """Return orthonormal rows that span the coordinates of every T(z), or None if those fill the whole space."""
    rng = np.random.default_rng(0)
    probes = []
    for _ in range(triangle.size + _SPARE_PROBES):
        probes.append(triangle.vector(restricted(program.random_gram(rng), basis)))
    span = linalg.orth(np.transpose(probes), _NEGLIGIBLE).T
    return np.ascontiguousarray(span) if len(span) < triangle.size else None


def _shifted_inverse(matrices: Array, diagonal: Array | float) -> Array:
    """Return the inverses of positive semidefinite matrices, once `diagonal` is added. The input is overwritten."""
    own = np.einsum("...ii->...i", matrices)
    own += diagonal + _SHIFT * (own + _SHIFT * own.max(axis=-1, keepdims=True))
    return np.asarray(np.linalg.inv(matrices))


def _block_solver(blocks: Array, diagonal: Array) -> Solver:
    cells, count, size, _ = blocks.shape
    inverse = _shifted_inverse(blocks, diagonal.reshape(cells, count, size))

    def solve(rows: Array) -> Array:
        by_block = rows.reshape(cells, -1, count, size).swapaxes(1, 2)
        return np.reshape((by_block @ inverse).swapaxes(1, 2), rows.shape)

    return solve


def _low_rank_solver(x: Array, middle: Array, diagonal: Array) -> Solver:
    """Solve with x @ middle @ x^T + diag(`diagonal`), in time that is linear in the number of samples.

    With Q R the samples over the root of the diagonal, the scaled matrix is I + Q R middle R^T Q^T. Woodbury's formula
    would lose the support vectors, whose entries of the diagonal are tiny.
    """
    weights = 1 / np.sqrt(diagonal)
    q, r = np.linalg.qr(weights.mT * x)
    inverse = _shifted_inverse(r @ middle @ r.mT, 1.0)

    def solve(rows: Array) -> Array:
        scaled = rows * weights
        inside = scaled @ q
        outside = scaled - inside @ q.mT
        # What lies outside Q's span is projected twice, as it can be tiny beside what lies inside.
        return np.asarray((outside + (inside @ inverse - outside @ q) @ q.mT) * weights)

    return solve
