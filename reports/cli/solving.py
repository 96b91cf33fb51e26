"""What `convcost norm`, `margin` and `check` share: their options, the progress bar and the printed bracket."""

import decimal
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reports.console import err, out, print_json, progress_bar
from theory.errors import InvalidInput

if TYPE_CHECKING:
    from reports.files.outputs import Outputs, Solution

KernelSizeOption = Annotated[
    str, typer.Option("--kernel-size", "-k", metavar="K", help="One size for every axis, or one each, as in 3,2.")
]
TolOption = Annotated[float, typer.Option(help="Relative width of the bracket.")]
ChannelsOption = Annotated[
    int | None, typer.Option(min=1, metavar="C", help="Also find a network with at most C output channels.")
]
CertificateOption = Annotated[Path | None, typer.Option(metavar="OUT", help="Write a certificate for convcost check.")]
PlotOption = Annotated[
    Path | None, typer.Option(metavar="OUT", help="Draw the predictor and its spectrum (.png, .svg or .pdf).")
]
SaveNetworkOption = Annotated[Path | None, typer.Option(metavar="OUT", help="Write the network's weights (.npz).")]
HeaderOption = Annotated[
    bool | None, typer.Option("--header/--no-header", help="Text: whether the first row of numbers is a header.")
]
IndexOption = Annotated[
    bool | None, typer.Option("--index/--no-index", help="Text: whether the first column is an index.")
]
DelimiterOption = Annotated[
    str | None, typer.Option(metavar="CHAR", help="Text: what parts the cells; a character, tab or space.")
]
DecimalOption = Annotated[str | None, typer.Option(metavar="CHAR", help="Text: the decimal mark, . or ,")]


def parse_sizes(flag: str, text: str) -> tuple[int, ...]:
    """Read 3, "3,2", "3x2" or "(3, 2)"."""
    parts = re.split(r"\s*[,xX\N{MULTIPLICATION SIGN}]\s*|\s+", text.strip("()[] ").removesuffix(","))
    if not all(re.fullmatch(r"0*[1-9][0-9]{0,17}", part) for part in parts):
        raise InvalidInput(f"{flag} {text!r} must be a positive integer, or one for each axis as in 3,2")
    return tuple(map(int, parts))


@contextmanager
def solver_progress(tol: float) -> Iterator[Callable[[float], None]]:
    """Show how many of the wanted digits the bracket has, and word the library's errors in terms of the flags."""
    with progress_bar("solving", total=1.0) as update:

        def show(gap: float) -> None:
            digits = math.log(max(gap, tol)) / math.log(tol) if gap < 1 and tol < 1 else 0.0
            update(completed=digits, description=f"solving, gap {gap:.0e}")

        try:
            yield show
        except ValueError as error:
            flagged = re.sub(r"\b(kernel_size|channel_axis|tol(?==))(=?)", _as_flag, str(error))
            raise InvalidInput(flagged) from None


def _as_flag(argument: re.Match[str]) -> str:
    return "--" + argument[1].replace("_", "-") + " " * len(argument[2])


def outward(lower: float | Fraction, upper: float | Fraction, digits: int = 12) -> tuple[decimal.Decimal, ...]:
    """Round a bracket outward, so that what is printed is still true."""
    return tuple(
        decimal.Context(digits, rounding).divide(*bound.as_integer_ratio())
        for bound, rounding in ((lower, decimal.ROUND_FLOOR), (upper, decimal.ROUND_CEILING))
    )


def deliver(
    solution: "Solution",
    name: str,
    facts: dict[str, Any],
    outputs: "Outputs",
    *,
    channel_axis: int | None,
    channels: int | None,
    as_json: bool,
) -> None:
    """Write the files that were asked for, then print the value, its bracket and `facts`."""
    with progress_bar("building the results"):
        network = solution.network(channels) if channels or outputs.save_network else None
        outputs.write(solution, network, channel_axis)
    shape = list(solution.predictor.shape)
    inputs = 1 if channel_axis is None else shape.pop(channel_axis)
    facts = {"spatial_shape": tuple(shape), "input_channels": inputs, "kernel_size": solution.kernel_size, **facts}
    if network:
        facts |= {"network_channels": network.channels, "network_cost": network.cost}
    if as_json:
        print_json({"value": solution.value, "lower": solution.lower, "upper": solution.upper, **facts})
    else:
        width = (solution.upper - solution.lower) / solution.upper if solution.upper else 0.0
        digits = min(12, max(3, math.floor(-math.log10(max(width, 1e-12)))))
        lower, upper = outward(solution.lower, solution.upper, digits + 3)
        lines = {name: f"{solution.value:.{digits}g}", "bracket": f"[{lower:g}, {upper:g}]"}
        for label, text in (lines | {key.replace("_", " "): _plain(value) for key, value in facts.items()}).items():
            out.print(f"{label:<18}{text}")
    for path in outputs.paths().values():
        err.print(f"wrote {path}")


def _plain(value: object) -> str:
    if isinstance(value, tuple):
        return " x ".join(map(str, value))
    if isinstance(value, list):
        return f"{len(value)} samples"
    return f"{value:.9g}" if isinstance(value, float) else str(value)
