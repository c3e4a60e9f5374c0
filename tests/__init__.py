import os

# Before numba is imported. Every kernel then checks its indexes, here and in any worker.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
