"""Reading a user's torch model: what its convolution is given, how it pools, and so which `Network` it computes.

Layers do not record how a model's `forward` joins them. So a copy is run on probes, and every reading is then checked
against the copy's outputs.
"""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from numerics.arrays import Array, real_array
from numerics.network import Network
from theory.architecture import Architecture, Indices, Shape, Windows
from theory.errors import InvalidInput
from training.models.layers import FORM, Conv, Layers, refuse_by_name, run
from training.models.module import ConvNet
from training.models.pools import AxisWindows, measured_windows, moment_probes

# A model is compared with its layers' predictor in float64. Rounding is far below this, and a wrong guess far above.
AGREEMENT = 1e-9
# The rounding error that biases leave in an output, relative to the sum of their terms' sizes.
BIAS_ROUNDING = 1e-12
# Inputs of several sizes, since a smooth activation looks linear on small ones and a clamp on all but large ones.
PROBE_SCALES = (1e-4, 1.0, 1.0, 1.0, 1e4, 1e8)

_NUMPY_MODES = {"zeros": "constant", "circular": "wrap", "reflect": "reflect", "replicate": "edge"}


class Weights(NamedTuple):
    """The parameters of plain layers, in torch's shapes. None stands for a bias that a layer does not have."""

    conv: Array
    linear: Array
    conv_bias: Array | None
    linear_bias: Array | None

    def mapped(self, change: Callable[[Array], Array]) -> "Weights":
        """Return the parameters with `change` applied to each."""
        biases = [None if bias is None else change(bias) for bias in (self.conv_bias, self.linear_bias)]
        return Weights(change(self.conv), change(self.linear), *biases)


class Geometry(NamedTuple):
    """An architecture that computes a model's convolution and pool.

    Its flat position q, after the pool, is the model's `order[q]`. It reads the model's own samples, unless there are
    `sources`: then each pixel is the entry of a flat sample with that number, counted from 1, or 0 for a zero.
    """

    architecture: Architecture
    order: Indices
    sources: Indices | None = None

    def inputs(self, x: Array) -> Array:
        """Return what the architecture reads for a batch of the model's samples."""
        if self.sources is None:
            return x
        return np.pad(x.reshape(len(x), -1), [(0, 0), (1, 0)])[:, self.sources]


