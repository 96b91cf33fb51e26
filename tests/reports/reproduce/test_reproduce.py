import csv
import json
import math
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import msgspec
import numpy as np
import psutil
import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

import numerics
from reports.cli import application
from reports.records.experiment import Bracket, read_result
from reports.reproduce import execution, findings, work
from reports.reproduce.approach import small_approach
from reports.reproduce.output import write_page
from reports.reproduce.plan import Options, Plan, make_plans
from reports.reproduce.store import Store
from reports.reproduce.tables import as_csv, distance_from_optimum
from reports.running.pool import Pool
from reports.running.process import Failure
from theory import InvalidInput
from training import load_images
from training.data.datasets import Images
from training.experiments import EXPERIMENTS

SAMPLES = Path(__file__).parents[2] / "samples"
ONE_CELL = ["--kernel-size", "2", "--channels", "1", "--trials", "2"]


def save_images(path, inputs=1, seed=0):
    rng = np.random.default_rng(seed)
    y = np.tile([1, -1], 4)
    x = rng.integers(60, 196, (8, inputs, 4, 4)) + np.multiply.outer(y, rng.integers(-60, 60, (inputs, 4, 4)))
    np.savez(path, x=x.astype(np.uint8), y=y)
    return path


@pytest.fixture
def reproduce(tmp_path, monkeypatch):
    """Run the command and its local workers in this process, on eight small images unless other data is given."""
    real = Pool.call  # a cluster's tasks have nobody to tell, and keep their processes
    monkeypatch.setattr(Pool, "call", lambda pool, do, task, *tell: do(task, *tell) if tell else real(pool, do, task))
    small = save_images(tmp_path / "small.npz")

    def run(*arguments, data=small, status=0):
        common = ["--data", data, "--out", tmp_path / "out", "--jobs", "1", "--max-epochs", "600"]
        result = CliRunner().invoke(application(), ["reproduce", *map(str, [*common, *arguments])])
        assert result.exit_code == status, result.output + repr(result.exception)
        return result

    return run


@pytest.fixture
def performed(monkeypatch):
    """The kinds of work that are really done, as opposed to loaded."""
    kinds = []
    for kind in (work.Cell, work.Norm, work.Optimum):
        monkeypatch.setattr(
            kind, "run", lambda self, *a, run=kind.run: kinds.append(type(self).__name__) or run(self, *a)
        )
    return kinds


@pytest.fixture
def _no_pictures(monkeypatch):
    monkeypatch.setattr("reports.reproduce.output.draw", lambda *_: b"")


def test_a_table_on_the_papers_data_agrees_and_has_its_exact_columns(reproduce, image_file, tmp_path):
    options = ["--kernel-size", "3", "--channels", "2", "--channels", "4", "--trials", "3", "--max-epochs", "100000"]
    result = reproduce("table1", *options, data=image_file("mnist01_paper.npz"))
    assert "2 of 2 cells agree" in result.stdout
    rows = read_result(tmp_path / "out" / "table1.json").rows
    assert [(row.published, row.agrees, row.lower_bounds) for row in rows] == [(4.5, "yes", True), (4.5, "yes", False)]
    assert rows[0].optimum.value == pytest.approx(4.113654, rel=2e-6)


def test_the_files_and_the_page_show_one_record(reproduce, tmp_path):
    record = json.loads(reproduce("Table1", "--quick", "--json").stdout)
    out = tmp_path / "out"
    assert record == json.loads((out / "table1.json").read_text())
    assert (out / "table1.png").read_bytes().startswith(b"\x89PNG")
    page = (out / "reproduce.html").read_text()
    images = load_images(tmp_path / "small.npz")
    for row, line in zip(record["rows"], csv.DictReader((out / "table1.csv").read_text().splitlines()), strict=True):
        assert float(line["value"]) == row["value"] == pytest.approx(np.mean([t["weight_norm"] for t in row["trials"]]))
        assert (row["agrees"], line["out_of_epochs"]) == (None, "3")
        assert f"{row['value']:#.5g}" in page
        optimum = numerics.max_margin(images.x, images.y, row["kernel_size"], channel_axis=1).value
        assert row["optimum"]["upper"] == pytest.approx(optimum)
        assert optimum <= row["induced_norm"] <= row["value"] * (1 + 1e-5)
    assert (record["quick"], record["shortened"]) == (True, True)
    assert "lower bounds" in page
    assert "<dt>ours</dt>" in page
    assert "ours: mean ± std" in page
    assert "Why trained networks lie above the optimum" in page


