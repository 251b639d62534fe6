"""However a run ends, an earlier run stays whole and nothing else is touched."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import segmentry
from segmentry.engines.scratch import Scratch
from segmentry.errors import SegmentryError
from segmentry.outputs.folder import choose_folder, staged

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

TABLE = "customer,a,b\n" + "".join(f"C{n},{n % 3 * 50 + n % 7},{n % 11}\n" for n in range(90))

# Stops dead after so many renames, in the middle of replacing the run.
KILLED = """
import os, sys
from pathlib import Path
from segmentry.outputs.folder import staged

with staged(Path("run")) as draft:
    for name in ("summary.json", "model.json", "report.html"):
        (draft / name).write_text("new")
    real, left = Path.rename, iter(range(int(sys.argv[1]), -1, -1))
    Path.rename = lambda *paths: real(*paths) if next(left) else os.kill(os.getpid(), 9)
"""


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "table.csv"
    path.write_text(TABLE)
    return segmentry.fit("table", path, k=3)


@pytest.fixture
def run(result, tmp_path):
    folder = result.save(tmp_path / "run")
    (folder / "notes.txt").write_text("mine")
    return folder


def test_overwrite_replaces_only_an_earlier_run(result, run, monkeypatch):
    monkeypatch.chdir(run)
    before = set(contents(run))
    result.save(".", overwrite=True, csv=False)
    assert set(contents(Path())) == before - {"customers.csv"}
    assert Path("notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["customers.csv", "model.json", "report.html"])
def test_a_users_own_file_is_never_replaced(result, tmp_path, name):
    (tmp_path / name).write_text(TABLE)
    with pytest.raises(SegmentryError, match=f"{name} is not from an earlier run"):
        result.save(tmp_path, overwrite=True)
    assert contents(tmp_path) == {name: TABLE.encode()}


def test_a_users_own_file_is_never_removed_as_stale(result, run):
    (run / "customers.csv").write_text(TABLE)
    result.save(run, overwrite=True, csv=False)
    assert (run / "customers.csv").read_text() == TABLE


def test_an_input_is_never_replaced(cli, run):
    before = contents(run)
    done = cli("fit", "table", run / "customers.csv", "-o", run, "--overwrite")
    assert (done.exit_code, "is an input" in done.output) == (2, True)
    assert contents(run) == before


def test_a_folder_that_cannot_be_made(run):
    with pytest.raises(SegmentryError, match=r"notes\.txt is a file"):
        choose_folder(run / "notes.txt" / "deeper", "", False)


@pytest.mark.parametrize("name", ["run", "fresh"])
def test_an_interruption_changes_nothing(run, name):
    before = contents(run), contents(run.parent)
    with pytest.raises(KeyboardInterrupt), staged(run.parent / name) as draft:
        (draft / "report.html").write_text("half")
        raise KeyboardInterrupt
    assert (contents(run), contents(run.parent)) == before


@pytest.mark.parametrize("renames", [2, 8])
def test_a_swap_that_fails_is_undone(result, run, monkeypatch, renames):
    before, real, done = contents(run), Path.rename, []

    def rename(path, target):
        done.append(path)
        if len(done) == renames + 1:
            raise PermissionError(13, "The file is open in another program")
        return real(path, target)

    monkeypatch.setattr(Path, "rename", rename)
    with pytest.raises(SegmentryError, match="open in another program"):
        result.save(run, overwrite=True)
    assert contents(run) == before


@posix
@pytest.mark.parametrize("renames", [0, 3, 7])
def test_the_next_run_puts_back_what_a_kill_left(run, renames):
    before = contents(run)
    done = subprocess.run([sys.executable, "-c", KILLED, str(renames)], cwd=run.parent, check=False)
    assert done.returncode == -signal.SIGKILL
    with pytest.raises(KeyboardInterrupt), staged(run):
        raise KeyboardInterrupt
    assert contents(run) == before


@posix
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("writer", ["report", "csv", "workbook"])
def test_a_full_disk_is_a_message(result, run, monkeypatch, writer):
    import resource

    from segmentry.outputs import result as module

    name = {"report": "report_html", "csv": "write_csv", "workbook": "write_workbook"}[writer]
    real, limits = getattr(module, name), resource.getrlimit(resource.RLIMIT_FSIZE)

    def with_no_room(*given):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        return real(*given)

    monkeypatch.setattr(module, name, with_no_room)
    before = contents(run)
    try:
        with pytest.raises(SegmentryError, match="Can't write the run"):
            result.save(run, overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(run) == before


@posix
@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGTERM, 9])
def test_a_stopped_command_leaves_no_customer_data(run, tmp_path, monkeypatch, sign):
    (temporary := tmp_path / "tmp").mkdir()
    os.mkfifo(pipe := tmp_path / "pipe")
    before = contents(run)
    process = subprocess.Popen(
        [sys.executable, "-m", "segmentry", "fit", "table", pipe, "-o", run, "--overwrite"],
        env={**os.environ, "TMPDIR": str(temporary)},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with pipe.open("w"):  # opens once the command is reading
        (scratch,) = temporary.iterdir()
        assert scratch.stat().st_mode & 0o777 == 0o700
        process.send_signal(sign)
        _, errors = process.communicate(timeout=60)
    assert process.returncode != 0 and b"Traceback" not in errors
    if sign == signal.SIGKILL:
        monkeypatch.setattr(tempfile, "tempdir", str(temporary))
        Scratch().remove()
    assert (contents(temporary), contents(run)) == ({}, before)


def test_a_sweep_spares_folders_in_use_and_those_of_others(tmp_path):
    (other := tmp_path / "segmentry-notes").mkdir()
    first, second = Scratch(tmp_path), Scratch(tmp_path)
    assert set(tmp_path.iterdir()) == {other, first.path, second.path}
