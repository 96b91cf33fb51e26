"""The paper's two-layer linear convolutional network (Sections 1.4 and 4), with any padding, stride and dilation."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike

from numerics.arrays import Array, ComplexArray, Shape, balanced, binary_scale, frozen, real_array
from numerics.channels.compression import compress
from numerics.patches import Patches
from theory.architecture import Architecture, Padding, Steps, Zeros
from theory.errors import InvalidInput

_HIDDEN_ENTRIES = 2**22  # a batch runs in parts, so that it needs little more memory than its inputs


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Network:
    """A convolution with C output channels, followed by a linear layer with one output (eqs. 2 and 10).

    The weights have torch's layout: `conv` is (C, R, *kernel) for R input channels, and `linear` is (C, *positions).
    With D input pixels,

        hidden[c, m] = sum_{r,k} conv[c, r, k] x[r, m stride + k dilation - before] / sqrt(D),
        network(x) = sum_{c,m} linear[c, m] hidden[c, m] + bias.

    `padding` is "circular", where before = 0 and indices wrap, or zeros: "valid", "same", "full", a number, or a number
    or (before, after) pair for each axis. `shape` is the input's spatial shape, which only a stride leaves open.
    `bias` is free: it is no part of `cost`. The paper's networks have none.

    >>> network = Network([[[1, 1]]], [[2, 0, 0, 0]])
    >>> network.predictor.round(12) + 0, network.cost
    (array([[1., 1., 0., 0.]]), 6.0)
    """

    conv: Array
    linear: Array
    bias: float
    architecture: Architecture

    def __init__(
        self,
        conv: ArrayLike,
        linear: ArrayLike,
        *,
        bias: float = 0.0,
        shape: Steps | None = None,
        padding: Padding = "circular",
        stride: Steps = 1,
        dilation: Steps = 1,
    ) -> None:
        u, v = real_array("conv", conv), real_array("linear", linear)
        shapes = f"conv has shape {u.shape} and linear has shape {v.shape}"
        if u.ndim < 3 or v.ndim != u.ndim - 1:
            raise InvalidInput(f"{shapes}; they must be (C, R, *kernel) and (C, *spatial), with the same spatial axes")
        if len(u) != len(v):
            raise InvalidInput(f"{shapes}; the first axis of both holds the output channels, so its lengths must agree")
        kernel, positions = u.shape[2:], v.shape[1:]
        spatial = _implied_shape(kernel, positions, padding, stride, dilation) if shape is None else shape
        sizes = np.array(spatial, dtype=object, ndmin=1).tolist()
        if len(sizes) != len(kernel):
            raise InvalidInput(f"shape={shape!r} must be the input's spatial shape, with {len(kernel)} sizes; {shapes}")
        architecture = Architecture.of((u.shape[1], *sizes), kernel, padding, stride, dilation)
        if architecture.positions != positions:
            raise InvalidInput(
                f"{shapes}, but shape={architecture.spatial} with padding={padding!r}, stride={stride!r} and "
                f"dilation={dilation!r} gives positions of shape {architecture.positions}"
            )
        b = real_array("bias", bias)
        if b.size != 1:
            raise InvalidInput(f"bias has shape {b.shape}; it must be one number, which is added to the output")
        vars(self).update(conv=frozen(u), linear=frozen(v), bias=b.item(), architecture=architecture)

    @classmethod
    def _of(cls, architecture: Architecture, conv: Array, linear: Array, bias: float = 0.0) -> "Network":
        return cls(conv, linear, bias=bias, shape=architecture.spatial, **architecture.keywords)

    @property
    def shape(self) -> Shape:
        """The input's spatial shape."""
        return self.architecture.spatial

    @property
    def padding(self) -> Literal["circular"] | Zeros:
        """Either "circular", or the zeros (before, after) on each axis."""
        return self.architecture.padding

    @property
    def stride(self) -> Shape:
        """The step between positions on each axis."""
        return self.architecture.stride

    @property
    def dilation(self) -> Shape:
        """The step between taps on each axis."""
        return self.architecture.dilation

    @property
    def channels(self) -> int:
        """C, the number of output channels."""
        return len(self.conv)

    @property
    def kernel_size(self) -> Shape:
        """The kernel's length on each spatial axis."""
        return self.conv.shape[2:]

    @cached_property
    def cost(self) -> float:
        """The squared weight norm |conv|^2 + |linear|^2."""
        layers = (self.conv, self.linear)
        scale = max((binary_scale(layer) for layer in layers if layer.any()), default=1.0)
        return sum(float(np.square(layer / scale).sum()) for layer in layers) * scale * scale

    @cached_property
    def predictor(self) -> Array:
        """The w of shape (R, *spatial) with network(x) = <w, x> + bias (eqs. 3 and 11)."""
        conv, linear, scale = self._unit_weights()
        return frozen(_rescaled("predictor", Patches(self.architecture).predictor(conv, linear), scale))

    @property
    def fourier_predictor(self) -> ComplexArray:
        """The unitary DFT of each row of `predictor`, in the paper's case sum_c conv^[c, r] linear^[c] (eq. 11)."""
        return scipy.fft.fftn(self.predictor, axes=range(1, self.linear.ndim), norm="ortho")

    def __call__(self, x: ArrayLike) -> Array:
        """Run the two layers on one input of shape (R, *spatial), or on a batch of shape (..., R, *spatial)."""
        inputs, sample_shape = real_array("x", x), self.architecture.shape
        if inputs.shape[-len(sample_shape) :] != sample_shape:
            raise InvalidInput(f"x has shape {inputs.shape}; its last axes must be (R, *spatial) = {sample_shape}")
        conv, linear, weight_scale = self._unit_weights()
        input_scale = binary_scale(inputs)
        batch = inputs.reshape(-1, *sample_shape) / input_scale

        # The largest array that one sample needs is its hidden layer, its transform or its matrix of patches.
        patches = Patches(self.architecture)
        work_entries = batch[0].size if patches.prefers_fft(len(conv)) else patches.side * patches.positions
        entries = len(batch) * max(linear.size, work_entries)
        parts = np.array_split(batch, min(len(batch), 1 + entries // _HIDDEN_ENTRIES))

        outputs = np.concatenate([patches.hidden(conv, part).reshape(len(part), -1) @ linear.ravel() for part in parts])
        outputs = _rescaled("output", outputs, weight_scale, input_scale, plus=self.bias)
        return outputs.reshape(inputs.shape[: -len(sample_shape)])[()]

    def compress(self) -> "Network":
        """Return a network with the same predictor and bias from fewer channels, at no greater cost.

        In 1-D at most rank(w) channels are left, one more under "valid" or "same" padding, and min(s, K) times as many
        under a circular stride s that divides D. A circular image has rank(w) min(K1, K2); docs/networks.md has the
        rest. w = 0 gives one channel of zeros. Each input channel of the predictor is kept to about 1e-13 of its own
        size and the cost rises by 1e-13 at most, typically; past 1e-9 the call raises `NotConverged`.
        """
        smaller = compress(self.architecture, self.conv, self.linear)
        return self if smaller is None else self._of(self.architecture, *smaller, bias=self.bias)

    def _unit_weights(self) -> tuple[Array, Array, float]:
        """Return balanced weights of size about 1, and the factor that each layer has lost."""
        conv, linear = balanced(self.conv, self.linear)
        scale = binary_scale(conv)
        conv /= scale
        linear /= scale
        return conv, linear, scale

    def __reduce__(self) -> tuple[Callable[..., "Network"], tuple[Array, Array]]:
        build = partial(type(self), bias=self.bias, shape=self.shape, **self.architecture.keywords)
        return build, (self.conv, self.linear)

    def __repr__(self) -> str:
        fields = [
            f"channels={self.channels}",
            f"input_channels={self.conv.shape[1]}",
            f"kernel_size={self.kernel_size}",
            f"spatial={self.shape}",
        ]
        if not self.architecture.is_circulant:
            fields += [f"{name}={value!r}" for name, value in self.architecture.keywords.items()]
        if self.bias:
            fields.append(f"bias={self.bias:.10g}")
        fields.append(f"cost={self.cost:.10g}")
        return f"Network({', '.join(fields)})"


def _implied_shape(kernel: Shape, positions: Shape, padding: Padding, stride: Steps, dilation: Steps) -> Shape:
    """Return the one spatial shape that gives these positions."""
    steps = Architecture.of((1, *positions), 1, "valid", stride, dilation)
    if max(steps.stride) > 1:
        raise InvalidInput(f"with stride={stride!r}, linear does not fix the input's spatial shape; give it as shape")
    # At stride 1, pixels and positions differ by a constant on each axis. Measure it on an input that is large enough.
    large = [m + (k - 1) * step for m, k, step in zip(positions, kernel, steps.dilation, strict=True)]
    probe = Architecture.of((1, *large), kernel, padding, stride, dilation)
    differences = np.subtract(large, probe.positions)
    spatial = tuple((differences + positions).tolist())
    if min(spatial) < 1:
        raise InvalidInput(f"linear has positions of shape {positions}, too few for any input with padding={padding!r}")
    return spatial


def _rescaled(name: str, array: Array, scale: float, other: float = 1.0, *, plus: float = 0.0) -> Array:
    """Return array * scale^2 * other + plus, for powers of two whose product need not be a float."""
    with np.errstate(over="ignore"):
        result: Array = np.ldexp(array, 2 * round(math.log2(scale)) + round(math.log2(other))) + plus
    if not np.isfinite(result).all():
        raise InvalidInput(f"the network's {name} overflows float64; scale the weights down")
    return result
