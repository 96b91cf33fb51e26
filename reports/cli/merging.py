"""What `convcost merge` shows: one record of decimal strings, which is printed as JSON or as text."""

import decimal
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

import theory
from reports.cli.solving import outward
from theory.arithmetic.algebraic_numbers import Algebraic, is_irrational
from theory.arithmetic.balls import to_fraction
from theory.arithmetic.rationals import text_parts
from theory.errors import InvalidInput

_SHOWN_DIGITS = 12

_STEPS = {
    "real pair": "Real roots off the unit circle pair up as (x, 1/x). p keeps the {side} one.",
    "quadruple": "Complex roots off the circle form quadruples with their conjugates and reciprocals. p keeps the "
    "two {side} ones.",
    "pair": "Roots off the unit circle pair up as (x, 1/conj(x)). p keeps the {side} one.",
    "circle root": "A root on the unit circle has even multiplicity, and is its own partner. p keeps half.",
    "circle pair": "A root on the unit circle has even multiplicity (Lemma 14), and its reciprocal is its conjugate. "
    "p keeps half of each.",
    "plus one": "The root +1 is its own reciprocal and has even multiplicity. p keeps half.",
    "minus one": "The root -1 is its own reciprocal and has even multiplicity. p keeps half.",
    "zero": "Zero roots have no partner. Giving them to p, as the paper does, only delays c. {zeros}",
}
_WORDS = {
    "minimum": {"side": "outer", "zeros": "They are dropped, and c ends in as many zero taps.", "sign": "c[0] > 0"},
    "maximum": {"side": "inner", "zeros": "They are kept, and c starts with as many zero taps.", "sign": "c[K-1] > 0"},
}


def describe(factor: theory.SpectralFactor, *, explain: bool, exact: bool) -> dict[str, Any]:
    """The taps in decimal, under a bound that covers that rounding too."""
    proved = to_fraction(factor.error_bound)
    taps = []
    rounding = Fraction(0)
    for tap in factor.taps:
        parts = to_fraction(tap.real), to_fraction(tap.imag)
        shown = [_decimal(part, factor.digits + 1, proved) for part in parts]
        real_error, imaginary_error = (abs(Fraction(x) - part) for x, part in zip(shown, parts, strict=True))
        rounding = max(rounding, real_error + imaginary_error)
        taps.append(_complex_text(*(f"{part:g}" for part in shown)))
    bound = proved + rounding
    record: dict[str, Any] = {
        "taps": taps,
        "error_bound": f"{outward(bound, bound, 2)[1]:.1e}" if bound else "0",
        "digits": factor.digits,
        "method": factor.method,
        "phase": factor.phase,
        "lift": _number(factor.lift),
    }
    if exact:
        record["exact"] = _exact(factor)
    if explain:
        groups = factor.pairing()
        dropped_zeros = [root for group in groups if group.kind == "zero" for root in group.dropped]
        last = len(taps) - 1 - sum(root.multiplicity for root in dropped_zeros)
        negative_lags = [lag.conjugate() for lag in factor.autocorrelation[:0:-1]]
        record |= {
            "autocorrelation": [_exactly(lag) for lag in factor.autocorrelation],
            "q": [_exactly(lag) for lag in (*negative_lags, *factor.autocorrelation)],
            "pairing": [_group(group, factor.digits) for group in groups],
            "leading_coefficient": record["taps"][last],
        }
    return record


def describe_floats(taps: NDArray[Any], phase: str) -> dict[str, Any]:
    """Float64 taps, or a bank of them, each in the fewest digits that read back exactly."""
    shown = [_complex_text(repr(tap.real), repr(tap.imag) if tap.imag else "0") for tap in taps.ravel().tolist()]
    return {"taps": np.reshape(shown, taps.shape).tolist(), "error_bound": None, "method": "float64", "phase": phase}


def stored_taps(record: dict[str, Any], as_floats: bool) -> NDArray[Any]:
    """The taps for a file: as they were printed, or rounded to float64."""
    shown = np.array(record["taps"])
    if not as_floats:
        return shown
    taps = np.reshape([complex(tap) for tap in shown.flat], shown.shape)
    if (shown != "0").any() and record["error_bound"] and not np.finfo(float).tiny <= np.abs(taps).max() < np.inf:
        raise InvalidInput("the taps are outside the range of float64: write them to a .txt or .csv file")
    return taps if taps.imag.any() else taps.real


def lines(record: dict[str, Any], source: str, target: Path | None) -> Iterator[str]:
    """The record as text. `source` names what was factored. Taps that went to `target` are not listed again."""
    if "pairing" in record:
        yield from _walk_through(record, source)
    taps = np.array(record["taps"])
    kind, sizes = ("kernel", f"K = {len(taps)}") if taps.ndim == 1 else ("bank", f"shape {taps.shape}")
    yield f"c, the {record['phase']}-phase {kind} with {source} ({sizes}):"
    if target:
        is_rounded = target.suffix.lower() == ".npy"
        yield f"  written to {target}, rounded to float64" if is_rounded else f"  written to {target}"
    else:
        width = len(f"c{[size - 1 for size in taps.shape]}")
        for index, tap in np.ndenumerate(taps):
            name = f"c{list(index)}"
            aligned = tap if tap.startswith("-") else f" {tap}"
            yield f"  {name:<{width}} = {aligned}"
    if record["error_bound"] is None:
        yield "computed in float64, with no proved bound"
        return
    yield f"error bound: {record['error_bound']} on every tap {'in decimal' if target else 'as printed'} (proved)"
    if record["lift"] != "0":
        yield f"lag 0 was raised by {record['lift']} to make the spectrum nonnegative"
    if "exact" in record:
        yield "exactly:"
        yield from (f"  c[{k}] = {tap}" for k, tap in enumerate(record["exact"]["taps"]))
        yield from (f"  where {name} = {root}" for name, root in record["exact"]["where"].items())


