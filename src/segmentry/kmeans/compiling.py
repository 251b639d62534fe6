"""The decorator for every kernel."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class _OptionalCache(FunctionCache):
    """A file that is damaged or can't be written is a cache miss."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # The public method first imports all that Numba can compile, SciPy too, which is a
            # fifth of a small fit. Compiled code needs only the runtime.
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super().save_overload(sig, data)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a serial function that releases the GIL, and cache it where that is possible.

    Threads come from `threads.spread`: Numba's own `parallel=True` can abort the process when
    it is called from several threads or after a fork.
    """
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    # From a zip, caching fails only at the first call; with no writable folder it fails here.
    if Path(function.__code__.co_filename).is_file():
        with suppress(RuntimeError):
            compiled._cache = _OptionalCache(function)
    return compiled


def inlined(function: Callable[..., Any]) -> Any:
    """A piece of other kernels, which become one function with it so lanes stay in registers."""
    uncounted: dict[str, Any] = {"_nrt": False}  # it allocates nothing: no reference counts
    return numba.njit(nogil=True, error_model="numpy", forceinline=True, **uncounted)(function)


def is_cached(compiled: Any) -> bool:
    """Whether a kernel has been compiled before, in this process or on this machine."""
    folder = compiled.stats.cache_path
    saved = folder and any(Path(folder).glob(f"*.{compiled.__name__}-*.nbc"))
    return bool(compiled.signatures or saved)
