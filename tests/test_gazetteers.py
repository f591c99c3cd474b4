"""Lists of names, and their matches."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nestner import NestnerError
from nestner.codecs.gazetteers import PLACES, Gazetteers, read_gazetteers
from nestner.segment import split_words


def matches(folder, text, one_word_names=False):
    gazetteers = Gazetteers(*read_gazetteers(folder, one_word_names=one_word_names))
    forms, names = split_words(text), list(itertools.product(gazetteers.spec.classes, PLACES))
    return [(forms[word], *names[at]) for word, at in np.argwhere(gazetteers.match(forms))]


def test_names_match_whatever_their_case_and_spacing(gazetteers):
    assert matches(gazetteers, "BANK OF PERU, Saint - Denis") == [
        ("BANK", "firm", "first"),
        ("OF", "firm", "inside"),
        ("PERU", "firm", "last"),
        ("PERU", "place", "whole"),
        ("Saint", "place", "first"),
        ("-", "place", "inside"),
        ("Denis", "place", "last"),
    ]


def test_the_papers_rule_keeps_names_without_spaces(gazetteers):
    found = matches(gazetteers, "Bank of Peru, New York, Saint-Denis", one_word_names=True)
    assert [form for form, _, _ in found] == ["Peru", "Saint", "-", "Denis"]


def test_a_list_reads_alike_however_it_was_saved(tmp_path):
    (tmp_path / "a.TXT").write_bytes("\ufeffZoe\u0308\t\r\n\r\n  New  York \rStraße".encode())
    found = matches(tmp_path, "Zoë New York STRASSE")
    assert [form for form, _, _ in found] == ["Zoë", "New", "York", "STRASSE"]


names = st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=4), min_size=1, max_size=6)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.tuples(names, names), st.lists(st.sampled_from("abcd"), max_size=12))
def test_matching_equals_trying_every_name_everywhere(tmp_path_factory, lists, forms):
    folder = tmp_path_factory.mktemp("lists")
    expected = np.zeros((len(forms), 2, len(PLACES)), bool)
    for index, own in enumerate(lists):
        (folder / f"{index}.txt").write_text("\n".join(map(" ".join, own)))
        for name, start in itertools.product(own, range(len(forms))):
            if forms[start : start + len(name)] == name:
                places = ["first", *["inside"] * (len(name) - 2), "last"] if name[1:] else ["whole"]
                for at, place in enumerate(places, start):
                    expected[at, index, PLACES.index(place)] = True
    found = Gazetteers(*read_gazetteers(folder, one_word_names=False)).match(forms)
    assert found.tolist() == expected.reshape(len(forms), 8).tolist()


def test_what_is_not_read_is_reported(tmp_path, caplog):
    (tmp_path / "a.txt").write_text("Peru\n" + "word " * 33)
    (tmp_path / "b.csv").write_text("Oslo")
    assert matches(tmp_path, "Oslo Peru") == [("Peru", "a", "whole")]
    assert "a.txt:2: Left out 1 names of over 32 words" in caplog.text
    assert "not b.csv" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"Peru", "0 .txt files"),
        ("a.txt", b"\n", "no name to match"),
        ("a.txt", b"Peru\nOslo\t3143244", "a.txt:2: A tab suggests columns"),
        ("a.txt", b"Per\xfa", "a.txt:1: This is not UTF-8"),
    ],
)
def test_a_fault_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(NestnerError, match=message):
        read_gazetteers(tmp_path, one_word_names=False)
