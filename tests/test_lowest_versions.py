"""The tests, in an environment with the lowest version of each dependency. That means Spark 3.5."""

import shutil
import subprocess
import sys

import pytest

from stslib._home import cache_folder
from tests.conftest import ROOT, fresh_environment, run_process

TOOLS = ["hypothesis", "matplotlib", "polars", "psutil", "pytest", "pytest-xdist"]
# All but those that need the neural extra, the notebooks' tools or the benchmarks'.
TESTS = """cli corpus engines features filters frames leaks pipeline reports search spark tables tasks text
    judge/test_judge.py judge/test_fields.py models/test_model.py models/test_training.py models/test_contextual.py"""


@pytest.mark.slow
def test_lowest_versions(tmp_path):
    python, uv = tmp_path / "venv/bin/python", [sys.executable, "-m", "uv", "--quiet"]
    install = [*uv, "pip", "install", "--python", python]
    for command in (
        [*uv, "venv", "--python", sys.executable, tmp_path / "venv"],
        [*install, "--resolution", "lowest-direct", "--requirements", ROOT / "pyproject.toml"],
        [*install, "--editable", ROOT, *TOOLS],
    ):
        ran = run_process(*command)
        assert ran.status == 0, ran.err
    assert "pyspark==3.5.0" in run_process(*uv[:-1], "pip", "freeze", "--python", python).out
    tests = [f"tests/{name}" for name in TESTS.split()]
    command = [
        python,
        "-m",
        "pytest",
        "-q",
        "-n",
        "2",
        "--dist",
        "loadfile",
        "-p",
        "no:cacheprovider",
        *tests,
    ]
    cache = cache_folder("lowest")  # two versions of numba would overwrite each other's kernels
    for fetched in ("nltk_data", "encoders"):
        if not (cache / fetched).is_symlink():
            shutil.rmtree(cache / fetched, ignore_errors=True)
            (cache / fetched).symlink_to(cache_folder(fetched))
    environment = fresh_environment(STSLIB_CACHE=str(cache))
    ran = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout[-20_000:]
