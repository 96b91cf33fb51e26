"""Reading one field of a certificate, or raising InvalidCertificate with its name."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from theory.arithmetic.dyadic import Integers
from theory.certificates.problem import Floats, InvalidCertificate


def field(mapping: Any, name: str) -> Any:
    """Return a field that must be there."""
    if not isinstance(mapping, Mapping) or name not in mapping:
        raise InvalidCertificate(f'the certificate has no "{name}"')
    return mapping[name]


def flag(mapping: Any, name: str) -> bool:
    """Return a field that holds true or false."""
    value = field(mapping, name)
    if not isinstance(value, bool):
        raise InvalidCertificate(f'"{name}" must be true or false')
    return value


def number(mapping: Any, name: str) -> float:
    """Return a field that holds one finite float."""
    return float(numbers(mapping, name, ()))


def numbers(mapping: Any, name: str, shape: tuple[int | None, ...]) -> Floats:
    """Return a field as a read-only array of the given shape, where None stands for any positive length."""
    value = field(mapping, name)
    try:
        given = np.array(value, dtype=object)
        kinds = set(map(type, given.ravel()))
        numeric = all(kind is not bool and issubclass(kind, int | float) for kind in kinds)
        array = given.astype(np.float64) if numeric else None
    except (ValueError, OverflowError):
        array = None
    # A large int may have been rounded.
    if array is None or not np.isfinite(array).all() or (kinds != {float} and np.any(given != array.astype(object))):
        raise InvalidCertificate(f'"{name}" must hold finite float64 numbers, in rows of equal length')
    fits = array.ndim == len(shape) and all(n in (m, None) for n, m in zip(shape, array.shape, strict=True))
    if not fits or not array.size:
        wanted = ", ".join("any" if n is None else str(n) for n in shape)
        raise InvalidCertificate(f'"{name}" has shape {array.shape}, not ({wanted})')
    array.setflags(write=False)
    return array


def integers(mapping: Any, name: str, shape: tuple[int | None, ...]) -> Integers:
    """Return a field of whole numbers, as Python's ints."""
    array = numbers(mapping, name, shape)
    if (array != np.round(array)).any() or np.abs(array).max() > 2**53:
        raise InvalidCertificate(f'"{name}" must hold whole numbers, of at most 2^53 in size')
    return array.astype(np.int64).astype(object)
