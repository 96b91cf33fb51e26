import numpy as np
import pytest
from hypothesis import given

from numerics.banded.band import Band
from tests.numerics.geometries import architectures, patch_tensor


@given(architectures().filter(lambda a: a.coverage().any()))
def test_the_band_holds_the_matrix_of_the_definition(a):
    rng, band = np.random.default_rng(0), Band(a)
    conv = rng.normal(size=(a.side + 3, a.side))
    hidden = np.tensordot(conv, patch_tensor(a), 1).reshape(-1, np.prod(a.shape))[:, band.order]
    stored = band.matrix(conv.T @ conv)
    assert stored.shape[1] <= band.width
    np.testing.assert_allclose(band.dense(stored), np.tril(hidden.T @ hidden), atol=1e-11)
    columns = hidden.T.copy()
    band.factor(conv.T @ conv).forward_all(columns)
    assert np.abs(columns @ columns.T - np.eye(len(columns))).max() == pytest.approx(0, abs=1e-9)
