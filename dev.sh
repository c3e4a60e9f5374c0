#!/usr/bin/env bash
# ./dev.sh test [pytest arguments]   lint, types, import rules and tests
# ./dev.sh slow [pytest arguments]   the tests that CI leaves out, with PyTorch and all of NLTK's data
# ./dev.sh benchmark NAME [...]      runs benchmarks/NAME.py
# ./dev.sh rebuild DATA [--default]  rebuilds the shipped lexicon and models
# ./dev.sh pin                       chooses the versions in conf/pinned.txt again
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/conf/environment.sh"
export PATH="$venv/bin:$PATH"
unset PYTHONDONTWRITEBYTECODE # modules are compiled as they are used, which is quicker than all at once

case "${1:-}" in
test)
    install_once dev --editable "$root" --group dev
    cd "$root"
    # The tests fill both cores already, and they would only ask for freed memory again.
    export OPENBLAS_NUM_THREADS=1 MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=268435456
    python -m tests.fetch &
    fetching=$!
    trap 'kill "$fetching" 2>/dev/null' ERR
    ruff check .
    ruff format --check .
    mypy
    lint-imports --no-cache
    wait "$fetching"
    exec pytest -n 2 --dist loadfile --no-loadscope-reorder "${@:2}"
    ;;
slow)
    install_once slow --editable "$root[neural]" --group dev
    cd "$root"
    python -m tests.fetch slow
    exec pytest -m slow "${@:2}"
    ;;
benchmark)
    install_once benchmarks --editable "$root[neural]" --group benchmarks
    PYTHONPATH="$root" exec python -m "benchmarks.${2:?name a benchmark}" "${@:3}"
    ;;
rebuild)
    data="${2:?name the folder of public data}"
    install_once base --editable "$root"
    export PYTHONPATH="$root"
    sts prepare --wikipedia "$data/wikipedia/schools-2007" -o "$root/stslib/data/lexicon"
    python -m tools.distil papers "$data"
    if [[ ${3:-} == --default ]]; then
        install_once neural --editable "$root[neural]" --group distil
        python -m tools.distil english "$data"
        python -m tools.distil multi "$data"
        python -m tools.distil accurate "$data"
        python -m tools.distil accurate-multi "$data"
        python -m tools.distil judge "$data"
        python -m tools.distil paraphrases "$data"
        python -m tools.distil matcher "$data"
    fi
    ;;
pin)
    [[ -x $venv/bin/uv ]] || make_venv
    cd "$root"
    # The newest delta-spark decides which pyspark is pinned.
    echo 'delta-spark>=4.4' | uv pip compile --quiet --universal --upgrade --python-version 3.11 \
        --no-header --no-annotate --extra neural --group dev \
        --constraints - pyproject.toml --output-file conf/pinned.txt
    ;;
*)
    sed -n '2,6s/^# //p' "$0" >&2
    exit 2
    ;;
esac
