"""Digests of habitus's source code, so that a cached result is dropped when its code changes."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

_IMPORT = re.compile(r"^ *from (habitus[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def digest_of(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(hashlib.sha256(part).digest())
    return digest.hexdigest()[:32]


@cache
def package_digest(package: str) -> str:
    """A digest of every Python file in a package and below it."""
    sources, folders = [], list[Traversable]([files(package)])
    while folders:
        for entry in sorted(folders.pop().iterdir(), key=lambda entry: entry.name):
            if entry.is_dir():
                folders.append(entry)
            elif entry.name.endswith(".py"):
                sources.append(entry.read_bytes())
    return digest_of(sources)


def code_digest(*modules: str) -> str:
    """A digest of these modules and of every habitus module that they import, at any depth.

    The imports are found by reading the source text, so no module is executed.
    """
    found, pending = set[str](), list(modules)
    while pending:
        if (module := pending.pop()) not in found:
            found.add(module)
            pending += _imported_by(module)
    return digest_of(_source(module).encode() for module in sorted(found))


@cache
def _imported_by(module: str) -> list[str]:
    """The habitus modules that `module` imports with `from ... import`, by their full names."""
    imported = []
    for origin, names in _IMPORT.findall(_source(module)):
        imported += [origin] if _source(origin) else re.findall(r"(?<!as )\b\w+", names)
        imported = [name if "." in name else f"{origin}.{name}" for name in imported]
    return imported


@cache
def _source(module: str) -> str:
    """A module's source text; "" for a package, or for a name that is not a module."""
    _, *path = module.split(".")
    if not path:
        return ""
    root = files("habitus")
    if path[0] in ("jobs", "udfs", "native"):  # In a checkout, these are outside core/.
        root = files(f"habitus.{path.pop(0)}")
    file = root.joinpath("/".join(path) + ".py")
    return file.read_text("utf-8") if file.is_file() else ""
