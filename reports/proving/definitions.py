"""The definitions that statements use, for a reader. Names are matched as words, so a few too many may be found."""

import re
from collections.abc import Iterable

from reports.proving.sources import Development, Sentence
from reports.records.report import Definition

_DEFINES = re.compile(r"(Definition|Fixpoint|Let|Record|Inductive|Variant) (\w[\w']*)")
# A constructor follows := or |, and a field follows { or ;.
_MEMBER = re.compile(r"(?::=|[|{;]) ?(\w[\w']*)")
_CONTEXT = re.compile(r"(?:Section|End|Variables?|Implicit Types?|(?:Local )?Notation) ")


def named_in(theorems: Iterable[str], sources: Development) -> list[Definition]:
    """Return the definitions that these statements name themselves."""
    found = []
    for theorem in theorems:
        *before, (_, statement) = sources.leading_to(theorem)
        wanted = set(statement.words)
        for file, sentence in reversed(before):
            if wanted.intersection(names := _names(sentence)):
                wanted.difference_update(names)  # an earlier definition of the same name is hidden
                found.append(_definition(file, sentence))
    return list(dict.fromkeys(found))


def used_by(theorems: Iterable[str], sources: Development) -> list[Definition]:
    """Return all the definitions that these statements rest on, in Coq's order and inside their sections."""
    read: dict[tuple[str, Sentence], None] = {}
    needed = set()
    for theorem in theorems:
        *before, (_, statement) = sources.leading_to(theorem)
        read |= dict.fromkeys(before)
        wanted = set(statement.words)
        for file, sentence in reversed(before):
            if wanted.intersection(_names(sentence)) or _CONTEXT.match(sentence.code):
                wanted.update(sentence.words)
                needed.add((file, sentence))
    files: dict[str, list[Sentence]] = {}
    for file, sentence in read:
        if (file, sentence) in needed:
            files.setdefault(file, []).append(sentence)
    return [_definition(file, each) for file, sentences in files.items() for each in _without_empty_sections(sentences)]


def _names(sentence: Sentence) -> list[str]:
    """Return what a sentence defines: its own name, and then those of any constructors and fields."""
    found = _DEFINES.match(sentence.code)
    if found is None:
        return []
    is_type = found[1] in ("Record", "Inductive", "Variant")
    return [found[2], *_MEMBER.findall(sentence.code)] if is_type else [found[2]]


def _definition(file: str, sentence: Sentence) -> Definition:
    names = _names(sentence)
    return Definition(file=file, name=names[0] if names else "", text=sentence.text)


def _without_empty_sections(sentences: Iterable[Sentence]) -> list[Sentence]:
    kept: list[Sentence] = []
    starts = []  # of the sections that are open
    for sentence in sentences:
        if sentence.code.startswith("Section "):
            starts.append(len(kept))
        kept.append(sentence)
        if sentence.code.startswith("End ") and starts:
            start = starts.pop()
            if not any(map(_names, kept[start:])):
                del kept[start:]
    return kept
