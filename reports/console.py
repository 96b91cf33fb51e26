"""What the commands share: results on standard output, messages and progress on standard error."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Annotated, Any

import msgspec
import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
JobsOption = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Processes to work in.", show_default="one a core")
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on the Dask cluster with this scheduler.")
]

# Brackets and colons in a file name or a statement are text. For colour, print a rich.text.Text or pass style=.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def print_json(value: Any) -> None:
    """Print JSON on standard output. Arrays become lists; Fractions, paths and other numbers become strings."""
    encoded = msgspec.json.encode(value, enc_hook=lambda item: item.tolist() if hasattr(item, "tolist") else str(item))
    typer.echo(msgspec.json.format(encoded, indent=2))


@contextmanager
def on_interrupt(handler: Any = signal.default_int_handler) -> Iterator[None]:
    """Handle Ctrl-C, and the polite kill of a batch system, in the same way: by default, as KeyboardInterrupt."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    with ExitStack() as stack:
        for number in numbers:
            previous = signal.signal(number, handler)
            stack.callback(signal.signal, number, previous)
        yield


@contextmanager
def progress_bar(description: str, total: float | None = None) -> Iterator[Callable[..., None]]:
    """Show a bar on a terminal. The function yielded takes `advance`, `completed`, `total` or `description`."""
    if not err.is_terminal:  # a disabled bar would still print an empty line, in older versions of rich
        yield lambda **changes: None
        return
    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.percentage:>3.0f}%" if total else ""),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=err, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda **changes: bar.update(task, **changes)
