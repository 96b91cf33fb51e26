"""The norm and its prox where they have a formula: patches that do not overlap, and a kernel of the input's size."""

import math
from typing import NamedTuple

import numpy as np

from numerics.arrays import Array, binary_scale
from numerics.fourier import from_half_spectrum, half_spectrum
from numerics.programs.problem import Problem, Witnesses
from theory.architecture import Architecture

# Singular values and Fourier coefficients below these shares of the largest are rounding noise, and get no dual weight.
_RANK_NOISE = 1e-14
_SPECTRUM_NOISE = 2.0**-52


class Optimum(NamedTuple):
    """A least-cost network, `conv` (C, R, *kernel) and `linear` (C, *spatial), and a dual point z, (R, *spatial).

    z is feasible and 2 <z, w> equals the network's cost, which is what makes both optimal.
    """

    conv: Array
    linear: Array
    dual: Array


def by_formula(problem: Problem) -> Witnesses | None:
    """Return the optimum, if the architecture has a formula for it."""
    a, w, ridge = problem.architecture, problem.w, problem.ridge
    if a.is_circulant and a.kernel_size == a.spatial:
        conv, linear, dual = full_kernel_optimum(w, ridge)
        cost = float(np.vdot(conv, conv) + np.vdot(linear, linear))
    elif has_disjoint_patches(a):
        conv, cost, dual = _disjoint_optimum(problem)
    else:
        return None
    paid = ridge * float(np.vdot(dual, dual))
    return Witnesses(2 * float(np.vdot(dual, w)) - paid, cost + paid, dual, conv, dual)


def has_disjoint_patches(a: Architecture) -> bool:
    """Say whether B reads no pixel twice, and its zeros of padding fill whole rows and columns."""
    if a.is_circulant:
        return max(a.kernel_size) == 1
    if a.coverage().max() > 1:
        return False
    tables = (a.reads(axis) >= 0 for axis in range(len(a.spatial)))
    return all(table.sum() == table.any(axis=0).sum() * table.any(axis=1).sum() for table in tables)


def _disjoint_optimum(problem: Problem) -> tuple[Array, float, Array]:
    """Theorem 11, with the patches as channels: only X = D B(w) realises w, and a ridge lowers its singular values."""
    a, patches = problem.architecture, problem.patches
    left, values, right = np.linalg.svd(patches.matrix(problem.w), full_matrices=False)
    weights = np.where(
        values > _RANK_NOISE * values[0], values / np.maximum(values, problem.ridge or values[0] * _RANK_NOISE), 0
    )
    kept = a.pixels * np.maximum(values - problem.ridge, 0)
    conv = (left * np.sqrt(kept)).T.reshape(-1, a.inputs, *a.kernel_size)
    return conv, 2 * float(kept.sum()), a.pixels * patches.adjoint(left * weights @ right)


def full_kernel_optimum(w: Array, ridge: float = 0.0) -> Optimum:
    """Return Theorem 12's optimum for K = D and w of shape (R, *spatial), with one channel.

    With n[d] = |W^[:, d]|_2: U^ = W^ / sqrt(n) and V^ = sqrt(n) (eq. 30), and z^ = W^ / n, reading 0 / 0 as 0. A ridge
    takes itself off each n[d] first.
    """
    scale, spatial = binary_scale(w), w.shape[1:]
    spectrum = half_spectrum(w / scale, spatial)
    size = np.linalg.norm(spectrum, axis=0, keepdims=True)
    size[size <= _SPECTRUM_NOISE * size.max()] = 0
    direction = np.divide(spectrum, np.maximum(size, ridge / scale), out=np.zeros_like(spectrum), where=size > 0)
    share = math.sqrt(scale) * np.sqrt(np.maximum(size - ridge / scale, 0))
    conv, linear, dual = (from_half_spectrum(part, spatial) for part in (direction * share, share + 0j, direction))
    return Optimum(conv[None], linear, dual)
