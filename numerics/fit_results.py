"""What `fit` returns."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, cast

import numpy as np

from numerics.arrays import Array
from numerics.certificates import fit_certificate
from numerics.learning.arguments import Biases
from numerics.learning.data import Data
from numerics.learning.newton_cg.solving import SharedBracket
from numerics.learning.posing import scaled_loss, shared_learner, shared_program
from numerics.learning.results import Learned
from numerics.learning.task import Task
from numerics.narrow.branch_and_bound import Limits
from numerics.narrow.loss import least_objective
from numerics.narrow.shared import least_shared_objective
from numerics.network import Network
from numerics.norm import induced_norm
from numerics.solution import Searched, solver_tolerance, widened
from numerics.solver.interior_point import Progress
from theory.architecture import Architecture
from theory.certificates.problem import LossName

_FINEST_NORM_TOL = 1e-9  # `induced_norm` can be relied on down to this tolerance


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Learned):
    """The least mean `loss` plus `penalty` times the induced norm, and a `predictor` and `bias` that attain `upper`."""

    loss: str
    penalty: float | None
    _sample_weight: Array | None  # as the caller gave it, for the samples `_x`, which are those of positive weight

    @property
    def norm(self) -> float:
        """The induced norm of `predictor`, to the fit's relative tolerance or 1e-9. It is the cost of `network()`.

        With too few channels for the convex optimum, or with `conv_bias`, it is only that cost.
        """
        return self._optimal.cost

    def certificate(self) -> dict[str, Any]:
        """Return a JSON-ready mapping, samples included, from which `theory.check_certificate` proves the bracket."""
        return self._certificate(self._x, self._optimal, **self._witnesses())

    def _certificate(self, x: Array, network: Network, **stated: Any) -> dict[str, Any]:
        """Return the certificate with this fit's dual variables, which do not depend on the units of x."""
        proof = self._tree or self._wide._certificate_weights(2 * (self.penalty or 1.0))
        stated |= {"penalty": self.penalty, "channels": self.channels, "sample_weight": self._sample_weight}
        return fit_certificate(x, self._y, network, proof, loss=cast(LossName, self.loss), **stated)

    def _search(self, channels: int, progress: Progress | None) -> Self:
        loss_of = partial(scaled_loss, self.loss, self.penalty, self._sample_weight)
        fields, _ = least_objective(self, loss_of, channels, progress, self.penalty or 1.0)
        return replace(self, **fields)

    def _cheapest(self) -> Network:
        """Return the cheapest network of any width for `predictor`.

        Where the loss dwarfs the penalty, the objective meets its tolerance long before the solver's network is the
        cheapest for its predictor. The dual point shows whether it is, since 2 <z, w> <= norm(w).
        """
        tol = max(self._tol, _FINEST_NORM_TOL)
        if 2 * float(np.vdot(self.dual, self._w)) >= (1 - tol) * self._solver_cost:
            return self._realised()
        a = self.architecture
        output_axis, channel_axis = (None, 0) if a.outputs is None else (0, 1)
        norm = induced_norm(
            self._w, a.kernel_size, output_axis=output_axis, channel_axis=channel_axis, tol=tol, **a.keywords
        )
        return norm.network() if norm.upper < self._solver_cost else self._realised()

    def _described(self) -> list[str]:
        described = [*super()._described(), f"loss={self.loss!r}", f"penalty={self.penalty!r}"]
        return described if self.architecture.outputs else [*described, f"bias={self.bias:.10g}"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SharedFit(Fit):
    """A fit with several outputs or with penalised biases. Its solver gives the whole network, biases included."""

    _network: Network
    _found: SharedBracket  # in the solvers' units
    _biases: Biases

    def certificate(self) -> dict[str, Any]:
        """Return a JSON-ready mapping, samples included, from which `theory.check_certificate` proves the bracket."""
        network = self._network if self.channels is None else self._optimal
        return self._certificate(
            self._x,
            network,
            predictor=self._w,
            bias=network.bias if self._biased else None,
            conv_bias=self._biases.conv,
            bias_penalty=self._biases.penalty,
        )

    def _suffices(self, channels: int) -> bool:
        return not self._biases.conv and super()._suffices(channels)  # the theorems are for kernels without a bias

    def _search(self, channels: int, progress: Progress | None) -> Self:
        assert self.penalty is not None
        data, labelled = Data.of_result(self._x, self._channel_axis), self.classes is not None
        learner = shared_learner(data, self._y, labelled, self.architecture, self._biases, None)
        program = shared_program(learner, self.loss, self.penalty, self._sample_weight, self._biases)
        limits = Limits(solver_tolerance(self._tol), self._max_leaves, progress)
        found, proof = least_shared_objective(learner, program, self._found, self._optimal.channels, channels, limits)
        fields = shared_fields(learner.task, found, self.architecture, self.penalty)
        searched = Searched(self, fields["_network"], proof.tree, proof.leaves)
        return replace(self, **fields, _searched=searched, channels=channels)

    def _finished(self, network: Network) -> Network:
        return self._agreeing(network)

    def _cheapest(self) -> Network:
        if self._biases.conv:
            return self._realised()
        cheapest = super()._cheapest()
        return Network._of(self.architecture, cheapest.conv, cheapest.linear, self.bias)

    def _realised(self) -> Network:
        return self._network.compress()


def shared_fields(task: Task, found: SharedBracket, architecture: Architecture, penalty: float) -> dict[str, Any]:
    """Return the fields of a `SharedFit` that come from its solver, in the caller's units."""
    primal, dual, outputs = found.primal, found.dual, architecture.output_shape
    lower, upper = widened(found.lower, found.upper, penalty * task.gain)
    offsets = task.unit * (primal.offset - primal.predictor @ task.centre) + task.shift
    biases = offsets if task.biased else task.unit * primal.bias  # with a free bias, no channel needs one
    root_gain, channels = math.sqrt(task.gain), len(primal.conv)
    conv = root_gain * primal.conv.reshape(channels, architecture.inputs, *architecture.kernel_size)
    linear = root_gain * primal.linear.reshape(*outputs, channels, *architecture.positions)
    network = Network._of(architecture, conv, linear, biases.reshape(outputs), root_gain * primal.conv_bias)
    predictors = np.array([task.data.arranged(task.predictor(w)) for w in primal.predictor])
    return {
        "lower": lower,
        "upper": upper,
        "predictor": predictors if outputs else predictors[0],
        "bias": offsets if outputs else float(offsets[0]),
        "architecture": architecture,
        "dual": dual.z.reshape(*outputs, *architecture.shape),
        "_network": network,
        "_found": found,
        "_kernels": conv,
        "_channel_axis": task.data.axis,
        "_x": task.data.x,
        "_dual_variables": dual.a.reshape(-1, *outputs) / task.scale,
        "_dual_tails": None,
        "_solver_cost": network.cost,
    }
