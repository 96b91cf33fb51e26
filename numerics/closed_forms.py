"""The induced norm where the paper has a formula for it, and the bounds that hold everywhere else.

D is the number of pixels, K the number of taps, w^ the unitary DFT over the spatial axes, and W the R x D matrix of
input channels. With several axes the values are those of the SDP, which enough output channels attain.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from numerics import pairwise
from numerics.arrays import (
    Array,
    binary_scale,
    channels_first,
    real_array,
    rescaled,
)
from numerics.norm import induced_norm
from theory.architecture import KernelSize, kernel_shape, whole_number
from theory.errors import InvalidInput

# Lemma 15's alpha is searched as tanh(x / 2). At |x| = 80 it is within 1e-34 of an end, far below rounding.
_ALPHA_REACH = 80.0

_ROUNDING = 2e-14  # the error in each of the two closed forms, relative to the larger one, which is that for K = 1


@dataclass(frozen=True)
class NormBounds:
    """Lemma 7's four formulas, and the bracket on the induced norm that they give."""

    l2_lower: float
    l2_upper: float
    l1_lower: float
    l1_upper: float

    @property
    def lower(self) -> float:
        """The better of the two lower bounds, less its rounding."""
        return max(self.l2_lower * (1 - _ROUNDING), self.l1_lower - _ROUNDING * self.l2_upper)

    @property
    def upper(self) -> float:
        """The better of the two upper bounds, plus its rounding."""
        if not self.l1_lower:
            return 0.0
        l1_rounding = _ROUNDING * (self.l2_upper / self.l1_lower)
        return min(self.l2_upper * (1 + _ROUNDING), self.l1_upper * (1 + l1_rounding))


def pointwise_norm(w: ArrayLike, *, channel_axis: int | None = None) -> float:
    """Return the induced norm for K = 1: 2 sqrt(D) |w|_2 (Lemma 3), or 2 sqrt(D) nuclear(W) (Theorem 11).

    >>> pointwise_norm([3, 0, 4, 0])
    20.0
    """
    unit, scale = _normalised(w, channel_axis)
    _, singular, _ = pairwise.svd(unit.reshape(len(unit), -1))
    return rescaled(2 * math.sqrt(unit[0].size) * float(singular.sum()), scale)


def full_kernel_norm(w: ArrayLike, *, channel_axis: int | None = None) -> float:
    """Return the induced norm for K = D: 2 |w^|_1 (Lemma 2), or 2 sum_d |W^[:, d]|_2 (Theorem 12).

    >>> full_kernel_norm([1, 1, 1, 1])
    4.0
    """
    unit, scale = _normalised(w, channel_axis)
    spectrum = fft.fftn(unit, axes=range(1, unit.ndim), norm="ortho")
    return rescaled(2 * float(np.linalg.norm(spectrum, axis=0).sum()), scale)


def two_tap_norm(w: ArrayLike, *, axis: int = -1) -> float:
    """Return the induced norm for one input channel and a kernel of two taps along `axis` (Lemma 15).

    That is 2 sqrt(D) sqrt(inf over -1 < alpha < 1 of sum_d |w^[d]|^2 / (1 + alpha cos(2 pi d / D))), where the cosine
    sees the frequency along `axis` alone. The kernel has size 1 on any other axis.

    >>> round(two_tap_norm([1, 1, 1, 1]) ** 2, 12)
    32.0
    """
    from scipy.optimize import brentq

    (unit,), scale = _normalised(w, None)
    axis = whole_number("axis", axis, least=None)
    if not -unit.ndim <= axis < unit.ndim or unit.shape[axis] < 2:
        raise InvalidInput(f"axis={axis} must be an axis of w with room for two taps; w has shape {unit.shape}")
    length = unit.shape[axis]
    spectra = fft.fft(np.moveaxis(unit, axis, -1), norm="ortho").reshape(-1, length)
    power = (np.abs(spectra) ** 2).sum(axis=0)
    # 1 + alpha cos(t) = (1 + alpha) cos(t/2)^2 + (1 - alpha) sin(t/2)^2, in which nothing cancels near alpha = +-1.
    turns = np.arange(length) / length
    low, high = np.sin(np.pi * (0.5 - turns)) ** 2, np.sin(np.pi * turns) ** 2

    def denominators(x: float) -> Array:
        return np.asarray(2 * low / (1 + math.exp(-x)) + 2 * high / (1 + math.exp(x)))

    def slope(x: float) -> float:
        return float(np.sum(power * (high - low) / denominators(x) ** 2))

    # The sum is convex in alpha, so its minimum is at an end or where the slope changes sign.
    ends = (-_ALPHA_REACH, _ALPHA_REACH)
    changes_sign = slope(-_ALPHA_REACH) < 0 < slope(_ALPHA_REACH)
    candidates = [brentq(slope, *ends, maxiter=500)] if changes_sign else ends
    least = min(float(np.sum(power / denominators(x))) for x in candidates)
    return rescaled(2 * math.sqrt(unit.size * least), scale)


