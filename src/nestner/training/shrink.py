"""Makes a model folder for deployment: without the weights for training, and perhaps in int8."""

import logging
from collections.abc import Sequence
from pathlib import Path

from nestner import folder
from nestner.codecs.families import codec_for
from nestner.codecs.span import SpanSpec
from nestner.document import Document
from nestner.errors import NestnerError, require
from nestner.hub import locate
from nestner.recognizer import Model
from nestner.runtime import OnnxBackend
from nestner.scoring import evaluate
from nestner.terminal import progress_bar
from nestner.threads import available_cores

logger = logging.getLogger(__name__)

#: In points of F1.
MAX_INT8_LOSS = 0.3


def shrink(model: str, out: Path, *, int8_dev: Sequence[Document] | None) -> None:
    """With `int8_dev`, quantise the network, unless that costs too much F1 on those documents."""
    source = locate(model, card=True)
    folder.check_writable(out, source=source)
    if folder.has_weights(out):
        raise NestnerError(
            f"{out}: This would replace a model that can be trained. Name a new folder."
        )
    spec, graph, card = (
        folder.read_spec(source),
        folder.read_graph(source),
        folder.read_card(source),
    )
    if int8_dev is not None:
        if not isinstance(spec, SpanSpec) or not spec.encoder or spec.is_int8:
            raise NestnerError(
                f"{source}: int8 is for a model with a transformer in full precision, and would "
                "not make this one faster. Leave out --int8."
            )
        require("train", "onnx", job="--int8")
        from nestner.training.quantise import quantised

        original = _opened(spec, graph)
        spec, graph = spec.model_copy(update={"is_int8": True}), quantised(graph)
        card += _judged(original, _opened(spec, graph), int8_dev)
    folder.write(out, spec=spec, graph=graph, weights=None, card=card)
    logger.info("Saved to %s.", out)


def _opened(spec: SpanSpec, graph: bytes) -> Model:
    return Model(codec_for(spec), OnnxBackend(graph), available_cores())


def _judged(original: Model, quantised: Model, dev: Sequence[Document]) -> str:
    """A paragraph for the card."""
    with progress_bar() as bar:
        before, after = (
            100 * evaluate(dev, list(bar.track(one.tag(dev), len(dev), description=name))).f1
            for name, one in {"Full precision": original, "int8": quantised}.items()
        )
    if not before:
        raise NestnerError(
            "The model finds none of the entities in --dev, so they cannot judge int8. "
            "Give data with its types."
        )
    scores = f"dev F1 is {after:.2f} in int8, and {before:.2f} in full precision"
    if before - after > MAX_INT8_LOSS:
        raise NestnerError(
            f"The {scores}. That is a loss of over {MAX_INT8_LOSS}, so nothing was written. "
            "Leave out --int8."
        )
    logger.info("The %s.", scores)
    return f"\nThis copy is quantised. Its {scores}.\n"
