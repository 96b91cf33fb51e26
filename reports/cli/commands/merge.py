"""`convcost merge`."""

import re
from typing import Annotated, Any

import typer

from reports.console import JsonOption, out, print_json, progress_bar
from theory.errors import InvalidInput

# So that a kernel may start with a minus sign. The command has no short options, which would take its characters.
CONTEXT_SETTINGS = {"ignore_unknown_options": True}

_BRACKETED = r"\[([^][(){}]*)\]|\(([^][(){}]*)\)|\{([^][(){}]*)\}"
_BRACKET = r"[][(){}]"


def merge(
    kernels: Annotated[
        list[str],
        typer.Argument(metavar="KERNEL...", help="Two or more kernels, as in 1,2,3 or '[0.5, -1/3, 1e-9]'."),
    ],
    digits: Annotated[int, typer.Option(metavar="N", help="Digits to prove, relative to the largest tap.")] = 50,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="auto, roots (the paper's construction) or newton.")
    ] = "auto",
    explain: Annotated[bool, typer.Option("--explain", help="Walk through the root pairing.")] = False,
    exact: Annotated[bool, typer.Option("--exact", help="Also give the taps as algebraic numbers (K <= 5).")] = False,
    autocorrelation: Annotated[
        bool, typer.Option("--autocorrelation", help="Factor one given autocorrelation, lag 0 first, instead.")
    ] = False,
    tolerance: Annotated[
        str | None,
        typer.Option(metavar="T", help="With --autocorrelation: let lag 0 rise by up to T times itself, if needed."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Lemma 5: one kernel with the summed autocorrelation of several, and a proved error bound."""
    import theory
    from reports.cli import merging
    from theory.arithmetic.rationals import rational_vector

    vectors = [rational_vector(entries, f"kernel_{n}") for n, entries in enumerate(split_kernels(kernels), start=1)]
    if autocorrelation and len(vectors) > 1:
        raise InvalidInput(f"--autocorrelation takes one list of lags, as in 5,2, but got {len(vectors)}")
    if not autocorrelation and len(vectors) < 2:
        raise InvalidInput("give two or more kernels, as in 1,2,3 0,1,-1. To make one minimum phase, merge it with 0")
    if tolerance is not None and not autocorrelation:
        raise InvalidInput("--tolerance needs --autocorrelation, since the spectrum of kernels is never negative")
    route: Any = method.lower()  # the library checks it
    with progress_bar("factoring"):
        try:
            if autocorrelation:
                factor = theory.spectral_factor(vectors[0], digits=digits, method=route, tolerance=tolerance or 0)
            else:
                factor = theory.merge_kernels(*vectors, digits=digits, method=route)
        except theory.NegativeSpectrum as error:
            raise InvalidInput(str(error).replace("tolerance=", "--tolerance ")) from None
        record = merging.describe(factor, explain=explain, exact=exact)
    if as_json:
        print_json(record)
    else:
        source = (
            "the given autocorrelation" if autocorrelation else f"the summed autocorrelation of {len(vectors)} kernels"
        )
        out.print("\n".join(merging.lines(record, source)))


def split_kernels(arguments: list[str]) -> list[list[str]]:
    """The entries of each kernel, as text. The shell cuts an unquoted `[1, 2]` or `1, 2` in two, and this mends it."""
    whole: list[str] = []
    for argument in (argument.strip() for argument in arguments):
        if re.match(r"--|-h$", argument):
            raise InvalidInput(f"no such option: {argument}. See convcost merge --help")
        last = whole[-1] if whole else ""
        inside_brackets = len(re.findall(_BRACKET, last)) % 2
        if last and (inside_brackets or last.endswith((",", ";", "/")) or argument.startswith((",", ";", "/"))):
            whole[-1] += " " + argument
        else:
            whole.append(argument)
    return [_entries(kernel) for text in whole for kernel in _unbracket(text)]


def _unbracket(text: str) -> list[str]:
    if not re.search(_BRACKET, text):
        return [text]
    if re.sub(_BRACKETED, "", text).strip(",; \t\n"):
        raise InvalidInput(
            f"the brackets in {_short(text)} are nested or unmatched, or something stands outside them. "
            "Write each kernel as one flat list, as in '[1, 2, 3]' '[0, 1, -1]'"
        )
    return ["".join(groups) for groups in re.findall(_BRACKETED, text)]


def _entries(kernel: str) -> list[str]:
    text = "/".join(part.strip() for part in kernel.split("/")).removesuffix(",").removesuffix(";").strip()
    entries = [entry.strip() for entry in re.split(r"[,;]", text)]
    if len(entries) == 1:
        return text.split()
    if ("," in text and ";" in text) or any(len(entry.split()) > 1 for entry in entries):
        raise InvalidInput(
            f"{_short(kernel)} mixes separators, so it could hold decimal commas, several kernels or a matrix. "
            "Write decimals with a point, and give each kernel as its own argument"
        )
    if "" in entries:
        raise InvalidInput(f"entry {entries.index('') + 1} of {_short(kernel)} is empty: write 0 for a zero tap")
    return entries


def _short(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:37] + "...")
