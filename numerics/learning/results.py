"""What `max_margin` and `fit` return in common, and the way back to it from the solvers' units."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from numerics.arrays import Array, binary_scale, real_array
from numerics.learning.data import Data
from numerics.learning.norms import Norm
from numerics.learning.solving import Found
from numerics.programs.optima import full_kernel_optimum
from numerics.solution import Solution, widened
from theory.architecture import Architecture
from theory.errors import InvalidInput

_CANCELLING = 1e3  # a pixel of z whose terms are this much larger than z loses digits that a certificate may need
_TAIL_SHARE = 1e-6  # of a weight's room: a correction past this is no longer one of rounding
_SPLITTER = 2.0**27 + 1  # Veltkamp's, which parts a float into halves whose products are exact


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Learned(Solution):
    """A predictor learned from samples, with its `bias`, which is 0 unless one was asked for."""

    bias: float
    _biased: bool
    _x: Array
    _y: Array
    _weights: Array  # signed, with dual = weights @ x
    _norm: float

    def predict(self, x: ArrayLike) -> Array:
        """Return <predictor, x_n> + bias for one sample, or for each of a batch. Its sign is the class."""
        samples, shape = real_array("x", x), self.predictor.shape
        if samples.shape[-len(shape) :] != shape:
            raise InvalidInput(f"x has shape {samples.shape}; its last axes must be those of a sample, {shape}")
        outputs: Array = np.tensordot(samples, self.predictor, len(shape))[()] + self.bias
        return outputs

    @property
    def _cost(self) -> float:
        return self._norm

    def _witnesses(self) -> dict[str, Any]:
        return {"bias": self.bias if self._biased else None, "predictor": self._w}

    def _exact_weights(self, room: Array, factor: float = 1.0) -> Array:
        """Return `factor` times the weights and, if `dual` cancels too far for floats, a row with what they lack.

        Each may move in proportion to its `room`.
        """
        x = (self._x * (self.architecture.coverage() > 0)).reshape(len(self._x), -1)
        weights, z, room = factor * self._weights, factor * self.dual.ravel(), factor * room
        sizes = np.abs(weights) @ np.abs(x)
        cancelling = sizes > _CANCELLING * np.abs(z).max()
        if not (z.any() and cancelling.any()):
            return weights
        x, z = x[:, cancelling], z[cancelling]
        if self._biased:
            x, z = np.column_stack([x, np.ones(len(x))]), np.append(z, 0)
        units = np.array([binary_scale(column) for column in x.T])
        x, z, scale = x / units, z / units, binary_scale(weights)
        terms = [a[:, None] * part for a in _halves(weights / scale) for part in _halves(x)]
        missing = [-math.fsum(column) for column in np.vstack([*terms, -z / scale]).T]
        shares = linalg.lstsq(x.T * (room / scale), missing)[0]
        return np.array([weights, shares * room]) if np.abs(shares).max() < _TAIL_SHARE else weights


def _halves(values: Array) -> tuple[Array, Array]:
    spread = _SPLITTER * values
    high = spread - (spread - values)
    return high, values - high


class Task:
    """Checked samples and a norm. The solvers see `rows`, which are (x - centre) / scale."""

    def __init__(self, data: Data, norm: Norm, biased: bool) -> None:
        self.data, self.norm, self.biased = data, norm, biased
        self.rows, self.centre, self.scale = data.rows(norm.read, biased)

    def predictor(self, found: Found, unit: float = 1.0) -> Array:
        """Return the predictor as (R, *spatial), if the targets were divided by `unit`."""
        return found.predictor.reshape(self.data.shape) * (unit / self.scale)

    def members(
        self, found: Found, architecture: Architecture, y: Array, tol: float, unit: float = 1.0, penalty: float = 1.0
    ) -> dict[str, Any]:
        """Return the fields of `Learned`, or raise NotConverged."""
        gain = unit / self.scale
        lower, upper = widened(found.lower, found.upper, penalty * gain, tol)
        w, (conv, linear) = self.predictor(found, unit), found.layers
        if conv is None:
            full = found.predictor.any()
            conv = (
                full_kernel_optimum(found.predictor.reshape(w.shape)).primal.conv
                if full
                else np.zeros(architecture.side)
            )
        return {
            "lower": lower,
            "upper": upper,
            "predictor": self.data.arranged(w),
            "architecture": architecture,
            "dual": found.z.reshape(w.shape),
            "bias": found.bias * unit - float(self.centre @ w.ravel()),
            "_kernels": conv.reshape(-1, architecture.inputs, *architecture.kernel_size),
            "_linear": None if linear is None else linear.reshape(-1, *architecture.positions) * gain,
            "_channel_axis": self.data.axis,
            "_biased": self.biased,
            "_x": self.data.x,
            "_y": y,
            "_weights": found.weights / self.scale,
            "_norm": found.cost * gain,
        }
