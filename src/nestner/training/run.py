"""One training run, from a corpus to a model folder."""

import logging
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

import safetensors.torch
import torch

from nestner import folder
from nestner.codecs.base import Spec
from nestner.config.base import Config
from nestner.config.span import SpanConfig
from nestner.config.word import WordConfig
from nestner.scoring import evaluate
from nestner.training.calibrate import calibrate
from nestner.training.card import model_card
from nestner.training.checkpoint import Checkpoint
from nestner.training.corpus import Corpus
from nestner.training.devices import accelerated
from nestner.training.gold import Aligned, align
from nestner.training.loop import Loop
from nestner.training.report import report
from nestner.training.schedule import Schedule
from nestner.training.trainee import Trainee

logger = logging.getLogger(__name__)


def run(corpus: Corpus, config: Config, *, out: Path, parent: Path | None, resume: bool) -> None:
    torch.manual_seed(config.seed)
    train = [align(document) for document in corpus.train]
    trainee = make_trainee(train, config, parent)
    checkpoint = Checkpoint(out, fingerprint=_fingerprint(corpus, trainee.codec.spec, parent))
    saved_state = checkpoint.load(resume=resume)
    report("Train", train, trainee.codec)
    report("Dev", [align(document) for document in corpus.dev], trainee.codec)
    trainee.announce()
    schedule = Schedule(trainee.lengths, config)
    dev_sample = corpus.dev_sample()
    _announce(schedule, n_sampled=len(dev_sample), n_dev=len(corpus.dev))

    with accelerated(config) as accelerator:
        logger.info("Training on %s, %d threads.", accelerator.device, torch.get_num_threads())
        if not saved_state:
            trainee.begin()
        loop = Loop(
            trainee=trainee,
            validate=lambda: calibrate(*trainee.propose(dev_sample))[1],
            schedule=schedule,
            accelerator=accelerator,
            checkpoint=checkpoint,
        )
        if saved_state:
            loop.restore(saved_state)
        loop.run()
        trainee.finish(schedule.batches(epoch=0))
        spec, proposals = trainee.propose(corpus.dev)

    spec, _ = calibrate(spec, proposals)
    scores = evaluate(corpus.dev, [proposal.annotate(spec) for proposal in proposals])
    weights = trainee.network.cpu().state_dict()
    folder.write(
        out,
        spec=spec,
        graph=trainee.export(),
        weights=safetensors.torch.save({name: one.clone() for name, one in weights.items()}),
        card=model_card(spec, corpus, scores, description=trainee.description),
    )
    checkpoint.remove()
    logger.info("Saved epoch %d to %s. Dev F1 %.2f.", loop.best_epoch, out, 100 * scores.f1)


def make_trainee(corpus: Sequence[Aligned], config: Config, parent: Path | None) -> Trainee:
    # Imported here, so that a word graph does not wait for transformers to load.
    if isinstance(config, SpanConfig):
        from nestner.training.span.trainee import SpanTrainee

        return SpanTrainee(corpus, config, parent)
    from nestner.training.word.trainee import WordTrainee

    assert isinstance(config, WordConfig)
    return WordTrainee(corpus, config, parent)


def _fingerprint(corpus: Corpus, spec: Spec, parent: Path | None) -> str:
    """The spec has the settings, and what came from the files that they name."""
    described = repr((corpus.fingerprint(), spec.model_dump_json(), parent)).encode()
    return sha256(b"".join([described, *spec.tables.values()])).hexdigest()


def _announce(schedule: Schedule, *, n_sampled: int, n_dev: int) -> None:
    logger.info(
        "%d epochs, %d steps, up to %d words a batch.",
        schedule.n_epochs,
        schedule.n_steps,
        schedule.batch_words,
    )
    if n_sampled < n_dev:
        logger.info("Each epoch is scored on %d dev documents, and the end on all.", n_sampled)
