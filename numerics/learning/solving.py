"""Minimising norm(w) + L(x w + b): which method to try, on which form of the samples, and in what order."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from numerics.arrays import Array
from numerics.errors import NotSeparable
from numerics.learning import feasibility
from numerics.learning.central_path import LossIterate, Space
from numerics.learning.features import Features, hartley
from numerics.learning.norms import Norm
from numerics.learning.reduced import Layers, ReducedLoss
from numerics.solver.few_kernels import minimise
from numerics.solver.interior_point import Progress, follow_central_path
from numerics.solver.losses import Interpolation, Loss, Margin
from numerics.solver.samples import Graded, Samples, Tall, Wide, is_wide
from numerics.solver.weights import Program
from numerics.threads import threads_for
from theory.architecture import Indices

_Point: TypeAlias = LossIterate | ReducedLoss
_Form: TypeAlias = Literal["quick", "graded"]
_Ends: TypeAlias = Iterator[tuple[_Point, _Point, _Point]]
_Method: TypeAlias = Callable[[Program, _Point | None], _Ends]

_GRADED_WORK = 2e5  # N rank^2, up to which the accurate form of the samples is as quick as the others
_GRADED_WALLS_WORK = 1e8  # and up to which it is quicker than an attempt that stalls
_UNEQUAL_FEATURES = 1e4  # a feature this much larger than the median one defeats the quick forms
# Operations in an interior-point step, past which a few kernels are quicker. Without walls every sample binds, and
# the optimum takes more kernels.
_FEW_KERNELS_WORK = (3e6, 1e8)
_CONE_WORK = 60  # of those, times the cube of G's side, go into its eigenvalues and products
_SPARSE_FEATURES = 200  # from here on, a sparse S(G) saves more than its bookkeeping costs
_NEAR_MARGIN = 1.1  # samples with a margin below this join the working set


class Found(NamedTuple):
    """A bracket, with the flat predictor and the bias that attain `upper`, and the dual point that gives `lower`.

    That is z = weights @ x. The `layers` realise the predictor at this `cost`.
    """

    lower: float
    upper: float
    predictor: Array
    bias: float
    weights: Array
    z: Array
    layers: Layers = (None, None)
    cost: float = 0.0
    support: Indices = np.zeros(0, dtype=np.intp)


class Learner:
    """Flat samples of moderate size and a norm, with what can be kept from one loss to the next."""

    def __init__(self, x: Array, norm: Norm, biased: bool, tol: float, progress: Progress | None) -> None:
        self.x, self.norm, self.biased, self.tol, self.progress = x, norm, biased, tol, progress
        self._samples: dict[_Form, Samples] = {}
        self._sizes: dict[Loss, tuple[float, Array | float]] = {}
        self._features: dict[Samples, Features] = {}
        self._previous: _Point | None = None

    def solve(self, loss: Loss) -> Found:
        """Return the best bracket that any method reaches. A later call starts from this one's answer."""
        with threads_for(min(self.x.shape)):
            if (found := self._at_rest(loss)) is not None:
                return found
            below: _Point | None = None
            above: _Point | None = None
            for low, high, last in self._attempts(loss):
                below = low if below is None or low.lower > below.lower else below
                above = high if above is None or high.upper < above.upper else above
                self._previous = last
                if below.lower >= (1 - self.tol) * above.upper:
                    break
            if below is None or above is None or above.upper == math.inf:
                self._size(loss)  # the data may be to blame
                nothing = np.zeros(self.x.shape[1])
                return Found(below.lower if below else 0.0, math.inf, nothing, 0.0, 0 * loss.y, nothing)
            return _found(below, above, last, self._layers(above))

    def _at_rest(self, loss: Loss) -> Found | None:
        """Return the optimum if it is w = 0, which no interior point reaches."""
        bias, weights = loss.at_rest(self.biased)
        value, z = loss.value(np.full_like(loss.y, bias)), weights @ self.x
        if value and (loss.hard or self.norm.largest(z) > 1):
            return None
        return Found(min(loss.conjugate(weights), value), value, np.zeros_like(z), bias, weights, z)

    def _attempts(self, loss: Loss) -> _Ends:
        """Yield the best point for each end and the last point, from one method after another."""
        forms = self._forms(loss)
        # Near walls the normal equations tend to stall the interior-point method at a gap of about 1e-6.
        count, features = self.x.shape
        delicate = loss.walls and features < count and count * features**2 <= _GRADED_WALLS_WORK
        attempts: list[tuple[_Method, _Form]] = [
            (self._interior_point, form) for form in forms[-1 if delicate else 0 :]
        ]
        if self.norm.patches is not None:
            few = [(self._few_kernels, form) for form in forms]
            first = self._step_work() > _FEW_KERNELS_WORK[not loss.walls]
            attempts = [*few[:1], *attempts, *few[1:]] if first else [*attempts, few[-1]]
        starts = [(*attempts[0], self._previous)] if self._previous else []
        for method, form, previous in starts + [(*attempt, None) for attempt in attempts]:
            if form not in self._samples:
                self._samples[form] = Graded(self.x) if form == "graded" else self._quick(loss)
            with suppress(np.linalg.LinAlgError, FloatingPointError):
                yield from method(Program(self._samples[form], loss, self.biased), previous)

    def _step_work(self) -> float:
        assert self.norm.patches is not None
        patches, rank = self.norm.patches, min(self.x.shape)
        each = self.x.shape[1] if patches.architecture.is_circulant else patches.side * patches.positions
        return float(_CONE_WORK * patches.side**3 + rank * each * (rank + patches.side))

    def _forms(self, loss: Loss) -> list[_Form]:
        if isinstance(loss, Interpolation):  # its samples are orthonormal
            return ["quick"]
        sizes = np.abs(self.x).max(axis=0)
        alike = sizes.any() and sizes.max() <= _UNEQUAL_FEATURES * np.median(sizes[sizes > 0])
        return ["quick", "graded"] if alike and len(self.x) * min(self.x.shape) ** 2 > _GRADED_WORK else ["graded"]

    def _quick(self, loss: Loss) -> Samples:
        (count, features), patches = self.x.shape, self.norm.patches
        sparse = patches is not None and patches.architecture.is_circulant and features >= _SPARSE_FEATURES
        # Without walls the samples keep their weights, so a sparse S(G) leaves a step nothing to do but factor.
        wide = count <= features if sparse and not loss.walls else is_wide(count, features)
        if wide:
            return Wide(self.x)
        if not sparse:
            return Tall(self.x)
        return Tall(self.x, hartley(self.x, self.norm.shape), hartley(np.eye(features), self.norm.shape))

    def _few_kernels(self, program: Program, previous: _Point | None) -> _Ends:
        assert self.norm.patches is not None
        if isinstance(program.samples, Graded):
            self._size(program.loss)  # before a slow attempt at what may be impossible
        if program.samples not in self._features:
            self._features[program.samples] = Features(self.norm.patches, program.samples)
        features = self._features[program.samples]
        with np.errstate(over="raise", divide="raise", invalid="raise", under="ignore"):
            if isinstance(previous, ReducedLoss):
                start = ReducedLoss.resume(features, program, previous)
            else:
                start = ReducedLoss.start(features, program)
            best = minimise(start, self.tol, self.progress)
        yield best.dual, best.primal, best.dual

    def _interior_point(self, program: Program, previous: _Point | None) -> _Ends:
        size, margins = self._size(program.loss)
        for constraint, coordinates in self.norm.constraints(program.samples.rank):
            space = Space(program, constraint, coordinates, self.norm.shape)
            if isinstance(previous, LossIterate) and previous.space.program.samples is program.samples:
                start = LossIterate.resume(space, previous)
            else:
                start = LossIterate.start(space, size, margins)
            bracket, last = follow_central_path(start, self.tol, self.progress)
            yield bracket.dual, bracket.primal, last

    def _layers(self, point: _Point) -> Layers:
        if isinstance(point, ReducedLoss):
            return point.layers()
        if (patches := self.norm.patches) is None:
            return None, None
        a, kernels = patches.architecture, point.point.pair.root.T
        if a.is_circulant:  # the DFT finds the linear layer again, once there are fewer channels
            return kernels, None
        linear = patches.hidden(kernels.reshape(-1, a.inputs, *a.kernel_size), point.estimate.source.reshape(a.shape))
        return kernels, linear.reshape(len(kernels), -1)

    def _size(self, loss: Loss) -> tuple[float, Array | float]:
        """Return about as much as tr G and the margins can be at the optimum, or raise NotSeparable."""
        root = math.sqrt(math.prod(self.norm.shape[1:]))
        if isinstance(loss, Margin):
            if loss not in self._sizes:
                w, margins = feasibility.separating(self.x, loss.y, self.biased) or (np.ones(1), 1.0)
                self._sizes[loss] = root * float(np.linalg.norm(w)), margins
            return self._sizes[loss]
        if loss.hard:
            return root * float(np.linalg.norm(loss.y)), 1.0
        return loss.value(np.full_like(loss.y, loss.at_rest(self.biased)[0])) / 2, 1.0


