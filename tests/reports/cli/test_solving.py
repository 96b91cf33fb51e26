import json
import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import numerics
from reports.cli import application
from reports.cli.solving import outward
from reports.files.inputs import read_predictor
from reports.files.reading import TextOptions
from theory.architecture import Architecture

SAMPLES = Path(__file__).parents[2] / "samples"
CROSS = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("cross.csv").write_text("0,1,0\n1,0,1\n0,1,0\n")
    return tmp_path


def run(line, status=0):
    result = CliRunner().invoke(application(), line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def solved(line):
    return json.loads(run(f"{line} --json").stdout)


def labelled_images(shape):
    return np.random.default_rng(0).integers(0, 256, size=(6, *shape), dtype=np.uint8), np.array([1, -1] * 3)


def test_a_norm_its_certificate_and_the_check():
    answer = solved("norm cross.csv --kernel-size 2 --certificate out/proof.json")
    assert answer["lower"] <= 32 / 3 <= answer["upper"] <= answer["lower"] * (1 + 1e-6)
    proof = solved("check out/proof.json")
    assert proof["lower"] <= Fraction(32, 3) <= proof["upper"] <= proof["lower"] * (1 + 3e-6)
    assert proof["problem"] == {
        **{"kind": "induced_norm", "shape": [1, 3, 3], "kernel_size": [2, 2]},
        **{"padding": "circular", "stride": [1, 1], "dilation": [1, 1], "bias": False, "loss": None, "penalty": None},
        **{"channels": None, "tolerance": 0},
    }
    assert "proved: 10.6666" in run("check out/proof.json").stdout
    assert "10.6666" in run("norm cross.csv -k 2x2").stdout


def test_a_false_certificate_fails_and_a_file_that_is_not_json_is_bad_input():
    run("norm cross.csv -k 2 --certificate proof.json")
    proof = json.loads(Path("proof.json").read_text())
    Path("proof.json").write_text(json.dumps(proof | {"upper": proof["lower"]}))
    assert json.loads(run("check proof.json --json", 1).stdout)["valid"] is False
    assert "not JSON" in run("check cross.csv", 2).stderr
    run("check missing.json", 2)


@pytest.mark.parametrize(
    ("solver", "line"),
    [
        ("induced_norm", "norm w.npy -k 70"),
        ("induced_norm", "norm w.npy -k 2 --padding 3000 --stride 100"),
        ("max_margin", "margin data.npz -k 70"),
        ("fit", "fit data.npz -k 70 --loss squared --penalty 1"),
    ],
)
def test_a_problem_too_large_to_certify_is_refused_before_it_is_solved(monkeypatch, solver, line):
    np.save("w.npy", np.ones((140, 140)))
    np.savez("data.npz", x=np.ones((2, 1, 140, 140)), y=[1, -1])
    monkeypatch.setattr(numerics, solver, None)
    assert "Without --certificate" in " ".join(run(f"{line} --certificate c.json", 2).stderr.split())
    assert not Path("c.json").exists()


def test_a_printed_bracket_is_rounded_outward():
    assert [str(bound) for bound in outward(Fraction(2, 3), Fraction(4, 3), 3)] == ["0.666", "1.34"]


def test_every_format_gives_the_same_norm():
    w = np.random.default_rng(1).normal(size=(6, 2))
    np.save("w.npy", np.asfortranarray(w).astype(">f8"))
    np.savez_compressed("one.npz", w)
    np.savez("two.npz", w=w, other=w[0])
    np.savetxt("w.txt", w, header="two channels")
    np.savetxt("flat.txt", w.ravel())
    Path("W.NPY").write_bytes(Path("w.npy").read_bytes())
    expected = numerics.induced_norm(w, 3, channel_axis=1).value
    for source in ("w.npy", "W.NPY", "one.npz", "two.npz --key w", "w.txt", "flat.txt --shape 6,2"):
        assert solved(f"norm {source} -k 3 --channel-axis -1")["value"] == pytest.approx(expected, rel=1e-9)


def test_torch_files():
    torch = pytest.importorskip("torch")
    torch.save(torch.tensor(CROSS, dtype=torch.float32, requires_grad=True), "w.pt")
    torch.save({"x": torch.eye(2), "y": torch.tensor([0, 1])}, "data.pth")
    assert solved("norm w.pt -k 2")["value"] == pytest.approx(32 / 3)
    assert solved("margin data.pth -k 1")["value"] == pytest.approx(4)


@pytest.mark.parametrize("text", ["3,0,4,0", "3\n0\n4\n0\n"])
def test_a_row_or_a_column_is_a_signal(text):
    Path("w.csv").write_text(text)
    answer = solved("norm w.csv -k 1")
    assert (answer["spatial_shape"], answer["value"]) == ([4], pytest.approx(20))


def test_a_saved_network_is_read_back():
    assert solved("norm cross.csv -k 2 --channels 1 --save-network net.npz")["network_cost"] == pytest.approx(
        8 * 2**0.5
    )
    for path in ("net.npz", SAMPLES / "network-v1.npz"):
        Path("copy.npz").write_bytes(Path(path).read_bytes())
        answer = solved("norm copy.npz -k 2")
        assert (answer["value"], answer["cost_as_given"]) == pytest.approx((32 / 3, 8 * 2**0.5))
    np.savez("later.npz", format_version=4, conv=[[[1]]], linear=[[1]])
    assert "newer convcost" in run("norm later.npz -k 1", 2).stderr


@pytest.mark.parametrize(
    ("shape", "plot", "start"),
    [((2, 9), "a.png", b"\x89PNG"), ((1, 3, 4), "a.PDF", b"%PDF"), ((2, 2, 3, 4), "a.svg", b"<?xml")],
)
def test_plots(shape, plot, start):
    np.save("w.npy", np.random.default_rng(2).normal(size=shape))
    run(f"norm w.npy -k 2 --channel-axis 0 --plot {plot}")
    assert Path(plot).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("cross.csv -k 4", "--kernel-size (4, 4) must not exceed"),
        ("cross.csv -k 0", "positive integer"),
        ("cross.csv -k 2.5", "positive integer"),
        ("cross.csv -k 2 --tol 0", "--tol"),
        ("cross.csv -k 2 --channel-axis 2", "--channel-axis 2"),
        ("cross.csv -k 2 --shape 4,2", "needs 8 numbers"),
        ("cross.csv -k 2 --tol nan", "--tol"),
        ("cross.csv -k 2 --delimiter ,,", "one character"),
        ("cross.csv -k 2 --shape " + "1," * 70 + "9", "axes"),
        ("cross.csv -k 2 --key w", "read as text"),
        ("cross.csv -k 1 --channel-axis 0 --channels 1 --certificate a.json", "no network with one channel"),
        ("cross.csv -k 2 --certificate ./cross.csv", "would overwrite the input"),
        ("cross.csv -k 2 --certificate link.json", "would overwrite the input"),
        ("cross.csv -k 2 --certificate a.png --plot a.png", "both name"),
        ("cross.csv -k 2 --certificate cross.csv/a.json", "is not a folder"),
        ("cross.csv -k 2 --plot a.bmp", "must end in .png"),
        ("missing.csv -k 2", "missing.csv"),
        ("two.npz -k 1", "a (1,), b (2,); choose with --key"),
        ("objects.npy -k 1", "not unpickled"),
        ("pickle.npy -k 1", "not unpickled"),
        ("cut.npz -k 1", "damaged"),
        ("empty.npy -k 1", "empty"),
        ("cross.csv -k 2 --channels 99999999999999999999", "--channels"),
        ("cross.csv -k 2 --max-leaves 9", "give --channels too"),
        ("deep.npy -k 1", "40 axes"),
        ("nan.npy -k 1", "nan.npy[1] is nan"),
    ],
)
def test_bad_input_exits_2_and_changes_no_file(folder, arguments, message):
    Path("link.json").symlink_to("cross.csv")
    np.savez("two.npz", a=[1], b=[1, 2])
    np.save("objects.npy", np.array([{}, 1], dtype=object))
    np.save("deep.npy", np.ones([1] * 40))
    np.save("nan.npy", [1, np.nan])
    Path("pickle.npy").write_bytes(pickle.dumps([1, 2]))
    Path("cut.npz").write_bytes(Path("two.npz").read_bytes()[:100])
    Path("empty.npy").touch()
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = run(f"norm {arguments}", 2)
    assert message in result.stderr
    assert not result.stdout
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_margin_reads_images_in_every_layout():
    x, y = labelled_images((3, 4, 5))
    np.savez("first.npz", x=x, y=y)
    np.savez("last.npz", X=np.moveaxis(x, 1, -1), Y=np.where(y > 0, "yes", "no")[:, None])
    np.save("x.npy", x)
    np.savetxt("y.txt", y)
    np.savetxt("rows.csv", np.column_stack([y, x.reshape(6, -1)]), delimiter=",", fmt="%d")
    expected = numerics.max_margin(numerics.preprocess(x, "cifar10"), y, 2, channel_axis=1)
    for source in (
        "first.npz",
        "x.npy --labels y.txt",
        "rows.csv --label-column first --shape 3,4,5 --channel-axis 1",
        "last.npz --channel-axis -1 --plot w.png",
    ):
        answer = solved(f"margin {source} -k 2 --preprocess CIFAR10 --save-predictor w.npy")
        assert (answer["value"], answer["support"]) == (pytest.approx(expected.value), expected.support.tolist())
        assert (answer["input_channels"], answer["spatial_shape"]) == (3, [4, 5])
    assert np.moveaxis(np.load("w.npy"), -1, 0) == pytest.approx(expected.predictor, abs=1e-6)


