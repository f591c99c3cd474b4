"""Every span up to a width, and its vector (eq. 2-5)."""

import torch
from torch import Tensor


class SpanGrid:
    """The spans of a batch. Cell `[b, t, w]` is the words `t` to `t + w` of window `b`."""

    def __init__(self, *, states: Tensor, lengths: Tensor, owned: Tensor, max_width: int) -> None:
        """`states` is `[batch, words, hidden]`, `lengths` `[batch]` and `owned` `[batch, 2]`."""
        self.states = states
        self._max_width = max_width
        n_words = states.shape[1]
        first = torch.arange(n_words, device=states.device)[:, None]
        last = first + torch.arange(max_width, device=states.device)
        self._last = last.clamp(max=n_words - 1)

        #: `[batch, words, widths]`: whether the cell is a span that its window answers for.
        self.valid = (
            (last < lengths[:, None, None])
            & (first >= owned[:, 0, None, None])
            & (first < owned[:, 1, None, None])
        )

    def pooled(self, values: Tensor) -> Tensor:
        """Each cell's maximum `[batch, words, widths, size]` of `values` `[batch, words, size]`."""
        pools = [values]
        for extra in range(1, self._max_width):
            pools.append(_maximum(pools[-1], values.index_select(1, self._last[:, extra])))
        return torch.stack(pools, dim=2)

    def at_last_word(self, values: Tensor) -> Tensor:
        """Spread `[batch, words, size]` to `[batch, words, widths, size]` by each span's end."""
        spread = values.index_select(1, self._last.flatten())
        return spread.reshape(*self.valid.shape, values.shape[2])

    def vectors(self, cells: Tensor, *, use_boundary: bool) -> Tensor:
        """The vectors `[spans, span]` of `cells` `[spans, 3]`."""
        states = self.states.flatten(0, 1)
        first, extra = cells[:, 0] * self.states.shape[1] + cells[:, 1], cells[:, 2]
        pooled = self._pool_spans(first, extra)
        if not use_boundary:
            return pooled
        # Unlike indexing, index_select sums its gradient in a fixed order: a seed gives one result.
        edges = states.index_select(0, first), states.index_select(0, first + extra)
        return torch.cat([pooled, *edges], dim=1)

    def _pool_spans(self, first: Tensor, extra: Tensor) -> Tensor:
        """Two runs of 1, 2, 4... words cover any span, so only such runs are pooled throughout."""
        runs = [self.states]
        while 2 ** len(runs) < self._max_width:
            following = self._last[:, 2 ** (len(runs) - 1)]
            runs.append(_maximum(runs[-1], runs[-1].index_select(1, following)))
        levels = [max(extra.bit_length() - 1, 0) for extra in range(self._max_width)]
        level, length = first.new_tensor([[one, 2**one] for one in levels])[extra].unbind(1)
        table = torch.stack(runs, dim=2).flatten(0, 2)
        starts = first, first + extra + 1 - length
        return _maximum(*(table.index_select(0, start * len(runs) + level) for start in starts))


def _maximum(one: Tensor, other: Tensor) -> Tensor:
    if not one.requires_grad:
        return torch.maximum(one, other)
    return one + (other - one).relu()  # Its gradient costs far less than torch.maximum's.
