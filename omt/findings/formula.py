"""Read a formula such as "joy ~ M * explicit + age". No part of it is ever run as Python.

Each variable is replaced by a symbol (v0, v1, ...) first, so that any name will do. formulaic
expands the operators, and `evaluate` does the arithmetic within a term.
"""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np

from omt.errors import OmtError
from omt.messages import Message, some

# The mean and the standard deviation of what an expression evaluates to.
Moments = Callable[[ast.expr], tuple[np.ndarray, np.ndarray]]

_LONGEST, _MOST_CROSSINGS = 1000, 10
_NAME = re.compile(r"`([^`]*)`|(?<![\w.])([^\W\d][\w.]*)(\s*\()?")
_SYMBOL = re.compile(r"\bv\d+\b")
_ALLOWED = re.compile(r"[\w .+\-*/:()~<>=]*", re.ASCII)
_PLAIN: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "I": np.positive,
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
    "sqrt": np.sqrt,
}
_FUNCTIONS = ("center", "scale", *_PLAIN)
_OPERATORS: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Eq: np.equal,
}


@dataclass(frozen=True)
class Formula:
    """A factor is a variable's symbol or an expression. A term is a product of factors."""

    names: Mapping[str, str]  # by symbol
    outcome: str
    terms: Sequence[tuple[str, ...]]  # beside the intercept

    @property
    def factors(self) -> list[str]:
        return list(dict.fromkeys(factor for term in self.terms for factor in term))

    def names_in(self, *factors: str) -> list[str]:
        return list(dict.fromkeys(self.names[s] for s in _SYMBOL.findall(" ".join(factors))))

    def written(self, factor: str, labels: Mapping[str, str] | None = None) -> str:
        shown = {s: (labels or {}).get(name) or name for s, name in self.names.items()}
        return _SYMBOL.sub(lambda symbol: shown[symbol[0]], factor.replace(" ** ", "**"))


def tree(factor: str) -> ast.expr:
    return ast.parse(factor, mode="eval").body


def check_name(name: str, available: Sequence[str]) -> None:
    if name in available:
        return
    by_lower = {each.lower(): each for each in reversed(available)}
    close = [by_lower[each] for each in get_close_matches(name.lower(), by_lower)]
    raise OmtError(
        "There is no score or variable called {name}.",
        "Choose from {names}. In a formula, put a name with spaces or signs in `backticks`.",
        name=name,
        names=some(list(dict.fromkeys([*close, *available]))),
    )


def _unreadable(text: str) -> OmtError:
    return OmtError(
        "The formula “{formula}” cannot be read.",
        "Write it like this: joy ~ M * explicit + age + I(M**2)",
        formula=text[:200],
    )


def _with_symbols(text: str, available: Sequence[str]) -> tuple[str, dict[str, str]]:
    symbols: dict[str, str] = {}

    def replaced(match: re.Match[str]) -> str:
        quoted, bare, call = match.groups()
        if call and bare not in _FUNCTIONS:
            raise OmtError(
                "A formula has no function {name}.",
                "Choose from {names}.",
                name=bare,
                names=list(_FUNCTIONS),
            )
        if call:
            return f"{bare}("
        check_name(bare or quoted, available)
        return f" {symbols.setdefault(bare or quoted, f'v{len(symbols)}')} "

    plain = " ".join(_NAME.sub(replaced, text).replace("^", "**").split())
    return plain, {symbol: name for name, symbol in symbols.items()}


def _with_powers(plain: str) -> str:
    """To formulaic, M**2 means M crossed with itself, which is M."""
    from formulaic.parser.algos.tokenize import tokenize

    parts: list[str] = []
    tokens = (token.token for token in tokenize(plain))
    for token in tokens:
        if token == "**" and parts[-1] == ")":
            raise OmtError(
                "A power of a bracket is ambiguous in a formula.",
                "Write I((a - b)**2) for a square, or a * b for an interaction.",
            )
        parts.append(f"I({parts.pop()}**{next(tokens)})" if token == "**" else token)
    return " ".join(parts)


