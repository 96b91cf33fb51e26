"""Every example in the README, the manual and the docstrings is run."""

import doctest
import importlib
import os
import pkgutil
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import numerics
import theory

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [
    module.name for top in (theory, numerics) for module in pkgutil.walk_packages(top.__path__, f"{top.__name__}.")
]

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def run_console(text):
    """Run each `$ command`. The lines shown under it must appear in its output, with ... for anything."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command, shown in re.findall(r"^\$ (.*)\n((?:[^$\n].*\n|\n)*)", text, re.MULTILINE):
        status = re.search(r"# exits (\d+)$", command)
        environment = {**os.environ, "PATH": path, "COLUMNS": "120"}
        done = subprocess.run(command, shell=True, capture_output=True, text=True, env=environment, check=False)
        assert done.returncode == (int(status[1]) if status else 0), f"{command}\n{done.stdout}{done.stderr}"
        printed = " ".join((done.stdout + done.stderr).split())
        for piece in re.split(r"\n|\.\.\.|…", shown):
            assert " ".join(piece.split()) in printed, f"{command}\n{done.stdout}{done.stderr}"


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for block in (token for token in tokens(page) if token.type == "fence"):
        language, _, title = block.info.partition(" title=")
        if title:
            path = Path(title.strip('"'))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block.content)
        elif language == "python":
            exec(compile(block.content, str(page), "exec"), namespace)
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(block.content, namespace, page.name, str(page), block.map[0])
            assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example, clear_globs=False).failed
            namespace.update(example.globs)
        elif language == "console":
            run_console(block.content)
        elif language == "sh":
            for line in block.content.replace("\\\n", " ").splitlines():
                assert_flags_exist(shlex.split(line, comments=True))
        else:
            assert language in ("text", "json", "math"), f"a {language!r} block in {page.name} would not be run"


def assert_flags_exist(words):
    """Installs and long runs are not repeated here, but their convcost commands must parse."""
    import typer.main

    from reports.cli import application

    if words and Path(words[0]).name == "convcost":
        command = typer.main.get_command(application()).commands[words[1]]
        known = {flag for parameter in command.params for flag in (*parameter.opts, *parameter.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= known


@each_page
def test_links_lead_somewhere(page):
    inline = [child for token in tokens(page) for child in token.children or []]
    targets = [
        child.attrs.get("href") or child.attrs["src"] for child in inline if child.type in ("link_open", "image")
    ]
    local = [target.partition("#")[0] for target in targets if "://" not in target]
    assert [target for target in local if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name):
    assert not doctest.testmod(importlib.import_module(name), optionflags=doctest.ELLIPSIS).failed
