#!/usr/bin/env bash
# Trains the starter model into OUT/starter, and prints its scores: on dev, then on the test sets
# of GUM and of LitBank.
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
python "$(dirname "$0")/compress.py" "$out/trained" "$out/starter"
nestner evaluate "$out/corpus/dev" --model "$out/starter" --json
for corpus in gum litbank; do
  nestner evaluate "$out/corpus/test/$corpus.jsonl" --model "$out/starter" --json
done
