"""The demo, its report and the notebooks that read its lake."""

import re
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell

import habitus
from browser import faults_of, opened
from habitus.cli import main
from habitus.jobs.registry import JOBS
from publications import assert_tells_of_no_few_people

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
HOSTILE = ["<script>alert(1)</script>", "=1+1", "$x^$", "a'b & 北" + "京" * 40]


@pytest.fixture(scope="module")
def demo(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "habitus-demo"
    with pytest.raises(SystemExit, match="0"):
        main(["demo", "--out", str(folder), "--users", "250", "--days", "63"])
    return folder


def test_the_demos_report_has_every_section_is_legible_everywhere_and_names_nobody(demo):
    with opened(demo / "report.html") as page:
        assert faults_of(page) == []
        sections = page.eval_on_selector_all("section:has(svg)", "all => all.map(each => each.id)")
        text, top = page.text_content("body"), page.text_content("header")
        assert page.locator("script").count() == 0
    assert set(sections) == set(JOBS)
    for fact in "synthetic", "250 people", "1 January 2024 to 3 March 2024", "UTC+1", "Gaps":
        assert fact in top
    assert "(such as from “Home” to “Office”)" in top
    assert not re.search(r"u\d{7}", text)


def test_nothing_that_the_demo_publishes_stands_on_few_people(demo, spark, tmp_path):
    lake = habitus.open_lake(demo / "lake", spark)
    lake.publish(tmp_path)
    assert len(assert_tells_of_no_few_people(lake, tmp_path, by_zone=True)) > 45


def test_a_lake_of_one_person_shows_no_date_and_no_number_of_theirs(lake, tmp_path):
    times = pd.date_range("2019-03-04", periods=333, freq="5h")
    lake.ingest("visits", pd.DataFrame({"user": "u", "time": times, "location": [*"abc"] * 111}))
    lake.run()
    lake.report(tmp_path / "r.html")
    text = re.sub(r"Run \w{8}", "", (tmp_path / "r.html").read_text())
    assert not re.search("2019|333|<svg", text)
    assert "Fewer than 10 people are behind these results" in text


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
    lake.run("movement", "motifs", "regularity")
    cli(
        "report",
        "--lake",
        lake.root,
        "--out",
        tmp_path / "r.html",
        "--figures",
        tmp_path / "figures",
    )
    with opened(tmp_path / "r.html") as page:
        assert faults_of(page) == []
        drawn = " ".join(page.locator("svg").all_text_contents())
    assert all(label[:15] in drawn for label in HOSTILE)
    assert not re.search(r"Secret|person\d", (tmp_path / "r.html").read_text())
    assert "Secret" not in (tmp_path / "figures/regularity_places.svg").read_text()
    [axes] = lake.figures("regularity", min_people=9)["regularity_places"].axes
    assert "Secret clinic" in [text.get_text() for text in axes.texts]
    cli(
        "report",
        "--lake",
        lake.root,
        "--out",
        tmp_path / "r.html",
        "--figures",
        tmp_path,
        "--format",
        "pdf",
    )
    assert (tmp_path / "regularity_places.pdf").read_bytes().startswith(b"%PDF")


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