def test_margin_guesses_no_other_layout():
    x, y = labelled_images((4, 4, 3))
    np.savez("data.npz", x=x, y=y)
    assert "--channel-axis" in run("margin data.npz -k 2", 2).stderr
    assert solved("margin data.npz -k 2 --channel-axis none")["spatial_shape"] == [4, 4, 3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("clash.csv", "separa"),
        ("clash.csv --preprocess mnist", "takes images"),
        ("x.npy", "--labels"),
        ("x.npy --labels cross.csv", "one label for each sample"),
        ("x.npy --labels y.npy --save-predictor y.npy", "would overwrite the input"),
        ("x.npy --labels y.npy --channel-axis first", "an integer or none"),
        ("unnamed.npz", "none is named x"),
        ("clash.csv --label-column \N{SUPERSCRIPT TWO}", "a number from 1 to 3"),
        ("clash.csv --preprocess mnist --channel-axis 5", "--channel-axis 5"),
    ],
)
def test_data_that_margin_cannot_use(arguments, message):
    Path("clash.csv").write_text("1.5,2,1\n1.5,2,-1\n")
    np.save("x.npy", np.eye(2))
    np.save("y.npy", [0, 1])
    np.savez("unnamed.npz", np.eye(2), [0, 1])
    assert message in run(f"margin {arguments} -k 1", 2).stderr


