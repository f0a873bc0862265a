"""Each day: ingest the day's files, run the jobs of habitus's registry, and write the report.

The environment variable HABITUS_DAG names a TOML file like `habitus_daily.example.toml`. Airflow's
environment needs habitus for its registry only, so `pip install --no-deps` is enough there.

Every task is safe to run again: ingest adds no row twice, and a job whose inputs have not changed
does nothing.
"""

import fcntl
import json
import os
import subprocess
import tomllib
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Any

from airflow.sdk import DAG, Param, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException
from airflow.timetables.interval import CronDataIntervalTimetable

from habitus.jobs.registry import JOBS
from habitus.model.errors import HabitusError, NoInputError
from habitus.model.settings import Settings

CONFIG_FILE = Path(os.environ["HABITUS_DAG"])
CONFIG = tomllib.loads(CONFIG_FILE.read_text("utf-8"))
PARALLEL_TASKS = CONFIG.get("parallel_tasks", 1)
# Each ingest also reads this many earlier days again, for files that came late.
LATE_DAYS = CONFIG.get("late_days", 2)


def habitus(*arguments: str) -> str:
    """Run a command on the lake, with no shell, and return what it printed."""
    command = [*CONFIG["command"], *arguments, "--lake", CONFIG["lake"]]
    with CONFIG_FILE.open() as turn:
        # A backfill ignores the DAG's limit on concurrent runs, so commands take turns by locking
        # the config file.
        fcntl.flock(turn, fcntl.LOCK_EX if PARALLEL_TASKS == 1 else fcntl.LOCK_SH)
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


def day_of_run() -> date:
    """The day to ingest: the parameter `day` if it is set, or else the scheduled interval's day.

    A manual run uses its logical date, or yesterday if it has none.
    """
    context = get_current_context()
    run = context["dag_run"]
    if asked := context["params"].get("day"):
        return date.fromisoformat(asked)
    if run.run_type != "manual" and run.data_interval_start:
        return run.data_interval_start.date()
    return run.logical_date.date() if run.logical_date else run.run_after.date() - timedelta(1)


def counts(printed: str) -> dict[str, Any]:
    """The last run's row counts, for XCom. spark-submit prints its own lines around them."""
    [summary] = [line for line in printed.splitlines() if line.startswith('{"runs"')]
    run = json.loads(summary)["runs"][-1]
    return {"unchanged": run["unchanged"], **run["row_counts"]}


@task
def ingest(kind: str) -> dict[str, Any]:
    """Ingest the run's day and the LATE_DAYS before it. Returns the last ingest's row counts."""
    last, printed = day_of_run(), []
    for day in (last - timedelta(back) for back in range(LATE_DAYS, -1, -1)):
        arguments = [argument.replace("{day}", str(day)) for argument in CONFIG["ingest"][kind]]
        is_dated = arguments != CONFIG["ingest"][kind]
        if day == last or (is_dated and day >= CONFIG["start_date"]):
            with suppress(AirflowSkipException):
                printed.append(habitus("ingest", kind, *arguments, "--json"))
    if not printed:
        raise AirflowSkipException("There are no files.")
    return counts(printed[-1])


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
    # Days that were missed while the DAG was paused are run when it is resumed.
    catchup=True,
    max_active_runs=1,
    max_active_tasks=PARALLEL_TASKS,
    params={"day": Param(None, type=["null", "string"], format="date", title="The day to ingest")},
    default_args={
        "retries": 2,
        "retry_delay": timedelta(minutes=5),
        # A day without files skips its ingest, and the jobs then find that nothing has changed.
        "trigger_rule": "none_failed",
        "max_active_tis_per_dag": 1,
        "pool": CONFIG.get("pool"),
    },
):
    tasks = {kind: ingest.override(task_id=f"ingest_{kind}")(kind) for kind in CONFIG["ingest"]}
    last = report()
    feeders = [job.name for job in JOBS.values() if job.narrows]
    for job in (job for job in JOBS.values() if not job.is_on_request):
        reads = job.reads(Settings())
        # If a job's default input is not ingested, its settings may still have it read the
        # trajectories instead, as `encounters.from_visits` does. So it is run after those.
        needed = [name for name in reads.tables or reads.if_present if name in tasks] or [
            name for name in feeders if name in tasks
        ]
        if needed:
            own = run.override(task_id=job.name)(job.name)
            [tasks[name] for name in {*needed, *reads.if_present} if name in tasks] >> own >> last
            tasks |= {table.name: own for table in job.writes}
