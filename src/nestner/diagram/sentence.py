"""The graph of a word in a user's sentence, with the tags that a model would give it."""

import reprlib
from pathlib import Path

from nestner import folder
from nestner.codecs.gazetteers import read_gazetteers
from nestner.codecs.word import WordCodec, WordSpec
from nestner.config.word import Shape, WordConfig
from nestner.diagram.graph import Graph, graph_of
from nestner.document import Document
from nestner.errors import NestnerError
from nestner.runtime import OnnxBackend
from nestner.segment import find_words


def word_graph(
    text: str, word: int, *, model: Path | None, gazetteers: Path | None, shape: Shape | None
) -> Graph:
    """Without a model there is no tagger, so the tags are only of case and gazetteers."""
    document = Document(text)
    words = find_words(document)
    if not 0 <= word < len(words):
        raise NestnerError(
            f"There is no word {word}. Count from 0 among these {len(words)}: "
            f"{reprlib.repr(words.forms)}"
        )
    spec = _spec(model, gazetteers)
    codec = WordCodec(spec)
    window = next(one for one in codec.windows(document, words) if word in one.owned)
    arrays = codec.encode([window])
    flags = arrays["tags"]
    if model and spec.columns:
        flags = OnnxBackend(folder.read_graph(model))(arrays)["used_tags"]
    centre = word - window.start
    tags = [tag for tag, is_set in zip(spec.tags, flags[0, centre], strict=True) if is_set]
    config, shape = spec.config, shape or spec.config.shape
    is_layered = model is not None and config.method == "gcn" and shape != "star"
    radius = config.n_layers if is_layered else config.radius
    return graph_of(window.forms, centre, tags, shape=shape, radius=radius)


def _spec(model: Path | None, gazetteers: Path | None) -> WordSpec:
    if model is None:
        config = WordConfig(shape="chain")
        if gazetteers is None:
            return WordSpec(config=config)
        lists, table = read_gazetteers(gazetteers, one_word_names=False)
        return WordSpec(config=config, gazetteers=lists, tables={"gazetteers": table})
    if gazetteers is not None:
        raise NestnerError("A model brings its own gazetteers. Give --model or --gazetteers.")
    spec = folder.read_spec(model)
    if not isinstance(spec, WordSpec):
        raise NestnerError(
            f"{model}: This is a span model, which has no word graphs. "
            "Give one trained with a word preset, or no model."
        )
    return spec
