"""`fit` with several outputs, cross-entropy, sample weights, a pool and penalised biases."""

import json
import math
import pickle
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import special

from numerics import InvalidInput, Network, dual_norm, fit, induced_norm, max_margin
from numerics.learning.newton_cg import solving
from theory.architecture import Architecture

SMOOTH = ["squared", "logistic", "cross_entropy"]
BIASES = [
    {},
    {"bias": True},
    {"bias": True, "bias_penalty": 0.02},
    {"conv_bias": True},
    {"bias": True, "bias_penalty": 0.3, "conv_bias": True},
    {"bias": True, "conv_bias": True},
]
LAYERS = [
    ((1, 7), 3, {}),
    ((2, 5), 5, {}),
    ((2, 6), 2, {"padding": "valid", "stride": 2, "dilation": 2}),
    ((1, 4, 4), 2, {"padding": "same"}),
    ((1, 8), 3, {"pool": 2}),
    ((2, 7), 3, {"padding": 1, "pool": 3}),
    ((1, 4, 5), 2, {"padding": "valid", "pool": "global"}),
]


def data(shape, count, loss, seed=0, outputs=3):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((count, *shape)) + 0.5
    scores = x.reshape(count, -1) @ rng.standard_normal((math.prod(shape), outputs)) + rng.normal(size=(count, outputs))
    if loss == "cross_entropy":
        return x, np.append(np.arange(outputs), scores.argmax(axis=1)[outputs:])
    if loss == "squared":
        return x, scores
    return x, np.where(scores > np.median(scores, axis=0), 1.0, -1.0)


def mean_loss(loss, f, y, weights):
    if loss == "cross_entropy":
        terms = special.logsumexp(f, axis=1) - f[np.arange(len(y)), y]
    else:
        terms = np.square(f - y) if loss == "squared" else np.logaddexp(0, -y * f)
    return np.average(terms.reshape(len(y), -1).mean(axis=1), weights=weights)


def patches_of(x, kernel, layer, conv_bias):
    """The hidden units that `Network` gives for one tap at a time, as (N, taps, positions)."""
    a = Architecture.of(x.shape[1:], kernel, **layer)
    positions, taps = math.prod(a.positions), a.side + conv_bias
    units = np.eye(taps)
    probe = Network(
        units[:, : a.side].reshape(taps, a.inputs, *a.kernel_size),
        np.eye(taps * positions).reshape(-1, taps, *a.positions),
        conv_bias=units[:, a.side :].sum(axis=1),
        shape=a.spatial,
        **layer,
    )
    return probe(x).reshape(len(x), taps, positions)


def reference(x, y, kernel, layer, loss, penalty, weights, bias=False, bias_penalty=0.0, conv_bias=False):
    """The nuclear-norm program in CVXPY."""
    patches = patches_of(x, kernel, layer, conv_bias)
    count, taps, positions = patches.shape
    outputs = y.max() + 1 if loss == "cross_entropy" else y.shape[1]
    blocks, b = [cp.Variable((taps, positions)) for _ in range(outputs)], cp.Variable((1, outputs))
    f = patches.reshape(count, -1) @ cp.vstack([cp.vec(block, order="C") for block in blocks]).T
    f += bias * np.ones((count, 1)) @ b
    if loss == "cross_entropy":
        terms = cp.log_sum_exp(f, axis=1) - cp.sum(cp.multiply(np.eye(outputs)[y], f), axis=1)
    else:
        terms = cp.sum(cp.square(f - y) if loss == "squared" else cp.logistic(-cp.multiply(y, f)), axis=1) / outputs
    penalties = 2 * penalty * cp.normNuc(cp.hstack(blocks)) + bias_penalty * cp.sum_squares(b)
    return cp.Problem(cp.Minimize(weights / weights.sum() @ terms + penalties)).solve("CLARABEL")


