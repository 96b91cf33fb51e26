import pickle

import numpy as np
import pytest
import torch

import numerics
from training import load_images, train
from training.experiments import VARIANTS

FAST = {"learning_rates": 0.05, "target_loss": 1e-2, "check_every": 20}


@pytest.mark.parametrize(("kernel", "published", "std"), [(1, 10.28, 2.34e-5), (3, 4.50, 1.51e-3), (8, 3.32, 5.35e-2)])
def test_the_defaults_give_table_1(device, image_file, kernel, published, std):
    images = load_images(image_file("mnist01_paper.npz"))
    runs = train(images.x, images.y, kernel, 1, trials=10, device=device)
    assert set(runs.status) == {"converged"}
    assert abs(runs.weight_norm.mean() - published) <= max(0.01, 2 * std)


def test_the_relu_variant_gives_table_2(device, image_file):
    images = load_images(image_file("mnist01_paper.npz"))
    runs = train(images.x, images.y, 1, 1, trials=1, device=device, **VARIANTS["relu"])
    assert runs.weight_norm[0] == pytest.approx(11.412, rel=0.01)


def test_a_trial_depends_on_its_seed_and_number_alone(device, separable):
    x, y = separable(20, (1, 8))
    few, again, many, other = (
        train(x, y, 3, 2, trials=trials, seed=seed, device=device, dtype="float64", **FAST)
        for trials, seed in ((2, 5), (2, 5), (7, 5), (2, 6))
    )
    assert few.weight_norm.tolist() == again.weight_norm.tolist()
    assert many.weight_norm[:2] == pytest.approx(few.weight_norm, rel=1e-9)
    assert len({*many.weight_norm, *other.weight_norm}) == 9


def test_trials_that_stop_at_different_times_keep_their_own_weights(device, separable):
    x, y = separable(20, (2, 8))
    runs = train(x, y, 3, 2, trials=6, device=device, dtype="float64", **FAST | {"check_every": 1})
    assert len(set(runs.epochs)) > 1
    for trial, history in enumerate(runs.history):
        network = runs.network(trial)
        assert (y * network(x)).min() == pytest.approx(1)
        assert network.cost == pytest.approx(runs.weight_norm[trial])
        assert history.log10_loss[-1] <= -2 < history.log10_loss[-2]


@pytest.mark.parametrize("padding", ["circular", "zero"])
@pytest.mark.parametrize(("activation", "bias"), [("linear", True), ("relu", False), ("relu", True)])
def test_a_module_has_unit_margin_and_biases_stay_out_of_its_norm(separable, padding, activation, bias):
    x, y = separable(12, (2, 4, 5))
    runs = train(x, y, 2, 3, padding=padding, activation=activation, bias=bias, init_scale=0.5, **FAST)
    module = runs.module(0).requires_grad_(False)
    assert (y * module(torch.tensor(x)).numpy()).min() == pytest.approx(1, rel=1e-5)
    squares = module.conv.weight.square().sum() + module.linear.weight.square().sum()
    assert float(squares) == pytest.approx(runs.weight_norm[0], rel=1e-5)
    if activation == "linear":
        np.testing.assert_allclose(runs.network(0)(x), module(torch.tensor(x)))
    else:
        with pytest.raises(ValueError, match="module"):
            runs.network(0)


@pytest.mark.parametrize("geometry", [{"padding": "zero"}, {"padding": "same", "stride": 2}, {"dilation": 2}], ids=str)
def test_any_linear_architecture_gives_its_network(device, separable, geometry):
    x, y = separable(6, (1, 10))
    runs = train(x, y, 3, 3, device=device, mode="normalised", **geometry)
    network = runs.network(0)
    assert (y * network(x)).min() == pytest.approx(1)
    assert network.cost == pytest.approx(runs.weight_norm[0])


@pytest.mark.parametrize(
    ("status", "contradictory", "options"),
    [
        ("converged", False, FAST),
        ("out of epochs", False, {"learning_rates": 0.05, "max_epochs": 130}),
        ("not separated", True, {"learning_rates": 0.05, "max_epochs": 130}),
        ("not separated", True, {"mode": "normalised", "max_epochs": 130}),
        ("diverged", False, {"learning_rates": 1e4}),
    ],
)
def test_statuses(device, separable, status, contradictory, options):
    x, y = separable(12, (1, 6))
    if contradictory:
        x[1], y[1] = x[0], -y[0]
    runs = train(x, y, 2, 2, trials=2, device=device, **options)
    assert runs.status == (status, status)
    assert f"2 {status}" in repr(runs)
    if "max_epochs" in options:
        assert runs.history[0].epoch.tolist() == [100, 130]
    if status in ("converged", "out of epochs"):
        assert np.isfinite(runs.weight_norm).all()
    else:
        assert np.isposinf(runs.weight_norm).all()
        assert runs.outliers.tolist() == [0, 1]
        with pytest.raises(ValueError, match=status):
            runs.network(0)


