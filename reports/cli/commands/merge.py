"""`convcost merge`."""

import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from reports.cli.kernel_arguments import TAP_SUFFIXES, Given, KernelsIn, is_file, read_given
from reports.cli.options import KeyOption
from reports.cli.solving import picture_bytes
from reports.console import JsonOption, err, out, print_json, progress_bar
from reports.files.reading import TextOptions
from theory.errors import InvalidInput, NegativeSpectrum

# So that a kernel may start with a minus sign. The command has no short options, which would take its characters.
CONTEXT_SETTINGS = {"ignore_unknown_options": True}

_DIGITS = 50


def merge(
    kernels: Annotated[
        list[str],
        typer.Argument(
            metavar="KERNEL...", help="Kernels, as in 1,2,3 or '[0.5, -1/3, 1e-9j, sqrt(2)]', or files of them."
        ),
    ],
    *,
    digits: Annotated[int, typer.Option(metavar="N", help="Digits to prove, relative to the largest tap.")] = _DIGITS,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="auto, roots (the paper's construction) or newton.")
    ] = "auto",
    phase: Annotated[str, typer.Option(metavar="NAME", help="minimum or maximum.")] = "minimum",
    explain: Annotated[bool, typer.Option("--explain", help="Walk through the root pairing.")] = False,
    exact: Annotated[bool, typer.Option("--exact", help="Also give the taps as algebraic numbers.")] = False,
    latex: Annotated[bool, typer.Option("--latex", help="Print Q, the pairing and the taps as LaTeX instead.")] = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the roots and the spectra (.png, .svg or .pdf).")
    ] = None,
    in_floats: Annotated[
        bool, typer.Option("--float", help="Work in float64, with no proof: for long filters.")
    ] = False,
    autocorrelation: Annotated[
        bool, typer.Option("--autocorrelation", help="Factor one given autocorrelation, lag 0 first, instead.")
    ] = False,
    tolerance: Annotated[
        str | None,
        typer.Option(metavar="T", help="With --autocorrelation: let lag 0 rise by up to T times itself, if needed."),
    ] = None,
    target: Annotated[
        Path | None, typer.Option("--out", "--output", metavar="FILE", help="Write the taps (.npy, .txt or .csv).")
    ] = None,
    as_json: JsonOption = False,
    kernels_in: Annotated[
        KernelsIn | None, typer.Option(case_sensitive=False, help="How a table holds several kernels.")
    ] = None,
    key: KeyOption = None,
    text: TextOptions,
) -> None:
    """Lemma 5: one kernel with the summed autocorrelation of several, and a proved error bound."""
    import theory
    from reports.cli import merging
    from reports.files.atomic import write_together
    from reports.files.outputs import array_bytes, check_targets

    given = read_given(kernels, text, key, kernels_in)
    targets = {flag: path for flag, path in (("--out", target), ("--plot", plot)) if path}
    suffixes = {"--out": TAP_SUFFIXES if given.block is None else (".npy",), "--plot": (".png", ".svg", ".pdf")}
    check_targets(targets, map(Path, filter(is_file, kernels)), suffixes)
    if autocorrelation and len(given.vectors) > 1:
        raise InvalidInput(f"--autocorrelation takes one list of lags, as in 5,2, but got {len(given.vectors)}")
    if tolerance is not None and not autocorrelation:
        raise InvalidInput("--tolerance needs --autocorrelation, since the spectrum of kernels is never negative")
    in_floats = in_floats or given.block is not None
    if in_floats and (explain or exact or latex or plot or digits != _DIGITS or method != "auto"):
        raise InvalidInput(
            "--digits, --method, --explain, --exact, --latex and --plot do not go with --float, "
            "or with a matrix spectrum"
        )
    options: dict[str, Any] = {"phase": phase.lower()}
    if autocorrelation:
        options["tolerance"] = tolerance or 0
    with progress_bar("factoring"):
        try:
            if in_floats:
                record = merging.describe_floats(_in_floats(given, autocorrelation, options), options["phase"])
            else:
                vectors = _exact_vectors(given)
                options |= {"digits": digits, "method": method.lower()}
                factor = (theory.spectral_factor if autocorrelation else theory.merge_kernels)(*vectors, **options)
                record = merging.describe(factor, explain=explain or latex, exact=exact)
        except NegativeSpectrum as error:
            raise InvalidInput(str(error).replace("tolerance=", "--tolerance ")) from None
    if latex:
        from reports.cli.merge_latex import passage

        record["latex"] = passage(factor, record)
    files = {}
    if target:
        files[target] = array_bytes(target, merging.stored_taps(record, target.suffix.lower() == ".npy"))
    if plot:
        from reports.views.merge_plot import draw_merge

        files[plot] = picture_bytes(draw_merge(factor, [] if autocorrelation else vectors), plot)
    write_together(files)
    if as_json:
        print_json(record | ({"read": given.readings} if given.readings else {}))
        return
    read = [f"read {name}: {reading}" for name, reading in given.readings.items()]
    if latex:
        for line in read:
            err.print(line)
        out.print(record["latex"])
    else:
        out.print("\n".join([*read, *merging.lines(record, _source(given, autocorrelation), target)]))


def _exact_vectors(given: Given) -> list[Any]:
    from theory.arithmetic.algebraic_numbers import algebraic_vector
    from theory.arithmetic.rationals import MAX_TAPS

    longest = max(map(len, given.vectors))
    if longest > MAX_TAPS:
        raise InvalidInput(f"{longest:,} taps are past the limit of {MAX_TAPS:,} for a proved result: add --float")
    return [algebraic_vector(entries, f"kernel_{n}") for n, entries in enumerate(given.vectors, start=1)]


def _in_floats(given: Given, are_lags: bool, options: dict[str, Any]) -> Any:
    import numerics

    merge_all = numerics.merge_kernels if given.block is None else numerics.merge_channels
    arrays = given.vectors if given.block is None else [given.block]
    with warnings.catch_warnings(record=True, action="always", category=RuntimeWarning) as caught:
        taps = numerics.spectral_factor(arrays[0], **options) if are_lags else merge_all(*arrays, **options)
    for warning in caught:
        err.print(f"note: {warning.message}")
    return taps


def _source(given: Given, are_lags: bool) -> str:
    """Name what was factored, for the printed result."""
    if given.block is not None:
        return "the given matrix lags" if are_lags else "the given bank's matrix spectrum"
    if are_lags:
        return "the given autocorrelation"
    if len(given.vectors) == 1:
        return "the given kernel's autocorrelation"
    return f"the summed autocorrelation of {len(given.vectors)} kernels"
