"""The ways of running each framework that can be its fastest. Each is a contender of its own."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Setup:
    name: str  # The framework, then any variant in brackets.
    module: str  # In `peers`.
    options: tuple[str, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)


WITH_ONEDNN = {"TF_ENABLE_ONEDNN_OPTS": "1"}
WITHOUT_ONEDNN = {"TF_ENABLE_ONEDNN_OPTS": "0"}

JAX = Setup("JAX (call per step)", "jax_peer")
JAX_SCAN = Setup("JAX (scan)", "jax_peer", ("scan",))
PYTORCH = Setup("PyTorch", "pytorch_peer")
PYTORCH_ONEDNN = Setup("PyTorch (oneDNN)", "pytorch_peer", ("onednn",))
TENSORFLOW = Setup("TensorFlow", "tensorflow_peer", (), WITHOUT_ONEDNN)
TENSORFLOW_ONEDNN = Setup("TensorFlow (oneDNN)", "tensorflow_peer", (), WITH_ONEDNN)

SMALL_DENSE = (JAX, JAX_SCAN, PYTORCH, TENSORFLOW)
# PyTorch's default, MKL, is the faster on Intel's cores, and oneDNN on AMD's.
LARGE_DENSE = (JAX, JAX_SCAN, PYTORCH, PYTORCH_ONEDNN, TENSORFLOW_ONEDNN)
CONVOLUTIONAL = (JAX, PYTORCH, TENSORFLOW_ONEDNN)
PER_EXAMPLE = (Setup("JAX", "jax_per_example"),)
INFERENCE = (Setup("ONNX Runtime", "onnxruntime_peer"),)
PIPELINES = (
    Setup("tf.data (cached slices)", "tf_data_peer"),
    Setup("tf.data (gather)", "tf_data_peer", ("gather",)),
    Setup("tf.data (gather, tuned)", "tf_data_peer", ("gather", "tuned")),
)
