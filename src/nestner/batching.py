"""Groups items of like length, so that little of a batch is padding."""

from collections.abc import Iterable, Iterator, Sequence


def batches_by_length(
    lengths: Sequence[int], order: Iterable[int], *, max_words: int, max_items: int | None = None
) -> Iterator[list[int]]:
    """Indices into `lengths`, at most `max_words` padded words a batch. Ties keep `order`."""
    batch: list[int] = []
    for index in sorted(order, key=lengths.__getitem__):
        if batch and ((len(batch) + 1) * lengths[index] > max_words or len(batch) == max_items):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
