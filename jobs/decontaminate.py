"""The decontaminate job, for spark-submit. See `sts decontaminate --help`."""

from stslib.cli.main import main

if __name__ == "__main__":
    main("decontaminate")
