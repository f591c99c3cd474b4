"""The families of models, by the name that a model folder gives."""

from typing import Literal

from nestner.codecs.base import Codec, Spec
from nestner.codecs.span import SpanCodec, SpanSpec
from nestner.codecs.word import WordCodec, WordSpec

Family = Literal["span", "word"]

SPECS: dict[Family, type[Spec]] = {"span": SpanSpec, "word": WordSpec}


def family_of(spec: Spec) -> Family:
    return next(name for name, kind in SPECS.items() if isinstance(spec, kind))


def codec_for(spec: Spec) -> Codec:
    if isinstance(spec, SpanSpec):
        return SpanCodec(spec)
    assert isinstance(spec, WordSpec)
    return WordCodec(spec)
