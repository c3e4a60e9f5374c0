"""Shortens the start of a process that is ours alone: the command line's, or a worker's."""

import atexit
import gc
import sys


def start_lightly() -> None:
    # Imports make objects that last. Searching them for cycles is a quarter of a short run.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    if "pandas" not in sys.modules:
        _keep_arrow_from_importing_pandas()


def _keep_arrow_from_importing_pandas() -> None:
    """Arrow imports it for its first array. If that fails, it waits until pandas is asked for."""
    import pyarrow

    paths, sys.path = sys.path, []
    try:
        pyarrow.array([])
    finally:
        sys.path = paths
