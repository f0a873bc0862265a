"""Recognises a failure of an engine or of the storage, and describes it in one line."""

import re

_PACKAGES = ("pyspark", "py4j", "grpc", "deltalake", "_internal")
_CAUSE = re.compile(r"^(?:Caused by)?:? ?[\w.$]*(?:Exception|Error): (.+)", re.MULTILINE)


def describe_failure(error: Exception) -> str | None:
    """The first and the last cause of such a failure in one line; None for any other exception."""
    package = type(error).__module__.partition(".")[0]
    if package not in _PACKAGES and not isinstance(error, OSError):
        return None
    causes = _CAUSE.findall(str(error))
    told = " ".join(dict.fromkeys(cause[:400] for cause in causes[:1] + causes[-1:]))
    return told or str(error).partition("\n")[0]
