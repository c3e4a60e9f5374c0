"""The features job, for spark-submit. See `sts features --help`."""

from stslib.cli.main import main

if __name__ == "__main__":
    main("features")
