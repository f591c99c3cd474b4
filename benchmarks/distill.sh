#!/usr/bin/env bash
# Keeps the labels of every fourth LitBank training book, and takes the rest as plain text.
# Prints the test scores of a teacher, of span-light alone, and of span-light as its student.
#
#     benchmarks/distill.sh DATA OUT
set -euo pipefail
litbank=$1/litbank out=$2
mkdir -p "$out/annotated" "$out/plain"

number=0
for text in "$litbank"/train/*.txt; do
  if ((number++ % 4 == 0)); then
    cp "$text" "${text%.txt}.ann" "$out/annotated"
  else
    cp "$text" "$out/plain"
  fi
done

nestner train "$out/annotated" --dev "$litbank/dev" --out "$out/teacher" --resume
nestner train "$out/annotated" --dev "$litbank/dev" --out "$out/alone" --preset span-light --resume
nestner distill "$out/plain" --model "$out/teacher" --train "$out/annotated" --dev "$litbank/dev" \
  --out "$out/student" --resume
for model in teacher alone student; do
  nestner evaluate "$litbank/test" --model "$out/$model" --json
done
