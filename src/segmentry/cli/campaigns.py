"""The commands `campaign` and `lift`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import segmentry
from segmentry.cli import options as o
from segmentry.cli.dialogue import with_dialogue
from segmentry.cli.running import command, keywords_of, language_of, with_run_options
from segmentry.language import t

if TYPE_CHECKING:
    from segmentry.campaigns.results import Lift


def campaign(
    run: Annotated[str, Argument(metavar="RUN", help="A run folder.")],
    name: Annotated[
        str, Option("--name", metavar="NAME", help="Its name, which seeds the random draw.")
    ],
    output: Annotated[
        str | None,
        Option("-o", "--output", metavar="DIR", help="The new folder; by default a free name."),
    ] = None,
    segment: Annotated[
        list[str] | None, Option(metavar="ID", help="A segment to contact. Repeatable.")
    ] = None,
    where: Annotated[
        str | None, Option(metavar="CONDITION", help='Only such customers: "buy_chance < 0.3".')
    ] = None,
    top: Annotated[
        int | None, Option(metavar="N", help="Only the N with the highest expected spend.")
    ] = None,
    holdout: Annotated[
        str, Option(metavar="SHARE", help="The control group, which is sent nothing.")
    ] = "10%",
    arms: Annotated[
        str | None, Option(metavar="A,B", help="Versions to send, to equal groups.")
    ] = None,
    lang: o.Lang = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Draw a list to send from a run, with a random control group."""
    with command(lang := lang or language_of(run)):
        from segmentry.outputs.terminal import print_table, say

        drawn = segmentry.campaign(
            run, name, segment=segment, where=where, top=top, holdout=holdout, arms=arms, lang=lang
        )
        folder = drawn.save(output, overwrite=overwrite)
        print_table(drawn.table())
        for line in ["", *drawn.sentences()]:
            say(line)
        say(t("The list to send: {path}", path=folder / "send.csv"), "bold")
        say(t("Keep the folder: segmentry lift needs it to measure the result."))


@with_run_options("as_of", "edges", "mix", "no_csv", "customers_to", "customers_table")
def lift(
    run: o.RunOptions,
    campaign: Annotated[
        str, Argument(metavar="CAMPAIGN", help="A campaign folder, or a table: customer, arm.")
    ],
    inputs: o.Inputs,
    first: Annotated[str, Option("--from", metavar="DATE", help="The first day that counts.")],
    last: Annotated[str, Option("--to", metavar="DATE", help="The last day that counts.")],
    control: Annotated[
        str | None,
        Option(metavar="NAME", help="The arm that was sent nothing; by default control."),
    ] = None,
) -> None:
    """Measure what a campaign added, from the records that followed it."""
    with command(run.lang or _language_of(campaign)):
        from segmentry.campaigns.results import own_folder
        from segmentry.outputs.terminal import showing_progress

        if run.output is not None:
            own_folder(run.output, "segmentry-lift", run.overwrite)

        def attempt(keywords: dict[str, Any]) -> None:
            with showing_progress():
                found = segmentry.lift(campaign, inputs, first, last, control=control, **keywords)
                folder = found.save(run.output, overwrite=run.overwrite)
            _print_lift(found, folder)

        with_dialogue(attempt, keywords_of(run))


def _print_lift(found: "Lift", folder: Path) -> None:
    from segmentry.outputs.terminal import print_table, say

    say(found.page.headline, "bold")
    for line in [*found.page.findings, ""]:
        say(line)
    print_table(found.page.arms)
    say("")
    for note in found.page.notes:
        say(t("Note: {note}", note=note))
    say(t("Report: {path}", path=folder / "report.html"), "bold")


def _language_of(campaign: str) -> str | None:
    with command(None):
        from segmentry.campaigns.record import load_record

        folder = Path(campaign).expanduser()
        return load_record(folder).language if (folder / "campaign.json").is_file() else None
