"""What a check returns: a relation between two sides, with its slack and one of three verdicts.

A side is a number or an array of numbers of one of three kinds, and the weaker side sets the arithmetic.

- exact: int, Fraction, sympy expressions and matrices, python-flint's rationals, polynomials and matrices;
- interval: python-flint's arb and acb, or a record whose `lower` and `upper` are Fractions, such as `Enclosure`;
- float: float, complex, mpmath numbers, or a record whose `lower` and `upper` are floats, such as `InducedNorm`.
"""

import contextlib
from collections.abc import Iterable
from fractions import Fraction
from numbers import Rational
from typing import Any, Literal, NamedTuple, TypeAlias

import flint
import msgspec
import numpy as np

from reports.checking.encoding import show
from reports.records.report import Arithmetic, Comparison, Verdict
from theory.errors import InvalidInput

Relation: TypeAlias = Literal["=", "<=", "<"]

ROUNDING = 1e-9
"""The default tolerance between floats: far above the rounding of a short sum, far below a mutant's 1%."""
WIDTH = 1e-5
"""The default between enclosures: a certificate at tol=1e-6 is up to 3e-6 wide, and a relation may hold two."""

_LARGEST_SLACK = Fraction(10**300)  # so that it fits a float, however small `scale` is
_WEAKEST_FIRST: tuple[Arithmetic, ...] = ("float", "interval", "exact")


def equal(left: Any, right: Any, name: str = "", *, tol: float | None = None, scale: Any = None) -> Comparison:
    """left = right, entry by entry.

    `tol` is relative to `scale`, by default the largest magnitude on either side. It defaults to 0 for exact sides,
    1e-9 for floats and 1e-5 where a side is an enclosure. Rigorous enclosures that do not meet are a violation,
    whatever `tol`; enclosures too wide to tell leave the comparison undecided.
    """
    return _compare(left, "=", right, name, tol, scale)


def at_most(left: Any, right: Any, name: str = "", *, tol: float | None = None, scale: Any = None) -> Comparison:
    """left <= right, entry by entry. `tol` and `scale` are as in `equal`."""
    return _compare(left, "<=", right, name, tol, scale)


def less_than(left: Any, right: Any, name: str = "", *, tol: float | None = None, scale: Any = None) -> Comparison:
    """left < right, entry by entry. Floats must clear `tol`; enclosures must not meet."""
    return _compare(left, "<", right, name, tol, scale)


def fact(condition: Any, name: str = "") -> Comparison:
    """A yes-or-no statement with no slack to measure, such as "every root has a partner"."""
    if not isinstance(condition, bool | np.bool_) and str(condition) not in ("True", "False"):
        raise TypeError(f"fact() needs True or False, not {show(condition)}")
    return Comparison(verdict="holds" if condition else "violated", name=name)


def undecided(reason: str) -> Comparison:
    """This input could not be settled. It is counted, and supports nothing."""
    return Comparison(verdict="undecided", name=reason)


def vacuous(reason: str) -> Comparison:
    """This input lies outside the hypotheses. It supports nothing, but may catch a mutant that drops one of them."""
    return Comparison(verdict="vacuous", name=reason)


def premise(comparison: Comparison) -> Comparison:
    """Mark a step of the argument. If it fails, the check is at fault: that is an error, never a refutation."""
    return msgspec.structs.replace(comparison, premise=True)


def constructed(comparison: Comparison) -> Comparison:
    """Mark the test of an object that was built to show that one exists. If it fails, another still may."""
    return msgspec.structs.replace(comparison, verdict="undecided") if comparison.verdict == "violated" else comparison


def ball(value: Any) -> flint.arb:
    """Return an int, Fraction, float (read exactly) or enclosure as an Arb ball, to compute a side rigorously."""
    interval = _interval(value)
    lower, upper = (flint.arb(flint.fmpq(end.numerator, end.denominator)) for end in (interval.lower, interval.upper))
    return lower if interval.lower == interval.upper else lower.union(upper)


class _Interval(NamedTuple):
    lower: Fraction
    upper: Fraction
    arithmetic: Arithmetic


