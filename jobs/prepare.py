"""The prepare job, for spark-submit. See `sts prepare --help`."""

from stslib.cli.main import main

if __name__ == "__main__":
    main("prepare")
