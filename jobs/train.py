"""The train job, for spark-submit. See `sts train --help`."""

from stslib.cli.main import main

if __name__ == "__main__":
    main("train")
