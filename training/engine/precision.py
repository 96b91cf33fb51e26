"""Keeping float32 products at full precision, whatever the caller has allowed torch."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

_lock = threading.Lock()
_runs = 0
_allowed: list[tuple[Any, str]] = []


@contextmanager
def ieee_float32() -> Iterator[None]:
    """Forbid TF32 and bfloat16 in matrix products. The setting is the process's, so the last run out restores it."""
    global _runs
    with _lock:
        if not _runs:
            backends: list[Any] = [torch.backends.cuda.matmul, torch.backends.mkldnn.matmul]  # type: ignore[attr-defined]
            _allowed[:] = [(b, b.fp32_precision) for b in backends if b.fp32_precision not in ("ieee", "none")]
            for backend, _ in _allowed:
                backend.fp32_precision = "ieee"
        _runs += 1
    try:
        yield
    finally:
        with _lock:
            _runs -= 1
            if not _runs:
                for backend, precision in _allowed:
                    backend.fp32_precision = precision
