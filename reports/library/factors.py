"""Lemma 5's public results, against factors that are known beforehand and against Bauer's method.

A kernel is built from its roots, some of them then reflected in the unit circle, so the answer needs no factoring.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import scipy.linalg
import sympy

import numerics
import theory
from reports.checking.comparisons import at_most, equal, fact
from reports.checking.model import cached, claim
from reports.records.report import Comparison
from theory.arithmetic.balls import from_mpf, precision, to_fraction
from theory.arithmetic.decisions import enclose

PLACE = "Lemma 5, in the library"
OFF = Fraction(10_001, 10_000)
MUTANTS = {"off by 1e-4": {"fault": OFF}}

_ROUNDING = 1e-11  # float64's, with room for a few thousand roundings
_MAGNITUDE = 1e-8  # minimum_phase promises about 1e-9 of the peak
_TIGHT = Fraction(100_005, 100_000)  # a bound is the taps' own rounding, but for balls 2^16 times smaller
_SINGULAR = 1e-10  # what is promised of a singular matrix spectrum
_BAUER_SHIFTS = 120  # Bauer's method gains a fixed share of a digit a shift, which is plenty for the banks here

# Each row is a factor of p(x), constant first, with no root inside the circle.
_REAL: list[list[Any]] = [[3, 1], [5, -2, 1], [1, 1], [1, -1, 1], [3, 1]]
_COMPLEX: list[list[Any]] = [[3, 1j], [2, 1 - 1j], [1, 1j], [5, 2]]
_KINDS = [{"kind": "real"}, {"kind": "complex"}]


def _parts(kind: str) -> list[list[Any]]:
    return _REAL if kind == "real" else _COMPLEX


def _product(parts: Sequence[Sequence[Any]], flipped: Sequence[int] = ()) -> Any:
    """Multiply small integers, which float64 does exactly, after reflecting the roots of some of the factors."""
    product = np.ones(1)
    for i, part in enumerate(parts):
        product = np.convolve(product, np.conj(part[::-1]) if i in flipped else part)
    return product


def _lags(bank: Any) -> Any:
    """By the definition, for a bank (C, R, K)."""
    taps = bank.shape[2]
    return np.array([np.einsum("crk,csk->rs", bank[:, :, : taps - j].conj(), bank[:, :, j:]) for j in range(taps)])


def _floats(numbers: Any, fault: Fraction = Fraction(1)) -> Any:
    return np.array([complex(number) for number in numbers]) * float(fault)


def _sorted(roots: Any) -> Any:
    return np.array(sorted(roots, key=lambda root: (round(root.real, 6), round(root.imag, 6))))


@claim(
    "self-construction",
    place=PLACE,
    statement="The construction's steps give the lags, roots, pairs and scale of a kernel with known roots.",
    examples=_KINDS,
    mutants=MUTANTS,
)
def construction(kind: str, fault: Fraction = Fraction(1)) -> Iterator[Comparison]:
    parts = _parts(kind)
    kernel, truth = np.r_[0, _product(parts, [0, 1])], _product(parts)
    lags = theory.summed_autocorrelation(3 * kernel, 4 * kernel)
    q, whole = theory.q_polynomial(lags), 25 * np.correlate(kernel, kernel, "full")
    yield equal(_floats(lags), whole[len(kernel) - 1 :], "summed_autocorrelation")
    yield equal(_floats(q), whole, "q_polynomial")
    yield equal(theory.count_zero_roots(q), 1, "count_zero_roots")

    def listed(roots: Any) -> Any:
        return _sorted([complex(root.value) for root in roots for _ in range(root.multiplicity)])

    outer = np.concatenate([np.roots(part[::-1]) for part in parts])
    roots = theory.q_roots(q, digits=20)
    yield equal(listed(roots), _sorted([0, *outer, *(1 / outer.conj())]), "q_roots")
    groups = theory.pair_roots(roots) + theory.halve_circle_roots(roots)
    for name, found in (
        ("pair_roots and halve_circle_roots", groups),
        ("pairing", theory.merge_kernels(truth).pairing()),
    ):
        yield equal(listed(root for group in found for root in group.kept), _sorted(outer), f"{name}: kept")
        yield equal(listed(r for group in found for r in group.dropped), _sorted(1 / outer.conj()), f"{name}: dropped")
    yield equal(_floats(theory.monic_factor(groups), fault), truth / truth[-1], "monic_factor")
    yield equal(complex(theory.leading_coefficient(q, groups)), 5 * truth[-1], "leading_coefficient")


@claim(
    "self-proved-factor",
    place=PLACE,
    statement="The proved taps are within their bound of a factor that is known exactly, and the bound is tight.",
    evidence="certified",
    examples=[kind | {"method": method} for kind in _KINDS for method in ("auto", "roots", "newton")],
    mutants={"a bound smaller by 1e-4": {"fault": 1 / OFF}, "a bound larger by 1e-4": {"fault": OFF}},
)
def proved_factor(kind: str, method: Any, fault: Fraction = Fraction(1)) -> Iterator[Comparison]:
    def sevenths(taps: Any, scale: int = 7) -> list[str]:
        return [f"{int(tap.real)}/{scale}{int(tap.imag):+}/{scale}j" for tap in taps]

    kernel, truth = _product(_parts(kind), [1]), 5 * _product(_parts(kind))
    lags = np.correlate(truth, truth, "full")[len(truth) - 1 :]
    factors = {
        "merge_kernels": (theory.merge_kernels(sevenths(3 * kernel), sevenths(4 * kernel), method=method), truth),
        "spectral_factor": (
            theory.spectral_factor(sevenths(lags, 49), method=method, phase="maximum"),
            truth[::-1].conj(),
        ),
    }
    factors["factors"] = next(factors["spectral_factor"][0].factors()), truth
    for name, (factor, wanted) in factors.items():
        squared_error = max(
            (to_fraction(tap.real) - Fraction(true.real) / 7) ** 2
            + (to_fraction(tap.imag) - Fraction(true.imag) / 7) ** 2
            for tap, true in zip(factor.taps, wanted, strict=True)
        )
        bound = to_fraction(factor.error_bound) * fault
        yield at_most(squared_error, bound**2, f"{name}: the bound holds")
        yield at_most(bound**2, squared_error * _TIGHT**2, f"{name}: the bound is tight")
        yield at_most(bound, Fraction(np.abs(wanted).max()) / 7 / 10**factor.digits, f"{name}: the digits")


@claim(
    "self-negative-spectrum",
    place=PLACE,
    statement=r"For $S = (\cos t - 3/5)^2 - d$, the refusal names the dip, and a tolerance lifts it by $17 d / 16$.",
    examples=[{"depth": Fraction(1, 10)}, {"depth": Fraction(1, 10**30)}],
    mutants=MUTANTS,
)
def negative_spectrum(depth: Fraction, fault: Fraction = Fraction(1)) -> Iterator[Comparison]:
    lags: Any = [Fraction(43, 50) - depth, Fraction(-3, 5), Fraction(1, 4)]
    for module in (theory, numerics):
        try:
            module.spectral_factor(lags)
        except theory.NegativeSpectrum as error:
            yield equal(float(error.frequency), math.acos(0.6), f"{module.__name__}: the frequency")
            yield equal(
                float(error.value * fault.numerator / fault.denominator), -float(depth), f"{module.__name__}: the value"
            )
        else:
            yield fact(False, f"{module.__name__} refuses")
    yield equal(float(theory.spectral_factor(lags, tolerance=1).lift), float(depth) * 17 / 16, "the lift")


@claim(
    "self-exact-factor",
    place=PLACE,
    statement="The algebraic taps are Daubechies' closed forms, a rational kernel, and the roots of a quartic.",
    evidence="symbolic",
    examples=[{"name": name} for name in ("radicals", "rational", "number field")],
    mutants=MUTANTS,
)
def exact_factor(name: str, fault: Fraction = Fraction(1)) -> Iterator[Comparison]:
    root = sympy.sqrt(3)
    lags = {"radicals": [32, 18, 0, -2], "rational": [7, 6, 5, 4, 3, 2, 1], "number field": [6, 0, 0, 2]}[name]
    taps = [tap * sympy.Rational(fault) for tap in theory.spectral_factor(lags).exact()]
    if name == "number field":  # a + b x^3, where a^2 + b^2 = 6 and a b = 2
        yield equal(sympy.expand((taps[0] ** 2 - 3) ** 2), 5, "the first tap")
        yield equal(sympy.expand(taps[0] * taps[3]), 2, "the last tap")
        yield equal(taps[1:3], [0, 0], "the middle taps")
        yield equal(int(sympy.floor(taps[0].evalf(30))), 2, "the minimum-phase root")
    else:
        for tap, true in zip(
            taps, [1 + root, 3 + root, 3 - root, 1 - root] if name == "radicals" else [1] * 7, strict=True
        ):
            yield equal(tap, true, "a tap")


@claim(
    "self-algebraic-factor",
    place=PLACE,
    statement="Irrational taps, and results that are merged again, give a known factor with exact multiplicities.",
    evidence="certified",
    examples=[{"name": name} for name in ("db2", "repeated roots")],
    mutants=MUTANTS,
)
def algebraic_factor(name: str, fault: Fraction = Fraction(1)) -> Iterator[Comparison]:
    x, two, three = sympy.Symbol("x"), sympy.sqrt(2), sympy.sqrt(3)
    if name == "db2":
        p, multiplicities = (1 + x) ** 2 * (1 + three + (1 - three) * x) / (4 * two), [1, 4]
    else:
        p, multiplicities = (1 + two * x + x**2) ** 2 * (three + x) ** 3, [3, 4]
    truth = [sympy.expand(p).coeff(x, k) for k in range(sympy.degree(p, x) + 1)]
    first = theory.merge_kernels([3 * tap for tap in truth[::-1]], [0])
    factors = {"merge_kernels": (first, 3), "chained": (theory.merge_kernels(first, [4 * tap for tap in truth]), 5)}
    for call, (factor, scale) in factors.items():
        with precision(512):
            error = [
                abs(from_mpf(c) - enclose(scale * fault * true)) for c, true in zip(factor.taps, truth, strict=True)
            ]
        yield at_most(error, to_fraction(factor.error_bound), f"{call}: the bound holds")
    yield equal([group.multiplicity for group in first.pairing()], multiplicities, "the multiplicities")


@claim(
    "self-symbolic-factor",
    place=PLACE,
    statement="For all real kernels of up to three taps, symbolic_factor's formulas are real, have the summed "
    "autocorrelation, and are of minimum phase.",
    evidence="symbolic",
    examples=[{"K": K} for K in (1, 2, 3)],
    mutants=MUTANTS,
)
def symbolic_factor(K: int, fault: Fraction = Fraction(1)) -> Iterator[Comparison]:
    a, b = (sympy.symbols(f"{name}:{K}", real=True) for name in "ab")
    c = [tap * sympy.Rational(fault) for tap in theory.symbolic_factor(a, b)]
    for j in range(K):
        lags = [sum(kernel[k] * kernel[k + j] for k in range(K - j)) for kernel in (a, b, c)]
        yield equal(sympy.expand(lags[2]), lags[0] + lags[1], f"lag {j}")
    c += [0] * (3 - K)
    (a0, a1, a2), (b0, b1, b2) = ([*kernel, 0, 0][:3] for kernel in (a, b))
    plus = sympy.sqrt((a0 + a1 + a2) ** 2 + (b0 + b1 + b2) ** 2)
    minus = sympy.sqrt((a0 - a1 + a2) ** 2 + (b0 - b1 + b2) ** 2)
    # The Schur-Cohn conditions: p(1), p(-1) and c[0] - c[2] are square roots, and so not negative if they are real.
    yield equal(c[0] + c[1] + c[2], plus, "p(1)")
    yield equal(c[0] - c[1] + c[2], minus, "p(-1)")
    if K == 3:
        gap = sympy.expand(c[0] - c[2], deep=False)
        yield equal(gap.as_base_exp()[1], sympy.S.Half, "c[0] - c[2] is a square root")
        # Twice its radicand is a sum of squares plus (plus minus - inner), which is >= 0 by Lagrange's identity.
        inner = (a0 + a1 + a2) * (a0 - a1 + a2) + (b0 + b1 + b2) * (b0 - b1 + b2)
        cross = (a0 + a1 + a2) * (b0 - b1 + b2) - (b0 + b1 + b2) * (a0 - a1 + a2)
        yield equal(2 * gap**2, 2 * (a0 - a2) ** 2 + 2 * (b0 - b2) ** 2 + plus * minus - inner, "its radicand")
        yield equal((plus * minus) ** 2 - inner**2, cross**2, "Lagrange's identity")


@claim(
    "self-all-factors",
    place=PLACE,
    statement="factors() lists exactly the kernels that reflecting roots and delaying give, each once.",
    examples=_KINDS,
    mutants=MUTANTS,
)
def all_factors(kind: str, fault: Fraction = Fraction(1)) -> Iterator[Comparison]:
    def normalised(taps: Any) -> tuple[tuple[float, float], ...]:
        first = taps[np.flatnonzero(taps)[0]]
        return tuple((x.real, x.imag) for x in (taps * abs(first) / first).round(7))

    parts = [*_parts(kind), [1, 0]]
    subsets = (chosen for size in range(len(parts) + 1) for chosen in itertools.combinations(range(len(parts)), size))
    wanted = sorted({normalised(_product(parts, chosen)) for chosen in subsets})
    found = sorted(
        normalised(_floats(c.taps, fault)) for c in theory.merge_kernels(_product(parts), digits=15).factors()
    )
    yield equal(len(found), len(wanted), "the number of factors")
    yield equal(np.array(found), np.array(wanted), "the factors", tol=_MAGNITUDE)


@claim(
    "self-float-factor",
    place=PLACE,
    statement="In float64, merge_kernels and spectral_factor give a factor that is known exactly, by every route.",
    examples=[kind | {"route": route} for kind in _KINDS for route in ("clear of zero", "short", "long")],
    mutants=MUTANTS,
)
def float_factor(kind: str, route: str, fault: Fraction = Fraction(1)) -> Iterator[Comparison]:
    parts = _parts(kind)
    if route == "clear of zero":
        parts = parts[:2]
    elif route == "long":
        parts = [*parts, [4, *[0] * 260, 1]]
    kernel, truth = _product(parts, [0, len(parts) - 1]), _product(parts)
    merged = numerics.merge_kernels(3 * kernel, 4 * kernel)
    yield equal(merged * float(fault), 5 * truth, "merge_kernels", tol=_ROUNDING)
    if route != "long":
        lags = np.correlate(truth, truth, "full")[len(truth) - 1 :]
        yield equal(
            numerics.spectral_factor(lags, phase="maximum"), truth[::-1].conj(), "spectral_factor", tol=_ROUNDING
        )


@cached
def _bauer(lags: Any) -> Any:
    """The last block column of the Cholesky factor of a long block Toeplitz matrix tends to the minimum-phase bank."""
    taps, inputs, _ = lags.shape
    count = _BAUER_SHIFTS + taps
    upper: Any = sum(np.kron(np.eye(count, k=j), lag) for j, lag in enumerate(lags))
    triangle = scipy.linalg.cholesky(upper)  # reads only the upper triangle
    return triangle[-taps * inputs :][:inputs, -taps * inputs :].reshape(inputs, taps, inputs).transpose(0, 2, 1)


@claim(
    "self-merge-channels",
    place=PLACE,
    statement="merge_channels, and spectral_factor on matrix lags, give Bauer's bank, in each channel's own units.",
    examples=lambda seed: [kind | {"K": K, "seed": seed} for kind in _KINDS for K in (3, 50)],
    mutants=MUTANTS,
)
def merge_channels(kind: str, K: int, seed: int, fault: Fraction = Fraction(1)) -> Iterator[Comparison]:
    noise = np.random.default_rng(seed).uniform(-1, 1, (3, 2, K, 2)) @ [1, 1j if kind == "complex" else 0]
    bank, units = noise * 0.5 ** np.arange(K), np.array([[1], [1e-9]])
    bank[:2, :, 0] += 12 * np.eye(2)  # keeps every zero well away from the circle
    bank = bank[:, :, ::-1]
    wanted = _bauer(_lags(bank))
    yield equal(numerics.merge_channels(bank * units) / units * float(fault), wanted, "merge_channels", tol=_ROUNDING)
    yield equal(numerics.spectral_factor(_lags(bank * units)) / units, wanted, "spectral_factor", tol=_ROUNDING)
    single = _lags(bank[:1])
    yield equal(_lags(numerics.spectral_factor(single)), single, "a singular spectrum", tol=_SINGULAR)


@claim(
    "self-minimum-phase",
    place=PLACE,
    statement="minimum_phase gives known factors along an axis, and keeps a windowed sinc's magnitude response.",
    examples=_KINDS,
    mutants=MUTANTS,
)
def minimum_phase(kind: str, fault: Fraction = Fraction(1)) -> Iterator[Comparison]:
    parts, n = _parts(kind), np.arange(-200, 201)
    taps = numerics.minimum_phase(_product(parts, [0, 1])) * float(fault)
    yield equal(taps, _product(parts), "the taps", tol=10 * _MAGNITUDE)
    columns = np.transpose([_product(parts[:2], flipped) * scale for flipped, scale in (([0], 1), ([1], 1e-30))])
    each = numerics.minimum_phase(columns, axis=0).T / [[1], [1e-30]]
    yield equal(each, np.array([_product(parts[:2])] * 2), "each column by itself", tol=_MAGNITUDE)
    h = np.sinc(n / 5) * np.hamming(len(n)) * (np.exp(1j * n) if kind == "complex" else 1)
    responses = (np.abs(np.fft.fft(x, 1 << 13)) for x in (numerics.minimum_phase(h), h))
    yield equal(next(responses), next(responses), "the magnitude response", tol=_MAGNITUDE)
