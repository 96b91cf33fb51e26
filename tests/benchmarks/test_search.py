"""The share of seeds at which the quick profile refutes each false conjecture."""

import runpy
from pathlib import Path

import pytest

from reports.checking.evaluation import check_claim
from reports.checking.profiles import QUICK

CONJECTURES = runpy.run_path(Path(__file__).with_name("false_conjectures.py"))["CONJECTURES"]
SEEDS = range(10)


@pytest.mark.parametrize("id", CONJECTURES)
def test_a_false_conjecture_is_refuted_at_every_seed(id):
    results = [check_claim(CONJECTURES[id], QUICK, seed) for seed in SEEDS]
    refuted = sum(result.outcome == "refuted" for result in results)
    seconds = sum(result.seconds for result in results) / len(results)
    print(f"{id} ({CONJECTURES[id].place}): {refuted} of {len(results)} seeds, {seconds:.1f} CPU-s each")
    assert refuted == len(results)
