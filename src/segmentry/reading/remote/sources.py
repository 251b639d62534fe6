"""From a frame, a catalog table or URLs to rows of cells on the cluster."""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import parquet
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, DataFrameReader, SparkSession
from pyspark.sql.types import StringType, StructField, StructType

from segmentry.engines.places import CATALOG, is_remote, is_spark_frame
from segmentry.engines.session import Session
from segmentry.engines.spark.engine import Spark
from segmentry.engines.spark.failures import FAILURES, gist
from segmentry.engines.spark.storage import literal
from segmentry.errors import SegmentryError
from segmentry.language import listing, t
from segmentry.reading.inputs import account, is_notice
from segmentry.reading.layout import no_records, safe_names
from segmentry.reading.limits import check_width
from segmentry.reading.source import cell_names
from segmentry.sql.casts import to_text, unwrapped
from segmentry.sql.dialect import SPARK, case

_TEXT_FILE = re.compile(r"\.(csv|tsv|txt)(\.\w+)?$", re.IGNORECASE)
_SPARK_PART = re.compile(r"/part-[0-9]+-([0-9a-f-]{36})[^/]*$")
_NO_TEXT = "CAST(NULL AS STRING)"
_LONGEST_FOOTER = 2**24


@dataclass(frozen=True)
class Cells:
    name: str
    """What messages call the source."""
    table: str
    """c0, c1, ..., trimmed; `__broken`, a line that has no proper cells; and the row's place, in
    order: `__file`, `__block` and `__at`."""
    headers: Sequence[str]
    types: Sequence[str]
    """As Spark names them."""
    is_text: bool
    """From CSV."""
    notes: tuple[str, ...] = ()
    depth: int = 0
    """How many parts from the end of `__file` tell the exports apart. 0 if there is just one."""


def text_of(cells: Cells, at: int) -> str:
    """The cell as a CSV file would have it, trimmed."""
    cell, stored = f"c{at}", cells.types[at]
    return cell if stored == "string" else to_text(SPARK, cell, stored)


def cluster_for(session: Session, data: Any) -> Spark:
    if session.cluster is None:
        raise SegmentryError("only_spark_reads", path=data)
    return session.cluster


def open_cells(engine: Spark, data: Any) -> Cells:
    if is_spark_frame(data):
        return _cells(engine, t("the data frame"), data)
    places = [data] if isinstance(data, str) else list(data)
    name = listing(places, 3)
    if not all(isinstance(place, str) and is_remote(place) for place in places) or (
        len(places) > 1 and any(place.startswith(CATALOG) for place in places)
    ):
        raise SegmentryError("mixed_inputs", path=name)
    try:
        if places[0].startswith(CATALOG):
            return _cells(engine, name, engine.spark.table(places[0].removeprefix(CATALOG)))
        return _file_cells(engine, name, places)
    except FAILURES as error:
        raise SegmentryError(
            "spark_cannot_read",
            path=name,
            why=t("it isn't there.") if _is_missing(error) else gist(error),
        ) from error


def _is_missing(error: Exception) -> bool:
    missing = ("PATH_NOT_FOUND", "TABLE_OR_VIEW_NOT_FOUND")
    return isinstance(error, AnalysisException) and error.getCondition() in missing


def _file_cells(engine: Spark, name: str, urls: list[str]) -> Cells:
    found = [unquote(file) for file in engine.files(*urls)]
    runs = tuple(file.removesuffix("model.json") for file in found if file.endswith("/model.json"))
    files = [f for f in found if not f.startswith(runs)] if len(found) > len(urls) else found
    # Hive and Spark may write parts with no extension.
    files = [f for f in files if _TEXT_FILE.search(f) or f.endswith(".parquet")] or files
    files = [f for f in files if not is_notice(f.rpartition("/")[2])]
    if not files:
        raise no_records(name)
    # A session may be set to pass over damaged files without a word.
    reader = engine.spark.read.options(ignoreCorruptFiles=False, ignoreMissingFiles=False)
    paths = list(map(literal, files))
    if text := _TEXT_FILE.search(files[0]):
        # Without enforceSchema, each file's header is checked, not taken to be like the first.
        separator = "\t" if text[1].lower() == "tsv" else ","
        reader = reader.options(enforceSchema=False, escape='"', sep=separator)
        first = reader.csv(paths[0], header=False).first() or ()
        schema = StructType([StructField(c or "", StringType()) for c in [*first, "__broken"]])
        reader = reader.schema(schema).options(header=True, columnNameOfCorruptRecord="__broken")
    # Only a folder gives the columns in its partitions' names, but it leaves other subfolders out.
    is_partitioned = files == found and all(re.search("=[^/]*/[^/]*$", file) for file in files)
    places = urls if is_partitioned else paths
    if text:
        cells = _cells(engine, name, reader.csv(places), {})
    else:
        frame, has_nanoseconds = _parquet(engine, reader, places)
        has_instants = any(stored == "timestamp" for _, stored in frame.dtypes)
        moments = _moments(engine, paths, files[0]) if has_instants or has_nanoseconds else {}
        cells = _cells(engine, name, frame, moments)
    names = [file.rpartition("/")[2] for file in files]
    unread = [file.rpartition("/")[2] for file in sorted(set(found) - set(files))]
    notes = account(names, unread) if len(found) > 1 else ()
    return replace(cells, notes=notes, depth=_depth(files))


