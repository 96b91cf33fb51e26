"""Any convolution as a circular one on a larger grid, so that FFTs can compute its products."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy import fft

from numerics.arrays import Array, ComplexArray
from numerics.fourier import half_spectrum_weights
from numerics.machine import BLOCK_ENTRIES
from numerics.pooling import Pooling
from theory.architecture import Architecture, Indices, Shape

_SHORT_KERNEL = 48  # up to this many taps on an axis, a product with the DFT's matrix beats the FFT


class Grid:
    """A periodic grid on which an architecture is a circular convolution, with its taps and positions spread out.

    The `from_` methods give half spectra (..., *half) and the `to_` methods undo them, cutting out what belongs to the
    architecture. With x, u and v the spectra of an input, the kernels and the linear layer,

        hidden = to_linear(sum_r x_r conj(u_cr))
        conv_gradient = to_conv(x_r conj(v_c))
        predictor = to_input(sum_c u_cr v_c)

    The input's two transforms carry the 1/sqrt(D), and the linear layer's carry the pool.
    """

    def __init__(self, architecture: Architecture) -> None:
        self.architecture = a = architecture
        self.shape: Shape = tuple(_period(a, axis) for axis in range(len(a.spatial)))
        self.size = math.prod(self.shape)
        self.axes = tuple(range(-len(self.shape), 0))
        # On each axis, these are the places on the grid of the kernel's taps and of the convolution's positions.
        self.taps: list[Indices] = []
        self.positions: list[Indices] = []
        for axis, period in enumerate(self.shape):
            before, _ = a.zeros[axis]
            self.taps.append(np.arange(a.kernel_size[axis]) * a.dilation[axis] % period)
            self.positions.append((np.arange(a.conv_positions[axis]) * a.stride[axis] - before) % period)
        self._pooling = Pooling(a)
        self._gain = 1 / math.sqrt(a.pixels)

    def from_input(self, x: Array) -> ComplexArray:
        """Transform (..., *spatial)."""
        return self.transform(x * self._gain, None)

    def from_conv(self, conv: Array) -> ComplexArray:
        """Transform (..., *kernel)."""
        if self._dfts is None:
            return self.transform(conv, self.taps)
        *others, last = self._dfts
        spectrum = (conv.reshape(-1, conv.shape[-1]) @ last.view(np.float64)).view(np.complex128)
        return _along_others([dft.T for dft in others], spectrum.reshape(*conv.shape[:-1], -1))

    def from_linear(self, linear: Array) -> ComplexArray:
        """Transform (..., *positions)."""
        return self.transform(self._pooling.adjoint(linear), self.positions)

    def to_input(self, spectrum: ComplexArray) -> Array:
        """Return (..., *spatial)."""
        return self._backward(spectrum, [np.arange(d) for d in self.architecture.spatial]) * self._gain

    def to_conv(self, spectrum: ComplexArray) -> Array:
        """Return (..., *kernel)."""
        if self._inverse_dfts is None:
            return self._backward(spectrum, self.taps)
        *others, last = self._inverse_dfts
        parts = np.ascontiguousarray(_along_others(others, spectrum)).view(np.float64)
        return (parts.reshape(-1, parts.shape[-1]) @ last.view(np.float64).T).reshape(*parts.shape[:-1], -1)

    def to_linear(self, spectrum: ComplexArray) -> Array:
        """Return (..., *positions)."""
        return self._pooling.forward(self._backward(spectrum, self.positions))

    @cached_property
    def _dfts(self) -> list[ComplexArray] | None:
        """For each axis, the matrix that takes its taps to its frequencies; or None if the FFT is quicker."""
        matrices = []
        for axis, taps, period in zip(self.axes, self.taps, self.shape, strict=True):
            if len(taps) > _SHORT_KERNEL or len(taps) * period > BLOCK_ENTRIES:
                return None
            frequencies = np.arange(period // 2 + 1 if axis == -1 else period)
            turns = np.outer(taps, frequencies) % period / period
            matrices.append(np.exp(-2j * np.pi * turns))
        return matrices

    @cached_property
    def _inverse_dfts(self) -> list[ComplexArray] | None:
        """The matrices that take frequencies back to taps. The last is used through its real and imaginary parts."""
        if self._dfts is None:
            return None
        *others, last = self._dfts
        return [*(dft.conj() for dft in others), last * (half_spectrum_weights(self.shape[-1]) / self.size)]

    def transform(self, array: Array, places: list[Indices] | None) -> ComplexArray:
        """Transform an array that lies at `places` on each axis: one axis at a time, which skips rows of zeros."""
        result: Any = array
        for axis in reversed(self.axes):
            if places is not None and not _is_prefix(places[axis]):
                moved = np.moveaxis(result, axis, 0)
                spread = np.zeros((self.shape[axis], *moved.shape[1:]), dtype=result.dtype)
                if len(np.unique(places[axis])) == len(moved):
                    spread[places[axis]] = moved
                else:  # dilated taps that wrap onto one pixel
                    np.add.at(spread, places[axis], moved)
                result = np.moveaxis(spread, 0, axis)
            forward = fft.rfft if axis == -1 else fft.fft
            result = forward(result, self.shape[axis], axis)
        spectrum: ComplexArray = result
        return spectrum

    def _backward(self, spectrum: ComplexArray, places: list[Indices]) -> Array:
        """Undo `transform`, and keep only the entries at `places`."""
        result: Any = spectrum
        for axis in self.axes:
            backward = fft.irfft if axis == -1 else fft.ifft
            result = backward(result, self.shape[axis], axis)
            kept = slice(len(places[axis])) if _is_prefix(places[axis]) else places[axis]
            later_axes = [slice(None)] * (-1 - axis)
            result = result[(..., kept, *later_axes)]
        return np.ascontiguousarray(result)


def _period(a: Architecture, axis: int) -> int:
    """Return a length for one axis of the grid at which no product wraps onto a pixel, unless the padding does."""
    if a.padding == "circular":
        return a.spatial[axis]
    before, _ = a.zeros[axis]
    kernel_span = a.reach[axis] + 1
    linear_span = (a.conv_positions[axis] - 1) * a.stride[axis] + 1
    least = max(a.spatial[axis] + before, kernel_span + linear_span - 1 - before, kernel_span, linear_span)
    return fft.next_fast_len(least, real=True)


def _along_others(matrices: list[ComplexArray], array: ComplexArray) -> ComplexArray:
    """Apply one matrix to each of the axes before the last."""
    for axis, matrix in enumerate(matrices, array.ndim - len(matrices) - 1):
        product = matrix @ array.reshape(*array.shape[: axis + 1], -1)
        array = product.reshape(*product.shape[:-1], *array.shape[axis + 1 :])
    return array


def _is_prefix(places: Indices) -> bool:
    """Say whether the places are 0, 1, 2 and so on, so that the FFT's own padding with zeros serves."""
    return bool(places[0] == 0 and places[-1] == len(places) - 1 and (np.diff(places) == 1).all())
