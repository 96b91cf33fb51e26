"""Hypothesis strategies for predictors, kernels and networks. They reach degenerate ones and shrink to integers."""

import functools
import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np
from hypothesis import strategies as st
from numpy.random import Generator

from numerics.arrays import Array
from reports.checking.families import structured
from reports.checking.profiles import Profile
from reports.checking.search import SUPPLIED, supplier
from theory.architecture import Shape

T = TypeVar("T")

__all__ = ["algebraic_kernels", "every_size", "exact_kernels", "multichannel_signals", "networks", "signals"]

_SMALL = st.integers(-4, 4)
_SEEDS = st.integers(0, 2**32 - 1)
_HEIGHTS = st.sampled_from([1, -1, 2, -3])
_TAPS = _SMALL.map(Fraction) | st.builds(Fraction, st.integers(-64, 64), st.integers(1, 16))
# Mostly None, which leaves a signal as it is. The integers come first, so that shrinking rounds a counterexample.
_LARGEST_ENTRIES = st.sampled_from([1, 2, 3, 5, 9, 99, *[None] * 26])

# Factors with roots at 1, at -1, elsewhere on the unit circle, at 0, at infinity, and in a reciprocal pair.
_FACTORS = ((1, -1), (1, 1), (1, 0, 1), (1, 1, 1), (5, -6, 5), (0, 1), (1, 0), (2, -1), (1, -2), (2, 2, 1))
# Each is d, with u and v for the factor u + v sqrt(d): two with roots on the circle, and two with one real root.
_IRRATIONAL_FACTORS = (
    (2, ((1, 0, 1), (0, 1, 0))),
    (5, ((2, 1, 2), (0, -1, 0))),
    (3, ((2, -1), (1, 0))),
    (2, ((1, 0), (0, 1))),
)


def every_size(profile: Profile) -> list[dict[str, int]]:
    """List every K <= D up to the profile's symbolic limit: the `examples` of an identity checked by algebra."""
    return [{"D": D, "K": K} for D in range(1, profile.symbolic_length + 1) for K in range(1, D + 1)]


def signals(*shape: int) -> st.SearchStrategy[Array]:
    """Draw a float64 array: `signals(D)` is a predictor, `signals(K)` a kernel and `signals(D1, D2)` an image.

    The families are small integers, Gaussian, sparse, constant (zero among them), zero-mean, a few frequencies, a
    fast-decaying spectrum, entries up to 2**20 apart, and combs, periodic, symmetric and other small patterns.
    """
    return _searchable(_signal, shape)


def multichannel_signals(R: int, *shape: int) -> st.SearchStrategy[Array]:
    """Draw an array (R, *shape) of R signals, which are independent, of lower rank, or shifts of one another."""
    return _searchable(_channels, (R, *shape))


def networks(
    shape: int | tuple[int, ...], kernel_size: int | tuple[int, ...], *, C: int = 1, R: int = 1
) -> dict[str, st.SearchStrategy[Array]]:
    """Return the `inputs` of a check that takes `conv`, of shape (C, R, *kernel), and `linear`, (C, *shape)."""
    spatial = (shape,) if isinstance(shape, int) else shape
    kernel = (kernel_size,) * len(spatial) if isinstance(kernel_size, int) else kernel_size
    return {"conv": multichannel_signals(C, R, *kernel), "linear": multichannel_signals(C, *spatial)}


def exact_kernels(K: int) -> st.SearchStrategy[list[Fraction]]:
    """Draw K rational taps, often with zero ends, or with repeated roots on the unit circle or in reciprocal pairs."""
    return _searchable(_kernel, (K,), _fractions)


