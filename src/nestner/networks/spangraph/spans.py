"""Every span up to a width, and its vector (eq. 2-5)."""

import torch
from torch import Tensor


class SpanGrid:
    """The spans of a batch. Cell `[b, t, w]` is the words `t` to `t + w` of window `b`."""

    def __init__(self, *, states: Tensor, lengths: Tensor, owned: Tensor, max_width: int) -> None:
        """`states` is `[batch, words, hidden]`, `lengths` `[batch]` and `owned` `[batch, 2]`."""
        self.states = states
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

        pools = [states]
        for extra in range(1, max_width):
            word = states.index_select(1, self._last[:, extra])
            # Their maximum, with a gradient that costs far less than torch.maximum's.
            pools.append(pools[-1] + (word - pools[-1]).relu())
        #: `[batch, words, widths, hidden]`
        self.pooled = torch.stack(pools, dim=2)

    def at_last_word(self, values: Tensor) -> Tensor:
        """Spread `[batch, words, size]` to `[batch, words, widths, size]` by each span's end."""
        spread = values.index_select(1, self._last.flatten())
        return spread.reshape(*self.valid.shape, values.shape[2])

    def vectors(self, cells: Tensor, *, use_boundary: bool) -> Tensor:
        """The vectors `[spans, span]` of `cells` `[spans, 3]`."""
        _, n_words, n_widths = self.valid.shape
        first, extra = cells[:, 0] * n_words + cells[:, 1], cells[:, 2]
        # Unlike indexing, index_select sums its gradient in a fixed order: a seed gives one result.
        pooled = self.pooled.flatten(0, 2).index_select(0, first * n_widths + extra)
        if not use_boundary:
            return pooled
        states = self.states.flatten(0, 1)
        edges = states.index_select(0, first), states.index_select(0, first + extra)
        return torch.cat([pooled, *edges], dim=1)
