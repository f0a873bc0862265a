import numpy as np
import pyarrow as pa
import pytest

from habitus.udfs.synth import visits as city
from support import rows

POPULATION = city.Population(users=1500, days=28, seed=1)


def people(start=0, stop=POPULATION.users):
    return pa.record_batch({"id": np.arange(start, stop)})


@pytest.mark.parametrize("generate", [city.visits, city.taps])
def test_rows_depend_on_the_seed_and_not_on_the_batches(generate):
    parts = pa.concat_batches(
        [generate(people(0, 7), POPULATION), generate(people(7, 50), POPULATION)]
    )
    assert parts == generate(people(0, 50), POPULATION)
    assert parts != generate(people(0, 50), city.Population(1500, 28, seed=2))


def test_people_have_one_home_work_on_weekdays_and_differ_widely():
    visits = city.visits(people(), POPULATION).to_pandas()
    local = visits["time"].dt.tz_convert("Etc/GMT-1").dt
    assert (
        visits[visits["category"] == "Home"].groupby("user_id")["location_id"].nunique().max() == 1
    )
    at_work = (visits["category"] == "Office").groupby(local.day_of_week >= 5).mean()
    assert at_work[False] > 5 * at_work[True]
    assert local.hour.between(2, 4).mean() < 0.001
    counts = visits["user_id"].value_counts()
    assert counts.max() > 4 * counts.median()


def test_cards_tap_about_as_often_as_on_the_underground():
    taps = city.taps(people(), POPULATION).to_pandas()
    assert len(taps) / POPULATION.users == pytest.approx(58 / 1.17, rel=0.1)
    assert taps["station"].nunique() == 270


def test_synthetic_files_go_in_with_no_options_and_overwrite_nothing(cli, lake, tmp_path):
    out = tmp_path / "taps"
    cli("synth", "taps", "--users", 50, "--days", 7, "--out", out)
    assert "0 duplicates, 0 rejected" in cli("ingest", "visits", out, "--lake", lake.root)
    assert set(rows(lake.table("visits"), "utc_offset_s")) == {(3600,)}
    assert "holds files already" in cli("synth", "taps", "--out", out, code=2)
