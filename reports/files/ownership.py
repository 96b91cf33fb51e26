"""Telling the files that convcost wrote into a folder from a user's own files of the same names.

A page that convcost writes ends in a comment with its checksum. So one that a user has edited counts as the user's.
"""

import hashlib
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from theory.errors import InvalidInput

PARTIAL = "partial"
"""The subfolder that takes a part of a result, where the folder holds a fuller one."""

_CHECKSUM = re.compile(r"(?:<!--|%) convcost replaces this file only while it is unedited\. sha256 (\w+)(?: -->)?\n")


def with_checksum(path: Path, text: str) -> str:
    """End the text of a LaTeX, Markdown, HTML or XML file with its checksum."""
    body = text.removesuffix("\n") + "\n"
    comment = f"convcost replaces this file only while it is unedited. sha256 {_digest(body)}"
    return body + (f"% {comment}\n" if path.suffix == ".tex" else f"<!-- {comment} -->\n")


def is_our_page(path: Path, unsigned_form: str) -> bool:
    """Whether a file matches its checksum. Early releases wrote none, and their text matches `unsigned_form`."""
    text = path.read_text(encoding="utf-8", errors="replace")
    checksum = _CHECKSUM.search(text)
    if checksum is None:
        return re.fullmatch(unsigned_form, text, re.DOTALL) is not None
    return checksum.end() == len(text) and checksum[1] == _digest(text[: checksum.start()])


def check_replaceable(path: Path, is_ours: Callable[[Path], bool]) -> None:
    """Refuse a path at which writing would lose something that convcost did not write."""
    if path.is_dir():
        raise InvalidInput(f"{path} is a folder, so a file cannot be written there; move it, or choose another --out")
    if path.is_file() and path.stat().st_size > 0 and not is_ours(path):
        raise InvalidInput(
            f"{path} was not written by convcost, or has been edited since, so it is not replaced; "
            "move it, or choose another --out"
        )


def check_writable(folder: Path) -> None:
    """Refuse, without leaving a trace, a folder that cannot be made or cannot take files."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise InvalidInput(f"cannot write a report into {folder}: {error.strerror}; choose another --out") from None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
