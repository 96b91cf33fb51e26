"""`convcost verify --claims FILE --proofs DIR`, with a tiny project in place of the shipped one."""

import shlex

import pytest
from typer.testing import CliRunner

from reports.cli import application
from reports.proving.sources import Development
from reports.records.report import read_report
from theory.errors import InvalidInput

STATED = """From Convcost Require Import Words.
(* Twice doubled. *)
Definition mine : Prop := double (double 0) = 0.
Definition unfinished : Prop := 0 = 1.
Definition assumed : Prop := 0 = 2.
Definition mistyped : Prop := 0 = 3.
"""
PROVED = """From Convcost Require Import Mine Doubled.
Theorem mine_proof : mine. unfold mine. rewrite doubled_proof. exact doubled_proof. Qed.
Theorem unfinished_proof : unfinished. Admitted.
Axiom anything : forall P : Prop, P.
Theorem assumed_proof : assumed. apply anything. Qed.
Theorem mistyped_proof : 0 = 0. reflexivity. Qed.
"""
OWN = {"statements/Mine.v": STATED, "proofs/MineProofs.v": PROVED}
CLAIMS = """
from reports import claim
for name in ("mine", "unfinished", "assumed", "mistyped", "absent"):
    claim(name, statement="s", examples=[{"n": 1}], theorems=[name], scope="all")(lambda n: True)
claim("unproved", statement="s", examples=[{"n": 1}])(lambda n: True)
"""


def invoke(*arguments):
    return CliRunner().invoke(application(), list(map(str, arguments)))


@pytest.fixture
def verify(tiny, tmp_path, write, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"claims.py": CLAIMS}))
    write("my proofs", OWN)

    def run(*arguments):
        done = invoke("verify", "--claims", "claims.py", "--proofs", "my proofs", "--out", "out", *arguments)
        return done, read_report(tmp_path / "out" / "report.json")

    return run


def test_a_users_theorems_may_use_ours_and_are_audited_like_ours(needs_coq, verify, tmp_path):
    done, report = verify("--prove")
    proofs = {each.id: each.proof for each in report.claims}
    assert (done.exit_code, [each.id for each in report.claims if each.passed]) == (1, ["mine", "unproved"])
    assert proofs["mine"].status == "checked"
    assert proofs["mine"].statements["mine"].startswith("(* Twice doubled. *)\nDefinition mine")
    assert "rests on an assumption: MineProofs.unfinished_proof" in proofs["unfinished"].message
    assert "rests on an assumption: MineProofs.anything" in proofs["assumed"].message
    assert "its proof is not one of the statement" in proofs["mistyped"].message
    assert "no file of statements defines it" in proofs["absent"].message
    assert len(list((tmp_path / "my proofs").rglob("*.*"))) == len(OWN)


def test_without_prove_a_users_proof_is_not_checked_and_the_replay_finds_it(verify):
    done, report = verify("mine")
    assert (done.exit_code, report.claims[0].proof.status) == (0, "shipped")
    assert invoke(*shlex.split(report.claims[0].replay)[1:]).exit_code == 0


@pytest.mark.parametrize(("id", "status"), [("unproved", 0), ("absent", 1)])
def test_nothing_is_called_audited_if_coq_had_nothing_to_check(needs_coq, verify, id, status):
    done, _ = verify("--prove", id)
    assert (done.exit_code, "audit" in done.output) == (status, False)
    assert ("--prove had nothing to check" in done.stderr) == (id == "unproved")


def test_proofs_need_claims(tmp_path):
    done = invoke("verify", "--proofs", tmp_path)
    assert (done.exit_code, "goes with --claims" in done.stderr) == (2, True)


def test_an_export_that_was_added_to_will_do(tiny, write):
    folder = write(tiny(), OWN)
    assert Development(added=folder).files == Development().files | OWN


def test_a_users_file_cannot_stand_in_for_a_shipped_proof(tiny, tmp_path, write):
    folder = write(tmp_path / "own", {"proofs/Again.v": "Theorem doubled_proof : True. Admitted."})
    assert Development(added=folder).proved_in["doubled"] == "proofs/Doubled.v"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "no Coq files were found"),
        ({"Mine.v": STATED}, "put statements in .*statements"),
        ({"statements/Words.v": "Definition double (n : nat) := 0."}, "differs from the shipped file"),
        ({"proofs/Words.v": ""}, "has the name of the shipped statements/Words.v"),
        ({"statements/Mine.v": STATED, "proofs/Mine.v": PROVED}, "has the name of .*statements/Mine.v"),
        ({"statements/Mine.v": "Definition doubled : Prop := True."}, "doubled is stated in .* and again"),
    ],
)
def test_a_folder_that_could_be_misread_is_refused(tiny, tmp_path, write, files, message):
    with pytest.raises(InvalidInput, match=message):
        Development(added=write(tmp_path / "own", files))
