"""Three routes from the first layer's weights to the hidden layer, each with its adjoint.

The hidden layer is (trials * C, positions, samples). U is (trials * C, R, *kernel), and its bias (trials * C,).
"""

import math
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from theory.architecture import Indices
from training.engine.transforms import Support, dft_matrix, input_spectrum, parseval_weights, total
from training.models.blueprint import Blueprint

# The work for one entry of the hidden layer, in multiply-adds of a matrix product that take as long.
FFT_WORK = 200  # by FFT
ROWS_OVERHEAD = 12  # for the copies between the products of ByRows
# Patches are written out only while they have at most this many entries.
PATCH_ENTRIES = 2**26


class Workspace:
    """Large arrays that each step reuses. On a CPU, the page faults of a fresh one cost more than its arithmetic."""

    def __init__(self, like: Tensor) -> None:
        self.like = like
        self.arrays: dict[str, Tensor] = {}

    def __call__(self, name: str, *shape: int) -> Tensor:
        if not self.like.is_cpu:  # CUDA's allocator reuses memory already, and a graph needs to own its arrays
            return self.like.new_empty(shape)
        size = math.prod(shape)
        if name not in self.arrays or len(self.arrays[name]) < size:
            self.arrays[name] = self.like.new_empty(size)
        return self.arrays[name][:size].view(shape)


class Route(Protocol):
    """The convolution of fixed samples x, as a linear map of the weights."""

    def __init__(self, net: Blueprint, x: Tensor, workspace: Workspace) -> None: ...

    def forward(self, u: Tensor, bias: Tensor | None) -> Tensor:
        """Return the hidden layer, before any activation."""

    def adjoint(self, hidden: Tensor) -> tuple[Tensor, Tensor | None]:
        """Return the gradients in U and in its bias, from the gradient in the hidden layer."""


def fastest_route(net: Blueprint, x: Tensor) -> type[Route]:
    """Return the route that takes the least work on samples x, of those whose patches fit."""
    samples, positions = len(x), math.prod(net.positions)
    # ByRows has patches on the later axes alone, with this many taps, and a real and an imaginary part of each for
    # every frequency of the first axis.
    row_taps = net.side / net.kernel_size[0]
    parts_per_position = (net.grid[0] + 2) / net.positions[0]
    work: dict[type[Route], float] = {BySpectra: FFT_WORK * math.prod(net.grid) / positions}
    if net.side * positions * samples <= PATCH_ENTRIES:
        work[ByPatches] = net.side
    if row_taps * parts_per_position * positions * samples <= PATCH_ENTRIES:
        work[ByRows] = 2 * row_taps * parts_per_position + net.grid[0] + ROWS_OVERHEAD
    return min(work, key=work.__getitem__)


def _patches(x: Tensor, table: Indices) -> Tensor:
    """Return the (..., R * taps, positions * n) patches of x, (..., R, pixels, n), by a table in which -1 is zero."""
    padded = torch.nn.functional.pad(x, (0, 0, 0, 1))
    return padded[..., torch.as_tensor(table, device=x.device), :].flatten(-2).flatten(-3, -2)


def _with_row(patches: Tensor, row: Tensor) -> Tensor:
    """Append a patch entry that a bias multiplies. This saves two passes over the hidden layer."""
    return torch.cat([patches, row.expand(*patches.shape[:-2], 1, patches.shape[-1])], dim=-2)


class ByPatches:
    """One product with the matrix of all patches: the route for small kernels."""

    def __init__(self, net: Blueprint, x: Tensor, workspace: Workspace) -> None:
        self.net, self.samples, self.workspace = net, len(x), workspace
        patches = _patches(x.flatten(2).movedim(0, -1), net.patches())
        self.patches = _with_row(patches, x.new_ones(1)) if net.bias else patches

    def forward(self, u: Tensor, bias: Tensor | None) -> Tensor:
        weights = u.flatten(1) if bias is None else torch.cat([u.flatten(1), bias[:, None]], dim=1)
        hidden = self.workspace("hidden", len(u), self.patches.shape[1])
        return torch.mm(weights, self.patches, out=hidden).view(len(u), -1, self.samples)

    def adjoint(self, hidden: Tensor) -> tuple[Tensor, Tensor | None]:
        gradients = hidden.flatten(1) @ self.patches.T  # with a transposed copy, MKL takes three times as long on AMD
        return gradients[:, : self.net.side], gradients[:, -1] if self.net.bias else None


