#!/usr/bin/env bash
# Trains span-light on GENIA's first 400 abstracts in one process and in two, and prints the test
# scores of each as JSON.
#
#     benchmarks/processes.sh DATA OUT
set -euo pipefail
genia=$1/genia out=$2
python -c 'import itertools, sys, nestner
nestner.write(itertools.islice(nestner.read(sys.argv[1]), 400), sys.argv[2])' "$genia/train.jsonl" "$out/400.jsonl"

train=(train "$out/400.jsonl" --dev "$genia/dev.jsonl" --preset span-light --set device=cpu)
nestner "${train[@]}" --out "$out/one"
accelerate launch --multi_gpu --num_processes 2 --module nestner "${train[@]}" --out "$out/two"
for model in one two; do nestner evaluate "$genia/test.jsonl" --model "$out/$model" --json; done
