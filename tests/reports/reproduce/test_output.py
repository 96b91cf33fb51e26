"""Which files `convcost reproduce` may replace."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from typer.testing import CliRunner

from reports.cli import application
from reports.records.experiment import read_result
from reports.reproduce.output import check_folder
from reports.running.pool import Pool
from theory import InvalidInput


@pytest.fixture
def figure4(tmp_path, monkeypatch):
    """Run Figure 4, which needs no training, on four small images and in this process."""
    monkeypatch.setattr(Pool, "call", lambda pool, function, task, tell: function(task, tell))
    images = np.random.default_rng(0).integers(0, 256, (4, 1, 3, 3), dtype=np.uint8)
    np.savez(tmp_path / "small.npz", x=images, y=[1, -1, 1, -1])
    common = ["reproduce", "figure4", "--data", tmp_path / "small.npz", "--out", tmp_path / "out", "--jobs", "1"]
    return lambda *arguments: CliRunner().invoke(application(), list(map(str, [*common, *arguments])))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("name", ["figure4.json", "figure4.csv", "figure4.png", "reproduce.html"])
def test_a_users_file_is_refused_before_any_work(figure4, tmp_path, name):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_bytes(b'{"mine": "\xff"}')
    result = figure4()
    assert result.exit_code == 2
    assert f"{name} was not written by convcost" in result.stderr
    assert [path.name for path in (tmp_path / "out").iterdir()] == [name]


def test_only_our_unedited_files_are_replaced_and_never_by_a_part(figure4, tmp_path):
    out = tmp_path / "out"
    assert figure4().exit_code == 0
    whole = contents(out)
    assert figure4("--kernel-size", "2").exit_code == 0
    assert contents(out) == whole
    part = read_result(out / "partial" / "figure4.json")
    assert len(part.solutions) < len(read_result(out / "figure4.json").solutions)

    Figure().savefig(tmp_path / "mine.png")
    edits = {
        "figure4.csv": whole["figure4.csv"] + b"mine,1,2,3\n",
        "figure4.png": (tmp_path / "mine.png").read_bytes(),
        "reproduce.html": whole["reproduce.html"].replace(b"<body>", b"<body>Mine"),
    }
    for name, content in edits.items():
        (out / name).write_bytes(content)
        assert figure4().exit_code == 2
        assert contents(out) == whole | {name: content}
        (out / name).write_bytes(whole[name])

    without_checksum = whole["reproduce.html"].rpartition(b"<!--")[0]  # as the first releases wrote it
    (out / "reproduce.html").write_bytes(without_checksum)
    assert figure4().exit_code == 0


def test_the_table_of_an_earlier_release_counts_as_ours(tmp_path):
    for suffix in (".json", ".csv"):
        shutil.copy(Path(__file__).parents[2] / "samples" / f"reproduce-v2{suffix}", tmp_path / f"table1{suffix}")
    check_folder(tmp_path, ["table1"])
    (tmp_path / "table1.json").unlink()
    with pytest.raises(InvalidInput, match=r"table1\.csv was not written by convcost"):
        check_folder(tmp_path, ["table1"])
