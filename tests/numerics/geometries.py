"""Small architectures of every kind, and their convolution written out from its definition."""

import itertools
from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from theory.architecture import Architecture


@st.composite
def architectures(draw, most_inputs=3):
    axes = draw(st.integers(1, 3))
    padding = draw(st.sampled_from(["circular", "valid", "same", "full", "pairs"]))
    spatial, kernel, stride, dilation, pairs = [], [], [], [], []
    for _ in range(axes):
        size, step = draw(st.integers(1, (9, 4, 3)[axes - 1])), draw(st.integers(1, 3))
        pair = draw(st.tuples(st.integers(0, 3), st.integers(0, 3)))
        room = {"circular": size, "valid": (size - 1) // step + 1, "pairs": (size + sum(pair) - 1) // step + 1}
        kernel.append(draw(st.integers(1, min((4, 3, 2)[axes - 1], room.get(padding, 4)))))
        spatial.append(size)
        dilation.append(step)
        stride.append(draw(st.sampled_from([1, 1, 2, 3])))
        pairs.append(pair)
    shape = (draw(st.integers(1, most_inputs)), *spatial)
    return Architecture.of(shape, kernel, pairs if padding == "pairs" else padding, stride, dilation)


@st.composite
def pooled_architectures(draw, most_inputs=3):
    """On each axis, windows side by side, one window, evenly spaced windows, or any windows at all."""
    a, pool = draw(architectures(most_inputs)), []
    for count in a.positions:
        length, step = draw(st.integers(1, count)), draw(st.integers(1, 3))
        even = [(start, start + length, length) for start in range(0, count - length + 1, step)]
        ends = st.lists(st.integers(0, count), min_size=2, max_size=2, unique=True).map(sorted)
        uneven = st.lists(st.builds(lambda pair, by: (*pair, by), ends, st.integers(1, 4)), min_size=1, max_size=4)
        pool.append(draw(st.one_of(st.just(min(2, count)), st.sampled_from([length, "global", even]), uneven)))
    return Architecture.of(a.shape, a.kernel_size, **a.keywords, pool=pool)


def pool_matrix(a):
    """Return the matrix that takes the convolution's flat positions to the pool's windows."""
    matrix = np.zeros((*a.conv_positions, *a.positions))
    for place in np.ndindex(a.positions):
        windows = [a.pool[axis][index] if a.pool else (index, index + 1, 1) for axis, index in enumerate(place)]
        inside = [slice(start, stop) for start, stop, _ in windows]
        matrix[(*inside, *place)] = 1 / np.prod([divisor for _, _, divisor in windows])
    return matrix.reshape(np.prod(a.conv_positions), -1)


def patch_tensor(a):
    """Return the array, (R K, M, R D), that takes a flat input to its patches over sqrt(D)."""
    if a.outputs is not None:
        one = patch_tensor(a.one_output)
        return np.einsum("kqp,mn->kmqnp", one, np.eye(a.outputs)).reshape(a.side, a.outputs * one.shape[1], -1)
    if a.pool is not None:
        return np.einsum("kmp,mq->kqp", patch_tensor(replace(a, pool=None)), pool_matrix(a))
    tensor = np.zeros((a.inputs, *a.kernel_size, *a.positions, *a.shape))
    for r, tap, position in itertools.product(range(a.inputs), np.ndindex(a.kernel_size), np.ndindex(a.positions)):
        pixel = np.multiply(position, a.stride) + np.multiply(tap, a.dilation)
        pixel = pixel % a.spatial if a.padding == "circular" else pixel - [before for before, _ in a.padding]
        if (pixel >= 0).all() and (pixel < a.spatial).all():
            tensor[(r, *tap, *position, r, *pixel)] = a.pixels**-0.5
    return tensor.reshape(a.side, -1, a.inputs * a.pixels)


def rank_in_own_units(w):
    """Return the rank of w once each input channel has size 1. A channel near underflow counts in any case."""
    rows = w.reshape(len(w), -1)
    peaks = np.abs(rows).max(axis=1)
    strong = peaks > 1e-290
    return int((~strong).sum()) + (np.linalg.matrix_rank(rows[strong] / peaks[strong, None]) if strong.any() else 0)


def row_errors(found, w):
    """Return each input channel's error, relative to its own size."""
    errors, peaks = (np.abs(array).reshape(len(w), -1).max(axis=1) for array in (found - w, w))
    return errors / np.where(peaks > 0, peaks, 1)


def reference_norm(w, a):
    """Return twice the least nuclear norm of a matrix that realises w, from CVXPY and the definition alone."""
    import cvxpy as cp

    tensor = patch_tensor(a)
    x = cp.Variable(tensor.shape[:2])
    realises = tensor.reshape(-1, w.size).T @ cp.vec(x, order="C") == w.ravel()
    return 2 * cp.Problem(cp.Minimize(cp.normNuc(x)), [realises]).solve("SCS", eps=1e-8, max_iters=50_000)
