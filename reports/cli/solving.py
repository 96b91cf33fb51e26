"""What the solving commands share besides their options: the progress bar, the files and the printed bracket."""

import decimal
import io
import json
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from reports.cli.options import Outputs
from reports.console import err, out, print_json, progress_bar
from reports.files.atomic import write_together
from reports.files.reading import Listing
from reports.unconverged import best_reached
from theory.architecture import Architecture
from theory.errors import InvalidInput, NotConverged

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from numerics.arrays import Array
    from numerics.network import Network

_KEYWORD = re.compile(
    r"\b(kernel_size|(?:channel|output)_axis|conv_bias|bias_penalty"
    r"|(?:tol|padding|stride|dilation|pool|loss|penalty|channels)(?==))(=?)"
)
_GEOMETRY = ("kernel_size", "padding", "stride", "dilation", "pool")
_MOST_DIGITS = 12  # that are printed of a value; a bracket gets three more

Result = TypeVar("Result")


class Solution(Protocol):
    """What every solver returns."""

    @property
    def value(self) -> float: ...
    @property
    def lower(self) -> float: ...
    @property
    def upper(self) -> float: ...
    @property
    def predictor(self) -> "Array": ...
    @property
    def _w(self) -> "Array": ...
    @property
    def architecture(self) -> Architecture: ...
    @property
    def channels(self) -> int | None: ...
    @property
    def leaves(self) -> int: ...
    def network(self) -> "Network": ...
    def certificate(self) -> Mapping[str, Any]: ...


def require_certifiable(
    outputs: Outputs, data: "Array", keywords: dict[str, Any], y_outputs: int | None = None
) -> None:
    """Refuse, before a long solve, a certificate that the shapes rule out. `keywords` are those for the solver.

    `data` is a predictor if `keywords` has an `output_axis`. Otherwise it holds samples, for `y_outputs` outputs.
    """
    from numerics.arrays import channels_first
    from numerics.outputs import Axes
    from theory.certificates.patches import check_size

    if not outputs.certificate:
        return
    with worded_as_flags():
        if "output_axis" in keywords:
            shape = Axes(keywords["channel_axis"], keywords["output_axis"]).arranged("the input", data).shape
            if keywords["output_axis"] is not None:
                y_outputs, shape = shape[0], shape[1:]
        else:
            shape = channels_first("the input", data, keywords["channel_axis"], batch_axes=1).shape[1:]
        geometry = {name: keywords[name] for name in _GEOMETRY if name in keywords}
        architecture = Architecture.of(shape, **geometry, outputs=y_outputs)
    try:
        check_size(architecture, keywords.get("conv_bias", False))
    except InvalidInput as error:
        raise InvalidInput(f"{error}. Without --certificate this problem can still be solved") from None


def solve(solver: Callable[..., Result], *data: Any, **keywords: Any) -> tuple[Result, NotConverged | None]:
    """Run a solver, and show how many of the wanted digits its bracket has. Return the error too if it stops short."""
    tol = keywords["tol"]
    with progress_bar("solving", total=1.0) as update, worded_as_flags():

        def show(gap: float) -> None:
            digits = math.log(max(gap, tol)) / math.log(tol) if gap < 1 and tol < 1 else 0.0
            update(completed=digits, description=f"solving, gap {gap:.0e}")

        return best_reached(lambda: solver(*data, **keywords, progress=show))


@contextmanager
def worded_as_flags() -> Iterator[None]:
    """Turn kernel_size=3 into --kernel-size 3 in a message about bad input."""
    try:
        yield
    except InvalidInput as error:
        raise InvalidInput(_KEYWORD.sub(_as_flag, str(error))) from None


def _as_flag(argument: re.Match[str]) -> str:
    flag = "--" + argument[1].replace("_", "-")
    return f"{flag} " if argument[2] else flag


def outward(lower: float | Fraction, upper: float | Fraction, digits: int = 12) -> tuple[decimal.Decimal, ...]:
    """Round a bracket outward, so that what is printed is still true."""
    return tuple(
        decimal.Context(digits, rounding).divide(*bound.as_integer_ratio())
        for bound, rounding in ((lower, decimal.ROUND_FLOOR), (upper, decimal.ROUND_CEILING))
    )


