"""The `convcost` command.

Exit status: 0 as expected, 1 a check failed or stayed undecided, 2 bad input, 70 a bug in convcost, 130 interrupted.
"""

import functools
import importlib
import io
import pkgutil
import sys
import traceback
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Annotated, Any, NoReturn

import typer
from rich.text import Text

from reports.cli import commands
from reports.cli.options import with_groups
from reports.console import err, out
from theory import InvalidCertificate, InvalidInput, NotConverged

# The order in --help.
_ORDER = ("verify", "prove", "report", "merge", "minimum_phase", "norm", "margin", "fit", "check", "reproduce")
_BUG = 70  # EX_SOFTWARE in sysexits.h


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal has the signs of mathematics
    application()(args=arguments, prog_name="convcost")


def application() -> typer.Typer:
    """Gather the modules of `reports.cli.commands`. One may set CONTEXT_SETTINGS for its own parser."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_convcost)
    names = {module.name for module in pkgutil.iter_modules(commands.__path__)}
    for name in [*_ORDER, *sorted(names.difference(_ORDER))]:
        module = importlib.import_module(f"reports.cli.commands.{name}")
        settings = getattr(module, "CONTEXT_SETTINGS", None)
        command = _with_exit_status(with_groups(getattr(module, name)))
        app.command(name.replace("_", "-"), context_settings=settings)(command)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        out.print(f"convcost {version('convcost')}")
        raise typer.Exit


def _convcost(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """What a linear convolutional network pays, in squared weight norm, to realise a predictor."""


def _with_exit_status(command: Callable[..., None]) -> Callable[..., None]:
    """Return `command` with each kind of exception turned into a message and its exit status."""

    @functools.wraps(command)
    def guarded(*args: Any, **kwargs: Any) -> None:
        try:
            command(*args, **kwargs)
        except KeyboardInterrupt:
            _fail("interrupted", 130)
        except (BrokenPipeError, typer.Exit, typer.Abort, typer.BadParameter):
            raise  # for the parser, which ends quietly when the reader of a pipe has gone
        except (NotConverged, InvalidCertificate) as error:
            _fail(str(error), 1)
        except InvalidInput as error:
            _fail(str(error), 2)
        except OSError as error:
            _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 2)
        except MemoryError:
            _fail("this problem does not fit in memory", 2)
        except Exception:
            err.print(traceback.format_exc())
            _fail("this is a bug in convcost, not a fault of your input; please report it with the lines above", _BUG)

    return guarded


def _fail(message: str, status: int) -> NoReturn:
    err.print(Text.assemble(("error: ", "bold red"), message))
    raise typer.Exit(status)
