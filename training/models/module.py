"""The paper's network as an ordinary torch module."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from numerics.arrays import Array, KernelSize, Shape
from numerics.network import Network
from theory.errors import InvalidInput
from training.models.architecture import Activation, Architecture, Padding

CONVOLUTIONS = (nn.Conv1d, nn.Conv2d, nn.Conv3d)


def pad(x: Tensor, architecture: Architecture) -> Tensor:
    """Add K-1 entries after the end of each spatial axis: to the right of an image, and below it."""
    widths = [width for size in reversed(architecture.kernel_size) for width in (0, size - 1)]
    return nn.functional.pad(x, widths, mode="circular" if architecture.padding == "circular" else "constant")


class ConvNet(nn.Module):
    """f(x) = linear(activation(conv(x / sqrt(D)))), the network of eq. 2, with D the number of pixels.

    `shape` is a sample's, (R, *spatial), with one to three spatial axes. The module maps (N, R, *spatial) to (N,).
    `conv` and `linear` are torch's own layers, with torch's own initialisation.
    """

    def __init__(
        self,
        shape: Shape,
        kernel_size: KernelSize,
        channels: int,
        *,
        padding: Padding = "circular",
        activation: Activation = "linear",
        bias: bool = False,
    ) -> None:
        super().__init__()
        self.architecture = net = Architecture.checked(shape, kernel_size, channels, padding, activation, bias)
        convolution: type[nn.Module] = CONVOLUTIONS[len(net.spatial) - 1]
        self.conv = convolution(net.shape[0], net.channels, net.kernel_size, bias=net.bias)
        self.linear = nn.Linear(net.channels * net.pixels, 1, bias=net.bias)

    def forward(self, x: Tensor) -> Tensor:
        net = self.architecture
        if x.shape[1:] != net.shape:
            raise InvalidInput(f"x has shape {tuple(x.shape)}; this network takes (N, {str(net.shape)[1:]}")
        hidden = self.conv(pad(x, net) / math.sqrt(net.pixels))
        output: Tensor = self.linear((hidden.relu() if net.activation == "relu" else hidden).flatten(1))
        return output.squeeze(1)

    def extra_repr(self) -> str:
        net = self.architecture
        return f"shape={net.shape}, padding={net.padding!r}, activation={net.activation!r}"

    @classmethod
    def from_network(cls, network: Network) -> "ConvNet":
        """Return the float64 module with the same weights as `network`, and so the same predictor and cost."""
        return with_weights(architecture_of(network), [network.conv, network.linear])


def architecture_of(network: Network) -> Architecture:
    if not isinstance(network, Network):
        raise InvalidInput(f"network must be a numerics.Network, not a {type(network).__name__}")
    shape = (network.conv.shape[1], *network.linear.shape[1:])
    return Architecture.checked(shape, network.kernel_size, network.channels, "circular", "linear", False)


def with_weights(net: Architecture, weights: Sequence[Array]) -> ConvNet:
    """Return the float64 module that has these weights, in the order of `net.weight_shapes`."""
    with torch.device("meta"):  # Draws nothing from the caller's random stream.
        module = ConvNet(
            net.shape, net.kernel_size, net.channels, padding=net.padding, activation=net.activation, bias=net.bias
        )
    names = ["conv.weight", "linear.weight", "conv.bias", "linear.bias"]
    state = {
        name: torch.tensor(array, dtype=torch.float64).reshape(module.get_parameter(name).shape)
        for name, array in zip(names, weights, strict=False)
    }
    module.load_state_dict(state, assign=True)
    return module
