"""Spoils 5% of a corpus's entities, and counts them among the audit's first 100 findings.

python benchmarks/audit.py CORPUS swapped|removed|shifted [OPTION...]

The options go to `nestner audit`: `--model DIR`, or none to cross-validate.
"""

import json
import random
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import nestner
from nestner import Entity

SHARE = 0.05
N_FINDINGS = 100
KINDS = {"swapped": "wrong_type", "removed": "missed", "shifted": "wrong_boundary"}


def swapped(entity, document, labels, chance):
    return replace(entity, label=chance.choice([one for one in labels if one != entity.label]))


def removed(entity, document, labels, chance):
    return None


def shifted(entity, document, labels, chance):
    """One edge moves by one of the corpus's words, within the sentence."""
    first, last = next(one for one in document.sentences if one[0] <= entity.start < one[1])
    words = [word for word in document.words if first <= word[0] < last]
    starts, ends = zip(*words, strict=True)
    at, to = starts.index(entity.start), ends.index(entity.end)
    taken = {(one.start, one.end) for one in document.entities}
    choices = [
        (starts[left], ends[right])
        for left, right in [(at - 1, to), (at + 1, to), (at, to - 1), (at, to + 1)]
        if 0 <= left <= right < len(words) and (starts[left], ends[right]) not in taken
    ]
    return Entity(*chance.choice(choices), entity.label) if choices else entity


def main(corpus, kind, *options):
    documents, chance = list(nestner.read(corpus)), random.Random(0)
    spoil = {"swapped": swapped, "removed": removed, "shifted": shifted}[kind]
    every = [(at, entity) for at, one in enumerate(documents) for entity in one.entities]
    labels = sorted({entity.label for _, entity in every})
    changes, planted = defaultdict(dict), set()
    for at, entity in chance.sample(every, round(SHARE * len(every))):
        changes[at][entity] = new = spoil(entity, documents[at], labels, chance)
        if new != entity:
            planted.add((at, (new or entity).start, (new or entity).end))
    spoiled = [
        replace(one, id=at, entities=[new for e in one.entities if (new := changes[at].get(e, e))])
        for at, one in enumerate(documents)
    ]
    with TemporaryDirectory() as folder:
        nestner.write(spoiled, path := Path(folder, "spoiled.jsonl"))
        command = [sys.executable, "-m", "nestner", "audit", path, "--json", *options]
        lines = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    findings = [((f["id"], f["start"], f["end"]), f["kind"]) for f in map(json.loads, lines)]
    found = [place for place, _ in findings]
    of_its_kind = [place for place, own in findings if own == KINDS[kind]]
    result = {
        "kind": kind,
        "by": "model" if "--model" in options else "cross-validation",
        "planted": len(planted),
        "in_first_100": len(planted.intersection(found[:N_FINDINGS])),
        "in_first_100_of_its_kind": len(planted.intersection(of_its_kind[:N_FINDINGS])),
        "in_all": len(planted.intersection(found)),
        "findings": len(found),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
