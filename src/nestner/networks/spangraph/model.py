"""The whole network: encoder, filter, prototype graph and classifier."""

from typing import ClassVar

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from nestner.codecs.span import SpanSpec
from nestner.networks.spangraph.attention import PrototypeGraph
from nestner.networks.spangraph.encoder import WordEncoder
from nestner.networks.spangraph.filter import SpanFilter
from nestner.networks.spangraph.prototypes import Prototypes
from nestner.networks.spangraph.spans import SpanGrid
from nestner.networks.words import Tensors


class SpanGraph(nn.Module):
    #: The axes that vary, of every input and output.
    AXES: ClassVar[dict[str, tuple[str, ...]]] = {
        "lengths": ("batch",),
        "owned": ("batch",),
        "cut": ("batch_or_1", "words_or_1", "widths_or_1"),
        "word_ids": ("batch", "words"),
        "form_ids": ("batch", "words"),
        "spellings": ("forms", "characters"),
        "gazetteers": ("batch", "words"),
        "subword_ids": ("rows", "subwords"),
        "subword_mask": ("rows", "subwords"),
        "pieces": ("batch", "words", "pieces"),
        "filter_scores": ("batch", "words"),
        "spans": ("spans",),
        "vectors": ("spans",),
        "probabilities": ("spans",),
    }

    def __init__(self, *, spec: SpanSpec, transformer: PreTrainedModel | None) -> None:
        super().__init__()
        config = self.config = spec.config
        self.max_width = spec.max_width
        self.encoder = WordEncoder(spec=spec, transformer=transformer)
        self.filter = self.prototypes = self.graph = None
        if config.use_filter:
            self.filter = SpanFilter(
                hidden_size=config.hidden_size,
                size=config.filter_size,
                use_boundary=config.use_boundary and config.use_filter_boundary,
                projects_first=config.filter_projects_first,
            )
        span_size = config.hidden_size * (3 if config.use_boundary else 1)
        if config.prototypes != "none":
            self.prototypes = Prototypes(n_labels=len(spec.labels), size=span_size)
        if config.prototypes == "graph":
            self.graph = PrototypeGraph(
                span_size=span_size,
                size=config.graph_size,
                n_layers=config.n_layers,
                n_heads=config.n_heads,
                is_dynamic=config.attention == "dynamic",
                use_residual=config.use_residual,
                dropout=config.graph_dropout,
            )
        added_size = {"graph": config.graph_size, "nearest": span_size, "none": 0}
        self.classifier = nn.Sequential(
            nn.Dropout(config.classifier_dropout),
            nn.Linear(span_size + added_size[config.prototypes], config.classifier_size),
            nn.GELU(),
            nn.Linear(config.classifier_size, len(spec.classes)),
        )

    def forward(self, inputs: Tensors) -> dict[str, Tensor]:
        """Classify the spans whose filter score reaches `cut`. `spans` are their grid cells."""
        grid, _ = self.enumerate_spans(inputs)
        if self.filter:
            filter_scores = self.filter(grid)
            passed = grid.valid & (filter_scores >= inputs["cut"])
        else:
            filter_scores = torch.zeros_like(grid.valid, dtype=torch.float)
            passed = grid.valid
        cells = passed.nonzero()
        vectors = self.span_vectors(grid, cells)
        # A spare span rides along, so the exported classifier never runs on empty tensors.
        spare = nn.functional.pad(vectors, (0, 0, 0, 1))
        return {
            "filter_scores": filter_scores,
            "spans": cells,
            "vectors": vectors,
            "probabilities": self.classify(spare).softmax(dim=1)[:-1],
        }

    def enumerate_spans(self, inputs: Tensors) -> tuple[SpanGrid, Tensor | None]:
        """The grid of spans, and the logits of any part-of-speech tagger."""
        states, pos_logits = self.encoder(inputs)
        grid = SpanGrid(
            states=states,
            lengths=inputs["lengths"],
            owned=inputs["owned"],
            max_width=self.max_width,
        )
        return grid, pos_logits

    def span_vectors(self, grid: SpanGrid, cells: Tensor) -> Tensor:
        return grid.vectors(cells, use_boundary=self.config.use_boundary)

    def classify(self, spans: Tensor) -> Tensor:
        """`[spans, span]` to logits `[spans, classes]` (eq. 16-17)."""
        if self.prototypes and self.graph:
            spans = torch.cat([spans, self.graph(spans, self.prototypes.vectors)], dim=1)
        elif self.prototypes:
            spans = torch.cat([spans, self.prototypes.nearest(spans)], dim=1)
        logits: Tensor = self.classifier(spans)
        return logits
