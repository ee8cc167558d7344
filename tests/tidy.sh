#!/usr/bin/env bash
# Runs clang-tidy on every C, C++ and CUDA file that the build in folder $1 compiles.
set -euo pipefail
build=$1
tidy=("${CLANG_TIDY:-clang-tidy}" --quiet)

compiled() {
    sed -n "s|^ *\"file\": \"$PWD/\\(.*\\.$1\\)\",\\?\$|\\1|p" "$build/compile_commands.json" |
        { grep -v "^$build/" || true; } | sort -u
}

without_counts() { grep -vE '^[0-9]+ warnings? generated' || true; }

compiled 'c\(pp\)\?' | xargs -P "$(nproc)" -n 4 "${tidy[@]}" -p "$build" \
    --extra-arg=-Wno-unknown-warning-option 2>&1 | without_counts

nvcc=$(sed -n 's/^CMAKE_CUDA_COMPILER:[A-Z]*=\(\/.*\)/\1/p' "$build/CMakeCache.txt")
if [[ -z $nvcc ]]; then
    echo "skipped the CUDA files: there is no CUDA toolkit" >&2
    exit 0
fi
# nvcc's flags mean nothing to clang, so these files get their own. Clang's CUDA prelude includes
# headers that newer toolkits have dropped; empty ones stand in.
toolkit=$(dirname "$(dirname "$(readlink -f "$nvcc")")")
stand_ins=$build/tidy-include
mkdir -p "$stand_ins"
touch "$stand_ins/texture_fetch_functions.h"
compiled cu | xargs -P "$(nproc)" -I{} "${tidy[@]}" {} -- -x cuda -std=c++17 --cuda-host-only \
    --cuda-path="$toolkit" -nocudalib -Wno-unknown-cuda-version -I. -Iproto \
    -isystem "$build/generated" -isystem "$toolkit/include/cccl" -idirafter "$stand_ins" 2>&1 |
    without_counts
