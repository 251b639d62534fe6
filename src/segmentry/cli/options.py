"""The options that several commands share."""

from dataclasses import dataclass
from typing import Annotated

from typer import Argument, BadParameter, Option

from segmentry.studies import BUILT_IN

Inputs = Annotated[
    list[str],
    Argument(
        metavar="INPUT", help="CSV, Excel or Parquet files, globs or folders; or a database URL."
    ),
]
ModelFile = Annotated[str, Argument(metavar="MODEL", help="A model.json, or its run folder.")]
Output = Annotated[
    str | None,
    Option("-o", "--output", metavar="DIR", help="The run folder; by default a free name."),
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what an earlier run wrote there.")]
NoCsv = Annotated[bool, Option("--no-csv", help="Write the customers as Parquet only.")]
Lang = Annotated[
    str | None, Option("--lang", metavar="en|zh", help="English or Chinese. 英文或中文。")
]
AsOf = Annotated[
    str | None,
    Option("--as-of", metavar="DATE", help="Use records before this day; by default all of them."),
]
K = Annotated[str | None, Option("-k", metavar="N|auto", help="The number of segments.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any study setting. Repeatable.")
]
Where = Annotated[
    str | None,
    Option(metavar="CONDITION", help="Use only such rows, as in \"city = 'Wuhan'\"."),
]
Panel = Annotated[
    str | None, Option(metavar="FILE", help="Experts' comparisons, to weigh the value score.")
]
Seed = Annotated[int | None, Option("--seed", metavar="N", help="The seed of the search.")]
Encoding = Annotated[str | None, Option("--encoding", metavar="NAME", help="Such as gb18030.")]
Sheet = Annotated[str | None, Option("--sheet", metavar="NAME", help="A workbook's sheet.")]
EngineName = Annotated[
    str | None, Option("--engine", metavar="duckdb|spark", help="By default duckdb.")
]
Memory = Annotated[
    str | None, Option("--memory", metavar="SIZE", help="A memory limit, such as 4GB.")
]


def _study_first(study: str) -> str:
    if study.lower().endswith((".csv", ".csv.gz", ".tsv", ".xlsx", ".xls", ".parquet")):
        raise BadParameter(
            "the study comes before the records, as in: segmentry fit rfm orders.csv. "
            "Use rfm for a log of purchases, and table for one row per customer."
        )
    return study


STUDIES = ", ".join(BUILT_IN)
Study = Annotated[
    str, Argument(metavar="STUDY", help=f"{STUDIES}; or a TOML file.", callback=_study_first)
]


@dataclass(frozen=True)
class RunOptions:
    """The options of the commands that read records, named as in the Python functions."""

    output: Output = None
    columns: Annotated[
        list[str] | None,
        Option(
            "-c",
            "--column",
            metavar="ROLE=COLUMN",
            help="A role's column, by header or position; nothing leaves the role out. Repeatable.",
        ),
    ] = None
    answers: Annotated[
        list[str] | None,
        Option("--answer", metavar="KEY=VALUE", help="The answer to a question. Repeatable."),
    ] = None
    as_of: AsOf = None
    edges: Annotated[
        str | None,
        Option("--edges", metavar="FILE", help="Links between customers: source, target."),
    ] = None
    join: Annotated[
        list[str] | None,
        Option(
            "--join",
            metavar="KEY=FILE",
            help="Add a product or customer table's columns; KEY:THEIRS=FILE if the headers "
            "differ. Repeatable.",
        ),
    ] = None
    mix: Annotated[
        str | None,
        Option("--mix", metavar="COLUMN", help="Segment by share of spend across its values."),
    ] = None
    exclude: Annotated[
        list[str] | None,
        Option("--exclude", metavar="FILE", help="Customer ids to leave out. Repeatable."),
    ] = None
    lang: Lang = None
    overwrite: Overwrite = False
    no_csv: NoCsv = False
    encoding: Encoding = None
    sheet: Sheet = None
    table: Annotated[
        str | None, Option("--table", metavar="NAME", help="The database's table or view to read.")
    ] = None
    query: Annotated[
        str | None, Option("--query", metavar="SQL", help="A SELECT to read from the database.")
    ] = None
    date_format: Annotated[
        str | None, Option("--date-format", metavar="FORMAT", help="Such as %d/%m/%Y.")
    ] = None
    decimal: Annotated[
        str | None, Option("--decimal", metavar="point|comma", help="The decimal mark.")
    ] = None
    skip_bad_rows: Annotated[
        bool, Option("--skip-bad-rows", help="Go on, and write unreadable rows to bad_rows.csv.")
    ] = False
    engine: EngineName = None
    memory: Memory = None
    master: Annotated[str | None, Option("--master", metavar="URL", help="A Spark master.")] = None
    remote: Annotated[
        str | None, Option("--remote", metavar="URL", help="A Spark Connect server.")
    ] = None
    customers_to: Annotated[
        str | None,
        Option(
            "--customers-to",
            metavar="URL",
            help="A database for the customers; or a new folder on HDFS or an object store.",
        ),
    ] = None
    customers_table: Annotated[
        str | None,
        Option("--customers-table", metavar="NAME", help="Their table in that database."),
    ] = None
