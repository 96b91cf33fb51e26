"""Between a user's own torch layers and `numerics.Network`."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import nn

from numerics.network import Network
from theory.architecture import Architecture, Shape
from theory.errors import InvalidInput
from training.models.blueprint import sample_shape
from training.models.layers import Layers, find_layers, float64_copy, run
from training.models.module import ConvNet, blueprint_of, convolution, torch_order
from training.models.pools import pool_layer
from training.models.reading import read

_ZERO_PADS = (nn.ZeroPad1d, nn.ZeroPad2d, nn.ZeroPad3d)
_CIRCULAR_PADS = (nn.CircularPad1d, nn.CircularPad2d, nn.CircularPad3d)
_SHAPE_IS_NEEDED = "shape is needed, since layers do not record their input's: pass (channels, *spatial)"


def to_network(model: nn.Module, shape: Shape | None = None, *, drop_bias: bool = False) -> Network:
    """Return the Network that computes the same function as a linear torch model.

    `model` is a ConvNet, or any module made of one Conv1d, Conv2d or Conv3d, optionally an average pool, and one
    Linear. `shape` is a sample's, (R, *spatial); it may be left out for a ConvNet, and in 1-D with no stride or pool.
    The padding, of zeros or circular, may be inside the layer or before it: a copy of the model is run to find out, and
    to check that it is linear.

    A ConvNet keeps its weights. Plain layers lack the paper's 1/sqrt(D), so each is multiplied by D^(1/4), and `.cost`
    is sqrt(D) times the squared norm of all their parameters but the last bias. Pruned, normalised and parametrised
    layers give the weights that they compute with. `drop_bias` leaves out the biases of both layers.
    """
    layers = find_layers(float64_copy(model))
    if shape is None and isinstance(layers.model, ConvNet):
        shape = layers.model.architecture.shape
    sample = sample_shape(_signal_shape(layers) if shape is None else shape)
    if sample[0] != layers.conv.weight.shape[1] or len(sample) != len(layers.conv.kernel_size) + 1:
        raise InvalidInput(f"shape={sample} must be (input channels, *spatial) of an input to {layers.conv}")
    reading = read(layers, sample)
    network = reading.checked_network(reading.own_geometry())
    return Network._of(network.architecture, network.conv, network.linear) if drop_bias else network


def _signal_shape(layers: Layers) -> Shape:
    """Return the shape of the one signal that gives the Linear layer as many positions as it reads."""
    _, conv, linear = layers
    if conv.stride != (1,):
        raise InvalidInput(_SHAPE_IS_NEEDED)
    channels, inputs, taps = conv.weight.shape  # a lazy layer that was loaded has its weights before it knows its sizes
    positions = linear.weight.shape[1] // channels
    # Without a pool, a signal of any length gains or loses the same number of positions. So measure it on a long one.
    length = positions + (taps - 1) * conv.dilation[0] + 1
    passage = run(layers, np.ones((2, inputs, length)))
    if passage.conv_input is None or passage.linear_input is None:
        raise InvalidInput(_SHAPE_IS_NEEDED)
    found = Architecture.of(passage.conv_input.shape[1:], taps, conv.padding, 1, conv.dilation).positions[0]
    if passage.linear_input[0].size != channels * found:
        raise InvalidInput(_SHAPE_IS_NEEDED)
    return inputs, length + positions - found


def to_layers(network: Network) -> nn.Sequential:
    """Return plain float64 layers (any padding, a convolution, any pool, Flatten, Linear) that compute `network`.

    They map (N, R, *spatial) to (N, M), with M = 1 for one output. Each layer has a bias if the network's is not zero.
    The squared norm of all parameters but the last bias is network.cost / sqrt(D).
    """
    net, linear = blueprint_of(network), network.linear
    pads: list[nn.Module] = []
    padding: dict[str, Any] = {}  # what the convolution does by itself, where that is enough
    if net.is_circulant:
        padding = {"padding": "same", "padding_mode": "circular"}
        # Torch centres each window on its position, where a Network's window starts there.
        linear = np.roll(linear, [reach // 2 for reach in net.reach], range(-len(net.reach), 0))
    elif net.padding == "circular":
        pads = _wraps(net)
    elif all(before == after for before, after in net.zeros):
        padding = {"padding": [before for before, _ in net.zeros]}
    else:
        pads = [_ZERO_PADS[len(net.spatial) - 1](torch_order(net.zeros))]
    outputs, root = net.outputs or 1, math.sqrt(math.sqrt(net.pixels))
    with torch.device("meta"):  # Draws nothing from the caller's random stream.
        first = convolution(replace(net, bias=False), **padding)
        last = nn.Linear(linear.size // outputs, outputs, bias=False)
    first.weight = nn.Parameter(torch.tensor(network.conv / root))
    last.weight = nn.Parameter(torch.tensor(linear.reshape(outputs, -1) / root))
    if network.conv_bias.any():
        first.bias = nn.Parameter(torch.tensor(network.conv_bias / root))
    if np.any(network.bias):
        last.bias = nn.Parameter(torch.tensor(np.reshape(network.bias, outputs)))
    pools = [] if net.pool is None else [pool_layer(net)]
    return nn.Sequential(*pads, first, *pools, nn.Flatten(), last)


def _wraps(net: Architecture) -> list[nn.Module]:
    """Return layers that continue each axis periodically past its end. Each of torch's at most doubles an axis."""
    layers: list[nn.Module] = []
    length, wanted = np.array(net.spatial), np.add(net.spatial, net.reach)
    while (length < wanted).any():
        more = np.minimum(length, wanted - length)
        layers.append(_CIRCULAR_PADS[len(more) - 1](torch_order([(0, count) for count in more.tolist()])))
        length = length + more
    return layers
