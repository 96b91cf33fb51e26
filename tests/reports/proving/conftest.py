from pathlib import Path

import pytest

from reports.proving import sources

TINY = {
    "statements/Words.v": "Definition double (n : nat) := n + n.\nDefinition triple (n : nat) := n + n + n.\n",
    "statements/Facts.v": """From Convcost Require Import Words.
(* Zero, doubled. *)
Definition doubled : Prop := double 0 = 0.
Definition tripled : Prop := forall n, n = 1 -> triple n = 3.
""",
    "proofs/Doubled.v": "From Convcost Require Import Facts.\nTheorem doubled_proof : doubled. reflexivity. Qed.\n",
    "proofs/Tripled.v": "From Convcost Require Import Facts.\nTheorem tripled_proof : tripled. now intros n ->. Qed.\n",
}


@pytest.fixture(scope="session")
def write():
    def write(folder, files):
        for name, text in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text, encoding="utf-8")
        return folder

    return write


@pytest.fixture
def tiny(tmp_path, monkeypatch, write):
    """Ship two theorems that need no MathComp, with the real Makefile. Return a function that makes an edited copy."""
    build_files = {name: (sources.SHIPPED / name).read_text() for name in ("Makefile", "_CoqProject")}
    monkeypatch.setattr(sources, "SHIPPED", write(tmp_path / "shipped", TINY | build_files))

    def copy(file=None, old="", new=""):
        assert file is None or old in TINY[file]
        return write(tmp_path / "copy", TINY | ({file: TINY[file].replace(old, new)} if file else {}))

    return copy
