"""`convcost report`, and which files a report may replace."""

import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from reports.cli import application
from reports.records.report import to_json
from reports.views.files import folder_for, write_report
from theory import InvalidInput

SAMPLES = Path(__file__).parents[2] / "samples"
VIEWS = ("report.md", "report.tex", "report.html", "junit.xml")


def test_report_renders_a_stored_record_again(tmp_path, sample, record):
    stored = tmp_path / "report.json"
    stored.write_text(to_json(record(*sample.claims)).decode(), encoding="utf-8-sig", newline="\r\n")
    before = stored.read_bytes()
    assert CliRunner().invoke(application(), ["report", str(tmp_path)]).exit_code == 0
    assert stored.read_bytes() == before
    for name in ("report.html", "report.md", "junit.xml"):
        text = (tmp_path / name).read_text(encoding="utf-8")
        assert all(claim.id in text for claim in sample.claims)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not a report.json"),
        (b"\xff\xfe{}", "not a report.json"),
        (b'{"schema_version": 99}', "schema_version 99"),
        (b'{"schema_version": 1, "seed": "x"}', "$.seed"),
        (b"[1, 2]", "not a report.json"),
    ],
)
def test_report_refuses_what_is_no_record(tmp_path, content, words):
    (tmp_path / "report.json").write_bytes(content)
    outcome = CliRunner().invoke(application(), ["report", str(tmp_path / "report.json")])
    assert outcome.exit_code == 2
    assert words in outcome.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["report.json"]


def test_report_writes_latex_only_if_asked(tmp_path, varied):
    (tmp_path / "report.json").write_bytes(to_json(varied))
    CliRunner().invoke(application(), ["report", str(tmp_path)])
    assert not (tmp_path / "report.tex").exists()
    outcome = CliRunner().invoke(application(), ["report", str(tmp_path), "--latex"])
    assert (outcome.exit_code, "report.tex" in outcome.stderr) == (0, True)
    assert r"\begin{longtable}" in (tmp_path / "report.tex").read_text(encoding="ascii")


def test_a_later_report_brings_our_latex_up_to_date_and_leaves_an_edited_one(tmp_path, record, result):
    tex = tmp_path / "report.tex"
    write_report(record(result("first")), tmp_path, tex=True)
    assert "report.tex" in write_report(record(result("second")), tmp_path)
    assert "second" in tex.read_text()
    tex.write_text(edited := tex.read_text().replace("second", "second, which I doubt"))
    assert "report.tex" not in write_report(record(result("third")), tmp_path)
    assert tex.read_text() == edited


USERS_FILES = [
    *((name, lambda ours: b"# Verification report\n\xff mine\n") for name in (*VIEWS, "report.json")),
    *((name, lambda ours: ours + b"My remark\n") for name in VIEWS),
    *((name, lambda ours: ours.replace(b"first", b"1st")) for name in VIEWS),
    *((name, lambda ours: ours.rpartition(b"convcost replaces")[0].rstrip(b"<!-% ")) for name in VIEWS[:2]),
    ("report.json", lambda ours: b'{"schema_version": 2, "claims": []}'),
]


@pytest.mark.parametrize(("name", "change"), USERS_FILES)
def test_a_users_file_or_edit_is_never_replaced(tmp_path, record, result, name, change):
    write_report(record(result("first")), tmp_path, tex=True)
    (tmp_path / name).write_bytes(change((tmp_path / name).read_bytes()))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InvalidInput, match=f"{name} was not written by convcost, or has been edited"):
        write_report(record(result("second")), tmp_path, tex=True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_the_files_of_earlier_releases_and_our_own_are_replaced(tmp_path, record, result, newline):
    shutil.copytree(SAMPLES / "report-views-unsigned", tmp_path, dirs_exist_ok=True)
    shutil.copy(SAMPLES / "report-v1.json", tmp_path / "report.json")
    for id in ("first", "second"):
        for path in tmp_path.iterdir():
            path.write_bytes(path.read_bytes().replace(b"\n", newline))
        write_report(record(result(id)), tmp_path)
        assert [id in path.read_text(encoding="utf-8") for path in tmp_path.iterdir()] == [True] * 5


@pytest.mark.parametrize(
    ("stored", "new", "is_selection", "is_kept"),
    [
        ((2, False), (0, True), False, True),
        ((1, False), (2, True), False, True),
        ((2, True), (1, True), False, True),
        ((1, True), (2, True), False, False),
        ((2, False), (1, False), True, True),
        ((1, False), (1, False), True, False),
        ((2, False), (1, False), False, False),
    ],
)
def test_a_part_never_takes_the_place_of_a_fuller_report(tmp_path, record, result, stored, new, is_selection, is_kept):
    def report(claims, partial):
        return record(*(result(f"c{n}") for n in range(claims)), partial=partial)

    (tmp_path / "report.json").write_bytes(to_json(report(*stored)))
    expected = tmp_path / "partial" if is_kept else tmp_path
    assert folder_for(report(*new), tmp_path, is_selection=is_selection) == expected
