"""The definitions that the report shows beside the Coq statements."""

from reports.proving.definitions import named_in, used_by
from reports.proving.sources import Development

WORDS = """Record box := Box { side : nat }.
Definition unused := 0.
Section Empty. Variable m : nat. Definition idle := m. End Empty.
Section Scaled. Variable n : nat.
(* The area, n times. *)
Definition area b := n * side b * side b.
End Scaled.
Definition small b := area 1 b < 9.
"""


def test_a_statement_brings_what_it_uses_with_its_sections_and_nothing_else(tmp_path, write):
    facts = "From Convcost Require Import Words.\nDefinition fact : Prop := exists b, small b.\n"
    sources = Development(write(tmp_path, {"statements/Words.v": WORDS, "statements/Facts.v": facts}))
    assert [each.id for each in named_in(["fact"], sources)] == ["Words.small"]
    assert [each.text for each in used_by(["fact"], sources)] == [
        "Record box := Box { side : nat }.",
        "Section Scaled.",
        "Variable n : nat.",
        "(* The area, n times. *)\nDefinition area b := n * side b * side b.",
        "End Scaled.",
        "Definition small b := area 1 b < 9.",
    ]


def test_theorem_4_rests_on_the_least_cost_and_the_network():
    sources = Development()
    assert "least_cost" in {each.name for each in named_in(["theorem_4"], sources)}
    names = {each.name for each in used_by(["theorem_4"], sources)}
    assert names >= {"least_cost", "realises", "predictor", "cost", "architecture", "psd"}
    assert "padded" not in names
    assert used_by(["lemma_2"], sources)[0].file == "statements/Definitions.v"
