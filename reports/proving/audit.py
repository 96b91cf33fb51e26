"""Whether each statement is proved: at its own type, with no assumption, in files that coqchk accepts too."""

import itertools
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeAlias

from reports.proving.compiler import Build, Coq, Output, brief, installed_version, is_undecided
from reports.proving.sources import Development, module

OnStep: TypeAlias = Callable[[int, int, str], None]
"""Told how many steps are done, how many there are, and what has just happened."""

CLOSED = "Closed under the global context"


@dataclass(frozen=True)
class Audit:
    """`theorems` says why each theorem does not count, and has "" for one that does. `faults` are those of files."""

    coq: str
    theorems: dict[str, str]
    faults: list[str]

    @property
    def sound(self) -> bool:
        return not self.faults and not any(self.theorems.values())

    @property
    def failed(self) -> bool:
        """Whether something is wrong. An audit in which Coq was only stopped is neither sound nor failed."""
        return any(fault and not is_undecided(fault) for fault in [*self.faults, *self.theorems.values()])


def audit(
    development: Development,
    *,
    only: Collection[str] | None = None,
    jobs: int | None = None,
    on_step: OnStep = lambda done, total, what: None,
) -> Audit:
    """Compile the shipped proofs, a copy of them or an extension, and judge every theorem or `only` some.

    The shipped statements are the measure: a copy may add to them, but one that it changes or drops does not count.
    """
    shipped = Development()
    version = installed_version(development)
    names = [name for name in shipped.statements | development.statements if only is None or name in only]
    verdicts = {name: _fault_before_compiling(name, development, shipped) for name in names}
    files_of = {
        name: (development.statements[name].file, development.proved_in[name]) for name in names if not verdicts[name]
    }
    if only is not None and not files_of:
        return Audit(version, verdicts, [])
    with Coq(jobs) as coq:
        build = Build(coq, development)
        wanted = build.order if only is None else {file for pair in files_of.values() for file in pair}
        files = build.needed_by(wanted)
        total = len(files) + 1  # the last step is the audit itself
        steps = itertools.count(1)

        def on_file(file: str) -> None:
            on_step(next(steps), total, f"{file}: {'failed' if file in build.broken else 'compiled'}")

        build.compile(files, on_file)
        on_step(len(files), total, "auditing the theorems, and rechecking the files with coqchk")
        compiled = {name: pair for name, pair in files_of.items() if build.broken.keys().isdisjoint(pair)}
        verdicts |= _Auditor(coq, build, compiled).judge([file for file in files if file not in build.broken])
        on_step(total, total, "audited")
    for name, pair in files_of.items():
        verdicts[name] = next((build.broken[file] for file in pair if file in build.broken), verdicts[name])
    return Audit(version, verdicts, list(dict.fromkeys(build.broken[file] for file in files if file in build.broken)))


def script(files_of: Mapping[str, tuple[str, str]]) -> str:
    """Return the Coq file that audits theorems, given the files of each one's statement and proof.

    It imports no names, and fixes the statements before it loads a proof, so a proof's file cannot shadow one. Coq
    takes seconds to walk MathComp for assumptions, so one term gathers all the theorems.
    """
    statements = sorted({module(statement_file) for statement_file, _ in files_of.values()})
    proofs = sorted({module(proof_file) for _, proof_file in files_of.values()})
    lines = [
        *(f"Require {each}." for each in statements),
        *(f"Definition stated_{name} : Prop := @{module(file)}.{name}." for name, (file, _) in files_of.items()),
        *(f"Require {each}." for each in proofs),
        *(
            f"Definition proved_{name} : stated_{name} := @{module(file)}.{name}_proof."
            for name, (_, file) in files_of.items()
        ),
        "Definition all_theorems :=",
        *(f"  let statement := stated_{name} in let proof := proved_{name} in" for name in files_of),
        "  Prop.",
        "Print Assumptions all_theorems.",
    ]
    return "\n".join(lines) + "\n"


def _fault_before_compiling(name: str, development: Development, shipped: Development) -> str:
    if name in shipped.statements and (departure := development.departure(name, shipped)):
        return f"not the shipped theorem: {departure}"
    return "" if name in development.proved_in else f"no file in proofs/ has Theorem {name}_proof"


