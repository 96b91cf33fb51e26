"""Finished pieces of work, one file each, named by a hash of everything that decides their result."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from reports.files.atomic import write_atomically

Arrays: TypeAlias = Mapping[str, NDArray[Any]]

# Part of every name. Raise it when the files change their layout, or the same settings come to mean another run.
STORE_VERSION = 1


def name_for(kind: str, *facts: Any) -> str:
    """Return the name under which the work that these JSON-ready facts describe is kept."""
    encoded = json.dumps([STORE_VERSION, *facts], sort_keys=True).encode()
    return f"{kind}-{hashlib.sha256(encoded).hexdigest()[:32]}"


class Store:
    """A folder of .npz files, each of which holds its own version and name beside the results."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)  # Fail now, not when the first cell has been paid for.
        self.folder = folder

    def load(self, name: str) -> Arrays | None:
        """Return what was saved under `name`. A missing, damaged or misnamed file is work still to do."""
        try:
            with (self.folder / f"{name}.npz").open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
                arrays = dict(archive)
        except (OSError, ValueError, EOFError, NotImplementedError, RuntimeError, zipfile.BadZipFile, zlib.error):
            return None
        labels = str(arrays.pop("version", None)), str(arrays.pop("name", None))
        return arrays if labels == (str(STORE_VERSION), name) else None

    def save(self, name: str, arrays: Arrays) -> None:
        content = io.BytesIO()
        labelled: dict[str, Any] = {"version": STORE_VERSION, "name": name, **arrays}
        np.savez_compressed(content, **labelled)
        write_atomically(self.folder / f"{name}.npz", content.getvalue())
