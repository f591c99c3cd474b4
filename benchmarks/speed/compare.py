"""Runs nestner and its peers on the same raw text, in turns, and prints the results as JSON.

    python benchmarks/speed/compare.py DATA OUT

OUT holds what run.sh puts there. The machine must be Linux, with two idle cores.
"""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from contestant import NOT_NER
from huggingface_hub import snapshot_download

import nestner
from nestner import Document, Entity, folder, hub

CORES = sorted(os.sched_getaffinity(0))[:2]
SENTENCE = "Laura Vidal met the governor of the Bank of Chile in Madrid."
# Each round has new text. Turns spread a noisy machine's slow spells over all contestants.
N_ROUNDS = 4
# A transformer reads every eighth document, and the others read all.
SPARSE = 8


@dataclass(frozen=True)
class Contestant:
    name: str
    kind: str
    model: Path
    #: The corpus that it was trained on, if the benchmark has its test set.
    corpus: str = ""
    stride: int = 1
    batch_sizes: tuple[int, ...] = (1,)
    python: Path | str = sys.executable

    @property
    def has_threads(self) -> bool:
        return not self.kind.startswith("spacy")

    def megabytes(self) -> float:
        if self.kind == "ours":
            return sum(map(len, folder.pack(self.model).values())) / 1e6
        files = [self.model] if self.model.is_file() else self.model.rglob("*")
        if self.kind == "spacy_ner":
            files = [file for file in files if not set(file.parts) & set(NOT_NER)]
        return sum(file.stat().st_size for file in files if file.is_file()) / 1e6


class Process:
    def __init__(self, stack: ExitStack, contestant: Contestant, cores: list[int]) -> None:
        script = Path(__file__).with_name("contestant.py")
        pinned = ["taskset", "--cpu-list", ",".join(map(str, cores)), contestant.python, script]
        self._process = stack.enter_context(
            subprocess.Popen(
                [*pinned, contestant.kind, contestant.model, str(len(cores))],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env=os.environ | {"OMP_NUM_THREADS": str(len(cores))},
            )
        )

    def send(self, texts: list[str], batch: int) -> None:
        print(json.dumps([texts, batch]), file=self._process.stdin, flush=True)

    def receive(self) -> dict:
        return json.loads(self._process.stdout.readline())

    def tag(self, texts: list[str], batch: int = 1) -> dict:
        self.send(texts, batch)
        return self.receive()


class Entry:
    """A contestant on one core, on two, and as two independent processes."""

    def __init__(self, stack: ExitStack, contestant: Contestant, practice: list[str]) -> None:
        self.contestant = contestant
        self.first_seconds = median(self._first_result() for _ in range(3))
        self._one, self._first, self._second = (
            Process(stack, contestant, [core]) for core in (CORES[0], *CORES)
        )
        self._two = Process(stack, contestant, CORES) if contestant.has_threads else None
        practice = practice[:: contestant.stride]
        # The first pass fills caches, and would count against the first batch size.
        for process in filter(None, [self._one, self._first, self._second, self._two]):
            process.tag(practice)
        seconds = {
            size: self._first.tag(practice, size)["seconds"] for size in contestant.batch_sizes
        }
        self.batch = min(seconds, key=seconds.get)
        self._n_words, self._peak_mb, self._latencies = 0, 0, []
        self._seconds = defaultdict(float)

    def _first_result(self) -> float:
        with ExitStack() as stack:
            started = time.perf_counter()
            Process(stack, self.contestant, CORES[:1]).tag([SENTENCE])
            return time.perf_counter() - started

    def play(self, texts: list[str], sentences: list[str]) -> None:
        texts = texts[:: self.contestant.stride]
        self._n_words += sum(len(text.split()) for text in texts)
        self._latencies += [self._one.tag([one])["seconds"] for one in sentences]
        answer = self._one.tag(texts, self.batch)
        self._seconds["one_core"] += answer["seconds"]
        self._peak_mb = answer["peak_mb"]
        if self._two:
            self._seconds["two_cores"] += self._two.tag(texts, self.batch)["seconds"]
        pair = self._first, self._second
        for process in pair:
            process.send(texts, self.batch)
        self._seconds["two_processes"] += 1 / sum(1 / one.receive()["seconds"] for one in pair)

    def result(self, tests: dict[str, list[Document]]) -> dict:
        contestant, f1 = self.contestant, None
        if gold := tests.get(contestant.corpus):
            found = (self._two or self._one).tag([one.text for one in gold], self.batch)["entities"]
            predicted = [
                Document(one.text, [Entity(*span) for span in spans], one.id)
                for one, spans in zip(gold, found, strict=True)
            ]
            f1 = nestner.evaluate(gold, predicted).f1
        return {
            "name": contestant.name,
            "is_ours": contestant.kind == "ours",
            "corpus": contestant.corpus,
            "f1": f1,
            "words": self._n_words,
            "words_a_second": {way: round(self._n_words / s) for way, s in self._seconds.items()},
            "batch": self.batch,
            "first_result_seconds": round(self.first_seconds, 2),
            "sentence_milliseconds": round(1000 * median(self._latencies), 1),
            "peak_mb": round(self._peak_mb),
            "disk_mb": round(contestant.megabytes(), 1),
        }


