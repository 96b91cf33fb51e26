"""The saved network: a .npz of its weights and, from version 2, its geometry."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numerics.network import Network
from theory.errors import InvalidInput

VERSION = 2
_GEOMETRY = ("shape", "padding", "stride", "dilation")


def network_bytes(network: Network) -> bytes:
    geometry = {"shape": network.architecture.spatial, **network.architecture.keywords}
    np.savez(buffer := io.BytesIO(), format_version=VERSION, conv=network.conv, linear=network.linear, **geometry)
    return buffer.getvalue()


def stored_network(path: Path, arrays: Mapping[str, NDArray[Any]]) -> Network:
    """Open any version. Version 1, or weights saved by hand, may leave out the geometry, which is then the paper's."""
    version = arrays["format_version"].squeeze().tolist() if "format_version" in arrays else 1
    if version not in (1, VERSION):
        raise InvalidInput(f"{path} is not in network format 1 or {VERSION}; a newer convcost may read it")
    if version == VERSION and (missing := [name for name in _GEOMETRY if name not in arrays]):
        raise InvalidInput(f"{path} is a network of format {VERSION}, and has no {missing[0]}")
    geometry = {name: arrays[name].tolist() for name in _GEOMETRY if name in arrays}
    try:
        return Network(arrays["conv"], arrays["linear"], **geometry)
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None
