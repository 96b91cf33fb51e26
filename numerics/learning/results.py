"""What `max_margin` and `fit` return in common, and the way back to it from the solvers' units."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from numerics.arrays import Array, channels_first, real_array
from numerics.learning.solving import LossBracket
from numerics.learning.summation import exact_product, rounding
from numerics.learning.task import Task
from numerics.network import Network
from numerics.programs.optima import full_kernel_optimum
from numerics.solution import Solution, require_gap, widened
from theory.architecture import Architecture
from theory.errors import InvalidInput, NotConverged

_OUTPUT_ROUNDING = 1e-10  # an output whose floating-point sum may be off by more than this, relative, is summed exactly
_NETWORK_ROUNDING = 1e-9  # compressing a network keeps its predictor to this, so no tolerance can ask for more
_ADVICE = (
    "Ask for a larger tol. If a feature is huge and nearly constant, or the samples are nearly dependent, the cause is "
    "rounding in the outputs: centre and rescale the features"
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Learned(Solution):
    """A predictor learned from samples, with its `bias`, which is 0 unless one was asked for.

    `classes` holds the label that stands for -1 and then the one that stands for +1. For cross-entropy it has the label
    of each output, and for real targets it is None. With M outputs, `predictor`, `bias` and `dual` have a first axis of
    that length.
    """

    bias: Any  # a float, or an array (M,)
    classes: tuple[Any, ...] | None
    _biased: bool
    _x: Array
    _y: Array
    _dual_variables: Array  # a, one for each sample, with dual = a @ x
    _dual_tails: Array | None  # a correction below their last digits, where that sum cancels
    _solver_cost: float  # that of the solver's network

    _advice: ClassVar[str] = _ADVICE

    def predict(self, x: ArrayLike) -> Array:
        """Return <predictor, x_n> + bias for one sample, or for each of a batch. Several outputs are the last axis."""
        outputs = self.architecture.output_shape
        samples, shape = real_array("x", x), self.predictor.shape[len(outputs) :]
        if samples.shape[-len(shape) :] != shape:
            raise InvalidInput(f"x has shape {samples.shape}; its last axes must be those of a sample, {shape}")
        flat = _outputs(samples.reshape(-1, math.prod(shape)), self.predictor, self.bias)
        return flat.reshape(samples.shape[: -len(shape)] + outputs)[()]

    @property
    def _w(self) -> Array:
        if self.architecture.outputs is None:
            return super()._w
        return np.array([channels_first("w", each, self._channel_axis) for each in self.predictor])

    @property
    def _cost(self) -> float:
        return self._solver_cost

    def _finished(self, network: Network) -> Network:
        return self._agreeing(Network._of(self.architecture, network.conv, network.linear, self.bias))

    def _agreeing(self, network: Network) -> Network:
        """Return the network, or refuse it if its outputs on the samples are not those of `predict`."""
        expected = _outputs(self._x.reshape(len(self._x), -1), self._w, self.bias)
        allowed = max(self._tol, _NETWORK_ROUNDING) * self._output_sizes(expected)
        errors = np.abs(network(self._x).reshape(expected.shape) - expected)
        if (errors > allowed + 4 * np.spacing(np.abs(expected))).any():
            worst = int((errors - allowed).max(axis=1).argmax())
            raise NotConverged(
                f"no network of floats was found with this predictor's outputs: that of sample {worst}, counted from "
                f"0, is off by {errors[worst].max():.2g}. A convolution mixes the features, and they reach "
                f"{np.abs(self._x[worst]).max():.2g} there. Use .predict, or centre and rescale the features",
                self.lower,
                self.upper,
            )
        return network

    def _output_sizes(self, outputs: Array) -> Array | float:
        """Return what an error in each output is measured against."""
        if self.classes is not None:
            return np.maximum(np.abs(outputs), 1)
        if self._biased:
            return float(np.ptp(self._y))
        return float(np.abs(self._y).max())

    def _witnesses(self) -> dict[str, Any]:
        """Return the certificate's predictor and bias."""
        return {"bias": self.bias if self._biased else None, "predictor": self._w}

    def _certificate_weights(self, factor: float) -> Array:
        """Return `factor` times the dual variables, in one row or, with their tails, in two."""
        weights = factor * self._dual_variables
        if self._dual_tails is None:
            return weights
        lost = exact_product(self._dual_variables[:, None], np.array([factor]), -weights)
        return np.array([weights, lost + factor * self._dual_tails])


def _outputs(x: Array, predictor: Array, bias: Array | float) -> Array:
    """Return the outputs (N, M) on flat samples, with exact sums where their terms cancel."""
    w, biases = predictor.reshape(-1, x.shape[1]), np.atleast_1d(bias)
    outputs = x @ w.T + biases
    cancelling = rounding(x, w.T) > _OUTPUT_ROUNDING * np.abs(outputs)
    for output, samples in enumerate(cancelling.T):
        outputs[samples, output] = exact_product(x[samples], w[output], biases[output])
    return np.asarray(outputs)


def callers_bracket(task: Task, found: LossBracket, tol: float) -> tuple[float, float]:
    """Return the bracket in the caller's units, or raise NotConverged if it is wider than `tol`."""
    lower, upper = widened(found.lower, found.upper, task.gain)
    require_gap(lower, upper, tol, _ADVICE)
    return lower, upper


def learned_fields(
    task: Task, found: LossBracket, architecture: Architecture, tol: float, penalty: float = 1.0
) -> dict[str, Any]:
    """Return the fields of `Learned` but for `classes`, or raise NotConverged if there is no network."""
    lower, upper = widened(found.lower, found.upper, penalty * task.gain)
    if upper == math.inf:
        require_gap(lower, upper, tol, _ADVICE)
    primal, dual, shape = found.primal, found.dual, task.data.shape
    conv, linear = primal.layers
    if conv is None and primal.predictor.any():  # a group norm's solver has no kernels, but Theorem 12 gives them
        conv = full_kernel_optimum(primal.predictor.reshape(shape)).primal.conv
    elif conv is None:
        conv = np.zeros(architecture.side)
    return {
        "lower": lower,
        "upper": upper,
        "predictor": task.data.arranged(task.predictor(primal.predictor)),
        "architecture": architecture,
        "dual": dual.z.reshape(shape),
        "bias": task.bias(primal.predictor, primal.bias)[0],
        "_kernels": conv.reshape(-1, architecture.inputs, *architecture.kernel_size),
        "_linear": None if linear is None else linear.reshape(-1, *architecture.positions) * task.gain,
        "_channel_axis": task.data.axis,
        "_biased": task.biased,
        "_x": task.data.x,
        "_y": task.y,
        "_tol": tol,
        "_dual_variables": dual.a / task.scale,
        "_dual_tails": None if dual.tail is None else dual.tail / task.scale,
        "_solver_cost": primal.cost * task.gain,
    }
