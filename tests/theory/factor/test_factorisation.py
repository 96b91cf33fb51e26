"""merge_kernels and spectral_factor: the taps, and that the bound really holds."""

import dataclasses
import json
import math
import pickle
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import flint
import mpmath
import numpy as np
import pytest
import pywt
from hypothesis import example, given, settings
from hypothesis import strategies as st

import theory
from theory import NegativeSpectrum, NotConverged, merge_kernels, spectral_factor, summed_autocorrelation
from theory.arithmetic.balls import to_fraction
from theory.factor.routes import proved_taps

METHODS = ["auto", "roots", "newton"]
CASES = json.loads((Path(__file__).parents[2] / "cases" / "spectral_factor.json").read_text())


def times(*polynomials):
    product = np.array([Fraction(1)])
    for polynomial in polynomials:
        product = np.convolve(product, np.array([Fraction(c) for c in polynomial]))
    return list(product)


def assert_encloses(factor, truth, slack=0):
    taps, bound = [to_fraction(tap) for tap in factor.taps], to_fraction(factor.error_bound)
    largest = max(map(abs, taps))
    assert bound <= largest / 10**factor.digits
    assert max(abs(tap - true) for tap, true in zip(taps, truth, strict=True)) <= bound + slack * largest
    assert taps[0] > 0 or not any(truth)


def assert_agree(first, second):
    gap = max(abs(to_fraction(x) - to_fraction(y)) for x, y in zip(first.taps, second.taps, strict=True))
    assert gap <= to_fraction(first.error_bound) + to_fraction(second.error_bound)


def assert_autocorrelation(factor):
    taps, bound = [to_fraction(tap) for tap in factor.taps], to_fraction(factor.error_bound)
    room = 2 * bound * sum(map(abs, taps)) + len(taps) * bound**2
    assert max(abs(x - y) for x, y in zip(summed_autocorrelation(taps), factor.autocorrelation, strict=True)) <= room


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_hard_cases(case, method):
    def run():
        if "kernels" in case:
            return merge_kernels(*case["kernels"], method=method)
        return spectral_factor(case["autocorrelation"], method=method)

    if "error" in case:
        with pytest.raises(NegativeSpectrum, match=case["error"]):
            run()
    else:
        assert_encloses(run(), [Fraction(tap) for tap in case["expected"]], slack=Fraction(1, 10**59))


def daubechies_lags(order):
    """The half-band filter that interpolates midpoints from 2 * order neighbours."""
    nodes = range(1 - 2 * order, 2 * order, 2)
    odd = {j: math.prod(Fraction(node, node - j) for node in nodes if node != j) for j in range(1, 2 * order, 2)}
    return [1] + [odd.get(j, 0) for j in range(1, 2 * order)]


@pytest.mark.parametrize("method", METHODS)
def test_daubechies_filters_match_pywavelets(method):
    for order in range(1, 39):
        taps = spectral_factor(daubechies_lags(order), method=method).taps
        np.testing.assert_allclose([float(tap) for tap in taps], pywt.Wavelet(f"db{order}").rec_lo, rtol=1e-14)


@st.composite
def known_factors(draw):
    """A minimum-phase c built from its roots, and a kernel in which some of them are reflected in the circle."""
    moduli = st.sampled_from([1, Fraction(1, 2), Fraction(9, 10), Fraction(1, 10**20)]) | st.sampled_from(
        [3, 8, 16, 30]
    ).map(lambda power: 1 - Fraction(1, 10**power))
    cosines = st.integers(-9, 9).map(lambda n: Fraction(n, 10)) | st.just(1 - Fraction(1, 10**12))
    factors = []
    for rho in draw(st.lists(moduli, max_size=4)):
        factor = draw(st.sampled_from([[1, rho], [1, -rho]]) | cosines.map(lambda c, r=rho: [1, -2 * c * r, r * r]))
        factors += [factor] * draw(st.integers(1, 3))
    scale = [Fraction(10) ** draw(st.sampled_from([0, -300, 300]))]
    mixed = times(scale, *(factor[::-1] if draw(st.booleans()) else factor for factor in factors))
    delay = [0] * draw(st.integers(0, 2))
    return delay + mixed, times(scale, *factors) + delay


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=60)
@given(known=known_factors(), digits=st.sampled_from([1, 4, 15, 50, 130]))
def test_bound_holds_against_a_factor_known_exactly(method, known, digits):
    kernel, truth = known
    factor = merge_kernels([3 * x for x in kernel], [-4 * x for x in kernel], digits=digits, method=method)
    assert_encloses(factor, [5 * x for x in truth])


