"""The local search for a margin or a fit: networks with C channels, which give the upper bound.

From each start, the trust-region method of `solver.few_kernels` moves one layer while the other is solved for exactly.
So it is the objective itself that falls, and the predictor is free to differ from the wide network's.

Under a constraint, the first kernels may admit no linear layer at all. They then descend on a penalty for it, whose
weight rises until they do.
"""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from numerics.arrays import Array
from numerics.learning.reduced import ReducedLoss
from numerics.learning.solving import Learner
from numerics.learning.support import with_support
from numerics.narrow.budget import LOCAL_WORK, descent_step_work
from numerics.network import Network
from numerics.patches import Patches
from numerics.solver import few_kernels
from numerics.solver.gauss_newton import Linearisation, gauss_newton
from numerics.solver.losses import Hinge, Interpolation, Loss, Margin, Squared
from numerics.solver.stopping import BREAKDOWN, strict_arithmetic
from numerics.solver.witnesses import Dual, Primal

_MIXED_STARTS, _RANDOM_STARTS = 3, 2
_FEWEST_STEPS = 60  # in all, however large the problem is: one descent takes about so many
CELL_STARTS = 2  # of the kernels that the tree offers at one time
_ASYMMETRY = 0.01  # the noise in a mixture of the wide kernels, without which it would keep the data's symmetries
_SHARE_OF_TOLERANCE = 0.5  # that a descent is asked for; its error is far smaller, being of second order
_PENALTIES, _WEIGHT_RISE = 5, 10  # how many weights a penalty is given, and by what factor they rise
_PENALTY_GAP = 1e-4  # a penalised descent stops here
_CENTRING = 0.1  # the share of a central point in the dual variables that cells start from


def starting_kernels(wide: Array, channels: int) -> Array:
    """Return (starts, channels, side): the strongest of the flat kernels `wide`, mixtures of them, and noise."""
    rng, side = np.random.default_rng(0), wide.shape[1]
    _, lengths, directions = np.linalg.svd(wide, full_matrices=False)
    principal = directions * lengths[:, None] / np.linalg.norm(lengths)
    mixings = [np.eye(channels, len(principal))]
    mixings += [rng.standard_normal((channels, len(principal))) for _ in range(_MIXED_STARTS)]
    noise = rng.standard_normal((len(mixings) + _RANDOM_STARTS, channels, side)) / math.sqrt(side)
    return np.concatenate([mixings @ principal + _ASYMMETRY * noise[: len(mixings)], noise[len(mixings) :]])


