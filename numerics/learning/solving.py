"""Minimising norm(w) + L(x w + b): which method to try, on which form of the samples, and in what order.

There are two methods. `central_path` runs the interior-point method on the kernels' whole Gram matrix, and suits small
problems. `reduced` runs the Burer-Monteiro method on a few kernels, and suits the rest. Either can stall, and the
planner then goes on to the next attempt.

Both solve Newton's equation in one of the forms of `solver.samples`. The two "squared" forms multiply the samples by
their transpose, which is quick but squares their condition number. The "qr" form does not.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Literal, TypeAlias

import numpy as np

from numerics.arrays import Array
from numerics.convolution import Route
from numerics.fourier import hartley
from numerics.learning import separability
from numerics.learning.central_path import LossIterate, SampleSpace
from numerics.learning.features import Features
from numerics.learning.norms import Norm
from numerics.learning.point import LossPoint
from numerics.learning.reduced import ReducedLoss
from numerics.learning.support import with_support
from numerics.machine import FLOPS_PER_CONE_CUBE, Cost
from numerics.solver import few_kernels
from numerics.solver.bracket import Bracket
from numerics.solver.dual_variables import Program
from numerics.solver.interior_point import Progress, follow_central_path
from numerics.solver.losses import Interpolation, Loss, Margin
from numerics.solver.planner import Attempt, run_attempts
from numerics.solver.samples import GramForm, NormalEquations, PivotedQr, Samples, suits_gram_form
from numerics.solver.stopping import strict_arithmetic
from numerics.solver.witnesses import Dual, Primal
from numerics.threads import threads_for

LossBracket: TypeAlias = Bracket[Dual, Primal]
_PointBracket: TypeAlias = Bracket[LossPoint, LossPoint]
_Attempts: TypeAlias = Iterator[Attempt[LossPoint, LossPoint]]
_Form: TypeAlias = Literal["squared", "qr"]

_CHEAP_QR = 2e5  # N rank^2, up to which the QR form of the samples is as quick as the others
_AFFORDABLE_QR = 1e8  # N rank^2, up to which the QR form is quicker than an attempt that stalls
_UNEQUAL_FEATURES = 1e4  # a feature this much larger than the median one defeats the squared forms
_SPARSE_FEATURES = 200  # from this many features on, a sparse S(G) saves more than its bookkeeping costs
# The flops in an interior-point step past which a few kernels are tried first. Without bounds on the dual variables
# every sample binds and the optimum takes more kernels, so the threshold is higher.
_FEW_KERNELS_WORK = {"bounded": 3e6, "unbounded": 1e8}


class Learner:
    """Solves for any number of losses on flat samples x, whose entries are about 1. `biased` adds a free bias.

    It keeps the samples' factorisations and the last answer from one loss to the next.
    """

    def __init__(self, x: Array, norm: Norm, biased: bool, progress: Progress | None) -> None:
        self.x = x
        self.norm = norm
        self.biased = biased
        self.progress = progress
        self._samples: dict[_Form, Samples] = {}
        self._features: dict[Samples, Features] = {}
        self._margin_sizes: dict[Loss, tuple[float, Array | float]] = {}
        self._last: LossPoint | None = None

    def solve(self, loss: Loss, tol: float) -> LossBracket:
        """Return the best bracket that any method reaches. A later call starts from this one's answer."""
        with threads_for(min(self.x.shape)):
            at_zero = self._zero_optimum(loss)
            if at_zero is not None:
                return at_zero

            attempts = self._attempts(loss, tol, None)
            if self._last is not None:  # one warm start goes ahead of all the cold ones
                warm = islice(self._attempts(loss, tol, self._last), 1)
                attempts = chain(warm, attempts)
            best = run_attempts(attempts, tol, self.progress)
            if best is None or best.upper == math.inf:
                self._expected_sizes(loss)  # this raises NotSeparable if the data are to blame
                zero = np.zeros(self.x.shape[1])
                dual = Dual(np.zeros_like(loss.y), zero) if best is None else best.dual.dual
                return Bracket(dual.value(loss), math.inf, dual, Primal(zero, 0.0, 0.0, zero))

            primal = with_support(best.primal) if isinstance(loss, Margin) else best.primal.recovered.primal
            primal = replace(primal, layers=best.primal.layers(primal.source))
            return Bracket(best.lower, best.upper, best.dual.dual, primal)

    def few_kernel_form(self, loss: Loss) -> tuple[Program, Features]:
        """Return the program in the form that `solve` would try first on a few kernels, with its features."""
        program = self._program(loss, self._forms(loss)[0])
        return program, self._features_of(program.samples)

    def _zero_optimum(self, loss: Loss) -> LossBracket | None:
        """Return the optimum if it is w = 0, which no interior point reaches."""
        bias, a = loss.at_zero_predictor(self.biased)
        value = loss.value(np.full_like(loss.y, bias))
        z = a @ self.x
        if value and (loss.is_constraint or self.norm.largest(z) > 1):
            return None
        zero = np.zeros_like(z)
        return Bracket(min(loss.dual_value(a), value), value, Dual(a, z), Primal(zero, bias, 0.0, zero))

    # The plan.

    def _attempts(self, loss: Loss, tol: float, earlier: LossPoint | None) -> _Attempts:
        """Yield the attempts in order. Each starts from the `earlier` point, if that is one of its own method."""
        forms = self._forms(loss)
        count, features = self.x.shape
        # Near the bounds, the normal equations tend to stall the interior-point method at a gap of about 1e-6.
        prefers_qr = loss.dual_bounds and features < count and count * features**2 <= _AFFORDABLE_QR
        interior = self._interior_point_attempts(loss, forms[-1:] if prefers_qr else forms, tol, earlier)
        if self.norm.convolution is None:  # a group norm has no kernels to move
            yield from interior
        elif self._step_work() > _FEW_KERNELS_WORK["bounded" if loss.dual_bounds else "unbounded"]:
            yield from self._few_kernel_attempts(loss, forms[:1], tol, earlier)
            yield from interior
            yield from self._few_kernel_attempts(loss, forms[1:], tol, earlier)
        else:
            yield from interior
            yield from self._few_kernel_attempts(loss, forms[-1:], tol, earlier)

    def _interior_point_attempts(
        self, loss: Loss, forms: list[_Form], tol: float, earlier: LossPoint | None
    ) -> _Attempts:
        for form in forms:
            program = self._program(loss, form)
            for route in self.norm.routes(program.samples.rank):
                run = partial(self._interior_point, program, route, tol, earlier)
                yield Attempt(f"interior point, {form}, {route.name}", route.cost, run)

    def _few_kernel_attempts(self, loss: Loss, forms: list[_Form], tol: float, earlier: LossPoint | None) -> _Attempts:
        for form in forms:
            program = self._program(loss, form)
            rank = program.samples.rank
            cost = Cost(work=rank**2 * self.x.shape[1])  # a Gram matrix, which is no larger than the samples
            yield Attempt(f"few kernels, {form}", cost, partial(self._few_kernels, program, tol, earlier))

    def _step_work(self) -> float:
        """Estimate the flops in one interior-point step."""
        convolution, rank = self.norm.convolution, min(self.x.shape)
        assert convolution is not None
        side = convolution.side
        return float(FLOPS_PER_CONE_CUBE * side**3 + rank * convolution.signal_entries * (rank + side))

    def _forms(self, loss: Loss) -> list[_Form]:
        """Return the forms of the samples that are worth trying, quickest first."""
        if isinstance(loss, Interpolation):  # its samples are orthonormal, so squaring them loses nothing
            return ["squared"]
        sizes = np.abs(self.x).max(axis=0)
        alike = sizes.any() and sizes.max() <= _UNEQUAL_FEATURES * np.median(sizes[sizes > 0])
        qr_is_cheap = len(self.x) * min(self.x.shape) ** 2 <= _CHEAP_QR
        return ["squared", "qr"] if alike and not qr_is_cheap else ["qr"]

    def _program(self, loss: Loss, form: _Form) -> Program:
        if form not in self._samples:
            self._samples[form] = PivotedQr(self.x) if form == "qr" else self._squared_form(loss)
        return Program(self._samples[form], loss, self.biased)

    def _squared_form(self, loss: Loss) -> Samples:
        """Return the quicker of the Gram form and the normal equations."""
        count, features = self.x.shape
        convolution = self.norm.convolution
        if convolution is None or not convolution.has_sparse_basis or features < _SPARSE_FEATURES:
            return GramForm(self.x) if suits_gram_form(count, features) else NormalEquations(self.x)
        # Without bounds the diagonal never changes, so with a sparse S(G) the normal equations pay off sooner.
        few_samples = suits_gram_form(count, features) if loss.dual_bounds else count <= features
        if few_samples:
            return GramForm(self.x)
        return NormalEquations(self.x, hartley(self.x, self.norm.shape), hartley(np.eye(features), self.norm.shape))

    # The two methods.

    def _interior_point(
        self, program: Program, route: Route, tol: float, earlier: LossPoint | None, progress: Progress | None
    ) -> _PointBracket:
        size, margins = self._expected_sizes(program.loss)
        space = SampleSpace(program, self.norm, route)
        if isinstance(earlier, LossIterate) and earlier.space.program.samples is program.samples:
            start = LossIterate.warm_start(space, earlier)
        else:
            start = LossIterate.cold_start(space, size, margins)
        found, self._last = follow_central_path(start, tol, progress)
        return Bracket(found.lower, found.upper, found.dual, found.primal)

    def _few_kernels(
        self, program: Program, tol: float, earlier: LossPoint | None, progress: Progress | None
    ) -> _PointBracket:
        if isinstance(program.samples, PivotedQr):
            self._expected_sizes(program.loss)  # this form is slow, so first rule out data that cannot be separated
        features = self._features_of(program.samples)
        with strict_arithmetic():
            if isinstance(earlier, ReducedLoss):
                start = ReducedLoss.warm_start(features, program, earlier)
            else:
                start = ReducedLoss.cold_start(features, program)
            found = few_kernels.minimise(start, tol, progress)
        self._last = found.dual
        return Bracket(found.lower, found.upper, found.dual, found.primal)

    def _features_of(self, samples: Samples) -> Features:
        assert self.norm.convolution is not None
        if samples not in self._features:
            self._features[samples] = Features(self.norm.convolution, samples)
        return self._features[samples]

    def _expected_sizes(self, loss: Loss) -> tuple[float, Array | float]:
        """Return about as much as tr G and the margins can be at the optimum, or raise NotSeparable."""
        root_pixels = math.sqrt(math.prod(self.norm.shape[1:]))
        if isinstance(loss, Margin):
            if loss not in self._margin_sizes:
                seen = self.norm.visible(self.x)
                separating = separability.separating(seen, loss.y, self.biased)
                w, margins = (np.ones(1), 1.0) if separating is None else separating
                self._margin_sizes[loss] = root_pixels * float(np.linalg.norm(w)), margins
            return self._margin_sizes[loss]
        if loss.is_constraint:
            return root_pixels * float(np.linalg.norm(loss.y)), 1.0
        bias, _ = loss.at_zero_predictor(self.biased)
        return loss.value(np.full_like(loss.y, bias)) / 2, 1.0
