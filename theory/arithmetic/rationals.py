"""Reading taps and lags as the exact rationals that they are, real or complex, within the stated limits."""

import math
import numbers
import re
import reprlib
from collections.abc import Iterable, Mapping, Sequence, Set
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from itertools import islice
from typing import Any

from theory.arithmetic.balls import to_fraction
from theory.arithmetic.complex_fraction import ComplexFraction, Exact, exact_complex
from theory.errors import InvalidInput

MAX_TAPS = 16_384
MAX_DIGITS = 10_000
MAX_EXPONENT = 10_000
"""A nonzero entry lies between 10^-MAX_EXPONENT and 10^MAX_EXPONENT in size."""
MAX_TOTAL_DIGITS = 20_000_000
"""Bounds K times `digits`, and K times the digits of the entries once they share a denominator."""

_LARGEST = 10**MAX_EXPONENT
_MAX_ENTRY_BITS = 4 * _LARGEST.bit_length()
_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_OUT_OF_RANGE = f"is past the limit: a nonzero entry must lie between 1e-{MAX_EXPONENT} and 1e{MAX_EXPONENT} in size"
_TOO_LONG = f"is past the limit of {4 * MAX_EXPONENT:,} digits for one entry: round it"
_NOT_FINITE = "is not finite: remove NaN and infinite entries"
_NOT_REAL = (
    "is not a real number or a complex one: give an int, a float, a Fraction, or text such as '1/3' or '2-1e-3j'"
)
_LAST_SIGN = re.compile(r"(?<![eE/])[+-]")


def exact_number(value: Any, name: str) -> Exact:
    """The exact value of one number. A float is the dyadic rational that it stores; '0.1' is one tenth."""
    try:
        real, imag = (_within_limits(_convert(part)) for part in _parts(value))
    except ValueError as error:
        raise InvalidInput(f"{name} = {shown(value)} {error}") from None
    return exact_complex(real, imag)


def rational(value: Any, name: str) -> Fraction:
    """`exact_number`, where that must be real."""
    number = exact_number(value, name)
    if isinstance(number, ComplexFraction):
        raise InvalidInput(f"{name} = {shown(value)} is complex: pass a real number")
    return number


def flat_entries(values: Any, name: str, max_length: int) -> list[Any]:
    """The entries of a non-empty, one-dimensional sequence, array or tensor."""
    if getattr(values, "ndim", 1) > 1:
        raise InvalidInput(_not_flat(name, f"has shape {tuple(values.shape)}"))
    if hasattr(values, "cols") and min(values.rows, values.cols) > 1:  # mpmath and sympy would iterate over it flat
        raise InvalidInput(_not_flat(name, f"has shape {values.rows, values.cols}"))
    is_scalar = getattr(values, "ndim", 1) == 0 or not (isinstance(values, Iterable) or hasattr(values, "__len__"))
    if is_scalar or isinstance(values, str | bytes | Mapping | Set):
        raise InvalidInput(f"{name} = {shown(values)} must be a 1-D sequence of numbers, such as [1, 2, 3]")
    entries = list(islice(values, max_length + 1))
    if not entries:
        raise InvalidInput(f"{name} is empty: give at least one number")
    if len(entries) > max_length:
        raise InvalidInput(f"{name} is past the limit of {max_length:,} entries")
    for index, entry in enumerate(entries):
        if isinstance(entry, list | tuple) or getattr(entry, "ndim", 0) > 0:
            raise InvalidInput(_not_flat(name, f"has a sequence at index {index}"))
    return entries


