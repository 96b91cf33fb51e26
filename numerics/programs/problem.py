"""What the norm's solvers share: the problem, and the bounds that any dual point and any network give."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from numerics.arrays import Array
from numerics.banded.band import Band
from numerics.patches import Patches
from numerics.solver.interior_point import Vector
from theory.architecture import Architecture


class Witnesses(NamedTuple):
    """A bracket, the dual point (R, *spatial) that gives its lower end, and kernels that reach its upper end.

    They do so with the linear layer U B(y), for y = `multiplier`. That may be left out where the DFT finds it again.
    """

    lower: float
    upper: float
    dual: Array
    kernels: Array
    multiplier: Array | None = None

    @property
    def gap(self) -> float:
        return 1 - self.lower / self.upper

    def joined(self, other: "Witnesses | None") -> "Witnesses":
        """Return the better end of each."""
        if other is None:
            return self
        below, above = self if self.lower >= other.lower else other, self if self.upper <= other.upper else other
        return above._replace(lower=below.lower, dual=below.dual)


class Problem:
    """The least norm(p) + |p - w|^2 / ridge over predictors p. With no ridge, p = w and it is the norm of w.

    w is non-zero, of moderate size, and zero at any pixel that no tap reads.
    """

    def __init__(self, architecture: Architecture, w: Array, ridge: float = 0.0) -> None:
        self.architecture, self.w, self.ridge = architecture, w, ridge
        self.patches, self.band = Patches(architecture), Band(architecture)

    def lower(self, w: Vector, z: Vector, largest: float) -> tuple[float, float]:
        """Return the best 2 <t z, w> - ridge |t z|^2 with T(t z) <= I, and that t. `largest` is |T(z)|_2."""
        along, factor = float(np.vdot(w, z).real), 1 / math.sqrt(largest)
        if not self.ridge:
            return 2 * along * factor, factor
        bend = self.ridge * float(np.vdot(z, z).real)
        factor = min(factor, abs(along) / bend)
        return (2 * along - bend * factor) * factor, factor

    def upper(self, trace: float, energy: float) -> float:
        """Return the bound from kernels with tr G = `trace` and <w, (S + ridge)^-1 w> = `energy`."""
        return trace + energy if self.ridge else 2 * math.sqrt(trace * energy)

    def cost(self, trace: float, linear: Array, missed: Array) -> float:
        """Return the bound from a network whose predictor is w - missed."""
        balanced = 2 * math.sqrt(trace * float(np.vdot(linear, linear)))
        if self.ridge:
            return balanced + float(np.vdot(missed, missed)) / self.ridge
        # Sharing each pixel out among the entries of B that read it gives a matrix with this Frobenius norm.
        frobenius = math.sqrt(self.architecture.pixels * float(np.vdot(missed, missed / self.reads)))
        return balanced + 2 * math.sqrt(min(self.patches.side, self.patches.positions)) * frobenius

    @cached_property
    def reads(self) -> Array | float:
        """How many entries of B read each pixel, or 1 if none does."""
        a = self.architecture
        return float(math.prod(a.kernel_size)) if a.is_circulant else np.maximum(a.coverage(), 1.0)
