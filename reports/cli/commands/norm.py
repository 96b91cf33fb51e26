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
    w, axis, reading, given = read_predictor(
        file, text, key=key, shape=sizes, channel_axis=channel_axis, axes=geometry.axes, geometry=geometry.keywords
    )
    keywords = (given.architecture.keywords if given else {}) | geometry.keywords(w.ndim - (axis is not None))
    keywords |= {"channel_axis": axis, "tol": tol, **width.keywords()}
    require_certifiable(outputs, w, keywords)
    result, stopped = solve(induced_norm, w, **keywords)
    facts: dict[str, Any] = {"cost_as_given": given.cost} if given else {}
    deliver(result, stopped, "induced norm", facts | {"read": reading}, outputs, channel_axis=axis)
