"""A finding is computed and worded once, and every face of habitus shows that one."""

import html
import json
import shutil

import pytest

import habitus
from benchmarks.calibration import visits
from support import rows


@pytest.fixture
def filled(lake):
    lake.ingest("visits", visits.rounds(0), timezone="UTC")
    return lake


def texts(findings):
    return [text for _, text in sorted(rows(findings, "position", "text"))]


def test_the_terminal_json_python_and_the_report_show_the_same_findings(filled, cli, tmp_path):
    printed = cli("predictability", "--lake", filled.root)
    stored = filled.table("findings").where("job = 'predictability'")
    assert len(texts(stored)) == 5
    assert all(text in printed for text in texts(stored))

    as_json = cli("predictability", "--lake", filled.root, "--json").splitlines()[-1]
    [run] = json.loads(as_json)["runs"]
    columns = "finding", "text", "value", "low", "high", "chance", "people", "verdict"
    from_json = [tuple(finding[name] for name in columns) for finding in run["findings"]]
    assert sorted(from_json, key=repr) == rows(stored, *columns)
    from_python = habitus.predictability(filled.table("visits")).findings
    assert rows(from_python, *columns) == rows(stored, *columns)

    filled.report(page := tmp_path / "report.html")
    top, sections = html.unescape(page.read_text()).split("<main>")
    headlines, set_apart = top.split("What the data does not show")
    for text, verdict in rows(stored, "text", "verdict"):
        claim, is_shown = text.partition(":")[0], verdict in ("above_chance", "descriptive")
        assert (claim in set_apart) != is_shown
        assert is_shown or claim not in headlines
        assert text in sections
        assert text.startswith("Like chance") == (verdict == "like_chance")


def test_a_job_replaces_its_own_findings_and_keeps_the_others(filled):
    filled.run("regularity", "predictability")
    before = texts(filled.table("findings"))
    filled.run("predictability", settings={"predictability.min_visits": 10**6})
    after = texts(filled.table("findings"))
    assert (after[0], after[-1]) == (before[0], before[-1])
    assert all(text.startswith("Too little data") for text in after[1:-1])


def test_deleted_findings_are_computed_again(filled):
    filled.run("regularity")
    before = texts(filled.table("findings"))
    shutil.rmtree(filled.root / "findings")
    assert not filled.run("regularity")["regularity"].unchanged
    assert texts(filled.table("findings")) == before


def test_forgetting_a_person_removes_the_findings_that_they_were_part_of(filled):
    filled.run("regularity")
    users = filled.table("trajectories").count()
    filled.forget("1")
    assert filled.table("findings").isEmpty()
    assert filled.run("trajectories")["trajectories"].findings[0].people == users - 1
