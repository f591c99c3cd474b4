"""Queues that turn concurrent requests into shared batches."""

import asyncio
from bisect import bisect_left
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Generic, TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")

#: Requests of up to so many characters share a lane, and the longer ones share the last.
LANE_SIZES = (5_000, 100_000)
# A batch takes no more requests once it has this many characters.
_BATCH_SIZE = 50_000


class BusyError(Exception):
    """The request's lane is full."""


class Lanes(Generic[Item, Answer]):
    """Runs `work` on a thread for each size of request, so a long one delays only its like."""

    def __init__(self, work: Callable[[list[Item]], list[Answer]], *, max_waiting: int) -> None:
        self._lanes = [_Lane(work, max_waiting) for _ in range(len(LANE_SIZES) + 1)]

    async def submit(self, items: list[Item], size: int) -> list[Answer]:
        return await self._lanes[bisect_left(LANE_SIZES, size)].submit(items, size)


class _Lane(Generic[Item, Answer]):
    def __init__(self, work: Callable[[list[Item]], list[Answer]], max_waiting: int) -> None:
        self._work, self._max_waiting = work, max_waiting
        self._thread = ThreadPoolExecutor(1)
        self._waiting: deque[tuple[list[Item], int, asyncio.Future[list[Answer]]]] = deque()
        self._draining: asyncio.Task[None] | None = None

    async def submit(self, items: list[Item], size: int) -> list[Answer]:
        if len(self._waiting) >= self._max_waiting:
            raise BusyError
        answer: asyncio.Future[list[Answer]] = asyncio.get_running_loop().create_future()
        self._waiting.append((items, size, answer))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await answer

    def _guarded(self, items: list[Item]) -> list[Answer]:
        try:
            return self._work(items)
        except Exception:
            raise
        except BaseException as panic:  # From a Rust library. It would end the lane.
            raise RuntimeError from panic

    async def _drain(self) -> None:
        while self._waiting:
            batch, total = [], 0
            while self._waiting and total < _BATCH_SIZE:
                items, size, answer = self._waiting.popleft()
                batch.append((items, answer))
                total += size
            await self._run(batch)

    async def _run(self, batch: list[tuple[list[Item], asyncio.Future[list[Answer]]]]) -> None:
        items = [item for own, _ in batch for item in own]
        try:
            results = iter(await asyncio.wrap_future(self._thread.submit(self._guarded, items)))
        except Exception as error:
            if len(batch) > 1:  # Only the request at fault should fail.
                for job in batch:
                    await self._run([job])
            elif not batch[0][1].done():
                batch[0][1].set_exception(error)
            return
        for own, answer in batch:
            values = list(islice(results, len(own)))
            if not answer.done():
                answer.set_result(values)