class LossSearch:
    """The best network found with `channels` channels, for the learner's samples and this loss.

    `primal` holds it, and `dual` its dual variables. Until there is one below `ceiling`, `upper` is infinite.
    """

    primal: Primal
    dual: Dual

    def __init__(self, learner: Learner, loss: Loss, channels: int, tol: float, ceiling: float) -> None:
        self._program, self._features = learner.few_kernel_form(loss)
        self._x = learner.x
        self._patches = self._features.patches
        self._loss = loss
        self._tol = tol
        self._ceiling = ceiling
        step_work = descent_step_work(self._patches, len(self._x), channels)
        self._allowed_steps = self._steps_left = max(_FEWEST_STEPS, int(LOCAL_WORK / step_work))
        self.upper = math.inf
        self.kernels = np.zeros((channels, self._patches.side))

    def start_from(self, wide: Array, a: Array, enough: float) -> None:
        """Descend from the `starting_kernels` for the `wide` optimum's flat kernels, until `upper` is `enough`."""
        starts = starting_kernels(wide, len(self.kernels))
        self.kernels = starts[0]
        for kernels in starts:
            if self.upper > enough:
                self._descend(kernels, a)

    def interior(self, wide: Network, a: Array) -> Array:
        """Return dual variables near the wide optimum's `a` that are well inside their bounds, for cells to start from.

        They are mixed with a point of the central path. Merely moving them off the bounds would make z huge wherever a
        feature is.
        """
        layer = wide.linear if self._features.moved.linear else wide.conv
        if self._loss.dual_bounds:
            with suppress(*BREAKDOWN), strict_arithmetic():
                centre = ReducedLoss.cold_start(self._features, self._program, layer.reshape(len(layer), -1))
                return np.asarray((1 - _CENTRING) * a + _CENTRING * centre.variables.a)
        return a

    def improve(self, kernels: Array, a: Array) -> None:
        """See `branch_and_bound.LocalSearch`."""
        self._steps_left = self._allowed_steps // 4
        for start, variables in zip(kernels[:CELL_STARTS], a, strict=False):
            self._descend(start, variables)

    def _descend(self, kernels: Array, a: Array) -> None:
        """Descend from flat kernels. `a` holds dual variables that roughly go with them."""
        architecture = self._patches.architecture
        if self._features.moved.linear:
            conv = kernels.reshape(-1, architecture.inputs, *architecture.kernel_size)
            z = np.reshape(a @ self._x, architecture.shape)
            kernels = self._patches.hidden(conv, z).reshape(len(conv), -1)
        if not self._reached(kernels) and self._loss.is_constraint:
            self._descend_on_penalties(kernels, a)

    def _descend_on_penalties(self, kernels: Array, a: Array) -> None:
        # At the optimum a = -L'(f) / 2, so this weight gives a penalty slopes of the right size.
        weight = 2 * float(np.abs(a).max() / np.abs(self._loss.y).max())
        penalty = Hinge if isinstance(self._loss, Margin) else Squared
        earlier = math.inf
        for _ in range(_PENALTIES):
            weight *= _WEIGHT_RISE
            point = self._minimised(penalty(self._loss.y, weight), kernels, _PENALTY_GAP)
            # A penalty's optimum is below its constraint's. If it keeps pace with the weight, these kernels fail.
            if point is None or point.upper > min(self.upper, earlier * _WEIGHT_RISE / 2):
                return
            kernels, earlier = point.kernels, point.upper
            if self._reached(kernels):
                return
        if point is not None and isinstance(self._loss, Interpolation):
            self._keep(point)

    def _reached(self, kernels: Array) -> bool:
        """Descend on the loss itself, keep the result if it is the best, and say whether there was one."""
        if isinstance(self._loss, Interpolation):
            unknowns = len(kernels) * self._features.eliminated.size
            if unknowns < len(self._loss.y):
                return False
        point = self._minimised(self._loss, kernels, _SHARE_OF_TOLERANCE * self._tol)
        if point is None or not point.upper < self._ceiling:
            return False
        if point.upper < self.upper:
            self._keep(point)
        return True

    def _minimised(self, loss: Loss, kernels: Array, tol: float) -> ReducedLoss | None:
        """Return a local minimum, or None if rounding prevents a start or the count of steps is spent."""
        if self._steps_left <= 0:
            return None
        with suppress(*BREAKDOWN), strict_arithmetic():
            start = ReducedLoss.cold_start(self._features, self._program._replace(loss=loss), kernels)
            point, steps = few_kernels.minimise_locally(start, tol, self.upper, self._steps_left)
            self._steps_left -= steps
            return point
        return None

    def _keep(self, point: ReducedLoss) -> None:
        primal = with_support(point) if isinstance(self._loss, Margin) else point.recovered.primal
        conv, linear = point.layers(primal.source)
        assert conv is not None
        assert linear is not None
        if isinstance(self._loss, Interpolation):
            conv, linear = _interpolating(self._patches, conv, linear, self._x, self._loss.y)
            cost = 2 * float(np.linalg.norm(conv) * np.linalg.norm(linear))
            primal = replace(primal, predictor=_predictor(self._patches, conv, linear), cost=cost)
        outputs = self._x @ primal.predictor
        upper = self._loss.attained(outputs, primal.cost, primal.bias if self._program.biased else None).value
        if upper < min(self.upper, self._ceiling):
            self.upper, self.dual = upper, point.unscaled_dual
            self.primal = replace(primal, layers=(conv, linear))
            self.kernels = np.pad(conv, [(0, len(self.kernels) - len(conv)), (0, 0)])


def _predictor(patches: Patches, conv: Array, linear: Array) -> Array:
    a = patches.architecture
    return patches.predictor(conv.reshape(-1, a.inputs, *a.kernel_size), linear.reshape(-1, *a.positions)).ravel()


def _interpolating(patches: Patches, conv: Array, linear: Array, x: Array, y: Array) -> tuple[Array, Array]:
    """Move both flat layers to a nearby network whose outputs on x are y, or as near to that as is found."""
    a = patches.architecture

    def layers(both: Array) -> tuple[Array, Array]:
        return both[: conv.size].reshape(conv.shape), both[conv.size :].reshape(linear.shape)

    def linearise(both: Array) -> Linearisation:
        u, v = layers(both)

        def forward(step: Array) -> Array:
            du, dv = layers(step)
            return x @ _predictor(patches, np.vstack([du, u]), np.vstack([v, dv]))

        def adjoint(residual: Array) -> Array:
            z = np.reshape(residual @ x, a.shape)
            du = patches.conv_gradient(z, v.reshape(-1, *a.positions))
            return np.append(du, patches.hidden(u.reshape(-1, a.inputs, *a.kernel_size), z))

        return Linearisation(y - x @ _predictor(patches, u, v), forward, adjoint)

    return layers(gauss_newton(linearise, np.append(conv, linear), float(np.linalg.norm(y)))[0])
