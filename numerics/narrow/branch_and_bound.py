"""Branch and bound over cones of kernels.

A cell is a cone H u >= 0 of stacked kernels u, and its relaxation bounds the cost of every network in it. The cell with
the least bound is cut in two by a hyperplane through the origin, until that bound is within the tolerance of the best
network found. A half that does no better keeps its parent's dual point, so the tree is a proof whenever it stops.
"""

import heapq
import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from numerics.arrays import Array
from numerics.certificates import Leaf, Split, Tree
from numerics.narrow.budget import DEFAULT_WORK, MOST_BYTES
from numerics.narrow.cells import Bounded, Bounder, Cell, first_cut_cost
from numerics.narrow.programs import Program
from numerics.narrow.root import root_cone
from numerics.solver.interior_point import Progress

OUT_OF_REACH = 1e6  # times the convex optimum: no network is sought at a higher cost, where rounding would decide

_AIM = 0.9  # of the tolerance: the rest is left for rounding, here and in a certificate
_ROWS_PER_DIMENSION = 3  # a cell keeps its most useful rows only, so many for each dimension of its relaxation
_FEWEST_ROWS = 24  # but at least so many, or a cell of few dimensions keeps losing the rows that bound it
_SPARE_BITS = 6  # in a row's integers, beyond those that resolve the cell's width and the root of the tolerance
_MOST_BITS = 44  # which a row always has if it must stay within a subspace to rounding
_TRIAL, _LEAST_HEADWAY = 0.25, 0.05  # after this share of the default work, this share of the gap must be closed
_FIRST_DESCENT = 8  # the number of leaves at which their kernels are first offered to the local search
_OFFERED_CELLS = 64
_MAX_DEPTH = 200  # a cell this deep has met rounding, and splitting it again would not help


class LocalSearch(Protocol):
    """The best network so far, whose objective is `upper`."""

    upper: float

    @property
    def kernels(self) -> Array:
        """That network's kernels, (C, R K), or any start while there is none."""

    def improve(self, kernels: Array, a: Array) -> None:
        """Descend from some of the kernels, (cells, C, R K), that cells round to. `a` has their dual variables.

        The cells come in the order of their bounds.
        """


class Convex(NamedTuple):
    """The optimum of any width: its `lower` bound, its dual variables `a`, and its kernels' `trace` and `rank`.

    `start` holds dual variables near `a` that are inside their bounds.
    """

    lower: float
    a: Array
    trace: float
    rank: int
    start: Array


class Limits(NamedTuple):
    """The relative gap to reach, the most leaves or None to bound the work instead, and who is told the gap."""

    tol: float
    max_leaves: int | None
    progress: Progress | None


class Proof(NamedTuple):
    """A `tree`, or None where the convex optimum's dual point is the proof, and the `leaves` that the search made."""

    tree: Tree | None
    leaves: int


def prove(program: Program, convex: Convex, local: LocalSearch, limits: Limits) -> tuple[float, Proof]:
    """Return a lower bound with its proof, and improve `local` on the way."""
    if convex.lower >= (1 - limits.tol) * local.upper or limits.max_leaves == 1:
        return convex.lower, Proof(None, 1)
    channels, side = local.kernels.shape
    free = channels * side - math.comb(channels, 2) if program.span is None else channels * len(program.span)
    first_cut = first_cut_cost(program, free, channels, convex.rank)
    if first_cut.memory > MOST_BYTES or (limits.max_leaves is None and first_cut.work > _TRIAL * DEFAULT_WORK):
        return convex.lower, Proof(None, 1)

    search = _Search(program, convex, local, limits.tol)
    search.run(limits.max_leaves, limits.progress)
    if search.lower <= convex.lower:
        return convex.lower, Proof(None, search.leaves)
    return search.lower, Proof(search.tree(), search.leaves)


@dataclass(eq=False)
class _Node:
    """A cell with its best dual point, whose `multipliers` are for the rows at the places `rows` of its path."""

    bound: float
    a: Array
    rows: tuple[int, ...]
    multipliers: Array
    depth: int  # the number of rows on its path
    cut: "tuple[Array, _Node, _Node] | None" = None


class _Pending(NamedTuple):
    """A leaf with the `rows` that it keeps, as integers of shape (m, C R K), and their `places` on its path."""

    node: _Node
    rows: Array
    places: tuple[int, ...]


class _Entry(NamedTuple):
    """An open leaf in the heap. Equal bounds leave in the order of their `arrival`."""

    bound: float
    arrival: int
    leaf: _Pending
    bounded: Bounded


