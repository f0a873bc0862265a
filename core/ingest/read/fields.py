"""The fields of each kind of input, and the column names by which each is known."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache


@dataclass(frozen=True)
class Field:
    """A field's meaning, and the other column names that match it without `--map`.

    The names are separated by spaces.
    """

    meaning: str
    synonyms: str = ""
    # Names that are tried only if no column has the field's own name or a synonym.
    last_resort: str = ""


FIELDS = {
    "user": Field(
        "The person, card or device",
        "user_id uid card card_id card_no card_number person person_id participant participant_id "
        "subscriber_id device_id customer_id",
        "imsi msisdn",
    ),
    "user_a": Field("One of the two users", "user1 id1 node1 node_a person_a a i src source"),
    "user_b": Field("The other user", "user2 id2 node2 node_b person_b b j dst target"),
    "time": Field(
        "When it began",
        "timestamp datetime t ts start start_time started_at start_timestamp tracked_at tap_time "
        "checkin_time entry_time event_time local_time utc_time utc_timestamp created_at",
        "timestampMs",
    ),
    "date": Field("The date, where `time` holds none"),
    "end": Field("When it ended", "end_time ended_at finished_at end_timestamp stop_time"),
    "duration": Field("How long it lasted, where there is no `end`", "duration_s"),
    "offset": Field(
        "The offset from UTC: a number, `+01:00`, or a zone's name",
        "utc_offset utc_offset_s tz_offset timezone_offset timezone tz",
    ),
    "location": Field(
        "The place's id",
        "location_id loc_id place place_id venue venue_id poi poi_id spot_id station station_id "
        "entry_station stop_id stop_name cell_id access_point",
    ),
    "category": Field(
        "The kind of place, from which the activity or the scene is typed",
        "category_name venue_category place_category poi_category",
    ),
    "activity": Field("The activity, used as it is", "activity_type"),
    "lat": Field("Latitude in degrees, or a point as WKT or WKB", "latitude", "latitudeE7"),
    "lon": Field(
        "Longitude in degrees, or a point as WKT or WKB", "longitude lng long", "longitudeE7"
    ),
    "exit_time": Field("When a journey ended; the row then gives a second visit"),
    "exit_location": Field("Where a journey ended", "exit_station"),
    "exit_lat": Field("The latitude at which a journey ended"),
    "exit_lon": Field("The longitude at which a journey ended"),
    "direction": Field("Whether the row is an entry or an exit, by `--entry` and `--exit`"),
    "service": Field("What was used, as it is"),
    "host": Field(
        "A host, URL or app name, from which the service is typed", "url domain hostname"
    ),
    "scene": Field("The kind of place of a usage record, as it is"),
    "count": Field("How many records the row stands for"),
    "cohort": Field("The group within which the user is compared"),
}

_WHEN = ("time", "date", "offset")
PLACE_FIELDS = ("category", "activity", "scene", "lat", "lon")
KIND_FIELDS = {
    "visits": (
        *("user", *_WHEN, "end", "duration", "location", "category", "activity", "lat", "lon"),
        *("exit_time", "exit_location", "exit_lat", "exit_lon", "direction"),
    ),
    "encounters": (
        *("user_a", "user_b", *_WHEN, "end", "duration", "location", "lat", "lon", "direction"),
    ),
    "usage": (
        "user",
        *_WHEN,
        "service",
        "host",
        "scene",
        "count",
        "cohort",
        "location",
        "category",
        "lat",
        "lon",
    ),
    "users": ("user",),
    "places": ("location", *PLACE_FIELDS),
}


def attribute_name(column: str) -> str:
    """A column's name in a form that `--where` and Delta accept, such as `year_of_study`."""
    name = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", column).lower()).strip("_")[:60]
    return f"column_{name}" if name[:1].isdigit() else name


@lru_cache(maxsize=2**16)
def plain(name: str) -> str:
    """A column name without case, padding or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())
