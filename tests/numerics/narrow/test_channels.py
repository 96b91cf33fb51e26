"""`channels=C` from end to end. Every bracket here is also put to the exact checker."""

import json
import math
import pickle

import numpy as np
import pytest

from numerics import InvalidInput, Network, NotConverged, NotRealizable, fit, induced_norm, max_margin
from numerics.narrow import branch_and_bound, cells
from theory import check_certificate

CROSS = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
LABELS = np.array([1.0, -1] * 10)


def gaussian(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape)


IMAGES = gaussian(2, 20, 6, 6)


def proved(result, channels, rel=1e-8):
    """Check that the certificate proves the result's bracket for this width, and return the network."""
    proof, network = check_certificate(result.certificate()), result.network()
    assert result.channels == proof.problem.channels == network.channels == channels
    assert float(proof.lower) >= result.lower * (1 - rel)
    assert float(proof.upper) <= result.upper * (1 + rel)
    assert network.predictor.ravel() == pytest.approx(
        result.predictor.ravel(), abs=1e-9 * np.abs(result.predictor).max()
    )
    return network


def unfinished(solve, *arguments, **options):
    with pytest.raises(NotConverged, match="max_leaves") as raised:
        solve(*arguments, **options)
    return raised.value


@pytest.mark.parametrize(
    "name",
    ["cross", "four", "g6k2", "g6k3", "margin2", "valid4", "rgb1d", "planted", "five", "mnist3", "mnist8", "mnist16"],
)
def test_cases(cases, paper_task, name):
    (case,) = (case for case in json.loads((cases / "narrow.json").read_text()) if case["name"] == name)
    options = {key: case[key] for key in ("kernel_size", "padding", "channels", "channel_axis")}
    # These two close to their tolerances in the benchmarks. Here they need only part from the convex optimum.
    options["tol"] = {"five": 3.8e-4, "mnist16": 3e-5}.get(name, 1e-6)
    if case["kind"] == "norm":
        result = induced_norm(case["w"], **options)
    else:
        result = max_margin(*(paper_task("mnist") if case["x"] == "mnist" else (case["x"], case["y"])), **options)
    proved(result, case["channels"])
    assert result.lower <= case["upper"] * (1 + 1e-12)
    assert case["lower"] <= result.upper <= case["upper"] * (1 + max(options["tol"] / 10, 1e-6))
    assert (result.lower > case["sdp"] * (1 + 1e-6)) == (name not in ("mnist3", "mnist8"))


@pytest.mark.parametrize(
    ("loss", "shape", "kernel", "options"),
    [
        ("logistic", (12, 2, 4, 4), 2, {"bias": True}),
        ("logistic", (12, 2, 8), 2, {"padding": "valid"}),
        ("hinge", (12, 1, 6, 6), 2, {"stride": 2, "bias": True, "penalty": 0.02}),
        ("hinge", (30, 2, 4), 1, {"penalty": 0.03}),
        ("squared", (40, 2, 6), 2, {"padding": "same", "dilation": 2, "bias": True, "penalty": 0.04}),
        ("interpolate", (7, 2, 8), 1, {"bias": True}),
    ],
)
def test_every_loss_and_architecture(loss, shape, kernel, options):
    x, y = gaussian(1, *shape), np.resize(LABELS, shape[0])
    options = {"loss": loss, "penalty": None if loss == "interpolate" else 0.003, "channel_axis": 1, **options}
    result = fit(x, y, kernel, channels=1, max_leaves=200, **options)
    network = proved(result, 1)
    assert result.leaves > 1
    assert result.lower > fit(x, y, kernel, **options).upper
    assert network(x) == pytest.approx(result.predict(x), abs=1e-9)
    assert result.norm == pytest.approx(network.cost)


def test_sample_weights_count_as_repeats():
    x, y, repeats = gaussian(1, 10, 2, 4), LABELS[:10], np.arange(10) % 3 + 1
    options = {"loss": "hinge", "penalty": 0.03, "channel_axis": 1, "channels": 1}
    weighted = fit(x, y, 1, sample_weight=repeats, **options)
    assert weighted.leaves > 1
    assert weighted.value == pytest.approx(fit(x.repeat(repeats, 0), y.repeat(repeats), 1, **options).value, rel=1e-6)


def test_a_pool_after_pointwise_kernels_is_a_pool_before_them():
    x = gaussian(3, 6, 2, 12)
    pooled = max_margin(x, LABELS[:6], 1, pool=2, channel_axis=1, channels=1)
    averaged = max_margin(x.reshape(6, 2, 6, 2).mean(axis=-1), LABELS[:6], 1, channel_axis=1, channels=1)
    assert pooled.leaves > 1
    assert pooled.value == pytest.approx(math.sqrt(2) * averaged.value, rel=1e-6)  # D is twice as large


