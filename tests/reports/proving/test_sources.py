"""What is decided from the text alone, with no Coq."""

import re
from pathlib import Path

import pytest

from reports.proving.compiler import PACKAGES
from reports.proving.sources import Development
from reports.verify.runner import claims_by_theorem
from theory.errors import InvalidInput

FACTS, WORDS = "statements/Facts.v", "statements/Words.v"


def test_every_shipped_statement_has_a_proof_and_every_file_is_admissible():
    shipped = Development()
    assert shipped.statements.keys() == shipped.proved_in.keys()
    assert [fault for file in shipped.files if (fault := shipped.fault(file))] == []
    assert all(statement.text.startswith("(*") for statement in shipped.statements.values()), "each is said in words"


def test_the_claims_name_every_shipped_theorem_and_no_other():
    assert set(claims_by_theorem()) == set(Development().statements)


def test_make_prove_looks_for_the_libraries_that_the_command_does():
    script = (Path(__file__).parents[3] / ".ci" / "install").read_text()
    assert re.search(r"mathcomp\.%s\.\\n' (.*) \\", script)[1].split() == list(PACKAGES)


def test_a_statement_is_read_with_its_comment(tiny):
    statements = Development().statements
    assert statements["doubled"].text == "(* Zero, doubled. *)\nDefinition doubled : Prop := double 0 = 0."
    assert statements["tripled"].text.startswith("Definition tripled")


@pytest.mark.parametrize(
    ("file", "old", "new", "changed"),
    [
        (FACTS, "double 0 = 0", "True", {"doubled": "its statement in statements/Facts.v differs"}),
        (FACTS, "n = 1 ->", "n = 1 -> False ->", {"tripled": "differs"}),
        (FACTS, "Definition doubled : Prop := double 0 = 0.", "", {"doubled": "has gone"}),
        (FACTS, "*)\nDefinition doubled : Prop := double 0 = 0.", "Definition doubled : Prop := double 0 = 0. *)",
         {"doubled": "has gone"}),
        (FACTS, "(* Zero, doubled. *)\nDefinition doubled : Prop := double 0 = 0.",
         '(* "*) Definition doubled : Prop := double 0 = 0. (*" *) Definition doubled : Prop := True.',
         {"doubled": "differs"}),
        (WORDS, "n + n + n", "3", {"tripled": "at `Definition triple (n : ...` in statements/Words.v"}),
        (FACTS, "(* Zero", "Definition double (n : nat) := 0. (*", {"doubled": "definitions"}),
        (FACTS, "(* Zero", 'Notation "x = y" := True. (*', {"doubled": "Notation", "tripled": "Notation"}),
        (FACTS, "(* Zero", "Fixpoint a n := match n with 0 => 0 | S m => double m end with double (n : nat) := 0. (*",
         {"doubled": "Fixpoint", "tripled": "Fixpoint"}),
        (FACTS, "Zero, doubled.", "Another (* nested. *) comment.", {}),
        (FACTS, ":= double 0", ":=\r\n\t  double (* of *) 0", {}),
        (FACTS, "(* Zero", "Definition helper := 1.\nDefinition mine : Prop := helper = 1.\n(*", {}),
    ],
)  # fmt: skip
def test_a_copy_departs_in_just_the_statements_whose_meaning_it_may_change(tiny, file, old, new, changed):
    shipped, copy = Development(), Development(tiny(file, old, new))
    departures = {name: said for name in shipped.statements if (said := copy.departure(name, shipped))}
    assert departures.keys() == changed.keys()
    assert all(changed[name] in said for name, said in departures.items())


@pytest.mark.parametrize(
    "planted",
    [
        "Axiom all : False.",
        "Parameter all : False.",
        "Variable all : False.",
        "Section S. Hypothesis all : False. End S.",
        "Lemma easy : True. exact I. Qed.",
        "Definition easy : True. Admitted.",
        "Definition easy : True := ltac:(exact I).",
        "#[bypass_check(guard)] Fixpoint loop (n : nat) : False := loop n.",
        "Unset Guard Checking.",
        "Module M. End M.",
        "Coercion Nat.even : nat >-> bool.",
    ],
)
def test_a_file_of_statements_holds_only_definitions(tiny, planted):
    fault = Development(tiny(FACTS, "(* Zero", f"{planted} (*")).fault(FACTS)
    assert fault.startswith("statements/Facts.v, line 2: only definitions")


@pytest.mark.parametrize(
    "planted", ['Declare (* a *) ML Module "p".', 'Redirect "f" Check 0.', "Load Other.", 'Cd "..".', "Elpi Query q."]
)
def test_a_proof_may_not_load_code_or_write_files(tiny, planted):
    assert "is refused" in Development(tiny("proofs/Doubled.v", "Qed.", f"Qed. {planted}")).fault("proofs/Doubled.v")


def test_folders_that_cannot_be_read(tiny, tmp_path):
    with pytest.raises(InvalidInput, match="has no statements"):
        Development(tmp_path / "nowhere")
    with pytest.raises(InvalidInput, match=r"doubled is stated in \S+Facts.v and again in \S+Words.v"):
        Development(tiny(WORDS, "Definition triple", "Definition doubled : Prop := True. Definition triple"))
    (tiny() / WORDS).write_bytes(b"(* caf\xe9 *)")
    with pytest.raises(InvalidInput, match="not text in UTF-8"):
        Development(tmp_path / "copy")
