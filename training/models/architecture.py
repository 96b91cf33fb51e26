"""The shape of a two-layer convolutional network, and its weights as arrays."""

import math
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from numerics.arrays import Array, KernelSize, Shape, kernel_shape, whole_number
from theory.errors import InvalidInput

Padding: TypeAlias = Literal["circular", "zero"]
Activation: TypeAlias = Literal["linear", "relu"]


def check_choice(name: str, value: Any, choices: Any) -> None:
    """Refuse a value that is not in the Literal type `choices`."""
    if not isinstance(value, str) or value not in get_args(choices):
        raise InvalidInput(f"{name}={value!r} is not known; choose from {', '.join(map(repr, get_args(choices)))}")


@dataclass(frozen=True)
class Architecture:
    """A convolution from (R, *spatial) to (C, *spatial), an activation, and a linear layer to one number.

    Output d of the convolution reads inputs d to d+K-1, so padding of either kind lies after the end of each axis.
    """

    shape: Shape
    kernel_size: Shape
    channels: int
    padding: Padding
    activation: Activation
    bias: bool

    @classmethod
    def checked(
        cls, shape: Shape, kernel_size: KernelSize, channels: int, padding: Padding, activation: Activation, bias: bool
    ) -> "Architecture":
        """Build one from a caller's arguments, or raise InvalidInput."""
        shape = sample_shape(shape)
        check_choice("padding", padding, Padding)
        check_choice("activation", activation, Activation)
        if not isinstance(bias, bool | np.bool_):
            raise InvalidInput(f"bias={bias!r} must be True or False")
        kernel = kernel_shape(kernel_size, shape[1:])
        return cls(shape, kernel, whole_number("channels", channels), padding, activation, bool(bias))

    @property
    def spatial(self) -> Shape:
        return self.shape[1:]

    @property
    def pixels(self) -> int:
        """The paper's D."""
        return math.prod(self.spatial)

    @property
    def grid(self) -> Shape:
        """The size of the circle on which the convolution is circular. Zero padding is a circle too long to wrap."""
        if self.padding == "circular":
            return self.spatial
        return tuple(d + k - 1 for d, k in zip(self.spatial, self.kernel_size, strict=True))

    @property
    def is_linear(self) -> bool:
        """Whether the network computes <w, x> for some w."""
        return self.activation == "linear" and not self.bias

    @property
    def weight_shapes(self) -> list[Shape]:
        """The shapes of U and V, then of the two biases if there are any."""
        shapes = [(self.channels, self.shape[0], *self.kernel_size), (self.channels, *self.spatial)]
        return [*shapes, (self.channels,), ()] if self.bias else shapes

    def initial_weights(self, scale: float, seed: int, trials: int) -> list[Array]:
        """Draw scale * Uniform(+-1/sqrt(fan-in)), with trials on a first axis. Trial t depends on (seed, t) alone."""
        fan_ins = [self.shape[0] * math.prod(self.kernel_size), self.channels * self.pixels] * 2
        generators = [np.random.default_rng([trial, seed]) for trial in range(trials)]
        return [
            np.array([generator.uniform(-1, 1, shape) for generator in generators]) * (scale / math.sqrt(fan_in))
            for shape, fan_in in zip(self.weight_shapes, fan_ins, strict=False)
        ]


def sample_shape(shape: Any) -> Shape:
    """Return (R, *spatial) as a tuple of ints, with one to three spatial axes."""
    if np.ndim(shape) != 1 or not 2 <= len(shape) <= 4:
        raise InvalidInput(f"shape={shape!r} must be (input channels, *spatial), with one to three spatial axes")
    return tuple(whole_number("shape", size) for size in shape)
