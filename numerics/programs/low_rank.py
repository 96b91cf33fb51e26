"""The norm and its prox on a few kernels: minimise |U|^2 + <w, (S(U^T U) + ridge)^-1 w> by the trust-region method.

A step costs a few transforms for each kernel, where the interior-point method's costs (R K)^3. S is nearly singular at
the optimum, so this is the method of multipliers: a metric M of S's own size is added to it, and M y to w, for the dual
point y of an earlier step. That keeps the objective smooth, and leaves the optimum where it is.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from numerics.arrays import Array, ComplexArray
from numerics.banded.elimination import Elimination
from numerics.channels.counts import channel_bound
from numerics.circulant.lags import apply_spectrum, whiten
from numerics.programs.problem import Problem, Witnesses
from numerics.solver.few_kernels import descend
from numerics.solver.interior_point import Progress, Vector
from numerics.solver.quasi_newton import approach
from theory.architecture import Architecture

_METRIC = 0.3  # of the spectrum at each frequency: a multiplier's error then falls about fourfold with each update
_FLAT_METRIC = 0.03  # of the mean spectrum, added at every frequency
_PIXEL_METRIC = 0.05  # of the mean spectrum, where there are no frequencies
_SETTLED = 0.3  # the multiplier moves once the kernels' gradient is this far below its own error
_WEAK = 0.1  # kernels with less than this share of the strongest's energy are preconditioned alike
_START_RANK = 0.55  # times the root of the number of conditions on G; optima have had about 0.3 of it
_ROUND = 50  # quasi-Newton steps between two moves of the multiplier
_PATIENCE, _PROGRESS = 6, 0.7  # within so many rounds the error must fall to this share
_MOST_KERNELS = 48  # to start with; the trust-region method adds what is missing
_WARM = 10  # times the tolerance: an error this small about meets it
_FADED = 0.01  # a kernel with less than this times the error, as a share of the strongest's energy, is dropped
_FLOOR_SHARE = 0.05  # of the gap is spent on a floor under the spectrum, when the upper bound is taken
_SOLVE_ACCURACY = 1e-3  # of an iterative solve with S, which only corrects the last point's
_METRIC_STEPS = 15  # about what that takes, once the metric is added
_USUAL_PRODUCTS = 700  # with the kernels, in a descent to 1e-6 from noise
_PRODUCT_WORK = 1500  # operations of a matrix product that take as long as one kernel's products, for each unknown


@dataclass
class _Budget:
    """The operations that are left, shared by all the points of one descent."""

    work: float

    def check(self) -> None:
        if self.work < 0:
            raise np.linalg.LinAlgError("the work that was allowed is spent")


class _Anchor(NamedTuple):
    """M and the earlier dual point, in a point's own coordinates, and the relative gap when they were set."""

    metric: Vector
    dual: Vector
    gap: float


