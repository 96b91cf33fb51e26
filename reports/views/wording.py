"""What every view says about one claim, so that they all say the same."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

from msgspec.structs import replace

from reports.records.findings import Row
from reports.records.report import Case, Comparison, Erratum, Report, Result

ProofState: TypeAlias = Literal[
    "proved", "partly", "shipped", "shipped-partly", "attached", "undecided", "failed", "none"
]

NOT_RECHECKED = "(not rechecked in this run)"
PROOF_STATES: dict[ProofState, str] = {
    "failed": "Coq proof failed",
    "undecided": "Coq proof undecided",
    "proved": "proved in Coq",
    "partly": "partly proved in Coq",
    "shipped": f"proved in Coq {NOT_RECHECKED}",
    "shipped-partly": f"partly proved in Coq {NOT_RECHECKED}",
    "attached": f"Coq proof attached {NOT_RECHECKED}",
    "none": "no Coq proof",
}
_RESOLVED_SHARE = 1e-6  # the solvers' default tolerance, below which a gap is noise

ERRATUM: dict[Erratum, str] = {"false": "false result", "misprint": "misprint", "strict": "strict reading"}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:]}."


def listing(items: Sequence[str]) -> str:
    """Say "a, b and c"."""
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def parts(results: Iterable[Result]) -> list[Result]:
    """Return the claims together with their corrections."""
    return [part for result in results for part in (result, result.correction) if part is not None]


def outcome(result: Result, *, always: bool = False) -> str:
    """Give the outcome with its count of undecided inputs, which is left out if it is 0 and not `always` wanted."""
    return f"{result.outcome}, {result.undecided:,} undecided" if always or result.undecided else result.outcome


def evidence(result: Result) -> str:
    return f"{result.evidence} (declared only)" if result.earned is False else result.evidence


def shortfall(result: Result) -> str:
    """Say why the level of evidence is only declared, or nothing if it is not."""
    if result.earned is not False:
        return ""
    return f"The level “{result.evidence}” is declared only: {result.shortfall.rstrip('.') or 'nothing bears it out'}."


def erratum(result: Result) -> str:
    return ERRATUM[result.erratum] if result.erratum and result.outcome == "refuted" else ""


def proof_state(result: Result) -> ProofState:
    """Sort a claim by its Coq proof. A user's proof may never have met Coq, so only a run can call it proved."""
    if result.proof is None:
        return "none"
    if result.proof.status == "checked":
        return "partly" if result.proof.part else "proved"
    if result.proof.status != "shipped":
        return result.proof.status
    if result.source == "user":
        return "attached"
    return "shipped-partly" if result.proof.part else "shipped"


def label(result: Result) -> str:
    """Name the state of a claim's proof, without calling a false statement proved."""
    words = PROOF_STATES[proof_state(result)]
    return words.replace("proved", "refuted") if result.expected == "refuted" else words


def labels(results: Iterable[Result]) -> Counter[str]:
    """Count the claims that have a Coq proof by their label, the worst state first and proofs before refutations."""
    states = list(PROOF_STATES)
    with_proof = [result for result in results if result.proof is not None]
    with_proof.sort(key=lambda result: (states.index(proof_state(result)), result.expected))
    return Counter(map(label, with_proof))


def proved_for(result: Result) -> str:
    """Fill the column "proved in Coq for"."""
    if result.proof is None:
        return ""
    if result.proof.status in ("failed", "undecided"):
        return f"PROOF {result.proof.status.upper()}"
    text = f"{result.proof.scope} (in part: {result.proof.part})" if result.proof.part else result.proof.scope
    if result.expected == "refuted":
        text = f"refutation: {text}"
    return f"{text} {NOT_RECHECKED}" if result.proof.status == "shipped" else text


def coverage(result: Result) -> str:
    """Say what a claim's Coq theorems cover."""
    if result.proof is None:
        return ""
    limits = {"The part": result.proof.part, "Scope": result.proof.scope}
    sentences = [f"{name}: {text.rstrip('.')}." for name, text in limits.items() if text]
    if result.proof.status == "checked":
        sentences.append("Coq accepted the proof in this run, with no axiom.")
    return " ".join(sentences)


def proof(result: Result) -> str:
    """Give the label of a claim's proof as a sentence, and then what it covers."""
    return f"{sentence(label(result))} {coverage(result)}" if result.proof else ""


def is_undecided(result: Result) -> bool:
    """Whether a claim fails the run only because Coq was stopped before it answered."""
    proofs = [part.proof for part in parts([result]) if part.proof is not None]
    if result.passed or any(each.status == "failed" for each in proofs):
        return False
    correction = result.correction and replace(result.correction, proof=None)
    return replace(result, proof=None, correction=correction).passed


