"""The ONNX Runtime back end."""

import onnxruntime

from nestner.codecs.arrays import Arrays

_ERRORS_ONLY = 3
_CPU, _GPU = "CPUExecutionProvider", "CUDAExecutionProvider"


class OnnxBackend:
    """Threads may share one. It uses a GPU if ONNX Runtime was built for one."""

    def __init__(self, graph: bytes, *, optimise: bool = True) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _ERRORS_ONLY
        # A batch for each thread is faster than threads within each small operation, and a word
        # graph's ScatterND sums correctly only in one thread.
        options.intra_op_num_threads = 1
        if not optimise:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        providers: list[object] = [_CPU]
        if _GPU in onnxruntime.get_available_providers():
            # TF32 rounds so coarsely that scores would stray from the trained network's.
            providers.insert(0, (_GPU, {"use_tf32": 0}))
        self._session = onnxruntime.InferenceSession(graph, options, providers)
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._outputs = [node.name for node in self._session.get_outputs()]

    def __call__(self, arrays: Arrays) -> Arrays:
        values = self._session.run(self._outputs, {name: arrays[name] for name in self._inputs})
        return dict(zip(self._outputs, values, strict=True))
