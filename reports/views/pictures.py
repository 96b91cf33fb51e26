"""The report's four pictures, drawn from the record as SVG that takes its colours from the page."""

import io
import os
import re
import tempfile
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from reports.records.findings import Counterexample
from reports.records.report import Approach, NormCurve, Report, RootPairing

if TYPE_CHECKING:
    from matplotlib.figure import Figure, SubFigure

INK = "#1c2330"
SOFT = "#5c6575"
LINE = "#d9dce2"
CARD = "#ffffff"
BLUE = "#1f5fae"
RUST = "#b4491b"
_VARIABLES = {INK: "ink", SOFT: "soft", LINE: "line", CARD: "card", BLUE: "link", RUST: "refuted"}
_STYLE: Any = {
    "svg.fonttype": "none",
    "font.size": 9.5,
    "text.color": INK,
    "axes.labelcolor": SOFT,
    "axes.edgecolor": LINE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": SOFT,
    "ytick.color": SOFT,
    "legend.frameon": False,
    "legend.fontsize": 9,
}


def draw_all(report: Report) -> dict[str, str]:
    """Return, by name, the pictures for which the record has data."""
    drawings: dict[str, tuple[Callable[[Figure, Any], None], Any]] = {
        "pairing": (_pairing, report.pairing),
        "norm_curve": (_norm_curve, report.norm_curve),
        "counterexample": (_counterexample, report.findings and report.findings.counterexample),
        "approach": (_approach, report.approach),
    }
    wanted = {name: drawing for name, drawing in drawings.items() if drawing[1]}
    if not wanted:
        return {}
    # matplotlib would otherwise leave a font cache in the user's home folder.
    with tempfile.TemporaryDirectory(prefix="convcost-") as scratch:
        folder = os.environ.setdefault("MPLCONFIGDIR", scratch)
        try:
            return {name: _svg(name, *drawing) for name, drawing in wanted.items()}
        finally:
            if folder == scratch:
                del os.environ["MPLCONFIGDIR"]


