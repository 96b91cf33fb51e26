"""Faults planted in a tiny project. Each is rejected, for its own reason, and takes no sound theorem with it."""

import pytest

from reports.proving import audit as auditing
from reports.proving import compiler, sources
from reports.proving.audit import audit
from reports.proving.evidence import with_proofs
from reports.proving.sources import Development
from reports.records.report import Proof, Result

pytestmark = pytest.mark.usefixtures("needs_coq")

PARADOX = """Require Coq.Logic.Hurkens. Unset Universe Checking.
Definition small := Type. Lemma absurd : False. exact (Hurkens.TypeNeqSmallType.paradox small eq_refl). Qed.
Set Universe Checking."""

# Each statement says False. Beside it are the file that claims to prove it, and words of the reason for rejecting it.
PLANTED = {
    "admitted": ("Theorem @_proof : @. Admitted.", "assumption: Of_admitted.admitted_proof"),
    "axiom": ("Axiom cheat : False. Theorem @_proof : @. exact cheat. Qed.", "assumption: Of_axiom.cheat"),
    "borrowed": (
        "From Convcost Require Import Of_axiom. Theorem @_proof : @. exact axiom_proof. Qed.",
        "Of_axiom.cheat",
    ),
    "hinted": ("From Convcost Require Import Hints. Theorem @_proof : @. red; auto. Qed.", "Hints.quiet"),
    "hypothesis": (
        "Section S. Hypothesis H : False. Theorem @_proof : @. exact H. Qed. End S.",
        "not one of the statement",
    ),
    "weakened": ("Theorem @_proof : True. exact I. Qed.", "not one of the statement"),
    "shadowed": ("Definition @ := True. Theorem @_proof : @. exact I. Qed.", "not one of the statement"),
    "guard": (
        "Unset Guard Checking. Fixpoint loop (n : nat) : False := loop n. Set Guard Checking. "
        "Theorem @_proof : @. exact (loop 0). Qed.",
        "loop is assumed to be guarded",
    ),
    "positivity": (
        "Unset Positivity Checking. Inductive bad := Bad : (bad -> False) -> bad. Set Positivity Checking. "
        "Definition no (b : bad) := match b with Bad f => f b end. Theorem @_proof : @. exact (no (Bad no)). Qed.",
        "bad is assumed to be positive",
    ),
    "universes": (PARADOX + " Theorem @_proof : @. exact absurd. Qed.", "relies on an unsafe"),
    "forged": (
        'Goal True. idtac "Closed under the global context". Abort. Theorem @_proof : @. Admitted.',
        "assumption",
    ),
    "aborted": ("Theorem @_proof : @. Abort.", "was not found"),
    "unproved": ("(* Theorem @_proof : @. *)", "no file in proofs/ has Theorem unproved_proof"),
    "wrong": ("Theorem @_proof : @. exact I. Qed.", "proofs/Of_wrong.v, line 2: "),
    "downstream": (
        "From Convcost Require Import Of_wrong. Theorem @_proof : @. exact wrong_proof. Qed.",
        "proofs/Of_wrong.v",
    ),
    "unclosed": ("Theorem @_proof : @. (* ", "proofs/Of_unclosed.v"),
    "circular": ("From Convcost Require Import Of_circular. Theorem @_proof : @. Admitted.", "circle"),
}
OTHERS = {
    "proofs/Hints.v": "Axiom quiet : False. #[global] Hint Resolve quiet : core.",
    # Inside this file, the name below is the full name of the statement.
    "proofs/Convcost.v": """Module statements. Module Facts. Definition renamed := True. End Facts. End statements.
Theorem renamed_proof : statements.Facts.renamed. exact I. Qed.""",
    "statements/Importing.v": "From Convcost Require Hints.\nDefinition importing : Prop := True.",
    "proofs/Sound.v": """From Convcost Require Import Facts Of_axiom.
Theorem sound_proof : sound. exact I. Qed.
Theorem importing_proof : True. exact I. Qed.""",
}
REASONS = {name: reason for name, (_, reason) in PLANTED.items()} | {
    "renamed": "not one of the statement",
    "importing": "a file of statements imports proofs/Hints.v",
}


