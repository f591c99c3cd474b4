import json

import pytest
from support import NEWS, marked, saved

import nestner


@pytest.fixture
def check(cli):
    def run(*arguments):
        done = cli("check", *arguments, "--json")
        report = json.loads(done.stdout)
        assert done.returncode == bool(report["errors"])
        return report, [(one["kind"], one["place"]) for one in report["findings"]]

    return run


def test_it_counts_each_split_and_finds_what_they_share(check, tmp_path):
    shared = marked("The [ORG Bank of [LOC Peru]]")
    nestner.write(
        [shared] * 2 + [marked(f"[LOC Peru] {n} [ORG X]") for n in range(9)], tmp_path / "a.jsonl"
    )
    nestner.write([marked("Other"), shared], tmp_path / "b.conll")
    report, findings = check("a.jsonl", "b.conll")
    assert report["splits"][1] == {
        "path": "b.conll",
        "documents": 2,
        "words": 5,
        "entities": 2,
        "nested": 2,
        "discontinuous": 0,
        "types": {"ORG": 1, "LOC": 1},
        "widths": {"1": 1, "3": 1},
    }
    assert findings == [("duplicate_document", "a.jsonl:2"), ("shared_document", "b.conll:5")]


def test_every_fault_is_listed_with_its_line(check, tmp_path):
    saved(tmp_path, "a.txt", "Peruvian Ana met Ana in 上海市")
    lines = [
        "LOC 0 4\tPeru",
        "PER 8 12\t Ana",
        "PER 17 20\tAna",
        "PER 17 20\tAna",
        "per 9 12\tAna",
        "PER 0 3\tBob",
        "PER 90 93\tTom",
        "LOC 24 26\t上海",
    ]
    saved(tmp_path, "a.ann", "".join(f"T{n}\t{line}\n" for n, line in enumerate(lines)))
    report, findings = check("a.ann")
    assert findings == [
        ("bad_entity", "a.ann:6"),
        ("bad_entity", "a.ann:7"),
        ("duplicate", "a.ann:4"),
        ("cuts_word", "a.ann:1"),
        ("edge_space", "a.ann:2"),
        ("mixed_labels", "a.ann:5"),
        ("rare_type", "a.ann:1"),
        ("rare_type", "a.ann:2"),
        ("similar_types", "a.ann:5"),
        ("rare_type", "a.ann:5"),
    ]
    assert (report["errors"], report["warnings"]) == (2, 8)


def test_it_reads_on_past_bad_records_and_files_and_lists_stray_tags(check, tmp_path):
    saved(tmp_path, "a.xml", "<collection><document>")
    saved(tmp_path, "b.jsonl", '{"text": 1}\n{"text": "fine"}\n{')
    saved(tmp_path, "c.conll", "a B-X\nb I-Y\n\nc B-X\nd O\ne B-X\nf O\ng I-X\n")
    saved(tmp_path, "d.conll", "h I-X\ni B-X\nj O\nk I-Y\n")  # IOB1 has no strays.
    report, findings = check(".")
    assert sorted(one for one in findings if one[0] != "rare_type") == [
        ("bad_file", "a.xml:1"),
        ("bad_record", "b.jsonl:1"),
        ("bad_record", "b.jsonl:3"),
        ("stray_tag", "c.conll:2"),
        ("stray_tag", "c.conll:8"),
    ]
    assert report["splits"][0]["entities"] == 8


def test_the_report_is_plain_text_and_strict_fails_on_warnings(cli, tmp_path):
    saved(tmp_path, "a.jsonl", [{"text": "a", "label": [[0, 1, "\x1b[2J"]]}])
    done = cli("check", NEWS, "a.jsonl", "--strict")
    assert done.returncode == 1
    assert all(part in done.stdout for part in ["60 documents", "Widths", "rare type", "0 errors"])
    assert "\x1b" not in done.stdout
