#!/usr/bin/env bash
# Trains whatever OUT lacks, then times nestner and its peers into OUT/speed.json and
# OUT/scaling.json. It needs Linux with two idle cores, GNU time, micromamba and the dev extra.
#
#     benchmarks/speed/run.sh DATA OUT
set -euo pipefail
data=$1 out=$2 here=$(dirname "$0")

"$here/peers.sh" "$data" "$out"
for row in genia-light genia conll; do
  [[ -e $out/$row ]] || "$here/../accuracy.sh" "$data" "$out" "$row" > "$out/$row.jsonl"
done
[[ -e $out/genia-int8 ]] ||
  nestner export --model "$out/genia" --out "$out/genia-int8" --int8 --dev "$data/genia/dev.jsonl"

python "$here/compare.py" "$data" "$out" > "$out/speed.json"
python "$here/scaling.py" "$out/genia-light" "$data/genia/test.jsonl" > "$out/scaling.json"
