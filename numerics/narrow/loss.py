"""A margin or a fit with C channels: the least cost(U, V) + L(f) over networks of that width."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from numerics.arrays import Array, balanced, channels_restored
from numerics.backends import convolution_for
from numerics.convolution import Convolution
from numerics.errors import NotRealizable
from numerics.learning import evaluation
from numerics.learning.data import Data
from numerics.learning.interpolation import Interpolants, SampleConstraints
from numerics.learning.norms import PatchNorm
from numerics.learning.results import Learned, learned_fields
from numerics.learning.solving import Learner, LossBracket
from numerics.learning.task import Task
from numerics.narrow.branch_and_bound import OUT_OF_REACH, Convex, Limits, prove
from numerics.narrow.loss_search import LossSearch
from numerics.narrow.programs import OnSamples
from numerics.network import Network
from numerics.solution import Searched, solver_tolerance
from numerics.solver.bracket import Bracket
from numerics.solver.interior_point import Progress
from numerics.solver.losses import Interpolation, Loss
from numerics.solver.witnesses import Dual


def least_objective(
    wide: Learned, loss_of: Callable[[Task], Loss], channels: int, progress: Progress | None, penalty: float = 1.0
) -> tuple[dict[str, Any], LossBracket]:
    """Search, given the result for any width. Return the fields of `Learned` that change, and the solvers' bracket.

    Raises NotRealizable if no network is found that meets the loss's constraints.
    """
    architecture, optimal = wide.architecture, wide._optimal
    convolution = convolution_for(architecture)
    task = Task(Data(wide._x, 1), wide._y, PatchNorm(convolution), wide._biased, labelled=wide.classes is not None)
    program = _OnTask(convolution, task, loss_of(task))
    a = program.variables(wide._dual_variables * task.scale, wide.dual.ravel())
    convex = Convex(wide.lower / (penalty * task.gain), a, optimal.cost / task.gain / 2, optimal.channels, a)
    limits = Limits(solver_tolerance(wide._tol), wide._max_leaves, progress)

    learner = Learner(program.x, task.norm, program.biased, None)
    local = LossSearch(learner, program.loss, channels, limits.tol, OUT_OF_REACH * wide.upper / (penalty * task.gain))
    local.start_from(optimal.conv.reshape(optimal.channels, -1), a, convex.lower / (1 - limits.tol))
    lower, proof = prove(program, convex._replace(start=local.interior(optimal, a)), local, limits)
    if local.upper == math.inf:
        aim = "separates" if task.labelled else "interpolates"
        raise NotRealizable(
            f"no network with channels={channels} was found that {aim} the samples. This is only a failed search, and "
            f"one may exist, at a cost of {lower * task.gain:.6g} or more; {optimal.channels} channels suffice"
        )

    found = program.on_task(Bracket(lower, local.upper, local.dual, local.primal), limits.tol)
    fields = learned_fields(task, found, architecture, wide._tol, penalty)
    network = Network._of(architecture, *balanced(fields["_kernels"], fields["_linear"]))
    predictor = channels_restored(task.predictor(found.primal.predictor), wide._channel_axis)
    searched = Searched(wide, network, proof.tree, proof.leaves)
    changed = {"predictor": predictor, "_channel_axis": wide._channel_axis, "_searched": searched, "channels": channels}
    return fields | changed, found


class _OnTask(OnSamples):
    """A task's program. As for any width, interpolation is restated on an orthonormal basis of the samples."""

    def __init__(self, convolution: Convolution, task: Task, loss: Loss) -> None:
        self._task = task
        self._interpolants = Interpolants(task) if isinstance(loss, Interpolation) else None
        if self._interpolants is None:
            self._task_loss = loss
            super().__init__(convolution, task.rows, loss, task.biased)
        else:
            self._task_loss = SampleConstraints(task, self._interpolants)
            restated = Interpolation(self._interpolants.targets, task.norm.unit_cost)
            super().__init__(convolution, self._interpolants.basis, restated)

    def variables(self, a: Array, z: Array) -> Array:
        """Return the program's dual variables, given the task's and their flat dual point."""
        return a if self._interpolants is None else self.x @ z

    def bound(self, a: Array) -> float:
        return evaluation.lower_bound(self._task, self._task_loss, self._on_samples(Dual(a, a @ self.x)))[0]

    def witness(self, a: Array) -> Array:
        return np.asarray(self._on_samples(Dual(a, a @ self.x)).a / self._task.scale)

    def on_task(self, found: LossBracket, tol: float) -> LossBracket:
        """Return the bracket with the task's own witnesses, and with its upper end evaluated on the caller's data."""
        primal = found.primal if self._interpolants is None else self._interpolants.restored(found.primal)
        upper, primal = evaluation.attained(self._task, self._task_loss, primal, tol)
        return Bracket(found.lower, upper, self._on_samples(found.dual), primal)

    def _on_samples(self, dual: Dual) -> Dual:
        return dual if self._interpolants is None else self._interpolants.on_samples(dual)
