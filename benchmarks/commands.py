"""Whole commands on simulated records, each in a process of its own. Linux and macOS.

python benchmarks/commands.py peers          20 million rows, beside the scripts that it replaces
python benchmarks/commands.py small          start-up, a small ledger, and the first compilation
python benchmarks/commands.py wide           every study and command, at 1 and 10 times the demo
python benchmarks/commands.py scale ROWS...  air passengers under --memory 4GB
python benchmarks/commands.py paper          the same, on the airline paper's 48.6 GB (needs 65 GB)
"""

import io
import os
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from segmentry.simulate import batches, write_records
from segmentry.study import BUILT_IN

PEERS = Path(__file__).with_name("peer_scripts.py").resolve()
ROWS = 20_000_000


def run(*words, repeats=1, env=None):
    """The shortest wall time in seconds, and the peak memory in GB."""
    results = []
    for _ in range(repeats):
        began = time.perf_counter()
        with tempfile.TemporaryFile() as log:
            process = subprocess.Popen(
                [sys.executable, *map(str, words)],
                stdout=log,
                stderr=log,
                env=os.environ | (env or {}),
            )
            _, status, usage = os.wait4(process.pid, 0)
            log.seek(0)
            assert status == 0, log.read().decode()
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
        results.append((time.perf_counter() - began, peak))
    return min(results)


def segmentry(*words, **options):
    return run("-m", "segmentry", *words, **options)


def fit(study, *words, path="records.csv", **options):
    return segmentry("fit", study, path, "-o", "run", "--overwrite", *words, **options)


def peers():
    for study, names in (("air-passengers", ["air_script", "air_query"]), ("rfm", ["rfm_script"])):
        write_records(study, Path("records.csv"), ROWS)
        ours, peak = fit(study, repeats=2)
        print(f"fit {study}: {ours:.1f} s, {peak:.1f} GB")
        for name in names:
            theirs, peak = run(
                PEERS, name, "records.csv", "out.csv", repeats=2 if "query" in name else 1
            )
            print(
                f"  {name}: {theirs:.1f} s, {peak:.1f} GB, {theirs / ours:.2f} times ours",
                flush=True,
            )


def small():
    write_records("rfm", Path("records.csv"), 70_000)
    print(f"--help: {segmentry('--help', repeats=5)[0]:.2f} s")
    usual = fit("rfm", repeats=5)[0]
    first = fit("rfm", env={"NUMBA_CACHE_DIR": str(Path("empty").resolve())})[0]
    print(f"70,000 rows to a report: {usual:.2f} s; compiling adds {first - usual:.1f} s once")


def wide():
    import pandas as pd

    for study in BUILT_IN:
        usual = import_module(f"segmentry.simulate.{study.replace('-', '_')}").ROWS
        for rows in (usual, 10 * usual):
            times = {"demo": segmentry("demo", study, "--rows", rows, "-o", "demo", "--overwrite")}
            path, shorter = "demo/records.csv", {"rfm": 365}.get(study, 45)
            times["fit"] = fit(study, path=path)
            times["score"] = segmentry("score", "run", path, "-o", "scores", "--overwrite")
            customer = pd.read_parquet("run/customers.parquet")["customer"].iloc[-1]
            times["explain"] = segmentry("explain", "run", customer)
            times["sql"] = segmentry("sql", "run")
            if study != "table":
                if study not in ("air-passengers", "cargo-agents"):
                    fit(study, "--set", f"window={shorter}", path=path)
                times["track"] = segmentry("track", "run", path, "-o", "scores", "--overwrite")
            listed = "  ".join(f"{name} {seconds:.1f}" for name, (seconds, _) in times.items())
            print(f"{study:<17}{rows:>11,}  {listed}  peak {times['fit'][1]:.1f} GB", flush=True)


def scale(*sizes):
    for rows in map(int, sizes):
        write_records("air-passengers", Path("records.csv"), rows)
        within_memory(rows)


def paper(rows=200_000_000):
    """Each booking gets further fields, which no role reads, until the file is 48.6 GB."""
    from pyarrow import csv

    fields = {f"field{number}": "X" * 12 for number in range(16)}
    with Path("records.csv").open("wb") as file:
        for index, batch in enumerate(batches("air-passengers", int(rows))):
            table = batch.records
            if not index:
                file.write(",".join([*table.column_names, *fields]).encode() + b"\n")
            lines = io.BytesIO()
            csv.write_csv(
                table, lines, csv.WriteOptions(include_header=False, quoting_style="none")
            )
            ending = ",".join(["", *fields.values()]) + "X\n"
            file.write(lines.getvalue().replace(b"\n", ending.encode()))
    within_memory(int(rows))


def within_memory(rows):
    size = Path("records.csv").stat().st_size / 1e9
    seconds, peak = fit("air-passengers", "--memory", "4GB")
    print(f"{rows:,} rows, {size:.1f} GB: {seconds:.0f} s, peak {peak:.1f} GB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        globals()[sys.argv[1]](*sys.argv[2:])
