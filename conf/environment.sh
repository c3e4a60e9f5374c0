# Sourced by sts, spark-submit.sh and dev.sh: makes .venv, and installs into it with uv.
root="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"
venv="$root/.venv"
pinned="$root/conf/pinned.txt"

make_venv() {
    local python
    for python in python3 python3.13 python3.12 python3.11; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            "$python" -m venv "$venv"
            "$venv/bin/python" -m pip install --quiet "$(grep -o '^uv==[0-9.]*' "$pinned")"
            return
        fi
    done
    echo "error: stslib needs Python 3.11 or newer. Install it, and put python3 on the PATH." >&2
    exit 2
}

# install_once NAME ARGUMENT...: does nothing until pyproject.toml or the pinned versions change.
install_once() {
    local stamp="$venv/installed-$1.txt"
    shift
    cat "$root/pyproject.toml" "$pinned" | cmp -s - "$stamp" && return
    echo "Setting up $venv (once)" >&2
    [[ -x $venv/bin/uv ]] || make_venv >&2
    # A pyspark that is there already was put there to match a cluster, so it is not moved.
    local free='^$'
    compgen -G "$venv/lib/*/site-packages/pyspark" >/dev/null && free='^(pyspark|py4j|delta-spark)=='
    grep -Ev "$free" "$pinned" >"$venv/constraints.txt"
    (cd "$root" && "$venv/bin/uv" pip install --quiet --python "$venv/bin/python" \
        --constraints .venv/constraints.txt "$@") >&2
    "$venv/bin/python" -m compileall -q "$root/stslib" >&2
    cat "$root/pyproject.toml" "$pinned" >"$stamp"
}

# run_module MODULE ARGUMENT...: -P keeps the current folder's files from posing as libraries.
run_module() {
    [[ -n ${STSLIB_PYTHON:-} ]] || install_once base --compile-bytecode --editable "$root"
    exec "${STSLIB_PYTHON:-$venv/bin/python}" -P -m "$@"
}