def _found(below: _Point, above: _Point, last: _Point, layers: Layers) -> Found:
    low, high = below.estimate, above.estimate
    shrink, support = low.shrink(below.largest), np.zeros(0, dtype=np.intp)
    if isinstance(high.loss, Margin):
        # On the central path a sample's share of the dual weight, times its slack, is about the gap.
        shares, margins = np.abs(last.estimate.a), high.loss.y * last.estimate.outputs
        support = np.flatnonzero(shares / shares.max() > margins / margins.min() - 1)
    primal = layers, high.cost
    return Found(below.lower, above.upper, high.predictor, high.bias, shrink * low.a, shrink * low.z, *primal, support)


def widest_margin(x: Array, y: Array, norm: Norm, biased: bool, tol: float, progress: Progress | None) -> Found:
    """Solve the hard margin on a working set, which grows by the samples that the last predictor serves worst."""
    working = np.union1d(feasibility.first_batch(len(x)), [y.argmin(), y.argmax()])
    while True:
        try:
            found = Learner(x[working], norm, biased, tol, progress).solve(Margin(y[working]))
        except NotSeparable as error:
            raise feasibility.not_separable(_spread(error.witness, working, len(x)), biased) from None
        margins = y * (x @ found.predictor + found.bias)
        margins[working] = math.inf
        if margins.min() >= 1 or found.upper == math.inf:
            return found._replace(weights=_spread(found.weights, working, len(x)), support=working[found.support])
        near = np.argsort(margins)[: min(feasibility.BATCH, int((margins < _NEAR_MARGIN).sum()))]
        working = np.union1d(working, near)


def _spread(weights: Array | None, working: Indices, count: int) -> Array:
    spread = np.zeros(count)
    spread[working] = weights
    return spread


def least_interpolant(x: Array, y: Array, norm: Norm, biased: bool, tol: float, progress: Progress | None) -> Found:
    """Solve norm(w) subject to x w + b = y, on an orthonormal basis of the samples, or of their differences."""
    first = float(biased)
    interpolants = feasibility.Interpolants(x - first * x[0], y - first * y[0], biased)
    if not interpolants.targets.any():
        return Found(0.0, 0.0, np.zeros(x.shape[1]), first * float(y[0]), np.zeros_like(y), np.zeros(x.shape[1]))
    # Single-tap kernels realise any miss, at no more than this price.
    price = 2 * math.sqrt(math.prod(norm.shape[1:]) * (norm.patches.side if norm.patches else norm.shape[0]))
    found = Learner(interpolants.basis, norm, False, tol, progress).solve(Interpolation(interpolants.targets, price))
    w, weights = interpolants.restored(found.predictor), interpolants.weights(found.weights)
    weights[0] -= first * weights.sum()
    return found._replace(predictor=w, bias=first * float(y[0] - x[0] @ w), weights=weights)