def contestants(out: Path) -> list[Contestant]:
    [spacy_md] = out.glob("peers/lib/python3.11/site-packages/en_core_web_md/en_core_web_md-*")
    bert = snapshot_download(
        "dslim/bert-base-NER",
        allow_patterns=["model.safetensors", "*.json", "*.txt"],
        ignore_patterns="onnx/*",
    )
    pipelines = {"bert-base-NER": "transformers_pipeline"}
    if "bf16" in Path("/proc/cpuinfo").read_text():  # Elsewhere it is emulated, and slower.
        pipelines["bert-base-NER, bf16"] = "transformers_bf16"
    graphs = {"": "onnx/model.onnx", ", int8": "onnx/model_quantized.onnx"}
    bare = snapshot_download(
        "Xenova/all-MiniLM-L6-v2", allow_patterns=["tokenizer.json", *graphs.values()]
    )
    peers = out / "peers/bin/python"
    return [
        Contestant("span-light", "ours", out / "genia-light", "GENIA"),
        Contestant("word", "ours", out / "conll", "CoNLL-2003"),
        Contestant("word, narrow", "ours", out / "conll-narrow", "CoNLL-2003"),
        Contestant("starter", "ours", hub.locate(None), "", SPARSE),
        Contestant(
            "spaCy spancat",
            "spacy_spans",
            out / "spancat/model-best",
            "GENIA",
            1,
            (1, 4, 16, 64),
            peers,
        ),
        Contestant("spaCy ner", "spacy_ner", spacy_md, "", 1, (1, 4, 16, 64), peers),
        *(
            Contestant(name, kind, Path(bert), "CoNLL-2003", SPARSE, (4, 16), peers)
            for name, kind in pipelines.items()
        ),
        *(
            Contestant(
                f"MiniLM-L6 alone{name}", "bare_encoder", Path(bare, graph), "", SPARSE, (1, 4, 16)
            )
            for name, graph in graphs.items()
        ),
    ]


def main(data: Path, out: Path) -> None:
    if len(CORES) < 2:
        sys.exit("This needs two cores.")
    files = {
        "GENIA": ("genia/dev.jsonl", "genia/test.jsonl"),
        "CoNLL-2003": ("conll2003/eng.testa", "conll2003/eng.testb"),
    }
    devs, tests = (
        {name: list(nestner.read(data / own[at])) for name, own in files.items()} for at in (0, 1)
    )
    practice = [document.text for own in devs.values() for document in own[:24]]
    documents = [document for own in tests.values() for document in own]
    with ExitStack() as stack:
        entries = [Entry(stack, contestant, practice) for contestant in contestants(out)]
        for turn in range(N_ROUNDS):
            own = documents[turn::N_ROUNDS]
            sentences = [one.text[slice(*one.sentences[-1])] for one in own[::10]]
            for entry in entries:
                entry.play([one.text for one in own], sentences)
            print(f"Round {turn + 1} of {N_ROUNDS} is done.", file=sys.stderr)
        print(json.dumps([entry.result(tests) for entry in entries], indent=1))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
