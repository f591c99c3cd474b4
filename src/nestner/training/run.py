"""One training run, from a corpus to a model folder."""

import logging
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

import torch
from accelerate import Accelerator
from accelerate.utils import broadcast_object_list

from nestner import folder
from nestner.codecs.base import Spec
from nestner.codecs.families import codec_for
from nestner.config.base import Config
from nestner.config.span import SpanConfig
from nestner.config.word import WordConfig
from nestner.recognizer import Model
from nestner.runtime import OnnxBackend
from nestner.scoring import evaluate
from nestner.threads import available_cores
from nestner.training.calibrate import calibrate
from nestner.training.card import model_card
from nestner.training.checkpoint import Checkpoint
from nestner.training.corpus import Corpus
from nestner.training.devices import accelerated
from nestner.training.gold import Aligned, align
from nestner.training.loop import Loop
from nestner.training.report import report
from nestner.training.schedule import Schedule
from nestner.training.trainee import Trainee, stored_weights

logger = logging.getLogger(__name__)


def run(corpus: Corpus, config: Config, *, out: Path, parent: Path | None, resume: bool) -> Model:
    with accelerated(config) as accelerator:
        torch.manual_seed(config.seed)
        train = [align(document) for document in corpus.train]
        trainee = make_trainee(train, config, parent)
        checkpoint = Checkpoint(out, fingerprint=_fingerprint(corpus, trainee.codec.spec, parent))
        # Only the first machine has the file.
        own_state = checkpoint.load(resume=resume) if accelerator.is_main_process else None
        [saved_state] = broadcast_object_list([own_state])
        report("Train", train, trainee.codec)
        report("Dev", [align(document) for document in corpus.dev], trainee.codec)
        trainee.announce()
        schedule = Schedule(trainee.lengths, config)
        dev_sample = corpus.dev_sample()
        _announce(schedule, accelerator, n_sampled=len(dev_sample), n_dev=len(corpus.dev))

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
        batches = schedule.batches(epoch=0)
        with accelerator.autocast():
            trainee.finish(batches[accelerator.process_index :: accelerator.num_processes])
        loop.pool()
        spec, proposals = trainee.propose(corpus.dev)
        is_writer = accelerator.is_main_process

    spec, _ = calibrate(spec, proposals)
    trainee.network.cpu()
    graph = trainee.export()
    if is_writer:
        scores = evaluate(corpus.dev, [proposal.annotate(spec) for proposal in proposals])
        card = model_card(spec, corpus, scores, description=trainee.description)
        folder.write(
            out, spec=spec, graph=graph, weights=stored_weights(trainee.network), card=card
        )
        checkpoint.remove()
        logger.info("Saved epoch %d to %s. Dev F1 %.2f.", loop.best_epoch, out, 100 * scores.f1)
    return Model(codec_for(spec), OnnxBackend(graph), available_cores())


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


def _announce(schedule: Schedule, accelerator: Accelerator, *, n_sampled: int, n_dev: int) -> None:
    logger.info(
        "%d epochs, %d steps, up to %d words a batch.",
        schedule.n_epochs,
        schedule.n_steps,
        schedule.batch_words,
    )
    if n_sampled < n_dev:
        logger.info("Each epoch is scored on %d dev documents, and the end on all.", n_sampled)
    logger.info("Training on %s, %d threads.", accelerator.device, torch.get_num_threads())
    if accelerator.num_processes > 1:
        logger.info("%d processes share each batch.", accelerator.num_processes)
