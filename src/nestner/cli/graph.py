from typing import Annotated, Literal

from typer import Argument, Option

from nestner.cli.options import Gazetteers, Output
from nestner.files import STANDARD_STREAM, replacing


def graph(
    text: Annotated[str, Argument(help="A sentence.")],
    word: Annotated[int, Option(metavar="N", help="The word, counted from 0.")],
    model: Annotated[
        str | None, Option(metavar="DIR", help="A word graph's folder, or its Hub id.")
    ] = None,
    gazetteers: Gazetteers = None,
    shape: Annotated[
        Literal["star", "chain", "features"] | None, Option(help="Default: the model's, or chain.")
    ] = None,
    output: Output = STANDARD_STREAM,
) -> None:
    """Draw one word's graph as SVG. Parts of speech and chunks need a model that reads them."""
    from nestner.diagram.sentence import word_graph
    from nestner.diagram.svg import draw
    from nestner.hub import locate

    path = None if model is None else locate(model)
    picture = draw(word_graph(text, word, model=path, gazetteers=gazetteers, shape=shape))
    with replacing(output) as file:
        file.write(picture.encode())
