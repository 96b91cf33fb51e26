"""Certificates for a given width prove what their definitions give, and forged ones are rejected. No solver runs."""

import copy
import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import entr

from tests.numerics.geometries import architectures, patch_tensor
from tests.theory.certificates.test_witnesses import KINDS, NETS, STEP, assert_proves_just
from theory import InvalidCertificate, check_certificate
from theory.architecture import Architecture
from theory.certificates import equations, tree

SAMPLES = Path(__file__).parents[2] / "samples"


def sample(name):
    return json.loads((SAMPLES / f"certificate-v3-{name}.json").read_text())


def certificate_of(net, problem, witnesses, lower=0.0, upper=1e300):
    problem = {"kind": "induced_norm", "kernel_size": net.kernel_size, "channels": 1, **net.keywords} | problem
    stated = {"format": "convcost-certificate", "version": 3, "lower": lower, "upper": upper}
    as_lists = json.dumps(stated | {"problem": problem, "witnesses": witnesses}, default=lambda array: array.tolist())
    return json.loads(as_lists)


def drawn_tree(kind, net, channels, bias, seed):
    """Return a certificate with a drawn network and a drawn tree of three leaves, and the bounds that they give."""
    rng, tensor = np.random.default_rng(seed), patch_tensor(net)
    conv, linear = rng.integers(1, 99, (channels, net.side)) / 64, rng.standard_normal((channels, tensor.shape[1]))
    layer = np.einsum("ck,kmd->dcm", conv, tensor).reshape(tensor.shape[2], -1)
    w, b = layer @ linear.ravel(), 0.7 * bias
    x = 5 * rng.standard_normal((2, len(w)))
    x *= (np.sign(x @ w) * [9, -9] / np.abs(x @ w) ** 0.5)[:, None]
    f, cost, penalty = x @ w + b, 2 * np.linalg.norm(conv) * np.linalg.norm(linear), 30.0
    y = np.sign(f) if kind in ("margin", "hinge", "logistic") else f + rng.standard_normal(2) / 10
    problem = {"kind": "fit", "loss": kind, "samples": x.reshape(2, *net.shape), "labels": y, "bias": bias}
    tolerance = 0.0
    if kind == "norm":
        tolerance, upper = 1e-3 * np.linalg.norm(w), cost
        problem = {"predictor": w.reshape(net.shape), "tolerance": tolerance}
    elif kind == "margin":
        problem["kind"], upper = "max_margin", cost / (y * f).min()
    elif kind == "interpolate":
        centre = np.eye(2) - bias / 2
        upper = 2 * np.linalg.norm(conv) * np.linalg.norm(np.linalg.pinv(centre @ x @ layer, 1e-10) @ centre @ y)
    else:
        losses = {"squared": (f - y) ** 2, "hinge": np.maximum(0, 1 - y * f), "logistic": np.logaddexp(0, -y * f)}
        problem["penalty"], upper = penalty, losses[kind].mean() + penalty * cost

    pivots = rng.permutation(net.side)[: channels - 1].tolist()
    free = np.array([[index not in pivots[:c] for index in range(net.side)] for c in range(channels)]).ravel()
    symmetry = np.einsum("cd,ck->cdk", np.eye(channels, dtype=int), rng.integers(1, 9, (channels, net.side)))
    first, second = rng.integers(-9, 9, (2, channels * net.side))
    root, leaves, lowers = list(symmetry.reshape(channels, -1)), [], []
    for path in ([*root, first], [*root, -first, second], [*root, -first, -second]):
        beta = np.sign(y) * rng.uniform(0.05, 0.4, 1 if bias else 2)
        z = w + rng.standard_normal(len(w)) * np.abs(w).max() / (4 * len(w)) if kind == "norm" else beta @ x
        form = np.kron(np.eye(channels), (tensor @ z) @ (tensor @ z).T)
        products = [
            [0, len(path) - 1, rng.random() * form.max() / 99],
            [len(path) - 1, len(path) - 2, form.max() / 999],
        ]
        form += sum(m * (np.outer(path[j], path[k]) + np.outer(path[k], path[j])) for j, k, m in products)
        radius = math.sqrt(np.linalg.eigvalsh(form[np.ix_(free, free)])[-1]) / 2
        dual = z.reshape(net.shape) if kind == "norm" else beta if kind in ("squared", "interpolate") else beta * y
        leaves.append({"dual": dual, "multipliers": products, "dual_norm": radius * (1 + STEP / 100)})
        if kind == "norm":
            lowers.append((z @ w - tolerance * np.linalg.norm(z)) / radius)
        elif kind in ("margin", "interpolate"):
            lowers.append(beta @ y / radius)
        else:
            a = 2 * beta / max(1, radius / penalty)
            p = np.clip(a * y, 0, 1)
            lowers.append({"squared": a * y - a**2 / 4, "hinge": p, "logistic": entr(p) + entr(1 - p)}[kind].mean())
    splits = [{"split": row.reshape(channels, -1)} for row in (first, second)]
    witnesses = {
        "conv": conv.reshape(channels, net.inputs, *net.kernel_size),
        "linear": linear.reshape(channels, *net.positions),
        "bias": b,
        "symmetry": symmetry,
        "tree": [splits[0], leaves[0], splits[1], leaves[1], leaves[2]],
    }
    if pivots:
        witnesses["pivots"] = pivots
    return certificate_of(net, problem | {"channels": channels}, witnesses), float(min(lowers)), float(upper)