@pytest.mark.parametrize("name", ["table1", "figure4"])
def test_a_users_data_is_not_shown_beside_the_published_values(reproduce, tmp_path, name):
    printed = reproduce(name, "--kernel-size", "1", "--channels", "1", "--trials", "1").stdout
    record = read_result(tmp_path / "out" / f"{name}.json")
    assert [entry.published for entry in [*record.rows, *record.solutions]] == [None]
    page = re.sub("base64,[^>]*", "", (tmp_path / "out" / "reproduce.html").read_text())
    assert not re.search(r"published|MNIST|10\.28\b|9\.32\b", printed + page)


def test_the_distance_from_the_optimum_counts_only_optima_that_the_network_can_reach():
    record = read_result(SAMPLES / "reproduce-v3.json")
    cell = replace(record.rows[0], optimum=Bracket(2, 2), own_optimum=None, lower_bounds=False, induced_norm=None)
    rows = [
        replace(cell, value=2.2, induced_norm=2.16),
        replace(cell, value=5, lower_bounds=True, own_optimum=Bracket(4, 4)),
        replace(cell, value=9, lower_bounds=True, own_optimum=Bracket(2, 4)),
        replace(cell, value=9, lower_bounds=True),
        replace(cell, value=None),
    ]
    assert distance_from_optimum(replace(record, rows=rows)) == (
        "Ours lies 10.0% to 25.0% above the optimum. "
        "It exceeds the induced norm of the trained predictor by at most 1.9%."
    )
    assert distance_from_optimum(replace(record, rows=rows[2:])) == ""


@pytest.mark.usefixtures("_no_pictures")
def test_a_table_shows_the_optimum_for_each_width_or_its_bracket(reproduce, tmp_path):
    x, y = np.random.default_rng(2).normal(size=(20, 1, 6, 6)), np.array([1, -1] * 10)
    np.savez(tmp_path / "noise.npz", x=x, y=y)
    arguments = ["table1", *ONE_CELL, "--channels", "2"]
    early = reproduce(*arguments, "--max-leaves", "1", data=tmp_path / "noise.npz").stdout
    assert "12.022 to 12.304" in early
    assert "stopped early" in early
    closed = reproduce(*arguments, data=tmp_path / "noise.npz").stdout
    assert "stopped early" not in closed
    one, two = read_result(tmp_path / "out" / "table1.json").rows
    assert (one.own_optimum.value, one.optimum.value) == pytest.approx((12.30396, 12.022573), rel=2e-6)
    assert two.own_optimum == two.optimum


def test_table_5_has_the_optimum_of_its_own_padding(reproduce, performed, tmp_path):
    data = save_images(tmp_path / "colour.npz", inputs=3)
    cells = ["--kernel-size", "1", "--kernel-size", "3", "--channels", "1", "--channels", "27", "--trials", "1"]
    cells += ["--max-leaves", "1"]
    circular, padded = (
        r["rows"] for r in json.loads(reproduce("table4", "table5", *cells, "--json", data=data).stdout)
    )
    assert performed.count("Optimum") == 6  # for any width and for one channel; at K=1 nothing is padded
    assert [row["lower_bounds"] for row in padded] == [True, True, False, False]
    images = load_images(data)
    for row, other in zip(padded, circular, strict=True):
        size = row["kernel_size"]
        optimum = numerics.max_margin(images.x, images.y, size, channel_axis=1, padding=((0, size - 1),) * 2).value
        assert row["optimum"]["upper"] == pytest.approx(optimum)
        assert optimum * (1 - 2e-6) <= row["own_optimum"]["lower"] <= row["own_optimum"]["upper"] < row["value"]
        assert (other["optimum"]["upper"] == pytest.approx(optimum, rel=1e-3)) == (size == 1)


