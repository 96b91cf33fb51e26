"""The options that the solving commands share, in groups.

A command takes a group as one parameter, annotated with its class, and `with_groups` turns each field into a flag.
"""

import contextlib
import dataclasses
import functools
import inspect
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reports.console import JsonOption, err
from reports.files.reading import MAX_AXES, SampleWeights, TextOptions
from theory.errors import InvalidInput

if TYPE_CHECKING:
    from reports.files.inputs import Samples

KernelSizeOption = Annotated[
    str, typer.Option("--kernel-size", "-k", metavar="K", help="One size for every axis, or one each, as in 3,2.")
]
TolOption = Annotated[float, typer.Option(help="Relative width of the bracket.")]
BiasOption = Annotated[bool, typer.Option("--bias", help="Add a free constant to the output, at no cost.")]
KeyOption = Annotated[str | None, typer.Option(metavar="NAME", help="The array to read, of several in the file.")]
DataArgument = Annotated[
    Path, typer.Argument(metavar="DATA", help="Arrays x and y in a .npz, .mat or .pt file, or a table with labels.")
]


@dataclass(frozen=True)
class Geometry:
    """The convolution."""

    kernel_size: KernelSizeOption
    padding: Annotated[
        str | None,
        typer.Option(
            metavar="P",
            help="circular, or zeros: valid, same, full, a count, one an axis as in 1,2, or before:after as in 0:2.",
            show_default="circular",
        ),
    ] = None
    stride: Annotated[
        str | None, typer.Option(metavar="S", help="The step between positions, or one an axis.", show_default="1")
    ] = None
    dilation: Annotated[
        str | None, typer.Option(metavar="S", help="The step between taps, or one an axis.", show_default="1")
    ] = None
    pool: Annotated[
        str | None,
        typer.Option(
            metavar="W", help="Average over windows of this length, or one an axis, or global.", show_default="none"
        ),
    ] = None

    def keywords(self, spatial_axes: int) -> dict[str, Any]:
        """Return `kernel_size`, and those of the other keywords that were given, for a solver."""
        sizes = {"kernel_size": self.kernel_size, "stride": self.stride, "dilation": self.dilation}
        given: dict[str, Any] = {name: _for_each_axis(name, text) for name, text in sizes.items() if text is not None}
        if self.pool is not None:
            given["pool"] = _pool(self.pool)
        return given if self.padding is None else {**given, "padding": _padding(self.padding, spatial_axes)}

    @property
    def axes(self) -> int:
        """The number of spatial axes that the kernel size names."""
        return len(parse_sizes("--kernel-size", self.kernel_size))


@dataclass(frozen=True)
class Width:
    """The networks to choose from."""

    channels: Annotated[
        int | None,
        typer.Option(min=1, max=10**9, metavar="C", help="Allow only C output channels.", show_default="any number"),
    ] = None
    max_leaves: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=10**9,
            metavar="N",
            help="Stop the search for --channels at this many leaves.",
            show_default="about a minute's worth",
        ),
    ] = None

    def keywords(self) -> dict[str, Any]:
        """Return `channels` and `max_leaves`, for a solver."""
        if self.max_leaves and not self.channels:
            raise InvalidInput("--max-leaves limits the search for a given number of channels; give --channels too")
        return {"channels": self.channels, "max_leaves": self.max_leaves}


class Recipe(StrEnum):
    MNIST = "mnist"
    CIFAR10 = "cifar10"


@dataclass(frozen=True, kw_only=True)
class SampleOptions:
    """Where the labels are, and what a sample looks like."""

    preprocess: Annotated[
        Recipe | None, typer.Option(case_sensitive=False, help="Scale and centre raw pixels as the paper does.")
    ] = None
    channel_axis: Annotated[
        str | None,
        typer.Option(metavar="A", help="The axis of x with the input channels, or none. It is 1 in (N, 1 or 3, H, W)."),
    ] = None
    labels: Annotated[Path | None, typer.Option(metavar="FILE", help="Read the labels from this file.")] = None
    label_column: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Table: first, last, a name, or a number from 1. Several outputs: a,b."),
    ] = None
    shape: Annotated[str | None, typer.Option(metavar="SIZES", help="Reshape each sample, row by row.")] = None
    text: TextOptions

    def read(self, data: Path, *, loss: str = "hinge", weights: "SampleWeights | None" = None) -> "Samples":
        """Return preprocessed samples, with the kind of labels that the `loss` takes. Margins take the hinge's."""
        from reports.files.inputs import read_samples

        axis = (self.channel_axis or "none").lower()
        if not re.fullmatch(r"-?[0-9]{1,9}|none", axis):
            raise InvalidInput(f"--channel-axis {self.channel_axis!r} must be an integer or none")
        samples = read_samples(
            data,
            self.text,
            labels=self.labels,
            label_column=self.label_column,
            shape=parse_sizes("--shape", self.shape) if self.shape else None,
            channel_axis=None if axis == "none" else int(axis),
            axis_given=self.channel_axis is not None,
            loss=loss,
            weights=weights,
        )
        if self.preprocess:
            return samples.preprocessed(self.preprocess.value)
        if samples.x.ndim > 2 and samples.x.min() >= 0 and samples.x.max() == 255:
            err.print("note: these look like raw pixels, and are used as they are; --preprocess follows the paper")
        return samples


