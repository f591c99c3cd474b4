"""Fine-tunes a copy of a span network on a new type, held to the original on all else."""

import logging
import random
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch

from nestner import folder
from nestner.codecs.span import SpanCodec, SpanSpec
from nestner.codecs.vocabulary import UNKNOWN, Vocabulary
from nestner.document import Document
from nestner.errors import NestnerError
from nestner.networks.spangraph.lesson import LessonLoss
from nestner.networks.spangraph.loss import SpanLoss
from nestner.networks.spangraph.model import SpanGraph
from nestner.terminal import progress_bar
from nestner.training.backend import to_tensors
from nestner.training.card import taught_card
from nestner.training.devices import accelerated
from nestner.training.gold import align
from nestner.training.report import report
from nestner.training.schedule import Schedule
from nestner.training.span.augment import Augmenter
from nestner.training.span.build import stored_network, with_types
from nestner.training.span.decoys import Decoys
from nestner.training.span.examples import Example, collate, make_examples
from nestner.training.span.rehearsal import scramble_subwords, scramble_words
from nestner.training.span.store import export_network, with_prototypes
from nestner.training.trainee import stored_weights

logger = logging.getLogger(__name__)

_BATCH_WORDS = 256
_AUGMENTATION = 0.4
_DECOYS = 0.3
_OUTPUT_RATE = 5e-3
_HEAD_RATE = 5e-4
_WORD_RATE = 1e-2
_ENCODER_RATE = 5e-5
_TRANSFORMER_RATE = 1e-4


def give_lesson(
    documents: Sequence[Document], old_spec: SpanSpec, *, parent: Path, out: Path, n_steps: int
) -> None:
    corpus = list(map(align, documents))
    spec = with_types(old_spec, corpus)
    changes = {"augmentation": _AUGMENTATION, "batch_words": _BATCH_WORDS, "batch_sentences": None}
    # The original may come from other hardware.
    hardware = {"device": None, "mixed_precision": "no"}
    length = {"epochs": n_steps, "max_steps": n_steps}
    config = spec.config.model_copy(update={**changes, **hardware, **length})
    codec = SpanCodec(spec.model_copy(update={"config": config}))
    report("Examples", corpus, codec)
    examples = list(make_examples(corpus, codec))
    if not any(example.gold for example in examples):
        raise NestnerError("Every example is out of the model's reach, for the reasons above.")

    torch.manual_seed(config.seed)
    network = stored_network(parent, spec)
    _split_no_entity(network, n_old=len(old_spec.classes))
    _place_prototypes(network, examples, codec, n_old=len(old_spec.labels))
    _train(
        LessonLoss(network=network, original=stored_network(parent, old_spec), spec=spec),
        examples,
        codec,
    )
    spec = with_prototypes(spec, network.cpu())
    folder.write(
        out,
        spec=spec,
        graph=export_network(network, spec),
        weights=stored_weights(network),
        card=taught_card(spec, spec.labels[len(old_spec.labels) :], n_sentences=len(examples)),
    )
    logger.info("Saved to %s.", out)


@torch.no_grad()
def _split_no_entity(network: SpanGraph, *, n_old: int) -> None:
    """Start each new class as a small share of "no entity", which its mentions were until now."""
    output = network.classifier[-1]
    assert isinstance(output, torch.nn.Linear)
    output.weight[n_old:], output.bias[n_old:] = output.weight[0], output.bias[0] - 2


def _place_prototypes(
    network: SpanGraph, examples: Sequence[Example], codec: SpanCodec, *, n_old: int
) -> None:
    """Make each new prototype the mean of its mentions. The old ones have none, and stay."""
    if not network.prototypes:
        return
    objective = SpanLoss(network=network, spec=codec.spec).eval()
    network.prototypes.weights[n_old:] = 0
    for example in examples:
        if example.gold:
            batch = to_tensors(collate([example], codec), network)
            network.prototypes.absorb(*objective.mentions(batch), momentum=1.0)


def _train(objective: LessonLoss, examples: Sequence[Example], codec: SpanCodec) -> None:
    config, network = codec.spec.config, objective.network
    schedule = Schedule([len(example.window) for example in examples], config)
    augmenter, chance = Augmenter(examples, codec), random.Random(config.seed)
    batches = (
        batch for epoch in range(schedule.n_epochs) for batch in schedule.batches(epoch=epoch)
    )
    decoys = Decoys(examples)
    with accelerated(config) as accelerator, progress_bar() as bar:
        # Without dropout the two networks start alike. A GPU's LSTM learns only in training mode.
        for module in objective.to(accelerator.device).eval().modules():
            if isinstance(module, torch.nn.LSTM):
                module.train()
        if network.encoder.words:
            _free_only(network.encoder.words.table.weight, decoys.telling, codec.spec)
        optimizer = torch.optim.Adam(_groups(network), fused=True)
        rates = torch.optim.lr_scheduler.LambdaLR(optimizer, schedule.rate)
        for _, batch in zip(
            bar.track(range(schedule.n_steps), description="Teaching"), batches, strict=False
        ):
            own = [decoys.mixed_in(examples[index], _DECOYS, chance) for index in batch]
            arrays = augmenter.collate(own, chance)
            if codec.spec.words:
                scramble_words(arrays, len(codec.spec.words), chance)
            if transformer := network.encoder.transformer:
                scramble_subwords(arrays, transformer.model.config.vocab_size, chance)
            objective(to_tensors(arrays, network)).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), config.max_gradient_norm)
            optimizer.step()
            optimizer.zero_grad()
            rates.step()


def _free_only(table: torch.Tensor, words: Iterable[str], spec: SpanSpec) -> None:
    """Let just the vectors of `words` learn. The old types depend on all the others."""
    rows, is_free = Vocabulary(spec.words), torch.zeros_like(table[:, :1])
    is_free[sorted({rows[word] for word in words} - {UNKNOWN})] = 1
    table.requires_grad_().register_hook(is_free.mul)


def _groups(network: SpanGraph) -> list[dict[str, object]]:
    """The more of the old types' work a weight does, the slower it moves."""
    rates = dict.fromkeys(network.parameters(), _HEAD_RATE)
    for part, rate in [
        (network.encoder, _ENCODER_RATE),
        (network.encoder.transformer, _TRANSFORMER_RATE),
        (network.encoder.words, _WORD_RATE),
        (network.classifier[-1], _OUTPUT_RATE),
    ]:
        rates |= dict.fromkeys(part.parameters(), rate) if part else {}
    return [{"params": [one], "lr": rate} for one, rate in rates.items()]
