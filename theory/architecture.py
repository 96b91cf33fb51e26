"""Which pixel each tap of a convolution reads at each position: the one geometry of every package."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from theory.errors import InvalidInput

Shape: TypeAlias = tuple[int, ...]
KernelSize: TypeAlias = int | Sequence[int]
Steps: TypeAlias = int | Sequence[int]
Padding: TypeAlias = str | int | Sequence[int | Sequence[int]]
Zeros: TypeAlias = tuple[tuple[int, int], ...]
Pool: TypeAlias = int | str | Sequence[int | str | Sequence[Sequence[int]]] | None
Windows: TypeAlias = tuple[tuple[int, int, int], ...]  # (start, stop, divisor) for each window of one axis
Indices: TypeAlias = NDArray[np.intp]

MAX_AXES = 28  # spatial ones; with those for samples and channels, numpy indexes up to 32
MAX_STEP = 2**30  # for a stride, a dilation or a run of zeros, so that no index overflows
MAX_WINDOWS = 2**22  # of a pool on one axis, since each is listed

_BLOCK_ENTRIES = 2**22  # of a table of reads, which for a long signal is too large to hold whole
_PADDINGS = '"circular", "valid", "same", "full", a number of zeros, or a number or (before, after) pair for each axis'
_POOLS = 'the length of a window, "global", or for each axis one of those or a list of windows (start, stop, divisor)'
_CHANNEL_HINT = "if one axis holds input channels, name it with channel_axis"


@dataclass(frozen=True)
class Architecture:
    """The geometry of a convolution on inputs of `shape` (R, *spatial). `Architecture.of` checks a caller's values.

    On each axis, tap k at position m reads pixel m * stride + k * dilation - before, as in torch. `padding` is either a
    (before, after) count of zeros for each axis, or "circular": before = 0, ceil(D / stride) positions, and a wrap.

    `pool` is None, or the windows of an average pool on each axis. A window (start, stop, divisor) gives the sum of the
    positions from start up to stop, over the divisor. `outputs` is the number M of outputs that share the convolution,
    or None for the one output that has no axis of its own.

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
    pool: tuple[Windows, ...] | None = field(default=None, kw_only=True)
    outputs: int | None = field(default=None, kw_only=True)

    @classmethod
    def of(
        cls,
        shape: Sequence[int],
        kernel_size: KernelSize,
        padding: Padding = "circular",
        stride: Steps = 1,
        dilation: Steps = 1,
        pool: Pool = None,
        outputs: int | None = None,
    ) -> "Architecture":
        """Return the architecture that the public keywords describe, or raise InvalidInput with the one at fault.

        >>> Architecture.of((1, 7), 3, padding="valid", pool=2).pool
        (((0, 2, 2), (2, 4, 2)),)
        """
        layer = cls._of_convolution(shape, kernel_size, padding, stride, dilation)
        if pool is not None:
            layer = replace(layer, pool=_pool(pool, layer.conv_positions))
        return layer if outputs is None else replace(layer, outputs=whole_number("outputs", outputs))

    @classmethod
    def _of_convolution(
        cls, shape: Sequence[int], kernel_size: KernelSize, padding: Padding, stride: Steps, dilation: Steps
    ) -> "Architecture":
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
        """The shape of one channel of the linear layer, for one output: the number of windows, if there is a pool."""
        return self.conv_positions if self.pool is None else tuple(map(len, self.pool))

    @property
    def conv_positions(self) -> Shape:
        """The length of the convolution's output on each axis, before any pool."""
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
        """Whether this is the paper's convolution, which the DFT diagonalises: circular, unit steps and no pool."""
        return self.padding == "circular" and set(self.stride + self.dilation) == {1} and self.pool is None

    @property
    def has_scalar_spectrum(self) -> bool:
        """Whether this is Section 3's case: circulant, with one input channel. Only the moduli of DFTs then matter."""
        return self.is_circulant and self.inputs == 1

    @property
    def output_shape(self) -> Shape:
        """(M,), or () for the one output that has no axis. It leads the shapes of a predictor and a linear layer."""
        return () if self.outputs is None else (self.outputs,)

    @property
    def one_output(self) -> "Architecture":
        """The same convolution and pool, with one output."""
        return replace(self, outputs=None)

    @property
    def stacked(self) -> "Architecture":
        """The architecture with one output whose first spatial axis lists these outputs, under a kernel of size 1.

        The same weights give it the same predictor, divided by sqrt(M) since it has M times as many pixels.
        """
        if self.outputs is None:
            return self
        return Architecture(
            (self.inputs, self.outputs, *self.spatial),
            (1, *self.kernel_size),
            self.padding if self.padding == "circular" else ((0, 0), *self.padding),
            (1, *self.stride),
            (1, *self.dilation),
            pool=None if self.pool is None else (_tiles(1, self.outputs), *self.pool),
        )

    @property
    def keywords(self) -> dict[str, Any]:
        """`padding`, `stride` and `dilation`, with `pool` if there is one, as the public functions take them.

        The pool is given by the length of its windows on each axis where that describes them.
        """
        keywords: dict[str, Any] = {"padding": self.padding, "stride": self.stride, "dilation": self.dilation}
        if self.pool is not None:
            keywords["pool"] = tuple(map(_shortest_form, self.pool, self.conv_positions))
        return keywords

    def reads(self, axis: int, taps: Sequence[int] | None = None) -> Indices:
        """Return the pixel that each tap reads at each of the `conv_positions` of one axis. -1 is a zero of padding."""
        offsets = np.multiply(range(self.kernel_size[axis]) if taps is None else taps, self.dilation[axis])
        index: Indices = np.add.outer(offsets, np.arange(self.conv_positions[axis]) * self.stride[axis])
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

    def used_positions(self, axis: int) -> NDArray[np.bool_]:
        """Return whether each of the `conv_positions` of one axis reaches the output. A pool may leave some out."""
        used = np.full(self.conv_positions[axis], self.pool is None)
        for start, stop, _ in self.pool[axis] if self.pool else ():
            used[start:stop] = True
        return used

    def coverage(self) -> Indices:
        """Return how many (tap, used position) pairs read each pixel, in the spatial shape. Where it is 0, so is w."""
        counts: Indices = np.ones((), dtype=np.intp)
        for axis, size in enumerate(self.spatial):
            taps, block = range(self.kernel_size[axis]), 1 + _BLOCK_ENTRIES // self.conv_positions[axis]
            used = self.used_positions(axis)
            on_axis = np.zeros(size, dtype=np.intp)
            for start in taps[::block]:
                pixels = self.reads(axis, taps[start : start + block])
                on_axis += np.bincount(pixels[(pixels >= 0) & used], minlength=size)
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