def _compare(left: Any, relation: Relation, right: Any, name: str, tol: float | None, scale: Any) -> Comparison:
    sides = _entries(left), _entries(right)
    if sides[0].ndim and sides[1].ndim and sides[0].shape != sides[1].shape:
        raise InvalidInput(f"the two sides have shapes {sides[0].shape} and {sides[1].shape}")
    lefts, rights = (side.ravel() for side in np.broadcast_arrays(*sides))
    slack: float | None = None
    arithmetic: Arithmetic = "exact"
    if _are_floats(lefts, rights):
        arithmetic, tol = "float", ROUNDING if tol is None else tol
        verdict, slack = _compare_floats(lefts, relation, rights, tol, scale)
    elif any(_is_algebraic(entry) for entry in (*lefts, *rights)) and all(map(_is_exact, (*lefts, *rights))):
        from theory.arithmetic.decisions import decide

        verdict, tol = _combine(decide(a, relation, b) for a, b in zip(lefts, rights, strict=True)), 0.0
        if relation == "=" and verdict == "holds":
            slack = 0.0
        elif verdict != "undecided":
            with contextlib.suppress(TypeError, ValueError):  # only real numbers have a slack, and polynomials none
                slack = _compare_intervals(_interval_pairs(lefts, relation, rights), relation, tol, scale)[1]
    elif any(isinstance(entry, flint.arb | flint.acb) and not entry.is_finite() for entry in (*lefts, *rights)):
        verdict, arithmetic, tol = "undecided", "interval", 0.0
    else:
        verdict, slack, arithmetic, tol = _compare_intervals(
            _interval_pairs(lefts, relation, rights), relation, tol, scale
        )
    return Comparison(
        verdict=verdict,
        name=name,
        left=show(left),
        relation=relation,
        right=show(right),
        slack=slack,
        tolerance=float(tol),
        arithmetic=arithmetic,
    )


def _entries(side: Any) -> np.ndarray[Any, Any]:
    if isinstance(side, np.ndarray):
        return side
    if hasattr(side, "tolist"):
        side = side.tolist()
    if isinstance(side, list | tuple) and not hasattr(side, "lower"):
        return np.stack([_entries(item) for item in side]) if side else np.zeros(0, dtype=object)
    if isinstance(side, float | complex):
        return np.array(side)
    entry = np.empty((), dtype=object)  # np.array would unpack a polynomial into its coefficients
    entry[()] = side
    return entry


def _are_floats(lefts: np.ndarray[Any, Any], rights: np.ndarray[Any, Any]) -> bool:
    def plain(side: np.ndarray[Any, Any]) -> bool:
        return side.dtype != object or all(isinstance(entry, int | float | complex) for entry in side)

    return plain(lefts) and plain(rights) and (lefts.dtype.kind in "fc" or rights.dtype.kind in "fc")


def _is_algebraic(entry: Any) -> bool:
    """Whether this is a sympy expression or an exact flint polynomial, other than a rational number."""
    if isinstance(entry, Rational | flint.fmpz | flint.fmpq):
        return False
    return type(entry).__module__.startswith(("sympy", "flint.types.fmp", "flint.types.nmod"))


def _is_exact(entry: Any) -> bool:
    return isinstance(entry, Rational | flint.fmpz | flint.fmpq) or _is_algebraic(entry)


def _compare_floats(lefts: Any, relation: Relation, rights: Any, tol: float, scale: Any) -> tuple[Verdict, float]:
    lefts, rights = (side.astype(complex) for side in (lefts, rights))
    if not (np.isfinite(lefts).all() and np.isfinite(rights).all()):
        raise InvalidInput(f"cannot compare {show(lefts)} with {show(rights)}: a side is not finite")
    if relation != "=" and (lefts.imag.any() or rights.imag.any()):
        raise InvalidInput("complex numbers have no order")
    size = float(np.abs([lefts, rights]).max(initial=0) if scale is None else _interval(scale).upper) or 1.0
    differences = -np.abs(rights - lefts) if relation == "=" else (rights - lefts).real
    slack = float(differences.min()) / size + 0.0 if differences.size else 0.0
    holds = slack > tol if relation == "<" else slack >= -tol
    return "holds" if holds else "violated", slack