@pytest.mark.parametrize(("inputs", "task"), [(1, "mnist"), (3, "cifar10")])
def test_all_runs_every_experiment_that_fits_the_data(reproduce, tmp_path, inputs, task):
    data = save_images(tmp_path / "a<b>$\\frac$.npz", inputs)
    records = json.loads(reproduce("all", *ONE_CELL, "--json", data=data).stdout)
    assert [record["name"] for record in records] == [name for name, each in EXPERIMENTS.items() if each.task == task]
    page = (tmp_path / "out" / "reproduce.html").read_text()
    assert page.count("data:image/png") == len(records)
    assert "a&lt;b&gt;" in page
    assert "<b>" not in page


@pytest.mark.usefixtures("_no_pictures")
def test_work_is_done_once_and_exact_columns_can_follow_later(reproduce, performed):
    cells = [*ONE_CELL, "--channels", "2"]
    reproduce("table1", "figure1", *cells, "--no-exact")
    assert performed == ["Cell"] * 2
    first = reproduce("table1", "figure4", *cells, "--json").stdout
    assert sorted(performed[2:]) == ["Norm"] * 4 + ["Optimum"] * 2
    assert reproduce("table1", "figure4", *cells, "--json").stdout == first
    assert len(performed) == 8


@pytest.mark.usefixtures("_no_pictures")
def test_changed_settings_or_data_never_reuse_a_cell(reproduce, performed, tmp_path):
    changes = [["table1"], ["table2"], ["table3"], ["table4"], ["table5"], ["figure8"]]
    changes += [["table1", option, "3"] for option in ("--seed", "--trials", "--max-epochs")]
    for change in changes:
        reproduce(*ONE_CELL, "--no-exact", "--max-epochs", "2", *change)
    with np.load(tmp_path / "small.npz") as small:
        x, y = small["x"], small["y"]
    for arrays in ({"x": x, "y": -y}, {"x": x[::-1], "y": y}, {"x": x.reshape(8, 2, 8), "y": y}):
        np.savez(tmp_path / "small.npz", **arrays)
        reproduce("table1", *ONE_CELL, "--no-exact", "--max-epochs", "2")
    assert performed == ["Cell"] * (len(changes) + 3)


@pytest.mark.usefixtures("_no_pictures")
def test_a_damaged_or_misnamed_cell_is_trained_again(reproduce, performed, tmp_path):
    reproduce("table1", "--quick", "--no-exact", "--max-epochs", "2")
    cut, empty, misnamed, sound = (tmp_path / "out" / "cells").iterdir()
    cut.write_bytes(cut.read_bytes()[:-40])
    empty.write_bytes(b"")
    shutil.copy(sound, misnamed)
    reproduce("table1", "--quick", "--no-exact", "--max-epochs", "2")
    assert len(performed) == 4 + 3


