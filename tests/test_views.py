"""Words, windows, subwords and decoding, against plain oracles."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

from nestner import Document
from nestner.codecs.subwords import Subwords
from nestner.decode import Candidate, decode
from nestner.segment import LONGEST_WORD, Window, cut_windows, find_words, guess_breaks
from nestner.training.span.encoders import load_encoder

seeded = settings(derandomize=True, deadline=None)


@seeded
@given(st.text())
def test_words_hold_all_that_is_not_blank(text):
    words = find_words(Document(text))
    assert [text[s:e] for s, e in zip(words.starts, words.ends, strict=True)] == words.forms
    assert "".join("".join(words.forms).split()) == "".join(
        text.replace("\u200b", "").replace("\ufeff", "").split()
    )


@pytest.mark.parametrize(
    ("text", "forms"),
    [
        ("anti-CD28,", ["anti", "-", "CD28", ","]),
        ("Zoe\u0308 👍🏽", ["Zoe\u0308", "👍🏽"]),
        ("在上海IBM", ["在", "上", "海", "IBM"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("x" * (LONGEST_WORD + 1), ["x" * LONGEST_WORD, "x"]),
    ],
)
def test_words(text, forms):
    assert find_words(Document(text)).forms == forms


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_blank_line_ends_a_sentence_and_a_line_break_does_not(line_end):
    text = (
        "😀 Title\n \nBank of\nPeru fell. Roe v. Wade, 42 U.S.C. § 1983 and anti-E. coli did not."
    )
    text = text.replace("\n", line_end)
    words = find_words(Document(text))
    assert [words.forms[index] for index in guess_breaks(text, words, "en")] == ["Bank", "Roe"]


def test_a_long_text_is_split_in_parts_at_the_same_places():
    text = "李明在上海工作。" * 5000
    assert guess_breaks(text, find_words(Document(text)), "en") == list(range(8, len(text), 8))


@seeded
@given(st.integers(1, 400), st.integers(1, 128))
def test_one_window_owns_and_holds_each_span(length, max_width):
    words = find_words(Document("a " * (length + 10)))
    windows = list(cut_windows(words, (5, 5 + length), max_width))
    assert [start for window in windows for start in window.owned] == list(range(5, 5 + length))
    for window in windows:
        assert 5 <= window.start <= window.owned[0]
        assert min(window.owned[-1] + max_width, 5 + length) <= window.end <= 5 + length


@pytest.mark.parametrize("kind", ["wordpiece", "byte-level"])
def test_every_subword_reaches_its_word_though_the_encoder_is_outgrown(encoders, kind):
    _, spec = load_encoder(encoders[kind])
    tokenizer = Tokenizer.from_str(spec.tokenizer_json)
    words = find_words(Document("The Bank of Peru interrelates 😀 data . " * 10))
    windows = [Window(words, 8, 11, range(8, 11)), Window(words, 0, 80, range(80))]
    arrays = Subwords(spec, context_words=2).encode(windows)

    rows = arrays["subword_ids"]
    assert len(rows) > len(windows)
    assert rows.shape[1] <= spec.max_length
    assert rows[0][arrays["subword_mask"][0] == 1].tolist() == (
        tokenizer.encode(" data . The Bank of Peru interrelates").ids
    )
    for window, pieces in zip(windows, arrays["pieces"], strict=True):
        for form, own in zip(window.forms, pieces, strict=False):
            expected = tokenizer.encode(f" {form}", add_special_tokens=False).ids
            assert rows.flatten()[own[own > 0] - 1].tolist() == expected


def clash(a, b, overlap):
    if overlap == "flat":
        return a.start < b.end and b.start < a.end
    crosses = a.start < b.start < a.end < b.end or b.start < a.start < b.end < a.end
    return overlap == "nested" and crosses


@seeded
@given(
    st.lists(st.tuples(st.integers(0, 10), st.integers(1, 6), st.sampled_from("AB")), unique=True),
    st.sampled_from(["flat", "nested", "any"]),
)
def test_decoding_equals_checking_every_pair(spans, overlap):
    scores = itertools.count(1, -0.001)
    ranked = [Candidate(start, start + width, label, next(scores)) for start, width, label in spans]
    expected = []
    for candidate in ranked:
        if not any(clash(candidate, taken, overlap) for taken in expected):
            expected.append(candidate)
    assert decode(ranked[::-1], overlap) == expected
