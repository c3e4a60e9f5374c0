import gc
import io
import json
import os
import random
import subprocess
import sys
import urllib.request
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

import stslib
from stslib.cli.main import main
from stslib.text import nltk_data
from tests import stand_ins

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples" / "pairs.tsv"
SHARED = Path(os.environ.get("STSLIB_SHARED", ROOT.parent / "shared"))
QUICK_JVM = "-XX:TieredStopAtLevel=1"  # the quick compiler alone suits many tiny jobs
WORDS = (
    "the a of to and not by is was has dog dogs puppy cat cats sofa couch car automobile man men "
    "woman doctor physician buys bought purchased sold rose fell running ran quickly red large big "
    "water river France Paris Germany music gold iron 3 three 1999 12,000 Zorblat don't it's , ."
).split()

gc.set_threshold(200_000)  # as the command line does
os.environ["HF_HUB_OFFLINE"] = "1"  # tests/fetch.py has what they need
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def random_pairs(count, seed=0, longest=14):
    """Over few words, so that matches, repeats and synonyms are common."""
    draw = random.Random(seed)

    def sentence(words):
        return " ".join(draw.choices(words, k=draw.randint(1, longest)))

    pools = (draw.sample(WORDS, draw.randint(3, 25)) for _ in range(count))
    return map(list, zip(*((sentence(pool), sentence(pool)) for pool in pools), strict=True))


def write_pairs(path, count, start=0):
    """Rows with an id, in which every tenth is an exact copy of the one before."""
    a, b = random_pairs(500, seed=1)
    numbers = (n - (n % 10 == 9) for n in range(start, start + count))
    rows = [(str(n), a[n % 500], b[n % 499]) for n in numbers]
    path.write_text("id\tsentence1\tsentence2\n" + "".join("\t".join(row) + "\n" for row in rows))
    return rows


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def rows(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.split("\n") if line]


@pytest.fixture
def sts(capsys, monkeypatch):
    """Runs the command line in this process."""

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as stopped:
            main(arguments=list(map(str, arguments)))
        return Ran(stopped.value.code, *capsys.readouterr())

    return run


def fresh_environment(**changes):
    """Without what this process's own Spark session has set."""
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith("PYSPARK_")
    }
    if changes.get("NUMBA_BOUNDSCHECK") == "0":  # these kernels are the ones that users get
        del inherited["NUMBA_OPT"]
    return inherited | {"STSLIB_PYTHON": sys.executable, "JAVA_TOOL_OPTIONS": QUICK_JVM} | changes


def run_process(*command, cwd=None, **environment):
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=fresh_environment(**environment),
        capture_output=True,
        text=True,
        timeout=900,
    )
    return Ran(done.returncode, done.stdout, done.stderr)


def _skip_for_want_of(resource, home):
    pytest.skip(f"NLTK's {resource} is not here. `./dev.sh slow` fetches it, in 500 MB")


NLTK_SOURCES = nltk_data.SOURCES
nltk_data.SOURCES = NLTK_SOURCES[0], _skip_for_want_of
HAS_STAND_INS = stand_ins.are_needed()
if HAS_STAND_INS:
    stand_ins.use()
# For a test of the papers' published figures, or one that tags in a process of its own.
needs_nltk_data = pytest.mark.skipif(HAS_STAND_INS, reason="`./dev.sh slow` fetches NLTK's data")


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip(f"the public data is not in {SHARED}; see docs/methods.md")
    return SHARED


@pytest.fixture(scope="session")
def default():
    return stslib.load()


@pytest.fixture(scope="session")
def en_1():
    return stslib.load("en-1")


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """The command line's own session, which --engine spark in this process finds and shares."""
    from stslib.engines.spark.session import session

    warehouse = tmp_path_factory.mktemp("warehouse")
    options = f"--master local[2] --conf spark.sql.warehouse.dir={warehouse} --conf spark.sql.shuffle.partitions=2"
    options += " --conf spark.databricks.delta.snapshotPartitions=1"
    os.environ["PYSPARK_SUBMIT_ARGS"] = f"{options} --driver-java-options {QUICK_JVM}"
    with session("tests", delta=True) as started:
        del os.environ["PYSPARK_SUBMIT_ARGS"]  # or every later command would take it to mean Spark
        yield started


@pytest.fixture
def bucket(monkeypatch):
    """On moto's S3-compatible server."""
    from stslib import _files
    from tests.servers import free_port, is_listening, started, wait_for

    port = free_port()
    settings = {
        "ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "ACCESS_KEY_ID": "test",
        "SECRET_ACCESS_KEY": "test",
    }
    settings |= {"REGION": "us-east-1", "ALLOW_HTTP": "true", "EC2_METADATA_DISABLED": "true"}
    for name, value in settings.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    _files._store.cache_clear()  # it may hold an earlier server's address
    with started(sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port):
        wait_for(lambda: is_listening(port))
        urllib.request.urlopen(
            urllib.request.Request(f"{settings['ENDPOINT_URL']}/corpora", method="PUT")
        )
        yield "s3://corpora"


# CI runs a few of these on Spark, and the slow suite all of them.
@pytest.fixture(params=["local", pytest.param("spark", marks=pytest.mark.slow)])
def on(request, sts):
    """Like `sts`, on each engine in turn. `delta-spark` may be asked for as a third."""
    if request.param != "local":
        request.getfixturevalue("spark")
    committer = "delta-spark" if request.param == "delta-spark" else "deltalake"
    flags = ["--engine", request.param.removeprefix("delta-"), "--committer", committer]

    def run(*arguments, **options):
        return sts(*arguments, *flags, **options)

    run.engine, run.flags = request.param, flags
    return run


with_each_committer = pytest.mark.parametrize(
    "on", ["local", "spark", pytest.param("delta-spark", marks=pytest.mark.slow)], indirect=True
)


with_each_committer_slowly = pytest.mark.parametrize(
    "on",
    ["local", *(pytest.param(each, marks=pytest.mark.slow) for each in ("spark", "delta-spark"))],
    indirect=True,
)


def pytest_collection_modifyitems(items):
    """The README's examples take longest, so they begin first."""
    items.sort(key=lambda item: item.path.name != "test_manual.py")
