"""What the Coq theorems that a claim names make of its record."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from reports.proving.compiler import is_undecided
from reports.proving.definitions import named_in
from reports.proving.sources import Development
from reports.records.report import ProofStatus, Result

NO_SUCH_THEOREM = "no file of statements defines it"


def theorems_of(results: Iterable[Result]) -> set[str]:
    """Return the names of the theorems behind claims and their corrections."""
    parts = [part for result in results for part in (result, result.correction) if part is not None]
    return {name for part in parts if part.proof is not None for name in part.proof.theorems}


def with_proofs(result: Result, sources: Development, verdicts: Mapping[str, str] | None = None) -> Result:
    """Return the result with its statements' text and its proof's status, from an audit's `verdicts` if it has them."""
    if result.correction is not None:
        result = replace(result, correction=with_proofs(result.correction, sources, verdicts))
    if result.proof is None:
        return result
    names, verdicts = result.proof.theorems, verdicts or {}
    faults = []
    for name in names:
        if fault := verdicts.get(name) or _lacking(name, sources):
            faults.append(f"{name}: {fault}")
    status: ProofStatus = "checked" if verdicts.keys() >= set(names) else "shipped"
    if faults:
        status = "undecided" if all(map(is_undecided, faults)) else "failed"
    statements = {name: sources.statements[name].text for name in names if name in sources.statements}
    uses = [definition.id for definition in named_in(statements, sources)]
    proof = replace(result.proof, status=status, statements=statements, uses=uses, message="; ".join(faults))
    return replace(result, proof=proof)


def _lacking(name: str, sources: Development) -> str:
    if name not in sources.statements:
        return f"{NO_SUCH_THEOREM} (--proofs DIR adds files of your own)"
    return "" if name in sources.proved_in else f"it is stated, and no file in proofs/ has Theorem {name}_proof"
