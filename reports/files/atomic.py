"""Writes that leave either the old file or the new one, never a part of one."""

import os
import uuid
from collections.abc import Mapping
from pathlib import Path

from theory.errors import InvalidInput


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write one file, making its folder if need be. Text is written as UTF-8."""
    write_together({path: content})


def write_together(files: Mapping[Path, str | bytes]) -> None:
    """Write several files, replacing none until all of them are safely on disk."""
    drafts = {path: path.with_name(f".{uuid.uuid4().hex}.part") for path in files}
    for path in files:
        if path.is_dir():
            raise InvalidInput(f"{path} is a folder, so a file cannot be written there")
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        for path, content in files.items():
            try:
                with drafts[path].open("xb") as draft:
                    draft.write(content.encode() if isinstance(content, str) else content)
                    draft.flush()
                    os.fsync(draft.fileno())
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(path)) from None
        for path in files:
            drafts[path].replace(path)
    finally:
        for draft_path in drafts.values():
            draft_path.unlink(missing_ok=True)
