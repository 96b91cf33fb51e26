"""A picture of how a fit changes with its penalty."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from numerics.fit_results import Fit, SharedFit

_MOST_CURVES = 64  # of a predictor's entries: more would only be a blur


def draw_path(fits: Sequence[Fit]) -> Figure:
    """Draw the objective with its loss, the norm, and the largest entries of the predictor, against the penalty."""
    path = sorted(fits, key=lambda each: each.penalty or 0.0)
    penalty, value, norm = np.array([(each.penalty, each.upper, each.norm) for each in path], dtype=float).T
    entries = np.array([each.predictor.ravel() for each in path])
    shown = np.argsort(-np.abs(entries).max(axis=0))[:_MOST_CURVES]
    figure = Figure(figsize=(7, 7.5), layout="constrained")
    top, middle, bottom = figure.subplots(3, sharex=True)
    top.plot(penalty, value, marker="o", label="objective")
    rest = f"mean {path[0].loss} loss"
    if isinstance(path[0], SharedFit) and path[0]._biases.penalty:
        rest += " and the bias's penalty"
    top.plot(penalty, value - penalty * norm, marker="s", linestyle="--", label=rest)
    top.set(ylabel="value", ylim=(0, None))
    top.legend()
    middle.plot(penalty, norm, marker="o")
    middle.set(ylabel="induced norm", ylim=(0, None))
    bottom.plot(penalty, entries[:, shown], marker=".", linewidth=1)
    which = "entries" if len(shown) == entries.shape[1] else f"the {len(shown)} largest entries"
    bottom.set(xlabel="penalty", xscale="log", ylabel=f"{which} of $w$")
    figure.suptitle(f"Kernel {'x'.join(map(str, path[0].kernel_size))}, {len(path)} penalties")
    return figure
