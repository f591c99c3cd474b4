"""Turns an ONNX graph's weights, and the products with them, into int8."""

import logging
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from onnx.helper import make_node
from onnxruntime.quantization import quantize_dynamic

_LAST_AXIS, _LEAST_SCALE = "int8/last_axis", "int8/least_scale"


def quantised(graph: bytes) -> bytes:
    model = onnx.load_from_string(graph)
    _scale_rows(model.graph)

    # It advises a step that fails on shapes that depend on the data.
    def is_kept(record: logging.LogRecord) -> bool:
        return "pre-processing" not in record.getMessage()

    logging.root.addFilter(is_kept)
    handlers = logging.root.handlers[:]
    try:
        with TemporaryDirectory() as path:
            quantize_dynamic(
                model,
                Path(path, "int8"),
                op_types_to_quantize=["MatMul", "Gather", "LSTM"],
                per_channel=True,
                # With all eight bits, sums overflow on processors that lack VNNI.
                reduce_range=True,
                extra_options={"MatMulConstBOnly": True},
            )
            return Path(path, "int8").read_bytes()
    finally:
        logging.root.removeFilter(is_kept)
        logging.root.handlers[:] = handlers


def _scale_rows(graph: onnx.GraphProto) -> None:
    """Divide each row by its largest number before a product with weights, and undo that after.

    ONNX Runtime has one scale for a whole input, which a transformer's few huge numbers would
    make coarse for every other word.
    """
    weights = {tensor.name for tensor in graph.initializer}
    scaled: set[str] = set()

    def expanded(node: onnx.NodeProto) -> Iterator[onnx.NodeProto]:
        if node.op_type != "MatMul" or node.input[0] in weights or node.input[1] not in weights:
            yield node
            return
        (rows, weight), [product] = node.input, node.output
        if rows not in scaled:
            scaled.add(rows)
            yield make_node("Abs", [rows], [f"{rows}/sizes"])
            yield make_node("ReduceMax", [f"{rows}/sizes", _LAST_AXIS], [f"{rows}/largest"])
            yield make_node("Max", [f"{rows}/largest", _LEAST_SCALE], [f"{rows}/scales"])
            yield make_node("Div", [rows, f"{rows}/scales"], [f"{rows}/scaled"])
        yield make_node("MatMul", [f"{rows}/scaled", weight], [f"{product}/small"], node.name)
        yield make_node("Mul", [f"{product}/small", f"{rows}/scales"], [product])

    nodes = [new for node in graph.node for new in expanded(node)]
    del graph.node[:]
    graph.node.extend(nodes)
    for name, value in {_LAST_AXIS: np.array([-1]), _LEAST_SCALE: np.float32(1e-6)}.items():
        graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), name))
