"""The docs' examples run, and their settings are the code's."""

import re
import shutil
from pathlib import Path

import pytest
from support import HARD_CASES

import nestner
from nestner.config.span import SpanConfig
from nestner.config.word import WordConfig

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    pattern = re.compile(f"```{language}\n(.*?)```", re.DOTALL)
    return [
        pytest.param(code, id=page.name)
        for page in PAGES
        for code in pattern.findall(page.read_text())
    ]


@pytest.mark.parametrize(("heading", "kind"), [("Span", SpanConfig), ("Word", WordConfig)])
def test_every_setting_is_listed_with_its_default(heading, kind):
    sections = (ROOT / "docs/settings.md").read_text().split("\n## ")
    page = "".join(one for one in sections if one.startswith(("Every", heading)))
    rows = re.findall(r"^\| `(\w+)` \| (?:`(.*?)`)?", page, re.M)
    assert sorted(name for name, _ in rows) == sorted(kind.model_fields)
    assert kind.model_validate(dict(rows)).model_dump() == kind().model_dump()


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(code, model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(model, "my-model")
    for name in ["train", "dev", "test", "articles/a"]:
        nestner.write(HARD_CASES, f"{name}.jsonl")
    before = {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()}
    exec(code, {})
    assert capsys.readouterr().out or before != {
        p: p.stat().st_mtime_ns for p in tmp_path.iterdir()
    }


@pytest.mark.parametrize("line", blocks("json"))
def test_json_examples_are_read(line, tmp_path):
    (tmp_path / "a.jsonl").write_text(line)
    assert next(nestner.read(tmp_path / "a.jsonl")).entities[0].text == "Bank of Peru"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        text = path.read_text() if anchor else ""
        headings = re.findall(r"^#+ (.*)", text.lower(), re.M)
        assert not anchor or anchor in [heading.replace(" ", "-") for heading in headings]
