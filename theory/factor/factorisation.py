"""Lemma 5, which is the Fejer-Riesz theorem: one kernel with the summed autocorrelation of several."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from typing import Any, Literal, get_args

import mpmath
from flint import acb

from theory.arithmetic.algebraic_numbers import Algebraic, coordinates, real_and_imaginary, real_ball
from theory.arithmetic.balls import Complex, Real, exact_value, from_mpf, precision, to_fraction, to_mpc
from theory.arithmetic.rationals import digits_to_bits, rational
from theory.errors import InvalidInput, NegativeSpectrum
from theory.factor.budget import AUTO_BUDGET, WORK_BUDGET, Budget
from theory.factor.choices import Flips, Pairings
from theory.factor.construction import RootGroup, expand, read_lags, summed_autocorrelation
from theory.factor.latex import taps_latex
from theory.factor.negativity import negative_spectrum
from theory.factor.routes import Method, Solver, proved_taps
from theory.factor.spectrum import palindrome_of, scaled_floats

Phase = Literal["minimum", "maximum"]

_GUARD_BITS = 16
"""Taps carry this many bits more than were asked for, so that they nearly always print correctly rounded."""
_SHOWN_DIGITS, _SHOWN_TAPS = 12, 8
_ROOT_GUARD_BITS = 64  # so that one search for the roots nearly always serves every factor
_DEPTH_SHORTFALL = Fraction(1023, 1024)  # a dip's reported depth is rounded, and may be a little too large
_LIFT_MARGIN = Fraction(17, 16)  # lifting by the depth alone would leave a zero all but on the circle, which is slow


@dataclass(frozen=True, repr=False)
class SpectralFactor:
    """A kernel c with sum_k conj(c[k]) c[k+j] = autocorrelation[j].

    taps: K mpmath numbers, which are real if the lags are.
    error_bound: a proved bound on every tap's error, at most 10^-digits times the largest tap.
    autocorrelation: the exact lags that were factored. An irrational one is a sympy number.
    lift: what `tolerance` added to lag 0 to make the spectrum nonnegative; otherwise 0.
    phase: "minimum" if sum_k c[k] x^k has no zero inside the unit circle, and c[0] > 0. "maximum" is that kernel
        reversed and conjugated. The others from `factors` are "mixed", and their first nonzero tap is positive.
    """

    taps: tuple[Real | Complex, ...]
    error_bound: Real
    autocorrelation: tuple[Algebraic, ...]
    digits: int
    method: Method
    lift: Fraction = Fraction(0)
    phase: Phase | Literal["mixed"] = "minimum"
    _flips: Flips = ()

    @precision()
    def pairing(self) -> tuple[RootGroup, ...]:
        """The roots of the paper's Q in their groups, with multiplicities, and which c keeps. Empty if c = 0."""
        if not any(self.autocorrelation):
            return ()
        pairings = self._pairings()
        if self.phase == "maximum":
            return pairings.groups(pairings.maximum_phase, 0)
        return pairings.groups(self._flips or pairings.minimum_phase, 0)

    def factors(self) -> Iterator["SpectralFactor"]:
        """Every kernel of K taps with these lags, up to a constant of modulus 1; for real lags, every real one.

        Each is made when it is asked for, with its own proved bound. The minimum-phase one comes first.

        >>> [[float(tap) for tap in c.taps] for c in spectral_factor([5, 2]).factors()]
        [[2.0, 1.0], [1.0, 2.0]]
        """
        if not any(self.autocorrelation):
            yield self
            return
        pairings = self._pairings()
        for flips in pairings.every():
            yield self._flipped(pairings, flips)

    @precision()
    def exact(self) -> Any:
        """The taps as a sympy Tuple of algebraic numbers, after an exact check of their lags, which must be real.

        It takes K <= 5, and longer kernels that are a rational polynomial times one of 5 taps. For irrational lags it
        takes K <= 3, in minimum or maximum phase.
        """
        import sympy

        from theory.factor.algebraic import exact_taps, taps_of_irrational_lags

        pairings = cache(self._pairings)

        def pairing(bits: int) -> tuple[RootGroup, ...]:
            return pairings().groups(self._flips or pairings().minimum_phase, bits)

        palindrome, denominator = palindrome_of(self.autocorrelation)
        if not palindrome.is_real:
            raise InvalidInput("exact() needs real lags: use .taps, with as many digits as you need")
        if palindrome.field:
            taps = taps_of_irrational_lags(self.autocorrelation, is_mixed=self.phase == "mixed")
        else:
            taps = exact_taps(palindrome, denominator, len(self.taps), pairing)
        return sympy.Tuple(*(taps[::-1] if self.phase == "maximum" else taps))

    def __repr__(self) -> str:
        shown = [mpmath.nstr(tap, min(self.digits, _SHOWN_DIGITS)) for tap in self.taps[:_SHOWN_TAPS]]
        if len(self.taps) > _SHOWN_TAPS:
            shown.append(f"... {len(self.taps)} in all")
        return f"SpectralFactor(taps=[{', '.join(shown)}], error_bound={mpmath.nstr(self.error_bound, 2)})"

    @precision()
    def _repr_latex_(self) -> str:
        """For a notebook: the first taps, and a bound that covers their rounding to decimal."""
        digits, first = min(self.digits, _SHOWN_DIGITS), self.taps[:_SHOWN_TAPS]
        bound = self.error_bound + max(map(abs, first)) / 10 ** (digits - 1)
        # Rounding to two digits takes off less than a tenth.
        rows = taps_latex([mpmath.nstr(tap, digits) for tap in first], mpmath.nstr(bound * 1.1, 2))
        if len(first) < len(self.taps):
            rows += rf" \\ &\text{{(the first {len(first)} of {len(self.taps)} taps)}}"
        return rf"$$\begin{{aligned}}{rows}\end{{aligned}}$$"

    @property
    def _bits(self) -> int:
        return digits_to_bits(self.digits, 1) + _GUARD_BITS

    @precision()
    def _pairings(self) -> Pairings:
        palindrome = palindrome_of(self.autocorrelation)[0]
        return Pairings(palindrome, len(self.taps) - 1 - palindrome.degree // 2, self._bits + _ROOT_GUARD_BITS)

    @precision()
    def _flipped(self, pairings: Pairings, flips: Flips) -> "SpectralFactor":
        if any(flips) and flips == pairings.maximum_phase:
            return _reversed(self._flipped(pairings, pairings.minimum_phase))
        lags = self.autocorrelation
        taps, bound = proved_taps(lambda bits: expand(pairings.groups(flips, bits)), len(lags), lags[0], self._bits)
        factor = replace(self, taps=_padded(taps, lags), error_bound=bound, phase="minimum", _flips=())
        return replace(factor, phase="mixed", _flips=flips) if any(flips) else factor


def merge_kernels(
    a: Any, b: Any = (0,), *more: Any, digits: int = 50, method: Method = "auto", phase: Phase = "minimum"
) -> SpectralFactor:
    """Lemma 5: the kernel c with c * c = a * a + b * b + ..., where * is correlation at any D >= K.

    Each kernel is a 1-D sequence of real or complex numbers, which may be algebraic and are read exactly, or it is an
    earlier result. Shorter ones are padded with zeros. `method` is "roots" for the paper's construction, "newton" for
    the fast route, or "auto". Past a work budget the call raises NotConverged.

    >>> [float(tap) for tap in merge_kernels([3, 6], [8, 4]).taps]
    [10.0, 5.0]
    """
    budget = _checked_budget(digits, method, phase)
    factor = factor_lags(summed_autocorrelation(a, b, *more), digits, method, budget, allowance=None)
    return _reversed(factor) if phase == "maximum" else factor


def spectral_factor(
    lags: Any, *, digits: int = 50, method: Method = "auto", tolerance: Any = 0, phase: Phase = "minimum"
) -> SpectralFactor:
    """The kernel c with sum_k conj(c[k]) c[k+j] = lags[j] for j = 0..K-1.

    It exists exactly when the spectrum r[0] + 2 Re sum_j r[j] exp(i j t) is nowhere negative; otherwise
    NegativeSpectrum says where and by how much. Rounding often pushes a spectrum with a zero just below it. With
    `tolerance`, such a spectrum has lag 0 raised by little more than it needs, and by at most tolerance * r[0]. The
    result is then the factor of the raised lags, and its `lift` is the amount.
    """
    budget = _checked_budget(digits, method, phase)
    exact = read_lags(lags)
    coordinates([exact])  # refuses lags that are too long in all
    allowance = rational(tolerance, "tolerance")
    if allowance < 0:
        raise InvalidInput(f"tolerance = {tolerance!r} must be at least 0")
    factor = factor_lags(exact, digits, method, budget, allowance=allowance * _rational_below(exact[0]))
    return _reversed(factor) if phase == "maximum" else factor


def check_phase(phase: Any) -> None:
    """Refuse what is not a `Phase`."""
    if not isinstance(phase, str) or phase not in get_args(Phase):
        raise InvalidInput(f"phase = {phase!r} must be 'minimum' or 'maximum'")


@precision()
def factor_lags(
    lags: tuple[Algebraic, ...], digits: int, method: Method, budget: Budget, *, allowance: Fraction | None
) -> SpectralFactor:
    """The minimum-phase factor. Lag 0 may rise by `allowance`; None says that the lags came from kernels."""
    bits = digits_to_bits(digits, len(lags)) + _GUARD_BITS
    if not any(lags):
        return SpectralFactor(_padded([], lags), mpmath.mpf(0), lags, int(digits), method)
    lift, first_refusal = Fraction(0), None
    while True:
        raised = (lags[0] + lift, *lags[1:])
        palindrome, denominator = palindrome_of(raised)
        try:
            solver = Solver(palindrome, method, allowance is None, budget)
            taps, bound = proved_taps(solver.unscaled_factor, palindrome.degree // 2, raised[0], bits)
            return SpectralFactor(_padded(taps, lags), bound, raised, int(digits), method, lift)
        except NegativeSpectrum:
            refusal = negative_spectrum(palindrome, denominator, scaled_floats(lags))
        first_refusal = first_refusal or refusal
        depth = -to_fraction(refusal.value)
        if allowance is None or lift >= allowance or lift + depth * _DEPTH_SHORTFALL > allowance:
            raise first_refusal
        lift = min(allowance, (lift + depth) * _LIFT_MARGIN)


def _checked_budget(digits: int, method: str, phase: str) -> Budget:
    """Check the options, and give the method's budget."""
    if not isinstance(method, str) or method not in get_args(Method):
        raise InvalidInput(f"method = {method!r} must be 'auto', 'roots' or 'newton'")
    check_phase(phase)
    digits_to_bits(digits, 1)
    return Budget(AUTO_BUDGET if method == "auto" else WORK_BUDGET)


@precision()
def _rational_below(number: Algebraic) -> Fraction:
    return number if isinstance(number, Fraction) else exact_value(real_ball(number).lower())


def _padded(taps: list[Real | Complex], lags: tuple[Algebraic, ...]) -> tuple[Real | Complex, ...]:
    """K taps, all of the lags' kind."""
    taps = taps + [mpmath.mpf(0)] * (len(lags) - len(taps))
    if any(real_and_imaginary(lag)[1] for lag in lags):
        taps = [to_mpc(acb(from_mpf(tap.real), from_mpf(tap.imag))) for tap in taps]
    return tuple(taps)


def _reversed(factor: SpectralFactor) -> SpectralFactor:
    """The maximum-phase factor, from the minimum-phase one. mpmath's own conjugate would round."""
    taps = [
        to_mpc(acb(from_mpf(tap.real), from_mpf(tap.imag)).conjugate(exact=True)) if tap.imag else tap
        for tap in factor.taps[::-1]
    ]
    return replace(factor, taps=tuple(taps), phase="maximum")
