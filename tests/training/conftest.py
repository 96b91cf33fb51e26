import numpy as np
import pytest
import torch

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_cuda)])
def device(request):
    return request.param


@pytest.fixture
def separable():
    """Make Gaussian samples of a given shape, labelled by a linear rule with a margin."""

    def make(samples, shape, seed=0):
        rng = np.random.default_rng(seed)
        rule = rng.standard_normal(shape)
        rule /= np.linalg.norm(rule)
        x = rng.standard_normal((samples, *shape))
        y = np.sign(np.tensordot(x, rule, len(shape)))
        return x + np.multiply.outer(y, rule), y

    return make
