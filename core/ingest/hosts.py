"""Only a URL's host is ever stored: its path, query and credentials can say far too much."""

from pyspark.sql import Column
from pyspark.sql import functions as F

_HOST = r"^(?:[A-Za-z][\w+.-]*:)?(?://)?(?:[^/?#@]*@)?(\[[^\]]*\]|[^/?#:]*)"


def host_of(value: Column) -> Column:
    """The host of a URL in lower case; an app's name as it is."""
    is_url = value.rlike(r"^(\S*//|[^\s/]+\.[^\s/]+[/?#:])")
    without_scheme = F.when(value.contains("//"), value).otherwise(F.concat(F.lit("//"), value))
    host = F.nullif(F.lower(F.regexp_extract(without_scheme, _HOST, 1)), F.lit(""))
    return F.when(is_url, host).otherwise(value)
