"""The kernels or lags of `convcost merge`: typed on the command line, or in files."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from reports.files.reading import Reading, TextOptions, shortened
from theory.arithmetic.algebraic_numbers import FORMULA
from theory.errors import InvalidInput

TAP_SUFFIXES = (".npy", ".txt", ".csv", ".tsv", ".dat")

_BRACKETED = r"\[([^][(){}]*)\]|\(([^][(){}]*)\)|\{([^][(){}]*)\}"
_BRACKET = r"[][(){}]"
# Text that could be a typed kernel: digits, signs, separators and brackets, but no path such as ./3.
_TYPED = r"(?!\.+/)[-+\N{MINUS SIGN}\d\s.,;/*eEiIjJ[\](){}]*"
# While a kernel is split, the parentheses of its formulas are swapped for characters that no number holds.
_HIDDEN, _SHOWN = str.maketrans("()", "\0\1"), str.maketrans("\0\1", "()")
_BYTES_TO_FACTOR = 200  # for each tap: less than its exact value takes, or its samples on the circle in float64
_SUFFIX = r"\.[A-Za-z]{2,}[0-9]?$"


class KernelsIn(StrEnum):
    ROWS = "rows"
    COLUMNS = "columns"


@dataclass
class Given:
    """One-dimensional kernels or lags, or else one `block` with three axes, and what was read from each file."""

    vectors: list[Any] = field(default_factory=list)
    block: NDArray[Any] | None = None
    readings: dict[str, Reading] = field(default_factory=dict)


def is_file(argument: str) -> bool:
    """Whether an argument names a file. What reads as numbers never does: write ./3 for a file called 3."""
    if re.fullmatch(_TYPED, argument) and re.search(r"\d", argument):
        return False
    try:
        return bool(re.search(_SUFFIX, argument) or (argument and Path(argument).exists()))
    except OSError:  # too long to be a name
        return False


def read_given(arguments: list[str], text: TextOptions, key: str | None, layout: KernelsIn | None) -> Given:
    """Read the arguments in their order."""
    from reports.files.inputs import read_exact

    for argument in arguments:
        if re.match(r"--|-h$", argument.strip()):
            raise InvalidInput(f"no such option: {argument}. See convcost merge --help")
    given = Given()
    for are_files, run in groupby(arguments, is_file):
        if not are_files:
            given.vectors += split_kernels(list(run))
            continue
        for name in run:
            check = partial(check_shape, name, layout=layout)
            array, given.readings[name] = read_exact(Path(name), text, key=key, check=check)
            if array.ndim == 3 and len(arguments) == 1:
                given.block = array
            else:
                given.vectors += _vectors(name, array, layout)
    return given


def check_shape(name: str, shape: tuple[int, ...], layout: KernelsIn | None) -> None:
    """Refuse an array of kernels that could not be factored, whatever its entries."""
    from numerics.factor.scalar import MAX_FILTER_TAPS
    from reports.files.containers import require_room

    taps = shape[tap_axis(name, shape, layout)] if len(shape) < 3 else max(shape[1:])
    if taps > MAX_FILTER_TAPS:
        raise InvalidInput(f"{name} has kernels of {taps:,} taps; the limit is {MAX_FILTER_TAPS:,} or less")
    if len(shape) < 3:
        require_room(Path(name), shape, _BYTES_TO_FACTOR)


def tap_axis(name: str, shape: tuple[int, ...], layout: KernelsIn | None) -> int:
    """The axis of an array along which each kernel runs."""
    if layout is not None:
        return 0 if layout is KernelsIn.COLUMNS else -1
    if len(shape) != 2:
        return -1
    rows, columns = shape
    if rows == 1 or columns == 1:
        return shape.index(max(shape))
    raise InvalidInput(
        f"{name} could hold {rows:,} kernels of {columns} taps or {columns} of {rows:,}: "
        "say which with --kernels-in rows or --kernels-in columns. It cannot be one two-dimensional kernel, "
        "since Lemma 5 is false for images"
    )


def _vectors(name: str, array: NDArray[Any], layout: KernelsIn | None) -> list[Any]:
    if array.ndim > 2:
        raise InvalidInput(
            f"{name} has shape {array.shape}. A bank (C, R, K) or matrix lags (K, R, R) must be the only argument, "
            "and Lemma 5 is false for images"
        )
    if array.ndim < 2:
        return [array.ravel()]
    return list(array.T if tap_axis(name, array.shape, layout) == 0 else array)


def split_kernels(arguments: list[str]) -> list[list[str]]:
    """The entries of each kernel, as text. The shell cuts an unquoted `[1, 2]` or `1, 2` in two, and this mends it."""
    whole: list[str] = []
    for argument in (argument.strip() for argument in arguments):
        last = whole[-1] if whole else ""
        inside_brackets = len(re.findall(_BRACKET, last)) % 2
        if last and (inside_brackets or last.endswith((",", ";", "/")) or argument.startswith((",", ";", "/"))):
            whole[-1] += " " + argument
        else:
            whole.append(argument)
    return [_entries(kernel.translate(_SHOWN)) for text in whole for kernel in _unbracket(_hide_formulas(text))]


def _hide_formulas(text: str) -> str:
    """In a kernel with a formula, parentheses that hold no comma or semicolon belong to an entry."""
    found = bool(FORMULA.search(text))
    while found:
        text, count = re.subn(r"\([^(),;]*\)", lambda group: group[0].translate(_HIDDEN), text)
        found = count > 0
    return text


def _unbracket(text: str) -> list[str]:
    if not re.search(_BRACKET, text):
        return [text]
    if re.sub(_BRACKETED, "", text).strip(",; \t\n"):
        raise InvalidInput(
            f"the brackets in {shortened(text.translate(_SHOWN))} are nested or unmatched, or something stands "
            "outside them. Write each kernel as one flat list, as in '[1, 2, 3]' '[0, 1, -1]'"
        )
    return ["".join(groups) for groups in re.findall(_BRACKETED, text)]


def _entries(kernel: str) -> list[str]:
    text = "/".join(part.strip() for part in kernel.split("/")).removesuffix(",").removesuffix(";").strip()
    entries = [entry.strip() for entry in re.split(r"[,;]", text)]
    if len(entries) == 1:  # beside a formula, a space separates nothing: 2 sqrt(3) may be meant as a product
        return entries if FORMULA.search(text) else text.split()
    plain = [entry for entry in entries if not FORMULA.search(entry)]
    if ("," in text and ";" in text) or any(len(entry.split()) > 1 for entry in plain):
        raise InvalidInput(
            f"{shortened(kernel)} mixes separators, so it could hold decimal commas, several kernels or a matrix. "
            "Write decimals with a point, and give each kernel as its own argument"
        )
    if "" in entries:
        raise InvalidInput(f"entry {entries.index('') + 1} of {shortened(kernel)} is empty: write 0 for a zero tap")
    return entries
