"""Between a user's own torch layers and `numerics.Network`."""

import copy
import math
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from numerics.arrays import Array, real_array
from numerics.network import Network
from theory.architecture import Architecture, Shape
from theory.errors import InvalidInput
from training.models.blueprint import output_bias, sample_shape
from training.models.module import CONVOLUTIONS, ConvNet, blueprint_of, convolution, torch_order

Conv: TypeAlias = nn.Conv1d | nn.Conv2d | nn.Conv3d

# A model is compared with its layers' predictor in float64. Rounding is far below this, and a wrong guess far above.
AGREEMENT = 1e-9
# The rounding error that biases leave in an output, relative to the sum of their terms' sizes.
BIAS_ROUNDING = 1e-12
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
    `.cost` is sqrt(D) times their squared norm. Pruned, normalised and parametrised layers give the weights that they
    compute with. The biases of both layers add one constant to the output, which becomes `.bias` unless `drop_bias`
    says to leave it out.
    """
    model = _float64_copy(model)
    conv, linear = _layers(model)
    shape = _input_shape(model, conv, linear, shape)
    net, order = _architecture(model, conv, shape)
    channels = len(conv.weight)
    if linear.weight.numel() != channels * math.prod(net.positions):
        raise InvalidInput(f"{linear} should read {channels} channels of shape {net.positions}")

    # The model runs before its weights are read, since pruning and weight normalisation update them in a hook.
    scales = np.array(PROBE_SCALES)
    noise = np.random.default_rng(0).standard_normal((len(scales), *shape))
    probes = noise * scales.reshape(-1, *[1] * len(shape))
    outputs = np.array([_output(model, probe) for probe in probes])

    u = real_array("the convolution's weight", conv.weight)
    v = real_array("the linear layer's weight", linear.weight).reshape(channels, *net.positions)
    v = v[np.ix_(range(channels), *order)]
    biases = [_bias(conv), _bias(linear)]
    bias = output_bias(v, *biases)
    bias_rounding = BIAS_ROUNDING * output_bias(np.abs(v), *map(np.abs, biases))
    # Plain layers compute sqrt(D) times the output of a Network with their weights, and a ConvNet computes the same.
    for gain in (math.sqrt(net.pixels), 1.0):
        network = Network(u * math.sqrt(gain), v * math.sqrt(gain), shape=net.spatial, **net.keywords)
        allowed = AGREEMENT * gain * np.linalg.norm(u) * np.linalg.norm(v) * scales + bias_rounding
        if (np.abs(outputs - bias - network(probes)) <= allowed).all():
            return network if drop_bias else Network._of(net, network.conv, network.linear, bias)
    raise InvalidInput(
        "the model does not compute its two layers with nothing between them; a Network has no activation, "
        "normalisation or rescaling, and pads every axis with zeros or every axis circularly"
    )


def to_layers(network: Network) -> nn.Sequential:
    """Return plain float64 layers (any padding, a convolution, Flatten, Linear) that compute `network`.

    They map (N, R, *spatial) to (N, 1), and the squared norm of their weights is network.cost / sqrt(D). The Linear
    layer has a bias if the network has one.
    """
    net, linear = blueprint_of(network), network.linear
    pads: list[nn.Module] = []
    padding: dict[str, Any] = {}  # what the convolution does by itself, where that is enough
    if net.is_circulant:
        padding = {"padding": "same", "padding_mode": "circular"}
        # Torch centres each window on its position, where a Network's window starts there.
        linear = np.roll(linear, [reach // 2 for reach in net.reach], range(1, linear.ndim))
    elif net.padding == "circular":
        pads = _wraps(net)
    elif all(before == after for before, after in net.zeros):
        padding = {"padding": [before for before, _ in net.zeros]}
    else:
        pads = [_ZERO_PADS[len(net.spatial) - 1](torch_order(net.zeros))]
    with torch.device("meta"):  # Draws nothing from the caller's random stream.
        first = convolution(replace(net, bias=False), **padding)
        last = nn.Linear(linear.size, 1, bias=net.bias)
    first.weight = nn.Parameter(torch.tensor(network.conv / net.pixels**0.25))
    last.weight = nn.Parameter(torch.tensor(linear.reshape(1, -1) / net.pixels**0.25))
    if net.bias:
        last.bias = nn.Parameter(torch.tensor([network.bias], dtype=torch.float64))
    return nn.Sequential(*pads, first, nn.Flatten(), last)


def _wraps(net: Architecture) -> list[nn.Module]:
    """Return layers that continue each axis periodically past its end. Each of torch's at most doubles an axis."""
    layers: list[nn.Module] = []
    length, wanted = np.array(net.spatial), np.add(net.spatial, net.reach)
    while (length < wanted).any():
        more = np.minimum(length, wanted - length)
        layers.append(_CIRCULAR_PADS[len(more) - 1](torch_order([(0, count) for count in more.tolist()])))
        length = length + more
    return layers


