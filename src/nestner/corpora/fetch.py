"""Downloads a corpus's files into a cache, checks them, and copies them out."""

import logging
import os
from hashlib import sha1
from http.client import HTTPException
from pathlib import Path
from urllib.parse import quote
from urllib.request import urlopen

from platformdirs import user_cache_path

from nestner.corpora.catalogue import Corpus, File
from nestner.errors import PlacedError
from nestner.files import explained, replacing
from nestner.terminal import progress_bar

logger = logging.getLogger(__name__)

_HOST = "https://raw.githubusercontent.com"
_TIMEOUT = 60
# Far more than any file here has. A longer reply fails its checksum.
_MAX_BYTES = 2**27


def fetch(corpus: Corpus, out: Path, *, mirror: str | None) -> list[Path]:
    """Write nothing until all is in the cache. The result is the path of each split."""
    host = (mirror or _HOST).rstrip("/")
    if not host.startswith(("http://", "https://")):
        raise PlacedError(host, "Give a mirror that begins with http(s)://.")
    logger.info("%s", corpus.terms)
    wanted = [file for file in corpus.files if not _holds(out / file.target, file)]
    for path in (out / file.target for file in wanted if (out / file.target).exists()):
        raise PlacedError(path, "Another file is already here. Move it, or name another --out.")

    cache = Path(os.environ.get("NESTNER_CACHE") or user_cache_path("nestner")) / "corpora"
    missing = [file for file in wanted if not _holds(cache / file.checksum, file)]
    logger.info("Downloading %d of %d files.", len(missing), len(corpus.files))
    with progress_bar() as bar:
        for file in bar.track(missing, description="Downloading"):
            content = _download(f"{host}/{corpus.source}/{quote(Path(file.target).name)}", file)
            with replacing(cache / file.checksum) as cached:
                cached.write(content)
    for file in wanted:
        with replacing(out / file.target) as copy:
            copy.write((cache / file.checksum).read_bytes())
    return list(dict.fromkeys(out / Path(file.target).parts[0] for file in corpus.files))


def blob_id(content: bytes) -> str:
    return sha1(b"blob %d\0" % len(content) + content).hexdigest()


def _holds(path: Path, file: File) -> bool:
    with explained(path):
        return path.is_file() and blob_id(path.read_bytes()) == file.checksum


def _download(url: str, file: File) -> bytes:
    remedy = "Repeat the command, which keeps the files that it has, or name a --mirror."
    try:
        with urlopen(url, timeout=_TIMEOUT) as response:
            content: bytes = response.read(_MAX_BYTES)
    except (OSError, HTTPException, ValueError) as error:
        raise PlacedError(url, f"The download failed: {error}. {remedy}") from None
    if blob_id(content) != file.checksum:
        raise PlacedError(url, f"This is not the pinned file: its checksum differs. {remedy}")
    return content
