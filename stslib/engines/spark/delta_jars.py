"""Puts delta-spark on Spark's class path, in the release that suits the running Spark."""

import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pyspark
from pyspark.find_spark_home import _find_spark_home
from pyspark.sql import SparkSession

from stslib._home import cache_folder
from stslib.engines.spark.options import Options

log = logging.getLogger(__name__)

# pip may pair pyspark with a delta-spark that has no JARs for it, as it does for 4.2.1.
_SECOND_CHOICE = "io.delta:delta-spark_{release}_2.13:4.4.1"
_RESOLVING_SECONDS = 180


def spark_home() -> Path:
    return Path(_find_spark_home())


def add_delta(options: Options) -> None:
    """Leaves the options as they are if no JARs can be had."""
    installed = [jar.name for jar in (spark_home() / "jars").glob("*.jar")]
    named = [options.get("spark.jars"), options.get("spark.jars.packages"), *installed]
    if not any("delta-spark" in name for name in named):
        jars = _jars(options)
        if not jars:
            return
        options.extend("spark.jars", *map(str, jars))
    options.extend("spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension")
    options.default(
        {"spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog"}
    )


def _jars(options: Options) -> list[Path]:
    from delta import configure_spark_with_delta_pip

    configured = configure_spark_with_delta_pip(SparkSession.Builder())
    packages = [configured._options["spark.jars.packages"]]
    if not pyspark.__version__.startswith("3."):
        packages.append(_SECOND_CHOICE.format(release=pyspark.__version__[:3]))
    fetched_first = sorted(dict.fromkeys(packages), key=lambda name: not _folder(name).is_dir())
    return next(filter(None, (resolve(package, options) for package in fetched_first)), [])


def _folder(package: str) -> Path:
    return cache_folder("jars") / package.replace(":", "-")


def resolve(package: str, options: Options) -> list[Path]:
    """Finds a package's JARs, in a JVM of its own, since Spark exits if that fails."""
    folder = _folder(package)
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
