"""Writes that leave either the old file or the new one, never a part of one."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path

from theory.errors import InvalidInput


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write one file, making its folder if need be. Text is written as UTF-8."""
    write_together({path: content})


def write_together(files: Mapping[Path, str | bytes]) -> None:
    """Write several files, replacing none until all of them are safely on disk.

    A symbolic link stays, and the file that it names is replaced, with the mode that it had. A pipe or a device, such
    as /dev/stdout, is written to.
    """
    contents = {path: content.encode() if isinstance(content, str) else content for path, content in files.items()}
    for path in files:
        if path.is_dir():
            raise InvalidInput(f"{path} is a folder, so a file cannot be written there")
    targets = {path: Path(os.path.realpath(path)) for path in files if path.is_file() or not path.exists()}
    drafts = {path: target.with_name(f".{uuid.uuid4().hex}.part") for path, target in targets.items()}
    for target in targets.values():
        target.parent.mkdir(parents=True, exist_ok=True)
    try:
        for path, draft_path in drafts.items():
            try:
                _write_draft(draft_path, contents[path], targets[path])
            except OSError as error:  # the message should name the user's file, and not the draft
                raise OSError(error.errno, error.strerror, str(path)) from None
        for path in files:
            if path in drafts:
                drafts[path].replace(targets[path])
            else:
                path.write_bytes(contents[path])
    finally:
        for draft_path in drafts.values():
            draft_path.unlink(missing_ok=True)


def _write_draft(path: Path, content: bytes, target: Path) -> None:
    """Write a new file through to the disk, with the mode of the `target` that it is to replace."""
    with path.open("xb") as draft:
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(target, path)
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
