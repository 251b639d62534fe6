import subprocess
import sys

# DuckDB decides once, on import, whether it is in a notebook, so this needs its own process.
IN_A_NOTEBOOK = """
import sys, types
from pathlib import Path

shell = types.SimpleNamespace(config={"IPKernelApp": {}})
sys.modules["IPython"] = types.ModuleType("IPython")
sys.modules["IPython"].get_ipython = lambda: shell
sys.modules["ipywidgets"] = None

from segmentry.engines.duckdb import DuckDB

print(DuckDB(Path()).rows("SELECT 42"))
"""


def test_the_engine_starts_in_a_notebook_without_ipywidgets(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", IN_A_NOTEBOOK],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.stdout.strip() == "[(42,)]", done.stderr
