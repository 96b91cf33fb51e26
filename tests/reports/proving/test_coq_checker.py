"""Coq's checker beside Python's, on true and forged certificates, and `convcost check --coq` and `--export`.

Compiling the proof of soundness takes most of a minute, and `convcost verify --prove` audits it. So here the checker
and the statements are the real ones, and that proof is assumed. tests/benchmarks/test_coq.py assumes nothing.
"""

import copy
import json
import re
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from numerics import NotConverged, fit, induced_norm, max_margin
from reports.cli import application
from reports.proving import sources
from reports.proving.certificates import library
from reports.proving.certificates.theorem import coq_files
from reports.proving.compiler import Coq, installed_version
from theory import InvalidCertificate, check_certificate

SAMPLES = Path(__file__).parents[2] / "samples"
ASSUMED = """From Convcost Require Import Checker.
Set Implicit Arguments. Unset Strict Implicit.
Theorem checker_sound_proof : checker_sound. Admitted.
Theorem checker_norms_proof : checker_norms. Admitted.
"""
NUDGE = 1e-9  # of a bound: far more than the two checkers' roundings differ by, and far less than the solver's gap

RNG = np.random.default_rng(0)
W, X, Y = RNG.standard_normal((2, 3, 4)), RNG.standard_normal((5, 3, 3)), np.array([1, -1, 1, -1, 1])
CROSS = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
# The cross's five cosines, each scaled to an inner product of 1 with it. One channel needs more for these margins too.
COSINES = np.cos(2 * np.pi / 3 * np.tensordot([(0, 0), (0, 1), (1, 0), (1, 1), (1, 2)], np.indices((3, 3)) - 1, 1))
WAVES = COSINES / (COSINES * CROSS).sum(axis=(1, 2), keepdims=True)
COARSE = {"max_leaves": 6}

PROBLEMS = {
    "circular": lambda: induced_norm(W, (2, 3), channel_axis=0),
    "full_kernel": lambda: induced_norm([1, 2, -3, 0], 4),
    "strided": lambda: induced_norm(W[0], 2, stride=(1, 2), dilation=(2, 1)),
    "padded": lambda: induced_norm(W, 2, padding=((0, 1), (0, 0), (2, 1)), stride=(1, 1, 2)),
    "unread_pixel": lambda: induced_norm([1, 0, 3, 0], 1, stride=2),
    "tiny_and_huge": lambda: induced_norm([1e-120, 3e80, -1e80], 2),
    "margin": lambda: max_margin(X, Y, 2),
    "margin_bias": lambda: max_margin(X, Y, 2, padding="valid", bias=True),
    "squared": lambda: fit(X, W.ravel()[:5], 2, loss="squared", penalty=0.01, bias=True),
    "hinge": lambda: fit(X, Y, 2, loss="hinge", penalty=0.1),
    "one_channel": lambda: induced_norm(CROSS, 2, channels=1, **COARSE),
    "two_inputs": lambda: induced_norm(W[:, 0], 3, channel_axis=0, channels=2),
    "narrow_padded": lambda: induced_norm([0, 1, 1, 0], 3, padding="same", channels=1, **COARSE),
    "two_padded": lambda: induced_norm(X[1], 2, padding="same", channels=2, max_leaves=1),
    "narrow_margin": lambda: max_margin(WAVES, [1] * 5, 2, channels=1, **COARSE),
    "narrow_hinge": lambda: fit(
        [*WAVES, *-WAVES], [1] * 5 + [-1] * 5, 2, loss="hinge", penalty=0.01, bias=True, channels=1, **COARSE
    ),
    "rotated": lambda: induced_norm(
        [[-3, 3, -2, 3, 1], [1, -3, -1, 2, 3], [-4, -3, 4, 4, -1], [1, -3, 2, -2, -2], [-4, 2, -3, 3, 1]],
        3,
        channels=2,
        max_leaves=3,
    ),
}


def certificate_of(solve):
    try:
        return solve().certificate()
    except NotConverged as error:
        return error.result.certificate()


def sample(name):
    return json.loads((SAMPLES / f"certificate-{name}.json").read_text())


def changed(certificate, part, **fields):
    return certificate | {part: certificate[part] | fields}


def forgeries(certificate):
    """Yield altered copies. Most are false, and the checkers must agree on all."""
    problem, witnesses = certificate["problem"], certificate["witnesses"]
    yield certificate | {"lower": certificate["lower"] * (1 + NUDGE), "upper": certificate["upper"] * (1 - NUDGE)}
    data = "predictor" if "predictor" in problem else "samples"
    yield changed(certificate, "problem", **{data: (np.array(problem[data]) * 1.001).tolist()})
    if "tree" in witnesses:
        nodes = copy.deepcopy(witnesses["tree"])
        nodes[0]["split"] = np.negative(nodes[0]["split"]).tolist()
        yield changed(certificate, "witnesses", tree=nodes)
    if "pivots" in witnesses:
        yield certificate | {"witnesses": {name: each for name, each in witnesses.items() if name != "pivots"}}


