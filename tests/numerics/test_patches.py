import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from numerics.patches import Patches
from tests.numerics.geometries import architectures, patch_tensor, pooled_architectures


@given(architectures() | pooled_architectures(), st.booleans())
def test_every_product_is_that_of_the_definition(architecture, by_fft):
    rng, patches = np.random.default_rng(0), Patches(architecture)
    patches.prefers_fft = lambda channels: by_fft
    z = rng.normal(size=architecture.shape)
    conv = rng.normal(size=(2, architecture.inputs, *architecture.kernel_size))
    linear = rng.normal(size=(2, *architecture.positions))
    tensor, u, v = patch_tensor(architecture), conv.reshape(2, -1), linear.reshape(2, -1)
    matrix = tensor @ z.ravel()
    assert patches.matrix(z) == pytest.approx(matrix)
    assert patches.hidden(conv, z[None]).reshape(2, -1) == pytest.approx(u @ matrix)
    assert patches.conv_gradient(z, linear).reshape(2, -1) == pytest.approx(v @ matrix.T)
    assert patches.predictor(conv, linear).ravel() == pytest.approx(np.tensordot(u.T @ v, tensor))
    assert patches.operator.toarray() == pytest.approx(tensor.reshape(-1, z.size).T)
    assert patches.gram(z) == pytest.approx(matrix @ matrix.T)
    assert patches.spectral_norm(z) == pytest.approx(np.linalg.norm(matrix, 2))
