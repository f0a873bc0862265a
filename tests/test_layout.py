"""What the import rule cannot see: only `core/engine` uses what one engine alone has."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
ONE_ENGINES = re.compile(
    r"\bObservation\b|[\"']_metadata|\.persist\(|\.localCheckpoint\(|\.rdd\b|\._jvm\b|\.sparkContext\b"
)


def test_no_module_outside_the_engine_uses_one_engines_features():
    modules = [
        path
        for folder in ("core", "jobs", "udfs", "native")
        for path in (ROOT / folder).rglob("*.py")
    ]
    users = {path for path in modules if ONE_ENGINES.search(path.read_text())}
    assert users
    assert [path for path in users if not path.is_relative_to(ROOT / "core/engine")] == []
