"""Times the command line from a cold process, and on ever more text. Prints JSON.

python benchmarks/speed/scaling.py MODEL CORPUS
"""

import json
import subprocess
import sys
import time
from itertools import accumulate, cycle, takewhile
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import nestner
from nestner import Document


def measured(*arguments: object) -> dict[str, float]:
    started = time.perf_counter()
    # GNU time is small, whereas a child of this process would inherit its peak memory.
    command = ["time", "--format", "%M", "nestner", *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    seconds = time.perf_counter() - started
    return {"seconds": round(seconds, 2), "peak_mb": int(done.stderr.split()[-1]) // 1024}


def main(model: str, corpus: str) -> None:
    texts = [document.text for document in nestner.read(corpus)]
    cold = {"help": ["--help"], "tag": ["tag", "The Bank of Peru hired Ana."]}
    results: dict[str, object] = {
        name: median(measured(*arguments)["seconds"] for _ in range(9))
        for name, arguments in cold.items()
    }
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "texts.jsonl")
        for megabytes in (0.1, 1, 10):
            totals = accumulate(map(len, cycle(texts)))
            fitting = takewhile((megabytes * 1e6).__ge__, totals)
            many = [text for _, text in zip(fitting, cycle(texts), strict=False)]
            for shape, own in {"many documents": many, "one document": ["\n\n".join(many)]}.items():
                nestner.write(map(Document, own), path)
                run = measured("tag", "--input", path, "--model", model)
                results[f"{megabytes} MB, {shape}"] = run
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
