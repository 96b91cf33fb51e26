"""The part of the shipped proofs that a certificate needs. It is compiled once, and kept in the user's cache."""

import hashlib
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

import platformdirs

from reports.files.atomic import write_together
from reports.proving.audit import CLOSED, OnStep, script
from reports.proving.compiler import Build, Coq
from reports.proving.sources import LIBRARY, Development
from theory.errors import InvalidInput

CACHE_VARIABLE = "CONVCOST_CACHE"
SOUNDNESS = ("checker_sound", "checker_norms")

_IMPORTS = re.compile(rf"^From {LIBRARY} Require Import ([\w ]+)\.", re.MULTILINE)


def checker_sources(shipped: Development) -> dict[str, str]:
    """Return the texts of the files that prove the checker sound, and of all that they import."""
    by_name = {Path(file).stem: file for file in shipped.files}
    needed, waiting = set(), {shipped.proved_in[name] for name in SOUNDNESS}
    while waiting:
        file = waiting.pop()
        needed.add(file)
        names = " ".join(_IMPORTS.findall(shipped.files[file])).split()
        waiting |= {by_name[name] for name in names} - needed
    return {file: shipped.files[file] for file in sorted(needed)}


class CompiledChecker:
    """Two ways to put the checker's compiled files in Coq's folder. The cache has a copy for each version of both."""

    def __init__(self, coq: Coq, shipped: Development, version: str) -> None:
        self._coq, self._shipped, self._sources = coq, shipped, checker_sources(shipped)
        digest = hashlib.sha256(repr(self._sources).encode()).hexdigest()[:16]
        home = Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("convcost")).expanduser()
        cache = home / "coq" / f"{version}-{digest}"
        self._copies = {cache / f"{file}o": coq.folder / f"{file}o" for file in self._sources}

    def restore(self) -> bool:
        """Copy them from the cache, and say whether all were there."""
        try:
            for cached, file in self._copies.items():
                file.parent.mkdir(exist_ok=True)
                shutil.copyfile(cached, file)
        except OSError:
            return False
        return True

    def compile(self, on_step: OnStep) -> None:
        """Compile them, audit the proof of soundness, and keep them in the cache."""
        coq, shipped, files = self._coq, self._shipped, list(self._sources)
        build, done = Build(coq, shipped), iter(range(1, len(files) + 1))
        build.compile(files, lambda file: on_step(next(done), len(files), f"{file}: compiled for this and later runs"))
        if faults := [build.broken[file] for file in files if file in build.broken]:
            raise InvalidInput(f"this Coq does not compile the checker: {faults[0]}")
        files_of = {name: (shipped.statements[name].file, shipped.proved_in[name]) for name in SOUNDNESS}
        audited = coq.threads.submit(coq.compile, "Audit.v", script(files_of)).result()
        if audited.error or audited.text.strip() != CLOSED:
            raise InvalidInput(f"the checker's proof does not pass the audit: {audited.error or audited.text}")
        with suppress(OSError, InvalidInput):  # without a cache, the next run only takes longer
            write_together({cached: file.read_bytes() for cached, file in self._copies.items()})
