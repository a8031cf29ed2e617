#!/usr/bin/env bash
# Builds a wheel that other machines can install: auditwheel adds the libraries that a Linux system
# need not have, and tags it with the oldest glibc that it runs on.
# usage: wheel.sh PYTHON SOURCE FOLDER [PIP_OPTION...]    SOURCE is a folder or a git+ URL
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$1" -m venv "$scratch/venv"
export PATH=$scratch/venv/bin:$PATH
pip install --quiet --requirement "$(dirname "${BASH_SOURCE[0]}")/requirements/wheel.txt"
pip wheel --no-deps --wheel-dir "$scratch/built" "${@:4}" "$2"
# Halide comes from its own wheel, with the extra.
auditwheel repair --exclude libHalide.so --wheel-dir "$3" "$scratch"/built/reaxis-*.whl
