"""Pools, several outputs, sample weights, biases and torch's decays: what witnesses prove, and forgeries cannot."""

import json
import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import entr, logsumexp

from numerics import Network, fit, induced_norm, max_margin
from tests.numerics.geometries import architectures, patch_tensor, pool_matrix, pooled_architectures
from tests.theory.certificates.test_checker import SAMPLES
from tests.theory.certificates.test_witnesses import STEP, assert_proves_just
from theory import InvalidCertificate, check_certificate
from theory.architecture import Architecture

NETS = [
    Architecture.of((2, 5), 2),
    Architecture.of((1, 4), 4),
    Architecture.of((1, 4, 5), 2, "same", pool=(2, [(0, 3, 3), (2, 5, 4)])),
    Architecture.of((2, 6), 3, stride=2, pool="global"),
]
BIASES = {
    "none": {"penalty": 0.3, "bias": False},
    "free": {"penalty": 0.3, "bias": True},
    "penalised": {"penalty": 0.3, "bias": True, "bias_penalty": 0.7, "conv_bias": True},
    "decayed": {"bias": True, "weight_decay": {"conv": 0.2, "linear": 3.0, "conv_bias": 0.05, "linear_bias": 0.9}},
    "free in the convolution": {
        "bias": True,
        "weight_decay": {"conv": 0.2, "linear": 3.0, "conv_bias": 0.0, "linear_bias": 0.9},
    },
}
COUNT = 6


