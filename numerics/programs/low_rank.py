"""The norm and its prox on a few kernels U, by the method of multipliers around `solver.few_kernels`.

With V eliminated, the program is to minimise |U|^2 + <w, (S + ridge)^-1 w>, where S = S(U^T U). A step costs a few
transforms for each kernel, where the interior-point method's costs (R K)^3. But S is nearly singular at the optimum, so
that objective is not smooth there. The method of multipliers minimises the augmented Lagrangian instead,

    phi(U) = |U|^2 + <w + M y0, y>,        (S + ridge + M) y = w + M y0,

for a diagonal metric M and an estimate y0 of the multiplier, which is the dual point. Whenever U has nearly settled, y0
is replaced by y. Once y = y0, the metric drops out of the equation, so the optimum is that of the program itself.
"""

import math
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from numerics.arrays import Array
from numerics.channels.counts import channel_bound
from numerics.convolution import Realisation
from numerics.machine import Cost
from numerics.programs.problem import NormBracket, Problem
from numerics.solver import few_kernels, quasi_newton
from numerics.solver.bracket import Bracket
from numerics.solver.interior_point import Progress, Vector
from numerics.solver.stopping import has_stalled
from theory.architecture import Architecture

_START_RANK = 0.55  # times the root of the number of conditions on G: optima have had about 0.3 times that root
_MOST_KERNELS = 48  # to start with; the trust-region method adds what is missing
_USUAL_GRADIENTS = 700  # in a descent to 1e-6 from noise

_SETTLED = 0.3  # the multiplier is updated once the kernels' relative gradient is this far below its own change
_SOLVE_TOLERANCE = 1e-3  # of an iterative solve with S, which only corrects the last point's y
_WEAK = 0.1  # kernels with less than this share of the strongest's energy are preconditioned alike
_SLACK_SHARE = 0.05  # of the gap may be spent on keeping S regular, when the upper bound is taken

# The quasi-Newton phase.
_ROUND = 50  # steps between two updates of the multiplier
_PATIENCE, _PROGRESS = 6, 0.7  # within so many rounds the relative gradient must fall to this share
_GRADIENT_PER_GAP = 10  # a relative gradient of this times the tolerance about meets it
_NEGLIGIBLE = 0.01  # times the relative gradient: a kernel with a smaller share of the strongest's energy is dropped


def solve(problem: Problem, allowed_work: float, tol: float, progress: Progress | None) -> NormBracket:
    """Return the best bracket reached within about this many flops."""
    start = _Lagrangian(_Descent(problem, allowed_work), _random_kernels(problem))
    best = few_kernels.minimise(_quasi_newton_phase(start, tol, progress), tol, progress)
    return Bracket(best.lower, best.upper, best.dual.feasible_dual(), best.primal.realisation())


def expected_cost(problem: Problem) -> Cost:
    """Return the cost of a typical descent."""
    a = problem.architecture
    count = _start_count(a)
    gradient = problem.convolution.gradient_cost(count)
    # Beside the gradient's arrays, L-BFGS keeps some 40 copies of the kernels, and S has R entries for each unknown.
    more_memory = 8 * (40 * count * a.side + 12 * a.inputs * problem.w.size)
    return Cost(_USUAL_GRADIENTS * gradient.work, gradient.memory + more_memory)


