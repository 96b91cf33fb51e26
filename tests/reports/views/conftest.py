"""Records to render: a stored one of version 1, one with every state of version 2, and one full of markup."""

from pathlib import Path

import pytest

from reports.records.report import Case, Comparison, Mutant, Proof, Report, Result, read_report

MARKUP = (
    "# <script>alert(1)</script><img src=x> [bold]b[/] [a](b) *c* _d_ ~~e~~ `f` ``` a|b &amp; ]]> {{ 7*7 }} "
    r'http://example.com :smile: $5 and $10 \input{x} ^^5c 9% -- "g"'
)
COQ = "Definition main_theorem : Prop := forall D K : nat,\n  (0 < K <= D)%N -> tight D K."


def _result(id, **fields):
    return Result(**{"id": id, "expected": "holds", "outcome": "holds", "evidence": "numerical"} | fields)


def _record(*claims, **fields):
    return Report(seed=0, profile="quick", created="2026-01-01", versions={}, claims=list(claims), **fields)


@pytest.fixture(scope="session")
def result():
    return _result


@pytest.fixture(scope="session")
def record():
    return _record


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def sample():
    return read_report(Path(__file__).parents[2] / "samples" / "report-v1.json")


@pytest.fixture(scope="session")
def smallest():
    violated = Comparison(verdict="violated", left="20.78", relation="<=", right="19.60")
    return Case(input=None, shown={"w": "[1, 0, 0, 1, 0, 0]"}, comparisons=[violated])


@pytest.fixture(scope="session")
def varied(smallest):
    """A run that passes, with each source, kind of refutation and state of a proof."""

    def proof(status, part=""):
        statements = {"main_theorem": COQ} if status == "checked" else {}
        return Proof(theorems=["main_theorem"], scope="all sizes", status=status, part=part, statements=statements)

    def refuted(id, erratum, source="paper", **fields):
        outcome = {"expected": "refuted", "outcome": "refuted", "counterexample": smallest}
        return _result(id, erratum=erratum, source=source, **outcome, **fields)

    long = " + ".join(rf"\|x_{{{n}}}\|^2" for n in range(12))
    return _record(
        _result("lemma-5", source="paper", place="Lemma 5", proof=proof("checked"), notes=["It is Fejér's."], cases=9),
        _result("lemma-15", source="paper", place="Lemma 15", proof=proof("checked", "the lower bound"), cases=5),
        _result("shipped", source="paper", proof=proof("shipped"), statement=f"In 5 steps, a lemma: $2 D = {long}$."),
        _result("wavering", source="paper", undecided=3, rests_on=["lemma-5"]),
        _result("boastful", source="paper", evidence="symbolic", earned=False, shortfall="it returns a bare bool"),
        refuted("theorem-4-2d", "false", proof=proof("checked"), rests_on=["lemma-5"]),
        refuted("again", "false", repeats="theorem-4-2d"),
        refuted("slip", "misprint", correction=_result("slip", source="paper", statement="Halve it.")),
        refuted("slides-aside", "strict", source="talk"),
        _result("conjecture", source="ours", argument=["Factor the spectrum.", "Count the channels."]),
        _result("self-norm", source="library"),
    )


@pytest.fixture(scope="session")
def marked_up():
    """A record with markup, and then control characters, wherever a user's text can land."""
    text = MARKUP + " \x1b[2J\x00"
    comparison = Comparison(verdict="violated", name=text, left=text, relation="=", right=text)
    case = Case(input=None, shown={text: text}, comparisons=[comparison])
    texts = dict.fromkeys(("statement", "place", "message", "replay", "traceback", "shortfall", "repeats"), text)
    proof = Proof(theorems=[text], scope=text, part=text, statements={text: text})
    fields = {**texts, "notes": [text], "rests_on": [text], "labels": {text: 1}, "cases": 1, "worst": case}
    fields |= {"argument": [text], "earned": False, "proof": proof}
    mutants = [Mutant(name=text, caught=True, case=case), Mutant(name=text, caught=False, message=text)]
    correction = _result("a", mutants=mutants, **fields)
    return _record(
        _result("a", outcome="error", counterexample=case, correction=correction, **fields),
        _result("b", statement=r"$\text{<img src=x>} | *a* |$ $x`<img src=x>`y$", rests_on=["a"]),
        _result("c", outcome="refuted", counterexample=case, **fields),
        files=[text],
    )