def _svg(name: str, draw: Callable[["Figure", Any], None], data: Any) -> str:
    import matplotlib.style
    from matplotlib.figure import Figure

    text = io.StringIO()
    with matplotlib.style.context(["default", _STYLE | {"svg.hashsalt": name}]):
        figure = Figure(figsize=(4.8, 3.7), layout="constrained")
        draw(figure, data)
        figure.savefig(
            text, format="svg", transparent=True, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    # Strip what would clash inside a page: the header, the styles, the ids and the fonts. Colours become variables.
    svg = text.getvalue()
    svg = re.sub(r"(?s)^.*?<svg [^>]*(viewBox=\"[^\"]*\")[^>]*>", r'<svg \1 role="img">', svg)
    svg = re.sub(r"(?s)<style.*?</style>|(?<=<g) id=\"[^\"]*\"|font-family: [^;\"]*;?", "", svg)
    return re.sub(
        "#[0-9a-f]{6}", lambda found: f"var(--{_VARIABLES[found[0]]})" if found[0] in _VARIABLES else found[0], svg
    )


def _pairing(figure: "Figure", pairing: RootPairing) -> None:
    draw_roots(figure, pairing.roots)


def draw_roots(figure: "Figure | SubFigure", counts: list[tuple[float, float, int, int]]) -> None:
    """Draw the roots of Q, each given by its two parts, its multiplicity and the number of copies that c keeps."""
    from matplotlib.lines import Line2D

    axes = figure.add_subplot(aspect="equal", adjustable="datalim", xlabel="real part", ylabel="imaginary part")
    circle = np.exp(2j * np.pi * np.linspace(0, 1, 120))
    axes.plot(circle.real, circle.imag, color=SOFT, linewidth=0.8, label="unit circle")
    axes.axhline(0, color=LINE, linewidth=0.8, zorder=0)
    axes.axvline(0, color=LINE, linewidth=0.8, zorder=0)
    kinds: dict[str, list[complex]] = {"kept for c": [], "its partner": [], "on the circle: half kept": []}
    for real, imaginary, multiplicity, kept in counts:
        root = complex(real, imaginary)
        if kept == multiplicity:
            kinds["kept for c"].append(root)
        else:
            kinds["on the circle: half kept" if kept else "its partner"].append(root)
        if kept == multiplicity and root:
            ends = np.array([root, 1 / root.conjugate()])
            # The axes fit the roots alone, since a partner may be far away and left out.
            axes.add_artist(Line2D(ends.real, ends.imag, color=SOFT, linewidth=0.9, linestyle=":"))
    for (name, roots), edge, face in zip(kinds.items(), (BLUE, BLUE, RUST), (BLUE, CARD, RUST), strict=True):
        axes.plot(np.real(roots), np.imag(roots), "o", color=edge, markerfacecolor=face, markersize=7, label=name)
    figure.legend(loc="outside upper center", ncols=2)


def _norm_curve(figure: "Figure", curve: NormCurve) -> None:
    axes = figure.add_subplot(xlabel="kernel size K", ylabel="squared weight norm")
    K = np.arange(1, len(curve.norm) + 1)
    floor, ceiling = np.maximum(curve.l1_lower, curve.l2_lower), np.minimum(curve.l1_upper, curve.l2_upper)
    axes.fill_between(K, floor, ceiling, color=LINE, alpha=0.55, linewidth=0)
    axes.plot(K, curve.l2_upper, color=BLUE, linestyle="--", linewidth=1.2, label="ℓ₂ upper")
    axes.plot(K, curve.l2_lower, color=BLUE, linewidth=1.2, label="ℓ₂ lower")
    axes.plot(K, curve.l1_upper, color=RUST, linestyle="--", linewidth=1.2, label="Fourier ℓ₁ upper")
    axes.plot(K, curve.l1_lower, color=RUST, linewidth=1.2, label="Fourier ℓ₁ lower")
    axes.plot(K, curve.norm, "o-", color=INK, markersize=3.5, linewidth=1.6, label="induced norm")
    axes.set_ylim(0, 1.3 * max(curve.l2_upper))
    figure.legend(loc="outside upper center", ncols=3, columnspacing=1.2)


def _counterexample(figure: "Figure", example: Counterexample) -> None:
    from matplotlib.patches import Rectangle

    axes = figure.add_subplot(xlim=(0, 15.6), ylim=(12.6, 0), aspect="equal")
    axes.set_axis_off()

    def grid(values: list[list[float]], left: float, middle: float) -> None:
        top, largest = middle - len(values) / 2, float(np.abs(values).max()) or 1.0
        for (row, column), value in np.ndenumerate(np.array(values)):
            corner = (left + 1.1 * column, top + row)
            shade = 0.45 * abs(value) / largest
            axes.add_patch(Rectangle(corner, 1.1, 1, facecolor=BLUE if value > 0 else RUST, alpha=shade, linewidth=0))
            axes.add_patch(Rectangle(corner, 1.1, 1, fill=False, edgecolor=LINE, linewidth=0.7))
            number = f"{round(value, 1) + 0.0:g}".replace("-", "\N{MINUS SIGN}")
            axes.text(corner[0] + 0.55, corner[1] + 0.55, number, ha="center", va="center", fontsize=8.5)

    axes.text(1.85, 3.9, "the predictor", ha="center", color=SOFT)
    grid(example.image, 0.2, 5.9)
    for network, top in ((example.one_channel, 0.7), (example.two_channels, 5.4)):
        channels = "one channel" if len(network.conv) == 1 else "two channels"
        heading = f"{channels}: cost {network.exact_cost} = {network.cost:.3f}"
        axes.text(5.6, top, heading, fontweight="bold", parse_math=False)
        for index, (kernel, readout) in enumerate(zip(network.conv, network.linear, strict=True)):
            middle = top + 2.05 + 3.4 * index
            axes.text(6.0, middle, "+" if index else "=", ha="center", va="center", fontsize=13)
            grid(kernel, 7.0, middle)
            axes.text(10.1, middle, "\N{ASTERISK OPERATOR}", ha="center", va="center", fontsize=13)
            grid(readout, 11.0, middle)


def _approach(figure: "Figure", approach: Approach) -> None:
    from matplotlib.ticker import FuncFormatter, NullFormatter

    axes = figure.add_subplot(xlabel="training loss", ylabel="squared weight norm at unit margin")
    digits, norms = -np.array(approach.log10_loss), np.array(approach.weight_norm)
    shown = digits >= min(1.0, digits.max())
    axes.plot(digits[shown], norms[shown], color=BLUE, linewidth=1.8, label="gradient descent")
    axes.axhline(approach.optimum, color=RUST, linewidth=1.2, label=f"max-margin optimum, {approach.optimum:.4f}")
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"1e\N{MINUS SIGN}{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    figure.legend(loc="outside upper center", ncols=2)
