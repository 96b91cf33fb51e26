"""Any witnesses, optimal or not, prove the bounds that their definitions give, and nothing tighter. No solver runs."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import entr

from tests.numerics.geometries import architectures, patch_tensor
from theory import InvalidCertificate, check_certificate
from theory.architecture import Architecture
from theory.certificates import dominance, patches
from theory.certificates.format import read_certificate
from theory.certificates.losses import gain_below, loss_above
from theory.certificates.upper import upper_bound

KINDS = ["norm", "margin", "interpolate", "squared", "hinge", "logistic"]
NETS = [
    Architecture.of((2, 5), 2),
    Architecture.of((2, 3, 2), (3, 2)),
    Architecture.of((1, 3, 4), (2, 3)),
    Architecture.of((2, 6), 3, stride=2, dilation=3),
    Architecture.of((1, 4, 3), 2, [(1, 0), (2, 1)], (1, 2), (2, 1)),
    Architecture.of((2, 9), 2, "valid", 3),
]
STEP = 1e-9  # far above the rounding of the floating-point definitions below


def witnessed(kind, net, bias, seed):
    """Return a certificate with drawn witnesses, stating 0 and a huge number, and the bounds that they give."""
    rng, tensor = np.random.default_rng(seed), patch_tensor(net)
    read = tensor.any(axis=(0, 1))
    conv, linear = rng.standard_normal((2, net.side)), 3 * rng.standard_normal((2, tensor.shape[1]))
    realised = np.einsum("ck,cm,kmd->d", conv, linear, tensor)
    w = realised + 0.3 * rng.standard_normal(len(read)) * read
    taps = 1 if net.is_circulant else math.prod(net.kernel_size)

    def by_single_taps(e):
        return 2 * math.sqrt(net.pixels * taps) * np.linalg.norm(e.reshape(net.inputs, -1), axis=1).sum()

    def dual_norm(z):
        return np.linalg.norm(tensor @ z, 2) / 2

    norm = 2 * np.linalg.norm(conv) * np.linalg.norm(linear) + by_single_taps(w - realised)
    problem = {"kernel_size": list(net.kernel_size), **net.keywords}
    witnesses = {"conv": conv.reshape(2, net.inputs, *net.kernel_size), "linear": linear.reshape(2, *net.positions)}
    if kind == "norm":
        z = w + rng.standard_normal(len(w)) * np.abs(w).max() / (4 * len(w))
        problem |= {"kind": "induced_norm", "predictor": w.reshape(net.shape)}
        witnesses["dual"] = z.reshape(net.shape)
        lower, upper = z @ w / dual_norm(z), norm
    else:
        count = 4 if kind != "interpolate" else min(4, read.sum())
        x, b = 5 * rng.standard_normal((count, len(w))), 0.7 * bias
        x *= (np.sign(x @ w) * np.resize([1, -1], count))[:, None]
        f = x @ w + b
        y = {"margin": np.sign(f), "hinge": np.array([1.0, -1, -1, 1]), "logistic": np.array([1.0, -1, -1, 1])}.get(
            kind, f + rng.standard_normal(count)
        )
        beta = np.sign(y) * rng.uniform(0.05, 1, count) * rng.choice([0.2, 0.6])
        stored = beta if kind in ("squared", "interpolate") else beta * y
        witnesses |= {"predictor": w.reshape(net.shape), "dual": 3 * stored, "dual_tail": -2 * stored, "bias": b}
        problem |= {"kind": "fit", "samples": x.reshape(count, *net.shape), "labels": y, "bias": bias, "loss": kind}
        if bias:
            positive, negative = beta[beta > 0].sum(), -beta[beta < 0].sum()
            beta = beta * np.where(beta > 0, negative, positive) / max(positive, negative)
        radius = dual_norm(beta @ x)
        if kind in ("margin", "interpolate"):
            lower = beta @ y / radius if radius else 0.0
            if kind == "margin":
                problem["kind"], upper = "max_margin", norm / (y * f).min()
            else:
                centre = np.eye(count) - bias / count
                upper = norm + by_single_taps(np.linalg.pinv(centre @ (x * read), 1e-10) @ centre @ (y - f))
        else:
            problem["penalty"] = penalty = (radius or 1.0) * rng.choice([0.4, 3.0])
            witnesses["dual_norm"] = radius * (1 + STEP / 100)
            a = count * beta / max(1, radius / penalty, count * np.abs(beta).max() * (kind != "squared"))
            losses = {"squared": (f - y) ** 2, "hinge": np.maximum(0, 1 - y * f), "logistic": np.logaddexp(0, -y * f)}
            p = np.clip(a * y, 0, 1)
            gains = {"squared": a * y - a**2 / 4, "hinge": p, "logistic": entr(p) + entr(1 - p)}
            lower, upper = gains[kind].mean(), losses[kind].mean() + penalty * norm
    problem, witnesses = ({k: np.array(v).tolist() for k, v in part.items()} for part in (problem, witnesses))
    stated = {"format": "convcost-certificate", "version": 2, "lower": 0.0, "upper": 1e300}
    return stated | {"problem": problem, "witnesses": witnesses}, float(lower), float(upper)


def assert_proves_just(certificate, lower, upper):
    proved = check_certificate(certificate | {"lower": lower * (1 - STEP), "upper": upper * (1 + STEP)})
    assert (proved.lower, proved.upper) == (lower * (1 - STEP), upper * (1 + STEP))
    with pytest.raises(InvalidCertificate, match="stated upper bound"):
        check_certificate(certificate | {"upper": upper * (1 - STEP)})
    with pytest.raises(InvalidCertificate, match="stated lower bound"):
        check_certificate(certificate | {"lower": max(lower * (1 + STEP), 1e-300)})


@pytest.mark.parametrize("index", range(len(NETS)))
@pytest.mark.parametrize(("kind", "bias"), [("norm", False)] + [(kind, b) for kind in KINDS[1:] for b in (False, True)])
def test_witnesses_prove_just_their_bounds(kind, bias, index):
    certificate, lower, upper = witnessed(kind, NETS[index], bias, index)
    assert lower > 0
    assert_proves_just(certificate, lower, upper)


@given(st.sampled_from(KINDS), architectures().filter(lambda net: net.coverage().any()), st.booleans(), st.integers(0))
def test_on_any_architecture(kind, net, bias, seed):
    assert_proves_just(*witnessed(kind, net, bias, seed))


def test_the_gram_matrix_of_positions_serves_past_the_limit_and_in_blocks(monkeypatch):
    monkeypatch.setattr(patches, "MAX_SIDE", 5)
    monkeypatch.setattr(patches, "_BLOCK_ENTRIES", 7)
    assert_proves_just(*witnessed("norm", Architecture.of((3, 5), 3), False, 0))


@pytest.mark.parametrize("kind", ["squared", "hinge", "logistic"])
@pytest.mark.parametrize("factor", [1 - 1e-6, 0.0, -1.0])
def test_an_understated_dual_norm_is_rejected(kind, factor):
    certificate, lower, _ = witnessed(kind, NETS[0], False, 0)
    certificate["witnesses"]["dual_norm"] *= factor
    with pytest.raises(InvalidCertificate, match="stated lower bound"):
        check_certificate(certificate | {"lower": lower / 1000})


def tiny(kind, witnesses, lower, upper, **problem):
    """A certificate at K = D = 1, where the norm of w is 2 |w|, with a network of zeros."""
    geometry = {"kind": kind, "kernel_size": [1], "padding": "circular", "stride": 1, "dilation": 1, "bias": False}
    witnesses = {"conv": [[[0]]], "linear": [[0]], "predictor": [[0]]} | witnesses
    stated = {"format": "convcost-certificate", "version": 2, "lower": lower, "upper": upper}
    return stated | {"problem": geometry | problem, "witnesses": witnesses}


def test_a_network_of_zeros_pays_for_all_of_the_predictor():
    witnesses = {"linear": [[0] * 4], "dual": [[3, 0, 4, 0]]}
    assert check_certificate(tiny("induced_norm", witnesses, 19.99, 20, predictor=[[3, 0, 4, 0]])).upper == 20
    with pytest.raises(InvalidCertificate, match="upper"):
        check_certificate(tiny("induced_norm", witnesses, 0, math.nextafter(20, 0), predictor=[[3, 0, 4, 0]]))


@pytest.mark.parametrize("dual", [-1, 0])
def test_a_dual_point_that_faces_away_proves_nothing(dual):
    with pytest.raises(InvalidCertificate, match="lower"):
        check_certificate(tiny("induced_norm", {"dual": [[dual]]}, 1e-9, 2, predictor=[[1]]))
    assert check_certificate(tiny("induced_norm", {"dual": [[dual]]}, 0, 2, predictor=[[1]])).lower == 0


def test_a_loss_that_no_predictor_lowers_is_proved_exactly():
    problem = {"samples": [[[1]], [[1]]], "labels": [1, -1], "loss": "hinge", "penalty": 1}
    proved = check_certificate(tiny("fit", {"dual": [0.5, 0.5], "dual_norm": 0}, 1, 1, **problem))
    assert proved.lower == proved.upper == 1


def test_a_margin_of_zero_does_not_separate_and_a_weight_of_zero_is_allowed():
    witnesses = {"dual": [1, 0], "predictor": [[1]]}
    assert check_certificate(tiny("max_margin", witnesses, 3.9, 4, samples=[[[0.5]], [[1]]], labels=[1, 1])).upper == 4
    with pytest.raises(InvalidCertificate, match="does not separate"):
        check_certificate(tiny("max_margin", witnesses, 0, 9, samples=[[[1]], [[0]]], labels=[1, 1]))


@pytest.mark.parametrize(
    ("samples", "labels", "bias", "value"),
    [
        ([1, 1, 2], [3, 3, 6], False, 6),
        ([0, 4, 2], [0, 1, 0.5], False, 0.5),
        ([1, 1, 3], [5, 5, 6], True, 1),
        ([1, 2], [7, 7], True, 0),
        ([1, 1], [3, math.nextafter(3, 4)], False, None),
        ([0], [1], False, None),
        ([2, 2], [1, 2], True, None),
    ],
)
def test_dependent_samples_must_agree_exactly(samples, labels, bias, value):
    problem = {"samples": [[[x]] for x in samples], "labels": labels, "loss": "interpolate", "bias": bias}
    witnesses = {"dual": [0] * len(labels), "bias": 0}
    if value is None:
        with pytest.raises(InvalidCertificate, match="interpolates the samples exactly"):
            check_certificate(tiny("fit", witnesses, 0, 1e300, **problem))
    else:
        assert check_certificate(tiny("fit", witnesses, 0, value, **problem)).upper == value
        with pytest.raises(InvalidCertificate, match="upper"):
            check_certificate(tiny("fit", witnesses, 0, math.nextafter(value, -1), **problem))


def test_weight_on_a_pixel_that_no_tap_reads_has_no_bound():
    certificate = tiny("induced_norm", {"dual": [[1, 0]]}, 0, 1e300, predictor=[[1, 1e-300]], stride=2)
    with pytest.raises(InvalidCertificate, match="no tap reads"):
        check_certificate(certificate)


@pytest.mark.parametrize("net", NETS[:2])
@pytest.mark.parametrize("fault", [1.001, 0.999])
def test_the_floating_point_factor_is_not_trusted(net, fault, monkeypatch):
    certificate, lower, _ = witnessed("norm", net, False, 0)
    real = dominance._rounded, np.linalg.cholesky
    monkeypatch.setattr(dominance, "_rounded", lambda factor: real[0](factor * fault))
    monkeypatch.setattr(np.linalg, "cholesky", lambda matrix: real[1](matrix + 3e-4 * np.eye(len(matrix))))
    with pytest.raises(InvalidCertificate, match="lower bound"):
        check_certificate(certificate | {"lower": lower * (1 + 1e-4)})


@pytest.mark.parametrize("index", range(len(NETS)))
def test_the_stated_allowance_is_enough_room(index):
    certificate, lower, _ = witnessed("norm", NETS[index], False, 0)
    lower *= 1 - 2 * dominance.rounding_allowance(NETS[index])
    assert check_certificate(certificate | {"lower": lower}).lower == lower
    assert dominance.rounding_allowance(NETS[index]) < 1e-14


@pytest.mark.parametrize("value", [Fraction(0), Fraction(1, 3), Fraction(1), Fraction(1, 10**60), Fraction(10**400)])
def test_the_logistic_bounds_are_rounded_outward(value):
    with mpmath.workdps(200):

        def real(number):
            return mpmath.mpf(number.numerator) / number.denominator

        width = mpmath.mpf(10) ** -30
        for label in (1, -1):
            margin = label * real(value)
            exact = max(0, -margin) + mpmath.log1p(mpmath.exp(-min(abs(margin), 2000)))
            assert exact <= real(loss_above("logistic", [value], [label])) <= exact * (1 + width) + 5e-324
        if value <= 1:
            exact = -sum(p * mpmath.log(p) for p in (real(value), 1 - real(value)) if p)
            for share in (value, 1 - value):
                assert exact * (1 - width) <= real(gain_below("logistic", [-share], [-1])) <= exact


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (((1, 4097), 4096), None),
        (((2, 4096), 4095), None),
        (((1, 5000), 5000), None),
        (((1, 2**25), 16), None),
        (((1, 4098), 4097), "up to 4096"),
        (((1, 5000), 5000, "full"), "up to 4096"),
        (((1, 2**20), 256, "same"), None),
        (((1, 2**20), 257, "same"), "268,435,456"),
        (((1, 2), 1, 2**23 - 1, 2**20), None),
        (((1, 3), 1, 2**23 - 1, 2**20), "16,777,216"),
    ],
)
def test_the_limits(arguments, message):
    if message is None:
        assert patches.check_size(Architecture.of(*arguments)) is None
    else:
        with pytest.raises(ValueError, match=message):
            patches.check_size(Architecture.of(*arguments))


@pytest.mark.parametrize(
    ("kind", "part", "change", "message"),
    [
        ("hinge", "problem", {"labels": [1, -1, 2, 1]}, "1 or -1"),
        ("logistic", "problem", {"labels": [1, -1, 0, 1]}, "1 or -1"),
        ("hinge", "problem", {"penalty": 0}, "positive"),
        ("hinge", "problem", {"loss": "huber"}, '"loss" must be'),
        ("hinge", "problem", {"bias": 1}, "true or false"),
        ("hinge", "problem", {"padding": "reflect"}, "padding='reflect'"),
        ("hinge", "problem", {"stride": None}, "stride=None"),
        ("hinge", "problem", {"stride": 2}, '"linear" has shape'),
        ("hinge", "witnesses", {"dual_tail": [-9, 0, 0, 0]}, "negative"),
        ("hinge", "witnesses", {"predictor": [1]}, r'"predictor" has shape \(1,\), not \(2, 5\)'),
        ("hinge", "witnesses", {"conv": [[[[1, 1], [1, 1]]]]}, r"not \(any, 2, 2\)"),
        ("hinge", "witnesses", {"bias": 0, "dual": [True, 1.0, 1.0, 1.0]}, "finite float64"),
        ("hinge", "problem", {"samples": [[[]]]}, '"samples" has shape'),
        ("hinge", "problem", {"kernel_size": [0]}, "positive integers"),
        ("hinge", None, {"version": 1}, '"kind" must be'),
        ("norm", None, {"version": 0}, "version 0"),
        ("norm", None, {"version": True}, "version True"),
    ],
)
def test_a_malformed_field_of_version_2_is_named(kind, part, change, message):
    certificate, lower, _ = witnessed(kind, NETS[0], False, 0)
    (certificate[part] if part else certificate).update(change)
    with pytest.raises(InvalidCertificate, match=message):
        check_certificate(certificate | {"lower": lower / 2})


def test_a_problem_says_and_compares_all_that_defines_it():
    problems = [check_certificate(witnessed(kind, NETS[4], True, 0)[0]).problem for kind in KINDS]
    assert len({*problems, check_certificate(witnessed("norm", NETS[4], True, 0)[0]).problem}) == len(KINDS)
    assert problems[0] != check_certificate(witnessed("norm", NETS[4], True, 1)[0]).problem
    assert str(problems[2]) == (
        "the least norm that interpolates 4 samples of size 4x3 with 1 input channel, at kernel size 2x2, "
        "zero padding (1, 0) x (2, 1), stride 1x2, dilation 2x1, with a free bias"
    )
    assert f"hinge loss plus {problems[4].penalty!r} times the norm" in str(problems[4])
    margin = check_certificate(witnessed("margin", NETS[0], False, 0)[0]).problem
    assert str(margin) == "the max-margin value of 4 samples of size 5 with 2 input channels, at kernel size 2"
    assert [problem.kind for problem in problems[:3]] == ["induced_norm", "max_margin", "fit"]
    assert not margin.data.flags.writeable


def test_weights_of_one_unit_in_the_last_place_are_balanced_too():
    ulp = 2.0**-52
    witnesses = {"dual": [1 + ulp, 1 + 2 * ulp], "dual_tail": [-1, -1], "predictor": [[1]], "bias": -2}
    certificate = tiny("max_margin", witnesses, 1.999, 2, samples=[[[3]], [[1]]], labels=[1, -1], bias=True)
    assert check_certificate(certificate).lower == 1.999
    with pytest.raises(InvalidCertificate, match="lower"):
        check_certificate(certificate | {"lower": 2.001})


@pytest.mark.parametrize(
    ("samples", "labels", "bias", "square"),
    [([[1, 0, 0], [0, 0, 1]], [2.0**63, -1], False, 12 * (4**63 + 1)), ([[1, 0, 0]], [5], True, 0)],
)
def test_an_interpolant_is_exact_whatever_its_integers(samples, labels, bias, square):
    problem = {"samples": [[x] for x in samples], "labels": labels, "loss": "interpolate", "bias": bias}
    witnesses = {"dual": [0] * len(labels), "bias": 0, "linear": [[0] * 3], "predictor": [[0] * 3]}
    certificate = read_certificate(tiny("fit", witnesses, 0, 0, **problem))[0]
    assert square <= upper_bound(certificate) ** 2 <= square * (1 + Fraction(1, 2**60))


def test_a_weight_of_one_unit_in_the_last_place_counts():
    witnesses = {"dual": [1 + 2.0**-52], "dual_tail": [-1], "predictor": [[1]]}
    with pytest.raises(InvalidCertificate, match="lower"):
        check_certificate(tiny("max_margin", witnesses, 2.001, 3, samples=[[[1]]], labels=[1]))
