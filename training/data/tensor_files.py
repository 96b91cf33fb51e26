"""Reading files written by `torch.save`, without running any code that they hold."""

import os
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from numpy.typing import NDArray

from theory.errors import InvalidInput


def load_tensors(path: str | os.PathLike[str]) -> dict[str, torch.Tensor]:
    """Return the tensors in a file by name, as they are stored: one that is sparse or expanded may be huge once dense.

    A lone tensor is named "". Nested dictionaries and lists give dotted names, such as "model.conv.weight", and
    entries that are not tensors are left out. Raises `InvalidInput` for a file that has no tensor or more than tensors.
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
    tensors = dict(_named_tensors(content, ()))
    if not tensors:
        raise InvalidInput(f"{path} holds no tensor; save a tensor or a state_dict() with torch.save")
    return tensors


def _named_tensors(content: object, names: tuple[str, ...]) -> Iterator[tuple[str, torch.Tensor]]:
    if isinstance(content, torch.Tensor):
        yield ".".join(names), content
    elif isinstance(content, Mapping | list | tuple):
        for key, item in content.items() if isinstance(content, Mapping) else enumerate(content):
            yield from _named_tensors(item, (*names, str(key)))


def as_array(tensor: torch.Tensor) -> NDArray[Any]:
    """Return a stored tensor as a dense array."""
    dense = tensor.detach().to_dense()
    # numpy has no bfloat16, and float64 holds every narrower float exactly.
    return (dense.double() if dense.is_floating_point() else dense).numpy(force=True)