@pytest.mark.parametrize("number", range(21))
def test_agrees_with_the_nuclear_norm_in_cvxpy(number):
    loss, (shape, kernel, layer), biases = SMOOTH[number % 3], LAYERS[number % 7], BIASES[number // 3 % 6]
    x, y = data(shape, 5 + number, loss, number)
    weights = 1.0 + np.arange(len(x)) % 4
    result = fit(x, y, kernel, loss=loss, penalty=0.003, sample_weight=weights, channel_axis=1, **layer, **biases)
    assert result.value == pytest.approx(reference(x, y, kernel, layer, loss, 0.003, weights, **biases), rel=2e-6)


@settings(max_examples=40)
@example("cross_entropy", LAYERS[5], BIASES[1], 17, 8, 1e-7, 1e-2)
@example("cross_entropy", LAYERS[6], BIASES[4], 30, 146, 1e-2, 255)
@example("logistic", LAYERS[6], BIASES[3], 42, 7, 1e-7, 1)
@example("cross_entropy", LAYERS[6], BIASES[2], 41, 143, 1e-7, 1e-2)
@given(
    st.sampled_from(SMOOTH),
    st.sampled_from(LAYERS),
    st.sampled_from(BIASES),
    st.integers(4, 60),
    st.integers(0, 2**32),
    st.sampled_from([10, 1e-2, 1e-4, 1e-7]),
    st.sampled_from([1e-2, 1, 255]),
)
def test_the_network_attains_the_upper_end(loss, layers, biases, count, seed, penalty, scale):
    shape, kernel, layer = layers
    x, y = data(shape, count, loss, seed)
    x *= scale
    result = fit(x, y, kernel, loss=loss, penalty=penalty * scale, channel_axis=1, **layer, **biases)
    network = result.network()
    paid = penalty * scale * network.cost + biases.get("bias_penalty", 0) * np.square(network.bias).sum()
    assert result.lower <= mean_loss(loss, network(x), y, None) + paid <= result.upper * (1 + 1e-8)
    np.testing.assert_allclose(network(x), result.predict(x), atol=1e-7, rtol=1e-7)


@pytest.mark.parametrize("loss", SMOOTH)
@pytest.mark.parametrize("penalty", [1e-2, 1e-7])
def test_the_norm_and_the_dual_point_are_those_of_the_predictors(loss, penalty):
    x, y = data((6,), 60, loss)
    result = fit(x, y, 3, loss=loss, penalty=penalty, bias=True, padding="same")
    norm = induced_norm(result.predictor, 3, output_axis=0, padding="same", tol=1e-8)
    assert result.norm == pytest.approx(norm.value, rel=1.1e-6)
    assert dual_norm(2 * result.dual, 3, output_axis=0, channel_axis=1, padding="same") <= 1 + 1e-12


@pytest.mark.parametrize("loss", SMOOTH)
def test_rough_steps_alone_reach_the_same_value(loss, monkeypatch):
    x, y = data((5, 5), 400, loss)
    options = {"loss": loss, "penalty": 1e-3, "padding": "valid", "bias": True, "bias_penalty": 0.01, "conv_bias": True}
    exact = fit(x, y, 3, **options)
    real = solving.run_attempts
    monkeypatch.setattr(solving, "ROUGH_WORK", 0)
    monkeypatch.setattr(solving, "run_attempts", lambda attempts, *rest: real(attempts[:1], *rest))
    assert fit(x, y, 3, **options).value == pytest.approx(exact.value, rel=1e-6)


def test_two_classes_under_cross_entropy_are_the_logistic_loss():
    """The outputs are w / 2 and -w / 2, whose norm together is that of w over the root of 2."""
    x, y = data((8,), 30, "cross_entropy", outputs=2)
    softmax = fit(x, y, 3, loss="cross_entropy", penalty=0.01, bias=True)
    assert softmax.value == pytest.approx(fit(x, y, 3, loss="logistic", penalty=0.01 / 2**0.5, bias=True).value, 2e-6)


@pytest.mark.parametrize("loss", [*SMOOTH, "hinge"])
@pytest.mark.parametrize(
    ("shape", "count", "options"), [((7,), 12, {}), ((9, 9), 150, {}), ((4, 4), 8, {"channels": 1})]
)
def test_sample_weights_count_as_repeats(loss, shape, count, options):
    x, y = data(shape, count, loss)
    y = y if loss == "cross_entropy" else y[:, 0]
    repeats = np.append([1, 2, 3], np.random.default_rng(1).integers(0, 4, count - 3))
    if loss == "cross_entropy":
        options = {}
    options = {"loss": loss, "penalty": 0.01, "bias": True, **options}
    kernel = 7 if count > 100 and loss != "cross_entropy" else 2
    weighted = fit(x, y, kernel, sample_weight=0.1 * repeats, **options)
    repeated = fit(x.repeat(repeats, axis=0), y.repeat(repeats), kernel, **options)
    assert weighted.value == pytest.approx(repeated.value, rel=2e-6)


@pytest.mark.parametrize("loss", ["squared", "logistic"])
@pytest.mark.parametrize(("shape", "kernel", "layer"), LAYERS[-3:])
def test_one_output_with_a_pool_agrees_with_cvxpy(shape, kernel, layer, loss):
    x, y = data(shape, 20, loss, outputs=1)
    result = fit(x, y, kernel, loss=loss, penalty=0.003, bias=True, channel_axis=1, **layer)
    assert result.value == pytest.approx(reference(x, y, kernel, layer, loss, 0.003, np.ones(20), True), rel=2e-6)
    np.testing.assert_allclose(result.network()(x), result.predict(x), atol=1e-9)


def test_a_pooled_hinge_tends_to_the_pooled_margin():
    x, y = data((8,), 4, "logistic", outputs=1)
    hard = max_margin(x, y, 3, pool=2)
    assert fit(x, y, 3, loss="hinge", penalty=1e-9, pool=2).value == pytest.approx(1e-9 * hard.value, rel=2e-6)
    assert fit(x, hard.predict(x), 3, loss="interpolate", pool=2).value == pytest.approx(hard.value, rel=2e-6)


def test_the_least_cost_of_an_affine_map_with_both_biases_decayed():
    """As the decay tends to 0, a fit to the map's values at 0 and at the basis vectors pays only for the weights."""
    cases = json.loads((Path(__file__).parents[1] / "cases/torch_models.json").read_text())
    case = next(case for case in cases if case["name"] == "both-biases-decayed")
    x, decay = np.eye(7, 6), 1e-8
    y = x @ np.reshape(case["w"], (2, 6)).T + case["offset"]
    options = {"bias": True, "bias_penalty": decay, "conv_bias": True, "tol": 2e-7}
    result = fit(x, y, 3, loss="squared", penalty=decay / math.sqrt(6), **options)
    assert result.value / decay == pytest.approx(case["value"], rel=1e-6)


def test_classes_keep_their_order_and_may_be_absent():
    x = np.eye(4)[:, :, None].repeat(2, axis=2)
    labels = ["dog", "Cat", "emu", "cat"]
    options = {"loss": "cross_entropy", "penalty": 1e-3, "channel_axis": -1}
    result = pickle.loads(pickle.dumps(fit(x, labels, 2, **options)))
    assert result.classes == ("Cat", "dog", "emu")
    assert result.predictor.shape == (3, 4, 2)
    assert result.predict(x).argmax(axis=1).tolist() == [1, 0, 2, 0]
    assert result.predict(x[0]).shape == (3,)
    listed = fit(x, labels, 2, classes=["emu", "yak", "cat", "dog"], **options)
    assert listed.predict(x).argmax(axis=1).tolist() == [3, 2, 0, 2]


@pytest.mark.parametrize("loss", SMOOTH)
def test_a_large_penalty_leaves_only_the_bias(loss):
    x, y = data((6,), 20, loss)
    heavy, light = fit(x, y, 2, loss=loss, penalty=[1e3, 1e-2], bias=True)
    assert heavy.norm == 0
    assert light.value < heavy.value == pytest.approx(mean_loss(loss, np.tile(heavy.bias, (20, 1)), y, None))


def test_spare_channels_are_zero():
    x, y = data((4, 4), 20, "cross_entropy")
    options = {"loss": "cross_entropy", "penalty": 1e-3, "padding": "valid", "conv_bias": True}
    result = fit(x, y, 2, channels=9, **options)
    assert result.network().channels == 9
    assert result.network().cost == pytest.approx(fit(x, y, 2, **options).norm)


@pytest.mark.parametrize("channels", [10**8, 10**30])
@pytest.mark.parametrize("loss", ["cross_entropy", "hinge"])
def test_a_network_of_countless_zero_channels_is_refused(loss, channels):
    x = np.random.default_rng(0).normal(size=(6, 4))
    result = fit(x, [0, 1] * 3, 2, loss=loss, penalty=1e-2, channels=channels)
    with pytest.raises(InvalidInput, match=r"weights that are zero.*channels=1$"):
        result.network()


def test_ctrl_c_stops_a_solve():
    def interrupt(gap):
        if gap < 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(*data((6,), 20, "cross_entropy"), 2, loss="cross_entropy", penalty=1e-3, progress=interrupt)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sample_weight": [1, -1, 1]}, "negative"),
        ({"sample_weight": [0, 0, 0]}, "zero for every sample"),
        ({"sample_weight": [1, 1]}, "each of 3 samples"),
        ({"sample_weight": [1, 1, 0], "bias": True}, "class 2 has no sample"),
        ({"classes": [0, 1]}, r"y\[2\] is 2"),
        ({"classes": [0, 1, 2, 2]}, "each once"),
        ({"y": [1, 1, 1]}, "two classes or more"),
        ({"y": np.eye(3)}, "one label for each"),
        ({"loss": "squared", "classes": [0, 1, 2]}, "leave it out"),
        ({"loss": "hinge", "y": np.eye(3)}, "takes one output"),
        ({"loss": "hinge", "y": [0, 1, 1], "conv_bias": True}, "neither conv_bias"),
        ({"loss": "logistic", "y": [[0, 1], [1, 1], [0, 1]], "bias": True}, "column 1 of y"),
        ({"bias_penalty": 1}, "add bias=True"),
        ({"bias": True, "bias_penalty": -1}, "0 or more"),
        ({"x": np.broadcast_to(0.0, (10**7, 10**6))}, "GiB"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InvalidInput, match=message):
        fit(**{"x": np.eye(3), "y": [0, 1, 2], "kernel_size": 2, "loss": "cross_entropy", "penalty": 0.1, **arguments})


@pytest.mark.parametrize(
    ("labels", "classes", "message"),
    [([0, 1, 2], 3, "must list"), ([0, 1, 2], {0, 1, 2}, "in the order"), ([0.0, 1.0, 0.37], None, "a measurement")],
)
def test_cross_entropy_needs_classes_in_an_order(labels, classes, message):
    with pytest.raises(ValueError, match=message):
        fit(np.eye(3), labels, 2, loss="cross_entropy", penalty=0.1, classes=classes)
    assert fit(np.eye(3), labels, 2, loss="cross_entropy", penalty=0.1, classes=labels).classes == tuple(labels)
