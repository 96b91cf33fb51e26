"""Between a user's own torch layers and `numerics.Network`."""

import copy
import itertools
import math

import numpy as np
import torch
from torch import nn

from numerics.arrays import Array, Shape, real_array
from numerics.network import Network
from theory.errors import InvalidInput
from training.models.architecture import sample_shape
from training.models.module import CONVOLUTIONS, ConvNet, architecture_of

# A model is compared with its layers' predictor in float64. Rounding is far below this, and a wrong guess far above.
AGREEMENT = 1e-9
# Inputs of several sizes, since a smooth activation looks linear on small ones and a clamp on all but large ones.
PROBE_SCALES = (1e-4, 1.0, 1.0, 1.0, 1e4, 1e8)


def to_network(model: nn.Module, shape: Shape | None = None, *, drop_bias: bool = False) -> Network:
    """Return the Network that computes the same function as a linear, circular torch model.

    `model` is a ConvNet, or any module made of one Conv1d, Conv2d or Conv3d and one Linear with a single output.
    `shape` is a sample's, (R, *spatial); it may be left out for a ConvNet and in 1-D. The padding may be on either
    side, inside the layer or before it: a copy of the model is run to find out, and to check that it is linear.

    A ConvNet keeps its weights. Plain layers lack the paper's 1/sqrt(D), so each is multiplied by D^(1/4), and
    `.cost` is sqrt(D) times their squared norm. Biases must be zero, unless `drop_bias` says to leave them out.
    """
    if not isinstance(model, nn.Module):
        raise InvalidInput(f"model must be a torch.nn.Module, not a {type(model).__name__}")
    model = copy.deepcopy(model).cpu().double().eval().requires_grad_(False)
    conv, linear = _layers(model)
    if shape is None and isinstance(model, ConvNet):
        shape = model.architecture.shape
    spatial = _spatial_shape(conv, linear, shape)
    for layer in (conv, linear):
        if layer.bias is not None:
            if layer.bias.any() and not drop_bias:
                raise InvalidInput(f"{layer} has a bias, which a Network lacks; pass drop_bias=True to leave it out")
            layer.bias.zero_()

    probes = np.random.default_rng(0).standard_normal((len(PROBE_SCALES), conv.in_channels, *spatial))
    outputs = np.array(
        [_output(model, probe * scale) / scale for probe, scale in zip(probes, PROBE_SCALES, strict=True)]
    )
    u, v = real_array("the convolution's weight", conv.weight), real_array("the linear layer's weight", linear.weight)
    v = v.reshape(len(u), *spatial)
    predictor, axes = Network(u, v).predictor, tuple(range(1, v.ndim))
    tolerance = AGREEMENT * np.linalg.norm(u) * np.linalg.norm(v)
    for gain in (math.sqrt(math.prod(spatial)), 1.0):
        for shift in itertools.product(*(range(0, -size, -1) for size in u.shape[2:])):
            expected = gain * np.tensordot(probes, np.roll(predictor, shift, axes), v.ndim)
            if np.abs(outputs - expected).max() <= gain * tolerance:
                return Network(u * math.sqrt(gain), np.roll(v, shift, axes) * math.sqrt(gain))
    raise InvalidInput(
        "the model does not compute its two layers with circular padding and nothing between them; "
        "a Network has no zero padding, activation, normalisation or rescaling"
    )


def to_layers(network: Network) -> nn.Sequential:
    """Return plain float64 layers (a circular convolution, Flatten, Linear) that compute `network`'s predictor.

    They map (N, R, *spatial) to (N, 1), and their squared norm is network.cost / sqrt(D).
    """
    net = architecture_of(network)
    convolution: type[nn.Module] = CONVOLUTIONS[len(net.spatial) - 1]
    with torch.device("meta"):
        layers = nn.Sequential(
            convolution(
                net.shape[0], net.channels, net.kernel_size, padding="same", padding_mode="circular", bias=False
            ),
            nn.Flatten(),
            nn.Linear(net.channels * net.pixels, 1, bias=False),
        )
    centred = np.roll(network.linear, [(k - 1) // 2 for k in net.kernel_size], range(1, network.linear.ndim))
    weights = {"0.weight": network.conv, "2.weight": centred.reshape(1, -1)}
    layers.load_state_dict({name: torch.tensor(w / net.pixels**0.25) for name, w in weights.items()}, assign=True)
    return layers


def _layers(model: nn.Module) -> tuple[nn.Conv1d | nn.Conv2d | nn.Conv3d, nn.Linear]:
    convs = [layer for layer in model.modules() if isinstance(layer, CONVOLUTIONS)]
    linears = [layer for layer in model.modules() if isinstance(layer, nn.Linear)]
    if len(convs) != 1 or len(linears) != 1:
        raise InvalidInput(
            f"the model has {len(convs)} convolutions and {len(linears)} Linear layers; it needs one each"
        )
    conv, linear = convs[0], linears[0]
    if {*conv.stride, *conv.dilation, conv.groups} != {1}:
        raise InvalidInput(f"{conv} must have stride, dilation and groups of 1")
    if linear.out_features != 1:
        raise InvalidInput(f"{linear} must have one output; for two classes, keep the difference of its rows")
    return conv, linear


def _spatial_shape(conv: nn.Conv1d | nn.Conv2d | nn.Conv3d, linear: nn.Linear, shape: Shape | None) -> Shape:
    if shape is None and not isinstance(conv, nn.Conv1d):
        raise InvalidInput("shape is needed, since layers do not record their input's: pass (channels, height, width)")
    inputs, *spatial = sample_shape(
        (conv.in_channels, linear.in_features // conv.out_channels) if shape is None else shape
    )
    if inputs != conv.in_channels or len(spatial) != len(conv.kernel_size):
        raise InvalidInput(f"shape={shape} must be (input channels, *spatial) of an input to {conv}")
    if linear.in_features != conv.out_channels * math.prod(spatial):
        raise InvalidInput(
            f"{linear} should read {conv.out_channels} channels of shape {tuple(spatial)}; "
            "the convolution must be padded circularly, so that it keeps its input's size"
        )
    return tuple(spatial)


def _output(model: nn.Module, sample: Array) -> float:
    try:
        return float(model(torch.tensor(sample[None])))
    except (RuntimeError, TypeError, NotImplementedError) as error:
        raise InvalidInput(
            f"the model does not map a batch of shape {(1, *sample.shape)} to one number ({error}); it must pad "
            "circularly, keeping its input's size, and flatten the channels before the Linear layer"
        ) from None
