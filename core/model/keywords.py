"""Labels a host name, an app or a place's description by the keywords that it contains."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from habitus.model.errors import HabitusError
from habitus.model.taxonomy import Phrases, Words, normalise, read_built_in, read_text, two_columns

BUILT_IN = ("services", "scenes")

# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words, so each letter is a word.
# A kana keeps its voicing mark, which normalising has split off.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
_WORD = re.compile(f"[{_UNSPACED}][\u3099\u309a]?|[^ {_UNSPACED}]+")
_ADDRESS = re.compile(r"(?:\w+://)?(([\w-]+(?:\.[\w-]+)+)\.?(?::\d+)?(?:/[^?#]*)?)(?:[?#].*)?")
# An Android package is a host written backwards: it starts with a top-level domain. A country's
# code can start a host too (cn.bing.com), so there the other end decides.
_PACKAGE = re.compile(
    r"(?:com|org|net|edu|gov)\.|[a-z]{2}\.(?!(?:.*\.)?(?:com|org|net|edu|gov|..)$)"
)


class _Keywords:
    """Labels a text by its keywords, following the rule that `load_keywords` describes."""

    def __init__(self, labels: Mapping[str, str]) -> None:
        by_words = {_words(keyword): label for keyword, label in labels.items()}
        self._forwards = Phrases(by_words)
        self._backwards = Phrases({words[::-1]: label for words, label in by_words.items()})

    def __call__(self, value: str) -> str | None:
        address = "." in value and _ADDRESS.fullmatch(value.strip().lower())
        if address and not _PACKAGE.match(address[2]):
            return self._backwards.last(_words(address[1])[::-1]) or None
        return self._forwards.last(_words(value)) or None


def load_keywords(name_or_path: str) -> Callable[[str], str | None]:
    """A picklable labeller from `services`, `scenes`, or a UTF-8 file of keyword and label.

    Keywords match whole words, or anywhere in scripts without spaces. In a host or URL, the
    keyword that starts first wins. In any other text, the keyword that ends last wins. Ties go to
    the longest. The labeller returns None where no keyword matches or the winner's label is blank.
    """
    if name_or_path in BUILT_IN:
        table = read_built_in(name_or_path)
        return _Keywords({word: label for label, words in table.items() for word in words})
    path, built_in = Path(name_or_path), " or ".join(map(repr, BUILT_IN))
    labels = two_columns(read_text(path, "keyword table", built_in), path, ("keyword", "label"))
    if not any(keyword and label for keyword, label in labels.items()):
        raise HabitusError(f"The keyword table {path} has no keywords; add some or use {built_in}.")
    return _Keywords(labels)


def _words(value: str) -> Words:
    text = normalise(value)
    return tuple(text.split() if text.isascii() else _WORD.findall(text))
