"""Taps and lags as the caller gave them: real or complex, and rounded or exact."""

import math
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from numerics.arrays import real_array, refuse_masked
from theory.arithmetic.algebraic_numbers import FORMULA, algebraic_number
from theory.arithmetic.balls import precision
from theory.arithmetic.rationals import exact_number
from theory.errors import InvalidInput
from theory.factor.float_guesses.cepstrum import EPSILON
from theory.factor.float_guesses.quadrature import Values

_WHOLE = 2.0**53  # float64 holds every integer below this
_SHORT_BITS = 16  # floats that all end after so few bits, as 2.0 and 0.5625 do, were not rounded


@dataclass(frozen=True)
class Numbers:
    """An array of float64, of complex128, or of exact objects where those would round it.

    `rounding` is the relative spacing of the floats that it came in, and 0 for exact input.
    """

    array: Values
    rounding: float
    is_complex: bool

    @classmethod
    def read(cls, name: str, value: Any) -> "Numbers":
        """Read a finite, non-empty list, array or tensor."""
        rounding = 0.0
        if hasattr(value, "detach"):
            value = value.detach().cpu().resolve_conj()
            value = value.float() if value.is_floating_point() and value.element_size() < 4 else value
        refuse_masked(name, value)
        try:
            given = np.asarray(value)
        except (TypeError, ValueError, RuntimeError) as error:
            raise InvalidInput(f"{name} must be a rectangular array of numbers: {error}") from None
        kind = given.dtype.kind
        if kind in "fc":
            rounding = float(np.finfo(given.dtype).eps)
        if kind not in "OU" or not given.size:
            parts = [real_array(name, part) for part in ((given.real, given.imag) if kind == "c" else (given,))]
            array = parts[0] + 1j * parts[1] if kind == "c" else parts[0]
            came_as_floats = kind in "fc" and hasattr(value, "dtype")
            is_long_double = 0 < rounding < EPSILON
            if not is_long_double and (came_as_floats or np.abs(parts).max() < _WHOLE):
                is_short = not (np.ldexp(np.frexp(parts)[0], _SHORT_BITS) % 1).any()
                return cls(array, 0.0 if is_short else rounding, kind == "c")
        entries = np.array(value, dtype=object)
        entries.flat[:] = [_rounded_if_irrational(entry) for entry in entries.flat]
        exact = [exact_number(entry, f"{name}{list(index)}") for index, entry in np.ndenumerate(entries)]
        if any(isinstance(entry, float | complex) for entry in entries.flat):
            rounding = EPSILON
        is_complex = kind == "c" or any(number.imag for number in exact)
        return cls(np.array(exact, dtype=object).reshape(entries.shape), rounding, is_complex)

    def split(self) -> tuple[Values, Values, int]:
        """Return high, low and an even exponent, where the array is (high + low) 2^exponent and high is about 1."""
        if self.array.dtype != object:
            exponent = 2 * (math.frexp(abs(np.array([self.array.real, self.array.imag])).max())[1] // 2)
            return scaled(self.array, -exponent), np.zeros_like(self.array), exponent
        parts = [Fraction(part) for entry in self.array.flat for part in (entry.real, entry.imag)]
        sizes = [part.numerator.bit_length() - part.denominator.bit_length() for part in parts if part]
        exponent = 2 * (max(sizes, default=0) // 2)
        parts = [part / Fraction(2) ** exponent for part in parts]
        high = [float(part) for part in parts]
        low = [float(part - Fraction(rounded)) for part, rounded in zip(parts, high, strict=True)]
        both = np.array([high, low]).view(complex).reshape(2, *self.array.shape)
        both = both if self.is_complex else both.real
        return both[0], both[1], exponent


def _rounded_if_irrational(entry: Any) -> Any:
    """A number that no fraction holds, such as sympy's sqrt(2) or the text "sqrt(2)", becomes a float."""
    if isinstance(entry, str):
        return _rounded_if_irrational(algebraic_number(entry, "an entry")) if FORMULA.search(entry) else entry
    try:
        exact_number(entry, "entry")
    except InvalidInput:
        with suppress(TypeError, ValueError, OverflowError), precision():
            return complex(entry)
    return entry


def scaled(array: Values, exponent: Any) -> Values:
    """Return array * 2^exponent, exactly unless that leaves the range of float64."""
    with np.errstate(over="ignore"):
        result: Values = np.ldexp(array.real, exponent)
        if array.dtype.kind == "c":
            result = result.astype(array.dtype)
            result.imag = np.ldexp(array.imag, exponent)
    if not np.isfinite(result).all():
        raise InvalidInput("the factor overflows float64; scale the input down, or use the same call in `theory`")
    return result
