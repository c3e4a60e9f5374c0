"""The split job, for spark-submit. See `sts split --help`."""

from stslib.cli.main import main

if __name__ == "__main__":
    main("split")
