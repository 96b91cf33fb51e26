"""The preprocessing behind the paper's experiments (Section 5)."""

from numpy.typing import ArrayLike

from numerics.arrays import Array, real_array
from theory.errors import InvalidInput

PIXEL_DEVIATION = {"mnist": 0.3081, "cifar10": 0.5}


def preprocess(images: ArrayLike, recipe: str) -> Array:
    """Return (x/255 - mean)/deviation, minus the mean of each channel of each image.

    `images` holds pixels from 0 to 255, with height and width as its last two axes. `recipe` is "mnist" or
    "cifar10". The data set's mean cancels in the centring, so only its deviation appears.
    """
    if recipe not in PIXEL_DEVIATION:
        raise InvalidInput(f"recipe={recipe!r} is not known; choose from {', '.join(PIXEL_DEVIATION)}")
    x = real_array("images", images)
    if x.ndim < 2:
        raise InvalidInput(f"images has shape {x.shape}; its last two axes must be height and width")
    if x.min() < 0 or x.max() > 255:
        raise InvalidInput(f"images runs from {x.min():g} to {x.max():g}; preprocessing takes raw pixels, 0 to 255")
    centred: Array = x - x.mean(axis=(-2, -1), keepdims=True)
    return centred / (255 * PIXEL_DEVIATION[recipe])