@pytest.mark.parametrize(("index", "channels"), [(0, 1), (0, 3), (1, 2), (2, 2), (3, 1), (4, 2), (5, 1)])
@pytest.mark.parametrize(("kind", "bias"), [("norm", False)] + [(kind, b) for kind in KINDS[1:] for b in (False, True)])
def test_a_tree_proves_just_the_bound_of_its_worst_leaf(kind, bias, index, channels):
    certificate, lower, upper = drawn_tree(kind, NETS[index], channels, bias, index)
    assert lower > 0
    assert_proves_just(certificate, lower, upper)


@pytest.mark.parametrize(("name", "square"), [("norm", 128), ("factors", 32), ("relations", 48), ("margin", 128)])
def test_version_3_samples_open(name, square):
    proof = check_certificate(sample(name))
    assert square * (1 - 1e-5) < proof.lower**2 <= square * (1 + 1e-14)
    assert square * (1 - 1e-14) <= proof.upper**2 < square * (1 + 1e-5)
    assert proof.problem.channels == 1
    assert "for networks with 1 output channel" in str(proof.problem)


def first_leaf(certificate):
    return next(node for node in certificate["witnesses"]["tree"] if "multipliers" in node)


def one_leaf(witnesses):
    witnesses["tree"] = [witnesses["tree"][-1]]


def with_second_channel(witnesses):
    for layer in ("conv", "linear"):
        witnesses[layer].append(np.zeros_like(witnesses[layer][0]).tolist())


def setting(mapping, **fields):
    mapping.update(fields)