def test_the_papers_mnist_task(image_file):
    Path("mnist.npz").symlink_to(image_file("mnist01_paper.npz"))
    answer = solved("margin mnist.npz --kernel-size 3 --preprocess mnist --certificate proof.json")
    proof = solved("check proof.json")
    assert [answer["value"], proof["lower"], proof["upper"]] == pytest.approx([4.113654] * 3, abs=1e-5)


def test_the_output_says_what_was_read():
    Path("s.csv").write_bytes(b"Gr\xf6\xdfe\n# label,a,b\n1,0.5,0\n0,0,1.5\n")
    assert solved("margin s.csv -k 1")["read"] == {
        "rows": 2,
        "columns": 2,
        "source": None,
        "header_line": 2,
        "label_column": 1,
        "label_name": "label",
        "skipped": [r"line 1 'Gr\udcf6\udcdfe'"],
        "more_skipped": 0,
    }
    assert (
        "2 rows x 2 columns; header on line 2; labels in column 1 'label'; skipped" in run("margin s.csv -k 1").stdout
    )
    assert solved("margin s.csv -k 1")["classes"] == {"positive": 1, "negative": 0}
    assert "classes           +1 is 1, -1 is 0" in run("margin s.csv -k 1").stdout
    assert "3 rows x 3 columns" in run("norm cross.csv -k 1").stdout


