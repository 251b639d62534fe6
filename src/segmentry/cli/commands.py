"""The commands. Each imports what it needs only when it runs."""

from typing import Annotated

import typer
from typer import Argument, Context, Option

import segmentry
from segmentry.cli import options as o
from segmentry.cli.running import command, deliver, language_of, shared_options, study_settings
from segmentry.language import t

app = typer.Typer(
    help="From raw records to named customer segments.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

_STUDIES = (
    "rfm, table, air-passengers, ticket-agents, cargo-agents, energy-customers or rail-passengers"
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"segmentry {segmentry.__version__}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool, Option("--version", help="Show the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    context: Context,
    study: Annotated[str, Argument(metavar="[STUDY]", help=_STUDIES)] = "air-passengers",
    output: o.Output = None,
    rows: Annotated[
        int | None, Option("--rows", metavar="N", min=1, help="Records to make.")
    ] = None,
    k: o.K = None,
    settings: o.Settings = None,
    seed: Annotated[int, Option("--seed", metavar="N", min=0, help="Of the simulation.")] = 0,
    lang: o.Lang = None,
    overwrite: o.Overwrite = False,
    no_csv: o.NoCsv = False,
    engine: o.EngineName = None,
    memory: o.Memory = None,
) -> None:
    """Simulate records, save them as records.csv, and fit them."""
    with command(lang):
        from segmentry.outputs.folder import choose_folder, staged
        from segmentry.outputs.terminal import print_result, showing_progress
        from segmentry.progress import announce
        from segmentry.simulate import write_records

        folder = choose_folder(output, "segmentry-demo", overwrite)
        with showing_progress(), staged(folder) as draft:
            announce(t("Simulating records"))
            write_records(study, draft / "records.csv", rows, seed)
            result = segmentry.fit(
                study,
                draft / "records.csv",
                settings=study_settings(settings, k),
                simulated=True,
                **shared_options(context.params),
            )
            result.write_files(draft, csv=not no_csv)
        print_result(result, folder)


@app.command()
def fit(
    context: Context,
    study: Annotated[str, Argument(metavar="STUDY", help=f"{_STUDIES}; or a TOML file.")],
    inputs: o.Inputs,
    output: o.Output = None,
    columns: o.Columns = None,
    k: o.K = None,
    as_of: o.AsOf = None,
    where: Annotated[
        str | None,
        Option(metavar="CONDITION", help="Use only such rows, as in \"city = 'Wuhan'\"."),
    ] = None,
    labels: Annotated[
        str | None, Option(metavar="FILE", help="Known grades to pin: customer, label.")
    ] = None,
    edges: o.Edges = None,
    panel: Annotated[
        str | None, Option(metavar="FILE", help="Experts' comparisons, to weigh the value score.")
    ] = None,
    previous: Annotated[
        str | None, Option(metavar="DIR", help="An earlier run, whose ids and names are kept.")
    ] = None,
    settings: o.Settings = None,
    seed: o.Seed = None,
    lang: o.Lang = None,
    overwrite: o.Overwrite = False,
    no_csv: o.NoCsv = False,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    date_format: o.DateFormat = None,
    decimal: o.DecimalMark = None,
    skip_bad_rows: o.SkipBadRows = False,
    engine: o.EngineName = None,
    memory: o.Memory = None,
    master: o.Master = None,
    remote: o.Remote = None,
    customers_to: o.CustomersTo = None,
) -> None:
    """Find segments in records, and write a report."""
    with command(lang or (previous and language_of(previous))):
        deliver(
            lambda: segmentry.fit(
                study,
                inputs,
                as_of=as_of,
                where=where,
                labels=labels,
                edges=edges,
                panel=panel,
                previous=previous,
                lang=lang,
                settings=study_settings(settings, k),
                seed=seed,
                **shared_options(context.params),
            ),
            "segmentry-run",
            context.params,
        )


@app.command()
def score(
    context: Context,
    model: o.ModelFile,
    inputs: o.Inputs,
    output: o.Output = None,
    columns: o.Columns = None,
    as_of: o.AsOf = None,
    edges: o.Edges = None,
    lang: o.Lang = None,
    overwrite: o.Overwrite = False,
    no_csv: o.NoCsv = False,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    date_format: o.DateFormat = None,
    decimal: o.DecimalMark = None,
    skip_bad_rows: o.SkipBadRows = False,
    engine: o.EngineName = None,
    memory: o.Memory = None,
    master: o.Master = None,
    remote: o.Remote = None,
    customers_to: o.CustomersTo = None,
) -> None:
    """Put the customers in new records into a model's segments."""
    with command(lang or language_of(model)):
        options = shared_options(context.params)
        deliver(
            lambda: segmentry.score(model, inputs, as_of=as_of, edges=edges, lang=lang, **options),
            "segmentry-scores",
            context.params,
        )


@app.command()
def track(
    context: Context,
    model: o.ModelFile,
    inputs: o.Inputs,
    every: Annotated[str, Option(metavar="week|month", help="The period.")] = "month",
    output: o.Output = None,
    columns: o.Columns = None,
    as_of: o.AsOf = None,
    edges: o.Edges = None,
    lang: o.Lang = None,
    overwrite: o.Overwrite = False,
    no_csv: o.NoCsv = False,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    date_format: o.DateFormat = None,
    decimal: o.DecimalMark = None,
    skip_bad_rows: o.SkipBadRows = False,
    engine: o.EngineName = None,
    memory: o.Memory = None,
    master: o.Master = None,
    remote: o.Remote = None,
    customers_to: o.CustomersTo = None,
) -> None:
    """Follow each customer's segment over time, under a frozen model."""
    with command(lang or language_of(model)):
        options = shared_options(context.params)
        deliver(
            lambda: segmentry.track(
                model, inputs, every, as_of=as_of, edges=edges, lang=lang, **options
            ),
            "segmentry-history",
            context.params,
        )


@app.command()
def explain(
    folder: Annotated[str, Argument(metavar="DIR", help="A run folder.")],
    customer: Annotated[str, Argument(metavar="CUSTOMER", help="The customer's id.")],
    lang: o.Lang = None,
) -> None:
    """Say why a customer is in their segment, and what would move them up."""
    with command(lang or language_of(folder)):
        from segmentry.outputs.explanation import print_explanations

        print_explanations(segmentry.load_model(folder), segmentry.explain(folder, customer))


@app.command()
def sql(
    model: o.ModelFile,
    dialect: Annotated[str, Option(metavar="duckdb|spark", help="The database.")] = "duckdb",
    as_of: o.AsOf = None,
    lang: o.Lang = None,
) -> None:
    """Print one query that scores a table named records."""
    with command(lang or language_of(model)):
        typer.echo(segmentry.to_sql(model, dialect, as_of=as_of).encode(), nl=False)


@app.command()
def init(
    study: Annotated[str, Argument(metavar="STUDY", help=_STUDIES)], lang: o.Lang = None
) -> None:
    """Print an editable, commented study file."""
    with command(lang):
        from segmentry.study import study_text

        typer.echo(study_text(study).encode(), nl=False)


@app.command()
def ahp(
    file: Annotated[str, Argument(metavar="FILE", help="Pairwise comparisons: CSV or a workbook.")],
    lang: o.Lang = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
) -> None:
    """Print the weights and consistency of an expert panel."""
    with command(lang):
        from segmentry.outputs.terminal import print_table, say
        from segmentry.pipeline.panel import read_panel
        from segmentry.reading import ReadOptions
        from segmentry.sections.value_weights import panel_blocks

        panel = read_panel(file, ReadOptions(encoding=encoding, sheet=sheet))
        table, lines = panel_blocks(panel)
        print_table(table)
        for line in lines:
            say(line)
