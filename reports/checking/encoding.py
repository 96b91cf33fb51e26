"""Inputs as JSON that gives back the very same values, and values as short text for people."""

import math
import re
import sys
from collections.abc import Mapping
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from theory.errors import InvalidInput

_LONGEST_TEXT = 400


def encode(value: Any) -> Any:
    """Return plain JSON for `value`, or raise TypeError. A float survives, as JSON keeps its shortest exact digits."""
    if isinstance(value, np.ndarray):
        if value.dtype.kind not in "biufcO":
            raise TypeError(f"an array of {value.dtype} cannot be stored")
        return {"array": encode(value.ravel().tolist()), "shape": list(value.shape), "dtype": value.dtype.name}
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, int):
        return value if abs(value) < 2**53 else {"int": hex(value)}
    if isinstance(value, float):
        return value if math.isfinite(value) else {"float": str(value)}
    if isinstance(value, Fraction):
        return {"fraction": encode([value.numerator, value.denominator])}
    if isinstance(value, complex):
        return {"complex": encode([value.real, value.imag])}
    if type(value) is list:
        return [encode(item) for item in value]
    if type(value) is tuple:
        return {"tuple": encode(list(value))}
    if type(value) is dict:
        return {"dict": [encode([key, item]) for key, item in value.items()]}
    raise TypeError(f"a {type(value).__name__} cannot be stored")


def decode(stored: Any) -> Any:
    """Invert `encode`. Nothing is evaluated: anything else raises InvalidInput."""
    try:
        match stored:
            case None | bool() | int() | float() | str():
                return stored
            case list():
                return [decode(item) for item in stored]
            case {"array": list(items), "shape": list(shape), "dtype": str(dtype)} if np.dtype(dtype).kind in "biufcO":
                return np.array(decode(items), dtype=dtype).reshape(shape)
            case {"int": str(digits)}:
                return int(digits, 16)
            case {"float": str(text)}:
                return float(text)
            case {"fraction": [numerator, denominator]}:
                return Fraction(decode(numerator), decode(denominator))
            case {"complex": [real, imaginary]}:
                return complex(decode(real), decode(imaginary))
            case {"tuple": list(items)}:
                return tuple(decode(items))
            case {"dict": list(items)}:
                return dict(decode(items))
    except InvalidInput:
        raise
    except (TypeError, ValueError, ArithmeticError) as error:
        raise InvalidInput(f"{show(stored)} is not a stored value: {error}") from None
    raise InvalidInput(f"{show(stored)} is not a stored value")


def encode_input(case: Mapping[str, Any]) -> dict[str, Any] | None:
    """Return a check's arguments as JSON, or None if one of them is of a type that cannot be stored."""
    try:
        return {name: encode(value) for name, value in case.items()}
    except TypeError:
        return None


def show(value: Any) -> str:
    """Return one line that a person can read. It may be rounded or cut short."""
    text = _text(value, _LONGEST_TEXT)
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 2] + " …"


def _text(value: Any, width: int) -> str:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if hasattr(value, "lower") and hasattr(value, "upper") and not callable(value.lower):
        return f"{_decimal(value.lower, 'ROUND_FLOOR')} to {_decimal(value.upper, 'ROUND_CEILING')}"
    if isinstance(value, list | tuple):
        parts = []
        for item in value:
            if width <= 0:
                break
            parts.append(_text(item, width))
            width -= len(parts[-1]) + 2
        return f"[{', '.join(parts)}]"
    if hasattr(value, "rad") and hasattr(value, "str"):  # an Arb ball
        return str(value.str(12)).replace("+/-", "±")
    if isinstance(value, float):
        return f"{value + 0.0:.12g}"
    if isinstance(value, complex):
        return f"{value.real + 0.0:.9g}{value.imag + 0.0:+.9g}i"
    if isinstance(value, int | Fraction) and not isinstance(value, bool):
        return str(value) if max(abs(value.numerator), value.denominator) < 10**15 else f"≈{_decimal(value)}"
    sympy = sys.modules.get("sympy")
    if sympy and isinstance(value, sympy.Expr) and len(value.args) > 12:
        return f"{_text(value.args[0], width)} … ({len(value.args)} terms)"  # printing sorts every term, slowly
    if sympy and isinstance(value, sympy.Expr):
        return re.sub(r"(?:(?<=\d)\*)?sqrt\((\d+)\)", r"√\1", str(value))
    return " ".join((repr(value) if isinstance(value, str) else str(value)).split())


def _decimal(number: Any, rounding: str = "ROUND_HALF_EVEN") -> str:
    exact = Fraction(number)
    return f"{Context(prec=12, rounding=rounding).divide(Decimal(exact.numerator), Decimal(exact.denominator)):g}"
