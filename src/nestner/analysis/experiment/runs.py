"""Makes an experiment's runs, and keeps the result of each in a file of its own."""

import logging
import shutil
import time
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from nestner.analysis.experiment.plan import Run, Splits
from nestner.errors import PlacedError
from nestner.files import explained, read_text, replacing
from nestner.folder import checkpoint_path
from nestner.recognizer import load
from nestner.scoring import Evaluation, evaluate
from nestner.training import train

logger = logging.getLogger(__name__)


class Result(BaseModel):
    preset: str
    settings: dict[str, Any]
    seed: int
    documents: int
    #: Summed over the cores. None if the run was stopped on the way.
    cpu_seconds: float | None
    dev: Evaluation | None
    test: Evaluation | None


def stored_result(run: Run, out: Path) -> Result | None:
    path = _result_path(run, out)
    if not path.exists():
        return None
    try:
        result = Result.model_validate_json(read_text(path))
    except ValidationError:
        raise PlacedError(path, "This result is damaged. Delete it to run it again.") from None
    # The id outlives the adding of a setting, so it cannot tell that a default has changed.
    return result if result.settings.items() <= run.config.model_dump().items() else None


def make_run(run: Run, splits: Splits, out: Path, *, keep_model: bool) -> bool:
    """False if another command has made the run, or is making it."""
    lock = FileLock(out / ".locks" / run.id, timeout=0)
    with explained(out):
        try:
            lock.acquire()
        except Timeout:
            logger.info("Another command is making run %s, so it is passed over.", run.id)
            return False
    try:
        if stored_result(run, out):
            return False
        _make(run, splits, out, keep_model=keep_model)
        return True
    finally:
        lock.release()


def _make(run: Run, splits: Splits, out: Path, *, keep_model: bool) -> None:
    model, seconds = out / "models" / run.id, None
    logger.info("Variant %r, seed %d, as run %s.", run.variant, run.config.seed, run.id)
    is_resumed = checkpoint_path(model).exists()
    # A model without a result is from a run that was stopped while it was scored.
    if is_resumed or not model.exists() or _result_path(run, out).exists():
        started = time.process_time()
        train(
            run.train,
            model,
            dev=splits.dev or None,
            preset=run.preset,
            settings=run.settings,
            resume=is_resumed,
        )
        seconds = None if is_resumed else round(time.process_time() - started, 1)
    recognizer = load(model)
    dev, test = (
        evaluate(gold, recognizer.pipe(gold), train=run.train) if gold else None
        for gold in (splits.dev, splits.test)
    )
    result = Result(
        preset=run.preset,
        settings=run.config.model_dump(),
        seed=run.config.seed,
        documents=len(run.train),
        cpu_seconds=seconds,
        dev=dev,
        test=test,
    )
    with replacing(_result_path(run, out)) as file:
        file.write(f"{result.model_dump_json()}\n".encode())
    if not keep_model:
        shutil.rmtree(model)


def _result_path(run: Run, out: Path) -> Path:
    return out / "runs" / f"{run.id}.json"
