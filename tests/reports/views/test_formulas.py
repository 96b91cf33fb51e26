"""Formulas, on GitHub and in a real LaTeX."""

import re
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from reports.records.report import Proof
from reports.views import formulas
from reports.views.latex import latex
from reports.views.markdown import markdown
from reports.views.text import pieces


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        (r"$a$, and $$\frac{b}{2}$$", ["a", r"\frac{b}{2}"]),
        ("from $5 to $10", []),
        (r"$\nosuchcommand$ but $K = 1$", ["K = 1"]),
        ("$ a $ and $b", []),
    ],
)
def test_only_latex_that_parses_is_a_formula(text, formulas):
    assert [piece.text for piece in pieces(text) if piece.mathml] == formulas


def typeset_by_github(report):
    return re.findall(r"\$`(.*?)`\$", markdown(report))


@pytest.mark.parametrize(
    ("source", "written"),
    [
        (r"\operatorname{rank} W", r"\mathop{\mathrm{rank}} W"),
        (r"\operatorname* {arg\,min}_x f", r"\mathop{\mathrm{arg\,min}}_x f"),
        (r"\operatornamewithlimits{ess}_x", r"\mathop{\mathrm{ess}}_x"),
        (r"x_\operatorname a + x_\min", r"x_{\mathop{\mathrm{a}}} + x_{\min}"),
        (r"a \phantom{\frac{1}{2}} b \vphantom x \hphantom{y}", "a {} b {} {}"),
        (r"\bm{w} \in \R^D", r"\boldsymbol{w} \in \mathbb{R}^D"),
        (r"\sqrt[3]{x} \text{ if } \|y\|_2", r"\sqrt[3]{x} \text{ if } \|y\|_2"),
    ],
)
def test_a_macro_that_github_refuses_is_respelt(source, written, record, result):
    assert typeset_by_github(record(result("a", statement=f"${source}$"))) == [written]


@pytest.mark.parametrize(
    "source",
    [
        r"\def\a{b}\a",
        r"\newcommand{\a}{b}\a",
        r"\DeclareMathOperator{\a}{a}",
        r"\unicode{x41}",
        r"\mathchoice{a}{b}{c}{d}",
        r"\colorbox{red}{a}",
        r"\begin{align}a\end{align}",
        r"a \\ b",
        "a % b",
    ],
)
def test_any_other_formula_is_shown_as_its_source(source, record, result):
    report = record(result("a", statement=f"${source}$"))
    assert formulas.portable(source) is None
    assert typeset_by_github(report) == []
    assert source in MarkdownIt().render(markdown(report))


def test_a_long_report_stays_within_githubs_budget(record, result):
    report = record(*(result(f"a{n}", statement=r"$\frac{a}{b}$ " * 10) for n in range(70)))
    assert len(typeset_by_github(report)) == 2000 // 3
    assert markdown(report).count(r"`\frac{a}{b}`") == 700


def test_a_formulas_bars_do_not_end_a_cell(record, result):
    report = record(result("a", proof=Proof(theorems=["t"], scope=r"$|x| \le \|y\|$", status="checked")))
    html = MarkdownIt().enable("table").render(markdown(report))
    assert r"$<code>|x| \le \|y\|</code>$</td>" in html


def compiled(folder, name):
    """Run pdflatex, and return the text of the PDF."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("needs pdflatex and pdftotext: apt-get install texlive-latex-base poppler-utils")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", f"{name}.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Missing character" not in (folder / f"{name}.log").read_text(errors="replace")
    return subprocess.check_output(["pdftotext", f"{name}.pdf", "-"], cwd=folder, encoding="utf-8")


def test_the_latex_compiles_inside_a_paper(tmp_path, sample, varied, record):
    (tmp_path / "report.tex").write_text(latex(record(*sample.claims, *varied.claims)), encoding="ascii")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{amsmath,amssymb,array,longtable}"
        r"\begin{document}\input{report}The paper goes on.\end{document}"
    )
    text = " ".join(compiled(tmp_path, "paper").split())
    for words in ("proved in Coq for", "w = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]", "Halve it.", "The paper goes on."):
        assert words in text


def test_the_whole_vocabulary_compiles_and_text_stays_text(tmp_path, marked_up, record, result):
    sources = [
        *(rf"a \{name} b_\{name}" for name in formulas.SYMBOLS + formulas.OPERATORS),
        *(rf"\{name} x" for name in formulas.UNARY),
        *(rf"\{name}12" for name in formulas.BINARY),
        r"\left\| \begin{pmatrix} a & b \\ c & d \end{pmatrix} \right\| \coloneqq \argmax_{x \in \R} \operatorname{tr}",
        r"x^α ≤ ŵ \text{ für 中}",
    ]
    assert all(formulas.portable(source) for source in sources)
    statement = " ".join(f"${source}$" for source in [*sources, r"\def\a{b}", "a % b"])
    statement += f" {''.join(formulas.macro_of())} Fejér ℓ₂² Łukasz 中 🙂 ½"
    matrix = Proof(theorems=["t"], scope=f"${sources[-2]}$")
    wordy = result("[x]*_", outcome="refuted", statement=statement, proof=matrix)
    (tmp_path / "report.tex").write_text(latex(record(*marked_up.claims, wordy)), encoding="ascii")
    text = "".join(compiled(tmp_path, "report").split())
    for words in ("<script>alert(1)</script>", r"\input{x}", "5c9%--", r"\def\a{b}", "[U+4E2D]"):
        assert words in text