@settings(max_examples=25)
@given(st.lists(st.lists(st.integers(-9, 9), min_size=1, max_size=7), min_size=2, max_size=4))
def test_agrees_with_roots_found_by_arb(kernels):
    lags = [int(lag) for lag in summed_autocorrelation(*kernels)]
    with flint.ctx.workprec(400):
        monic = flint.acb_poly([1])
        for root, multiplicity in flint.fmpz_poly(lags[:0:-1] + lags).complex_roots():
            share = multiplicity // 2 if abs(root).contains(1) else multiplicity if abs(root) > 1 else 0
            monic *= flint.acb_poly([1, -1 / root]) ** share if share else 1
        shape = [monic[k].real for k in range(len(lags))]
        gain = (lags[0] / sum(x * x for x in shape)).sqrt()
        truth = [Fraction(str((gain * x).mid().fmpq())) for x in shape]
    for method in METHODS:
        assert_encloses(merge_kernels(*kernels, method=method), truth, slack=Fraction(1, 10**90))


FLOAT_KERNELS = st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=8)


@settings(max_examples=60)
@given(FLOAT_KERNELS, FLOAT_KERNELS, st.sampled_from([3, 50]))
@example([1, 1, 5e-324], [1, 1], 3)  # float64 settles at once on a root that is all but on the circle
@example([1e300] + [1e-300] * 6 + [1e300], [1e-300], 50)
@example([math.comb(16, k) for k in range(17)], [1e-300], 50)
def test_any_floats(a, b, digits):
    factor = merge_kernels(a, b, digits=digits)
    assert_autocorrelation(factor)
    assert_agree(factor, merge_kernels(b[::-1], a, digits=digits + 20, method="roots"))


@pytest.mark.parametrize("kind", ["two kernels", "one kernel", "linear phase", "stop band", "near the circle"])
def test_methods_agree_on_long_kernels(kind):
    rng, n = np.random.default_rng(0), np.arange(-40, 41)
    low_pass, rho = np.sinc(0.3 * n) * np.cos(n * np.pi / 82) ** 2, 1 - Fraction(1, 10**30)
    a, b = {
        "two kernels": rng.standard_normal((2, 150)),
        "one kernel": (rng.standard_normal(150), [0]),
        "linear phase": (low_pass, [0]),
        "stop band": (low_pass, [1e-12]),
        "near the circle": [times([1, -rho, rho * rho], rng.standard_normal(40)) for _ in range(2)],
    }[kind]
    by_roots = merge_kernels(a, b, method="roots")
    assert_autocorrelation(by_roots)
    assert_agree(by_roots, merge_kernels(a, b, method="newton"))


def test_4096_taps():
    rng = np.random.default_rng(1)
    kernel = [int(x) for x in rng.integers(-9, 10, 4096)]
    kernel[0] = sum(map(abs, kernel)) + 1  # so it has no root in the disc
    assert_encloses(merge_kernels(kernel[::-1], [0]), kernel)


@pytest.mark.parametrize("method", METHODS)
def test_thousands_of_digits(method):
    factor = merge_kernels([1, 2], [3, -5], digits=5000, method=method)
    low, high = (Fraction(math.isqrt(square * 10**10100), 10**5050) for square in (13, 65))
    assert_encloses(factor, [(low + high) / 2, (low - high) / 2], slack=Fraction(1, 10**5040))


