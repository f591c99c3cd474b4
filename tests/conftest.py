import os
import subprocess
import sys
from contextlib import ExitStack
from http.server import HTTPServer
from threading import Thread

import pytest
from support import NEWS, SMALL, make_encoder

import nestner

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["OMP_NUM_THREADS"] = "1"  # For child processes, as `_one_thread` is for this one.
os.environ["no_proxy"] = "127.0.0.1"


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
def gazetteers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gazetteers")
    (folder / "place.txt").write_text("Peru\nOslo\nNew York\nSaint-Denis\n")
    (folder / "firm.txt").write_text("Bank of Peru\nOslo\n")
    return folder


@pytest.fixture(scope="session")
def vectors(tmp_path_factory):
    path = tmp_path_factory.mktemp("vectors") / "glove.txt"
    path.write_text("the 0 1 0\nperu 1 0 2\nOslo 1 0 3\noslo 0 5 0\nchile 1 0 2\n")
    return path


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


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Like `cli`, in this process, which spares importing PyTorch again. Gives what was printed."""
    from nestner.cli import app

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        app(list(map(str, arguments)), standalone_mode=False)
        return capsys.readouterr().out

    return run


@pytest.fixture
def serve():
    """Starts a server on loopback for a request handler."""
    with ExitStack() as stack:

        def start(handler):
            server = stack.enter_context(HTTPServer(("127.0.0.1", 0), handler))
            server.url = f"http://127.0.0.1:{server.server_port}"
            Thread(target=server.serve_forever, args=[0.01]).start()
            stack.callback(server.shutdown)
            return server

        yield start
