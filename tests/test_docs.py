import re
import runpy
import shlex
from pathlib import Path

import pandas as pd
import pytest

from commuters import Commuters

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


@pytest.mark.parametrize(
    ("guide", "said"),
    [
        ("check-ins.md", "The order of people's visits makes their next place more predictable"),
        ("gps.md", "Of 30 people, 30 have a usual place for the night"),
        ("taps.md", "pseudonyms alone do not make this anonymous"),
        ("contacts.md", "Groups meet at a fixed interval"),
        ("usage.md", "People fall into groups by what they use"),
    ],
)
def test_each_tutorial_leads_to_a_finding_and_a_report(cli, tmp_path, monkeypatch, guide, said):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HABITUS_KEY", "0123456789abcdef" * 4)
    Commuters(0, people=30).fixes().to_csv("tracks.csv", index=False)
    assert said in "".join(cli(*command) for command in commands_of(guide))
    assert "<svg" in (tmp_path / "report.html").read_text()
