"""The demo, its report and the notebooks that read its lake."""

import re
import shutil
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from playwright.sync_api import sync_playwright

from habitus.cli import main
from habitus.jobs.registry import JOBS

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
HOSTILE = ["<script>alert(1)</script>", "=1+1", "$x^$", "a'b & 北"]


@pytest.fixture(scope="module")
def demo(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "habitus-demo"
    with pytest.raises(SystemExit, match="0"):
        main(["demo", "--out", str(folder), "--users", "250", "--days", "63"])
    return folder


def in_browser(path):
    """The page's text and the ids of its sections and figures. Any request or error fails."""
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    faults = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        for event in "console", "pageerror", "dialog":
            page.on(event, lambda fault: faults.append(fault))
        page.on(
            "request", lambda request: request.url.startswith("data:") or faults.append(request.url)
        )
        page.goto(path.as_uri())
        ids = page.eval_on_selector_all(
            "section, figure:has(svg)", "parts => parts.map(part => part.id)"
        )
        text = page.text_content("body")
    assert faults == [path.as_uri()]
    return text, ids


def test_the_demos_report_opens_offline_with_every_section_and_no_user_id(demo):
    text, ids = in_browser(demo / "report.html")
    assert set(JOBS) < set(ids)
    assert len(ids) - len(JOBS) >= 30
    assert "does not support" not in text
    assert not re.search(r"u\d{7}", text)


def test_labels_stay_text_and_what_few_people_do_is_not_named(cli, spark, lake, tmp_path):
    days = pd.date_range("2024-01-01", periods=28)
    rows = [
        (f"person{user}", day + pd.Timedelta(hours=8 + hour), name, name)
        for user in range(19)
        for day in days
        for hour, name in enumerate(HOSTILE + ["Secret clinic"] * (user < 9))
    ]
    lake.ingest(
        "visits",
        spark.createDataFrame(pd.DataFrame(rows, columns=["user", "time", "location", "activity"])),
        timezone="UTC",
    )
    lake.run("motifs", "regularity")
    cli(
        "report",
        "--lake",
        lake.root,
        "--out",
        tmp_path / "r.html",
        "--figures",
        tmp_path / "figures",
    )
    text, _ = in_browser(tmp_path / "r.html")
    assert all(label[:15] in text for label in HOSTILE)
    assert not re.search(r"Secret|person\d", (tmp_path / "r.html").read_text())
    assert "Secret" not in (tmp_path / "figures/regularity_places.svg").read_text()
    places = lake.figures("regularity", min_people=9)["regularity_places"].axes[0].get_yticklabels()
    assert "Secret clinic (9 people)" in [label.get_text() for label in places]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_without_outputs_and_runs(demo, monkeypatch, path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    (demo.parent / "notebooks").mkdir(exist_ok=True)
    monkeypatch.chdir(demo.parent / "notebooks")
    shell = InteractiveShell.instance()
    monkeypatch.setattr(shell, "enable_gui", lambda gui=None: None)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            assert not cell.outputs
            shell.run_cell(cell.source).raise_error()
