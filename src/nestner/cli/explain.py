import json
import re
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from nestner.cli.options import AsJson, Model
from nestner.cli.reading import Reader, with_reader
from nestner.errors import NestnerError
from nestner.files import STANDARD_STREAM, read_text
from nestner.terminal import printable

if TYPE_CHECKING:
    from nestner.analysis.explain import Explanation

_N_SHOWN = 8


@with_reader
def explain(
    text: Annotated[str, Argument(help="The text, or - for standard input.")],
    model: Model = None,
    span: Annotated[
        str | None, Option(metavar="START:END", help="Why these characters are no entity.")
    ] = None,
    examples: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="Annotated data with similar mentions. May be repeated."),
    ] = None,
    as_json: AsJson = False,
    *,
    reader: Reader,
) -> None:
    """Say why a model finds each entity of a text, or why it misses one."""
    from nestner.analysis import explain as analysis
    from nestner.hub import locate
    from nestner.recognizer import open_model

    offsets = re.fullmatch(r"\s*([0-9]{1,12})\s*:\s*([0-9]{1,12})\s*", span or "")
    if span is not None and not offsets:
        raise NestnerError(f"--span {span} is not two offsets. Write START:END, such as 4:16.")
    explanations = analysis.explain(
        open_model(locate(model)),
        read_text(STANDARD_STREAM) if text == "-" else text,
        span=(int(offsets[1]), int(offsets[2])) if offsets else None,
        examples=reader.annotated(*examples) if examples else None,
    )
    if as_json:
        print(json.dumps({"spans": list(map(asdict, explanations))}))
        return
    blocks = ["\n".join(map(printable, _lines(one))) for one in explanations]
    print("\n\n".join(blocks) or "No entity was found. Ask about one with --span START:END.")


def _lines(one: "Explanation") -> Iterator[str]:
    verdict = f"{one.label}, score {one.score:.2f}" if one.label else f"not found. {one.reason}"
    yield f"{one.text!r} at {one.start}:{one.end}: {verdict}"
    if one.runner_up:
        yield f"  Runner-up: {one.runner_up}"
    for name, values in {
        "Probability": one.probabilities,
        "Distance to prototype": one.distances,
    }.items():
        if values:
            cells = [f"{label} {value:.2f}" for label, value in values.items()]
            more = f", and {len(cells) - _N_SHOWN} more in --json" if len(cells) > _N_SHOWN else ""
            yield f"  {name}: {', '.join(cells[:_N_SHOWN])}{more}"
    for example in one.examples:
        yield f"  Like {example.label} ({example.distance:.2f}), {example.place}: {example.context}"
    for node in one.nodes:
        yield f"  {node.change:+.3f} without {node.kind}: {node.name}"
