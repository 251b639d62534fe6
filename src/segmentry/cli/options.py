"""The options that several commands share."""

from typing import Annotated

from typer import Argument, Option

_READING = "Reading"
_RUNNING = "Running"

Inputs = Annotated[
    list[str], Argument(metavar="INPUT...", help="CSV, Excel or Parquet files, globs or folders.")
]
ModelFile = Annotated[str, Argument(metavar="MODEL", help="A model.json, or its run folder.")]
Output = Annotated[
    str | None,
    Option("-o", "--output", metavar="DIR", help="The run folder; by default a free name."),
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace Segmentry's own files in the folder.")
]
NoCsv = Annotated[bool, Option("--no-csv", help="Write the customers as Parquet only.")]
Lang = Annotated[
    str | None, Option("--lang", metavar="en|zh", help="English or Chinese. 英文或中文。")
]
AsOf = Annotated[
    str | None,
    Option("--as-of", metavar="DATE", help="Use records before this day; by default all of them."),
]
K = Annotated[str | None, Option("-k", metavar="N|auto", help="The number of segments.")]
Seed = Annotated[int | None, Option("--seed", metavar="N", help="The seed of the search.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any study setting. Repeatable.")
]
Edges = Annotated[
    str | None, Option("--edges", metavar="FILE", help="Links between customers: source, target.")
]
Columns = Annotated[
    list[str] | None,
    Option(
        "-c",
        "--column",
        metavar="ROLE=COLUMN",
        help="A role's column, by header or position; nothing leaves the role out. Repeatable.",
        rich_help_panel=_READING,
    ),
]
Encoding = Annotated[
    str | None,
    Option("--encoding", metavar="NAME", help="Such as gb18030.", rich_help_panel=_READING),
]
Sheet = Annotated[
    str | None,
    Option("--sheet", metavar="NAME", help="A workbook's sheet.", rich_help_panel=_READING),
]
DateFormat = Annotated[
    str | None,
    Option("--date-format", metavar="FORMAT", help="Such as %d/%m/%Y.", rich_help_panel=_READING),
]
DecimalMark = Annotated[
    str | None,
    Option("--decimal", metavar="point|comma", help="The decimal mark.", rich_help_panel=_READING),
]
SkipBadRows = Annotated[
    bool,
    Option(
        "--skip-bad-rows",
        help="Go on, and write unreadable rows to bad_rows.csv.",
        rich_help_panel=_READING,
    ),
]
EngineName = Annotated[
    str | None,
    Option("--engine", metavar="duckdb|spark", help="By default duckdb.", rich_help_panel=_RUNNING),
]
Memory = Annotated[
    str | None,
    Option(
        "--memory", metavar="SIZE", help="A memory limit, such as 4GB.", rich_help_panel=_RUNNING
    ),
]
Master = Annotated[
    str | None, Option("--master", metavar="URL", help="A Spark master.", rich_help_panel=_RUNNING)
]
Remote = Annotated[
    str | None,
    Option("--remote", metavar="URL", help="A Spark Connect server.", rich_help_panel=_RUNNING),
]
CustomersTo = Annotated[
    str | None,
    Option(
        "--customers-to",
        metavar="URL",
        help="A new folder on HDFS or an object store, where Spark writes the customers.",
        rich_help_panel=_RUNNING,
    ),
]
