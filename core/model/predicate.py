"""Checks a `--where` condition against a table's columns, and turns it into safe SQL.

sqlglot parses the condition. The user's text is never passed to an engine: new SQL is written from
the allowed parts of the syntax tree, once their types have been checked.
"""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import NamedTuple

import sqlglot
from sqlglot import exp

from habitus.model.errors import HabitusError

_MAX_LENGTH = 100_000
_NUMBER, _TEXT, _FLAG, _DATE, _INSTANT, _TEXTS, _OTHER = (
    *("a number", "text", "true or false", "a date"),
    *("an instant", "a list of texts", "a list"),
)
_KINDS = dict.fromkeys(("int", "bigint", "double"), _NUMBER) | {
    "string": _TEXT,
    "boolean": _FLAG,
    "date": _DATE,
    "timestamp": _INSTANT,
    "array<string>": _TEXTS,
}
_COMPARISONS: dict[type, str] = {
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
}
_ARITHMETIC: dict[type, str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.Mod: "%",
}
# Each function's name, and the kinds of its argument and of its result.
_FUNCTIONS: dict[type, tuple[str, str, str]] = {
    exp.Lower: ("lower", _TEXT, _TEXT),
    exp.Upper: ("upper", _TEXT, _TEXT),
    exp.Length: ("length", _TEXT, _NUMBER),
    exp.Abs: ("abs", _NUMBER, _NUMBER),
}

# sqlglot would log a warning for each statement that it can parse only as a generic command.
logging.getLogger("sqlglot").setLevel(logging.ERROR)


class Predicate(NamedTuple):
    """A condition as SQL, and the columns that it uses."""

    sql: str
    columns: frozenset[str]


def predicate(typed: str, columns: Mapping[str, str], *, for_spark: bool = True) -> Predicate:
    """Check the condition that a user `typed`, and write it as Spark's SQL, or else DataFusion's.

    `columns` maps the name of each column that may be used to its Spark type.
    """
    writer = _Writer(columns, for_spark)
    try:
        sql = writer.of_kind(_parsed(typed), _FLAG)
    except RecursionError:
        mistake = "it is nested too deeply"
    except _MistakeError as error:
        mistake = str(error)
    else:
        return Predicate(sql, frozenset(writer.used))
    raise HabitusError(
        f"--where cannot be used, as {mistake}; the columns are {', '.join(columns)}."
    )


class _MistakeError(Exception):
    """A fault in the condition. Its message completes "--where cannot be used, as ..."."""


def _parsed(typed: str) -> exp.Expr:
    if len(typed) > _MAX_LENGTH:
        raise _MistakeError(f"it is longer than {_MAX_LENGTH:,} characters")
    try:
        # Word processors curl quotes. SQLite's dialect takes both "name" and `name` for a column.
        straight = typed if "'" in typed else typed.replace("\u2018", "'").replace("\u2019", "'")
        [condition] = sqlglot.parse(straight, "sqlite")
    except sqlglot.errors.SqlglotError, ValueError:
        condition = None
    if condition is None:
        raise _MistakeError(f"{typed[:200]!r} is not one condition, such as role = 'staff'")
    return condition


class _Value(NamedTuple):
    """An expression as SQL, and its kind, such as `_NUMBER` or `_TEXT`."""

    sql: str
    kind: str
    # The text of a constant, which can be converted to the kind of what it is compared with.
    constant: str | None = None


