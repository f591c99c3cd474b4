"""The fast paths give what the plain ones do."""

import itertools
import json
import shutil
import subprocess
import sys
import threading

import numpy as np
import onnxruntime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import HARD_CASES, STORED, found

import nestner
from nestner import Document, NestnerError
from nestner.runtime import OnnxBackend
from nestner.segment import find_words, split_words
from nestner.training import quantise, shrink

TEXTS = [case.text for case in HARD_CASES]
ENCODER_MODEL = STORED / "span-1-encoder"


def scores(documents):
    return [[(e.start, e.end, e.label, e.score) for e in one.entities] for one in documents]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text(st.characters(max_codepoint=127)) | st.text(), max_size=6), st.booleans())
def test_words_are_the_same_whether_or_not_their_piece_is_ascii(parts, is_long):
    text = ("x" * 45 + " \x1c\x1f\x0b\x00_ " * 150 * is_long).join(parts)
    words = find_words(Document(text))
    assert words.forms == split_words(text)
    assert words.forms == [text[a:b] for a, b in zip(words.starts, words.ends, strict=True)]


@pytest.mark.parametrize("name", ["span-1", "span-1-encoder", "word-1"])
def test_threads_change_nothing(name):
    texts = [*TEXTS * 20, " ".join(TEXTS * 20), ""]
    one, three = (scores(nestner.load(STORED / name, n_threads=n).pipe(texts)) for n in (1, 3))
    assert one == three
    assert any(one)


@pytest.mark.parametrize("name", ["span-1", "span-1-encoder", "word-1", None])
def test_a_short_argument_is_tagged_as_the_optimised_graph_tags_it(run, name):
    model, text = name and STORED / name, " ".join(TEXTS[:4])
    printed = json.loads(run("tag", text, *(["--model", model] if name else [])))["entities"]
    [expected] = scores([nestner.load(model)(text)])
    assert expected
    assert [(e["start"], e["end"], e["label"]) for e in printed] == [e[:3] for e in expected]
    assert [e["score"] for e in printed] == pytest.approx([e[3] for e in expected], abs=2e-4)


@pytest.mark.parametrize("n_threads", [1, 3])
def test_a_long_text_read_a_few_windows_at_a_time_keeps_its_entities(model, n_threads, monkeypatch):
    texts = ["Ana", "", " ".join(TEXTS * 5), "", *TEXTS]
    recognizer = nestner.load(model, n_threads=n_threads)
    at_once = list(recognizer.pipe(texts))
    monkeypatch.setattr("nestner.recognizer._RUN_WINDOWS", 3)
    assert list(recognizer.pipe(texts)) == at_once
    assert len(at_once[2].entities) > 20


def test_a_pipe_that_is_dropped_leaves_no_threads(model):
    before = set(threading.enumerate())
    documents = nestner.load(model, n_threads=3).pipe(itertools.cycle(TEXTS))
    next(documents)
    started = set(threading.enumerate()) - before
    del documents
    for thread in started:
        thread.join(timeout=10)
    assert started
    assert not any(thread.is_alive() for thread in started)


@pytest.mark.parametrize("n_threads", [1, 3])
def test_every_text_before_a_bad_one_is_tagged(model, n_threads):
    documents = nestner.load(model, n_threads=n_threads).pipe([*["Ana"] * 600, None, "Ana"])
    assert len(list(itertools.islice(documents, 600))) == 600
    with pytest.raises(NestnerError, match="must be a str"):
        next(documents)


