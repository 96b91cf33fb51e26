"""One BLAS thread for small matrices.

numpy and scipy each bring a thread pool. A solver that alternates between them on small matrices runs several times
slower with both pools spinning than with neither.
"""

import threading
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_LARGE_SIDE = 600  # from here on, one product or factorisation is long enough to share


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