def patterned_norm(
    pattern: ArrayLike,
    repeats: KernelSize,
    kernel_size: KernelSize,
    *,
    channel_axis: int | None = None,
    tol: float = 1e-6,
) -> float:
    """Return the induced norm of `pattern`, of P pixels, repeated `repeats` times along each spatial axis (Lemma 17).

    (a) For K <= P it is D / P times the pattern's own norm, which `induced_norm` finds to `tol`.
    (b) For K = T P it is 2 D / (P sqrt T) |p^|_1.

    Each axis may fall under either case. Any other kernel size raises InvalidInput, as the lemma does not cover it.

    >>> patterned_norm([1, 0, 0, 0], repeats=8, kernel_size=16)
    16.0
    """
    cell = channels_first("pattern", real_array("pattern", pattern), channel_axis)
    period = cell.shape[1:]
    given = np.asarray(repeats, dtype=object)
    if given.shape not in ((), (len(period),)):
        raise InvalidInput(f"repeats={repeats!r} must be one integer, or one for each axis of the period {period}")
    copies = [whole_number("repeats", count) for count in np.broadcast_to(given, len(period))]
    kernel = kernel_shape(kernel_size, tuple(count * p for count, p in zip(copies, period, strict=True)))
    if any(k > p and k % p for k, p in zip(kernel, period, strict=True)):
        raise InvalidInput(
            f"kernel_size={kernel} must be at most the period {period}, or a multiple of it, on each axis; "
            "otherwise tile the pattern and call induced_norm"
        )
    inner = tuple(map(min, kernel, period))
    factor = math.prod(copies) / math.sqrt(math.prod(kernel) // math.prod(inner))
    return rescaled(factor, induced_norm(cell, inner, channel_axis=0, tol=tol).value)


def norm_bounds(
    w: ArrayLike, kernel_size: KernelSize, *, channel_axis: int | None = None, ceiling: bool = True
) -> NormBounds:
    """Return Lemma 7's bounds: 2 sqrt(D/K) |w|_2 <= R <= 2 sqrt(D) |w|_2, 2 |w^|_1 <= R <= 2 sqrt(ceil(D/K)) |w^|_1.

    The last holds without the paper's ceiling too, which `ceiling=False` drops. With several input channels the
    nuclear norm takes the place of |w|_2, and the sum over frequencies of the channels' norm that of |w^|_1.

    >>> norm_bounds([1, 0, 0, 0], 4)
    NormBounds(l2_lower=2.0, l2_upper=4.0, l1_lower=4.0, l1_upper=4.0)
    """
    array = channels_first("w", real_array("w", w), channel_axis)
    taps = math.prod(kernel_shape(kernel_size, array.shape[1:]))
    blocks = array[0].size / taps
    if ceiling:
        blocks = math.ceil(blocks)
    pointwise, full = pointwise_norm(array, channel_axis=0), full_kernel_norm(array, channel_axis=0)
    return NormBounds(pointwise / math.sqrt(taps), pointwise, full, rescaled(math.sqrt(blocks), full))


def _normalised(w: ArrayLike, channel_axis: int | None) -> tuple[Array, float]:
    """Return w as (R, *spatial) with entries near 1, so that no square overflows, and the scale taken out."""
    array = channels_first("w", real_array("w", w), channel_axis)
    scale = binary_scale(array)
    return array / scale, scale
