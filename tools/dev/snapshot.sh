#!/usr/bin/env bash
# Saves the problem, the schedule and the assembly of each case, for every target and back end. A
# change that is meant to leave kernels alone gives the same folder before and after:
#
#     tools/dev/snapshot.sh before; ...; tools/dev/snapshot.sh after; diff -r before after
set -euo pipefail

here=$(dirname "${BASH_SOURCE[0]}")
export folder=${1:?usage: snapshot.sh FOLDER} REAXIS_CACHE_DIR=
export reaxis=${REAXIS:-$here/../../build/release/bin/reaxis}
mkdir -p "$folder"

save_case() {
  local name request target backend stage
  read -r name request <<<"${1%%#*}"
  "$reaxis" explain "$request" --stage problem >"$folder/$name" || return
  for target in x86-64 x86-64-v2 x86-64-v3 x86-64-v4 aarch64; do
    for backend in mlir halide; do
      for stage in schedule asm; do
        "$reaxis" explain "$request" --target $target --backend $backend --stage $stage || return
      done >"$folder/$name.$target.$backend"
    done
  done
}
export -f save_case

# shellcheck disable=SC2016 # The inner shell expands it.
grep -h '^[a-z]' "$here/../../benchmarks/cases/models.txt" "$here/snapshot_cases.txt" |
  xargs -d '\n' -n 1 -P "$(nproc)" bash -c 'save_case "$0"'
