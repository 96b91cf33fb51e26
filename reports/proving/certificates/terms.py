"""Exact numbers, and lists of them, as Coq's text."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

Number: TypeAlias = Fraction | float
"""A whole number times a power of two."""
Term: TypeAlias = "str | int | Number | list[Term] | tuple[Term, ...] | Apply"
"""A name, a nat, a number, a list, a pair, or a constructor with its arguments."""

_WIDTH = 120
_LONGEST_LIST = 2048  # Coq's parser recurses on a list, so longer ones are written in parts
_NUMERAL_BITS = 160
_SHORT_BITS = 16  # Coq reads a longer number in about the time of 30 names, so one that recurs is given a name


class Apply:
    """A constructor with its arguments."""

    def __init__(self, name: str, *arguments: Term) -> None:
        self.name, self.arguments = name, arguments


def definitions(terms: Sequence[tuple[str, Term]], prefix: str, integer: Callable[[int], str]) -> str:
    """Return a Definition for each name and term, with each mantissa as `integer` writes it.

    Long numbers that recur are defined first, each named by `prefix` and a count.
    """
    counts = Counter(number for _, term in terms for number in _numbers(term))
    recurring = [number for number, count in counts.items() if count > 2 and _is_long(number)]
    texts = {number: dyadic(number, integer) if number else "zero" for number in counts}
    lines = [f"Definition {prefix}{index} := {texts[number]}." for index, number in enumerate(recurring)]
    texts |= {number: f"{prefix}{index}" for index, number in enumerate(recurring)}
    lines += [_wrapped(f"Definition {name} := {_text(term, texts)}.") for name, term in terms]
    return "\n".join(lines) + "\n"


def dyadic(number: Number, integer: Callable[[int], str] = str) -> str:
    """Return a number as `m *2^ e`, with e = 0 for a whole number that a float holds exactly."""
    mantissa, denominator = number.as_integer_ratio()
    assert denominator.bit_count() == 1
    exponent = 1 - denominator.bit_length()
    if abs(mantissa) > 2**53:
        zeros = (mantissa & -mantissa).bit_length() - 1
        mantissa, exponent = mantissa >> zeros, exponent + zeros
    return f"{integer(mantissa)} *2^ {exponent}"


def in_hexadecimal(integer: int) -> str:
    """Write an integer as Coq reads it soonest. Its time goes as the square of a numeral's length."""
    if integer.bit_length() <= _SHORT_BITS:
        return str(integer)
    if integer.bit_length() <= _NUMERAL_BITS:
        return hex(integer)
    cut = integer.bit_length() // 2
    return f"(Z.shiftl ({in_hexadecimal(integer >> cut)}) {cut} + {in_hexadecimal(integer % 2**cut)})"


def odd_part(denominator: int) -> int:
    """Return the factor that makes a fraction with this denominator a whole number times a power of two."""
    return denominator // (denominator & -denominator)


def rounded(value: Fraction, bits: int, *, up: bool = False) -> Fraction:
    """Round down, or up, to about `bits` significant bits."""
    unit = Fraction(2) ** (value.numerator.bit_length() - value.denominator.bit_length() - bits)
    return unit * (math.ceil(value / unit) if up else math.floor(value / unit))


def _is_long(number: Number) -> bool:
    return number.as_integer_ratio()[0].bit_length() > _SHORT_BITS


def _numbers(term: Term) -> Iterable[Number]:
    if isinstance(term, Fraction | float):
        yield term
    elif not isinstance(term, str | int):
        for part in term.arguments if isinstance(term, Apply) else term:
            yield from _numbers(part)


def _text(term: Term, numbers: Mapping[Number, str]) -> str:
    if isinstance(term, str | int):
        return str(term)
    if isinstance(term, Fraction | float):
        return numbers[term]
    if isinstance(term, Apply):
        arguments = [_text(argument, numbers) for argument in term.arguments]
        return " ".join([term.name, *(text if text.isidentifier() else f"({text})" for text in arguments)])
    items = [_text(item, numbers) for item in term]
    if isinstance(term, tuple):
        return f"({', '.join(items)})"
    parts = ["; ".join(items[start : start + _LONGEST_LIST]) for start in range(0, len(items), _LONGEST_LIST)]
    return " ++ ".join(f"[:: {part}]" for part in parts) or "[::]"


def _wrapped(sentence: str) -> str:
    """Break a sentence into lines, between the items of its lists."""
    first, *items = sentence.split("; ")
    lines = [first]
    for item in items:
        if len(lines[-1]) + len(item) + 3 > _WIDTH:
            lines[-1] += ";"
            lines.append(f"  {item}")
        else:
            lines[-1] += f"; {item}"
    return "\n".join(lines)