@pytest.mark.parametrize(
    ("line", "solver"),
    [
        ("margin data.npz -k 2 --bias", lambda x, y, **width: numerics.max_margin(x, y, 2, bias=True, **width)),
        (
            "fit data.npz -k 2 --loss logistic --penalty 0.01",
            lambda x, y, **width: numerics.fit(x, y, 2, loss="logistic", penalty=0.01, **width),
        ),
        ("norm w.npy -k 2", lambda x, _, **width: numerics.induced_norm(x[0], 2, **width)),
    ],
)
def test_channels_gives_the_least_cost_of_that_width_and_its_proof(line, solver):
    x, y = np.random.default_rng(2).normal(size=(12, 4, 4)), [1, -1] * 6
    np.savez("data.npz", x=x, y=y)
    np.save("w.npy", x[0])
    answer = solved(f"{line} --channels 1 --certificate c.json")
    assert answer["value"] == pytest.approx(solver(x, y, channels=1).value)
    assert (answer["channels"], answer["network_channels"], answer["converged"]) == (1, 1, True)
    proof = solved("check c.json")
    assert proof["problem"]["channels"] == 1
    assert [proof["lower"], proof["upper"]] == pytest.approx([answer["value"]] * 2, rel=3e-6)
    assert "for networks with 1 output channel" in " ".join(run("check c.json").stdout.split())
    assert solved(f"{line} --certificate c.json")["channels"] is None
    assert "any number of channels" in " ".join(run("check c.json").stdout.split())


def test_a_search_that_stops_short_prints_and_saves_what_it_reached():
    line = "norm cross.csv -k 2 --channels 1 --max-leaves 3 --certificate c.json --save-network net.npz"
    stopped = run(line, 1)
    assert "not converged" in stopped.stdout
    assert "--max-leaves" in stopped.stderr
    answer, proof = json.loads(run(f"{line} --json", 1).stdout), solved("check c.json")
    assert (answer["converged"], answer["leaves"] <= 3) == (False, True)
    assert [proof["lower"], proof["upper"]] == pytest.approx([answer["lower"], answer["upper"]])
    assert 32 / 3 * (1 - 1e-6) < proof["lower"] < 11.31 < proof["upper"]
    assert solved("norm net.npz -k 2")["cost_as_given"] == pytest.approx(answer["upper"])


def test_a_path_of_penalties_takes_channels_and_may_stop_short():
    np.savez("data.npz", x=np.random.default_rng(2).normal(size=(20, 6, 6)), y=[1, -1] * 10)
    line = "fit data.npz -k 2 --loss hinge --penalty 0.02,0.01 --channels 1"
    closed, early = solved(line), json.loads(run(f"{line} --max-leaves 1 --json", 1).stdout)
    assert (closed["converged"], early["converged"]) == (True, False)
    for exact, rough in zip(closed["path"], early["path"], strict=True):
        assert rough["lower"] <= exact["value"] <= rough["upper"] * (1 + 1e-6)


