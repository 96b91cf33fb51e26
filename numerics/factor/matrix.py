"""The matrix form of Lemma 5: a bank of C x R kernels has the spectrum of an R x R one."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from numerics.factor.doubling import doubled_factor
from numerics.factor.reading import Numbers, scaled
from numerics.factor.repair import needed_lift
from numerics.factor.spectrum import Bank, Spectrum
from numerics.factor.wilson import matched_factor
from theory.errors import InvalidInput, NotConverged
from theory.factor.factorisation import Phase, check_phase
from theory.factor.float_guesses.quadrature import Values

MAX_ENTRIES = 1 << 19
"""The limit on R R K and, for a long bank, on C R K / 8. Each entry takes some 2 kB while it is factored."""

_FLOORS = (1e-17, 1e-13, 1e-11)  # added to the spectrum in turn, as shares of a channel's energy
_MARGINS = (1, 30, 1000)  # times the spectrum's noise: how far above 0 Wilson's method holds it, tried in turn
_NEXT_FLOOR = 20  # a residual within this many floors is smaller than the next floor would leave
_ROUNDING = 1e-14  # a residual that no other floor would better
_MAX_RESIDUAL = 1e-10
_DOUBLING_TAPS = 48  # up to this many taps doubling is the quicker, whatever R is


def merge_channels(conv: ArrayLike, *, phase: Phase = "minimum") -> Bank:
    """Return a minimum-phase bank of shape (R, R, K) with the matrix spectrum of `conv`, of shape (C, R, K).

    Both have the same sum_{c,k} conj(conv[c, r, k]) conv[c, s, k + j] for all r, s and j. The spectrum may be singular
    at some frequencies or at all. The error in entry (r, s), over the norms of channels r and s, is typically 1e-14. It
    reaches 1e-11 where the spectrum vanishes over a whole band, and past 1e-10 the call raises `NotConverged`.

    >>> merge_channels([[[0, 3]], [[4, 0]]]).round(12) + 0
    array([[[5., 0.]]])
    """
    check_phase(phase)
    given = Numbers.read("conv", conv)
    if given.array.ndim != 3:
        raise InvalidInput(f"conv has shape {given.array.shape}; it must be (C, R, K), as the lemma fails for images")
    order = -1 if phase == "maximum" else 1
    # Each input channel has units of its own, so each is brought to a norm near 1.
    columns = [Numbers(column, 0, given.is_complex).split() for column in given.array.swapaxes(0, 1)]
    bank = np.stack([high for high, _, _ in columns], axis=1)[:, :, ::order]
    exponents = np.frexp(np.linalg.norm(bank, axis=(0, 2)))[1][:, None]
    bank = scaled(bank, -exponents)
    if bank.shape[2] <= _DOUBLING_TAPS:
        factor = _checked(Spectrum.of(bank), ((doubled_factor(bank, floor), floor) for floor in _FLOORS))
    else:
        _check_size(bank.shape[1], bank.shape[2], len(bank))
        spectrum = Spectrum.of(bank)
        factor = _checked(spectrum, _wilson_attempts(spectrum, 0.0))
    return scaled(factor, exponents + [[exponent] for _, _, exponent in columns])[:, :, ::order].copy()


def factor_matrix_lags(given: Numbers, tolerance: float, phase: Phase) -> Bank:
    """`spectral_factor`, for lags of shape (K, R, R)."""
    high, low, exponent = given.split()
    _check_size(high.shape[1], len(high))
    exponents = np.frexp(_channel_sizes(high))[1]
    spectrum = Spectrum.of_lags(*(scaled(part, -np.add.outer(exponents, exponents)) for part in (high, low)))
    exponents += exponent // 2
    lift = needed_lift(spectrum, given.rounding, tolerance, exponents)
    if phase == "maximum":  # reversing a bank in time takes each lag to its adjoint
        spectrum = Spectrum(spectrum.high.conj().mT, spectrum.low.conj().mT)
    factor = scaled(_checked(spectrum, _wilson_attempts(spectrum, lift), lift), exponents[:, None])
    return factor[:, :, ::-1].copy() if phase == "maximum" else factor


def outer_factor(bank: Bank, floor: float) -> Bank:
    """Return the minimum-phase (R, R, K) bank whose spectrum is that of `bank` plus `floor` > 0 times the identity.

    The floor makes every spectrum regular. Rounding errors grow by 1/sqrt(floor) where it is nearly singular, and a
    long bank's floor is raised if they would win.
    """
    if bank.shape[2] <= _DOUBLING_TAPS:
        return doubled_factor(bank, floor)
    spectrum = Spectrum.of(bank)
    return _best(spectrum, _wilson_attempts(spectrum, floor), floor, np.abs(spectrum.lags[0]).max() + floor)[0]


def _channel_sizes(lags: Values) -> Values:
    """The norm of each channel. Where lag 0 gives none, the least that its other lags would need."""
    norms, largest = np.sqrt(np.abs(lags[0].diagonal())), np.abs(lags).max(axis=0)
    needed = (np.maximum(largest, largest.T) / np.where(norms > 0, norms, 1)).max(axis=1)
    sizes: Values = np.where(norms > 0, norms, needed)
    return sizes


def _wilson_attempts(spectrum: Spectrum, lift: float) -> Iterator[tuple[Bank, float]]:
    """Yield factors of S + lift I, each with the further floor that it was given."""
    if spectrum.bank is not None and spectrum.bank.shape[1] == 1:  # the start is the answer, and needs no margin
        yield matched_factor(spectrum, lift), 0.0
    for margin in _MARGINS:
        floor = max(0.0, margin * spectrum.noise - spectrum.minimum[0] - lift)
        yield matched_factor(spectrum, lift + floor), floor


def _best(
    spectrum: Spectrum, attempts: Iterable[tuple[Bank, float]], lift: float, sizes: Values | float
) -> tuple[Bank, float]:
    """Return the factor with the least residual over `sizes`, and that. A higher floor is tried if it could help."""
    tried = []
    for factor, floor in attempts:
        residual = float(np.abs(spectrum.residual(factor, lift) / sizes).max())
        tried.append((factor, residual))
        if residual <= max(_ROUNDING, _NEXT_FLOOR * floor / np.min(sizes)):
            break
    return min(tried, key=lambda attempt: attempt[1])


def _checked(spectrum: Spectrum, attempts: Iterable[tuple[Bank, float]], lift: float = 0.0) -> Bank:
    """Return the best factor, if each entry of its spectrum is right for the norms of its two channels."""
    taps, inputs, _ = spectrum.high.shape
    norms = np.sqrt(np.abs(spectrum.lags[0].diagonal()))
    if not norms.any():
        return np.zeros((inputs, inputs, taps), spectrum.high.dtype)
    sizes = np.where(norms > 0, norms, np.inf)
    factor, residual = _best(spectrum, attempts, lift, np.outer(sizes, sizes))
    if not residual <= _MAX_RESIDUAL:
        raise NotConverged(f"the matrix spectrum was matched only to {residual:.1e} of its size, not {_MAX_RESIDUAL:g}")
    factor[:, norms == 0] = 0
    return factor


def _check_size(inputs: int, taps: int, kernels: int = 0) -> None:
    if max(inputs, kernels / 8) * inputs * taps > MAX_ENTRIES:
        raise InvalidInput(
            f"{inputs} input channels of {taps:,} taps are past the limit of {MAX_ENTRIES:,} for R R K and for "
            "C R K / 8. For the magnitude response of one long filter, use numerics.minimum_phase"
        )
