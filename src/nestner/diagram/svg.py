"""Draws a word's graph as SVG: the words in a row, and the centre's tags in a row below."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rich.cells import cell_len

from nestner.codecs.word import Tag
from nestner.diagram.graph import Edge, Graph
from nestner.terminal import printable

_CHARACTER_WIDTH = 8.5
_LINE_HEIGHT = 18
_PADDING = 10
_GAP = 48
_TAG_DROP = 110
_FILLS = {"pos": "#cdeccf", "chunk": "#cdeccf", "gazetteer": "#fbeeb4", "case": "#cfe2f7"}
_INK = "#333"
_NOT_XML = re.compile("[\ufffe\uffff]")


class _Box(NamedTuple):
    """`x` is its middle and `y` its top."""

    x: float
    y: float
    lines: list[str]

    @property
    def width(self) -> float:
        return _width(self.lines)

    @property
    def height(self) -> float:
        return _LINE_HEIGHT * len(self.lines) + _PADDING


def draw(graph: Graph) -> str:
    tags = [edge.tail for edge in graph.edges if isinstance(edge.tail, Tag)]
    features = [f"{tag.kind}: {tag.name}" for tag in graph.features]
    word_lines = [
        [form, *(features if index == graph.centre else [])] for index, form in graph.words.items()
    ]
    tag_lines = [[tag.name] for tag in tags]
    width = max(_row_width(word_lines), _row_width(tag_lines))
    arcs = [edge for edge in graph.edges if not edge.type and isinstance(edge.tail, int)]
    top = _GAP / 2 + max(map(_rise, arcs), default=0)
    nodes: list[int | Tag] = [*graph.words, *tags]
    rows = [*_row(word_lines, top, width), *_row(tag_lines, top + _TAG_DROP, width)]
    boxes = dict(zip(nodes, rows, strict=True))
    height = max(box.y + box.height for box in rows) + _GAP / 2

    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width:g} {height:g}")
    svg.attrib |= {"width": f"{width:g}", "font-family": "monospace", "text-anchor": "middle"}
    _add(svg, "title", f"The graph of the word {graph.words[graph.centre]}")
    _add(svg, "rect", width="100%", height="100%", fill="white")
    for edge in graph.edges:
        _draw_edge(svg, edge, boxes[edge.head], boxes[edge.tail])
    for node, box in boxes.items():
        fill = _FILLS[node.kind] if isinstance(node, Tag) else "#f2f2f2"
        _draw_box(svg, box, fill=fill, is_centre=node == graph.centre)
    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"


def _width(lines: Sequence[str]) -> float:
    return _CHARACTER_WIDTH * max(map(cell_len, lines)) + 2 * _PADDING


def _row_width(row: Sequence[list[str]]) -> float:
    return sum(map(_width, row)) + _GAP * len(row)


def _row(row: Sequence[list[str]], y: float, page_width: float) -> Iterator[_Box]:
    steps = [_width(lines) + _GAP for lines in row]
    lefts = accumulate(steps, initial=(page_width - _row_width(row)) / 2)
    return (
        _Box(left + step / 2, y, own) for own, step, left in zip(row, steps, lefts, strict=False)
    )


def _rise(edge: Edge) -> float:
    """How far a star's edge arches over the words between its ends."""
    assert isinstance(edge.tail, int)
    return 18 * abs(edge.tail - edge.head)


def _draw_edge(svg: Element, edge: Edge, head: _Box, tail: _Box) -> None:
    if isinstance(edge.tail, Tag):
        path = f"M{head.x},{head.y + head.height} L{tail.x},{tail.y}"
        x, y = tail.x, tail.y + tail.height + 13
    elif edge.type:
        left, right, y = head.x + head.width / 2, tail.x - tail.width / 2, head.y + 14
        path = f"M{left},{y} H{right} m-7,-4 l7,4 l-7,4"
        x, y = (left + right) / 2, y - 7
    else:
        x, y = (head.x + tail.x) / 2, head.y - 2 * _rise(edge)
        path = f"M{head.x},{head.y} Q{x},{y} {tail.x},{tail.y}"
    _add(svg, "path", d=path, fill="none", stroke=_INK)
    if edge.type:
        _add(svg, "text", edge.type, x=x, y=y, fill=_INK, font_size=11)


def _draw_box(svg: Element, box: _Box, *, fill: str, is_centre: bool) -> None:
    place = {"x": box.x - box.width / 2, "y": box.y, "width": box.width, "height": box.height}
    _add(svg, "rect", "", **place, rx=8, fill=fill, stroke=_INK, stroke_width=3 if is_centre else 1)
    for number, line in enumerate(box.lines, start=1):
        y = box.y + number * _LINE_HEIGHT
        _add(svg, "text", line, x=box.x, y=y, font_size=14 if number == 1 else 12)


def _add(svg: Element, tag: str, text: str = "", **attributes: object) -> None:
    named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    SubElement(svg, tag, named).text = _NOT_XML.sub("\ufffd", printable(text))
