"""Gives a span categorizer the threshold that is best on dev, as nestner's own models have.

python threshold.py MODEL DEV.spacy
"""

import sys

import spacy
from spacy.training import Corpus


def main(model: str, dev: str) -> None:
    nlp = spacy.load(model)
    settings = nlp.get_pipe("spancat").cfg

    def f1(threshold: float) -> float:
        settings["threshold"] = threshold
        score = nlp.evaluate(list(Corpus(dev)(nlp)), batch_size=4)["spans_sc_f"]
        print(f"Threshold {threshold}: dev F1 {100 * score:.2f}")
        return score

    settings["threshold"] = max((0.3, 0.4, 0.5, 0.6), key=f1)
    nlp.to_disk(model)


if __name__ == "__main__":
    main(*sys.argv[1:])
