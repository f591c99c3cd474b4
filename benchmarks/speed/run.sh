#!/usr/bin/env bash
# Trains whatever OUT lacks, then times nestner and its peers into OUT/speed.json, speed.svg and
# scaling.json. It needs Linux with two idle cores, GNU time, cc, micromamba and the dev extra.
#
#     benchmarks/speed/run.sh DATA OUT
set -euo pipefail
data=$1 out=$2 here=$(dirname "$0")

"$here/peers.sh" "$data" "$out"
for row in genia-light conll conll-narrow; do
  [[ -e $out/$row ]] || "$here/../accuracy.sh" "$data" "$out" "$row" > "$out/$row.jsonl"
done

# PyTorch's MKL keeps its fast code for Intel processors. This doubles a peer's speed on AMD's.
echo 'int mkl_serv_intel_cpu_true() { return 1; } int mkl_serv_cpuiszen() { return 0; }' |
  cc -shared -fPIC -x c -o "$out/fast-mkl.so" -
LD_PRELOAD=$out/fast-mkl.so python "$here/compare.py" "$data" "$out" > "$out/speed.json"
python "$here/scaling.py" "$out/genia-light" "$data/genia/test.jsonl" > "$out/scaling.json"
python "$here/report.py" "$out/speed.json" "$out/speed.svg"
