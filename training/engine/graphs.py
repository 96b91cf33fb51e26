"""Calling one step many times: in a loop on the CPU, and on CUDA by replaying a graph of it.

A step's kernels are too small to fill a GPU. So each run has a stream to itself, and runs in several threads overlap.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import LifoQueue

import torch

# Capturing a graph costs about as much as this many steps without one.
STEPS_WORTH_A_GRAPH = 8
# This many runs share a GPU, and the rest wait. Twice as many gain under a tenth, and each holds cuBLAS workspaces.
STREAMS = 4

# Graphs are made and dropped under this lock, since they share torch's generator state, and since emptying the
# cache during a capture is an error.
_GRAPHS = threading.RLock()


class Repeater:
    """Calls a step in a plain loop."""

    def __call__(self, step: Callable[[], None], times: int) -> None:
        for _ in range(times):
            step()

    def forget(self) -> None:
        """Say that the step's addresses or constants have changed."""


class GraphRepeater(Repeater):
    """Records a step as a CUDA graph, and replays it.

    It captures on the current stream, which must be its own: dropping a graph frees that stream's cuBLAS workspace.
    """

    def __init__(self) -> None:
        self.graph: torch.cuda.CUDAGraph | None = None
        # Torch gives up a memory pool with its last graph. This trivial one lets all of a run's graphs use one pool.
        self.anchor: torch.cuda.CUDAGraph | None = None

    def __call__(self, step: Callable[[], None], times: int) -> None:
        if self.graph is None and times >= STEPS_WORTH_A_GRAPH:
            self._step_and_capture(step)
            times -= 1
        super().__call__(step if self.graph is None else self.graph.replay, times)

    def _step_and_capture(self, step: Callable[[], None]) -> None:
        """Take one real step, which makes the FFT plans and workspaces that a capture may not, then record the next."""
        step()
        with _GRAPHS:
            if self.anchor is None:
                self.anchor = _capture(lambda: torch.zeros(1, device="cuda"))
            self.graph = _capture(step, self.anchor)

    def forget(self) -> None:
        with _GRAPHS:
            self.graph = None

    def close(self) -> None:
        with _GRAPHS:
            self.graph = self.anchor = None
            torch.cuda.empty_cache()


def _capture(action: Callable[[], object], anchor: torch.cuda.CUDAGraph | None = None) -> torch.cuda.CUDAGraph:
    """Unlike `torch.cuda.graph`, this does not wait for the whole device, and so for every other run."""
    graph = torch.cuda.CUDAGraph()
    graph.capture_begin(None if anchor is None else anchor.pool(), capture_error_mode="thread_local")
    try:
        action()
    finally:
        graph.capture_end()
    return graph


def _new_streams() -> LifoQueue[torch.cuda.Stream]:
    streams: LifoQueue[torch.cuda.Stream] = LifoQueue()
    for _ in range(STREAMS):
        streams.put(torch.cuda.Stream())  # type: ignore[no-untyped-call]
    return streams


_IDLE_STREAMS: dict[int, LifoQueue[torch.cuda.Stream]] = defaultdict(_new_streams)


@contextmanager
def repeater(device: torch.device) -> Iterator[Repeater]:
    """Give the repeater that suits `device`. On CUDA, all the work of the block goes to a stream of its own."""
    if device.type != "cuda":
        yield Repeater()
        return
    with torch.cuda.device(device):
        with _GRAPHS:
            idle = _IDLE_STREAMS[torch.cuda.current_device()]
        stream, repeat = idle.get(), GraphRepeater()
        try:
            with torch.cuda.stream(stream):
                yield repeat
        finally:
            try:
                stream.synchronize()
                repeat.close()
            finally:
                idle.put(stream)
