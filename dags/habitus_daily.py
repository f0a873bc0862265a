"""Each day: ingest the day's files, run the jobs of habitus's registry, and write the report.

The environment variable HABITUS_DAG names a TOML file like `habitus_daily.example.toml`. Airflow's
environment needs habitus for its registry only, so `pip install --no-deps` is enough there.

Every task is safe to run again: ingest adds no row twice, and a job whose inputs have not changed
does nothing.
"""

import json
import os
import subprocess
import tomllib
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from typing import Any

from airflow.sdk import DAG, task
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException
from airflow.timetables.interval import CronDataIntervalTimetable

from habitus.jobs.registry import JOBS
from habitus.model.errors import HabitusError, NoInputError
from habitus.model.settings import Settings

CONFIG = tomllib.loads(Path(os.environ["HABITUS_DAG"]).read_text("utf-8"))


def habitus(*arguments: str) -> str:
    """Run a command on the lake, with no shell, and return what it printed."""
    command = [*CONFIG["command"], *arguments, "--lake", CONFIG["lake"]]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    print(done.stdout)
    if done.returncode == NoInputError.exit_code:
        raise AirflowSkipException("There is nothing to work on.")
    if done.returncode == HabitusError.exit_code:
        raise AirflowFailException(
            "The input or the settings are at fault, so a retry cannot help."
        )
    done.check_returncode()
    return done.stdout


def counts(printed: str) -> dict[str, Any]:
    """The last run's row counts, for XCom. spark-submit prints its own lines around them."""
    [summary] = [line for line in printed.splitlines() if line.startswith('{"runs"')]
    run = json.loads(summary)["runs"][-1]
    return {"unchanged": run["unchanged"], **run["row_counts"]}


@task
def ingest(kind: str, data_interval_start: datetime | None = None) -> dict[str, Any]:
    day = f"{data_interval_start:%Y-%m-%d}"
    arguments = [argument.replace("{day}", day) for argument in CONFIG["ingest"][kind]]
    return counts(habitus("ingest", kind, *arguments, "--json"))


@task
def run(job: str) -> dict[str, Any]:
    return counts(habitus(job, *CONFIG.get("job_options", []), "--json"))


@task
def report() -> None:
    habitus("report", "--out", CONFIG["report"])


with DAG(
    "habitus_daily",
    # A plain cron string has no data interval in Airflow 3.
    schedule=CronDataIntervalTimetable(CONFIG.get("schedule", "0 0 * * *"), timezone="UTC"),
    start_date=datetime.combine(CONFIG["start_date"], time(), UTC),
    catchup=False,
    max_active_runs=1,
    max_active_tasks=CONFIG.get("parallel_tasks", 1),
    # A day without files skips its ingest, and the jobs then find that nothing has changed.
    default_args={"retries": 2, "retry_delay": timedelta(minutes=5), "trigger_rule": "none_failed"},
):
    tasks = {kind: ingest.override(task_id=f"ingest_{kind}")(kind) for kind in CONFIG["ingest"]}
    last = report()
    feeders = [job.name for job in JOBS.values() if job.narrows]
    for job in (job for job in JOBS.values() if not job.is_on_request):
        reads = job.reads(Settings())
        # Its settings may have a job read another job's tables in place of an input that is absent.
        needed = [name for name in reads.tables or reads.if_present if name in tasks] or [
            name for name in feeders if name in tasks
        ]
        if needed:
            own = run.override(task_id=job.name)(job.name)
            [tasks[name] for name in {*needed, *reads.if_present} if name in tasks] >> own >> last
            tasks |= {table.name: own for table in job.writes}
