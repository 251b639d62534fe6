"""The command line. `--help` imports neither Numba nor DuckDB."""

from segmentry.cli.commands import app


def main() -> None:
    app(prog_name="segmentry")
