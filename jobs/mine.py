"""The mine job, for spark-submit. See `sts mine --help`."""

from stslib.cli.main import main

if __name__ == "__main__":
    main("mine")
