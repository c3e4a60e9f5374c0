"""Starts the command line's Spark session."""

import contextlib
import logging
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

from stslib._errors import StsError
from stslib.engines.spark.delta_jars import add_delta
from stslib.engines.spark.options import Options

log = logging.getLogger(__name__)

_OLDEST_JAVA = 17


def check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(str(Path(home, "bin", "java")) if home else "java")
    banner = (
        subprocess.run([java, "-version"], capture_output=True, text=True).stderr if java else ""
    )
    version = re.search(r'version "(?:1\.)?(\d+)', banner)
    if not version or int(version[1]) < _OLDEST_JAVA:
        found = f"Java {version[1]}" if version else "no Java"
        raise StsError(
            f"Spark needs Java {_OLDEST_JAVA} or newer, and found {found}: install a JDK "
            "(`apt install openjdk-17-jre-headless`, `brew install openjdk@17`) or set JAVA_HOME."
        )
    if pyspark.__version__.startswith("3.") and int(version[1]) > _OLDEST_JAVA:
        raise StsError(
            f"Spark 3.5's Arrow does not work on Java {version[1]}: "
            f"point JAVA_HOME at Java {_OLDEST_JAVA}, or use Spark 4."
        )


def completed_options(arguments: list[str], delta: bool, cores: int | None = None) -> Options:
    options = Options(arguments)
    options.add_defaults(_is_verbose(), cores)
    if options.is_remote:  # the server has the JVM, and Delta or not
        return options
    check_java()
    if delta:
        add_delta(options)
    return options


@contextlib.contextmanager
def session(job: str, delta: bool = False, cores: int | None = None) -> Iterator[SparkSession]:
    """Takes spark-submit's options from PYSPARK_SUBMIT_ARGS, as pyspark itself does."""
    if active := SparkSession.getActiveSession():
        yield active
        return
    if "PYSPARK_GATEWAY_PORT" not in os.environ:  # else spark-submit has started the JVM already
        given = shlex.split(os.environ.get("PYSPARK_SUBMIT_ARGS", ""))
        options = completed_options(
            [word for word in given if word != "pyspark-shell"], delta, cores
        )
        options.default({"spark.app.name": f"stslib {job}"})
        os.environ["PYSPARK_SUBMIT_ARGS"] = shlex.join([*options.arguments(), "pyspark-shell"])
        os.environ.setdefault("PYSPARK_PYTHON", options.get("spark.pyspark.python", sys.executable))
        os.environ.setdefault("PYSPARK_DRIVER_PYTHON", sys.executable)
        if options.is_remote:  # pyspark reads this, and not its arguments
            os.environ.setdefault("SPARK_REMOTE", options.get("spark.remote"))
        elif options.is_local:
            os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    log.info("Starting Spark")
    on_interrupt = signal.getsignal(signal.SIGINT)
    with _jvm_output_set_aside():
        spark = SparkSession.builder.getOrCreate()
    signal.signal(
        signal.SIGINT, on_interrupt
    )  # pyspark's own prints a trace if a call is under way
    try:
        yield spark
    finally:
        with contextlib.suppress(Exception):  # a dead JVM must not hide the first error
            spark.stop()


@contextlib.contextmanager
def _jvm_output_set_aside() -> Iterator[None]:
    """The JVM inherits a scratch file, or with --verbose our standard error, as its streams."""
    sys.stdout.flush()
    saved = os.dup(1), os.dup(2)
    with tempfile.TemporaryFile() as scratch:
        for stream in (1, 2):
            os.dup2(saved[1] if _is_verbose() else scratch.fileno(), stream)
        try:
            yield
        except Exception as error:
            scratch.seek(0)
            said = re.findall(
                r"^\S.*(?:Error|Exception).*|^Error.*",
                scratch.read().decode(errors="replace"),
                re.M,
            )
            raise RuntimeError(f"Spark did not start: {said[0] if said else error}") from error
        finally:
            for stream, original in enumerate(saved, 1):
                os.dup2(original, stream)
                os.close(original)


def _is_verbose() -> bool:
    return log.isEnabledFor(logging.DEBUG)
