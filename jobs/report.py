"""The report job, for spark-submit. See `sts report --help`."""

from stslib.cli.main import main

if __name__ == "__main__":
    main("report")
