"""`--where` on a job: a predicate over each user's attributes and their row of `user_quality`."""

from typing import TYPE_CHECKING

from habitus.model.errors import HabitusError
from habitus.model.inputs import USERS
from habitus.model.schema import Table
from habitus.pipeline.spec import Registry

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

USER_QUALITY = "user_quality"


class NobodyFitsError(HabitusError):
    """The predicate leaves no user, so no job can run."""


def tables_to_choose_by(where: str | None, jobs: Registry, users: Table) -> tuple[str, ...]:
    """The tables that a `--where` condition needs: `user_quality`, and perhaps `users`.

    It also checks the condition, so that a mistake is raised before any work is done.
    """
    if where is None:
        return ()
    from habitus.model.predicate import predicate

    quality = jobs.catalog[USER_QUALITY].types
    used = predicate(where, users.types | quality).columns
    return (USER_QUALITY, USERS.name) if used - set(quality) else (USER_QUALITY,)


def people(quality: DataFrame, attributes: DataFrame | None) -> DataFrame:
    """Everyone who has data, with null for the attributes that they lack."""
    return quality if attributes is None else quality.join(attributes, "user_id", "left")


def chosen_users(quality: DataFrame, attributes: DataFrame | None, where: str) -> DataFrame:
    """The column `user_id` of the users who fit the condition `where`."""
    from habitus.model.predicate import predicate

    everyone = people(quality, attributes)
    return everyone.where(predicate(where, dict(everyone.dtypes)).sql).select("user_id")
