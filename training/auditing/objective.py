"""A model's objective in torch's units, and the same problem in the units of `numerics.fit`.

Let the kernels U, the linear layer V and the convolution's bias beta have the decays d_U, d_V and d_beta. Scaling U and
beta up and V down changes no output, so only sqrt(d_U d_V) matters. A bias with another decay than U's is a bias with
U's decay on samples that are divided by g = sqrt(d_U / d_beta). With the paper's 1/sqrt(D), that makes

    penalty = sqrt(d_U d_V) / (2 g sqrt(D)),     on the samples x / g,

and both objectives have the same value.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from numerics.arrays import Array
from numerics.fit import fit
from numerics.fit_results import Fit
from numerics.network import Network
from numerics.patches import Patches
from numerics.solver.interior_point import Progress
from theory.certificates.problem import WeightDecay
from training.auditing.losses import TorchLoss
from training.models.reading import Geometry, Reading, Weights


@dataclass(frozen=True, eq=False)
class Objective:
    """The mean `loss` plus the `decay`, for plain layers on the samples `x` that `geometry.architecture` reads."""

    reading: Reading
    geometry: Geometry
    x: Array
    loss: TorchLoss
    decay: WeightDecay

    @property
    def is_infimum(self) -> bool:
        """Whether the only free bias is the convolution's, which reaches the outputs only through decayed weights."""
        return self.decay.conv_bias == 0 and self.decay.linear_bias != 0

    def terms(self, weights: Weights) -> tuple[float, float]:
        """Return the mean loss and the weight decay of these parameters."""
        network = self._network(weights)
        outputs = self.x.reshape(len(self.x), -1) @ network.predictor.reshape(self.loss.outputs, -1).T + network.offset
        pairs = zip(self.decay, weights, strict=True)
        decay = sum(rate / 2 * float(np.vdot(array, array)) for rate, array in pairs if rate and array is not None)
        return self.loss.mean(outputs), decay

    def solve(self, tol: float, progress: Progress | None) -> Fit:
        """Return the fit whose bracket holds the least objective."""
        net, decay, g = self.geometry.architecture, self.decay, self._bias_gain
        is_free = 0 in (decay.conv_bias, decay.linear_bias)
        result: Fit = fit(
            self.x if g == 1 else self.x / g,
            kernel_size=net.kernel_size,
            penalty=math.sqrt(decay.conv) * math.sqrt(decay.linear) / (2 * g * math.sqrt(net.pixels)),
            bias=is_free or decay.linear_bias is not None,
            bias_penalty=0.0 if is_free else (decay.linear_bias or 0.0) / 2,
            conv_bias=bool(decay.conv_bias) and not is_free,
            channel_axis=1,
            tol=tol,
            progress=progress,
            **self.loss.for_fit(),
            **net.keywords,
        )
        return result

    def weights(self, network: Network, allowance: float) -> Weights:
        """Return the model's parameters for a network of the fit. Near an infimum, they cost `allowance` more."""
        decay, channels, outputs = self.decay, network.channels, self.loss.outputs
        product = 1 / (self._bias_gain * math.sqrt(network.architecture.pixels))
        ratio = math.sqrt(decay.linear) / math.sqrt(decay.conv)
        first, second = math.sqrt(product * ratio), math.sqrt(product / ratio)
        conv, conv_bias = first * network.conv, first * self._bias_gain * network.conv_bias
        linear, bias = second * network.linear.reshape(outputs, channels, -1), np.reshape(network.bias, outputs)
        if self.is_infimum and bias.any():
            # One more channel, with no kernel, is a constant. The larger it is, the less it costs to read.
            row = Patches(network.architecture.one_output).pooling.forward(np.ones(network.architecture.conv_positions))
            readers = np.outer(bias, row) / np.vdot(row, row)
            size = 2.0 ** math.ceil(math.log2(np.linalg.norm(readers) * math.sqrt(decay.linear / (2 * allowance))))
            conv, conv_bias = np.concatenate([conv, np.zeros_like(conv[:1])]), np.append(conv_bias, size)
            linear, bias = np.concatenate([linear, readers[:, None] / size], axis=1), np.zeros(outputs)
        return Weights(
            conv,
            linear[:, :, np.argsort(self.geometry.order)].reshape(outputs, -1),
            None if decay.conv_bias is None else conv_bias,
            None if decay.linear_bias is None else bias,
        )

    def certificate(self, solved: Fit, network: Network) -> dict[str, Any]:
        """Return the certificate that states this objective, from its fit and a network that attains its value."""
        net, g = network.architecture, self._bias_gain
        on_x = Network._of(net, network.conv / g, network.linear, network.bias, network.conv_bias)
        x = self.x if self.loss.weights is None else self.x[self.loss.weights > 0]
        return solved._certificate(x, on_x, predictor=solved._w / g, bias=network.bias, weight_decay=self.decay)

    @property
    def _bias_gain(self) -> float:
        """g, which is 1 where the convolution's bias is absent or of no use."""
        decay = self.decay
        return math.sqrt(decay.conv) / math.sqrt(decay.conv_bias) if decay.conv_bias and decay.linear_bias != 0 else 1.0

    def _network(self, weights: Weights) -> Network:
        return replace(self.reading, gain=1.0).network(self.geometry, weights)  # x has the model's own factor in it
