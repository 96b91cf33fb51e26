"""Coq's programs, run side by side in a temporary folder."""

import graphlib
import re
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from reports.cores import core_count
from reports.proving.sources import LIBRARY, Development, holds_statements
from theory.errors import InvalidInput

PACKAGES = {
    "field.cyclotomic": "libcoq-mathcomp-field",
    "real_closed.complex": "libcoq-mathcomp-real-closed",
    "zify.zify": "libcoq-mathcomp-zify",
    "algebra_tactics.ring": "libcoq-mathcomp-algebra-tactics",
}
"""One of MathComp's libraries from each Debian package that the proofs need."""
INSTALL = f"apt-get install coq {' '.join(PACKAGES.values())}"
TIME_LIMIT = 1200.0  # seconds for one run of Coq; the longest needs under a minute of an idle core
_UNDECIDED = "so nothing is decided"
_LONGEST_MESSAGE = 800  # characters; after an error, Coq can print pages of context


@dataclass(frozen=True)
class Output:
    """What a program printed. `error` is empty if and only if it succeeded."""

    text: str
    error: str


class Coq:
    """A folder to compile in, as a context manager. Leaving it kills whatever still runs, and removes the folder."""

    def __init__(self, jobs: int | None = None) -> None:
        self.jobs: int = jobs or core_count()
        self.threads = ThreadPoolExecutor(self.jobs)
        self._scratch = tempfile.TemporaryDirectory(prefix="convcost-")
        self.folder = Path(self._scratch.name)
        self._running: set[subprocess.Popen[str]] = set()
        self._lock, self._closed = threading.Lock(), False

    def __enter__(self) -> "Coq":
        return self

    def __exit__(self, *_: object) -> None:
        with self._scratch:
            with self._lock:
                self._closed = True
                for process in self._running:
                    process.kill()
            self.threads.shutdown(cancel_futures=True)

    def run(self, program: str, *arguments: str) -> Output:
        """Run one of Coq's programs. Call it in `threads`, where no interrupt can fall between start and record."""
        with self._lock:
            if self._closed:
                raise CancelledError
            process = subprocess.Popen(
                [program, "-Q", ".", LIBRARY, *arguments],
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
            )
            self._running.add(process)
        with process:
            try:
                text, messages = process.communicate(timeout=TIME_LIMIT)
            except subprocess.TimeoutExpired:
                process.kill()
                return Output("", f"{program} was stopped after {TIME_LIMIT:g} s, {_UNDECIDED}")
            finally:
                with self._lock:
                    self._running.remove(process)
        if not process.returncode:
            return Output(text, "")
        if process.returncode == -signal.SIGKILL:
            return Output("", f"{program} was killed, perhaps for lack of memory, {_UNDECIDED}")
        return Output(text, brief(messages) or f"{program} ended with status {process.returncode}")

    def compile(self, file: str, text: str | None = None) -> Output:
        """Compile a file of the folder, first writing `text` to it if that is given. No coqrc is read."""
        if text is not None:
            (self.folder / file).write_text(text, encoding="utf-8")
        return self.run("coqc", "-q", "-w", "-all", file)


def is_undecided(fault: str) -> bool:
    """Whether a fault is only that Coq was stopped, which is a fact about the machine and not about the proof."""
    return fault.endswith(_UNDECIDED)


def installed_version(development: Development) -> str:
    """Return Coq's version, or raise InvalidInput with the command that installs what the development lacks."""
    advice = f"On Debian 12 or 13, run as root: {INSTALL}"
    if missing := [program for program in ("coqc", "coqdep", "coqchk") if shutil.which(program) is None]:
        raise InvalidInput(f"checking the proofs needs Coq, and {missing[0]} is not on the PATH. {advice}")
    with Coq() as coq:
        version = coq.threads.submit(coq.run, "coqc", "--print-version").result()
        if version.error or not version.text.split():
            raise InvalidInput(f"coqc does not run: {version.error}. {advice}")
        if any("mathcomp" in text for text in development.files.values()):
            probe = "".join(f"Locate Library mathcomp.{library}.\n" for library in PACKAGES)
            if error := coq.threads.submit(coq.compile, "Probe.v", probe).result().error:
                raise InvalidInput(f"a package of MathComp is missing ({error.rpartition('Error: ')[2]}) {advice}")
    return version.text.split()[0]


