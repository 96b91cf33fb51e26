"""What `convcost prove` and `convcost verify --prove` show while Coq works."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from reports.console import err, progress_bar


@contextmanager
def coq_progress() -> Iterator[Callable[[int, int, str], None]]:
    """Show the steps of an audit: as a bar on a terminal, and otherwise a line for each."""
    with progress_bar("compiling the Coq proofs", 1) as update:

        def on_step(done: int, total: int, what: str) -> None:
            update(completed=done, total=total, description=what)
            if not err.is_terminal:
                err.print(f"[{done}/{total}] {ascii(what)[1:-1]}")

        yield on_step
