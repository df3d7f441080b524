#!/usr/bin/env bash
# find_python.sh VERSION...: prints the path of a Python of the first of these versions, such as 3.10, that is installed.
set -uo pipefail
for version in "$@"; do
    # pyenv's versions are looked at directly, since its shim fails for one that is not selected.
    for python in "python$version" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$version".*/bin/python; do
        "$python" -c 'import ensurepip, sys; print(sys.executable)' 2>/dev/null && exit 0
    done
done
echo "error: none of Python $* was found with venv: install one with apt, pyenv, uv or conda, and put it on PATH." >&2
exit 1
