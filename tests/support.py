"""Corpora and tiny encoders that the tests share."""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from nestner import Document, Entity

NEWS = Path(__file__).parents[1] / "examples" / "news.jsonl"
STORED = Path(__file__).parent / "stored"
#: Public corpora and samples, if they lie beside the project.
DATA = Path(__file__).parents[2] / "shared" / "data"

SIZES = {
    "word_size": 16,
    "character_size": 12,
    "spelling_size": 32,
    "pos_size": 8,
    "hidden_size": 48,
    "filter_size": 16,
    "graph_size": 8,
    "classifier_size": 32,
}
#: Settings that learn a few sentences by heart in seconds.
SMALL = SIZES | {
    "learning_rate": 0.01,
    "min_word_count": 1,
    "input_dropout": 0.1,
    "augmentation": 0,
}
SMALL_WORD = {
    "word_size": 16,
    "hidden_size": 32,
    "classifier_size": 64,
    "n_layers": 2,
    "n_spellings": 1024,
    "epochs": 60,
    "learning_rate": 0.02,
    "min_word_count": 1,
    "word_dropout": 0.02,
    "input_dropout": 0.05,
}


def marked(markup, id=None):
    """A document from text such as "[ORG Bank of [LOC Peru]]"."""
    text, entities, opened = "", [], []
    for part in re.split(r"(\[[A-Z]+ |\])", markup):
        if part.startswith("["):
            opened.append((len(text), part[1:-1]))
        elif part == "]":
            start, label = opened.pop()
            entities.append(Entity(start, len(text), label))
        else:
            text += part
    return Document(text, entities, id)


def with_pos(document):
    """`document` with words and a made-up tag for each."""
    words = list(re.finditer(r"\w+|\S", document.text))
    tags = ["NAME" if word[0].istitle() else "OTHER" for word in words]
    return replace(document, words=[word.span() for word in words], tags={"pos": tags})


def saved(folder, name, content):
    """A file of bytes, of text, or of JSON Lines for a list of records."""
    if isinstance(content, list):
        content = "".join(json.dumps(record) + "\n" for record in content)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def found(document):
    return [(entity.text, entity.label) for entity in document.entities]


FILLER = "It rained all day. "
LONG_NAME = "Society " + "for all " * 11 + "of Lima"
HARD_CASES = [
    marked(markup)
    for markup in [
        "The [ORG Bank of [LOC Peru]] hired [PER Ana].",
        "[PER Ana]",
        FILLER + "Then [PER Ana] left.",
        "a," * 3 + " [PER Ana] left.",
        "a," * 20 + " [PER Ana] left.",
        "They cite [CASE Roe v. Wade] often.",
        "He sued under [LAW 42 U.S.C. § 1983] and won.",
        "As [CITE Smith et al. (2019)] show, it works.",
        "We grew [BUG E. coli] overnight.",
        "She joined [ORG Wham! Records] today.",
        "[PER 李明]在[LOC 上海]工作",
        "Cells bound anti-[GENE CD28] beads.",
        "👩🏽‍🔬 met [ORG Café 😀\r\nZoe\u0308] there.",
        "Fans of [LOC [ORG Leeds]] sang.",
        f"Join the [ORG {LONG_NAME}] now.",
    ]
]


def make_encoder(kind, folder):
    """Save a random transformer whose 32 positions are soon outgrown."""
    import tokenizers
    import torch
    import transformers

    texts = NEWS.read_text().splitlines()
    sizes = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "max_position_embeddings": 32,
    }
    if kind == "wordpiece":
        trained = tokenizers.BertWordPieceTokenizer()
        trained.train_from_iterator(texts, vocab_size=400, show_progress=False)
        tokenizer = transformers.BertTokenizer(vocab=trained.get_vocab())
        config = transformers.BertConfig(vocab_size=len(tokenizer), **sizes)
    else:
        trained = tokenizers.ByteLevelBPETokenizer()
        special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
        trained.train_from_iterator(texts, 500, special_tokens=special, show_progress=False)
        tokenizer = transformers.RobertaTokenizer(*trained.save_model(str(folder)))
        config = transformers.RobertaConfig(vocab_size=len(tokenizer), **sizes)
    torch.manual_seed(0)
    tokenizer.save_pretrained(folder)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return folder


@contextmanager
def serving(model, *options, **environment):
    """`nestner serve` on a free port of loopback. The process has its address in `url`."""
    command = [sys.executable, "-m", "nestner", "serve", "--model", model, "--port", "0", *options]
    environment = os.environ | environment
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            process.url = re.fullmatch(r"Serving on (\S+)\n", process.stderr.readline())[1]
            yield process
        finally:
            process.terminate()


def documented(page, start, **values):
    """The words of a page's command that begins with `start`, with `values` put in."""
    lines = (Path(__file__).parents[1] / "docs" / page).read_text().splitlines()
    [line] = [one for one in lines if one.startswith(start)]
    return [values.get(word, word) for word in shlex.split(line)]
