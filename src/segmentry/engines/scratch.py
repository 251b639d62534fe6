"""Private folders for temporary copies of customer data."""

import shutil
import tempfile
import weakref
from pathlib import Path


class Scratch:
    """A folder that only this user can open, removed with this object or when Python exits."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="segmentry-"))
        self.remove = weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)