def deliver(
    solution: Solution,
    stopped: NotConverged | None,
    name: str,
    facts: dict[str, Any],
    outputs: Outputs,
    given: "Network | None" = None,
) -> None:
    """Write every file that was asked for or none, then print the value as `name`, its bracket and `facts`.

    If the solver `stopped` short, that is reported last. If the predictor came from a `given` network, the saved one
    keeps its offset, and so computes the same function.
    """
    value, bracket = printed_bracket(solution)
    with progress_bar("building the results"):
        network = solution.network() if solution.channels or outputs.save_network else None
        if network and given:
            network = network._of(network.architecture, network.conv, network.linear, given.offset)
        title = f"{name} in {bracket}" if stopped else f"{name} {solution.value:.6g}"
        write_together(_files(solution, title, network, outputs))
    facts = layer_facts(solution.architecture, outputs) | facts
    if network:
        facts |= {"network_channels": network.channels, "network_cost": network.cost}
    if solution.channels:
        facts["leaves"] = solution.leaves
    if outputs.as_json:
        print_json({**bracket_facts(solution), "channels": solution.channels, "converged": not stopped, **facts})
    else:
        print_facts({name: "not converged" if stopped else value, "bracket": bracket, **facts})
    for path in outputs.paths().values():
        err.print(f"wrote {path}")
    if stopped:
        raise shortfall([solution])


def shortfall(solutions: Sequence[Solution]) -> NotConverged:
    """Return the error for results that were delivered with a bracket wider than --tol."""
    gap = max(1 - each.lower / each.upper for each in solutions if each.upper)
    advice = "Raise --max-leaves or --tol" if solutions[0].channels else "Raise --tol"
    return NotConverged(
        f"the solver stopped at a relative gap of {gap:.1e}, short of --tol. The bracket holds, and the output is for "
        f"the best network found, which attains its upper end. {advice}"
    )


def bracket_facts(solution: Solution) -> dict[str, float]:
    """Return the value and its bracket, for JSON."""
    return {"value": solution.value, "lower": solution.lower, "upper": solution.upper}


def layer_facts(layer: Architecture, outputs: Outputs) -> dict[str, Any]:
    """Describe a convolution. Text leaves out the padding and steps of the paper's."""
    sizes = {"spatial_shape": layer.spatial, "input_channels": layer.inputs, "kernel_size": layer.kernel_size}
    if layer.outputs:
        sizes["outputs"] = layer.outputs
    return sizes | (layer.keywords if outputs.as_json or not layer.is_circulant else {})


def printed_bracket(solution: Solution) -> tuple[str, str]:
    """Return the value, to the digits that the bracket settles, and the bracket."""
    width = (solution.upper - solution.lower) / solution.upper if solution.upper else 0.0
    settled = math.floor(-math.log10(width)) if width > 0 else _MOST_DIGITS
    digits = min(_MOST_DIGITS, max(3, settled))
    lower, upper = outward(solution.lower, solution.upper, digits + 3)
    return f"{solution.value:.{digits}g}", f"[{lower:g}, {upper:g}]"


def print_facts(facts: dict[str, Any]) -> None:
    """Print each fact on a line, after its key."""
    for key, value in facts.items():
        out.print(f"{key.replace('_', ' '):<17} {_plain(value)}")


def picture_bytes(figure: "Figure", path: Path) -> bytes:
    """Render a figure in the format that the path's suffix names."""
    figure.savefig(buffer := io.BytesIO(), format=path.suffix[1:].lower(), dpi=150)
    return buffer.getvalue()


def _files(solution: Solution, title: str, network: "Network | None", outputs: Outputs) -> dict[Path, str | bytes]:
    from reports.files.networks import network_bytes
    from reports.files.outputs import array_bytes

    files: dict[Path, str | bytes] = {}
    if outputs.certificate:
        files[outputs.certificate] = json.dumps(solution.certificate()) + "\n"
    if outputs.plot:
        from reports.files.predictor_plot import draw_predictor

        kernel = "x".join(map(str, solution.architecture.kernel_size))
        figure = draw_predictor(solution._w, f"Kernel {kernel}, {title}", solution.architecture.outputs)
        files[outputs.plot] = picture_bytes(figure, outputs.plot)
    if outputs.save_predictor:
        files[outputs.save_predictor] = array_bytes(outputs.save_predictor, solution.predictor)
    if outputs.save_network and network:
        files[outputs.save_network] = network_bytes(network)
    return files


def _plain(value: object) -> str:
    if isinstance(value, tuple):
        return " x ".join(map(str, value))
    if isinstance(value, list) and not isinstance(value, Listing):
        return f"{len(value)} samples"
    return f"{value:.9g}" if isinstance(value, float) else str(value)
