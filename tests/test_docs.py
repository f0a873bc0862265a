import re
import runpy
import shlex
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_reference_pages_are_those_of_the_declarations():
    for path, text in runpy.run_path(ROOT / "tools/reference.py")["pages"]().items():
        assert path.read_text() == text, "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_python_examples_run(spark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL
    ):
        exec(example, names)
    assert names["found"].regularity.count() == 3


def commands_of(guide):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/guides" / guide).read_text(), re.DOTALL)
    return [shlex.split(line)[1:] for line in "".join(blocks).splitlines()]


def test_the_guide_goes_from_raw_files_to_a_cleaned_comparison(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = [cli(*command) for command in commands_of("comparing.md")]
    assert '--where "NOT short_stay"' in printed[4]
    assert "People differ by ticket" in printed[8]
    assert "Like chance, so not shown that people differ by age" in printed[-1]
    table = pd.read_csv("comparison.csv").set_index(["measure", "group"])
    assert table.loc[("pi_lz", "single"), "difference_high"] < 0
