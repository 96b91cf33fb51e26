"""Both back ends against the definition of the convolution."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from numerics.backends import convolution_for
from tests.numerics.geometries import architectures, patch_tensor
from theory.architecture import Architecture

CIRCULANT = [Architecture.of(*case) for case in [((1, 7), 3), ((2, 6), 6), ((3, 4, 5), (2, 3)), ((2, 3, 4), 1)]]
ARCHITECTURES = st.sampled_from(CIRCULANT) | architectures().filter(lambda a: a.coverage().any())


def hidden_matrix(a, conv):
    """Return the matrix of y -> U B(y)."""
    return np.tensordot(conv.reshape(len(conv), -1), patch_tensor(a), 1).reshape(-1, np.prod(a.shape))


@given(ARCHITECTURES)
def test_one_elimination_solves_for_several_predictors(a):
    rng, convolution = np.random.default_rng(0), convolution_for(a)
    conv, w = rng.normal(size=(2, a.inputs, *a.kernel_size)), rng.normal(size=(3, *a.shape)) * convolution.read
    hidden = hidden_matrix(a, conv)
    wanted = np.linalg.solve(hidden.T @ hidden + 0.1 * np.eye(w[0].size), w.reshape(3, -1).T).T
    assert convolution.eliminate(conv, 0.1).solve(w).reshape(3, -1) == pytest.approx(wanted, abs=1e-6)


@given(ARCHITECTURES)
def test_the_least_linear_layer_is_the_pseudoinverses(a):
    rng, convolution = np.random.default_rng(0), convolution_for(a)
    conv, w = rng.normal(size=(a.side + 3, a.inputs, *a.kernel_size)), rng.normal(size=a.shape) * convolution.read
    wanted = np.linalg.lstsq(hidden_matrix(a, conv).T, w.ravel())[0]
    assert convolution.least_linear(conv, w).ravel() == pytest.approx(wanted, abs=1e-9)


@given(ARCHITECTURES)
def test_a_domain_has_the_convolutions_products(a):
    rng, convolution = np.random.default_rng(0), convolution_for(a)
    conv, z = rng.normal(size=(2, a.inputs, *a.kernel_size)), rng.normal(size=a.shape)
    linear, domain = convolution.hidden(conv, z), convolution.domain()
    u, y = domain.from_conv(conv), domain.from_signal(z)
    v = domain.hidden(u, y)
    assert domain.inner(v, v) == pytest.approx(np.vdot(linear, linear))
    assert domain.to_signal(domain.predictor(u, v)) == pytest.approx(convolution.predictor(conv, linear))
    assert domain.to_conv(domain.conv_gradient(y, v)) == pytest.approx(convolution.conv_gradient(z, linear))
    assert domain.work > 0
