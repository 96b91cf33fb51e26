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
from numerics.backends import convolution_for
from numerics.channels.counts import best_move, channel_bound
from numerics.channels.merging import merge_circulant, merge_kernels_by, merge_layers_by
from numerics.channels.projection import projected
from numerics.circulant.blocks import FrequencyBlocks
from numerics.fourier import from_half_spectrum, half_spectrum
from numerics.mixtures import mixed, row_basis, row_lengths
from numerics.patches import Patches
from theory.architecture import Architecture
from theory.errors import NotConverged

Layers: TypeAlias = tuple[Array, Array]
_Candidates: TypeAlias = Iterator[tuple[Layers, float]]  # networks, each with the error at which it is accepted

_FLOORS = (1e-13, 1e-11, 1e-10, 1e-8)  # of the spectrum's trace; a higher one damps rounding, if the cost has room
_WEAK_SHARES = (1e-4, 1e-8)  # of |U|^2: directions this weak are worth trying to do without

# A candidate's error is the relative error in a row of w, or the relative rise in cost, whichever is larger.
_TRUNCATION_ERROR = 1e-13  # a network that only drops weak directions is accepted at this error
_FACTOR_ERROR = 2e-11  # a spectral factor is accepted at this error
_MAX_ERROR = 1e-9  # if no candidate is accepted, the best one must be within this

_FAINT = 1e-8  # the root of rounding: a layer's spectrum below this share of its largest is not divided by
_FREE = 1e-15  # a row this far below the others costs less than rounding, even through the floor
_EPS, _TINY = float(np.finfo(float).eps), float(np.finfo(float).tiny)


def compress(architecture: Architecture, conv: Array, linear: Array) -> Layers | None:
    """See `Network.compress`. Return None for a network that is narrow enough as it is."""
    conv, linear = balanced(conv, linear)
    scale = binary_scale(conv)
    conv /= scale
    linear /= scale
    w = Patches(architecture).predictor(conv, linear)
    cost = 2 * float(np.square(conv).sum())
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
    if linear is None:
        conv = conv / binary_scale(conv)
    else:
        conv, linear = (layer / math.sqrt(scale) for layer in balanced(conv, linear))
    conv, linear = _Target(architecture, w / scale, row_basis(w / scale), cost / scale, 0.0).realise(conv, linear)
    return conv * math.sqrt(scale), linear * math.sqrt(scale)


