"""Maps a place's category to an activity, by the built-in words, a user's table or a JSON tree."""

import ast
import csv
import io
import json
import re
import tomllib
import unicodedata
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from habitus.model.errors import HabitusError

BUILT_IN = "activities"
_CHILDREN = ("categories", "spot_categories", "spots_categories")
_ACCENTS = re.compile("(?<=[a-z])[\u0300-\u036f]+")

Words = tuple[str, ...]


class Phrases:
    """Finds labelled phrases, each a run of consecutive words, in a sequence of words."""

    def __init__(self, labels: Mapping[Words, str]) -> None:
        # Every suffix of a phrase is a key too, with no label. So `last` can extend a run of words
        # to the left, and stop at the first run that is not a key.
        endings = {words[start:]: None for words in labels for start in range(len(words))}
        self._runs: dict[Words, str | None] = {**endings, **labels}

    def last(self, words: Words) -> str | None:
        """The label of the phrase that ends last in `words`. Ties go to the longest phrase."""
        for end in range(len(words), 0, -1):
            found, start = None, end - 1
            while start >= 0 and (run := words[start:end]) in self._runs:
                if (label := self._runs[run]) is not None:
                    found = label
                start -= 1
            if found is not None:
                return found
        return None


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
        return self.names.get(normalise(label))


@dataclass(frozen=True)
class _Vocabulary(Taxonomy):
    """The built-in taxonomy. The header of `conf/taxonomies/activities.toml` gives its rules."""

    openers: dict[str, str]
    phrases: Phrases

    def _match(self, label: str) -> str | None:
        levels = (_singular(level).split() for level in reversed(re.split("[:>]", label)))
        return next(filter(None, map(self._match_words, filter(None, levels))), None)

    def _match_words(self, words: list[str]) -> str | None:
        whole = self.names.get(" ".join(words))
        return whole or self.openers.get(words[0]) or self.phrases.last(tuple(words))


def load_taxonomy(name_or_path: str) -> Taxonomy:
    """The built-in taxonomy `activities`, a `.json` tree, or a file of category and activity."""
    if name_or_path == BUILT_IN:
        return _built_in()
    path = Path(name_or_path)
    text = read_text(path, "taxonomy", repr(BUILT_IN))
    if path.suffix.lower() == ".json":
        names = _tree(text, path)
    else:
        names = two_columns(text, path, ("category", "activity"))
    names = {name: activity for name, activity in names.items() if name and activity}
    if not names:
        raise HabitusError(f"The taxonomy {path} has no categories; add some or use {BUILT_IN!r}.")
    return Taxonomy(names)


def read_text(path: Path, what: str, built_in: str) -> str:
    """Read a user's UTF-8 file. Errors call it `what`, and may suggest `built_in` instead."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        fix = f"give a readable file or {built_in}"
        raise HabitusError(f"Cannot read the {what} {path} ({error.strerror}); {fix}.") from error
    except UnicodeError as error:
        raise HabitusError(f"The {what} {path} is not UTF-8 text; save it as that.") from error


def read_built_in(name: str) -> dict[str, Any]:
    """A table that ships in `habitus.conf`."""
    resource = files("habitus.conf") / "taxonomies" / f"{name}.toml"
    return tomllib.loads(resource.read_text(encoding="utf-8"))


def _built_in() -> Taxonomy:
    table = read_built_in(BUILT_IN)
    names, openers, phrases = (
        {_singular(term): name for name, terms in table.items() for term in terms.get(kind, [])}
        for kind in ("names", "openers", "phrases")
    )
    return _Vocabulary(names, openers, Phrases({tuple(p.split()): a for p, a in phrases.items()}))


def two_columns(text: str, path: Path, columns: tuple[str, str]) -> dict[str, str]:
    """Parse a table of two columns into a dict from the normalised first column to the second.

    The second may be blank. A first line with the two names in `columns`, in either order, is a
    header and gives the order of the columns. Any other first line is data.
    """
    rows = min((_rows(text, delimiter) for delimiter in "\t;,"), key=lambda r: len(_ragged(r)))
    if ragged := _ragged(rows):
        fix = f"write the {columns[0]} and its {columns[1]}, parted by a comma, semicolon or tab"
        raise HabitusError(f"Line {ragged[0]} of {path} does not have two columns; {fix}.")
    pairs = list(rows.values())
    if pairs and {normalise(cell) for cell in pairs[0]} == set(columns):
        header, *pairs = pairs
        if normalise(header[0]) != columns[0]:
            pairs = [pair[::-1] for pair in pairs]
    labels: dict[str, str] = {}
    for name, label in pairs:
        if label and (first := labels.setdefault(normalise(name), label)) != label:
            raise HabitusError(f"{path} gives {name!r} {first!r} and {label!r}; keep one.")
    return {normalise(name): "" for name, label in pairs if not label} | labels


def _rows(text: str, delimiter: str) -> dict[int, list[str]]:
    """The rows that are not blank, by line number.

    From a quoting error on, every line is given as an empty row, so that it counts as ragged.
    """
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
    """The line numbers of the rows that do not have exactly two cells."""
    return [line for line, cells in rows.items() if len(cells) != 2]


def _tree(text: str, path: Path) -> dict[str, str]:
    """Map the name, id and url of each node of a JSON tree to its top-level ancestor's name.

    Where nodes share a name, id or url, the shallowest wins, and then the first in the file. So
    Gowalla's "Subway" is the railway, and the sandwich chain is found by its url.
    """
    names: dict[str, str] = {}
    try:
        root = json.loads(text)
        tops = root if isinstance(root, list) else _children(root.get("response", root))
        queue = deque((node, node["name"].strip()) for node in tops)
        while queue:
            node, activity = queue.popleft()
            for key in node.keys() & {"id", "url", "name"}:
                names.setdefault(normalise(str(node[key])), activity)
            queue.extend((child, activity) for child in _children(node))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        fix = f"give a JSON list of nodes, each with a 'name' and its children in {_CHILDREN[0]!r}"
        raise HabitusError(f"{path} is not a category tree; {fix}.") from error
    return names


def _children(node: dict[str, Any]) -> list[Any]:
    return [child for key in _CHILDREN for child in node.get(key) or []]


def _labels(category: str) -> list[str]:
    """The texts to look up: the urls and names in Gowalla's list form, or else the category."""
    if category.lstrip().startswith("[{"):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, KeyError):
                nodes = parse(category.strip())
                return [str(node[key]) for node in nodes for key in ("url", "name") if key in node]
    return [category]


class _Spaces(dict[int, str]):
    """A `str.translate` table that turns punctuation, separators and control codes into spaces.

    Each character's entry is computed when that character is first seen.
    """

    def __missing__(self, code: int) -> str:
        char = chr(code)
        self[code] = " " if unicodedata.category(char)[0] in "CPZ" or char == "\ufffd" else char
        return self[code]


_SPACES = _Spaces()


def normalise(name: str) -> str:
    """Fold case, punctuation and Latin accents, so that spellings of one name compare equal.

    Marks in other scripts are kept, because there they distinguish words.
    """
    text = unicodedata.normalize("NFKD", name.replace("'", "").replace("\u2019", "")).casefold()
    if not text.isascii():
        text = _ACCENTS.sub("", text)
    return " ".join(text.replace("&", " and ").translate(_SPACES).split())


def _singular(name: str) -> str:
    """Normalise, and give a word and its English plural one spelling (not always a real one)."""
    text = re.sub(r"(?<=ch|sh|ss)es\b|(?<=\w[^\Wsu])s\b", "", normalise(name))
    return re.sub(r"ie\b", "y", text)