@pytest.mark.parametrize("error", [ValueError, RuntimeError, KeyError, np.linalg.LinAlgError])
def test_a_bug_is_not_blamed_on_the_input(monkeypatch, error):
    def broken(*_, **__):
        raise error("kernel_size slipped")

    monkeypatch.setattr(numerics, "induced_norm", broken)
    message = run("norm cross.csv -k 2", 70).stderr
    assert all(part in message for part in ("Traceback", "in broken", "kernel_size slipped", "a bug in convcost"))


def test_version_2_of_a_saved_network_keeps_its_geometry():
    network = read_predictor(
        SAMPLES / "network-v2.npz", TextOptions(), key=None, shape=None, channel_axis=None, axes=1
    ).network
    assert network.architecture == Architecture.of((1, 4, 4), 2, ((0, 1), (1, 0)), (2, 1), (1, 2))
    assert network.predictor[0, 0] == pytest.approx([0.125, 0.0625, -0.25, -0.375])
    with np.load(SAMPLES / "network-v2.npz") as sample:
        np.savez("part.npz", **{name: sample[name] for name in sample if name != "stride"})
    assert "has no stride" in run("norm part.npz -k 2", 2).stderr


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("--padding Circular --stride 2,1", {"stride": (2, 1)}),
        ("--padding valid --dilation 1x2", {"padding": "valid", "dilation": (1, 2)}),
        ("--padding SAME --stride 2", {"padding": "same", "stride": 2}),
        ("--padding full", {"padding": "full"}),
        ("--padding 0", {"padding": 0}),
        ("--padding 1,2", {"padding": (1, 2)}),
        ("--padding (1,2)", {"padding": (1, 2)}),
        ("--padding 0:1", {"padding": ((0, 1), (0, 1))}),
        ("--padding 0:1,2", {"padding": ((0, 1), (2, 2))}),
        ("--padding (0,1),(2,0)", {"padding": ((0, 1), (2, 0))}),
        ("--padding ((0,1),(2,0),)", {"padding": ((0, 1), (2, 0))}),
    ],
)
def test_every_architecture_is_solved_proved_and_saved(flags, keywords):
    np.save("w.npy", w := np.random.default_rng(3).normal(size=(4, 4)))
    layer = json.loads(json.dumps(Architecture.of((1, 4, 4), 2, **keywords).keywords))
    answer = solved(f"norm w.npy -k 2 {flags} --certificate c.json --save-network net.npz")
    assert answer["value"] == pytest.approx(numerics.induced_norm(w, 2, **keywords).value)
    again = solved("norm net.npz -k 2")
    assert (again["value"], again["cost_as_given"]) == pytest.approx([answer["value"]] * 2, rel=1e-5)
    for record in (answer, again, solved("check c.json")["problem"]):
        assert {name: record[name] for name in layer} == layer


@pytest.mark.parametrize("padding", ["0:1", "0,1", "(0,1)", "((0,1),)", "[0:1]"])
def test_the_zeros_before_and_after_a_signal(padding):
    Path("w.csv").write_text("3,0,4,1")
    assert solved(f"norm w.csv -k 2 --padding {padding}")["padding"] == [[0, 1]]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--padding reflect", "--padding 'reflect' must be"),
        ("--padding -1", "--padding '-1' must be"),
        ("--padding 1.5", "--padding '1.5' must be"),
        ("--padding ((0,1)", "--padding '((0,1)' must be"),
        ("--padding 1,1,1", "--padding [1, 1, 1] does not fit 2 spatial axes"),
        ("--padding 99999999999", "--padding 99999999999 is past the limit"),
        ("--stride 0", "--stride '0' must be a positive integer"),
        ("--stride 1,1,1", "--stride (1, 1, 1) needs one size for each axis"),
        ("--padding valid --dilation 3", "--dilation (3, 3) spans"),
    ],
)
def test_impossible_geometry_names_the_flag(flags, message):
    assert message in run(f"norm cross.csv -k 2 {flags}", 2).stderr
