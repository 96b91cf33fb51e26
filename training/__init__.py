"""Gradient descent on the paper's two-layer convolutional networks.

torch is imported when one of these names is first used, so that the experiments can be listed without it.
"""

import importlib
from typing import TYPE_CHECKING, Any

from training.requirements import require

if TYPE_CHECKING:
    from training.conversion import to_layers, to_network
    from training.datasets import load_images
    from training.module import ConvNet
    from training.runs import Runs
    from training.trainer import train

__all__ = ["ConvNet", "Runs", "load_images", "to_layers", "to_network", "train"]

_MODULES = {
    "ConvNet": "module",
    "Runs": "runs",
    "load_images": "datasets",
    "to_layers": "conversion",
    "to_network": "conversion",
    "train": "trainer",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'training' has no attribute {name!r}")
    if _MODULES[name] not in ("datasets", "runs"):
        require("torch")
    return getattr(importlib.import_module(f"training.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
