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
    compare = plan.experiment.kind == "table"
    follow = not compare or any(row.optimum for row in result.rows)
    grid = figure.subplots(compare + follow, len(plan.kernel_sizes), squeeze=False)
    figure.set_size_inches(max(7, _PANEL * grid.shape[1]), _PANEL * len(grid) + 1)
    for column, size in zip(grid.T, plan.kernel_sizes, strict=True):
        cells = [pair for pair in zip(result.rows, histories, strict=True) if pair[0].kernel_size == size]
        column[0].set_title(f"K={size}")
        if compare:
            _against_channels(column[0], [row for row, _ in cells])
        if follow:
            _against_loss(column[-1], cells, by_variant=not compare)
    for axes in grid[:, 0]:
        axes.set_ylabel("weight norm at unit margin")
    pairs = (pair for axes in grid.flat for pair in zip(*axes.get_legend_handles_labels(), strict=True))
    entries = {label: handle for handle, label in pairs}
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=5, frameon=False, fontsize="small")


def _against_channels(axes: Axes, rows: Sequence[Row]) -> None:
    """Every trial is drawn. Outliers would flatten the rest, so they are counted along the top edge."""
    for place, row in enumerate(rows):
        usual = [trial.weight_norm or math.nan for trial in row.trials if not trial.outlier]
        axes.plot(place + np.linspace(-0.2, 0.2, len(usual) + 2)[1:-1], usual, ".", color="0.45", ms=3, label="trial")
        if far := len(row.trials) - len(usual):
            top = axes.get_xaxis_transform()
            axes.plot(place, 0.97, "^", color="tab:red", transform=top, scaley=False, label="outliers, off the scale")
            axes.text(place + 0.12, 0.97, str(far), color="tab:red", transform=top, va="center", fontsize="small")
        if row.published is not None:
            axes.plot(place, row.published, "o", color="tab:purple", fillstyle="none", ms=8, label="published")
        if row.induced_norm is not None:
            axes.plot(place, row.induced_norm, "x", color="tab:cyan", label="induced norm")
    if rows[0].optimum:
        axes.axhline(rows[0].optimum.value, **_OPTIMUM)
    axes.set_xticks(range(len(rows)), [str(row.channels) for row in rows])
    axes.set(xlabel="channels C", xlim=(-0.5, len(rows) - 0.5), ymargin=0.15)
    axes.ticklabel_format(axis="y", useOffset=False)


def _against_loss(axes: Axes, cells: Sequence[tuple[Row, Array]], *, by_variant: bool) -> None:
    ends = []
    for number, (row, history) in enumerate(cells):
        label = f"C={row.channels}"
        if by_variant:
            label += ", loss-normalised steps" if row.variant == "normalised" else ", the paper's protocol"
        for trial in range(len(row.trials)):
            _, _, log10_loss, weight_norm = history[(history[:, 0] == trial) & (history[:, 2] < -1)].T
            axes.plot(-log10_loss, weight_norm, color=f"C{number}", linewidth=0.8, alpha=0.7, label=label)
            ends += weight_norm[-1:].tolist()
    axes.set(xscale="log", xlabel="training loss", xlim=(1, None))
    axes.xaxis.set_major_locator(FixedLocator([1, 6, 30, 300] if by_variant else [1, 2, 4, 6]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"$10^{{-{value:g}}}$"))
    axes.minorticks_off()
    axes.tick_params(axis="x", labelsize="small")
    if optimum := cells[0][0].optimum:
        axes.axhline(optimum.value, **_OPTIMUM)
        axes.set_ylim(0.95 * optimum.value, 1.4 * max([optimum.value, *filter(math.isfinite, ends)]))


def _median(trained: Arrays) -> Array:
    predictor: Array = trained["predictors"][median_trial(trained)]
    return predictor


def _predictors(figure: Figure, lines: Sequence[Sequence[tuple[str, Array | None]]]) -> None:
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
    grid, limit = panel.subplots(2, len(w), squeeze=False), np.abs(w).max()
    for (above, below), signal, spectrum in zip(grid.T, w, spectra, strict=True):
        above.imshow(signal, cmap="RdBu_r", vmin=-limit, vmax=limit, interpolation="nearest")
        below.imshow(spectrum, cmap="magma", vmin=0, vmax=spectra.max(), interpolation="nearest")
    for axes in grid.flat:
        axes.set(xticks=[], yticks=[])
    grid[0, 0].set_ylabel("signal", fontsize="small")
    grid[1, 0].set_ylabel("Fourier", fontsize="small")
