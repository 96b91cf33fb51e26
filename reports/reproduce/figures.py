"""One picture for each experiment."""

import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import FixedLocator, FuncFormatter

from numerics.arrays import Array
from reports.records.experiment import Result, Row
from reports.reproduce.plan import Plan
from reports.reproduce.store import Arrays
from reports.reproduce.work import median_trial

_PANEL = 2.5  # inches
_OPTIMUM: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1, "label": "max-margin optimum"}


def draw(plan: Plan, result: Result, done: Mapping[str, Arrays]) -> bytes:
    """Return the experiment's picture as a PNG file."""
    figure = Figure(layout="constrained")
    kind = plan.experiment.kind
    if kind == "optima":
        _predictors(figure, [[(optimum.label, done[optimum.name].get("predictor")) for optimum in plan.optima]])
    elif kind == "predictors":
        panels = [(f"K={cell.kernel_size}, C={cell.channels}", _median(done[cell.name])) for cell in plan.cells]
        width = len(plan.kernel_sizes) if len(plan.kernel_sizes) > 1 else len(panels)
        _predictors(figure, [panels[start : start + width] for start in range(0, len(panels), width)])
    else:
        _weight_norms(figure, plan, result, [done[cell.name]["history"] for cell in plan.cells])
    figure.suptitle(result.title, parse_math=False)
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=90)
    return content.getvalue()


def _weight_norms(figure: Figure, plan: Plan, result: Result, histories: Sequence[Array]) -> None:
    """Draw a column for each K: a table's weight norms against C, and below them those norms against the loss."""
    is_table = plan.experiment.kind == "table"
    shows_loss = not is_table or any(row.optimum for row in result.rows)
    height = 2 if is_table and shows_loss else 1
    grid = figure.subplots(height, len(plan.kernel_sizes), squeeze=False)
    figure.set_size_inches(max(7, _PANEL * grid.shape[1]), _PANEL * height + 1)
    for column, size in zip(grid.T, plan.kernel_sizes, strict=True):
        cells = [(row, history) for row, history in zip(result.rows, histories, strict=True) if row.kernel_size == size]
        column[0].set_title(f"K={size}")
        if is_table:
            _against_channels(column[0], [row for row, _ in cells])
        if shows_loss:
            _against_loss(column[-1], cells, by_variant=not is_table)
    for axes in grid[:, 0]:
        axes.set_ylabel("weight norm at unit margin")
    entries: dict[str, Any] = {}  # one for each label, however many panels use it
    for axes in grid.flat:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=5, frameon=False, fontsize="small")


def _against_channels(axes: Axes, rows: Sequence[Row]) -> None:
    """Every trial is drawn. Outliers would flatten the rest, so they are counted along the top edge."""
    for place, row in enumerate(rows):
        usual = [trial.weight_norm or math.nan for trial in row.trials if not trial.outlier]
        axes.plot(place + np.linspace(-0.2, 0.2, len(usual) + 2)[1:-1], usual, ".", color="0.45", ms=3, label="trial")
        outliers = len(row.trials) - len(usual)
        if outliers:
            top = axes.get_xaxis_transform()
            axes.plot(place, 0.97, "^", color="tab:red", transform=top, scaley=False, label="outliers, off the scale")
            axes.text(place + 0.12, 0.97, str(outliers), color="tab:red", transform=top, va="center", fontsize="small")
        if row.published is not None:
            axes.plot(place, row.published, "o", color="tab:purple", fillstyle="none", ms=8, label="published")
        if row.induced_norm is not None:
            axes.plot(place, row.induced_norm, "x", color="tab:cyan", label="induced norm")
        if row.lower_bounds and row.own_optimum:
            ends = [row.own_optimum.lower, row.own_optimum.upper]
            axes.plot([place, place], ends, "_-", color="tab:green", ms=14, label="optimum with C channels")
    if rows[0].optimum:
        axes.axhline(rows[0].optimum.value, **_OPTIMUM)
    axes.set_xticks(range(len(rows)), [str(row.channels) for row in rows])
    axes.set(xlabel="channels C", xlim=(-0.5, len(rows) - 0.5), ymargin=0.15)
    axes.ticklabel_format(axis="y", useOffset=False)


def _against_loss(axes: Axes, cells: Sequence[tuple[Row, Array]], *, by_variant: bool) -> None:
    """Draw each trial's weight norm as its loss falls below 0.1."""
    final_norms = []
    for number, (row, history) in enumerate(cells):
        label = f"C={row.channels}"
        if by_variant:
            label += ", loss-normalised steps" if row.variant == "normalised" else ", the paper's protocol"
        trials, _, log10_losses, weight_norms = history.T
        for trial in range(len(row.trials)):
            shown = (trials == trial) & (log10_losses < -1)
            log10_loss, weight_norm = log10_losses[shown], weight_norms[shown]
            axes.plot(-log10_loss, weight_norm, color=f"C{number}", linewidth=0.8, alpha=0.7, label=label)
            final_norms += weight_norm[-1:].tolist()
    axes.set(xscale="log", xlabel="training loss", xlim=(1, None))
    axes.xaxis.set_major_locator(FixedLocator([1, 6, 30, 300] if by_variant else [1, 2, 4, 6]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"$10^{{-{value:g}}}$"))
    axes.minorticks_off()
    axes.tick_params(axis="x", labelsize="small")
    first_row, _ = cells[0]
    optimum = first_row.optimum
    if optimum:
        axes.axhline(optimum.value, **_OPTIMUM)
        axes.set_ylim(0.95 * optimum.value, 1.4 * max([optimum.value, *filter(math.isfinite, final_norms)]))


def _median(trained: Arrays) -> Array:
    predictor: Array = trained["predictors"][median_trial(trained)]
    return predictor


def _predictors(figure: Figure, lines: Sequence[Sequence[tuple[str, Array | None]]]) -> None:
    """Draw a grid of panels, from lines of (title, predictor)."""
    inputs = max((len(w) for line in lines for _, w in line if w is not None), default=1)
    size = 1.9 if inputs == 1 else 1.05
    figure.set_size_inches(max(7, (size * inputs + 0.25) * len(lines[0])), (2 * size + 0.35) * len(lines) + 0.4)
    panels = figure.subfigures(len(lines), len(lines[0]), squeeze=False)
    for line, row in zip(lines, panels, strict=True):
        for (title, predictor), panel in zip(line, row, strict=True):
            panel.suptitle(title, fontsize="medium")
            if predictor is None or np.isnan(predictor).any():
                panel.text(0.5, 0.5, "no predictor", ha="center")
            else:
                _predictor(panel, predictor)


def _predictor(panel: SubFigure, w: Array) -> None:
    """Draw w above |w^|, with frequency 0 in the middle. Input channels stand side by side, on one scale."""
    spectra = np.abs(np.fft.fftshift(np.fft.fft2(w), axes=(1, 2)))
    grid = panel.subplots(2, len(w), squeeze=False)
    limit = np.abs(w).max()
    for (above, below), signal, spectrum in zip(grid.T, w, spectra, strict=True):
        above.imshow(signal, cmap="RdBu_r", vmin=-limit, vmax=limit, interpolation="nearest")
        below.imshow(spectrum, cmap="magma", vmin=0, vmax=spectra.max(), interpolation="nearest")
    for axes in grid.flat:
        axes.set(xticks=[], yticks=[])
    grid[0, 0].set_ylabel("signal", fontsize="small")
    grid[1, 0].set_ylabel("Fourier", fontsize="small")