def brief(message: str) -> str:
    """Put a message on one line, keeping of a long one its start, which says where, and its end, which says what."""
    line, half = " ".join(message.split()), _LONGEST_MESSAGE // 2
    return line if len(line) <= _LONGEST_MESSAGE else f"{line[:half]} ... {line[-half:]}"


class Build:
    """The compiled files of a development. `broken` says why a file cannot be used, be the fault its own or not."""

    def __init__(self, coq: Coq, development: Development) -> None:
        self._coq, self._files = coq, development.files
        for file, text in self._files.items():
            (coq.folder / file).parent.mkdir(exist_ok=True)
            (coq.folder / file).write_text(text, encoding="utf-8")
        self.broken = {file: fault for file in self._files if (fault := development.fault(file))}
        self.imports = dict(zip(self._files, coq.threads.map(self._imports, self._files), strict=True))
        for file, imports in self.imports.items():
            proofs = [each for each in imports if not holds_statements(each)]
            if holds_statements(file) and proofs:
                self.broken[file] = f"{file}: a file of statements imports {proofs[0]}"
                self.imports[file] = []
        self.order = self._in_order()

    def needed_by(self, files: Collection[str]) -> list[str]:
        """Return the files with all that they import, each after its imports."""
        needed = set(files)
        for file in reversed(self.order):
            if file in needed:
                needed.update(self.imports[file])
        return [file for file in self.order if file in needed]

    def compile(self, files: Collection[str], on_file: Callable[[str], None]) -> None:
        """Compile files that include their imports. The statements go first, so no proof can have a hand in them."""
        critical_path = dict.fromkeys(files, 0)  # the longest chain that waits on a file, in characters
        for file in reversed(self.needed_by(files)):
            critical_path[file] += len(self._files[file])
            for imported in self.imports[file]:
                critical_path[imported] = max(critical_path[imported], critical_path[file])
        statements = [file for file in files if holds_statements(file)]
        proofs = [file for file in files if not holds_statements(file)]
        for stage in (statements, proofs):
            for file in self._as_compiled({file: critical_path[file] for file in stage}):
                on_file(file)

    def reject(self, file: str, reason: str) -> None:
        """Mark a file as broken, and with it those that import it."""
        self.broken.setdefault(file, reason)
        for each in self.order:
            if faults := [self.broken[imported] for imported in self.imports[each] if imported in self.broken]:
                self.broken.setdefault(each, faults[0])

    def _as_compiled(self, priority: Mapping[str, int]) -> Iterator[str]:
        """Yield each file once it is compiled or known to be broken. One starts when its imports are done."""
        waiting = sorted(priority, key=priority.__getitem__, reverse=True)
        running: dict[Future[Output], str] = {}
        while waiting or running:
            for file in list(waiting):
                if file in self.broken:
                    self.reject(file, self.broken[file])
                    waiting.remove(file)
                    yield file
                elif len(running) < self._coq.jobs and {*waiting, *running.values()}.isdisjoint(self.imports[file]):
                    waiting.remove(file)
                    running[self._coq.threads.submit(self._coq.compile, file)] = file
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                file = running.pop(future)
                if error := future.result().error:
                    self.reject(file, _located(file, error))
                yield file

    def _imports(self, file: str) -> list[str]:
        """Ask one file at a time, as coqdep gives up at a fault. coqc then reports that fault."""
        rule = self._coq.run("coqdep", file).text.partition("\n")[0].partition(":")[2]
        return [each for each in re.findall(r"(\w+/\w+\.v)o\b", rule) if each in self._files]

    def _in_order(self) -> list[str]:
        """Return the files, each after its imports. Those that import one another in a circle are marked broken."""
        while True:
            try:
                return list(graphlib.TopologicalSorter(self.imports).static_order())
            except graphlib.CycleError as error:
                for file in error.args[1]:
                    self.broken[file] = f"the imports run in a circle: {', '.join(error.args[1])}"
                    self.imports[file] = []


def _located(file: str, error: str) -> str:
    found = re.match(rf'File "(?:\./)?{re.escape(file)}", (line \d+), characters [\d-]+: (?:Error: )?', error)
    return f"{file}, {found[1]}: {error[found.end() :]}" if found else f"{file}: {error}"
