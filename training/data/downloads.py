"""The official files of MNIST and CIFAR-10, fetched once and checked against their published checksums."""

import json
import logging
import os
from importlib.resources import files
from pathlib import Path
from typing import Any

from training.requirements import require

SOURCES: dict[str, Any] = json.loads(files(__package__).joinpath("sources.json").read_bytes())
CACHE_VARIABLE = "CONVCOST_CACHE"
OFFLINE_CHOICES = 'a folder that holds the official files, an .npz file with images x and labels y, or "digits"'

_SILENCE_SECONDS = 30


def download(name: str) -> Path:
    """Return the cache folder, once it holds sound copies of the files of "mnist" or "cifar10"."""
    require("pooch")
    import pooch

    folder = Path(os.environ.get(CACHE_VARIABLE) or pooch.os_cache("convcost")).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    logger = pooch.get_logger()
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        for file, checksum in SOURCES[name]["sha256"].items():
            _fetch(file, checksum, SOURCES[name]["mirrors"], folder)
    finally:
        logger.setLevel(level)
    return folder


def _fetch(file: str, checksum: str, mirrors: list[str], folder: Path) -> None:
    """Put a sound copy of `file` in `folder`, from the first mirror that has one, unless one is there already."""
    import pooch

    failures = []
    for mirror in mirrors:
        try:
            downloader = pooch.HTTPDownloader(timeout=_SILENCE_SECONDS, chunk_size=2**16)
            pooch.retrieve(mirror + file, f"sha256:{checksum}", file, folder, downloader=downloader)
            return
        except OSError as error:  # This comes first, as some errors of requests, such as a bad proxy, are both kinds.
            failures.append(f"{mirror} failed with {error.strerror or type(error).__name__}")
        except ValueError as error:
            if checksum in str(error):
                failures.append(f"{mirror} sent a file with the wrong checksum")
            else:
                failures.append(f"{mirror} failed with {type(error).__name__}")
    raise OSError(
        f"could not download {file}: {'; '.join(failures)}. "
        f"Without a network, --data takes {OFFLINE_CHOICES} (bundled with scikit-learn)"
    )
