"""Each form of the samples, against Newton's equation written out in pixels."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from numerics.fourier import hartley
from numerics.learning.features import Features
from numerics.patches import Patches
from numerics.solver.samples import GramForm, NormalEquations, PivotedQr
from theory.architecture import Architecture

SHAPE, FEATURES = (2, 3, 4), 24
FORMS = {
    "gram": GramForm,
    "normal equations": NormalEquations,
    "normal equations in waves": lambda x: NormalEquations(x, hartley(x, SHAPE), hartley(np.eye(FEATURES), SHAPE)),
    "qr": PivotedQr,
}


def matrix_in(samples, scale):
    features = Features(Patches(Architecture.of(SHAPE, 2)), samples)
    return scale * features.gram(features.moved.spectrum(np.random.default_rng(1).standard_normal((3, 8))))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("scale", [1e-60, 1, 1e60])
@pytest.mark.parametrize("spread", [0, 1, 5])
@pytest.mark.parametrize("rough", [False, True])
def test_a_step_solves_the_equation(form, scale, spread, rough):
    """A wide spread of the diagonal, or a scale past float32's range, must not be left to single precision."""
    rng = np.random.default_rng(0)
    x, wanted = rng.standard_normal((40, FEATURES)), rng.standard_normal(40)
    diagonal = scale * 10 ** rng.uniform(-spread, spread, 40)
    expected = np.linalg.solve(x @ matrix_in(NormalEquations(x), scale) @ x.T + np.diag(diagonal), wanted) @ x

    samples = FORMS[form](x)
    matrix = matrix_in(samples, scale)
    solver = samples.factoriser(diagonal, samples.gram_diagonal(matrix) if rough else None)(matrix)
    _, dc = solver.solve(wanted, *np.zeros((2, samples.rank)))
    assert np.abs(samples.signal(dc) - expected).max() <= (1e-3 if rough else 1e-8) * np.abs(expected).max()


def test_waves_make_the_matrix_sparse_and_some_samples_keep_them():
    samples = FORMS["normal equations in waves"](np.random.default_rng(0).standard_normal((80, FEATURES)))
    matrix = matrix_in(samples, 1)
    assert isinstance(matrix, csr_array)
    assert matrix.nnz <= 2 * SHAPE[0] * FEATURES
    many, few = samples.subset(np.arange(0, 80, 2)), samples.subset(np.arange(10))
    np.testing.assert_allclose(many.signal(many.combine(np.ones(40))), samples.x[::2].sum(axis=0), atol=1e-12)
    assert many.sparse
    assert isinstance(few, GramForm)


def test_an_updated_hessian_solves_the_equation_for_a_diagonal_within_a_tenth():
    rng = np.random.default_rng(0)
    x, wanted, diagonal = rng.standard_normal((200, FEATURES)), rng.standard_normal(200), rng.uniform(1, 2, 200)
    samples = FORMS["normal equations in waves"](x)
    matrix, gram = matrix_in(samples, 1), x @ matrix_in(NormalEquations(x), 1) @ x.T
    for _ in range(4):
        diagonal = diagonal * rng.choice([0.3, 1.04, 1.04, 1, 3], 200)
        solver = samples.factoriser(diagonal, samples.gram_diagonal(matrix))(matrix)
        da, dc = solver.solve(wanted, *np.zeros((2, samples.rank)))
        np.testing.assert_allclose(samples.signal(dc), da @ x, atol=1e-3 * np.abs(dc).max())
        assert (np.abs(wanted - gram @ da - diagonal * da) <= 0.1 * diagonal * np.abs(da) + 1e-3).all()
