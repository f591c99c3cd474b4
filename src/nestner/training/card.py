"""The model card."""

from nestner.codecs.base import Spec
from nestner.scoring import Evaluation
from nestner.training.corpus import Corpus


def model_card(spec: Spec, corpus: Corpus, dev: Evaluation, *, description: str) -> str:
    rows = "\n".join(
        f"| {_escaped(name)} | {one.precision:.1%} | {one.recall:.1%} | {one.f1:.1%} | {one.gold} |"
        for name, one in [*dev.by_type.items(), ("all", dev)]
    )
    scored_on = "the training data" if corpus.dev is corpus.train else "the dev set"
    return f"""\
# A nestner model

{description}, trained on \
{len(corpus.train):,} documents. It finds entities of up to {spec.max_width} words, of the types \
{", ".join(map(_escaped, sorted(spec.labels)))}. Its overlap policy is `{spec.overlap}`.

```python
import nestner

recognizer = nestner.load("path/to/this/folder")
print(recognizer("Your text.").entities)
```

These exact-match scores are on {scored_on}, which also chose the epoch and the threshold.
Expect lower ones on new text.

| Type | Precision | Recall | F1 | Entities |
|---|--:|--:|--:|--:|
{rows}
"""


def _escaped(label: str) -> str:
    """A label as Markdown shows it literally."""
    return "".join(char if char.isalnum() or char == " " else f"&#{ord(char)};" for char in label)
