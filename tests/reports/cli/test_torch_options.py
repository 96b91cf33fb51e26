"""The commands with pools, several outputs, cross-entropy, sample weights and penalised biases."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

import numerics
from reports.files.containers import read_arrays
from reports.files.networks import stored_network
from tests.reports.cli.test_solving import folder, run, solved  # noqa: F401

RNG = np.random.default_rng(0)
X, TARGETS, WEIGHTS = RNG.normal(size=(9, 6)).round(2), RNG.normal(size=(9, 2)).round(2), np.arange(9) / 4
PETS = np.array(["dog", "cat", "fish"] * 3)
FIT = "-k 2 --penalty 0.02"


def write_table(name, separator=",", **columns):
    columns = {f"p{index}": pixel for index, pixel in enumerate(X.T)} | columns
    lines = [columns, *zip(*columns.values(), strict=True)]
    text = "".join(separator.join(map(str, line)) + "\n" for line in lines)
    Path(name).write_text(text.replace(".", ",") if separator == ";" else text)


def test_cross_entropy_with_every_option_and_every_file():
    np.savez("d.npz", x=X, y=PETS, sample_weight=WEIGHTS)
    files = "--certificate c.json --save-network n.npz --save-predictor w.npy --plot w.svg"
    answer = solved(f"fit d.npz {FIT} --loss cross_entropy --pool 2 --conv-bias --bias-penalty 0.1 {files}")
    options = {"pool": 2, "conv_bias": True, "bias": True, "bias_penalty": 0.1, "sample_weight": WEIGHTS}
    expected = numerics.fit(X, PETS, 2, loss="cross_entropy", penalty=0.02, **options)
    assert (answer["value"], answer["bias"]) == (expected.value, expected.bias.tolist())
    assert (answer["classes"], answer["outputs"], answer["pool"]) == (["cat", "dog", "fish"], 3, [2])
    assert answer["read"]["skipped"] == []
    np.testing.assert_array_equal(np.load("w.npy"), expected.predictor)
    assert "output 2" in Path("w.svg").read_text()

    proof = solved("check c.json")
    assert (proof["lower"], proof["upper"]) == pytest.approx((expected.value,) * 2, rel=2e-6)
    stated = {"outputs": 3, "weighted": True, "conv_bias": True, "bias_penalty": 0.1, "pool": [2]}
    assert stated.items() <= proof["problem"].items()

    norm = solved("norm n.npz -k 2 --certificate c.json")
    assert norm["value"] == pytest.approx(solved("norm w.npy -k 2 --output-axis 0 --pool 2")["value"], rel=2e-6)
    assert solved("norm n.npz -k 2 --pool none")["value"] < solved("check c.json")["upper"] <= norm["cost_as_given"]
    assert "--output-axis" in run("norm n.npz -k 2 --output-axis 1", 2).stderr


@pytest.mark.parametrize(
    "source",
    [
        "named.csv",
        "semicolons.csv",
        "flagged.csv --weight-column N",
        "flagged.csv --weight-column last",
        "plain.csv --sample-weight weights.npy",
        "plain.csv --sample-weight weights.txt",
        "ones.csv --sample-weight weights.npy",
    ],
)
def test_sample_weights_from_any_place(source):
    write_table("named.csv", pet=PETS, **{"Sample Weight": WEIGHTS})
    write_table("semicolons.csv", ";", sample_weight=WEIGHTS, pet=PETS)
    write_table("flagged.csv", pet=PETS, n=WEIGHTS)
    write_table("plain.csv", pet=PETS)
    write_table("ones.csv", pet=PETS, sample_weight=np.ones(9))
    np.save("weights.npy", WEIGHTS[:, None])
    np.savetxt("weights.txt", WEIGHTS, header="weight", comments="")
    expected = numerics.fit(X, PETS, 2, loss="cross_entropy", penalty=0.02, sample_weight=WEIGHTS)
    assert solved(f"fit {source} {FIT} --loss cross_entropy")["value"] == expected.value


def test_a_margin_skips_the_weights_and_takes_a_pool():
    write_table("d.csv", y=np.sign(X.sum(axis=1)), sample_weight=WEIGHTS)
    answer = solved("margin d.csv -k 2 --pool global --certificate c.json")
    assert answer["value"] == numerics.max_margin(X, np.sign(X.sum(axis=1)), 2, pool="global").value
    assert answer["read"]["skipped"] == ["column 8 as sample weights"]
    assert "average pool to 1" in " ".join(run("check c.json").stdout.split())


@pytest.mark.parametrize(("loss", "y"), [("squared", TARGETS), ("logistic", np.where(TARGETS > 0, "yes", "no"))])
def test_several_outputs_from_columns_or_an_array(loss, y):
    write_table("d.csv", u=y[:, 0], v=y[:, 1])
    np.savez("d.npz", x=X, y=y)
    expected = numerics.fit(X, y, 2, loss=loss, penalty=0.02, bias=True).value
    for source in ("d.npz", "d.csv --label-column U,8"):
        assert solved(f"fit {source} {FIT} --loss {loss} --bias")["value"] == expected
    text = run(
        f"fit d.csv --label-column u,v -k 2 --penalty 0.1,0.02 --loss {loss} --bias-penalty 1 --plot p.svg"
    ).stdout
    assert "labels in columns 7, 8" in text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--loss cross_entropy --label-column u", "looks like a measurement"),
        ("--loss cross_entropy --labels typed.txt", "'cat' and 'cat.'"),
        ("--loss hinge --label-column u,v", "one label for each sample"),
        ("--loss squared --label-column u,u", "twice"),
        ("--loss squared --label-column u --weight-column u", "both"),
        ("--loss squared --weight-column w", "--weight-column 'w' must be"),
        ("--loss squared --weight-column u", "negative"),
        ("--loss squared --sample-weight short.npy", "short.npy: sample_weight has shape"),
        ("--loss squared --sample-weight short.npy --weight-column u", "--weight-column is for"),
        ("--loss squared --sample-weight short.npy --save-predictor short.npy", "input"),
        ("--loss squared --pool 0", "--pool '0' must be"),
        ("--loss squared --pool 9", "--pool 9 must not exceed"),
        ("--loss squared --bias-penalty -1", "--bias-penalty -1"),
    ],
)
def test_bad_options_are_named(line, message):
    write_table("d.csv", u=TARGETS[:, 0], v=TARGETS[:, 1])
    np.save("short.npy", np.ones(3))
    Path("typed.txt").write_text("cat\ndog\n" * 4 + "cat.\n")
    assert message in " ".join(run(f"fit d.csv {FIT} {line}", 2).stderr.split())


@pytest.mark.parametrize("options", ["--loss logistic --bias", "--loss cross_entropy --conv-bias --pool 2"])
def test_the_cheapest_network_for_a_saved_one_keeps_its_outputs(options):
    np.savez("d.npz", x=X, y=PETS == "dog")
    solved(f"fit d.npz {FIT} {options} --save-network given.npz")
    solved("norm given.npz -k 2 --save-network cheapest.npz")
    given, cheapest = (stored_network(path, read_arrays(path)) for path in map(Path, ["given.npz", "cheapest.npz"]))
    assert np.any(given.offset)
    np.testing.assert_allclose(cheapest(X[:, None]), given(X[:, None]), atol=1e-9)


def test_the_channels_of_a_sound_are_input_channels():
    soundfile.write("stereo.wav", TARGETS, 8000, subtype="DOUBLE")
    soundfile.write("mono.wav", TARGETS[:, 0], 8000, subtype="DOUBLE")
    assert solved("norm stereo.wav -k 2")["value"] == numerics.induced_norm(TARGETS, 2, channel_axis=1).value
    assert solved("norm stereo.wav -k 2 --output-axis 1")["outputs"] == 2
    assert solved("norm mono.wav -k 2")["value"] == numerics.induced_norm(TARGETS[:, 0], 2).value


def test_numbered_targets_are_not_taken_for_features():
    write_table("t.csv", y1=TARGETS[:, 0], y2=TARGETS[:, 1])
    assert "--label-column" in run(f"fit t.csv {FIT} --loss squared", 2).stderr
    assert solved(f"fit t.csv {FIT} --loss squared --label-column y1,y2")["outputs"] == 2


def test_a_path_or_a_plot_shows_no_value_that_did_not_converge():
    np.savez("d.npz", x=np.random.default_rng(2).normal(size=(20, 6, 6)), y=[1, -1] * 10)
    narrow = "fit d.npz -k 2 --loss hinge --channels 1 --max-leaves 1"
    rows = run(f"{narrow} --penalty 100,0.001", 1).stdout.splitlines()[1:3]
    assert ["not converged" in row for row in rows] == [False, True]
    run(f"{narrow} --penalty 0.001 --plot w.svg", 1)
    assert "objective in [" in Path("w.svg").read_text()
