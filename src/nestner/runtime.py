"""The ONNX Runtime back end."""

import onnxruntime

from nestner.codecs.arrays import Arrays

_ERRORS_ONLY = 3


class OnnxBackend:
    def __init__(self, graph: bytes, *, n_threads: int | None = None) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _ERRORS_ONLY
        options.intra_op_num_threads = n_threads or 0
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._outputs = [node.name for node in self._session.get_outputs()]

    def __call__(self, arrays: Arrays) -> Arrays:
        values = self._session.run(self._outputs, {name: arrays[name] for name in self._inputs})
        return dict(zip(self._outputs, values, strict=True))
