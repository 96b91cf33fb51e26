"""A caller's problem in the solvers' units, where the samples and the targets have a size of about 1."""

from functools import cached_property
from typing import Any

import numpy as np

from numerics.arrays import Array, binary_scale
from numerics.learning.data import Data
from numerics.learning.norms import Norm
from numerics.learning.summation import exact_product, lost_in_difference


class Task:
    """Flat samples `rows` = (x - centre) / scale and `targets` = (y - shift) / unit, with a norm.

    The scale and the unit are powers of two. The centre and the shift are medians if a bias can absorb them, and are
    otherwise 0. Taking a median away is exact for a feature that hardly varies, such as a time. Labels are left as they
    are, and pixels that no tap reads are set to 0.
    """

    def __init__(self, data: Data, y: Array, norm: Norm, biased: bool, *, labelled: bool) -> None:
        self.data = data
        self.y = y
        self.norm = norm
        self.biased = biased
        self.labelled = labelled

        self._x_scale = binary_scale(data.x * norm.read)
        x = self._unit_x()
        self._centre = np.partition(x, len(x) // 2, axis=0)[len(x) // 2].copy() if biased else np.zeros(x.shape[1])
        x -= self._centre
        self._spread = binary_scale(x)
        self.rows = x / self._spread
        self.scale = self._x_scale * self._spread

        self.shift: Any = np.median(y, axis=0) if biased and not labelled else 0.0  # one number for each output
        self.unit = binary_scale(y - self.shift)
        self.targets = (y - self.shift) / self.unit

    @property
    def centre(self) -> Array:
        """The centre, in the units of `rows`."""
        return self._centre / self._spread

    @cached_property
    def row_tails(self) -> Array:
        """What rounding took from `rows` when the centre was subtracted."""
        return lost_in_difference(self._unit_x(), self._centre) / self._spread

    @property
    def target_tails(self) -> Array:
        """What rounding took from `targets` when the shift was subtracted."""
        return lost_in_difference(self.y, self.shift) / self.unit

    @property
    def gain(self) -> float:
        """The factor that takes a predictor, or its cost, back to the caller's units."""
        return self.unit / self.scale

    def predictor(self, w: Array) -> Array:
        """Return the caller's predictor, of shape (R, *spatial), for a solver's flat w."""
        return w.reshape(self.data.shape) * self.gain

    def bias(self, w: Array, bias: float) -> tuple[float, float]:
        """Return the caller's bias for a solver's w and bias, and how far rounding it moves the solver's outputs."""
        if not self.biased:
            return 0.0, 0.0
        parts = (-self.centre[None], w, bias, self.shift / self.unit)
        rounded = float(exact_product(*parts)[0])
        return rounded * self.unit, -float(exact_product(*parts, -rounded)[0])

    def _unit_x(self) -> Array:
        x = (self.data.x * self.norm.read).reshape(len(self.data.x), -1)
        x /= self._x_scale
        return np.asarray(x)