@pytest.mark.parametrize("method", ["roots", "newton"])
def test_each_method_stops_at_its_own_budget(method, monkeypatch):
    monkeypatch.setattr(theory.factor.factorisation, "WORK_BUDGET", 1e4)
    a, b = [1, 4, 6, 4, 1], ["1e-20"]
    with pytest.raises(NotConverged, match="work budget"):
        merge_kernels(a, b, method=method)
    assert_autocorrelation(merge_kernels(a, b))
    assert_autocorrelation(merge_kernels(range(20), [1, 2]))
    monkeypatch.setattr(theory.factor.factorisation, "AUTO_BUDGET", 1e4)
    with pytest.raises(NotConverged, match="minimum_phase"):
        merge_kernels(a, b)


def test_long_strides_reach_a_root_pair_within_1e_100_of_the_circle(monkeypatch):
    monkeypatch.setattr(theory.factor.factorisation, "WORK_BUDGET", 5e6)  # halving the distance would take 300 steps
    rho = 1 - Fraction(1, 10**100)
    kernel = times([1, -rho, rho * rho], [40, *np.random.default_rng(4).integers(-1, 2, 30).tolist()])
    assert_encloses(merge_kernels(kernel[::-1], method="newton"), kernel)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("lags", "frequency", "value"),
    [
        ([-2], 0, -2),
        ([0, 1], math.pi, -2),
        ([1, "-0.6"], 0, -0.2),
        ([1, 0, 1], math.pi / 2, -1),
        ([-2, 1], math.pi, -4),
        ([2 - Fraction(1, 10**200), 1], math.pi, -1e-200),
        ([86 - Fraction(1, 10**60), -60, 25], math.acos(0.6), -1e-60),
    ],
)
def test_negative_spectrum_says_where_and_by_how_much(lags, frequency, value, method):
    with pytest.raises(NegativeSpectrum, match="not nonnegative") as raised:
        spectral_factor(lags, method=method)
    error = pickle.loads(pickle.dumps(raised.value))
    assert float(error.frequency) == pytest.approx(frequency, abs=1e-12)
    assert float(error.value) == pytest.approx(value, rel=1e-9, abs=0)
    assert mpmath.nstr(error.value, 6) in str(error)


@pytest.mark.parametrize("depth", [Fraction(1), Fraction(1, 10**20), Fraction(1, 10**120)])
def test_narrow_dip_in_a_long_spectrum(depth):
    lags = list(
        summed_autocorrelation(times([5, -6, 5], [200, *np.random.default_rng(2).integers(-2, 3, 90).tolist()]))
    )
    lags[0] -= depth
    with pytest.raises(NegativeSpectrum) as raised:
        spectral_factor(lags)
    assert float(raised.value.frequency) == pytest.approx(math.acos(0.6))
    assert float(raised.value.value) == pytest.approx(-float(depth), rel=1e-6, abs=0)


def test_deepest_of_many_dips_is_reported():
    box = np.ones(129) / 129
    lags = np.correlate(box, box, "full")[128:]
    with pytest.raises(NegativeSpectrum) as raised:
        spectral_factor(lags)
    lift = spectral_factor(lags, tolerance=1e-9).lift
    assert lift == -to_fraction(raised.value.value) * Fraction(17, 16)


@settings(max_examples=40)
@given(st.lists(st.integers(-5, 5), min_size=1, max_size=6), st.integers(0, 12), st.sampled_from(METHODS))
def test_refuses_exactly_the_spectra_that_go_negative(tail, first, method):
    lags = [first, *tail]
    t = np.linspace(0, np.pi, 4001)
    spectrum = 2 * np.cos(np.outer(t, range(len(lags)))) @ lags - first
    if spectrum.min() < -1e-9:
        with pytest.raises(NegativeSpectrum) as raised:
            spectral_factor(lags, method=method)
        assert spectrum.min() - 1e-3 < raised.value.value <= spectrum.min() + 1e-9
    else:
        assert_autocorrelation(spectral_factor(lags, method=method))


