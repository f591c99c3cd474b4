#!/usr/bin/env bash
# Trains the starter model into OUT/starter, and prints its test scores on GUM and on LitBank.
#
#     starter/train.sh DATA OUT
#
# DATA holds gum/ and litbank/ as `nestner download` writes them.
set -euo pipefail
data=$1 out=$2

python "$(dirname "$0")/corpus.py" "$data" "$out/corpus"
# Without word vectors, and with names swapped, it has to go by context and spelling.
nestner train "$out/corpus/train" --dev "$out/corpus/dev" --out "$out/trained" --resume \
  --set use_words=false --set augmentation=0.25 --set epochs=6 --set max_width=16
nestner export --model "$out/trained" --out "$out/starter" --int8 --dev "$out/corpus/dev"
for corpus in gum litbank; do
  nestner evaluate "$out/corpus/test/$corpus.jsonl" --model "$out/starter" --json
done
