#!/usr/bin/env bash
# Builds the wheel as `pip install .` would, and uses it from a fresh environment elsewhere.
# usage: check_wheel.sh PYTHON [PIP_WHEEL_OPTION...]
set -euo pipefail

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH REAXIS_WORKER
export REAXIS_CACHE_DIR=$scratch/cache

"$1" -m venv venv
venv/bin/pip wheel --quiet --no-deps --wheel-dir dist "${@:2}" "$source_dir"
venv/bin/pip install --quiet dist/reaxis-*.whl
du -h dist/reaxis-*.whl
if [[ -n $(find dist -name '*.whl' -size +60000000c) ]]; then
  echo "the wheel is over 60 MB" >&2
  exit 1
fi

package=$(venv/bin/python -c 'import reaxis; print(reaxis.__path__[0])')
libraries=$(ldd "$package"/_core*.so "$package"/bin/*)
if grep -E -e 'libLLVM|libMLIR|not found' -e "$source_dir" <<<"$libraries"; then
  echo "the wheel needs libraries that it does not carry" >&2
  exit 1
fi

venv/bin/python - <<'EOF'
import numpy as np
import reaxis

x = np.arange(6000, dtype="f4").reshape(60, 100)
assert np.array_equal(reaxis.Plan("f32[60,100] transpose()", backend="mlir")(x), x.T)
assert reaxis.stats().compiles == 1
EOF
venv/bin/reaxis bench 'u8[90,70,3] flip(1)' --backend mlir --time 0.01

if [[ $(uname -m) == x86_64 ]]; then
  venv/bin/pip install --quiet "$(echo dist/reaxis-*.whl)[halide]"
  venv/bin/reaxis bench 'u8[90,70,3] flip(1)' --backend halide --time 0.01
fi
