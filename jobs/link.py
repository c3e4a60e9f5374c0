"""The link job, for spark-submit. See `sts link --help`."""

from stslib.cli.main import main

if __name__ == "__main__":
    main("link")
