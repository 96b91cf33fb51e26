"""Fewer channels at no greater cost: Theorem 4 and Conjecture 10, made constructive.

The least |V|^2 that realises w depends on the kernels only through their matrix spectrum, and falls as that grows. So
the kernels are replaced by a spectral factor, and V is solved for again. The spectrum is first raised by a floor of
1e-13, which costs no more than that and leaves no vanishing spectrum to divide by.
"""

import math
from collections.abc import Iterator

import numpy as np
import scipy.fft

from numerics.arrays import Array, ComplexArray, Shape, balanced, binary_scale
from numerics.circulant.frequencies import from_half_spectrum, half_spectrum
from numerics.errors import NotConverged
from numerics.factor.matrix import outer_factor
from numerics.patches import Patches
from theory.architecture import Architecture

RANK_TOLERANCE = 1e-13  # singular values of w below this share of the largest count as zero

_FLOORS = (1e-13, 1e-11)  # relative to the spectrum's trace; the higher one damps rounding more
_WEAK_SHARES = (1e-4, 1e-8)  # of |U|^2: directions this weak are worth trying to do without
_ROUNDING = 1e-13  # the relative error in w, and rise in cost, that dropping them may cause
_GOOD, _TOLERABLE = 2e-11, 1e-9  # the same for a factorisation: the first ends the search, the second is promised


def compress(architecture: Architecture, conv: Array, linear: Array) -> tuple[Array, Array] | None:
    """See `Network.compress`. Return None for a network that is narrow enough as it is."""
    conv, linear = balanced(conv, linear)
    scale = binary_scale(conv)
    conv /= scale
    linear /= scale
    if not architecture.is_circulant:
        left, values, right = np.linalg.svd(conv.reshape(len(conv), -1).T @ linear.reshape(len(conv), -1), False)
        share = scale * np.sqrt(values)[:, None]
        return (share * left.T).reshape(-1, *conv.shape[1:]), (share * right).reshape(-1, *linear.shape[1:])
    w, cost = Patches(architecture).predictor(conv, linear), 2 * float(np.square(conv).sum())
    # |w| <= cost sqrt(K/D) / 2, and channels that cancel leave rounding errors in proportion to that.
    basis = row_basis(w, 2 * np.finfo(float).eps * cost * math.sqrt(conv[0, 0].size / architecture.pixels))
    if len(basis) and len(conv) <= enough_channels(len(basis), architecture.kernel_size, architecture.spatial):
        return None
    conv, linear = _realise(conv, w, basis, cost)
    return conv * scale, linear * scale


def realise(
    architecture: Architecture, conv: Array, linear: Array | None, w: Array, cost: float
) -> tuple[Array, Array]:
    """Return the compressed network for kernels `conv` that are known to realise `w`, (R, *spatial), at `cost`.

    This is `Network.compress` for a solver that has eliminated V, which then is never formed for all C channels.
    The scale of `conv` does not matter.
    """
    if not architecture.is_circulant:
        assert linear is not None
        conv, linear = balanced(conv, linear)
        return compress(architecture, conv, linear) or (conv, linear)
    scale = binary_scale(w)
    conv, linear = _realise(conv / binary_scale(conv), w / scale, row_basis(w / scale), cost / scale)
    return conv * math.sqrt(scale), linear * math.sqrt(scale)