def drawn_labels(loss, outputs, rng):
    """Return labels, and dual weights of the right signs whose columns add up to 0."""
    if loss == "cross_entropy":
        y = np.eye(outputs)[np.arange(COUNT) % outputs]
        flows = rng.uniform(0.01, 0.1, (outputs, outputs))
        beta = -(y @ (flows + flows.T)) / (y @ y.sum(axis=0))[:, None]
        return y, beta - y * beta.sum(axis=1, keepdims=True)
    half = rng.choice([-1.0, 1.0], (COUNT // 2, outputs)) * rng.uniform(0.01, 0.1, (COUNT // 2, outputs))
    beta = np.vstack([half, -half])
    return (10 * beta if loss == "squared" else np.sign(beta)), beta


def witnessed(loss, one, outputs, biases, weighted, seed):
    """Return a certificate with drawn witnesses, and the bounds that the definitions give in torch's units."""
    rng, stated, root = np.random.default_rng(seed), BIASES[biases], math.sqrt(one.pixels)
    decay = stated.get("weight_decay") or {
        "conv": 2 * root * stated["penalty"],
        "linear": 2 * root * stated["penalty"],
        "conv_bias": 2 * root * stated["penalty"] if "conv_bias" in stated else None,
        "linear_bias": 2 * stated.get("bias_penalty", 0) if stated["bias"] else None,
    }
    is_free, columns = 0 in decay.values(), outputs or 1
    x, weights = rng.standard_normal((COUNT, *one.shape)), rng.uniform(0.2, 5, COUNT) if weighted else np.ones(COUNT)
    omega = (weights / weights.sum())[:, None] / (1 if loss == "cross_entropy" else columns)
    patches = root * np.einsum("kqp,np->nkq", patch_tensor(one), x.reshape(COUNT, -1))
    constant = pool_matrix(one).sum(axis=0) * bool(decay["conv_bias"])

    conv, conv_bias = rng.standard_normal((2, one.side)), rng.standard_normal(2)
    linear, bias = rng.standard_normal((2, columns, len(constant))), rng.standard_normal(columns) * stated["bias"]
    hidden = np.einsum("ck,nkq->ncq", conv, patches) + np.outer(conv_bias, constant)
    f = np.einsum("ncq,cmq->nm", hidden, linear) + bias
    first = decay["conv"] * np.square(conv).sum() + (decay["conv_bias"] or 0) * np.square(conv_bias).sum()
    upper = math.sqrt(first * decay["linear"]) * np.linalg.norm(linear)
    upper += 0 if is_free else (decay["linear_bias"] or 0) / 2 * bias @ bias

    y, beta = drawn_labels(loss, columns, rng)
    if not is_free:
        beta = beta * rng.uniform(0.5, 1.5, (COUNT, 1))
    gain = math.sqrt(decay["conv"] / (decay["conv_bias"] or 1))
    matrix = np.vstack([np.einsum("nm,nkq->kmq", beta, patches), gain * np.outer(beta.sum(axis=0), constant)[None]])
    size = np.linalg.norm(matrix.reshape(len(matrix), -1), 2) * (1 + STEP / 100) + 1e-13
    a = beta / omega
    excess = max(1, size / math.sqrt(decay["conv"] * decay["linear"]), np.abs(a).max() * (loss != "squared"))
    a /= excess
    if loss == "cross_entropy":
        losses, gains = logsumexp(f, axis=1, keepdims=True) * y - f * y, entr(np.clip(y - a, 0, 1))
    elif loss == "logistic":
        losses, gains = np.logaddexp(0, -y * f), entr(a * y) + entr(np.clip(1 - a * y, 0, 1))
    else:
        losses, gains = (f - y) ** 2, a * y - a**2 / 4
    upper += (omega * losses).sum()
    lower = (omega * gains).sum()
    if decay["linear_bias"] and not is_free:
        lower -= np.square(beta.sum(axis=0) / excess).sum() / (2 * decay["linear_bias"])

    net = replace(one, outputs=outputs)
    layer, per_sample = net.stacked, (COUNT, *net.output_shape)
    witnesses = {
        "conv": root * conv.reshape(2, one.inputs, *layer.kernel_size),
        "conv_bias": root * conv_bias,
        "linear": linear.reshape(2, *layer.positions),
        "predictor": root * np.einsum("ck,cmq,kqp->pm", conv, linear, patch_tensor(one)),
        "bias": bias.reshape(net.output_shape),
        "dual": (beta if loss == "squared" else np.abs(beta)).reshape(per_sample),
        "dual_norm": size / (2 * root),
    }
    witnesses["predictor"] = witnesses["predictor"].reshape(one.inputs, -1, columns).swapaxes(1, 2).reshape(layer.shape)
    problem = {"kind": "fit", "loss": loss, "kernel_size": list(one.kernel_size), "channels": None, "outputs": outputs}
    problem |= {"samples": x.tolist(), "labels": y.reshape(per_sample).tolist(), **one.keywords, **stated}
    if weighted:
        problem["sample_weight"] = weights.tolist()
    parts = {"problem": problem, "witnesses": {name: np.array(each).tolist() for name, each in witnesses.items()}}
    return {"format": "convcost-certificate", "version": 3, "lower": 0.0, "upper": 1e300, **parts}, lower, upper


@pytest.mark.parametrize("index", range(len(NETS)))
@pytest.mark.parametrize("biases", BIASES)
@pytest.mark.parametrize(("loss", "outputs"), [("cross_entropy", 3), ("logistic", 2), ("squared", None)])
def test_witnesses_prove_just_their_bounds(loss, outputs, biases, index):
    certificate, lower, upper = witnessed(loss, NETS[index], outputs, biases, index % 2, index)
    assert lower > 0
    assert_proves_just(certificate, lower, upper)


@settings(max_examples=60)
@given(
    st.sampled_from([("cross_entropy", 2), ("cross_entropy", 3), ("logistic", None), ("squared", 1), ("squared", 2)]),
    st.one_of(architectures(), pooled_architectures()),
    st.sampled_from(list(BIASES)),
    st.booleans(),
    st.integers(0),
)
def test_on_any_architecture(loss, net, biases, weighted, seed):
    assert_proves_just(*witnessed(loss[0], net, loss[1], biases, weighted, seed))


@cache
def _solved():
    rng = np.random.default_rng(0)
    x, signs, weights = rng.standard_normal((9, 4, 4)), np.resize([1, -1], 9), rng.uniform(0, 3, 9)
    pooled = Network(rng.integers(-3, 4, (2, 1, 2)), rng.integers(-3, 4, (2, 2, 4)), shape=16, pool=4).predictor
    pooled = np.round(16 * pooled)
    rounded = Network(rng.normal(size=(2, 1, 2)), rng.normal(size=(2, 3)), shape=12, pool=4).predictor
    penalised = {"penalty": 0.02, "sample_weight": weights, "bias": True}
    return {
        "a norm with outputs": induced_norm(x[:3], 2, output_axis=0),
        "one channel for two outputs": induced_norm(x[:2, :, 0], 2, output_axis=0, padding="same", channels=1),
        "one channel for a pooled norm": induced_norm(
            Network([[[[1, 2], [0, -1]]]], rng.normal(size=(1, 2, 2)), shape=(4, 4), pool=2).predictor[0],
            2,
            pool=2,
            channels=1,
        ),
        "one channel for outputs in a tree": induced_norm(x[:2, :2], (1, 3), output_axis=0, channels=1),
        "a norm with a pool": induced_norm(pooled, 2, output_axis=0, channel_axis=1, pool=4),
        "a norm realised to rounding": induced_norm(rounded, 2, channel_axis=0, pool=4),
        "a margin": max_margin(x, signs, 3, pool=2, bias=True),
        "an interpolation": fit(x[:5], weights[:5], 3, loss="interpolate", pool=2, bias=True),
        "a weighted hinge": fit(x, signs, 2, loss="hinge", pool=2, **penalised),
        "one channel under a pool": fit(x, signs, 2, loss="logistic", pool=2, channels=1, **penalised),
        "a free bias": fit(x, np.arange(9) % 3, 2, loss="cross_entropy", **penalised),
        "labels in columns": fit(x, np.c_[signs, np.sort(signs)], 2, loss="logistic", **penalised),
        "penalised biases": fit(x, x[:, 0] + 3, 2, loss="squared", conv_bias=True, bias_penalty=0.1, **penalised),
        "the convolution's bias": fit(x, weights, 4, loss="squared", penalty=0.1, conv_bias=True),
    }


@cache
def _certificate(name):
    return json.dumps(_solved()[name].certificate(), allow_nan=False)


CASES = [
    *("a norm with outputs", "one channel for two outputs", "a norm with a pool", "a norm realised to rounding"),
    *("a margin", "an interpolation", "a weighted hinge", "one channel under a pool", "a free bias"),
    *("one channel for a pooled norm", "one channel for outputs in a tree"),
    *("labels in columns", "penalised biases", "the convolution's bias"),
]


@pytest.mark.parametrize("name", CASES)
def test_a_solvers_bracket_is_proved_and_no_more(name):
    result, certificate = _solved()[name], json.loads(_certificate(name))
    proof = check_certificate(certificate)
    assert proof.lower <= result.upper
    assert result.lower <= proof.upper <= proof.lower * (1 + 3e-6)
    assert proof.problem.architecture == result.architecture
    assert proof.problem.extensions
    assert (proof.problem.tolerance > 0) == (name in ("a norm realised to rounding", "one channel for a pooled norm"))
    for bound, factor in [("lower", 1 + 1e-5), ("upper", 1 - 1e-5)]:
        with pytest.raises(InvalidCertificate, match=f"stated {bound} bound"):
            check_certificate(certificate | {bound: result.value * factor})


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("a norm with a pool", {"pool": [[[4 * j, 4 * j + 4, 5] for j in range(4)]]}, "upper bound"),
        ("a norm with a pool", {"pool": [[[4 * j, 4 * j + 4, 3] for j in range(4)]]}, "bound"),
        ("a norm with a pool", {"pool": [[[0, 99, 1]]]}, "window"),
        ("a norm with a pool", {"pool": [[[0, 1, 2**30 - j] for j in range(50)]]}, "common multiple"),
        ("a norm with a pool", {"outputs": 3}, '"predictor" has shape'),
        ("a norm with a pool", {"sample_weight": [1]}, "needs a loss"),
        ("a norm realised to rounding", {"tolerance": 0}, "no network with this pool"),
        ("a norm realised to rounding", {"tolerance": 1e-30}, "misses by more"),
        ("a norm with outputs", {"tolerance": 1e-3}, '"tolerance" must be 0'),
        ("a margin", {"outputs": 1, "labels": [[1]] * 9}, "need a loss"),
        ("a weighted hinge", {"sample_weight": [1] * 9}, "bound"),
        ("a weighted hinge", {"sample_weight": [1] * 8 + [0]}, "positive"),
        ("a weighted hinge", {"bias_penalty": 1.0}, "upper bound"),
        ("a weighted hinge", {"bias_penalty": -1.0}, '"bias_penalty" must be'),
        ("a free bias", {"labels": [[1, 1, 0]] * 9}, "one 1 among zeros"),
        ("a free bias", {"labels": [[0.5, 0.5, 0]] * 9}, "one 1 among zeros"),
        (
            "a free bias",
            {"weight_decay": dict.fromkeys(["conv", "linear", "conv_bias", "linear_bias"], 1)},
            "contradicts",
        ),
        ("a free bias", {"weight_decay": dict.fromkeys(["conv", "linear", "conv_bias", "linear_bias"], 0)}, "positive"),
        ("penalised biases", {"bias_penalty": 0}, "lower bound"),
        ("penalised biases", {"conv_bias": False}, "upper bound"),
        ("penalised biases", {"conv_bias": 1}, "true or false"),
        ("penalised biases", {"bias": False}, '"bias_penalty" must be'),
    ],
)
def test_a_certificate_does_not_serve_another_problem(name, change, message):
    certificate = json.loads(_certificate(name))
    certificate["problem"].update(change)
    with pytest.raises(InvalidCertificate, match=message):
        check_certificate(certificate)