def _walk_through(record: dict[str, Any], source: str) -> Iterator[str]:
    lags, pairing = record["autocorrelation"], record["pairing"]
    words, is_real = _WORDS[record["phase"]], not any(lag.endswith("j") or "I" in lag for lag in lags)
    yield from _paragraph(f"1. Start from {source}, lag 0 first:")
    yield from _paragraph(f"   r = {', '.join(lags)}")
    if set(lags) == {"0"}:
        yield from ("   It is zero, so there are no roots to pair, and c is zero.", "")
        return
    yield from _paragraph(
        "2. With p(x) = sum c[k] x^k, c has that autocorrelation exactly when x^(K-1) p(x) "
        f"{'p(1/x) is the palindromic' if is_real else 'conj(p)(1/x) is the'} polynomial Q with the coefficients"
    )
    yield from _paragraph(f"   Q = {', '.join(record['q'])}")
    yield "3. Pair each root of Q with its reciprocal." if pairing else "3. Q is constant: there are no roots to pair."
    for kind, step in _STEPS.items():
        groups = [group for group in pairing if group["kind"] == kind]
        if groups:
            yield from _paragraph(f"   {step.format(**words)}")
        for group in groups:
            yield f"     {kind}, multiplicity {group['multiplicity']}"
            for side in ("kept", "dropped"):
                if group[side]:
                    root = group[side][0]
                    repeats = f"  ({root['multiplicity']} times)" if root["multiplicity"] > 1 else ""
                    yield f"       {side:<9}{_root(root, is_real)}{repeats}"
    yield from _paragraph(
        f"4. Multiply out prod (x - root) over the kept roots, and scale it to squared norm r[0], with "
        f"{words['sign']}. The leading coefficient is {brief(record['leading_coefficient'])}."
    )
    yield ""


def _paragraph(text: str) -> list[str]:
    return textwrap.wrap(text, 100, subsequent_indent="   ", break_long_words=False, break_on_hyphens=False)


def _group(group: theory.RootGroup, digits: int) -> dict[str, Any]:
    def side(roots: tuple[theory.Root, ...]) -> list[dict[str, Any]]:
        return [
            {
                "real": _number(to_fraction(root.value.real), digits, to_fraction(root.radius)),
                "imag": _number(to_fraction(root.value.imag), digits),
                "multiplicity": root.multiplicity,
                "place": root.place,
            }
            for root in roots
        ]

    return {
        "kind": group.kind,
        "multiplicity": group.multiplicity,
        "kept": side(group.kept),
        "dropped": side(group.dropped),
    }


def _exact(factor: theory.SpectralFactor) -> dict[str, Any]:
    import sympy

    taps = factor.exact()
    names = {root: sympy.Symbol("t") for tap in taps for root in tap.atoms(sympy.CRootOf)}
    with printable("--exact"):
        return {
            "taps": [str(tap.xreplace(names)) for tap in taps],
            "where": {str(name): str(root) for root, name in names.items()},
        }


@contextmanager
def printable(flags: str) -> Iterator[None]:
    """Name the flags to blame when Python refuses to print a very long integer of sympy's."""
    try:
        yield
    except InvalidInput:
        raise
    except ValueError:
        limit = sys.get_int_max_str_digits()
        raise InvalidInput(f"the exact numbers hold integers of over {limit} digits: leave out {flags}") from None


def _decimal(value: Fraction, digits: int, noise: Fraction = Fraction(0)) -> decimal.Decimal:
    """At most `digits` significant digits, and none that `noise` swamps."""
    if abs(value) <= noise:
        return decimal.Decimal(0)
    if noise:
        digits = min(digits, max(1, _decimal(abs(value) / noise, 1).adjusted()))
    context = decimal.Context(digits)
    rounded = context.normalize(context.divide(value.numerator, value.denominator))
    if 0 <= rounded.adjusted() < min(digits, 16) and rounded == int(rounded):
        return context.quantize(rounded, 1)  # 100, not 1e+2
    return rounded


def _number(value: Fraction, digits: int = _SHOWN_DIGITS, noise: Fraction = Fraction(0)) -> str:
    return f"{_decimal(value, digits, noise):g}"


def _rational(value: Fraction) -> str:
    """Exactly: as a decimal if that is no longer than the fraction."""
    fraction = str(fmpq(value.numerator, value.denominator))
    rounded = _decimal(value, len(fraction))
    return f"{rounded:g}" if Fraction(rounded) == value and len(str(rounded)) <= len(fraction) + 1 else fraction


def _exactly(value: Algebraic) -> str:
    if is_irrational(value):
        with printable("--explain and --latex"):
            return str(value)
    return _complex_text(_rational(value.real), _rational(Fraction(value.imag)))


def _complex_text(real: str, imag: str) -> str:
    """As Python writes a complex number, but for the brackets."""
    return real if imag == "0" else f"{real}{'' if imag.startswith('-') else '+'}{imag}j"


def brief(number: str, digits: int = _SHOWN_DIGITS) -> str:
    """A decimal, real or complex, to fewer digits."""
    real, imag = (_number(Fraction(decimal.Decimal(part)), digits) for part in text_parts(number))
    return _complex_text(real, imag)


def _root(root: dict[str, Any], with_conjugate: bool) -> str:
    real, imag = brief(root["real"]), brief(root["imag"])
    return f"{real} +- {imag.lstrip('-')}i" if with_conjugate and imag != "0" else _complex_text(real, imag)
