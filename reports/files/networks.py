"""The saved network: a .npz of its weights, with its geometry from version 2, and its biases and pool from 3."""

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
# These are the arrays that each version holds besides the two layers.
_REQUIRED = {1: (), 2: _GEOMETRY, 3: (*_GEOMETRY, "bias", "conv_bias", "pool")}


def network_bytes(network: Network) -> bytes:
    """Return the contents of the .npz file for `network`, in the newest version."""
    windows = [(axis, *window) for axis, each in enumerate(network.pool or ()) for window in each]
    buffer = io.BytesIO()
    np.savez(
        buffer,
        format_version=VERSION,
        conv=network.conv,
        linear=network.linear,
        bias=network.bias,
        conv_bias=network.conv_bias,
        shape=network.shape,
        padding=network.padding,
        stride=network.stride,
        dilation=network.dilation,
        pool=np.array(windows, dtype=np.int64).reshape(-1, 4),
    )
    return buffer.getvalue()


def stored_network(path: Path, arrays: Mapping[str, NDArray[Any]]) -> Network:
    """Open any version. Where a file has no geometry it is the paper's, with no bias and no pool."""
    version = arrays["format_version"].squeeze().tolist() if "format_version" in arrays else 1
    if version not in list(_REQUIRED):
        raise InvalidInput(f"{path} is not in network format 1 to {VERSION}; a newer convcost may read it")
    for name in _REQUIRED[version]:
        if name not in arrays:
            raise InvalidInput(f"{path} is a network of format {version}, and has no {name}")
    options = {name: arrays[name].tolist() for name in _REQUIRED[VERSION] if name in arrays}
    try:
        if "pool" in arrays:
            options["pool"] = _windows_by_axis(arrays["pool"])
        return Network(arrays["conv"], arrays["linear"], **options)
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None


def _windows_by_axis(rows: NDArray[Any]) -> list[Any] | None:
    """Return `Network`'s `pool` for rows of (axis, start, stop, divisor)."""
    if not rows.size:
        return None
    if rows.ndim != 2 or rows.shape[1] != 4 or rows.dtype.kind not in "iu":
        raise InvalidInput("pool must hold a row of four integers for each window: axis, start, stop and divisor")
    axes = np.unique(rows[:, 0]).tolist()
    if axes != list(range(len(axes))):
        raise InvalidInput(f"pool has windows for the axes {axes}; it needs some for each axis, counted from 0")
    return [rows[rows[:, 0] == axis, 1:].tolist() for axis in axes]