@dataclass(frozen=True)
class Outputs:
    """What to leave behind, and how to print the result."""

    certificate: Annotated[Path | None, typer.Option(metavar="OUT", help="Write a certificate for convcost check.")] = (
        None
    )
    plot: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Draw the predictor and its spectrum (.png, .svg or .pdf).")
    ] = None
    save_predictor: Annotated[Path | None, typer.Option(metavar="OUT", help="Write the predictor (.npy).")] = None
    save_network: Annotated[Path | None, typer.Option(metavar="OUT", help="Write the network (.npz).")] = None
    as_json: JsonOption = False

    def paths(self) -> dict[str, Path]:
        """Return the files to be written, by flag."""
        return {f"--{name.replace('_', '-')}": path for name, path in vars(self).items() if isinstance(path, Path)}

    def check(self, *inputs: Path | None) -> None:
        """Refuse, before a long solve, what could not be written or would replace an input."""
        from reports.files.outputs import check_targets

        suffixes = {"--plot": (".png", ".svg", ".pdf"), "--save-predictor": (".npy",), "--save-network": (".npz",)}
        check_targets(self.paths(), inputs, suffixes)


def parse_sizes(flag: str, text: str) -> tuple[int, ...]:
    """Read 3, "3,2", "3x2" or "(3, 2)"."""
    parts = re.split(r"\s*[,xX\N{MULTIPLICATION SIGN}]\s*|\s+", text.strip("()[] ").removesuffix(","))
    if not all(re.fullmatch(r"0*[1-9][0-9]{0,17}", part) and len(part) < 40 for part in parts):
        raise InvalidInput(f"{flag} {text!r} must be a positive integer, or one for each axis as in 3,2")
    if len(parts) > MAX_AXES:
        raise InvalidInput(f"{flag} names {len(parts)} axes; the limit is {MAX_AXES}")
    return tuple(map(int, parts))


def _for_each_axis(name: str, text: str) -> int | tuple[int, ...]:
    sizes = parse_sizes(f"--{name.replace('_', '-')}", text)
    return sizes if len(sizes) > 1 else sizes[0]


def _pool(text: str) -> Any:
    """Read "none", or a length or "global" for every axis, or one for each."""
    parts = re.split(r"\s*[,x\N{MULTIPLICATION SIGN}]\s*|\s+", text.lower().strip("()[] ").removesuffix(","))
    if parts == ["none"]:
        return None
    if not all(re.fullmatch(r"global|[1-9][0-9]{0,17}", part) for part in parts):
        raise InvalidInput(f"--pool {text!r} must be none, global, a positive integer, or one for each axis as in 2,1")
    windows = [part if part == "global" else int(part) for part in parts]
    return windows if len(windows) > 1 else windows[0]


def _padding(text: str, axes: int) -> Any:
    """Read a name, "1", "1,2", "0:2" for every axis, "0:2,1:1", or Python's "((0, 2), (1, 1))"."""
    plain = text.strip().lower().translate(str.maketrans("()x\N{MULTIPLICATION SIGN}", "[],,"))
    if plain in ("circular", "valid", "same", "full"):
        return plain
    if re.fullmatch(r"\d+:\d+", plain):
        plain = ",".join([plain] * axes)
    # What is left is rewritten as a JSON list: before:after becomes a pair, and trailing commas go.
    listed = re.sub(r"(\d+):(\d+)", r"[\1,\2]", plain)
    listed = re.sub(r",\s*(?=]|$)", "", listed)
    with contextlib.suppress(ValueError, RecursionError):
        if re.fullmatch(r"[][0-9,\s]+", listed):
            zeros = json.loads(f"[{listed}]")
            is_bare_pair = ":" in plain.partition("[")[0]
            return zeros[0] if len(zeros) == 1 and not is_bare_pair else zeros
    raise InvalidInput(
        f"--padding {text!r} must be circular, valid, same, full, a count of zeros, one for each axis as in 1,2, "
        "or the zeros before and after as in 0:2 or 0:2,1:1"
    )


def with_groups(command: Callable[..., Any]) -> Callable[..., Any]:
    """Return `command` with each parameter that is annotated with a dataclass replaced by that class's fields."""
    parameters: list[inspect.Parameter] = []
    groups = {}
    for name, parameter in inspect.signature(command, eval_str=True).parameters.items():
        if isinstance(parameter.annotation, type) and dataclasses.is_dataclass(parameter.annotation):
            groups[name] = with_groups(parameter.annotation)
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))

    @functools.wraps(command, updated=())
    def gathered(**flags: Any) -> Any:
        arguments = {}
        for name, group in groups.items():
            fields = {field: flags.pop(field) for field in inspect.signature(group).parameters}
            arguments[name] = group(**fields)
        return command(**flags, **arguments)

    # typer builds the flags from the signature.
    vars(gathered)["__signature__"] = inspect.Signature(parameters)
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathered
