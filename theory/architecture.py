"""Which pixel each tap of a convolution reads at each position: the one geometry of every package."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from theory.errors import InvalidInput

Shape: TypeAlias = tuple[int, ...]
KernelSize: TypeAlias = int | Sequence[int]
Steps: TypeAlias = int | Sequence[int]
Padding: TypeAlias = str | int | Sequence[int | Sequence[int]]
Zeros: TypeAlias = tuple[tuple[int, int], ...]
Indices: TypeAlias = NDArray[np.intp]

MAX_AXES = 28  # spatial ones; with those for samples and channels, numpy indexes up to 32
MAX_STEP = 2**30  # for a stride, a dilation or a run of zeros, so that no index overflows

_BLOCK_ENTRIES = 2**22  # of a table of reads, which for a long signal is too large to hold whole
_PADDINGS = '"circular", "valid", "same", "full", a number of zeros, or a number or (before, after) pair for each axis'
_CHANNEL_HINT = "if one axis holds input channels, name it with channel_axis"


@dataclass(frozen=True)
class Architecture:
    """The geometry of a convolution on inputs of `shape` (R, *spatial). `Architecture.of` checks a caller's values.

    On each axis, tap k at position m reads pixel m * stride + k * dilation - before, as in torch. `padding` is either a
    (before, after) count of zeros for each axis, or "circular": before = 0, ceil(D / stride) positions, and a wrap.

    >>> Architecture.of((1, 4), 3, padding="same", stride=2).reads(0)
    array([[-1,  1],
           [ 0,  2],
           [ 1,  3]])
    """

    shape: Shape
    kernel_size: Shape
    padding: Literal["circular"] | Zeros
    stride: Shape
    dilation: Shape

    @classmethod
    def of(
        cls,
        shape: Sequence[int],
        kernel_size: KernelSize,
        padding: Padding = "circular",
        stride: Steps = 1,
        dilation: Steps = 1,
    ) -> "Architecture":
        """Return the architecture that the public keywords describe, or raise InvalidInput with the one at fault."""
        sizes = tuple(whole_number("shape", size) for size in shape)
        spatial = sizes[1:]
        if not spatial:
            raise InvalidInput(f"shape={sizes} must be (input channels, *spatial), with at least one spatial axis")
        if len(spatial) > MAX_AXES:
            raise InvalidInput(f"the input has {len(spatial)} spatial axes, past the limit of {MAX_AXES}")
        strides, dilations = _steps("stride", stride, spatial), _steps("dilation", dilation, spatial)
        if isinstance(padding, str) and padding.lower() == "circular":
            return cls(sizes, kernel_shape(kernel_size, spatial), "circular", strides, dilations)
        kernel = _each_axis("kernel_size", kernel_size, spatial)
        reach = [(k - 1) * step for k, step in zip(kernel, dilations, strict=True)]
        zeros = _zeros(padding, reach)
        padded = tuple(d + sum(pair) for d, pair in zip(spatial, zeros, strict=True))
        if any(r >= d for r, d in zip(reach, padded, strict=True)):
            subject = f"kernel_size={kernel}"
            if max(dilations) > 1:
                subject += f" with dilation={dilations} spans {tuple(r + 1 for r in reach)}, and"
            advice = f"; {_CHANNEL_HINT}" if len(spatial) > 1 else ""
            raise InvalidInput(
                f"{subject} must not exceed {padded}, the spatial shape with padding={padding!r}{advice}"
            )
        return cls(sizes, kernel, zeros, strides, dilations)

    @property
    def inputs(self) -> int:
        """R, the number of input channels."""
        return self.shape[0]

    @property
    def spatial(self) -> Shape:
        """The input's length on each axis."""
        return self.shape[1:]

    @property
    def pixels(self) -> int:
        """D, the number of input pixels. The convolution is scaled by 1/sqrt(D) whatever its padding."""
        return math.prod(self.spatial)

    @property
    def side(self) -> int:
        """R K, the number of weights in one filter."""
        return self.inputs * math.prod(self.kernel_size)

    @property
    def positions(self) -> Shape:
        """The output's length on each axis, which is the shape of one channel of the linear layer."""
        if self.padding == "circular":
            return tuple(-(-d // s) for d, s in zip(self.spatial, self.stride, strict=True))
        return tuple((d - r - 1) // s + 1 for d, r, s in zip(self.grid, self.reach, self.stride, strict=True))

    @property
    def reach(self) -> Shape:
        """How far the last tap lies past the first, on each axis."""
        return tuple((taps - 1) * step for taps, step in zip(self.kernel_size, self.dilation, strict=True))

    @property
    def zeros(self) -> Zeros:
        """The zeros before and after each axis. Circular padding has none."""
        return ((0, 0),) * len(self.spatial) if self.padding == "circular" else self.padding

    @property
    def grid(self) -> Shape:
        """The shape of the input with its zeros. On this circle every convolution is circular."""
        return tuple(size + sum(pair) for size, pair in zip(self.spatial, self.zeros, strict=True))

    @property
    def is_circulant(self) -> bool:
        """Whether this is the paper's convolution, which the DFT diagonalises: circular, with unit steps."""
        return self.padding == "circular" and set(self.stride + self.dilation) == {1}

    @property
    def keywords(self) -> dict[str, Any]:
        """`padding`, `stride` and `dilation`, as the public functions take them."""
        return {"padding": self.padding, "stride": self.stride, "dilation": self.dilation}

    def reads(self, axis: int, taps: Sequence[int] | None = None) -> Indices:
        """Return the pixel that tap k reads at position m of one axis, as a (K, M) table. -1 is a zero of padding."""
        offsets = np.multiply(range(self.kernel_size[axis]) if taps is None else taps, self.dilation[axis])
        index: Indices = np.add.outer(offsets, np.arange(self.positions[axis]) * self.stride[axis])
        if self.padding == "circular":
            return index % self.spatial[axis]
        index -= self.padding[axis][0]
        return np.where((index >= 0) & (index < self.spatial[axis]), index, -1)

    def patches(self, first_axis: int = 0) -> Indices:
        """Return `reads` for the axes from `first_axis` on, as one row-major (taps, positions) table of flat pixels."""
        table: Indices = np.zeros((1, 1), dtype=np.intp)
        for axis, size in enumerate(self.spatial[first_axis:], start=first_axis):
            outer, inner = table[:, None, :, None], self.reads(axis)[None, :, None, :]
            pixels = np.where((outer < 0) | (inner < 0), -1, outer * size + inner)
            table = pixels.reshape(len(table) * self.kernel_size[axis], -1)
        return table

    def coverage(self) -> Indices:
        """Return how many (tap, position) pairs read each pixel, with the spatial shape. Where it is 0, so is w."""
        counts: Indices = np.ones((), dtype=np.intp)
        for axis, size in enumerate(self.spatial):
            taps, block = range(self.kernel_size[axis]), 1 + _BLOCK_ENTRIES // self.positions[axis]
            on_axis = np.zeros(size, dtype=np.intp)
            for start in taps[::block]:
                pixels = self.reads(axis, taps[start : start + block])
                on_axis += np.bincount(pixels[pixels >= 0], minlength=size)
            counts = np.multiply.outer(counts, on_axis)
        return counts


def whole_number(name: str, value: Any, *, least: int | None = 1) -> int:
    """Return `value` as an int, refusing floats, booleans and anything below `least`."""
    try:
        if isinstance(value, bool):
            raise TypeError
        number = operator.index(value)
    except TypeError:
        raise InvalidInput(f"{name}={value!r} must be an integer") from None
    if least is not None and number < least:
        raise InvalidInput(f"{name}={number} must be at least {least}")
    return number


def kernel_shape(kernel_size: KernelSize, spatial: Shape) -> Shape:
    """Return one size of a circular kernel for each spatial axis, with 1 <= K_i <= D_i."""
    kernel = _each_axis("kernel_size", kernel_size, spatial)
    if any(k > d for k, d in zip(kernel, spatial, strict=True)):
        advice = f"; {_CHANNEL_HINT}" if len(spatial) > 1 else ""
        raise InvalidInput(f"kernel_size={kernel} must not exceed the spatial shape {spatial}{advice}")
    return kernel


def _is_list(value: Any) -> bool:
    return (isinstance(value, Sequence) and not isinstance(value, str)) or getattr(value, "ndim", 0) > 0


def _each_axis(name: str, given: Any, spatial: Shape) -> Shape:
    sizes = tuple(whole_number(name, size) for size in (given if _is_list(given) else [given] * len(spatial)))
    if len(sizes) != len(spatial):
        raise InvalidInput(
            f"{name}={sizes} needs one size for each axis of the spatial shape {spatial}; {_CHANNEL_HINT}"
        )
    return sizes


def _steps(name: str, given: Any, spatial: Shape) -> Shape:
    steps = _each_axis(name, given, spatial)
    if max(steps) > MAX_STEP:
        raise InvalidInput(f"{name}={steps} is past the limit of {MAX_STEP:,}")
    return steps


def _zeros(padding: Any, reach: list[int]) -> Zeros:
    """Return the zeros before and after each axis, for kernels whose last tap lies `reach` past their first."""
    if isinstance(padding, str):
        named = {
            "valid": [(0, 0) for _ in reach],
            "same": [(r // 2, r - r // 2) for r in reach],
            "full": [(r, r) for r in reach],
        }
        if padding.lower() not in named:
            raise InvalidInput(f"padding={padding!r} is not known; give {_PADDINGS}")
        padding = named[padding.lower()]
    axes = list(padding) if _is_list(padding) else [padding] * len(reach)
    if len(reach) == 1 and len(axes) == 2 and not any(map(_is_list, axes)):
        axes = [axes]  # a signal has one axis, so two numbers can only be its pair
    pairs = [list(axis) if _is_list(axis) else [axis, axis] for axis in axes]
    if len(pairs) != len(reach) or any(len(pair) != 2 for pair in pairs):
        raise InvalidInput(f"padding={padding!r} does not fit {len(reach)} spatial axes; give {_PADDINGS}")
    zeros = tuple((whole_number("padding", a, least=0), whole_number("padding", b, least=0)) for a, b in pairs)
    if max(map(max, zeros)) > MAX_STEP:
        raise InvalidInput(f"padding={padding!r} is past the limit of {MAX_STEP:,} zeros")
    return zeros