class ByRows:
    """The convolution theorem on the first spatial axis, and patches on the others: the route for large 2-D kernels.

    Every step is a real matrix product, which at the size of an image is several times faster than batched FFTs.
    """

    def __init__(self, net: Blueprint, x: Tensor, workspace: Workspace) -> None:
        self.net, self.samples, self.workspace = net, len(x), workspace
        size = net.grid[0]
        frequencies = size // 2 + 1

        def dft_at(places: Indices) -> Tensor:
            return dft_matrix(places, size, x)[:, :frequencies].T

        zeros_before, _ = net.zeros[0]
        pixels = dft_at(zeros_before + np.arange(net.spatial[0]))
        taps = dft_at(np.arange(net.kernel_size[0]) * net.dilation[0])
        positions = dft_at(np.arange(net.positions[0]) * net.stride[0])

        # Each frequency of the first axis has its own patches, with real and imaginary parts as separate channels.
        spectra = torch.einsum("fi,nrij->frjn", pixels, x.reshape(*x.shape[:3], -1).to(pixels.dtype))
        patches = _patches(torch.cat([spectra.real, spectra.imag], dim=1), net.patches(first_axis=1))
        spectrum_of_ones = size * torch.eye(frequencies, 1, dtype=x.dtype, device=x.device)[:, None]
        self.patches = _with_row(patches, spectrum_of_ones) if net.bias else patches
        self.transposed = self.patches.mT.contiguous()

        # Multiplying by a + ib = conj(u^) is the real matrix [[a, -b], [b, a]].
        a, b = taps.real, -taps.imag
        self.taps = torch.stack([torch.stack([a, -b], 1), torch.stack([b, a], 1)], 1).flatten(0, 2)
        self.inverse = torch.view_as_real(positions.T * parseval_weights((size,), x)).flatten(1).contiguous()
        self.inverse_adjoint = self.inverse.T.contiguous()

    def forward(self, u: Tensor, bias: Tensor | None) -> Tensor:
        count, frequencies = len(u), len(self.patches)
        # The DFT of the kernels' first axis, as a real 2x2 block for each frequency.
        blocks = (self.taps @ u.movedim(2, 0).flatten(1)).view(frequencies, 2, 2, count, -1)
        weights = blocks.transpose(2, 3).reshape(frequencies, 2 * count, -1)
        if bias is not None:
            column = torch.nn.functional.pad(bias, (0, count))
            weights = torch.cat([weights, column[:, None].expand(frequencies, -1, -1)], dim=2)
        # The convolution on the other axes, at each frequency.
        spectra = self.workspace("spectra", 2 * frequencies, count, self.patches.shape[2])
        torch.bmm(weights, self.patches, out=spectra.view(frequencies, 2 * count, -1))
        # The inverse DFT, at the positions of the first axis.
        hidden = self.workspace("hidden", count, len(self.inverse), spectra.shape[2])
        torch.bmm(self.inverse.expand(count, -1, -1), spectra.transpose(0, 1), out=hidden)
        return hidden.view(count, -1, self.samples)

    def adjoint(self, hidden: Tensor) -> tuple[Tensor, Tensor | None]:
        """Apply the transposes of the three products of `forward`, in reverse order."""
        net, count, frequencies = self.net, len(hidden), len(self.patches)
        rows = hidden.view(count, net.positions[0], -1)
        spectra = self.workspace("spectra", 2 * frequencies, count, rows.shape[2])
        torch.bmm(self.inverse_adjoint.expand(count, -1, -1), rows, out=spectra.transpose(0, 1))
        gradients = spectra.view(frequencies, 2 * count, -1) @ self.transposed
        without_bias = gradients[..., :-1] if net.bias else gradients
        blocks = without_bias.reshape(frequencies, 2, count, 2, -1).transpose(2, 3)
        taps = (self.taps.T @ blocks.reshape(len(self.taps), -1)).view(net.kernel_size[0], count, net.inputs, -1)
        return taps.movedim(0, 2), gradients[0, :count, -1] if net.bias else None


class BySpectra:
    """The convolution theorem on every axis, by FFT: the route for long signals and large volumes."""

    def __init__(self, net: Blueprint, x: Tensor, workspace: Workspace) -> None:
        self.net = net
        self.taps, self.positions = Support.of_taps(net, x), Support.of_positions(net, x)
        self.spectra = input_spectrum(x, net) / math.prod(net.grid)

    def forward(self, u: Tensor, bias: Tensor | None) -> Tensor:
        product = total(self.taps.spectrum(u).conj_physical().unsqueeze(1) * self.spectra, 2)
        hidden = self.positions.signal(product).flatten(2).contiguous().mT
        return hidden if bias is None else hidden.add_(bias[:, None, None])

    def adjoint(self, hidden: Tensor) -> tuple[Tensor, Tensor | None]:
        values = self.positions.spectrum(torch.unflatten(hidden.mT, 2, self.net.positions))
        product = (values.unsqueeze(2) * self.spectra.conj()).sum(1)
        return self.taps.signal(product.conj_physical()), hidden.sum((1, 2)) if self.net.bias else None
