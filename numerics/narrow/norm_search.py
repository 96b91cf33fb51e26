"""The local search for a norm: cheap networks with C channels that realise w, which give the upper bound.

A large ridge smooths away most local minima of `KernelFit`, so it is lowered in stages while the best starts are kept.
The search is deterministic.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from numerics.arrays import Array, balanced, binary_scale
from numerics.channels.shift_rank import require_rank_condition, require_taps, subspace_kernels
from numerics.circulant.elimination import least_linear
from numerics.convolution import Convolution
from numerics.errors import NotRealizable
from numerics.fourier import half_spectrum
from numerics.mixtures import mixed, row_basis, row_lengths
from numerics.narrow.budget import LOCAL_WORK
from numerics.narrow.kernel_fit import FINE, Descent, KernelFit
from numerics.narrow.pixel_fit import PixelFit
from theory.architecture import Shape

_REALISED = 1e-11  # the relative error in each row of w that counts as rounding
_PIXEL_COST = 200  # starts descend together in the frequencies but one by one in the pixels, so there are fewer
_START_ENTRIES = 30_000  # entries of the kernels' spectra, over the starts that descend together
_FEWEST_STARTS, _MOST_STARTS = 3, 24
_RIDGES = (0.6, 0.3, 0.1, 0.03, 0.01, 1e-3)
_FINALISTS = 3
_GRADIENTS = 8000  # that a search with the fewest starts may take. Where they cost too much, each descent is cut short.
_PERTURBATIONS = (0.3, 1.5)  # the range of the noise added to the best start, whose norm is 1
_DISTINCT_DIGITS = 5  # starts whose costs agree this far have found one minimum
_ASYMMETRY, _BESIDE_TAP = 0.01, 0.1  # the noise left in a mixture of the optimum's channels, and around a single tap
_LAST_RIDGES = (1e-5, 1e-8, 1e-12)  # from where the finalists are ranked down to where the ridge is rounding
_NEAR = 1e-3  # kernels that realise w this well are worth descending from
_MULTIPLIER_RIDGES = (1e-3, 1e-4, 1e-4, 1e-5, 1e-5, 1e-6)  # a lower ridge would slow the descent more than it helps
_FAINT = 1e-10  # a frequency below this share of the strongest may be rounding, and is not raised to its size


class NormSearch:
    """The cheapest network found that has `channels` channels and realises w, of shape (R, *spatial) and size about 1.

    `optimal` holds the kernels of the optimum of any width, whose `cost` is given. They suggest some of the starts.
    Raises NotRealizable if no network is found, and says whether w is ruled out or the search merely failed.
    """

    def __init__(self, convolution: Convolution, w: Array, optimal: Array, cost: float, channels: int) -> None:
        a = convolution.architecture
        self._convolution, self._w, self._channels = convolution, w, channels
        self.upper = math.inf

        # The search keeps only rank(w) mixtures of the inputs, in units that give each layer of the optimum norm 1.
        self._mixtures = row_basis(w)
        self._size = cost / 2
        self._reduced = np.tensordot(self._mixtures, w / self._size, 1)
        guide = mixed(self._mixtures, optimal / binary_scale(optimal))
        guide /= np.linalg.norm(guide)
        rank = len(self._mixtures)

        effort = min(1.0, LOCAL_WORK / (_GRADIENTS * convolution.gradient_cost(channels).work))
        self._fit: KernelFit | PixelFit
        if a.is_circulant:
            if channels < rank:
                require_rank_condition(self._reduced, a.kernel_size, channels)
            self._fit = KernelFit(half_spectrum(self._reduced, a.spatial), a.spatial, effort)
            entries = self._reduced.size
        else:
            require_taps(self._reduced, a.kernel_size, channels)
            self._fit = PixelFit(replace(a, shape=self._reduced.shape), self._reduced, effort)
            entries = _PIXEL_COST * self._reduced.size
        self._start_count = int(np.clip(_START_ENTRIES // (channels * entries), _FEWEST_STARTS, _MOST_STARTS))

        starts = list(_anneal(self._fit, guide, channels, self._start_count))
        if isinstance(self._fit, KernelFit):
            starts = [*_constructed_starts(self._fit, self._reduced, a.kernel_size, channels), *starts]
        self._finish(np.array(starts))
        if self.upper == math.inf:
            raise NotRealizable(
                f"no network with channels={channels} and kernel size {a.kernel_size} was found for this predictor of "
                f"rank {rank}. This is only a failed search, and one may exist; "
                f"{rank if a.is_circulant else len(optimal)} channels always suffice"
            )

    @property
    def kernels(self) -> Array:
        """The best network's kernels, flat."""
        return self.conv.reshape(self._channels, -1)

    def improve(self, kernels: Array, a: Array) -> None:
        """See `branch_and_bound.LocalSearch`."""
        architecture = self._convolution.architecture
        banks = kernels.reshape(-1, architecture.inputs, *architecture.kernel_size)
        starts = mixed(self._mixtures, banks).reshape(len(kernels), self._channels, -1, *architecture.kernel_size)
        starts /= row_lengths(starts).reshape(-1, *[1] * (starts.ndim - 1))
        starts = self._fit.ranked(starts, _RIDGES[-1])[: self._start_count]
        self._finish(_cooled(self._fit, starts, _RIDGES[-1:])[:1])

    def _finish(self, starts: Array) -> None:
        """Take the starts to networks that realise w, and keep the cheapest."""
        if isinstance(self._fit, PixelFit):
            networks = _finish_in_pixels(self._fit, starts)
        elif self._channels < len(self._mixtures):
            networks = _finish_below_rank(self._fit, starts)
        else:
            networks = _finish_at_rank(self._fit, starts)
        for kernels, layer in networks:
            conv, linear = balanced(mixed(self._mixtures.T, kernels), layer * self._size)
            residual = self._w - self._convolution.predictor(conv, linear)
            cost = 2 * float(np.vdot(conv, conv)) + self._convolution.norm_bound(residual)
            if cost < self.upper and (row_lengths(residual) <= _REALISED * row_lengths(self._w)).all():
                self.upper, self.conv, self.linear = cost, conv, linear


