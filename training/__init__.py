"""Gradient descent on the paper's two-layer convolutional networks, and audits of the models that it leaves.

torch is imported when one of these names is first used, so that the experiments can be listed without it.
"""

import importlib
from typing import TYPE_CHECKING, Any

from training.requirements import require

if TYPE_CHECKING:
    from training.auditing.audit import audit
    from training.auditing.result import Audit
    from training.data.datasets import load_images
    from training.engine.runs import Runs
    from training.engine.trainer import train
    from training.models.conversion import to_layers, to_network
    from training.models.module import ConvNet
    from training.norm import induced_norm

__all__ = ["Audit", "ConvNet", "Runs", "audit", "induced_norm", "load_images", "to_layers", "to_network", "train"]

_MODULES = {
    "Audit": "auditing.result",
    "ConvNet": "models.module",
    "Runs": "engine.runs",
    "audit": "auditing.audit",
    "induced_norm": "norm",
    "load_images": "data.datasets",
    "to_layers": "models.conversion",
    "to_network": "models.conversion",
    "train": "engine.trainer",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'training' has no attribute {name!r}")
    if _MODULES[name] not in ("data.datasets", "engine.runs"):
        require("torch")
    return getattr(importlib.import_module(f"training.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
