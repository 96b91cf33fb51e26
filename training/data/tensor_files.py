"""Reading files written by `torch.save`, without running any code that they hold."""

import os
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from numpy.typing import NDArray

from theory.errors import InvalidInput


def load_tensors(path: str | os.PathLike[str], *, max_entries: int | None = None) -> dict[str, NDArray[Any]]:
    """Return the tensors in a file as numpy arrays, by name.

    A lone tensor is named "". Nested dictionaries and lists give dotted names, such as "model.conv.weight", and
    entries that are not tensors are left out. Raises `InvalidInput` for a file that holds no tensor, needs unpickling,
    or has a tensor with more than `max_entries` entries once it is dense.
    """
    with open(path, "rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            content = torch.load(file, map_location="cpu", weights_only=True)
        except Exception:  # The restricted unpickler fails on damaged bytes with almost any exception type.
            raise InvalidInput(
                f"{path} is damaged, or holds more than tensors and is not unpickled; "
                "save a tensor or a state_dict() with torch.save"
            ) from None
    try:
        arrays = {}
        for name, tensor in _named_tensors(content, ()):
            if max_entries is not None and tensor.numel() > max_entries:
                shape = tuple(tensor.shape)
                raise InvalidInput(f"{path} holds a tensor of shape {shape}; the limit is {max_entries:,} entries")
            arrays[name] = _as_array(tensor)
    except (RuntimeError, TypeError) as error:
        raise InvalidInput(f"{path} holds something that is not a plain array of numbers: {error}") from None
    if not arrays:
        raise InvalidInput(f"{path} holds no tensor; save a tensor or a state_dict() with torch.save")
    return arrays


def _named_tensors(content: object, names: tuple[str, ...]) -> Iterator[tuple[str, torch.Tensor]]:
    if isinstance(content, torch.Tensor):
        yield ".".join(names), content
    elif isinstance(content, Mapping | list | tuple):
        for key, item in content.items() if isinstance(content, Mapping) else enumerate(content):
            yield from _named_tensors(item, (*names, str(key)))


def _as_array(tensor: torch.Tensor) -> NDArray[Any]:
    dense = tensor.detach().to_dense()
    # numpy has no bfloat16, and float64 holds every narrower float exactly.
    return (dense.double() if dense.is_floating_point() else dense).numpy(force=True)
