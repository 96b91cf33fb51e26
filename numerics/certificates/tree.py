"""The proof of a lower bound for a given number of channels, as a search hands it over."""

from dataclasses import dataclass, field

import numpy as np

from numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Leaf:
    """A dual point z, and multipliers M >= 0 with kron(I_C, T(z)) + H^T M H <= I, where T(z) = P(z) P(z)^T / D.

    `dual` is z, of shape (R, *spatial), for a norm. Otherwise it holds signed weights, with z = sum_n dual[n] x[n]. H
    has the listed `rows` of the path to this leaf, as the integers that they are: the path starts with the tree's
    `symmetry` rows, and each split adds one. `multipliers` is M, symmetric, with one row for each of `rows`.
    """

    dual: Array
    rows: tuple[int, ...] = ()
    multipliers: Array = field(default_factory=lambda: np.zeros((0, 0)))


@dataclass(frozen=True, eq=False)
class Split:
    """A cut by a hyperplane: `positive` gains the row `normal`, (C, R K) whole numbers, and `negative` its negative."""

    normal: Array
    positive: "Leaf | Split"
    negative: "Leaf | Split"


@dataclass(frozen=True, eq=False)
class Tree:
    """A partition of the kernels u, (C, R K), into cones H u >= 0, with a dual point for each.

    Channel c is zero at the weights `pivots[:c]`, as a rotation of the channels makes it. Each of the `symmetry` rows,
    (C, R K) whole numbers, is nonzero in one channel only. A channel may have one such row, for its sign. It may have a
    symmetric row and then an antisymmetric one if reversing a kernel changes no cost and keeps the channel's zeros in
    place. With `cross_relations`, the leaves' inequalities hold only on the kernels with w_r * u_s = w_s * u_r. With
    `by_factors`, the leaves are not used, as the checker lists the factors of w itself.

    A bias in the convolution is one more weight of each channel, unless the output's bias is free.
    """

    root: Leaf | Split
    symmetry: tuple[Array, ...] = ()
    pivots: tuple[int, ...] = ()
    cross_relations: bool = False
    by_factors: bool = False
