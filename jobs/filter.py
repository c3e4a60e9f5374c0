"""The filter job, for spark-submit. See `sts filter --help`."""

from stslib.cli.main import main

if __name__ == "__main__":
    main("filter")