def _start_count(a: Architecture) -> int:
    """Return how many kernels to start with."""
    steps = [s * max(m // count, 1) for s, m, count in zip(a.stride, a.conv_positions, a.positions, strict=True)]
    least_regular = a.inputs * math.prod(map(min, steps, a.kernel_size))  # fewer leave S singular
    conditions = min(math.prod(a.shape), a.side**2 / 2)
    likely = min(round(_START_RANK * math.sqrt(conditions)), _MOST_KERNELS)
    return min(max(2 * least_regular, likely), 2 * channel_bound(a.inputs, a) + 1, a.side)


def _random_kernels(problem: Problem) -> Array:
    """Return flat kernels whose |U|^2 is about half the norm, as an optimum's is, if w is like noise."""
    a, w = problem.architecture, problem.w
    kernels = np.random.default_rng(0).standard_normal((_start_count(a), a.side))
    energy = float(np.vdot(w, problem.convolution.shared(w)))
    half_norm = math.sqrt(a.inputs * a.pixels * energy * math.sqrt(a.side / a.inputs))
    return np.asarray(kernels * (math.sqrt(half_norm) / np.linalg.norm(kernels)))


class _Descent:
    """What all the points of one descent share: the domain, w in that domain, and the flops that are allowed."""

    def __init__(self, problem: Problem, allowed_work: float) -> None:
        self.problem, self._allowed_work = problem, allowed_work
        self.domain = problem.convolution.domain()
        self.w = self.domain.from_signal(problem.w)

    @property
    def has_work_left(self) -> bool:
        return self.domain.work < self._allowed_work

    def require_work_left(self) -> None:
        """End the trust-region method, as a step that fails does, once the work is spent."""
        if not self.has_work_left:
            raise np.linalg.LinAlgError("the work that was allowed is spent")

    def conv(self, kernels: Array) -> Array:
        """Return flat kernels, (C, R K), in the shape (C, R, *kernel)."""
        a = self.problem.architecture
        return kernels.reshape(len(kernels), a.inputs, *a.kernel_size)


class _Augmentation(NamedTuple):
    """The metric M and the multiplier y0, both in the domain, and the latest relative gap."""

    metric: Array
    multiplier: Vector
    gap: float


class _Lagrangian:
    """phi at flat kernels (C, R K). It is a `few_kernels.Objective` and a `quasi_newton.Objective`.

    Without an `augmentation`, the metric is that of these kernels and y0 = 0. `guess` is near y.
    """

    def __init__(
        self, descent: _Descent, kernels: Array, augmentation: _Augmentation | None = None, guess: Vector | None = None
    ) -> None:
        domain = descent.domain
        self.descent, self.kernels = descent, kernels
        self._problem, self._domain = descent.problem, domain
        self._trace = float(np.vdot(kernels, kernels))
        self._u = domain.from_conv(descent.conv(kernels))
        if augmentation is None:
            augmentation = _Augmentation(domain.metric(self._u, self._trace), np.zeros_like(descent.w), 1.0)
        self._augmentation = augmentation

        diagonal = descent.problem.ridge + augmentation.metric
        target = descent.w + augmentation.metric * augmentation.multiplier
        self._elimination = domain.eliminate(self._u, diagonal)
        self._y = self._elimination.solve(target, _SOLVE_TOLERANCE, guess)
        self._v = domain.hidden(self._u, self._y)
        # This equals <target, y> if y is exact, and an error in y reaches it only as its square.
        energy = domain.inner(self._y, 2 * target - diagonal * self._y) - domain.inner(self._v, self._v)
        self.value = self._trace + energy

    def moved(self, kernels: Array) -> Self:
        return type(self)(self.descent, kernels, self._augmentation, self._y)

    def with_updated_multiplier(self, kernels: Array, gap: float) -> Self:
        """Return phi at these kernels, after setting y0 = y and fitting the metric to this point's kernels."""
        augmentation = _Augmentation(self._domain.metric(self._u, self._trace), self._y, gap)
        return type(self)(self.descent, kernels, augmentation, self._y)

    def with_less_smoothing(self, gap: float) -> Self:
        self.descent.require_work_left()
        root = np.sqrt(self._augmentation.metric)
        change = np.linalg.norm(root * (self._y - self._augmentation.multiplier)) / np.linalg.norm(root * self._y)
        if self.relative_gradient <= _SETTLED * change:
            return self.with_updated_multiplier(self.kernels, gap)
        self._augmentation = self._augmentation._replace(gap=gap)
        return self

    @cached_property
    def gradient(self) -> Array:
        """Half of phi's gradient, U - U T(y)."""
        return self.kernels - self._flat(self._domain.conv_gradient(self._y, self._v))

    @property
    def relative_gradient(self) -> float:
        return float(np.linalg.norm(self.gradient)) / math.sqrt(self._trace)

    def gram_product(self, u: Array) -> Array:
        domain = self._domain
        hidden = domain.hidden(domain.from_conv(self.descent.conv(u)), self._y)
        return self._flat(domain.conv_gradient(self._y, hidden))

    def gram_derivative(self, du: Array) -> Array:
        self.descent.require_work_left()
        domain, u, v, y = self._domain, self._u, self._v, self._y
        change = domain.from_conv(self.descent.conv(du))
        # Differentiating the equation for y gives (S + ridge + M) dy = -dS y, where S y = B*(U^T V) and V = U B(y).
        dv = domain.hidden(change, y)
        dy = -self._elimination.solve(domain.predictor(change, v) + domain.predictor(u, dv), _SOLVE_TOLERANCE)
        dv += domain.hidden(u, dy)
        return self._flat(domain.conv_gradient(y, dv) + domain.conv_gradient(dy, v))

    def precondition(self, residual: Array) -> Array:
        return np.asarray(self._preconditioner @ residual)

    @property
    def upper(self) -> float:
        return self._primal_bound[0]

    def realisation(self) -> Realisation:
        """Return the network that attains `upper`."""
        return self._primal_bound[1]

    @property
    def lower(self) -> float:
        return self._dual_bound[0]

    def feasible_dual(self) -> Array:
        """Return the multiple of y that gives `lower`."""
        return self._dual * self._dual_bound[1]

    def lower_bound(self, largest: float) -> float:
        return self._problem.lower_bound(self._problem.w, self._dual, largest)[0]

    def _flat(self, gradient: Vector) -> Array:
        return self._domain.to_conv(gradient).reshape(len(gradient), -1)

    @cached_property
    def _preconditioner(self) -> Array:
        """About the inverse of U U^T, since phi's curvature along a kernel grows with that kernel's energy."""
        gram = self.kernels @ self.kernels.T
        return np.linalg.inv(gram / np.linalg.eigvalsh(gram)[-1] + _WEAK * np.eye(len(gram)))

    @cached_property
    def _dual(self) -> Array:
        return self._domain.to_signal(self._y)

    @cached_property
    def _dual_bound(self) -> tuple[float, float]:
        largest = self._problem.convolution.spectral_bound(self._dual) ** 2
        return self._problem.lower_bound(self._problem.w, self._dual, largest)

    @cached_property
    def _primal_bound(self) -> tuple[float, Realisation]:
        conv, slack = self.descent.conv(self.kernels), _SLACK_SHARE * self._augmentation.gap
        return self._domain.upper_bound(conv, self._problem.w, self._problem.ridge, self._y, slack)


def _quasi_newton_phase(point: _Lagrangian, tol: float, progress: Progress | None) -> _Lagrangian:
    """Come near the optimum by rounds of L-BFGS, each followed by an update of the multiplier."""
    error, errors = 1.0, []
    while error > _GRADIENT_PER_GAP * tol and point.descent.has_work_left:
        point = quasi_newton.minimise(point, _ROUND, _SETTLED**2 * error)

        # Rotate the kernels to orthogonal ones, and drop those that have died away.
        energies, rotation = np.linalg.eigh(point.kernels @ point.kernels.T)
        kept = energies > _NEGLIGIBLE * min(error, _WEAK) * energies[-1]
        point = point.with_updated_multiplier(rotation.T[kept] @ point.kernels, max(error * _SLACK_SHARE, tol))

        error = min(point.relative_gradient, 1.0)
        errors.append(error)
        if progress:
            progress(min(max(_estimated_gap(point), error / _GRADIENT_PER_GAP), 1.0))
        if has_stalled(errors, _PATIENCE, _PROGRESS):
            break
    return point


def _estimated_gap(point: _Lagrangian) -> float:
    """Return the gap if T's largest eigenvalue is that within the span of the orthogonal kernels, which is cheap."""
    lengths = np.linalg.norm(point.kernels, axis=1, keepdims=True)
    slack = (point.gradient / lengths) @ (point.kernels / lengths).T  # I - T in that span
    largest = 1 - float(np.linalg.eigvalsh(slack)[0])
    return 1 - point.lower_bound(largest) / point.upper
