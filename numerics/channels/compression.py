"""Fewer channels at no greater cost: Theorem 4 and Conjecture 10, made constructive for every architecture.

The least |V|^2 that realises w falls as the kernels' matrix spectrum grows. So the kernels are replaced by a spectral
factor, and V is solved for again. The spectrum is first raised by a floor of 1e-13, which costs no more than that and
leaves no vanishing spectrum to divide by. Each input channel is judged in its own units.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from numerics.arrays import Array, balanced, binary_scale
from numerics.banded import elimination
from numerics.channels.counts import best_move, channel_bound
from numerics.channels.merging import merge_circulant, merge_kernels_by, merge_layers_by
from numerics.channels.projection import projected
from numerics.circulant import least_linear as circulant
from numerics.errors import NotConverged
from numerics.fourier import from_half_spectrum, half_spectrum
from numerics.mixtures import mixed, row_basis, row_lengths
from numerics.patches import Patches
from theory.architecture import Architecture

Layers: TypeAlias = tuple[Array, Array]

_FLOORS = (1e-13, 1e-11, 1e-10, 1e-8)  # of the spectrum's trace; a higher one damps rounding, if the cost has room
_WEAK_SHARES = (1e-4, 1e-8)  # of |U|^2: directions this weak are worth trying to do without
_ROUNDING = 1e-13  # the relative error in w, and rise in cost, that dropping them may cause
_GOOD, _TOLERABLE = 2e-11, 1e-9  # the same for a factorisation: the first ends the search, the second is promised
_FAINT = 1e-8  # the root of rounding: a layer's spectrum below this share of its largest is not divided by
_FREE = 1e-15  # a row this far below the others costs less than rounding, even through the floor
_EPS, _TINY = float(np.finfo(float).eps), float(np.finfo(float).tiny)


def compress(architecture: Architecture, conv: Array, linear: Array) -> Layers | None:
    """See `Network.compress`. Return None for a network that is narrow enough as it is."""
    conv, linear = balanced(conv, linear)
    scale = binary_scale(conv)
    conv /= scale
    linear /= scale
    w, cost = Patches(architecture).predictor(conv, linear), 2 * float(np.square(conv).sum())
    # Channels that cancel leave rounding errors in proportion to what each row of w would be if none did.
    uncancelled = row_lengths(linear) @ row_lengths(conv.reshape(-1, *conv.shape[2:])).reshape(conv.shape[:2])
    noise = 4 * _EPS * math.sqrt(conv[0, 0].size / architecture.pixels) * uncancelled
    basis = row_basis(w, noise)
    if len(basis) and len(conv) <= channel_bound(len(basis), architecture):
        return None
    conv, linear = _Target(architecture, w, basis, cost, noise).realise(conv, linear)
    return conv * scale, linear * scale


def realise(architecture: Architecture, conv: Array, linear: Array | None, w: Array, cost: float) -> Layers:
    """Return the compressed network for kernels `conv` that are known to realise `w`, (R, *spatial), at `cost`.

    This is `Network.compress` for a solver, which may have eliminated V. How the two layers share their scale does
    not matter.
    """
    scale = binary_scale(w)
    if linear is not None and not architecture.is_circulant:
        conv, linear = (layer / math.sqrt(scale) for layer in balanced(conv, linear))
    else:
        conv, linear = conv / binary_scale(conv), None
    conv, linear = _Target(architecture, w / scale, row_basis(w / scale), cost / scale, 0.0).realise(conv, linear)
    return conv * math.sqrt(scale), linear * math.sqrt(scale)


class _Target:
    """A predictor to realise at `cost`. The work is done on the input mixtures in `basis` alone."""

    def __init__(self, architecture: Architecture, w: Array, basis: Array, cost: float, noise: Array | float) -> None:
        self._architecture, self._basis, self._cost = architecture, basis, cost
        self._patches = Patches(replace(architecture, shape=(len(basis), *architecture.spatial)))
        self._enough, self._w = channel_bound(len(basis), architecture), np.tensordot(basis, w, 1)
        # A row that costs next to nothing is raised to where the floor realises it. Its kernels are lowered afterwards.
        lengths = row_lengths(self._w) if len(basis) else np.ones(0)
        self._lowered = self._column(np.clip(lengths / (_FREE * np.linalg.norm(w) or 1.0), _TINY, 1.0))
        self._w /= self._lowered
        self._units = np.maximum(np.maximum(row_lengths(w), noise / _ROUNDING), _TINY)

    def _column(self, values: Array) -> Array:
        return values.reshape(-1, *[1] * len(self._architecture.spatial))

    def realise(self, conv: Array, linear: Array | None) -> Layers:
        """Return the first candidate that passes."""
        a = self._architecture
        if not len(self._basis):
            return np.zeros((1, *conv.shape[1:])), np.zeros((1, *a.positions))
        best, least = None, math.inf
        conv = mixed(self._basis, conv)
        room = self._column(row_lengths(conv.swapaxes(0, 1))) / (_FAINT * np.linalg.norm(conv))
        for layers, allowed in self._candidates(conv / np.clip(room, self._lowered, 1.0), linear):
            u, v = balanced(*layers)
            missed = np.tensordot(self._basis.T, (self._patches.predictor(u, v) - self._w) * self._lowered, 1)
            miss = max(float((row_lengths(missed) / self._units).max()), 2 * float(np.vdot(u, u)) / self._cost - 1)
            if miss < least or miss <= allowed:
                best, least = (mixed(self._basis.T, u * self._lowered), v), miss
            if miss <= allowed:
                break
        if best is None or least > _TOLERABLE:
            raise NotConverged(
                f"compressing {len(conv)} channels with kernel {a.kernel_size} changed the predictor or raised the "
                f"cost by {least:.1e}, relative, which is more than {_TOLERABLE:g}"
            )
        return best

    def _candidates(self, conv: Array, linear: Array | None) -> Iterator[tuple[Layers, float]]:
        """Yield networks with few enough channels, cheapest to compute first, each with the miss that it may have."""
        a = self._architecture
        if a.is_circulant and a.kernel_size == a.spatial:  # Theorem 12: the layers share each frequency's |w^| equally
            target = half_spectrum(self._w, a.spatial)
            size = np.sqrt(np.linalg.norm(target, axis=0))
            yield (
                self._completed(from_half_spectrum(target / np.maximum(size, _FAINT * size.max()), a.spatial)[None]),
                _GOOD,
            )
            return
        flat = conv.reshape(len(conv), -1)
        wide = len(flat) > flat.shape[1]
        energies, rotation = np.linalg.eigh(flat.T @ flat if wide else flat @ flat.T)

        def strongest(count: int) -> Layers:
            top = rotation[:, : -count - 1 : -1].T
            kernels = top * np.sqrt(np.abs(energies[: -count - 1 : -1, None])) if wide else top @ flat
            return self._completed(kernels.reshape(-1, *conv.shape[1:]))

        counts = {int((energies > share * energies.sum()).sum()) or 1 for share in _WEAK_SHARES}
        counts.add(len(energies) if a.is_circulant else min(counts))  # few kernels may do as they are
        for count in sorted(count for count in counts if count <= self._enough):
            if count == len(conv) and linear is not None and not a.is_circulant:
                yield (conv, linear), _ROUNDING
            yield strongest(count), _ROUNDING
        move = best_move(conv.shape[1], a)
        if not a.is_circulant and self._enough < min(self._patches.side, self._patches.positions):
            if not move.end:
                yield strongest(self._enough), _ROUNDING
        elif not a.is_circulant:
            yield self._by_rank(*(self._completed(conv) if linear is None else (conv, linear))), _GOOD
            return
        if (linear is None or self._lowered.min() < 1) and not (a.is_circulant or move.end):
            conv, linear = balanced(*self._completed(conv))
        size = float(np.linalg.norm(conv))
        for floor in np.divide(_FLOORS, self._enough):
            if a.is_circulant:
                yield self._completed(merge_circulant(conv / size, a.spatial, floor)), _GOOD
            elif move.end or linear is None:
                yield self._completed(merge_kernels_by(move, conv / size, floor)), _GOOD
            else:
                u, v = merge_layers_by(move, conv / size, linear / size, floor)
                yield self._completed(u), _ROUNDING
                # Where the kernels barely reach w, V alone cannot take up the rounding.
                yield projected(self._patches, u * size, v * size, self._w), _GOOD

    def _completed(self, conv: Array) -> Layers:
        """Return the kernels with their least linear layer."""
        a = self._architecture
        sizes = self._column(np.maximum(row_lengths(conv.swapaxes(0, 1)), _EPS * np.linalg.norm(conv)))
        if a.is_circulant:
            return conv, circulant.least_linear(conv / sizes, half_spectrum(self._w / sizes, a.spatial), a.spatial)
        return conv, elimination.least_linear(self._patches, conv / sizes, self._w / sizes)

    def _by_rank(self, conv: Array, linear: Array) -> Layers:
        """Return the cheapest factors of U^T V, once what that misses of w is shared out among its entries."""
        patches, a = self._patches, self._architecture
        product = conv.reshape(len(conv), -1).T @ linear.reshape(len(conv), -1)
        for _ in range(2):  # the second pass mends a faint row that the first has cancelled
            product += patches.spread(self._w - patches.adjoint(product))
        # An orthonormal basis of the rows keeps each of them, however faint, and an SVD within it balances the layers.
        rows = np.linalg.qr((row_basis(product) @ product).T)[0].T
        _, values, rotation = np.linalg.svd(product @ rows.T, full_matrices=False)
        rows, share = rotation @ rows, np.sqrt(np.maximum(values, _EPS * values[0]))[:, None]
        return (rows @ product.T / share).reshape(-1, *conv.shape[1:]), (rows * share).reshape(-1, *a.positions)
