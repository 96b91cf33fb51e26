r"""Rewrite a formula so that GitHub and a plain LaTeX both take it.

GitHub refuses \operatorname, the phantoms and every macro that defines another, and LaTeX would run whatever it is
given. So only the vocabulary below passes, which MathJax shares with amsmath and amssymb.
"""

import functools
import html
import re
from collections import deque

from math_core import LatexError, LatexToMathML

# These stand for one character each. Where two stand for the same one, the first is written for it.
SYMBOLS = """
    alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa varkappa lambda mu nu xi pi varpi rho
    varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi
    Omega ell hbar imath jmath aleph Re Im wp partial nabla infty emptyset varnothing forall exists nexists neg lnot
    top bot prime angle triangle square blacksquare Box checkmark backslash dagger ddagger flat sharp natural
    pm mp times div cdot ast star circ bullet oplus ominus otimes oslash odot circledast boxtimes boxplus cap cup sqcap
    sqcup uplus vee wedge lor land setminus smallsetminus diamond ltimes rtimes intercal
    le leq ge geq ne neq leqslant geqslant ll gg nleq ngeq nless ngtr lneq gneq lesssim gtrsim equiv sim nsim simeq
    approx cong ncong asymp doteq triangleq propto prec succ preceq succeq preccurlyeq succcurlyeq npreceq nsucceq in
    notin ni subset supset subseteq supseteq subsetneq supsetneq nsubseteq sqsubseteq mid nmid parallel perp vdash dashv
    models therefore because to rightarrow leftarrow gets leftrightarrow Rightarrow Leftarrow Leftrightarrow mapsto
    longrightarrow longleftarrow longleftrightarrow Longrightarrow Longleftarrow Longleftrightarrow longmapsto implies
    impliedby iff uparrow downarrow updownarrow Uparrow Downarrow nearrow searrow hookrightarrow twoheadrightarrow
    rightharpoonup rightsquigarrow langle rangle lceil rceil lfloor rfloor Vert vert lVert rVert lvert rvert lbrace
    rbrace lbrack rbrack ldots dots cdots vdots ddots colon
    sum prod coprod int iint iiint oint bigcap bigcup bigoplus bigotimes bigodot bigvee bigwedge bigsqcup
""".split()  # noqa: SIM905
OPERATORS = """
    arccos arcsin arctan arg cos cosh cot coth csc deg det dim exp gcd hom inf ker lg lim liminf limsup ln log max min
    Pr sec sin sinh sup tan tanh bmod dotsb dotsc
""".split()  # noqa: SIM905
_LAYOUT = r"""
    left right middle big Big bigg Bigg bigl bigr bigm Bigl Bigr Bigm biggl biggr Biggl Biggr limits nolimits not quad
    qquad displaystyle textstyle scriptstyle scriptscriptstyle , : ; ! { } | _ # % &
""".split()  # noqa: SIM905
UNARY = """
    sqrt hat widehat tilde widetilde bar overline underline vec dot ddot check breve acute grave mathring overbrace
    underbrace overrightarrow overleftarrow xrightarrow xleftarrow mathrm mathbf mathit mathsf mathtt mathcal mathbb
    mathfrak boldsymbol mathop mathbin mathrel mathord mathopen mathclose pmod mod boxed
""".split()  # noqa: SIM905
BINARY = ["frac", "tfrac", "dfrac", "cfrac", "binom", "tbinom", "dbinom", "overset", "underset", "stackrel"]

_TEXT = {"text", "textrm", "textit", "textbf", "textsf", "texttt"}
_ENVIRONMENTS = {*(f"{kind}matrix" for kind in ("", "p", "b", "B", "v", "V", "small")), "cases", "aligned", "array"}
_PLAIN = {*SYMBOLS, *OPERATORS, *_LAYOUT, " "}
_ARITY = dict.fromkeys(UNARY, 1) | dict.fromkeys(BINARY, 2)

# Macros to spell another way, with a %s for each argument.
_RESPELT = {
    **dict.fromkeys(("operatorname", "operatorname*", "operatornamewithlimits"), r"\mathop{\mathrm{%s}}"),
    **dict.fromkeys(("phantom", "hphantom", "vphantom"), "{}%.0s"),
    **dict.fromkeys(("bm", "symbf", "pmb"), r"\boldsymbol{%s}"),
    **{letter: rf"\mathbb{{{letter}}}" for letter in "CNQRZ"},
    "mathscr": r"\mathcal{%s}",
    "argmin": r"\mathop{\mathrm{arg\,min}}",
    "argmax": r"\mathop{\mathrm{arg\,max}}",
    "coloneqq": r"\mathrel{:=}",
    "eqqcolon": r"\mathrel{=:}",
    "lt": "<",
    "gt": ">",
}
_TOKEN = re.compile(r"\\operatorname\*|\\[A-Za-z]+|\\.|.", re.DOTALL)


