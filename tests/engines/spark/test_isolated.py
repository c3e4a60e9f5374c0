"""Clusters whose executors share nothing with the driver but an object store, and YARN."""

import contextlib
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import stslib
from stslib import _files
from stslib._home import cache_folder
from stslib.engines.spark.delta_jars import spark_home
from tests.conftest import EXAMPLE, ROOT, random_pairs, run_process, write_pairs
from tests.fetch import yarn_jars
from tests.outputs import rows_of, triples
from tests.servers import executors_of, free_port, is_listening, started, wait_for

pytestmark = pytest.mark.slow

SUBMIT = ROOT / "spark-submit.sh"
UNSHARE = ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"])]
ITEMS = [text for text in next(random_pairs(500, seed=1)) if len(text) > 50][:3]
BARE_PYTHON = os.path.realpath(sys.executable)  # outside the virtual environment


@pytest.fixture(autouse=True)
def namespaces():
    if subprocess.run(["sh", "-c", shlex.join([*UNSHARE, "--mount", "--net", "true"])]).returncode:
        pytest.skip("this machine does not let us make namespaces")


def worker(own, hidden, master):
    """In a mount namespace where an empty folder lies over each of the hidden ones."""
    for name in ("spark", "home", "temp"):
        (own / name).mkdir(parents=True)
    steps = [
        ["mount", "--bind", spark_home(), own / "spark"],
        *(["mount", "-t", "tmpfs", "none", folder] for folder in hidden),
        ["exec", own / "spark/bin/spark-class", "org.apache.spark.deploy.worker.Worker"]
        + [
            "--host",
            "127.0.0.1",
            "--webui-port",
            0,
            "--cores",
            1,
            "--work-dir",
            own / "work",
            master,
        ],
    ]
    return started(
        *(
            *UNSHARE,
            "--mount",
            "sh",
            "-ec",
            "\n".join(shlex.join(map(str, step)) for step in steps),
        ),
        cwd=own,
        **dict.fromkeys(("PYTHONPATH", "STSLIB_CACHE", "XDG_CACHE_HOME", "NLTK_DATA"), ""),
        **dict.fromkeys(("TMPDIR", "SPARK_LOCAL_DIRS"), str(own / "temp")),
        HOME=str(own / "home"),
        SPARK_HOME=str(own / "spark"),
        NUMBA_BOUNDSCHECK="0",
    )


