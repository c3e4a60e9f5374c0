"""The dedupe job, for spark-submit. See `sts dedupe --help`."""

from stslib.cli.main import main

if __name__ == "__main__":
    main("dedupe")
