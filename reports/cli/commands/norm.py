"""`convcost norm`."""

from pathlib import Path
from typing import Annotated

import typer

from reports.cli import solving
from reports.console import JsonOption


def norm(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A predictor: .npy, .npz, .pt or delimited text.")],
    kernel_size: solving.KernelSizeOption,
    channel_axis: Annotated[int | None, typer.Option(metavar="A", help="The axis of the input channels.")] = None,
    tol: solving.TolOption = 1e-6,
    channels: solving.ChannelsOption = None,
    certificate: solving.CertificateOption = None,
    plot: solving.PlotOption = None,
    save_network: solving.SaveNetworkOption = None,
    key: Annotated[str | None, typer.Option(metavar="NAME", help="The array to read, of several in the file.")] = None,
    shape: Annotated[str | None, typer.Option(metavar="SIZES", help="Reshape the numbers, row by row.")] = None,
    header: solving.HeaderOption = None,
    index: solving.IndexOption = None,
    delimiter: solving.DelimiterOption = None,
    decimal: solving.DecimalOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compute the induced norm of a predictor: the least squared weight norm that realises it."""
    from numerics import induced_norm
    from reports.files.inputs import read_predictor
    from reports.files.outputs import Outputs
    from reports.files.tables import TextOptions

    kernel = solving.parse_sizes("--kernel-size", kernel_size)
    outputs = Outputs(certificate=certificate, plot=plot, save_network=save_network)
    outputs.check([file])
    w, axis, given = read_predictor(
        file,
        TextOptions(header, index, delimiter, decimal),
        key=key,
        shape=solving.parse_sizes("--shape", shape) if shape else None,
        channel_axis=channel_axis,
        axes=len(kernel),
    )
    with solving.solver_progress(tol) as show:
        result = induced_norm(w, kernel if len(kernel) > 1 else kernel[0], channel_axis=axis, tol=tol, progress=show)
    facts = {"cost_as_given": given.cost} if given else {}
    solving.deliver(result, "induced norm", facts, outputs, channel_axis=axis, channels=channels, as_json=as_json)
