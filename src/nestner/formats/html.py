"""A page for people to read. It cannot be read back."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from nestner import bands
from nestner.document import Document
from nestner.files import replacing


def write(documents: Iterable[Document], path: Path, losses: Counter[str]) -> None:
    with replacing(path) as file:
        file.write(bands.page_head("Entities").encode())
        for document in documents:
            heading = "<hr>" if document.id is None else f"<h2>{bands.literal(document.id)}</h2>"
            file.write(f"{heading}{bands.draw(document)}\n".encode())
