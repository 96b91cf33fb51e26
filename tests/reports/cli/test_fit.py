import json
import math
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import numerics
from reports.cli import application

X = np.random.default_rng(0).integers(-9, 10, size=(6, 8))
TARGETS, WORDS = [0.5, 2, -1, 3, 1, 4], ["cat", "dog"] * 3


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, labels in (("targets.csv", TARGETS), ("words.csv", WORDS)):
        rows = (",".join(map(str, [*row / 2, label])) for row, label in zip(X, labels, strict=True))
        Path(name).write_text("\n".join(rows))


def run(line, status=0):
    result = CliRunner().invoke(application(), line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def solved(line):
    return json.loads(run(f"{line} --json").stdout)


@pytest.mark.parametrize("loss", ["squared", "logistic", "hinge", "interpolate"])
def test_each_loss_is_solved_proved_and_saved(loss):
    file, y = ("targets.csv", TARGETS) if loss in ("squared", "interpolate") else ("words.csv", WORDS)
    penalty = None if loss == "interpolate" else 0.05
    flags = f"--loss {loss.upper()} --bias --padding same"
    if penalty:
        flags += f" --penalty {penalty}"
    answer = solved(f"fit {file} -k 3 {flags} --certificate c.json --save-predictor w.npy --save-network net.npz")
    expected = numerics.fit(X / 2, y, 3, loss=loss, penalty=penalty, bias=True, padding="same")
    assert [answer[key] for key in ("value", "bias", "norm")] == [expected.value, expected.bias, expected.norm]
    np.testing.assert_array_equal(np.load("w.npy"), expected.predictor)
    proof = solved("check c.json")
    assert [proof["lower"], proof["upper"]] == pytest.approx([expected.value] * 2, rel=3e-6)
    assert [proof["problem"][key] for key in ("loss", "penalty", "bias")] == [loss, penalty, True]


@pytest.mark.parametrize("penalties", ["1,0.1,0.01", "(1,0.1,1e-2)", "1 --penalty 0.1;0.01"])
def test_a_path_is_listed_in_the_order_given(penalties):
    path = solved(f"fit targets.csv -k 3 --loss squared --penalty {penalties}")["path"]
    expected = numerics.fit(X / 2, TARGETS, 3, loss="squared", penalty=[1, 0.1, 0.01])
    assert [(each["penalty"], each["value"]) for each in path] == [(each.penalty, each.value) for each in expected]


@pytest.mark.parametrize(("penalties", "label"), [("0.1", "spectrum"), ("100,0.1,0.01", "induced norm")])
def test_the_plot_shows_the_predictor_or_the_path(penalties, label):
    printed = run(f"fit words.csv -k 3 --loss hinge --bias --penalty {penalties} --plot out.svg").stdout
    assert label in Path("out.svg").read_text()
    assert printed.count("[") == len(penalties.split(","))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("targets.csv --loss squared", "as in --penalty 0.01"),
        ("targets.csv --loss squared --penalty -1", "--penalty -1 must be positive"),
        ("targets.csv --loss squared --penalty nan", "must be finite"),
        ("targets.csv --loss squared --penalty small", "--penalty 'small' must be a number"),
        ("targets.csv --loss interpolate --penalty 1", "leave it out"),
        ("targets.csv --loss hinge --penalty 1", "two"),
        ("words.csv --loss squared --penalty 1", "cat"),
        ("targets.csv --loss squared --penalty 1,2 --certificate c.json", "--certificate is for one fit"),
        ("targets.csv --loss interpolate --stride 8", "cannot be interpolated"),
    ],
)
def test_bad_input_is_named(line, message):
    assert message in " ".join(run(f"fit {line} -k 2", 2).stderr.split())


def test_a_margin_with_a_bias():
    Path("two.csv").write_text("a,b,c,d,label\n1,1,1,1,-1\n2,2,2,2,1\n")
    assert "allow a bias" in " ".join(run("margin two.csv -k 2 --no-index", 2).stderr.split())
    answer = solved("margin two.csv -k 2 --no-index --bias --certificate c.json")
    assert [answer["value"], answer["bias"]] == pytest.approx([2 * math.sqrt(2), -3], rel=1e-6)
    assert solved("check c.json")["problem"]["bias"]


def test_table_5s_optimum_on_cifar_is_proved(image_file):
    data = image_file("cifar_auto_dog.npz")
    answer = solved(f"margin {data} -k 3 --padding 0:2 --preprocess cifar10 --certificate c.json")
    proof = solved("check c.json")
    assert [answer["value"], proof["lower"], proof["upper"]] == pytest.approx([158.8885] * 3, rel=2e-6)
