#!/usr/bin/env bash
# ./spark-submit.sh [spark-submit options] [--pack-environment] JOB [the job's arguments]
# Sets up .venv on first use, then runs jobs/JOB.py on Spark. STSLIB_PYTHON names another Python.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/conf/environment.sh"
run_module stslib.cli.submit "$root/jobs" "$@"
