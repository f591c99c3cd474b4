"""Runs the network on several batches at once, while the caller prepares and decodes others."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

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
    """Each item with its result, in order. Only `function` runs outside the calling thread.

    If `items` fails, the results of those before come first.
    """
    if n_threads == 1:
        yield from ((item, function(item)) for item in items)
        return
    pending: deque[tuple[Item, Future[Result]]] = deque()
    readable = UntilFailure(items)
    pool = ThreadPoolExecutor(n_threads)
    try:
        for item in readable:
            pending.append((item, _started(pool, function, item)))
            while pending and (pending[0][1].done() or len(pending) > _ITEMS_A_THREAD * n_threads):
                oldest, future = pending.popleft()
                yield oldest, future.result()
        while pending:
            oldest, future = pending.popleft()
            yield oldest, future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    readable.raise_failure()


class UntilFailure(Generic[Item]):
    """Holds back an iterable's error, so that its reader can finish what it has read."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._items = items
        self._failure: Exception | None = None

    def __iter__(self) -> Iterator[Item]:
        try:
            yield from self._items
        except Exception as error:
            self._failure = error

    def raise_failure(self) -> None:
        if self._failure:
            raise self._failure


def _started(
    pool: ThreadPoolExecutor, function: Callable[[Item], Result], item: Item
) -> Future[Result]:
    try:
        return pool.submit(function, item)
    except RuntimeError:  # A pool takes no work once the main thread has returned.
        future: Future[Result] = Future()
        future.set_result(function(item))
        return future
