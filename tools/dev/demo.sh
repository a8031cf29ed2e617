#!/usr/bin/env bash
# A tour of the reaxis command, which must be on the PATH, in a scratch folder with an empty cache.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export REAXIS_CACHE_DIR=$scratch/cache

# step TITLE COMMAND...
step() {
  local word shown=
  for word in "${@:2}"; do
    if [[ $word == *[\ \(\[]* ]]; then shown+=" '$word'"; else shown+=" $word"; fi
  done
  printf '\n# %s\n$%s\n' "$1" "$shown"
  "${@:2}" 2>&1
}

request='f32[8,384,12,64] permute(0,2,3,1)'
python -c 'import numpy as np; np.save("keys.npy", np.random.rand(8, 384, 12, 64).astype("f4"))'

step "BERT transposes its attention keys. The request becomes a loop nest and a schedule." \
  reaxis explain "$request"
step "The first run starts the compiler, which makes a kernel for that nest." \
  reaxis run "$request" -i keys.npy -o transposed.npy --backend mlir --verbose
step "A second process finds it in the cache." \
  reaxis run "$request" -i keys.npy -o transposed.npy --backend mlir --verbose
step "Its speed beside a plain copy of as many bytes, which is the limit." \
  reaxis bench "$request"
step "The inverse comes from the same request." \
  reaxis run "$request" --inverse -i transposed.npy -o restored.npy --backend mlir --verbose
step "It restores the input, bit for bit." \
  cmp keys.npy restored.npy
echo "The files are identical."