def test_every_job_on_executors_that_share_nothing(bucket, tmp_path):
    (driver := tmp_path / "driver").mkdir()
    rows, port = write_pairs(driver / "in.tsv", 12_000), free_port()
    for name, file in (("in.tsv", driver / "in.tsv"), ("labelled.tsv", EXAMPLE)):
        _files.write_bytes(f"{bucket}/{name}", file.read_bytes())
    master, hidden = f"spark://127.0.0.1:{port}", [driver, cache_folder(), ROOT, Path(sys.prefix)]
    hidden = [folder for folder in hidden if not any(other in folder.parents for other in hidden)]
    settings = [f"pyspark.python={BARE_PYTHON}", "ui.enabled=false", "driver.host=127.0.0.1"]
    settings.append("shuffle.readHostLocalDisk=false")  # Spark takes one host for one disk
    submit = [
        SUBMIT,
        "--master",
        master,
        "--pack-environment",
        *(f"--conf=spark.{s}" for s in settings),
    ]

    def run(*job):
        return run_process(
            *submit, *job, "--json", cwd=driver, TMPDIR=str(driver), SPARK_LOCAL_IP="127.0.0.1"
        )

    def commits():
        return len(_files.children(f"{bucket}/t/_delta_log"))

    with contextlib.ExitStack() as stack:
        launch = [spark_home() / "bin/spark-class", "org.apache.spark.deploy.master.Master"]
        launch += ["--host", "127.0.0.1", "--webui-port", 0, "--port", port]
        stack.enter_context(started(*launch, SPARK_MASTER_OPTS="-Dspark.master.rest.enabled=false"))
        wait_for(lambda: is_listening(port))
        for name in "ab":
            (tmp_path / name).mkdir()
        workers = [
            stack.enter_context(worker(tmp_path / own, [*hidden, tmp_path / other], master))
            for own, other in ("ab", "ba")
        ]
        trained = run("train", f"{bucket}/labelled.tsv", "-o", f"{bucket}/model").json
        for each in workers:
            seen = [
                f"/proc/{each.pid}/root{path}"
                for path in (driver / "in.tsv", ROOT / "stslib", "/usr")
            ]
            assert list(map(os.path.exists, seen)) == [False, False, True]

        scoring = [
            "score",
            f"{bucket}/in.tsv",
            "-o",
            f"{bucket}/t",
            "-m",
            f"{bucket}/model",
            "--step-mb",
            0.1,
        ]
        with started(*submit, *scoring, cwd=driver, TMPDIR=str(driver)) as first:
            wait_for(commits, 600)
            executors_of(workers[0].pid)[0].kill()
            before = commits()
            wait_for(lambda: commits() > before + 1, 600)
            os.killpg(first.pid, signal.SIGKILL)
        assert 0 < run(*scoring).json["rows"] < len(rows)
        kept = run("filter", f"{bucket}/t", "--dedupe", "--drop-junk", "-o", f"{bucket}/kept").json
        unique = run(
            "dedupe", f"{bucket}/in.tsv", "--text", "sentence1", "-o", f"{bucket}/unique"
        ).json
        (driver / "items.txt").write_text("\n".join(ITEMS))
        leaks = run(
            "decontaminate",
            f"{bucket}/in.tsv",
            "--against",
            driver / "items.txt",
            "-o",
            f"{bucket}/clean",
        ).json
        assert (
            run(
                "score", f"{bucket}/labelled.tsv", "-m", "accurate", "-o", f"{bucket}/accurate"
            ).status
            == 0
        )

    assert triples(f"{bucket}/t") == rows
    assert (
        leaks["removed"]
        == len(stslib.decontaminate(stslib.read(driver / "in.tsv"), ITEMS).removed)
        > 0
    )
    assert (
        sum(row["sts_escalated"] for row in rows_of(f"{bucket}/accurate") if row["sts_score"]) > 0
    )
    pairs, trained_there = stslib.read(EXAMPLE), stslib.load(f"{bucket}/model")
    sides = pairs["sentence1"], pairs["sentence2"]
    assert trained["hash"] == trained_there.hash
    np.testing.assert_allclose(trained_there.score(*sides), stslib.train(pairs).score(*sides), 0.01)
    here = ROOT / "sts", "filter", f"{bucket}/t", "--dedupe", "--drop-junk", "-o", tmp_path / "kept"
    assert run_process(*here, "--json").json == kept
    assert rows_of(f"{bucket}/kept") == rows_of(tmp_path / "kept")
    firsts = stslib.dedupe([row[1] for row in rows]).kept.index
    assert triples(f"{bucket}/unique") == [rows[n] for n in firsts] and unique["kept"] == len(
        firsts
    )
    assert any(list((tmp_path / name).glob("home/.cache/stslib/kernels/*/*")) for name in "ab")


ON_YARN = """
ip link set lo up && hostname localhost
java --add-opens=java.base/java.lang=ALL-UNNAMED -cp "$JARS" "$SOURCE" conf/yarn-site.xml >yarn.log 2>&1 &
until grep -qs '</configuration>' conf/yarn-site.xml; do kill -0 $!; sleep 1; done
"$@"
"""


def test_cluster_deploy_mode_on_yarn(tmp_path):
    """In a network of its own. The driver and the executors have only the packed stslib."""
    if not (jars := yarn_jars()):
        pytest.skip("Hadoop's mini-cluster could not be fetched")
    rows = write_pairs(tmp_path / "in.tsv", 20_000)
    (tmp_path / "conf").mkdir()
    settings = [f"pyspark.python={BARE_PYTHON}", f"yarn.stagingDir=file:{tmp_path}/staging"]
    settings += [
        f"yarn.jars=local:{spark_home()}/jars/*",
        "executor.instances=2",
        "yarn.maxAppAttempts=1",
    ]
    settings += [
        f"{whose}.STSLIB_CACHE={cache_folder()}" for whose in ("yarn.appMasterEnv", "executorEnv")
    ]
    command = [SUBMIT, "--master", "yarn", "--deploy-mode", "cluster", "--pack-environment"]
    command += [
        *(f"--conf=spark.{each}" for each in settings),
        "score",
        tmp_path / "in.tsv",
        "-o",
        tmp_path / "t",
    ]
    with (
        (tmp_path / "log").open("w") as log,
        started(
            *(
                *UNSHARE,
                "--net",
                "--uts",
                "--pid",
                "--fork",
                "--mount-proc",
                "sh",
                "-ec",
                ON_YARN,
                "sh",
                *command,
            ),
            cwd=tmp_path,
            log=log,
            JARS=":".join(map(str, [*jars, spark_home() / "jars/*"])),
            SOURCE=str(Path(__file__).with_name("MiniYarn.java")),
            HADOOP_CONF_DIR=str(tmp_path / "conf"),
        ) as run,
    ):
        assert run.wait(900) == 0, (tmp_path / "log").read_text()
    assert triples(tmp_path / "t") == rows
