"""The paper's network as an ordinary torch module."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from numerics.arrays import Array
from numerics.network import Network
from theory.architecture import Architecture, KernelSize, Padding, Pool, Shape, Steps
from theory.errors import InvalidInput
from training.models.blueprint import Activation, Blueprint, sample_shape
from training.models.pools import pool_layer

CONVOLUTIONS = (nn.Conv1d, nn.Conv2d, nn.Conv3d)


def torch_order(pairs: Sequence[tuple[int, int]]) -> Any:
    """Return (before, after) pairs as torch's padding functions take them: flat, and from the last axis."""
    return tuple(count for pair in reversed(pairs) for count in pair)


def pad(x: Tensor, net: Architecture) -> Tensor:
    """Extend (N, R, *spatial), so that a convolution without padding of its own computes the architecture's."""
    if net.padding != "circular":
        return nn.functional.pad(x, torch_order(net.padding))
    # Torch's circular padding wraps at most once, and a dilated kernel may wrap more often.
    for axis, (size, reach) in enumerate(zip(net.spatial, net.reach, strict=True), start=2):
        x = x.index_select(axis, torch.arange(size + reach, device=x.device) % size)
    return x


def convolution(net: Blueprint, **padding: Any) -> nn.Module:
    """Return torch's layer for the convolution of `net`."""
    layer: type[nn.Module] = CONVOLUTIONS[len(net.spatial) - 1]
    return layer(
        net.inputs, net.channels, net.kernel_size, stride=net.stride, dilation=net.dilation, bias=net.bias, **padding
    )


class ConvNet(nn.Module):
    """f(x) = linear(pool(activation(conv(x / sqrt(D))))), the network of eq. 2, with D the number of pixels.

    `shape` is a sample's, (R, *spatial), with one to three spatial axes. The module maps (N, R, *spatial) to (N,), or
    to (N, M) for M `outputs`. `pool` is that of `numerics.Network`, and `bias` gives both layers one.
    `conv` and `linear` are torch's own layers, with torch's own initialisation.
    """

    def __init__(
        self,
        shape: Shape,
        kernel_size: KernelSize,
        channels: int,
        *,
        padding: Padding = "circular",
        stride: Steps = 1,
        dilation: Steps = 1,
        pool: Pool = None,
        outputs: int | None = None,
        activation: Activation = "linear",
        bias: bool = False,
    ) -> None:
        super().__init__()
        net = Blueprint.checked(
            shape, kernel_size, channels, padding, stride, dilation, activation, bias, pool, outputs
        )
        self.architecture = net
        self.conv = convolution(net)
        self.pool = pool_layer(net)
        self.linear = nn.Linear(net.channels * math.prod(net.positions), net.outputs or 1, bias=net.bias)

    def forward(self, x: Tensor) -> Tensor:
        net = self.architecture
        if x.shape[1:] != net.shape:
            raise InvalidInput(
                f"x has shape {tuple(x.shape)}; this network takes (N, {', '.join(map(str, net.shape))})"
            )
        hidden = self.conv(pad(x, net) / math.sqrt(net.pixels))
        if net.activation == "relu":
            hidden = hidden.relu()
        output: Tensor = self.linear(self.pool(hidden).flatten(1))
        return output.squeeze(1) if net.outputs is None else output

    def extra_repr(self) -> str:
        net = self.architecture
        return f"shape={net.shape}, padding={net.padding!r}, activation={net.activation!r}"

    @classmethod
    def from_network(cls, network: Network) -> "ConvNet":
        """Return the float64 module with the same weights as `network`, and so the same outputs and cost.

        If the network has either bias, both layers get one. The convolution's is `conv_bias` / sqrt(D).
        """
        net = blueprint_of(network)
        weights = [network.conv, network.linear]
        if net.bias:
            weights += [network.conv_bias / math.sqrt(net.pixels), np.array(network.bias)]
        return with_weights(net, weights)


def blueprint_of(network: Network) -> Blueprint:
    """Return the description of the module that computes `network`."""
    if not isinstance(network, Network):
        raise InvalidInput(f"network must be a numerics.Network, not a {type(network).__name__}")
    has_bias = bool(np.any(network.bias) or network.conv_bias.any())
    sample_shape(network.architecture.shape)
    return Blueprint(**vars(network.architecture), channels=network.channels, bias=has_bias)


def with_weights(net: Blueprint, weights: Sequence[Array]) -> ConvNet:
    """Return the float64 module that has these weights, in the order of `net.weight_shapes`."""
    with torch.device("meta"):  # Draws nothing from the caller's random stream.
        options: dict[str, Any] = net.keywords | {
            "outputs": net.outputs,
            "activation": net.activation,
            "bias": net.bias,
        }
        module = ConvNet(net.shape, net.kernel_size, net.channels, **options)
    names = ["conv.weight", "linear.weight", "conv.bias", "linear.bias"]
    state = {
        name: torch.tensor(array, dtype=torch.float64).reshape(module.get_parameter(name).shape)
        for name, array in zip(names, weights, strict=False)
    }
    module.load_state_dict(state, assign=True)
    return module
