"""What the checker makes of true, false and faulty claims, and what the strategies reach."""

import dataclasses
import subprocess
import sys
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from flint import arb
from hypothesis import assume, find, settings
from hypothesis import strategies as st

from reports import Correction, at_most, cached, claim, equal, label, less_than, premise, strategies, undecided, vacuous
from reports.checking.encoding import decode
from reports.checking.evaluation import check_claim
from reports.checking.model import call_with
from reports.checking.profiles import QUICK, THOROUGH
from reports.checking.sizes import Sizes
from reports.records.report import Proof
from reports.verify.discovery import paper_claims
from theory import NotConverged

NUMBERS = {"n": st.integers(0, 10**6)}


def run(check, *, seed=0, profile=QUICK, **options):
    """Check with the short search of a shipped claim. A user's long one has tests of its own."""
    options = {"statement": "s", "inputs": NUMBERS, "source": "ours"} | options
    return check_claim(claim("c", **options)(check), profile, seed)


def signals(D, K):
    return {"w": strategies.signals(D)}


@pytest.mark.parametrize("seed", range(3))
def test_a_true_claim_decides_enough_cases_in_every_corner(seed):
    def check(w, c=1):
        return at_most(c * np.linalg.norm(w), np.abs(w).sum())

    result = run(check, seed=seed, inputs=signals, mutants={"1% more": {"c": 1.01}})
    assert (result.outcome, result.passed) == ("holds", True)
    assert 50 <= result.cases <= 3 * THOROUGH.cases / 20 + 10
    assert set(result.labels) == {"K=1", "K=D", "D<2K-1", "D>=12"}
    w = decode(result.mutants[0].case.input["w"])
    assert (check(w).verdict, check(w, 1.01).verdict) == ("holds", "violated")


@pytest.mark.parametrize("seed", range(3))
def test_a_false_claim_is_shrunk_and_its_worst_case_kept(seed):
    result = run(lambda w: at_most(np.abs(w).sum(), 1.5 * np.linalg.norm(w)), seed=seed, inputs=signals)
    assert (result.outcome, result.passed) == ("refuted", False)
    w = decode(result.counterexample.input["w"])
    assert np.abs(w).tolist() == [1, 1, 1]
    assert result.slack == result.worst.comparisons[0].slack <= result.counterexample.comparisons[0].slack


@pytest.fixture
def clock(monkeypatch):
    """A clock that a check moves itself, to stand for a machine of any speed."""
    fake = SimpleNamespace(now=0.0)
    fake.monotonic = fake.process_time = lambda: fake.now
    monkeypatch.setattr("reports.checking.evaluation.time", fake)
    return fake


def taking(seconds, clock, check):
    def slow(**case):
        clock.now += seconds
        return call_with(check, case)

    return slow


@pytest.mark.parametrize("inputs", [NUMBERS, signals])
def test_a_slow_machine_tries_the_same_inputs_or_is_inconclusive(clock, inputs):
    short = dataclasses.replace(QUICK, cases=5, least_cases=5)
    options = {"inputs": inputs, "profile": short, "source": "user"}
    fast = run(taking(0, clock, lambda: True), **options)
    slow = run(taking(0.99 * short.timeout / fast.cases, clock, lambda: True), **options)
    assert (fast.outcome, slow.outcome, slow.cases) == ("holds", "holds", fast.cases)
    stopped = run(taking(1.2 * short.timeout / fast.cases, clock, lambda: True), **options)
    assert (stopped.outcome, stopped.passed) == ("inconclusive", False)
    assert f"time limit of 300 s came first, after {stopped.cases} inputs" in stopped.message


def test_a_counterexample_stands_when_the_time_limit_stops_its_shrinking(clock):
    def check(n):
        clock.now += 200 * (n >= 1000)
        return n < 1000

    result = run(check)
    assert result.outcome == "refuted"
    assert result.counterexample.input["n"] > 1000
    assert "not fully shrunk" in result.notes[0]


def test_no_witness_or_correction_is_passed_over_for_lack_of_time(clock):
    slow = taking(400, clock, lambda n: n < 0)
    assert run(slow, inputs=None, witnesses=[{"n": -1}, {"n": 1}]).outcome == "inconclusive"
    result = run(slow, inputs=None, witnesses=[{"n": 1}], correction=Correction("t", lambda: True))
    assert (result.outcome, result.correction.outcome, result.passed) == ("refuted", "inconclusive", False)


