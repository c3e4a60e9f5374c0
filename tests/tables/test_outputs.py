"""No input is replaced, and a kill or a second run leaves nothing in the way."""

import signal
import sys

import pytest

from stslib.tables.locks import locked
from tests.conftest import EXAMPLE
from tests.servers import started

KILLED = """
import os, signal
from stslib.cli.main import main
from stslib.tables.outputs import Target

write = Target.write
Target.write = lambda target, *rest: os.killpg(0, signal.SIGKILL) if target.name.rpartition("/")[2].startswith("kept") else write(target, *rest)
main()
"""


@pytest.mark.parametrize(
    "job", [["dedupe", "--text", "sentence1"], ["mine", "--text", "sentence1"], ["filter"]]
)
def test_a_glob_does_not_let_an_input_be_replaced(sts, tmp_path, job):
    (path := tmp_path / "g1.tsv").write_bytes(EXAMPLE.read_bytes())
    assert "what is being read" in sts(*job, f"{tmp_path}/g*.tsv", "-o", path, "--overwrite").err
    assert (
        "what is being read"
        in sts("filter", EXAMPLE, "--exclude", path, "-o", path, "--overwrite").err
    )
    assert path.read_bytes() == EXAMPLE.read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("job", "kept"), [(["dedupe", "--text", "sentence1"], "kept.tsv"), (["filter"], "kept")]
)
def test_a_kill_between_the_outputs(sts, tmp_path, job, kept):
    command = [*job, EXAMPLE, "-o", tmp_path / kept, "--removed", tmp_path / "removed.tsv"]
    with started(sys.executable, "-c", KILLED, *command) as run:
        assert run.wait(300) == -signal.SIGKILL
    assert (tmp_path / "removed.tsv").exists() and not list(tmp_path.glob("kept*/_delta_log"))
    assert not (tmp_path / "kept.tsv").exists()
    assert sts(*command).status == 0
    left = sorted(path.name for path in tmp_path.iterdir() if path.suffix != ".stslib")
    assert left == [kept, "removed.tsv"] and "Nothing to do" in sts(*command).err


def test_two_runs_on_one_file(sts, tmp_path):
    with locked(str(tmp_path / ".kept.tsv.search"), ""):
        ran = sts("dedupe", EXAMPLE, "--text", "sentence1", "-o", tmp_path / "kept.tsv")
        assert (tmp_path / ".kept.tsv.search/lock").exists()
    assert ran.status == 75 and "another run is writing" in ran.err