class _Auditor:
    """Asks about many theorems, or files, at once. Of a group that fails, the culprits go and the rest is asked again.

    So a theorem counts only as one of a group that passed, and a wrong guess at a culprit can never make one count.
    """

    def __init__(self, coq: Coq, build: Build, files_of: Mapping[str, tuple[str, str]]) -> None:
        self._coq, self._build, self._files_of = coq, build, files_of
        self._verdicts = dict.fromkeys(files_of, "it was not audited")
        self._pending: dict[Future[Output], Callable[[Output], None]] = {}
        self._scripts = 0

    def judge(self, files: Sequence[str]) -> dict[str, str]:
        self._ask(list(self._files_of))
        for start in range(self._coq.jobs):
            self._recheck(files[start :: self._coq.jobs])
        while self._pending:
            for future in wait(self._pending, return_when=FIRST_COMPLETED).done:
                on_output = self._pending.pop(future)
                on_output(future.result())
        return self._verdicts

    def _recheck(self, files: Sequence[str]) -> None:
        if files:
            modules = [word for file in files for word in ("-norec", module(file))]
            future = self._coq.threads.submit(self._coq.run, "coqchk", "-silent", "-bytecode-compiler", "yes", *modules)
            self._pending[future] = partial(self._rechecked, files)

    def _rechecked(self, files: Sequence[str], output: Output) -> None:
        if output.error and len(files) == 1:
            reason = output.error if is_undecided(output.error) else f"coqchk rejects it: {output.error}"
            self._build.reject(files[0], f"{files[0]}: {reason}")
        elif output.error:
            self._recheck(files[::2])
            self._recheck(files[1::2])

    def _ask(self, names: Sequence[str]) -> None:
        if names:
            self._scripts += 1
            text = script({name: self._files_of[name] for name in names})
            future = self._coq.threads.submit(self._coq.compile, f"Audit{self._scripts}.v", text)
            self._pending[future] = partial(self._answered, names, text)

    def _answered(self, names: Sequence[str], text: str, output: Output) -> None:
        if not output.error and output.text.strip() == CLOSED:
            self._verdicts |= dict.fromkeys(names, "")
            return
        culprits = _mistyped(text, output.error) if output.error else self._assuming(names, output.text)
        if len(names) == 1 and not culprits:
            culprits = {names[0]: output.error or f"it rests on an assumption: {brief(output.text)}"}
        self._verdicts |= culprits
        rest = [name for name in names if name not in culprits]
        if culprits:
            self._ask(rest)
        else:  # Coq's answer does not tell which theorem is at fault, so bisect
            self._ask(rest[: len(rest) // 2])
            self._ask(rest[len(rest) // 2 :])

    def _assuming(self, names: Iterable[str], printed: str) -> dict[str, str]:
        """Follow the assumptions that Coq listed to the theorems that cite them, through its cross-references."""
        entries = [brief(entry).partition(" : ")[0] for entry in re.findall(r"^\S.*(?:\n\s.*)*", printed, re.M)]
        assumed = {tuple(entry.split()[0].split(".")): entry for entry in entries}
        rests_on: dict[tuple[str, str], str] = {}
        for file in self._build.needed_by({self._files_of[name][1] for name in names}):
            rests_on |= {(module(file), path[-1]): entry for path, entry in assumed.items() if Path(file).stem in path}
            declared = ""
            # A .glob file lists each declaration, and after it the references that it makes, which begin with R.
            for line in (self._coq.folder / file).with_suffix(".glob").read_text("utf-8", "replace").splitlines():
                match line.split():
                    case [reference, origin, _, cited, _] if reference[0] == "R" and (origin, cited) in rests_on:
                        rests_on.setdefault((module(file), declared), rests_on[origin, cited])
                    case [kind, _, _, name] if kind != "binder":
                        declared = name
        proofs = {name: (module(self._files_of[name][1]), f"{name}_proof") for name in names}
        return {name: f"it rests on an assumption: {rests_on[key]}" for name, key in proofs.items() if key in rests_on}


def _mistyped(text: str, error: str) -> dict[str, str]:
    """Find the theorem at whose line of the audit Coq stopped."""
    place = re.match(r'File "(?:\./)?Audit\d+\.v", line (\d+), characters [\d-]+: (?:Error: )?(.*)', error)
    if place is None:
        return {}
    line, message = text.splitlines()[int(place[1]) - 1], place[2]
    theorem = re.match(r"Definition (?:stated|proved)_(\S+)", line)
    return {theorem[1]: f"its proof is not one of the statement: {message}"} if theorem else {}