def test_a_skip_hides_no_counterexample_and_never_lets_a_claim_hold():
    def skips_zero(top):
        return lambda n: pytest.skip("not for 0") if n == 0 else n <= top

    assert run(skips_zero(8)).counterexample.input == {"n": 9}
    result = run(skips_zero(10**6), mutants={"m": lambda: True})
    assert (result.outcome, result.message, result.passed) == ("skipped", "not for 0", True)
    assert run(lambda: True, inputs=lambda: pytest.importorskip("no_such_module")).outcome == "skipped"
    assert run(lambda: pytest.skip("no"), inputs=None, witnesses=[{"n": 1}, {"n": 2}]).outcome == "skipped"
    assert not run(lambda: True, mutants={"m": lambda: pytest.skip("no")}).passed


@pytest.mark.parametrize("stop", [pytest.fail, pytest.xfail, sys.exit])
def test_failing_as_a_test_does_is_an_error_with_its_smallest_input(stop):
    result = run(lambda n: n < 9 or stop("too large"))
    assert (result.outcome, result.counterexample.input) == ("error", {"n": 9})
    assert "too large" in result.message


def test_a_crash_is_an_error_with_its_smallest_input():
    result = run(lambda n: 1 // (n < 1000) > 0)
    assert (result.outcome, result.counterexample.input) == ("error", {"n": 1000})
    assert "ZeroDivisionError" in result.message


@pytest.mark.parametrize(
    ("check", "options", "words"),
    [
        (lambda n: None, {}, "must return or yield"),
        (lambda n: sys.exit(0), {}, "SystemExit"),
        (lambda m: True, {}, "missing 1 required"),
        (lambda n: True, {"inputs": lambda D: 3}, "inputs must map"),
        (lambda n: True, {"sizes": {"K": (1, 2)}}, "does not take"),
        (lambda n: True, {"inputs": signals, "sizes": {"D": (1, 2), "K": (3, 4)}}, "no sizes"),
        (lambda n: equal(1.0, 1), {"evidence": "certified"}, "cannot rest on float"),
        (lambda n: [premise(equal(1, 2, "step")), equal(1, 2)], {"witnesses": [{"n": 1}]}, "premise"),
        (lambda n: n == 1, {"witnesses": [{"n": 1}, {"n": 2}]}, "does not refute"),
    ],
)
def test_a_faulty_claim_is_an_error(check, options, words):
    result = run(check, **options)
    assert (result.outcome, result.passed) == ("error", False)
    assert words in result.message


def stall(n):
    raise NotConverged("stalled")


@pytest.mark.parametrize(
    ("check", "options"),
    [
        (lambda n: True, {"inputs": {"n": st.integers(0, 9)}}),
        (lambda n: undecided("wide") if n % 2 else True, {}),
        (lambda n: vacuous("never applies"), {}),
        (lambda n: assume(n < 0), {}),
        (lambda n: [], {}),
        (stall, {}),
        (lambda n: True, {"reaches": ["negative"]}),
        (lambda D, K: vacuous("full") if K == D else True, {"inputs": lambda D, K: {}}),
        (lambda n: undecided("wide") if n else True, {"inputs": None, "examples": [{"n": 0}, {"n": 1}]}),
        (lambda n: [premise(undecided("wide")), False], {"inputs": None, "witnesses": [{"n": 1}]}),
    ],
)
def test_too_little_decided_is_inconclusive(check, options):
    result = run(check, profile=dataclasses.replace(QUICK, cases=15, least_cases=12), **options)
    assert (result.outcome, result.passed) == ("inconclusive", False)


@pytest.mark.parametrize(
    ("evidence", "examples", "outcome"),
    [
        ("numerical", [], "holds"),
        ("numerical", [{"n": 0}], "inconclusive"),
        ("certified", [], "inconclusive"),
        ("symbolic", [], "inconclusive"),
    ],
)
def test_one_undecided_input_is_allowed_only_if_it_is_drawn_and_the_level_is_not_rigorous(evidence, examples, outcome):
    result = run(lambda n: at_most(0, n) if n else undecided("wide"), evidence=evidence, examples=examples)
    assert (result.outcome, result.undecided) == (outcome, 1)
    assert result.cases >= 50


def test_an_undecided_input_is_retried_at_higher_precision_and_not_from_the_cache():
    sine = cached(lambda n: (arb.pi() + arb(2) ** -n).sin())
    result = run(lambda n: less_than(sine(n), 0), evidence="certified", inputs=None, examples=[{"n": 100}, {"n": 500}])
    assert (result.outcome, result.cases, result.undecided) == ("holds", 2, 0)


@pytest.mark.parametrize(
    ("evidence", "check", "options", "words"),
    [
        ("symbolic", lambda: equal(1, 1), {}, ""),
        ("symbolic", lambda: True, {}, "bare yes or no"),
        ("symbolic", lambda: False, {}, "bare yes or no"),
        ("symbolic", lambda: [False, equal(1, 2)], {}, ""),
        ("symbolic", lambda: equal(100, 101, tol=0.1), {}, "tolerance 0.1"),
        ("symbolic", lambda n: equal(n, n), {"inputs": NUMBERS}, "were drawn"),
        ("certified", lambda: [equal(arb(2).sqrt() ** 2, 2), True], {}, "bare yes or no"),
        ("certified", lambda: equal(arb(1, 0.01), 1, tol=0.1), {}, "tolerance 0.1"),
        ("certified", lambda: equal(arb(2).sqrt() ** 2, 2), {}, ""),
        ("numerical", lambda: True, {}, ""),
    ],
)
def test_a_level_that_the_comparisons_do_not_earn_is_only_declared(evidence, check, options, words):
    result = run(check, evidence=evidence, **{"inputs": None, "examples": [{"n": 1}]} | options)
    assert (result.earned, bool(result.shortfall)) == (not words, bool(words))
    assert words in result.shortfall


def test_a_claim_carries_its_theorems_and_its_correction_does_not_inherit_them():
    named = {"theorems": ["t"], "scope": "every n", "part": "odd n", "correction": Correction("s", lambda: True)}
    result = run(lambda: False, inputs=None, witnesses=[{}], **named)
    assert result.proof == Proof(theorems=["t"], scope="every n", part="odd n", status="shipped")
    assert result.correction.proof is None


def test_a_small_space_can_say_how_many_cases_suffice():
    def check(n):
        label("odd", n % 2)
        return True

    result = run(check, inputs={"n": st.integers(0, 9)}, least_cases=10, reaches=["odd"])
    assert (result.outcome, result.cases, result.labels) == ("holds", 10, {"odd": 5})


def test_only_a_violation_on_an_input_that_the_claim_passes_catches_a_mutant():
    def check(n, hypothesis=True):
        if n == 3:
            return undecided("wide")
        return vacuous("n is 0") if n == 0 and hypothesis else n > 0

    mutants = {
        "dropped hypothesis": {"hypothesis": False},
        "also true": lambda n: n >= 0,
        "crashes": lambda n: 1 / 0,
        "false only where undecided": lambda n: n != 3,
    }
    inputs = {"n": st.sampled_from([0, 3, *range(4, 30)])}
    result = run(check, inputs=inputs, examples=[{"n": 0}], mutants=mutants, least_cases=20)
    assert result.undecided == 1
    assert (result.outcome, result.passed) == ("holds", False)
    assert [mutant.caught for mutant in result.mutants] == [True, False, False, False]
    assert "not a catch" in result.mutants[2].message


@pytest.mark.parametrize(("factor", "passed"), [(2, True), (3, False)])
def test_an_erratum_passes_only_with_its_correction(factor, passed):
    correction = Correction("twice", {"factor": factor}, inputs=NUMBERS)
    result = run(lambda n, factor=1: equal(n + n, factor * n), witnesses=[{"n": 7}], correction=correction)
    assert (result.expected, result.outcome, result.passed) == ("refuted", "refuted", passed)
    assert result.counterexample.input == {"n": 7}


def test_an_erratum_that_holds_fails():
    assert not run(lambda n: True, inputs=None, witnesses=[{"n": 7}]).passed


def test_a_missing_module_skips_with_the_install_command():
    result = run(lambda n: False, needs=["no_such_module"])
    assert (result.outcome, result.passed) == ("skipped", True)
    assert "pip install no_such_module" in result.message


def test_a_check_cannot_alter_the_stored_input():
    def check(w):
        w[:] = 0
        return False

    assert run(check, inputs=None, examples=[{"w": np.ones(2)}]).counterexample.shown == {"w": "[1, 1]"}


def test_mutants_reuse_a_cached_solve():
    calls = []
    solve = cached(lambda w: calls.append(w) or w.sum())
    options = {"inputs": None, "examples": [{"w": np.ones(2)}], "mutants": {"m": {"total": 3}}}
    assert run(lambda w, total=2: equal(solve(w), total), **options).passed
    assert len(calls) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"id": "a b"},
        {"id": "../up"},
        {"evidence": "proved"},
        {"inputs": None},
        {"mutants": {"m": {"typo": 1}}},
        {"theorems": ["t"]},
        {"erratum": "typo"},
    ],
)
def test_a_malformed_claim_is_refused_where_it_is_written(options):
    with pytest.raises(ValueError, match=r"must be|nothing to try"):
        claim(**{"id": "c", "statement": "s", "inputs": NUMBERS} | options)(lambda n: True)