@dataclass(frozen=True, eq=False)
class Reading:
    """A float64 model on samples of `shape`, whose convolution is given `gain` times the entries `sources`.

    `sources` is numbered as in `Geometry`. `pool` holds the windows over the convolution's own positions, and
    `output_shape` is that of one sample's output. With `has_cast`, the model's `forward` fixes its own dtype.
    """

    layers: Layers
    shape: Shape
    sources: Indices
    gain: float
    pool: AxisWindows | None
    output_shape: Shape
    has_cast: bool

    @property
    def weights(self) -> Weights:
        """The weights that the last call computed with."""
        _, conv, linear = self.layers
        biases = [
            None if each.bias is None else real_array(f"the bias of {each}", each.bias) for each in (conv, linear)
        ]
        return Weights(
            real_array("the convolution's weight", conv.weight),
            real_array("the linear layer's weight", linear.weight),
            *biases,
        )

    def with_weights(self, weights: Weights) -> "Reading":
        """Return the reading of a copy that has these parameters, and so perhaps another number of channels."""
        model, conv, linear = layers = copy.deepcopy(self.layers)
        places = [(conv, "weight"), (linear, "weight"), (conv, "bias"), (linear, "bias")]
        for (layer, name), array in zip(places, weights, strict=True):
            if array is not None:
                setattr(layer, name, nn.Parameter(torch.from_numpy(array.copy()), requires_grad=False))
        conv.out_channels, linear.in_features = len(weights.conv), weights.linear.shape[1]
        if isinstance(model, ConvNet):
            model.architecture = replace(model.architecture, channels=conv.out_channels)
        return replace(self, layers=layers)

    def differs_in_training(self) -> bool:
        """Whether the model computes something else in training mode, as it does with dropout or added noise."""
        batch = np.random.default_rng(0).standard_normal((2, *self.shape))
        training = copy.deepcopy(self.layers)
        training.model.train()
        with torch.random.fork_rng(devices=[]):
            evaluated, trained = run(self.layers, batch), run(training, batch)
        return not np.array_equal(np.asarray(evaluated.output), np.asarray(trained.output))

    def with_random_weights(self) -> "Reading":
        """Return the reading of a copy with random parameters, since its own may be zeros that hide what it does."""
        rng = np.random.default_rng(0)
        return self.with_weights(self.weights.mapped(lambda array: rng.standard_normal(array.shape)))

    def padded_geometry(self) -> Geometry:
        """Return the convolution with no padding, on samples that are padded already. It serves for every model."""
        padded = _padded_sources(self.layers.conv, self.sources)
        net = self._architecture(padded.shape, "valid", self.pool)
        return Geometry(net, np.arange(math.prod(net.positions)), padded)

    def own_geometry(self) -> Geometry:
        """Return the architecture that reads the model's own samples, or raise InvalidInput if none does."""
        conv, shape = self.layers.conv, self.shape
        padded, numbered = _padded_sources(conv, self.sources), _numbered(shape)
        if padded.ndim != len(shape) or len(padded) != shape[0] or np.less(padded.shape, shape).any():
            raise InvalidInput(f"the model must only pad its input of shape {shape} before {conv}")
        unpadded = self._architecture(padded.shape, "valid", None)
        if not padded.all() or (padded.shape == shape and any(unpadded.reach)):
            befores = np.argwhere(padded)[0].tolist()
            zeros = [(b, n - d - b) for b, n, d in zip(befores, padded.shape, shape, strict=True)]
            if np.min(zeros) >= 0 and np.array_equal(padded, np.pad(numbered, zeros)):
                net = self._architecture(shape, zeros[1:], self.pool)
                return Geometry(net, np.arange(math.prod(net.positions)))
        else:
            corner = np.unravel_index(padded.flat[0] - 1, shape)[1:]
            pixels = [(c + np.arange(n)) % d for c, n, d in zip(corner, padded.shape[1:], shape[1:], strict=True)]
            if np.array_equal(padded, numbered[np.ix_(np.arange(shape[0]), *pixels)]):
                strides = zip(pixels, conv.stride, unpadded.positions, strict=True)
                return self._circular([line[::stride][:count] for line, stride, count in strides])
        mode = f"{conv} has padding_mode={conv.padding_mode!r}; " if conv.padding_mode[:2] == "re" else ""
        raise InvalidInput(f"{mode}a Network pads every axis with zeros or every axis circularly")

    def _circular(self, starts: list[Indices]) -> Geometry:
        """Return the circular convolution, given the pixel at which each of the model's positions starts."""
        conv, places = self.layers.conv, []
        for line, size, stride in zip(starts, self.shape[1:], conv.stride, strict=True):
            if sorted(line) != list(range(0, size, stride)):
                raise InvalidInput(
                    f"the windows of {conv} must start once at each of the pixels 0, {stride}, {2 * stride}, ... of an "
                    "axis, as a Network's do; with a stride, pad circularly after the end alone"
                )
            places.append(line // stride)
        if self.pool is None:
            net = self._architecture(self.shape, "circular", None)
            model_positions = np.arange(math.prod(net.positions)).reshape(net.positions)
            return Geometry(net, model_positions[np.ix_(*map(np.argsort, places))].ravel())
        net = self._architecture(self.shape, "circular", tuple(map(_moved, self.pool, places)))
        return Geometry(net, np.arange(math.prod(net.positions)))

    def _architecture(
        self, shape: Shape, padding: str | list[tuple[int, int]], pool: AxisWindows | None
    ) -> Architecture:
        _, conv, linear = self.layers
        outputs = len(linear.weight) if len(linear.weight) > 1 else None
        return Architecture.of(shape, conv.kernel_size, padding, conv.stride, conv.dilation, pool, outputs)

    def network(self, geometry: Geometry, weights: Weights | None = None) -> Network:
        """Return the Network that computes the model from `geometry.inputs`. The layers share its 1/sqrt(D) equally."""
        net, (u, v, conv_bias, bias) = geometry.architecture, self.weights if weights is None else weights
        product = self.gain * math.sqrt(net.pixels)
        scale = 1.0 if math.isclose(product, 1, rel_tol=1e-15) else math.sqrt(product)  # a ConvNet keeps its weights
        linear = v.reshape(len(v), len(u), -1)[:, :, geometry.order].reshape(*net.output_shape, len(u), *net.positions)
        conv_bias = None if conv_bias is None else conv_bias * (scale / self.gain)
        return Network._of(net, scale * u, scale * linear, 0.0 if bias is None else bias, conv_bias)

    def checked_network(self, geometry: Geometry, samples: Array | None = None) -> Network:
        """Return `network`, once the model has given its outputs on noise of several sizes and on any `samples`."""
        noise = np.random.default_rng(0).standard_normal((len(PROBE_SCALES), *self.shape))
        batch = (noise.T * PROBE_SCALES).T
        if samples is not None:
            batch = np.concatenate([batch, samples])
        # The model runs before its weights are read, since pruning and weight normalisation update them in a hook.
        outputs = run(self.layers, batch).output
        network, inputs = self.network(geometry), geometry.inputs(batch)
        sizes = self.network(geometry, self.weights.mapped(np.abs))
        largest_inputs = np.abs(inputs).reshape(len(batch), -1).max(axis=1, keepdims=True)
        allowed = AGREEMENT * np.linalg.norm(sizes.predictor) * largest_inputs + BIAS_ROUNDING * sizes.offset
        expected = network(inputs).reshape(len(batch), -1)
        has_shape = outputs is not None and outputs.shape == (len(batch), *self.output_shape)
        if (
            outputs is None
            or not has_shape
            or not (np.abs(outputs.reshape(expected.shape) - expected) <= allowed).all()
        ):
            raise _not_two_layers()
        return network


def read(layers: Layers, shape: Shape) -> Reading:
    """Probe a float64 model on samples of this shape, or raise InvalidInput and say what it cannot have."""
    probes = np.stack([np.ones(shape), _numbered(shape), np.random.default_rng(0).standard_normal(shape)])
    refuse_by_name(layers, probes)
    passage = run(layers, probes)
    if passage.error is not None or passage.output is None:
        raise InvalidInput(f"the model does not map a batch of samples of shape {shape} to a tensor: {passage.error}")
    if passage.conv_input is None or passage.linear_input is None:
        raise _not_two_layers()
    if passage.linear_input.size != len(probes) * layers.linear.weight.shape[1]:
        raise InvalidInput(f"the model must flatten the channels and positions of each sample before {layers.linear}")
    if passage.output.size != len(probes) * len(layers.linear.weight) or len(passage.output) != len(probes):
        raise InvalidInput(f"the model must return the outputs of {layers.linear} as they are")
    sources, gain = _sources(layers.conv, probes, passage.conv_input)
    pool = _pool(layers, shape, sources)
    return Reading(layers, shape, sources, gain, pool, passage.output.shape[1:], passage.has_cast)


def _sources(conv: Conv, probes: Array, given: Array) -> tuple[Indices, float]:
    """Return which entry of a sample each entry of the convolution's input is a multiple of, and the multiple."""
    gain = float(given[0].max())
    if given.ndim == conv.weight.ndim and len(given) == len(probes) and 0 < gain < math.inf:
        sources = np.rint(np.nan_to_num(given[1] / gain)).clip(0, probes[1].size).astype(np.intp)
        entries = np.pad(probes.reshape(len(probes), -1), [(0, 0), (1, 0)])
        if np.allclose(given, gain * entries[:, sources], rtol=AGREEMENT, atol=0):
            return sources, gain
    raise InvalidInput(
        f"the model must only pad its input of shape {probes.shape[1:]} before {conv}; apply any normalisation or "
        "filter to the samples instead"
    )


def _pool(layers: Layers, shape: Shape, sources: Indices) -> AxisWindows | None:
    conv = layers.conv
    positions = Architecture.of(sources.shape, conv.kernel_size, conv.padding, conv.stride, conv.dilation).positions
    probes, channels = moment_probes(positions), len(conv.weight)
    hidden = np.broadcast_to(probes[:, None], (len(probes), channels, *positions))
    flat = run(layers, np.zeros((len(probes), *shape)), hidden).linear_input
    if flat is None or flat.size % (len(probes) * channels):
        raise _not_two_layers()
    averages = flat.reshape(len(probes), channels, -1)[:, 0]
    if np.array_equal(averages, probes.reshape(len(probes), -1)):
        return None
    windows = measured_windows(averages, positions)
    if windows is None or math.prod(map(len, windows)) != averages.shape[1]:
        raise _not_two_layers()
    return windows


def _padded_sources(conv: Conv, sources: Indices) -> Indices:
    """Return the sources of what the taps slide over, once the convolution has added its own padding."""
    zeros = Architecture.of(sources.shape, conv.kernel_size, conv.padding, conv.stride, conv.dilation).zeros
    padded: Indices = np.pad(sources, [(0, 0), *zeros], _NUMPY_MODES[conv.padding_mode])  # type: ignore[call-overload]
    return padded


def _numbered(shape: Shape) -> Indices:
    return np.arange(1, math.prod(shape) + 1).reshape(shape)


def _moved(windows: Windows, places: Indices) -> Windows:
    """Return the windows over a Network's positions, of which the model's position j is `places[j]`."""
    moved = []
    for start, stop, divisor in windows:
        first, last = int(places[start:stop].min()), int(places[start:stop].max())
        if last - first >= stop - start:
            raise InvalidInput(
                "a window of the pool would wrap round the end of a Network's positions, whose kernels start at their "
                "pixel; pad circularly after the end alone"
            )
        moved.append((first, last + 1, divisor))
    return tuple(moved)


def _not_two_layers() -> InvalidInput:
    return InvalidInput(
        "the model's outputs are not those of its two layers, as happens with an activation, normalisation, rescaling "
        f"or skip connection, or if the channels are moved or mixed before flattening; it must be {FORM}"
    )
