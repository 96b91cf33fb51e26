"""What a reader needs beside the Coq statements: their notation, their definitions, and what is left to trust."""

from reports.records.report import Definition, Report, Result

TRUSTED = (
    "That each Coq statement, with the definitions that it uses, says what its claim says. No program checks that. "
    "Those that ship with convcost are model-written.",
    "That the real numbers are a real closed field, which is a textbook fact and is not formalised here.",
    "Coq’s kernel, and the installed MathComp library.",
    "convcost’s audit, which checks that each proof has its statement’s type and rests on no axiom. "
    "convcost prove --export writes a project that repeats this with Coq alone.",
)

NOTATION = {
    "F : rcfType": "F is any real closed field, such as the real numbers",
    "F[i]": "the complex numbers over F",
    "'I_n": "the indices 0, …, n − 1, so that 'I_n -> F is a vector",
    "T : finType": "T is a finite set of indices, and #|T| is its size",
    "D.-primitive_root z": "z is a primitive D-th root of unity, such as exp(−2πi/D)",
    "A -> B": "A implies B, or the functions from A to B",
    r"A /\ B, [/\ A, B & C]": "all of them hold",
    "(m %% n)%N, m %/ n, m %| n": "in the natural numbers: the remainder, the quotient, and m divides n",
    "n%:R": "the natural number n as an element of F",
    r"x ^+ n, x^-1, \sum_i": "the n-th power; 1/x, which is 0 at 0; the sum over all i",
}


def definitions_by_file(report: Report) -> dict[str, list[Definition]]:
    files: dict[str, list[Definition]] = {}
    for definition in report.definitions:
        files.setdefault(definition.file, []).append(definition)
    return files


def used_by(result: Result, report: Report) -> list[Definition]:
    """Return the definitions that a claim's statements name."""
    uses = result.proof.uses if result.proof else []
    return [definition for definition in report.definitions if definition.id in uses]
