"""A picture of Lemma 5: the paired roots of Q, and the spectra of the kernels that add up to that of c."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from flint import acb

from reports.views.pictures import INK, draw_roots
from theory import SpectralFactor
from theory.arithmetic.algebraic_numbers import complex_balls, real_ball
from theory.arithmetic.balls import from_mpf, precision

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FARTHEST = 8  # a root beyond this modulus would shrink the unit circle to a dot
_MOST_KERNELS = 8  # more curves would only be a blur
_LOWEST_DECIBELS = -160


def root_counts(factor: SpectralFactor) -> list[tuple[float, float, int, int]]:
    """Return each root of Q as its real and imaginary parts, its multiplicity, and how many copies c keeps."""
    roots: dict[complex, tuple[int, int]] = {}
    for group in factor.pairing():
        roots |= {complex(root.value): (group.multiplicity, 0) for root in group.dropped}
        roots |= {complex(root.value): (group.multiplicity, root.multiplicity) for root in group.kept}
    return [(root.real, root.imag, *counts) for root, counts in roots.items()]


def draw_merge(factor: SpectralFactor, kernels: Sequence[Sequence[Any]]) -> "Figure":
    """Draw the roots beside the spectra. `kernels` are the exact ones that were merged, or none for given lags."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10.5, 5), layout="constrained")
    left, right = figure.subfigures(1, 2, squeeze=False)[0]
    roots = root_counts(factor)
    near = [root for root in roots if np.hypot(root[0], root[1]) <= _FARTHEST]
    draw_roots(left, near)
    if len(near) < len(roots):
        left.supxlabel(f"not shown: {len(roots) - len(near)} of modulus over {_FARTHEST}", fontsize="small")

    # Every kernel is divided by the norm of c before it is rounded, so that none overflows.
    with precision():
        norm = real_ball(factor.autocorrelation[0] or 1).sqrt()
        scaled = [[complex(tap / norm) for tap in complex_balls(kernel)] for kernel in kernels[:_MOST_KERNELS]]
        merged = [complex(acb(from_mpf(tap.real), from_mpf(tap.imag)) / norm) for tap in factor.taps]
    points = max(1024, 8 * len(merged))
    t = np.linspace(-1, 1, points + 1)
    is_real = not any(np.imag(taps).any() for taps in (merged, *scaled))

    linear, decibels = right.subplots(2, sharex=True)
    curves = [(taps, {"label": f"kernel {n}", "linewidth": 1}) for n, taps in enumerate(scaled, start=1)]
    for taps, style in [*curves, (merged, {"label": "c", "color": INK, "linewidth": 2, "linestyle": "--"})]:
        spectrum = np.abs(np.fft.fftshift(np.fft.ifft(taps, points, norm="forward"))) ** 2
        spectrum = np.append(spectrum, spectrum[0])
        linear.plot(t, spectrum, **style)
        decibels.plot(t, 10 * np.log10(np.maximum(spectrum, 10 ** (_LOWEST_DECIBELS / 10))), **style)
    linear.set(ylabel="spectrum / lag 0", ylim=(0, None))
    decibels.set(ylabel="the same, in dB", xlabel=r"frequency $t / \pi$", xlim=(0 if is_real else -1, 1))
    title = f"the first {len(scaled)} of {len(kernels)} kernels" if len(scaled) < len(kernels) else None
    right.legend(handles=linear.lines, loc="outside upper center", ncols=3, title=title)
    return figure
