#!/usr/bin/env bash
# Installs the peers in an environment of their own, OUT/peers, and trains spaCy's span
# categorizer into OUT/spancat. It needs micromamba, and nestner with the spacy extra.
#
#     benchmarks/speed/peers.sh DATA OUT
set -euo pipefail
data=$1 out=$2
python=$out/peers/bin/python

if [[ ! -e $out/peers/ready ]]; then
  micromamba create --quiet --yes --prefix "$out/peers" --channel conda-forge \
    python=3.11 pip spacy-model-en_core_web_md
  "$python" -m pip install --quiet --no-compile torch==2.13.0 transformers sentencex
  touch "$out/peers/ready"
fi

if [[ ! -e $out/spancat/ready ]]; then
  mkdir -p "$out/spancat"
  for split in train dev; do
    nestner convert "$data/genia/$split.jsonl" "$out/spancat/$split.spacy"
  done
  # Splitting at spaces alone hands it GENIA's own tokens, which is its best case.
  "$python" -c 'import spacy, sys
nlp = spacy.blank("en")
nlp.tokenizer = spacy.tokenizer.Tokenizer(nlp.vocab)
nlp.to_disk(sys.argv[1])' "$out/spancat/spaces"
  "$python" -m spacy init config --pipeline spancat --force "$out/spancat/default.cfg"
  "$python" -m spacy train "$out/spancat/default.cfg" --output "$out/spancat" \
    --paths.train "$out/spancat/train.spacy" --paths.dev "$out/spancat/dev.spacy" \
    --initialize.before_init "{\"@callbacks\": \"spacy.copy_from_base_model.v1\",
      \"tokenizer\": \"$out/spancat/spaces\"}" \
    --components.spancat.suggester.sizes '[1, 2, 3, 4, 5, 6, 7, 8]' \
    --training.eval_frequency 600 --training.patience 1800
  "$python" "$(dirname "$0")/threshold.py" "$out/spancat/model-best" "$out/spancat/dev.spacy"
  touch "$out/spancat/ready"
fi
