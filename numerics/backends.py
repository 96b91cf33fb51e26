"""The one place that decides whether a convolution is worked with in frequencies or in pixels."""

from numerics.banded.backend import Banded
from numerics.circulant.backend import Circulant
from numerics.convolution import Convolution
from theory.architecture import Architecture


def convolution_for(architecture: Architecture) -> Convolution:
    """Return the back end for an architecture. `Banded` would serve them all, but is far slower on the paper's.

    >>> type(convolution_for(Architecture.of((1, 8), 3))).__name__
    'Circulant'
    >>> type(convolution_for(Architecture.of((1, 8), 3, padding="same"))).__name__
    'Banded'
    """
    return Circulant(architecture) if architecture.is_circulant else Banded(architecture)
