"""The paper's two-layer linear convolutional network (Sections 1.4 and 4), with the options of torch's layers."""

import contextlib
import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike

from numerics.arrays import Array, ComplexArray, balanced, binary_scale, frozen, real_array
from numerics.channels.compression import compress
from numerics.channels.conv_bias import compress_with_bias
from numerics.channels.mixing import fewest_channels
from numerics.channels.weights import Weights
from numerics.outputs import Stack
from numerics.patches import Patches
from theory.architecture import Architecture, Padding, Pool, Shape, Steps, Windows, Zeros
from theory.errors import InvalidInput, NotConverged

_HIDDEN_ENTRIES = 2**22  # a batch runs in parts, so that it needs little more memory than its inputs
_MAX_ZERO_WEIGHTS = 2**27  # a gibibyte of channels that were asked for and are not needed


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Network:
    """A convolution with C output channels, followed by a linear layer (eqs. 2 and 10).

    The weights have torch's layout: `conv` is (C, R, *kernel) for R input channels, and `linear` is (C, *positions).
    With D input pixels,

        hidden[c, m] = (sum_{r,k} conv[c, r, k] x[r, m stride + k dilation - before] + conv_bias[c]) / sqrt(D),
        network(x) = sum_{c,m} linear[c, m] pool(hidden[c])[m] + bias.

    `padding` is "circular", where before = 0 and indices wrap, or zeros: "valid", "same", "full", a number, or a number
    or (before, after) pair for each axis. `shape` is the input's spatial shape, which a stride or a pool leaves
    open. `pool` is an average pool: the length of its windows, "global", or for each axis one of those or a list of
    windows (start, stop, divisor). For M outputs, `linear` is (M, C, *positions) and `bias` is (M,).
    `conv_bias`, of shape (C,), counts in `cost`, and `bias` does not. The paper's networks have neither.

    >>> network = Network([[[1, 1]]], [[2, 0, 0, 0]])
    >>> network.predictor.round(12) + 0, network.cost
    (array([[1., 1., 0., 0.]]), 6.0)
    """

    conv: Array
    linear: Array
    bias: Any  # a float, or an array (M,)
    conv_bias: Array
    architecture: Architecture

    def __init__(
        self,
        conv: ArrayLike,
        linear: ArrayLike,
        *,
        bias: ArrayLike = 0.0,
        conv_bias: ArrayLike | None = None,
        shape: Steps | None = None,
        padding: Padding = "circular",
        stride: Steps = 1,
        dilation: Steps = 1,
        pool: Pool = None,
    ) -> None:
        u, v = real_array("conv", conv), real_array("linear", linear)
        architecture = _architecture_of(u.shape, v.shape, shape, padding, stride, dilation, pool)
        beta = np.zeros(len(u)) if conv_bias is None else real_array("conv_bias", conv_bias)
        if beta.shape != (len(u),):
            raise InvalidInput(f"conv_bias has shape {beta.shape}; it needs one number for each of {len(u)} channels")
        vars(self).update(
            conv=frozen(u),
            linear=frozen(v),
            bias=_checked_bias(bias, architecture.outputs),
            conv_bias=frozen(beta),
            architecture=architecture,
        )

    @classmethod
    def _of(
        cls,
        architecture: Architecture,
        conv: Array,
        linear: Array,
        bias: ArrayLike = 0.0,
        conv_bias: Array | None = None,
    ) -> "Network":
        return cls(conv, linear, bias=bias, conv_bias=conv_bias, shape=architecture.spatial, **architecture.keywords)

    @classmethod
    def _of_stack(
        cls,
        architecture: Architecture,
        conv: Array,
        linear: Array,
        bias: ArrayLike = 0.0,
        conv_bias: Array | None = None,
    ) -> "Network":
        """Return the network of this architecture, given the layers of `architecture.stacked`."""
        stack = Stack(architecture)
        return cls._of(architecture, stack.unstacked_conv(conv), stack.swap(linear), bias, conv_bias)

    def _stacked(self) -> "Network":
        """Return the two layers as a network with one output, of `architecture.stacked`."""
        stack = Stack(self.architecture)
        return self._of(stack.architecture, stack.stacked_conv(self.conv), stack.swap(self.linear))

    def _padded(self, channels: int) -> "Network":
        """Return the same network with so many channels, of which the new ones are zero."""
        spare = channels - self.channels
        zeros = spare * ((self.conv.size + self.linear.size) // self.channels)
        if zeros > _MAX_ZERO_WEIGHTS:
            raise InvalidInput(
                f"channels={channels} would add {zeros:,} weights that are zero, and the limit is "
                f"{_MAX_ZERO_WEIGHTS:,}. The same cost is reached with channels={self.channels}"
            )
        conv = _with_zeros(self.conv, spare, axis=0)
        linear = _with_zeros(self.linear, spare, axis=len(self.architecture.output_shape))
        return self._of(self.architecture, conv, linear, self.bias, _with_zeros(self.conv_bias, spare, axis=0))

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
    def pool(self) -> tuple[Windows, ...] | None:
        """The windows (start, stop, divisor) of the average pool on each axis, or None."""
        return self.architecture.pool

    @property
    def outputs(self) -> int | None:
        """M, the number of outputs, or None for the one output that has no axis."""
        return self.architecture.outputs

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
        """The squared weight norm |conv|^2 + |conv_bias|^2 + |linear|^2."""
        layers = (self.conv, self.linear, self.conv_bias)
        scale = max((binary_scale(layer) for layer in layers if layer.any()), default=1.0)
        return sum(float(np.square(layer / scale).sum()) for layer in layers) * scale * scale

    @cached_property
    def predictor(self) -> Array:
        """The w with network(x) = <w, x> + offset (eqs. 3 and 11), of shape (R, *spatial) or (M, R, *spatial)."""
        conv, linear, scale = self._unit_weights()
        rows = np.array([self._patches().predictor(conv, each) for each in linear])
        a = self.architecture
        return frozen(_rescaled("predictor", rows, scale).reshape(*a.output_shape, *a.shape))

    @cached_property
    def offset(self) -> Any:
        """The output at x = 0, in the shape of `bias`. It is `bias` plus what `conv_bias` adds through `linear`."""
        if not self.conv_bias.any():
            return self.bias
        beta, linear, scale = self._unit_weights(self.conv_bias)
        through = linear.reshape(*linear.shape[:2], -1) @ self._patches().constant_row.ravel() @ beta
        offset = _rescaled("offset", through, scale, plus=self.bias)
        return offset.item() if self.outputs is None else frozen(offset)

    @property
    def fourier_predictor(self) -> ComplexArray:
        """The unitary DFT of each row of `predictor`, in the paper's case sum_c conv^[c, r] linear^[c] (eq. 11)."""
        return scipy.fft.fftn(self.predictor, axes=range(-len(self.shape), 0), norm="ortho")

    def __call__(self, x: ArrayLike) -> Array:
        """Run the layers on one input (R, *spatial), or on a batch (..., R, *spatial). M outputs are the last axis."""
        inputs, sample_shape = real_array("x", x), self.architecture.shape
        if inputs.shape[-len(sample_shape) :] != sample_shape:
            raise InvalidInput(f"x has shape {inputs.shape}; its last axes must be (R, *spatial) = {sample_shape}")
        conv, linear, weight_scale = self._unit_weights()
        input_scale = binary_scale(inputs)
        batch = inputs.reshape(-1, *sample_shape) / input_scale

        # The largest array that one sample needs is its hidden layer, its transform or its matrix of patches.
        patches = self._patches()
        work_entries = batch[0].size if patches.prefers_fft(len(conv)) else patches.side * patches.conv_positions
        entries = len(batch) * max(len(conv) * patches.conv_positions, work_entries)
        parts = np.array_split(batch, min(len(batch), 1 + entries // _HIDDEN_ENTRIES))

        columns = linear.reshape(len(linear), -1).T
        outputs = np.concatenate([patches.hidden(conv, part).reshape(len(part), -1) @ columns for part in parts])
        outputs = _rescaled("output", outputs, weight_scale, input_scale, plus=self.offset)
        return outputs.reshape(inputs.shape[: -len(sample_shape)] + self.architecture.output_shape)[()]

    def compress(self, tol: float | None = None) -> "Network":
        """Return a network with the same predictor, offset and bias from fewer channels, at no greater cost.

        In 1-D with circular padding at most rank(w) channels are left, however many outputs there are. "valid" or
        "same" padding takes one more for each output, and `conv_bias` one more. docs/networks.md has images, strides
        and pools. w = 0 gives one channel of zeros. Each input channel of the predictor is kept to about 1e-13 of its
        own size and the cost rises by 1e-13 at most, typically; past 1e-9 the call raises `NotConverged`.

        With `tol`, a short search goes on to fewer channels than are known to suffice. The cost may then rise, and the
        predictor with the offset may change, by that share.
        """
        if tol is None:
            return self._compressed()
        if isinstance(tol, bool) or not (isinstance(tol, numbers.Real) and 0 < tol < 1):
            raise InvalidInput(f"tol={tol!r} must be a number between 0 and 1")
        best = self
        with contextlib.suppress(NotConverged):
            best = self._compressed()
        stacked = self._stacked()
        weights = Weights(stacked.conv, self.conv_bias, stacked.linear)
        found = fewest_channels(self.architecture, weights, float(tol), fewer_than=best.channels)
        return best if found is None else self._with_weights(found)

    def _compressed(self) -> "Network":
        stacked = self._stacked()
        if self.conv_bias.any():
            found = compress_with_bias(stacked.architecture, Weights(stacked.conv, self.conv_bias, stacked.linear))
            return self if found is None else self._with_weights(found)
        layers = compress(stacked.architecture, stacked.conv, stacked.linear)
        return self if layers is None else self._of_stack(self.architecture, *layers, self.bias)

    def _with_weights(self, weights: Weights) -> "Network":
        return self._of_stack(self.architecture, weights.conv, weights.linear, self.bias, weights.conv_bias)

    def _patches(self) -> Patches:
        return Patches(self.architecture.one_output)

    def _unit_weights(self, first_layer: Array | None = None) -> tuple[Array, Array, float]:
        """Return `conv`, or another first layer, balanced with `linear` at a size of about 1, and the factor each lost.

        The linear layer is (M, C, *positions), with M = 1 for one output.
        """
        by_output = self.linear[None] if self.outputs is None else self.linear
        first, linear = balanced(self.conv if first_layer is None else first_layer, by_output.swapaxes(0, 1))
        scale = binary_scale(first)
        first /= scale
        linear /= scale
        return first, linear.swapaxes(0, 1), scale

    def __reduce__(self) -> tuple[Callable[..., "Network"], tuple[Array, Array]]:
        options = {"bias": self.bias, "conv_bias": self.conv_bias, "shape": self.shape, **self.architecture.keywords}
        return partial(type(self), **options), (self.conv, self.linear)

    def __repr__(self) -> str:
        fields = [
            f"channels={self.channels}",
            f"input_channels={self.conv.shape[1]}",
            f"kernel_size={self.kernel_size}",
            f"spatial={self.shape}",
        ]
        if not self.architecture.is_circulant:
            fields += [f"{name}={value!r}" for name, value in self.architecture.keywords.items()]
        if self.outputs is not None:
            fields.append(f"outputs={self.outputs}")
        for name, values in (("bias", self.bias), ("conv_bias", self.conv_bias)):
            if np.any(values):
                fields.append(f"{name}={_printed(values)}")
        fields.append(f"cost={self.cost:.10g}")
        return f"Network({', '.join(fields)})"


def _with_zeros(layer: Array, count: int, axis: int) -> Array:
    """Append so many zeros along an axis."""
    return np.pad(layer, [(0, count if each == axis else 0) for each in range(layer.ndim)])


def _printed(values: Array | float) -> str:
    if isinstance(values, float):
        return f"{values:.10g}"
    return np.array2string(values, max_line_width=1000, precision=4, separator=", ", threshold=10)


def _checked_bias(bias: ArrayLike, outputs: int | None) -> Array | float:
    """Return a float, or one number for each output. A single number stands for all of them."""
    b = real_array("bias", bias)
    if outputs is None:
        if b.size != 1:
            raise InvalidInput(f"bias has shape {b.shape}; it must be one number, which is added to the output")
        return b.item()
    if b.shape not in ((), (outputs,)):
        raise InvalidInput(f"bias has shape {b.shape}; it needs one number for each of {outputs} outputs")
    return frozen(np.full(outputs, b))


def _architecture_of(
    conv: Shape, linear: Shape, shape: Steps | None, padding: Padding, stride: Steps, dilation: Steps, pool: Pool
) -> Architecture:
    """Return the architecture of layers with these two shapes, or say how they disagree with the keywords."""
    shapes = f"conv has shape {conv} and linear has shape {linear}"
    if len(conv) < 3 or len(linear) not in (len(conv) - 1, len(conv)):
        raise InvalidInput(
            f"{shapes}; they must be (C, R, *kernel) and (C, *spatial), with the same spatial axes. "
            "For M outputs, linear is (M, C, *spatial)"
        )
    outputs = linear[0] if len(linear) == len(conv) else None
    kernel = conv[2:]
    positions, channels = linear[-len(kernel) :], linear[-len(kernel) - 1]
    if channels != conv[0]:
        place = "the first axis of both" if outputs is None else "the first axis of conv and the second of linear"
        raise InvalidInput(f"{shapes}; {place} holds the output channels, so its lengths must agree")
    if shape is None and pool is not None:
        raise InvalidInput("with a pool, linear does not fix the input's spatial shape; give it as shape")
    spatial = _implied_shape(kernel, positions, padding, stride, dilation) if shape is None else shape
    sizes = np.array(spatial, dtype=object, ndmin=1).tolist()
    if len(sizes) != len(kernel):
        raise InvalidInput(f"shape={shape!r} must be the input's spatial shape, with {len(kernel)} sizes; {shapes}")
    architecture = Architecture.of((conv[1], *sizes), kernel, padding, stride, dilation, pool, outputs)
    if architecture.positions != positions:
        after = "" if pool is None else " after the pool"
        raise InvalidInput(
            f"{shapes}, but shape={architecture.spatial} with padding={padding!r}, stride={stride!r} and "
            f"dilation={dilation!r} gives positions of shape {architecture.positions}{after}"
        )
    return architecture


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


def _rescaled(name: str, array: Array, scale: float, other: float = 1.0, *, plus: Array | float = 0.0) -> Array:
    """Return array * scale^2 * other + plus, for powers of two whose product need not be a float."""
    with np.errstate(over="ignore"):
        result: Array = np.ldexp(array, 2 * round(math.log2(scale)) + round(math.log2(other))) + plus
    if not np.isfinite(result).all():
        raise InvalidInput(f"the network's {name} overflows float64; scale the weights down")
    return result
