"""The one rule that turns the labels of two classes into +1 and -1, in the library and in every kind of file.

1. If every label is a number, or text that spells one, then the larger number is +1. True and False spell 1 and 0,
   and a bare + and - spell +1 and -1.
2. Otherwise the labels are words, and the later in the alphabet is +1. Letter case and outer spaces do not count.
3. A missing label is an error: None, NaN, a masked entry, empty text, or a mark such as NA, null or ?.
"""

import math
import numbers
import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from numerics.arrays import Array, refuse_masked
from theory.architecture import Indices
from theory.errors import InvalidInput

# What numpy, pandas, R and spreadsheets write for a missing value. "none" is left out, since it often names a class.
_MISSING = re.compile(r"|[-+]?(nan|inf|infinity)|n/?a|<na>|null|\?|#n/a|#[a-z/0]+[!?]")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,9})?")
_SPELLED_NUMBERS = {"true": "1", "false": "0"}
_MOST_SHOWN = 5


class Labels(NamedTuple):
    """`signs` has +1 or -1 for each sample. `classes` has the label that became -1, then the one that became +1."""

    signs: Array
    classes: tuple[Any, Any]


def two_classes(y: ArrayLike, samples: int) -> Labels:
    """Return the signs of one label for each sample, and the two classes as y first spells them.

    y may hold a single class if that is +1 or -1.
    """
    labels = present_labels(y)
    if labels.shape not in ((samples,), (samples, 1)):
        raise InvalidInput(f"y has shape {labels.shape}; it needs one label for each of the {samples} samples in x")
    given = labels.ravel().tolist()
    keys = comparison_keys(given)
    distinct = sorted(set(keys))
    if distinct in ([1], [-1]):
        return Labels(np.full(samples, float(distinct[0])), (-1, 1))
    classes = [given[keys.index(key)] for key in distinct[:_MOST_SHOWN]]
    if len(distinct) != 2:
        shown = ", ".join(map(repr, classes))
        if len(distinct) > _MOST_SHOWN:
            shown += ", ..."
        raise InvalidInput(f"y has {len(distinct)} distinct value(s) ({shown}); give two, or only +1, or only -1")
    signs = np.array([1.0 if key == distinct[1] else -1.0 for key in keys])
    return Labels(signs, (classes[0], classes[1]))


def several_classes(y: ArrayLike, samples: int, classes: Sequence[Any] | None) -> tuple[Indices, tuple[Any, ...]]:
    """Return the number of each sample's class, and the classes: those given, or else y's own in ascending order."""
    labels = present_labels(y)
    if labels.shape not in ((samples,), (samples, 1)):
        raise InvalidInput(f"y has shape {labels.shape}; it needs one label for each of the {samples} samples in x")
    given = labels.ravel().tolist()
    if classes is None:
        listed = []
        for label in given:
            if isinstance(label, float) and not label.is_integer():
                raise InvalidInput(f"y holds {label!r}, which looks like a measurement and not like a class")
    elif isinstance(classes, Iterable) and not isinstance(classes, set | frozenset):
        listed = present_labels(list(classes)).ravel().tolist()
    else:
        raise InvalidInput(f"classes={classes!r} must list the classes in the order of the outputs, as range(3) does")
    keys = comparison_keys([*given, *listed])
    spellings = dict(zip(reversed(keys), reversed([*given, *listed]), strict=True))
    order = sorted(spellings) if classes is None else keys[samples:]
    if len(set(order)) < max(len(order), 2):
        source = "y" if classes is None else "classes"
        raise InvalidInput(f"{source} has {len(set(order))} distinct value(s); give two classes or more, each once")
    places = {key: number for number, key in enumerate(order)}
    for index, key in enumerate(keys[:samples]):
        if key not in places:
            raise InvalidInput(f"y[{index}] is {given[index]!r}, which is not among the {len(order)} classes")
    names = listed or [spellings[key] for key in order]
    return np.array([places[key] for key in keys[:samples]], dtype=np.intp), tuple(names)


def signed_labels(y: ArrayLike, samples: int) -> Array:
    """Return one label for each sample as +1 or -1."""
    return two_classes(y, samples).signs


def present_labels(y: ArrayLike) -> np.ndarray:
    """Return the labels, of any number of classes, as an array. Raise InvalidInput if one is missing."""
    refuse_masked("y", y)
    if hasattr(y, "detach"):
        tensor = y.detach().cpu()
        y = tensor.double() if tensor.is_floating_point() else tensor  # numpy has no bfloat16
    try:
        labels = np.asarray(y)
    except ValueError as error:
        raise InvalidInput(f"y must hold one label for each sample: {error}") from None
    if labels.dtype.kind in "biuf" and np.isfinite(labels).all():
        return labels
    for index, label in enumerate(labels.ravel().tolist()):
        if not is_present(label):
            raise InvalidInput(f"y[{index}] is {label!r}; every label must be a finite number or a word, none missing")
    return labels


def comparison_keys(labels: Sequence[Any]) -> list[Any]:
    """Return a number for every label, or else a word for every label. Equal keys mean the same class."""
    if all(type(label) in (int, float) for label in labels):
        return list(labels)
    words = [_folded(label) for label in labels]
    if set(words) <= {"+", "-"}:
        return [int(f"{word}1") for word in words]
    values = [_as_number(label, word) for label, word in zip(labels, words, strict=True)]
    return words if None in values else values


def _as_number(label: Any, word: str) -> Any:
    """Return None for a word. Other text becomes a Decimal, so that long whole numbers stay distinct."""
    if isinstance(label, str | bytes):
        spelling = _SPELLED_NUMBERS.get(word, word)
        return Decimal(spelling) if _NUMBER.fullmatch(spelling) else None
    return label.item() if isinstance(label, np.generic) else label


def _folded(label: Any) -> str:
    text = label.decode(errors="surrogateescape") if isinstance(label, bytes) else str(label)
    return unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").strip().casefold()


def is_present(label: Any) -> bool:
    """Whether one label is a finite number or a word, and not a mark for a missing value."""
    if isinstance(label, str | bytes):
        return not _MISSING.fullmatch(_folded(label))
    if isinstance(label, numbers.Rational | np.bool_):
        return True
    return isinstance(label, numbers.Real | Decimal) and math.isfinite(label)
