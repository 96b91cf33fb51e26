"""A network to be trained: an `Architecture` with a width, an activation and perhaps biases."""

import math
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from numerics.arrays import Array
from theory.architecture import Architecture, KernelSize, Padding, Pool, Shape, Steps, whole_number
from theory.errors import InvalidInput

Activation: TypeAlias = Literal["linear", "relu"]


def check_choice(name: str, value: Any, choices: Any) -> None:
    """Refuse a value that is not in the Literal type `choices`."""
    if not isinstance(value, str) or value not in get_args(choices):
        raise InvalidInput(f"{name}={value!r} is not known; choose from {', '.join(map(repr, get_args(choices)))}")


@dataclass(frozen=True)
class Blueprint(Architecture):
    """A convolution from (R, *spatial) to (C, *positions), an activation, any pool, and a linear layer."""

    channels: int
    activation: Activation = "linear"
    bias: bool = False

    @classmethod
    def checked(
        cls,
        shape: Shape,
        kernel_size: KernelSize,
        channels: int,
        padding: Padding,
        stride: Steps,
        dilation: Steps,
        activation: Activation,
        bias: bool,
        pool: Pool = None,
        outputs: int | None = None,
    ) -> "Blueprint":
        """Build one from a caller's arguments. padding="zero" is Table 5's: zeros after each axis, to keep its size."""
        shape = sample_shape(shape)
        if isinstance(padding, str) and padding == "zero":
            padding = [(0, reach) for reach in Architecture.of(shape, kernel_size, "full", stride, dilation).reach]
        check_choice("activation", activation, Activation)
        if not isinstance(bias, bool | np.bool_):
            raise InvalidInput(f"bias={bias!r} must be True or False")
        net = Architecture.of(shape, kernel_size, padding, stride, dilation, pool, outputs)
        return cls(**vars(net), channels=whole_number("channels", channels), activation=activation, bias=bool(bias))

    @property
    def is_linear(self) -> bool:
        """Whether the network computes <w, x> for some w."""
        return self.activation == "linear" and not self.bias

    @property
    def weight_shapes(self) -> list[Shape]:
        """The shapes of U and V, then of the two biases if there are any."""
        shapes = [(self.channels, self.inputs, *self.kernel_size), (*self.output_shape, self.channels, *self.positions)]
        return [*shapes, (self.channels,), self.output_shape] if self.bias else shapes

    def initial_weights(self, scale: float, seed: int, trials: int) -> list[Array]:
        """Draw scale * Uniform(+-1/sqrt(fan-in)), with trials on a first axis. Trial t depends on (seed, t) alone."""
        conv_fan_in, linear_fan_in = self.side, self.channels * math.prod(self.positions)
        fan_ins = [conv_fan_in, linear_fan_in, conv_fan_in, linear_fan_in]  # a bias has the fan-in of its layer
        generators = [np.random.default_rng([trial, seed]) for trial in range(trials)]
        weights = []
        for shape, fan_in in zip(self.weight_shapes, fan_ins, strict=False):
            draws = np.array([generator.uniform(-1, 1, shape) for generator in generators])
            weights.append(draws * (scale / math.sqrt(fan_in)))
        return weights


def output_bias(linear: Array, conv_bias: Array, linear_bias: Array) -> float:
    """Return the constant that two biases add to a linear network's output. `linear` is (C, *positions)."""
    return float(conv_bias @ linear.reshape(len(linear), -1).sum(axis=1) + linear_bias.sum())


def sample_shape(shape: Any) -> Shape:
    """Return (R, *spatial) as a tuple of ints, with one to three spatial axes."""
    if np.ndim(shape) != 1 or not 2 <= len(shape) <= 4:
        raise InvalidInput(f"shape={shape!r} must be (input channels, *spatial), with one to three spatial axes")
    return tuple(whole_number("shape", size) for size in shape)
