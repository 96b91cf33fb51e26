"""Hypothesis strategies for predictors, kernels and networks. They reach degenerate ones and shrink to integers."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from hypothesis import strategies as st

from numerics.arrays import Array
from reports.checking.profiles import Profile

__all__ = ["every_size", "exact_kernels", "multichannel_signals", "networks", "signals"]

_SMALL = st.integers(-4, 4)
_GENERATORS = st.integers(0, 2**32 - 1).map(np.random.default_rng)
# Mostly None, which leaves a signal as it is. The integers come first, so that shrinking rounds a counterexample.
_LARGEST_ENTRIES = st.sampled_from([1, 2, 3, 5, 9, 99, *[None] * 26])

# Factors with roots at 1, at -1, elsewhere on the unit circle, at 0, at infinity, and in a reciprocal pair.
_FACTORS = ((1, -1), (1, 1), (1, 0, 1), (1, 1, 1), (5, -6, 5), (0, 1), (1, 0), (2, -1), (1, -2), (2, 2, 1))


def every_size(profile: Profile) -> list[dict[str, int]]:
    """List every K <= D up to the profile's symbolic limit: the `examples` of an identity checked by algebra."""
    return [{"D": D, "K": K} for D in range(1, profile.symbolic_length + 1) for K in range(1, D + 1)]


def signals(*shape: int) -> st.SearchStrategy[Array]:
    """Draw a float64 array: `signals(D)` is a predictor, `signals(K)` a kernel and `signals(D1, D2)` an image.

    The families are small integers, Gaussian, sparse, constant (zero among them), zero-mean, a few frequencies, a
    fast-decaying spectrum, and entries up to 2**20 apart.
    """
    whole = [family(shape) for family in (_integers, _sparse, _constant, _zero_mean)]
    real = [family(shape) for family in (_gaussian, _few_frequencies, _smooth, _uneven)]
    return st.one_of(*whole, *(st.builds(_rounded, family, _LARGEST_ENTRIES) for family in real))


@st.composite
def multichannel_signals(draw: st.DrawFn, R: int, *shape: int) -> Array:
    """Draw an array (R, *shape) of R signals, which are independent, of lower rank, or shifts of one another."""
    kind = draw(st.sampled_from(["independent", "joint", "low rank", "shifted"]))
    if kind == "joint":
        return draw(signals(R, *shape))
    if kind == "independent":
        return np.array([draw(signals(*shape)) for _ in range(R)])
    if kind == "shifted":
        signal = draw(signals(*shape))
        return np.array([np.roll(signal, draw(st.integers(0, shape[-1] - 1)), axis=-1) for _ in range(R)])
    rank = draw(st.integers(1, max(1, R - 1)))
    basis = np.array([draw(_integers(shape)) for _ in range(rank)])  # integers keep the rank exact
    return np.tensordot(draw(_integers((R, rank))), basis, axes=1)


def networks(
    shape: int | tuple[int, ...], kernel_size: int | tuple[int, ...], *, C: int = 1, R: int = 1
) -> dict[str, st.SearchStrategy[Array]]:
    """Return the `inputs` of a check that takes `conv`, of shape (C, R, *kernel), and `linear`, (C, *shape)."""
    spatial = (shape,) if isinstance(shape, int) else shape
    kernel = (kernel_size,) * len(spatial) if isinstance(kernel_size, int) else kernel_size
    return {"conv": multichannel_signals(C, R, *kernel), "linear": multichannel_signals(C, *spatial)}


def exact_kernels(K: int) -> st.SearchStrategy[list[Fraction]]:
    """Draw K rational taps, often with zero ends, or with repeated roots on the unit circle or in reciprocal pairs."""
    taps = _SMALL.map(Fraction) | st.builds(Fraction, st.integers(-64, 64), st.integers(1, 16))
    return st.lists(taps, min_size=K, max_size=K) | _factored(K)


@st.composite
def _factored(draw: st.DrawFn, K: int) -> list[Fraction]:
    taps: Any = np.array([draw(_SMALL)], dtype=object)
    while len(taps) < K:
        factor = draw(st.sampled_from([factor for factor in _FACTORS if len(taps) + len(factor) - 1 <= K]))
        for _ in range(draw(st.integers(1, min(3, (K - len(taps)) // (len(factor) - 1))))):
            taps = np.convolve(taps, np.array(factor, dtype=object))
    return [Fraction(tap) for tap in taps]


def _integers(shape: tuple[int, ...]) -> st.SearchStrategy[Array]:
    size = math.prod(shape)
    if size > 64:  # Hypothesis takes a tenth of a millisecond for each entry that it draws itself
        return _GENERATORS.map(lambda generator: generator.integers(-4, 5, shape).astype(float))
    return st.lists(_SMALL, min_size=size, max_size=size).map(lambda items: np.array(items, float).reshape(shape))


def _gaussian(shape: tuple[int, ...]) -> st.SearchStrategy[Array]:
    return _GENERATORS.map(lambda generator: generator.standard_normal(shape))


@st.composite
def _sparse(draw: st.DrawFn, shape: tuple[int, ...]) -> Array:
    signal = np.zeros(shape)
    for _ in range(draw(st.integers(1, 3))):
        signal.flat[draw(st.integers(0, signal.size - 1))] = draw(st.sampled_from([1, -1, 2, -3]))
    return signal


def _constant(shape: tuple[int, ...]) -> st.SearchStrategy[Array]:
    return _SMALL.map(lambda value: np.full(shape, float(value)))


def _zero_mean(shape: tuple[int, ...]) -> st.SearchStrategy[Array]:
    return _integers(shape).map(lambda signal: signal - np.roll(signal, 1))


@st.composite
def _few_frequencies(draw: st.DrawFn, shape: tuple[int, ...]) -> Array:
    phases = np.array([1, 1j])[draw(st.integers(0, 1))] + draw(st.integers(0, 1))
    return np.fft.ifftn(phases * draw(_sparse(shape)), norm="forward").real.copy()


@st.composite
def _smooth(draw: st.DrawFn, shape: tuple[int, ...]) -> Array:
    frequency = sum(np.meshgrid(*(np.abs(np.fft.fftfreq(n, 1 / n)) for n in shape), indexing="ij"))
    decay = draw(st.sampled_from([0.5, 0.1, 0.01]))
    return np.fft.ifftn(np.fft.fftn(draw(_gaussian(shape))) * decay**frequency).real.copy()


def _uneven(shape: tuple[int, ...]) -> st.SearchStrategy[Array]:
    return _GENERATORS.map(lambda rng: np.ldexp(rng.standard_normal(shape), rng.integers(-10, 11, shape)))


def _rounded(signal: Array, largest: int | None) -> Array:
    if largest is None or not signal.any():
        return signal
    return np.round(signal * (largest / float(np.abs(signal).max()))) + 0.0
