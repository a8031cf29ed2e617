#!/usr/bin/env bash
# usage: hardening.sh CC BACKEND FOLDER
# Exports cases.txt for each architecture, and links it into programs that insist on the marks.
set -euxo pipefail

cc=$1 backend=$2 out=$3
here=$(dirname "$0")

# check_object ARCHITECTURE TARGET FEATURES LANDING
check_object() {
  local object=$out/$1/k.o
  reaxis aot "$here/cases.txt" --name k -o "$out/$1" --target "$2" --backend "$backend"
  llvm-readelf --notes "$object" | grep -E "feature: $3\$"
  llvm-readelf --sections "$object" | grep -E '\.note\.GNU-stack +PROGBITS( +[0-9a-f]+){4} +0 '

  # Every exported function starts with a landing instruction.
  llvm-nm --extern-only --just-symbol-name "$object" >"$out/exported"
  llvm-objdump --disassemble --no-show-raw-insn --no-leading-addr "$object" |
    grep -A1 -Ff <(sed 's/.*/<&>:/' "$out/exported") | grep -cE "^\s+($4)\$" |
    diff - <(wc -l <"$out/exported")

  # Every function has an entry in the unwind tables, from its first byte to its last.
  llvm-nm --print-size --numeric-sort "$object" | while read -r start size kind _; do
    [[ $kind != [tT] ]] || printf 'pc=%08x...%08x\n' $((16#$start)) $((16#$start + 16#$size))
  done | diff - <(llvm-dwarfdump --eh-frame "$object" | grep -o 'pc=[0-9a-f.]*')
}

# link ARCHITECTURE OPTION...
link() {
  "$cc" "--target=$1-linux-gnu" -O1 -ffreestanding -nostdlib -static -fuse-ld=lld "${@:2}" \
    -Wl,--fatal-warnings -I"$out/$1" -x c "$here/check.c.in" -x none "$out/$1/k.o" -o "$out/$1/check"
}

check_object x86_64 x86-64-v2 'IBT, SHSTK' endbr64
link x86_64 -fcf-protection=full -Wl,-z,cet-report=error

check_object aarch64 aarch64 'BTI, PAC, (GCS|<unknown flags: 0x4>)' 'bti\sc|paciasp|hint\s#(34|25)'
link aarch64 -mbranch-protection=standard -Wl,-z,force-bti,-z,gcs-report=error
# The first CPU enforces the marks, and the second has none of the features.
qemu-aarch64 -cpu max "$out/aarch64/check"
qemu-aarch64 -cpu cortex-a53 "$out/aarch64/check"

if [[ $(uname -m) == x86_64 ]]; then
  reaxis aot "$here/cases.txt" --name k -o "$out/host" --backend "$backend"
  "$cc" -O1 -mno-red-zone -fno-omit-frame-pointer -I"$out/host" -x c "$here/unwind.c.in" \
    -x none "$out/host/k.o" -o "$out/host/unwind"
  "$out/host/unwind"
fi