@pytest.mark.skipif(os.name != "posix", reason="kills a process group")
@pytest.mark.usefixtures("_no_pictures")
def test_a_killed_run_resumes(reproduce, performed, tmp_path):
    arguments = ["table1", "--no-exact", "--trials", "1", "--max-epochs", "1000", "--device", "cpu"]
    places = ["--data", tmp_path / "small.npz", "--out", tmp_path / "out", "--jobs", "2"]
    command = [sys.executable, "-c", "from reports.cli import main; main()", "reproduce", *arguments, *places]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not list((tmp_path / "out").glob("cells/*.npz")):
            time.sleep(0.005)
        os.killpg(process.pid, signal.SIGKILL)
    saved = len(list((tmp_path / "out").glob("cells/*.npz")))
    assert saved > 0
    assert len(json.loads(reproduce(*arguments, "--json").stdout)["rows"]) == 12
    assert len(performed) == 12 - saved


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize(
    ("jobs", "victim", "status", "message"),
    [(2, "command", 130, "interrupted"), (1, "worker", 1, "C=8 was lost: its process was killed by signal 9")],
)
def test_a_run_shows_its_epochs_and_ends_cleanly_when_a_process_is_stopped(tmp_path, jobs, victim, status, message):
    np.savez(tmp_path / "endless.npz", x=np.tile(np.eye(4, dtype=np.uint8) * 200, (2, 1, 1)), y=[1, -1])
    options = ["--data", tmp_path / "endless.npz", "--out", tmp_path, "--device=cpu", f"--max-epochs={10**9}"]
    command = [sys.executable, "-c", "from reports.cli import main; main()", "reproduce", "table1", *options]
    with subprocess.Popen([*command, f"--jobs={jobs}"], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "to train" in process.stderr.readline()
            assert "epoch 100, 10 of 10 trials running" in process.stderr.readline()
            workers = psutil.Process(process.pid).children()
            assert len(workers) == jobs
            process.terminate() if victim == "command" else workers[0].kill()
            assert process.wait(timeout=60) == status
        finally:
            process.kill()
        assert not [worker for worker in workers if worker.is_running()]
        messages = process.stderr.read()
    assert message in messages
    assert "Traceback" not in messages


@pytest.mark.usefixtures("_no_pictures")
def test_a_killed_solve_costs_its_value_alone_and_a_bug_is_not_hidden(reproduce, monkeypatch):
    monkeypatch.setattr(work.Optimum, "run", lambda _: Failure("its process was killed by signal 9"))
    record = json.loads(reproduce("table1", *ONE_CELL, "--json", status=1).stdout)
    assert "killed by signal 9" in record["findings"][-1]["text"]
    assert record["rows"][0]["optimum"] is None
    assert record["rows"][0]["induced_norm"] > 0
    monkeypatch.setattr(work.Optimum, "run", lambda _: Failure("", error=InvalidInput("raised in a worker")))
    assert "raised in a worker" in reproduce("table1", *ONE_CELL, status=2).stderr
    with pytest.raises(ValueError, match="invalid literal"):
        work._solved(lambda: int("a bug"))


@pytest.mark.usefixtures("_no_pictures")
def test_a_cluster_gives_the_same_table(reproduce, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None, "processes": False}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        there = reproduce("table1", *ONE_CELL, "--json", "--scheduler", cluster.scheduler_address)
    here = reproduce("table1", *ONE_CELL, "--json", "--out", tmp_path / "here")
    assert json.loads(there.stdout)["rows"][0]["trials"] == json.loads(here.stdout)["rows"][0]["trials"]


@pytest.mark.usefixtures("_no_pictures")
def test_the_threads_of_a_gpu_give_the_same_table(reproduce, tmp_path, monkeypatch):
    arguments = ["table1", *ONE_CELL, "--channels", "2", "--kernel-size", "3", "--no-exact", "--json"]
    alone = reproduce(*arguments)
    monkeypatch.setattr(execution, "_gpu_streams", lambda _: 4)
    together = reproduce(*arguments, "--jobs", "3", "--out", tmp_path / "threads")
    first, second = ([row["trials"] for row in json.loads(run.stdout)["rows"]] for run in (alone, together))
    assert len(first) == 4
    assert first == second


def test_an_interrupt_stops_the_threads_of_a_gpu(reproduce, monkeypatch):
    def run(cell, progress):
        started.append(cell)
        while cell is not started[0]:
            progress(0, 1)
            time.sleep(0.001)
        return {}

    def interrupt(*_):
        raise KeyboardInterrupt

    started, before = [], set(threading.enumerate())
    monkeypatch.setattr(execution, "_gpu_streams", lambda _: 4)
    monkeypatch.setattr(work.Cell, "run", run)
    monkeypatch.setattr(Store, "save", interrupt)
    reproduce("table1", "--jobs", "3", status=130)
    assert len(started) <= 4
    assert not [thread for thread in set(threading.enumerate()) - before if not thread.daemon]


def test_inseparable_data_is_reported_and_not_averaged(reproduce, tmp_path):
    np.savez(tmp_path / "bad.npz", x=np.tile(np.eye(4, dtype=np.uint8) * 200, (2, 1, 1)), y=[1, -1])
    result = reproduce("table1", "figure1", "figure4", *ONE_CELL, data=tmp_path / "bad.npz", status=1)
    assert "2 not separated" in result.stdout
    assert "Not solved" in result.stdout
    (row,) = read_result(tmp_path / "out" / "table1.json").rows
    assert (row.value, row.induced_norm, row.optimum) == (None, None, None)
    assert all(trial.outlier for trial in row.trials)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["table6"], "choose from table1"),
        (["table1", "--kernel-size", "5"], "exceeds the side"),
        (["table1", "--device", "tpu"], "not available"),
        (["table1", "--data", "nowhere"], "does not exist"),
    ],
)
def test_bad_input_exits_with_2(reproduce, arguments, message):
    assert message in reproduce(*arguments, status=2).stderr


