"""`convcost reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from reports.console import JobsOption, JsonOption, SchedulerOption, err, on_interrupt, print_json
from theory.errors import InvalidInput

_OWN = "the experiment's"


def reproduce(
    names: Annotated[
        list[str],
        typer.Argument(metavar="NAME...", help="table1 to table5, figure1 to figure10, approach, or all."),
    ],
    data: Annotated[
        str | None,
        typer.Option(
            metavar="SOURCE",
            help="mnist or cifar10 (downloaded), digits (built in), a folder of the official files, or an .npz file.",
            show_default=_OWN,
        ),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where results and finished cells go.")] = Path(
        "convcost-report"
    ),
    device: Annotated[str, typer.Option(metavar="D", help="auto, cpu, cuda or cuda:N.")] = "auto",
    quick: Annotated[bool, typer.Option("--quick", help="A first look: few trials, on a corner of the grid.")] = False,
    exact: Annotated[bool, typer.Option(help="Solve for the tables' induced norms and optima.")] = True,
    max_leaves: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Leaves of each search for C channels.", show_default="about a minute's"),
    ] = None,
    kernel_size: Annotated[
        list[int] | None, typer.Option(min=1, metavar="K", help="Kernel side; repeat for several.", show_default=_OWN)
    ] = None,
    channels: Annotated[
        list[int] | None, typer.Option(min=1, metavar="C", help="Channels; repeat for several.", show_default=_OWN)
    ] = None,
    trials: Annotated[int | None, typer.Option(min=1, help="Trials a cell.", show_default=_OWN)] = None,
    max_epochs: Annotated[int | None, typer.Option(min=1, help="Epochs a trial.", show_default="100000")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1, help="Seed of the initial weights.")] = 0,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run tables and figures of the paper, beside the exact optimum. A run that was stopped resumes."""
    from reports.reproduce.execution import CellLost, carry_out
    from reports.reproduce.output import check_folder, print_result, write_experiment, write_page
    from reports.reproduce.plan import Options, make_plans
    from reports.reproduce.store import Store

    options = Options(
        seed=seed,
        trials=trials,
        max_epochs=max_epochs,
        kernel_sizes=kernel_size or (),
        channels=channels or (),
        quick=quick,
        exact=exact,
        max_leaves=max_leaves,
        device=device,
    )
    try:
        with on_interrupt():
            plans = make_plans(names, data, options)
            check_folder(out, [plan.experiment.name for plan in plans])
            done = carry_out(plans, Store(out / "cells"), jobs, scheduler)
    except ModuleNotFoundError as error:
        if error.name not in ("torch", "sklearn", "pooch"):
            raise
        raise InvalidInput(str(error)) from None
    except CellLost as error:
        err.print(f"error: {error}")
        raise typer.Exit(1) from None
    written = [write_experiment(plan, done, out) for plan in plans]
    results = [result for result, _ in written]
    pages = [write_page(folder) for folder in sorted({folder for _, folder in written})]
    if as_json:
        print_json(results[0] if len(results) == 1 else results)
    else:
        for result in results:
            print_result(result)
    for page in pages:
        err.print(f"wrote {page}")
    if not all(result.as_expected for result in results):
        raise typer.Exit(1)
