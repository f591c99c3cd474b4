"""Compares one round of `nestner suggest` with a random choice of as many documents.

python benchmarks/suggest.py TRAIN DEV TEST [SEED...]

A model of 20 random documents chooses 20 more from the rest of TRAIN, and `span-light` is
trained again on the 40. Prints a line of JSON for each seed and way of choosing.
"""

import json
import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nestner
from nestner.analysis.suggest import suggest
from nestner.recognizer import open_model

N_FIRST = N_MORE = 20
N_DEV = 40


def main(train, dev, test, *seeds):
    corpus, dev, test = (list(nestner.read(path)) for path in (train, dev, test))
    by_text = {document.text: document for document in corpus}
    for seed in map(int, seeds or (0, 1, 2)):
        shuffled = random.Random(seed).sample(corpus, len(corpus))
        first, pool = shuffled[:N_FIRST], shuffled[N_FIRST:]
        with TemporaryDirectory() as folder:
            out = Path(folder, "model")
            options = {"dev": dev[:N_DEV], "preset": "span-light", "settings": {"seed": seed}}
            nestner.train(first, out, **options)
            suggested = [by_text[one.text] for one in suggest(open_model(out), pool, N_MORE)]
            for name, more in {"random": pool[:N_MORE], "suggest": suggested}.items():
                recognizer = nestner.train(first + more, out, **options)
                row = {
                    "seed": seed,
                    "choice": name,
                    "words": sum(len(one.words) for one in more),
                    "entities": sum(len(one.entities) for one in more),
                    "f1": nestner.evaluate(test, recognizer.pipe(test)).f1,
                }
                print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
