"""`convcost report`."""

import pytest
from typer.testing import CliRunner

from reports.cli import application
from reports.records.report import to_json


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
