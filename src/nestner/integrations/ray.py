"""Tagging on a Ray cluster. The driver's machine reads and writes, so no disk need be shared."""

import logging
import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from nestner import folder
from nestner.document import Document, at_least
from nestner.errors import NestnerError, PlacedError
from nestner.files import STANDARD_STREAM
from nestner.formats.options import Options
from nestner.formats.reading import check_source
from nestner.hub import locate
from nestner.integrations.shards import STATE, Shard, UnreadableError, find_shards, read_shard
from nestner.recognizer import open_packed
from nestner.validation import validated

logger = logging.getLogger(__name__)

# The unit of work, and what a worker's death costs.
_CHUNK_CHARACTERS = 200_000
_CHUNK_DOCUMENTS = 2_000
_N_READERS = 4
# Without a limit, a text that kills every worker would stall the job for ever.
_N_RETRIES = 5

Row = dict[str, Any]


@dataclass(frozen=True)
class Job:
    format: str | None
    #: The keywords of `nestner.read`.
    options: dict[str, Any]
    to_format: str | None
    min_score: float


def tag_on_cluster(
    address: str, model: str | None, source: Path | None, out: Path, job: Job
) -> None:
    to = job.to_format or "jsonl"
    if source is None or STANDARD_STREAM in (source, out) or to not in {"jsonl", "parquet"}:
        raise NestnerError(
            "--ray writes a folder of jsonl or parquet. Give --input PATH and --output DIR."
        )
    options = validated(Options, job.options | {"text_only": True}, noun="option")
    check_source(source, job.format)
    path = locate(model)
    files = folder.pack(path)
    recipe = folder.identity(path), job.format, job.options, job.min_score
    shards = find_shards(source, out, format=job.format, to=to, recipe=recipe)
    pending = [shard for shard in shards if not shard.is_done]
    logger.info("%d of %d files are already tagged.", len(shards) - len(pending), len(shards))
    n_failed = 0
    if pending:
        _connect(address)
        try:
            n_failed = _store(
                pending, _tagged_rows(pending, source.absolute(), files, job, options)
            )
        except ray.exceptions.RayError as error:
            raise NestnerError(
                f"The cluster failed: {str(error).strip().splitlines()[-1]} Finished files are "
                "kept. Mend the cause, and repeat the command."
            ) from None
        finally:
            ray.shutdown()
    if n_flawed := sum(shard.rejected.exists() for shard in shards):
        logger.warning("%d files have bad records, listed in %s/*.rejected.", n_flawed, out / STATE)
    if n_failed:
        raise NestnerError(
            f"{n_failed} files could not be read. Mend them, and repeat the command."
        )


def _store(shards: list[Shard], rows: Iterable[Row]) -> int:
    """Gives the number of files that could not be read."""
    n_failed = 0
    for index, own in groupby(rows, lambda row: row["shard"]):
        try:
            shards[index].store(item for row in own for item in pickle.loads(row["items"]))
            logger.info("Wrote %s (%d of %d).", shards[index].target, index + 1, len(shards))
        except UnreadableError as error:
            logger.error("%s", error)
            n_failed += 1
    return n_failed


def _connect(address: str) -> None:
    try:
        ray.init(address, logging_level=logging.WARNING)
    except (ConnectionError, ValueError, ray.exceptions.RayError) as error:
        raise NestnerError(
            f"Cannot join Ray at {address}: {str(error).splitlines()[0]} Run this on a node of "
            "the cluster, with the address that `ray start --head` printed."
        ) from None
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = False
    # Ray hands on a reader's rows in blocks of this size.
    context.target_max_block_size = _CHUNK_CHARACTERS
    logging.getLogger("ray.data").setLevel(logging.ERROR)


def _tagged_rows(
    shards: list[Shard], root: Path, files: dict[str, bytes], job: Job, options: Options
) -> Iterable[Row]:
    def read(row: Row) -> Iterator[Row]:
        items = read_shard(Path(row["path"]), root, job.format, options)
        return ({"shard": row["shard"], "items": pickle.dumps(one)} for one in _chunks(items))

    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    n_cores = max(int(ray.cluster_resources().get("CPU", 0)), 1)
    paths = [{"shard": index, "path": str(shard.source)} for index, shard in enumerate(shards)]
    rows: Iterable[Row] = (
        ray.data.from_items(paths, override_num_blocks=len(paths))
        .flat_map(
            read,
            compute=ray.data.TaskPoolStrategy(size=_N_READERS),
            num_cpus=0,
            scheduling_strategy=here,
        )
        .map(
            _Tagger,
            # Ray sends the one stored copy to each node that asks for it.
            fn_constructor_args=([ray.put(files)], job.min_score),
            compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=n_cores, max_size=n_cores),
            num_cpus=1,
            max_task_retries=_N_RETRIES,
        )
        .iter_rows()
    )
    return rows


def _chunks(items: Iterable[Document | PlacedError]) -> Iterator[list[Document | PlacedError]]:
    """At least one, so that an empty file has its output too."""
    chunk: list[Document | PlacedError] = []
    size = 0
    for item in items:
        if size >= _CHUNK_CHARACTERS or len(chunk) == _CHUNK_DOCUMENTS:
            yield chunk
            chunk, size = [], 0
        chunk.append(item)
        size += len(item.text) if isinstance(item, Document) else 0
    yield chunk


class _Tagger:
    def __init__(self, files: "list[ray.ObjectRef[dict[str, bytes]]]", min_score: float) -> None:
        self._model = open_packed(ray.get(files[0]), n_threads=1)
        self._min_score = min_score

    def __call__(self, row: Row) -> Row:
        items = pickle.loads(row["items"])
        tagged = self._model.tag(item for item in items if isinstance(item, Document))
        done = [
            at_least(self._min_score, next(tagged)) if isinstance(item, Document) else item
            for item in items
        ]
        return row | {"items": pickle.dumps(done)}