class _Point(ABC):
    """The program at kernels (C, R K). See `few_kernels.Reduced`."""

    value: float
    y: Array  # the dual point, (R, *spatial)

    def __init__(
        self,
        problem: Problem,
        kernels: Array,
        budget: _Budget,
        anchor: _Anchor | None = None,
        near: Array | None = None,
    ) -> None:
        self.problem, self.kernels, self._budget = problem, kernels, budget
        self._conv, self._trace = self._bank(kernels), float(np.vdot(kernels, kernels))
        self.y = np.zeros_like(problem.w) if near is None else near
        self._evaluate(anchor)

    @abstractmethod
    def _evaluate(self, anchor: _Anchor | None) -> None: ...

    @abstractmethod
    def _anchored(self, gap: float) -> _Anchor: ...

    @abstractmethod
    def _infeasibility(self) -> float:
        """Return how far the dual point has moved from the anchor's, relative and in the metric."""

    @abstractmethod
    def _pull(self) -> Array:
        """Return U T."""

    @abstractmethod
    def times(self, u: Array) -> Array: ...

    @abstractmethod
    def curvature(self, du: Array) -> Array: ...

    @property
    @abstractmethod
    def network(self) -> tuple[float, Array, Array]:
        """An upper bound, with the kernels and the multiplier that reach it."""

    _anchor: _Anchor

    @property
    def upper(self) -> float:
        return self.network[0]

    @cached_property
    def feasible(self) -> tuple[float, float]:
        """The lower bound, and the multiple of y that gives it."""
        return self.problem.lower(self.problem.w, self.y, self.problem.patches.spectral_bound(self.y) ** 2)

    @property
    def lower(self) -> float:
        return self.feasible[0]

    def bound(self, largest: float) -> float:
        return self.problem.lower(self.problem.w, self.y, largest)[0]

    def precondition(self, residual: Array) -> Array:
        """A strong kernel bends the objective in proportion to its energy."""
        return np.asarray(self._softening @ residual)

    def moved(self, kernels: Array) -> Self:
        return type(self)(self.problem, kernels, self._budget, self._anchor, self.y)

    @cached_property
    def gradient(self) -> Array:
        return self.kernels - self._pull()

    @property
    def slope(self) -> float:
        return float(np.linalg.norm(self.gradient)) / math.sqrt(self._trace)

    def sharpened(self, gap: float) -> Self:
        self._budget.check()
        if self.slope > _SETTLED * self._infeasibility():
            self._anchor = self._anchor._replace(gap=gap)
            return self
        return type(self)(self.problem, self.kernels, self._budget, self._anchored(gap), self.y)

    def warmed(self, tol: float, progress: Progress | None) -> Self:
        """Return the point after rounds of quasi-Newton steps, each followed by a move of the multiplier."""
        point, error, errors = self, 1.0, [math.inf] * _PATIENCE
        while error > _WARM * tol and self._budget.work > 0:
            point = approach(point, _ROUND, _SETTLED**2 * error)
            energies, rotation = np.linalg.eigh(point.kernels @ point.kernels.T)
            kernels = rotation.T[energies > _FADED * min(error, _WEAK) * energies[-1]] @ point.kernels
            point = type(self)(
                self.problem, kernels, self._budget, point._anchored(max(error * _FLOOR_SHARE, tol)), point.y
            )
            errors.append(error := min(point.slope, 1.0))
            if progress:  # T's largest eigenvalue is near that of the kernels' span, and costs far more
                unit = kernels / (lengths := np.linalg.norm(kernels, axis=1, keepdims=True))
                largest = 1 - np.linalg.eigvalsh(point.gradient / lengths @ unit.T)[0]
                progress(min(max(1 - point.bound(largest) / point.upper, error / _WARM), 1.0))
            if error > errors[-1 - _PATIENCE] * _PROGRESS:
                break
        return point

    @cached_property
    def _softening(self) -> Array:
        gram = self.kernels @ self.kernels.T
        return np.linalg.inv(gram / np.linalg.eigvalsh(gram)[-1] + _WEAK * np.eye(len(gram)))

    def _bank(self, kernels: Array) -> Array:
        a = self.problem.architecture
        return kernels.reshape(len(kernels), a.inputs, *a.kernel_size)

    def _spend(self, kernels: int) -> None:
        self._budget.work -= _product_work(self.problem, kernels)