@pytest.fixture(scope="module")
def planted(needs_coq, tmp_path_factory, write):
    statements = "".join(f"Definition {name} : Prop := False.\n" for name in [*PLANTED, "renamed"])
    files = OTHERS | {"statements/Facts.v": statements + "Definition sound : Prop := True.\n"}
    for name, (proof, _) in PLANTED.items():
        files[f"proofs/Of_{name}.v"] = "From Convcost Require Import Facts.\n" + proof.replace("@", name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "SHIPPED", write(tmp_path_factory.mktemp("planted"), files))
        return audit(Development(), jobs=2)


def test_each_planted_fault_is_rejected_and_the_sound_theorem_stands(planted):
    assert {
        name: planted.theorems[name] for name, words in REASONS.items() if words not in planted.theorems[name]
    } == {}
    assert [name for name, fault in planted.theorems.items() if not fault] == ["sound"]
    assert not planted.sound


def test_a_weakened_statement_with_a_proof_to_match_is_not_the_shipped_theorem(tiny):
    result = audit(Development(tiny("statements/Facts.v", "double 0 = 0", "0 = 0")))
    assert result.theorems["doubled"].startswith("not the shipped theorem")
    assert not result.theorems["tripled"]
    assert not result.sound


def test_a_broken_file_fails_the_run_though_no_theorem_needs_it(tiny, write):
    copy = write(tiny(), {"proofs/Extra.v": "Check nothing.", "proofs/my file.v": ""})
    result = audit(Development(copy))
    assert result.theorems == {"doubled": "", "tripled": ""}
    assert sorted(fault.split(":")[0] for fault in result.faults) == ["proofs/Extra.v, line 1", "proofs/my file.v"]
    assert not result.sound


def test_coqchk_has_the_last_word(tiny, monkeypatch):
    judge = auditing._Auditor.judge

    def after_damage(self, files):
        compiled = self._coq.folder / "proofs" / "Tripled.vo"
        compiled.write_bytes(compiled.read_bytes()[:-40])
        return judge(self, files)

    monkeypatch.setattr(auditing._Auditor, "judge", after_damage)
    result = audit(Development(), jobs=1)
    assert result.theorems["tripled"].startswith("proofs/Tripled.v: coqchk rejects it")
    assert not result.theorems["doubled"]


def test_a_run_of_coq_that_never_ends_is_stopped(monkeypatch):
    monkeypatch.setattr(compiler, "TIME_LIMIT", 0.2)
    with compiler.Coq() as coq:
        error = coq.compile("Slow.v", "Goal True. do 2000000000 idtac. Abort.").error
    assert error.startswith("coqc was stopped after 0.2 s")
    assert compiler.is_undecided(error)


@pytest.mark.parametrize("step", ["coqc proofs/Tripled.v", "coqchk Convcost.proofs.Tripled"])
def test_a_proof_is_undecided_if_coq_is_stopped(tiny, monkeypatch, step):
    run = compiler.Coq.run

    def stopped_at_that_step(self, *command):
        if set(step.split()) <= set(command):
            return compiler.Output("", f"{command[0]} was stopped after 1 s, {compiler._UNDECIDED}")
        return run(self, *command)

    monkeypatch.setattr(compiler.Coq, "run", stopped_at_that_step)
    result = audit(Development(), jobs=1)
    assert (result.sound, result.failed) == (False, False)

    def status(*theorems):
        proof = Proof(theorems=list(theorems), scope="all")
        claim = Result(id="c", expected="holds", outcome="holds", evidence="certified", proof=proof)
        return with_proofs(claim, Development(), result.theorems).proof.status

    assert [status("doubled"), status("tripled"), status("tripled", "no_such")] == ["checked", "undecided", "failed"]
