import json
import os
import subprocess
import sys

import pandas as pd
import pyarrow as pa

from habitus.udfs.synth import visits as city
from support import stored_tables

DAYS = "2024-01-01", "2024-01-02"


def test_two_days_and_the_first_again_give_the_tables_of_one_ingest(
    environment, wheel, root, tmp_path
):
    folder = environment(["apache-airflow-core>=3.2,<4"], ["--no-deps", wheel])
    visits = city.visits(
        pa.record_batch({"id": range(300)}), city.Population(300, 2, 0)
    ).to_pandas()
    local_day = (visits["time"] + pd.Timedelta(hours=1)).dt.strftime("%Y-%m-%d")
    for day in DAYS:
        visits[local_day == day].to_csv(tmp_path / f"{day}.csv", index=False)
    command, options = [sys.executable, "-m", "habitus"], ["--set", "predictability.min_visits=5"]
    (tmp_path / "dag.toml").write_text(
        f"""
        command = {json.dumps(command)}
        job_options = {json.dumps(options)}
        lake = "{tmp_path}/daily"
        report = "{tmp_path}/report.html"
        start_date = 2023-12-01
        ingest.visits = ["{tmp_path}/{{day}}.csv"]
        """
    )
    variables = os.environ | {
        "AIRFLOW_HOME": str(tmp_path / "airflow"),
        "AIRFLOW__CORE__DAGS_FOLDER": str(root / "dags"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__API__HOST": "127.0.0.1",
        "HABITUS_DAG": str(tmp_path / "dag.toml"),
    }
    subprocess.run([folder / "airflow", "db", "migrate"], env=variables, check=True)
    # A run that starts at a midnight covers the day before it.
    for midnight in "2024-01-02", "2024-01-03", "2024-01-02":
        subprocess.run(
            [folder / "airflow", "dags", "test", "habitus_daily", midnight],
            env=variables,
            check=True,
        )

    for arguments in ["ingest", "visits", tmp_path / "2024-*.csv"], ["run", *options]:
        subprocess.run([*command, *arguments, "--lake", tmp_path / "once"], check=True)
    daily = stored_tables(tmp_path / "daily", with_runs=True)
    jobs = [run["job"] for run in daily.pop("runs")]
    assert (jobs.count("ingest"), jobs.count("motifs")) == (3, 2)
    assert daily == stored_tables(tmp_path / "once")
    assert len(daily["visits"]) == len(visits)
    assert (tmp_path / "report.html").exists()
