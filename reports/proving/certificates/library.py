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
from reports.proving.sources import LIBRARY, Development, module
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


def load_checker(coq: Coq, shipped: Development, version: str, on_step: OnStep) -> None:
    """Put the compiled checker in Coq's folder. Compile and audit it, unless the cache has a copy that Coq can load."""
    sources = checker_sources(shipped)
    digest = hashlib.sha256(repr(sources).encode()).hexdigest()[:16]
    home = Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("convcost")).expanduser()
    cache, compiled = home / "coq" / f"{version}-{digest}", [f"{file}o" for file in sources]
    with suppress(OSError):
        for file in compiled:
            (coq.folder / file).parent.mkdir(exist_ok=True)
            shutil.copyfile(cache / file, coq.folder / file)
        # Coq refuses a damaged file, and one that was compiled with another MathComp.
        probe = "".join(f"Require {module(shipped.proved_in[name])}.\n" for name in SOUNDNESS)
        if not coq.threads.submit(coq.compile, "Probe.v", probe).result().error:
            return
    _compile(coq, shipped, list(sources), on_step)
    with suppress(OSError, InvalidInput):  # without a cache, the next run only takes longer
        write_together({cache / file: (coq.folder / file).read_bytes() for file in compiled})


def _compile(coq: Coq, shipped: Development, files: list[str], on_step: OnStep) -> None:
    build, done = Build(coq, shipped), iter(range(1, len(files) + 1))
    build.compile(files, lambda file: on_step(next(done), len(files) + 1, f"{file}: compiled for this and later runs"))
    if faults := [build.broken[file] for file in files if file in build.broken]:
        raise InvalidInput(f"this Coq does not compile the checker: {faults[0]}")
    files_of = {name: (shipped.statements[name].file, shipped.proved_in[name]) for name in SOUNDNESS}
    audited = coq.threads.submit(coq.compile, "Audit.v", script(files_of)).result()
    if audited.error or audited.text.strip() != CLOSED:
        raise InvalidInput(f"the checker's proof does not pass the audit: {audited.error or audited.text}")
