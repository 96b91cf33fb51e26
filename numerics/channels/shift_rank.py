"""What the shifts of a predictor say about networks with fewer channels than its rank.

Seen through a window of shape M, w[r, d + i] = sum_{c,k} U[c, r, k] V[c, d + i - k] involves only K + M - 1 shifts of
each channel of V along each axis. So the R prod(M) shifted rows of w span at most C prod(min(K + M - 1, D)) dimensions.
A window of one pixel gives Lemma 8.
"""

import itertools
import math

import numpy as np

from numerics.arrays import Array, Shape
from numerics.errors import NotRealizable

_TOLERANCE = 1e-10  # of the largest singular value: well above rounding, so that a counted dimension is really there
_MAX_ROWS = 1500
_MAX_ENTRIES = 2**22
_OVERHEAD = 1e6  # the operations that setting up one window is worth
_WORK = 4e9  # floating-point operations for all windows together, roughly


def require_rank_condition(w: Array, kernel: Shape, channels: int) -> None:
    """Raise `NotRealizable` if the shifts of w, (R, *spatial), span more than `channels` channels can."""
    work = 0.0
    for window in _binding_windows(len(w), kernel, w.shape[1:], channels):
        shifts = _shifted_rows(w, window)
        rank, reach = np.linalg.matrix_rank(shifts, rtol=_TOLERANCE), _reach(window, kernel, w.shape[1:], channels)
        if rank > reach:
            raise NotRealizable(
                f"channels={channels} cannot realise this predictor with kernel size {kernel}, by the rank condition: "
                f"its shifts within a window of shape {window} span {rank} dimensions, and such a network spans at "
                f"most C * prod(min(K + window - 1, D)) = {reach}; use at least {-(-rank * channels // reach)} channels"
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
            f"use at least {-(-rank // taps)} channels"
        )


def subspace_kernels(w: Array, kernel: Shape, channels: int) -> Array | None:
    """Return the kernels whose shifts lie most nearly in the span of w's windows, or None if that span is everything.

    Where the rank condition binds and V is generic, these are the only kernels that realise w, up to a mixing of the
    channels. It is the subspace method of blind channel identification.
    """
    windows = _binding_windows(len(w), kernel, w.shape[1:], channels)
    if not windows or len(w) * math.prod(kernel) > _MAX_ROWS:
        return None
    window = next((m for m in windows if all(np.greater_equal(m, np.multiply(channels, kernel)))), windows[-1])
    shifts = _shifted_rows(w, window)
    unused = np.linalg.svd(np.linalg.qr(shifts.T, mode="r"))[2][_reach(window, kernel, w.shape[1:], channels) :]
    axes = tuple(range(2, 2 + len(kernel)))
    padded = np.pad(unused.reshape(-1, len(w), *window), [(0, 0), (0, 0), *((k - 1, k - 1) for k in kernel)])
    gram = np.zeros((len(w) * math.prod(kernel),) * 2)
    for vector in np.lib.stride_tricks.sliding_window_view(padded, kernel, axis=axes):
        overlaps = np.moveaxis(vector, 0, len(kernel)).reshape(-1, len(gram))
        gram += overlaps.T @ overlaps
    return np.linalg.eigh(gram)[1][:, :channels].T.reshape(channels, len(w), *kernel)


def _reach(window: Shape, kernel: Shape, spatial: Shape, channels: int) -> int:
    return channels * math.prod(min(k + m - 1, d) for m, k, d in zip(window, kernel, spatial, strict=True))


def _binding_windows(inputs: int, kernel: Shape, spatial: Shape, channels: int) -> list[Shape]:
    """List, smallest first, the windows in which a generic predictor breaks the condition."""
    windows: list[Shape] = [()]
    for length in spatial:
        windows = [(*m, n) for m in windows for n in range(1, min(length, _MAX_ROWS // (inputs * math.prod(m))) + 1)]
    return [
        window
        for window in sorted(windows or [(1,) * len(spatial)], key=math.prod)
        if _reach(window, kernel, spatial, channels) < min(inputs * math.prod(window), math.prod(spatial))
    ]


def _shifted_rows(w: Array, window: Shape) -> Array:
    """Return w[r, d + i] with rows (r, i). A large w gives only some columns d, which cannot raise the rank."""
    spatial, pixels = w.shape[1:], w[0].size
    columns = min(pixels, _MAX_ENTRIES // (len(w) * math.prod(window)) + 1)
    corners = np.array(np.unravel_index(np.random.default_rng(0).choice(pixels, columns, replace=False), spatial))
    offsets = np.array(list(itertools.product(*map(range, window)))).T
    places = np.ravel_multi_index(tuple(offsets[:, :, None] + corners[:, None, :]), spatial, mode="wrap")
    return w.reshape(len(w), -1)[:, places].reshape(-1, columns)
