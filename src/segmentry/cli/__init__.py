"""The command line. `--help` imports neither Numba nor DuckDB."""

import gc

from segmentry.cli.commands import app


def main() -> None:
    # Libraries make many objects that live as long as the command; sweeping them is time lost.
    gc.set_threshold(200_000)
    try:
        app(prog_name="segmentry")
    finally:
        gc.freeze()