def _cooled(fit: Descent, starts: Array, ridges: tuple[float, ...]) -> Array:
    """Descend at each ridge in turn, and drop the worst quarter of the starts each time."""
    for ridge in ridges:
        starts = fit.descend(starts, ridge, 80)[: max(_FINALISTS, 3 * len(starts) // 4)]
    return starts


def _anneal(fit: Descent, guide: Array, channels: int, count: int) -> Array:
    """Cool one set of starts from a high ridge and one from a low, then perturb the best and cool those again."""
    rng = np.random.default_rng(0)
    pool = np.concatenate([_cooled(fit, _starts(rng, guide, channels, count), _RIDGES[first:]) for first in (0, 3)])
    for first in (1, 2):
        perturbed = np.repeat(fit.ranked(pool, _RIDGES[-1])[:1], count, axis=0)
        perturbed += np.linspace(*_PERTURBATIONS, count).reshape(-1, *[1] * guide.ndim) * _noise(rng, perturbed.shape)
        pool = np.concatenate([pool, _cooled(fit, perturbed, _RIDGES[first:])])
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


def _finish_at_rank(fit: KernelFit, finalists: Array) -> Iterator[tuple[Array, Array]]:
    """With rank(w) channels or more, almost all kernels realise w, and the ridge can simply be taken to zero."""
    first, *last = _LAST_RIDGES
    best = fit.ranked(np.concatenate([fit.descend(start[None], first, 300) for start in finalists]), first)[:1]
    for ridge in last:
        best = fit.descend(best, ridge, 1000, FINE)
    pointwise = np.zeros_like(best[0])  # these kernels realise every w
    pointwise.reshape(*pointwise.shape[:2], -1)[:, :, 0] = np.eye(*pointwise.shape[:2])
    for kernels in (best[0], *finalists, pointwise):
        yield kernels, least_linear(kernels, fit.target, fit.spatial)


def _finish_below_rank(fit: KernelFit, starts: Array) -> Iterator[tuple[Array, Array]]:
    """With fewer channels, few kernels realise w: move onto that set, descend along it, and move onto it again."""
    for start in starts:
        kernels, linear, error = fit.project(start / np.linalg.norm(start))
        yield kernels, linear
        if error < _NEAR:
            yield fit.project(fit.enforce(kernels, _MULTIPLIER_RIDGES))[:2]


def _constructed_starts(fit: KernelFit, w: Array, kernel: Shape, channels: int) -> list[Array]:
    """Return kernels that are built to realise w, if there are fewer channels than its rank."""
    if channels >= len(w):
        return []
    levelled = _levelled_kernels(fit, w, (channels, len(w), *kernel))
    starts = (subspace_kernels(w, kernel, channels), _tiles(w, kernel, channels), levelled)
    return [start for start in starts if start is not None and start.any()]


def _finish_in_pixels(fit: PixelFit, finalists: Array) -> Iterator[tuple[Array, Array]]:
    """Off the circulant case, few kernels may realise w at any width, so each finalist is taken both ways."""
    for start in finalists[: math.ceil(fit.effort * len(finalists))]:
        yield fit.project(start)
        yield fit.project(fit.enforce(start, _MULTIPLIER_RIDGES))


def _levelled_kernels(fit: KernelFit, w: Array, shape: Shape) -> Array:
    """Seek kernels for w with its rows and its frequencies scaled to one size.

    That does not change whether w can be realised, and it shows the search the faint parts that a ridge hides.
    """
    rows = np.linalg.norm(w.reshape(len(w), -1), axis=1).reshape(-1, *[1] * len(fit.spatial))
    sizes = np.linalg.norm(fit.target / rows, axis=0)
    target = fit.target / rows / np.maximum(sizes, _FAINT * sizes.max())
    level = KernelFit(target / math.prod(fit.spatial), fit.spatial, fit.effort)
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
