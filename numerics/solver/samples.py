"""Three ways to solve Newton's equation for the weights a of samples x = coefficients @ basis.

The dual point z = sum_n a_n x_n is carried beside a, as its coordinates c in the basis, because that sum cancels when
a margin is thin or a feature is large. For a positive semidefinite M in the basis and a positive diagonal, the equation
is

    coefficients (t + M dc) + diagonal da = wanted,        dc = coefficients^T da + error,

where t is the predictor in the basis, and the error is what c lacks of coefficients^T a.
`Wide` and `Tall` are quick, and `Graded` is accurate.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.linalg import blas, lapack
from scipy.sparse import csr_array

from numerics.arrays import Array
from numerics.solver.cholesky import positive_solver
from theory.architecture import Indices

_WIDEST = 1.5  # samples for each feature, up to which N^3 / 3 is less than N F^2 + 8 F^3 / 3 by a clear margin
# Samples that add less than the first to the trace of I + x^T x M / diagonal are left out of it. Up to the second,
# single precision keeps its error as small.
_SHARES = (1e-3, 1e4)
_SINGLE_RANGE = 1e15  # a diagonal within this factor of 1 leaves float32 room for a residual of 1e-16 over it
_LONG = 1e8  # a direction whose square, in M, is this far above 1 is a constraint on the weights
_YIELDING = 1e-2  # a sample whose entry of M is below this share of its diagonal hardly resists a change
_MOSTLY = 0.7  # if more than this share of the samples do resist, a factorisation of theirs alone does not pay


class Solver(NamedTuple):
    """Newton's equation, factored."""

    solve: Callable[[Array, Array, Array], tuple[Array, Array]]  # (wanted, t, error) -> (da, dc)
    respond: Callable[[Array], Array]  # dw -> dc @ basis, for wanted = x @ dw alone; a few digits are enough


Matrix: TypeAlias = Array | csr_array
Factor: TypeAlias = Callable[[Matrix], Solver]  # from M


class Samples(ABC):
    """Samples x, of shape (N, F). A `basis` of None stands for the identity."""

    sparse = False  # whether M is a sparse matrix in this basis

    def __init__(self, x: Array, coefficients: Array | None, basis: Array | None) -> None:
        self.x, self._coefficients, self._basis = x, coefficients, basis
        self.rank = x.shape[1] if basis is None else len(basis)

    @property
    def basis(self) -> Array:
        """The (rank, F) matrix whose rows span the samples."""
        return np.eye(self.rank) if self._basis is None else self._basis

    def on(self, kept: Indices) -> "Samples":
        """Return some of the samples."""
        return Wide(self.x[kept])

    def signal(self, c: Array) -> Array:
        """Return c @ basis."""
        return c if self._basis is None else c @ self._basis

    def measure(self, w: Array) -> Array:
        """Return basis @ w."""
        return w if self._basis is None else self._basis @ w

    def combine(self, a: Array) -> Array:
        """Return a @ coefficients."""
        return a if self._coefficients is None else a @ self._coefficients

    def diagonal(self, matrix: Matrix) -> Array:
        """Return the diagonal of coefficients M coefficients^T, or an estimate that leaves out M's other entries."""
        own = matrix.diagonal()
        return (
            own if self._coefficients is None else np.einsum("nr,nr,r->n", self._coefficients, self._coefficients, own)
        )

    @cached_property
    def _single(self) -> NDArray[np.float32]:
        """The samples for work that needs few digits, which then takes half the time."""
        return self.x.astype(np.float32)

    @abstractmethod
    def weighted(self, diagonal: Array, firmness: Array | None) -> Factor:
        """Do the work that is the same for every M. Given M's `diagonal` as `firmness`, three digits may suffice."""


class Wide(Samples):
    """The samples are the basis, and the equation has side N. The diagonal may be 0."""

    def __init__(self, x: Array) -> None:
        super().__init__(x, None, x)

    def weighted(self, diagonal: Array, firmness: Array | None) -> Factor:
        precision = np.float32 if firmness is not None and _is_mild(diagonal, firmness) else np.float64

        def factor(matrix: Matrix) -> Solver:
            assert isinstance(matrix, np.ndarray)
            total: NDArray[Any] = matrix.astype(precision)
            total.flat[:: len(total) + 1] += diagonal
            inverse = positive_solver(total)

            def solve(wanted: Array, t: Array, error: Array) -> tuple[Array, Array]:
                dc = inverse(wanted - t + diagonal * error)
                return dc - error, dc

            @cache
            def firm() -> tuple[NDArray[np.float32], Callable[[Array], Array]]:
                kept = np.flatnonzero(diagonal * _YIELDING <= matrix.diagonal())
                if len(kept) > _MOSTLY * len(total):
                    return self._single, inverse
                return self._single[kept], positive_solver(total[np.ix_(kept, kept)]) if len(kept) else np.asarray

            def respond(dw: Array) -> Array:
                rows, solved = firm()
                da = solved(np.asarray(rows @ dw.astype(np.float32), np.float64))
                return np.asarray(da.astype(np.float32) @ rows, np.float64)

            return Solver(solve, respond)

        return factor