def troubles(result: Result) -> list[str]:
    """List the reasons for which a claim fails the run."""
    if result.passed:
        return []
    found = []
    if result.outcome == result.expected:
        for mutant in result.mutants:
            if not mutant.caught:
                found.append(_with_reason(f"the mutant “{mutant.name}” was not caught", mutant.message))
    elif result.outcome != "skipped":
        surprise = "a counterexample was found" if result.outcome == "refuted" else "no counterexample was found"
        found.append(result.message or surprise)
    if result.proof is not None and result.proof.status == "failed":
        found.append(_with_reason("the Coq proof failed", result.proof.message))
    if result.proof is not None and result.proof.status == "undecided":
        found.append(_with_reason("the Coq proof is undecided", result.proof.message))
    if result.correction is not None:
        found += [f"in the correction, {text}" for text in troubles(result.correction)]
    return found


def _with_reason(text: str, reason: str) -> str:
    return f"{text}: {reason}" if reason else text


def mutants(results: Sequence[Result]) -> str:
    """Say how many mutants were caught, those of corrections included: "3 of 3", or nothing if there are none."""
    every = [mutant for part in parts(results) for mutant in part.mutants]
    return f"{sum(mutant.caught for mutant in every)} of {len(every)}" if every else ""


def slack(value: float | None) -> str:
    return "" if value is None else f"{value + 0.0:.2g}"


def percent(share: float) -> str:
    return f"{100 * share:.2g}%" if abs(share) >= _RESOLVED_SHARE else f"< {100 * _RESOLVED_SHARE:.4f}%"


def shape(sizes: Sequence[int]) -> str:
    return "\N{MULTIPLICATION SIGN}".join(map(str, sizes))


def reach(result: Result) -> str:
    """Describe the inputs that were decided."""
    sizes = [
        f"{name} = {least}" if least == greatest else f"{least} ≤ {name} ≤ {greatest}"
        for name, (least, greatest) in result.sizes.items()
    ]
    kind = "drawn or listed" if result.sampled else "listed"
    sentences = [f"{count(result.cases, f'{kind} input')} decided" + (f", with {', '.join(sizes)}" if sizes else "")]
    if result.labels:
        sentences.append("Among them: " + ", ".join(f"{name} ({number})" for name, number in result.labels.items()))
    if result.undecided:
        sentences.append(f"{result.undecided} more stayed undecided")
    if result.vacuous:
        sentences.append(f"{result.vacuous} more lay outside the hypotheses")
    if result.tolerance:
        sentences.append(f"Relative tolerance: {result.tolerance:.2g} at most")
    return ". ".join(sentences) + "."


def sign(comparison: Comparison) -> str:
    """Return the relation between the sides, struck through if it fails."""
    struck = {"=": "≠", "<=": "≰", "<": "≮"} if comparison.verdict == "violated" else {"<=": "≤"}
    return struck.get(comparison.relation, comparison.relation)


def relation(comparison: Comparison) -> str:
    """Write a comparison on one line."""
    sides = f"{comparison.left}  {sign(comparison)}  {comparison.right}" if comparison.relation else ""
    measures = []
    if comparison.slack is not None:
        measures.append(f"slack {slack(comparison.slack)}")
    if comparison.tolerance:
        measures.append(f"tolerance {comparison.tolerance:.2g}")
    text = ": ".join(filter(None, (comparison.verdict, comparison.name, sides)))
    return f"{text}  ({', '.join(measures)})" if measures else text


def case_lines(case: Case) -> list[str]:
    return [*(f"{name} = {value}" for name, value in case.shown.items()), *map(relation, case.comparisons)]


def failing(case: Case) -> list[Comparison]:
    return [comparison for comparison in case.comparisons if comparison.verdict != "holds"]


def failure_lines(case: Case) -> list[str]:
    """Give an input with only the comparisons that do not hold."""
    return case_lines(Case(input=None, shown=case.shown, comparisons=failing(case)))


def case_title(result: Result) -> str:
    """Name a claim's `counterexample` for what it is."""
    if result.outcome == "refuted":
        return "Smallest counterexample found" if result.sampled else "Witness"
    return "An undecided input" if result.outcome == "inconclusive" else "Input"


def remarks(result: Result, report: Report) -> list[Row]:
    """Return the catalogue's notes on a claim."""
    rows = report.findings.catalogue if report.findings else ()
    return [row for row in rows if row.status == "note" and row.note and row.claims[:1] == (result.id,)]


def row_status(row: Row) -> str:
    """Name the status of a row of the catalogue. Only a record of version 1 has rows with checks of their own."""
    if row.confirmed is None:
        return row.status
    if not row.confirmed:
        return "its check FAILED"
    return "checked exactly" if row.status == "checked" else "note, checked"
