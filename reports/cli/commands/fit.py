"""`convcost fit`."""

import re
from collections.abc import Callable
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reports.cli.options import BiasOption, DataArgument, Geometry, Outputs, SampleOptions, TolOption, Width
from reports.cli.solving import (
    bracket_facts,
    deliver,
    layer_facts,
    picture_bytes,
    print_facts,
    printed_bracket,
    require_certifiable,
    shortfall,
    solve,
)
from reports.console import err, out, print_json
from reports.files.atomic import write_together
from reports.files.reading import Listing, SampleWeights
from theory.errors import InvalidInput

if TYPE_CHECKING:
    from numerics import Fit


class Loss(StrEnum):
    SQUARED = "squared"
    LOGISTIC = "logistic"
    HINGE = "hinge"
    INTERPOLATE = "interpolate"
    CROSS_ENTROPY = "cross_entropy"


def fit(
    data: DataArgument,
    *,
    geometry: Geometry,
    loss: Annotated[Loss, typer.Option(case_sensitive=False, help="interpolate fits exactly, and takes no penalty.")],
    penalty: Annotated[
        list[str] | None, typer.Option(metavar="P", help="The weight of the norm. Several, as in 1,0.1, give a path.")
    ] = None,
    bias: BiasOption = False,
    bias_penalty: Annotated[
        float | None,
        typer.Option(metavar="P", help="Add a bias that costs P times its square, in place of a free one."),
    ] = None,
    conv_bias: Annotated[
        bool, typer.Option("--conv-bias", help="Give each channel a bias, whose square counts in the cost.")
    ] = False,
    width: Width,
    tol: TolOption = 1e-6,
    outputs: Outputs,
    source: SampleOptions,
    weights: SampleWeights,
) -> None:
    """Minimise a mean loss plus a multiple of the induced norm, as weight decay does in a network."""
    import numerics

    penalties = _numbers(penalty) if penalty else []
    single = [flag for flag in outputs.paths() if flag != "--plot"]
    if len(penalties) > 1 and single:
        raise InvalidInput(f"{single[0]} is for one fit, and --penalty names {len(penalties)}; give just one")
    outputs.check(data, source.labels, weights.sample_weight)
    samples = source.read(data, loss=loss.value, weights=weights)
    bias = bias or bias_penalty is not None
    keywords: dict[str, Any] = {"loss": loss.value, "bias": bias, "channel_axis": samples.channel_axis, "tol": tol}
    keywords |= {"sample_weight": samples.weights, "bias_penalty": bias_penalty or 0.0, "conv_bias": conv_bias}
    keywords |= geometry.keywords(samples.spatial_axes) | width.keywords()
    facts: dict[str, Any] = {"samples": len(samples.x), **samples.readings}
    require_certifiable(outputs, samples.x, keywords, samples.outputs)
    keywords["penalty"] = penalties if len(penalties) > 1 else next(iter(penalties), None)
    solver: Callable[..., Fit | list[Fit]] = numerics.fit
    result, stopped = solve(solver, samples.x, samples.y, **keywords)
    has_offset = bias or conv_bias
    if isinstance(result, list):
        if outputs.as_json:
            facts |= {"channels": width.channels, "converged": not stopped}
        _deliver_path(result, {"loss": loss.value, **facts}, outputs, has_offset, tol)
        if stopped:
            raise shortfall(result)
    else:
        facts = {"loss": loss.value, **_members(result, has_offset), **facts}
        deliver(result, stopped, "objective", facts, outputs)


def _numbers(texts: list[str]) -> list[float]:
    try:
        return [float(part) for text in texts for part in re.split(r"\s*[,;]\s*|\s+", text.strip("()[], "))]
    except ValueError:
        raise InvalidInput(f"--penalty {' '.join(texts)!r} must be a number, or several as in 1,0.1,0.01") from None


def _members(result: "Fit", bias: bool) -> dict[str, Any]:
    penalty = {} if result.penalty is None else {"penalty": result.penalty}
    offset = result.bias if result.architecture.outputs is None else Listing(result.bias.tolist())
    return {**penalty, "norm": result.norm} | ({"bias": offset} if bias else {})


def _deliver_path(path: list["Fit"], facts: dict[str, Any], outputs: Outputs, bias: bool, tol: float) -> None:
    if outputs.plot:
        from reports.files.path_plot import draw_path

        write_together({outputs.plot: picture_bytes(draw_path(path), outputs.plot)})
    facts = layer_facts(path[0].architecture, outputs) | facts
    if outputs.as_json:
        print_json({"path": [bracket_facts(each) | _members(each, bias) for each in path], **facts})
    else:
        shows_bias = bias and path[0].architecture.outputs is None
        bias_heading = f"{'bias':<12}" if shows_bias else ""
        out.print(f"{'penalty':<11} {'objective':<14} {'norm':<11} {bias_heading}bracket")
        for each in path:
            value, bracket = printed_bracket(each)
            if each.upper - each.lower > tol * each.upper:
                value = "not converged"
            bias_cell = f"{each.bias:<11.4g} " if shows_bias else ""
            out.print(f"{each.penalty:<11g} {value:<14} {each.norm:<11.4g} {bias_cell}{bracket}")
        print_facts(facts)
    if outputs.plot:
        err.print(f"wrote {outputs.plot}")