class _InFrequencies(_Point):
    def _evaluate(self, anchor: _Anchor | None) -> None:
        problem, a = self.problem, self.problem.architecture
        self._grid, self._identity = problem.patches.grid, np.eye(a.inputs)[..., None]
        w = self._grid.from_input(problem.w)
        self._half, self._w = w.shape[1:], w.reshape(a.inputs, -1)
        self._waves = self._transformed(self.kernels)
        self._conjugates = self._waves.conj()
        self._spectrum = np.einsum("crd,csd->rsd", self._waves, self._conjugates) / a.pixels
        self._x = np.zeros_like(self._w)
        self._anchor = anchor or self._anchored(1.0)
        root = whiten(self._spectrum + (self._anchor.metric + problem.ridge) * self._identity)[0]
        self._inverse = np.einsum("trd,tsd->rsd", root.conj(), root)
        self._x = apply_spectrum(self._inverse, target := self._w + self._anchor.metric * self._anchor.dual)
        self._hidden = (self._conjugates * self._x).sum(axis=1)
        self.y = self._signal(self._x)
        self.value = self._trace + float(np.vdot(self.y, self._signal(target)))

    def _anchored(self, gap: float) -> _Anchor:
        level = np.trace(self._spectrum.real) / len(self._w)
        return _Anchor(_METRIC * level + _FLAT_METRIC * self._trace / self.problem.w.size, self._x, gap)

    def _infeasibility(self) -> float:
        root = np.sqrt(self._anchor.metric)
        return float(np.linalg.norm(root * (self._x - self._anchor.dual)) / np.linalg.norm(root * self._x))

    @cached_property
    def network(self) -> tuple[float, Array, Array]:
        problem, a = self.problem, self.problem.architecture
        floor = _FLOOR_SHARE * self._anchor.gap * self._trace / problem.w.size
        root, lift = whiten(self._spectrum + (floor + problem.ridge) * self._identity)
        y = self._signal(apply_spectrum(root.conj().swapaxes(0, 1), apply_spectrum(root, self._w)))
        # The floor is the spectrum of one single-tap kernel for each input, whose cost is counted.
        taps = np.zeros((a.inputs, a.inputs, a.side // a.inputs))
        taps[:, :, 0] = math.sqrt((floor + lift) * a.pixels) * np.eye(a.inputs)
        kernels = np.vstack([self.kernels, taps.reshape(a.inputs, -1)])
        return problem.upper(float(np.vdot(kernels, kernels)), float(np.vdot(y, problem.w))), self._bank(kernels), y

    def _pull(self) -> Array:
        self._spend(len(self.kernels))
        return self._kernels(self._hidden.conj()[:, None] * self._x)

    def times(self, u: Array) -> Array:
        self._spend(len(u))
        return self._kernels((self._transformed(u) * self._x.conj()).sum(axis=1)[:, None] * self._x)

    def curvature(self, du: Array) -> Array:
        self._spend(len(du))
        change = self._transformed(du)
        moved = (change * self._x.conj()).sum(axis=1).conj()
        image = (change * self._hidden[:, None] + self._waves * moved[:, None]).sum(axis=0)
        dx = apply_spectrum(self._inverse, image / -self.problem.architecture.pixels)
        moved += (self._conjugates * dx).sum(axis=1)
        return self._kernels(moved.conj()[:, None] * self._x + self._hidden.conj()[:, None] * dx)

    def _transformed(self, u: Array) -> ComplexArray:
        return self._grid.from_conv(self._bank(u)).reshape(len(u), len(self._w), -1)

    def _kernels(self, spectra: ComplexArray) -> Array:
        return self._grid.to_conv(spectra.reshape(*spectra.shape[:2], *self._half)).reshape(len(spectra), -1)

    def _signal(self, x: ComplexArray) -> Array:
        return self._grid.to_input(x.reshape(-1, *self._half)) * self.problem.architecture.pixels


class _InPixels(_Point):
    def _evaluate(self, anchor: _Anchor | None) -> None:
        problem, patches = self.problem, self.problem.patches
        self._anchor = metric, earlier, _ = anchor or self._anchored(1.0)
        self._elimination = Elimination(patches, problem.band, self._conv, problem.ridge + metric, _METRIC_STEPS)
        target = problem.w + metric * earlier
        self.y = self.y + self._solved(self._elimination, target - self._elimination.times(self.y), _SOLVE_ACCURACY)
        self._linear = patches.hidden(self._conv, self.y)
        self._budget.work -= problem.band.work * self._elimination.factored
        # In this form an error in y reaches the value only as its square.
        paired = float(np.vdot(self.y, 2 * target - (problem.ridge + metric) * self.y))
        self.value = self._trace + paired - float(np.vdot(self._linear, self._linear))

    def _anchored(self, gap: float) -> _Anchor:
        a = self.problem.architecture
        return _Anchor(np.asarray(_PIXEL_METRIC * self._trace * self.problem.reads / (a.side * a.pixels)), self.y, gap)

    def _infeasibility(self) -> float:
        root = np.sqrt(self._anchor.metric)
        return float(np.linalg.norm(root * (self.y - self._anchor.dual)) / np.linalg.norm(root * self.y))

    @cached_property
    def network(self) -> tuple[float, Array, Array]:
        problem, patches, conv = self.problem, self.problem.patches, self._conv
        exact = Elimination(patches, problem.band, conv, problem.ridge)
        self._budget.work -= exact.work
        bounds = []
        for y in (self.y, self.y + self._solved(exact, problem.w - exact.times(self.y), _SOLVE_ACCURACY)):
            linear = patches.hidden(conv, y)
            bounds.append((problem.cost(self._trace, linear, problem.w - patches.predictor(conv, linear)), conv, y))
        return min(bounds, key=lambda bound: bound[0])

    def _pull(self) -> Array:
        return self.problem.patches.pull(self.y, self._linear).reshape(self.kernels.shape)

    def times(self, u: Array) -> Array:
        self._spend(len(u))
        patches = self.problem.patches
        return patches.pull(self.y, patches.hidden(self._bank(u), self.y)).reshape(u.shape)

    def curvature(self, du: Array) -> Array:
        self._budget.check()
        self._spend(3 * len(du))
        patches, conv, change = self.problem.patches, self._conv, self._bank(du)
        moved = patches.hidden(change, self.y)
        image = patches.predictor(np.concatenate([change, conv]), np.concatenate([self._linear, moved]))
        dy = self._solved(self._elimination, -image, _SOLVE_ACCURACY)
        moved += patches.hidden(conv, dy)
        return (patches.pull(self.y, moved) + patches.pull(dy, self._linear)).reshape(du.shape)

    def _solved(self, elimination: Elimination, right: Array, tolerance: float) -> Array:
        before, y = elimination.work, elimination.solve(right, tolerance)
        self._budget.work -= elimination.work - before
        return y


def _product_work(problem: Problem, kernels: int) -> float:
    if problem.architecture.is_circulant:
        return _PRODUCT_WORK * kernels * problem.w.size
    return 2 * problem.patches.work(kernels)


def _start_count(a: Architecture) -> int:
    regular = a.inputs * math.prod(map(min, a.stride, a.kernel_size))  # fewer leave S singular
    likely = min(round(_START_RANK * math.sqrt(min(math.prod(a.shape), a.side**2 / 2))), _MOST_KERNELS)
    return min(max(2 * regular, likely), 2 * channel_bound(a.inputs, a) + 1, a.side)


def expected_cost(problem: Problem) -> tuple[float, float]:
    """Return the operations of a typical descent, and its bytes."""
    a, count = problem.architecture, _start_count(problem.architecture)
    work = _USUAL_PRODUCTS * (1 if a.is_circulant else _METRIC_STEPS) * _product_work(problem, count)
    spectra = problem.patches.grid.size * a.inputs if a.is_circulant else problem.patches.positions + problem.w.size
    return work, 8 * (count * (16 * spectra + 40 * a.side) + 12 * a.inputs * problem.w.size)


def descend_on_few_kernels(problem: Problem, work: float, tol: float, progress: Progress | None) -> Witnesses:
    """Return the best bracket reached within about this many operations."""
    a = problem.architecture
    kernels = np.random.default_rng(0).standard_normal((_start_count(a), a.side))
    # The kernels of an optimum have half its cost, which is about this for a predictor like noise.
    half = math.sqrt(
        a.inputs * a.pixels * float(np.vdot(problem.w, problem.w / problem.reads)) * math.sqrt(a.side / a.inputs)
    )
    kernels *= math.sqrt(half) / np.linalg.norm(kernels)
    kind: type[_Point] = _InFrequencies if a.is_circulant else _InPixels
    below, above = descend(kind(problem, kernels, _Budget(work)).warmed(tol, progress), tol, progress)
    upper, conv, multiplier = above.network
    return Witnesses(below.lower, upper, below.y * below.feasible[1], conv, multiplier)
