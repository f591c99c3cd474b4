#!/usr/bin/env bash
# Trains one row of docs/results.md with the default settings, and prints its test scores as JSON.
#
#     benchmarks/accuracy.sh DATA OUT genia-light|genia|genia-40|litbank
#
# DATA holds genia/{train,dev,test}.jsonl and litbank/{train,dev,test}/. Models go into OUT.
set -euo pipefail
data=$1 out=$2 row=$3
mkdir -p "$out"

preset=span
train=$data/genia/train.jsonl dev=$data/genia/dev.jsonl test=$data/genia/test.jsonl
case $row in
  genia) ;;
  genia-light) preset=span-light ;;
  genia-40)
    python -c 'import itertools, sys, nestner
nestner.write(itertools.islice(nestner.read(sys.argv[1]), 40), sys.argv[2])' "$train" "$out/40.jsonl"
    train=$out/40.jsonl ;;
  litbank) train=$data/litbank/train dev=$data/litbank/dev test=$data/litbank/test ;;
  *) echo "Unknown row: $row" >&2; exit 2 ;;
esac

time nestner train "$train" --dev "$dev" --preset $preset --out "$out/$row" --resume
nestner evaluate "$test" --model "$out/$row" --json
if [[ $row == genia* ]]; then
  python "$(dirname "$0")/prose.py" "$test" "$out/prose.jsonl"
  nestner evaluate "$out/prose.jsonl" --model "$out/$row" --json
fi