def test_a_diverging_trial_does_not_harm_the_others(device, separable):
    x, y = separable(12, (1, 7))
    options = {"device": device, "learning_rates": 0.3, "init_scale": 4.0, "target_loss": 1e-2, "dtype": "float64"}
    runs = train(x, y, 3, 1, trials=12, max_epochs=300, **options)
    assert {"diverged", "converged"} <= set(runs.status)
    last = max(trial for trial, status in enumerate(runs.status) if status == "converged")
    assert (y * runs.network(last)(x)).min() == pytest.approx(1)


@pytest.mark.parametrize("scale", [1e-6, 1.0, 1e6])
def test_normalised_steps_reach_the_optimum_at_any_scale_of_the_data(device, separable, scale):
    x, y = separable(10, (1, 12))
    runs = train(x * scale, y, 3, 2, trials=3, device=device, mode="normalised", init_scale=1e-3 / scale**0.5)
    optimum = numerics.max_margin(x * scale, y, 3, channel_axis=1)
    assert set(runs.status) == {"converged"}
    assert runs.log10_loss.max() <= -300
    assert optimum.lower <= runs.weight_norm.min()
    assert runs.weight_norm.max() <= 1.03 * optimum.upper
    for history in runs.history:
        assert (np.diff(history.log10_loss) <= 1e-12).all()
        assert history.weight_norm[-1] < history.weight_norm[0]


def test_normalised_steps_go_past_the_smallest_float_without_overflow():
    runs = train([[[1.0, 2.0, 0.0]]], [1], 1, 1, mode="normalised", target_loss=0)
    assert runs.status == ("converged",)
    assert runs.log10_loss[0] < -1e8
    assert runs.weight_norm[0] == pytest.approx(2 * (3 / 5) ** 0.5)


def test_normalised_steps_leave_a_start_too_small_to_change_the_loss(separable):
    assert train(*separable(10, (1, 12)), 3, 2, mode="normalised", init_scale=1e-12).status == ("converged",)


def test_zero_data_is_not_separated():
    for mode in ("protocol", "normalised"):
        assert train(np.zeros((2, 1, 3)), [1, -1], 2, 1, mode=mode, max_epochs=5).status == ("not separated",)


def test_tensors_and_any_two_labels_give_the_same_run(separable):
    x, y = separable(12, (1, 6))
    expected = train(x, y, 2, 1, **FAST).weight_norm
    assert train(torch.tensor(x, requires_grad=True), torch.tensor(y > 0), 2, 1, **FAST).weight_norm == expected
    assert train(x.tolist(), np.where(y > 0, 7, 3), 2, 1, **FAST).weight_norm == expected


def test_training_leaves_no_trace_and_its_result_pickles(separable, capsys):
    x, y = separable(12, (1, 6))
    state, calls = torch.get_rng_state(), []
    runs = train(x, y, 2, 1, trials=2, progress=lambda *call: calls.append(call), **FAST)
    runs.module(0)(torch.tensor(x)).sum().backward()
    assert torch.equal(torch.get_rng_state(), state)
    assert capsys.readouterr() == ("", "")
    assert (calls[0], calls[-1]) == ((20, 2), (runs.epochs.max(), 0))
    assert pickle.loads(pickle.dumps(runs)).network(1).cost == runs.network(1).cost


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": np.ones((4, 6))}, r"x\[:, None\]"),
        ({"x": np.full((4, 1, 6), np.nan)}, "finite"),
        ({"x": np.full((4, 1, 6), 1e60)}, "float32"),
        ({"y": [1, 2, 3, 1]}, "3 distinct"),
        ({"y": [1, -1]}, "one label for each"),
        ({"kernel_size": 7}, "kernel_size"),
        ({"channels": 0}, "channels=0"),
        ({"trials": 1.5}, "trials=1.5"),
        ({"trials": 10**12}, "GB"),
        ({"seed": -1}, "seed=-1"),
        ({"device": "cuda:99"}, "not available"),
        ({"padding": "reflect"}, "padding='reflect'"),
        ({"stride": 0}, "stride=0"),
        ({"padding": "valid", "dilation": 6}, "dilation"),
        ({"activation": "tanh"}, "'linear', 'relu'"),
        ({"bias": "no"}, "bias='no'"),
        ({"mode": "adam"}, "'protocol', 'normalised'"),
        ({"mode": "normalised", "batch_size": 4}, "leave out batch_size"),
        ({"learning_rates": {5: 0.1}}, "epoch 0"),
        ({"learning_rates": -1}, "learning_rates=-1"),
        ({"momentum": 1}, "momentum=1"),
        ({"init_scale": 0}, "init_scale=0"),
        ({"target_loss": float("nan")}, "target_loss=nan"),
        ({"max_epochs": 0}, "max_epochs=0"),
        ({"dtype": "float16"}, "'float32', 'float64'"),
    ],
)
def test_bad_arguments_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        train(**{"x": np.ones((4, 1, 6)), "y": [1, -1, 1, 1], "kernel_size": 2, "channels": 1} | change)
