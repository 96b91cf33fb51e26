"""One BLAS thread for small matrices.

numpy and scipy each bring a thread pool. A solver that alternates between them on small matrices runs several times
slower with both pools spinning than with neither.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_LARGE_SIDE = 600  # from here on, one product or factorisation is long enough to share

# The limit belongs to the process, so the first caller sets it and the last to leave restores it.
_lock, _limit, _callers = threading.Lock(), ExitStack(), 0


@cache
def _controller() -> Any:
    return ThreadpoolController()


@contextmanager
def threads_for(side: int) -> Iterator[None]:
    """Hold BLAS to one thread while matrices of this side are worked on, unless they are large."""
    global _callers
    if side >= _LARGE_SIDE:
        yield
        return
    with _lock:
        if not _callers:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _callers += 1
    try:
        yield
    finally:
        with _lock:
            _callers -= 1
            if not _callers:
                _limit.close()