def _float64_copy(model: nn.Module) -> nn.Module:
    """Return a copy of `model` on the CPU, in float64 and in evaluation mode, that takes no gradients."""
    if not isinstance(model, nn.Module):
        raise InvalidInput(f"model must be a torch.nn.Module, not a {type(model).__name__}")
    model = getattr(model, "_orig_mod", model)  # what torch.compile has wrapped
    if any(isinstance(layer, torch.jit.ScriptModule) for layer in model.modules()):
        raise InvalidInput(
            "the model is scripted or traced, which hides its layers; load its state_dict() into the nn.Module that "
            "it was made from, and pass that"
        )
    if any(nn.parameter.is_lazy(weight) or weight.is_meta for weight in model.parameters()):
        raise InvalidInput(
            "the model has layers without weights, which are lazy or on the meta device; run it on a batch, or load "
            "its weights, first"
        )
    # Pruning and weight normalisation keep a tensor that is computed from parameters, which deepcopy refuses.
    attributes = [value for layer in model.modules() for value in vars(layer).values()]
    copies = {id(value): value.detach().clone() for value in attributes if isinstance(value, Tensor) and value.grad_fn}
    try:
        duplicate = copy.deepcopy(model, copies)
    except (TypeError, RuntimeError) as error:
        raise InvalidInput(f"the model cannot be copied ({error}); pass its layers in an nn.Sequential") from None
    return duplicate.cpu().double().eval().requires_grad_(False)


def _bias(layer: Conv | nn.Linear) -> Array:
    return np.zeros(len(layer.weight)) if layer.bias is None else real_array(f"the bias of {layer}", layer.bias)


def _layers(model: nn.Module) -> tuple[Conv, nn.Linear]:
    """Return the model's one convolution and its one Linear layer."""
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
    """Return the shape of a sample: `shape` once it is checked, or the one that the model implies."""
    channels, inputs = conv.weight.shape[:2]  # a lazy layer that was loaded has its weights before it knows its sizes
    if shape is None and isinstance(model, ConvNet):
        shape = model.architecture.shape
    if shape is None:
        if conv.stride != (1,):
            raise InvalidInput("shape is needed, since layers do not record their input's: pass (channels, *spatial)")
        positions = linear.weight.numel() // channels
        # The padding adds the same number of entries to a signal of any length, so measure it on a long one.
        reach = (conv.kernel_size[0] - 1) * conv.dilation[0]
        padded_length = positions + reach
        added = len(_padded(model, conv, np.ones((inputs, padded_length)))) - padded_length
        shape = (inputs, padded_length - added)
    shape = sample_shape(shape)
    if shape[0] != inputs or len(shape) != len(conv.kernel_size) + 1:
        raise InvalidInput(f"shape={shape} must be (input channels, *spatial) of an input to {conv}")
    return shape


def _architecture(model: nn.Module, conv: Conv, shape: Shape) -> tuple[Architecture, list[list[int]]]:
    """Return the geometry, and for each axis the model's position that each of its positions is.

    The pixels are numbered from 1 and sent through the padding, so that each entry says where it came from.
    """
    pixels = math.prod(shape[1:])
    steps = {"stride": conv.stride, "dilation": conv.dilation}
    numbered = np.arange(1.0, pixels + 1).reshape(shape[1:])
    padded = _padded(model, conv, np.broadcast_to(numbered, shape))
    if padded.ndim != len(shape) - 1 or not padded.max() > 0 or np.less(padded.shape, shape[1:]).any():
        raise InvalidInput(f"the model must only pad its input of shape {shape} before {conv}")
    unpadded = Architecture.of((shape[0], *padded.shape), conv.kernel_size, "valid", **steps)
    has_zeros = not padded.all()
    is_valid_padding = padded.shape == shape[1:] and any(unpadded.reach)
    if has_zeros or is_valid_padding:
        befores = np.argwhere(padded)[0].tolist()
        zeros = [(b, n - d - b) for b, n, d in zip(befores, padded.shape, shape[1:], strict=True)]
        net = Architecture.of(shape, conv.kernel_size, zeros, **steps)
        return net, [list(range(count)) for count in net.positions]
    net = Architecture.of(shape, conv.kernel_size, "circular", **steps)
    first_number = round(padded.flat[0] / padded.max() * pixels)  # a ConvNet has divided the numbers by sqrt(D)
    corner = np.unravel_index((first_number - 1) % pixels, net.spatial)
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
    except (RuntimeError, TypeError, AssertionError) as error:
        raise InvalidInput(
            f"the model does not map a batch of shape {(1, *sample.shape)} to one number ({error}); it must flatten "
            "the channels before the Linear layer"
        ) from None
