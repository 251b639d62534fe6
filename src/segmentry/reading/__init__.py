"""From files and frames to one table of typed columns."""

from segmentry.reading.reader import read
from segmentry.reading.request import Column, ReadOptions, Records, Request

__all__ = ["Column", "ReadOptions", "Records", "Request", "read"]
