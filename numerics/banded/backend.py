"""The `Convolution` for any padding, stride, dilation and pool."""

import math
from functools import cached_property

import numpy as np

from numerics.arrays import Array
from numerics.banded.band import Band
from numerics.banded.constraint import PixelConstraint
from numerics.banded.domain import STEPS_WITH_METRIC, PixelDomain
from numerics.banded.elimination import PixelElimination
from numerics.banded.routes import newton_routes
from numerics.convolution import Convolution, Route, RouteName
from numerics.machine import Cost
from numerics.mixtures import row_lengths

_COPIES = 16  # arrays of the size of an input and a linear layer that a descent keeps for each kernel
_REFINEMENTS = 6  # each one gains three digits or more where S is regular
_REFINEMENT_TOLERANCE = 1e-7
_ROUNDING = 1e-15  # a predictor is right once each of its rows is this close


class Banded(Convolution):
    """S(G) joins two pixels only if one patch, or one window of them, holds both, so it is a banded matrix."""

    @cached_property
    def band(self) -> Band:
        """The layout of S."""
        return Band(self.architecture)

    def eliminate(self, conv: Array, ridge: float = 0.0) -> PixelElimination:
        return PixelElimination(self, self.band, conv, ridge)

    def least_linear(self, conv: Array, w: Array) -> Array:
        # Iterative refinement: each pass solves for what the predictor still misses, until that stops halving.
        elimination, lengths = self.eliminate(conv), row_lengths(w)
        linear = np.zeros((len(conv), *self.architecture.positions))
        residual, error = w, math.inf
        for _ in range(_REFINEMENTS):
            refined = linear + self.hidden(conv, elimination.solve(residual, _REFINEMENT_TOLERANCE))
            residual = w - self.predictor(conv, refined)
            previous, error = error, float((row_lengths(residual) / lengths).max())
            if error < previous:
                linear = refined
            if not _ROUNDING < error < previous / 2:
                break
        return linear

    def linear_layer(self, conv: Array, y: Array) -> Array:
        return self.hidden(conv, y)

    def newton_routes(self, samples: int = 0) -> list[Route]:
        return newton_routes(self.band, samples)

    def constraint(self, route: RouteName) -> PixelConstraint:
        return PixelConstraint(self, self.band)

    def domain(self) -> PixelDomain:
        return PixelDomain(self, self.band)

    def gradient_cost(self, channels: int) -> Cost:
        entries = channels * (self.conv_positions + math.prod(self.architecture.shape))
        return Cost(STEPS_WITH_METRIC * 2 * self.work(channels), 8 * _COPIES * entries)

    @property
    def signal_entries(self) -> int:
        return self.side * self.conv_positions