def _depth(files: list[str]) -> int:
    """The parts that one Spark job wrote have its id in their names, and are one export."""
    if len({job[1] if (job := _SPARK_PART.search(file)) else file for file in files}) == 1:
        return 0
    paths = [file.split("/") for file in files]
    shared = takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))
    return max(map(len, paths)) - len(list(shared))


def _parquet(engine: Spark, reader: DataFrameReader, places: list[str]) -> tuple[DataFrame, bool]:
    """The files, and whether they have times in nanoseconds, which Spark reads only as numbers."""
    try:
        (frame := reader.parquet(*places, mergeSchema=True)).schema  # noqa: B018
        return frame, False
    except FAILURES as error:
        if "TIMESTAMP(NANOS" not in str(error):
            raise
    engine.configure("spark.sql.legacy.parquet.nanosAsLong", "true")
    return reader.parquet(*places, mergeSchema=True), True


def _moments(engine: Spark, paths: list[str], file: str) -> dict[str, str]:
    """The zone of each column of times. pandas notes it in a footer that Spark doesn't look at."""
    spark = engine.spark
    if isinstance(spark, SparkSession):
        java: Any = spark._jvm
        path = java.org.apache.hadoop.fs.Path(file)
        system = path.getFileSystem(spark._jsparkSession.sessionState().newHadoopConf())
        length = system.getFileStatus(path).getLen()
        with closing(system.open(path)) as stream:
            stream.seek(length - 8)
            size = int.from_bytes(stream.readNBytes(4), "little") + 8
            stream.seek(length - size)
            footer = b"PAR1" + stream.readNBytes(size)
    else:
        # Spark Connect can't seek, so an executor reads the smallest file and sends its end.
        files = spark.read.load(paths, "binaryFile")
        ((smallest,),) = (
            files.select("path", "length").sort("length", "path").select("path").take(1)
        )
        tail = f"substring(content, -CAST(least(length, {_LONGEST_FOOTER}) AS INT))"
        ((footer,),) = files.where(files.path == smallest).selectExpr(tail).take(1)
    schema = parquet.read_schema(pa.BufferReader(footer))
    return {f.name: f.type.tz or "UTC" for f in schema if pa.types.is_timestamp(f.type)}


def _cells(
    engine: Spark, name: str, frame: DataFrame, zones: dict[str, str] | None = None
) -> Cells:
    """Only files have `zones`. Elsewhere a moment's day is the one that its session shows."""
    stored = frame.dtypes
    check_width(name, len(stored))
    is_text = "__broken" in frame.columns and zones is not None
    place = ["'' AS __file", "spark_partition_id() AS __block"]
    if zones is not None:
        place = ["_metadata.file_path AS __file", "_metadata.file_block_start AS __block"]
    cells = cell_names(len(stored))
    frame = frame.selectExpr("*", *place, "monotonically_increasing_id()")
    frame = frame.toDF(*cells, "__file", "__block", "__at")
    # pandas saves the row labels of a filtered frame, which are no part of the data.
    kept = [at for at, (n, _) in enumerate(stored) if not re.match("__index_level_|__broken$", n)]
    values, types = [cells[at] for at in kept], [stored[at][1] for at in kept]
    for i, (header, kind) in enumerate(stored[at] for at in kept):
        if zones is not None and (kind == "timestamp" or (kind == "bigint" and header in zones)):
            values[i] = _on_the_clock(values[i], kind, zones.get(header, "UTC"))
            types[i] = "timestamp"
    broken = _NO_TEXT
    if is_text:
        # Spark counts a line's cells only if all of them are asked for. Other encodings show
        # as replacement characters.
        line = f"concat_ws(',', {', '.join(values)})"
        garbled = f"NOT is_valid_utf8({line}) OR contains({line}, '\ufffd')"
        raw = cells[[n for n, _ in stored].index("__broken")]
        broken = f"make_valid_utf8(CASE WHEN {garbled} THEN {line} ELSE {raw} END)"
    values = [_trimmed(v) if kind == "string" else v for v, kind in zip(values, types, strict=True)]
    frame = frame.selectExpr(
        *(f"{value} AS c{i}" for i, value in enumerate(values)),
        f"{broken} AS __broken",
        *("__file", "__block", "__at"),
    )
    headers = safe_names(stored[at][0] for at in kept)
    table = engine.tables.add(lambda: frame, computed=False)
    return Cells(name, table, headers, types, is_text)


def _trimmed(text: str) -> str:
    """A look at both ends spares nearly every cell the trimming and the pattern."""
    last_byte = f"substring(CAST({text} AS BINARY), -1)"
    is_bare = f"{text} >= '-' AND {text} < '~' AND {last_byte} BETWEEN X'23' AND X'7E'"
    return case([(is_bare, text)], unwrapped(SPARK, text))


def _on_the_clock(moment: str, stored: str, zone: str) -> str:
    whole = f"({moment} - pmod({moment}, 1000000000)) DIV 1000000000"
    since_1970 = whole if stored == "bigint" else f"unix_seconds({moment})"
    seconds = f"make_dt_interval(0, 0, 0, {since_1970})"
    return f"convert_timezone('UTC', {SPARK.text(zone)}, TIMESTAMP_NTZ '1970-01-01' + {seconds})"
