"""The select job, for spark-submit. See `sts select --help`."""

from stslib.cli.main import main

if __name__ == "__main__":
    main("select")
