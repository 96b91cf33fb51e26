"""The certificate, picture, predictor and network that a solve can leave behind."""

import io
import itertools
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from numerics.arrays import Array, Shape, channels_first
from numerics.network import Network
from reports.files.atomic import write_together
from reports.files.inputs import NETWORK_FORMAT
from theory.errors import InvalidInput

_SUFFIXES = {"plot": (".png", ".svg", ".pdf"), "save_predictor": (".npy",), "save_network": (".npz",)}


class Solution(Protocol):
    """What `induced_norm` and `max_margin` both return."""

    @property
    def value(self) -> float: ...
    @property
    def lower(self) -> float: ...
    @property
    def upper(self) -> float: ...
    @property
    def predictor(self) -> Array: ...
    @property
    def kernel_size(self) -> Shape: ...
    def network(self, channels: int | None = None) -> Network: ...
    def certificate(self) -> Mapping[str, Any]: ...


@dataclass(frozen=True)
class Outputs:
    """Where to write what. Each field is named for its flag."""

    certificate: Path | None = None
    plot: Path | None = None
    save_predictor: Path | None = None
    save_network: Path | None = None

    def paths(self) -> dict[str, Path]:
        return {field.name: path for field in fields(self) if (path := getattr(self, field.name))}

    def check(self, inputs: Iterable[Path | None]) -> None:
        """Refuse, before a long solve, what could not be written or would replace an input."""
        flags = {f"--{name.replace('_', '-')}": path for name, path in self.paths().items()}
        for (flag, path), name in zip(flags.items(), self.paths(), strict=True):
            if any(source and _same_file(path, source) for source in inputs):
                raise InvalidInput(f"{flag} {path} would overwrite the input; choose another name")
            if path.is_dir():
                raise InvalidInput(f"{flag} {path} is a folder; give a file name")
            if not (parent := next(folder for folder in path.absolute().parents if folder.exists())).is_dir():
                raise InvalidInput(f"{flag} {path} cannot be written, as {parent} is not a folder")
            if name in _SUFFIXES and path.suffix.lower() not in _SUFFIXES[name]:
                raise InvalidInput(f"{flag} {path} must end in {' or '.join(_SUFFIXES[name])}")
        for one, other in itertools.combinations(flags, 2):
            if _same_file(flags[one], flags[other]):
                raise InvalidInput(f"{one} and {other} both name {flags[one]}; give each its own file")

    def write(self, solution: Solution, network: Network | None, channel_axis: int | None) -> None:
        """Write every file or none. `channel_axis` is an axis of the predictor."""
        files: dict[Path, str | bytes] = {}
        if self.certificate:
            files[self.certificate] = json.dumps(solution.certificate()) + "\n"
        if self.plot:
            from reports.files.predictor_plot import draw_predictor

            w = channels_first("predictor", solution.predictor, channel_axis)
            title = f"Kernel {'x'.join(map(str, solution.kernel_size))}, induced norm {solution.value:.6g}"
            draw_predictor(w, title).savefig(buffer := io.BytesIO(), format=self.plot.suffix[1:].lower(), dpi=150)
            files[self.plot] = buffer.getvalue()
        if self.save_predictor:
            np.save(buffer := io.BytesIO(), solution.predictor)
            files[self.save_predictor] = buffer.getvalue()
        if self.save_network and network:
            np.savez(buffer := io.BytesIO(), format_version=NETWORK_FORMAT, conv=network.conv, linear=network.linear)
            files[self.save_network] = buffer.getvalue()
        write_together(files)


def _same_file(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()
