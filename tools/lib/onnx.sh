# shellcheck shell=bash
# The Python environments of the ONNX importer's checks. The figures in the docs are those of
# these versions.

# With a mypy that is recent enough for the types of onnx and NumPy.
onnx_environment() {
    conda_environment onnx onnx=1.22 mypy=2.3 pip hatchling nanobind=2.12 scikit-build-core
}

peers_environment() {
    conda_environment onnx-peers onnx=1.20 onnxscript onnxruntime=1.24 pytorch-cpu=2.10 \
        torchvision transformers skl2onnx gguf
}
