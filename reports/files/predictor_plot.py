"""A picture of a predictor above the magnitude of its unitary DFT."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from numerics.arrays import Array

_MOST_CHANNELS = 6


def draw_predictor(w: Array, title: str, outputs: int | None = None) -> Figure:
    """Draw w, ([outputs,] R, *spatial). Of a volume, the slice with the most energy is shown in each domain."""
    if outputs is None:
        names, noun = [f"input channel {r}" for r in range(len(w))], "input channels"
    else:
        inputs = [f", input channel {r}" for r in range(w.shape[1])] if w.shape[1] > 1 else [""]
        names, noun = [f"output {m}{each}" for m in range(outputs) for each in inputs], "parts"
        w = w.reshape(len(names), *w.shape[2:])
    if len(w) > _MOST_CHANNELS:
        title += f" (first {_MOST_CHANNELS} of {len(w)} {noun})"
    w = w[:_MOST_CHANNELS]
    long_axes = [size for size in w.shape[1:] if size > 1] or [1]
    w = w.reshape(len(w), *long_axes)
    axes = tuple(range(1, w.ndim))
    spectrum = np.abs(np.fft.fftn(w, axes=axes, norm="ortho"))
    figure = _signals(w, spectrum, names) if w.ndim == 2 else _images(w, spectrum, names)
    figure.suptitle(title)
    for panel in figure.axes:
        if panel.get_xlabel():
            panel.xaxis.set_major_locator(MaxNLocator(integer=True))
        if panel.images:
            panel.yaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def _signals(w: Array, spectrum: Array, names: list[str]) -> Figure:
    figure = Figure(figsize=(7, 5), layout="constrained")
    above, below = figure.subplots(2)
    marker = "." if w.shape[1] <= 128 else ""
    for r, (row, magnitudes) in enumerate(zip(w, spectrum, strict=True)):
        above.plot(row, marker=marker, linewidth=1, label=names[r])
        below.plot(magnitudes[: len(row) // 2 + 1], marker=marker, linewidth=1)
    above.set(xlabel="position", ylabel="predictor $w$")
    below.set(xlabel="frequency", ylabel=r"spectrum $|\hat w|$", ylim=(0, None))
    if len(w) > 1:
        above.legend(fontsize="small")
    return figure


def _images(w: Array, spectrum: Array, names: list[str]) -> Figure:
    figure = Figure(figsize=(max(4.6, 1.2 + 3 * len(w)), 6.6), layout="constrained")
    panels = figure.subplots(2, len(w), squeeze=False)
    height, width = w.shape[-2:]
    centred = (-(width // 2) - 0.5, (width + 1) // 2 - 0.5, (height + 1) // 2 - 0.5, -(height // 2) - 0.5)
    for row, values, signed in zip(panels, (w, spectrum), (True, False), strict=True):
        top = float(np.abs(values).max()) or 1.0
        place = np.unravel_index(np.square(values / top).sum(axis=(0, -2, -1)).argmax(), values.shape[1:-2])
        for r, panel in enumerate(row):
            if signed:
                image = panel.imshow(values[r][place], cmap="RdBu_r", vmin=-top, vmax=top)
            else:
                image = panel.imshow(np.fft.fftshift(values[r][place]), cmap="magma", vmin=0, vmax=top, extent=centred)
            parts = [names[r]] if len(w) > 1 else []
            if place:
                parts.append(f"slice {', '.join(map(str, place))}")
            panel.set_title(", ".join(parts), fontsize="medium")
            panel.set(xlabel="position" if signed else "frequency", aspect="auto" if height != width else "equal")
        figure.colorbar(image, ax=list(row), label="predictor $w$" if signed else r"spectrum $|\hat w|$")
    return figure