def python_verdicts(certificate):
    """Return whether Python's checker accepts the upper bound, and the lower one."""

    def accepts(**loosened):
        try:
            return bool(check_certificate(certificate | loosened))
        except InvalidCertificate:
            return False

    return accepts(lower=0), accepts(upper=1e300)


def as_module(index, certificate, is_true):
    """Return both files as one text that prints the checker's two verdicts. A true one keeps its theorem."""
    statement, proof = (re.sub(r"From \w+ Require .*", "", text) for text in coq_files(certificate)[1].values())
    witnesses, _, theorem = proof.partition("Lemma upper_accepted")
    calls = re.findall(r"Lemma \w+ : (.*)\.", proof)
    ending = f"Lemma upper_accepted{theorem}" if is_true else f"Eval vm_compute in ({', '.join(calls)})."
    bounds = f"Module B{index}. {statement} End B{index}.\n"
    return f"{bounds}Module W{index}. Import B{index}. {witnesses}{ending} End W{index}.\n"


@pytest.fixture(scope="module")
def assumed_sound(needs_coq, tmp_path_factory, write):
    """Ship the checker with its soundness assumed, and let that pass the audit."""
    folder, shipped = tmp_path_factory.mktemp("coq"), sources.Development()
    files = {file: text for file, text in library.checker_sources(shipped).items() if sources.holds_statements(file)}
    del files["statements/Certificates.v"]
    files |= {name: (shipped.folder / name).read_text() for name in ("Makefile", "_CoqProject")}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "SHIPPED", write(folder / "shipped", files | {"proofs/CheckerLower.v": ASSUMED}))
        patch.setattr(library, "script", lambda _: f'Goal True. idtac "{library.CLOSED}". Abort.')
        patch.setenv(library.CACHE_VARIABLE, str(folder / "cache"))
        yield


def check(tmp_path, certificate, *flags):
    (tmp_path / "c.json").write_text(json.dumps(certificate))
    return CliRunner().invoke(application(), ["check", str(tmp_path / "c.json"), *map(str, flags)])


def test_the_two_checkers_agree_and_the_command_reports_coq_s_verdict(assumed_sound, tmp_path):
    true = {name: certificate_of(solve) for name, solve in PROBLEMS.items()}
    assert {"symmetry", "pivots"} <= true["rotated"]["witnesses"].keys()
    assert all("tree" in true[name]["witnesses"] for name in ("one_channel", "narrow_margin", "narrow_hinge"))
    assert len(true["two_padded"]["witnesses"]["conv"]) == 2
    assert not any("tolerance" in certificate["problem"] for certificate in true.values())
    forged = [(name, each) for name, certificate in true.items() for each in forgeries(certificate)]
    narrow = true["one_channel"]
    true["within_a_distance"] = changed(narrow, "problem", tolerance=1e-3) | {
        "lower": narrow["lower"] * 0.99,
        "upper": 12.0,
    }
    forged.append(("within_a_distance", true["within_a_distance"] | {"lower": narrow["lower"]}))
    true["released"] = sample("v1-margin")
    assert {python_verdicts(certificate) for certificate in true.values()} == {(True, True)}

    cases = [(each, True) for each in true.values()] + [(each, False) for _, each in forged]
    text = """From Coq Require Import BinInt.
From mathcomp Require Import all_ssreflect ssralg ssrnum.
From Convcost Require Import Definitions Problems Trees Checker CheckerLower.
""" + "".join(as_module(index, *case) for index, case in enumerate(cases))
    with Coq(1) as coq:
        shipped = sources.Development()
        library.CompiledChecker(coq, shipped, installed_version(shipped)).compile(lambda *_: None)
        output = coq.compile("Cases.v", text)
    assert output.error == ""
    verdicts = [(upper == "true", lower == "true") for upper, lower in re.findall(r"= \((\w+), (\w+)\)", output.text)]
    expected = [(name, python_verdicts(each)) for name, each in forged]
    assert [(name, verdict) for (name, _), verdict in zip(forged, verdicts, strict=True)] == expected
    assert {(False, False), (True, False), (False, True)} <= set(verdicts)

    result = check(tmp_path, true["hinge"], "--coq", "--json")
    assert result.exit_code == 0
    assert json.loads(result.stdout)["coq"].startswith("8.")
    assert "compiled" not in result.stderr
    result = check(tmp_path, true["hinge"] | {"lower": 10.0}, "--coq", "--export", tmp_path / "out")
    assert result.exit_code == 1
    assert "does not prove the stated lower bound" in " ".join(result.stderr.split())
    assert not (tmp_path / "out").exists()
