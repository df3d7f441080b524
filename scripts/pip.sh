#!/usr/bin/env bash
# pip.sh VENV ARGUMENTS...: `pip install` in a virtual environment, silent unless it fails.
set -euo pipefail
log=$1/pip.log
if ! "$1/bin/python" -m pip install "${@:2}" >"$log" 2>&1; then
    tail -n 25 "$log" >&2
    echo "error: pip failed: check the network and try again. The whole log is $log." >&2
    exit 1
fi
