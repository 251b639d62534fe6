"""From files and frames to one table of typed columns."""

from dataclasses import replace
from typing import Any

from segmentry.engines.places import is_remote
from segmentry.engines.session import Session
from segmentry.reading import reader
from segmentry.reading.request import Column, ReadOptions, Records, Request

__all__ = ["Column", "ReadOptions", "Records", "Request", "adopted", "read"]


def read(session: Session, data: Any, request: Request, options: ReadOptions) -> Records:
    """Local data goes through the one local reader on either engine."""
    if is_remote(data):
        from segmentry.reading.remote.records import read as read_remote

        return read_remote(session, data, request, options)
    return adopted(session, reader.read(session, data, request, options))


def adopted(session: Session, records: Records) -> Records:
    """Records that were read locally, on the engine that runs the study."""
    if session.cluster:
        return replace(records, table=session.cluster.adopt(records.table))
    return records
