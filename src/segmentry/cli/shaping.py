"""The commands `edit` and `compare`."""

from functools import partial
from typing import Annotated

from typer import Argument, Option

import segmentry
from segmentry.cli import options as o
from segmentry.cli.running import command, deliver, language_of, study_settings, with_run_options


def edit(
    run: Annotated[str, Argument(metavar="RUN", help="A run folder. It stays as it is.")],
    output: o.Output = None,
    merge: Annotated[
        list[str] | None, Option(metavar="ID,ID", help="Make these one segment. Repeatable.")
    ] = None,
    split: Annotated[
        list[str] | None, Option(metavar="ID", help="Divide this segment in two. Repeatable.")
    ] = None,
    rename: Annotated[
        list[str] | None, Option(metavar="ID=NAME", help="A segment's new name. Repeatable.")
    ] = None,
    action: Annotated[
        list[str] | None, Option(metavar="ID=TEXT", help="What to do about it. Repeatable.")
    ] = None,
    rule: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=CONDITION",
            help='A new segment, as in "VIP=monetary > 5000". Repeatable.',
        ),
    ] = None,
    k: Annotated[
        str | None, Option("-k", metavar="N|auto", help="In place of edits, find so many segments.")
    ] = None,
    lang: o.Lang = None,
    overwrite: o.Overwrite = False,
    no_csv: o.NoCsv = False,
    memory: o.Memory = None,
) -> None:
    """Merge, split or rename a run's segments, or change their number, as a new run."""
    with command(lang or language_of(run)):
        from segmentry.outputs.folder import choose_folder
        from segmentry.outputs.terminal import print_result, showing_progress

        if output is not None:
            choose_folder(output, "segmentry-edit", overwrite, csv=not no_csv)
        edits = {"merge": merge, "split": split, "rename": rename, "action": action, "rule": rule}
        with showing_progress():
            result = segmentry.edit(run, k=k, lang=lang, memory=memory, **edits)
            folder = choose_folder(output, "segmentry-edit", overwrite)
            result.save(folder, overwrite=overwrite, csv=not no_csv)
        print_result(result, folder)


@with_run_options()
def compare(
    run: o.RunOptions,
    study: o.Study,
    inputs: o.Inputs,
    k: Annotated[
        str, Option("-k", metavar="N,N...", help="The numbers of segments, as 4,5,6,8 or 3-6.")
    ] = "4,5,6,8",
    where: o.Where = None,
    panel: o.Panel = None,
    settings: o.Settings = None,
    seed: o.Seed = None,
) -> None:
    """Fit several numbers of segments from one reading, and show them on one page."""
    with command(run.lang):
        from segmentry.outputs.comparison import print_comparison

        work = partial(
            segmentry.compare,
            study,
            inputs,
            k=k,
            where=where,
            panel=panel,
            settings=study_settings(settings, None),
            seed=seed,
        )
        deliver(work, run, "segmentry-compare", inputs, print_comparison)
