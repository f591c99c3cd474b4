import os
import subprocess
import sys

import pytest
from support import NEWS, SMALL, make_encoder

import nestner

os.environ["HF_HUB_OFFLINE"] = "1"


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    # The networks here are too small to share out, and waiting threads slow a busy machine.
    import torch

    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def news():
    return list(nestner.read(NEWS))


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    """Folders of tiny random transformers, by kind of tokenizer."""
    return {
        kind: str(make_encoder(kind, tmp_path_factory.mktemp(kind)))
        for kind in ("wordpiece", "byte-level")
    }


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """A model that knows the hard cases by heart."""
    from support import HARD_CASES

    out = tmp_path_factory.mktemp("models") / "hard-cases"
    settings = SMALL | {"epochs": 60, "batch_words": 64}
    nestner.train(HARD_CASES, out, dev=HARD_CASES, preset="span-light", settings=settings)
    return out


@pytest.fixture(scope="session")
def recognizer(model):
    return nestner.load(model)


@pytest.fixture
def cli(tmp_path):
    def run(*arguments, stdin=b""):
        command = [sys.executable, "-m", "nestner", *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, cwd=tmp_path)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run
