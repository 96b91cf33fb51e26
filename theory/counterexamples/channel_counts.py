"""How many channels a network needs to attain the SDP, proved from a dual point, in any architecture.

Let P be the matrix of the patches of z, over sqrt(D), with P P^T <= I. Any network for w has

    cost - 2 <z, w> = sum_c |v_c - P^T u_c|^2 + u_c^T (I - P P^T) u_c.

So at the cost 2 <z, w>, the kernels are U = E A for a basis E of the eigenspace of 1, and V = P^T U. The predictor is
then linear in S = A A^T. If only one S gives w, and it is positive definite, the cost is attained with rank(S) channels
and with no fewer. Networks of bounded cost form a compact set, so fewer channels cost strictly more, or miss w.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
import sympy

from theory.architecture import Architecture, KernelSize
from theory.arithmetic.balls import precision
from theory.counterexamples.inequalities import Expr, require
from theory.counterexamples.radicals import exact
from theory.counterexamples.witnesses import KERNEL_SIZE, SEPARATIONS
from theory.networks import rank

ROOT2 = sympy.sqrt(2)


class Witness(NamedTuple):
    """A predictor, (R, *spatial), and the direction of an optimal dual point for it."""

    architecture: Architecture
    w: Any
    direction: Any


def _witness(w: Any, direction: Any, kernel_size: KernelSize, **geometry: Any) -> Witness:
    return Witness(Architecture.of(np.shape(w), kernel_size, **geometry), w, direction)


OVERLAP = _witness(((1, 1, 0), (0, 1, 1)), ((1 + ROOT2, 1, 1 - ROOT2), (1 - ROOT2, 1, 1 + ROOT2)), 2)
WITNESSES = (
    OVERLAP,
    _witness(((0, 1, 1, 0),), ((-1, 2, 2, -1),), 2, padding="valid"),
    _witness(((1, 0, 1),), ((1, 0, 1),), 2, padding="valid"),
    _witness(((1, 0, 1, 0, 1),), ((2, 0, 1, 0, 2),), 3, padding="same"),
    _witness(((1, 0, 0, 1),), ((1, 0, 0, 1),), 2, stride=2),
    # The first spatial axis of these lists the outputs.
    _witness((((0, 2, 0, 1), (1, 0, -2, 0)),), (((0, 1, 0, 1), (1, 0, -1, 0)),), (1, 3), padding="valid"),
    _witness((((2, 1, 0, 1),),), (((1, 0, 0, 0),),), (1, 2), pool=(1, 2)),
)


@functools.cache
@precision()
def optimal_channels(witness: Witness) -> tuple[Expr, int]:
    """Prove and return the SDP's value and the least number of channels that attain it, or raise `InvalidProof`."""
    net, w, z = witness.architecture, exact(witness.w), exact(witness.direction)
    table = net.patches()  # an index of -1 is a zero of padding, so a 0 is appended to each row of z
    pool = _pool_matrix(net)
    patches = sympy.Matrix(np.concatenate([np.append(part, 0)[table] for part in z])) * pool
    gram = (patches * patches.T).expand()
    top = max(gram.eigenvals())
    basis = sympy.Matrix.hstack(*(gram - top * sympy.eye(gram.rows)).nullspace(simplify=True))
    mixing = sympy.Matrix(basis.cols, basis.cols, lambda i, j: sympy.Symbol(f"s{min(i, j)}_{max(i, j)}"))
    products = np.array(basis * mixing * basis.T * patches * pool.T).reshape(net.inputs, *table.shape)
    predictor = np.zeros((net.inputs, net.pixels + 1), dtype=object)
    for row, terms in zip(predictor, products, strict=True):
        np.add.at(row, table, terms)
    unknowns = sorted(mixing.free_symbols, key=str)
    solutions = sympy.linsolve([sympy.expand(x) for x in predictor[:, :-1].ravel() - w.ravel()], unknowns)
    require(len(solutions) == 1 and not solutions.free_symbols, "exactly one S gives the predictor")
    solved = mixing.subs(dict(zip(unknowns, next(iter(solutions)), strict=True)))
    require(bool(solved.is_positive_definite), "that S is positive definite")
    return sympy.expand(2 * sympy.sqrt(net.pixels / top) * (z * w).sum()), int(basis.cols)


def _pool_matrix(net: Architecture) -> Any:
    """Return the matrix that averages the convolution's flat positions over the pool's windows."""
    if net.pool is None:
        return sympy.eye(math.prod(net.positions))
    axes = [
        [[sympy.Rational(int(start <= m < stop), divisor) for start, stop, divisor in windows] for m in range(count)]
        for windows, count in zip(net.pool, net.conv_positions, strict=True)
    ]
    return sympy.kronecker_product(*map(sympy.Matrix, axes))


def stored_witness(w: Any, architecture: Architecture) -> Witness | None:
    """Return what is stored for a predictor of shape (R, *spatial), if anything is."""
    return next((x for x in WITNESSES if x.architecture == architecture and np.array_equal(x.w, w)), None)


def channels_needed(w: Any, architecture: Architecture) -> int:
    """Return a proved lower bound on the channels that attain the SDP: by a stored witness, or else by Lemma 8."""
    if witness := stored_witness(w, architecture):
        return optimal_channels(witness)[1]
    if architecture.is_circulant and architecture.kernel_size == KERNEL_SIZE:
        for index, stored in enumerate(SEPARATIONS):
            if np.array_equal(w, [stored.image.astype(int)]):
                return _separated(index)
    return math.ceil(rank(w) / math.prod(architecture.kernel_size))


@functools.cache
@precision()
def _separated(index: int) -> int:
    return 2 if SEPARATIONS[index].least_cost(1) > SEPARATIONS[index].sdp else 1
