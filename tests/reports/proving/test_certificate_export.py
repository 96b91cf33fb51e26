"""What is written for Coq's checker, what it refuses, and the cache of its compiled files."""

import json
import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from numerics import fit, induced_norm
from reports.cli import application
from reports.proving import sources
from reports.proving.certificates import library
from reports.proving.certificates.checking import check_in_coq
from reports.proving.certificates.terms import dyadic, in_hexadecimal
from reports.proving.certificates.theorem import PROOF, STATEMENT
from theory.errors import InvalidInput

SAMPLES = Path(__file__).parents[2] / "samples"
X, Y = np.random.default_rng(0).standard_normal((4, 6)), [1, -1, 1, -1]
CROSS = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]


def check(tmp_path, certificate, *flags):
    (tmp_path / "c.json").write_text(json.dumps(certificate))
    return CliRunner().invoke(application(), ["check", str(tmp_path / "c.json"), *map(str, flags)])


def sample(name):
    return json.loads((SAMPLES / f"certificate-{name}.json").read_text())


def of_zeros(shape, kernel, channels=None, **keywords):
    """Return a well-formed certificate of any size, with no solve."""
    steps = [1] * len(shape)
    problem = {"kind": "induced_norm", "kernel_size": kernel, "padding": "circular", "stride": steps, "dilation": steps}
    problem |= {"channels": channels, "predictor": np.ones((1, *shape)).tolist(), **keywords}
    witnesses = {"conv": np.zeros((1, 1, *kernel)).tolist(), "linear": problem["predictor"]}
    witnesses["dual"] = problem["predictor"]
    return sample("v3-norm") | {"problem": problem, "witnesses": witnesses}


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_float_is_written_exactly(number):
    mantissa, exponent = map(int, dyadic(number).split(" *2^ "))
    assert mantissa * Fraction(2) ** exponent == number


@given(st.integers(-(2**700), 2**700))
def test_a_long_integer_is_the_sum_of_its_parts(integer):
    text, part = in_hexadecimal(integer), re.compile(r"\(Z\.shiftl \(([-\w]+)\) (\d+) \+ (\w+)\)")
    while part.search(text):
        text = part.sub(lambda found: hex((int(found[1], 0) << int(found[2])) + int(found[3], 0)), text)
    assert int(text, 0) == integer


def test_an_export_states_the_problem_with_its_own_numbers_and_holds_all_that_it_imports(tmp_path):
    result = check(tmp_path, induced_norm(CROSS, 2).certificate(), "--export", tmp_path / "out")
    assert result.exit_code == 0
    exported = sources.Development(tmp_path / "out")
    assert not any(map(exported.fault, exported.files))
    statement = " ".join(exported.files[STATEMENT].split())
    assert "w := [:: zero; 1 *2^ 0; zero; 1 *2^ 0; zero; 1 *2^ 0; zero; 1 *2^ 0; zero]." in statement
    assert "let A := circular2 3 3 2 2 in exists v, sdp_value A (array 1 w) v /\\ number F lower <= v" in statement
    used = {file for file, _ in exported.meaning("certified_bounds")}
    assert used == {STATEMENT, "statements/Problems.v", "statements/Definitions.v"}
    imported = set(" ".join(re.findall("Convcost Require Import (.*)[.]", "".join(exported.files.values()))).split())
    assert imported == {Path(file).stem for file in exported.files} - {Path(PROOF).stem}
    assert "certified_bounds_proof" in (tmp_path / "out" / "Audit.v").read_text()


