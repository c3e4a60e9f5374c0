"""The select job, for spark-submit. See `sts select --help`.

As select.py, it would hide Python's own module of that name from every job beside it.
"""

from stslib.cli.main import main

if __name__ == "__main__":
    main("select")
