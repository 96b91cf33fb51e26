"""Bounding cells of the tree: from their rows to a dual point that holds for every kernel, and a cut.

Short kernels are relaxed whole, many cells at a time. For long ones, the optimal G lies close to the span of a few
leading eigenvectors of T(z) + H^T M H. So a cell is relaxed in a subspace, its bound is taken in the whole space, and
while that loses too much, the eigenvectors that are to blame join the subspace.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import linalg

from numerics.arrays import Array
from numerics.machine import BLOCK_ENTRIES, Cost
from numerics.narrow import budget
from numerics.narrow.branching import cuts
from numerics.narrow.kernel_matrix import KernelMatrix, restricted
from numerics.narrow.programs import Program
from numerics.narrow.relaxation import Cells, DualPoint, feasible, relax
from numerics.solver.cones import eigenvalues

_LARGEST_WHOLE = 32  # free weights, up to which a cell is relaxed in the whole space
_SPARE_DIMENSIONS = 7  # in a subspace, beyond the convex optimum's rank for each channel
_LARGEST_INHERITED = 24  # a subspace that has grown past this is cut back before a cell's halves start from it
_MAX_GROWTHS, _NEW_DIMENSIONS = 4, 3  # how often a subspace may grow for one pair of cells, and by how much for each
_TOLERATED_LOSS = 0.3  # of the distance to the target: what the whole space may take off a subspace's bound
_MOST_GROWTH = 2 * (_MAX_GROWTHS - 1) * _NEW_DIMENSIONS
_USUAL_STEPS = 12  # of the interior-point method in one cell
_STACK = 24  # cells that are split together: more would save little of Python's overhead, and stray from best first
_EIGENVALUE_ROUNDING = 4 * float(np.finfo(float).eps)  # relative to the sum of the sizes of the eigenvalues
_INDEPENDENT = 1e-6  # a unit vector with less than this outside a subspace adds nothing to it


class Cell(NamedTuple):
    """The cone `rows` @ v >= 0, with a bound that is `known` to hold on it.

    Vectors are in the coordinates of the root's basis.
    """

    rows: Array
    known: float


@dataclass(frozen=True, eq=False)
class Bounded:
    """What a cell's relaxation gives: a `dual` point, a cut's `normal`, and a `kernel` that is worth trying.

    `width` is the cell's angle across the cut, `row_weights` says how much each row mattered, and `subspace` is where
    the cell's halves should start.
    """

    dual: DualPoint
    normal: Array
    kernel: Array
    width: float
    row_weights: Array
    subspace: Array


class Bounder:
    """Relaxes cells within the span of the root's `basis`, (n, C, R K).

    The convex optimum has the dual variables `a`, and `rank` kernels with tr G = `trace`.
    `work` counts the flops spent so far.
    """

    def __init__(self, program: Program, basis: Array, a: Array, trace: float, rank: int) -> None:
        self._program = program
        self._basis = basis
        self._a = a
        self._trace = trace
        self.dimension = _first_dimension(basis.shape[0], basis.shape[1], rank)
        self.work = 0.0
        self._matrix = self._kernel_matrix(basis) if self.dimension == len(basis) else None
        self.splits_at_once = 1
        if self._matrix is not None:
            entries = self._matrix.count * (len(a) + self._matrix.count) + len(a) * program.block_size
            entries += len(a) * program.bias_count
            self.splits_at_once = int(np.clip(BLOCK_ENTRIES // entries, 1, _STACK))

    def first_subspace(self) -> Array:
        """Return orthonormal rows for the subspace in which to relax the root."""
        if self._matrix is not None:
            return np.eye(self.dimension)
        return self._leading(self._patch_gram(self._a), self.dimension)

    def bound(self, cells: Sequence[Cell], subspace: Array, target: float) -> list[Bounded]:
        """Relax cells until each reaches `target` or should be split. They share the `subspace` to start from."""
        if self._matrix is None:
            return self._in_subspace(cells, subspace, target)
        bounded, _ = self._relaxed(self._matrix, subspace, cells, target)
        return bounded

    def _in_subspace(self, cells: Sequence[Cell], subspace: Array, target: float) -> list[Bounded]:
        aim = target + _TOLERATED_LOSS * (target - cells[0].known)  # beyond the target, to allow for that loss
        attempts = []
        for _ in range(_MAX_GROWTHS):
            matrix = self._kernel_matrix(np.tensordot(subspace, self._basis, 1))
            bounded, within = self._relaxed(matrix, subspace, cells, aim)
            attempts.append(bounded)
            missing = []
            for cell, each, bound_within in zip(cells, bounded, within, strict=True):
                bound = each.dual.bound
                lost_much = bound_within - bound > _TOLERATED_LOSS * (target - bound)
                if bound < target and (lost_much or bound < cell.known):
                    missing.append(self._leading(self._constraint(each.dual, cell.rows), _NEW_DIMENSIONS))
            if not missing:
                break
            subspace = linalg.orth(np.vstack([subspace, *missing]).T, _INDEPENDENT).T

        results = []
        for n, cell in enumerate(cells):
            best = max((attempt[n] for attempt in reversed(attempts)), key=lambda each: each.dual.bound)
            if len(best.subspace) > _LARGEST_INHERITED:
                best = replace(best, subspace=self._leading(self._constraint(best.dual, cell.rows), self.dimension))
            results.append(best)
        return results

    @staticmethod
    def _leading(matrix: Array, count: int) -> Array:
        """Return the eigenvectors of the largest eigenvalues, as rows."""
        side = len(matrix)
        return np.ascontiguousarray(linalg.eigh(matrix, subset_by_index=(side - count, side - 1))[1].T)

    def _kernel_matrix(self, basis: Array) -> KernelMatrix:
        self.work += budget.kernel_matrix_cost(self._program, *basis.shape[:2]).work
        return KernelMatrix(self._program, basis, in_lags=basis is self._basis)

    def _relaxed(
        self, matrix: KernelMatrix, subspace: Array, cells: Sequence[Cell], target: float
    ) -> tuple[list[Bounded], list[float]]:
        """Return the cells with bounds that hold in the whole space, and their bounds within the subspace."""
        rows = np.zeros((len(cells), max(len(cell.rows) for cell in cells), len(subspace)))
        for padded, cell in zip(rows, cells, strict=True):
            padded[: len(cell.rows)] = cell.rows @ subspace.T
        known = np.array([cell.known for cell in cells])
        relaxed = relax(Cells.start(matrix, rows, self._trace, self._a), known, target)
        self.work += int(relaxed.steps.sum()) * budget.step_cost(self._program, len(subspace)).work
        self.work += len(cells) * budget.confirmation_cost(self._program, *self._basis.shape[:2]).work
        cut = cuts(relaxed, rows)
        normals, kernels = cut.normal @ subspace, cut.kernel @ subspace
        bounded = []
        for n, cell in enumerate(cells):
            count = len(cell.rows)
            dual = relaxed.duals[n]._replace(multipliers=relaxed.duals[n].multipliers[:count, :count])
            weights = relaxed.multipliers[n, :count].sum(axis=1)
            confirmed = self._confirmed(dual, cell.rows)
            bounded.append(Bounded(confirmed, normals[n], kernels[n], float(cut.width[n]), weights, subspace))
        return bounded, [dual.bound for dual in relaxed.duals]

    def _confirmed(self, dual: DualPoint, rows: Array) -> DualPoint:
        """Rescale a dual point by an eigenvalue that is computed afresh, from the patches of z."""
        values = eigenvalues(self._constraint(dual, rows))
        largest = float(values[-1] + _EIGENVALUE_ROUNDING * np.abs(values).sum())
        dual = feasible(self._program, dual.a, dual.multipliers, largest)
        return dual._replace(bound=self._program.bound(dual.a))

    def _constraint(self, dual: DualPoint, rows: Array) -> Array:
        return np.asarray(self._patch_gram(dual.a) + rows.T @ dual.multipliers @ rows)

    def _patch_gram(self, a: Array) -> Array:
        return restricted(self._program.patch_gram(a), self._basis)


def _first_dimension(free: int, channels: int, rank: int) -> int:
    """Return the side of G in the root's relaxation. A subspace that may grow to the whole space is no gain."""
    subspace = channels * rank + _SPARE_DIMENSIONS
    return free if free <= max(_LARGEST_WHOLE, subspace + _MOST_GROWTH) else subspace


def first_cut_cost(program: Program, free: int, channels: int, rank: int) -> Cost:
    """Return the work of bounding the root and its halves, and the memory that any cell may come to need.

    The stacked kernels have `free` weights, and the convex optimum has `rank` kernels.
    """
    first = _first_dimension(free, channels, rank)
    largest = min(free, max(first, _LARGEST_INHERITED) + _MOST_GROWTH)
    confirmation = budget.confirmation_cost(program, free, channels)
    cell = _USUAL_STEPS * budget.step_cost(program, first).work + confirmation.work
    memory = budget.kernel_matrix_cost(program, largest, channels).memory + budget.step_cost(program, largest).memory
    return Cost(budget.kernel_matrix_cost(program, first, channels).work + 3 * cell, memory + confirmation.memory)
