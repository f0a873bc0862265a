"""Cuts a URL down to its host, as its path, query and credentials may be private."""

from pyspark.sql import Column
from pyspark.sql import functions as F

# An HTTP request line, as in access logs. The group is its URL.
_REQUEST = r"^(?:GET|POST|PUT|HEAD|DELETE|PATCH|OPTIONS|CONNECT) (\S*[/.]\S*)"
# What marks a value as a URL and not an app's name: a leading path, a scheme, credentials, or a
# host followed by a path, port or query.
_URL = r"^([/?]|.*://|\S*//|[^\s/]+\.[^\s/]+[/?#:]|[^\s/?]+[/?]\S|[^\s/]+:\d+$|[^\s/]+@[^\s/])"
_HOST = r"^(?:[A-Za-z][\w+.-]*:)?(?://)?(?:[^/?#]*@)?(\[[^\]]*\]|[^/?#:]*)"


def host_of(value: Column) -> Column:
    """The host of a URL in lower case; an app's name as it is."""
    value = F.coalesce(F.nullif(F.regexp_extract(value, _REQUEST, 1), F.lit("")), value)
    has_scheme = value.rlike(r"^([A-Za-z][\w+.-]*:)?//")
    whole = F.when(has_scheme, value).otherwise(F.concat(F.lit("//"), value))
    host = F.nullif(F.lower(F.regexp_extract(whole, _HOST, 1)), F.lit(""))
    return F.when(value.rlike(_URL), host).otherwise(value)
