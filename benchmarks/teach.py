"""Teaches a type to a model that lacks it, from sentences of the training set that hold it.

python benchmarks/teach.py MODEL TYPE TRAIN TEST [SIZE...]

MODEL is trained with `--label TYPE=`. Prints a line of JSON for each size and method.
"""

import json
import random
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import nestner
from nestner.segment import find_sentences, find_words
from nestner.training.corpus import excerpt
from nestner.training.teach import teach


def only(document, is_kept):
    return replace(document, entities=[one for one in document.entities if is_kept(one.label)])


def sentences_with(label, documents):
    for document in (only(one, label.__eq__) for one in documents):
        words = find_words(document)
        for first, last in find_sentences(
            document, words, language="en", is_abbreviation=lambda _: False
        ):
            start, end = words.starts[first], words.ends[last - 1]
            touching = [one for one in document.entities if one.start < end and one.end > start]
            if touching and all(start <= one.start and one.end <= end for one in touching):
                yield excerpt(document, start, end)


def scores(model, label, gold):
    tagged = list(nestner.load(model).pipe(gold))
    return {
        name: nestner.evaluate(*([only(d, is_kept) for d in side] for side in (gold, tagged))).f1
        for name, is_kept in {"new_f1": label.__eq__, "old_f1": label.__ne__}.items()
    }


def by_teaching(examples, model, out):
    teach(examples, model=model, out=out, texts=[])


def by_fine_tuning(examples, model, out):
    settings = {"epochs": 20, "max_steps": 200, "learning_rate": 1e-3}
    nestner.train(examples, out, init=model, settings=settings)


def main(model, label, train, test, *sizes):
    pool = list(sentences_with(label, nestner.read(train)))
    random.Random(0).shuffle(pool)
    gold = list(nestner.read(test))
    print(json.dumps({"method": "original"} | scores(model, label, gold)), flush=True)
    for size in map(int, sizes or (5, 20, 50, 200)):
        for name, method in {"teach": by_teaching, "fine-tune": by_fine_tuning}.items():
            with TemporaryDirectory() as folder:
                started = time.process_time()
                method(pool[:size], model, Path(folder, "model"))
                row = {"method": name, "sentences": size}
                row["cpu_seconds"] = round(time.process_time() - started)
                print(json.dumps(row | scores(Path(folder, "model"), label, gold)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
