#!/usr/bin/env bash
# ./spark-submit.sh [spark-submit options] [--pack-environment] JOB [the job's arguments]
# Sets up .venv on first use, then runs jobs/JOB.py on Spark. STSLIB_PYTHON names another Python.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/conf/environment.sh"

if [[ -z ${STSLIB_PYTHON:-} ]]; then
    install_once base --editable "$root"
fi
exec "${STSLIB_PYTHON:-$venv/bin/python}" -m stslib.cli.submit "$@"
