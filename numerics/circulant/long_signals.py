"""One pass over a long circular signal, in blocks that stay in the cache, where a full-size FFT would not."""

from collections.abc import Iterator

import numpy as np
from scipy import fft

from numerics.arrays import Array


def _blocks(w: Array, before: int, after: int, size: int) -> Iterator[tuple[slice, Array]]:
    """Yield consecutive parts of w, each with a window of at most `size` that adds the samples around it."""
    for start in range(0, len(w), size - before - after):
        stop = min(start + size - before - after, len(w))
        first, last = start - before, stop + after
        inside = first >= 0 and last <= len(w)
        yield slice(start, stop), w[first:last] if inside else w.take(np.arange(first, last), mode="wrap")


def first_lags(w: Array, reach: int) -> Array:
    """Return sum_x w[x] w[x + l] for l = 0, ..., reach, with x + l taken modulo D."""
    size = fft.next_fast_len(max(8 * reach, 2**14), real=True)
    total = np.zeros(size // 2 + 1, dtype=np.complex128)
    for part, window in _blocks(w, 0, reach, size):
        total += fft.rfft(window, size) * fft.rfft(w[part], size).conj()
    return fft.irfft(total, size)[: reach + 1]


def filtered(w: Array, taps: Array) -> Array:
    """Return the circular convolution of w with an odd number of taps, centred on the middle one."""
    half = len(taps) // 2
    size = fft.next_fast_len(max(16 * half, 2**14), real=True)
    response, out = fft.rfft(taps, size), np.empty_like(w)
    for part, window in _blocks(w, half, half, size):
        out[part] = fft.irfft(fft.rfft(window, size) * response, size)[2 * half : len(window)]
    return out
