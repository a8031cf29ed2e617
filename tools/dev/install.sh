# shellcheck shell=bash
# Installs what ./dev needs and the machine lacks. Sourced from the repository root.

venv=$PWD/build/venv
onnxruntime=$PWD/build/onnxruntime

say() { printf '\n== %s\n' "$*" >&2; }
die() { printf 'dev: %s\n' "$*" >&2; exit 1; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    die "this needs root, and there is no sudo: $*"
  fi
}

# need_debian PACKAGE...
need_debian() {
  [[ -z ${REAXIS_DEV_NO_APT:-} ]] || return 0
  command -v apt-get >/dev/null ||
    die "there is no apt here; install the equivalents of these and set REAXIS_DEV_NO_APT=1: $*"
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "Installing ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# need_debian_list FILE
need_debian_list() {
  local packages
  mapfile -t packages < <(grep -v '^#' "$1")
  need_debian "${packages[@]}"
}

# The environment is conda-forge's where micromamba is at hand, because its PyTorch is a CPU build.
# PyPI's brings several GB of CUDA libraries along, but serves as well.
need_venv() {
  [[ ! -x $venv/bin/pip ]] || return 0
  say "Creating the Python environment in build/venv"
  rm -rf "$venv"
  if command -v micromamba >/dev/null; then
    micromamba create -q -y -p "$venv" -c conda-forge python=3.12 numpy pip >&2
  else
    python3 -m venv "$venv"
  fi
}

is_conda() { [[ -d $venv/conda-meta ]] && command -v micromamba >/dev/null; }

# need_conda PACKAGE [CONSTRAINT]
need_conda() {
  compgen -G "$venv/conda-meta/$1-[0-9]*.json" >/dev/null && return
  say "Installing $1 into build/venv"
  micromamba install -q -y -p "$venv" -c conda-forge "$1${2:-}" >&2
}

# need_pip FILE: the environment keeps a copy of each list that it has installed.
need_pip() {
  local installed=$venv/installed-${1##*/}
  cmp -s "$1" "$installed" && return
  say "Installing $1 into build/venv"
  PIP_ROOT_USER_ACTION=ignore "$venv/bin/python" -m pip install -q -r "$1" >&2
  cp "$1" "$installed"
}

need_build_tools() {
  need_debian_list tools/dev/requirements/debian.txt
  need_venv
  need_pip tools/dev/requirements/build.txt
  compgen -G "$venv/lib/python*/site-packages/halide" >/dev/null || need_debian libhalide14-0-dev
}

has_onnxruntime() { [[ -d $onnxruntime/include ]]; }

# Its C headers are neither in its wheel nor in Debian 12.
need_onnxruntime() {
  has_onnxruntime && return
  if command -v micromamba >/dev/null; then
    say "Installing ONNX Runtime's headers into build/onnxruntime"
    micromamba create -q -y -p "$onnxruntime" -c conda-forge --no-deps \
      "onnxruntime-cpp[version='>=1.24',build='*cpu']" >&2
    return
  fi
  local advice="install micromamba, or unpack a release of ONNX Runtime as build/onnxruntime"
  [[ -z ${REAXIS_DEV_SKIP_NOTHING:-} ]] || die "examples/onnxruntime needs headers: $advice"
  say "WARNING: examples/onnxruntime is NOT built, tested or checked; $advice"
}

need_test_tools() {
  need_build_tools
  need_onnxruntime
  if is_conda; then
    need_conda pytorch-cpu
    need_conda torchvision "[build='cpu*']"
  fi
  need_pip tools/dev/requirements/test.txt
}

need_linters() {
  need_debian_list tools/dev/requirements/debian-lint.txt
  need_test_tools
}

need_peers() {
  need_test_tools
  if is_conda; then need_conda onednn; else need_debian libdnnl-dev; fi
  need_debian libeigen3-dev
  need_pip tools/dev/requirements/bench.txt
}