def _pool(pool: Any, positions: Shape) -> tuple[Windows, ...] | None:
    """Return the windows on each axis, or None if each is a single position and so the pool does nothing."""
    axes = list(pool) if _is_list(pool) else [pool] * len(positions)
    if len(axes) != len(positions):
        raise InvalidInput(f"pool has {len(axes)} entries for {len(positions)} spatial axes; give {_POOLS}")
    windows = tuple(map(_windows, axes, positions))
    forms = map(_shortest_form, windows, positions)
    return None if all(form == 1 for form in forms) else windows


def _windows(given: Any, count: int) -> Windows:
    """Return the windows of an axis on which the convolution has `count` positions."""
    if isinstance(given, str):
        if given.lower() != "global":
            raise InvalidInput(f"pool={given!r} is not known; give {_POOLS}")
        return _tiles(count, count)
    if not _is_list(given):
        length = whole_number("pool", given)
        if length > count:
            raise InvalidInput(f"pool={length} must not exceed the convolution's {count} positions on its axis")
        return _tiles(length, count)
    if not len(given) or not all(_is_list(window) and len(window) == 3 for window in given):
        raise InvalidInput(f"pool has {given!r} for one axis; give {_POOLS}")
    windows = []
    for window in given:
        start, stop, divisor = (whole_number("pool", number, least=0) for number in window)
        if not (start < stop <= count and 1 <= divisor <= MAX_STEP):
            raise InvalidInput(
                f"pool has the window {(start, stop, divisor)}; it needs start < stop <= {count}, the convolution's "
                f"positions on its axis, and a divisor from 1 to {MAX_STEP:,}"
            )
        windows.append((start, stop, divisor))
    return tuple(windows)


def _tiles(length: int, count: int) -> Windows:
    """Return windows that lie side by side. As in torch, a remainder that is too short for one is dropped."""
    if count // length > MAX_WINDOWS:
        raise InvalidInput(f"the pool has {count // length:,} windows on one axis, past the limit of {MAX_WINDOWS:,}")
    return tuple((start, start + length, length) for start in range(0, count - length + 1, length))


def _shortest_form(windows: Windows, count: int) -> int | Windows:
    length = windows[0][1]
    return length if len(windows) == count // length and windows == _tiles(length, count) else windows
