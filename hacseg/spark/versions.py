"""Which Spark runs on which Python and Java."""

import platform
import re
import sys

import pyspark

from hacseg.errors import HacsegError

SPARK = tuple(map(int, re.findall(r"\d+", pyspark.__version__)[:2]))
_NEWEST_JAVA: dict[tuple[int, ...], int] = {(3, 5): 17, (4, 0): 21, (4, 1): 21}


def check_spark() -> None:
    if SPARK < (3, 5):
        raise HacsegError(
            f"hacseg needs Spark 3.5 or later, and this is Spark {pyspark.__version__}"
        )
    if SPARK < (4, 0) and sys.version_info >= (3, 14):  # whose functions it cannot pickle
        raise HacsegError(
            f"Spark {pyspark.__version__} does not run on Python {platform.python_version()}: "
            "use Python 3.11, or a newer Spark"
        )


def java_advice(java: int) -> str:
    """What to add to a failure. The pair is not refused, as platforms patch their own Spark."""
    newest = _NEWEST_JAVA.get(SPARK, java)
    if java <= newest:
        return ""
    return (
        f"; Spark {pyspark.__version__} does not support Java {java}: "
        f"set JAVA_HOME to Java {newest}, or use a newer Spark"
    )
