"""A Coq development as text: its statements, where they are proved, and what its files may hold. It needs no Coq."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import theory
from theory.errors import InvalidInput

SHIPPED = Path(theory.__file__).parent / "coq"
LIBRARY = "Convcost"

_TOKEN = re.compile(r'"[^"]*"?|\(\*|\*\)|(?P<stop>\.(?=[ \t\r\n]|\Z))|\w+|.', re.DOTALL)
_WORD = re.compile(r"(?:'[A-Za-z]+_)?(\w[\w']*)")  # in 'I_n, the name is n
_STATEMENT = re.compile(r"Definition (\w[\w']*) ?: ?Prop ?:=")
_PROOF = re.compile(r"(?:Theorem|Lemma|Corollary) (\w[\w']*)_proof[ :]")
_DEFINITION = re.compile(r"Definition (\w[\w']*)")
_IN_STATEMENTS = re.compile(
    r"(?:Definition|Fixpoint|Let|Record|Inductive|Variant|(?:Local )?Notation) .*:=.*"
    r"|(?:From \w+ )?Require .*"
    r"|(?:Import|Arguments|Implicit Types?|Section|End|Variables?|(?:Local )?Open Scope|Declare Scope) .*"
    r"|(?:Set|Unset) (?:Implicit Arguments|Strict Implicit|Printing Implicit Defensive)\."
)
# These load code or write files, and so could reach past the kernel. Comments are searched too: a file can change
# what Coq takes for a comment.
_BEYOND_THE_KERNEL = re.compile(r"(?<![A-Za-z_])(?:ML|[Ee]lpi|Load|LoadPath|Redirect|Extraction|Universes|Cd)\b")


@dataclass(frozen=True)
class Sentence:
    """One Coq command: `code` has no comments and single spaces, and `text` is as written, with the comment above."""

    code: str
    text: str
    line: int

    @property
    def words(self) -> list[str]:
        return _WORD.findall(self.code)


@dataclass(frozen=True)
class Statement:
    """`Definition name : Prop := ...`, sentence number `position` of `file`."""

    name: str
    file: str
    position: int
    text: str


class Development:
    """The files statements/*.v and proofs/*.v of a folder, the shipped one by default, as they were when it was read.

    `added` is a user's folder of the same layout, whose files join these. `statements` are by name, and `proved_in`
    gives the file that has `Theorem NAME_proof` for each.
    """

    def __init__(self, folder: Path | None = None, added: Path | None = None) -> None:
        self.folder = folder or SHIPPED
        self.files = _files_in(self.folder)
        if not self.files:
            raise InvalidInput(f"{self.folder} has no statements/*.v; `convcost prove --export DIR` writes a project")
        if added is not None:
            self.files |= _added_files(added, self.files)
        self._sentences = {file: list(_sentences(text)) for file, text in self.files.items()}
        self.statements: dict[str, Statement] = {}
        self.proved_in: dict[str, str] = {}
        for file, sentences in self._sentences.items():
            for position, sentence in enumerate(sentences):
                if holds_statements(file) and (found := _STATEMENT.match(sentence.code)):
                    if first := self.statements.get(found[1]):
                        raise InvalidInput(f"{found[1]} is stated in {first.file} and again in {file}; rename one")
                    self.statements[found[1]] = Statement(found[1], file, position, sentence.text)
                elif not holds_statements(file) and (found := _PROOF.match(sentence.code)):
                    self.proved_in.setdefault(found[1], file)

    def fault(self, file: str) -> str:
        """Say what a file holds that it must not, if anything."""
        text = self.files[file]
        if not re.fullmatch(r"[A-Za-z]\w*", Path(file).stem, re.ASCII):
            return f"{file}: Coq needs a file name of letters, digits and underscores"
        if found := _BEYOND_THE_KERNEL.search(text):
            line = text.count("\n", 0, found.start()) + 1
            return f"{file}, line {line}: {found[0]} can load code or write files, so the word is refused"
        sections = 0
        for sentence in self._sentences[file] if holds_statements(file) else ():
            head = sentence.code.split(" ")[0]
            sections += {"Section": 1, "End": -1}.get(head, 0)
            is_axiom = head.startswith("Variable") and not sections
            if is_axiom or not _IN_STATEMENTS.fullmatch(sentence.code) or re.search(r"\bltac2? ?:", sentence.code):
                return f"{file}, line {sentence.line}: only definitions may stand here, not `{_opening(sentence.code)}`"
        return ""

    def leading_to(self, name: str) -> list[tuple[str, Sentence]]:
        """Return the sentences that Coq reads up to and including a statement, imports too, with their files."""
        statement = self.statements[name]
        return list(self._with_imports(statement.file, statement.position + 1, set()))

    def meaning(self, name: str) -> list[tuple[str, str]]:
        """Return the sentences, with their files, that decide what a statement says: itself, then all that it uses."""
        used, kept = {name}, []
        for file, sentence in reversed(self.leading_to(name)):
            defines = _DEFINITION.match(sentence.code)
            if defines is None or defines[1] in used:
                kept.append((file, sentence.code))
                if not sentence.code.startswith("Arguments "):
                    used.update(sentence.words)
        return kept

    def departure(self, name: str, original: "Development") -> str:
        """Say how a statement of `original` differs here, if it does. Comments and line breaks do not count."""
        if name not in self.statements:
            return f"its statement has gone from {original.statements[name].file}"
        ours, theirs = self.meaning(name), original.meaning(name)
        if ours[0] != theirs[0]:
            return f"its statement in {self.statements[name].file} differs from the shipped one"
        if ours != theirs:
            changed = [each for each in ours + theirs if ours.count(each) != theirs.count(each)]
            where = f"at `{_opening(changed[0][1])}` in {changed[0][0]}" if changed else "in their order"
            return f"the definitions that its statement uses differ from the shipped ones, {where}"
        return ""

    def _with_imports(self, file: str, stop: int | None, seen: set[str]) -> Iterator[tuple[str, Sentence]]:
        seen.add(file)
        for sentence in self._sentences[file][:stop]:
            words = sentence.words if "Require" in sentence.code else []
            required = [f"statements/{word}.v" for word in words] if "Require" in words else []
            for imported in required:
                if imported in self.files and imported not in seen:
                    yield from self._with_imports(imported, None, seen)
            yield file, sentence


def holds_statements(file: str) -> bool:
    return file.startswith("statements/")


def module(file: str) -> str:
    """Return Coq's full name for a file: Convcost.proofs.Sums for proofs/Sums.v."""
    return ".".join([LIBRARY, *file.removesuffix(".v").split("/")])


def _files_in(folder: Path) -> dict[str, str]:
    paths = [path for part in ("statements", "proofs") for path in sorted((folder / part).glob("[!.]*.v"))]
    return {path.relative_to(folder).as_posix(): _read(path) for path in paths}


def _added_files(folder: Path, shipped: Mapping[str, str]) -> dict[str, str]:
    """Read a user's files. Unchanged copies of shipped ones may lie among them, as in an export that was added to.

    Coq finds an import by the file's name alone, so a second file of one name could change what a statement means.
    """
    files = _files_in(folder)
    if not files:
        layout = f"statements in {folder / 'statements'}/*.v and their proofs in {folder / 'proofs'}/*.v"
        raise InvalidInput(f"no Coq files were found: put {layout}")
    added = {file: text for file, text in files.items() if shipped.get(file) != text}
    owners = {Path(file).name: f"the shipped {file}" for file in shipped}
    for file in added:
        if file in shipped:
            raise InvalidInput(f"{folder / file} differs from the shipped file of that name; rename or remove it")
        if owner := owners.get(Path(file).name):
            raise InvalidInput(f"{folder / file} has the name of {owner}, so an import could mean either; rename it")
        owners[Path(file).name] = str(folder / file)
    return added


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInput(f"{path} is not text in UTF-8: {error}") from None


def _sentences(text: str) -> Iterator[Sentence]:
    """Split as Coq does: comments nest, a string hides their marks, and a full stop ends a sentence before a blank."""
    code: list[str] = []
    depth = 0  # of nested comments
    start = 0  # where the sentence's text begins, with the comment directly above it
    first = None  # where its code begins
    for found in _TOKEN.finditer(text):
        token = found[0]
        if token == "(*" or depth:
            if not depth and first is None:
                start = found.start()
            depth += {"(*": 1, "*)": -1}.get(token, 0)
            code.append(" ")
            continue
        code.append(token)
        if first is None and not token.isspace():
            first = found.start()
            if not re.fullmatch(r"\(\*.*\*\)\n", text[start:first], re.DOTALL):
                start = first
        if found["stop"] and first is not None:
            spaced = re.sub(r"[ \t\r\n]+", " ", "".join(code)).strip(" ")
            yield Sentence(spaced, text[start : found.end()], text.count("\n", 0, first) + 1)
            code, start, first = [], found.end(), None
    if first is not None:
        yield Sentence("".join(code).strip(), text[start:], text.count("\n", 0, first) + 1)


def _opening(code: str) -> str:
    words = code.split()
    return " ".join(words) if len(words) <= 4 else " ".join([*words[:4], "..."])
