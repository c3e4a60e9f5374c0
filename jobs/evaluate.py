"""The evaluate job, for spark-submit. See `sts evaluate --help`."""

from stslib.cli.main import main

if __name__ == "__main__":
    main("evaluate")
