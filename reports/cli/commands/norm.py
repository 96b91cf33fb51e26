"""`convcost norm`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from reports.cli.options import Geometry, KeyOption, Outputs, TolOption, Width, parse_sizes
from reports.cli.solving import deliver, require_certifiable, solve
from reports.files.reading import TextOptions


def norm(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A predictor: an array, a table or a saved network.")],
    *,
    geometry: Geometry,
    channel_axis: Annotated[int | None, typer.Option(metavar="A", help="The axis of the input channels.")] = None,
    output_axis: Annotated[
        int | None, typer.Option(metavar="A", help="The axis of several outputs that share the convolution.")
    ] = None,
    width: Width,
    tol: TolOption = 1e-6,
    outputs: Outputs,
    key: KeyOption = None,
    shape: Annotated[str | None, typer.Option(metavar="SIZES", help="Reshape the numbers, row by row.")] = None,
    text: TextOptions,
) -> None:
    """Compute the induced norm of a predictor: the least squared weight norm that realises it."""
    from numerics import induced_norm
    from reports.files.inputs import read_predictor

    sizes = parse_sizes("--shape", shape) if shape else None
    outputs.check(file)
    named = {"channel_axis": channel_axis, "output_axis": output_axis}
    read = read_predictor(file, text, key=key, shape=sizes, axes=geometry.axes, geometry=geometry.keywords, **named)
    named = {"channel_axis": read.channel_axis, "output_axis": read.output_axis}
    spatial_axes = read.w.ndim - sum(axis is not None for axis in named.values())
    keywords = (read.network.architecture.keywords if read.network else {}) | geometry.keywords(spatial_axes)
    keywords |= {**named, "tol": tol, **width.keywords()}
    require_certifiable(outputs, read.w, keywords)
    result, stopped = solve(induced_norm, read.w, **keywords)
    facts: dict[str, Any] = {"cost_as_given": read.network.cost} if read.network else {}
    deliver(result, stopped, "induced norm", facts | {"read": read.reading}, outputs, read.network)
