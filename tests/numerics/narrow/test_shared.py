"""`channels=C` with several outputs, cross-entropy and penalised biases, against descent on all the weights at once."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special

from numerics import NotConverged, fit
from numerics.solver.losses import CrossEntropy
from tests.numerics.narrow.test_channels import proved, unfinished
from tests.numerics.test_several_outputs import BIASES, LAYERS, SMOOTH, data, mean_loss, patches_of
from theory import InvalidCertificate, check_certificate

PENALTY = 0.01


def objective(network, x, y, loss, weights, penalty, bias_penalty=0.0, **_):
    paid = penalty * network.cost + bias_penalty * np.square(network.bias).sum()
    return mean_loss(loss, network(x), y, weights) + paid


def loss_gradient(loss, f, y):
    """The gradient of the mean loss in the outputs, (N, M)."""
    if loss == "cross_entropy":
        return (special.softmax(f, axis=1) - np.eye(f.shape[1])[y]) / len(f)
    return (2 * (f - y) if loss == "squared" else -y * special.expit(-y * f)) / f.size


def descent(x, y, kernel, channels, loss, bias=False, bias_penalty=0.0, conv_bias=False, **layer):
    """The least objective that L-BFGS finds from a few random networks with three outputs."""
    patches = patches_of(x, kernel, layer, conv_bias)
    _, taps, positions = patches.shape

    def value_and_gradient(weights):
        u, v, b = np.split(weights, [channels * taps, -3])
        u, v = u.reshape(channels, taps), v.reshape(-1, 3)
        hidden = (u @ patches).reshape(len(x), -1)
        f = hidden @ v + bias * b
        df = loss_gradient(loss, f, y)
        du = np.einsum("ncp,ntp->ct", (df @ v.T).reshape(len(x), channels, positions), patches) + 2 * PENALTY * u
        dv, db = hidden.T @ df + 2 * PENALTY * v, bias * df.sum(axis=0) + 2 * bias_penalty * b
        paid = PENALTY * (np.vdot(u, u) + np.vdot(v, v)) + bias_penalty * b @ b
        return mean_loss(loss, f, y, None) + paid, np.concatenate([du.ravel(), dv.ravel(), db])

    starts = np.random.default_rng(0).normal(size=(5, channels * (taps + 3 * positions) + 3))
    options = {"jac": True, "method": "L-BFGS-B", "options": {"ftol": 1e-14, "gtol": 1e-9}}
    return min(optimize.minimize(value_and_gradient, start, **options).fun for start in starts)


@pytest.mark.parametrize("biases", BIASES, ids=str)
@pytest.mark.parametrize("loss", SMOOTH)
def test_the_bracket_holds_the_least_objective_that_descent_finds(loss, biases):
    x, y = data((2, 4), 10, loss, seed=2)
    result = fit(x, y, 1, loss=loss, penalty=PENALTY, channel_axis=1, channels=1, **biases)
    assert result.leaves > 1
    assert result.lower <= descent(x, y, 1, 1, loss, **biases) <= result.upper * (1 + 1e-8)
    assert objective(proved(result, 1), x, y, loss, None, PENALTY, **biases) == pytest.approx(result.upper, rel=1e-10)


@pytest.mark.parametrize(("shape", "kernel", "channels"), [((1, 4, 4), 2, 1), ((1, 5), 1, 1), ((2, 4), 1, 2)])
def test_a_bias_in_the_convolution_is_one_more_weight_of_the_cones(shape, kernel, channels):
    x, y = data(shape, 12, "squared", seed=5)
    result = fit(x, y, kernel, loss="squared", penalty=PENALTY, channel_axis=1, channels=channels, conv_bias=True)
    assert result.leaves > 1
    assert result.lower <= descent(x, y, kernel, channels, "squared", conv_bias=True) <= result.upper * (1 + 1e-8)
    assert proved(result, channels).conv_bias.any()

    forged = result.certificate()
    forged["lower"] = result.upper * (1 + 1e-9)
    forged["upper"] *= 2
    with pytest.raises(InvalidCertificate, match="lower bound"):
        check_certificate(forged)


@settings(max_examples=25)
@given(
    st.sampled_from(SMOOTH),
    st.sampled_from(LAYERS),
    st.sampled_from(BIASES),
    st.integers(4, 20),
    st.integers(0, 2**32),
    st.sampled_from([1e-1, 1e-3]),
    st.sampled_from([1e-2, 1, 255]),
    st.integers(1, 2),
)
def test_the_bracket_is_proved_wherever_the_search_stops(loss, layers, biases, count, seed, penalty, scale, channels):
    shape, kernel, layer = layers
    x, y = data(shape, count, loss, seed)
    x, weights = x * scale, 1.0 + np.arange(count) % 3
    options = {"loss": loss, "penalty": penalty * scale, "sample_weight": weights, "channel_axis": 1, **layer, **biases}
    try:
        result = fit(x, y, kernel, channels=channels, max_leaves=12, **options)
    except NotConverged as error:
        result = error.result
    attained = objective(proved(result, channels), x, y, loss, weights, penalty * scale, **biases)
    assert fit(x, y, kernel, **options).lower <= result.lower <= attained <= result.upper * (1 + 1e-8)


@pytest.mark.parametrize(
    ("shape", "count", "seed", "scale", "penalty", "options"),
    [
        ((2, 4), 10, 1, 1, 0.03, {"conv_bias": True}),  # the cuts all but repeat each other, and leave slivers
        ((1, 5), 15, 173, 1e-3, 1e-5, {"conv_bias": True, "bias": True, "bias_penalty": 0.3}),  # cells of width 1e-7
    ],
)
def test_thin_cells_close(shape, count, seed, scale, penalty, options):
    x, y = data(shape, count, "squared", seed)
    result = fit(
        scale * x, y, 1, loss="squared", penalty=penalty, channel_axis=1, channels=1, max_leaves=500, **options
    )
    proof = check_certificate(result.certificate())
    assert proof.upper - proof.lower <= 1e-6 * proof.upper


def test_a_cell_of_few_dimensions_keeps_the_rows_that_bound_it():
    x, y = data((2, 6), 20, "squared", seed=40)
    options = {"loss": "squared", "penalty": 0.03, "channel_axis": 1, "padding": "valid"}
    proved(fit(x, y[:, 0], 2, channels=1, max_leaves=1500, **options), 1)


def test_one_output_with_a_penalised_bias():
    x, y = data((2, 4), 10, "squared", seed=1)
    options = {"loss": "squared", "penalty": PENALTY, "channel_axis": 1, "channels": 1}
    # So dear a bias is all but absent, and the search for one output then gives the same value by other code.
    result = fit(x, y[:, 0], 1, bias=True, bias_penalty=1e9, **options)
    assert result.leaves > 1
    assert result.value == pytest.approx(fit(x, y[:, 0], 1, **options).value, rel=2e-6)
    assert proved(result, 1)(x) == pytest.approx(result.predict(x))


def test_a_result_keeps_the_callers_layout_and_serves_other_widths():
    x, y = data((3, 4), 12, "cross_entropy", seed=3)
    options = {"loss": "cross_entropy", "penalty": PENALTY, "bias": True}
    last = x.swapaxes(1, 2)
    error = unfinished(fit, last, np.array(["a", "b", "c"])[y], 1, channel_axis=2, channels=1, max_leaves=1, **options)
    result, wide = pickle.loads(pickle.dumps(error.result)), fit(x, y, 1, channel_axis=1, max_leaves=1, **options)
    assert (result.predictor.shape, result.classes) == ((3, 4, 3), ("a", "b", "c"))
    assert result.lower == pytest.approx(wide.lower)
    assert result.network()(x) == pytest.approx(result.predict(last))
    assert result.norm == pytest.approx(wide.network(channels=1).cost)
    assert result.network(channels=3).cost == pytest.approx(wide.norm)


def test_a_class_may_have_no_samples():
    x, y = data((2, 4), 10, "cross_entropy", seed=2)
    biases = {"bias": True, "bias_penalty": 0.02}
    result = fit(x, y, 1, loss="cross_entropy", classes=range(4), penalty=PENALTY, channel_axis=1, channels=1, **biases)
    assert result.leaves > 1
    assert objective(proved(result, 1), x, y, "cross_entropy", None, PENALTY, **biases) == pytest.approx(result.upper)


def test_cross_entropy_is_the_flat_loss_at_each_samples_best_bias():
    rng = np.random.default_rng(0)
    loss, f = CrossEntropy(np.eye(3)[[0, 2, 1, 2]], 2.5, rng.uniform(1, 2, (4, 1))), rng.normal(size=(4, 3))
    flat, (a, _) = loss.flattened(), loss.derivatives(f)
    logs = special.log_softmax(f, axis=1).T.ravel()
    assert flat.value(logs) == pytest.approx(loss.value(f))
    assert flat.dual_value(a.T.ravel()) == pytest.approx(loss.dual_value(a))
    assert flat.outputs(a.T.ravel()) == pytest.approx(logs)
