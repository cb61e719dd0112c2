"""Inference of a convolutional net in ONNX Runtime: all optimisations, and bound buffers."""

import importlib
from typing import Any

from .job import Job
from .problem import Array, Problem, layers_of, np

onnx: Any = importlib.import_module("onnx")
runtime: Any = importlib.import_module("onnxruntime")
VERSION: str = runtime.__version__


def model_of(problem: Problem, input_shape: tuple[int, ...]) -> bytes:
    """Channels come first throughout, so that the model needs no transposes."""
    nodes: list[Any] = []
    constants: list[Any] = []

    def add(op: str, *arrays: Array, **attributes: Any) -> None:
        """Applies an op to the last one's value and to constants."""
        names = [f"constant{len(constants) + i}" for i in range(len(arrays))]
        constants.extend(map(onnx.numpy_helper.from_array, arrays, names))
        last, new = f"value{len(nodes)}", f"value{len(nodes) + 1}"
        nodes.append(onnx.helper.make_node(op, [last, *names], [new], **attributes))

    def declared(index: int, shape: tuple[int, ...]) -> Any:
        return onnx.helper.make_tensor_value_info(f"value{index}", onnx.TensorProto.FLOAT, shape)

    *convolutions, (dense_kernel, dense_bias) = layers_of(problem.weights)
    for kernel, bias in convolutions:
        add("Conv", kernel.transpose(3, 2, 0, 1), bias)
        add("Relu")
        add("MaxPool", kernel_shape=[2, 2], strides=[2, 2])
    add("Flatten")
    channels, classes = len(convolutions[-1][1]), len(dense_bias)
    by_channel = dense_kernel.reshape(-1, channels, classes).transpose(2, 1, 0)
    add("Gemm", by_channel.reshape(classes, -1), dense_bias, transB=1)

    ends = [declared(0, input_shape)], [declared(len(nodes), (input_shape[0], classes))]
    graph = onnx.helper.make_graph(nodes, "net", *ends, constants)
    opsets = [onnx.helper.make_opsetid("", 17)]
    model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=8)
    return bytes(model.SerializeToString())


def prepare(problem_file: str, options: list[str], cores: int) -> Job:
    problem = Problem.read(problem_file)
    inputs = np.ascontiguousarray(problem.inputs.transpose(0, 1, 4, 2, 3))
    outputs = np.zeros((*inputs.shape[:2], len(problem.weights[-1])), np.float32)

    settings = runtime.SessionOptions()
    settings.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_ALL
    settings.intra_op_num_threads = cores
    settings.add_session_config_entry("session.set_denormal_as_zero", "1")
    model = model_of(problem, inputs.shape[1:])
    session = runtime.InferenceSession(model, settings, providers=["CPUExecutionProvider"])

    def bound(source: Array, result: Array) -> Any:
        binding = session.io_binding()
        in_place = runtime.OrtValue.ortvalue_from_numpy
        binding.bind_ortvalue_input(session.get_inputs()[0].name, in_place(source))
        binding.bind_ortvalue_output(session.get_outputs()[0].name, in_place(result))
        return binding

    # A binding does not keep its arrays alive.
    bindings = [(bound(source, result), source) for source, result in zip(inputs, outputs)]

    def run() -> Array:
        for binding, _ in bindings:
            session.run_with_iobinding(binding)
        return outputs

    return problem.job(run)
