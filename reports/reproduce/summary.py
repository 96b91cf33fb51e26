"""From finished work to an experiment's record."""

import math
from collections.abc import Mapping
from importlib.metadata import version

import numpy as np

from numerics.arrays import Array
from reports.records.experiment import SCHEMA_VERSION, Bracket, Finding, Result, Row, Solution, Trial
from reports.reproduce import findings
from reports.reproduce.plan import Plan
from reports.reproduce.store import Arrays
from reports.reproduce.work import Cell, Optimum, Work
from training.data.datasets import PAPERS_MNIST
from training.engine.runs import outliers
from training.experiments import Published


def summarise(plan: Plan, done: Mapping[str, Arrays]) -> Result:
    """Return the record of an experiment whose work is all in `done`."""
    experiment = plan.experiment
    rows = [_row(plan, cell, done) for cell in plan.cells]
    solves: list[Work] = [*plan.optima, *plan.all_norms(done)]
    problems = [f"Not solved: {work}: {done[work.name]['problem']}" for work in solves if "problem" in done[work.name]]
    comparisons = _findings(plan, rows) if experiment.kind == "table" else []
    disagrees = any(row.agrees == "no" for row in rows) and not plan.is_shortened
    return Result(
        schema_version=SCHEMA_VERSION,
        name=experiment.name,
        title=experiment.title.format(data=plan.images.name),
        data=plan.images.description,
        data_sha256=plan.images.digest,
        seed=plan.options.seed,
        max_epochs=plan.max_epochs,
        quick=plan.options.quick,
        shortened=bool(rows) and plan.is_shortened,
        statistic=experiment.statistic,
        versions={"convcost": version("convcost"), "numpy": np.__version__},
        as_expected=not problems and not disagrees,
        findings=[*comparisons, *(Finding(problem, False) for problem in dict.fromkeys(problems))],
        notes=_notes(plan, rows),
        rows=rows,
        solutions=[_solution(plan, optimum, done) for optimum in plan.optima if experiment.kind == "optima"],
    )


def _is_papers_data(plan: Plan) -> bool:
    return plan.experiment.task == "mnist" and plan.images.digest == PAPERS_MNIST


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _bracket(solved: Arrays) -> Bracket | None:
    return Bracket(*solved["bracket"].tolist()) if np.isfinite(solved["bracket"]).all() else None


def _row(plan: Plan, cell: Cell, done: Mapping[str, Arrays]) -> Row:
    experiment, trained = plan.experiment, done[cell.name]
    kernel, optimum = cell.kernel_size, plan.optimum(cell)
    own_optimum = plan.own_optimum(cell)
    weight_norms: Array = trained["weight_norm"]
    norms = {trial: _bracket(done[norm.name]) for trial, norm in plan.norms(cell, trained)}
    value = float(findings.STATISTICS[experiment.statistic](weight_norms))
    induced_norm = None
    if norms and math.isfinite(value):
        induced_norm = _finite(sum(norm.value if norm else math.inf for norm in norms.values()) / len(norms))
    published = plan.published.get((kernel, cell.channels))
    agrees = None
    if published and experiment.kind == "table" and _is_papers_data(plan):
        agrees = findings.agrees(
            weight_norms, experiment.statistic, published.value, experiment.tolerance(kernel, published)
        )
    lower_quartile, upper_quartile = np.quantile(weight_norms, [0.25, 0.75], method="inverted_cdf")
    median_low, median_high = findings.median_interval(weight_norms)
    outlier_trials = outliers(weight_norms)
    return Row(
        variant=cell.variant,
        kernel_size=kernel,
        channels=cell.channels,
        published=published.value if published else None,
        published_std=published.std if published else None,
        agrees=agrees,
        value=_finite(value),
        std=float(weight_norms.std()) if np.isfinite(weight_norms).all() else None,
        quartiles=(_finite(lower_quartile), _finite(upper_quartile)),
        median_interval=(_finite(median_low), _finite(median_high)),
        induced_norm=induced_norm,
        optimum=_bracket(done[optimum.name]) if optimum else None,
        lower_bounds=plan.lacks_channels(cell),
        own_optimum=_bracket(done[own_optimum.name]) if own_optimum else None,
        device=str(trained["device"]),
        seconds=float(trained["seconds"]),
        trials=[
            Trial(
                status=str(trained["status"][trial]),
                epochs=int(trained["epochs"][trial]),
                log10_loss=_finite(trained["log10_loss"][trial]),
                weight_norm=_finite(weight_norms[trial]),
                outlier=trial in outlier_trials,
                induced_norm=norms.get(trial),
            )
            for trial in range(cell.trials)
        ],
    )


def _solution(plan: Plan, optimum: Optimum, done: Mapping[str, Arrays]) -> Solution:
    published: Published | None = None
    if isinstance(optimum.norm, int):
        published = plan.published.get((optimum.norm, None))
    return Solution(
        norm=optimum.label, optimum=_bracket(done[optimum.name]), published=published.value if published else None
    )


def _findings(plan: Plan, rows: list[Row]) -> list[Finding]:
    if _is_papers_data(plan):
        has_std = any(row.published_std for row in rows)
        rule = "0.01 or two published standard deviations" if has_std else "1% for K<=3 and 5% elsewhere"
        return findings.agreement(rows, rule)
    values = {(row.kernel_size, row.channels): row.value or math.inf for row in rows}
    return findings.pattern(values, plan.images.x.shape[1])


def _notes(plan: Plan, rows: list[Row]) -> list[str]:
    notes = list(plan.experiment.notes)
    if plan.published:
        notes += plan.experiment.published_notes
    elif plan.experiment.published:
        notes.append("The paper's values are left out, since it did not use these images.")
    if plan.published and not _is_papers_data(plan):
        notes.append("The published values are for other images: compare the pattern, not the values.")
    if plan.options.quick:
        notes.append("This is a first look, with --quick.")
    if rows and plan.is_shortened:
        notes.append("This run is shortened: it has fewer trials, or allows fewer epochs, than the full experiment.")
    if not plan.options.kernel_sizes and max(plan.experiment.kernel_sizes) > plan.side:
        notes.append(f"Kernels are cut down to the side of the images, {plan.side}.")
    if any(row.lower_bounds for row in rows):
        notes.append(
            "Values marked ≥ are for any number of channels. C channels are not known to attain them on images, so "
            "they are lower bounds for that network."
        )
    if any(row.own_optimum and not row.own_optimum.is_closed for row in rows):
        notes.append("Where the optimum is a range, the search for C channels stopped early. --max-leaves extends it.")
    if plan.experiment.statistic == "median" and any(row.induced_norm for row in rows):
        notes.append("The induced norm is that of the trial with the median weight norm.")
    if plan.experiment.kind == "predictors":
        notes.append("Each picture is of the trial with the median weight norm, at unit margin.")
    return notes
