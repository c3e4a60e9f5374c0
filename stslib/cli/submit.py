"""What spark-submit.sh runs: JOBS_FOLDER [spark-submit options] JOB [the job's arguments]."""

import logging
import os
import shlex
import sys
from pathlib import Path

from stslib._errors import StsError
from stslib.engines.spark.options import Options, split_at_job

_PACK = "--pack-environment"


def submit(folder: Path, arguments: list[str]) -> None:
    """`folder` has the jobs' scripts. It is the checkout's, wherever the package is installed."""
    spark_options, job = split_at_job([word for word in arguments if word != _PACK])
    jobs = {path.stem.partition("_")[0]: path for path in sorted(folder.glob("*.py"))}
    if not job or job[0] not in jobs:
        raise StsError(
            f"name a job: {', '.join(jobs)}.\n"
            f"For example: ./spark-submit.sh [spark-submit options] [{_PACK}] score pairs.tsv -o "
            "scored"
        )
    options = Options(spark_options)
    script = [str(jobs[job[0]]), *job[1:]]
    if _PACK in arguments:
        from stslib.engines.spark.environment import add_environment

        add_environment(options)
    if options.get("spark.submit.deployMode") == "cluster":
        from stslib.engines.spark.delta_jars import spark_home
        from stslib.engines.spark.session import completed_options

        needs_jars = "deltalake" not in job  # only the driver will see whether the table does
        program = str(spark_home() / "bin" / "spark-submit")
        os.execv(
            program,
            [
                program,
                *completed_options(options.arguments(), delta=needs_jars).arguments(),
                *script,
            ],
        )
    # The driver is here, so pyspark calls spark-submit itself, with these options. The job can then
    # check its input before a JVM starts, and keep its results apart from its log.
    os.environ["PYSPARK_SUBMIT_ARGS"] = shlex.join([*options.arguments(), "pyspark-shell"])
    engine = [] if job[0] == "prepare" else ["--engine", "spark"]
    os.execv(sys.executable, [sys.executable, script[0], *engine, *script[1:]])


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    try:
        submit(Path(sys.argv[1]), sys.argv[2:])
    except StsError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
