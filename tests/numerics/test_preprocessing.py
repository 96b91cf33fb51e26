import numpy as np
import pytest

from numerics import InvalidInput, preprocess


def pixels(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)


@pytest.mark.parametrize("shape", [(28, 28), (5, 8, 8), (3, 32, 32), (5, 1, 28, 28), (5, 3, 32, 3), (2, 6, 8, 8)])
@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float64])
def test_raw_pixels_of_any_dtype_are_centred_image_by_image(shape, dtype):
    x = pixels(*shape)
    expected = (x - x.mean((-2, -1), keepdims=True)) / 127.5
    np.testing.assert_allclose(preprocess(x.astype(dtype), "cifar10"), expected, atol=1e-14)


@pytest.mark.parametrize(
    "shape", [(5, 32, 32, 3), (5, 28, 28, 1), (5, 8, 8, 4), (5, 8, 8, 2), (32, 32, 3), (5, 4, 4, 3)]
)
def test_channels_last_are_refused(shape):
    with pytest.raises(InvalidInput, match="channels seem to be last"):
        preprocess(pixels(*shape), "cifar10")


@pytest.mark.parametrize(
    "shape", [(784,), (128, 784), (64, 64), (5, 1, 784), (5, 3, 1024), (5, 1, 1, 784), (5, 1, 784, 1)]
)
def test_flat_rows_are_refused(shape):
    with pytest.raises(InvalidInput, match="flat rows"):
        preprocess(pixels(*shape), "mnist")


@pytest.mark.parametrize("scale", [lambda x: x / 255, lambda x: x / 250, lambda x: x / 255 / 0.3081, lambda x: x > 127])
def test_scaled_pixels_are_refused(scale):
    with pytest.raises(InvalidInput, match="raw pixels"):
        preprocess(scale(pixels(5, 8, 8)), "mnist")
