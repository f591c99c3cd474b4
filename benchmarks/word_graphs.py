"""Makes the table of "NER as Graph Classification" on CoNLL-2003, beside the paper's figures.

    python benchmarks/word_graphs.py DATA OUT

DATA holds conll2003/eng.{train,testa,testb} and gazetteers/. Models and scores go into OUT, and a
row that is already there is not trained again.
"""

import json
import logging
import sys
import time
from dataclasses import asdict
from pathlib import Path

import nestner

#: The preset, and the paper's word-level F1: dev micro and macro, then test micro and macro.
ROWS = {
    "Auto-encoder": ("word-autoencoder", 91.0, 67.3, 90.3, 63.2),
    "Auto-encoder+": ("word-autoencoder", 91.5, 71.7, 91.5, 70.4),
    "Node2Vec": ("word-node2vec", 93.3, 81.6, 90.0, 68.3),
    "Node2Vec+": ("word-node2vec", 94.1, 82.1, 91.1, 72.6),
    "TransE": ("word-transe", 91.8, 75.0, 91.7, 70.0),
    "TransE+": ("word-transe", 93.6, 78.8, 91.9, 74.5),
    "GCN": ("word-gcn", 96.1, 86.3, 92.9, 78.8),
    "GCN+": ("word-gcn", 96.5, 88.8, 94.1, 81.0),
}
SPLITS = {"dev": "eng.testa", "test": "eng.testb"}


def measure(name: str, data: Path, out: Path) -> dict:
    corpus, saved = data / "conll2003", out / f"{name}.json"
    if not saved.exists():
        lists = {"gazetteers": data / "gazetteers", "one_word_names": True}
        started = time.monotonic()
        recognizer = nestner.train(
            corpus / "eng.train",
            out / name,
            dev=corpus / SPLITS["dev"],
            preset=ROWS[name][0],
            settings=lists if name.endswith("+") else {},
            resume=True,
        )
        result = {"seconds": round(time.monotonic() - started)}
        for split, file in SPLITS.items():
            gold = list(nestner.read(corpus / file))
            scores = nestner.evaluate(gold, recognizer.pipe(gold))
            result[split] = {"entity_f1": scores.f1} | asdict(scores.word_level)
        saved.write_text(json.dumps(result))
    return json.loads(saved.read_text())


def row(name: str, result: dict) -> str:
    ours = [result[split][measure] for split in SPLITS for measure in ("micro_f1", "macro_f1")]
    pairs = [f"{100 * f1:.1f} ({paper})" for f1, paper in zip(ours, ROWS[name][1:], strict=True)]
    entities = [f"{100 * result[split]['entity_f1']:.1f}" for split in SPLITS]
    return f"| {' | '.join([name, *pairs, *entities])} |"


if __name__ == "__main__":
    logging.basicConfig(level="WARNING", format="%(message)s")
    logging.getLogger("nestner").setLevel("INFO")
    data, out = map(Path, sys.argv[1:])
    results = {name: measure(name, data, out) for name in ROWS}
    (out / "word-graphs.json").write_text(json.dumps(results, indent=1) + "\n")
    print("| Method | Dev micro | Dev macro | Test micro | Test macro | Dev entity | Test entity |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    print(*(row(name, result) for name, result in results.items()), sep="\n")
    n_words = [results["GCN"][split]["words"] for split in SPLITS]
    print("\nThe paper's figures are in brackets. Words: {:,} dev, {:,} test.".format(*n_words))
