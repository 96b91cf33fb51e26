"""What `convcost merge` shows: one record of decimal strings, which is printed as JSON or as text."""

import decimal
import sys
import textwrap
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from flint import fmpq

import theory
from reports.cli.solving import outward
from theory.arithmetic.balls import to_fraction
from theory.errors import InvalidInput

_SHOWN_DIGITS = 12

_STEPS = {
    "real pair": "Real roots off the unit circle pair up as (x, 1/x). p keeps the outer one.",
    "quadruple": "Complex roots off the circle form quadruples with their conjugates and reciprocals. p keeps the "
    "two outer ones.",
    "circle pair": "A root on the unit circle has even multiplicity (Lemma 14), and its reciprocal is its conjugate. "
    "p keeps half of each.",
    "plus one": "The root +1 is its own reciprocal and has even multiplicity. p keeps half.",
    "minus one": "The root -1 is its own reciprocal and has even multiplicity. p keeps half.",
    "zero": "Zero roots have no partner. Giving them to p, as the paper does, only delays c, so they are dropped and "
    "c ends in as many zero taps.",
}


def describe(factor: theory.SpectralFactor, *, explain: bool, exact: bool) -> dict[str, Any]:
    """The taps in decimal, under a bound that covers that rounding too."""
    proved, values = to_fraction(factor.error_bound), [to_fraction(tap) for tap in factor.taps]
    taps = [_decimal(value, factor.digits + 1, proved) for value in values]
    bound = proved + max(abs(Fraction(tap) - value) for tap, value in zip(taps, values, strict=True))
    record: dict[str, Any] = {
        "taps": [f"{tap:g}" for tap in taps],
        "error_bound": f"{outward(bound, bound, 2)[1]:.1e}" if bound else "0",
        "digits": factor.digits,
        "method": factor.method,
        "lift": _number(factor.lift),
    }
    if exact:
        record["exact"] = _exact(factor)
    if explain:
        groups = factor.pairing()
        lags = [_rational(lag) for lag in factor.autocorrelation]
        last = len(taps) - 1 - sum(group.multiplicity for group in groups if group.kind == "zero")
        record |= {
            "autocorrelation": lags,
            "q": lags[:0:-1] + lags,
            "pairing": [_group(group, factor.digits) for group in groups],
            "leading_coefficient": record["taps"][last],
        }
    return record


def lines(record: dict[str, Any], source: str) -> Iterator[str]:
    """The record as text. `source` names what was factored."""
    if "pairing" in record:
        yield from _walk_through(record, source)
    length = len(record["taps"])
    yield f"c, the minimum-phase kernel with {source} (K = {length}):"
    for k, tap in enumerate(record["taps"]):
        yield f"  {f'c[{k}]':<{len(str(length - 1)) + 3}} = {'' if tap.startswith('-') else ' '}{tap}"
    yield f"error bound: {record['error_bound']} on every tap as printed (proved)"
    if record["lift"] != "0":
        yield f"lag 0 was raised by {record['lift']} to make the spectrum nonnegative"
    if "exact" in record:
        yield "exactly:"
        yield from (f"  c[{k}] = {tap}" for k, tap in enumerate(record["exact"]["taps"]))
        yield from (f"  where {name} = {root}" for name, root in record["exact"]["where"].items())


def _walk_through(record: dict[str, Any], source: str) -> Iterator[str]:
    lags, pairing = record["autocorrelation"], record["pairing"]
    yield from _paragraph(f"1. Start from {source}, lag 0 first:")
    yield from _paragraph(f"   r = {', '.join(lags)}")
    if set(lags) == {"0"}:
        yield from ("   It is zero, so there are no roots to pair, and c is zero.", "")
        return
    yield from _paragraph(
        "2. With p(x) = sum c[k] x^k, c has that autocorrelation exactly when x^(K-1) p(x) p(1/x) is the palindromic "
        "polynomial Q with the coefficients"
    )
    yield from _paragraph(f"   Q = {', '.join(record['q'])}")
    yield "3. Pair each root of Q with its reciprocal." if pairing else "3. Q is constant: there are no roots to pair."
    for kind, step in _STEPS.items():
        groups = [group for group in pairing if group["kind"] == kind]
        if groups:
            yield from _paragraph(f"   {step}")
        for group in groups:
            yield f"     {kind}, multiplicity {group['multiplicity']}"
            for side in ("kept", "dropped"):
                if group[side]:
                    times = group[side][0]["multiplicity"]
                    yield f"       {side:<9}{_conjugates(group[side][0])}{f'  ({times} times)' if times > 1 else ''}"
    yield from _paragraph(
        "4. Multiply out prod (x - root) over the kept roots, and scale it to squared norm r[0], with c[0] > 0. "
        f"The leading coefficient is {_brief(record['leading_coefficient'])}."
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
    try:
        return {
            "taps": [str(tap.xreplace(names)) for tap in taps],
            "where": {str(name): str(root) for root, name in names.items()},
        }
    except ValueError:
        raise InvalidInput(
            f"the exact taps hold integers of over {sys.get_int_max_str_digits()} digits: leave out --exact"
        ) from None


def _decimal(value: Fraction, digits: int, noise: Fraction = Fraction(0)) -> decimal.Decimal:
    """At most `digits` significant digits, and none that `noise` swamps."""
    if abs(value) <= noise:
        return decimal.Decimal(0)
    if noise:
        digits = min(digits, max(1, _decimal(abs(value) / noise, 1).adjusted()))
    context = decimal.Context(digits)
    rounded = context.normalize(context.divide(value.numerator, value.denominator))
    return (
        context.quantize(rounded, 1)
        if 0 <= rounded.adjusted() < min(digits, 16) and rounded == int(rounded)
        else rounded
    )


def _number(value: Fraction, digits: int = _SHOWN_DIGITS, noise: Fraction = Fraction(0)) -> str:
    return f"{_decimal(value, digits, noise):g}"


def _rational(value: Fraction) -> str:
    """Exactly: as a decimal if that is no longer than the fraction."""
    fraction = str(fmpq(value.numerator, value.denominator))
    rounded = _decimal(value, len(fraction))
    return f"{rounded:g}" if Fraction(rounded) == value and len(str(rounded)) <= len(fraction) + 1 else fraction


def _brief(number: str) -> str:
    return _number(Fraction(decimal.Decimal(number)))


def _conjugates(root: dict[str, Any]) -> str:
    real = _brief(root["real"])
    return real if root["imag"] == "0" else f"{real} +- {_brief(root['imag'].lstrip('-'))}i"
