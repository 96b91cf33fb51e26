"""The norm and its prox by the interior-point method: maximise 2 <z, w> - ridge |z|^2 subject to T(z) <= I.

Its multiplier G = U^T U solves min tr G + <w, (S(G) + ridge)^-1 w>. Without a ridge that is the paper's SDP with V
eliminated.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from numerics.arrays import Array
from numerics.banded.constraint import PixelConstraint
from numerics.banded.newton_systems import NewtonSystem
from numerics.circulant.constraints import PatchConstraint
from numerics.circulant.lags import apply_spectrum, whiten
from numerics.circulant.newton_systems import solver_by_square_root, solver_in_frequencies, solver_in_lags
from numerics.programs.problem import Problem, Witnesses
from numerics.programs.routes import Route, constraint_for
from numerics.solver import interior_point
from numerics.solver.cones import SemidefinitePair
from numerics.solver.interior_point import Direction, Newton, Point, Progress, Vector


class _Iterate(ABC):
    """A point, with the bounds that it gives. `w` is in the constraint's coordinates."""

    def __init__(self, problem: Problem, route: Route, w: Vector, point: Point[SemidefinitePair]) -> None:
        self.problem, self.route, self.w, self.point = problem, route, w, point
        self.pairs = (point.pair,)
        self.lower, self.factor = problem.lower(w, point.z, point.constraint.largest(point.gram))
        self.upper = self._upper()

    @abstractmethod
    def _upper(self) -> float: ...

    @abstractmethod
    def _solver(self) -> Callable[[Vector], tuple[Vector, Array]]: ...

    @abstractmethod
    def multiplier(self) -> Vector:
        """Return y = (S + ridge)^-1 w. The best linear layer is U B(y)."""

    def newton(self) -> Newton:
        point, solve = self.point, self._solver()

        def direction(totals: Sequence[Array], predicted: Direction | None) -> Direction:
            drift, predictor = point.drift(totals[0], predicted)
            return point.direction(*solve(self.w - predictor - self.problem.ridge * point.z), totals[0], drift)

        return direction

    def moved(self, direction: Direction, length: float) -> Self:
        return type(self)(self.problem, self.route, self.w, self.point.moved(direction, length))


class _InFrequencies(_Iterate):
    def _upper(self) -> float:
        self._spectrum: Vector = self.point.spectrum + self.problem.ridge * np.eye(len(self.w))[..., None]
        self._root, floor = whiten(self._spectrum)
        # The floor is the spectrum of one single-tap kernel for each input, whose cost is counted.
        trace = self.point.trace + floor * self.problem.w.size
        return self.problem.upper(trace, float(np.linalg.norm(apply_spectrum(self._root, self.w))) ** 2)

    def _solver(self) -> Callable[[Vector], tuple[Vector, Array]]:
        constraint: Any = self.point.constraint
        solvers = {"reduced": solver_in_lags, "dense": solver_in_frequencies, "square root": solver_by_square_root}
        return solvers[self.route](constraint.lags, self.point.pair, self._spectrum, self.point.z)

    def multiplier(self) -> Vector:
        return apply_spectrum(self._root.conj().swapaxes(0, 1), apply_spectrum(self._root, self.w))


class _InPixels(_Iterate):
    def _upper(self) -> float:
        constraint: Any = self.point.constraint
        problem, root, patches = self.problem, self.point.pair.root, self.problem.patches
        self._factor = constraint.band.factor(self.point.spectrum, problem.ridge)
        self._y: Vector = self._factor.solve(self.w)
        linear = root.T @ patches.matrix(self._y)
        return problem.cost(self.point.trace, linear, self.w - patches.adjoint(root @ linear))

    def _solver(self) -> Callable[[Vector], tuple[Vector, Array]]:
        system = NewtonSystem(self.problem.patches, self._factor, self.point.pair, self.point.z, self.problem.ridge)
        return {"reduced": system.by_entries, "dense": system.by_pixels, "square root": system.by_square_root}[
            self.route
        ]()

    def multiplier(self) -> Vector:
        return self._y


def _start(problem: Problem, constraint: PatchConstraint | PixelConstraint, route: Route) -> _Iterate:
    """Start with z along w and G a multiple of the identity, of the size that Lemma 7's lower bound suggests."""
    a, w = problem.architecture, constraint.analyse(problem.w)
    reads = problem.reads / math.prod(a.kernel_size)
    z: Vector = w / reads
    size = math.sqrt(float(np.vdot(w, z).real) * a.pixels / math.prod(a.kernel_size) / a.side)
    gram = constraint.gram(z)
    shrink = 2 * constraint.largest(gram)
    pair = SemidefinitePair(size * constraint.identity, constraint.identity - gram / shrink)
    kind = _InFrequencies if a.is_circulant else _InPixels
    return kind(problem, route, w, Point(constraint, pair, z / math.sqrt(shrink)))


def follow_central_path(problem: Problem, routes: Sequence[Route], tol: float, progress: Progress | None) -> Witnesses:
    """Return the best bracket that these routes reach, trying each in turn."""
    a, constraint = problem.architecture, constraint_for(problem.architecture)
    bracket = None
    for route in routes:
        start = _start(problem, constraint, route)
        bracket = interior_point.follow_central_path(start, tol, progress)[0].joined(bracket)
        if bracket.gap <= tol:
            break
    assert bracket is not None
    below, above = bracket.dual, bracket.primal
    kernels = above.point.pair.root.T.reshape(-1, a.inputs, *a.kernel_size)
    feasible: Vector = below.point.z * below.factor
    dual = constraint.synthesise(feasible)
    needed = problem.ridge or not a.is_circulant
    return Witnesses(
        below.lower, above.upper, dual, kernels, constraint.synthesise(above.multiplier()) if needed else None
    )
