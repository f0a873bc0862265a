"""From a place's category to an activity: the built-in words, a user's table, or a JSON tree."""

import ast
import csv
import io
import json
import re
import tomllib
import unicodedata
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from habitus.errors import HabitusError

BUILT_IN = "activities"
_CHILDREN = ("categories", "spot_categories", "spots_categories")


@dataclass(frozen=True)
class Taxonomy:
    """Activities by normalised name, id or url."""

    names: dict[str, str]

    def activity(self, category: str) -> str | None:
        """The activity of a category, or None where the taxonomy does not know it.

        Gowalla's `[{'url': ..., 'name': ...}]` is looked up by url and then by name.
        """
        return next(filter(None, map(self._match, _labels(category))), None)

    def _match(self, label: str) -> str | None:
        return self.names.get(_normalise(label))


@dataclass(frozen=True)
class _Vocabulary(Taxonomy):
    """The built-in taxonomy, whose file gives the matching rule."""

    openers: dict[str, str]
    phrases: dict[str, str]

    def _match(self, label: str) -> str | None:
        levels = (_singular(level).split() for level in reversed(re.split("[:>]", label)))
        return next(filter(None, map(self._match_words, filter(None, levels))), None)

    def _match_words(self, words: list[str]) -> str | None:
        runs = (words[start:end] for end in range(len(words), 0, -1) for start in range(end))
        by_phrase = filter(None, (self.phrases.get(" ".join(run)) for run in runs))
        whole = self.names.get(" ".join(words))
        return whole or self.openers.get(words[0]) or next(by_phrase, None)


def load_taxonomy(name_or_path: str) -> Taxonomy:
    """The built-in taxonomy `activities`, a `.json` tree, or a file of category and activity."""
    if name_or_path == BUILT_IN:
        return _built_in()
    path = Path(name_or_path)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        fix = f"give a readable file or {BUILT_IN!r}"
        raise HabitusError(f"Cannot read the taxonomy {path} ({error.strerror}); {fix}.") from error
    except UnicodeError as error:
        raise HabitusError(f"The taxonomy {path} is not UTF-8 text; save it as that.") from error
    names = _tree(text, path) if path.suffix.lower() == ".json" else _table(text, path)
    names.pop("", None)
    if not names:
        raise HabitusError(f"The taxonomy {path} has no categories; add some or use {BUILT_IN!r}.")
    return Taxonomy(names)


def _built_in() -> Taxonomy:
    resource = files("habitus.conf") / "taxonomies" / f"{BUILT_IN}.toml"
    table = tomllib.loads(resource.read_text(encoding="utf-8"))
    names, openers, phrases = (
        {_singular(term): name for name, terms in table.items() for term in terms.get(kind, [])}
        for kind in ("names", "openers", "phrases")
    )
    return _Vocabulary(names, openers, phrases)


def _table(text: str, path: Path) -> dict[str, str]:
    """A blank activity leaves its category untyped. A header is a row that nothing looks up."""
    rows = min((_rows(text, delimiter) for delimiter in "\t;,"), key=lambda r: len(_ragged(r)))
    if ragged := _ragged(rows):
        fix = "write a category and an activity, parted by a comma, semicolon or tab"
        raise HabitusError(f"Line {ragged[0]} of {path} does not have two columns; {fix}.")
    pairs = list(rows.values())
    if pairs and [_normalise(cell) for cell in pairs[0]] == ["activity", "category"]:
        pairs = [pair[::-1] for pair in pairs]
    names: dict[str, str] = {}
    for category, activity in pairs:
        if activity and (first := names.setdefault(_normalise(category), activity)) != activity:
            raise HabitusError(f"{path} gives {category!r} {first!r} and {activity!r}; keep one.")
    return names


def _rows(text: str, delimiter: str) -> dict[int, list[str]]:
    """The rows that are not blank, by line number. Broken quoting ends them with an empty row."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, line = {}, 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                rows[line] = cells
            line = reader.line_num + 1
    except csv.Error:
        rows |= {number: [] for number in range(line, text.count("\n") + 2)}
    return rows


def _ragged(rows: dict[int, list[str]]) -> list[int]:
    return [line for line, cells in rows.items() if len(cells) != 2]


def _tree(text: str, path: Path) -> dict[str, str]:
    """Each node takes its top-level ancestor's name.

    Of nodes that share a name, id or url the shallowest stands, then the first in the file: so
    Gowalla's "Subway" is the railway, and the sandwich chain is reached by its url.
    """
    names: dict[str, str] = {}
    try:
        root = json.loads(text)
        tops = root if isinstance(root, list) else _children(root.get("response", root))
        queue = deque((node, node["name"].strip()) for node in tops)
        while queue:
            node, activity = queue.popleft()
            for key in node.keys() & {"id", "url", "name"}:
                names.setdefault(_normalise(str(node[key])), activity)
            queue.extend((child, activity) for child in _children(node))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        fix = f"give a JSON list of nodes, each with a 'name' and its children in {_CHILDREN[0]!r}"
        raise HabitusError(f"{path} is not a category tree; {fix}.") from error
    return names


def _children(node: dict[str, Any]) -> list[Any]:
    return [child for key in _CHILDREN for child in node.get(key) or []]


def _labels(category: str) -> list[str]:
    if category.lstrip().startswith("[{"):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, KeyError):
                nodes = parse(category.strip())
                return [str(node[key]) for node in nodes for key in ("url", "name") if key in node]
    return [category]


def _normalise(name: str) -> str:
    """Fold case, punctuation and Latin accents. In other scripts a mark makes another word."""
    text = unicodedata.normalize("NFKD", re.sub("['\u2019]", "", name)).casefold()
    text = re.sub("(?<=[a-z])[\u0300-\u036f]+", "", text).replace("&", " and ")
    kept = (" " if unicodedata.category(c)[0] in "CPZ" or c == "\ufffd" else c for c in text)
    return " ".join("".join(kept).split())


def _singular(name: str) -> str:
    """Normalise, and give a word and its English plural one spelling (not always a real one)."""
    text = re.sub(r"(?<=ch|sh|ss)es\b|(?<=\w[^\Wsu])s\b", "", _normalise(name))
    return re.sub(r"ie\b", "y", text)