FORGERIES = {
    "a missing child": (lambda c, w: w["tree"].pop(), "lacks a child"),
    "no node at all": (lambda c, w: w["tree"].clear(), "lacks a child"),
    "a spare leaf": (lambda c, w: w["tree"].append(w["tree"][-1]), "goes on"),
    "a leaf in place of the tree": (lambda c, w: one_leaf(w), "not on the path"),
    "a node that is no mapping": (lambda c, w: w["tree"].insert(0, 3), "list of mappings"),
    "a split the other way": (
        lambda c, w: setting(w["tree"][0], split=(-np.array(w["tree"][0]["split"])).tolist()),
        "lower",
    ),
    "a split that is not whole": (lambda c, w: setting(w["tree"][0], split=[[0.5, 0, 0, 1]]), "whole numbers"),
    "a split of the wrong size": (lambda c, w: setting(w["tree"][0], split=[[1, 0, 1]]), "has shape"),
    "a negative multiplier": (lambda c, w: first_leaf(c)["multipliers"].append([0, 0, -1e9]), "negative"),
    "a row from the end": (lambda c, w: first_leaf(c)["multipliers"].append([0, -1, 0]), "not on the path"),
    "a row between two": (lambda c, w: first_leaf(c)["multipliers"].append([0, 0.5, 0]), "not on the path"),
    "no multipliers": (lambda c, w: [node.pop("multipliers", 0) for node in w["tree"]], "lower"),
    "a third symmetry": (lambda c, w: w["symmetry"].append([[1, 1, 1, 1]]), "one symmetry row"),
    "a row that is not symmetric": (lambda c, w: setting(w, symmetry=[[[1, 0, 0, 0]], [[1, 0, 0, -1]]]), "a symmetric"),
    "two symmetric rows": (lambda c, w: setting(w, symmetry=[[[1, 0, 0, 1]], [[-1, 0, 0, -1]]]), "a symmetric"),
    "a row of zeros": (lambda c, w: w["symmetry"].append([[0, 0, 0, 0]]), "exactly one channel"),
    "reversal under zero padding": (lambda c, w: setting(c["problem"], padding="same"), "cannot be reversed"),
    "a pivot past the kernel": (lambda c, w: setting(w, pivots=[4]), "index of a weight"),
    "too wide a network": (lambda c, w: with_second_channel(w), "has 2 channels"),
    "a claim for two channels": (lambda c, w: setting(c["problem"], channels=2), "has shape"),
    "a claim for any width": (lambda c, w: setting(c["problem"], channels=None), "need a number"),
    "a claim in version 2": (lambda c, w: setting(c, version=2), 'no "dual"'),
    "no channels": (lambda c, w: setting(c["problem"], channels=0), "positive integer"),
    "channels as a truth value": (lambda c, w: setting(c["problem"], channels=True), "positive integer"),
    "a negative tolerance": (lambda c, w: setting(c["problem"], tolerance=-1.0), "tolerance"),
    "a tolerance that the leaves do not allow for": (lambda c, w: setting(c["problem"], tolerance=0.1), "lower"),
    "a tolerance that the network misses": (lambda c, w: setting(c["problem"], tolerance=1e-30), "misses by more"),
    "factors of an image": (lambda c, w: setting(w, by_factors=True), "factors give only"),
    "a tree of hostile depth": (
        lambda c, w: setting(w, tree=[w["tree"][0]] * 10**5 + [w["tree"][-1]] * (10**5 + 1)),
        "deeper than",
    ),
    "a hostile width": (lambda c, w: setting(c["problem"], channels=10**400), "a tree goes up to"),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forged_tree_is_rejected(name):
    certificate, (forge, message) = sample("norm"), FORGERIES[name]
    forge(certificate, certificate["witnesses"])
    certificate["upper"] = 1e300
    with pytest.raises(InvalidCertificate, match=message):
        check_certificate(certificate)


@pytest.mark.parametrize(
    ("net", "pivots", "allowed"),
    [
        (Architecture.of((1, 4, 4), 3), [4], True),
        (Architecture.of((1, 4, 4), 3), [3], False),
        (Architecture.of((2, 4, 4), (3, 1)), [], False),
        (Architecture.of((1, 4, 4), 3, stride=2), [4], False),
        (Architecture.of((1, 4, 4), 3, "valid"), [4], False),
    ],
)
def test_reversal_needs_the_papers_convolution_and_must_keep_a_channels_zeros(net, pivots, allowed):
    certificate = drawn_tree("margin", net, 2, False, 0)[0]
    rows = np.zeros((2, 2, net.side), dtype=int)
    rows[:, 1, 0], rows[:, 1, -1] = 1, [1, -1]
    del certificate["witnesses"]["pivots"]
    certificate["witnesses"] |= {"symmetry": rows.tolist()} | ({"pivots": pivots} if pivots else {})
    if allowed:
        assert check_certificate(certificate).problem.channels == 2
    else:
        with pytest.raises(InvalidCertificate, match="cannot be reversed"):
            check_certificate(certificate)


def test_a_symmetry_row_may_not_join_two_channels():
    certificate = drawn_tree("margin", NETS[0], 2, False, 0)[0]
    certificate["witnesses"]["symmetry"][0][1][0] = 1
    with pytest.raises(InvalidCertificate, match="exactly one channel"):
        check_certificate(certificate)


def test_the_work_on_a_tree_is_limited(monkeypatch):
    monkeypatch.setattr(tree, "MAX_WORK", 2000)
    with pytest.raises(InvalidCertificate, match="certificates go up to 3"):
        check_certificate(sample("norm"))


def places(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, dict | list):
            yield from places(value)
        else:
            yield node, key


@given(st.sampled_from([("norm", 128), ("relations", 48), ("margin", 128)]), st.data())
def test_no_change_to_the_witnesses_proves_a_bound_past_the_value(case, data):
    certificate, value = sample(case[0]), math.sqrt(case[1])
    choices = list(places(certificate["witnesses"]))
    for _ in range(data.draw(st.integers(0, 3))):
        node, key = choices[data.draw(st.integers(0, len(choices) - 1))]
        node[key] = data.draw(st.one_of(st.integers(-2, 9), st.floats(allow_nan=False, allow_infinity=False)))
    forged = data.draw(
        st.sampled_from([{"lower": value * (1 + 1e-12), "upper": 1e300}, {"upper": value * (1 - 1e-12)}])
    )
    with pytest.raises(InvalidCertificate):
        check_certificate(certificate | forged)


def test_a_residual_is_not_repaired_with_another_channel():
    net = Architecture.of((1, 3, 3), 2)
    cross = {"predictor": [[[0, 1, 0], [1, 0, 1], [0, 1, 0]]]}
    # This channel is one of two that cost 32/3 together, and single taps repair it for 6 + 7 = 13.
    linear = np.array([[[7, 7, 4], [7, 7, 4], [4, 4, -8]]]) / 12
    witnesses = {"conv": np.ones((1, 1, 2, 2)), "linear": linear, "dual": np.zeros((1, 3, 3))}
    assert check_certificate(certificate_of(net, cross | {"channels": None}, witnesses, upper=13.01))
    with pytest.raises(InvalidCertificate, match="stated upper bound"):
        check_certificate(certificate_of(net, cross, witnesses, upper=13.01))


@given(architectures().filter(lambda net: net.coverage().any()), st.integers(1, 3), st.integers(0))
def test_the_upper_end_is_the_least_cost_of_the_stored_kernels(net, channels, seed):
    rng, tensor = np.random.default_rng(seed), patch_tensor(net)
    conv = rng.integers(1, 999, (channels, net.side)).astype(float)
    layer = np.einsum("ck,kmd->dcm", conv, tensor).reshape(tensor.shape[2], -1)
    w = np.round(layer @ rng.integers(1, 9, layer.shape[1]) * math.sqrt(net.pixels))
    witnesses = {
        "conv": conv.reshape(channels, net.inputs, *net.kernel_size),
        "linear": np.zeros((channels, *net.positions)),
        "dual": np.zeros(net.shape),
    }
    certificate = certificate_of(net, {"predictor": w.reshape(net.shape), "channels": channels}, witnesses)
    problem = equations.Problem("induced_norm", net, w.reshape(net.shape), channels=channels)
    stored = equations.Certificate(problem, witnesses["conv"], witnesses["linear"])
    if equations.is_solved_by_frequencies(problem, channels) and np.linalg.matrix_rank(layer) < len(layer):
        with pytest.raises(InvalidCertificate, match="invertible"):
            equations.least_cost(stored)
        return
    values = np.linalg.svd(layer, compute_uv=False)
    condition = values[0] / values[values > 1e-14 * values[0]][-1]
    cost = 2 * np.linalg.norm(conv) * np.linalg.norm(np.linalg.pinv(layer, 1e-14) @ w)
    assert float(equations.least_cost(stored)) == pytest.approx(cost, rel=1e-13 * condition)
    if problem.is_narrow:
        assert check_certificate(certificate | {"upper": float(equations.least_cost(stored)) * (1 + STEP)})
        with pytest.raises(InvalidCertificate, match="upper bound"):
            check_certificate(certificate | {"upper": float(equations.least_cost(stored)) * (1 - STEP)})


@pytest.mark.parametrize(
    ("net", "w", "message"),
    [
        (Architecture.of((1, 4), 2, "valid"), [[1, 2, 2, math.nextafter(1, 2)]], "no linear layer"),
        (Architecture.of((1, 4), 2), [[1, 0, 0, 0]], "invertible"),
        (Architecture.of((1, 1025), 2, "same"), [[1] * 1025], "too many"),
    ],
)
def test_kernels_that_cannot_meet_the_equations_prove_no_upper_end(net, w, message):
    witnesses = {"conv": [[[1, 1]]], "linear": np.ones((1, *net.positions)), "dual": w}
    with pytest.raises(InvalidCertificate, match=message):
        check_certificate(certificate_of(net, {"predictor": w}, witnesses))


@pytest.mark.parametrize("change", [{"channels": 2}, {"channels": None, "tolerance": 0}])
def test_the_cross_relations_are_for_one_channel(change):
    certificate = sample("relations")
    certificate["problem"].update(change)
    with pytest.raises(InvalidCertificate, match="only for a norm with one channel"):
        check_certificate(certificate | {"upper": 1e300})


@given(
    architectures().filter(lambda net: net.inputs > 1 and min(net.side, math.prod(net.positions)) > 1), st.integers(0)
)
def test_no_multiplier_of_the_cross_relations_excludes_a_network_within_the_tolerance(net, seed):
    rng, tensor = np.random.default_rng(seed), patch_tensor(net)
    conv, linear = rng.standard_normal(net.side), rng.standard_normal(tensor.shape[1])
    miss = rng.standard_normal(tensor.shape[2]) * 10.0 ** rng.integers(-12, 0)
    w = (np.einsum("k,m,kmd->d", conv, linear, tensor) + miss).reshape(net.shape)
    witnesses = {
        "conv": conv.reshape(1, net.inputs, *net.kernel_size),
        "linear": linear.reshape(1, *net.positions),
        "dual": w,
        "relation_multiplier": np.eye(net.side) * 10.0 ** rng.integers(0, 12),
    }
    problem = {"predictor": w, "tolerance": 1.01 * np.linalg.norm(miss) + 1e-13}
    cost = 2 * np.linalg.norm(conv) * np.linalg.norm(linear)
    with pytest.raises(InvalidCertificate, match=r"lower bound|no cross relations"):
        check_certificate(certificate_of(net, problem, witnesses, lower=cost * (1 + STEP)))


@pytest.mark.parametrize(
    ("w", "taps", "square"),
    [
        ([0, 1, 1, 0], 2, 32),  # x (1 + x), with a root at infinity too
        ([1, 3, 3, 1], 2, 192),  # a triple root
        ([1, 0, 2, 0, 1], 3, 80),  # a double pair of conjugates
        ([-2, 0, 1], 2, 108),  # irrational roots
        ([0, 0, 0, -3], 3, 144),
        ([1, 0, 1], 2, None),
    ],
)
def test_factors_give_both_ends(w, taps, square):
    net = Architecture.of((1, len(w)), taps, "valid")
    witnesses = {"conv": np.ones((1, 1, taps)), "linear": np.ones((1, *net.positions)), "by_factors": True}
    certificate = certificate_of(net, {"predictor": [w]}, witnesses)
    value = math.sqrt(square or 1)
    for forged in ({"lower": value * (1 + 1e-14)}, {"upper": value * (1 - 1e-14)}):
        with pytest.raises(InvalidCertificate, match="do not give"):
            check_certificate(copy.deepcopy(certificate) | forged)
    if square:
        assert check_certificate(certificate | {"lower": value * (1 - 1e-14), "upper": value * (1 + 1e-14)})