def _compare_intervals(
    pairs: list[tuple[_Interval, _Interval]], relation: Relation, tol: float | None, scale: Any
) -> tuple[Verdict, float, Arithmetic, float]:
    intervals = [interval for pair in pairs for interval in pair]
    arithmetic = min(
        (interval.arithmetic for interval in intervals), key=_WEAKEST_FIRST.index, default=_WEAKEST_FIRST[-1]
    )
    if tol is None:
        if arithmetic == "interval" or any(interval.lower != interval.upper for interval in intervals):
            tol = WIDTH
        else:
            tol = ROUNDING if arithmetic == "float" else 0.0
    largest = max((max(-interval.lower, interval.upper) for interval in intervals), default=Fraction(0))
    size = (largest if scale is None else _interval(scale).upper) or Fraction(1)
    if relation == "=":
        pairs = pairs + [(b, a) for a, b in pairs]
    least = min((b.lower - a.upper for a, b in pairs), default=Fraction(0)) / size
    most = min((b.upper - a.lower for a, b in pairs), default=Fraction(0)) / size
    # The true slack lies between `least` and `most`. Rigorous enclosures need no tolerance to show a violation.
    if relation == "<":
        tol = 0.0 if arithmetic == "interval" else tol
        holds, violated = least > tol, most <= tol
    else:
        holds, violated = least >= -tol, most < (0 if arithmetic == "interval" else -tol)
    verdict: Verdict = "undecided"
    if holds or violated:
        verdict = "violated" if violated else "holds"
    return verdict, float(max(min(least, _LARGEST_SLACK), -_LARGEST_SLACK)), arithmetic, tol


def _interval_pairs(
    lefts: Iterable[Any], relation: Relation, rights: Iterable[Any]
) -> list[tuple[_Interval, _Interval]]:
    pairs = []
    for left, right in zip(lefts, rights, strict=True):
        if not any(isinstance(side, complex | flint.acb) or hasattr(side, "_mpc_") for side in (left, right)):
            pairs.append((_interval(left), _interval(right)))
        elif relation == "=":
            pairs.append((_interval(getattr(left, "real", left)), _interval(getattr(right, "real", right))))
            pairs.append((_interval(getattr(left, "imag", 0)), _interval(getattr(right, "imag", 0))))
        else:
            raise InvalidInput("complex numbers have no order")
    return pairs


def _interval(value: Any) -> _Interval:
    if isinstance(value, flint.arb):
        middle, radius = (_dyadic(*end.man_exp()) for end in (value.mid(), value.rad()))
        return _Interval(middle - radius, middle + radius, "interval")
    if isinstance(value, Rational | flint.fmpz | flint.fmpq):
        number = Fraction(int(value.numerator), int(value.denominator))
        return _Interval(number, number, "exact")
    if isinstance(value, float | np.floating):
        if not np.isfinite(value):
            raise InvalidInput(f"cannot compare {value}: it is not finite")
        return _Interval(Fraction(float(value)), Fraction(float(value)), "float")
    if _is_algebraic(value):
        from theory.arithmetic.decisions import enclose

        return _interval(enclose(value))
    if hasattr(value, "_mpf_"):
        negative, mantissa, exponent, _ = value._mpf_
        if exponent and not mantissa:
            raise InvalidInput(f"cannot compare {value}: it is not finite")
        number = _dyadic(-mantissa if negative else mantissa, exponent)
        return _Interval(number, number, "float")
    if hasattr(value, "lower") and hasattr(value, "upper") and not isinstance(value, str):
        lower, upper = _interval(value.lower), _interval(value.upper)
        rounded = "float" in (lower.arithmetic, upper.arithmetic)
        return _Interval(lower.lower, upper.upper, "float" if rounded else "interval")
    raise TypeError(f"cannot compare {show(value)}, of type {type(value).__name__}; use fact() for a plain truth")


def _dyadic(mantissa: Any, exponent: Any) -> Fraction:
    return int(mantissa) * Fraction(2) ** int(exponent)


def _combine(verdicts: Iterable[Verdict]) -> Verdict:
    combined: Verdict = "holds"
    for verdict in verdicts:
        if verdict == "violated":
            return verdict
        if verdict == "undecided":
            combined = verdict
    return combined
