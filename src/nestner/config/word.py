"""The settings and presets of the word graphs."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from nestner.config.base import Config, Count, Layers, NetworkConfig, Size

Shape = Literal["star", "chain", "features"]
Scheme = Literal["io", "bioes"]


class WordNetworkConfig(NetworkConfig):
    method: Literal["autoencoder", "node2vec", "transe", "gcn"] = "gcn"
    shape: Shape = "features"
    radius: Annotated[int, Field(ge=1, le=16)] = 3
    scheme: Scheme = "io"
    tag_columns: bool = True
    unlabelled: str = ""
    hidden_size: Size = 128

    layer: Literal["convolution", "gated", "attention"] = "convolution"
    n_layers: Annotated[int, Field(ge=1, le=16)] = 4
    n_heads: Layers = 4
    use_spelling: bool = False
    n_spellings: Annotated[int, Field(ge=1, le=2**22)] = 2**14
    use_same_word: bool = False
    vector_size: Annotated[int, Field(ge=4, le=8192, multiple_of=4)] = 96

    @property
    def reach(self) -> int:
        """How many words away a neighbour can still tell on a word."""
        if self.method != "gcn":
            return self.radius
        return self.n_layers * (self.radius if self.shape == "star" else 1)

    @model_validator(mode="after")
    def _check_method(self) -> Self:
        for name in ("vectors", "use_spelling", "use_same_word", "layer"):
            is_changed = getattr(self, name) != WordNetworkConfig.model_fields[name].default
            if is_changed and self.method != "gcn":
                raise ValueError(
                    f"{name!r} is a setting of the gcn, not of {self.method}. "
                    "Leave it out, or use the preset word or word-gcn."
                )
        if self.layer == "attention" and self.hidden_size % self.n_heads:
            raise ValueError("'hidden_size' must be a multiple of 'n_heads'. Change one.")
        return self


class WordConfig(WordNetworkConfig, Config):
    node_epochs: Count = 8
    walk_return: Annotated[float, Field(ge=0.1, le=10)] = 1.0
    walk_away: Annotated[float, Field(ge=0.1, le=10)] = 1.0


_PAPER: dict[str, object] = {
    "largest_batch": 1024,
    "learning_rate": 4e-3,
    # Each word takes its likeliest class.
    "threshold": 0.1,
    "agreement": 0.0,
}

WORD_PRESETS: dict[str, dict[str, object]] = {
    "word": {
        "scheme": "bioes",
        "tag_columns": False,
        "use_spelling": True,
        "use_same_word": True,
        "layer": "attention",
        "n_layers": 5,
        "word_size": 48,
        "n_vectors": 300_000,
        "effort": 3.5,
        "largest_batch": 1024,
        "learning_rate": 4e-3,
        "word_dropout": 0.7,
    },
    "word-autoencoder": {**_PAPER, "method": "autoencoder", "shape": "star", "hidden_size": 256},
    "word-node2vec": {**_PAPER, "method": "node2vec", "shape": "star"},
    "word-transe": {**_PAPER, "method": "transe", "shape": "chain"},
    "word-gcn": {**_PAPER, "input_dropout": 0.1},
}
