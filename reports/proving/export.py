"""The shipped proofs, as a Coq project of their own."""

import os
from collections.abc import Mapping
from pathlib import Path

from reports.files.atomic import write_together
from reports.proving.audit import script
from reports.proving.sources import LIBRARY, Development
from theory.errors import InvalidInput

_AUDIT_HEADER = f"""(* After `make`, run `coqc -Q . {LIBRARY} Audit.v`.
   It checks that each theorem has its statement's type, and prints "Closed under the global context" if none of them
   rests on an axiom or an unfinished proof. *)
"""


def export(folder: Path) -> list[Path]:
    """Write every shipped proof, as `write_project` does."""
    shipped = Development()
    files_of = {
        name: (each.file, shipped.proved_in[name])
        for name, each in shipped.statements.items()
        if name in shipped.proved_in
    }
    return write_project(folder, shipped.files, files_of)


def write_project(folder: Path, sources: Mapping[str, str], files_of: Mapping[str, tuple[str, str]]) -> list[Path]:
    """Write Coq files with a Makefile, and the audit of the theorems in `files_of`. Return what the project holds.

    If one of its files is there with other content, write nothing.
    """
    build = Development().folder
    texts = {name: (build / name).read_text(encoding="utf-8") for name in ("_CoqProject", "Makefile")}
    texts |= {**sources, "Audit.v": _AUDIT_HEADER + script(files_of)}
    contents = {folder / name: text.encode() for name, text in texts.items()}
    there = {path for path in contents if os.path.lexists(path)}
    clashes = {path for path in there if not path.is_file() or path.read_bytes() != contents[path]}
    clashes |= {each for path in contents for each in path.parents if os.path.lexists(each) and not each.is_dir()}
    if clashes:
        raise InvalidInput(f"{min(clashes)} would be overwritten, so nothing was written; export to another folder")
    write_together({path: content for path, content in contents.items() if path not in there})
    return list(contents)
