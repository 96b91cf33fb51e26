"""Between a user's own torch layers and `numerics.Network`."""

import copy
import math
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from numerics.arrays import Array, real_array
from numerics.network import Network
from theory.architecture import Architecture, Shape
from theory.errors import InvalidInput
from training.models.blueprint import sample_shape
from training.models.module import CONVOLUTIONS, ConvNet, blueprint_of, convolution, torch_order

Conv: TypeAlias = nn.Conv1d | nn.Conv2d | nn.Conv3d

# A model is compared with its layers' predictor in float64. Rounding is far below this, and a wrong guess far above.
AGREEMENT = 1e-9
# Inputs of several sizes, since a smooth activation looks linear on small ones and a clamp on all but large ones.
PROBE_SCALES = (1e-4, 1.0, 1.0, 1.0, 1e4, 1e8)

_ZERO_PADS = (nn.ZeroPad1d, nn.ZeroPad2d, nn.ZeroPad3d)
_CIRCULAR_PADS = (nn.CircularPad1d, nn.CircularPad2d, nn.CircularPad3d)


def to_network(model: nn.Module, shape: Shape | None = None, *, drop_bias: bool = False) -> Network:
    """Return the Network that computes the same function as a linear torch model.

    `model` is a ConvNet, or any module made of one Conv1d, Conv2d or Conv3d and one Linear with a single output.
    `shape` is a sample's, (R, *spatial); it may be left out for a ConvNet, and in 1-D at stride 1. The padding, of
    zeros or circular, may be inside the layer or before it: a copy of the model is run to find out, and to check that
    it is linear.

    A ConvNet keeps its weights. Plain layers lack the paper's 1/sqrt(D), so each is multiplied by D^(1/4), and
    `.cost` is sqrt(D) times their squared norm. Biases must be zero, unless `drop_bias` says to leave them out.
    """
    if not isinstance(model, nn.Module):
        raise InvalidInput(f"model must be a torch.nn.Module, not a {type(model).__name__}")
    model = copy.deepcopy(model).cpu().double().eval().requires_grad_(False)
    conv, linear = _layers(model)
    shape = _input_shape(model, conv, linear, shape)
    for layer in (conv, linear):
        if layer.bias is not None:
            if layer.bias.any() and not drop_bias:
                raise InvalidInput(f"{layer} has a bias, which a Network lacks; pass drop_bias=True to leave it out")
            layer.bias.zero_()

    net, order = _architecture(model, conv, shape)
    if linear.in_features != conv.out_channels * math.prod(net.positions):
        raise InvalidInput(f"{linear} should read {conv.out_channels} channels of shape {net.positions}")
    u, v = real_array("the convolution's weight", conv.weight), real_array("the linear layer's weight", linear.weight)
    v = v.reshape(len(u), *net.positions)[np.ix_(range(len(u)), *order)]
    probes = np.random.default_rng(0).standard_normal((len(PROBE_SCALES), *shape))
    outputs = [_output(model, probe * scale) / scale for probe, scale in zip(probes, PROBE_SCALES, strict=True)]
    for gain in (math.sqrt(net.pixels), 1.0):
        network = Network(u * math.sqrt(gain), v * math.sqrt(gain), shape=net.spatial, **net.keywords)
        if np.abs(outputs - network(probes)).max() <= gain * AGREEMENT * np.linalg.norm(u) * np.linalg.norm(v):
            return network
    raise InvalidInput(
        "the model does not compute its two layers with nothing between them; a Network has no activation, "
        "normalisation or rescaling, and pads every axis with zeros or every axis circularly"
    )


