"""The settings and presets of the span-prototype graph."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from nestner.config.base import Config, Layers, NetworkConfig, Overlap, Share, Size, Weight


class SpanNetworkConfig(NetworkConfig):
    use_words: bool = True

    use_characters: bool = True
    character_model: Literal["cnn", "lstm"] = "cnn"
    character_size: Size = 32
    spelling_size: Size = 128

    use_encoder: bool = True
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"

    use_pos: bool = False
    pos_size: Size = 50

    hidden_size: Size = 256
    n_lstm_layers: Layers = 1
    use_boundary: bool = True

    use_filter: bool = True
    use_filter_boundary: bool = True
    filter_projects_first: bool = False
    filter_size: Size = 64

    prototypes: Literal["graph", "nearest", "none"] = "graph"
    graph_size: Size = 64
    n_layers: Layers = 2
    n_heads: Layers = 4
    attention: Literal["static", "dynamic"] = "static"
    use_residual: bool = False

    @model_validator(mode="after")
    def _check_inputs(self) -> Self:
        if not (self.use_words or self.use_characters or self.use_encoder):
            raise ValueError(
                "The model has no input. Turn on use_words, use_characters or use_encoder."
            )
        if self.vectors and not self.use_words:
            raise ValueError("'vectors' is set but 'use_words' is off. Turn it on.")
        return self


class SpanConfig(SpanNetworkConfig, Config):
    overlap: Overlap | None = None

    encoder_learning_rate: Weight = 1.5e-4
    context_words: Annotated[int, Field(ge=0, le=512)] = 0
    freeze: Literal["nothing", "embeddings", "encoder"] = "embeddings"
    mentions: Literal["sentence", "alone"] = "sentence"

    negatives_per_word: Annotated[float, Field(gt=0)] = 0.25
    filter_recall: Annotated[float, Field(gt=0, le=1)] = 0.995
    focal_alpha: Share = 0.25
    focal_gamma: Weight = 2.0

    filter_weight: Weight = 1.0
    prototype_weight: Weight = 0.3
    classifier_weight: Weight = 1.0
    pos_weight: Weight = 0.3
    neighbour_weight: Weight = 0.0

    augmentation: Share | None = None

    @property
    def guesses_neighbours(self) -> bool:
        # A transformer, a tagger or a second layer would show each direction the answer.
        sees_ahead = self.use_encoder or self.use_pos or self.n_lstm_layers > 1
        return self.neighbour_weight > 0 and self.use_words and not sees_ahead


_PAPER: dict[str, object] = {
    "encoder": "google-bert/bert-large-cased",
    "freeze": "nothing",
    "context_words": 64,
    "character_model": "lstm",
    "character_size": 50,
    "spelling_size": 50,
    "use_pos": True,
    "hidden_size": 1024,
    "use_filter_boundary": False,
    "filter_size": 1024,
    "graph_size": 1024,
    "classifier_size": 1024,
    "max_width": 15,
    "threshold": 0.5,
    "agreement": 0.0,
    "augmentation": 0.0,
    "epochs": 40,
    "batch_words": 2048,
    "learning_rate": 3e-5,
    "encoder_learning_rate": 3e-5,
}

SPAN_PRESETS: dict[str, dict[str, object]] = {
    "span": {},
    "span-light": {
        "use_encoder": False,
        "filter_projects_first": True,
        "neighbour_weight": 0.04,
        "effort": 2.0,
        "learning_rate": 3e-3,
    },
    "span-large": {
        "encoder": "FacebookAI/roberta-base",
        "encoder_learning_rate": 7e-5,
        "learning_rate": 1e-3,
        "largest_batch": 768,
    },
    "paper-genia": {
        **_PAPER,
        "encoder": "dmis-lab/biobert-large-cased-v1.1",
        "max_width": 10,
        "batch_sentences": 6,
        "learning_rate": 5e-6,
        "encoder_learning_rate": 5e-6,
    },
    "paper-ace04": {**_PAPER, "batch_sentences": 10},
    "paper-ace05": {**_PAPER, "batch_sentences": 8},
}
