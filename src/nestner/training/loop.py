"""The training loop. It knows no model family."""

import logging
import random
import time
from collections import defaultdict
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import broadcast_object_list
from rich.progress import Progress
from torch import Tensor

from nestner.errors import NestnerError
from nestner.scoring import Scores
from nestner.terminal import progress_bar
from nestner.training.backend import to_tensors
from nestner.training.checkpoint import Checkpoint
from nestner.training.schedule import Schedule
from nestner.training.trainee import Trainee

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_CHECKPOINTS = 60
# On a tiny corpus, saving after every epoch would take longer than training.
_SHORTEST_SAVED_EPOCH = 5


class Loop:
    def __init__(
        self,
        *,
        trainee: Trainee,
        validate: Callable[[], Scores],
        schedule: Schedule,
        accelerator: Accelerator,
        checkpoint: Checkpoint,
    ) -> None:
        self._objective = trainee.objective
        self._collate = trainee.collate
        self._pool = trainee.pool
        self._validate = validate
        self._schedule = schedule
        self._config = trainee.codec.spec.config
        self._accelerator = accelerator
        self._checkpoint = checkpoint
        self._prepared = accelerator.prepare(trainee.objective)
        self._optimizer = accelerator.prepare(make_optimizer(trainee))
        self._step = 0
        self._total_loss = 0.0
        self._best_f1 = -1.0
        self._best_weights: dict[str, Tensor] = {}
        self.best_epoch = 0

    def run(self) -> None:
        """Train to the end of the schedule, and leave the best epoch's weights in place."""
        schedule, first_step = self._schedule, self._step
        started = saved = time.monotonic()
        with progress_bar() as bar:
            bar.add_task("Training", total=schedule.n_steps, completed=first_step)
            while self._step < schedule.n_steps:
                epoch, position = divmod(self._step, schedule.steps_an_epoch)
                batches = schedule.batches(epoch=epoch)[position:][: schedule.n_steps - self._step]
                for batch in batches:
                    if time.monotonic() - saved > _SECONDS_BETWEEN_CHECKPOINTS:
                        saved = self._save()
                    self._train_on(batch)
                    _show(bar, self._step, f"Epoch {epoch + 1}/{schedule.n_epochs}")
                pace = (time.monotonic() - started) / (self._step - first_step)
                self._end_epoch(
                    epoch + 1, position + len(batches), pace * (schedule.n_steps - self._step)
                )
                if not epoch or time.monotonic() - saved > _SHORTEST_SAVED_EPOCH:
                    saved = self._save()
        self._objective.load_state_dict(self._best_weights)

    def restore(self, state: dict[str, Any]) -> None:
        self._objective.load_state_dict(state["weights"])
        self._optimizer.load_state_dict(state["optimizer"])
        if self._accelerator.scaler:
            self._accelerator.scaler.load_state_dict(state["scaler"])
        self._step, self._total_loss = state["step"], state["total_loss"]
        self.best_epoch, self._best_f1, self._best_weights = state["best"]
        logger.info("Resuming at step %d of %d.", self._step, self._schedule.n_steps)

    def pool(self) -> None:
        if self._accelerator.num_processes > 1:
            self._pool(self._mean)

    def _mean(self, tensor: Tensor) -> Tensor:
        mean: Tensor = self._accelerator.reduce(tensor, "sum") / self._accelerator.num_processes
        return mean

    def _save(self) -> float:
        if not self._accelerator.is_main_process:
            return time.monotonic()
        scaler = self._accelerator.scaler
        self._checkpoint.save(
            {
                "weights": self._objective.state_dict(),
                "optimizer": self._optimizer.state_dict(),
                "scaler": scaler and scaler.state_dict(),
                "step": self._step,
                "total_loss": self._total_loss,
                "best": (self.best_epoch, self._best_f1, self._best_weights),
            }
        )
        return time.monotonic()

    def _train_on(self, indices: list[int]) -> None:
        # A seed for each step makes a resumed run equal to one that never stopped.
        rank, n_processes = self._accelerator.process_index, self._accelerator.num_processes
        seed = hash((self._config.seed, self._step)) + rank
        torch.manual_seed(seed)
        # The processes share out one batch. One that gets none must still take the step.
        own = indices[rank::n_processes]
        batch = self._collate(own or indices[:1], random.Random(seed))
        for group in self._optimizer.param_groups:
            group["lr"] = group["full_rate"] * self._schedule.rate(self._step)
        loss = self._prepared.train()(to_tensors(batch, self._objective))
        loss = loss * (len(own) * n_processes / len(indices))
        mean_loss = self._mean(loss.detach())
        if not mean_loss.isfinite():
            raise NestnerError(
                f"The loss is not finite at step {self._step + 1}. Lower learning_rate, or turn "
                "mixed_precision off."
            )
        self._accelerator.backward(loss)
        self._accelerator.clip_grad_norm_(
            self._objective.parameters(), self._config.max_gradient_norm
        )
        self._optimizer.step()
        self._optimizer.zero_grad()
        self.pool()
        self._total_loss += mean_loss.item()
        self._step += 1

    def _end_epoch(self, epoch: int, n_steps: int, seconds_left: float) -> None:
        with self._accelerator.autocast():
            # The first process decides, lest rounding make them keep different epochs.
            [scores] = broadcast_object_list([self._validate()])
        if scores.f1 >= self._best_f1:
            weights = self._objective.state_dict()
            self._best_weights = {name: one.to("cpu", copy=True) for name, one in weights.items()}
            self.best_epoch, self._best_f1 = epoch, scores.f1
        logger.info(
            "Epoch %d/%d: loss %.3f, dev precision %.2f, recall %.2f, F1 %.2f, %s left",
            epoch,
            self._schedule.n_epochs,
            self._total_loss / n_steps,
            100 * scores.precision,
            100 * scores.recall,
            100 * scores.f1,
            timedelta(seconds=round(seconds_left)),
        )
        self._total_loss = 0.0


def _show(bar: Progress, step: int, description: str) -> None:
    bar.update(bar.task_ids[0], completed=step, description=description)


def make_optimizer(trainee: Trainee) -> torch.optim.Optimizer:
    config = trainee.codec.spec.config
    own_rates = trainee.own_rates()
    by_rate = defaultdict(list)
    for parameter in trainee.objective.parameters():
        if parameter.requires_grad:
            by_rate[own_rates.get(parameter, config.learning_rate)].append(parameter)
    groups = [{"params": parameters, "full_rate": rate} for rate, parameters in by_rate.items()]
    return torch.optim.AdamW(groups, weight_decay=config.weight_decay, fused=True)
