"""Loads `nestner serve` with 32 clients on loopback, and compares it with `nestner tag`.

python benchmarks/serve.py MODEL CORPUS [SECONDS]

Each request is one text of CORPUS. Prints one JSON object. Memory is read as Linux gives it.
"""

import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path

import nestner

N_CLIENTS = 32
N_PASSES = 4


def tagged(command, texts):
    """The entities that `tag` gives, and its seconds."""
    lines = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    started = time.monotonic()
    done = subprocess.run(command, input=lines, text=True, stdout=subprocess.PIPE, check=True)
    seconds = time.monotonic() - started
    return [spans(json.loads(line)) for line in done.stdout.splitlines()], seconds


def spans(document):
    return [(one["start"], one["end"], one["label"]) for one in document["entities"]]


def client(port, work, until):
    """The words that were tagged as expected, and the number of other answers."""
    connection, n_words, n_wrong = HTTPConnection("127.0.0.1", port), 0, 0
    for text, expected in cycle(work):
        if time.monotonic() > until:
            return n_words, n_wrong
        body = json.dumps({"texts": [text]}).encode()
        connection.request("POST", "/v1/tag", body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        answer = json.load(response)
        if response.status == 200 and spans(answer["documents"][0]) == expected:
            n_words += len(text.split())
        else:
            n_wrong += 1
    return None


def megabytes(pid):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024


def main(model, corpus, seconds="60"):
    texts = [document.text for document in nestner.read(corpus)]
    program = [sys.executable, "-m", "nestner"]
    _, start_up = tagged([*program, "tag", "--model", model], texts[:1])
    expected, total = tagged([*program, "tag", "--model", model], texts * N_PASSES)
    tag_rate = N_PASSES * sum(len(text.split()) for text in texts) / (total - start_up)

    command = [*program, "serve", "--model", model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        port = int(server.stderr.readline().rpartition(":")[2])
        work, started, memory = list(zip(texts, expected, strict=False)), time.monotonic(), []
        with ThreadPoolExecutor(N_CLIENTS) as pool:
            until = started + float(seconds)
            runs = [
                pool.submit(client, port, work[at::N_CLIENTS], until) for at in range(N_CLIENTS)
            ]
            for _ in range(6):
                time.sleep(float(seconds) / 6)
                memory.append(megabytes(server.pid))
        rate = sum(run.result()[0] for run in runs) / (time.monotonic() - started)
        server.terminate()
    result = {
        "tag_words_a_second": round(tag_rate),
        "serve_words_a_second": round(rate),
        "ratio": round(rate / tag_rate, 2),
        "errors_or_differences": sum(run.result()[1] for run in runs),
        "megabytes": memory,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