def test_a_thread_that_outlives_the_main_one_can_tag(model):
    program = f"""
import threading, nestner
recognizer = nestner.load({str(model)!r}, n_threads=2)
def work():
    threading.main_thread().join()
    print(recognizer("Ana").entities[0].label)
threading.Thread(target=work).start()
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "PER\n"


@pytest.mark.parametrize("n_threads", [0, -1, 1.5])
def test_a_wrong_number_of_threads_is_refused(model, n_threads):
    with pytest.raises(NestnerError, match="whole number"):
        nestner.load(model, n_threads=n_threads)


def test_a_gpu_provider_is_asked_for_first(model, monkeypatch):
    asked, session = [], onnxruntime.InferenceSession

    def on_the_cpu(graph, options, providers):
        asked.extend(providers)
        return session(graph, options, providers[-1:])

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "InferenceSession", on_the_cpu)
    assert found(nestner.load(model)("Ana")) == [("Ana", "PER")]
    assert asked == [("CUDAExecutionProvider", {"use_tf32": 0}), "CPUExecutionProvider"]


def test_an_exported_model_tags_alike_without_its_weights(run, model, recognizer, tmp_path):
    run("export", "--model", model, "--out", "small")
    assert not (tmp_path / "small/model.safetensors").exists()
    assert scores(nestner.load("small").pipe(TEXTS)) == scores(recognizer.pipe(TEXTS))
    with pytest.raises(NestnerError, match="can tag but not be trained"):
        nestner.train(HARD_CASES, "further", init="small")


@pytest.fixture
def dev(tmp_path, news):
    """What the stored model finds, so that its F1 in full precision is 100."""
    nestner.write(nestner.load(ENCODER_MODEL).pipe(news[:40]), tmp_path / "dev.jsonl")
    return tmp_path / "dev.jsonl"


def test_int8_tags_the_same_in_any_batch(run, dev, news, tmp_path, monkeypatch):
    monkeypatch.setattr(shrink, "MAX_INT8_LOSS", 5)
    run("export", "--model", ENCODER_MODEL, "--out", "small", "--int8", "--dev", dev)
    assert b"MatMulInteger" in (tmp_path / "small/model.onnx").read_bytes()
    assert "100.00 in full precision" in (tmp_path / "small/README.md").read_text()
    small, texts = nestner.load("small"), [document.text for document in news[:40]]
    assert scores(small.pipe(texts)) == scores(map(small, texts))
    run("tag", TEXTS[0], "--model", "small", "--output", "one.jsonl")
    assert scores(nestner.read("one.jsonl")) == scores([small(TEXTS[0])])
    with pytest.raises(NestnerError, match="in full precision"):
        run("export", "--model", "small", "--out", "smaller", "--int8", "--dev", dev)


def test_in_int8_a_row_of_huge_numbers_does_not_blur_the_others():
    from onnx import TensorProto, helper, numpy_helper

    weights, rows = np.random.default_rng(0).normal(size=(2, 32, 32)).astype(np.float32)
    rows[0] *= 1000
    rows[1] = 0
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [32, 32]) for name in "xy")
    product = helper.make_node("MatMul", ["x", "w"], ["y"], "product")
    graph = helper.make_graph([product], "g", [x], [y], [numpy_helper.from_array(weights, "w")])
    network = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)
    small = quantise.quantised(network.SerializeToString())
    assert b"MatMulInteger" in small
    np.testing.assert_allclose(
        OnnxBackend(small)({"x": rows})["y"][1:], rows[1:] @ weights, atol=0.4
    )


def test_int8_that_costs_too_much_is_refused(run, dev, model, tmp_path, monkeypatch):
    import onnx

    def spoiled(graph):
        network = onnx.load_from_string(graph)
        for tensor in network.graph.initializer:
            if tensor.name.endswith("words.table.weight"):
                tensor.raw_data = bytes(len(tensor.raw_data))
        return network.SerializeToString()

    monkeypatch.setattr(quantise, "quantised", spoiled)
    earlier = shutil.copytree(model, tmp_path / "small")
    with pytest.raises(NestnerError, match="can be trained"):
        run("export", "--model", ENCODER_MODEL, "--out", earlier)
    (earlier / "model.safetensors").unlink()
    with pytest.raises(NestnerError, match="loss of over 0.3"):
        run("export", "--model", ENCODER_MODEL, "--out", earlier, "--int8", "--dev", dev)
    assert (earlier / "model.onnx").read_bytes() == (model / "model.onnx").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "small", "--int8"], "together"),
        (["--out", "small", "--int8", "--dev", "dev.jsonl"], "with a transformer"),
        (["--out", STORED / "span-1"], "change the original"),
    ],
)
def test_a_wrong_export_is_refused(run, dev, arguments, message):
    with pytest.raises(NestnerError, match=message):
        run("export", "--model", STORED / "span-1", *arguments)
