"""Where a computed table's rows are kept. A stored table's plan omits the tables before it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession

SMALL_BYTES = 16_000_000
"""A table made from fewer bytes of files stays in memory, since Parquet would only cost time."""


@dataclass(frozen=True)
class Stored:
    frame: DataFrame
    free: Callable[[], object] = lambda: None


Storage = Callable[[DataFrame], Stored]


def storage_for(spark: SparkSession, scratch: Path) -> Storage:
    """Files where the executors share a folder, and else the executors' own disks."""
    if not isinstance(spark, SparkSession):
        return _on_connect
    if is_one_process(spark):
        return Files(spark, local_url(scratch), is_local=True)
    if folder := spark.sparkContext.getCheckpointDir():
        return Files(spark, folder, is_local=False)
    return _on_executors


def is_one_process(spark: SparkSession) -> bool:
    """Whether Spark runs on this machine in one Java process, which sees the same disk."""
    master = spark.conf.get("spark.master", None) or ""
    return master.partition("[")[0] == "local" and isinstance(spark, SparkSession)


def literal(url: str) -> str:
    """A URL that Spark's readers won't take for a glob."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", url)


def local_url(path: Path) -> str:
    return "file:///" + path.as_posix().lstrip("/")


@dataclass(frozen=True)
class Files:
    """Parquet outlives any executor, and a query reads only the columns that it needs."""

    spark: SparkSession
    folder: str
    is_local: bool

    def __call__(self, frame: DataFrame) -> Stored:
        if self.is_local and _bytes_read(frame) < SMALL_BYTES:
            return _on_executors(frame, StorageLevel.MEMORY_AND_DISK)
        plain = frame.toDF(*(f"c{i}" for i in range(len(frame.columns))))
        url, path, files = self._write(plain)
        stored = self.spark.read.schema(plain.schema).parquet(url).toDF(*frame.columns)
        return Stored(stored, lambda: files.delete(path, True))

    def download(self, frame: DataFrame, folder: Path) -> None:
        """Make a local folder of Parquet files, in one job."""
        _, path, files = self._write(frame)
        files.copyToLocalFile(True, path, self._path(local_url(folder)), True)

    def _write(self, frame: DataFrame) -> tuple[str, Any, Any]:
        """The URL, and Hadoop's path and file system for it."""
        path = self._path(url := f"{self.folder}/segmentry-{uuid4().hex}")
        files = path.getFileSystem(self.spark.sparkContext._jsc.hadoopConfiguration())
        # These take longer to build than they save on a table that is read a few times.
        spared = ["enable.dictionary", "column.statistics.enabled", "size.statistics.enabled"]
        writer = frame.write.options(**{f"parquet.{part}": False for part in spared})
        try:
            writer.parquet(url, compression="none" if self.is_local else "snappy")
        except BaseException:
            files.delete(path, True)
            raise
        return url, path, files

    def _path(self, url: str) -> Any:
        java: Any = self.spark.sparkContext._jvm
        return java.org.apache.hadoop.fs.Path(url)


def _bytes_read(frame: DataFrame) -> int:
    """The size of the files that a query reads."""
    leaves = frame._jdf.queryExecution().analyzed().collectLeaves()
    sources = (leaves.apply(i) for i in range(leaves.size()))
    files = (source for source in sources if source.nodeName() == "LogicalRelation")
    return sum(source.relation().sizeInBytes() for source in files)


# Copies in memory would kill a small executor, and two on disk survive the loss of one.
_LEVEL = StorageLevel.DISK_ONLY_2


def _on_executors(frame: DataFrame, level: StorageLevel = _LEVEL) -> Stored:
    stored = frame.localCheckpoint(storageLevel=level)
    rows = stored._jdf.queryExecution().logical().rdd()
    # Otherwise the blocks would wait for Java's collector.
    return Stored(stored, lambda: rows.context().unpersistRDD(rows.id(), False))


def _on_connect(frame: Any) -> Stored:
    # Connect hands a checkpoint to the thread's active session, which may be another or none.
    thread = frame.sparkSession._active_session
    before, thread.session = getattr(thread, "session", None), frame.sparkSession
    try:
        return Stored(frame.localCheckpoint(storageLevel=_LEVEL))  # freed with its frame
    finally:
        thread.session = before
