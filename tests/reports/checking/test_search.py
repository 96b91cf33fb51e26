"""The structured search finds what drawing misses, and never leaves a claim's hypotheses."""

import dataclasses
import itertools
import runpy
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

from numerics import induced_norm
from reports import at_most, claim, equal, strategies
from reports.checking import families
from reports.checking.encoding import decode
from reports.checking.evaluation import check_claim
from reports.checking.profiles import QUICK
from reports.paper.our_results.image_channels import one_channel_cost
from reports.paper.support.enclosures import sdp_value
from theory import NotConverged, check_certificate
from theory.counterexamples.one_channel import CROSS

CONJECTURES = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "false_conjectures.py")["CONJECTURES"]
SHORT = dataclasses.replace(QUICK, cases=4, least_cases=4)


def test_the_comb_is_found_and_is_the_smallest_counterexample():
    result = check_claim(CONJECTURES["k-times-norm-grows"], QUICK, 0)
    assert result.outcome == "refuted"
    assert (result.counterexample.shown["D"], result.counterexample.shown["K"]) == ("6", "4")
    assert np.abs(decode(result.counterexample.input["w"])).tolist() == [1, 0, 0, 1, 0, 0]


@pytest.mark.parametrize("id", ["uncertainty-for-odd-lengths", "lag-one-is-bounded", "the-norm-squared-is-bounded"])
@pytest.mark.parametrize("seed", [1, 2])
def test_the_cheap_false_conjectures_are_refuted(id, seed):
    assert check_claim(CONJECTURES[id], QUICK, seed).outcome == "refuted"


@pytest.mark.parametrize("shape", [(1,), (4,), (6,), (2, 3)])
def test_the_sign_patterns_are_one_from_each_orbit(shape):
    axes = tuple(range(len(shape)))

    def orbit(w):
        return {
            tuple(np.roll(s * x, d, axes).flat) for x in (w, np.flip(w)) for s in (1, -1) for d in np.ndindex(shape)
        }

    orbits = [orbit(pattern) for pattern in families.sign_patterns(shape)]
    assert sorted(itertools.chain(*orbits)) == list(itertools.product((-1, 0, 1), repeat=int(np.prod(shape))))


def test_maps_filters_and_other_draws_are_respected_and_a_seed_repeats():
    def inputs(D):
        w = strategies.signals(D).map(np.abs).filter(np.any)
        return {"w": w, "n": st.integers(D, 2 * D), "a": strategies.exact_kernels(D), "fixed": "x"}

    def check(w, n, a, fixed, D):
        seen.append((*w, n, *a))
        yield w.shape == (D,) and w.any() and (w >= 0).all() and D <= n <= 2 * D and fixed == "x"
        yield len(a) == D and all(isinstance(tap, Fraction) for tap in a)
        yield at_most(w.max(), w.sum())

    seen = []
    results = [check_claim(claim("c", statement="s", inputs=inputs)(check), SHORT, 3) for _ in range(2)]
    assert (results[0].outcome, results[0].cases > 120) == ("holds", True)
    assert seen[: len(seen) // 2] == seen[len(seen) // 2 :]


def test_sizes_that_the_claim_draws_itself_are_searched_too():
    inputs = {"w": st.integers(9, 12).flatmap(strategies.signals)}
    comb = claim("c", statement="s", inputs=inputs)(lambda w: w.tolist() != [1, 0, 0, 0] * 3)
    assert check_claim(comb, QUICK, 0).outcome == "refuted"


def test_theorem_4_for_images_is_not_green_when_checked_like_theorem_4():
    def check(w):
        return equal(one_channel_cost(w[0], (2, 2)), sdp_value(w, 2))

    easy = {"w": strategies.signals(3).map(lambda row: np.tile(row, (1, 3, 1)))}
    examples = [{"w": np.array([CROSS], dtype=float)}]
    made = claim("c", statement="s", evidence="certified", inputs=easy, examples=examples, source="library")(check)
    result = check_claim(made, dataclasses.replace(QUICK, cases=12, least_cases=10), 0)
    assert (result.outcome, result.message) == ("inconclusive", "1 case stayed undecided, 1 of them listed")


@pytest.mark.parametrize("proved", [False, True])
def test_a_conjecture_about_one_channel_is_refuted_by_brackets(proved):
    def check(w):
        sides = [induced_norm(w, 2, channels=channels) for channels in (1, None)]
        return equal(*(check_certificate(side.certificate()) if proved else side for side in sides))

    made = claim("c", statement="s", evidence="certified" if proved else "numerical", examples=[{"w": CROSS}])(check)
    assert check_claim(made, QUICK, 0).outcome == "refuted"
    assert check(CROSS).arithmetic == ("interval" if proved else "float")


@pytest.mark.parametrize(("bound", "verdict"), [(10, "violated"), (11, "undecided"), (12, "holds")])
def test_a_search_that_stopped_early_decides_only_what_its_bracket_does(bound, verdict):
    with pytest.raises(NotConverged) as stopped:
        induced_norm(CROSS, 2, channels=1, max_leaves=1)
    result = stopped.value.result
    assert at_most(result, bound).verdict == at_most(check_certificate(result.certificate()), bound).verdict == verdict
