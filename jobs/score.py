"""The score job, for spark-submit. See `sts score --help`."""

from stslib.cli.main import main

if __name__ == "__main__":
    main("score")