class _Target:
    """A predictor w to realise at `cost`, whose rows are known to within `noise`.

    The work is done on the mixtures of input channels in `basis` alone.
    """

    def __init__(self, architecture: Architecture, w: Array, basis: Array, cost: float, noise: Array | float) -> None:
        self._architecture, self._basis, self._cost = architecture, basis, cost
        self._convolution = convolution_for(replace(architecture, shape=(len(basis), *architecture.spatial)))
        self._enough = channel_bound(len(basis), architecture)
        self._units = np.maximum(np.maximum(row_lengths(w), noise / _TRUNCATION_ERROR), _TINY)
        # A row that costs next to nothing is divided by `_shrinkage`, which raises it to where the floor realises it.
        # Its kernels are multiplied by that afterwards.
        mixtures = np.tensordot(basis, w, 1)
        lengths = row_lengths(mixtures) if len(basis) else np.ones(0)
        free_length = _FREE * float(np.linalg.norm(w)) or 1.0
        self._shrinkage = self._per_input(np.clip(lengths / free_length, _TINY, 1.0))
        self._w = mixtures / self._shrinkage

    def realise(self, conv: Array, linear: Array | None) -> Layers:
        """Return the first candidate that is accepted, or else the best one."""
        a = self._architecture
        if not len(self._basis):
            return np.zeros((1, *conv.shape[1:])), np.zeros((1, *a.positions))
        conv = mixed(self._basis, conv)
        # The kernels of a raised row are raised too, but only until they are no longer faint.
        strength = self._per_input(row_lengths(conv.swapaxes(0, 1))) / (_FAINT * np.linalg.norm(conv))
        conv = conv / np.clip(strength, self._shrinkage, 1.0)
        candidates = self._from_spectrum(conv) if a.is_circulant else self._from_moves(conv, linear)

        best, least = None, math.inf
        for layers, accepted in candidates:
            u, v = balanced(*layers)
            error = self._error(u, v)
            if error < least or error <= accepted:
                best, least = (mixed(self._basis.T, u * self._shrinkage), v), error
            if error <= accepted:
                break
        if best is None or least > _MAX_ERROR:
            raise NotConverged(
                f"compressing {len(conv)} channels with kernel {a.kernel_size} changed the predictor or raised the "
                f"cost by {least:.1e}, relative, which is more than {_MAX_ERROR:g}"
            )
        return best

    def _error(self, conv: Array, linear: Array) -> float:
        """Return the error of a candidate whose layers are balanced."""
        missed = np.tensordot(self._basis.T, (self._convolution.predictor(conv, linear) - self._w) * self._shrinkage, 1)
        rise = 2 * float(np.vdot(conv, conv)) / self._cost - 1
        return max(float((row_lengths(missed) / self._units).max()), rise)

    def _from_spectrum(self, conv: Array) -> _Candidates:
        """Yield candidates for the paper's convolution, where only the kernels' spectrum matters, quickest first."""
        spatial = self._architecture.spatial
        if self._convolution.is_full_size:  # Theorem 12: the layers share each frequency's |w^| equally
            target = half_spectrum(self._w, spatial)
            root = np.sqrt(np.linalg.norm(target, axis=0))
            kernel = from_half_spectrum(target / np.maximum(root, _FAINT * root.max()), spatial)
            yield self._with_least_linear(kernel[None]), _FACTOR_ERROR
            return
        if self._enough < len(self._w):  # each frequency has a matrix to share out, with fewer columns than rows
            blocks = FrequencyBlocks(self._convolution.architecture, self._w)
            roots = np.sqrt(blocks.values)
            kernels = blocks.kernels(blocks.values / np.maximum(roots, _FAINT * roots.max()))
            yield self._with_least_linear(kernels), _FACTOR_ERROR
            return
        principal = _PrincipalKernels(conv)
        for count in sorted({*principal.strong_counts(), principal.count}):
            if count <= self._enough:
                yield self._with_least_linear(principal.strongest(count)), _TRUNCATION_ERROR
        unit = conv / np.linalg.norm(conv)
        for floor in _FLOORS:
            yield self._with_least_linear(merge_circulant(unit, spatial, floor / self._enough)), _FACTOR_ERROR

    def _from_moves(self, conv: Array, linear: Array | None) -> _Candidates:
        """Yield candidates for any other architecture, by the moves of `counts`, quickest first."""
        principal = _PrincipalKernels(conv)
        for count in sorted(principal.strong_counts()):
            if count <= self._enough:
                if count == len(conv) and linear is not None:
                    yield (conv, linear), _TRUNCATION_ERROR
                yield self._with_least_linear(principal.strongest(count)), _TRUNCATION_ERROR

        if self._enough >= min(self._convolution.side, self._convolution.positions):  # no move beats the rank of U^T V
            layers = self._with_least_linear(conv) if linear is None else (conv, linear)
            yield self._by_rank(*layers), _FACTOR_ERROR
            return

        move = best_move(conv.shape[1], self._architecture)
        if move.end:  # the kernels can be factored alone
            unit = conv / np.linalg.norm(conv)
            for floor in _FLOORS:
                yield self._with_least_linear(merge_kernels_by(move, unit, floor / self._enough)), _FACTOR_ERROR
            return

        yield self._with_least_linear(principal.strongest(self._enough)), _TRUNCATION_ERROR
        if linear is None or self._shrinkage.min() < 1:
            conv, linear = balanced(*self._with_least_linear(conv))
        size = float(np.linalg.norm(conv))
        for floor in _FLOORS:
            u, v = merge_layers_by(move, conv / size, linear / size, floor / self._enough)
            yield self._with_least_linear(u), _TRUNCATION_ERROR
            # Where the kernels barely reach w, V alone cannot take up the rounding.
            yield projected(self._convolution, u * size, v * size, self._w), _FACTOR_ERROR

    def _with_least_linear(self, conv: Array) -> Layers:
        """Return the kernels with their least linear layer, which is solved for with each input in its own units."""
        sizes = self._per_input(np.maximum(row_lengths(conv.swapaxes(0, 1)), _EPS * np.linalg.norm(conv)))
        return conv, self._convolution.least_linear(conv / sizes, self._w / sizes)

    def _by_rank(self, conv: Array, linear: Array) -> Layers:
        """Return the cheapest factors of U^T V, once what that misses of w is shared out among its entries."""
        convolution = self._convolution
        product = conv.reshape(len(conv), -1).T @ linear.reshape(len(conv), -1)
        for _ in range(2):  # the second pass mends a faint row that the first has cancelled
            product += self._spread(self._w - convolution.adjoint(product))
        # An orthonormal basis of the rows keeps each of them, however faint, and an SVD within it balances the layers.
        rows = np.linalg.qr((row_basis(product) @ product).T)[0].T
        _, values, rotation = np.linalg.svd(product @ rows.T, full_matrices=False)
        rows = rotation @ rows
        roots = np.sqrt(np.maximum(values, _EPS * values[0]))[:, None]
        u, v = rows @ product.T / roots, rows * roots
        return u.reshape(-1, *conv.shape[1:]), v.reshape(-1, *self._architecture.positions)

    def _spread(self, w: Array) -> Array:
        """Return `Patches.spread`. Where a pool's axis is too long for it, a kernel for each tap does the same."""
        convolution = self._convolution
        a = convolution.architecture
        if a.pool is None or convolution.realisable.is_small:
            return convolution.spread(w)
        taps = np.eye(a.side).reshape(a.side, a.inputs, *a.kernel_size)
        return convolution.hidden(taps, convolution.eliminate(taps).solve(w)).reshape(a.side, -1)

    def _per_input(self, values: Array) -> Array:
        """Return one value for each input channel, shaped to multiply a predictor or a bank of kernels."""
        return values.reshape(-1, *[1] * len(self._architecture.spatial))


class _PrincipalKernels:
    """The orthogonal kernels that have the Gram matrix of `conv`, from the smaller of U U^T and U^T U."""

    def __init__(self, conv: Array) -> None:
        self._shape = conv.shape[1:]
        self._flat = flat = conv.reshape(len(conv), -1)
        self._has_spare_channels = len(flat) > flat.shape[1]
        energies, vectors = np.linalg.eigh(flat.T @ flat if self._has_spare_channels else flat @ flat.T)
        self._energies, self._vectors = energies[::-1], vectors.T[::-1]
        self.count = len(energies)

    def strong_counts(self) -> set[int]:
        """Return how many are not weak, by each of the shares that count as weak."""
        total = self._energies.sum()
        return {max(1, int((self._energies > share * total).sum())) for share in _WEAK_SHARES}

    def strongest(self, count: int) -> Array:
        """Return so many of them, as a bank of kernels."""
        if self._has_spare_channels:
            kernels = self._vectors[:count] * np.sqrt(np.abs(self._energies[:count, None]))
        else:
            kernels = self._vectors[:count] @ self._flat
        return np.reshape(kernels, (-1, *self._shape))
