"""Which jobs there are. The CLI, `run`, the report, the DAG and the reference docs follow this."""

from importlib import import_module

from habitus.pipeline.spec import Registry

# In the order in which they run: a job comes after those whose tables it reads.
_NAMES = (
    "trajectories",
    "quality",
    "movement",
    "motifs",
    "predictability",
    "forecast",
    "regularity",
    "encounters",
    "usage",
    "profiles",
    "risk",
    "compare",
)

JOBS = Registry(import_module(f"habitus.jobs.{name}.spec").JOB for name in _NAMES)
