"""Sets up the hardware for one run, and puts back what it changed."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.state import AcceleratorState

from nestner.config.base import Config
from nestner.errors import NestnerError


def uses_gpu(config: Config) -> bool:
    return torch.accelerator.is_available() and config.device != "cpu"


@contextmanager
def accelerated(config: Config) -> Iterator[Accelerator]:
    has_gpu = uses_gpu(config)
    if not has_gpu and (config.device == "gpu" or config.mixed_precision == "fp16"):
        setting = "device=gpu" if config.device == "gpu" else "mixed_precision=fp16"
        raise NestnerError(f"{setting} needs a GPU, and none is in use. Leave the setting out.")
    was_deterministic = torch.are_deterministic_algorithms_enabled()
    if has_gpu and not was_deterministic:
        torch.use_deterministic_algorithms(True, warn_only=True)
    # Adam's moments for rare words decay into denormal numbers, which a CPU is very slow at.
    torch.set_flush_denormal(True)
    logger = logging.getLogger("nestner")
    level = logger.level
    try:
        # An encoder's pooler gets no gradient, and the trainee pools its own buffers.
        sharing = DistributedDataParallelKwargs(
            find_unused_parameters=True, broadcast_buffers=False
        )
        accelerator = Accelerator(
            cpu=not has_gpu, mixed_precision=config.mixed_precision, kwargs_handlers=[sharing]
        )
        if not accelerator.is_main_process:
            logger.setLevel(logging.ERROR)
        yield accelerator
    finally:
        logger.setLevel(level)
        torch.set_flush_denormal(False)
        if not was_deterministic:
            torch.use_deterministic_algorithms(False)
        # Accelerate keeps its settings for the whole process, and would refuse a later run's.
        AcceleratorState._reset_state(reset_partial_state=True)
