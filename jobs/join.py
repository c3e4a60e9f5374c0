"""The join job, for spark-submit. See `sts join --help`."""

from stslib.cli.main import main

if __name__ == "__main__":
    main("join")