def test_an_export_overwrites_nothing_and_is_not_made_of_a_false_certificate(tmp_path):
    assert check(tmp_path, sample("v2-norm") | {"upper": 0.0}, "--export", tmp_path / "out").exit_code == 1
    assert not (tmp_path / "out").exists()
    assert check(tmp_path, sample("v2-norm"), "--export", tmp_path / "out").exit_code == 0
    before = (tmp_path / "out" / STATEMENT).read_text()
    assert check(tmp_path, sample("v2-margin"), "--export", tmp_path / "out").exit_code == 2
    assert (tmp_path / "out" / STATEMENT).read_text() == before


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: fit(X, Y, 2, loss="logistic", penalty=0.1).certificate(), "the logistic loss"),
        (lambda: fit(X, Y, 2, loss="interpolate").certificate(), "interpolation"),
        (lambda: sample("v3-factors"), "the factors of a polynomial"),
        (lambda: sample("v3-relations"), "cross relations"),
        (lambda: induced_norm(X, 2, output_axis=0).certificate(), "several outputs"),
        (lambda: fit(X, Y, 2, loss="hinge", penalty=0.1, sample_weight=[1, 2, 3, 4]).certificate(), "sample weights"),
        (lambda: sample("v3-pool"), "a pool"),
        (lambda: sample("v3-decay"), "weight decay"),
        (lambda: of_zeros([20000], [2]), "20,000 entries in an input"),
        (lambda: of_zeros([4], [1], dilation=[2**30]), "steps in a stride or a dilation"),
        (lambda: of_zeros([4], [2], channels=10**12), "1,000,000,000,000 channels"),
        (lambda: of_zeros([200], [2], channels=1, padding=[[0, 1]]), "200 equations"),
        (lambda: of_zeros([28, 28], [20, 20]), "limit of 10,000,000 multiplications"),
    ],
)
def test_other_kinds_and_sizes_are_refused_by_name_before_coq_runs(make, reason, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    result = check(tmp_path, make(), "--coq", "--export", tmp_path / "out")
    assert result.exit_code == 2
    assert reason in " ".join(result.stderr.split())
    assert not (tmp_path / "out").exists()


def test_without_coq_the_command_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    result = check(tmp_path, sample("v2-norm"), "--coq")
    assert result.exit_code == 2
    assert "apt-get install coq" in " ".join(result.stderr.split())


@pytest.fixture
def ship(needs_coq, tmp_path, monkeypatch, write):
    """Return a function that ships a checker with no MathComp, whose soundness has the given proof."""
    monkeypatch.setenv(library.CACHE_VARIABLE, str(tmp_path / "cache"))

    def ship(proof):
        statements = "".join(f"Definition {name} : Prop := True.\n" for name in library.SOUNDNESS)
        proofs = "".join(f"Theorem {name}_proof : {name}. {proof}\n" for name in library.SOUNDNESS)
        files = {
            "statements/Checker.v": statements,
            "proofs/Sound.v": f"From Convcost Require Import Checker.\n{proofs}",
        }
        monkeypatch.setattr(sources, "SHIPPED", write(tmp_path / "shipped", files))

    return ship


def compiles(proof="From Convcost Require Import Sound."):
    """Say whether a check had to compile the checker."""
    steps = []
    check_in_coq({STATEMENT: "", PROOF: proof}, lambda done, total, what: steps.append(what))
    return any("compiled" in step for step in steps)


def test_the_checker_is_compiled_once_and_again_if_it_changes_or_the_cache_is_damaged(ship, tmp_path):
    ship("exact I. Qed.")
    assert [compiles(), compiles()] == [True, False]
    next((tmp_path / "cache").rglob("Sound.vo")).write_bytes(b"damaged")
    assert [compiles(), compiles()] == [True, False]
    ship("now unfold checker_sound. Qed.")
    assert compiles()


def test_a_cache_that_cannot_be_written_is_done_without(ship, tmp_path):
    ship("exact I. Qed.")
    (tmp_path / "cache").write_text("a file")
    assert compiles()


def test_a_checker_with_an_unfinished_proof_is_not_used(ship, tmp_path):
    ship("Admitted.")
    with pytest.raises(InvalidInput, match="does not pass the audit"):
        compiles()
    assert not (tmp_path / "cache").exists()


def test_a_failure_of_coq_is_no_verdict(ship):
    ship("exact I. Qed.")
    with pytest.raises(InvalidInput, match="undecided"):
        compiles("Check nothing.")