class _NotPortable(Exception):
    pass


def portable(latex: str) -> str | None:
    r"""Return a formula that parses in the common vocabulary, or None if it cannot be put there.

    >>> portable(r"\operatorname{rank} W ≤ 2")
    '\\mathop{\\mathrm{rank}} W \\le  2'
    """
    try:
        return _Rewriter(latex).sequence(until=None)
    except (_NotPortable, IndexError, RecursionError):
        return None


@functools.cache
def macro_of() -> dict[str, str]:
    """Return the macro for each character outside ASCII that has one."""
    found = {"\N{MINUS SIGN}": "-", "\N{MIDDLE DOT}": r"\cdot", "√": r"\surd", "≰": r"\nleq", "⋆": r"\star"}
    for name in SYMBOLS:
        try:
            mathml = LatexToMathML().convert_with_local_state(f"\\{name}", displaystyle=False)
        except LatexError:
            continue
        character = html.unescape(re.sub("<[^>]*>|[\ufe00-\ufe0f]", "", mathml))
        if len(character) == 1 and not character.isascii():
            found.setdefault(character, f"\\{name}")
    return found


class _Rewriter:
    """A recursive-descent parser, each of whose methods reads one construct and returns it rewritten."""

    def __init__(self, latex: str) -> None:
        self.tokens: deque[str] = deque(_TOKEN.findall(latex))
        # How many matrices are open. Outside one, & and \\ would end a cell of the table around the formula.
        self.open_matrices = 0

    def sequence(self, until: str | None) -> str:
        written = []
        while (self.tokens[0] if self.tokens else None) != until:
            written.append(self.atom())
        if until is not None:
            self.tokens.popleft()
        return "".join(written)

    def argument(self) -> str:
        """Read one argument, and return it without its braces."""
        while self.tokens[0] == " ":
            self.tokens.popleft()
        if self.tokens[0] != "{":
            return self.atom()
        self.tokens.popleft()
        return self.sequence(until="}")

    def words(self) -> str:
        """Read an argument that is text, with no markup in it."""
        while self.tokens[0] == " ":
            self.tokens.popleft()
        found = re.match(r"\{((?:[^\\{}^_&#%]|\\[ ,_&#%])*)\}", "".join(self.tokens))
        if found is None:
            raise _NotPortable
        while self.tokens.popleft() != "}":
            pass
        return str(found[1])

    def atom(self) -> str:
        token = self.tokens.popleft()
        if token == "{":
            return f"{{{self.sequence(until='}')}}}"
        if token in "^_":  # TeX wants braces around a script such as \min
            script = self.argument()
            return token + (script if len(script) == 1 and script.isalnum() else f"{{{script}}}")
        if token in ("}", "%", "#") or (token in ("&", r"\\") and not self.open_matrices):
            raise _NotPortable
        if token.startswith("\\") and token != r"\\":
            return self.macro(token[1:])
        return f"{macro_of()[token]} " if token in macro_of() else token

    def macro(self, name: str) -> str:
        if name in _PLAIN:
            return f"\\{name}"
        if name in _RESPELT:
            return _RESPELT[name] % tuple(self.argument() for _ in range(_RESPELT[name].count("%")))
        if name in _TEXT:
            return f"\\{name}{{{self.words()}}}"
        if name in ("begin", "end"):
            environment = self.words()
            if environment not in _ENVIRONMENTS:
                raise _NotPortable
            self.open_matrices += 1 if name == "begin" else -1
            return f"\\{name}{{{environment}}}"
        if name == "substack":
            self.open_matrices += 1
            rows = self.argument()
            self.open_matrices -= 1
            return f"\\substack{{{rows}}}"
        if name not in _ARITY:
            raise _NotPortable
        option = ""
        if name in ("sqrt", "xrightarrow", "xleftarrow") and self.tokens[0] == "[":
            option = f"{self.sequence(until=']')}]"
        return f"\\{name}{option}" + "".join(f"{{{self.argument()}}}" for _ in range(_ARITY[name]))