def test_without_torch_the_error_gives_the_install_command(reproduce, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "pip install" in reproduce("table1", status=2).stderr


@pytest.mark.parametrize("name", ["table4", "table5"])
def test_the_pattern_is_the_one_in_the_published_tables(name):
    values = {cell: published.value for cell, published in EXPERIMENTS[name].published.items()}
    assert [finding.holds for finding in findings.pattern(values, 3)] == [True, True, True]
    for broken, (cell, value) in enumerate([((8, 8), 190.0), ((3, 1), 183.0), ((20, 1), 230.0)]):
        assert [finding.holds for finding in findings.pattern(values | {cell: value}, 3)].index(False) == broken
    assert [finding.holds for finding in findings.pattern(values | {(1, 1): math.inf}, 3)] == [False]


@pytest.mark.parametrize(
    ("good", "bad", "statistic", "published", "verdict"),
    [
        (26, 25, "median", 11.4, "yes"),
        (25, 26, "median", 11.4, "unstable"),
        (10, 41, "median", 11.4, "no"),
        (25, 26, "median", 9.0, "no"),
        (9, 1, "mean", 11.4, "no"),
    ],
)
def test_no_trial_is_dropped_to_reach_agreement(good, bad, statistic, published, verdict):
    assert findings.agrees(np.repeat([11.4, math.inf], [good, bad]), statistic, published, 0.1) == verdict


def test_the_interval_of_a_median_has_its_confidence():
    # P(Binomial(51, 1/2) <= 18) is 0.0244, and P(<= 19) is 0.046.
    assert findings.median_interval(np.arange(1, 52)) == (19, 33)


def test_the_periodic_figure_pads_to_112(image_file):
    (plan,) = make_plans(["figure8"], str(image_file("mnist01_paper.npz")), Options())
    assert [(cell.spatial, cell.kernel_size) for cell in plan.cells] == [
        ((112, 112), k) for k in (1, 3, 27, 45, 65, 84)
    ]


def test_the_small_approach_ends_near_the_optimum():
    approach = small_approach()
    assert approach.log10_loss[-1] <= -300
    assert approach.optimum < approach.weight_norm[-1] < 1.02 * approach.optimum < approach.weight_norm[0]


def test_files_of_version_1_still_open(tmp_path, capsys):
    shutil.copy(SAMPLES / "reproduce-v1.json", tmp_path / "table1.json")
    (tmp_path / "table1.png").write_bytes(b"")
    (tmp_path / "table2.json").write_text('{"schema_version": 99}')
    old, record = json.loads((tmp_path / "table1.json").read_text()), read_result(tmp_path / "table1.json")
    new = {"schema_version": 2, "quick": False, "shortened": True}
    assert json.loads(msgspec.json.encode(record)) == old | new
    (tmp_path / "full.json").write_text(json.dumps(old | {"notes": []}))
    assert not read_result(tmp_path / "full.json").shortened
    (row,) = record.rows
    assert f"{row.value:#.5g}" in write_page(tmp_path).read_text()
    assert "table2.json is left off" in capsys.readouterr().err
    with np.load(SAMPLES / "cell-v1.npz") as cell:
        name = str(cell["name"])
    shutil.copy(SAMPLES / "cell-v1.npz", tmp_path / f"{name}.npz")
    assert Store(tmp_path).load(name)["weight_norm"].mean() == row.value


@pytest.mark.parametrize("version", [2, 3])
def test_a_later_record_opens_unchanged(version):
    sample = SAMPLES / f"reproduce-v{version}.json"
    assert ("own_optimum" in as_csv(read_result(sample))) == (version == 3)
    assert json.loads(msgspec.json.encode(read_result(sample))) == json.loads(sample.read_text())


def test_work_keeps_the_names_under_which_version_1_saved_it():
    images = Images(np.zeros((2, 1, 4, 4)), np.array([1, -1]), "", "", digest="0")
    plans = [Plan(experiment, images, Options()) for experiment in EXPERIMENTS.values()]
    names = {each.name for plan in plans for each in [*plan.cells, *plan.optima]}
    names.add(work.Norm(np.ones((1, 4, 4)), 2).name)
    assert set((SAMPLES / "cell-names-v1.txt").read_text().split()) <= names