def test_a_bias_in_the_convolution_lowers_what_a_dual_point_proves():
    x, y = np.random.default_rng(1).standard_normal((6, 5)), np.arange(6.0) + 4
    certificate = fit(x, y, 2, loss="squared", penalty=0.1).certificate()
    certificate["problem"]["conv_bias"] = True
    certificate["witnesses"]["conv_bias"] = [0.0] * len(certificate["witnesses"]["conv"])
    assert fit(x, y, 2, loss="squared", penalty=0.1, conv_bias=True).upper < certificate["lower"]
    with pytest.raises(InvalidCertificate, match="lower bound"):
        check_certificate(certificate)


def test_a_tree_for_kernels_alone_does_not_serve_a_convolution_with_a_bias():
    x, y = np.random.default_rng(1).standard_normal((6, 2, 3)), np.arange(6.0) + 4
    options = {"loss": "squared", "penalty": 0.1, "channel_axis": 1, "channels": 1}
    certificate = fit(x, y, 1, **options).certificate()
    assert fit(x, y, 1, conv_bias=True, **options).upper < certificate["lower"]
    certificate["problem"]["conv_bias"], witnesses = True, certificate["witnesses"]
    witnesses["conv_bias"] = [0.0]
    with pytest.raises(InvalidCertificate, match="symmetry"):
        check_certificate(certificate)
    for (row,) in [*witnesses["symmetry"], *(node["split"] for node in witnesses["tree"] if "split" in node)]:
        row.append(0)
    with pytest.raises(InvalidCertificate, match="lower bound"):
        check_certificate(certificate)


