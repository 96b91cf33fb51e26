"""What a call of `train` returns."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from numerics.arrays import Array
from numerics.network import Network
from theory.architecture import whole_number
from theory.errors import InvalidInput
from training.engine.settings import Settings
from training.models.blueprint import Blueprint, output_bias

if TYPE_CHECKING:
    from training.models.module import ConvNet

Status: TypeAlias = Literal["converged", "diverged", "not separated", "out of epochs"]

# A trial is an outlier when its weight norm exceeds the lower quartile by this factor, or is infinite.
# The median would not do: with one ReLU channel, half of the trials can stop at the same poor point.
OUTLIER_FACTOR = 1.25


def outliers(weight_norm: Array) -> NDArray[np.intp]:
    """Return the indices of the trials that are outliers."""
    quartile = np.quantile(weight_norm, 0.25, method="inverted_cdf")
    return np.flatnonzero(np.isinf(weight_norm) | (weight_norm > OUTLIER_FACTOR * quartile))


@dataclass(frozen=True, eq=False)
class History:
    """The loss checks of one trial: when each was made, log10 of the loss, and the weight norm at unit margin."""

    epoch: Array
    log10_loss: Array
    weight_norm: Array


@dataclass(frozen=True, eq=False, repr=False)
class Runs:
    """Every trial of one training call, none dropped.

    `weights` holds U, V and any biases as trained: with trials on the first axis, not scaled to unit margin, and for
    a convolution that is not divided by sqrt(D). `margin` is min_n y_n f(x_n) for those weights.
    """

    architecture: Blueprint
    settings: Settings
    seed: int
    device: str
    status: tuple[Status, ...]
    history: tuple[History, ...]
    margin: Array
    weights: tuple[Array, ...]

    @property
    def weight_norm(self) -> Array:
        """|U|^2 + |V|^2 at unit margin, in the paper's scaling; inf for a trial that diverged or did not separate."""
        return np.array([history.weight_norm[-1] for history in self.history])

    @property
    def log10_loss(self) -> Array:
        """log10 of the loss at which each trial stopped."""
        return np.array([history.log10_loss[-1] for history in self.history])

    @property
    def epochs(self) -> NDArray[np.int64]:
        """The epoch at which each trial stopped."""
        return np.array([history.epoch[-1] for history in self.history], dtype=np.int64)

    @property
    def outliers(self) -> NDArray[np.intp]:
        """The trials whose weight norm is infinite, or more than 25% above the lower quartile."""
        return outliers(self.weight_norm)

    def network(self, trial: int = 0) -> Network:
        """Return a trial without an activation, scaled to unit margin, so that its cost is `weight_norm[trial]`.

        The biases of both layers add one constant to the output, which becomes the network's bias.
        """
        net = self.architecture
        if net.activation != "linear":
            raise InvalidInput("a Network is linear, and these networks have a ReLU; use .module(trial)")
        conv, linear, *biases = self._at_unit_margin(trial)
        bias = output_bias(linear, *biases) if biases else 0.0
        return Network(conv, linear, bias=bias, shape=net.spatial, **net.keywords)

    def module(self, trial: int = 0) -> "ConvNet":
        """Return any trial as a float64 torch module, scaled to unit margin."""
        from training.models.module import with_weights

        return with_weights(self.architecture, self._at_unit_margin(trial))

    def _at_unit_margin(self, trial: int) -> list[Array]:
        """Return a trial's weights, scaled to a least margin of 1, for a convolution that is divided by sqrt(D)."""
        count = len(self.status)
        if whole_number("trial", trial, least=-count) >= count:
            raise InvalidInput(f"trial={trial} must be less than the number of trials, {count}")
        if np.isinf(self.weight_norm[trial]):
            raise InvalidInput(f"trial={trial} ended as {self.status[trial]!r}, so no scaling gives it unit margin")
        root = np.sqrt(self.architecture.pixels)
        scale = np.sqrt(root / self.margin[trial])
        scales = [scale, scale, scale / root, scale**2 / root]  # for U, V, and the biases of the two layers
        return [array[trial] * factor for array, factor in zip(self.weights, scales, strict=False)]

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in Counter(self.status).items())
        return (
            f"Runs({counts}; median weight norm {np.median(self.weight_norm):.6g}; outliers {self.outliers.tolist()})"
        )
