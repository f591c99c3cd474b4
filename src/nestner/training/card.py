"""The model card, in the form that the Hugging Face Hub reads."""

from collections.abc import Iterable

from nestner.codecs.base import Spec
from nestner.scoring import Evaluation
from nestner.terminal import markdown_text
from nestner.training.corpus import Corpus


def model_card(spec: Spec, corpus: Corpus, dev: Evaluation, *, description: str) -> str:
    rows = "\n".join(
        f"| {markdown_text(name)} | {one.precision:.1%} | {one.recall:.1%} | {one.f1:.1%} "
        f"| {one.gold} |"
        for name, one in [*dev.by_type.items(), ("all", dev)]
    )
    scored_on = "the training data" if corpus.dev is corpus.train else "the dev set"
    return f"""\
{_opening(spec, f"{description}, trained on {len(corpus.train):,} documents.")}
These exact-match scores are on {scored_on}, which also chose the epoch and the threshold, and
calibrated the entities' scores. Expect lower ones on new text.

| Type | Precision | Recall | F1 | Entities |
|---|--:|--:|--:|--:|
{rows}
"""


def taught_card(spec: Spec, new_labels: Iterable[str], *, n_sentences: int) -> str:
    origin = f"A span model that was taught {_listed(new_labels)} from {n_sentences:,} sentences."
    return f"""\
{_opening(spec, origin)}
It has not been scored. Its threshold and calibration are those of the model that it was made from.
"""


def _opening(spec: Spec, origin: str) -> str:
    return f"""\
---
library_name: nestner
pipeline_tag: token-classification
language: "{spec.config.language}"
tags: [named-entity-recognition, onnx]
---

# A nestner model

{origin} It finds entities of up to {spec.max_width} words, of the types {_listed(spec.labels)}. \
Its overlap policy is `{spec.overlap}`.

```python
import nestner

recognizer = nestner.load("path/to/this/folder")  # Or its Hub id, such as "owner/name".
print(recognizer("Your text.").entities)
```
"""


def _listed(labels: Iterable[str]) -> str:
    return ", ".join(map(markdown_text, sorted(labels)))
