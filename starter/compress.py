"""Copies a model for tagging, with each large weight stored in bytes, a quarter of the size.

    python starter/compress.py MODEL OUT

The network still computes in full precision. `nestner export --int8` is faster, but it refuses
the starter for the F1 that it loses.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.helper import make_node

from nestner import folder

FEWEST_NUMBERS = 50_000


def split(graph: onnx.GraphProto, tensor: onnx.TensorProto, *, axis: int) -> None:
    """Replace a weight by NAME/bytes and NAME/scales. Numbers along `axis` share a scale."""
    name, values = tensor.name, numpy_helper.to_array(tensor)
    scales = np.abs(values).max(axis, keepdims=True).clip(min=1e-9) / 127
    rounded = (values / scales).round().astype(np.int8)
    tensor.CopyFrom(numpy_helper.from_array(rounded, f"{name}/bytes"))
    graph.initializer.append(numpy_helper.from_array(scales, f"{name}/scales"))


def restored(name: str) -> Iterator[onnx.NodeProto]:
    yield make_node("Cast", [f"{name}/bytes"], [f"{name}/floats"], to=onnx.TensorProto.FLOAT)
    yield make_node("Mul", [f"{name}/floats", f"{name}/scales"], [name])


def compressed_nodes(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    large = {one.name: one for one in graph.initializer if np.prod(one.dims) >= FEWEST_NUMBERS}
    for node in graph.node:
        if node.op_type == "Gather" and (table := node.input[0]) in large:
            # Only the rows in use are restored, which keeps the start quick.
            split(graph, large.pop(table), axis=1)
            for part in ("bytes", "scales"):
                inputs = [f"{table}/{part}", node.input[1]]
                yield make_node("Gather", inputs, [f"{node.output[0]}/{part}"])
            yield from restored(node.output[0])
            continue
        for name in node.input:
            if name in large:
                # ONNX Runtime works these out once, as it opens the graph.
                split(graph, large.pop(name), axis=0 if node.op_type == "MatMul" else -1)
                yield from restored(name)
        yield node


def main(source: Path, out: Path) -> None:
    model = onnx.load_from_string(folder.read_graph(source))
    nodes = list(compressed_nodes(model.graph))
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    spec, card = folder.read_spec(source), folder.read_card(source)
    folder.write(out, spec=spec, graph=model.SerializeToString(), weights=None, card=card)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
