"""One training run of the span family, from a corpus to a model folder."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

import safetensors.torch
import torch

from nestner import folder
from nestner.codecs.arrays import Arrays
from nestner.codecs.span import NO_CUT, SpanCodec, SpanSpec
from nestner.config import SpanConfig
from nestner.document import Document
from nestner.errors import NestnerError
from nestner.networks.spangraph.loss import SpanLoss
from nestner.networks.spangraph.model import SpanGraph
from nestner.scoring import evaluate, micro_scores
from nestner.segment import Window, find_words
from nestner.terminal import progress_bar
from nestner.training.augment import Augmenter
from nestner.training.backend import TorchBackend, to_tensors
from nestner.training.build import continued_model, new_model
from nestner.training.calibrate import calibrate
from nestner.training.card import model_card
from nestner.training.checkpoint import Checkpoint
from nestner.training.corpus import Corpus
from nestner.training.devices import accelerated
from nestner.training.examples import Example, collate, make_examples
from nestner.training.export import export
from nestner.training.gold import align
from nestner.training.loop import Loop
from nestner.training.report import report
from nestner.training.schedule import Schedule

logger = logging.getLogger(__name__)


def run(
    corpus: Corpus, config: SpanConfig, *, out: Path, parent: Path | None, resume: bool
) -> None:
    checkpoint = Checkpoint(out, fingerprint=repr((corpus.fingerprint(), config, parent)))
    saved_state = checkpoint.load(resume=resume)

    torch.manual_seed(config.seed)
    train = [align(document) for document in corpus.train]
    spec, network = continued_model(parent, train, config) if parent else new_model(train, config)
    codec = SpanCodec(spec)
    report("Train", train, codec)
    report("Dev", [align(document) for document in corpus.dev], codec)
    examples = list(make_examples(train, codec))
    if not any(example.gold for example in examples):
        raise NestnerError("Every training entity is out of reach. The reasons are listed above.")
    if spec.encoder:
        # An encoder that cannot be exported should fail now, not after hours.
        _export(network, spec)

    objective = SpanLoss(network=network, spec=spec)
    schedule = Schedule([len(example.window) for example in examples], config)
    augmenter = Augmenter(examples, codec)
    dev_sample = corpus.dev_sample()
    _announce(spec, schedule, n_sampled=len(dev_sample), n_dev=len(corpus.dev))

    def tag(dev: Sequence[Document]) -> tuple[SpanSpec, list[Document]]:
        return calibrate(spec, TorchBackend(network), dev, lowest_cut=float(objective.lowest_score))

    with accelerated(config) as accelerator:
        logger.info("Training on %s, %d threads.", accelerator.device, torch.get_num_threads())
        loop = Loop(
            objective=objective,
            pretrained=network.encoder.transformer,
            collate=lambda batch, chance: augmenter.collate([examples[i] for i in batch], chance),
            validate=lambda: micro_scores(dev_sample, tag(dev_sample)[1]),
            schedule=schedule,
            config=config,
            accelerator=accelerator,
            checkpoint=checkpoint,
        )
        if saved_state:
            loop.restore(saved_state)
        loop.run()
        _settle_prototypes(objective, examples, codec, schedule.batches(epoch=0))
        final_spec, tagged = tag(corpus.dev)

    scores = evaluate(corpus.dev, tagged)
    folder.write(
        out,
        spec=final_spec,
        graph=_export(network.cpu(), final_spec),
        weights=safetensors.torch.save({k: v.clone() for k, v in network.state_dict().items()}),
        card=model_card(final_spec, corpus, scores),
    )
    checkpoint.remove()
    logger.info("Saved epoch %d to %s. Dev F1 %.2f.", loop.best_epoch, out, 100 * scores.f1)


def _announce(spec: SpanSpec, schedule: Schedule, *, n_sampled: int, n_dev: int) -> None:
    logger.info("Spans of up to %d words, overlap=%s.", spec.max_width, spec.overlap)
    if n_shared := sum(len(labels) > 1 for labels in spec.classes):
        logger.info("Some spans bear several labels. All %d such sets are learned.", n_shared)
    logger.info(
        "%d epochs, %d steps, up to %d words a batch.",
        schedule.n_epochs,
        schedule.n_steps,
        schedule.batch_words,
    )
    if n_sampled < n_dev:
        logger.info("Each epoch is scored on %d dev documents, and the end on all.", n_sampled)


def _settle_prototypes(
    objective: SpanLoss, examples: Sequence[Example], codec: SpanCodec, batches: Iterable[list[int]]
) -> None:
    """Replace the running means by exact ones over the whole training set."""
    if not (prototypes := objective.eval().network.prototypes):
        return
    prototypes.weights.zero_()
    with progress_bar() as bar:
        for batch in bar.track(batches, description="Prototypes"):
            if own := [examples[index] for index in batch if examples[index].gold]:
                mentions = objective.mentions(to_tensors(collate(own, codec), objective))
                prototypes.absorb(*mentions, momentum=1.0)


def _export(network: SpanGraph, spec: SpanSpec) -> bytes:
    """Export with made-up text, so that the trace cannot keep any of the user's."""
    words = find_words(Document("The Bank of Peru (est. 1922) interrelates anti-CD28 data. " * 12))

    def batch(*lengths: int, cut: float) -> Arrays:
        windows = [Window(words, at, at + n, range(at, at + n)) for at, n in enumerate(lengths)]
        return SpanCodec(spec.model_copy(update={"filter_cut": cut})).encode(windows)

    # With all spans or none passing, rounding cannot make the two back ends differ.
    batches = [batch(9, 5, cut=NO_CUT), batch(1, cut=NO_CUT), batch(2, 30, 7, cut=NO_CUT)]
    return export(network, SpanGraph.AXES, [*batches, batch(150, 3, cut=-NO_CUT)])
