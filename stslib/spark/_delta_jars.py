"""Puts delta-spark on Spark's class path, in the release that suits the running Spark."""

import logging
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pyspark
from pyspark.find_spark_home import _find_spark_home

from stslib._home import cache_folder
from stslib.spark._options import Options

log = logging.getLogger(__name__)

_PACKAGES = {
    "3.5": "delta-spark_{scala}:3.3.2",
    "4.0": "delta-spark_4.0_{scala}:4.4.1",
    "4.1": "delta-spark_4.1_{scala}:4.4.1",
    "4.2": "delta-spark_4.2_{scala}:4.4.1",
}
_RESOLVING_SECONDS = 180


def spark_home() -> Path:
    return Path(_find_spark_home())


def add_delta(options: Options) -> None:
    """Leaves the options as they are if no JARs can be had."""
    installed = [jar.name for jar in (spark_home() / "jars").glob("*.jar")]
    named = [options.get("spark.jars"), options.get("spark.jars.packages"), *installed]
    if not any("delta-spark" in name for name in named):
        jars = _resolve(installed, options)
        if not jars:
            return
        options.extend("spark.jars", *map(str, jars))
    options.extend("spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension")
    options.default(
        {"spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog"}
    )


def _resolve(installed: list[str], options: Options) -> list[Path]:
    """In a JVM of its own, since Spark exits when a package does not resolve."""
    core = re.search(r"spark-core_([\d.]+)-(\d+\.\d+)", " ".join(installed))
    scala, release = core.groups() if core else ("2.13", pyspark.__version__[:3])
    if release not in _PACKAGES:
        return []
    package = "io.delta:" + _PACKAGES[release].format(scala=scala)
    folder = cache_folder("jars") / package.replace(":", "-")
    if not folder.is_dir():
        log.info("Fetching %s, once", package)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            script = Path(scratch, "nothing.py")
            script.touch()
            settings = {"spark.jars.packages": package, "spark.jars.ivy": scratch}
            for name in ("spark.jars.repositories", "spark.jars.ivySettings"):
                settings |= {name: options.get(name)} if options.get(name) else {}
            command = [str(spark_home() / "bin" / "spark-submit"), "--master", "local"]
            command += [f"--conf={name}={value}" for name, value in settings.items()]
            environment = os.environ | {"PYSPARK_PYTHON": sys.executable}
            try:
                subprocess.run(
                    [*command, script],
                    env=environment,
                    capture_output=True,
                    check=True,
                    timeout=_RESOLVING_SECONDS,
                )
                Path(scratch, "jars").rename(folder)
            except (subprocess.SubprocessError, OSError) as error:
                log.debug("%s did not resolve: %s", package, getattr(error, "stderr", error))
    return sorted(folder.glob("*.jar"))
