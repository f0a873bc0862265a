"""The DAG under a real scheduler. Its server listens on loopback alone."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from datetime import UTC, date, datetime, timedelta

import pandas as pd
import pyarrow as pa

from habitus.udfs.synth import visits as city
from servers import free_port, serving
from support import stored_tables

TODAY = datetime.now(UTC).date()
DAYS = [TODAY - timedelta(back) for back in range(5, 0, -1)]


def write_days(folder):
    """A file for each day, in a folder from which the test delivers them."""
    rows = city.visits(pa.record_batch({"id": range(100)}), city.Population(100, 5, 0)).to_pandas()
    rows["time"] += pd.Timedelta(DAYS[0] - date(2024, 1, 1))
    local_day = (rows["time"] + pd.Timedelta(hours=1)).dt.date
    folder.mkdir()
    for day in DAYS:
        rows[local_day == day].to_csv(folder / f"{day}.csv", index=False)
    return len(rows)


def test_catching_up_a_late_file_a_trigger_and_a_backfill_give_one_ingests_tables(
    environment, wheel, root, tmp_path
):
    airflow = environment(["apache-airflow-core>=3.4,<4"], ["--no-deps", wheel]) / "airflow"
    total, home, port = write_days(tmp_path / "all"), tmp_path / "airflow", free_port()
    command, options = [sys.executable, "-m", "habitus"], ["--set", "predictability.min_visits=5"]
    (tmp_path / "dag.toml").write_text(
        f"""
        command = {json.dumps(command)}
        job_options = {json.dumps(options)}
        lake = "{tmp_path}/daily"
        report = "{tmp_path}/report.html"
        start_date = {DAYS[2]}
        late_days = 1
        ingest.visits = ["{tmp_path}/{{day}}.csv"]
        """
    )
    settings = {
        "CORE__DAGS_FOLDER": str(root / "dags"),
        "CORE__LOAD_EXAMPLES": "False",
        "CORE__PARALLELISM": "3",
        "CORE__EXECUTION_API_SERVER_URL": f"http://127.0.0.1:{port}/execution/",
        # In CI this runs at a low priority, beside the test suite.
        "CORE__DAGBAG_IMPORT_TIMEOUT": "300",
        "WORKERS__EXECUTION_API_TIMEOUT": "60",
        "API__HOST": "127.0.0.1",
        "API__PORT": str(port),
        "API_AUTH__JWT_SECRET": os.urandom(64).hex(),
    }
    variables = (
        os.environ
        | {f"AIRFLOW__{name}": value for name, value in settings.items()}
        | {"AIRFLOW_HOME": str(home), "HABITUS_DAG": str(tmp_path / "dag.toml")}
    )

    def call(*arguments):
        subprocess.run([airflow, *map(str, arguments)], env=variables, check=True)

    def deliver(*days):
        for day in days:
            (tmp_path / f"{day}.csv").write_bytes((tmp_path / f"all/{day}.csv").read_bytes())

    def wait_for(runs):
        for _ in range(1200):
            with closing(sqlite3.connect(home / "airflow.db", timeout=30)) as database:
                states = [state for (state,) in database.execute("SELECT state FROM dag_run")]
            assert "failed" not in states
            if states == ["success"] * runs:
                return
            time.sleep(1)
        raise TimeoutError(states)

    call("db", "migrate")
    call("dags", "reserialize")
    with ExitStack() as running:
        for part in ["api-server"], ["scheduler", "--skip-serve-logs"]:
            running.enter_context(serving([airflow, *part], env=variables))
        # It has been paused for three days, and the first day's file comes later still.
        deliver(*DAYS[3:])
        call("dags", "unpause", "habitus_daily")
        wait_for(3)
        deliver(DAYS[2])
        call("dags", "trigger", "habitus_daily", "--conf", json.dumps({"day": str(DAYS[3])}))
        wait_for(4)
        deliver(*DAYS[:2])
        span = "--from-date", DAYS[0], "--to-date", DAYS[1]
        call("backfill", "create", "--dag-id", "habitus_daily", *span)
        wait_for(6)

    for arguments in ["ingest", "visits", tmp_path / "all"], ["run", *options]:
        subprocess.run([*command, *arguments, "--lake", tmp_path / "once"], check=True)
    daily = stored_tables(tmp_path / "daily")
    assert len(daily["visits"]) == total
    assert daily == stored_tables(tmp_path / "once")
    assert (tmp_path / "report.html").exists()
