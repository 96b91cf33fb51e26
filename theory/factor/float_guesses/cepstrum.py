"""Kolmogorov's formula in float64: the minimum-phase factor of S is the exponential of the causal half of log S.

The first K terms of that series fix the K taps, and `Circle` integrates for them to rounding in O(K log K), however
near the circle the zeros are. So there is no iteration. A small floor under S keeps the rounded factor minimum phase.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from theory.factor.float_guesses.quadrature import Circle, Values, fft_size, legendre_tail

EPSILON = float(np.finfo(float).eps)

_ERROR_PER_SQUARE = 30  # Gauss's error over the square of `legendre_tail`, for a logarithm, with room for exp(-i k t)
_OVERSAMPLING = 8
_DAMPING = 3.5  # over K terms: aliasing falls by exp(-3.5 * 8) = 7e-13, and rounding grows by exp(3.5) = 33


@dataclass(frozen=True)
class SampledSpectrum:
    """A scalar spectrum, which `evaluate` makes from the polynomials in `samples`. Below `noise` it is rounding."""

    circle: Circle
    samples: Values
    evaluate: Callable[[Values], Values]
    noise: float

    @classmethod
    def of_lags(cls, lags: Values) -> "SampledSpectrum":
        """S(t) = r[0] + 2 Re sum_j r[j] exp(i j t)."""
        circle = Circle(len(lags), np.isrealobj(lags))
        samples = 2 * circle.sample(lags).real - lags[0].real
        return cls(circle, samples, lambda values: values, 4 * EPSILON * float(np.abs(samples).max()))

    @classmethod
    def of_kernels(cls, kernels: Values) -> "SampledSpectrum":
        """S(t) = sum_c |sum_k kernels[c, k] exp(i k t)|^2. Its noise is the square of that of its lags."""
        circle = Circle(kernels.shape[1], np.isrealobj(kernels))
        responses = circle.sample(kernels)
        noise = EPSILON**2 * float(np.vdot(kernels, kernels).real)
        return cls(circle, np.concatenate([responses.real, responses.imag]), _sum_of_squares, noise)

    @cached_property
    def peak(self) -> float:
        """The largest value, to about 1%."""
        return float(self.evaluate(self.samples).max())

    @cached_property
    def minimum(self) -> tuple[float, float]:
        """The least value, to 1% or to the rounding of the peak, and its frequency."""
        return self.circle.minimum(self.evaluate, self.samples, EPSILON * abs(self.peak) / 4)

    def factor(self, floor: float, tolerance: float = EPSILON) -> Values:
        """Return the minimum-phase factor of S + floor, with the mean of its logarithm to `tolerance` on each cell."""

        def logarithm(samples: Values, width: float) -> tuple[Values, Values]:
            values = self.evaluate(samples) + floor
            np.log(np.maximum(values, self.noise, out=values), out=values)
            return values, _ERROR_PER_SQUARE * width * legendre_tail(values) ** 2 > tolerance

        cepstrum = self.circle.moments(logarithm, self.samples)
        cepstrum[0] = cepstrum[0].real / 2
        return _exponential(cepstrum)


def _sum_of_squares(parts: Values) -> Values:
    total: Values = np.einsum("cpn,cpn->pn", parts, parts)
    return total


def _exponential(series: Values) -> Values:
    """Return exp of a power series, to as many terms, from its values on a slightly smaller circle."""
    size = fft_size(_OVERSAMPLING * len(series))
    damping = np.exp(-_DAMPING * np.arange(len(series)) / len(series))
    forward, back = (np.fft.rfft, np.fft.irfft) if np.isrealobj(series) else (np.fft.fft, np.fft.ifft)
    terms: Values = back(np.exp(forward(series * damping, size)), size)[: len(series)] / damping
    terms[0] = np.exp(series[0])
    return terms