def test_wide_ranges_are_thinned_and_keep_their_corners():
    wide = claim("c", statement="s", inputs=signals, sizes={"D": (1, 10**6), "K": (1, 10**6)})(bool)
    sizes = Sizes(wide, QUICK)
    assert len(sizes.spatial) < 20_000
    assert {"D": 10**6, "K": 10**6} in sizes.spatial
    assert len(sizes.corners()) == 4


def spectrum(w):
    return np.abs(np.fft.fft(w))


def has_double_root_at_minus_one(a):
    return any(a) and not any(sum(k**order * (-1) ** k * tap for k, tap in enumerate(a)) for order in (0, 1))


@pytest.mark.parametrize(
    ("strategy", "wanted"),
    [
        (strategies.signals(12), lambda w: not w.any()),
        (strategies.signals(12), lambda w: np.count_nonzero(w) == 1),
        (strategies.signals(12), lambda w: w.all() and np.ptp(w) == 0),
        (strategies.signals(12), lambda w: np.ptp(w) > 0 and np.sum(spectrum(w) > 1e-9) == 2),
        (strategies.signals(12), lambda w: 1e-14 < spectrum(w).min() < 1e-9 * spectrum(w).max()),
        (strategies.signals(9, 9), lambda w: w.shape == (9, 9) and w.any() and w.sum() == 0),
        (strategies.multichannel_signals(3, 8), lambda w: np.linalg.matrix_rank(w) == 2 and w.any(axis=1).all()),
        (strategies.multichannel_signals(3, 8), lambda w: np.linalg.matrix_rank(w) == 3),
        (strategies.exact_kernels(6), has_double_root_at_minus_one),
        (strategies.exact_kernels(6), lambda a: any(a) and a[0] == a[-1] == Fraction(0)),
        (strategies.networks((4, 3), 2, C=5, R=2)["conv"], lambda conv: conv.shape == (5, 2, 2, 2)),
    ],
)
def test_the_strategies_reach_degenerate_inputs(strategy, wanted):
    search = settings(max_examples=1000, derandomize=True, phases=["generate"])
    assert wanted(find(strategy, wanted, settings=search))


def test_a_module_that_cannot_be_imported_hides_no_other(tmp_path, monkeypatch):
    (tmp_path / "some_claims" / "deeper").mkdir(parents=True)
    good = "from reports import claim\nit = claim('{}', statement='s', examples=[{{}}])(lambda: True)"
    files = {
        "__init__": "",
        "a": "1 / 0",
        "b": good.format("lemma-5"),
        "deeper/__init__": "",
        "deeper/c": good.format("eq-3"),
    }
    for name, text in files.items():
        (tmp_path / "some_claims" / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    found = paper_claims("some_claims")
    assert list(found.claims) == ["eq-3", "lemma-5"]
    assert [(result.id, result.passed) for result in found.broken] == [("some_claims.a", False)]


def test_help_loads_nothing_heavy():
    heavy = "{'torch', 'cvxpy', 'sympy', 'matplotlib', 'hypothesis', 'scipy'}"
    code = f"import sys, reports.cli; reports.cli.application(); print({heavy} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
