"""A small job leaves out the libraries that are slow to import."""

import sys

from tests.conftest import EXAMPLE, run_process

SCRIPT = """
import sys
from stslib.cli.main import main
try:
    main()
finally:
    print(sorted({"pandas", "scipy.sparse.csgraph", "sklearn"} & set(sys.modules)))
    import pyarrow
    print(pyarrow.table({"a": [7]}).to_pandas()["a"].tolist())
"""


def test_dedupe_imports_no_pandas_which_still_works_afterwards(tmp_path):
    given = "dedupe", EXAMPLE, "--text", "sentence1", "-o", tmp_path / "kept"
    ran = run_process(sys.executable, "-c", SCRIPT, *given)
    assert (ran.status, ran.out.splitlines()) == (0, ["[]", "[7]"])
