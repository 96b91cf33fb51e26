"""Three ways to solve Newton's equation for the dual variables a of N samples with F features each.

The samples are x = coefficients @ basis, and the dual point is z = sum_n a_n x_n. That sum cancels when a margin is
thin or a feature is large, so z is a variable of its own, held as its coordinates c in the basis. Let M be the
positive semidefinite matrix by which a change in c moves the predictor: S(G) in the basis, plus any curvature of the
constraint. With the positive diagonal of `dual_variables`, the equation for the step (da, dc) is

    coefficients (t + M dc) + diagonal da = outputs,        dc = coefficients^T da + residual.

Here t = basis @ w for the present predictor w, `outputs` are the x w to reach, and residual = coefficients^T a - c.

| class             | factors                                  | suits                            |
| ----------------- | ---------------------------------------- | -------------------------------- |
| `GramForm`        | the samples' Gram matrix, of side N      | few samples                      |
| `NormalEquations` | the normal equations, of side F          | many samples                     |
| `PivotedQr`       | the samples themselves, without squaring | thin margins, unequal features   |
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

# Up to this many samples for each feature, the Gram form's N^3 / 3 flops are clearly fewer than N F^2 + 8 F^3 / 3.
_GRAM_FORM_SAMPLES = 1.5
# A sample's leverage is its entry of the Gram matrix over its entry of the diagonal. Samples whose leverages add up to
# less than the first number can be left out of an approximate factorisation. Up to the second, single precision errs
# by no more than that.
_NEGLIGIBLE_LEVERAGE = 1e-3
_SINGLE_PRECISION_LEVERAGE = 1e4
_SINGLE_PRECISION_RANGE = 1e15  # a diagonal within this factor of 1 leaves float32 room for a residual of 1e-16 over it
_STALE = 0.1  # an entry of the diagonal that has moved by less than this share is not updated
_MOSTLY_MOVED = 0.8  # if more than this share of the entries have moved further, H is formed afresh
_ACTIVE_LEVERAGE = 1e-2  # a sample with less leverage has almost no effect on how z responds to the predictor
_MOSTLY_ACTIVE = 0.7  # if more than this share of the samples have more, factoring those alone does not pay
_STIFF = 1e8  # a direction whose squared length in M is this far above 1 acts as a constraint on a


class Solver(NamedTuple):
    """Newton's equation, factored."""

    solve: Callable[[Array, Array, Array], tuple[Array, Array]]  # (outputs, t, residual) -> (da, dc)
    respond: Callable[[Array], Array]  # dw -> dc @ basis to a few digits, for outputs = x @ dw and t = residual = 0


Matrix: TypeAlias = Array | csr_array
Factoriser: TypeAlias = Callable[[Matrix], Solver]  # takes M


class Samples(ABC):
    """Samples x, of shape (N, F). `coefficients` or a `basis` of None stands for the identity."""

    sparse = False  # whether M is a sparse matrix in this basis

    def __init__(self, x: Array, coefficients: Array | None, basis: Array | None) -> None:
        self.x = x
        self._coefficients = coefficients
        self._basis = basis
        self.rank = x.shape[1] if basis is None else len(basis)

    @property
    def basis(self) -> Array:
        """The (rank, F) matrix whose rows span the samples."""
        return np.eye(self.rank) if self._basis is None else self._basis

    def subset(self, kept: Indices) -> "Samples":
        """Return some of the samples."""
        return GramForm(self.x[kept])

    def signal(self, c: Array) -> Array:
        """Return c @ basis."""
        return c if self._basis is None else c @ self._basis

    def measure(self, w: Array) -> Array:
        """Return basis @ w."""
        return w if self._basis is None else self._basis @ w

    def combine(self, a: Array) -> Array:
        """Return a @ coefficients."""
        return a if self._coefficients is None else a @ self._coefficients

    def gram_diagonal(self, matrix: Matrix) -> Array:
        """Return the diagonal of the Gram matrix, coefficients M coefficients^T, as if M were diagonal."""
        if self._coefficients is None:
            return matrix.diagonal()
        return np.asarray(np.einsum("nr,nr,r->n", self._coefficients, self._coefficients, matrix.diagonal()))

    @abstractmethod
    def factoriser(self, diagonal: Array, gram_diagonal: Array | None) -> Factoriser:
        """Do the work that is the same for every M.

        A caller that needs only three digits passes the `gram_diagonal`, which shows what can be approximated.
        """