class Tall(Samples):
    """The normal equations, of side F, whose cost is linear in N. A basis must be orthonormal, and make M sparse."""

    def __init__(self, x: Array, coefficients: Array | None = None, basis: Array | None = None) -> None:
        self._rows, self.sparse = x if coefficients is None else coefficients, basis is not None
        super().__init__(x, self._rows, basis)

    def on(self, kept: Indices) -> Samples:
        if is_wide(len(kept), self.rank):
            return super().on(kept)
        return Tall(self.x[kept], self._rows[kept] if self.sparse else None, self._basis)

    @cached_property
    def _single_rows(self) -> NDArray[np.float32]:
        return self._rows.astype(np.float32)

    @cached_property
    def _plain_gram(self) -> Array:
        return self._rows.T @ self._rows

    def _gram(self, diagonal: Array, firmness: Array | None) -> NDArray[Any]:
        """Return coefficients^T coefficients / diagonal, in single precision if that will do for the whole equation."""

        def part(rows: NDArray[Any], taken: Any) -> tuple[NDArray[Any], float]:
            unit = float(diagonal[taken].min(initial=diagonal.max()))
            scaled = rows[taken]
            scaled *= np.sqrt(unit / diagonal[taken, None]).astype(rows.dtype)
            return scaled.T @ scaled, unit

        if firmness is None:
            equal = np.ptp(diagonal) == 0
            gram, unit = (self._plain_gram, diagonal[0]) if equal else part(self._rows, np.arange(len(diagonal)))
            return np.asarray(gram / unit)
        order = np.argsort(firmness / diagonal)
        _, light, heavy = np.split(order, np.searchsorted(np.cumsum((firmness / diagonal)[order]), _SHARES))
        gram, unit = part(self._single_rows, np.sort(light))
        if self.sparse and _is_mild(diagonal, firmness):
            return gram / unit
        rest, its_unit = part(self._rows, np.sort(heavy))
        return np.asarray(gram.astype(np.float64) / unit + rest / its_unit)

    def weighted(self, diagonal: Array, firmness: Array | None) -> Factor:
        x, gram = self._rows, self._gram(diagonal, firmness)

        def factor(matrix: Matrix) -> Solver:
            total = (matrix.astype(gram.dtype, copy=False) @ gram).T
            total[np.diag_indices(self.rank)] += 1
            getrf: Any = lapack.sgetrf if gram.dtype == np.float32 else lapack.dgetrf
            lu, pivots, singular = getrf(total, overwrite_a=1)
            if singular:
                raise np.linalg.LinAlgError("the normal equations are singular")

            def inverse(right: Array) -> Array:
                return np.asarray(linalg.lu_solve((lu, pivots), right.astype(lu.dtype), check_finite=False), np.float64)

            def solve(wanted: Array, t: Array, error: Array) -> tuple[Array, Array]:
                residual = wanted - x @ t if t.any() else wanted
                dc = inverse((residual / diagonal) @ x + error)
                return (residual - x @ (matrix @ dc)) / diagonal, dc

            return Solver(solve, lambda dw: self.signal(inverse(gram @ self.measure(dw).astype(gram.dtype))))

        return factor


class Graded(Samples):
    """Never forms x M x^T, which would square a thin margin or a large feature.

    A pivoted QR factorisation of the weighted samples gives directions of graded lengths that span the same space. M is
    taken in those, and dc is built from them with no cancellation.
    """

    def __init__(self, x: Array) -> None:
        if len(x) >= x.shape[1]:
            super().__init__(x, x, None)
        else:
            lengths = np.abs(x).max(axis=1, keepdims=True)
            basis, triangle, _ = graded_qr((x / np.where(lengths > 0, lengths, 1.0)).T)
            super().__init__(x, triangle.T * lengths, np.ascontiguousarray(basis.T))

    def weighted(self, diagonal: Array, firmness: Array | None) -> Factor:
        assert self._coefficients is not None
        weight = 1 / np.sqrt(diagonal)
        q, directions, pivots = graded_qr(self._coefficients * weight[:, None])

        def factor(matrix: Matrix) -> Solver:
            images = directions @ matrix
            inverse = positive_solver(images @ directions.T + np.eye(len(images)))

            long = pivots[: int((np.abs(directions[:, pivots].diagonal()) ** 2 * matrix.max() > _LONG).sum())]

            def solve(wanted: Array, t: Array, error: Array) -> tuple[Array, Array]:
                # The weights alone make up the error in a long direction, where dc would have to cancel it.
                shift = np.zeros(len(directions))
                if len(long):
                    shift[: len(long)] = blas.dtrsv(directions[: len(long), long], error[long], trans=1)
                    error = error - shift @ directions
                    error[long] = 0
                right = weight * wanted
                inside = right @ q
                solved = inverse(inside + shift - directions @ t - images @ error)
                # What lies outside the span is projected twice, as it can be tiny beside what lies inside.
                outside = right - q @ inside
                return weight * (outside + q @ (solved - shift - outside @ q)), solved @ directions + error

            return Solver(solve, lambda dw: self.signal(inverse(directions @ self.measure(dw)) @ directions))

        return factor


def is_wide(count: int, features: int) -> bool:
    """Return whether `Wide` takes less work than `Tall`, if the diagonal changes from one equation to the next."""
    return count <= _WIDEST * features


def _is_mild(diagonal: Array, firmness: Array) -> bool:
    """Return whether a factorisation in single precision keeps three digits, and stays within its range."""
    in_range = diagonal.min() * _SINGLE_RANGE >= 1 and diagonal.max() <= _SINGLE_RANGE
    return bool(in_range and (firmness / diagonal).sum() <= _SHARES[1])


def graded_qr(matrix: Array) -> tuple[Array, Array, Indices]:
    """Return Q and R with Q R = matrix, where each row and each column is accurate relative to its own size.

    That takes sorted rows and pivoted columns (Cox and Higham). The pivots come third: R[:, pivots] is triangular.
    """
    order = np.argsort(-np.abs(matrix).max(axis=1))
    q, r, pivots = linalg.qr(matrix[order], mode="economic", pivoting=True, check_finite=False)
    return (
        np.asarray(q, np.float64)[np.argsort(order)],
        np.asarray(r, np.float64)[:, np.argsort(pivots)],
        pivots.astype(np.intp),
    )
