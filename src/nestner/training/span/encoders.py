"""Hugging Face encoders."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import torch
import transformers
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedModel

from nestner.codecs.subwords import EncoderSpec
from nestner.config.base import Config
from nestner.errors import NestnerError
from nestner.training.devices import uses_gpu

# Longer rows cost more attention than a sentence and its neighbours repay.
_MAX_SUBWORDS = 512
# Turned off: on a CPU, dropout of attention weights rules out the fused kernel.
_ATTENTION_DROPOUTS = ("attention_probs_dropout_prob", "attention_dropout")


def load_encoder(name: str) -> tuple[PreTrainedModel, EncoderSpec]:
    """An encoder from a folder or the Hugging Face Hub."""
    try:
        with _quiet():
            tokenizer = AutoTokenizer.from_pretrained(name)
            config = AutoConfig.from_pretrained(name)
            config.update({key: 0.0 for key in _ATTENTION_DROPOUTS if hasattr(config, key)})
            model = AutoModel.from_pretrained(name, config=config, dtype=torch.float32)
    except (OSError, ValueError, ImportError) as error:
        raise NestnerError(
            f"Cannot load the encoder {name!r}: {str(error).strip().splitlines()[0]} "
            "Check the name and the network, or use the preset span-light, which downloads nothing."
        ) from None
    if model.config.is_encoder_decoder or not hasattr(tokenizer, "backend_tokenizer"):
        raise NestnerError(
            f"{name!r} is not a plain encoder with a tokenizer of the tokenizers library. "
            "Choose one such as BERT, RoBERTa or ModernBERT."
        )
    probe = tokenizer("a", return_special_tokens_mask=True)
    ids, is_special = probe["input_ids"], probe["special_tokens_mask"]
    # RoBERTa and its kin keep their first two positions for padding.
    n_positions = getattr(model.config, "max_position_embeddings", _MAX_SUBWORDS) - 2
    return model, EncoderSpec(
        tokenizer_json=tokenizer.backend_tokenizer.to_str(),
        config_json=json.dumps(model.config.to_dict() | {"_name_or_path": ""}),
        prefix=ids[: is_special.index(0)],
        suffix=ids[len(ids) - is_special[::-1].index(0) :],
        padding=tokenizer.pad_token_id or 0,
        mask=tokenizer.mask_token_id or tokenizer.unk_token_id or 0,
        max_length=min(n_positions, tokenizer.model_max_length, _MAX_SUBWORDS),
    )


def blank_encoder(spec: EncoderSpec) -> PreTrainedModel:
    """A stored model's encoder, awaiting its weights."""
    config = AutoConfig.for_model(**json.loads(spec.config_json))
    model: PreTrainedModel = AutoModel.from_config(config, dtype=torch.float32)
    return model


def suit_precision(model: PreTrainedModel, config: Config) -> None:
    """In bf16 on a CPU, the fused attention's gradient is several times slower than the plain."""
    if config.mixed_precision == "bf16" and not uses_gpu(config):
        model.set_attn_implementation("eager")


@contextmanager
def _quiet() -> Iterator[None]:
    """transformers warns of the heads that a bare encoder does not use."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(verbosity)
