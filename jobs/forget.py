"""The forget job, for spark-submit. See `sts forget --help`."""

from stslib.cli.main import main

if __name__ == "__main__":
    main("forget")
