"""Only a URL's host is ever stored: its path, query and credentials can say far too much."""

from pyspark.sql import Column
from pyspark.sql import functions as F

# The line of a request, as access logs have it.
_REQUEST = r"^(?:GET|POST|PUT|HEAD|DELETE|PATCH|OPTIONS|CONNECT) (\S*[/.]\S*)"
# A path alone, a scheme, a host with no space and then a path, port or query, or credentials.
_URL = r"^([/?]|.*://|\S*//|[^\s/]+\.[^\s/]+[/?#:]|[^\s/?]+[/?]\S|[^\s/]+:\d+$|[^\s/]+@[^\s/])"
_HOST = r"^(?:[A-Za-z][\w+.-]*:)?(?://)?(?:[^/?#]*@)?(\[[^\]]*\]|[^/?#:]*)"


def host_of(value: Column) -> Column:
    """The host of a URL in lower case; an app's name as it is."""
    value = F.coalesce(F.nullif(F.regexp_extract(value, _REQUEST, 1), F.lit("")), value)
    has_scheme = value.rlike(r"^([A-Za-z][\w+.-]*:)?//")
    whole = F.when(has_scheme, value).otherwise(F.concat(F.lit("//"), value))
    host = F.nullif(F.lower(F.regexp_extract(whole, _HOST, 1)), F.lit(""))
    return F.when(value.rlike(_URL), host).otherwise(value)