def enough_channels(rank: int, kernel: Shape, spatial: Shape) -> int:
    """Return how many channels are known to attain the SDP's value, for a predictor of this rank."""
    partial = [k for k, d in zip(kernel, spatial, strict=True) if k < d]
    return max(1, rank * math.prod(partial) // max(partial)) if partial else 1


def row_basis(w: Array, noise: float = 0.0) -> Array:
    """Return orthonormal rows, (rank, R), that span the mixtures of input channels that w uses."""
    triangle = np.linalg.qr(w.reshape(len(w), -1).T, mode="r")
    _, values, rows = np.linalg.svd(triangle, full_matrices=False)
    basis: Array = rows[values > max(RANK_TOLERANCE * values[0], noise)]
    return basis


def least_linear(conv: Array, target: ComplexArray, spatial: Shape) -> tuple[Array, float]:
    """Return the least V with which `conv` realises the half spectrum `target`, and the relative error left in w.

    At each frequency this is a system with R equations, solved by Gram-Schmidt for all frequencies at once. The
    strongest remaining equation goes first, since a weak one may be mostly rounding.
    """
    spectra = half_spectrum(conv, spatial)
    vanishing = 1e-14 * np.linalg.norm(conv) / math.sqrt(math.prod(spatial))
    solution = np.zeros_like(spectra[:, 0])
    rest = spectra.conj()
    directions: list[ComplexArray] = []
    for _ in range(min(conv.shape[:2])):
        pivot = (rest.real**2 + rest.imag**2).sum(axis=0).argmax(axis=0)[None]
        equation, direction = (np.take_along_axis(rows, pivot[None], 1)[:, 0] for rows in (spectra, rest))
        for earlier in directions:  # a second pass restores orthogonality
            direction -= earlier * (earlier.conj() * direction).sum(axis=0)
        length = np.linalg.norm(direction, axis=0)
        length[length <= vanishing] = np.inf
        direction /= length
        missing = np.take_along_axis(target, pivot, 0)[0] - (equation * solution).sum(axis=0)
        solution += direction * (missing / length)
        rest -= direction[:, None] * np.einsum("c...,cr...->r...", direction.conj(), rest)
        directions.append(direction)
    linear = from_half_spectrum(solution, spatial)
    error = np.einsum("cr...,c...->r...", spectra, half_spectrum(linear, spatial)) - target
    return linear, float(np.linalg.norm(error) / np.linalg.norm(target))


def _realise(conv: Array, w: Array, basis: Array, cost: float) -> tuple[Array, Array]:
    """Solve the problem for the input mixtures in `basis` alone, and return the first candidate that passes."""
    kernel, spatial = conv.shape[2:], w.shape[1:]
    if not len(basis):
        return np.zeros((1, *conv.shape[1:])), np.zeros((1, *spatial))
    target = half_spectrum(np.tensordot(basis, w, 1), spatial)
    best, least = None, math.inf
    for kernels, allowed in _candidates(np.einsum("sr,cr...->cs...", basis, conv), target, spatial):
        linear, error = least_linear(kernels, target, spatial)
        network = balanced(np.einsum("sr,cs...->cr...", basis, kernels), linear)
        miss = max(error, 2 * float(np.square(network[0]).sum()) / cost - 1)
        if miss <= allowed:
            return network
        if miss < least:
            best, least = network, miss
    if best is None or least > _TOLERABLE:
        raise NotConverged(
            f"compressing {len(conv)} channels with kernel {kernel} changed the predictor or raised the cost by "
            f"{least:.1e}, relative, which is more than {_TOLERABLE:g}"
        )
    return best


def _candidates(conv: Array, target: ComplexArray, spatial: Shape) -> Iterator[tuple[Array, float]]:
    """Yield kernel banks with few enough channels, cheapest to compute first, each with the miss that it may have."""
    kernel = conv.shape[2:]
    if kernel == spatial:  # Theorem 12: the two layers share each frequency's |w^| equally
        size = np.sqrt(np.linalg.norm(target, axis=0))
        yield from_half_spectrum(target / np.maximum(size, 1e-8 * size.max()), spatial)[None], _GOOD
        return
    enough = enough_channels(conv.shape[1], kernel, spatial)
    flat = conv.reshape(len(conv), -1)
    energies, rotation = np.linalg.eigh(flat @ flat.T if len(flat) <= flat.shape[1] else flat.T @ flat)
    counts = {int((energies > share * energies.sum()).sum()) or 1 for share in _WEAK_SHARES}
    for count in sorted(count for count in counts if count <= enough):
        top = rotation[:, : -count - 1 : -1].T
        strong = top @ flat if len(flat) <= flat.shape[1] else top * np.sqrt(energies[: -count - 1 : -1, None])
        yield strong.reshape(count, *conv.shape[1:]), _ROUNDING
    for share in _FLOORS:
        yield _factor(conv, spatial, share * energies.sum() / enough), _GOOD


def _factor(conv: Array, spatial: Shape, floor: float) -> Array:
    """Factor along the longest kernel axis with K_i < D_i.

    Taps on the other such axes count as further input channels. Axes with K_i = D_i are transformed, which splits the
    problem into one for each of their frequencies.
    """
    axes = sorted(range(2, conv.ndim), key=lambda axis: (conv.shape[axis] == spatial[axis - 2], conv.shape[axis]))
    full = [axis for axis in axes if conv.shape[axis] == spatial[axis - 2]]
    order = [*full, 0, 1, *axes[: len(axes) - len(full)]]
    arranged = conv.transpose(order)
    grid, channel_shape = arranged.shape[: len(full)], arranged.shape[len(full) + 1 :]
    banks = arranged.reshape(*grid, len(conv), -1, channel_shape[-1])
    if full:
        spectra = scipy.fft.fftn(banks, axes=range(len(grid)), norm="ortho")
        solved: dict[Shape, ComplexArray] = {}
        floor /= math.prod(grid)
        for frequency in np.ndindex(grid):
            mirror, bank = tuple(-f % d for f, d in zip(frequency, grid, strict=True)), spectra[frequency]
            if mirror in solved:  # conjugate factors at opposite frequencies keep the kernels real
                solved[frequency] = solved[mirror].conj()
            else:
                solved[frequency] = outer_factor(bank.real if mirror == frequency else bank, floor)
        stacked = np.reshape(list(solved.values()), (*grid, -1))
        factors = scipy.fft.ifftn(stacked, axes=range(len(grid)), norm="ortho").real
    else:
        factors = outer_factor(banks, floor)
    return factors.reshape(*grid, -1, *channel_shape).transpose(np.argsort(order))
