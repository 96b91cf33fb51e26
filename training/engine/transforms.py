"""Batched DFTs of arrays that fill only a part of their grid, with their adjoints.

A spectrum is rfftn's half, flattened to one complex axis of F frequencies. It is not normalised.
"""

import math
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from theory.architecture import Architecture, Indices, Shape
from training.models.module import torch_order

# Up to this many taps an axis, multiplying by the DFT's first columns beats padding and calling the FFT.
MATRIX_TAPS = 32


def half_grid(grid: Shape) -> Shape:
    """Return the shape of rfftn's result."""
    return (*grid[:-1], grid[-1] // 2 + 1)


class Support:
    """Where a layer's weights lie on the grid: entry i of each axis at i * step, wrapping."""

    def __init__(self, shape: Shape, steps: Shape, grid: Shape, like: Tensor) -> None:
        self.shape, self.grid = shape, grid
        self.places = [np.arange(n) * step % size for n, step, size in zip(shape, steps, grid, strict=True)]
        self.is_contiguous = max(steps) == 1
        self.indices = [] if self.is_contiguous else [torch.as_tensor(axis, device=like.device) for axis in self.places]

    @classmethod
    def of_taps(cls, net: Architecture, like: Tensor) -> "Support":
        return cls(net.kernel_size, net.dilation, net.grid, like)

    @classmethod
    def of_positions(cls, net: Architecture, like: Tensor) -> "Support":
        return cls(net.positions, net.stride, net.grid, like)

    def spectrum(self, weights: Tensor) -> Tensor:
        """Lay the last axes of `weights` on the grid, and transform them."""
        for axis, index in enumerate(self.indices, start=-len(self.grid)):
            sizes = list(weights.shape)
            sizes[axis] = self.grid[axis]
            weights = weights.new_zeros(sizes).index_add_(axis, index, weights)
        return _spectrum(weights, self.grid)

    def signal(self, values: Tensor) -> Tensor:
        """Invert the DFT, without the factor 1/prod(grid), and keep the entries of the support."""
        signal: Tensor = torch.fft.irfftn(
            torch.unflatten(values, -1, half_grid(self.grid)), s=self.grid, norm="forward"
        )
        for axis, size in enumerate(self.shape, start=-len(self.grid)):
            signal = (
                signal.narrow(axis, 0, size) if self.is_contiguous else signal.index_select(axis, self.indices[axis])
            )
        return signal


def _spectrum(signal: Tensor, grid: Shape) -> Tensor:
    transformed: Tensor = torch.fft.rfftn(signal, s=grid)
    return transformed.flatten(-len(grid)).contiguous()


def input_spectrum(x: Tensor, net: Architecture) -> Tensor:
    """Return the spectrum of samples x with their zeros of padding."""
    return _spectrum(torch.nn.functional.pad(x, torch_order(net.zeros)), net.grid)


def dft_matrix(places: Indices, size: int, like: Tensor) -> Tensor:
    """Return exp(-2 pi i place f / size), with a row for each place and a column for each frequency f."""
    turns = np.outer(places, np.arange(size)) % size / size
    return torch.tensor(np.exp(-2j * np.pi * turns), dtype=like.dtype.to_complex(), device=like.device)


def total(values: Tensor, axis: int) -> Tensor:
    """Sum over `axis`, keeping it. An axis of length 1 is left alone, since a step is short enough for that to show."""
    return values if values.shape[axis] == 1 else values.sum(axis, keepdim=True)


def parseval_weights(grid: Shape, like: Tensor) -> Tensor:
    """Return p, of shape (F,), with <a, b> = Re sum p a^ conj(b^): a frequency counts for its missing mirror too."""
    weights = like.new_full(half_grid(grid), 2 / math.prod(grid))
    weights[..., 0] /= 2
    if grid[-1] % 2 == 0:
        weights[..., -1] /= 2
    return weights.flatten()


class Transform(Protocol):
    """A linear map from a layer's real coordinates, which keep its inner products, to its spectrum times a gain."""

    def encode(self, weights: Tensor) -> Tensor:
        """Return the coordinates of these weights."""

    def decode(self, coordinates: Tensor) -> Tensor:
        """Return the weights that have these coordinates."""

    def forward(self, coordinates: Tensor) -> Tensor:
        """Return the spectrum times the gain."""

    def adjoint(self, values: Tensor) -> Tensor:
        """Apply the adjoint of `forward`, which takes a gradient in the spectrum to one in the coordinates."""


def transform(support: Support, like: Tensor, *, unitary: bool) -> Transform:
    """Choose the fastest route. The gain is sqrt(parseval_weights) if `unitary`, and otherwise 1."""
    if support.is_contiguous and support.shape == support.grid:
        return StoredSpectrum(support, like, unitary)
    if max(support.shape) <= MATRIX_TAPS:
        return ByMatrices(support, like, unitary)
    return ByFFT(support, like, unitary)


class StoredSpectrum:
    """A layer that fills its grid lives in the Fourier domain, where no step needs a transform."""

    def __init__(self, support: Support, like: Tensor, unitary: bool) -> None:
        self.support = support
        self.root = parseval_weights(support.grid, like).sqrt()
        self.gain = None if unitary else (1 / self.root).repeat_interleave(2)
        self.real, self.complex = like.dtype, like.dtype.to_complex()

    def encode(self, weights: Tensor) -> Tensor:
        return (self.support.spectrum(weights) * self.root).view(self.real)

    def decode(self, coordinates: Tensor) -> Tensor:
        return self.support.signal(coordinates.view(self.complex) / self.root) / math.prod(self.support.grid)

    def forward(self, coordinates: Tensor) -> Tensor:
        return (coordinates if self.gain is None else coordinates * self.gain).view(self.complex)

    def adjoint(self, values: Tensor) -> Tensor:
        return values.view(self.real) if self.gain is None else values.view(self.real) * self.gain


class _StoredTaps:
    """A layer whose coordinates are its weights."""

    def encode(self, weights: Tensor) -> Tensor:
        return weights

    def decode(self, coordinates: Tensor) -> Tensor:
        return coordinates


class ByFFT(_StoredTaps):
    """The weights are padded to the grid and transformed by FFT at each step."""

    def __init__(self, support: Support, like: Tensor, unitary: bool) -> None:
        self.support = support
        weights = parseval_weights(support.grid, like)
        self.gain = weights.sqrt() if unitary else torch.ones_like(weights)
        self.adjoint_gain = self.gain / (weights * math.prod(support.grid))

    def forward(self, coordinates: Tensor) -> Tensor:
        return self.support.spectrum(coordinates) * self.gain

    def adjoint(self, values: Tensor) -> Tensor:
        return self.support.signal(values * self.adjoint_gain)


class ByMatrices(_StoredTaps):
    """One matrix product an axis: real to complex on the last, then complex on the others."""

    def __init__(self, support: Support, like: Tensor, unitary: bool) -> None:
        grid = support.grid
        self.shape, self.half = support.shape, half_grid(grid)
        self.real, self.complex = like.dtype, like.dtype.to_complex()
        *leading, last = (dft_matrix(places, size, like) for places, size in zip(support.places, grid, strict=True))
        last = last[:, : self.half[-1]]
        if unitary:
            last = last * parseval_weights(grid, like)[: self.half[-1]].sqrt()
        self.last: Tensor = last.contiguous().view(self.real)
        self.last_adjoint: Tensor = self.last.T.contiguous()
        self.leading = [matrix.T.contiguous() for matrix in leading]
        self.leading_adjoints = [matrix.conj_physical() for matrix in leading]

    def forward(self, coordinates: Tensor) -> Tensor:
        values = (coordinates @ self.last).view(self.complex)
        after = self.half[-1]
        for matrix in reversed(self.leading):
            values = _along_axis(matrix, values, after)
            after *= len(matrix)
        return values.view(*coordinates.shape[: -len(self.half)], after)

    def adjoint(self, values: Tensor) -> Tensor:
        *batch, after = values.shape
        for matrix in self.leading_adjoints:
            after //= matrix.shape[1]
            values = _along_axis(matrix, values, after)
        return (values.view(self.real).view(-1, 2 * after) @ self.last_adjoint).view(*batch, *self.shape)


def _along_axis(matrix: Tensor, values: Tensor, after: int) -> Tensor:
    """Apply `matrix` to the axis of `values` that has `after` entries behind it."""
    slabs = values.view(-1, matrix.shape[1], after)
    return torch.bmm(matrix.expand(len(slabs), -1, -1), slabs)
