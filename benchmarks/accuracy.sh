#!/usr/bin/env bash
# Trains one row of docs/results.md with the default settings, and prints its test scores as JSON.
#
#     benchmarks/accuracy.sh DATA OUT genia-light|genia|genia-large|genia-40|litbank|litbank-large
#     benchmarks/accuracy.sh DATA OUT conll|conll-narrow
#     benchmarks/accuracy.sh DATA OUT conll-vectors VECTORS
#
# DATA holds genia/{train,dev,test}.jsonl, litbank/{train,dev,test}/,
# conll2003/eng.{train,testa,testb} and gazetteers/. Models go into OUT.
set -euo pipefail
data=$1 out=$2 row=$3
mkdir -p "$out"

options=(--preset span)
train=$data/genia/train.jsonl dev=$data/genia/dev.jsonl test=$data/genia/test.jsonl
case $row in
  genia | genia-large) ;;
  genia-light) options=(--preset span-light) ;;
  genia-40)
    python -c 'import itertools, sys, nestner
nestner.write(itertools.islice(nestner.read(sys.argv[1]), 40), sys.argv[2])' "$train" "$out/40.jsonl"
    train=$out/40.jsonl ;;
  litbank | litbank-large) train=$data/litbank/train dev=$data/litbank/dev test=$data/litbank/test ;;
  conll | conll-narrow | conll-vectors)
    train=$data/conll2003/eng.train dev=$data/conll2003/eng.testa test=$data/conll2003/eng.testb
    options=(--preset word --gazetteers "$data/gazetteers")
    if [[ $row == conll-narrow ]]; then
      options+=(--set hidden_size=64 --set n_layers=4 --set classifier_size=128)
    fi
    if [[ $row == conll-vectors ]]; then options+=(--set "vectors=$4"); fi ;;
  *) echo "Unknown row: $row" >&2; exit 2 ;;
esac
if [[ $row == *-large ]]; then options=(--preset span-large --set mixed_precision=bf16); fi

time nestner train "$train" --dev "$dev" "${options[@]}" --out "$out/$row" --resume
nestner evaluate "$test" --model "$out/$row" --json
if [[ $row != litbank && $row != *-large ]]; then
  python "$(dirname "$0")/prose.py" "$test" "$out/$row-prose.jsonl"
  nestner evaluate "$out/$row-prose.jsonl" --model "$out/$row" --json
fi