def test_reversing_a_kernel_leaves_its_bias_in_place():
    x, y = np.random.default_rng(3).standard_normal((8, 4, 4)), np.arange(8.0) - 3
    certificate = fit(x, y, 2, loss="squared", penalty=0.1, conv_bias=True, channels=1).certificate()
    symmetric, antisymmetric = certificate["witnesses"]["symmetry"]
    assert symmetric[0][-1] != 0 == antisymmetric[0][-1]
    assert check_certificate(certificate).problem.channels == 1
    for forged in ([[1, 2, 3, 2, 1]], antisymmetric), (symmetric, [[1, 2, -2, -1, 1]]):
        certificate["witnesses"]["symmetry"] = list(forged)
        with pytest.raises(InvalidCertificate, match="a symmetric and an antisymmetric"):
            check_certificate(certificate)


@pytest.mark.parametrize(
    ("loss", "labels"), [("cross_entropy", [[1, 0], [1, 0], [0, 1]]), ("logistic", [[1], [1], [-1]])]
)
def test_weights_that_ignore_a_free_bias_are_balanced(loss, labels):
    """With blank samples a free bias reaches the entropy of (2/3, 1/3), below the log 2 that these weights state."""
    outputs = len(labels[0])
    certificate = witnessed(loss, Architecture.of((1, 1), 1), outputs, "free", False, 0)[0]
    certificate["problem"] |= {"samples": [[[0]]] * 3, "labels": labels}
    certificate["witnesses"] |= {"dual": [[1 / 6] * outputs] * 3, "dual_norm": 0}
    assert check_certificate(certificate | {"lower": 0.46}).lower == 0.46
    with pytest.raises(InvalidCertificate, match="lower bound"):
        check_certificate(certificate | {"lower": 0.47})
    certificate["problem"]["labels"] = labels[:1] * 3
    with pytest.raises(InvalidCertificate, match="every class needs a sample"):
        check_certificate(certificate | {"lower": 0.1})


def test_factors_are_not_listed_under_a_pool():
    certificate = json.loads((SAMPLES / "certificate-v3-factors.json").read_text())
    positions = len(certificate["witnesses"]["linear"][0])
    certificate["problem"]["pool"] = [[[j, j + 1, 2] for j in range(positions)]]
    with pytest.raises(InvalidCertificate, match="factors give only"):
        check_certificate(certificate)


@pytest.mark.parametrize(("name", "value"), [("pool", 40), ("decay", 0.2199003752), ("outputs", 0.9124575269)])
def test_the_samples_open(name, value):
    proof = check_certificate(json.loads((SAMPLES / f"certificate-v3-{name}.json").read_text()))
    assert value * (1 - 1e-5) < proof.lower <= value <= proof.upper < value * (1 + 1e-5)


def test_version_2_ignores_these_fields():
    certificate = json.loads((SAMPLES / "certificate-v2-fit.json").read_text())
    expected = check_certificate(certificate)
    certificate["problem"].update(pool=2, outputs=4, sample_weight="a note", conv_bias=True, weight_decay=1)
    assert check_certificate(certificate) == expected


def test_a_problem_says_and_compares_all_that_defines_it():
    settings = [(biases, weighted) for biases in BIASES for weighted in (False, True)]
    problems = [check_certificate(witnessed("cross_entropy", NETS[2], 3, *each, 0)[0]).problem for each in settings]
    assert all(first != second for index, first in enumerate(problems) for second in problems[:index])
    assert str(problems[7]) == (
        "the least weighted mean cross_entropy loss plus torch's weight decay, on 6 samples of size 4x5 with 1 input "
        "channel, at kernel size 2x2, zero padding (0, 1) x (0, 1), an average pool to 2x2, 3 outputs, with the decays "
        "conv 0.2, linear 3.0, conv_bias 0.05, linear_bias 0.9"
    )
    assert "with a bias in the convolution, with a bias that costs 0.7 times its square" in str(problems[4])
