"""What the shifts of a predictor say about networks with fewer channels than its rank.

Seen through a window of shape M, w[r, d + i] = sum_{c,k} U[c, r, k] V[c, d + i - k] involves only K + M - 1 shifts of
each channel of V along each axis. So the R prod(M) shifted rows of w span at most C prod(min(K + M - 1, D)) dimensions.
A window of one pixel gives Lemma 8.
"""

import itertools
import math

import numpy as np

from numerics.arrays import Array
from numerics.errors import NotRealizable
from theory.architecture import Shape

_TOLERANCE = 1e-10  # of the largest singular value: well above rounding, so that a counted dimension is really there
_MAX_ROWS, _MAX_ENTRIES = 1500, 2**22  # of one window's matrix of shifts
_OVERHEAD = 1e6  # flops that take as long as setting up one window
_WORK = 4e9  # flops that all windows together may take


def require_rank_condition(w: Array, kernel: Shape, channels: int) -> None:
    """Raise `NotRealizable` if the shifts of w, (R, *spatial), span more than `channels` channels can."""
    work = 0.0
    for window in _binding_windows(len(w), kernel, w.shape[1:], channels):
        shifts = _shifted_rows(w, window)
        rank = int(np.linalg.matrix_rank(shifts, rtol=_TOLERANCE))
        limit = _max_rank(window, kernel, w.shape[1:], channels)
        if rank > limit:
            needed = math.ceil(rank * channels / limit)
            raise NotRealizable(
                f"channels={channels} cannot realise this predictor with kernel size {kernel}, by the rank condition: "
                f"its shifts within a window of shape {window} span {rank} dimensions, and such a network spans at "
                f"most C * prod(min(K + window - 1, D)) = {limit}; use at least {needed} channels"
            )
        work += shifts.size * len(shifts) + _OVERHEAD
        if work > _WORK:
            return


def require_taps(w: Array, kernel: Shape, channels: int) -> None:
    """Raise `NotRealizable` if w breaks Lemma 8, which is the part of the condition that every architecture obeys."""
    rank, taps = np.linalg.matrix_rank(w.reshape(len(w), -1), rtol=_TOLERANCE), math.prod(kernel)
    if rank > channels * taps:
        raise NotRealizable(
            f"channels={channels} cannot realise this predictor with kernel size {kernel}, by the rank condition: its "
            f"rank is {rank}, and such a network's is at most {channels * taps}; "
            f"use at least {math.ceil(rank / taps)} channels"
        )


def subspace_kernels(w: Array, kernel: Shape, channels: int) -> Array | None:
    """Return the kernels whose shifts lie most nearly in the span of w's windows, or None if that span is everything.

    Where the rank condition binds and V is generic, these are the only kernels that realise w, up to a mixing of the
    channels. It is the subspace method of blind channel identification.
    """
    windows = _binding_windows(len(w), kernel, w.shape[1:], channels)
    if not windows or len(w) * math.prod(kernel) > _MAX_ROWS:
        return None
    # A window of C K pixels on each axis is enough to identify the kernels.
    large = [window for window in windows if all(m >= channels * k for m, k in zip(window, kernel, strict=True))]
    window = large[0] if large else windows[-1]
    _, _, directions = np.linalg.svd(np.linalg.qr(_shifted_rows(w, window).T, mode="r"))
    noise_subspace = directions[_max_rank(window, kernel, w.shape[1:], channels) :]

    # Every shift of a true kernel is orthogonal to that subspace. `gram` sums the squared overlaps.
    axes = tuple(range(2, 2 + len(kernel)))
    padded = np.pad(noise_subspace.reshape(-1, len(w), *window), [(0, 0), (0, 0), *((k - 1, k - 1) for k in kernel)])
    gram = np.zeros((len(w) * math.prod(kernel),) * 2)
    for vector in np.lib.stride_tricks.sliding_window_view(padded, kernel, axis=axes):
        overlaps = np.moveaxis(vector, 0, len(kernel)).reshape(-1, len(gram))
        gram += overlaps.T @ overlaps
    return np.linalg.eigh(gram)[1][:, :channels].T.reshape(channels, len(w), *kernel)


def _max_rank(window: Shape, kernel: Shape, spatial: Shape, channels: int) -> int:
    """Return how many dimensions the shifts within a window can span, for a network with so many channels."""
    return channels * math.prod(min(k + m - 1, d) for m, k, d in zip(window, kernel, spatial, strict=True))


def _binding_windows(inputs: int, kernel: Shape, spatial: Shape, channels: int) -> list[Shape]:
    """List, smallest first, the windows in which a generic predictor breaks the condition."""
    windows: list[Shape] = [()]
    for length in spatial:
        extended: list[Shape] = []
        for window in windows:
            longest = min(length, _MAX_ROWS // (inputs * math.prod(window)))
            extended += [(*window, size) for size in range(1, longest + 1)]
        windows = extended
    return [
        window
        for window in sorted(windows or [(1,) * len(spatial)], key=math.prod)
        if _max_rank(window, kernel, spatial, channels) < min(inputs * math.prod(window), math.prod(spatial))
    ]


def _shifted_rows(w: Array, window: Shape) -> Array:
    """Return w[r, d + i] with rows (r, i). A large w gives only some columns d, which cannot raise the rank."""
    spatial, pixels = w.shape[1:], w[0].size
    columns = min(pixels, _MAX_ENTRIES // (len(w) * math.prod(window)) + 1)
    corners = np.array(np.unravel_index(np.random.default_rng(0).choice(pixels, columns, replace=False), spatial))
    offsets = np.array(list(itertools.product(*map(range, window)))).T
    places = np.ravel_multi_index(tuple(offsets[:, :, None] + corners[:, None, :]), spatial, mode="wrap")
    return w.reshape(len(w), -1)[:, places].reshape(-1, columns)
