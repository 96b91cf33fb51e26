"""The norm and its prox by formula: for patches that do not overlap, a kernel of the input's size, or a global pool."""

import math

import numpy as np

from numerics import pairwise
from numerics.arrays import Array, binary_scale
from numerics.circulant.blocks import FrequencyBlocks, block_columns
from numerics.convolution import Convolution, Realisation
from numerics.fourier import from_half_spectrum, half_spectrum, half_spectrum_weights
from numerics.programs.problem import NormBracket, Problem
from numerics.solver.bracket import Bracket

# Singular values and Fourier coefficients below these shares of the largest may be rounding, and their directions get
# no full dual weight. The upper bounds still count them.
_RANK_NOISE = 1e-14
_SPECTRUM_NOISE = 2.0**-52


def by_formula(problem: Problem) -> NormBracket | None:
    """Return the optimum, if the architecture has a formula for it."""
    if problem.convolution.is_full_size:
        return full_kernel_optimum(problem.w, problem.ridge)
    columns = block_columns(problem.architecture)
    if columns is not None:
        return _block_optimum(problem, columns)
    if _has_disjoint_patches(problem.convolution):
        return _disjoint_optimum(problem)
    return None


def full_kernel_optimum(w: Array, ridge: float = 0.0) -> NormBracket:
    """Return Theorem 12's optimum for K = D and w of shape (R, *spatial), with one channel.

    With n[d] = |W^[:, d]|_2: U^ = W^ / sqrt(n) and V^ = sqrt(n) (eq. 30), and z^ = W^ / n, reading 0 / 0 as 0. A ridge
    takes itself off each n[d] first.
    """
    scale, spatial = binary_scale(w), w.shape[1:]
    spectrum = half_spectrum(w / scale, spatial)
    sizes = np.linalg.norm(spectrum, axis=0, keepdims=True)
    threshold = ridge / scale
    kept = np.maximum(sizes - threshold, 0)
    cost = 2 * scale * float((kept * half_spectrum_weights(spatial[-1])).sum())

    significant = sizes > _SPECTRUM_NOISE * sizes.max()
    direction = np.divide(spectrum, np.maximum(sizes, threshold), out=np.zeros_like(spectrum), where=significant)
    root = math.sqrt(scale) * np.sqrt(kept * significant)
    conv = from_half_spectrum(direction * root, spatial)[None]
    linear = from_half_spectrum(root + 0j, spatial)
    return _bracket(w, ridge, from_half_spectrum(direction, spatial), conv, linear, cost)


def _block_optimum(problem: Problem, columns: int) -> NormBracket:
    """Theorem 12 with a matrix at each frequency, whose singular values take the place of n[d]."""
    blocks, root = FrequencyBlocks(problem.architecture, problem.w), math.sqrt(columns)
    values, threshold = blocks.values, root * problem.ridge
    kept = np.maximum(values - threshold, 0)
    significant = values > _RANK_NOISE * values.max()
    weights = np.divide(values, np.maximum(values, threshold), out=np.zeros_like(values), where=significant)
    conv = blocks.kernels(np.sqrt(root * kept))
    return _bracket(problem.w, problem.ridge, blocks.signal(root * weights), conv, None, 2 * root * blocks.total(kept))


def least_squares_bracket(problem: Problem) -> NormBracket:
    """Return the bracket from the X of least Frobenius norm that realises w, for a problem without a ridge.

    It is closed where B* acts on the rows and on the columns of X separately, as under a global pool. Every other X is
    then this one plus a part that a projection on each side removes, and projections lower the nuclear norm.
    """
    a, convolution, w = problem.architecture, problem.convolution, problem.w
    left, values, right = pairwise.svd(convolution.spread(w))
    roots = np.sqrt(values)[:, None]
    conv, linear = (roots * left.T).reshape(-1, a.inputs, *a.kernel_size), (roots * right).reshape(-1, *a.positions)
    upper = 2 * float(values.sum()) + convolution.norm_bound(w - convolution.predictor(conv, linear))

    significant = values > max(_RANK_NOISE, convolution.relative_rounding) * values[0]
    z = convolution.shared(convolution.adjoint(left * significant @ right))
    lower, multiple = problem.lower_bound(w, z, convolution.spectral_bound(z) ** 2)
    return Bracket(lower, upper, multiple * z, Realisation(conv, linear))


def _has_disjoint_patches(convolution: Convolution) -> bool:
    """Say whether B reads no pixel twice, and its zeros of padding fill whole rows and columns."""
    if convolution.architecture.pool is not None or np.max(convolution.reads) > 1:
        return False
    a = convolution.architecture
    for axis in range(len(a.spatial)):
        inside = a.reads(axis) >= 0
        if inside.sum() != inside.any(axis=0).sum() * inside.any(axis=1).sum():
            return False
    return True


def _disjoint_optimum(problem: Problem) -> NormBracket:
    """Theorem 11, with the patches as channels: only X = D B(w) realises w, and a ridge lowers its singular values."""
    a, convolution, ridge = problem.architecture, problem.convolution, problem.ridge
    left, values, right = pairwise.svd(convolution.matrix(problem.w))
    kept = a.pixels * np.maximum(values - ridge, 0)
    conv = (left * np.sqrt(kept)).T.reshape(-1, a.inputs, *a.kernel_size)

    significant = values > _RANK_NOISE * values[0]
    weights = np.divide(values, np.maximum(values, ridge), out=np.zeros_like(values), where=significant)
    dual = a.pixels * convolution.adjoint(left * weights @ right)
    return _bracket(problem.w, ridge, dual, conv, convolution.linear_layer(conv, dual), 2 * float(kept.sum()))


def _bracket(w: Array, ridge: float, dual: Array, conv: Array, linear: Array | None, cost: float) -> NormBracket:
    """Return the bracket from an optimal dual point z, and a network of this cost whose predictor is w - ridge z."""
    penalty = ridge * pairwise.inner(dual, dual) if ridge else 0.0
    network = Realisation(conv, linear, ridge * dual if ridge else 0.0)
    return Bracket(2 * pairwise.inner(dual, w) - penalty, cost + penalty, dual, network)
