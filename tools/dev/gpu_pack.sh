#!/usr/bin/env bash
# gpu_pack.sh BUILD PYTHON FOLDER: all that benchmarks/gpu/check.py needs on a machine with a GPU,
# besides that version of Python and NumPy.
set -euo pipefail

build=$1 python=$2 folder=$3
root=$(dirname "${BASH_SOURCE[0]}")/../..

rm -rf "${folder:?}"/{bin,lib,python}
mkdir -p "$folder"/{bin,lib,python}
cp "$build"/bin/{reaxis,reaxis-worker} "$build"/tests/bin/{cuda,differential,huge}_test "$folder/bin"
cp -rL "$build"/python/{reaxis,reaxis.egg-info} "$folder/python"
cp -r "$("$python" -c 'import ml_dtypes; print(*ml_dtypes.__path__)')" "$folder/python"
find "$folder/python" -name __pycache__ -prune -exec rm -r {} +

# Every library that they load, but for the C and C++ runtimes, which go with the machine.
ldd "$build"/bin/{reaxis,reaxis-worker} |
  awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|pthread|gcc_s|stdc\+\+)\.so/ { print $3 }' |
  while read -r library; do cp -L "$library" "$folder/lib"; done
strip "$folder"/{bin,lib}/* "$folder"/python/reaxis/*.so

cp "$root"/benchmarks/gpu/*.py "$root/benchmarks/cases/models.txt" "$folder"
git -C "$root" describe --always --dirty --abbrev=12 >"$folder/commit.txt" || true
