#!/usr/bin/env bash
# Fills fuzz/corpus with the test suite's modules in each form. It needs llvm-as-22, and takes the path of `warplow`.
set -euo pipefail
warplow=$(realpath "$1")
cd "$(dirname "$0")"
mkdir -p corpus/{text,bitcode,ptx,elf,assembly}

for module in ../crates/*/tests/*/*.ll ../crates/*/tests/*/*/*.ll; do
    name=$(basename "$(dirname "$module")")-$(basename "$module" .ll)
    cp "$module" "corpus/text/$name"
    llvm-as-22 "$module" -o "corpus/bitcode/$name" 2>/dev/null || echo "llvm-as cannot read $module"
done
cp ../crates/warplow-ir/tests/modules/*.bc corpus/bitcode
ar rcS corpus/bitcode/archive ../crates/warplow-ir/tests/modules/*.bc
cp ../crates/warplow/tests/nvptx/*.ptx corpus/ptx

kernel='@g = addrspace(1) global ptr addrspace(1) @g
define amdgpu_kernel void @k(i64 %x) {
  store i64 %x, ptr addrspace(1) @g
  ret void
}'
"$warplow" -mcpu=sm_80 -o corpus/ptx/k <<<"$kernel"
for cpu in gfx942 gfx1100; do
    for type in obj hsaco; do
        "$warplow" -mcpu=$cpu -filetype=$type -o "corpus/elf/$cpu-$type" <<<"$kernel"
    done
done
grep -hE '^\s+[a-z]+_' ../crates/warplow/tests/amdgpu/listings/*.s | sort -u | split -l 2 - corpus/assembly/
