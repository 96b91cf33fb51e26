"""Batched DFTs of arrays that fill only the first corner of their grid, with their adjoints.

A spectrum is rfftn's half, flattened to one complex axis of F frequencies. It is not normalised.
"""

import math
from typing import Protocol

import torch
from torch import Tensor

from numerics.arrays import Shape

# Up to this many taps an axis, multiplying by the DFT's first columns beats padding and calling the FFT.
MATRIX_TAPS = 32


def half_grid(grid: Shape) -> Shape:
    return (*grid[:-1], grid[-1] // 2 + 1)


def spectrum(signal: Tensor, grid: Shape) -> Tensor:
    """Pad the last axes of `signal` with zeros to `grid`, and transform them."""
    transformed: Tensor = torch.fft.rfftn(signal, s=grid)
    return transformed.flatten(-len(grid)).contiguous()


def corner(values: Tensor, grid: Shape, support: Shape) -> Tensor:
    """Invert `spectrum`, without the factor 1/prod(grid), and keep the first `support` entries of each axis."""
    signal: Tensor = torch.fft.irfftn(torch.unflatten(values, -1, half_grid(grid)), s=grid, norm="forward")
    for axis, size in enumerate(support, start=-len(support)):
        signal = signal.narrow(axis, 0, size)
    return signal


def parseval_weights(grid: Shape, like: Tensor) -> Tensor:
    """Return p, of shape (F,), with <a, b> = Re sum p a^ conj(b^): a frequency counts for its missing mirror too."""
    weights = like.new_full(half_grid(grid), 2 / math.prod(grid))
    weights[..., 0] /= 2
    if grid[-1] % 2 == 0:
        weights[..., -1] /= 2
    return weights.flatten()


class Transform(Protocol):
    """A linear map from a layer's real coordinates, which keep its inner products, to its spectrum times a gain."""

    def encode(self, weights: Tensor) -> Tensor: ...
    def decode(self, coordinates: Tensor) -> Tensor: ...
    def forward(self, coordinates: Tensor) -> Tensor: ...
    def adjoint(self, values: Tensor) -> Tensor: ...


def transform(support: Shape, grid: Shape, like: Tensor, *, unitary: bool) -> Transform:
    """Choose the fastest route. The gain is sqrt(parseval_weights) if `unitary`, and otherwise 1."""
    if support == grid:
        return StoredSpectrum(grid, like, unitary)
    return (ByMatrices if max(support) <= MATRIX_TAPS else ByFFT)(support, grid, like, unitary)


class StoredSpectrum:
    """A layer that fills its grid lives in the Fourier domain, where no step needs a transform."""

    def __init__(self, grid: Shape, like: Tensor, unitary: bool) -> None:
        self.grid = grid
        self.root = parseval_weights(grid, like).sqrt()
        self.gain = None if unitary else (1 / self.root).repeat_interleave(2)
        self.real, self.complex = like.dtype, like.dtype.to_complex()

    def encode(self, weights: Tensor) -> Tensor:
        return (spectrum(weights, self.grid) * self.root).view(self.real)

    def decode(self, coordinates: Tensor) -> Tensor:
        return corner(coordinates.view(self.complex) / self.root, self.grid, self.grid) / math.prod(self.grid)

    def forward(self, coordinates: Tensor) -> Tensor:
        return (coordinates if self.gain is None else coordinates * self.gain).view(self.complex)

    def adjoint(self, values: Tensor) -> Tensor:
        return values.view(self.real) if self.gain is None else values.view(self.real) * self.gain


class _StoredTaps:
    def encode(self, weights: Tensor) -> Tensor:
        return weights

    def decode(self, coordinates: Tensor) -> Tensor:
        return coordinates


class ByFFT(_StoredTaps):
    def __init__(self, support: Shape, grid: Shape, like: Tensor, unitary: bool) -> None:
        self.support, self.grid = support, grid
        weights = parseval_weights(grid, like)
        self.gain = weights.sqrt() if unitary else torch.ones_like(weights)
        self.adjoint_gain = self.gain / (weights * math.prod(grid))

    def forward(self, coordinates: Tensor) -> Tensor:
        return spectrum(coordinates, self.grid) * self.gain

    def adjoint(self, values: Tensor) -> Tensor:
        return corner(values * self.adjoint_gain, self.grid, self.support)


class ByMatrices(_StoredTaps):
    """One matrix product an axis: real to complex on the last, then complex on the others."""

    def __init__(self, support: Shape, grid: Shape, like: Tensor, unitary: bool) -> None:
        self.support, self.half = support, half_grid(grid)
        self.real, self.complex = like.dtype, like.dtype.to_complex()
        *leading, last = (
            torch.fft.fft(torch.eye(k, dtype=torch.float64), n=d).to(like.device, self.complex)
            for k, d in zip(support, grid, strict=True)
        )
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
        return (values.view(self.real).view(-1, 2 * after) @ self.last_adjoint).view(*batch, *self.support)


def _along_axis(matrix: Tensor, values: Tensor, after: int) -> Tensor:
    """Apply `matrix` to the axis of `values` that has `after` entries behind it."""
    slabs = values.view(-1, matrix.shape[1], after)
    return torch.bmm(matrix.expand(len(slabs), -1, -1), slabs)
