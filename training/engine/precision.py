"""Keeping float32 products at full precision, whatever the caller has allowed torch."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

# A level that has no setting of its own reports that of the level above it. These are in order, from the top:
# all backends, CUDA (whose setting torch keeps under cudnn), and the products on CUDA and on the CPU.
_LEVELS: list[Any] = [
    torch.backends,
    torch.backends.cudnn,
    torch.backends.cuda.matmul,
    torch.backends.mkldnn.matmul,  # type: ignore[attr-defined]
]

_lock = threading.Lock()
_active_runs = 0
_suspended: dict[Any, str] = {}  # the caller's setting at each level that was changed


@contextmanager
def ieee_float32() -> Iterator[None]:
    """Forbid TF32 and bfloat16 in matrix products. The setting is the process's, so the last run out restores it."""
    global _active_runs
    with _lock:
        _active_runs += 1
        # Going down from the top changes only the levels that have their own setting, so the others still inherit.
        for level in _LEVELS:
            if level.fp32_precision not in ("ieee", "none"):
                _suspended[level] = level.fp32_precision
                level.fp32_precision = "ieee"
    try:
        yield
    finally:
        with _lock:
            _active_runs -= 1
            while _suspended and not _active_runs:
                level, precision = _suspended.popitem()
                if level.fp32_precision == "ieee":  # otherwise the caller has chosen another in the meantime
                    level.fp32_precision = precision