@st.composite
def algebraic_kernels(draw: st.DrawFn, K: int) -> list[str]:
    """Draw K taps p + q sqrt(d), as formulas, often with repeated roots that are irrational or on the unit circle."""
    d, factor = draw(st.sampled_from(_IRRATIONAL_FACTORS))
    u, v = np.array(factor, dtype=object)
    repeats = draw(st.integers(0, min(2, (K - 1) // (len(u) - 1))))
    p, q = (np.array(draw(exact_kernels(K - repeats * (len(u) - 1))), dtype=object) for _ in range(2))
    for _ in range(repeats):
        p, q = np.convolve(p, u) + d * np.convolve(q, v), np.convolve(p, v) + np.convolve(q, u)
    return [f"{x} + {y}*sqrt({d})" for x, y in zip(p, q, strict=True)]


@functools.cache  # building a strategy costs Hypothesis more than a small solve
def _searchable(
    drawn: Callable[[st.DrawFn, Shape], T], shape: Shape, convert: Callable[[Array], Any] = np.asarray
) -> st.SearchStrategy[T]:
    """Return a strategy that draws by itself, unless the structured search is supplying the arrays."""

    @st.composite
    def arrays(draw: st.DrawFn) -> Any:
        supply = supplier.get()
        return drawn(draw, shape) if supply is None else convert(supply(shape))

    strategy = arrays()
    SUPPLIED[strategy] = lambda supply: convert(supply(shape))
    return strategy


def _signal(draw: st.DrawFn, shape: Shape) -> Array:
    family = draw(st.integers(0, len(_WHOLE) + len(_REAL) - 1))
    if family < len(_WHOLE):
        return _WHOLE[family](draw, shape)
    rng = np.random.default_rng(draw(_SEEDS))
    signal = _REAL[family - len(_WHOLE)](rng, shape)
    return _rounded(signal, draw(_LARGEST_ENTRIES))


def _channels(draw: st.DrawFn, shape: Shape) -> Array:
    R, spatial = shape[0], shape[1:]
    match draw(st.integers(0, 3)):
        case 0:
            return np.array([_signal(draw, spatial) for _ in range(R)])
        case 1:
            return _signal(draw, shape)
        case 2:
            rank = draw(st.integers(1, max(1, R - 1)))  # integers keep the rank exact
            return np.tensordot(_integers(draw, (R, rank)), _integers(draw, (rank, *spatial)), axes=1)
        case _:
            signal = _signal(draw, spatial)
            return np.array([np.roll(signal, draw(st.integers(0, shape[-1] - 1)), axis=-1) for _ in range(R)])


def _fractions(taps: Array) -> list[Fraction]:
    return [Fraction(tap).limit_denominator(64) for tap in taps]


def _kernel(draw: st.DrawFn, shape: Shape) -> list[Fraction]:
    """Draw the taps one by one, or as the coefficients of a product of `_FACTORS`."""
    (K,) = shape
    if not draw(st.booleans()):
        return [draw(_TAPS) for _ in range(K)]
    taps: Any = np.array([draw(_SMALL)], dtype=object)
    while len(taps) < K:
        factor = draw(st.sampled_from([factor for factor in _FACTORS if len(taps) + len(factor) - 1 <= K]))
        most_repeats = min(3, (K - len(taps)) // (len(factor) - 1))
        for _ in range(draw(st.integers(1, most_repeats))):
            taps = np.convolve(taps, np.array(factor, dtype=object))
    return [Fraction(tap) for tap in taps]


def _integers(draw: st.DrawFn, shape: Shape) -> Array:
    if math.prod(shape) > 32:  # Hypothesis takes a tenth of a millisecond for each entry that it draws itself
        return np.random.default_rng(draw(_SEEDS)).integers(-4, 5, shape).astype(float)
    return np.array([draw(_SMALL) for _ in range(math.prod(shape))], float).reshape(shape)


def _sparse(draw: st.DrawFn, shape: Shape) -> Array:
    signal = np.zeros(shape)
    for _ in range(draw(st.integers(1, 3))):
        signal.flat[draw(st.integers(0, signal.size - 1))] = draw(_HEIGHTS)
    return signal


def _constant(draw: st.DrawFn, shape: Shape) -> Array:
    return np.full(shape, float(draw(_SMALL)))


def _zero_mean(draw: st.DrawFn, shape: Shape) -> Array:
    signal = _integers(draw, shape)
    return signal - np.roll(signal, 1)


def _gaussian(rng: Generator, shape: Shape) -> Array:
    return rng.standard_normal(shape)


def _few_frequencies(rng: Generator, shape: Shape) -> Array:
    spectrum, count = np.zeros(shape, dtype=complex), rng.integers(1, 4)
    spectrum.flat[rng.integers(spectrum.size, size=count)] = rng.choice([1, -1, 2, -3, 1j, 1 + 1j], count)
    return np.fft.ifftn(spectrum, norm="forward").real.copy()


def _smooth(rng: Generator, shape: Shape) -> Array:
    frequency = sum(np.meshgrid(*(np.abs(np.fft.fftfreq(n, 1 / n)) for n in shape), indexing="ij"))
    return np.fft.ifftn(np.fft.fftn(_gaussian(rng, shape)) * rng.choice([0.5, 0.1, 0.01]) ** frequency).real.copy()


def _uneven(rng: Generator, shape: Shape) -> Array:
    return np.ldexp(_gaussian(rng, shape), rng.integers(-10, 11, shape))


_WHOLE = (_integers, _sparse, _constant, _zero_mean)
_REAL = (_gaussian, _few_frequencies, _smooth, _uneven, structured)


def _rounded(signal: Array, largest: int | None) -> Array:
    if largest is None or not signal.any():
        return signal
    return np.round(signal * (largest / float(np.abs(signal).max()))) + 0.0
