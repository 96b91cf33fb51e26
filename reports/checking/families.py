"""The structured arrays among which this subject's counterexamples lie, and the steps that lead from one to another."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from numerics.arrays import Array
from theory.architecture import Shape

GRID = 2.0**-12
"""A step rounds to this share of the largest entry, so that no search ends in an array that is all rounding noise."""
_MOST_COMBS = 256  # of one shape: with several long axes there are more than a search has time for
_MOST_ENTRIES = 9  # beyond this there are thousands of sign patterns, which no search gets through


@functools.cache
def sign_patterns(shape: Shape) -> tuple[Array, ...]:
    """List the arrays of 0 and +-1 up to circular shifts, reversal and sign, those with fewest non-zeros first."""
    if not shape or not 0 < math.prod(shape) <= _MOST_ENTRIES:
        return ()
    axes, places = tuple(range(len(shape))), np.arange(math.prod(shape)).reshape(shape)
    moved = [np.roll(order, shift, axes).ravel() for order in (places, np.flip(places)) for shift in np.ndindex(shape)]
    every = np.array(list(itertools.product((1, -1, 0), repeat=places.size)), dtype=int)
    # Each orbit is represented by its greatest member, read as a number in base 3 with 0 < -1 < 1.
    place_values = 3 ** np.arange(places.size)[::-1]

    def as_numbers(patterns: Array) -> Array:
        return (-patterns % 3) @ place_values

    greatest = np.max([as_numbers(sign * every[:, order]) for order in moved for sign in (1, -1)], axis=0)
    kept = sorted(every[as_numbers(every) == greatest], key=np.count_nonzero)
    return tuple(pattern.reshape(shape).astype(float) for pattern in kept)


@functools.cache
def combs_and_waves(shape: Shape) -> tuple[Array, ...]:
    """List the outer products of a comb, or the slowest or fastest wave, for each axis.

    A comb is 1, or alternately 1 and -1, at evenly spaced entries and 0 elsewhere.
    The impulse and the constant are combs.
    """

    def of_length(length: int) -> Iterator[Array]:
        for period in range(1, length + 1):
            if length % period == 0:
                yield _comb(length, period, 1)
            if length % (2 * period) == 0:  # the teeth can alternate in sign only if their number is even
                yield _comb(length, period, -1)
        if length not in (1, 2, 4):  # at those lengths, every wave is a comb
            yield _cosine(length, 1)
        if length % 2 == 1 and length > 3:  # at even lengths, the fastest wave is a comb
            yield _cosine(length, length // 2)

    products = itertools.islice(itertools.product(*map(of_length, shape)), _MOST_COMBS)
    return tuple(functools.reduce(np.multiply.outer, factors) for factors in products)


def structured(rng: Generator, shape: Shape) -> Array:
    """Draw a comb, a periodic or symmetric pattern, a box, a ramp, a few waves or spikes, or a sum of two of these."""
    signal = _of_one_family(rng, shape)
    if rng.random() < 0.25:
        signal = signal * rng.choice([1, 2, 4]) + _moved(rng, _of_one_family(rng, shape))
    return (_moved(rng, signal) if rng.random() < 0.25 else signal) + 0.0


def _of_one_family(rng: Generator, shape: Shape) -> Array:
    def line(length: int) -> Array:
        return _SIGNAL_FAMILIES[rng.integers(len(_SIGNAL_FAMILIES))](rng, length)

    if 0 in shape:
        return np.zeros(shape)
    if len(shape) == 1:
        return line(shape[0])
    match rng.integers(5):
        case 0:
            return functools.reduce(np.multiply.outer, map(line, shape))
        case 1:  # diagonal stripes; on an axis of channels, shifts of one signal
            slopes = [*rng.integers(shape[-1], size=len(shape) - 1), 1]
            return np.asarray(line(shape[-1])[np.tensordot(slopes, np.indices(shape), 1) % shape[-1]])
        case 2:
            return np.array([_of_one_family(rng, shape[1:]) for _ in range(shape[0])])
        case 3:
            return _symmetrised(rng, _small(rng, shape))
        case _:
            return _small(rng, shape)


def _comb(length: int, period: int, sign: int) -> Array:
    signal = np.zeros(length)
    signal[::period] = float(sign) ** np.arange(len(signal[::period]))
    return signal


def _small(rng: Generator, shape: int | Shape) -> Array:
    values = ([0, 1], [-1, 1], [-1, 0, 1], [-1, 0, 0, 0, 1], [-2, -1, 0, 1, 2])[rng.integers(5)]
    return rng.choice(np.array(values, dtype=float), shape)


def _periodic(rng: Generator, length: int) -> Array:
    period = rng.choice([period for period in range(2, length) if length % period == 0] or [2])
    pattern = _small(rng, period)
    return np.resize(pattern if rng.random() < 0.7 else np.concatenate([pattern, -pattern]), length)


def _short(rng: Generator, length: int) -> Array:
    return resized(_small(rng, min(length, int(rng.integers(2, 5)))), (length,))


def _spikes(rng: Generator, length: int) -> Array:
    heights = [1, rng.choice([1, -1]), rng.choice([0, 0, 1, -1])]
    return np.bincount([0, *rng.integers(length, size=2)], heights, length).astype(float)


def _cosine(length: int, frequency: int) -> Array:
    wave: Array = np.cos(2 * np.pi * frequency * np.arange(length) / length)
    return wave.round(14)  # so that 0 and 1/2 come out exact


def _wave(rng: Generator, length: int) -> Array:
    return _cosine(length, int(rng.integers(length // 2 + 1)))


def _ramp(rng: Generator, length: int) -> Array:
    d = np.arange(float(length))
    ramps = (d, np.minimum(d, length - d), np.maximum(rng.integers(length) + 1 - d, 0), 0.5**d, (-0.5) ** d)
    return ramps[rng.integers(len(ramps))]


def _flat_spectrum(rng: Generator, length: int) -> Array:
    return _with_moduli(rng.standard_normal(length), np.ones(length))


def _any_comb(rng: Generator, length: int) -> Array:
    return _comb(length, int(rng.integers(length)) + 1, rng.choice([1, 1, -1]))


def _box(rng: Generator, length: int) -> Array:
    box: Array = (np.arange(length) <= rng.integers(length)) - rng.choice([0, 0, 0.5])
    return box


def _symmetric(rng: Generator, length: int) -> Array:
    return _symmetrised(rng, _small(rng, length))


# A family that is listed twice is drawn twice as often.
_SIGNAL_FAMILIES: tuple[Callable[[Generator, int], Array], ...] = (
    _any_comb,
    _box,
    _symmetric,
    _small,
    _periodic,
    _periodic,
    _short,
    _spikes,
    _wave,
    _wave,
    _ramp,
    _flat_spectrum,
)


def _symmetrised(rng: Generator, signal: Array) -> Array:
    """Add or subtract the mirror image, about a pixel or about the middle."""
    mirror = np.roll(np.flip(signal), rng.integers(2), tuple(range(signal.ndim)))
    both: Array = signal + rng.choice([1, 1, -1]) * mirror
    return both / 2


def _moved(rng: Generator, signal: Array) -> Array:
    if not signal.size:
        return signal
    shifted = np.roll(signal, tuple(rng.integers(signal.shape)), tuple(range(signal.ndim)))
    moved: Array = rng.choice([1, -1]) * (np.flip(shifted) if rng.random() < 0.5 else shifted)
    return moved


def _with_moduli(signal: Array, moduli: Array) -> Array:
    return np.fft.ifftn(moduli * np.exp(1j * np.angle(np.fft.fftn(signal)))).real.copy()


def resized(signal: Array, shape: Shape) -> Array:
    """Cut an array to `shape` or extend it with zeros; but repeat it along an axis that grows by a whole factor."""
    if signal.shape == shape:
        return signal
    if signal.ndim != len(shape) or not signal.size:
        return np.resize(signal, shape)
    tiled = np.tile(signal, [new // old if new % old == 0 else 1 for old, new in zip(signal.shape, shape, strict=True)])
    padded = np.pad(tiled, [(0, max(0, new - old)) for old, new in zip(tiled.shape, shape, strict=True)])
    return padded[tuple(map(slice, shape))]


def neighbour(rng: Generator, signal: Array, step: float) -> Array:
    """Draw an array near `signal`: mostly at a distance of `step` times its size, and sometimes by a jump."""
    if not signal.size:
        return signal
    size = float(np.abs(signal).max()) or 1.0
    place, changed = rng.integers(signal.size), signal.copy()
    match rng.integers(12):
        case 0:  # set one entry to 0 or to the largest size
            changed.flat[place] = size * rng.choice([0, 1, -1])
        case 1:  # round to a few levels
            levels = rng.integers(1, 4)
            changed = np.round(signal * (levels / size))
        case 2:  # symmetrise, move or rescale
            changed = (_symmetrised(rng, signal), _moved(rng, signal), signal * rng.choice([0.25, 4]))[rng.integers(3)]
        case 3 | 4:  # a step in one entry
            changed.flat[place] += 2 * step * size * rng.choice([1, -1])
        case 5 | 6:  # a step along a structured array
            changed += step * size * rng.choice([1, -1]) * _moved(rng, _unit(_of_one_family(rng, signal.shape)))
        case 7 | 8:  # a step in the moduli of the spectrum, which alone decide the norm of one input channel
            moduli = np.abs(np.fft.fftn(signal)) * np.exp(2 * step * rng.standard_normal(signal.shape))
            changed = _with_moduli(signal, moduli)
        case _:  # a Gaussian step
            changed += step * size * rng.standard_normal(signal.shape) / signal.size**0.25
    return on_grid(changed)


def _unit(signal: Array) -> Array:
    return signal / (float(np.abs(signal).max()) or 1.0)


def on_grid(signal: Array) -> Array:
    """Round to a power of two near `GRID` of the largest entry."""
    spacing = math.ldexp(GRID, math.frexp(float(np.abs(signal).max(initial=0)))[1])
    return np.round(signal / spacing) * spacing + 0.0


def plainer(signal: Array) -> Iterator[Array]:
    """List arrays that are easier to read: whole numbers, and then smaller and fewer ones."""
    is_whole = (signal == np.round(signal)).all()
    for largest in (1, 2, 3, 4, 5, 9, 20, 99):
        if not is_whole or largest < np.abs(signal).max(initial=0):
            yield np.round(_unit(signal) * largest) + 0.0  # adding 0.0 turns -0.0 into 0.0
    for place in np.flatnonzero(signal)[::-1]:
        yield np.where(np.arange(signal.size).reshape(signal.shape) == place, 0.0, signal)
