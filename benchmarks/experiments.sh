#!/usr/bin/env bash
# Runs the experiments of docs/experiments.md on GENIA with span-light.
#
#     benchmarks/experiments.sh DATA OUT
#
# With benchmarks/results/experiments as OUT, it finds them finished and only redraws them.
set -euo pipefail
genia=$1/genia out=$2

run() {
  nestner experiment "$(dirname "$0")/../experiments/$1.toml" --out "$out" --preset span-light \
    --train "$genia/train.jsonl" --dev "$genia/dev.jsonl" --test "$genia/test.jsonl" "${@:2}"
}

for name in ablation prototypes layers heads; do run $name --set effort=1; done
for name in little-data learning-curve; do run $name --set effort=1.6; done