def to_layers(network: Network) -> nn.Sequential:
    """Return plain float64 layers (any padding, a convolution, Flatten, Linear) that compute `network`'s predictor.

    They map (N, R, *spatial) to (N, 1), and their squared norm is network.cost / sqrt(D).
    """
    net, linear = blueprint_of(network), network.linear
    pads: list[nn.Module] = []
    own: dict[str, Any] = {}
    if net.is_circulant:
        own = {"padding": "same", "padding_mode": "circular"}
        linear = np.roll(linear, [reach // 2 for reach in net.reach], range(1, linear.ndim))
    elif net.padding == "circular":
        pads = _wraps(net)
    elif all(before == after for before, after in net.zeros):
        own = {"padding": [before for before, _ in net.zeros]}
    else:
        pads = [_ZERO_PADS[len(net.spatial) - 1](torch_order(net.zeros))]
    with torch.device("meta"):
        layers = nn.Sequential(*pads, convolution(net, **own), nn.Flatten(), nn.Linear(linear.size, 1, bias=False))
    weights = {f"{len(pads)}.weight": network.conv, f"{len(pads) + 2}.weight": linear.reshape(1, -1)}
    layers.load_state_dict({name: torch.tensor(w / net.pixels**0.25) for name, w in weights.items()}, assign=True)
    return layers


def _wraps(net: Architecture) -> list[nn.Module]:
    """Return layers that continue each axis periodically past its end. Each of torch's at most doubles an axis."""
    layers: list[nn.Module] = []
    length, wanted = np.array(net.spatial), np.add(net.spatial, net.reach)
    while (more := np.minimum(length, wanted - length)).any():
        layers.append(_CIRCULAR_PADS[len(more) - 1](torch_order([(0, count) for count in more.tolist()])))
        length = length + more
    return layers


def _layers(model: nn.Module) -> tuple[Conv, nn.Linear]:
    convs = [layer for layer in model.modules() if isinstance(layer, CONVOLUTIONS)]
    linears = [layer for layer in model.modules() if isinstance(layer, nn.Linear)]
    if len(convs) != 1 or len(linears) != 1:
        raise InvalidInput(
            f"the model has {len(convs)} convolutions and {len(linears)} Linear layers; it needs one each"
        )
    conv, linear = convs[0], linears[0]
    if conv.groups != 1:
        raise InvalidInput(f"{conv} must have groups=1")
    if conv.padding_mode not in ("zeros", "circular"):
        raise InvalidInput(f"{conv} has padding_mode={conv.padding_mode!r}; a Network pads with zeros or circularly")
    if linear.out_features != 1:
        raise InvalidInput(f"{linear} must have one output; for two classes, keep the difference of its rows")
    return conv, linear


def _input_shape(model: nn.Module, conv: Conv, linear: nn.Linear, shape: Shape | None) -> Shape:
    if shape is None and isinstance(model, ConvNet):
        shape = model.architecture.shape
    if shape is None:
        if conv.stride != (1,):
            raise InvalidInput("shape is needed, since layers do not record their input's: pass (channels, *spatial)")
        positions = linear.in_features // conv.out_channels
        # At stride 1, a signal and its output differ in length by a constant. Measure it on a signal that is too long.
        reach = (conv.kernel_size[0] - 1) * conv.dilation[0]
        added = _padded(model, conv, np.ones((conv.in_channels, positions + reach))).shape[-1] - (positions + reach)
        shape = (conv.in_channels, positions + reach - added)
    shape = sample_shape(shape)
    if shape[0] != conv.in_channels or len(shape) != len(conv.kernel_size) + 1:
        raise InvalidInput(f"shape={shape} must be (input channels, *spatial) of an input to {conv}")
    return shape


def _architecture(model: nn.Module, conv: Conv, shape: Shape) -> tuple[Architecture, list[list[int]]]:
    """Return the geometry, and for each axis the model's position that each of its positions is.

    The pixels are numbered from 1 and sent through the padding, so that each entry says where it came from.
    """
    pixels, steps = math.prod(shape[1:]), {"stride": conv.stride, "dilation": conv.dilation}
    padded = _padded(model, conv, np.broadcast_to(np.arange(1.0, pixels + 1).reshape(shape[1:]), shape))
    if padded.ndim != len(shape) - 1 or not padded.max() > 0 or np.less(padded.shape, shape[1:]).any():
        raise InvalidInput(f"the model must only pad its input of shape {shape} before {conv}")
    unpadded = Architecture.of((shape[0], *padded.shape), conv.kernel_size, "valid", **steps)
    if not padded.all() or (padded.shape == shape[1:] and any(unpadded.reach)):
        befores = np.argwhere(padded)[0].tolist()
        zeros = [(b, n - d - b) for b, n, d in zip(befores, padded.shape, shape[1:], strict=True)]
        net = Architecture.of(shape, conv.kernel_size, zeros, **steps)
        return net, [list(range(count)) for count in net.positions]
    net = Architecture.of(shape, conv.kernel_size, "circular", **steps)
    corner = np.unravel_index((round(padded.flat[0] / padded.max() * pixels) - 1) % pixels, net.spatial)
    order = []
    for first, count, size, stride in zip(corner, unpadded.positions, net.spatial, net.stride, strict=True):
        starts = (first + stride * np.arange(count)) % size
        if sorted(starts) != list(range(0, size, stride)):
            raise InvalidInput(
                f"the windows of {conv} must start once at each of the pixels 0, {stride}, {2 * stride}, ... of an "
                "axis, as a Network's do; with a stride, pad circularly after the end alone"
            )
        order.append(np.argsort(starts).tolist())
    return net, order


def _padded(model: nn.Module, conv: Conv, sample: Array) -> Array:
    """Return the first channel of what the taps of `conv` slide over, when the model is given `sample`."""
    seen: list[Tensor] = []
    with conv.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])):
        try:
            _output(model, sample)
        except InvalidInput:
            if not seen:  # a later layer may refuse this shape, and is checked once the geometry is known
                raise
    if not seen or seen[0].ndim != sample.ndim + 1:
        raise InvalidInput(f"the model does not pass a batch of shape {(1, *sample.shape)} to {conv}")
    own = Architecture.of(seen[0].shape[1:], conv.kernel_size, conv.padding, conv.stride, conv.dilation)
    widths, channel = own.zeros, seen[0][0, 0].numpy()
    return np.pad(channel, widths, mode="wrap") if conv.padding_mode == "circular" else np.pad(channel, widths)


def _output(model: nn.Module, sample: Array) -> float:
    try:
        return float(model(torch.tensor(sample[None])))
    except (RuntimeError, TypeError, NotImplementedError) as error:
        raise InvalidInput(
            f"the model does not map a batch of shape {(1, *sample.shape)} to one number ({error}); it must flatten "
            "the channels before the Linear layer"
        ) from None
