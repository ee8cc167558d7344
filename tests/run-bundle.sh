#!/usr/bin/env bash
# The entry point of a bundle, installed there as ./run. It needs Python with NumPy, pytest and
# protobuf, and uses the GPU if there is one.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
export LD_LIBRARY_PATH=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
backend=cpu
if nvidia-smi -L >/dev/null 2>&1; then
    backend=cuda
fi
case ${1:-} in
test)
    cd "$here"
    exec python3 -m pytest -p no:cacheprovider --build="$here" --backend=$backend "${@:2}"
    ;;
bench) exec python3 "$here/tests/bench/bench.py" --build "$here" "${@:2}" ;;
*)
    echo "Usage: $0 test [PYTEST_ARGUMENT...] | bench [ARGUMENT...]" >&2
    exit 2
    ;;
esac
