"""One tagger in a process of its own. It answers each JSON line of texts with one of results.

    python contestant.py KIND MODEL THREADS

It runs in the peers' environment too, so each kind imports its own libraries.
"""

import json
import re
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

NOT_NER = ["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer"]

Entities = list[tuple[int, int, str]]
#: From raw texts and a batch size to each text's entities.
Tagger = Callable[[list[str], int], list[Entities]]


def ours(model: str, n_threads: int) -> Tagger:
    import nestner

    recognizer = nestner.load(model, n_threads=n_threads)
    return lambda texts, _: [
        [(e.start, e.end, e.label) for e in one.entities] for one in recognizer.pipe(texts)
    ]


def spacy_spans(model: str, _: int) -> Tagger:
    import spacy

    nlp = spacy.load(model)
    return lambda texts, batch: [
        [(span.start_char, span.end_char, span.label_) for span in doc.spans["sc"]]
        for doc in nlp.pipe(texts, batch_size=batch)
    ]


def spacy_ner(model: str, _: int) -> Tagger:
    import spacy

    nlp = spacy.load(model, exclude=NOT_NER)
    return lambda texts, batch: [
        [(span.start_char, span.end_char, span.label_) for span in doc.ents]
        for doc in nlp.pipe(texts, batch_size=batch)
    ]


def transformers_pipeline(model: str, n_threads: int, dtype: str = "float32") -> Tagger:
    """It reads sentences, as it did in training, in batches of like length."""
    import sentencex
    import torch
    from transformers import pipeline

    torch.set_num_threads(n_threads)
    # Without a stride it would drop the end of a long text.
    tagger = pipeline(
        "token-classification", model, dtype=dtype, aggregation_strategy="first", stride=32
    )

    def tag(texts: list[str], batch: int) -> list[Entities]:
        sentences = [
            (one["text"], number, one["start_index"])
            for number, text in enumerate(texts)
            for one in sentencex.get_sentence_boundaries("en", text)
            if one["text"].strip()
        ]
        sentences.sort(key=lambda one: len(one[0]))
        answers = tagger([sentence for sentence, _, _ in sentences], batch_size=batch)
        entities: list[Entities] = [[] for _ in texts]
        for (_, number, at), found in zip(sentences, answers, strict=True):
            entities[number] += [(at + e["start"], at + e["end"], e["entity_group"]) for e in found]
        return entities

    return tag


def bare_encoder(graph: str, n_threads: int) -> Tagger:
    """It finds nothing: it only encodes the sentences, in batches of like length."""
    import numpy as np
    import onnxruntime
    import sentencex
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(Path(graph).parents[1] / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(512)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = n_threads
    session = onnxruntime.InferenceSession(graph, options)

    def encode(texts: list[str], batch: int) -> list[Entities]:
        sentences = [one for text in texts for one in sentencex.segment("en", text)]
        rows = sorted((tokenizer.encode(one).ids for one in sentences), key=len)
        for at in range(0, len(rows), batch):
            own = rows[at : at + batch]
            ids = np.array([row + [0] * (len(own[-1]) - len(row)) for row in own])
            mask = (ids > 0).astype(np.int64)
            session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})
        return [[] for _ in texts]

    return encode


KINDS = {
    kind.__name__: kind
    for kind in (ours, spacy_spans, spacy_ner, transformers_pipeline, bare_encoder)
} | {"transformers_bf16": partial(transformers_pipeline, dtype="bfloat16")}


def main(kind: str, model: str, n_threads: str) -> None:
    if kind.startswith("spacy"):
        sys.modules["torch"] = None  # spaCy would import it, and has no use for it here.
    tag = KINDS[kind](model, int(n_threads))
    for texts, batch in map(json.loads, sys.stdin):
        started = time.perf_counter()
        entities = tag(texts, batch)
        seconds = time.perf_counter() - started
        # getrusage would count the memory of the parent too.
        peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
        print(json.dumps({"seconds": seconds, "peak_mb": peak, "entities": entities}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
