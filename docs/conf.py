"""Sphinx's settings for `make docs`.

The source folder is the repository's root, so that a relative link means the same on the site as in the checkout.
"""

import re
from importlib.metadata import version as installed_version
from typing import Any

from docutils import nodes
from markdown_it import MarkdownIt
from math_core import LatexToMathML
from sphinx.application import Sphinx

project = "convcost"
release = installed_version(project)

extensions = ["myst_parser", "sphinx.ext.autodoc"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*", "tests/README.md", "reports/verification.md"]
exclude_patterns = [".*", "site"]

myst_heading_anchors = 4
myst_enable_extensions = ["dollarmath"]
myst_dmath_allow_digits = False
myst_dmath_allow_space = False
myst_fence_as_directive = ["math"]

autodoc_default_options = {"members": True, "undoc-members": True}
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"

html_theme = "furo"
html_math_renderer = "mathml"
html_show_copyright = False

# The sidebar lists these pages of docs/ first, and then all other pages.
FIRST_PAGES = (
    "norms channels learning audit networks lemma-5 certificates coq-checker commands "
    "findings claims report proofs training reproduce"
)

# In a docstring, * and _ are mathematics, and < begins an inner product.
DOCSTRING_MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable(["emphasis", "autolink", "link"])


def add_contents(app: Sphinx, page: str, source: list[str]) -> None:
    """Make the README the root of the sidebar's tree."""
    if page == root_doc:
        first = [f"docs/{name}" for name in FIRST_PAGES.split()]
        others = sorted(app.env.found_docs - {root_doc, *first}, key=str.lower)
        source[0] += "\n".join(["", "```{toctree}", ":hidden:", *first, *others, "```"])


def unlink_folders(app: Sphinx, page: str, source: list[str]) -> None:
    """Keep only the text of a link to a folder of the checkout, which the site has no page for."""

    def replacement(link: re.Match[str]) -> str:
        is_folder = ((app.srcdir / page).parent / link["target"]).is_dir()
        return link["text"] if is_folder else link[0]

    source[0] = re.sub(r"\[(?P<text>[^][]+)\]\((?P<target>[\w./-]+)\)", replacement, source[0])


def render_docstring(app: Sphinx, kind: str, name: str, member: Any, options: Any, lines: list[str]) -> None:
    """Replace a docstring by its HTML. Docstrings are Markdown, where Sphinx expects reStructuredText."""
    text = "\n".join(lines) + "\n"
    if text.strip():
        fenced = re.sub(r"^>>> .*\n(.+\n)*", r"```\n\g<0>```\n", text, flags=re.MULTILINE)
        html = DOCSTRING_MARKDOWN.render(fenced)
        lines[:] = [".. raw:: html", "", *(f"   {line}" for line in html.splitlines()), ""]


def write_formula(writer: Any, formula: nodes.Element) -> None:
    """Write LaTeX as MathML. Sphinx's own choice, MathJax, would need a network."""
    is_block = isinstance(formula, nodes.math_block)
    writer.body.append(LatexToMathML().convert_with_local_state(formula.astext(), displaystyle=is_block))
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_contents)
    app.connect("source-read", unlink_folders)
    app.connect("autodoc-process-docstring", render_docstring)
    app.add_html_math_renderer("mathml", (write_formula, None), (write_formula, None))