def test_colour_that_one_channel_separates_though_the_wide_predictor_needs_more():
    x = gaussian(5, 10, 2, 6)
    y = np.sign(Network(gaussian(0, 1, 2, 2), gaussian(1, 1, 6))(x))
    wide = max_margin(x, y, 2, channel_axis=1)
    with pytest.raises(NotRealizable):
        induced_norm(wide.predictor, 2, channel_axis=0, channels=1)
    assert (y * proved(max_margin(x, y, 2, channel_axis=1, channels=1), 1)(x)).min() == pytest.approx(1)


def test_a_minimum_on_a_kink_is_reached():
    # There are more support vectors than weights in the linear layer, so the cost is not smooth in the kernel.
    x = gaussian(6, 14, 4, 4)
    y = np.sign(Network(gaussian(0, 1, 1, 2, 2), gaussian(1, 1, 3, 3), padding="valid")(x[:, None]))
    proved(max_margin(x, y, 2, padding="valid", channels=1), 1)


def test_more_samples_than_a_linear_layer_can_interpolate():
    x = gaussian(7, 10, 3, 8)
    teacher = Network(gaussian(0, 1, 3, 3), gaussian(1, 1, 8))
    result = fit(x, teacher(x), 3, loss="interpolate", channel_axis=1, channels=1)
    assert proved(result, 1)(x) == pytest.approx(teacher(x), abs=1e-10)
    assert result.upper <= teacher.cost


def test_data_that_no_one_channel_separates():
    # One pointwise channel gives a predictor of rank 1, and no such matrix has exactly one negative entry.
    with pytest.raises(NotRealizable, match=r"only a failed search.* 2 channels suffice"):
        max_margin(np.eye(4).reshape(4, 2, 2), [1, 1, 1, -1], 1, channel_axis=1, channels=1, max_leaves=4)


@pytest.mark.parametrize("change", ["a huge feature", "a huge offset", "repeated samples", "a huge scale"])
def test_awkward_samples(change):
    x, y = IMAGES.copy(), LABELS
    if change == "a huge feature":
        x[:, 0, 0] *= 1e6
    elif change == "a huge offset":
        x[:, 0, 0] += 1e6
    elif change == "repeated samples":
        x, y = np.concatenate([x, x]), np.tile(y, 2)
    else:
        x *= 1e150
    result = max_margin(x, y, 2, channels=1, bias=change == "a huge offset")
    proved(result, 1, rel=1e-7)
    assert result.leaves < 50


@pytest.mark.parametrize("tol", [1e-2, 1e-10])
def test_other_tolerances(tol):
    result = induced_norm(CROSS, 2, channels=1, tol=tol)
    assert result.lower <= 8 * math.sqrt(2) <= result.upper <= result.lower / (1 - tol)
    proved(result, 1, rel=1e-12)


def test_a_grey_image_in_colour_costs_what_the_grey_one_does():
    grey, colour = gaussian(0, 6, 6), np.array([2, 1, -2]) / 3
    result = induced_norm(np.multiply.outer(colour, grey), 2, channel_axis=0, channels=1)
    proved(result, 1)
    assert result.value == pytest.approx(induced_norm(grey, 2, channels=1).value, rel=1e-6)


def test_cross_relations_that_leave_several_kernels_are_searched():
    teacher = Network(gaussian(0, 1, 2, 2, 1), gaussian(1, 1, 5, 5))
    result = induced_norm(teacher.predictor, (3, 2), channel_axis=0, channels=1)
    proved(result, 1)
    assert result.leaves > 1
    assert result.upper < teacher.cost


def test_a_subspace_gives_the_bracket_of_the_whole_space(monkeypatch):
    x = gaussian(0, 20, 3, 6, 6)
    whole = max_margin(x, LABELS, 2, channel_axis=1, channels=1)
    for name, value in {
        "_LARGEST_WHOLE": 0,
        "_MOST_GROWTH": 0,
        "_SPARE_DIMENSIONS": 2,
        "_LARGEST_INHERITED": 8,
    }.items():
        monkeypatch.setattr(cells, name, value)
    result = max_margin(x, LABELS, 2, channel_axis=1, channels=1)
    proved(result, 1)
    assert result.leaves > 1
    assert result.value == pytest.approx(whole.value, rel=1e-6)


def test_three_channels_fix_their_rotation_soundly():
    x, y = gaussian(1, 40, 4, 4), gaussian(2, 40)
    options = {"loss": "squared", "penalty": 1e-3, "channel_axis": 1}
    result = unfinished(fit, x, y, 1, channels=3, max_leaves=150, **options).result
    proved(result, 3)
    assert fit(x, y, 1, **options).upper < result.lower


