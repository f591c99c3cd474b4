"""What every preset and variant must do."""

import numpy as np
import pytest
from support import NEWS, SIZES, SMALL, SMALL_WORD, marked, with_pos

import nestner
from nestner import folder
from nestner.codecs.families import codec_for
from nestner.codecs.span import SpanCodec
from nestner.config.span import SPAN_PRESETS
from nestner.config.word import WORD_PRESETS
from nestner.training.backend import TorchBackend
from nestner.training.gold import align
from nestner.training.run import make_trainee

CORPUS = [
    with_pos(marked(markup))
    for markup in [
        "The [ORG Bank of [LOC Peru]] hired [PER Ana Torres].",
        "[PER Tom] left [LOC Oslo]. It rained.",
        "We met the [PER mayor of [LOC Oslo]] there.",
        "Nothing happened.",
    ]
]
TEXTS = ["", "Tom", "Oslo hired Tom. " * 3, "Peru, Ana Torres 😀 " * 60, "x" * 300 + "\x00"]

VARIANTS = {
    **{name: (name, {"encoder": "wordpiece"}) for name in SPAN_PRESETS if name != "span-light"},
    "span-light": ("span-light", {}),
    "byte-level": ("span", {"encoder": "byte-level", "context_words": 4}),
    "frozen": ("span", {"encoder": "wordpiece", "freeze": "encoder"}),
    "encoder alone": (
        "span",
        {"encoder": "byte-level", "use_words": False, "use_characters": False, "freeze": "nothing"},
    ),
    "no boundary": ("span-light", {"use_boundary": False}),
    "no filter": ("span-light", {"use_filter": False}),
    "no prototypes": ("span-light", {"prototypes": "none", "use_words": False}),
    "nearest prototype": ("span-light", {"prototypes": "nearest", "epochs": 120}),
    "one layer": ("span-light", {"n_layers": 1, "n_heads": 16, "n_lstm_layers": 2}),
    "five layers": ("span-light", {"n_layers": 5, "n_heads": 1, "use_residual": True}),
    "dynamic attention": ("span-light", {"attention": "dynamic"}),
    "mentions alone": ("span-light", {"mentions": "alone", "batch_sentences": 1, "epochs": 40}),
    "paper-ace05": (
        "paper-ace05",
        {"encoder": "wordpiece", "augmentation": 0.03, "context_words": 2, "epochs": 120},
    ),
    "bfloat16": ("span-light", {"mixed_precision": "bf16", "device": "cpu"}),
    "gazetteers": ("span-light", {"gazetteers": True}),
    **{name: (name, {"gazetteers": True}) for name in WORD_PRESETS},
    "gated star": ("word-gcn", {"shape": "star", "layer": "gated", "mixed_precision": "bf16"}),
    "attentive chain": ("word", {"shape": "chain", "tag_columns": True}),
    "pretrained nodes": ("word", {"unlabelled": NEWS, "vectors": True}),
    "coded features": ("word-autoencoder", {"shape": "features", "tag_columns": False}),
    "pooled features": ("word-transe", {"shape": "features", "radius": 1}),
}


@pytest.fixture(scope="module", params=VARIANTS)
def trained(request, encoders, gazetteers, vectors, tmp_path_factory):
    preset, settings = VARIANTS[request.param]
    is_flat = preset in WORD_PRESETS
    common = SMALL_WORD if is_flat else SMALL | {"epochs": 80, "encoder_learning_rate": 0.01}
    settings = common | {"batch_words": 128} | settings
    files = {"encoder": encoders.get(settings.get("encoder")), "gazetteers": gazetteers}
    settings |= {
        name: path for name, path in (files | {"vectors": vectors}).items() if name in settings
    }
    out = tmp_path_factory.mktemp("contract") / "model"
    nestner.train(CORPUS, out, dev=CORPUS, preset=preset, settings=settings)
    return out


def rebuilt(model):
    """The stored network in PyTorch, with its codec."""
    spec = folder.read_spec(model)
    return codec_for(spec), make_trainee(list(map(align, CORPUS)), spec.config, model).network


def test_it_learns_a_small_corpus_by_heart(trained):
    expected = [one.entities for one in CORPUS]
    if folder.read_spec(trained).overlap == "flat":
        expected = [
            [e for e in own if not any(o.start < e.start < o.end for o in own)] for own in expected
        ]
    tagged = nestner.load(trained).pipe(document.text for document in CORPUS)
    assert [one.entities for one in tagged] == expected


def test_blank_texts_have_no_entities(trained):
    assert [one.entities for one in nestner.load(trained).pipe(["", " \n"])] == [[], []]


def test_a_batch_equals_single_texts(trained):
    recognizer = nestner.load(trained)
    assert_same(recognizer.pipe(TEXTS), map(recognizer, TEXTS))


def test_onnx_equals_pytorch_at_new_shapes(trained):
    codec, network = rebuilt(trained)
    in_pytorch = nestner.Recognizer(codec, TorchBackend(network))
    assert_same(nestner.load(trained).pipe(TEXTS), in_pytorch.pipe(TEXTS))


def assert_same(left, right):
    left, right = list(left), list(right)
    assert left == right
    scores = [[e.score for document in side for e in document.entities] for side in (left, right)]
    assert scores[0]
    assert scores[0] == pytest.approx(scores[1], abs=2e-4)


@pytest.mark.parametrize("mentions", ["sentence", "alone"])
def test_saved_prototypes_are_exact_means(tmp_path, mentions):
    settings = SIZES | {"epochs": 3, "mentions": mentions, "batch_sentences": 1}
    nestner.train(CORPUS, tmp_path / "m", dev=CORPUS, preset="span-light", settings=settings)
    codec, network = rebuilt(tmp_path / "m")
    codec = SpanCodec(codec.spec.model_copy(update={"filter_cut": -1e30}))
    documents = CORPUS
    if mentions == "alone":
        documents = [marked(f"[{e.label} {e.text}]") for one in CORPUS for e in one.entities]

    vectors = {label: [] for label in codec.spec.labels}
    for item in map(align, documents):
        window = next(codec.windows(item.document, item.words))
        outputs = TorchBackend(network)(codec.encode([window]))
        for span in item.spans:
            row = outputs["spans"].tolist().index([0, span.start, span.end - span.start - 1])
            vectors[span.label].append(outputs["vectors"][row])
    means = [np.mean(own, axis=0) for own in vectors.values()]
    np.testing.assert_allclose(network.prototypes.vectors, means, atol=1e-5)
