"""Each module has a Spark of its own, on loopback, so only one JVM runs at a time."""

import os
import shutil
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest
from spark.parity import dirty_records

import segmentry


@pytest.fixture(scope="session", autouse=True)
def _spark_is_installed():
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=Path(home, "bin") if home else None)
    if missing := "PySpark" if not find_spec("pyspark") else None if java else "Java 17":
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{missing} is not installed")


@pytest.fixture(scope="module", autouse=True)
def _short_lived_java():
    """On small tables, Java's optimising compiler takes more time than it ever saves."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m")
        yield


@pytest.fixture(scope="module")
def spark(request, tmp_path_factory):
    """A running session, on the module's MASTER, which Segmentry takes for the caller's own."""
    from segmentry.engines.spark.starting import spark_session

    folder = tmp_path_factory.mktemp("spark")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)  # for the catalog's files
        with spark_session(getattr(request.module, "MASTER", "local[2]"), None, None, folder) as s:
            yield s


@pytest.fixture(scope="session")
def records(tmp_path_factory):
    """The CSV file of a study's simulated records."""
    folder = tmp_path_factory.mktemp("records")
    return cache(lambda study: dirty_records(study, folder / f"{study}.csv"))


@pytest.fixture(scope="session")
def embedded(records):
    """The embedded engine's answer for a study."""
    return cache(lambda study: segmentry.fit(study, records(study)))
