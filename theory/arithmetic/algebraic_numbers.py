"""Taps and lags that may be irrational: reading them, and passing between them and vectors of integers.

An irrational number is a sympy expression. sympy is imported only once one turns up.
"""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from flint import acb, arb, fmpq, fmpq_poly

from theory.arithmetic.balls import precision
from theory.arithmetic.complex_fraction import Exact, exact_complex
from theory.arithmetic.rationals import MAX_TAPS, common_denominator, exact_number, flat_entries, shown
from theory.errors import InvalidInput

if TYPE_CHECKING:
    from theory.arithmetic.fields import NumberField

Algebraic: TypeAlias = Any
"""An `Exact` number, or a sympy number that is not rational."""

FORMULA = re.compile(r"[a-z]\s*\(|\bpi\b|[√π^]|\*\*|\)\s*[*/]|[*/]\s*\(", re.IGNORECASE)
"""Found in a formula such as sqrt(2), and in no plain number."""


class Coordinates(NamedTuple):
    """Vectors over the field Q(t), or over the rationals if `field` is None.

    Vector v is sum_m t^m (integers[v][2m] + i integers[v][2m+1]) / denominator.
    """

    integers: list[list[list[int]]]
    denominator: int
    field: "NumberField | None"


def algebraic_number(value: Any, name: str) -> Algebraic:
    """`exact_number`, or else a sympy number or the value of a formula, which need not be algebraic after all."""
    if isinstance(value, str) and FORMULA.search(value):
        from theory.arithmetic.formulas import parse_formula

        try:
            with precision():
                value = parse_formula(value)
        except ValueError as error:
            raise InvalidInput(f"{name} = {shown(value)} {error}") from None
    if is_irrational(value) and not value.is_Number and value.is_finite is not False:
        return _in_plain_terms(value)
    return exact_number(value, name)


def is_irrational(number: Any) -> bool:
    """Whether this is a sympy number. Of the entries of an `algebraic_vector`, those are the irrational ones."""
    return getattr(number, "is_number", False) is True


@precision()
def algebraic_vector(values: Any, name: str, max_length: int = MAX_TAPS) -> tuple[Algebraic, ...]:
    """The exact entries of a 1-D sequence. An entry that is rational in disguise, and so one that is 0, is unmasked."""
    entries = flat_entries(values, name, max_length)
    vector = tuple(algebraic_number(entry, f"{name}[{index}]") for index, entry in enumerate(entries))
    if not any(map(is_irrational, vector)):
        return vector
    field, (elements,) = _in_one_field([vector], name)
    return tuple(from_field(real, imag, field) for real, imag in elements)


def coordinates(vectors: Sequence[Sequence[Algebraic]], *, limited: bool = True) -> Coordinates:
    """Write vectors over one field and one denominator. If `limited`, refuse those that are too long in all."""
    field, degree = None, 1
    if any(is_irrational(entry) for vector in vectors for entry in vector):
        field, elements = _in_one_field(vectors, "the input")
        degree, length = field.degree, max(map(len, vectors))
        if limited and length * degree**2 > 4 * MAX_TAPS:
            raise InvalidInput(
                f"{length:,} taps in a number field of degree {degree} are past the limit of "
                f"{4 * MAX_TAPS // degree**2:,}: round them, as with sympy.N(value, 60)"
            )
        vectors = [[_exact(real[m], imag[m]) for real, imag in vector] for vector in elements for m in range(degree)]
    rows, denominator = common_denominator(vectors, limited=limited)
    return Coordinates([rows[i : i + 2 * degree] for i in range(0, len(rows), 2 * degree)], denominator, field)


def from_field(real: fmpq_poly, imag: fmpq_poly, field: "NumberField | None") -> Algebraic:
    """The number real(t) + i imag(t)."""
    if field is not None:
        real, imag = real % field.minimal, imag % field.minimal
    if field is None or max(real.degree(), imag.degree()) < 1:
        return _exact(real[0], imag[0])
    import sympy

    return sympy.Add(*field.terms(real), *(sympy.I * term for term in field.terms(imag)))


def real_and_imaginary(number: Algebraic) -> tuple[Algebraic, Algebraic]:
    """The two parts of a number, in its own form."""
    if not is_irrational(number):
        return number.real, number.imag
    import sympy

    if not number.has(sympy.I):
        return number, sympy.S.Zero
    with precision():
        real, imag = number.as_real_imag()
    return real, imag


def complex_balls(numbers: Sequence[Algebraic]) -> list[acb]:
    """Balls at the precision of the moment, each part relative to its own size."""
    if not any(map(is_irrational, numbers)):
        return [acb(*(arb(part.numerator) / part.denominator for part in (x.real, x.imag))) for x in numbers]
    field, (elements,) = _in_one_field([numbers], "the input")
    real, imag = (field.balls(list(parts)) for parts in zip(*elements, strict=True))
    return list(map(acb, real, imag))


def real_ball(number: Algebraic) -> arb:
    """A ball around a real number, at the precision of the moment."""
    return complex_balls([number])[0].real


@precision()
def _in_one_field(
    vectors: Sequence[Sequence[Algebraic]], name: str
) -> tuple["NumberField", list[list[tuple[fmpq_poly, fmpq_poly]]]]:
    """The field of all the entries' real and imaginary parts, and those parts as its elements."""
    import sympy

    from theory.arithmetic.fields import field_of

    parts = [[tuple(map(sympy.S, real_and_imaginary(entry))) for entry in vector] for vector in vectors]
    try:
        field = field_of(part for vector in parts for pair in vector for part in pair)
        return field, [[(field.element(real), field.element(imag)) for real, imag in vector] for vector in parts]
    except InvalidInput as error:
        raise InvalidInput(f"{name} {error}") from None


def _in_plain_terms(number: Any) -> Any:
    """Write floats as the rationals that they are, and sympy's other algebraic numbers by roots, sines and cosines."""
    import sympy

    number = number.replace(lambda x: isinstance(x, sympy.AlgebraicNumber), lambda x: x.as_expr())
    number = number.replace(sympy.tan, lambda angle: sympy.sin(angle) / sympy.cos(angle))
    floats = {x: sympy.Rational(x) for x in number.atoms(sympy.Float)}
    return number.xreplace(floats | {sympy.GoldenRatio: (1 + sympy.sqrt(5)) / 2})


def _exact(real: fmpq, imag: fmpq) -> Exact:
    return exact_complex(Fraction(int(real.p), int(real.q)), Fraction(int(imag.p), int(imag.q)))
