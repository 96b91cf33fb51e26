"""Having Coq check a certificate, and writing it as a Coq project."""

import re
from collections.abc import Mapping
from pathlib import Path

from reports.proving.audit import OnStep
from reports.proving.certificates.library import CompiledChecker, checker_sources
from reports.proving.certificates.theorem import PROOF, STATEMENT, THEOREM
from reports.proving.compiler import Coq, installed_version, is_undecided
from reports.proving.export import write_project
from reports.proving.sources import Development
from theory import InvalidCertificate
from theory.errors import InvalidInput

_REJECTION = re.compile(r'expected to have type "[^"]*accepts_(upper|lower)')
_REASONS = {
    "upper": "Coq's checker finds that the network does not prove the stated upper bound",
    "lower": "Coq's checker finds that the dual witness does not prove the stated lower bound",
}


def check_in_coq(files: Mapping[str, str], on_step: OnStep = lambda done, total, what: None) -> str:
    """Have Coq prove the theorem in a certificate's `coq_files`, and return Coq's version.

    Raise InvalidCertificate if the checker rejects a bound, and InvalidInput if Coq is missing or comes to no verdict.
    """
    shipped = Development()
    version = installed_version(shipped)
    with Coq() as coq:
        checker = CompiledChecker(coq, shipped, version)
        error = _first_error(coq, files, on_step) if checker.restore() else "the checker is not compiled"
        # Coq refuses to load a cached file that is damaged, or that was compiled with another MathComp.
        if error and not _REJECTION.search(error) and not is_undecided(error):
            checker.compile(on_step)
            error = _first_error(coq, files, on_step)
    if rejected := _REJECTION.search(error):
        raise InvalidCertificate(_REASONS[rejected[1]])
    if error:
        raise InvalidInput(f"the certificate is undecided, as Coq did not finish: {error}")
    return version


def export_certificate(files: Mapping[str, str], folder: Path) -> list[Path]:
    """Write a certificate's `coq_files` with the checker, as a project that builds with Coq alone."""
    return write_project(folder, checker_sources(Development()) | dict(files), {THEOREM: (STATEMENT, PROOF)})


def _first_error(coq: Coq, files: Mapping[str, str], on_step: OnStep) -> str:
    for done, (file, what) in enumerate({STATEMENT: "reading the problem", PROOF: "checking the bounds"}.items()):
        on_step(done, 2, what)
        if error := coq.threads.submit(coq.compile, file, files[file]).result().error:
            return error
    return ""
