"""The one spectrum type: scalar or matrix, real or complex, given by its lags or by kernels.

A bank of shape (C, R, K) is the C x R matrix polynomial H(x) = sum_k bank[:, :, k] x^k. Its spectrum is S = H^* H on
the unit circle, and lag j is the coefficient of x^j in S. A scalar spectrum has R = 1.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np
import scipy.fft

from theory.errors import InvalidInput
from theory.factor.float_guesses.cepstrum import EPSILON, SampledSpectrum
from theory.factor.float_guesses.quadrature import Circle, Values
from theory.factor.negativity import two_sided

Bank: TypeAlias = Values  # (C, R, K)

_EXACT_BITS = 21  # integers of this norm have lags that an FFT gets right after rounding
_ROUNDED_SKEW = 1e-6  # of lag 0, which an FFT in float32 leaves not quite Hermitian


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Lags of shape (K, R, R), as the unevaluated sum high + low, which is good to about 1e-21 of lag 0.

    `bank` holds the kernels, if it came from some. Where the spectrum nearly vanishes they say more than the lags do.
    """

    high: Values
    low: Values
    bank: Bank | None = None

    @classmethod
    def of(cls, bank: Bank, low: Bank | float = 0.0) -> "Spectrum":
        """Return the spectrum of bank + low: lags[j][r, s] = sum_{c,k} conj(bank[c, r, k]) bank[c, s, k + j]."""
        taps = bank.shape[2]
        forward, back = transforms(taps, np.isrealobj(bank))
        unit = np.ldexp(1.0, np.frexp(np.linalg.norm(bank))[1] - _EXACT_BITS)
        leading = np.rint(bank / unit)
        head, tail = forward(np.array([leading, (bank / unit - leading) + low / unit])).transpose(0, 3, 1, 2)
        mixed = (head + tail / 2).conj().mT @ tail
        whole, rest = back(np.array([head.conj().mT @ head, mixed + mixed.conj().mT]), axis=1)[:, :taps]
        return cls(np.rint(whole) * unit**2, rest * unit**2, bank)

    @classmethod
    def of_lags(cls, high: Values, low: Values) -> "Spectrum":
        """Return the spectrum with a caller's lags, of which lag 0 must be Hermitian but for rounding."""
        skew = (high[0] - high[0].conj().T) / 2
        if np.abs(skew).max() > _ROUNDED_SKEW * np.abs(high[0]).max():
            raise InvalidInput(two_sided(high) or "lag 0 must be real, or a Hermitian matrix: give lag 0 first")
        high, low = high.copy(), low.copy()
        high[0], low[0] = ((part[0] + part[0].conj().T) / 2 for part in (high, low))
        return cls(high, low)

    @cached_property
    def lags(self) -> Values:
        """The lags, rounded."""
        lags: Values = self.high + self.low
        return lags

    @cached_property
    def circle(self) -> Circle:
        """The quadrature for this spectrum and its factors."""
        return Circle(len(self.high), np.isrealobj(self.high))

    @cached_property
    def channels(self) -> list[SampledSpectrum]:
        """The scalar spectra on the diagonal."""
        inputs = range(self.high.shape[1])
        if self.bank is None:
            return [SampledSpectrum.of_lags(self.lags[:, r, r]) for r in inputs]
        return [SampledSpectrum.of_kernels(self.bank[:, r]) for r in inputs]

    @cached_property
    def noise(self) -> float:
        """How far rounding can move a value of S that is computed from the lags."""
        return 4 * EPSILON * max(abs(channel.peak) for channel in self.channels)

    @cached_property
    def minimum(self) -> tuple[float, float]:
        """The least eigenvalue on the circle, to 1% or to `noise`, and its frequency."""
        if len(self.channels) == 1:
            return self.channels[0].minimum
        return self.circle.minimum(_least_eigenvalue, self.values(self.lags), self.noise)

    def values(self, lags: Values) -> Values:
        """Return the Hermitian function with these lags on the cells of `circle`, with shape (R, R, cells, 16)."""
        causal = lags.transpose(1, 2, 0).copy()
        causal[:, :, 0] /= 2
        half = self.circle.sample(causal)
        values: Values = half + half.conj().swapaxes(0, 1)
        return values

    def residual(self, factor: Bank, floor: float = 0.0) -> Values:
        """Return the lags of S + floor I - factor^* factor."""
        other = Spectrum.of(factor)
        residual: Values = (self.high - other.high) + (self.low - other.low)
        residual[0] += floor * np.eye(len(factor[0]))
        return residual


def transforms(taps: int, real: bool) -> tuple[Callable[..., Values], Callable[..., Values]]:
    """Return the FFT and its inverse, at a length on which products of two polynomials of `taps` terms do not wrap."""
    size = scipy.fft.next_fast_len(2 * taps - 1, real=real)
    if real:
        return partial(scipy.fft.rfft, n=size), partial(scipy.fft.irfft, n=size)
    return partial(scipy.fft.fft, n=size), partial(scipy.fft.ifft, n=size)


def _least_eigenvalue(values: Values) -> Values:
    if len(values) == 2:  # LAPACK's overhead on each tiny matrix would be most of the time
        first, second = values[0, 0].real, values[1, 1].real
        least: Values = (first + second) / 2 - np.hypot((first - second) / 2, np.abs(values[0, 1]))
        return least
    return np.linalg.eigvalsh(values.transpose(2, 3, 0, 1))[..., 0]
