"""A small run, on built-in data, that shows the weight norm falling to the max-margin optimum."""

from dataclasses import dataclass

import numerics
import training
from numerics.arrays import Array

KERNEL_SIZE, CHANNELS = 3, 3


@dataclass(frozen=True, eq=False)
class Approach:
    log10_loss: Array
    weight_norm: Array
    optimum: float
    caption: str


def small_approach(seed: int = 0) -> Approach:
    """Follow one trial from a loss of 0.1 to 1e-300. Raises ImportError without the `train` extra."""
    images = training.load_images("digits")
    runs = training.train(
        images.x, images.y, KERNEL_SIZE, CHANNELS, seed=abs(seed), device="cpu", mode="normalised", check_every=5
    )
    history = runs.history[0]
    shown = (history.log10_loss < -1) & (history.weight_norm < float("inf"))
    optimum = numerics.max_margin(images.x, images.y, KERNEL_SIZE, channel_axis=1).value
    at_stop = history.weight_norm[history.log10_loss <= -6][0]
    return Approach(
        history.log10_loss[shown],
        history.weight_norm[shown],
        optimum,
        f"Loss-normalised descent on {images.description}, with a {KERNEL_SIZE}x{KERNEL_SIZE} kernel and {CHANNELS} "
        f"channels. At a loss of 1e-6, where the paper stops, the weight norm is {at_stop / optimum - 1:.0%} above "
        f"the optimum. At 1e-300 it is {history.weight_norm[-1] / optimum - 1:.1%} above.",
    )