def common_denominator(numbers: Iterable[Sequence[Exact]], *, limited: bool = True) -> tuple[list[list[int]], int]:
    """Integer vectors and the least d > 0 by which they are divided to give each vector's real, then imaginary part."""
    vectors: list[list[Any]] = []
    for given in numbers:
        vectors += [[x.real for x in given], [x.imag for x in given]]
    length = max(map(len, vectors))
    whole_bits = max(
        (x.numerator.bit_length() - x.denominator.bit_length() for v in vectors for x in v if x), default=0
    )
    denominator = 1
    for factor in {entry.denominator for vector in vectors for entry in vector}:
        denominator = math.lcm(denominator, factor)
        digits = math.ceil((whole_bits + denominator.bit_length()) * math.log10(2))
        if limited and length * digits > MAX_TOTAL_DIGITS:
            raise InvalidInput(
                f"over a common denominator the {length:,} entries have at least {digits:,} digits each, "
                f"past the limit of {MAX_TOTAL_DIGITS:,} digits in all: round them"
            )
    return [[x.numerator * (denominator // x.denominator) for x in vector] for vector in vectors], denominator


def digits_to_bits(digits: Any, length: int) -> int:
    """Check a request for `digits` digits of each of `length` numbers, and give the same accuracy in bits."""
    if isinstance(digits, bool) or not isinstance(digits, numbers.Integral) or not 1 <= int(digits) <= MAX_DIGITS:
        raise InvalidInput(f"digits = {shown(digits)} must be a whole number from 1 to the limit of {MAX_DIGITS:,}")
    if int(digits) * length > MAX_TOTAL_DIGITS:
        raise InvalidInput(
            f"digits = {digits} for each of {length:,} taps is past the limit of {MAX_TOTAL_DIGITS:,} digits in all: "
            f"ask for at most {MAX_TOTAL_DIGITS // length:,}"
        )
    return math.ceil(int(digits) * math.log2(10)) + 1


def _parts(value: Any) -> tuple[Any, Any]:
    """The real and imaginary parts, each still in the form that it came in."""
    if isinstance(value, str):
        return text_parts(value)
    if isinstance(value, numbers.Real | Decimal) or getattr(value, "mask", False):
        return value, 0
    if isinstance(value, numbers.Complex | ComplexFraction):
        return value.real, value.imag
    if hasattr(value, "__array__") and hasattr(value, "item") and value.ndim == 0 and value.item() is not value:
        return _parts(value.item())
    if getattr(value, "is_number", False) and value.is_finite:  # sympy
        real, imag = value.as_real_imag()
        return real, imag
    return value, 0


def text_parts(text: str) -> tuple[str, str]:
    """The real and imaginary parts of text such as 1+2j, as Python, numpy and MATLAB print it."""
    bare = text.replace("\N{MINUS SIGN}", "-").strip()
    bare = bare[1:-1].strip() if bare.startswith("(") and bare.endswith(")") else bare
    if not bare.endswith(("j", "J", "i", "I")):
        return bare, "0"
    start = max((sign.start() for sign in _LAST_SIGN.finditer(bare)), default=0)
    real = bare[:start].rstrip().removesuffix("+")
    imag = re.sub(r"^([+-])\s+", r"\1", bare[start:-1].removesuffix("*"))
    if imag in ("", "+", "-"):  # a bare j
        imag += "1"
    return real or "0", imag


def _within_limits(number: Fraction) -> Fraction:
    if max(number.numerator.bit_length(), number.denominator.bit_length()) > _MAX_ENTRY_BITS:
        raise InvalidInput(_TOO_LONG)
    exponent = number.numerator.bit_length() - number.denominator.bit_length()
    if abs(exponent) > 3 * MAX_EXPONENT and not Fraction(1, _LARGEST) <= abs(number) <= _LARGEST:
        raise InvalidInput(_OUT_OF_RANGE)
    return number


def _convert(value: Any) -> Fraction:
    if isinstance(value, str):
        return _from_text(value)
    if isinstance(value, Decimal):
        return _from_decimal(value)
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if hasattr(value, "_mpf_"):  # mpmath's numbers and sympy's Float
        return _from_binary(value)
    if hasattr(value, "as_integer_ratio"):
        try:
            return Fraction(*value.as_integer_ratio())
        except (OverflowError, ValueError):
            raise InvalidInput(_NOT_FINITE) from None
    if hasattr(value, "p") and hasattr(value, "q"):  # flint's rationals
        return Fraction(int(value.p), int(value.q))
    if getattr(value, "mask", False):
        raise InvalidInput("is masked: fill it in")
    if hasattr(value, "__index__"):
        return Fraction(value.__index__())
    if getattr(value, "is_number", False):  # the rest of sympy
        if not value.is_finite:
            raise InvalidInput(_NOT_FINITE)
        if value.is_real:
            raise InvalidInput("is not rational: round it first, as with sympy.N(value, 60)")
    raise InvalidInput(_NOT_REAL)


def _from_text(text: str) -> Fraction:
    if len(text) > 10 * MAX_EXPONENT:
        raise InvalidInput(_TOO_LONG)
    parts = [part.strip() for part in text.split("/")]
    if len(parts) > 2 or not all(_DECIMAL.fullmatch(part) for part in parts):
        raise InvalidInput(_NOT_FINITE if parts[0].lower().lstrip("+-") in ("nan", "inf", "infinity") else _NOT_REAL)
    try:
        numerator, *denominator = (_from_decimal(Decimal(part)) for part in parts)
    except InvalidOperation:
        raise InvalidInput(_OUT_OF_RANGE) from None
    if denominator == [0]:
        raise InvalidInput("divides by zero")
    return numerator / denominator[0] if denominator else numerator


def _from_decimal(value: Decimal) -> Fraction:
    if not value.is_finite():
        raise InvalidInput(_NOT_FINITE)
    if not value:
        return Fraction(0)
    # Decimal holds the exponent apart, so it can be judged before the power of ten is formed.
    if abs(value.adjusted()) > 4 * MAX_EXPONENT:
        raise InvalidInput(_OUT_OF_RANGE)
    if len(value.as_tuple().digits) > 4 * MAX_EXPONENT:
        raise InvalidInput(_TOO_LONG)
    return Fraction(value)


def _from_binary(value: Any) -> Fraction:
    _, mantissa, exponent, _ = value._mpf_
    if not mantissa and exponent:  # how mpmath stores NaN and the infinities
        raise InvalidInput(_NOT_FINITE)
    if abs(exponent) > _MAX_ENTRY_BITS:
        raise InvalidInput(_OUT_OF_RANGE)
    return to_fraction(value)


def _not_flat(name: str, fault: str) -> str:
    return f"{name} must be 1-D but {fault}. Lemma 5 is false in 2-D; pass several kernels as separate arguments"


def shown(value: Any) -> str:
    """A value, cut short for a message."""
    try:
        return reprlib.repr(value)
    except ValueError:  # Python refuses to print a very long integer
        return f"<a very long {type(value).__name__}>"
