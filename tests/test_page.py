"""The page, the report and `--to html`, in a real browser."""

import json
import os
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright
from support import SMALL, marked, serving

import nestner
from nestner import Document, Entity

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

SCRIPT = "<script>window.hacked=1</script>"
_MARKED = marked(
    "😀👩🏽‍🔬 The [PER governor of the [ORG Bank of [LOC Peru]]] spoke.\r\n\r\n"
    "زار الرئيس [ORG بنك [LOC مصر]] أمس.\r\n\r\n"
    f"Then {SCRIPT} met [BAD Ana]."
)
HOSTILE = replace(
    _MARKED, entities=[replace(e, label=e.label.replace("BAD", SCRIPT)) for e in _MARKED.entities]
)
#: The text under each band, and its label.
BANDS = """() => [...document.querySelectorAll(".band")].map((band) => {
    const copy = band.cloneNode(true);
    copy.querySelectorAll(".label").forEach((label) => label.remove());
    return [copy.textContent, band.querySelector(":scope > .label")?.textContent];
})"""


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    out = tmp_path_factory.mktemp("page") / "model"
    nestner.train(HOSTILE, out, dev=HOSTILE, preset="span-light", settings=SMALL | {"epochs": 30})
    with serving(out, NESTNER_TOKEN="sesame") as server:
        yield server.url


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, request):
    page = browser.new_page(viewport={"width": 900, "height": 700})
    errors = []
    page.on("pageerror", errors.append)
    yield page
    assert (errors, page.evaluate("window.hacked")) == ([], None)
    if folder := os.environ.get("NESTNER_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{request.node.name}.png")
    page.close()


def tag(page, url):
    """By keyboard alone."""
    page.goto(url)
    page.keyboard.press("Tab")
    page.keyboard.insert_text(HOSTILE.text)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_label("Token")).to_be_focused()
    page.keyboard.type("sesame\n")
    expect(page.get_by_role("status")).to_contain_text("6 of 6 entities")


def assert_drawn(page):
    assert page.evaluate(BANDS) == [[entity.text, entity.label] for entity in HOSTILE.entities]
    person, firm, place, bank, egypt, _ = (
        band.bounding_box() for band in page.locator(".band").all()
    )
    bottoms = [box["y"] + box["height"] for box in (place, firm, person)]
    assert bottoms[0] + 4 < bottoms[1] < bottoms[2] - 4
    # The inner entity is the outer's last word, which in Arabic lies on the left.
    assert egypt["x"] + egypt["width"] < bank["x"] + bank["width"] - 10


def test_the_page_draws_and_explains(page, url):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    tag(page, url)
    assert_drawn(page)
    page.get_by_role("button", name="Download").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#explanation h2")).to_have_text("Peru: LOC")
    page.locator(".label").last.click()
    expect(page.locator("#explanation h2")).to_have_text(f"Ana: {SCRIPT}")
    chosen, panel = (page.locator(name).bounding_box() for name in (".chosen", "#explanation"))
    assert chosen["y"] + chosen["height"] < panel["y"]
    assert all(one.startswith(url) for one in requests)


def test_a_dropped_file_is_filtered_and_downloaded_on_a_phone(page, url, tmp_path):
    page.set_viewport_size({"width": 340, "height": 700})
    tag(page, url)
    transfer = page.evaluate_handle(
        "(text) => { const t = new DataTransfer(); t.items.add(new File([text], 'a')); return t }",
        HOSTILE.text,
    )
    with page.expect_response("**/page/draw"):
        page.dispatch_event("body", "drop", {"dataTransfer": transfer})
    page.get_by_role("checkbox", name="LOC").uncheck()
    expect(page.locator(".label:visible")).to_have_count(4)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    download.value.save_as(tmp_path / "a.jsonl")
    [saved] = nestner.read(tmp_path / "a.jsonl")
    assert saved.text == HOSTILE.text
    assert saved.entities == [entity for entity in HOSTILE.entities if entity.label != "LOC"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 340

    least = sorted(entity.score for entity in saved.entities)[0]
    page.get_by_label("Least score").fill("1")
    assert least < 1
    expect(page.get_by_role("status")).not_to_contain_text("4 of 6")
    page.get_by_label("Least score").fill("0")


def test_a_file_that_is_not_text_is_refused(page, url):
    page.goto(url)
    file = {"name": "a.txt", "mimeType": "text/plain", "buffer": "Zoë".encode("cp1252")}
    page.get_by_label("Open a text file").set_input_files(file)
    expect(page.get_by_role("status")).to_contain_text("not UTF-8")


def test_a_written_page_and_a_notebook_draw_the_same(page, tmp_path):
    nestner.write(replace(HOSTILE, id=SCRIPT), tmp_path / "a.html")
    page.goto((tmp_path / "a.html").as_uri())
    assert_drawn(page)
    assert page.locator("h2").text_content() == SCRIPT
    page.goto("about:blank")
    page.set_content(HOSTILE._repr_html_())
    assert_drawn(page)


def test_crossing_and_discontinuous_entities_are_drawn_whole(page):
    parts = Entity(0, 7, "C", fragments=((0, 1), (6, 7)))
    page.set_content(
        Document("a b c d", [Entity(0, 3, "A"), Entity(2, 5, "B"), parts])._repr_html_()
    )
    expected = [["a b", "A"], ["a", "C"], ["b", None], [" c", "B"], ["d", "C"]]
    assert page.evaluate(BANDS) == expected


def test_the_report_shows_text_as_text(page, run, tmp_path):
    guesses = [replace(entity, score=0.8) for entity in HOSTILE.entities[:4]]
    guesses[0] = replace(guesses[0], label=SCRIPT)
    nestner.write(HOSTILE, "gold.jsonl")
    nestner.write(replace(HOSTILE, entities=guesses), "guess.jsonl")
    printed = run(
        "evaluate", "gold.jsonl", "--predicted", "guess.jsonl", "--report", "r.html", "--json"
    )
    assert json.loads(printed)["calibration_error"] == pytest.approx(0.05)
    page.goto((tmp_path / "r.html").as_uri())
    confusion = page.locator("table").nth(1).locator("tr")
    assert [row.locator("th, td").all_text_contents() for row in confusion.all()] == [
        ["", SCRIPT, "LOC", "ORG", "PER", "(wrong boundary)", "(missed)"],
        [SCRIPT, "", "", "", "", "", "1"],
        ["LOC", "", "1", "", "", "", "1"],
        ["ORG", "", "", "2", "", "", ""],
        ["PER", "1", "", "", "", "", ""],
        ["(spurious)", "", "", "", "", "", ""],
    ]
    expect(page.locator("svg")).to_have_count(2)
    expect(page.locator(".errors")).to_contain_text("missed “Ana”")
