"""The saved network: a .npz of its weights, with its geometry from version 2 and its bias from version 3."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numerics.network import Network
from theory.errors import InvalidInput

VERSION = 3
_GEOMETRY = ("shape", "padding", "stride", "dilation")
_REQUIRED = {1: (), 2: _GEOMETRY, 3: (*_GEOMETRY, "bias")}  # the arrays that each version holds besides the two layers


def network_bytes(network: Network) -> bytes:
    """Return the contents of the .npz file for `network`, in the newest version."""
    buffer = io.BytesIO()
    np.savez(
        buffer,
        format_version=VERSION,
        conv=network.conv,
        linear=network.linear,
        bias=network.bias,
        shape=network.shape,
        **network.architecture.keywords,
    )
    return buffer.getvalue()


def stored_network(path: Path, arrays: Mapping[str, NDArray[Any]]) -> Network:
    """Open any version. Where a file has no geometry it is the paper's, and where it has no bias that is 0."""
    version = arrays["format_version"].squeeze().tolist() if "format_version" in arrays else 1
    if version not in list(_REQUIRED):
        raise InvalidInput(f"{path} is not in network format 1 to {VERSION}; a newer convcost may read it")
    for name in _REQUIRED[version]:
        if name not in arrays:
            raise InvalidInput(f"{path} is a network of format {version}, and has no {name}")
    options = {name: arrays[name].tolist() for name in _REQUIRED[VERSION] if name in arrays}
    try:
        return Network(arrays["conv"], arrays["linear"], **options)
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None
