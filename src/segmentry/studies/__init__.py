"""The built-in studies: every TOML file here is one."""

from pathlib import Path

FOLDER = Path(__file__).parent
BUILT_IN = sorted(path.stem for path in FOLDER.glob("*.toml"))
