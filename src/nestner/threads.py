"""Runs the network on several batches at once, while the caller prepares and decodes others."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Enough to keep the threads busy while the caller decodes a whole group of documents.
_ITEMS_A_THREAD = 4


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def mapped_ahead(
    function: Callable[[Item], Result], items: Iterable[Item], *, n_threads: int
) -> Iterator[tuple[Item, Result]]:
    """Each item with its result, in order. Only `function` runs outside the calling thread."""
    if n_threads == 1:
        yield from ((item, function(item)) for item in items)
        return
    pending: deque[tuple[Item, Future[Result]]] = deque()
    pool = ThreadPoolExecutor(n_threads)
    try:
        for item in items:
            pending.append((item, pool.submit(function, item)))
            while pending and (pending[0][1].done() or len(pending) > _ITEMS_A_THREAD * n_threads):
                oldest, future = pending.popleft()
                yield oldest, future.result()
        yield from ((item, future.result()) for item, future in pending)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