def parse(text: str, available: Sequence[str]) -> Formula:
    import formulaic
    from formulaic.errors import FormulaicError

    plain, names = _with_symbols(text, available)
    too_much = len(text) > _LONGEST or plain.replace("**", "").count("*") > _MOST_CROSSINGS
    if too_much or not _ALLOWED.fullmatch(plain) or plain.count("~") != 1:
        raise _unreadable(text)
    try:
        sides = formulaic.Formula(_with_powers(plain))
        ((outcome,),), terms = (
            [tuple(factor.expr for factor in term.factors) for term in side]
            for side in (sides.lhs, sides.rhs)
        )
        formula = Formula(names, outcome, [term for term in terms if term != ("1",)])
        one = np.ones(1)
        for factor in (outcome, *formula.factors):
            evaluate(tree(factor), dict.fromkeys(names, one), lambda _: (one, one))
    except (
        FormulaicError,
        SyntaxError,
        ValueError,
        LookupError,
        AttributeError,
        StopIteration,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise _unreadable(text) from error
    if not formula.terms or not all(map(formula.names_in, (outcome, *formula.factors))):
        raise _unreadable(text)
    _check_meaning(formula, has_intercept=("1",) in terms)
    return formula


def _check_meaning(formula: Formula, has_intercept: bool) -> None:
    """Refuse what is a valid formula, but hardly what was meant."""
    if not has_intercept:
        raise OmtError(
            "A formula keeps its intercept.", "For the count of code 0, write `0` in backticks."
        )
    used = formula.names_in(formula.outcome, *formula.factors)
    if dropped := [name for name in formula.names.values() if name not in used]:
        raise OmtError(
            "In a formula, a minus takes {names} out.",
            "For a difference, write I(a - b).",
            names=dropped,
        )
    if formula.outcome in formula.factors:
        raise OmtError(
            Message("{name} cannot predict itself.", name=formula.written(formula.outcome))
        )


def evaluate(node: ast.expr, values: Mapping[str, np.ndarray], moments: Moments) -> np.ndarray:
    """Raises ValueError or KeyError for anything but arithmetic on `values`."""

    def of(part: ast.expr) -> np.ndarray:
        return evaluate(part, values, moments)

    with np.errstate(all="ignore"):
        match node:
            case ast.Name(symbol):
                return values[symbol]
            case ast.Constant(int(number) | float(number)):
                return np.array(float(number))
            case ast.UnaryOp(operator, operand):
                return _OPERATORS[type(operator)](of(operand))
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                return _OPERATORS[type(operator)](of(left), of(right)).astype(float)
            case ast.Call(ast.Name("center" | "scale" as name), [argument], []):
                mean, deviation = moments(argument)
                return (of(argument) - mean) / (deviation if name == "scale" else 1)
            case ast.Call(ast.Name(name), [argument], []):
                return _PLAIN[name](of(argument))
    raise ValueError(ast.unparse(node))


def standardised(
    node: ast.expr, values: Mapping[str, np.ndarray], moments: Moments, centred: bool
) -> np.ndarray:
    """A power or product is made of standardised parts, and not standardised as a whole."""

    def of(part: ast.expr) -> np.ndarray:
        return standardised(part, values, moments, centred)

    match node:
        case ast.Call(ast.Name("I"), [argument]):
            return of(argument)
        case ast.BinOp(base, ast.Pow(), ast.Constant(int(power))) if _varies(base):
            return of(base) ** power
        case ast.BinOp(left, ast.Mult(), right) if _varies(left) and _varies(right):
            return of(left) * of(right)
    mean, deviation = moments(node)
    return (evaluate(node, values, moments) - centred * mean) / deviation


def _varies(node: ast.expr) -> bool:
    return bool(_SYMBOL.search(ast.unparse(node)))