class GramForm(Samples):
    """The samples are the basis, so M is their Gram matrix, and the equation has side N. The diagonal may be 0."""

    def __init__(self, x: Array) -> None:
        super().__init__(x, None, x)

    @cached_property
    def _single_x(self) -> NDArray[np.float32]:
        return self.x.astype(np.float32)

    def factoriser(self, diagonal: Array, gram_diagonal: Array | None) -> Factoriser:
        single = gram_diagonal is not None and _suits_single_precision(diagonal, gram_diagonal)

        def factorise(matrix: Matrix) -> Solver:
            assert isinstance(matrix, np.ndarray)
            total: NDArray[Any] = matrix.astype(np.float32 if single else np.float64)
            total.flat[:: len(total) + 1] += diagonal
            inverse = positive_solver(total)

            def solve(outputs: Array, t: Array, residual: Array) -> tuple[Array, Array]:
                dc = inverse(outputs - t + diagonal * residual)
                return dc - residual, dc

            @cache
            def active_system() -> tuple[NDArray[np.float32], Callable[[Array], Array]]:
                """Return the samples with enough leverage to matter, and the inverse of their part of the matrix."""
                active = np.flatnonzero(matrix.diagonal() >= _ACTIVE_LEVERAGE * diagonal)
                if len(active) > _MOSTLY_ACTIVE * len(total):
                    return self._single_x, inverse
                if not len(active):
                    return self._single_x[active], np.asarray
                return self._single_x[active], positive_solver(total[np.ix_(active, active)])

            def respond(dw: Array) -> Array:
                x, active_inverse = active_system()
                da = active_inverse(np.asarray(x @ dw.astype(np.float32), np.float64))
                return np.asarray(da.astype(np.float32) @ x, np.float64)

            return Solver(solve, respond)

        return factorise


class NormalEquations(Samples):
    """Eliminating da leaves (I + H M) dc = ..., of side F, where H = coefficients^T coefficients / diagonal.

    The work is linear in N. A basis must be orthonormal, and make M sparse.
    """

    def __init__(self, x: Array, coefficients: Array | None = None, basis: Array | None = None) -> None:
        self._rows = x if coefficients is None else coefficients
        self.sparse = basis is not None
        super().__init__(x, self._rows, basis)
        self._last: tuple[Array, NDArray[Any]] | None = None  # a diagonal and its H in single precision

    def subset(self, kept: Indices) -> Samples:
        if suits_gram_form(len(kept), self.rank):
            return super().subset(kept)
        return NormalEquations(self.x[kept], self._rows[kept] if self.sparse else None, self._basis)

    def factoriser(self, diagonal: Array, gram_diagonal: Array | None) -> Factoriser:
        rows = self._rows
        if gram_diagonal is None:
            hessian = self._hessian(diagonal)
        elif self.sparse and _suits_single_precision(diagonal, gram_diagonal):
            diagonal, hessian = self._updated_hessian(diagonal, gram_diagonal)
        else:
            hessian = self._rough_hessian(diagonal, gram_diagonal)

        def factorise(matrix: Matrix) -> Solver:
            total = (matrix.astype(hessian.dtype, copy=False) @ hessian).T
            total[np.diag_indices(self.rank)] += 1
            getrf: Any = lapack.sgetrf if hessian.dtype == np.float32 else lapack.dgetrf
            lu, pivots, singular = getrf(total, overwrite_a=1)
            if singular:
                raise np.linalg.LinAlgError("the normal equations are singular")

            def inverse(right: Array) -> Array:
                return np.asarray(linalg.lu_solve((lu, pivots), right.astype(lu.dtype), check_finite=False), np.float64)

            def solve(outputs: Array, t: Array, residual: Array) -> tuple[Array, Array]:
                missing = outputs - rows @ t if t.any() else outputs
                dc = inverse((missing / diagonal) @ rows + residual)
                da = (missing - rows @ (matrix @ dc)) / diagonal
                return da, dc

            def respond(dw: Array) -> Array:
                return self.signal(inverse(hessian @ self.measure(dw).astype(hessian.dtype)))

            return Solver(solve, respond)

        return factorise

    @cached_property
    def _single_rows(self) -> NDArray[np.float32]:
        return self._rows.astype(np.float32)

    @cached_property
    def _unweighted_hessian(self) -> Array:
        return self._rows.T @ self._rows

    def _hessian(self, diagonal: Array) -> Array:
        """Return H."""
        if np.ptp(diagonal) == 0:
            return np.asarray(self._unweighted_hessian / diagonal[0])
        scaled, unit = _scaled_hessian(self._rows, diagonal, np.arange(len(diagonal)))
        return np.asarray(scaled / unit)

    def _updated_hessian(self, diagonal: Array, gram_diagonal: Array) -> tuple[Array, NDArray[Any]]:
        """Return a diagonal near this one, and its H in single precision, by updating the last H where it has moved.

        Newton's method then becomes a quasi-Newton method, which near a solution costs almost nothing a step.
        """
        if self._last is not None:
            old, hessian = self._last
            moved = np.abs(old / diagonal - 1) > _STALE
            if moved.mean() <= _MOSTLY_MOVED and _suits_single_precision(old, gram_diagonal):
                hessian = hessian.copy()
                change = 1 / diagonal - 1 / old
                for sign in (1, -1):
                    rows = np.flatnonzero(moved & (sign * change > 0))
                    scaled = self._single_rows[rows] * np.sqrt(sign * change[rows, None]).astype(np.float32)
                    hessian += sign * (scaled.T @ scaled)
                self._last = np.where(moved, diagonal, old), hessian
                return self._last
        self._last = diagonal, self._rough_hessian(diagonal, gram_diagonal)
        return self._last

    def _rough_hessian(self, diagonal: Array, gram_diagonal: Array) -> NDArray[Any]:
        """Return H to three digits, with each sample left out, or in single or double precision, by its leverage."""
        leverage = gram_diagonal / diagonal
        order = np.argsort(leverage)
        cuts = np.searchsorted(np.cumsum(leverage[order]), [_NEGLIGIBLE_LEVERAGE, _SINGLE_PRECISION_LEVERAGE])
        _, low_leverage, high_leverage = np.split(order, cuts)
        single, single_unit = _scaled_hessian(self._single_rows, diagonal, np.sort(low_leverage))
        if self.sparse and _suits_single_precision(diagonal, gram_diagonal):
            return np.asarray(single / single_unit)
        double, double_unit = _scaled_hessian(self._rows, diagonal, np.sort(high_leverage))
        return np.asarray(single.astype(np.float64) / single_unit + double / double_unit)


