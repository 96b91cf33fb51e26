"""The preprocessing behind the paper's experiments (Section 5)."""

from numpy.typing import ArrayLike

from numerics.arrays import Array, real_array
from theory.architecture import Shape
from theory.errors import InvalidInput

PIXEL_DEVIATION = {"mnist": 0.3081, "cifar10": 0.5}

_IMAGE_SHAPES = ((28, 28), (32, 32))  # of MNIST and of CIFAR-10
_GREY_OR_RGB = (1, 3)
_MOST_CHANNELS = 4  # RGB with transparency
_LARGEST_SCALED_PIXEL = 4  # pixels that were divided by 255 and then by a deviation stay below this


def preprocess(images: ArrayLike, recipe: str) -> Array:
    """Return (x/255 - mean)/deviation, minus the mean of each channel of each image.

    `images` holds raw pixels from 0 to 255, with shape (N, channels, height, width) or (N, height, width). `recipe` is
    "mnist" or "cifar10". The data set's mean cancels in the centring, so only its deviation appears. Pixels that are
    already scaled, images with their channels last and flat rows raise `InvalidInput`.
    """
    if recipe not in PIXEL_DEVIATION:
        raise InvalidInput(f"recipe={recipe!r} is not known; choose from {', '.join(PIXEL_DEVIATION)}")
    x = real_array("images", images)
    _check_layout(x.shape)
    _check_range(x)
    centred: Array = x - x.mean(axis=(-2, -1), keepdims=True)
    return centred / (255 * PIXEL_DEVIATION[recipe])


def _check_layout(shape: Shape) -> None:
    """Refuse a shape whose last two axes may be something other than height and width."""
    if _has_channels_last(shape):
        cause = "its channels seem to be last; move them with np.moveaxis(images, -1, -3)"
    elif _has_flat_rows(shape):
        cause = "its images seem to be flat rows; reshape them"
    else:
        return
    raise InvalidInput(f"images has shape {shape}, and {cause}. Preprocessing takes (N, channels, height, width)")


def _has_channels_last(shape: Shape) -> bool:
    if len(shape) < 3 or shape[-1] > _MOST_CHANNELS:
        return False
    if len(shape) == 3:  # one image of shape (height, width, channels)
        return shape[-2] > _MOST_CHANNELS
    channels, _, width = shape[-3:]
    return channels > _MOST_CHANNELS or (width in _GREY_OR_RGB and channels not in _GREY_OR_RGB)


def _has_flat_rows(shape: Shape) -> bool:
    if len(shape) < 3:
        return shape not in _IMAGE_SHAPES
    height, width = shape[-2:]
    if len(shape) == 3 and height <= _MOST_CHANNELS:  # a row for each channel, as in (N, 3, 1024)
        return height == 1 or width > _MOST_CHANNELS**2
    return 1 in (height, width)


def _check_range(x: Array) -> None:
    least, largest = x.min(), x.max()
    has_fractions = bool((x != x.round()).any())
    is_scaled = largest == 1 or (has_fractions and largest < _LARGEST_SCALED_PIXEL)
    if least < 0 or largest > 255 or is_scaled:
        raise InvalidInput(
            f"images runs from {least:g} to {largest:g}; preprocessing takes raw pixels, 0 to 255, "
            "so multiply pixels from 0 to 1 by 255"
        )