class _Search:
    """The growing tree, with its open leaves in a heap."""

    def __init__(self, program: Program, convex: Convex, local: LocalSearch, tol: float) -> None:
        self._program, self._local, self._tol = program, local, tol
        self._convex_lower = convex.lower
        span = program.span
        self._root = root_cone(program.patches.architecture, local.kernels, span)
        self._basis = self._root.basis.reshape(len(self._root.basis), -1)
        self._bits = _SPARE_BITS + round(-math.log2(min(tol, 1e-6)) / 2) if span is None else _MOST_BITS
        self._symmetry = np.array([self._rounded(row.ravel()) for row in self._root.rows])
        self._bounder = Bounder(program, self._root.basis, convex.start, convex.trace, convex.rank)
        self._top = _Node(convex.lower, convex.a, (), np.zeros((0, 0)), len(self._symmetry))
        self._open: list[_Entry] = []
        self._relaxed = 0
        self._closed = math.inf  # the least bound among the leaves that will not be split
        self.leaves = 1

    @property
    def lower(self) -> float:
        """The least bound of any leaf."""
        return min(self._closed, self._open[0].bound if self._open else math.inf)

    @property
    def _target(self) -> float:
        if self._local.upper == math.inf:
            return OUT_OF_REACH * self._convex_lower
        return (1 - _AIM * self._tol) * self._local.upper

    def run(self, max_leaves: int | None, progress: Progress | None) -> None:
        """Split cells, the least bound first, until the gap is closed or the limit is reached."""
        root = _Pending(self._top, self._symmetry, tuple(range(len(self._symmetry))))
        self._bound([root], self._bounder.first_subspace())
        next_descent = _FIRST_DESCENT
        while self._is_open() and (count := self._splits_allowed(max_leaves)):
            if progress:
                progress(1 - self.lower / self._local.upper)
            parents: list[_Entry] = []
            while self._is_open() and len(parents) < count:
                parents.append(heapq.heappop(self._open))
            halves = [half for parent in parents for half in self._split(parent.leaf, parent.bounded)]
            self._bound(halves, parents[0].bounded.subspace)

            # Cells below the optimum must be split whatever the best network is, so it is enough to look for a better
            # one each time that the tree has doubled, and at the end.
            if self._is_open() and (self.leaves >= next_descent or not self._splits_allowed(max_leaves)):
                next_descent = 2 * self.leaves
                self._descend()

    def tree(self) -> Tree:
        """Return the proof of `lower`."""
        lower, shape = self.lower, self._root.basis.shape[1:]

        def subtree(node: _Node) -> Leaf | Split:
            if node.cut is None or node.bound >= lower:  # a cell that is high enough needs none of its cuts
                return Leaf(self._program.witness(node.a), node.rows, node.multipliers)
            normal, positive, negative = node.cut
            return Split(normal.reshape(shape), subtree(positive), subtree(negative))

        return Tree(subtree(self._top), tuple(self._symmetry.reshape(-1, *shape)), self._root.pivots)

    def _is_open(self) -> bool:
        return bool(self._open) and self._open[0].bound < self._target

    def _splits_allowed(self, max_leaves: int | None) -> int:
        """Return how many cells may be split next. With no `max_leaves`, a search that gets nowhere ends early."""
        if max_leaves is not None:
            return min(self._bounder.splits_at_once, max_leaves - self.leaves)
        stuck = self.lower - self._convex_lower < _LEAST_HEADWAY * (self._target - self._convex_lower)
        allowed = _TRIAL * DEFAULT_WORK if stuck else DEFAULT_WORK
        return self._bounder.splits_at_once if self._bounder.work < allowed else 0

    def _descend(self) -> None:
        cells = [entry.bounded for entry in heapq.nsmallest(_OFFERED_CELLS, self._open)]
        kernels = np.tensordot([cell.kernel for cell in cells], self._root.basis, 1)
        self._local.improve(kernels, np.array([cell.dual.a for cell in cells]))

    def _split(self, parent: _Pending, bounded: Bounded) -> list[_Pending]:
        node, normal = parent.node, self._rounded(bounded.normal @ self._basis, bounded.width)
        most = max(_FEWEST_ROWS, _ROWS_PER_DIMENSION * self._bounder.dimension)
        kept = np.sort(np.argsort(-bounded.row_weights, kind="stable")[: most - 1])
        places = (*(parent.places[row] for row in kept), node.depth)
        halves = []
        for sign in (1, -1):
            half = _Node(node.bound, node.a, node.rows, node.multipliers, node.depth + 1)
            halves.append(_Pending(half, np.vstack([parent.rows[kept], sign * normal]), places))
        node.cut = (normal, halves[0].node, halves[1].node)
        self.leaves += 1
        return halves

    def _bound(self, leaves: list[_Pending], subspace: Array) -> None:
        """Relax new leaves, give each the better of its own dual point and its parent's, and queue those still open."""
        lengths = [np.linalg.norm(leaf.rows, axis=1) for leaf in leaves]
        cells = [
            Cell((leaf.rows / length[:, None]) @ self._basis.T, leaf.node.bound)
            for leaf, length in zip(leaves, lengths, strict=True)
        ]
        results = self._bounder.bound(cells, subspace, self._target)
        for leaf, length, bounded in zip(leaves, lengths, results, strict=True):
            node, dual = leaf.node, bounded.dual
            if dual.bound > node.bound:
                node.bound, node.a, node.rows = dual.bound, dual.a, leaf.places
                node.multipliers = dual.multipliers / np.outer(length, length)
            self._relaxed += 1
            if node.bound < self._target and node.depth < _MAX_DEPTH and bounded.normal.any():
                heapq.heappush(self._open, _Entry(node.bound, self._relaxed, leaf, bounded))
            else:
                self._closed = min(self._closed, node.bound)

    def _rounded(self, row: Array, width: float = 1.0) -> Array:
        """Return whole numbers in the row's direction, to a small part of the angle `width`, for a certificate."""
        bits = np.clip(_SPARE_BITS - round(math.log2(width)), self._bits, _MOST_BITS)
        return np.asarray(np.round(row / np.abs(row).max() * 2.0**bits))
