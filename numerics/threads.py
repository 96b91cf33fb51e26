"""How many cores there are to use, and one BLAS thread for small matrices.

numpy and scipy each bring a thread pool. A solver that alternates between them on small matrices runs several times
slower with both pools spinning than with neither.
"""

import math
import os
import threading
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

_LARGE_SIDE = 600  # from here on, one product or factorisation is long enough to share
_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")  # a container's microseconds of work in each period, then that period


def core_count() -> int:
    """Return how many cores this process may use. A cluster's scheduler or a container may allow fewer than exist."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # without a quota the file is missing, or begins with "max"
        quota, period = map(int, _CPU_QUOTA.read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


@cache
def _controller() -> Any:
    return ThreadpoolController()


def threads_for(side: int) -> AbstractContextManager[object]:
    """Hold BLAS to one thread while matrices of this side are worked on, unless they are large."""
    # The limit belongs to the process. Overlapping callers would restore each other's, so only one thread sets it.
    if side >= _LARGE_SIDE or threading.current_thread() is not threading.main_thread():
        return nullcontext()
    limit: AbstractContextManager[object] = _controller().limit(limits=1, user_api="blas")
    return limit
