"""`convcost margin`."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from reports.cli import solving
from reports.console import JsonOption, err
from theory.errors import InvalidInput


class Recipe(StrEnum):
    MNIST = "mnist"
    CIFAR10 = "cifar10"


def margin(
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="Arrays x and y in a .npz or .pt file, or text with a label column.")
    ],
    kernel_size: solving.KernelSizeOption,
    preprocess: Annotated[
        Recipe | None, typer.Option(case_sensitive=False, help="Scale and centre raw pixels as the paper does.")
    ] = None,
    channel_axis: Annotated[
        str | None,
        typer.Option(metavar="A", help="The axis of x with the input channels, or none. It is 1 in (N, 1 or 3, H, W)."),
    ] = None,
    tol: solving.TolOption = 1e-6,
    channels: solving.ChannelsOption = None,
    certificate: solving.CertificateOption = None,
    plot: solving.PlotOption = None,
    save_predictor: Annotated[Path | None, typer.Option(metavar="OUT", help="Write the predictor (.npy).")] = None,
    save_network: solving.SaveNetworkOption = None,
    labels: Annotated[Path | None, typer.Option(metavar="FILE", help="Read the labels from this file.")] = None,
    label_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Text: first, last, a name, or a number from 1.")
    ] = None,
    shape: Annotated[str | None, typer.Option(metavar="SIZES", help="Reshape each sample, row by row.")] = None,
    header: solving.HeaderOption = None,
    index: solving.IndexOption = None,
    delimiter: solving.DelimiterOption = None,
    decimal: solving.DecimalOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find the predictor of least induced norm that gives every sample a margin of 1."""
    from numerics import max_margin
    from reports.files.inputs import read_samples
    from reports.files.outputs import Outputs
    from reports.files.tables import TextOptions

    kernel = solving.parse_sizes("--kernel-size", kernel_size)
    if channel_axis is not None and not re.fullmatch(r"-?[0-9]+|none", channel_axis.lower()):
        raise InvalidInput(f"--channel-axis {channel_axis!r} must be an integer or none")
    outputs = Outputs(certificate, plot, save_predictor, save_network)
    outputs.check([data, labels])
    samples = read_samples(
        data,
        TextOptions(header, index, delimiter, decimal),
        labels=labels,
        label_column=label_column,
        shape=solving.parse_sizes("--shape", shape) if shape else None,
        channel_axis=None if channel_axis is None or channel_axis.lower() == "none" else int(channel_axis),
        axis_given=channel_axis is not None,
    )
    if not preprocess and samples.x.ndim > 2 and samples.x.min() >= 0 and samples.x.max() == 255:
        err.print("note: these look like raw pixels, and are used as they are; --preprocess follows the paper")
    with solving.solver_progress(tol) as show:
        x, y, axis = samples.preprocessed(preprocess.value) if preprocess else samples
        result = max_margin(x, y, kernel if len(kernel) > 1 else kernel[0], channel_axis=axis, tol=tol, progress=show)
    solving.deliver(
        result,
        "max-margin norm",
        {"samples": len(x), "support": [int(n) for n in result.support]},
        outputs,
        channel_axis=None if axis is None else axis % x.ndim - 1,
        channels=channels,
        as_json=as_json,
    )
