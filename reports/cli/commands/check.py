"""`convcost check`."""

import json
import math
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reports.cli.proving import coq_progress
from reports.cli.solving import outward
from reports.console import JsonOption, out, print_json, progress_bar
from theory.errors import InvalidInput

if TYPE_CHECKING:
    from theory.certificates.problem import Problem

_PAST_FLOAT64 = 20  # digits


def check(
    certificate: Annotated[
        Path, typer.Argument(metavar="CERTIFICATE", help="A file from the --certificate option of a solving command.")
    ],
    coq: Annotated[
        bool, typer.Option("--coq", help="Have Coq check it, with a checker that is proved sound. Needs Coq.")
    ] = False,
    export: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write it as a Coq project, whose last theorem states the bounds."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Prove a certificate's bounds in exact arithmetic, with no solver."""
    from reports.proving.certificates.checking import check_in_coq, export_certificate
    from reports.proving.certificates.theorem import STATEMENT, coq_files
    from theory import InvalidCertificate, check_certificate

    try:
        content = json.loads(certificate.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{certificate} is not a certificate, as it is not JSON: {error}") from None
    version = None
    files: dict[str, str] = {}
    try:
        if coq or export is not None:
            enclosure, files = coq_files(content)
        if coq:
            with coq_progress() as on_step:
                version = check_in_coq(files, on_step)
        else:
            with progress_bar("checking"):
                enclosure = check_certificate(content)
    except InvalidCertificate as error:
        if as_json:
            print_json({"valid": False, "reason": str(error)})
        raise
    if export is not None:
        export_certificate(files, export)
    problem = enclosure.problem
    if as_json:
        lower, upper = outward(enclosure.lower, enclosure.upper, _PAST_FLOAT64)
        print_json(
            {
                "valid": True,
                "coq": version,
                "lower": math.nextafter(float(lower), -math.inf) if lower else 0.0,
                "upper": math.nextafter(float(upper), math.inf) if upper else 0.0,
                "problem": {
                    "kind": problem.kind,
                    "shape": problem.shape,
                    "kernel_size": problem.kernel_size,
                    **problem.architecture.keywords,
                    "bias": problem.bias,
                    "loss": problem.loss,
                    "penalty": problem.penalty,
                    "channels": problem.channels,
                    "tolerance": problem.tolerance,
                    **_torch_options(problem),
                },
            }
        )
    else:
        lower, upper = outward(enclosure.lower, enclosure.upper)
        proved = "proved" if version is None else f"proved by Coq {version}"
        out.print(f"{proved}: {lower:g} <= value <= {upper:g}", style="green")
        out.print(f"for {problem}" if problem.channels else f"for {problem}, with any number of channels")
        if export is not None:
            build = f"make -j2 -C {shlex.quote(str(export))}"
            out.print(f"Wrote the theorem to {export / STATEMENT}. Build its proof with: {build}")


def _torch_options(problem: "Problem") -> dict[str, Any]:
    """Return those of the problem's further options that it has."""
    options: dict[str, Any] = {"outputs": problem.architecture.outputs, "weighted": problem.sample_weight is not None}
    if problem.weight_decay is None:
        options |= {"conv_bias": problem.conv_bias, "bias_penalty": float(problem.bias_penalty)}
    else:
        options["weight_decay"] = problem.weight_decay._asdict()
    return {name: value for name, value in options.items() if value}
