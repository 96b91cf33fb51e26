"""A local search for the cheapest network with fewer channels than are known to attain the SDP.

The problem is not convex, so the result is an upper bound on R_{K,C}(w). A large ridge smooths away most local minima
of `KernelFit`, so it is lowered in stages while the best starts are kept.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from numerics.arrays import Array, Shape, balanced, binary_scale
from numerics.channels.kernel_fit import FINE, Descent, KernelFit
from numerics.channels.pixel_fit import PixelFit
from numerics.channels.shift_rank import require_rank_condition, require_taps, subspace_kernels
from numerics.circulant.elimination import least_linear
from numerics.errors import NotRealizable
from numerics.fourier import half_spectrum
from numerics.mixtures import mixed, row_basis, row_lengths
from numerics.patches import Patches
from theory.architecture import Architecture

_REALISED = 1e-11  # the relative error in each row of w that counts as rounding
_PIXEL_COST = 200  # starts descend together in the frequencies but one by one in the pixels, so there are fewer
_START_ENTRIES = 30_000  # entries of the kernels' spectra, over the starts that descend together
_FEWEST_STARTS, _MOST_STARTS = 3, 24
_RIDGES = (0.6, 0.3, 0.1, 0.03, 0.01, 1e-3)
_FINALISTS = 3
_SHAKES = (0.3, 1.5)  # the range of the noise added to the best start, whose norm is 1
_DISTINCT_DIGITS = 5  # starts whose costs agree this far have found one minimum
_ASYMMETRY, _BESIDE_TAP = 0.01, 0.1  # the noise left in a mixture of the optimum's channels, and around a single tap
_LAST_RIDGES = (1e-5, 1e-8, 1e-12)  # from where the finalists are ranked down to where the ridge is rounding
_NEAR = 1e-3  # kernels that realise w this well are worth descending from
_MULTIPLIER_RIDGES = (1e-3, 1e-4, 1e-4, 1e-5, 1e-5, 1e-6)  # a lower ridge would slow the descent more than it helps
_FAINT = 1e-10  # a frequency below this share of the strongest may be rounding, and is not raised to its size


def best_network(a: Architecture, optimal: Array, w: Array, cost: float, channels: int) -> tuple[Array, Array]:
    """Return the layers of the cheapest network found that has `channels` channels and realises w, (R, *spatial).

    The kernels `optimal` attain the SDP's value, `cost`, and give some of the starts. The search is deterministic.
    `NotRealizable` says whether w is ruled out or the search merely failed.
    """
    kernel, scale = a.kernel_size, binary_scale(w)
    basis = row_basis(w / scale)
    size = cost / scale / 2  # in these units each layer of the optimum has norm 1
    reduced, guide = np.tensordot(basis, w / scale / size, 1), mixed(basis, optimal / binary_scale(optimal))
    guide /= np.linalg.norm(guide)
    if a.is_circulant:
        if channels < len(basis):
            require_rank_condition(reduced, kernel, channels)
        fit = KernelFit(half_spectrum(reduced, a.spatial), a.spatial)
        finalists = _anneal(fit, guide, channels, reduced.size)
        found = _finish_thin(fit, finalists, reduced) if channels < len(basis) else _finish(fit, finalists)
    else:
        require_taps(reduced, kernel, channels)
        pixels = PixelFit(replace(a, shape=reduced.shape), reduced)
        found = _finish_in_pixels(pixels, _anneal(pixels, guide, channels, _PIXEL_COST * reduced.size))
    patches, allowed = Patches(a), _REALISED * row_lengths(w / scale)
    networks = [balanced(mixed(basis.T, u), v * size) for u, v in found]
    networks = [n for n in networks if (row_lengths(patches.predictor(*n) - w / scale) <= allowed).all()]
    if not networks:
        raise NotRealizable(
            f"no network with channels={channels} and kernel size {kernel} was found for this predictor of rank "
            f"{len(basis)}. This is only a failed search, and one may exist; "
            f"{len(basis) if a.is_circulant else len(optimal)} channels always suffice"
        )
    conv, linear = min(networks, key=lambda layers: float(np.vdot(layers[0], layers[0])))
    return conv * math.sqrt(scale), linear * math.sqrt(scale)


def _anneal(fit: Descent, guide: Array, channels: int, entries: int) -> Array:
    """Cool one set of starts from a high ridge and one from a low, then shake the best and cool those again."""
    rng = np.random.default_rng(0)
    count = int(np.clip(_START_ENTRIES // (channels * entries), _FEWEST_STARTS, _MOST_STARTS))

    def cool(starts: Array, ridges: tuple[float, ...]) -> Array:
        for ridge in ridges:
            starts = fit.descend(starts, ridge, 80)[: max(_FINALISTS, 3 * len(starts) // 4)]
        return starts

    pool = np.concatenate([cool(_starts(rng, guide, channels, count), _RIDGES[first:]) for first in (0, 3)])
    for first in (1, 2):
        shaken = np.repeat(fit.ranked(pool, _RIDGES[-1])[:1], count, axis=0)
        shaken += np.linspace(*_SHAKES, count).reshape(-1, *[1] * guide.ndim) * _noise(rng, shaken.shape)
        pool = np.concatenate([pool, cool(shaken, _RIDGES[first:])])
    pool = fit.ranked(pool, _RIDGES[-1])
    # Copies of one minimum would crowd out the rest.
    _, distinct = np.unique(fit.costs(pool, _RIDGES[-1])[0].round(_DISTINCT_DIGITS), return_index=True)
    return pool[distinct[:_FINALISTS]]


def _starts(rng: np.random.Generator, guide: Array, channels: int, count: int) -> Array:
    """Return mixtures of the optimum's channels, single taps and random kernels, a third of each."""
    starts, flat = _noise(rng, (count, channels, *guide.shape[1:])), guide.reshape(len(guide), -1)
    mixing = rng.normal(size=(len(starts[::3]), channels, len(guide))) / math.sqrt(channels)
    mixing[0] = np.linalg.svd(flat @ flat.T)[2][:channels]
    # A little noise stays in, since a start with the symmetries of w would keep them.
    starts[::3] = np.tensordot(mixing, guide, 1) + _ASYMMETRY * starts[::3]
    starts[1::3] *= _BESIDE_TAP
    for start in starts[1::3]:
        for c, kernels in enumerate(start):
            tap = (rng.integers(k // 4, k - k // 4) for k in guide.shape[2:])
            kernels[(c % len(kernels), *tap)] += channels**-0.5
    return starts


def _noise(rng: np.random.Generator, shape: Shape) -> Array:
    return rng.normal(size=shape) / math.sqrt(math.prod(shape[1:]))


def _finish(fit: KernelFit, finalists: Array) -> Iterator[tuple[Array, Array]]:
    """With rank(w) channels or more, almost all kernels realise w, and the ridge can simply be taken to zero."""
    first, *last = _LAST_RIDGES
    best = fit.ranked(np.concatenate([fit.descend(start[None], first, 300) for start in finalists]), first)[:1]
    for ridge in last:
        best = fit.descend(best, ridge, 1000, FINE)
    pointwise = np.zeros_like(best[0])  # these kernels realise every w
    pointwise.reshape(*pointwise.shape[:2], -1)[:, :, 0] = np.eye(*pointwise.shape[:2])
    for kernels in (best[0], *finalists, pointwise):
        yield kernels, least_linear(kernels, fit.target, fit.spatial)


def _finish_thin(fit: KernelFit, finalists: Array, w: Array) -> Iterator[tuple[Array, Array]]:
    """With fewer channels, few kernels realise w: move onto that set, descend along it, and move onto it again."""
    channels, kernel = finalists.shape[1], finalists.shape[3:]
    levelled = _levelled_kernels(fit, w, finalists.shape[1:])
    for start in (subspace_kernels(w, kernel, channels), _tiles(w, kernel, channels), levelled, *finalists):
        if start is not None and start.any():
            kernels, linear, error = fit.project(start / np.linalg.norm(start))
            yield kernels, linear
            if error < _NEAR:
                yield fit.project(fit.enforce(kernels, _MULTIPLIER_RIDGES))[:2]


def _finish_in_pixels(fit: PixelFit, finalists: Array) -> Iterator[tuple[Array, Array]]:
    """Off the circulant case any number of channels may be thin, so each finalist is taken both ways."""
    for start in finalists:
        yield fit.project(start)
        yield fit.project(fit.enforce(start, _MULTIPLIER_RIDGES))


def _levelled_kernels(fit: KernelFit, w: Array, shape: Shape) -> Array:
    """Seek kernels for w with its rows and its frequencies scaled to one size.

    That does not change whether w can be realised, and it shows the search the faint parts that a ridge hides.
    """
    rows = np.linalg.norm(w.reshape(len(w), -1), axis=1).reshape(-1, *[1] * len(fit.spatial))
    sizes = np.linalg.norm(fit.target / rows, axis=0)
    target = fit.target / rows / np.maximum(sizes, _FAINT * sizes.max())
    level = KernelFit(target / math.prod(fit.spatial), fit.spatial)
    starts = _noise(np.random.default_rng(0), (_FINALISTS, *shape))
    for ridge in _RIDGES[2:]:
        starts = level.descend(starts, ridge, 80)
    kernels: Array = rows * min((level.project(start) for start in starts), key=lambda point: point[2])[0]
    return kernels


def _tiles(w: Array, kernel: Shape, channels: int) -> Array | None:
    """Cut w into kernel-sized tiles, if there are channels enough: each is realised by a V with a single entry."""
    grid = [-(-d // k) for d, k in zip(w.shape[1:], kernel, strict=True)]
    if math.prod(grid) > channels:
        return None
    padded, tiles = np.pad(w, [(0, 0), *((0, k) for k in kernel)]), np.zeros((channels, len(w), *kernel))
    for tile, corner in zip(tiles, np.ndindex(*grid), strict=False):
        tile[:] = padded[(slice(None), *(slice(i * k, i * k + k) for i, k in zip(corner, kernel, strict=True)))]
    return tiles