@pytest.mark.parametrize("max_leaves", [1, 2, 10])
def test_a_search_that_is_stopped_keeps_a_proved_bracket(max_leaves):
    error = unfinished(induced_norm, CROSS, 2, channels=1, max_leaves=max_leaves)
    result = pickle.loads(pickle.dumps(error)).result
    assert (result.lower, result.upper, result.leaves) == (error.lower, error.upper, max_leaves)
    assert 32 / 3 * (1 - 1e-6) <= result.lower < result.upper == pytest.approx(8 * math.sqrt(2))
    proved(result, 1)


def test_the_default_limit_is_a_count(monkeypatch):
    monkeypatch.setattr(branch_and_bound, "DEFAULT_WORK", 1e10)
    first, second = (unfinished(induced_norm, gaussian(0, 6, 6), 3, channels=1).result for _ in range(2))
    assert (first.lower, first.leaves) == (second.lower, second.leaves)
    assert first.leaves > 1


def test_cells_too_large_for_memory_leave_the_convex_bound(monkeypatch):
    monkeypatch.setattr(branch_and_bound, "MOST_BYTES", 100)
    with pytest.raises(NotConverged, match="too large") as raised:
        induced_norm(CROSS, 2, channels=1, max_leaves=100)
    assert raised.value.lower == pytest.approx(induced_norm(CROSS, 2).lower, rel=1e-12)


def test_a_path_of_penalties_is_finished_before_it_fails():
    penalties = [0.01, 10, 0.02]
    fits = unfinished(fit, IMAGES, LABELS, 2, loss="hinge", penalty=penalties, channels=1, max_leaves=1).result
    assert [(each.penalty, each.network().channels) for each in fits] == [(penalty, 1) for penalty in penalties]


@pytest.mark.parametrize(
    ("w", "channels"), [(gaussian(0, 9), 1), (CROSS, 2), (CROSS, 5), (np.ones((4, 4)), 1), (np.zeros((3, 3)), 1)]
)
def test_enough_channels_need_no_search(monkeypatch, w, channels):
    monkeypatch.delattr("numerics.norm.least_cost")
    result, wide = induced_norm(w, 2, channels=channels), induced_norm(w, 2)
    assert (result.lower, result.upper, result.leaves, wide.channels) == (wide.lower, wide.upper, 1, None)
    proved(result, channels)


def test_a_network_of_another_width_is_that_of_the_same_call():
    wide, narrow = max_margin(IMAGES, LABELS, 2), max_margin(IMAGES, LABELS, 2, channels=1)
    assert np.array_equal(wide.network(channels=1).conv, narrow.network().conv)
    assert np.array_equal(narrow.network(channels=2).conv, wide.network().conv)
    assert max_margin(IMAGES, LABELS, 2, max_leaves=1).network(channels=1).cost == pytest.approx(narrow.upper)


def test_the_multipliers_are_the_best_networks():
    result = max_margin(IMAGES, LABELS, 2, channels=1)
    assert result.alpha.sum() == pytest.approx(result.upper, rel=1e-5)
    assert np.tensordot(result.alpha * LABELS, IMAGES, 1) == pytest.approx(2 * result.dual[0])
    assert np.array_equal(result.support, np.flatnonzero(LABELS * result.predict(IMAGES) < 1 + 1e-6))


def test_the_gradient_matches_differences():
    w, direction = gaussian(0, 6, 6), 1e-4 * gaussian(1, 6, 6)
    ahead, behind = (induced_norm(w + step, 2, max_leaves=1).network(1).cost for step in (direction, -direction))
    assert np.vdot(induced_norm(w, 2, channels=1).gradient, direction) == pytest.approx((ahead - behind) / 2, rel=1e-4)


def test_progress_falls_from_one_to_the_final_gap():
    gaps = []
    result = induced_norm(CROSS, 2, channels=1, progress=gaps.append)
    assert gaps == sorted(gaps, reverse=True)
    assert (gaps[0], gaps[-1]) == (1, pytest.approx(1 - result.lower / result.upper))
    assert len(set(gaps)) > 5


@pytest.mark.parametrize("name", ["channels", "max_leaves"])
@pytest.mark.parametrize("value", [0, -1, 1.5, True, "1"])
def test_bad_counts_are_refused(name, value):
    with pytest.raises(InvalidInput, match=name):
        induced_norm(CROSS, 2, **{name: value})
    with pytest.raises(InvalidInput, match=name):
        max_margin(IMAGES, LABELS, 2, **{name: value})
    with pytest.raises(InvalidInput, match=name):
        fit(IMAGES, LABELS, 2, loss="hinge", penalty=1, **{name: value})