class PivotedQr(Samples):
    """Never forms x M x^T, which would square a thin margin or a large feature.

    A pivoted QR factorisation of the weighted samples gives directions of decreasing lengths that span the same space.
    M is taken in those, and dc is built from them with no cancellation.
    """

    def __init__(self, x: Array) -> None:
        if len(x) >= x.shape[1]:
            super().__init__(x, x, None)
        else:
            lengths = np.abs(x).max(axis=1, keepdims=True)
            basis, triangle, _ = pivoted_qr((x / np.where(lengths > 0, lengths, 1.0)).T)
            super().__init__(x, triangle.T * lengths, np.ascontiguousarray(basis.T))

    def factoriser(self, diagonal: Array, gram_diagonal: Array | None) -> Factoriser:
        assert self._coefficients is not None
        weight = 1 / np.sqrt(diagonal)
        q, directions, pivots = pivoted_qr(self._coefficients * weight[:, None])

        def factorise(matrix: Matrix) -> Solver:
            images = directions @ matrix
            inverse = positive_solver(images @ directions.T + np.eye(len(images)))
            squared_lengths = directions[:, pivots].diagonal() ** 2 * matrix.max()
            stiff = pivots[: np.count_nonzero(squared_lengths > _STIFF)]

            def solve(outputs: Array, t: Array, residual: Array) -> tuple[Array, Array]:
                # In a stiff direction da alone removes the residual, since dc would have to cancel it.
                shift = np.zeros(len(directions))
                if len(stiff):
                    shift[: len(stiff)] = blas.dtrsv(directions[: len(stiff), stiff], residual[stiff], trans=1)
                    residual = residual - shift @ directions
                    residual[stiff] = 0
                right = weight * outputs
                inside = right @ q
                solved = inverse(inside + shift - directions @ t - images @ residual)
                # What lies outside the span of q is projected twice, as it can be tiny beside what lies inside.
                outside = right - q @ inside
                da = weight * (outside + q @ (solved - shift - outside @ q))
                return da, solved @ directions + residual

            def respond(dw: Array) -> Array:
                return self.signal(inverse(directions @ self.measure(dw)) @ directions)

            return Solver(solve, respond)

        return factorise


def suits_gram_form(count: int, features: int) -> bool:
    """Say whether `GramForm` takes less work than `NormalEquations`, if the diagonal changes at every step."""
    return count <= _GRAM_FORM_SAMPLES * features


def _suits_single_precision(diagonal: Array, gram_diagonal: Array) -> bool:
    """Say whether a factorisation in single precision keeps three digits, and stays within its range."""
    in_range = diagonal.min() * _SINGLE_PRECISION_RANGE >= 1 and diagonal.max() <= _SINGLE_PRECISION_RANGE
    return bool(in_range and (gram_diagonal / diagonal).sum() <= _SINGLE_PRECISION_LEVERAGE)


def _scaled_hessian(rows: NDArray[Any], diagonal: Array, taken: Indices) -> tuple[NDArray[Any], float]:
    """Return unit * rows^T rows / diagonal over the `taken` rows, and the unit, which keeps float32 in range."""
    unit = float(diagonal[taken].min(initial=diagonal.max()))
    scaled = rows[taken]
    scaled *= np.sqrt(unit / diagonal[taken, None]).astype(rows.dtype)
    return scaled.T @ scaled, unit


def pivoted_qr(matrix: Array) -> tuple[Array, Array, Indices]:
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
