import os

# Before numba is imported. Every kernel then checks its indexes, here and in any worker.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
os.environ.setdefault("NUMBA_OPT", "1")  # checked kernels are cached apart, and compile sooner so
