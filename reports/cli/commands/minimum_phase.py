"""`convcost minimum-phase`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from reports.cli.kernel_arguments import TAP_SUFFIXES, KernelsIn, check_shape, tap_axis
from reports.cli.options import KeyOption
from reports.console import JsonOption, err, out, print_json, progress_bar
from reports.files.reading import TextOptions
from theory.errors import InvalidInput


def minimum_phase(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Filters: a .wav file, an array or a table.")],
    *,
    target: Annotated[
        Path, typer.Option("--out", "--output", metavar="FILE", help="Write the result (.wav, .npy, .txt or .csv).")
    ],
    kernels_in: Annotated[
        KernelsIn | None, typer.Option(case_sensitive=False, help="How a table or an array holds several filters.")
    ] = None,
    rate: Annotated[
        int | None, typer.Option(min=1, max=10**8, metavar="HZ", help="The sample rate, for a .wav from another file.")
    ] = None,
    as_json: JsonOption = False,
    key: KeyOption = None,
    text: TextOptions,
) -> None:
    """Take the delay out of filters, one channel at a time, and keep their magnitude responses."""
    import numpy as np

    import numerics
    from reports.files.atomic import write_atomically
    from reports.files.containers import is_wav
    from reports.files.inputs import read_exact
    from reports.files.outputs import array_bytes, check_targets

    check_targets({"--out": target}, [file], {"--out": (".wav", *TAP_SUFFIXES)})
    needs_rate = is_wav(target) and not is_wav(file)
    if needs_rate and rate is None:
        raise InvalidInput(f"{file} has no sample rate: give one for {target} with --rate, as in --rate 48000")
    if rate is not None and not needs_rate:
        raise InvalidInput("--rate is for a .wav file that is made from another kind of file; nothing is resampled")
    if is_wav(file) and kernels_in is KernelsIn.ROWS:
        raise InvalidInput("the filters of a .wav file are its channels: leave out --kernels-in")
    layout = KernelsIn.COLUMNS if is_wav(file) else kernels_in

    filters, reading = read_exact(file, text, key=key, check=partial(check_shape, str(file), layout=layout))
    axis = tap_axis(str(file), filters.shape, layout)
    if filters.ndim > 2 and (layout is None or target.suffix.lower() != ".npy"):
        raise InvalidInput(
            f"{file} has shape {filters.shape}: write it to a .npy file, with --kernels-in rows for filters along the "
            "last axis or --kernels-in columns for the first"
        )
    with progress_bar("converting"):
        taps = numerics.minimum_phase(filters, axis=axis)

    facts: dict[str, Any] = {"taps": taps.shape[axis], "channels": taps.size // taps.shape[axis]}
    facts["peak"] = float(np.abs(taps).max())
    if is_wav(target):
        content, facts["rate"], facts["encoding"] = _as_wav(np.moveaxis(taps, axis, 0), file, rate)
    else:
        content = array_bytes(target, taps)
    write_atomically(target, content)
    if as_json:
        print_json(facts | {"read": reading})
    else:
        rows = facts | {"peak": f"{facts['peak']:.6g}", "read": reading, "written to": target}
        out.print("\n".join(f"{name:<12}{value}" for name, value in rows.items()))


def _as_wav(taps: Any, source: Path, rate: int | None) -> tuple[bytes, int, str]:
    """Return the file's contents, rate and encoding: the source's if no `rate` is given, unless that would clip."""
    from reports.files.audio import WavFormat, describe_wav, unclipped_format, wav_bytes

    if taps.dtype.kind == "c":
        raise InvalidInput("a .wav file cannot hold complex taps: write them to a .npy, .txt or .csv file")
    samples = taps.reshape(len(taps), -1)
    wanted = describe_wav(source)[1] if rate is None else WavFormat(rate)
    form = unclipped_format(samples, wanted)
    peak = abs(samples).max()
    if form != wanted:
        err.print(
            f"note: written as {form.encoding}, since {wanted.encoding} would clip or coarsen a peak of {peak:.4g}"
        )
    elif peak > 1:
        err.print(f"note: the peak is {peak:.4g} times full scale. The file holds that, but a player may clip it")
    return wav_bytes(samples, form), form.rate, form.encoding
