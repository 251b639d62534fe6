"""The commands. Each imports what it needs only when it runs."""

from functools import partial
from typing import Annotated

import typer
from typer import Argument, Option

import segmentry
from segmentry.cli import browser, campaigns, shaping
from segmentry.cli import options as o
from segmentry.cli.discretion import Discreet
from segmentry.cli.running import command, deliver, language_of, study_settings, with_run_options
from segmentry.language import t

app = typer.Typer(
    cls=Discreet,
    help="From raw records to named customer segments.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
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
    study: Annotated[str, Argument(metavar="STUDY", help=o.STUDIES)] = "air-passengers",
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
        with showing_progress(), staged(folder, overwrite) as draft:
            announce(t("Simulating records"))
            write_records(study, draft / "records.csv", rows, seed)
            result = segmentry.fit(
                study,
                draft / "records.csv",
                settings=study_settings(settings, k),
                simulated=True,
                engine=engine,
                memory=memory,
            )
            result.write_files(draft, csv=not no_csv)
        print_result(result, folder)


@app.command()
@with_run_options()
def fit(
    run: o.RunOptions,
    study: o.Study,
    inputs: o.Inputs,
    k: o.K = None,
    where: o.Where = None,
    labels: Annotated[
        str | None, Option(metavar="FILE", help="Known grades to pin: customer, label.")
    ] = None,
    panel: o.Panel = None,
    previous: Annotated[
        str | None, Option(metavar="DIR", help="An earlier run, whose ids and names are kept.")
    ] = None,
    settings: o.Settings = None,
    seed: o.Seed = None,
) -> None:
    """Find segments in records, and write a report."""
    with command(run.lang or (previous and language_of(previous))):
        work = partial(
            segmentry.fit,
            study,
            inputs,
            where=where,
            labels=labels,
            panel=panel,
            previous=previous,
            settings=study_settings(settings, k),
            seed=seed,
        )
        deliver(work, run, "segmentry-run", [*inputs, labels])


@app.command()
@with_run_options()
def score(run: o.RunOptions, model: o.ModelFile, inputs: o.Inputs) -> None:
    """Put the customers in new records into a model's segments."""
    with command(run.lang or language_of(model)):
        deliver(partial(segmentry.score, model, inputs), run, "segmentry-scores", inputs)


@app.command()
@with_run_options()
def track(
    run: o.RunOptions,
    model: o.ModelFile,
    inputs: o.Inputs,
    every: Annotated[str, Option(metavar="week|month", help="The period.")] = "month",
) -> None:
    """Follow each customer's segment over time, under a frozen model."""
    with command(run.lang or language_of(model)):
        deliver(partial(segmentry.track, model, inputs, every), run, "segmentry-history", inputs)


app.command()(shaping.compare)
app.command()(shaping.edit)
app.command()(campaigns.campaign)
app.command()(campaigns.lift)
app.command("app")(browser.browser_app)


@app.command()
def explain(
    folder: Annotated[str, Argument(metavar="RUN", help="A run folder.")],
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
    dialect: Annotated[
        str, Option(metavar="duckdb|spark|postgres", help="The database.")
    ] = "duckdb",
    as_of: o.AsOf = None,
    lang: o.Lang = None,
) -> None:
    """Print one query that scores a table named records."""
    with command(lang or language_of(model)):
        typer.echo(segmentry.to_sql(model, dialect, as_of=as_of).encode(), nl=False)


@app.command()
def init(
    study: Annotated[str, Argument(metavar="STUDY", help=o.STUDIES)], lang: o.Lang = None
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
        from segmentry.ahp.panel import read_panel
        from segmentry.outputs.terminal import print_table, say
        from segmentry.reading import ReadOptions
        from segmentry.report.optional.value_weights import panel_blocks

        panel = read_panel(file, ReadOptions(encoding=encoding, sheet=sheet))
        table, lines = panel_blocks(panel)
        print_table(table)
        for line in lines:
            say(line)
