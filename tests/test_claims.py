"""Every claim of the paper as a test named by its id: `pytest -k lemma-7`. CONVCOST_SEED picks another seed."""

import os

import msgspec
import pytest

from reports.checking import check_claim
from reports.discovery import paper_claims
from reports.profiles import PROFILES

PAPER = paper_claims()
SEED = int(os.environ.get("CONVCOST_SEED", "0"))
PROFILE = PROFILES[os.environ.get("CONVCOST_PROFILE", "quick")]


def test_every_module_imports():
    assert not PAPER.broken, "\n".join(result.traceback for result in PAPER.broken)


@pytest.mark.parametrize("id", PAPER.claims)
def test_claim(id):
    result = check_claim(PAPER.claims[id], PROFILE, SEED)
    if result.outcome == "skipped":
        pytest.skip(result.message)
    print(f"{id}: {result.outcome}, {result.cases} cases, {result.undecided} undecided, {result.seconds} CPU-s")
    if not result.passed:
        part = result.correction if result.correction and not result.correction.passed else result
        survivors = [(mutant.name, mutant.message) for mutant in part.mutants if not mutant.caught]
        case = msgspec.json.encode(part.counterexample).decode()
        pytest.fail(f"{part.outcome}: {part.message}\nsurvivors: {survivors}\n{case}\n{part.traceback}", pytrace=False)
    assert result.expected == "refuted" or result.mutants
