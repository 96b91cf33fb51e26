"""The cells' interior-point method, against the same relaxation in CVXPY."""

import cvxpy as cp
import numpy as np
import pytest

from numerics.narrow import relaxation
from numerics.narrow.kernel_matrix import KernelMatrix
from numerics.narrow.programs import Norm
from numerics.patches import Patches
from theory.architecture import Architecture


def reference(patches, w, rows):
    """Return the least tr G + tr Q with [[G, X], [X^T, Q]] positive semidefinite, B*(X) = w and H G H^T >= 0."""
    side = patches.side
    whole = cp.Variable((side + patches.positions,) * 2, PSD=True)
    realised = patches.operator @ cp.vec(whole[:side, side:], order="C") == w.ravel()
    return cp.Problem(cp.Minimize(cp.trace(whole)), [realised, rows @ whole[:side, :side] @ rows.T >= 0]).solve(
        "CLARABEL"
    )


@pytest.mark.parametrize(
    ("shape", "kernel", "padding"), [((1, 3, 4), 2, "circular"), ((2, 5), 2, "circular"), ((1, 6), 4, "same")]
)
def test_a_stack_of_cells_reaches_each_ones_optimum(monkeypatch, shape, kernel, padding):
    rng = np.random.default_rng(0)
    patches, w = Patches(Architecture.of(shape, kernel, padding)), rng.normal(size=shape)
    rows = rng.normal(size=(3, 5, 4))
    rows *= np.sign(rows[:, :, :1]) / np.linalg.norm(rows, axis=2, keepdims=True)  # each cone holds the first axis
    rows[1, 3:] = rows[2, 1:] = 0  # cells with fewer rows are padded
    expected = np.array([reference(patches, w, each) for each in rows])

    program = Norm.of(patches, w)
    matrix = KernelMatrix(program, np.eye(4)[:, None], in_lags=True)
    monkeypatch.setattr(relaxation, "_LEAST_ACCURACY", 1e-8)
    start = relaxation.Cells.start(matrix, rows, expected.min() / 2, program.variables(w) / 4)
    relaxed = relaxation.relax(start, expected / 2, 2 * expected.max())
    assert [dual.bound for dual in relaxed.duals] == pytest.approx(expected, rel=1e-6)
    assert expected[0] > expected[2] * (1 + 1e-4)  # the rows matter
