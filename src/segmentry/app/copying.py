"""Copying a database's records into the folder, so that no password has to be kept."""

from contextlib import closing
from dataclasses import replace

from segmentry.app.folder import Folder
from segmentry.databases.address import Address, address_of, is_database_url
from segmentry.engines.duckdb import DuckDB
from segmentry.engines.scratch import Scratch
from segmentry.errors import SegmentryError
from segmentry.language import t
from segmentry.progress import announce, stopped_by
from segmentry.questions import Choice, OpenQuestions, Question
from segmentry.reading import ReadOptions
from segmentry.reading.database import database_source
from segmentry.sql.dialect import DUCKDB

_PARAMETERS = ("sslmode", "connect_timeout", "charset")
"""Those of a URL that name no file or socket."""
_MOST_CHOICES = 30


def confined(folder: Folder, url: str, password: str = "") -> Address:
    """The database that a URL or a file's name stands for, if it touches no file elsewhere."""
    address = address_of(url if is_database_url(url) else folder.inside(url))
    if not address:
        raise SegmentryError("bad_database_url", url=url)
    if address.file:
        path = folder.database(address.database)
        return replace(address, database=str(path), reads_files=False)
    if others := address.parameters.keys() - set(_PARAMETERS):
        raise SegmentryError("parameter_not_in_app", name=min(others), names=list(_PARAMETERS))
    # A host may also be the path of a socket, and no host at all is the usual socket.
    if any(mark in address.host for mark in "/\\@,"):
        raise SegmentryError("outside_app_folder", path=address.host)
    return replace(address, host=address.host or "localhost", password=password or address.password)


def copy_records(folder: Folder, address: Address, options: ReadOptions) -> str:
    """Save a table or query as a Parquet file among the uploads, and return its name."""
    announce(t("Copying the records from the database"))
    scratch = Scratch()
    with closing(DuckDB(scratch.path)) as local, stopped_by(local.cancelled.set):
        try:
            source = database_source(local, address, options)
        except SegmentryError as error:
            if error.code != "table_needed" or len(error.values["tables"]) > _MOST_CHOICES:
                raise
            choices = (
                Choice("this_table", {"table": name}, {"name": name})
                for name in error.values["tables"]
            )
            raise OpenQuestions([Question("which_table", {}, tuple(choices))]) from None
        columns = ", ".join(f"c{at} AS {DUCKDB.name(h)}" for at, h in enumerate(source.headers))
        stem = "query" if options.query else source.name.replace(".", "_")
        with folder.arriving(f"{stem}.parquet") as arrival:
            target = DUCKDB.text(str(arrival.draft))
            local.execute(f"COPY (SELECT {columns} FROM {source.sql}) TO {target} (FORMAT parquet)")
    return arrival.name