@pytest.mark.parametrize("method", METHODS)
def test_tolerance_lifts_a_rounded_spectrum_by_what_it_needs(method):
    rng, lifted = np.random.default_rng(3), 0
    for length in (1, 2, 3, 5, 8, 13, 21, 80):
        kernel = np.convolve([1, -1.2, 1], rng.standard_normal(length))
        lags = np.correlate(kernel, kernel, "full")[len(kernel) - 1 :]
        factor = spectral_factor(lags, tolerance=1e-9, method=method)
        assert factor.autocorrelation == (Fraction(lags[0]) + factor.lift, *map(Fraction, lags[1:]))
        assert_autocorrelation(factor)
        if factor.lift:
            lifted += 1
            with pytest.raises(NegativeSpectrum):
                spectral_factor([Fraction(lags[0]) + factor.lift * Fraction(9, 10), *lags[1:]])
    assert 0 < lifted < 8


def test_tolerance_is_a_hard_limit():
    assert_encloses(spectral_factor([1, 1], tolerance=1), [1, 1])
    for tolerance in (0, "0.5", "0.9999999"):
        with pytest.raises(NegativeSpectrum, match=r"negative, -1\.0,"):
            spectral_factor([1, 1], tolerance=tolerance)


def test_result_is_a_frozen_picklable_record():
    factor = merge_kernels([1, 2, 3], [0, 1, -1])
    assert pickle.loads(pickle.dumps(factor)) == factor
    assert pickle.loads(pickle.dumps(factor.pairing())) == factor.pairing()
    assert repr(factor).startswith("SpectralFactor(taps=[3.57506889454, 1.58578643763, 0.839144667837], error_bound=")
    assert all(isinstance(x, mpmath.mpf) for x in (*factor.taps, factor.error_bound))
    with pytest.raises(dataclasses.FrozenInstanceError):
        factor.taps = ()
    error = pickle.loads(pickle.dumps(NotConverged("stopped", 1.0, 2.0)))
    assert (str(error), error.lower, error.upper) == ("stopped", 1.0, 2.0)


@pytest.mark.parametrize("method", METHODS)
def test_neither_reads_nor_changes_global_precision(method, capsys):
    a, b = [1, 2, 3, 4], [0, 1, -1]
    usual = merge_kernels(a, b, method=method)
    pairing = usual.pairing()
    with mpmath.workprec(7), flint.ctx.workprec(9):
        assert merge_kernels(a, b, method=method) == usual
        assert usual.pairing() == pairing
        assert (mpmath.mp.prec, flint.ctx.prec) == (7, 9)
    assert capsys.readouterr() == ("", "")


def test_factoring_loads_no_heavy_library():
    script = "import sys, theory; theory.merge_kernels([1, 2], [3]).pairing(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "theory.factor.newton" in loaded
    assert not {"sympy", "scipy", "torch", "cvxpy", "matplotlib"} & set(loaded)


@pytest.mark.parametrize("length", [2, 5, 40])
@pytest.mark.parametrize("unit", [1, 1 + 2j])
def test_the_bound_is_the_rounding_even_for_the_widest_balls_that_a_route_may_give(length, unit):
    """Newton's method starts from floats, so how far it overshoots the bits asked for depends on the processor."""
    shape = [9, *(unit * (k % 5 + 1) for k in range(length - 1))]
    energy, size = sum(round(abs(tap) ** 2) for tap in shape), sum(map(abs, shape))

    def bound(slack):
        def balls(bits):
            radius = flint.arb(0, flint.arb((1, -bits - slack)) * size)
            if unit == 1:
                return flint.arb_poly([tap + radius for tap in shape])
            return flint.acb_poly([tap + flint.acb(radius, radius) for tap in shape])

        return to_fraction(proved_taps(balls, length - 1, Fraction(energy, 49), 180)[1])

    assert bound(0) <= bound(100) * (1 + Fraction(1, 2**16))
