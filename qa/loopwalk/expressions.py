"""The expressions of pytest's -k and -m: words joined by and, or, not and brackets."""

import ast
import re
from collections.abc import Callable

_OPERATORS = ("and", "or", "not", "(", ")")
# A mark may have keyword arguments, as in slow(on="ci"). They are skipped.
_TOKEN = re.compile(r"""([()])|([^\s()]+)(?:\s*\(\s*\w+\s*=(?:'[^']*'|"[^"]*"|[^()'"])*\))?""")


def evaluate(expression: str, is_true: Callable[[str], bool]) -> bool:
    """Raises ValueError if the expression is malformed."""
    tokens = (bracket or word for bracket, word in _TOKEN.findall(expression))
    # With each word replaced by True or False, what is left is an expression of Python.
    source = " ".join(token if token in _OPERATORS else str(is_true(token)) for token in tokens)
    try:
        return _value(ast.parse(source, mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError("not an expression") from None


def _value(node: ast.expr) -> bool:
    match node:
        case ast.Constant(truth):
            return bool(truth)
        case ast.UnaryOp(operand=operand):
            return not _value(operand)
        case ast.BoolOp(operator, operands):
            truths = [_value(operand) for operand in operands]
            return all(truths) if isinstance(operator, ast.And) else any(truths)
    raise SyntaxError
