"""Text such as (1 + sqrt(3))/4, as a sympy number. Python's parser builds the tree, and nothing in it is run."""

import ast
import operator
import re
import warnings
from typing import Any

import sympy

from theory.arithmetic.rationals import exact_number
from theory.errors import InvalidInput

MAX_CHARACTERS = 500
MAX_POWER = 64
MAX_RADICAND_DIGITS = 300  # sympy tests whatever is under a root for primality, which takes seconds at 1,000 digits

_MAX_POWER_BITS = 100_000
_OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
_CONSTANTS = {"pi": sympy.pi, "i": sympy.I, "j": sympy.I}
_ROOTS = {"sqrt": sympy.Rational(1, 2), "cbrt": sympy.Rational(1, 3)}
_FUNCTIONS = {"cos": sympy.cos, "sin": sympy.sin}
_SPELLINGS = {"^": "**", "π": "pi", "√": "sqrt", "\N{MINUS SIGN}": "-"}
_NOT_A_FORMULA = "is not a formula of numbers, + - * / ^, sqrt, cbrt, cos and sin, such as 2*sqrt(3) or cos(pi/7)"


def parse_formula(text: str) -> Any:
    """The exact value of a formula, in which 0.1 is one tenth. An error's message continues a sentence about it."""
    if len(text) > MAX_CHARACTERS:
        raise InvalidInput(f"is past the limit of {MAX_CHARACTERS} characters for a formula")
    source = re.sub(r"√\s*([\d.]+)", r"√(\1)", " ".join(text.lower().split())).translate(str.maketrans(_SPELLINGS))
    if "#" in source:  # Python would skip the rest as a comment
        raise InvalidInput(_NOT_A_FORMULA)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval")
        return _value(tree.body, source)
    except (SyntaxError, RecursionError):
        raise InvalidInput(_NOT_A_FORMULA) from None


def _value(node: ast.expr, source: str) -> Any:
    match node:
        case ast.Constant(value=int() | float() | complex()):
            number = exact_number(ast.get_source_segment(source, node), "is refused, as one of its numbers")
            return sympy.Rational(number.real) + sympy.I * sympy.Rational(number.imag)
        case ast.Name(id=name) if name in _CONSTANTS:
            return _CONSTANTS[name]
        case ast.UnaryOp(op=ast.UAdd()):
            return _value(node.operand, source)
        case ast.UnaryOp(op=ast.USub()):
            return -_value(node.operand, source)
        case ast.BinOp(op=ast.Pow()):
            return _power(_value(node.left, source), _value(node.right, source))
        case ast.BinOp(op=sign) if type(sign) in _OPERATORS:
            return _finite(_OPERATORS[type(sign)](_value(node.left, source), _value(node.right, source)))
        case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in _ROOTS:
            return _power(_value(argument, source), _ROOTS[name])
        case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in _FUNCTIONS:
            angle = _value(argument, source)
            if not (angle / sympy.pi).is_Rational:
                raise InvalidInput(f"takes {name} of an angle that is not a fraction of pi, such as 2*pi/7")
            return _FUNCTIONS[name](angle)
    raise InvalidInput(_NOT_A_FORMULA)


def _power(base: Any, exponent: Any) -> Any:
    """sympy computes a power at once, so its size is checked first."""
    if not exponent.is_Rational or max(abs(exponent.p), exponent.q) > MAX_POWER:
        raise InvalidInput(f"has an exponent that is not a fraction of whole numbers up to the limit of {MAX_POWER}")
    largest = max((max(abs(number.p), number.q) for number in base.atoms(sympy.Rational)), default=1)
    if exponent.q > 1 and largest > 10**MAX_RADICAND_DIGITS:
        raise InvalidInput(f"takes a root of a number past the limit of {MAX_RADICAND_DIGITS} digits")
    inner = sympy.prod(abs(power.exp.p) for power in base.atoms(sympy.Pow))
    if largest.bit_length() * inner * abs(exponent.p) > _MAX_POWER_BITS:
        raise InvalidInput("has a power that is too large to write out")
    return _finite(base**exponent)


def _finite(value: Any) -> Any:
    if value.has(sympy.zoo, sympy.nan):
        raise InvalidInput("divides by zero")
    return value