@dataclass
class _Writer:
    """Writes SQL from a sqlglot tree, checking types. `used` collects the columns that it meets."""

    columns: Mapping[str, str]
    for_spark: bool
    used: set[str] = field(default_factory=set)

    def of_kind(self, node: exp.Expr, kind: str) -> str:
        """The SQL of `node`, which must be of this kind or be a constant that converts to it."""
        value = self._value(node)
        if value.kind == kind:
            return value.sql
        if value.constant is not None and (sql := self._constant(value.constant, kind)):
            return sql
        raise _MistakeError(f"{_shown(node)} is {value.kind}, where {kind} is needed")

    def _value(self, node: exp.Expr) -> _Value:
        match node:
            case exp.Paren():
                return self._value(node.this)
            case exp.Column(this=exp.Identifier()) if not node.table:
                return self._column(node)
            case exp.Literal() | exp.Neg(this=exp.Literal(is_string=False)):
                kind, text = (_TEXT, node.name) if node.is_string else (_NUMBER, node.sql())
                if sql := self._constant(text, kind):
                    return _Value(sql, kind, text)
            case exp.Boolean():
                return _Value(str(node.this).upper(), _FLAG)
            case exp.Null():
                raise _MistakeError("nothing equals NULL: write IS NULL or IS NOT NULL")
            case exp.Cast(this=exp.Literal()) if node.to.is_type("date", "timestamp"):
                return self._value(node.this)
            case exp.Neg():
                return _Value(f"(- {self.of_kind(node.this, _NUMBER)})", _NUMBER)
            case _ if type(node) in _ARITHMETIC:
                a, b = (self.of_kind(side, _NUMBER) for side in (node.this, node.expression))
                b = f"nullif({b}, 0)" if isinstance(node, exp.Div | exp.Mod) else b
                return _Value(f"(CAST({a} AS DOUBLE) {_ARITHMETIC[type(node)]} {b})", _NUMBER)
            case _ if type(node) in _FUNCTIONS:
                name, takes, gives = _FUNCTIONS[type(node)]
                return _Value(f"{name}({self.of_kind(node.this, takes)})", gives)
        negation = "NOT " if node.args.get("negate") else ""
        return _Value(f"({negation}({self._condition(node)}))", _FLAG)

    def _condition(self, node: exp.Expr) -> str:
        match node:
            case exp.And() | exp.Or():
                parts = (self.of_kind(part, _FLAG) for part in node.flatten(unnest=False))
                return f" {node.key.upper()} ".join(parts)
            case exp.Not():
                return f"NOT {self.of_kind(node.this, _FLAG)}"
            case exp.Is(expression=exp.Null()):
                return f"{self._value(node.this).sql} IS NULL"
            case exp.Is(expression=exp.Boolean()):
                return f"{self.of_kind(node.this, _FLAG)} IS {self._value(node.expression).sql}"
            case exp.In() if node.expressions:
                value, *choices = self._alike(node.this, *node.expressions)
                return f"{value} IN ({', '.join(choices)})"
            case exp.Between():
                value, low, high = self._alike(node.this, node.args["low"], node.args["high"])
                return f"{value} BETWEEN {low} AND {high}"
            case exp.Like(expression=exp.Literal()) | exp.ILike(expression=exp.Literal()):
                # Only % and _ are special to the user, so escape the engines' own escape character.
                pattern = self._text(node.expression.name.replace("\\", "\\\\"))
                return f"{self.of_kind(node.this, _TEXT)} {node.key.upper()} {pattern}"
            case exp.ArrayContains():
                item = self.of_kind(node.expression, _TEXT)
                return f"array_contains({self.of_kind(node.this, _TEXTS)}, {item})"
            case _ if type(node) in _COMPARISONS:
                return f" {_COMPARISONS[type(node)]} ".join(self._alike(node.this, node.expression))
        raise _MistakeError(f"{_shown(node)} is not a comparison of columns and plain values")

    def _alike(self, *nodes: exp.Expr) -> list[str]:
        """The SQL of values that are compared, all in the kind of the first non-constant value."""
        kinds = (value.kind for value in map(self._value, nodes) if value.constant is None)
        if (kind := next(kinds, None)) is None:
            raise _MistakeError(f"there is no column {_shown(nodes[0])}")
        if kind in (_TEXTS, _OTHER):
            raise _MistakeError(f"{_shown(nodes[0])} is a list: try array_contains(list, 'value')")
        is_ordered = not isinstance(nodes[0].parent, exp.EQ | exp.NEQ | exp.In)
        if kind == _TEXT and is_ordered and any(node.is_number for node in nodes):
            raise _MistakeError(
                f"{_shown(nodes[0])} is text, so it cannot be ordered against a number"
            )
        return [self.of_kind(node, kind) for node in nodes]

    def _column(self, node: exp.Column) -> _Value:
        if (name := node.name.lower()) in self.columns:
            self.used.add(name)
            return _Value(f"`{name}`", _KINDS.get(self.columns[name], _OTHER))
        if node.this.quoted:  # Many users write text in double quotes.
            return _Value(self._text(node.name), _TEXT, node.name)
        is_value = node.arg_key in ("expression", "expressions")
        is_compared = is_value and not isinstance(node.parent, exp.And | exp.Or)
        raise _MistakeError(
            f"there is no column {node.name!r}{' (text goes in single quotes)' * is_compared}"
        )

    def _constant(self, text: str, kind: str) -> str | None:
        """The SQL for a constant of this kind; None if `text` cannot be read as that kind."""
        try:
            if kind == _NUMBER and math.isfinite(number := float(text)):
                is_whole = text.lstrip("-").isdecimal() and abs(number) < 2**63
                return str(int(text)) if is_whole else f"CAST('{number!r}' AS DOUBLE)"
            if kind == _DATE:
                return f"DATE '{date.fromisoformat(text)}'"
            if kind == _INSTANT:
                instant = datetime.fromisoformat(text)
                return f"'{instant.replace(tzinfo=instant.tzinfo or UTC).isoformat()}'"
        except ValueError:
            return None
        if kind == _FLAG:
            return {"true": "TRUE", "1": "TRUE", "false": "FALSE", "0": "FALSE"}.get(text.lower())
        return self._text(text) if kind == _TEXT else None

    def _text(self, text: str) -> str:
        """`text` as a quoted SQL string."""
        if not self.for_spark:
            return "'" + text.replace("'", "''") + "'"
        # Spark would read a backslash as an escape, and ${name} as one of its settings.
        escaped = (f"\\u{ord(each):04x}" if each in "'\\${}" else each for each in text)
        return f"'{''.join(escaped)}'"


def _shown(node: exp.Expr) -> str:
    return node.sql("sqlite", unsupported_level=sqlglot.ErrorLevel.IGNORE)[:80]
