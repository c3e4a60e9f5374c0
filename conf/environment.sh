# Sourced by spark-submit.sh and dev.sh: makes .venv, and installs into it with uv.
root="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"
venv="$root/.venv"

make_venv() {
    local python
    for python in python3 python3.13 python3.12 python3.11; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            "$python" -m venv "$venv" && "$venv/bin/python" -m pip install --quiet uv
            return
        fi
    done
    echo "error: stslib needs Python 3.11 or newer. Install it, and put python3 on the PATH." >&2
    exit 2
}

# install_once NAME ARGUMENT...: does nothing until pyproject.toml changes.
install_once() {
    local stamp="$venv/installed-$1.toml"
    shift
    if ! cmp -s "$root/pyproject.toml" "$stamp"; then
        echo "Setting up $venv (once)" >&2
        [[ -x $venv/bin/uv ]] || make_venv >&2
        (cd "$root" && "$venv/bin/uv" pip install --quiet --python "$venv/bin/python" "$@") >&2
        cp "$root/pyproject.toml" "$stamp"
    fi
}
